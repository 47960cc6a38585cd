//! The flags that give a policy, and say where its decisions go.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::{
    Calibration, Cost, Error, LabelCosts, Loss, Outputs, PenaltyKind, Policy, ReviewSheet, ZeroDivision,
};

// A policy without its cost.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Policy")]
pub(crate) struct LossFlags {
    /// hamming, subset, rank, f1 (or f2, f0.5, any beta), jaccard, recall, specificity, precision, npv, gmean,
    /// informedness or markedness. The last two are on [0, 1], not rescaled to [-1, 1] [default: hamming]
    #[arg(long)]
    loss: Option<Loss>,

    /// What it costs to leave a of a row's K labels for review: a*c under sep, a*K*c/(K + a) under par, and c for the
    /// whole row under row [default: sep]
    #[arg(long, value_name = "sep|par|row")]
    pub(crate) penalty: Option<PenaltyKind>,

    /// A fixed cost for each row that goes to review, on top of sep or par
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    open_cost: Option<Cost>,

    /// Apply at most this many labels in a row, and leave any less likely ones for review
    #[arg(long, value_name = "M")]
    max_applied: Option<usize>,

    /// The value of 0/0 in F1 and the other measures; 1 suits data where many rows have no label [default: 0]
    #[arg(long, value_name = "0|1")]
    zero_division: Option<ZeroDivision>,

    /// Each label's own costs under hamming: a table with the columns label, false_positive, false_negative and
    /// abstention, of which the last three are optional
    #[arg(long, value_name = "FILE")]
    label_costs: Option<PathBuf>,
}

impl LossFlags {
    pub(crate) fn policy(&self, cost: Option<Cost>, cap: Option<usize>) -> Result<Policy> {
        let loss = self.loss.clone().unwrap_or(Loss::HAMMING);
        let mut policy = Policy::new(loss, self.penalty.unwrap_or(PenaltyKind::Sep), cost);
        policy.cap = cap;
        policy.open_cost = self.open_cost;
        policy.max_applied = self.max_applied;
        policy.zero_division = self.zero_division;
        policy.label_costs = self.label_costs.as_ref().map(LabelCosts::read).transpose()?.unwrap_or_default();
        Ok(policy)
    }
}

#[derive(clap::Args, Default, PartialEq)]
pub(crate) struct PolicyFlags {
    #[command(flatten)]
    loss: LossFlags,

    /// The cost of review, c in the penalty: a number, or a number over the count of labels, such as 0.5/K
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    cost: Option<Cost>,

    /// Allow at most this many abstentions in a row; without --cost they are free
    #[arg(long, value_name = "N")]
    cap: Option<usize>,

    /// A policy file, as `demur tune` writes it, instead of the flags above
    #[arg(long, value_name = "FILE", conflicts_with_all = ["LossFlags", "cost", "cap"])]
    policy: Option<PathBuf>,
}

impl PolicyFlags {
    pub(crate) fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// The policy as far as it is given, and else Hamming loss with no cost.
    pub(crate) fn policy(&self) -> Result<Policy> {
        self.policy.as_ref().map_or_else(|| self.loss.policy(self.cost, self.cap), Policy::read)
    }

    /// The policy to decide by, which needs a cost.
    pub(crate) fn priced(&self) -> Result<Policy> {
        let policy = self.policy()?;
        if policy.is_priced() {
            return Ok(policy);
        }
        let lacking = if self.is_given() { "--cost is missing" } else { "a policy is needed" };
        let advice = "give --cost C with any --loss and --penalty, or --policy FILE; `demur tune` chooses a cost for you";
        Err(Error::usage(format!("{lacking}: {advice}")))
    }
}

#[derive(clap::Args)]
pub(crate) struct CalibrationFlag {
    /// First calibrate the probabilities with this file from `demur calibrate`
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
}

impl CalibrationFlag {
    pub(crate) fn open(&self) -> Result<Option<Calibration>> {
        self.calibration.as_ref().map(Calibration::open).transpose()
    }

    pub(crate) fn added_to(&self, policy: Policy) -> Result<Policy> {
        match self.open()? {
            Some(calibration) => policy.with_calibration(calibration),
            None => Ok(policy),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output", group = clap::ArgGroup::new("audits").multiple(true))]
pub(crate) struct OutputFlags {
    /// Write to this file, as .csv, .tsv, .parquet, .jsonl or .xlsx; - is CSV on standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Write two lists of labels, applied and to_review, instead of a column for each label
    #[arg(long)]
    lists: bool,

    /// Write abstentions as this text; in Parquet they are null
    #[arg(long, value_name = "TEXT", default_value = "?", allow_hyphen_values = true)]
    abstain_as: String,

    /// Write CSV with the input's delimiter and decimal mark
    #[arg(long)]
    same_dialect: bool,

    /// Also write a line for each abstention to this file, with its probability, demur's best guess and a priority
    #[arg(long, value_name = "FILE")]
    review_queue: Option<PathBuf>,

    /// Also write a sheet for a reviewer to fill in, as .xlsx or .csv, with the rows of highest priority first.
    /// `demur merge` reads it back
    #[arg(long, value_name = "FILE")]
    review_sheet: Option<PathBuf>,

    /// Put at most this many rows on the sheet: first the audits, then by priority. The others stay ?
    #[arg(long, value_name = "N", requires = "review_sheet")]
    max_rows: Option<usize>,

    /// Add a random share of all rows to the sheet, with all their labels, for `demur evaluate --check`
    #[arg(long, value_name = "SHARE", value_parser = share, group = "audits", requires = "review_sheet")]
    audit: Option<f64>,

    /// Add this many random rows to the sheet with only their applied labels, which is enough to check precision
    #[arg(long, value_name = "N", group = "audits", requires = "review_sheet")]
    audit_applied: Option<usize>,

    /// The random seed of the audits
    #[arg(long, default_value_t = 0, requires = "audits")]
    seed: u64,

    /// More columns to show on the sheet, such as a ticket's text
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "review_sheet")]
    show: Vec<String>,

    /// The table that has those columns [default: the input]
    #[arg(long, value_name = "FILE", requires = "show")]
    show_from: Option<PathBuf>,
}

impl OutputFlags {
    /// The outputs for the rows of `input`.
    pub(crate) fn outputs(self, input: &Path) -> Outputs {
        let review_sheet = self.review_sheet.map(|path| ReviewSheet {
            audit: self.audit.unwrap_or(0.0),
            audit_applied: self.audit_applied.unwrap_or(0),
            max_rows: self.max_rows,
            seed: self.seed,
            show_from: (!self.show.is_empty()).then(|| self.show_from.as_deref().unwrap_or(input).into()),
            show: self.show,
            path,
        });
        let Self { output: decisions, lists, review_queue, abstain_as, same_dialect, .. } = self;
        Outputs {
            decisions,
            lists,
            review_queue,
            abstain_as,
            same_dialect,
            review_sheet,
            ..Outputs::default()
        }
    }
}

pub(crate) fn share(text: &str) -> std::result::Result<f64, &'static str> {
    let number = match text.strip_suffix('%') {
        // Dividing by 100 would not give the same bits as the decimal.
        Some(percent) => format!("{}e-2", percent.trim()).parse(),
        None => text.parse(),
    };
    number
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a share from 0 to 1, such as 0.95 or 95%")
}
