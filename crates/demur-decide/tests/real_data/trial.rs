//! What calibration gains in cross-validation, and the frontiers of SEP and PAR.

use demur_decide::calibrate::Method;
use demur_decide::{FixedRule, Loss, Penalty, PenaltyKind, ROW_EFFORTS, Sweep};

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
                    let rules = loss.paper_costs().map(|cost| FixedRule::Optimal(Penalty::sep(cost)));
                    let sweep =
                        Sweep { rules: &rules, calibrator: Some(calibrator.model()), ..Sweep::new(&loss) };
                    for scores in
                        sweep.run(test.p.view(), test.truth.view(), &demur_core::Silent).unwrap().scores
                    {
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

/// Areas under Hamming loss in percent of K, from a separate NumPy implementation: SEP, PAR, ROW and the matched rule
/// at the efforts 0, 1/4 and 1, and then the first three with opened rows checked whole.
const AREAS: [(&str, [f64; 15]); 4] = [
    ("emotions", [5.95, 6.34, 8.62, 5.95, 7.60, 7.27, 8.62, 7.17, 10.08, 8.67, 8.62, 8.27, 9.22, 8.85, 8.62]),
    ("scene", [1.67, 1.69, 3.41, 1.67, 2.41, 2.31, 3.41, 2.22, 3.51, 3.23, 3.41, 2.83, 3.60, 3.58, 3.41]),
    ("yeast", [6.26, 6.48, 8.53, 6.26, 8.36, 7.66, 8.53, 7.45, 11.50, 9.43, 8.53, 8.23, 9.14, 8.93, 8.53]),
    ("cal500", [3.48, 3.50, 6.89, 3.48, 5.53, 5.44, 6.89, 4.76, 8.59, 8.37, 6.89, 6.06, 7.01, 6.99, 6.89]),
];

#[test]
#[ignore = "needs emotions, scene, yeast and cal500 in DEMUR_DATA_DIR"]
fn the_areas_of_both_reviewers_are_those_of_the_reference() {
    let sweep = Sweep { frontiers: PenaltyKind::ALL, with_matched: true, ..Sweep::new(&Loss::HAMMING) };
    for (name, expected) in AREAS {
        let (setting, mut means) = (Setting::new(name, 1.0, false), [0.0; 15]);
        for test in (0..10).map(|fold| setting.test_fold(fold, 10)) {
            let swept = sweep.run(test.p.view(), test.truth.view(), &demur_core::Silent).unwrap();
            let mut areas = Vec::new();
            for (&effort, matched) in ROW_EFFORTS.iter().zip(&swept.matched) {
                if [0.0, 0.25, 1.0].contains(&effort) {
                    areas.extend(swept.frontiers.iter().map(|frontier| frontier.labels.by_effort.at(effort)));
                    areas.push(matched.at(effort));
                }
            }
            areas.extend(swept.frontiers.iter().map(|frontier| frontier.rows.reviewed_area));
            means = std::array::from_fn(|at| means[at] + 100.0 * areas[at] / test.p.ncols() as f64 / 10.0);
        }
        println!("{name}: {means:.2?}");
        for (found, expected) in means.into_iter().zip(expected) {
            assert!((found - expected).abs() <= 0.05, "{name}: {found} against {expected}");
        }
    }
}

/// No row is wholly right, so no order of the rows can beat a random one.
#[test]
#[ignore = "needs cal500 in DEMUR_DATA_DIR"]
fn leaving_whole_rows_of_cal500_has_half_the_area_under_subset_loss() {
    let setting = Setting::new("cal500", 1.0, false);
    let sweep = Sweep { frontiers: &[PenaltyKind::Row], ..Sweep::new(&Loss::SUBSET) };
    for test in (0..10).map(|fold| setting.test_fold(fold, 10)) {
        let frontier =
            sweep.run(test.p.view(), test.truth.view(), &demur_core::Silent).unwrap().frontiers.remove(0);
        assert!((frontier.rows.reviewed_area - 0.5).abs() < 1e-9, "{}", frontier.rows.reviewed_area);
    }
}
