//! Fitting demur's own learners, and predicting with them.

use std::path::PathBuf;

use demur::demur_core::ColumnKind;
use demur::model::Value;
use demur::{Data, Dataset, FitOptions, Labels, LearnerOptions, Observer, Setting, Wanted};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyString};
use pythonize::pythonize;

use crate::arguments::Arguments;
use crate::call::{at_once, call};
use crate::decisions::Answered;
use crate::errors::{exception, opening, wrong_argument};
use crate::features::{NamedColumn, Values, column, named_columns};
use crate::policy::Policy;
use crate::tables::{ABSTAIN, Source};

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Model(demur::Model);

#[pymethods]
impl Model {
    /// `data` is a table or a matrix. Without `labels`, a table has its own.
    #[staticmethod]
    fn fit(
        data: &Bound<'_, PyAny>,
        columns: Option<Vec<NamedColumn>>,
        labels: Option<(PyReadonlyArray2<'_, i8>, Vec<String>)>,
        learner: &str,
        settings: &Bound<'_, PyDict>,
        read: Arguments<'_>,
    ) -> PyResult<Self> {
        let (py, learner) = (data.py(), learner_options(learner, settings)?);
        let seed = read.get("seed")?.unwrap_or_default();
        let texts = read.get("texts")?.unwrap_or_default();
        let options = FitOptions { seed, read: read.read_options()?, output: None };
        let fit = |data: Data<'_>| {
            Ok(Self(call(py, |observer| demur::fit(data, &learner, &options, observer))?.model))
        };
        let Some((codes, names)) = labels else { return fit((&Source::table(data)?).into()) };

        let known = codes.as_array().mapv(|code| (code != ABSTAIN).then_some(code == 1));
        let labels = Labels::new(names, known.as_standard_layout().into_owned()).map_err(wrong_argument)?;
        if let Ok(values) = data.extract::<Values<'_>>() {
            let features =
                values.features(columns.map(|all| all.into_iter().map(column).collect()), texts)?;
            return fit((&features, &labels).into());
        }
        let (table, read) = (Source::table(data)?, &options.read.data);
        let mut dataset = call(py, |observer| {
            let dataset = Dataset::without_labels(table.open(&read.table())?, read)?;
            observer.warn(&dataset.warnings);
            Ok(dataset)
        })?;
        dataset.labels = labels;
        fit(Data::Dataset(&dataset))
    }

    /// `rows` is a table, or a matrix with the model's columns in its order.
    fn predict<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        policy: Option<&Policy>,
        arguments: Arguments<'_>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, policy) = (rows.py(), policy.map(Policy::priced).transpose()?);
        let ids = arguments.object("identifiers")?.as_ref().map(Source::identifiers).transpose()?;
        let ids = ids.unwrap_or_default();
        let texts = arguments.get("texts")?.unwrap_or_default();
        let (outputs, options) = (arguments.outputs()?, arguments.read_options()?);
        let lists = arguments.lists()? && !policy.is_some_and(|policy| policy.loss.is_rank());
        let (features, table);
        let data = if let Ok(values) = rows.extract::<Values<'_>>() {
            features = values.features(Some(self.0.columns().to_vec()), texts)?;
            Data::Identified(&features, &ids)
        } else {
            table = Source::table(rows)?;
            Data::from(&table)
        };

        let result = PyDict::new(py);
        if let Some(outputs) = outputs {
            let wanted = Wanted::Decisions(policy);
            let summary =
                call(py, |observer| demur::predict_to(&self.0, data, wanted, &options, &outputs, observer))?;
            result.set_item("decisions", Answered::kept(py, summary, policy, lists)?)?;
            return Ok(result);
        }
        let predict = |observer: &dyn Observer| demur::predict(&self.0, data, policy, &options, observer);
        let predicted = match data {
            // One row's probabilities give other threads nothing to do, and starting them would take most of the time.
            Data::Identified(features, _)
                if features.rows() == 1 && policy.is_none() && !self.0.options().is_credal() =>
            {
                at_once(py, predict)?
            }
            _ => call(py, predict)?,
        };
        if let Some(probabilities) = predicted.probabilities {
            result.set_item("probabilities", probabilities.into_pyarray(py))?;
            result.set_item("are_training_rows", predicted.are_training_rows)?;
        }
        if let Some(bounds) = predicted.bounds {
            result.set_item("lower", bounds.mapv(|(lower, _)| lower).into_pyarray(py))?;
            result.set_item("upper", bounds.mapv(|(_, upper)| upper).into_pyarray(py))?;
        }
        if let Some(decisions) = predicted.decisions {
            result.set_item("decisions", Answered::coded(py, decisions, policy, lists)?)?;
        }
        Ok(result)
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        call(py, |_| Ok(demur::Model::open(&path)))?.map(Self).map_err(|error| opening(&path, error))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        call(py, |observer| self.0.save(path).map(|warnings| observer.warn(&warnings)))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        call(py, |_| demur::Model::from_bytes(bytes)).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.0.to_bytes().map_err(exception)?,)))
    }

    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let selected: Vec<_> =
            self.0.selected().iter().map(|setting| (setting.key(), setting.value())).collect();
        let about = PyDict::new(py);
        about.set_item("learner", self.0.options().name())?;
        about.set_item("settings", pythonize(py, self.0.options())?)?;
        about.set_item("selected", pythonize(py, &selected)?)?;
        about
            .set_item("calibrator", self.0.calibrator().map(|calibrator| calibrator.method().to_string()))?;
        about.set_item("columns", named_columns(self.0.columns()))?;
        let texts = self.0.columns().iter().filter(|column| column.kind == ColumnKind::Text);
        about.set_item("texts", Vec::from_iter(texts.map(|column| &column.name)))?;
        about.set_item("labels", self.0.labels())?;
        Ok(about)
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
