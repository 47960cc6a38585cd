//! Years of weekly checks on synthetic rows whose true precision and recall are known.
//!
//! Each week goes through `decide_to`, a reviewer, `merge` and the check. That takes a while, so the years are drawn
//! from a pool of such weeks, which only widens their spread. scripts/benchmark_check.py runs every week anew.

use std::fmt::Write;

use demur_core::{Random, Silent};
use demur_decide::{Cost, Loss, Metric, PenaltyKind, Target};

use super::evidence::{Evidence, Side, Tally};
use super::history::History;
use super::{CheckOptions, check};
use crate::policy::{Certificate, CertifiedTarget, Groups, Policy};
use crate::{MergeOptions, Outputs, ReadOptions, ReviewSheet, decide_to, merge};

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
}

impl Weeks {
    /// The precision is exactly the target's 90 %.
    fn new(sheet: ReviewSheet) -> Self {
        Self { target: Target::MinPrecision(0.9), sheet, wrong: [0.1; 2], has_groups: false, answered: 1.0 }
    }

    fn policy(&self) -> Policy {
        let mut policy = Policy::new(Loss::HAMMING, PenaltyKind::Sep, Some(Cost::new(0.2).unwrap()));
        policy.labels = Some(vec!["a".into(), "b".into()]);
        let certificate = Certificate {
            confidence: Some(0.95),
            targets: vec![CertifiedTarget::new(self.target, &[])],
            groups: self.has_groups.then(|| Groups {
                column: "customer".into(),
                count: 1,
                max_rows: GROUP_ROWS,
            }),
            ..Certificate::default()
        };
        policy.certify(certificate).unwrap();
        policy
    }

    /// The evidence of this many weeks.
    fn pool(&self, weeks: usize) -> Vec<Tally> {
        let folder = tempfile::tempdir().unwrap();
        let (policy, mut random) = (self.policy(), Random::new(0, &["weeks"]));
        let week = |week: usize| {
            let path = |name: &str| folder.path().join(format!("{week}-{name}"));
            let (mut scores, mut truth, mut is_wrong) =
                (String::from("id,customer,a,b\n"), Vec::new(), false);
            for row in 0..ROWS {
                let b = SCORES[row % SCORES.len()];
                if !self.has_groups || row.is_multiple_of(GROUP_ROWS) {
                    is_wrong = random.chance(self.wrong[usize::from(b > 0.2)]);
                }
                writeln!(scores, "t{week}.{row},c{},0.9,{b}", row / GROUP_ROWS).unwrap();
                truth.push(format!("{},{}", u8::from(!is_wrong), u8::from(random.chance(b))));
            }
            std::fs::write(path("p.csv"), scores).unwrap();
            let review_sheet = Some(ReviewSheet { path: path("s.csv"), ..self.sheet.clone() });
            let outputs = Outputs { decisions: path("d.csv"), review_sheet, ..Outputs::default() };
            decide_to(&path("p.csv"), &policy, &ReadOptions::default(), &outputs, &Silent).unwrap();

            let mut answers = String::from("id,review_reason,a,b\n");
            for line in std::fs::read_to_string(path("s.csv")).unwrap().lines().skip(1) {
                let cells: Vec<&str> = line.split(',').collect();
                let row: usize = cells[0].split_once('.').unwrap().1.parse().unwrap();
                let is_answered = SCORES[row % SCORES.len()] > 0.2 || random.chance(self.answered);
                writeln!(
                    answers,
                    "{},{},{}",
                    cells[0],
                    cells[2],
                    if is_answered { &truth[row] } else { "," }
                )
                .unwrap();
            }
            std::fs::write(path("a.csv"), answers).unwrap();
            let options = MergeOptions { output: Some(path("m.csv")), ..MergeOptions::default() };
            merge(&path("d.csv"), &[path("a.csv")], &options, &Silent).unwrap();

            let options = CheckOptions { history: Some(path("history")), ..CheckOptions::default() };
            check(&path("d.csv"), &path("m.csv"), &policy, &options, &Silent).unwrap();
            let history = History::open(&path("history"), policy.certificate().unwrap(), 1).unwrap();
            history.batches[0].tallies[0].clone()
        };
        (0..weeks).map(week).collect()
    }

