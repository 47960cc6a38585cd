use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::str::FromStr;

use demur_core::Decision;
use demur_core::ndarray::{Array1, Array2, ArrayView2};
use demur_decide::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Plain;

released! {
    enum Answer { Label(bool), Position(u32), Abstain };
    impl Answer: [Clone + Copy + Debug + PartialEq + Eq + Hash + From<Decision> + Display + Plain];
    fn Answer::decision(this: Answer) -> Option<Decision>;
}

released! {
    struct Outlook { abstained: usize, expected_loss: f64, avoided_loss: f64, .. };
    impl Outlook: [Clone + Copy + Debug + Default + PartialEq + Plain];
}

released! {
    struct Prediction { answers: Vec<Answer>, forced: Vec<Answer>, outlook: Outlook, .. };
    impl Prediction: [Clone + Debug + PartialEq + Display + Plain];
}

released! {
    struct Predictions { answers: Array2<Answer>, forced: Array2<Answer>, outlooks: Array1<Outlook>, .. };
    impl Predictions: [Clone + Debug + PartialEq + Plain];
}

released! {
    impl Cost: [Clone + Copy + Debug + PartialEq + FromStr<Err = Error> + Display + Serialize
        + DeserializeOwned + Plain];
    const Cost::ZERO: Cost;
    fn Cost::new(cost: f64) -> Result<Cost, Error>;
    fn Cost::over_k(numerator: f64) -> Result<Cost, Error>;
    fn Cost::resolve(this: Cost, labels: usize) -> f64;
}

