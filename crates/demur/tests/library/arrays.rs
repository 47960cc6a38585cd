//! Arrays and files are two doors to the same work.

use demur::demur_core::Random;
use demur::demur_decide::Counts;
use demur::ndarray::{Array2, Axis, array};
use demur::{
    Answer, Array, Data, Decision, Error, FitOptions, Goal, Identifiers, LearnerOptions, Loss, Outputs,
    PenaltyKind, Policy, ReadOptions, Scale, Silent, Target, TuneOptions, Wanted,
};
use serde_json::json;

use crate::{Folder, demo, hamming};

fn outputs(folder: &Folder, name: &str) -> Outputs {
    let mut outputs = Outputs::default();
    outputs.decisions = folder.path(name);
    outputs
}

#[test]
fn decisions_are_the_same_from_either_and_serialise() {
    let (folder, read, policy) = (Folder::new(), ReadOptions::default(), hamming(Some(0.2)));
    let file = folder.write("p.csv", "sea,sunset\n0.95,0.4\n0.125,0.875\n");
    let (values, names) = (array![[0.95, 0.4], [0.125, 0.875]], ["sea".to_owned(), "sunset".to_owned()]);
    let named = Array::new(values.view()).labels(&names);

    let decisions = demur::decide(named, &policy, &read, &Silent).unwrap();
    assert_eq!(decisions, demur::decide(&file, &policy, &read, &Silent).unwrap());
    assert_eq!(json!(decisions)["answers"]["data"], json!([1, null, 0, 1]));

    let summary = demur::decide_to(named, &policy, &read, &outputs(&folder, "tags.csv"), &Silent).unwrap();
    assert_eq!(summary, decisions.summary);
    let written = std::fs::read_to_string(folder.path("tags.csv")).unwrap();
    assert_eq!(written, "sea,sunset,abstained,expected_loss\n1,?,1,0.25\n0,1,0,0.25\n");
}

