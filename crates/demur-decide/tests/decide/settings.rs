//! Names, costs, limits and bad input.

use demur_decide::ndarray::{Array2, array};
use demur_decide::{Cost, Decider, Error, FixedRule, Loss, Penalty, PenaltyKind};

use crate::oracle::{MEASURES, sweep};

fn all_losses() -> impl Iterator<Item = (&'static str, Loss)> {
    MEASURES.into_iter().chain(["hamming", "subset", "rank"]).map(|name| (name, name.parse().unwrap()))
}

#[test]
fn names_read_back_and_slips_get_a_hint() {
    for (name, loss) in all_losses() {
        assert_eq!(loss.to_string(), name);
    }
    assert_eq!(" F1.0".parse(), Ok(Loss::F1));
    assert!("haming".parse::<Loss>().unwrap_err().to_string().contains("did you mean \"hamming\"?"));
    assert!("spe".parse::<PenaltyKind>().unwrap_err().to_string().contains("did you mean \"sep\"?"));
    for name in ["f0", "f-1", "fnan", "finf", "f", ""] {
        assert!(name.parse::<Loss>().is_err(), "{name}");
    }
}

#[test]
fn costs_are_numbers_or_over_k() {
    let costs: Vec<Cost> = serde_json::from_str(r#"[1, 0.25, "0.5 / k", "0.1"]"#).unwrap();
    assert_eq!(serde_json::to_string(&costs).unwrap(), r#"[1.0,0.25,"0.5/K",0.1]"#);
    assert_eq!("K".parse::<Cost>().unwrap().resolve(7), 7.0);
    for text in ["-0.1", "nan", "inf", "1e999", "-1/K", "1/2", "K/2", ""] {
        assert!(text.parse::<Cost>().is_err(), "{text}");
    }
    assert!(serde_json::from_str::<Cost>("-1").is_err());
}

#[test]
fn the_papers_grids_are_clean_decimals_within_the_useful_range() {
    let grid = |loss: Loss, penalty: PenaltyKind| {
        loss.paper_costs().map(|c| penalty.matching(c).to_string()).join(" ")
    };
    assert_eq!(grid(Loss::HAMMING, PenaltyKind::Sep), "0.05 0.1 0.15 0.2 0.25 0.3 0.35 0.4 0.45 0.5");
    assert_eq!(grid(Loss::RANK, PenaltyKind::Par), "0.2 0.4 0.6 0.8 1 1.2 1.4 1.6 1.8 2");
    assert!(grid(Loss::SUBSET, PenaltyKind::Sep).starts_with("0.25/K 0.5/K 0.75/K"));
    assert!(grid(Loss::NPV, PenaltyKind::Sep).ends_with("0.7/K 0.8/K 0.9/K 1/K"));
    for (name, loss) in all_losses() {
        for (penalty, labels) in [(PenaltyKind::Sep, 2), (PenaltyKind::Par, 983)] {
            let useful = loss.useful_costs(penalty, labels);
            assert!(
                loss.paper_costs().iter().all(|&c| useful.contains(&penalty.matching(c).resolve(labels))),
                "{name}"
            );
        }
    }
}

#[test]
fn row_matches_sep_at_full_abstention_and_spans_its_useful_costs() {
    assert_eq!(("ROW".parse(), PenaltyKind::Row.to_string().as_str()), (Ok(PenaltyKind::Row), "row"));
    let matching = |cost: &str| PenaltyKind::Row.matching(cost.parse().unwrap());
    assert_eq!(serde_json::to_string(&[matching("0.2"), matching("0.5/K")]).unwrap(), r#"["0.2*K",0.5]"#);
    assert_eq!(("0.2 * k".parse(), matching("0.2").resolve(10)), (Ok(matching("0.2")), 2.0));
    for (name, loss) in all_losses() {
        // Nothing is riskier than a row of halves.
        let top = Cost::new(*loss.useful_costs(PenaltyKind::Row, 9).end()).unwrap();
        let prediction =
            Decider::new(&loss, &PenaltyKind::Row.with_cost(top), 9).unwrap().decide(&[0.5; 9]).unwrap();
        assert_eq!(prediction.outlook.abstained, 0, "{name}");
    }
}

#[test]
fn each_loss_takes_983_labels_and_refuses_past_its_limit() {
    let row: Vec<f64> = (0..983).map(|label| 0.99_f64.powi(5 * label)).collect();
    for (name, loss) in all_losses() {
        let prediction = Decider::new(&loss, &Penalty::cap(10), 983).unwrap().decide(&row).unwrap();
        assert!(prediction.outlook.abstained <= 10 && prediction.outlook.expected_loss >= 0.0, "{name}");
        let refusal = Decider::new(&loss, &Penalty::FREE, loss.label_limit() + 1);
        assert!(matches!(refusal, Err(Error::Invalid(message)) if message.contains("at most")), "{name}");
        assert!(
            matches!(loss.check(0), Err(Error::Invalid(message)) if message.contains("at least")),
            "{name}"
        );
        assert_eq!(loss.check(1).is_err(), name == "rank");
    }
}

#[test]
fn bad_probabilities_and_shapes_are_errors() {
    let decider = Decider::new(&Loss::F1, &Penalty::FREE, 2).unwrap();
    for value in [-0.1, 1.1, f64::NAN, f64::INFINITY] {
        let error = decider.decide_rows(array![[0.5, 0.5], [0.5, value]].view()).unwrap_err();
        assert!(matches!(error, Error::Probability { row: 1, label: 1, .. }));
    }
    assert!(matches!(decider.decide(&[0.5]), Err(Error::Invalid(message)) if message.contains("expected 2")));
    assert_eq!(decider.decide_rows(Array2::zeros((0, 2)).view()).unwrap().answers.dim(), (0, 2));
    let short =
        sweep(array![[0.5], [0.5]].view(), array![[Some(true)]].view(), &Loss::F1, &[FixedRule::Complete]);
    assert!(matches!(short, Err(Error::Invalid(message)) if message.contains("expected 2")));
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let per_label = Penalty::per_label(vec![0.1, 0.2]).unwrap();
    assert!(
        matches!(per_label.check(&Loss::F1, 2), Err(Error::Invalid(message)) if message.contains("cannot be used"))
    );
    assert!(
        matches!(per_label.check(&Loss::HAMMING, 3), Err(Error::Invalid(message)) if message.contains("expected"))
    );
    assert!(Penalty::per_label(vec![f64::NAN]).is_err());
    assert!(Penalty::custom(|a, _| -(a as f64)).check(&Loss::F1, 2).is_err());
    assert!(Penalty::custom(|_, _| f64::INFINITY).check(&Loss::F1, 2).is_err());
    assert!(Loss::SUBSET.with_error_costs(&[1.0], &[1.0]).is_err());
    assert!(Loss::HAMMING.with_error_costs(&[-1.0], &[1.0]).is_err());
    assert!(Loss::HAMMING.with_error_costs(&[1.0], &[1.0]).unwrap().check(2).is_err());
    let error_rate = Loss::custom("error", |c| c.wrong() as f64 / c.total() as f64);
    assert!(error_rate.unwrap_err().to_string().contains("monotone"));
    assert!(Loss::custom("count", |c| c.true_positives as f64).is_err());
}
