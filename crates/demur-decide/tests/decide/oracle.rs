//! The definitions, written as plainly as possible and sharing no code with the crate.

use demur_decide::ndarray::ArrayView2;
use demur_decide::{Answer, Error, FixedRule, Loss, Scores, Sweep, ZeroDivision};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub(crate) const MEASURES: [&str; 11] = [
    "f1",
    "f2",
    "f0.5",
    "jaccard",
    "recall",
    "specificity",
    "precision",
    "npv",
    "gmean",
    "informedness",
    "markedness",
];

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2021), failure_persistence: None, ..Config::default() }
}

/// Rows rich in ties and in 0, 0.5 and 1.
pub(crate) fn rows(labels: std::ops::RangeInclusive<usize>) -> impl Strategy<Value = Vec<f64>> {
    let tenths = (0..=10).prop_map(|tenths| f64::from(tenths) / 10.0);
    prop::collection::vec(prop_oneof![prop::sample::select(&[0.0, 0.5, 1.0][..]), tenths, 0.0..=1.0], labels)
}

/// A loss by name, with the costs of weighted Hamming loss.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub(crate) name: &'static str,
    pub(crate) zero: f64,
    pub(crate) weights: Option<(Vec<f64>, Vec<f64>)>,
}

impl Definition {
    pub(crate) fn new(name: &'static str, zero: f64) -> Self {
        Self { name, zero, weights: None }
    }

    /// Every loss that predicts labels.
    pub(crate) fn labelling(labels: usize) -> Vec<Self> {
        let cycle = |costs: &[f64]| costs.iter().copied().cycle().take(labels).collect();
        let weights = Some((cycle(&[1.0, 3.0, 0.0, 0.5]), cycle(&[2.0, 1.0, 0.25])));
        let mut all = vec![Self::new("hamming", 0.0), Self::new("subset", 0.0)];
        all.push(Self { weights, ..Self::new("hamming", 0.0) });
        all.extend(
            MEASURES.iter().chain(&["fowlkes"]).flat_map(|name| [0.0, 1.0].map(|zero| Self::new(name, zero))),
        );
        all
    }

    pub(crate) fn loss(&self) -> Loss {
        let loss = if self.name == "fowlkes" {
            Loss::custom("fowlkes", |c| {
                let (tp, fp, fn_) =
                    (c.true_positives as f64, c.false_positives as f64, c.false_negatives as f64);
                if tp == 0.0 && fp + fn_ > 0.0 { 0.0 } else { tp / ((tp + fp) * (tp + fn_)).sqrt() }
            })
        } else {
            self.name.parse()
        };
        let loss = loss.unwrap().with_zero_division(ZeroDivision::try_from(self.zero as i64).unwrap());
        self.weights.iter().fold(loss, |loss, (fp, fn_)| loss.with_error_costs(fp, fn_).unwrap())
    }