#[test]
fn columns_are_matched_by_name_where_they_have_one() {
    let mut policy = hamming(Some(0.2));
    policy.labels = Some(vec!["sea".into(), "sunset".into()]);
    let read = ReadOptions { scale: Scale::Logits, ..ReadOptions::default() };
    let logits = array![[9.0, -9.0]];
    let decide = |names: Option<&[&str]>| {
        let names: Option<Vec<String>> = names.map(|names| names.iter().map(|&name| name.into()).collect());
        let array = Array::new(logits.view());
        let array = names.as_ref().map_or(array, |names| array.labels(names));
        demur::decide(array, &policy, &read, &Silent)
            .map(|decisions| json!(decisions.answers)["data"].clone())
    };
    assert_eq!(decide(None).unwrap(), json!([1, 0]));
    assert_eq!(decide(Some(&["sunset", "sea"])).unwrap(), json!([0, 1]));
    for (names, cause) in [
        (&["sea", "sunst"][..], "did you mean \"sunst\""),
        (&["sea", "sea"], "two labels are named"),
        (&["sea"], "2 columns for 1 labels"),
    ] {
        let message = decide(Some(names)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_truth_of_another_shape_is_refused() {
    let (policy, read) = (hamming(Some(0.2)), ReadOptions::default());
    let answers = demur::decide(&array![[0.9, 0.1]], &policy, &read, &Silent).unwrap().answers;
    let evaluate = |truth| demur::evaluate(&answers, &truth, &policy, &read, &Silent);
    assert_eq!(json!(evaluate(array![[Some(true), Some(true)]]).unwrap())["label_error"], 0.5);
    assert!(evaluate(array![[Some(true)]]).is_err());
    assert!(evaluate(array![[Some(true), None], [None, None]]).is_err());
}

/// There are more labels than a byte can count, and enough rows for their hashes to share bits.
#[test]
fn decisions_are_counted_against_a_truth_in_another_order() {
    for (rows, labels) in [(30, 700), (20_000, 3)] {
        let mut random = Random::new(1, &["counting"]);
        let mut draw = || Some(random.chance(0.1)).filter(|_| random.chance(0.9));
        let decisions = Array2::from_shape_simple_fn((rows, labels), || Decision::from(draw()));
        let truth = Array2::from_shape_simple_fn((rows, labels), draw);
        let mut expected = vec![Counts::default(); labels + 1];
        for ((row, label), &decision) in decisions.indexed_iter() {
            if let Some(relevant) = truth[[row, label]] {
                expected[label].record(decision.into(), relevant);
                expected[labels].record(decision.into(), relevant);
            }
        }

        let order = Vec::from_iter((0..rows).map(|row| row * 7 % rows));
        let ids = |rows: &[usize], ending: &str| Identifiers {
            names: vec!["id".into()],
            columns: vec![rows.iter().map(|row| format!("{row}{ending}")).collect()],
        };
        let (own_ids, shuffled) = (ids(&Vec::from_iter(0..rows), ""), truth.select(Axis(0), &order));
        for true_ids in [ids(&order, ""), ids(&order, ".0")] {
            let (own, truth) = (Array::new(decisions.view()), Array::new(shuffled.view()).ids(&true_ids));
            let evaluated =
                demur::evaluate(own.ids(&own_ids), truth, &hamming(None), &Default::default(), &Silent);
            let evaluation = evaluated.unwrap().evaluation;
            let counts =
                evaluation.labels.iter().map(|label| label.counts).chain([evaluation.overall.counts]);
            assert_eq!(Vec::from_iter(counts), expected);
        }
    }
}

#[test]
fn only_rank_loss_takes_a_ranking_and_it_takes_nothing_else() {
    let truth = array![[Some(true), Some(false), Some(true)]];
    let evaluate = |answers: [Answer; 3], loss| {
        let (answers, policy) = (Array2::from(vec![answers]), Policy::new(loss, PenaltyKind::Sep, None));
        demur::evaluate(&answers, &truth, &policy, &ReadOptions::default(), &Silent)
    };
    let ranking = [Answer::Position(2), Answer::Position(1), Answer::Abstain];
    assert_eq!(evaluate(ranking, Loss::RANK).unwrap().evaluation.overall.decided_loss, 1.0);
    assert!(evaluate(ranking, Loss::F1).unwrap_err().to_string().contains("row 1 is a ranking"));
    let labelling = evaluate([Answer::Label(true); 3], Loss::RANK);
    assert!(labelling.unwrap_err().to_string().contains("row 1 is a labelling"));
}

#[test]
fn fit_predict_tune_and_evaluate_agree_with_their_files() {
    let (folder, data, read) = (Folder::new(), demo(), ReadOptions::default());
    let learner = LearnerOptions::default();
    let model =
        demur::fit((&data.features, &data.labels), &learner, &FitOptions::default(), &Silent).unwrap().model;
    let by_name = demur::fit("demo", &learner, &FitOptions::default(), &Silent).unwrap();
    assert_eq!(model.to_bytes().unwrap(), by_name.model.to_bytes().unwrap());
    assert_eq!(json!(by_name)["learner"]["base"], "lr");

    let probabilities = demur::predict(&model, &data, None, &read, &Silent).unwrap().probabilities.unwrap();
    demur::predict_to(&model, "demo", Wanted::Probabilities, &read, &outputs(&folder, "p.csv"), &Silent)
        .unwrap();
    let (goal, options) = (Goal::new(vec![Target::LabelBudget(0.3)]), TuneOptions::default());
    let tuned = demur::tune(&probabilities, &data.labels, &hamming(None), &goal, &options, &Silent).unwrap();
    let from_files =
        demur::tune(&folder.path("p.csv"), "demo", &hamming(None), &goal, &options, &Silent).unwrap();
    assert_eq!(json!(tuned), json!(from_files));

    let policy = tuned.policy.unwrap();
    let decisions = demur::predict(&model, "demo", Some(&policy), &read, &Silent).unwrap().decisions.unwrap();
    let wanted = Wanted::Decisions(Some(&policy));
    demur::predict_to(&model, "demo", wanted, &read, &outputs(&folder, "tags.csv"), &Silent).unwrap();
    let evaluated = demur::evaluate(&decisions.answers, &data, &policy, &read, &Silent).unwrap();
    let from_files = demur::evaluate(&folder.path("tags.csv"), "demo", &policy, &read, &Silent).unwrap();
    assert_eq!(json!(evaluated), json!(from_files));
    assert_eq!(evaluated.evaluation.overall.counts, tuned.tuning.point.counts);
}

#[test]
fn rows_in_memory_are_written_as_their_file_is() {
    let (folder, data, read) = (Folder::new(), demo(), ReadOptions::default());
    let model = demur::fit(&data, &LearnerOptions::default(), &FitOptions::default(), &Silent).unwrap().model;
    let policy = hamming(Some(0.2));
    let written = |data: Data<'_>, wanted| {
        demur::predict_to(&model, data, wanted, &read, &outputs(&folder, "out.csv"), &Silent)?;
        Ok::<_, Error>(std::fs::read_to_string(folder.path("out.csv")).unwrap())
    };
    let mut ids = Identifiers {
        names: vec!["ticket".into()],
        columns: vec![(0..data.rows()).map(|row| format!("t{row}")).collect()],
    };
    for wanted in [Wanted::Probabilities, Wanted::Decisions(Some(&policy))] {
        let from_file = written("demo".into(), wanted).unwrap();
        assert_eq!(written((&data).into(), wanted).unwrap(), from_file);

        let cells = std::iter::once("ticket").chain(ids.columns[0].iter());
        let with_ids: String =
            cells.zip(from_file.lines()).map(|(id, line)| format!("{id},{line}\n")).collect();
        assert_eq!(written((&data.features, &ids).into(), wanted).unwrap(), with_ids);
    }
    ids.columns[0].push("one too many");
    assert!(matches!(written((&data.features, &ids).into(), Wanted::Probabilities), Err(Error::Usage(_))));
}

#[test]
fn a_credal_model_decides_by_its_bounds() {
    let (data, read) = (demo(), ReadOptions::default());
    let learner = LearnerOptions::named("credal").unwrap();
    let model = demur::fit(&data, &learner, &FitOptions::default(), &Silent).unwrap().model;
    let predicted = demur::predict(&model, &data.features, None, &read, &Silent).unwrap();
    let decisions = predicted.decisions.unwrap();
    let straddling =
        predicted.bounds.unwrap().iter().filter(|&&(lower, upper)| lower <= 0.5 && 0.5 <= upper).count();
    assert!(straddling > 0);
    assert_eq!(decisions.summary.abstained, straddling as u64);

    let refused = demur::predict(&model, &data, Some(&hamming(Some(0.2))), &read, &Silent);
    assert!(matches!(refused, Err(Error::Usage(_))));
}
