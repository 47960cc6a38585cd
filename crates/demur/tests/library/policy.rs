use demur::{LabelCosts, Policy};
use demur_decide::{Cost, Decider, Loss, PenaltyKind, ZeroDivision};

fn labels() -> Vec<String> {
    ["sea", "sun \"set\"\n"].map(String::from).into()
}

fn read_back(policy: &Policy) -> Policy {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, policy.to_toml().unwrap()).unwrap();
    Policy::read(&file).unwrap()
}

#[test]
fn a_policy_decides_the_same_after_it_is_saved() {
    let costs = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&costs, "label,false_negative,abstention\nsea,7,0.3/K\n").unwrap();
    let mut weighted = Policy::new(Loss::HAMMING, PenaltyKind::Sep, Some(Cost::new(0.1 + 0.2).unwrap()));
    weighted.label_costs = LabelCosts::read(&costs).unwrap();
    weighted.false_positive_cost = Some(Cost::new(4.0).unwrap());
    (weighted.cap, weighted.labels) = (Some(1), Some(labels()));
    let lenient = Loss::f_beta(0.5).unwrap().with_zero_division(ZeroDivision::One);
    let measure = Policy::new(lenient.clone(), PenaltyKind::Par, Some("0.5/K".parse().unwrap()));

    assert_eq!(read_back(&measure).resolve(&labels()).unwrap().0, lenient);
    let costs = Loss::HAMMING.with_error_costs(&[4.0, 4.0], &[7.0, 1.0]).unwrap();
    assert_eq!(read_back(&weighted).resolve(&labels()).unwrap().0, costs);
    for policy in [weighted, measure] {
        let [before, after] = [&policy, &read_back(&policy)].map(|policy| {
            let (loss, penalty) = policy.resolve(&labels()).unwrap();
            let decider = Decider::new(&loss, &penalty, 2).unwrap();
            [[0.1, 0.5], [0.01, 0.6], [0.9, 0.02]].map(|row| decider.decide(&row).unwrap())
        });
        assert_eq!(before, after);
    }
}

#[test]
fn a_loss_without_a_name_is_not_saved_as_another() {
    let custom = Loss::custom("f1", |counts| f64::from(counts.wrong() == 0)).unwrap();
    for loss in [custom, Loss::HAMMING.with_error_costs(&[2.0], &[1.0]).unwrap()] {
        assert!(Policy::new(loss, PenaltyKind::Sep, Some(Cost::ZERO)).to_toml().is_err());
    }
}

#[test]
fn pinned_labels_may_come_in_any_order_but_must_be_the_same() {
    let mut policy = Policy::new(Loss::F1, PenaltyKind::Sep, Some(Cost::ZERO));
    policy.labels = Some(vec!["a".into(), "b".into()]);
    let resolve = |names: &str| policy.resolve(&names.split(' ').map(String::from).collect::<Vec<_>>());
    assert!(resolve("b a").is_ok());
    assert!(resolve("a").unwrap_err().to_string().contains("has \"b\""));
    assert!(resolve("a b c").unwrap_err().to_string().contains("lacks \"c\""));
}
