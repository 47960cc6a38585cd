//! Years of weekly checks on synthetic rows whose true precision and recall are known.
//!
//! The sheets come from `decide_to`. To be quick, the answers skip the files, and the years are drawn from a large
//! pool of weeks. scripts/benchmark_check.py takes every week through `merge` and a history.

use demur_core::{Decision, LabelMatrix, Random, Silent};
use demur_decide::{Cost, Loss, Metric, PenaltyKind, Target};
use ndarray::Array2;

use super::evidence::{Evidence, Side, Tally};
use super::sample::{CheckedRow, Sample, Waiting};
use crate::matching::align::Review;
use crate::matching::provenance::Reason;
use crate::policy::{Certificate, CertifiedTarget, Groups, Policy};
use crate::{Outputs, ReadOptions, ReviewSheet, decide_to};

const POOL: u64 = 1000;
const ROWS: usize = 200;
const GROUP_ROWS: usize = 5;
const YEARS: usize = 200;
/// That of one of two targets at 95 %.
const LEVEL: f64 = 0.025;
/// The label a is always applied. These are the probabilities of b, by turns: two rows of five are opened.
const SCORES: [f64; 5] = [0.5, 0.45, 0.02, 0.02, 0.02];

struct Weeks {
    target: Target,
    sheet: ReviewSheet,
    /// The chance that a is wrong in an unopened row, and in an opened one.
    wrong: [f64; 2],
    /// Whether it is wrong for whole customers.
    has_groups: bool,
    /// The chance that the line of an unopened row is answered.
    answered: f64,
    /// How many sheets the weeks share. A few will do unless the failures depend on which rows were drawn.
    sheets: u64,
}

impl Weeks {
    /// The precision is exactly the target's 90 %.
    fn new(sheet: ReviewSheet) -> Self {
        let target = Target::MinPrecision(0.9);
        Self { target, sheet, wrong: [0.1; 2], has_groups: false, answered: 1.0, sheets: 8 }
    }

    fn policy(&self) -> Policy {
        let mut policy = Policy::new(Loss::HAMMING, PenaltyKind::Sep, Some(Cost::new(0.2).unwrap()));
        policy.labels = Some(vec!["a".into(), "b".into()]);
        let groups = Groups { column: "customer".into(), count: 1, max_rows: GROUP_ROWS };
        let certificate = Certificate {
            confidence: Some(0.95),
            targets: vec![CertifiedTarget::new(self.target, &[])],
            groups: self.has_groups.then_some(groups),
            ..Certificate::default()
        };
        policy.certify(certificate).unwrap();
        policy
    }

    /// The decisions, and each row's reason on their sheet.
    fn decide(&self, seed: u64) -> (LabelMatrix<'static, Decision>, Vec<Option<Reason>>) {
        let folder = tempfile::tempdir().unwrap();
        let (scores, path) = (folder.path().join("p.csv"), folder.path().join("s.csv"));
        let line = |row: usize| format!("t{row},c{},0.9,{}\n", row / GROUP_ROWS, score(row));
        std::fs::write(&scores, format!("id,customer,a,b\n{}", String::from_iter((0..ROWS).map(line))))
            .unwrap();
        let review_sheet = Some(ReviewSheet { path: path.clone(), seed, ..self.sheet.clone() });
        let outputs =
            Outputs { decisions: "".into(), review_sheet, keep_decisions: true, ..Outputs::default() };
        let summary = decide_to(&scores, &self.policy(), &ReadOptions::default(), &outputs, &Silent).unwrap();
        let mut reasons = vec![None; ROWS];
        for line in std::fs::read_to_string(path).unwrap().lines().skip(1) {
            let cells: Vec<&str> = line.split(',').collect();
            reasons[cells[0][1..].parse::<usize>().unwrap()] = Reason::parse(cells[2]);
        }
        (summary.decisions.unwrap().answers.map(|answer| answer.decision().unwrap()), reasons)
    }

    /// The evidence of one week, with a new truth.
    fn week(
        &self,
        decisions: &LabelMatrix<'_, Decision>,
        reasons: &[Option<Reason>],
        random: &mut Random,
    ) -> Tally {
        let is_opened = Vec::from_iter((0..ROWS).map(|row| score(row) > 0.2));
        let group_rows = if self.has_groups { GROUP_ROWS } else { 1 };
        let (mut truth, mut is_wrong) = (Vec::new(), false);
        for (row, &is_opened) in is_opened.iter().enumerate() {
            if row.is_multiple_of(group_rows) {
                is_wrong = random.chance(self.wrong[usize::from(is_opened)]);
            }
            truth.extend([Some(!is_wrong), Some(random.chance(score(row)))]);
        }
        let truth = LabelMatrix::from(Array2::from_shape_vec((ROWS, 2), truth).unwrap());
        let checked = |row: usize| {
            let reason = reasons[row].filter(|reason| reason.is_drawn())?;
            (is_opened[row] || random.chance(self.answered)).then(|| CheckedRow {
                position: Some(row),
                answers: decisions.row(row),
                is_opened: is_opened[row],
                truth: truth.row(row),
                unscored: 0,
                reason,
                group: row / group_rows,
            })
        };
        let rows = Vec::from_iter((0..ROWS).filter_map(checked));
        let waiting = (0..ROWS).filter(|&row| is_opened[row] && reasons[row].is_none()).count();
        let review =
            Review { path: "".into(), reasons: reasons.to_vec(), waiting, unfinished: 0, policy_tag: None };
        let sample = Sample {
            decisions,
            is_opened: &is_opened,
            drawn: self.has_groups.then_some(reasons),
            waiting: Waiting::of(&review, &is_opened, &rows),
            rows,
            largest_group: group_rows,
            max_true_labels: None,
            hides_misses: false,
        };
        sample.tally(self.target).unwrap_or_default()
    }

