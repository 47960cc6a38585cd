//! How much a guarantee automates on real models' probabilities, beside the rules that one would make by hand.

use demur::demur_core::Random;
use demur::demur_data::{TableOptions, TableReader};
use demur::demur_decide::calibrate::CalibratorParams;
use demur::ndarray::{Array2, Axis, concatenate};
use demur::{
    Answer, CalibrationMethod, Goal, Loss, PenaltyKind, Policy, ReadOptions, Silent, Target, TuneOptions,
};

const HELD_OUT: usize = 2_200;
const DRAWS: usize = 50;
/// What 95 % confidence allows among the draws, with two standard errors.
const MOST_FAILURES: usize = 5;
const ROW_ERROR: f64 = 0.25;

#[derive(Clone)]
struct Rows {
    p: Array2<f64>,
    truth: Array2<Option<bool>>,
}

/// Both halves of a model's scores. They are the population, and held-out rows are drawn from them with replacement.
fn population(folder: &str, model: &str) -> Rows {
    let data = std::env::var("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR names the folder of data sets");
    let both = |name: &str| {
        let half = |half: &str| {
            let path = format!("{data}/scores/{folder}/{half}-{name}.parquet");
            numbers(&path)
        };
        concatenate![Axis(0), half("val"), half("test")]
    };
    Rows {
        p: both(model).as_standard_layout().into_owned(),
        truth: both("truth").mapv(|value| Some(value == 1.0)),
    }
}

impl Rows {
    fn draw(&self, number: usize) -> Self {
        let mut random = Random::new(number as u64, &["held-out rows"]);
        let rows: Vec<usize> = (0..HELD_OUT).map(|_| random.below(self.p.nrows())).collect();
        Self { p: self.p.select(Axis(0), &rows), truth: self.truth.select(Axis(0), &rows) }
    }

    fn tuned(&self, penalty: PenaltyKind, mut goal: Goal) -> Option<Policy> {
        goal.calibrate = Some(CalibrationMethod::Auto);
        let form = Policy::new(Loss::HAMMING, penalty, None);
        demur::tune(&self.p, &self.truth, &form, &goal, &TuneOptions::default(), &Silent).unwrap().policy
    }

    fn decided(&self, policy: &Policy) -> Array2<Answer> {
        demur::decide(&self.p, policy, &ReadOptions::default(), &Silent).unwrap().answers.into_dense()
    }

    /// The share of the true labels that is applied, and whether the precision holds.
    fn applied(&self, is_applied: impl Fn([usize; 2]) -> bool, precision: f64) -> (f64, bool) {
        let cells = || {
            self.truth
                .indexed_iter()
                .map(|((row, label), &truth)| (is_applied([row, label]), truth == Some(true)))
        };
        let count = |wanted: (bool, bool)| cells().filter(|&cell| cell == wanted).count() as f64;
        let (right, wrong) = (count((true, true)), count((true, false)));
        (right / (right + count((false, true))), right >= precision * (right + wrong))
    }

    /// The share of the rows that is not opened, and whether their error holds.
    fn unopened(
        &self,
        is_unopened: impl Fn(usize) -> bool,
        answer: impl Fn([usize; 2]) -> bool,
    ) -> (f64, bool) {
        let rows: Vec<usize> = (0..self.p.nrows()).filter(|&row| is_unopened(row)).collect();
        let wrong = rows.iter().filter(|&&row| self.has_mistake(row, &answer)).count();
        (rows.len() as f64 / self.p.nrows() as f64, wrong as f64 <= ROW_ERROR * rows.len() as f64)
    }

    fn has_mistake(&self, row: usize, answer: impl Fn([usize; 2]) -> bool) -> bool {
        (0..self.p.ncols()).any(|label| self.truth[[row, label]] != Some(answer([row, label])))
    }

    fn least_certainty(&self, row: usize) -> f64 {
        self.p.row(row).fold(1.0, |least, p| f64::min(least, p.max(1.0 - p)))
    }
}

/// The lowest score from which at most this share of the cases fails, on these very cases.
fn loosest(mut cases: Vec<(f64, bool)>, allowed: f64) -> f64 {
    cases.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut failures, mut threshold) = (0.0, f64::INFINITY);
    for (count, &(score, fails)) in cases.iter().enumerate() {
        failures += f64::from(fails);
        if failures <= allowed * (count + 1) as f64 && cases.get(count + 1).is_none_or(|next| next.0 < score)
        {
            threshold = score;
        }
    }
    threshold
}

/// The obvious rules, chosen on the held-out rows without a test: a threshold for each label, and opening a row by
/// its least certain label.
fn by_hand(held_out: &Rows, all: &Rows, precision: f64) -> [(f64, bool); 2] {
    let of_label = |label: usize| {
        let cases = held_out.p.column(label).into_iter().zip(held_out.truth.column(label));
        loosest(cases.map(|(&p, &truth)| (p, truth != Some(true))).collect(), 1.0 - precision)
    };
    let thresholds: Vec<f64> = (0..all.p.ncols()).map(of_label).collect();
    let row_case = |row: usize| {
        (held_out.least_certainty(row), held_out.has_mistake(row, |cell| held_out.p[cell] > 0.5))
    };
    let certainty = loosest((0..HELD_OUT).map(row_case).collect(), ROW_ERROR);
    [
        all.applied(|cell| all.p[cell] >= thresholds[cell[1]], precision),
        all.unopened(|row| all.least_certainty(row) >= certainty, |cell| all.p[cell] > 0.5),
    ]
}

