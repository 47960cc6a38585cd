use demur_decide::{Cost, Decider, Error, Loss, Penalty, Profiler};

#[test]
fn runs() -> Result<(), Error> {
    let row = [0.97, 0.8, 0.55, 0.3, 0.08, 0.01];
    println!("probabilities {row:?}\n");

    // A profile is computed once, and then answers any penalty.
    for loss in [Loss::HAMMING, Loss::SUBSET, Loss::RANK, Loss::F1, Loss::JACCARD] {
        let mut profiler = Profiler::new(&loss, row.len())?;
        let profile = profiler.profile(&row)?;
        println!("{loss}: risks {:.3?}", profile.risks());
        for cost in loss.paper_costs().into_iter().skip(1).step_by(4) {
            let best = profile.best(&Penalty::sep(cost))?;
            println!(
                "  sep at {:<6} {best}   expected loss {:.3}",
                cost.to_string(),
                best.outlook.expected_loss
            );
        }
    }

    // Missing the fifth label is ten times as bad as any other mistake, and two labels a row can be reviewed.
    let loss = Loss::HAMMING.with_error_costs(&[1.0; 6], &[1.0, 1.0, 1.0, 1.0, 10.0, 1.0])?;
    let decider = Decider::new(&loss, &Penalty::sep(Cost::new(0.1)?).with_cap(2), row.len())?;
    println!("\nweighted and capped: {}", decider.decide(&row)?);
    Ok(())
}
