//! Fitting demur's own learners, and predicting with them.

use std::path::PathBuf;

use demur::model::Value;
use demur::{Data, FitOptions, Identifiers, LearnerOptions, Setting, Wanted};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyString};
use pythonize::pythonize;

use crate::arguments::Arguments;
use crate::call::call;
use crate::decisions::Decided;
use crate::errors::{exception, opening, wrong_argument};
use crate::features::{NamedColumn, Values, column, named_columns};
use crate::policy::Policy;
use crate::tables::{identifiers, named_labels, true_labels};

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Model(demur::Model);

#[derive(FromPyObject)]
enum TrainingData<'py> {
    File(PathBuf),
    Memory(Values<'py>, Option<Vec<NamedColumn>>, PyReadonlyArray2<'py, i8>, Option<Vec<String>>),
}

#[derive(FromPyObject)]
enum Rows<'py> {
    File(PathBuf),
    Memory(Values<'py>),
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn fit(
        py: Python<'_>,
        data: TrainingData<'_>,
        learner: &str,
        settings: &Bound<'_, PyDict>,
        arguments: Arguments<'_>,
    ) -> PyResult<Self> {
        let learner = learner_options(learner, settings)?;
        let mut options = FitOptions::default();
        options.read = arguments.read_options()?;
        options.seed = arguments.get("seed")?.unwrap_or_default();
        let fit = |data: Data<'_>| call(py, |observer| demur::fit(data, &learner, &options, observer));
        let fitted = match data {
            TrainingData::File(path) => fit(Data::Path(&path))?,
            TrainingData::Memory(values, columns, codes, names) => {
                let features = values.features(columns.map(|all| all.into_iter().map(column).collect()))?;
                let labels = match names {
                    Some(names) => named_labels(names, &codes)?,
                    None => true_labels(&codes).into(),
                };
                fit((&features, &labels).into())?
            }
        };
        Ok(Self(fitted.model))
    }

    /// Rows in memory have the model's columns, in its order.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        rows: Rows<'_>,
        policy: Option<&Policy>,
        arguments: Arguments<'_>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (policy, options) = (policy.map(|policy| &policy.policy), arguments.read_options()?);
        let predicted = self.with_data(&rows, &Identifiers::default(), |data| {
            call(py, |observer| demur::predict(&self.0, data, policy, &options, observer))
        })?;

        let result = PyDict::new(py);
        if let Some(probabilities) = predicted.probabilities {
            result.set_item("probabilities", probabilities.into_pyarray(py))?;
        }
        if let Some(bounds) = predicted.bounds {
            result.set_item("lower", bounds.mapv(|(lower, _)| lower).into_pyarray(py))?;
            result.set_item("upper", bounds.mapv(|(_, upper)| upper).into_pyarray(py))?;
        }
        if let Some(decisions) = predicted.decisions {
            let is_ranked = policy.is_some_and(|policy| policy.loss.is_rank());
            result.set_item("decisions", Decided::coded(py, decisions, is_ranked))?;
        }
        Ok(result)
    }

    /// The identifiers are those of rows in memory.
    fn decide_to(
        &self,
        py: Python<'_>,
        rows: Rows<'_>,
        #[pyo3(from_py_with = identifiers)] ids: Identifiers,
        policy: Option<&Policy>,
        arguments: Arguments<'_>,
    ) -> PyResult<()> {
        let (options, outputs) = (arguments.read_options()?, arguments.outputs()?);
        let wanted = Wanted::Decisions(policy.map(|policy| &policy.policy));
        self.with_data(&rows, &ids, |data| {
            call(py, |observer| demur::predict_to(&self.0, data, wanted, &options, &outputs, observer))
                .map(drop)
        })
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        call(py, |_| Ok(demur::Model::open(&path)))?.map(Self).map_err(|error| opening(&path, error))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        call(py, |_| Ok(self.0.save(path)?))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        call(py, |_| Ok(demur::Model::from_bytes(bytes)?)).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.0.to_bytes().map_err(exception)?,)))
    }

    fn learner(&self) -> &'static str {
        self.0.options().name()
    }

    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, self.0.options())?)
    }

    fn selected<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let pairs: Vec<_> =
            self.0.selected().iter().map(|setting| (setting.key(), setting.value())).collect();
        Ok(pythonize(py, &pairs)?)
    }

    fn calibrator(&self) -> Option<String> {
        self.0.calibrator().map(|calibrator| calibrator.method().to_string())
    }

    fn columns(&self) -> Vec<NamedColumn> {
        named_columns(self.0.columns())
    }

    fn labels(&self) -> &[String] {
        self.0.labels()
    }
}

impl Model {
    fn with_data<T>(
        &self,
        rows: &Rows<'_>,
        ids: &Identifiers,
        work: impl FnOnce(Data<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        match rows {
            Rows::File(path) => work(Data::Path(path)),
            Rows::Memory(values) => {
                work(Data::Identified(&values.features(Some(self.0.columns().to_vec()))?, ids))
            }
        }
    }
}

fn learner_options(name: &str, given: &Bound<'_, PyDict>) -> PyResult<LearnerOptions> {
    let mut settings = Vec::new();
    for (key, given) in given {
        let key: String = key.extract()?;
        let wrong = |_| wrong_argument(format!("`{key}` cannot be {given:?}"));
        settings.push(Setting::parse(&key, &value(&given).map_err(wrong)?).map_err(wrong_argument)?);
    }
    LearnerOptions::named(name).and_then(|options| options.set(&settings)).map_err(wrong_argument)
}

fn value(given: &Bound<'_, PyAny>) -> PyResult<Value> {
    if let Ok(table) = given.cast::<PyDict>() {
        let mut lists = Vec::new();
        for (key, values) in table {
            let values: Vec<Bound<'_, PyAny>> = values.extract()?;
            lists.push((key.extract()?, values.iter().map(value).collect::<PyResult<_>>()?));
        }
        Ok(Value::Lists(lists))
    } else if given.is_instance_of::<PyBool>() {
        given.extract().map(Value::Switch)
    } else if given.is_instance_of::<PyString>() {
        given.extract().map(Value::Text)
    } else {
        given.extract().map(Value::Number)
    }
}
