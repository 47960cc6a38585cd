//! The flags that several commands share.

use std::path::{Path, PathBuf};

use demur_decide::{Cost, Loss, PenaltyKind, ZeroDivision};

use crate::cli::commands::data::{DataFlags, FolderFlag};
use crate::cli::failure::{Failure, Result};
use crate::{AbsentRows, Calibration, LabelCosts, Outputs, Policy, ReadOptions, ReviewSheet, Scale};

// A policy without its cost.
#[derive(clap::Args)]
#[group(id = "loss_flags")]
pub(super) struct LossFlags {
    /// hamming, subset, rank, f1 (or f2, f0.5, any beta), jaccard, recall, specificity, precision, npv, gmean,
    /// informedness or markedness. The last two are on [0, 1], not rescaled to [-1, 1] [default: hamming]
    #[arg(long, help_heading = "Policy")]
    loss: Option<Loss>,

    /// The price of leaving a of the K labels for review: a*c under sep, a*K*c/(K + a) under par, and under row c for
    /// the whole row [default: sep]
    #[arg(long, value_name = "sep|par|row", help_heading = "Policy")]
    pub(super) penalty: Option<PenaltyKind>,

    /// A fixed charge for opening a row at all, on top of sep or par
    #[arg(long, value_name = "C", allow_hyphen_values = true, help_heading = "Policy")]
    open_cost: Option<Cost>,

    /// Apply at most this many labels in a row, and leave any less likely ones for review
    #[arg(long, value_name = "M", help_heading = "Policy")]
    max_applied: Option<usize>,

    /// The value of 0/0 in F1 and the other measures; 1 suits data where many rows have no label [default: 0]
    #[arg(long, value_name = "0|1", help_heading = "Policy")]
    zero_division: Option<ZeroDivision>,

    /// Costs per label for hamming: a table with the column label, and any of false_positive, false_negative and
    /// abstention
    #[arg(long, value_name = "FILE", help_heading = "Policy")]
    label_costs: Option<PathBuf>,
}

impl LossFlags {
    /// The policy that the flags spell. Without `--loss`, it has Hamming loss.
    pub(super) fn policy(&self, cost: Option<Cost>) -> Result<Policy> {
        let loss = self.loss.clone().unwrap_or(Loss::HAMMING);
        let mut policy = Policy::new(loss, self.penalty.unwrap_or(PenaltyKind::Sep), cost);
        policy.open_cost = self.open_cost;
        policy.max_applied = self.max_applied;
        policy.zero_division = self.zero_division;
        policy.label_costs = self.label_costs.as_ref().map(LabelCosts::read).transpose()?.unwrap_or_default();
        Ok(policy)
    }
}

// POLICY, which is optional as a whole.
#[derive(clap::Args)]
pub(crate) struct PolicyFlags {
    #[command(flatten)]
    loss: LossFlags,

    /// The constant c in the penalty's formula: a number, or one over the number of labels, such as 0.5/K
    #[arg(long, value_name = "C", allow_hyphen_values = true, help_heading = "Policy")]
    cost: Option<Cost>,

    /// Allow at most this many abstentions in a row; without --cost they are free
    #[arg(long, value_name = "N", help_heading = "Policy")]
    cap: Option<usize>,

    /// A policy file, as `demur tune` writes it, instead of the flags above
    #[arg(long, value_name = "FILE", help_heading = "Policy")]
    #[arg(conflicts_with_all = ["loss_flags", "cost", "cap"])]
    policy: Option<PathBuf>,
}

impl PolicyFlags {
    /// Whether any of the flags is given.
    pub(crate) fn is_given(&self) -> bool {
        let LossFlags { loss, penalty, open_cost, max_applied, zero_division, label_costs } = &self.loss;
        [
            self.policy.is_some(),
            self.cost.is_some(),
            self.cap.is_some(),
            loss.is_some(),
            penalty.is_some(),
            open_cost.is_some(),
            max_applied.is_some(),
            zero_division.is_some(),
            label_costs.is_some(),
        ]
        .contains(&true)
    }

    /// The policy to decide by. It is wrong usage if there is none, or if it has no cost.
    pub(crate) fn required(&self) -> Result<Policy> {
        let policy = self.or_plain()?;
        if policy.is_priced() {
            return Ok(policy);
        }
        let lacking = if self.is_given() { "--cost is missing" } else { "a policy is needed" };
        let advice = "give --cost C with any --loss and --penalty, or --policy FILE; `demur tune` chooses a cost for you";
        Err(Failure::usage(format!("{lacking}: {advice}")))
    }

    /// The policy as far as it is given, and else Hamming loss with no cost.
    pub(crate) fn or_plain(&self) -> Result<Policy> {
        if let Some(path) = &self.policy {
            return Ok(Policy::read(path)?);
        }
        let mut policy = self.loss.policy(self.cost)?;
        policy.cap = self.cap;
        Ok(policy)
    }
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("audits").multiple(true)))]
pub(crate) struct OutputFlags {
    /// Write to this file, as .csv, .tsv, .parquet, .jsonl or .xlsx [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write the columns applied and to_review, as lists of names, in place of a column for each label
    #[arg(long)]
    lists: bool,

    /// Also list each abstained label here, with its probability, demur's answer if it had to give one, and the
    /// row's priority
    #[arg(long, value_name = "FILE")]
    review_queue: Option<PathBuf>,