    /// The target is at the boundary, so "broken" is false, and "held" is as good as false.
    fn assert_level(&self, tolerance: f64) {
        let (pool, mut random) = (self.pool(120), Random::new(0, &["years"]));
        let estimate = Evidence { tallies: pool.iter().collect(), is_ongoing: true }.estimate().unwrap();
        assert!((estimate - self.target.allowed()).abs() < tolerance, "{estimate}");
        let (mut broken, mut held) = (0, 0);
        for year in 0..YEARS {
            let evidence = Evidence { tallies: draw(&pool, 52, &mut random), is_ongoing: true };
            broken += usize::from(evidence.first_alarm(self.target.allowed(), 0.05).is_some());
            held += usize::from(
                year < 20 && 1.0 - evidence.lower_bound(Side::Successes, 0.05) <= self.target.allowed(),
            );
        }
        assert!(broken <= YEARS / 20 && held <= 1, "{broken} broken, {held} held");
    }
}

fn draw<'a>(pool: &'a [Tally], weeks: usize, random: &mut Random) -> Vec<&'a Tally> {
    (0..weeks).map(|_| &pool[random.below(pool.len())]).collect()
}

fn audit(share: f64) -> ReviewSheet {
    ReviewSheet { audit: share, ..ReviewSheet::new("") }
}

#[test]
fn a_fall_from_90_to_78_percent_is_found_within_three_weeks() {
    let weeks = Weeks::new(ReviewSheet { audit_applied: 100, ..ReviewSheet::new("") });
    let (good, bad) = (weeks.pool(60), Weeks { wrong: [0.22; 2], ..weeks }.pool(60));
    let mut random = Random::new(0, &["falls"]);
    for good_weeks in [0, 10, 49] {
        let (mut early, mut found) = (0, 0);
        for _ in 0..YEARS {
            let tallies = [draw(&good, good_weeks, &mut random), draw(&bad, 3, &mut random)].concat();
            let alarm = Evidence { tallies, is_ongoing: true }.first_alarm(0.1, LEVEL);
            early += usize::from(alarm.is_some_and(|week| week < good_weeks));
            found += usize::from(alarm.is_some_and(|week| week >= good_weeks));
        }
        assert!(early <= YEARS / 40 && found >= YEARS * 4 / 5, "{good_weeks}: {early} early, {found} found");
    }
}

#[test]
fn false_alarms_keep_their_level_with_groups() {
    // Ten customers a week, and sometimes more than the sheet holds.
    Weeks { has_groups: true, ..Weeks::new(ReviewSheet { max_rows: Some(60), ..audit(0.25) }) }
        .assert_level(0.025);
}

#[test]
fn false_alarms_keep_their_level_with_unequal_chances() {
    // Unweighted, 15 % of the answered labels would be wrong.
    Weeks { wrong: [1.0 / 30.0, 0.2], answered: 0.3, ..Weeks::new(audit(0.5)) }.assert_level(0.01);
}

#[test]
fn false_alarms_keep_their_level_with_a_capacity() {
    // The audit takes 60 lines and 24 of the 80 opened rows, so 14 of those with 0.45 wait.
    let (missed, all) = (14.0 * 0.45 + 120.0 * 0.02, 200.0 * 0.9 + 40.0 * 0.95 + 120.0 * 0.02);
    let target = Target::new(Metric::Recall, None, 1.0 - missed / all);
    Weeks { target, ..Weeks::new(ReviewSheet { max_rows: Some(102), ..audit(0.3) }) }.assert_level(0.005);
}
