/// Why a learner could not be set up or trained, or a classifier could not predict.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is out of range.
    #[error("`{name}` is {value}, but it must be {expected}")]
    Parameter {
        /// `c`, `gamma`, `svm_loss`, `chains` or `split`.
        name: &'static str,
        /// What was given.
        value: String,
        /// What is allowed.
        expected: &'static str,
    },
    /// There is nothing to train on.
    #[error("the training data has {rows} rows and {labels} labels; it needs at least one of each")]
    Empty {
        /// The number of rows.
        rows: usize,
        /// The number of labels.
        labels: usize,
    },
    /// Features and labels disagree on the number of rows.
    #[error("there are {features} rows of features and {labels} rows of labels; give each row both")]
    RowCount {
        /// Rows of features.
        features: usize,
        /// Rows of labels.
        labels: usize,
    },
    /// The rows to predict are not as wide as the training rows.
    #[error(
        "the rows have {found} features, but the classifier was trained on {expected}; give it the same ones"
    )]
    FeatureCount {
        /// The width of the training rows.
        expected: usize,
        /// The width of the rows given.
        found: usize,
    },
    /// A feature is missing, infinite, or too large to square.
    #[error(
        "feature {column} of row {row} (counting from 0) is {value:e}; learners take only numbers between \
         -1e100 and 1e100, so impute or rescale it"
    )]
    Value {
        /// The row, from 0.
        row: usize,
        /// The column, from 0.
        column: usize,
        /// The offending value.
        value: f64,
    },
    /// An SVM's kernel matrix, which has an entry for each pair of rows, cannot be allocated.
    #[error(
        "the kernel matrix of {rows} rows needs {:.1} GiB, which is more than there is; use the linear kernel \
         with demur's own solver",
        *.bytes as f64 / f64::from(1 << 30)
    )]
    Memory {
        /// The number of training rows.
        rows: usize,
        /// The size of the matrix.
        bytes: u64,
    },
    /// An adapted linfa classifier could not be fitted.
    #[error("the base classifier failed on label {label:?}: {message}")]
    Base {
        /// The label's name.
        label: String,
        /// The classifier's own error.
        message: String,
    },
    /// An adapted linfa classifier gave something other than a probability.
    #[error("the base classifier gave {0} as a probability; it must give a number from 0 to 1")]
    Probability(f64),
    /// An error of linfa's own, which its `Fit` trait must be able to carry.
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
    /// The progress callback of [`Learner::train_cancellable`](crate::Learner::train_cancellable) asked to stop.
    #[error("training was cancelled")]
    Cancelled,
}
