//! What a message can point its reader to.

macro_rules! arguments {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// An argument of a workflow, which each front end spells in its own way.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Argument {
            $($(#[$doc])* $variant,)*
        }

        impl Argument {
            /// Its name as a field or a config key, such as `header_line`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

arguments! {
    /// The text that marks an abstention.
    AbstainAs = "abstain_as",
    /// The share of rows that a review sheet has at random.
    Audit = "audit",
    /// That a credal model's bounds are wanted.
    Bounds = "bounds",
    /// The calibrator to fit on a part of the held-out rows.
    Calibrate = "calibrate",
    /// That a policy's certified targets are to be tested.
    Check = "check",
    /// The table whose columns a merge adds.
    Data = "data",
    /// The decimal mark.
    Decimal = "decimal",
    /// What separates a table's cells.
    Delimiter = "delimiter",
    /// The encoding of a text file.
    Encoding = "encoding",
    /// The column that says which rows belong together.
    Group = "group",
    /// The line with the column names.
    HeaderLine = "header_line",
    /// The file that adds up the checks of a policy.
    History = "history",
    /// The columns that identify the rows.
    Id = "id",
    /// The columns to pass over.
    Ignore = "ignore",
    /// What the values of labels mean.
    LabelValues = "label_values",
    /// The columns that are labels.
    Labels = "labels",
    /// What separates the labels in a list.
    ListSeparator = "list_separator",
    /// That answers are written as lists of names.
    Lists = "lists",
    /// That the numbers are log-odds.
    Logits = "logits",
    /// The columns of a table with one line for each row and label.
    Long = "long",
    /// The base loss.
    Loss = "loss",
    /// That a LIBSVM file is written without a header line.
    NoHeader = "no_header",
    /// The most rows that a group can have.
    MaxGroupRows = "max_group_rows",
    /// The most lines that a review sheet has.
    MaxRows = "max_rows",
    /// The most labels that can be true in a row.
    MaxTrueLabels = "max_true_labels",
    /// The precision to guarantee.
    MinPrecision = "min_precision",
    /// The recall to guarantee.
    MinRecall = "min_recall",
    /// The least recall of one label.
    LabelRecall = "label_recall",
    /// The features that are categories.
    Nominal = "nominal",
    /// The folder of a run or a report.
    Out = "out",
    /// A policy file.
    Policy = "policy",
    /// That a model's probabilities are wanted.
    Probabilities = "probabilities",
    /// The sheet for a reviewer to fill in.
    ReviewSheet = "review_sheet",
    /// What it means that the scores lack a row of the truth.
    RowsWithoutScores = "rows_without_scores",
    /// What it means that the truth lacks a row of the scores.
    RowsWithoutTruth = "rows_without_truth",
    /// The sheet of a workbook.
    Sheet = "sheet",
    /// The features that are free text.
    Text = "text",
    /// The value of 0/0.
    ZeroDivision = "zero_division",
}

impl Argument {
    /// The hint to give it this value.
    pub fn set(self, value: impl ToString) -> Hint {
        Hint::Value(self, value.to_string())
    }
}

/// The part of a [`Message`](crate::Message) that a front end words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hint {
    /// An argument.
    Argument(Argument),
    /// An argument with a value.
    Value(Argument, String),
    /// A learner's setting, by its key, with a value.
    Setting(&'static str, String),
    /// A workflow, by its name, such as `fit`.
    Workflow(&'static str),
}

impl Hint {
    /// The hint as a config would spell it, such as `decimal = "comma"`.
    pub fn plain(&self) -> String {
        match self {
            Self::Argument(argument) => format!("`{}`", argument.name()),
            Self::Value(argument, value) => assignment(argument.name(), value),
            Self::Setting(key, value) => assignment(key, value),
            Self::Workflow(name) => format!("`{name}`"),
        }
    }
}

fn assignment(key: &str, value: &str) -> String {
    let is_bare = value.parse::<f64>().is_ok() || value.parse::<bool>().is_ok() || value.starts_with('"');
    if is_bare { format!("{key} = {value}") } else { format!("{key} = \"{value}\"") }
}