/// A share of work saved, over the draws. One without a certificate saves nothing.
#[derive(Clone, Copy, Default)]
struct Record {
    certified: usize,
    failed: usize,
    share: f64,
}

impl Record {
    fn add(&mut self, (share, holds): (f64, bool)) {
        self.certified += 1;
        self.failed += usize::from(!holds);
        self.share += share / DRAWS as f64;
    }
}

/// With `--nocapture`, this prints the tables in docs/tune.md.
#[test]
#[ignore = "needs scores in DEMUR_DATA_DIR"]
fn guarantees_can_be_had_on_real_scores() {
    // The precision, and a trial's shares of draws certified, of true labels applied and of rows unopened.
    let cases = [
        ("bibtex20", "forest", 0.95, [1.0, 0.31, 0.60]),
        ("bibtex20", "balanced", 0.9, [1.0, 0.36, 0.52]),
        ("bibtex20", "bayes", 0.8, [1.0, 0.35, 0.41]),
        ("ptbxl", "network", 0.95, [0.42, 0.05, 0.32]),
    ];
    let mut shortfalls = Vec::new();
    for (folder, model, precision, trial) in cases {
        let all = population(folder, model);
        // demur, by hand, and by hand after Platt's method; each for precision and for row error.
        let mut records = [[Record::default(); 2]; 3];
        for number in 0..DRAWS {
            let held_out = all.draw(number);
            if let Some(policy) =
                held_out.tuned(PenaltyKind::Sep, Goal::new(vec![Target::MinPrecision(precision)]))
            {
                let answers = all.decided(&policy);
                records[0][0].add(all.applied(|cell| answers[cell] == Answer::Label(true), precision));
            }
            if let Some(policy) =
                held_out.tuned(PenaltyKind::Row, Goal::new(vec![Target::MaxRowError(ROW_ERROR)]))
            {
                let answers = all.decided(&policy);
                let is_unopened =
                    |row: usize| answers.row(row).iter().all(|&answer| answer != Answer::Abstain);
                records[0][1].add(all.unopened(is_unopened, |cell| answers[cell] == Answer::Label(true)));
            }
            let platt = CalibratorParams::new(CalibrationMethod::Platt).without_account();
            let platt = platt.fit(held_out.p.view(), held_out.truth.view(), &Silent).unwrap().calibrator;
            let scaled = |rows: &Rows| Rows { p: platt.marginals(rows.p.view()).unwrap(), ..rows.clone() };
            let outcomes =
                [by_hand(&held_out, &all, precision), by_hand(&scaled(&held_out), &scaled(&all), precision)];
            for (records, outcomes) in records[1..].iter_mut().zip(outcomes) {
                records.iter_mut().zip(outcomes).for_each(|(record, outcome)| record.add(outcome));
            }
        }
        for (target, name) in
            [format!("precision {precision}"), format!("row error {ROW_ERROR}")].iter().enumerate()
        {
            let cells =
                records.map(|pair| format!("{:.0} % | {}", 100.0 * pair[target].share, pair[target].failed));
            println!(
                "| {folder} {model} | {name} | {} | {} |",
                records[0][target].certified,
                cells.join(" | ")
            );
        }
        let [applied, unopened] = records[0];
        let measured = [applied.certified as f64 / DRAWS as f64, applied.share, unopened.share];
        if measured.iter().zip(trial).any(|(&measured, trial)| measured < 0.9 * trial)
            || applied.failed.max(unopened.failed) > MOST_FAILURES
        {
            shortfalls.push(format!("{model}: {measured:?} against {trial:?}"));
        }
    }
    assert!(shortfalls.is_empty(), "{shortfalls:#?}");
}

#[test]
#[ignore = "needs scores in DEMUR_DATA_DIR"]
fn labels_that_never_occur_hardly_change_a_precision_certificate() {
    let all = population("bibtex20", "forest");
    let padded = |rows: &Rows| Rows {
        p: concatenate![Axis(1), rows.p, Array2::zeros((rows.p.nrows(), 139))]
            .as_standard_layout()
            .into_owned(),
        truth: concatenate![Axis(1), rows.truth, Array2::from_elem((rows.p.nrows(), 139), Some(false))],
    };
    for number in 0..3 {
        let share = |held_out: &Rows, all: &Rows| {
            let policy =
                held_out.tuned(PenaltyKind::Sep, Goal::new(vec![Target::MinPrecision(0.95)])).unwrap();
            let answers = all.decided(&policy);
            all.applied(|cell| answers[cell] == Answer::Label(true), 0.95).0
        };
        let held_out = all.draw(number);
        let (plain, wide) = (share(&held_out, &all), share(&padded(&held_out), &padded(&all)));
        println!("true labels applied: {plain:.3}, and {wide:.3} beside 139 labels that never occur");
        assert!((plain - wide).abs() < 0.015);
    }
}

/// The numeric columns of a table.
fn numbers(path: &str) -> Array2<f64> {
    let mut reader = TableReader::open(path, &TableOptions::default()).unwrap();
    let columns: Vec<usize> = (0..reader.names().len()).filter(|&column| reader.is_numeric(column)).collect();
    let mut all = Array2::zeros((0, columns.len()));
    while let Some(batch) = reader.next_batch().unwrap() {
        all.append(Axis(0), batch.numbers(&columns).unwrap().view()).unwrap();
    }
    all
}