    /// The base loss on the labels that are decided and known.
    pub(crate) fn on(&self, answers: &[Answer], truth: &[Option<bool>]) -> f64 {
        let labels = || 0..answers.len();
        let matching =
            |said, is| labels().filter(move |&k| answers[k] == Answer::Label(said) && truth[k] == Some(is));
        let count = |said, is| matching(said, is).count() as f64;
        let (tp, fp, fn_, tn) =
            (count(true, true), count(true, false), count(false, true), count(false, false));
        let over = |a: f64, b: f64| if b == 0.0 { self.zero } else { a / b };
        let f = |beta: f64| over((1.0 + beta * beta) * tp, (1.0 + beta * beta) * tp + beta * beta * fn_ + fp);
        let accuracy = match (self.name, &self.weights) {
            ("hamming", None) => return fp + fn_,
            ("hamming", Some((a, b))) => {
                return matching(true, false).map(|k| a[k]).chain(matching(false, true).map(|k| b[k])).sum();
            }
            ("subset", _) => return f64::from(fp + fn_ > 0.0),
            ("rank", _) => {
                let misordered = |&(i, j): &(usize, usize)| {
                    matches!((answers[i], answers[j]), (Answer::Position(a), Answer::Position(b)) if a < b)
                        && (truth[i], truth[j]) == (Some(false), Some(true))
                };
                return labels().flat_map(|i| labels().map(move |j| (i, j))).filter(misordered).count()
                    as f64;
            }
            _ if tp + fp + fn_ + tn == 0.0 => 1.0,
            ("f1", _) => f(1.0),
            ("f2", _) => f(2.0),
            ("f0.5", _) => f(0.5),
            ("jaccard", _) => over(tp, tp + fn_ + fp),
            ("recall", _) => over(tp, tp + fn_),
            ("specificity", _) => over(tn, tn + fp),
            ("precision", _) => over(tp, tp + fp),
            ("npv", _) => over(tn, tn + fn_),
            ("gmean", _) => (over(tp, tp + fn_) * over(tn, tn + fp)).sqrt(),
            ("informedness", _) => (over(tp, tp + fn_) + over(tn, tn + fp)) / 2.0,
            ("markedness", _) => (over(tp, tp + fp) + over(tn, tn + fn_)) / 2.0,
            ("fowlkes", _) if tp == 0.0 => over(0.0, fp + fn_),
            ("fowlkes", _) => (tp / (tp + fp) * tp / (tp + fn_)).sqrt(),
            (name, _) => panic!("{name}"),
        };
        1.0 - accuracy
    }

    pub(crate) fn expected(&self, answers: &[Answer], labellings: &[(Vec<Option<bool>>, f64)]) -> f64 {
        labellings.iter().map(|(truth, chance)| chance * self.on(answers, truth)).sum()
    }

    /// All 3^K partial labellings, or all rankings of no label or of two and more.
    pub(crate) fn predictions(&self, labels: usize) -> Vec<Vec<Answer>> {
        if self.name != "rank" {
            return product(&[Answer::Label(false), Answer::Label(true), Answer::Abstain], labels);
        }
        let choices: Vec<_> = (1..=labels as u32).map(Answer::Position).chain([Answer::Abstain]).collect();
        let is_ranking = |answers: &Vec<Answer>| {
            let ranked = (labels - abstentions(answers)) as u32;
            ranked != 1 && (1..=ranked).all(|position| answers.contains(&Answer::Position(position)))
        };
        product(&choices, labels).into_iter().filter(is_ranking).collect()
    }
}

pub(crate) fn product<T: Copy>(choices: &[T], length: usize) -> Vec<Vec<T>> {
    (0..length).fold(vec![Vec::new()], |heads, _| {
        heads.iter().flat_map(|head| choices.iter().map(move |&last| [&head[..], &[last]].concat())).collect()
    })
}

/// All labellings that can happen, with their probabilities under independence.
pub(crate) fn labellings(p: &[f64]) -> Vec<(Vec<Option<bool>>, f64)> {
    let with_chance = |truth: Vec<Option<bool>>| {
        let chance = truth.iter().zip(p).map(|(&y, p)| if y == Some(true) { *p } else { 1.0 - p }).product();
        (truth, chance)
    };
    product(&[Some(false), Some(true)], p.len())
        .into_iter()
        .map(with_chance)
        .filter(|(_, c)| *c > 0.0)
        .collect()
}

pub(crate) fn abstentions(answers: &[Answer]) -> usize {
    answers.iter().filter(|&&answer| answer == Answer::Abstain).count()
}

#[track_caller]
pub(crate) fn assert_close(found: f64, expected: f64, context: impl std::fmt::Debug) {
    assert!(found == expected || (found - expected).abs() < 1e-11, "{found} against {expected}: {context:?}");
}

pub(crate) fn sweep(
    p: ArrayView2<'_, f64>,
    truth: ArrayView2<'_, Option<bool>>,
    loss: &Loss,
    rules: &[FixedRule],
) -> Result<Vec<Scores>, Error> {
    Ok(Sweep { rules, ..Sweep::new(loss) }.run(p, truth, &demur_core::Silent)?.scores)
}
