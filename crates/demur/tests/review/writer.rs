use std::fs::read_to_string;

use demur::review::{DecisionWriter, Outputs, Policy};
use demur_core::Decision::{Abstain, Irrelevant, Relevant};
use demur_decide::{Cost, Loss, PenaltyKind};
use ndarray::array;
use tempfile::TempDir;

fn outputs() -> (TempDir, Outputs) {
    let (folder, mut outputs) = (tempfile::tempdir().unwrap(), Outputs::default());
    outputs.decisions = folder.path().join("decisions.csv");
    outputs.review_queue = Some(folder.path().join("queue.csv"));
    (folder, outputs)
}

fn writer(outputs: &Outputs) -> DecisionWriter {
    let policy = Policy::new(Loss::HAMMING, PenaltyKind::Sep, Some(Cost::new(0.2).unwrap()));
    DecisionWriter::create(&policy, &["a".into(), "b".into()], &[], outputs).unwrap()
}

#[test]
fn rows_are_numbered_across_batches() {
    let (folder, outputs) = outputs();
    let mut writer = writer(&outputs);
    writer.write(vec![], array![[0.9, 0.4], [0.0, 1.0]].view()).unwrap();
    writer.write(vec![], array![[0.7, 0.1]].view()).unwrap();
    let summary = writer.finish().unwrap();
    assert_eq!((summary.rows, summary.abstained, summary.rows_with_abstention), (3, 2, 2));
    assert_eq!(
        read_to_string(folder.path().join("queue.csv")).unwrap(),
        "row,label,probability,answer,priority\n1,b,0.4,0,0.4\n3,a,0.7,1,0.3\n"
    );
}

#[test]
fn ready_decisions_are_written_without_an_expected_loss() {
    let (folder, outputs) = outputs();
    let labels = ["a", "b", "c"].map(String::from);
    let mut writer = DecisionWriter::without_policy(&labels, &["id".into()], &outputs).unwrap();
    let ids = || vec![["x", "y"].into_iter().collect()];
    let decisions = array![[Relevant, Irrelevant, Irrelevant], [Abstain, Relevant, Abstain]];
    let probabilities = array![[0.9, 0.1, 0.2], [0.5, 0.8, 0.25]];
    assert!(writer.write(ids(), probabilities.view()).is_err());
    let forced = probabilities.mapv(|p| p >= 0.5);
    assert!(writer.decider().record(ids(), decisions.t(), forced.t(), probabilities.t()).is_err());
    writer
        .append(
            writer.decider().record(ids(), decisions.view(), forced.view(), probabilities.view()).unwrap(),
        )
        .unwrap();
    writer.finish().unwrap();
    assert_eq!(
        read_to_string(&outputs.decisions).unwrap(),
        "id,a,b,c,abstained,expected_loss\nx,1,0,0,0,\ny,?,1,?,2,\n"
    );
    assert_eq!(
        read_to_string(folder.path().join("queue.csv")).unwrap(),
        "id,label,probability,answer,priority\ny,a,0.5,1,0.75\ny,c,0.25,0,0.75\n"
    );
}

#[test]
fn a_batch_of_the_wrong_shape_is_refused_and_nothing_is_left() {
    let (folder, outputs) = outputs();
    let mut writer = writer(&outputs);
    assert!(writer.write(vec![], array![[0.5]].view()).is_err());
    assert!(writer.write(vec![["x"].into_iter().collect()], array![[0.5, 0.5]].view()).is_err());
    drop(writer);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
}
