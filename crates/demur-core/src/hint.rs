//! What a message can point its reader to.

/// An argument of a workflow, which each front end spells in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// The text that marks an abstention.
    AbstainAs,
    /// The share of rows that a review sheet has at random.
    Audit,
    /// That a credal model's bounds are wanted.
    Bounds,
    /// The calibrator to fit on a part of the held-out rows.
    Calibrate,
    /// The calibrator to apply to probabilities.
    Calibration,
    /// That a policy's certified targets are to be tested.
    Check,
    /// The table with the rows' features.
    Data,
    /// The decimal mark.
    Decimal,
    /// What separates a table's cells.
    Delimiter,
    /// The encoding of a text file.
    Encoding,
    /// The column that says which rows belong together.
    Group,
    /// The line with the column names.
    HeaderLine,
    /// The file that adds up the checks of a policy.
    History,
    /// The columns that identify the rows.
    Id,
    /// The columns to pass over.
    Ignore,
    /// What the values of labels mean.
    LabelValues,
    /// The columns that are labels.
    Labels,
    /// What separates the labels in a list.
    ListSeparator,
    /// That answers are written as lists of names.
    Lists,
    /// That the numbers are log-odds.
    Logits,
    /// The columns of a table with one line for each row and label.
    Long,
    /// The base loss.
    Loss,
    /// That a LIBSVM file is written without a header line.
    NoHeader,
    /// The most labels to apply in a row.
    MaxApplied,
    /// The most rows that a group can have.
    MaxGroupRows,
    /// The most lines that a review sheet has.
    MaxRows,
    /// The most labels that can be true in a row.
    MaxTrueLabels,
    /// The precision to guarantee.
    MinPrecision,
    /// The recall to guarantee.
    MinRecall,
    /// The least recall of one label.
    LabelRecall,
    /// The features that are categories.
    Nominal,
    /// The folder of a run or a report.
    Out,
    /// The form of the penalty.
    Penalty,
    /// A policy file.
    Policy,
    /// That a model's probabilities are wanted.
    Probabilities,
    /// The sheet for a reviewer to fill in.
    ReviewSheet,
    /// What it means that the scores lack a row of the truth.
    RowsWithoutScores,
    /// What it means that the truth lacks a row of the scores.
    RowsWithoutTruth,
    /// The sheet of a workbook.
    Sheet,
    /// The features that are free text.
    Text,
    /// The value of 0/0.
    ZeroDivision,
}

impl Argument {
    /// Its name as a field or a config key, such as `header_line`.
    pub fn name(self) -> &'static str {
        match self {
            Self::AbstainAs => "abstain_as",
            Self::Audit => "audit",
            Self::Bounds => "bounds",
            Self::Calibrate => "calibrate",
            Self::Calibration => "calibration",
            Self::Check => "check",
            Self::Data => "data",
            Self::Decimal => "decimal",
            Self::Delimiter => "delimiter",
            Self::Encoding => "encoding",
            Self::Group => "group",
            Self::HeaderLine => "header_line",
            Self::History => "history",
            Self::Id => "id",
            Self::Ignore => "ignore",
            Self::LabelValues => "label_values",
            Self::Labels => "labels",
            Self::ListSeparator => "list_separator",
            Self::Lists => "lists",
            Self::Logits => "logits",
            Self::Long => "long",
            Self::Loss => "loss",
            Self::NoHeader => "no_header",
            Self::MaxApplied => "max_applied",
            Self::MaxGroupRows => "max_group_rows",
            Self::MaxRows => "max_rows",
            Self::MaxTrueLabels => "max_true_labels",
            Self::MinPrecision => "min_precision",
            Self::MinRecall => "min_recall",
            Self::LabelRecall => "label_recall",
            Self::Nominal => "nominal",
            Self::Out => "out",
            Self::Penalty => "penalty",
            Self::Policy => "policy",
            Self::Probabilities => "probabilities",
            Self::ReviewSheet => "review_sheet",
            Self::RowsWithoutScores => "rows_without_scores",
            Self::RowsWithoutTruth => "rows_without_truth",
            Self::Sheet => "sheet",
            Self::Text => "text",
            Self::ZeroDivision => "zero_division",
        }
    }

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
