//! A program's own rules in a run: what they are given, and what they cost.

use std::path::Path;
use std::sync::{Arc, Mutex};

use demur::demur_core::Random;
use demur::demur_decide::Error;
use demur::demur_decide::rule::{Entropy, Levels, Rule, TestFold};
use demur::ndarray::Array2;
use demur::{Config, Estimator, EstimatorEntry, EstimatorFold, Extensions, Run, RunOptions, Silent};

const ROWS: usize = 120;

/// The test probabilities, the held-out ones, and their truth.
type Given = (Array2<f64>, Array2<f64>, Array2<Option<bool>>);

/// Keeps all that it is given, call by call.
#[derive(Debug, Default)]
struct Spy(Mutex<Vec<Given>>);

impl Rule for Spy {
    fn learns(&self) -> bool {
        true
    }

    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, Error> {
        let held_out = fold.held_out.unwrap();
        let given =
            (fold.probabilities.to_owned(), held_out.probabilities.to_owned(), held_out.truth.to_owned());
        self.0.lock().unwrap().push(given);
        Entropy.levels(fold)
    }
}

/// Predicts each label's training frequency.
#[derive(Debug)]
struct Frequencies;

impl Estimator for Frequencies {
    fn probabilities(&self, fold: &EstimatorFold<'_>) -> Result<Array2<f64>, String> {
        assert!(fold.test.iter().all(|row| !fold.training.contains(row)));
        let share = |(_, label)| fold.labels.positives(label) as f64 / fold.training.len() as f64;
        Ok(Array2::from_shape_fn((fold.test.len(), fold.labels.count()), share))
    }
}

/// Runs three interleaved folds of synthetic rows, of which the `flipped` have all labels 1.
fn run(folder: &Path, learners: &str, extensions: Extensions, flipped: fn(usize) -> bool) -> Run {
    let (mut random, mut text) = (Random::new(0, &["spy"]), "x,a,b\n".to_owned());
    for row in 0..ROWS {
        let x = random.normal();
        let [a, b] = [x, -x].map(|x| u8::from((x + random.normal() > 0.5) | flipped(row)));
        text += &format!("{x},{a},{b}\n");
    }
    std::fs::write(folder.join("d.csv"), text).unwrap();
    let config = format!(
        "datasets = [{{ path = 'd.csv', labels = 'last:2' }}]\nlearners = [{learners}]\nlosses = ['hamming', 'f1']\n\
         report = {{ figures = false }}\nvalidation = {{ folds = 3, split = 'interleaved' }}"
    );
    let config = Config::parse_with(&config, folder.join("c.toml"), extensions).unwrap();
    demur::run(config, &RunOptions::new().out(folder.join("run")), &Silent).unwrap()
}

fn spying(spy: &Arc<Spy>) -> Extensions {
    Extensions { rules: vec![("spy".into(), spy.clone())], ..Default::default() }
}

const STAGED: &str = "{ name = 'staged', method = 'br', select = { c = [0.001, 10] }, calibrate = 'platt' }";

#[test]
fn no_test_folds_truth_reaches_a_rule() {
    let given = |flipped| {
        let (spy, folder) = (Arc::new(Spy::default()), tempfile::tempdir().unwrap());
        let estimators = vec![EstimatorEntry::new("own", Arc::new(Frequencies), "1")];
        let learners = format!("'br+lr', 'prior', {STAGED}");
        run(folder.path(), &learners, Extensions { estimators, ..spying(&spy) }, flipped);
        std::mem::take(&mut *spy.0.lock().unwrap())
    };
    let (before, after) = (given(|_| false), given(|row| row % 3 == 0));
    // Once for each learner and fold, though there are two losses.
    assert_eq!((before.len(), after.len()), (12, 12));
    for (call, (before, after)) in before.iter().zip(&after).enumerate() {
        assert_eq!((before.0.nrows(), before.1.nrows()), (ROWS / 3, 2 * ROWS / 3));
        // Fold 0's truth has changed. The other folds train on it, so there the change must show in all three.
        let is_same = [before.0 == after.0, before.1 == after.1, before.2 == after.2];
        assert_eq!(is_same, [call % 3 == 0; 3], "call {call}");
    }
}

#[test]
fn a_rule_shares_the_inner_folds_of_select_and_calibrate() {
    let (spy, folder) = (Arc::new(Spy::default()), tempfile::tempdir().unwrap());
    let stored = || folder.path().join("run/store").read_dir().unwrap().count();
    let run = |learners: &str, extensions| run(folder.path(), learners, extensions, |_| false);
    run(STAGED, Extensions::default());
    let before = stored();
    assert_eq!((run(STAGED, spying(&spy)).training.trained, stored()), (0, before));

    // The chosen learner's fits are all there under its own name too. They only lack the calibrator.
    assert_eq!(run("{ name = 'br+lr', c = 10 }", spying(&spy)).training.trained, 0);
    let given = std::mem::take(&mut *spy.0.lock().unwrap());
    assert!(given[0].2 == given[3].2 && given[0].1 != given[3].1);

    // A plain learner's inner folds are trained once, and then serve its calibrator.
    run("'br+lr'", Extensions::default());
    let before = stored();
    assert_eq!((run("'br+lr'", spying(&spy)).training.trained, stored()), (3, before + 3));
    assert_eq!(run("'br+lr'", spying(&spy)).training.trained, 0);
    run("{ name = 'br+lr', calibrate = 'platt' }", Extensions::default());
    assert_eq!(stored(), before + 6);

    let others = "'auto', 'pcc+lr'";
    assert_eq!(run(others, spying(&spy)).training.trained, 6);
    assert_eq!(run(others, spying(&spy)).training.trained, 0);
}
