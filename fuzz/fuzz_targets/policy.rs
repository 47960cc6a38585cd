//! Policy files. One that opens must decide and be checked, or say why not, and decide the same once it is saved.

#![no_main]

use demur::{Array, Policy};
use demur_core::Silent;
use demur_fuzz::decisions::decide;
use demur_fuzz::{file, start};

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let Ok(policy) = Policy::read(file("sample.toml", input)) else { return };
    let labels = match (&policy.labels, &policy.calibration) {
        (Some(labels), _) => labels.clone(),
        (None, Some(calibration)) => calibration.labels().to_vec(),
        (None, None) => ["sea", "sunset", "tree", "people"].map(String::from).to_vec(),
    };
    let Ok(decisions) = decide(&policy, &labels) else { return };

    let saved = Policy::read(file("saved.toml", policy.to_toml().unwrap())).unwrap();
    assert_eq!(decide(&saved, &labels).unwrap().answers, decisions.answers);

    let truth = demur_fuzz::decisions::probabilities(labels.len()).mapv(|p| Some(p > 0.2));
    let answers = decisions.answers.into_dense();
    let answers = Array::new(answers.view()).labels(&labels);
    _ = demur::check(answers, &truth, &policy, &demur::CheckOptions::default(), &Silent);
});
