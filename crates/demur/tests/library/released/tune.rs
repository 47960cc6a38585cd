use demur_core::Random;
use demur_decide::ndarray::Array2;
use demur_decide::{Decider, Error, Loss, PenaltyKind, Target, Tuner};

#[test]
fn runs() -> Result<(), Error> {
    let mut random = Random::new(0, &["example"]);
    let probabilities =
        Array2::from_shape_simple_fn((3_000, 6), || 1.0 / (1.0 + (1.5 + 3.0 * random.normal()).exp()));
    let truth = probabilities.mapv(|p| Some(random.chance(p)));

    let wishes = [
        vec![Target::LabelBudget(0.1)],
        vec![Target::MaxLabelError(0.05)],
        vec![Target::MinPrecision(0.9), Target::MinRecall(0.9)],
        vec![Target::MaxLabelError(0.0001)],
    ];
    for targets in wishes {
        println!("{}", targets.iter().map(Target::to_string).collect::<Vec<_>>().join(" and "));
        let tuner = targets.into_iter().fold(Tuner::new(Loss::HAMMING, PenaltyKind::Sep), Tuner::target);
        let tuning = tuner.tune(probabilities.view(), truth.view())?;
        println!("  {:?}", tuning.verdict);
        if tuning.verdict.is_met() {
            println!(
                "  cost {}, with {:.1}% of the labels to review",
                tuning.point.cost,
                100.0 * tuning.point.abstention
            );
            let decider = Decider::new(&tuning.loss, &tuning.penalty, 6)?;
            println!("  a new row: {}", decider.decide(&[0.97, 0.75, 0.55, 0.3, 0.1, 0.01])?);
        }
    }
    Ok(())
}
