//! Tuning that learns what to test from one part of the rows, and tests it on the other.
//!
//! Candidates that are fixed beforehand must allow for any model and any row. Learning them buys a single sequence of
//! tests at the whole level, and a limit on applied labels that shrinks the worst row from K failures to a few.

mod by_cost;
mod by_thresholds;
mod evidence;
mod partition;
mod rows;
mod sequence;
mod walk;

use std::cell::RefCell;

pub use self::partition::Partition;
use self::rows::{Attempt, Rows};
use super::held_out::HeldOut;
use super::settings::Settings;
use super::target::Target;
use super::tuning::{Guarantee, Tuning, Verdict};
use crate::{Cost, Error, Loss, PenaltyKind};

pub(super) struct Problem<'a> {
    rows: Rows<'a>,
    surveys: RefCell<Option<by_cost::Surveys>>,
}

impl<'a> Problem<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        held_out: &'a HeldOut<'a>,
        partition: &'a Partition,
        targets: &[Target],
    ) -> Result<Self, Error> {
        let parted = partition.learning().len() + partition.testing().len();
        Error::check_count("rows in the partition", held_out.rows(), parted)?;
        if partition.learning().is_empty() {
            return Err(Error::Invalid("a cost cannot be chosen without at least two held-out rows or groups, to learn from and to test on".into()));
        }
        if let Some(label) =
            targets.iter().filter_map(|target| target.label()).find(|&label| label >= held_out.labels())
        {
            return Err(Error::setting(
                "a target's label",
                label,
                "the position of one of the labels, from 0",
            ));
        }
        if let Some(stated) = settings.max_true_labels {
            let relevant = |row| held_out.truth(row).iter().filter(|&&label| label == Some(true)).count();
            let most = (0..held_out.rows()).map(relevant).max().unwrap_or(0);
            if most > stated {
                let what = format!("the most true labels, of which a held-out row has {most},");
                return Err(Error::setting(what, stated, "a number that no row exceeds"));
            }
        }
        Ok(Self { rows: Rows::new(settings, held_out, partition)?, surveys: RefCell::default() })
    }

    fn attempt(&self, guarantees: &[Target], budgets: &[Target]) -> Result<Attempt, Error> {
        let settings = self.rows.settings;
        let is_label_by_label = settings.loss == Loss::HAMMING
            && settings.penalty == PenaltyKind::Sep
            && settings.open_cost == Cost::ZERO;
        if is_label_by_label && !guarantees.is_empty() && guarantees.iter().all(|target| target.is_floor()) {
            by_thresholds::attempt(&self.rows, guarantees, budgets)
        } else {
            by_cost::attempt(&self.rows, guarantees, budgets, &mut self.surveys.borrow_mut())
        }
    }

    /// Whether these targets can be certified within their budgets.
    pub(super) fn is_met(&self, targets: &[Target]) -> Result<bool, Error> {
        let (budgets, guarantees): (Vec<Target>, Vec<Target>) =
            targets.iter().partition(|target| target.is_budget());
        let attempt = self.attempt(&guarantees, &budgets)?;
        Ok(attempt.failed.is_empty() && budgets.iter().all(|budget| budget.is_met_at(&attempt.point)))
    }

    pub(super) fn tune(&self, targets: &[Target]) -> Result<Tuning, Error> {
        let (budgets, guarantees): (Vec<Target>, Vec<Target>) =
            targets.iter().partition(|target| target.is_budget());
        let mut attempt = self.attempt(&guarantees, &budgets)?;
        let hindsight = attempt.hindsight;
        let mut certified = guarantees.clone();
        let verdict = if !attempt.failed.is_empty() {
            let needs: Option<Vec<u64>> = attempt.failed.iter().map(|failed| failed.rows_needed).collect();
            let failed: Vec<Target> = attempt.failed.iter().map(|failed| failed.target).collect();
            certified.clear();
            if let Some((looser, passed)) = self.loosen(&guarantees, &failed, &budgets)? {
                (certified, attempt) = (looser, passed);
            }
            Verdict::Uncertified {
                instead: certified.clone(),
                rows_needed: needs.and_then(|needs| needs.into_iter().max()),
            }
        } else if budgets.iter().any(|budget| !budget.is_met_at(&attempt.point)) {
            Verdict::OverBudget
        } else if guarantees.is_empty() {
            Verdict::WithinBudget
        } else {
            Verdict::Certified
        };

        let mut records = Vec::new();
        for (at, (&target, &failures)) in guarantees.iter().zip(&attempt.failures).enumerate() {
            let is_this =
                |other: Target| other.label() == target.label() && other.is_recall() == target.is_recall();
            let left = attempt.left_to_review.iter().find(|left| is_this(left.target));
            records.push(Guarantee {
                bound: certified.get(at).map(|certified| certified.share()),
                is_left_to_review: left.is_some(),
                rows_needed: left.and_then(|left| left.rows_needed),
                ..Guarantee::estimated(target, failures)
            });
        }
        Ok(Tuning {
            verdict,
            point: attempt.point,
            loss: attempt.loss,
            penalty: self.rows.settings.penalty_at(attempt.point.cost)?,
            curve: attempt.curve,
            hindsight,
            safeguards: attempt.safeguards,
            guarantees: records,
            blocking: Vec::new(),
            broken_budgets: Vec::new(),
            tested_rows: self.rows.partition.testing().len(),
        })
    }

    /// The guarantees with those that failed loosened, by bisection, until all pass.
    fn loosen(
        &self,
        guarantees: &[Target],
        failed: &[Target],
        budgets: &[Target],
    ) -> Result<Option<(Vec<Target>, Attempt)>, Error> {
        let (mut failing, mut passing, mut found) = (0.0, 1.0, None);
        for _ in 0..6 {
            let step = f64::midpoint(failing, passing);
            let loosen =
                |target: &Target| if failed.contains(target) { target.loosened(step) } else { *target };
            let looser: Vec<Target> = guarantees.iter().map(loosen).collect();
            let attempt = self.attempt(&looser, budgets)?;
            if attempt.failed.is_empty() {
                passing = step;
                found = Some((looser, attempt));
            } else {
                failing = step;
            }
        }
        Ok(found)
    }
}
