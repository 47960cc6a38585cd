//! What calibration gains in cross-validation, and the frontiers of SEP and PAR.

use demur_decide::calibrate::Method;
use demur_decide::{Loss, Penalty, PenaltyKind, Rule, Sweep};

use crate::data::Setting;

/// Each data set, with a C that suits its standardised features.
pub(crate) const SETTINGS: [(&str, f64); 3] = [("emotions", 0.03), ("scene", 0.01), ("yeast", 0.01)];

#[test]
#[ignore = "needs emotions, scene and yeast in DEMUR_DATA_DIR"]
fn the_joint_calibrator_lowers_subset_and_f1_loss() {
    const METHODS: [Method; 4] = [Method::None, Method::Platt, Method::Joint, Method::Auto];
    for ((name, c), most_subset_loss) in SETTINGS.into_iter().zip([60.5, 27.0, 69.0]) {
        let setting = Setting::new(name, c, true);
        // In percent, as means over five folds and the paper's ten costs.
        let (mut subset, mut f1, mut chosen) = ([0.0; 4], [0.0; 4], Vec::new());
        for fold in 0..5 {
            let (training, test) = (setting.training_part(fold, 5), setting.test_fold(fold, 5));
            for (index, method) in METHODS.into_iter().enumerate() {
                let calibrator = training.calibrator(method);
                for (loss, means) in [(Loss::SUBSET, &mut subset), (Loss::F1, &mut f1)] {
                    let rules = loss.paper_costs().map(|cost| Rule::Optimal(Penalty::sep(cost)));
                    let sweep = Sweep::new(&loss).rules(&rules).through(calibrator.model());
                    for scores in sweep.run(test.p.view(), test.truth.view()).unwrap().scores {
                        means[index] += 100.0 * scores.generalised_loss / 50.0;
                    }
                }
                if method == Method::Auto {
                    chosen.push(calibrator.method());
                }
            }
        }
        println!("{name}, {METHODS:?}: subset {subset:.2?}, F1 {f1:.2?}; auto took {chosen:?}");
        for joint_or_auto in [2, 3] {
            assert!(subset[joint_or_auto] <= most_subset_loss, "{name}");
            assert!(name != "scene" || f1[joint_or_auto] <= 20.8);
        }
    }
}

/// The expected figures are from a separate NumPy implementation.
#[test]
#[ignore = "needs yeast in DEMUR_DATA_DIR"]
fn sep_wins_at_equal_labels_and_par_at_equal_rows() {
    let setting = Setting::new("yeast", 1.0, false);
    let sweep = Sweep::new(&Loss::HAMMING).frontiers(&[PenaltyKind::Sep, PenaltyKind::Par]);
    // Wrong labels in percent of K, for SEP and PAR.
    let (mut at_a_fifth_of_labels, mut at_half_of_rows) = ([0.0; 2], [0.0; 2]);
    for fold in 0..10 {
        let test = setting.test_fold(fold, 10);
        for (index, frontier) in
            sweep.run(test.p.view(), test.truth.view()).unwrap().frontiers.iter().enumerate()
        {
            at_a_fifth_of_labels[index] += 100.0 * frontier.labels.points[20].decided_loss / 14.0 / 10.0;
            at_half_of_rows[index] += 100.0 * frontier.rows.points[50].decided_loss / 14.0 / 10.0;
        }
    }
    println!("at 20% of the labels {at_a_fifth_of_labels:.2?}, at 50% of the rows {at_half_of_rows:.2?}");
    for (found, expected) in
        at_a_fifth_of_labels.into_iter().chain(at_half_of_rows).zip([11.9, 12.6, 17.6, 13.2])
    {
        assert!((found - expected).abs() <= 0.3, "{found} against {expected}");
    }
}