released! {
    impl Decider: [Clone + Debug + Send + Sync + Unpin];
    fn Decider::new(loss: &Loss, penalty: &Penalty, labels: usize) -> Result<Decider, Error>;
    fn Decider::decide(this: &Decider, probabilities: &[f64]) -> Result<Prediction, Error>;
    fn Decider::decide_rows(this: &Decider, probabilities: ArrayView2<'_, f64>) -> Result<Predictions, Error>;
}

released! {
    enum Error {
        UnknownLoss { name: String, closest: Option<&'static str>, .. },
        UnknownPenalty { name: String, closest: Option<&'static str>, .. },
        Setting { what: String, value: String, expected: &'static str, .. },
        Unsupported { what: &'static str, loss: String, mend: &'static str, .. },
        TooFewLabels { loss: String, labels: usize, least: usize, .. },
        TooManyLabels { loss: String, labels: usize, limit: usize, .. },
        Shape { what: &'static str, expected: usize, found: usize, .. },
        Probability { row: usize, label: usize, value: f64, .. },
        Prediction { row: usize, problem: &'static str, .. },
        NothingToTune(&'static str),
        ..
    };
    impl Error: [Clone + Debug + PartialEq + std::error::Error + Display + Plain];
}

released! {
    impl Loss: [Clone + Debug + PartialEq + FromStr<Err = Error> + Display + Send + Sync + Unpin];
    const Loss::HAMMING: Loss;
    const Loss::SUBSET: Loss;
    const Loss::RANK: Loss;
    const Loss::F1: Loss;
    const Loss::JACCARD: Loss;
    const Loss::RECALL: Loss;
    const Loss::SPECIFICITY: Loss;
    const Loss::PRECISION: Loss;
    const Loss::NPV: Loss;
    const Loss::G_MEAN: Loss;
    const Loss::INFORMEDNESS: Loss;
    const Loss::MARKEDNESS: Loss;
    fn Loss::f_beta(beta: f64) -> Result<Loss, Error>;
    fn Loss::custom(name: &str, measure: impl Fn(Confusion) -> f64 + Send + Sync + 'static) -> Result<Loss,
        Error>;
    fn Loss::with_error_costs(this: Loss, false_positive: &[f64], false_negative: &[f64]) -> Result<Loss,
        Error>;
    fn Loss::with_zero_division(this: Loss, value: ZeroDivision) -> Loss;
    fn Loss::zero_division(this: &Loss) -> Option<ZeroDivision>;
    fn Loss::is_hamming(this: &Loss) -> bool;
    fn Loss::is_rank(this: &Loss) -> bool;
    fn Loss::is_count(this: &Loss) -> bool;
    fn Loss::label_limit(this: &Loss) -> usize;
    fn Loss::check(this: &Loss, labels: usize) -> Result<(), Error>;
    fn Loss::paper_costs(this: &Loss) -> [Cost; 10];
    fn Loss::useful_costs(this: &Loss, penalty: PenaltyKind, labels: usize) -> RangeInclusive<f64>;
}

released! {
    struct Confusion { true_positives: u64, false_negatives: u64, false_positives: u64, true_negatives: u64 };
    impl Confusion: [Clone + Copy + Debug + Default + PartialEq + Eq + Hash + Serialize + Plain];
    fn Confusion::total(this: Confusion) -> u64;
    fn Confusion::wrong(this: Confusion) -> u64;
}

released! {
    enum ZeroDivision { Zero, One };
    impl ZeroDivision: [Clone + Copy + Debug + Default + PartialEq + Eq + Hash + Serialize
        + DeserializeOwned + TryFrom<i64, Error = Error> + FromStr<Err = Error> + Display + Plain];
    impl i64: [From<ZeroDivision>];
}

released! {
    impl Penalty: [Clone + Debug + Send + Sync + Unpin];
    const Penalty::FREE: Penalty;
    fn Penalty::sep(cost: Cost) -> Penalty;
    fn Penalty::par(cost: Cost) -> Penalty;
    fn Penalty::cap(abstentions: usize) -> Penalty;
    fn Penalty::per_label(costs: Vec<f64>) -> Result<Penalty, Error>;
    fn Penalty::custom(g: impl Fn(usize, usize) -> f64 + Send + Sync + 'static) -> Penalty;
    fn Penalty::with_cap(this: Penalty, abstentions: usize) -> Penalty;
    fn Penalty::check(this: &Penalty, loss: &Loss, labels: usize) -> Result<(), Error>;
}

released! {
    enum PenaltyKind { Sep, Par, .. };
    impl PenaltyKind: [Clone + Copy + Debug + PartialEq + Eq + Hash + Serialize + DeserializeOwned
        + FromStr<Err = Error> + TryFrom<String, Error = Error> + Display + Plain];
    fn PenaltyKind::with_cost(this: PenaltyKind, cost: Cost) -> Penalty;
    fn PenaltyKind::matching(this: PenaltyKind, sep_cost: Cost) -> Cost;
}

released! {
    enum Algorithm { Fastest, Cubic, LowRank, .. };
    impl Algorithm: [Clone + Copy + Debug + Default + PartialEq + Eq + Plain];
}

released! {
    impl Profiler: [Clone + Debug + Send + Sync + Unpin];
    fn Profiler::new(loss: &Loss, labels: usize) -> Result<Profiler, Error>;
    fn Profiler::with_algorithm(loss: &Loss, labels: usize, algorithm: Algorithm) -> Result<Profiler, Error>;
    for ['s] fn Profiler::profile(this: &'s mut Profiler, probabilities: &[f64]) -> Result<&'s RiskProfile,
        Error>;
}

released! {
    impl RiskProfile: [Clone + Debug + Send + Sync + Unpin];
    fn RiskProfile::risks(this: &RiskProfile) -> &[f64];
    fn RiskProfile::answers(this: &RiskProfile, decided: usize) -> Option<Vec<Answer>>;
    fn RiskProfile::best(this: &RiskProfile, penalty: &Penalty) -> Result<Prediction, Error>;
}

released! {
    struct Counts { decided: Confusion, abstained_positives: u64, abstained_negatives: u64, .. };
    impl Counts: [Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + Plain];
    fn Counts::label_error(this: &Counts) -> Option<f64>;
    fn Counts::precision(this: &Counts) -> Option<f64>;
    fn Counts::missed_positives(this: &Counts) -> Option<f64>;
}

released! {
    struct Evaluation { overall: Scores, labels: Vec<LabelScores>, .. };
    impl Evaluation: [Clone + Debug + PartialEq + Plain];
}

released! {
    struct LabelScores { generalised_loss: Option<f64>, decided_loss: Option<f64>, abstention: f64,
        counts: Counts, .. };
    impl LabelScores: [Clone + Debug + PartialEq + Plain];
}

released! {
    enum Rule { Optimal(Penalty), Complete, FullAbstention(Penalty), .. };
    impl Rule: [Clone + Debug + Send + Sync + Unpin];
}

released! {
    struct Scores { rows: u64, generalised_loss: f64, decided_loss: f64, expected_loss: Option<f64>,
        abstention: f64, rows_with_abstention: f64, incorrectness: Option<f64>, abstention_sizes: Vec<u64>,
        counts: Counts, .. };
    impl Scores: [Clone + Debug + PartialEq + Plain];
    fn Scores::completeness(this: &Scores) -> f64;
}

released! {
    struct OperatingPoint { cost: f64, false_positive_cost: f64, false_negative_cost: f64, abstention: f64,
        rows_with_abstention: f64, counts: Counts, .. };
    impl OperatingPoint: [Clone + Copy + Debug + PartialEq + Serialize + Plain];
}

released! {
    enum Target {
        LabelBudget(f64),
        RowBudget(f64),
        MaxLabelError(f64),
        MinPrecision(f64),
        MinRecall(f64),
        ..
    };
    impl Target: [Clone + Copy + Debug + PartialEq + Serialize + Display + Plain];
    fn Target::is_budget(this: Target) -> bool;
    fn Target::share(this: Target) -> f64;
}

released! {
    impl Tuner: [Clone + Debug + Send + Sync + Unpin];
    fn Tuner::new(loss: Loss, penalty: PenaltyKind) -> Tuner;
    fn Tuner::target(this: Tuner, target: Target) -> Tuner;
    fn Tuner::confidence(this: Tuner, confidence: f64) -> Tuner;
    fn Tuner::check(this: &Tuner) -> Result<(), Error>;
    fn Tuner::tune(this: &Tuner, probabilities: ArrayView2<'_, f64>, truth: ArrayView2<'_, Option<bool>>)
        -> Result<Tuning, Error>;
}

released! {
    struct Tuning { verdict: Verdict, point: OperatingPoint, loss: Loss, penalty: Penalty,
        curve: Vec<OperatingPoint>, hindsight: Option<OperatingPoint>, .. };
    impl Tuning: [Clone + Debug + Send + Sync + Unpin];
}

released! {
    enum Verdict {
        Certified,
        WithinBudget,
        OverBudget,
        Uncertified { instead: Vec<Target>, rows_needed: Option<u64>, .. },
        ..
    };
    impl Verdict: [Clone + Debug + PartialEq + Plain];
    fn Verdict::is_met(this: &Verdict) -> bool;
}

released! {
    for [A: Copy + Into<Answer>] fn evaluate(predictions: ArrayView2<'_, A>, truth: ArrayView2<'_,
        Option<bool>>, loss: &Loss, penalty: &Penalty) -> Result<Evaluation, Error>;
    fn sweep(probabilities: ArrayView2<'_, f64>, truth: ArrayView2<'_, Option<bool>>, loss: &Loss,
        rules: &[Rule]) -> Result<Vec<Scores>, Error>;
    type demur_decide::Decision = demur_core::Decision;
    use demur_decide::ndarray;
}
