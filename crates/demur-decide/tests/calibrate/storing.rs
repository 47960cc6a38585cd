//! Calibrators and accounts in serde's formats, whole and damaged.

use demur_core::ndarray::Array2;
use demur_decide::calibrate::{Account, Calibrator, Method};
use demur_decide::{Loss, Penalty};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::synthetic::{METHODS, Rows};

fn assert_reads_back<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: &T) {
    assert_eq!(value, &postcard::from_bytes(&postcard::to_stdvec(value).unwrap()).unwrap());
    assert_eq!(value, &serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap());
    assert_eq!(value, &toml::from_str(&toml::to_string(value).unwrap()).unwrap());
}

#[test]
fn everything_reads_back_to_the_bit() {
    for method in METHODS {
        let fit = Rows::dependent(120, 4).with_missing(0.1).fit(method);
        assert_reads_back(&fit.calibrator);
        assert_reads_back::<Account>(&fit.account.unwrap());
        assert_eq!(serde_json::to_value(method).unwrap(), json!(method.to_string()));
        assert_eq!(method.to_string().to_uppercase().parse(), Ok(method));
    }
}

/// Whatever is accepted must work.
fn assert_usable(calibrator: &Calibrator) {
    if calibrator.labels() > 100 {
        return assert_eq!(calibrator.method(), Method::None);
    }
    let p =
        Array2::from_shape_fn((3, calibrator.labels()), |(row, label)| [0.0, 0.4, 1.0][(row + label) % 3]);
    assert!(calibrator.marginals(p.view()).unwrap().iter().all(|p| (0.0..=1.0).contains(p)));
    let decided = demur_decide::Decider::new(&Loss::F1, &Penalty::cap(1), calibrator.labels())
        .unwrap()
        .with_calibrator(calibrator.model())
        .unwrap()
        .decide_rows(p.view())
        .unwrap();
    assert!(decided.outlooks.iter().all(|outlook| outlook.expected_loss.is_finite()));
}

#[test]
fn no_changed_byte_makes_a_calibrator_that_fails_later() {
    for method in METHODS {
        let bytes = postcard::to_stdvec(&Rows::dependent(40, 3).calibrator(method)).unwrap();
        for place in 0..bytes.len() {
            assert!(postcard::from_bytes::<Calibrator>(&bytes[..place]).is_err());
            for byte in [0, 1, 3, 0x41, 0x7f, 0xc1, 0xff] {
                let mut changed = bytes.clone();
                changed[place] = byte;
                if let Ok(calibrator) = postcard::from_bytes(&changed) {
                    assert_usable(&calibrator);
                }
            }
        }
    }
}

#[test]
fn a_damaged_calibrator_says_what_is_wrong() {
    let cases: [(Method, &str, Value, &str); 11] = [
        (Method::None, "/none/labels", json!(0), "no labels"),
        (Method::Platt, "/platt/intercepts", json!([0.0]), "differ in length"),
        (Method::Platt, "/platt/slopes/0", json!(-1.0), "negative"),
        (Method::Platt, "/platt/clip/above_zero", json!(0.9), "clip"),
        (Method::Isotonic, "/isotonic/curves/0/probabilities/0", json!(1.0), "does not rise"),
        (Method::Count, "/count/weights", json!([]), "too few"),
        (Method::Count, "/count/weights/0", json!(0.0), "out of range"),
        (Method::Joint, "/joint/sets/0", json!([3]), "rising list"),
        (Method::Joint, "/joint/counts/0", json!(0), "count of 0"),
        (Method::Joint, "/joint/slopes/0", json!(1e300), "out of range"),
        (Method::Joint, "/joint/log_alpha", json!(1e3), "log_alpha"),
    ];
    for (method, place, value, problem) in cases {
        let mut stored = serde_json::to_value(Rows::dependent(40, 3).calibrator(method)).unwrap();
        *stored.pointer_mut(place).unwrap() = value;
        let error = serde_json::from_value::<Calibrator>(stored).unwrap_err().to_string();
        assert!(error.contains("the calibrator is damaged") && error.contains(problem), "{place}: {error}");
    }
}
