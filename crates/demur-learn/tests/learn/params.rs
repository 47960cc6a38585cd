//! What is refused before training, and after reading.

use demur_core::{Labels, SparseMatrix};
use demur_learn::ndarray::Array2;
use demur_learn::{Base, Chains, Classifier, Error, Kernel, Logistic, Size, Solver, Svm};

use crate::support::*;

#[test]
fn a_parameter_out_of_range_is_named() {
    let refused =
        |base: Base, chains| match Classifier::params().base(base).chains(Chains::new(chains)).check() {
            Err(Error::Parameter { name, .. }) => name,
            other => panic!("{other:?}"),
        };
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(refused(Logistic::new().c(bad).into(), 1), "c");
        assert_eq!(refused(Svm::new().c(bad).into(), 1), "c");
        assert_eq!(refused(Svm::new().gamma(bad).into(), 1), "gamma");
    }
    assert_eq!(refused(Svm::new().kernel(Kernel::Linear).gamma(1.0).into(), 1), "gamma");
    assert_eq!(refused(squared_hinge().kernel(Kernel::Rbf).into(), 1), "svm_loss");
    assert_eq!(refused(squared_hinge().solver(Solver::Linfa).into(), 1), "svm_loss");
    assert_eq!(refused(Base::default(), 0), "chains");
    assert_eq!(refused(Base::default(), 10_001), "chains");
}

#[test]
fn the_ends_of_each_range_give_probabilities() {
    let (x, y) = synthetic(24, 3, 2, 1.0);
    let mut bases: Vec<Base> = [1e-100, 1e100].map(|gamma| Svm::new().gamma(gamma).into()).to_vec();
    for c in [1e-12, 1e12] {
        let svm = Svm::new().c(c);
        bases.extend([Logistic::new().c(c).into(), svm.into(), svm.kernel(Kernel::Linear).into()] as [Base; 3]);
        bases.push(squared_hinge().c(c).into());
    }
    for base in bases {
        for features in [x.clone().into(), sparse(&x.mapv(|value| if value > 0.8 { value } else { 0.0 }))] {
            let classifier = chains(base, 2).train(&features, &y.clone().into()).unwrap();
            predict(&classifier, &x);
            postcard::from_bytes::<Classifier>(&postcard::to_stdvec(&classifier).unwrap()).unwrap();
        }
    }
}

#[test]
fn a_kernel_that_no_machine_could_hold_is_refused() {
    // The table would take more addresses than a process has, so no policy of overcommitting lets it pass.
    let rows = 6_500_000;
    let mut features = SparseMatrix::new(1);
    (0..rows).for_each(|_| features.push_row([]).unwrap());
    let (features, labels) = (features.into(), Labels::from(Array2::from_shape_fn((rows, 1), |at| at.0 < 9)));
    let by_linfa = Svm::new().solver(Solver::Linfa);
    for svm in [Svm::new(), by_linfa, by_linfa.kernel(Kernel::Linear)] {
        let message = relevance(svm).train(&features, &labels).unwrap_err().to_string();
        assert!(message.contains("6500000 rows") && message.contains("GiB"), "{message}");
        assert!(message.contains("use the linear kernel"), "{message}");
        assert!(relevance(svm).is_quadratic());
    }
    let linear = relevance(Svm::new().kernel(Kernel::Linear));
    assert!(!linear.is_quadratic() && linear.peak_bytes(Size::of(&features, 1)) < 4 << 30);
}

#[test]
fn a_damaged_classifier_is_refused_or_still_gives_probabilities() {
    for (x, y) in [synthetic(8, 2, 3, 1.0), synthetic(8, 6, 3, 0.2)] {
        for base in [Base::default(), Svm::new().into()] {
            let classifier = chains(base, 2).train(&sparse(&x), &y.clone().into()).unwrap();
            let bytes = postcard::to_stdvec(&classifier).unwrap();
            let mut refused = 0;
            for at in 0..bytes.len() {
                assert!(postcard::from_bytes::<Classifier>(&bytes[..at]).is_err());
                for byte in [0, 1, 0x7f, 0xff, bytes[at].wrapping_add(1)] {
                    let mut damaged = bytes.clone();
                    damaged[at] = byte;
                    match postcard::from_bytes::<Classifier>(&damaged) {
                        Ok(read) => drop(predict(&read, &x)),
                        Err(_) => refused += 1,
                    }
                }
            }
            assert!(refused > 100);
        }
    }
}
