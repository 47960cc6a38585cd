//! Fitting demur's own learners, and predicting with them.

use std::path::PathBuf;

use demur::demur_core::ColumnKind;
use demur::{Data, Dataset, FitOptions, Labels, LearnerOptions, Observer, Wanted};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::{depythonize, pythonize};

use crate::arguments::{Arguments, has_files};
use crate::call::{at_once, call};
use crate::decisions::{coded, kept};
use crate::errors::{exception, wrong_argument};
use crate::features::{NamedColumn, column, features, named_columns};
use crate::matrix::ABSTAIN;
use crate::policy::Policy;
use crate::tables::Given;

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Model(demur::Model);

#[pymethods]
impl Model {
    /// Without `labels`, the table has its own.
    #[staticmethod]
    fn fit(
        data: Given<'_>,
        labels: Option<(PyReadonlyArray2<'_, i8>, Vec<String>)>,
        learner: (String, Bound<'_, PyDict>),
        read: Arguments<'_>,
    ) -> PyResult<Self> {
        let (py, learner) = (read.py(), learner_options(&learner)?);
        let columns =
            read.get::<Vec<NamedColumn>>("columns")?.map(|all| all.into_iter().map(column).collect());
        let (seed, texts) = (read.get("seed")?.unwrap_or_default(), read.get("texts")?.unwrap_or_default());
        let options = FitOptions { seed, read: read.read_options()?, output: None };
        let fit = |data: Data<'_>| {
            Ok(Self(call(py, |observer| demur::fit(data, &learner, &options, observer))?.model))
        };
        let Some((codes, names)) = labels else { return fit((&data.table()?).into()) };

        let known = codes.as_array().mapv(|code| (code != ABSTAIN).then_some(code == 1));
        let labels = Labels::new(names, known.as_standard_layout().into_owned()).map_err(wrong_argument)?;
        if let Some(values) = &data.matrix {
            return fit((&features(values, columns, texts)?, &labels).into());
        }
        let (table, read) = (data.table()?, &options.read.data);
        let mut dataset = call(py, |observer| {
            let dataset = Dataset::without_labels(table.open(&read.table())?, read)?;
            observer.warn(&dataset.warnings);
            Ok(dataset)
        })?;
        dataset.labels = labels;
        fit(Data::Dataset(&dataset))
    }

    /// A matrix has the model's columns, in its order.
    fn predict<'py>(
        &self,
        rows: Given<'_>,
        policy: Option<&Policy>,
        arguments: Arguments<'py>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, policy) = (arguments.py(), policy.map(Policy::priced).transpose()?);
        let texts = arguments.get("texts")?.unwrap_or_default();
        let (outputs, options) = (arguments.outputs()?, arguments.read_options()?);
        let (matrix, ids, table);
        let data = if let Some(values) = &rows.matrix {
            (matrix, ids) = (features(values, Some(self.0.columns().to_vec()), texts)?, rows.identifiers()?);
            Data::Identified(&matrix, &ids)
        } else {
            table = rows.table()?;
            Data::from(&table)
        };

        let is_rank = policy.is_some_and(|policy| policy.loss.is_rank());
        if has_files(&outputs) {
            let wanted = Wanted::Decisions(policy);
            let summary =
                call(py, |observer| demur::predict_to(&self.0, data, wanted, &options, &outputs, observer))?;
            return coded(py, kept(summary), is_rank, outputs.lists);
        }
        let predict = |observer: &dyn Observer| demur::predict(&self.0, data, policy, &options, observer);
        // One row's probabilities give other threads nothing to do, and starting them would take most of the time.
        let is_one_row = matches!(data, Data::Identified(features, _) if features.rows() == 1);
        let is_short = is_one_row && policy.is_none() && !self.0.options().is_credal();
        let predicted = if is_short { at_once(py, predict)? } else { call(py, predict)? };
        let result = match predicted.decisions {
            Some(decisions) => coded(py, decisions, is_rank, outputs.lists)?,
            None => PyDict::new(py),
        };
        result.set_item("probabilities", predicted.probabilities.map(|values| values.into_pyarray(py)))?;
        result.set_item("are_training_rows", predicted.are_training_rows)?;
        if let Some(bounds) = predicted.bounds {
            result.set_item("lower", bounds.mapv(|(lower, _)| lower).into_pyarray(py))?;
            result.set_item("upper", bounds.mapv(|(_, upper)| upper).into_pyarray(py))?;
        }
        Ok(result)
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        call(py, |_| demur::Model::open(path)).map(Self)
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
        let selected =
            Vec::from_iter(self.0.selected().iter().map(|setting| (setting.key(), setting.value())));
        let about = PyDict::new(py);
        about.set_item("learner", self.0.options().name())?;
        about.set_item("settings", pythonize(py, self.0.options())?)?;
        about.set_item("selected", pythonize(py, &selected)?)?;
        about.set_item("calibrator", self.0.calibrator().map(|fitted| fitted.method().to_string()))?;
        about.set_item("columns", named_columns(self.0.columns()))?;
        let texts = self.0.columns().iter().filter(|column| column.kind == ColumnKind::Text);
        about.set_item("texts", Vec::from_iter(texts.map(|column| &column.name)))?;
        about.set_item("labels", self.0.labels())?;
        Ok(about)
    }
}

/// The settings go as text, as those of `--set` do.
fn learner_options((name, given): &(String, Bound<'_, PyDict>)) -> PyResult<LearnerOptions> {
    let mut settings = Vec::new();
    for (key, given) in given {
        let wrong = |_| wrong_argument(format!("`{key}` cannot be {given:?}"));
        let value: toml::Value = depythonize(&given).map_err(wrong)?;
        settings.push((key.to_string(), value.as_str().map_or_else(|| value.to_string(), String::from)));
    }
    LearnerOptions::named(name).and_then(|options| options.with(settings)).map_err(wrong_argument)
}
