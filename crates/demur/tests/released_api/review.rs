use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};

use demur_core::Decision;
use demur_core::ndarray::{Array2, ArrayView2};
use demur_data::{DataOptions, Dataset, Identifiers, Texts};
use demur_decide::{Cost, Evaluation, Loss, Penalty, PenaltyKind, Target, Tuning, ZeroDivision};
use demur_review::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Plain;

released! {
    impl BatchDecider: [Clone + Debug + Send + Sync + Unpin];
    fn BatchDecider::decide(this: &BatchDecider, ids: Vec<Texts>, probabilities: ArrayView2<'_, f64>)
        -> Result<DecidedBatch, Error>;
    fn BatchDecider::record(this: &BatchDecider, ids: Vec<Texts>, decisions: ArrayView2<'_, Decision>,
        forced: ArrayView2<'_, bool>, probabilities: ArrayView2<'_, f64>) -> Result<DecidedBatch, Error>;
}

released! {
    impl DecidedBatch: [Debug + Plain];
}

released! {
    struct IdColumn { name: String, integer: bool, .. };
    impl IdColumn: [Clone + Debug + PartialEq + Eq + Plain];
    for [S: Into<String>] impl IdColumn: [From<S>];
}

released! {
    enum Error {
        Data(demur_data::Error),
        Decide(demur_decide::Error),
        File { path: PathBuf, line: Option<usize>, message: String, .. },
        OtherLabels(String),
        ReservedName { what: String, name: String, .. },
        Options(String),
        ..
    };
    impl Error: [Debug + std::error::Error + Display + From<demur_data::Error> + From<demur_decide::Error>
        + Send + Sync + Unpin];
}

released! {
    struct Evaluated { labels: Vec<String>, evaluation: Evaluation, warnings: Vec<String>, .. };
    impl Evaluated: [Clone + Debug + Plain];
}

released! {
    impl LabelCosts: [Clone + Debug + Default + Serialize + DeserializeOwned + Plain];
    fn LabelCosts::read(path: impl AsRef<Path>) -> Result<LabelCosts, Error>;
    fn LabelCosts::is_empty(this: &LabelCosts) -> bool;
    fn LabelCosts::has_abstention_costs(this: &LabelCosts) -> bool;
    fn LabelCosts::loss(this: &LabelCosts, loss: &Loss, labels: &[String]) -> Result<Loss, Error>;
    fn LabelCosts::penalty(this: &LabelCosts, labels: &[String], default: Option<Cost>)
        -> Result<Option<Penalty>, Error>;
}

released! {
    struct Outputs { decisions: PathBuf, review_queue: Option<PathBuf>, abstain_as: String, .. };
    impl Outputs: [Clone + Debug + Default + Plain];
}

released! {
    struct Policy { loss: Loss, zero_division: Option<ZeroDivision>, penalty: PenaltyKind,
        cost: Option<Cost>, cap: Option<usize>, false_positive_cost: Option<Cost>,
        false_negative_cost: Option<Cost>, labels: Option<Vec<String>>, label_costs: LabelCosts, .. };
    impl Policy: [Clone + Debug + Serialize + DeserializeOwned + Send + Sync + Unpin];
    fn Policy::new(loss: Loss, penalty: PenaltyKind, cost: Option<Cost>) -> Policy;
    fn Policy::read(path: impl AsRef<Path>) -> Result<Policy, Error>;
    fn Policy::to_toml(this: &Policy) -> Result<String, Error>;
    fn Policy::is_priced(this: &Policy) -> bool;
    fn Policy::resolve(this: &Policy, labels: &[String]) -> Result<(Loss, Penalty), Error>;
}

released! {
    struct Probabilities { path: PathBuf, labels: Vec<String>, values: Array2<f64>, ids: Identifiers,
        warnings: Vec<String>, .. };
    impl Probabilities: [Clone + Debug + Plain];
    fn Probabilities::read(path: impl AsRef<Path>, wanted: Option<&[String]>, options: &DataOptions,
        scale: Scale) -> Result<Probabilities, Error>;
    fn Probabilities::whole_numbers(this: &Probabilities, name: &str) -> Result<Option<Vec<usize>>, Error>;
}

released! {
    enum Scale { Probabilities, Logits, .. };
    impl Scale: [Clone + Copy + Debug + Default + PartialEq + Eq + Plain];
}

released! {
    enum TruthSource { File(&Path), Dataset(&Dataset), .. };
    for ['a] impl TruthSource<'a>: [Clone + Copy + Debug + Plain];
}

released! {
    struct Goal { targets: Vec<Target>, confidence: f64, .. };
    impl Goal: [Clone + Debug + Plain];
    fn Goal::new(targets: Vec<Target>) -> Goal;
}

released! {
    struct Tuned { tuning: Tuning, policy: Option<Policy>, goal: Goal, rows: usize, labels: Vec<String>,
        warnings: Vec<String>, .. };
    impl Tuned: [Clone + Debug + Send + Sync + Unpin];
    fn Tuned::write_policy(this: &Tuned, path: impl AsRef<Path>) -> Result<(), Error>;
}

released! {
    impl DecisionWriter: [Send + Unpin];
    fn DecisionWriter::create(policy: &Policy, labels: &[String], ids: &[IdColumn], outputs: &Outputs)
        -> Result<DecisionWriter, Error>;
    fn DecisionWriter::without_policy(labels: &[String], ids: &[IdColumn], outputs: &Outputs)
        -> Result<DecisionWriter, Error>;
    fn DecisionWriter::write(this: &mut DecisionWriter, ids: Vec<Texts>, probabilities: ArrayView2<'_,
        f64>) -> Result<(), Error>;
    fn DecisionWriter::decider(this: &DecisionWriter) -> BatchDecider;
    fn DecisionWriter::append(this: &mut DecisionWriter, batch: DecidedBatch) -> Result<(), Error>;
    fn DecisionWriter::finish(this: DecisionWriter) -> Result<Summary, Error>;
}

released! {
    struct Summary { rows: u64, labels: usize, abstained: u64, rows_with_abstention: u64,
        identifiers: Vec<String>, warnings: Vec<String>, .. };
    impl Summary: [Clone + Debug + Default + PartialEq + Plain];
}

released! {
    fn decide(probabilities: impl AsRef<Path>, options: &DataOptions, scale: Scale, policy: &Policy,
        outputs: &Outputs) -> Result<Summary, Error>;
    fn evaluate(predictions: impl AsRef<Path>, abstain_as: &str, truth: TruthSource<'_>,
        options: &DataOptions, policy: &Policy) -> Result<Evaluated, Error>;
    fn tune(probabilities: impl AsRef<Path>, scale: Scale, truth: TruthSource<'_>, options: &DataOptions,
        policy: &Policy, goal: &Goal) -> Result<Tuned, Error>;
    use demur_review::demur_data;
    use demur_review::demur_decide;
}
