//! Measures how often the tuner's guarantees fail, on synthetic rows.
//!
//! `cargo run --release -p demur-decide --example guarantee`

#[path = "../tests/decide/simulation.rs"]
mod simulation;

fn main() {
    const SETS: usize = 1_000;
    println!(
        "| Rows | Loss | Targets | Certified | Failed | Decided | Failed in hindsight |\n|---|---|---|--:|--:|--:|--:|"
    );
    for world in simulation::WORLDS {
        for (loss, penalty, targets) in simulation::cases() {
            let record = simulation::simulate(world, &loss, penalty, &targets, SETS);
            let targets: Vec<_> = targets.iter().map(ToString::to_string).collect();
            println!(
                "| {world:?} | {loss}, {penalty} | {} | {} | {} | {:.1}% | {} |",
                targets.join(", "),
                record.certified,
                record.failed,
                100.0 * record.decided,
                record.failed_in_hindsight,
            );
        }
    }
}
