use demur_report::Figures;

use crate::run::{Run, assert_says, text};

#[test]
fn the_gain_is_over_the_better_baseline_and_each_loss_has_its_scale() {
    let run = Run::new();
    // ABS costs 0.5, 1, 1.5 and 2, so the better baseline costs 0.875 on average, and SEP 0.85.
    let points = [[0.1, 0.4, 0.6], [0.2, 0.9, 0.3], [0.3, 1.0, 0.0], [0.4, 1.1, 0.1]];
    run.curve(["d", "a", "hamming"], 1.0, &points);
    run.curve(["d", "a", "rank"], 2.0, &[[0.1, 0.6, 0.5]]);
    run.curve(["d", "a", "f1"], 0.3, &[[0.1, 0.25, 0.5]]);
    let report = run.report(Figures::None);
    assert_says(
        &text(&report, "tables/baselines.md"),
        &["| SEP | 0.500 | 3.000 |", "| SEP | −0.02000 | 0.28000 |", "| SEP | 5.000 | 5.000 |"],
    );
    assert_says(
        &text(&report, "tables/overview.md"),
        &[
            "| Hamming loss (% of all labels) | d | a | 20.00 | 17.00 | 25.00 |",
            "| Rank loss (pairs per label) | d | a | 0.4000 | 0.1200 | 50.00 |",
            "| F1 (%) | d | a | 70.00 | 75.00 | 50.00 |",
        ],
    );
}

#[test]
fn a_rule_that_only_switches_between_mlc_and_abs_gains_nothing() {
    let run = Run::new();
    for dataset in ["d1", "d2", "d3", "d4", "d5", "d6"] {
        run.curve([dataset, "a", "f1"], 0.8, &[[0.1, 0.5, 1.0], [0.2, 0.8, 0.0]]);
        run.curve([dataset, "a", "hamming"], 0.8, &[[0.1, 0.4, 0.5]]);
        run.curve([dataset, "a", "subset"], 0.8, &[[0.1, 0.6, 0.5]]);
    }
    assert_says(
        &run.report(Figures::None).findings[0],
        &[
            "with SEP is not clearly better or worse under F1;",
            "better under Hamming loss (by 2.000 points);",
            "worse under subset 0/1 loss (by 10.000 points).",
        ],
    );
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
        "dataset,learner,loss,labels,rule,sep_cost,generalised_loss,abstention,completeness,incorrectness,noise,rate\n\
         d,a,hamming,5,mlc,0,1,0,1,0.2,,\nd,a,hamming,5,sep,0.1,0.5,0.5,0.5,0.1,,\n\
         d,a,hamming,5,mlc,0,1,0,1,0.9,reversing,0.8\nd,a,hamming,5,sep,0.1,0.5,0.5,0.5,0.9,reversing,0.8\n",
    );
    // Under this noise the chain is far ahead, which says nothing of clean labels.
    run.credal(["d", "marginal"], "reversing,0.8,", [1.0, 0.5, 0.7, 0.5, 0.5, 0.5]);
    for [s, wrong, decided] in [[1.0, 0.25, 0.9], [2.0, 0.11, 0.6], [3.0, 0.05, 0.2]] {
        run.credal(["d", "marginal"], "none,0,", [s, wrong, decided, 0.3, 0.3, 0.22]);
    }
    let report = run.report(Figures::None);
    let rows = ["| 1 | 90.00 | 25.00 | 18.00 |", "| 2 | 60.00 | 11.00 | 12.00 |", "| 3 | 20.00 | 5.00 |  |"];
    assert_says(&text(&report, "tables/both-papers.md"), &rows);
    assert_says(
        &report.findings.join("\n"),
        &["on average 3.0 points higher for the credal chain than for SEP."],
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
    assert_says(
        &report.findings.join("\n"),
        &[
            "For a on d6 under F1,",
            "because of miscalibration",
            "in 40 of 60 cases",
            "calibrate = \"joint\"",
            "falls to 5.",
        ],
    );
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
