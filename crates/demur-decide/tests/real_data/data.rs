//! Real rows, and logistic regression's probabilities for them.

use demur_core::{Labels, Matrix, Silent};
use demur_data::{DataOptions, Dataset, TableOptions, TableReader};
use demur_decide::calibrate::{Calibrator, CalibratorParams, Method};
use demur_learn::{Classifier, Logistic};
use ndarray::{Array2, Axis};

/// Probabilities of rows that the model was not trained on, and their truth.
pub(crate) struct Scored {
    pub(crate) p: Array2<f64>,
    pub(crate) truth: Array2<Option<bool>>,
}

fn folder() -> String {
    std::env::var("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR names the folder of data sets")
}

impl Scored {
    /// One half, `val` or `test`, of an outside model's scores, such as `ptbxl/network`.
    pub(crate) fn read(name: &str, half: &str) -> Self {
        let (set, model) = name.split_once('/').unwrap();
        let matrix = |file: &str| {
            let path = format!("{}/scores/{set}/{half}-{file}.parquet", folder());
            let mut reader = TableReader::open(path, &TableOptions::default()).unwrap();
            let columns: Vec<usize> = (0..reader.names().len()).collect();
            let mut matrix = Array2::zeros((0, columns.len()));
            while let Some(batch) = reader.next_batch().unwrap() {
                matrix.append(Axis(0), batch.numbers(&columns).unwrap().view()).unwrap();
            }
            matrix
        };
        Self { p: matrix(model), truth: matrix("truth").mapv(|value| Some(value == 1.0)) }
    }

    pub(crate) fn calibrator(&self, method: Method) -> Calibrator {
        let fit = CalibratorParams { method, groups: None, wants_account: false }
            .fit(self.p.view(), self.truth.view(), &Silent)
            .unwrap();
        assert!(fit.warnings(&[]).iter().all(|warning| warning.kind != demur_core::WarningKind::Convergence));
        fit.calibrator
    }
}

/// Binary relevance on logistic regression, on one data set.
pub(crate) struct Setting {
    features: Matrix,
    labels: Labels,
    c: f64,
    standardise: bool,
}

/// The rows at the positions `fold` modulo `folds`, and the others.
fn split(rows: &[usize], fold: usize, folds: usize) -> (Vec<usize>, Vec<usize>) {
    let with = |wanted| {
        (0..rows.len()).filter(|place| (place % folds == fold) == wanted).map(|place| rows[place]).collect()
    };
    (with(true), with(false))
}

impl Setting {
    pub(crate) fn new(name: &str, c: f64, standardise: bool) -> Self {
        let data =
            Dataset::load(format!("{}/{name}/{name}.arff", folder()), &DataOptions::default()).unwrap();
        Self { features: data.features.matrix().clone(), labels: data.labels, c, standardise }
    }

    fn predict(&self, train: &[usize], test: &[usize]) -> Scored {
        let mut features = self.features.clone();
        if self.standardise {
            let dense = features.to_dense();
            let training = dense.select(Axis(0), train);
            let spread =
                training.std_axis(Axis(0), 0.0).mapv(|spread| if spread > 0.0 { spread } else { 1.0 });
            features = Matrix::from((dense - training.mean_axis(Axis(0)).unwrap()) / spread);
        }
        let learner = Classifier::params().base(Logistic::new().c(self.c)).check().unwrap();
        let model = learner.train(&features.select(train), &self.labels.select(train)).unwrap();
        Scored {
            p: model.predict_probabilities(&features.select(test)).unwrap(),
            truth: self.labels.values().select(Axis(0), test),
        }
    }

    fn outer(&self, fold: usize, folds: usize) -> (Vec<usize>, Vec<usize>) {
        split(&(0..self.labels.rows()).collect::<Vec<_>>(), fold, folds)
    }

    /// One test fold, where row i is in fold i modulo `folds`.
    pub(crate) fn test_fold(&self, fold: usize, folds: usize) -> Scored {
        let (test, train) = self.outer(fold, folds);
        self.predict(&train, &test)
    }

    /// That fold's training part, predicted by an inner four-fold cross-validation.
    pub(crate) fn training_part(&self, fold: usize, folds: usize) -> Scored {
        self.cross_predict(&self.outer(fold, folds).1, 4)
    }

    /// All rows, shuffled, each predicted by a model that did not train on it.
    pub(crate) fn out_of_fold(&self, folds: usize) -> Scored {
        self.cross_predict(&demur_core::Random::new(0, &["folds"]).permutation(self.labels.rows()), folds)
    }

    fn cross_predict(&self, rows: &[usize], folds: usize) -> Scored {
        let mut all = Scored {
            p: Array2::zeros((0, self.labels.count())),
            truth: Array2::default((0, self.labels.count())),
        };
        for inner in 0..folds {
            let (test, train) = split(rows, inner, folds);
            let part = self.predict(&train, &test);
            all.p.append(Axis(0), part.p.view()).unwrap();
            all.truth.append(Axis(0), part.truth.view()).unwrap();
        }
        all
    }
}
