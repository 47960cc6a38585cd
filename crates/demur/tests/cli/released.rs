//! What version 0.1.0 promised of the commands: its flags, and the results that it left in `commands-format-1`.

use crate::fixture::{Fixture, SCORED, TRAINED, assert_same_table, file_names};
use crate::support::{Sandbox, assert_says};

const RELEASED: Fixture = Fixture("commands-format-1");

/// The decisions are made with the released policies, so they are also those of old files.
#[test]
fn released_commands_write_what_they_wrote() {
    RELEASED.assert_commands_agree(SCORED);
}

#[test]
fn a_released_store_trains_nothing_and_gives_the_same_tables() {
    let sandbox = RELEASED.sandbox();
    for run in ["learners", "numbers", "noise", "losses"] {
        RELEASED.copy("store", &sandbox, &format!("{run}/store"));
        let (_, notes) = sandbox.expect(0, &format!("run {run}.toml --out {run}"));
        assert_says(&notes, &[" in the store, 0 to train"]);
        RELEASED.assert_same_files(&format!("expected/{run}"), &sandbox, run, SCORED);
    }
}

/// The release's store has the points at which its solvers stopped. demur's logistic regression and linear SVM take
/// other steps to the same optimum, so they are held to the tolerance that the solvers promise, and all other
/// learners to their last digits. `numbers.toml` is left out: with its extreme options the results depend on rounding.
#[test]
fn released_configs_train_to_the_same_probabilities() {
    const SOLVED: f64 = 1e-3;
    const OWN_STEPS: [&str; 5] = ["br+lr", "ecc+lr", "grid", "chains", "linear"];
    let sandbox = RELEASED.sandbox();
    for run in ["learners", "noise", "losses"] {
        RELEASED.copy("store", &sandbox, &format!("stored-{run}/store"));
        sandbox.ok(&format!("run {run}.toml --out stored-{run}"));
        sandbox.ok(&format!("run {run}.toml --out {run}"));
        let folder = format!("{run}/probabilities/data");
        for name in file_names(&sandbox.path(&format!("stored-{folder}"))) {
            let has_own_steps = OWN_STEPS.iter().any(|learner| name.starts_with(learner));
            let [now, then] = ["", "stored-"].map(|kind| sandbox.path(&format!("{kind}{folder}/{name}")));
            assert_same_table(&now, &then, if has_own_steps { SOLVED } else { TRAINED });
        }
    }
    for table in ["learners/credal-folds.csv", "noise/credal-folds.csv"] {
        RELEASED.assert_same_table(&format!("expected/{table}"), &sandbox.path(table), TRAINED);
    }
}

#[test]
fn every_released_flag_is_still_there() {
    let sandbox = Sandbox::new();
    for line in RELEASED.lines("flags.txt") {
        let (command, flags) = line.split_once(": ").unwrap();
        let help = sandbox.ok(&format!("{command} --help"));
        // The help's `-o, --output <FILE>` is the fixture's `-o,--output=`.
        let mut listed = Vec::new();
        for line in help.lines().map(str::trim).filter(|line| line.starts_with('-')) {
            let line = line.replace(", --", ",--").replace(" [<", "[=] ").replace(" <", "= ");
            listed.extend(line.split(' ').next().map(String::from));
        }
        for flag in flags.split(' ') {
            // A flag may gain a short form.
            let is_listed = listed.iter().any(|now| now == flag || now.ends_with(&format!(",{flag}")));
            assert!(is_listed, "demur {command} has lost {flag}");
        }
    }
}
