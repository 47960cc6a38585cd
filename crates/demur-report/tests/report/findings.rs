use demur_report::Figures;
use serde_json::json;

use crate::run::{Run, assert_says, report, text};

/// Differences of 1, 2 and 3 points on three folds, with half as many test as training rows, have the standard
/// error √(1/3 + 1/2), and Student's t with two degrees of freedom makes this of it.
const TESTED: &str = "| 2.00 | −1.93 to 5.93 | 0.160 | neither |";

#[test]
fn the_baselines_are_counted_and_each_loss_has_its_scale() {
    let run = Run::new();
    let points = [[0.1, 0.4, 0.6], [0.2, 0.9, 0.3], [0.3, 1.0, 0.0], [0.4, 1.1, 0.1]];
    run.curve(["d", "a", "hamming"], 1.0, &points);
    run.curve(["d", "a", "rank"], 2.0, &[[0.1, 0.6, 0.5]]);
    run.curve(["d", "a", "f1"], 0.3, &[[0.1, 0.25, 0.5]]);
    let report = run.report(Figures::None);
    assert_says(
        &report.findings.join("\n"),
        &[
            "cost 0.2 leaves 30.0 %",
            "Across 6 combinations",
            "in 3, ties with the better of the two in 1, and is behind it in 2.",
        ],
    );
    assert_says(&text(&report, "tables/baselines.md"), &["| d | a | 17.00 | 0.1200 | 75.00 | 4 of 6 |"]);
    assert_says(
        &text(&report, "tables/overview.md"),
        &[
            "| Hamming loss, % of K | d | a | 20.00 | 17.00 | 25.00 |",
            "| Rank loss, pairs / K | d | a | 0.4000 | 0.1200 | 50.00 |",
            "| F1, % | d | a | 70.00 | 75.00 | 50.00 |",
        ],
    );
}

/// Straight lines to no loss at full abstention, with PAR's starting this much higher in each fold.
fn penalties(gaps: [f64; 3]) -> String {
    let (run, setting) = (Run::new(), ["d", "a", "hamming"]);
    for (rule, gaps) in [("sep", [0.0; 3]), ("par", gaps)] {
        run.point(setting, rule, [0.1, 0.5, 0.0, 1.0]);
        run.point(setting, rule, [0.5, 1.0 + gaps[1], 1.0 + gaps[1], 0.0]);
        for (fold, gap) in gaps.into_iter().enumerate() {
            run.fold(setting, rule, fold, [0.1, 0.5, 0.0, 1.0]);
            run.fold(setting, rule, fold, [0.5, 1.0 + gap, 1.0 + gap, 0.0]);
        }
    }
    let report = run.report(Figures::None);
    text(&report, "tables/sep-against-par.md") + &report.findings.join("\n")
}

#[test]
fn penalties_are_compared_at_equal_abstention() {
    assert_says(&penalties([0.1, 0.2, 0.3]), &[TESTED, "in 0 of 1 comparison and PAR in 0; in 1 the"]);
    assert_says(&penalties([0.19, 0.2, 0.21]), &["| 2.00 | 1.61 to 2.39 | 0.002 | SEP |", "in 1 of 1"]);
    assert_says(&penalties([-0.19, -0.2, -0.21]), &["| −2.00 |", "| PAR |", "PAR in 1;"]);
}

#[test]
fn one_curve_sampled_at_other_costs_makes_no_difference() {
    let (run, setting) = (Run::new(), ["d", "a", "hamming"]);
    run.point(setting, "mlc", [0.0, 1.0, 1.0, 0.0]);
    for (rule, levels) in [("sep", [0.8, 0.5, 0.1]), ("par", [0.9, 0.3, 0.2])] {
        for (cost, level) in [0.1, 0.2, 0.3].into_iter().zip(levels) {
            run.point(setting, rule, [cost, 1.0, 1.0 - level, level]);
        }
    }
    assert_says(&text(&run.report(Figures::None), "tables/sep-against-par.md"), &["| 20 to 80 | 0.00 |"]);
}

