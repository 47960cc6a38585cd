//! What default tuning gives on real models' probabilities.

use demur::demur_core::Random;
use demur::demur_data::{TableOptions, TableReader};
use demur::ndarray::{Array2, Axis, concatenate};
use demur::{Answer, Goal, Loss, PenaltyKind, Policy, ReadOptions, Silent, Target, TuneOptions};

const HELD_OUT: usize = 2_200;

struct Rows {
    p: Array2<f64>,
    truth: Array2<Option<bool>>,
}

/// What a policy does, counted by the definitions.
#[derive(Debug)]
struct Shares {
    rows_opened: f64,
    true_labels_applied: f64,
    precision: f64,
    recall: f64,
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

/// Both halves of a model's scores. Held-out rows are drawn from them with replacement.
fn population(folder: &str, model: &str) -> Rows {
    let data = std::env::var("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR names the folder of data sets");
    let both = |name: &str| {
        let half = |half: &str| numbers(&format!("{data}/scores/{folder}/{half}-{name}.parquet"));
        concatenate![Axis(0), half("val"), half("test")].as_standard_layout().into_owned()
    };
    Rows { p: both(model), truth: both("truth").mapv(|value| Some(value == 1.0)) }
}

impl Rows {
    /// What the policy that is tuned on one draw does on all rows.
    fn tuned_on_draw(&self, draw: u64, targets: &[Target]) -> Shares {
        let mut random = Random::new(draw, &["held-out rows"]);
        let rows: Vec<usize> = (0..HELD_OUT).map(|_| random.below(self.p.nrows())).collect();
        let (p, truth) = (self.p.select(Axis(0), &rows), self.truth.select(Axis(0), &rows));
        let (form, goal) = (Policy::new(Loss::HAMMING, PenaltyKind::Sep, None), Goal::new(targets.to_vec()));
        let tuned = demur::tune(&p, &truth, &form, &goal, &TuneOptions::default(), &Silent).unwrap();
        let policy = tuned.policy.expect("the targets are certified");
        let answers = demur::decide(&self.p, &policy, &ReadOptions::default(), &Silent).unwrap().answers;
        let answers = answers.into_dense();

        let count = |answer: Answer, truth: bool| {
            answers.iter().zip(&self.truth).filter(|&cell| cell == (&answer, &Some(truth))).count() as f64
        };
        let (applied, lost) = (count(Answer::Label(true), true), count(Answer::Label(false), true));
        let true_labels = applied + lost + count(Answer::Abstain, true);
        let opened = answers.rows().into_iter().filter(|row| row.iter().any(|&it| it == Answer::Abstain));
        Shares {
            rows_opened: opened.count() as f64 / answers.nrows() as f64,
            true_labels_applied: applied / true_labels,
            precision: applied / (applied + count(Answer::Label(true), false)),
            recall: 1.0 - lost / true_labels,
        }
    }
}

#[test]
#[ignore = "needs scores in DEMUR_DATA_DIR"]
fn precision_and_recall_are_certified_with_about_half_of_the_rows_opened() {
    const DRAWS: u64 = 10;
    for (folder, model, most_opened) in [("ptbxl", "network", 0.55), ("bibtex20", "forest", 0.53)] {
        let (all, targets) = (population(folder, model), [Target::MinPrecision(0.9), Target::MinRecall(0.8)]);
        let draws: Vec<Shares> = (0..DRAWS).map(|draw| all.tuned_on_draw(draw, &targets)).collect();
        let opened = draws.iter().map(|shares| shares.rows_opened).sum::<f64>() / DRAWS as f64;
        let failed = draws.iter().filter(|shares| shares.precision < 0.9 || shares.recall < 0.8).count();
        assert!(opened <= most_opened && failed <= 1, "{folder}: {opened} of the rows, in {draws:#?}");
    }
}

#[test]
#[ignore = "needs scores in DEMUR_DATA_DIR"]
fn labels_that_never_occur_hardly_change_a_precision_certificate() {
    let plain = population("bibtex20", "forest");
    let added = (plain.p.nrows(), 139);
    let wide = Rows {
        p: concatenate![Axis(1), plain.p, Array2::zeros(added)].as_standard_layout().into_owned(),
        truth: concatenate![Axis(1), plain.truth, Array2::from_elem(added, Some(false))],
    };
    for draw in 0..3 {
        let [plain, wide] = [&plain, &wide].map(|all| all.tuned_on_draw(draw, &[Target::MinPrecision(0.95)]));
        assert!((plain.true_labels_applied - wide.true_labels_applied).abs() < 0.015, "{plain:?}, {wide:?}");
    }
}
