use demur::{
    FitOptions, Goal, LearnerOptions, Loss, PenaltyKind, Policy, ReadOptions, Silent, Target, TuneOptions,
};

#[test]
fn runs() -> Result<(), Box<dyn std::error::Error>> {
    let read = ReadOptions::default();
    let data = read.load("demo", &Silent)?;
    let third = |part: usize| {
        let rows: Vec<usize> = (part..data.rows()).step_by(3).collect();
        (data.features.select(&rows), data.labels.select(&rows))
    };
    let (train, held_out, new) = (third(0), third(1), third(2));

    // Any model will do: all that follows needs only its probabilities.
    let model =
        demur::fit((&train.0, &train.1), &LearnerOptions::named("br+lr")?, &FitOptions::default(), &Silent)?
            .model;

    let form = Policy::new(Loss::HAMMING, PenaltyKind::Sep, None);
    let goal = Goal::new(vec![Target::MaxLabelError(0.15)]);
    let probabilities = model.probabilities(&held_out.0)?;
    let tuned = demur::tune(&probabilities, &held_out.1, &form, &goal, &TuneOptions::default(), &Silent)?;
    let policy = tuned.policy.ok_or("no cost can be certified")?;

    let decisions = demur::decide(&model.probabilities(&new.0)?, &policy, &read, &Silent)?;
    let scores = demur::evaluate(&decisions.answers, &new.1, &policy, &read, &Silent)?.evaluation.overall;
    println!("left for review: {:.1}% of the labels", 100.0 * scores.abstention);
    println!("wrong among the others: {:.1}%", 100.0 * scores.counts.label_error().unwrap_or(0.0));
    Ok(())
}