fn learner(name: &str, losses: [f64; 3], config: serde_json::Value) -> Run {
    let (run, setting) = (Run::described(json!({ "config": config })), ["d", name, "hamming"]);
    run.point(setting, "sep", [0.2, losses[1], 0.0, 0.5]);
    for (fold, loss) in losses.into_iter().enumerate() {
        run.fold(setting, "sep", fold, [0.2, loss, 0.0, 0.5]);
    }
    run
}

#[test]
fn learners_are_paired_only_on_the_same_folds() {
    let config = |seed: u64, file: Option<&str>| json!({ "seed": seed, "validation": { "folds": 3 }, "datasets": [{ "name": "d", "fold_file": file }] });
    let first = learner("a", [0.55, 0.7, 0.85], config(0, None));
    let pairs = |config| {
        let second = learner("b", [0.5, 0.6, 0.7], config);
        text(&report(&[&first, &second], Figures::None), "tables/learner-pairs.md")
    };
    assert_says(&pairs(config(0, None)), &[&format!("| a | b | 14.00 | 12.00 {TESTED}")]);
    let mut grouped = config(0, None);
    grouped["datasets"][0]["group"] = json!("customer");
    for other in [config(1, None), config(0, Some("folds.csv")), grouped, json!({})] {
        assert!(pairs(other).ends_with("| a | b | 14.00 | 12.00 | 2.00 |\n"));
    }
}

#[test]
fn a_learner_that_wins_on_six_data_sets_passes_friedman_and_nemenyi() {
    let run = Run::new();
    for dataset in ["d1", "d2", "d3", "d4", "d5", "d6"] {
        run.usual([dataset, "worse", "f1"], 0.4);
        run.usual([dataset, "better", "f1"], 0.3);
    }
    let report = run.report(Figures::None);
    // χ² is the number of data sets, and the critical difference 1.96/√6.
    let row = "| F1 | better | 1.00 | 6 | 6.00 | 0.014 | 0.80 | worse |";
    assert_says(&text(&report, "tables/learner-ranks.md"), &[row]);
    assert_says(&report.findings.join("\n"), &["better has the lowest", "6 of 6", "in 1 of 1 ranking."]);
}

#[test]
fn the_calibration_error_weighs_bins_by_their_size() {
    let run = Run::paper();
    for bin in ["d,a,30,0.1,0.2", "d,a,0,,", "d,a,10,0.9,0.7"] {
        run.row("calibration.csv", "dataset,learner,count,mean_probability,positive_share", bin);
    }
    let table = text(&run.report(Figures::None), "tables/calibration.md");
    assert_says(&table, &["| d | a | 30.00 | 32.50 | 12.50 |"]);
}

#[test]
fn the_spread_of_abstentions_is_measured() {
    let run = Run::new();
    run.curve(["d", "a", "hamming"], 1.0, &[[0.1, 0.4, 0.25]]);
    for size in ["d,a,hamming,sep,0.1,0,30", "d,a,hamming,sep,0.1,5,10"] {
        run.row("abstention-sizes.csv", "dataset,learner,loss,rule,sep_cost,abstained,rows", size);
    }
    let table = text(&run.report(Figures::None), "tables/abstention-sizes.md");
    assert_says(&table, &["| 0.1 | 1.25 | 2.17 | 75.00 | 25.00 |"]);
}

#[test]
fn the_spread_is_not_shown_where_neither_penalty_abstains() {
    let run = Run::new();
    for (rule, cost, abstained) in [("sep", 0.1, 3), ("par", 0.1, 4), ("sep", 0.5, 0), ("par", 0.5, 0)] {
        run.point(["d", "a", "hamming"], rule, [cost, 1.0, 0.5, f64::from(abstained) / 5.0]);
        let size = format!("d,a,hamming,{rule},{cost},{abstained},10");
        run.row("abstention-sizes.csv", "dataset,learner,loss,rule,sep_cost,abstained,rows", &size);
    }
    let table = text(&run.report(Figures::None), "tables/abstention-sizes.md");
    assert_says(&table, &["| 0.1 | 3.00 |", "| 0.1 | 4.00 |"]);
}