    fn pool(&self) -> Vec<Tally> {
        let (mut pool, mut random) = (Vec::new(), Random::new(0, &["weeks"]));
        for (decisions, reasons) in (0..self.sheets).map(|seed| self.decide(seed)) {
            pool.extend((0..POOL / self.sheets).map(|_| self.week(&decisions, &reasons, &mut random)));
        }
        pool
    }

    /// The target is at the boundary, so "broken" is false, and "held" is as good as false.
    fn assert_level(&self, tolerance: f64) {
        let (pool, mut random) = (self.pool(), Random::new(0, &["years"]));
        let estimate = Evidence { tallies: pool.iter().collect(), is_ongoing: true }.estimate().unwrap();
        assert!((estimate - self.target.allowed()).abs() < tolerance, "{estimate}");
        let (mut broken, mut held) = (0, 0);
        for _ in 0..YEARS {
            let evidence = Evidence { tallies: draw(&pool, 52, &mut random), is_ongoing: true };
            broken += usize::from(evidence.first_alarm(self.target.allowed(), 0.05).is_some());
            held += usize::from(evidence.shows(Side::Successes, 1.0 - self.target.allowed(), 0.05));
        }
        println!("of {YEARS} years, {broken} broken and {held} held");
        assert!(broken <= YEARS / 20 && held <= YEARS / 20, "{broken} broken, {held} held");
    }
}

fn score(row: usize) -> f64 {
    SCORES[row % SCORES.len()]
}

fn draw<'a>(pool: &'a [Tally], weeks: usize, random: &mut Random) -> Vec<&'a Tally> {
    (0..weeks).map(|_| &pool[random.below(pool.len())]).collect()
}

fn audit(share: f64) -> ReviewSheet {
    ReviewSheet { audit: share, ..ReviewSheet::default() }
}

#[test]
fn a_fall_from_90_to_78_percent_is_found_within_three_weeks() {
    let weeks = Weeks::new(ReviewSheet { audit_applied: 100, ..ReviewSheet::default() });
    let (good, bad) = (weeks.pool(), Weeks { wrong: [0.22; 2], ..weeks }.pool());
    let mut random = Random::new(0, &["falls"]);
    for good_weeks in [0, 10, 49] {
        let (mut early, mut found) = (0, 0);
        for _ in 0..YEARS {
            let tallies = [draw(&good, good_weeks, &mut random), draw(&bad, 3, &mut random)].concat();
            let alarm = Evidence { tallies, is_ongoing: true }.first_alarm(0.1, LEVEL);
            early += usize::from(alarm.is_some_and(|week| week < good_weeks));
            found += usize::from(alarm.is_some_and(|week| week >= good_weeks));
        }
        println!("after {good_weeks} good weeks: of {YEARS} falls, {found} found and {early} alarms before");
        assert!(early <= YEARS / 40 && found >= YEARS * 4 / 5, "{good_weeks}: {early} early, {found} found");
    }
}

#[test]
fn false_alarms_keep_their_level_with_the_applied_labels() {
    Weeks::new(ReviewSheet { audit_applied: 100, ..ReviewSheet::default() }).assert_level(0.005);
}

#[test]
fn false_alarms_keep_their_level_with_groups() {
    // Ten customers a week, and sometimes more than the sheet holds.
    Weeks { has_groups: true, ..Weeks::new(ReviewSheet { max_rows: Some(60), ..audit(0.25) }) }
        .assert_level(0.01);
}

#[test]
fn false_alarms_keep_their_level_with_unequal_chances() {
    // Unweighted, 15 % of the answered labels would be wrong.
    Weeks { wrong: [1.0 / 30.0, 0.2], answered: 0.3, ..Weeks::new(audit(0.5)) }.assert_level(0.005);
}

#[test]
fn false_alarms_keep_their_level_with_a_capacity() {
    // The audit takes 60 lines and 24 of the 80 opened rows, so 14 of those with 0.45 wait.
    let (missed, all) = (14.0 * 0.45 + 120.0 * 0.02, 200.0 * 0.9 + 40.0 * 0.95 + 120.0 * 0.02);
    let target = Target::new(Metric::Recall, None, 1.0 - missed / all);
    Weeks { target, sheets: 200, ..Weeks::new(ReviewSheet { max_rows: Some(102), ..audit(0.3) }) }
        .assert_level(0.002);
}