    /// Write abstentions as this text; in Parquet they are null
    #[arg(long, value_name = "TEXT", default_value = "?", allow_hyphen_values = true)]
    abstain_as: String,

    /// Write CSV with the input's delimiter and decimal mark
    #[arg(long)]
    same_dialect: bool,

    /// Also write a sheet for a reviewer to fill in, as .xlsx or .csv: a line for each row to open, the most pressing
    /// first. `demur merge` reads it back
    #[arg(long, value_name = "FILE", help_heading = "Review sheet")]
    review_sheet: Option<PathBuf>,

    /// Put at most this many rows on the sheet: the audit, and then the most pressing. The others stay ? and wait
    #[arg(long, value_name = "N", requires = "review_sheet", help_heading = "Review sheet")]
    max_rows: Option<usize>,

    /// Ask for every label of this share of all rows, drawn at random, for `demur evaluate --check`
    #[arg(long, value_name = "SHARE", value_parser = share, group = "audits", requires = "review_sheet", help_heading = "Review sheet")]
    audit: Option<f64>,

    /// Ask for the applied labels of this many random rows that have one, which is all that a check of precision needs
    #[arg(
        long,
        value_name = "N",
        group = "audits",
        requires = "review_sheet",
        help_heading = "Review sheet"
    )]
    audit_applied: Option<usize>,

    /// Fixes those draws [default: 0]
    #[arg(long, requires = "audits", help_heading = "Review sheet")]
    seed: Option<u64>,

    /// Further columns for the reviewer to see, such as a ticket's text
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        requires = "review_sheet",
        help_heading = "Review sheet"
    )]
    show: Vec<String>,

    /// The table that has those columns [default: the input]
    #[arg(long, value_name = "FILE", requires = "show", help_heading = "Review sheet")]
    show_from: Option<PathBuf>,
}

impl OutputFlags {
    /// The outputs for the rows of `input`.
    pub(crate) fn outputs(&self, input: &Path) -> Outputs {
        let mut outputs = Outputs::default();
        if let Some(path) = &self.output {
            outputs.decisions.clone_from(path);
        }
        outputs.lists = self.lists;
        outputs.review_queue.clone_from(&self.review_queue);
        outputs.abstain_as.clone_from(&self.abstain_as);
        outputs.same_dialect = self.same_dialect;
        if let Some(path) = &self.review_sheet {
            let mut sheet = ReviewSheet::new(path);
            sheet.audit = self.audit.unwrap_or(0.0);
            sheet.audit_applied = self.audit_applied.unwrap_or(0);
            sheet.max_rows = self.max_rows;
            sheet.seed = self.seed.unwrap_or(0);
            if !self.show.is_empty() {
                sheet.show.clone_from(&self.show);
                sheet.show_from = Some(self.show_from.as_deref().unwrap_or(input).into());
            }
            outputs.review_sheet = Some(sheet);
        }
        outputs
    }
}

#[derive(clap::Args)]
pub(super) struct ProbabilityFlags {
    /// A table with one column of probabilities for each label, in any format that demur reads, or - for standard input
    #[arg(value_name = "PROBS")]
    pub(super) probabilities: PathBuf,

    /// The numbers are log-odds, not probabilities
    #[arg(long)]
    logits: bool,
}

impl ProbabilityFlags {
    pub(super) fn scale(&self) -> Scale {
        if self.logits { Scale::Logits } else { Scale::Probabilities }
    }
}

#[derive(clap::Args)]
pub(super) struct TruthFlags {
    /// The true labels: a file, or a data set's name. Rows are matched by identifier where both sides have one,
    /// and labels by name
    #[arg(long, value_name = "DATA")]
    pub(super) truth: PathBuf,

    /// What the scored rows are that the truth lacks: rows with no true label, or rows outside a random sample
    #[arg(long, value_name = "no-labels|not-sampled")]
    rows_without_truth: Option<AbsentRows>,

    /// The same for rows that only the truth has: the model named no label there, or was run on a random sample
    #[arg(long, value_name = "no-labels|not-sampled")]
    rows_without_scores: Option<AbsentRows>,

    #[command(flatten)]
    folder: FolderFlag,

    #[command(flatten)]
    data: DataFlags,
}

impl TruthFlags {
    pub(super) fn read_options(&self) -> ReadOptions {
        let Self { rows_without_truth, rows_without_scores, .. } = *self;
        ReadOptions { rows_without_truth, rows_without_scores, ..self.folder.read_options(&self.data) }
    }
}

#[derive(clap::Args)]
pub(crate) struct CalibrationFlag {
    /// Put the probabilities through this file from `demur calibrate` first
    #[arg(long, value_name = "FILE", help_heading = "Policy")]
    calibration: Option<PathBuf>,
}

impl CalibrationFlag {
    pub(crate) fn open(&self) -> Result<Option<Calibration>> {
        Ok(self.calibration.as_ref().map(Calibration::open).transpose()?)
    }

    /// The policy with this calibration.
    pub(crate) fn added_to(&self, policy: Policy) -> Result<Policy> {
        match self.open()? {
            Some(calibration) => Ok(policy.with_calibration(calibration)?),
            None => Ok(policy),
        }
    }
}

pub(super) fn share(text: &str) -> std::result::Result<f64, &'static str> {
    let number = text
        .strip_suffix('%')
        .map_or_else(|| text.parse(), |percent| format!("{}e-2", percent.trim()).parse());
    number
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a share from 0 to 1, such as 0.95 or 95%")
}