#[test]
fn credal_chains_meet_sep_at_equal_completeness() {
    let run = Run::new();
    run.write(
        "summary.csv",
        "dataset,learner,loss,labels,rule,sep_cost,generalised_loss,abstention,completeness,incorrectness\n\
         d,a,hamming,5,mlc,0,1,0,1,0.2\nd,a,hamming,5,sep,0.1,0.5,0.5,0.5,0.1\n",
    );
    for [s, wrong, decided] in [[1.0, 0.25, 0.9], [2.0, 0.11, 0.6], [3.0, 0.05, 0.2]] {
        run.credal(["d", "marginal"], "none,0,", [s, wrong, decided, 0.3, 0.3, 0.22]);
    }
    let report = run.report(Figures::None);
    let rows = ["| 1 | 90.00 | 25.00 | 18.00 |", "| 2 | 60.00 | 11.00 | 12.00 |", "| 3 | 20.00 | 5.00 |  |"];
    assert_says(&text(&report, "tables/both-papers.md"), &rows);
    assert_says(
        &report.findings.join("\n"),
        &[
            "in 1 of 2 comparisons, and the credal chain in 1.",
            "chain's in 2; once minimax fills in its abstentions, in 0.",
        ],
    );
}

#[test]
fn the_rescorings_name_the_cause_and_the_line_to_add() {
    let run = Run::new();
    let cases = [
        ("d0", "2,0,,0,0.9", "| too few to tell |  |"),
        ("d1", "30,2,,1,0.9", "| 30 | 2 |  | 1 | miscalibration | calibrate = \"platt\" |"),
        ("d2", "18,18,0,0,0.9", "| label dependence | calibrate = \"joint\" |"),
        ("d3", "20,9,1,0,0.9", "| miscalibration and dependence | calibrate = \"joint\" |"),
        ("d4", "3,0,,4,0.9", "| chance |  |"),
        ("d5", "10,9,8,0,0.9", "| unclear |  |"),
        ("d6", "40,22,5,0,0", "| miscalibration | calibrate = \"joint\" |"),
    ];
    for (dataset, counts, _) in cases {
        run.usual([dataset, "a", "f1"], 0.3);
        let header = "dataset,learner,loss,rows,points,behind,recalibrated,joint,control,repeated_sets";
        run.row("diagnosis.csv", header, &format!("{dataset},a,f1,500,60,{counts}"));
    }
    let report = run.report(Figures::None);
    let table = text(&report, "tables/diagnosis.md");
    for (dataset, _, words) in cases {
        assert_says(table.lines().find(|line| line.starts_with(&format!("| {dataset}"))).unwrap(), &[words]);
    }
    assert_says(&report.findings.join("\n"), &["in 30 combinations for a on d1. Add calibrate = \"platt\""]);
}

#[test]
fn errors_that_cancel_when_pooled_show_by_label() {
    let run = Run::paper();
    run.row("calibration.csv", "dataset,learner,count,mean_probability,positive_share", "d,a,200,0.5,0.5");
    for bin in ["d,a,up,100,0.5,0.8", "d,a,down,100,0.5,0.2"] {
        run.row("calibration-labels.csv", "dataset,learner,label,count,mean_probability,positive_share", bin);
    }
    // By chance, a share of 100 rows is off by 0.05·√(2/π).
    let table = text(&run.report(Figures::None), "tables/calibration.md");
    assert_says(&table, &["| 0.00 | 30.00 | 3.99 | 30.00 |"]);
}

#[test]
fn smaller_shares_of_the_training_rows_stand_only_in_the_learning_curves() {
    let run = Run::new();
    let header = "dataset,learner,loss,labels,rule,sep_cost,generalised_loss,abstention,train_share";
    for row in ["sep,0.1,0.9,0.5,0.25", "sep,0.1,0.4,0.2,1"] {
        run.row("summary.csv", header, &format!("d,a,hamming,5,{row}"));
    }
    let report = run.report(Figures::None);
    assert_says(
        &text(&report, "tables/learning-curves.md"),
        &["| 25 | 18.00 | 50.00 |", "| 100 | 8.00 | 20.00 |"],
    );
    assert!(!text(&report, "tables/overview.md").contains("18.00"));
}
