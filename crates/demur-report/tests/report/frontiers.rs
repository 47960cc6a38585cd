//! The advice and the verdicts, from frontiers that are straight lines.

use demur_report::{Figures, Report};

use crate::run::{Run, assert_says, figure_names, shown, text};

/// Adds a frontier with these areas in its folds. It falls from twice its area to nothing.
fn frontier(run: &Run, setting: [&str; 3], [rule, axis]: [&str; 2], areas: &[f64]) {
    let (key, cells) = ("dataset,learner,loss,rule,axis", format!("{},{rule},{axis}", setting.join(",")));
    let start = 2.0 * areas.iter().sum::<f64>() / areas.len() as f64;
    for (share, loss) in [(0, start), (1, 0.0)] {
        run.row("frontier.csv", &format!("{key},share,decided_loss"), &format!("{cells},{share},{loss}"));
    }
    for (fold, area) in areas.iter().enumerate() {
        let header = format!("{key},repeat,fold,train_rows,test_rows,area,at_0,at_100");
        run.row("frontier-folds.csv", &header, &format!("{cells},0,{fold},20,10,{area},{},0", 2.0 * area));
    }
}

/// SEP's area is 0.4 in every fold. PAR's and ROW's are higher by these gaps, on the labels and then on the rows.
fn report(loss: &str, gaps: [[&[f64]; 2]; 2]) -> Report {
    let (run, setting) = (Run::new(), ["d", "a", loss]);
    run.usual(setting, 0.8);
    for (axis, [par, row]) in ["labels", "rows"].into_iter().zip(gaps) {
        frontier(&run, setting, ["sep", axis], &vec![0.4; par.len()]);
        for (rule, gaps) in [("par", par), ("row", row)] {
            frontier(&run, setting, [rule, axis], &gaps.iter().map(|gap| 0.4 + gap).collect::<Vec<_>>());
        }
    }
    run.report(Figures::Svg)
}

const HIGHER: &[f64] = &[0.095, 0.1, 0.105];
const FAR_HIGHER: &[f64] = &[0.3, 0.3, 0.3];
const LOWER: &[f64] = &[-0.095, -0.1, -0.105];
const FAR_LOWER: &[f64] = &[-0.3, -0.3, -0.3];

#[test]
fn the_advice_follows_the_numbers_and_opens_the_page() {
    let usual = report("hamming", [[HIGHER, FAR_HIGHER], [LOWER, FAR_LOWER]]);
    let advice = [
        "if you pay for each label, use SEP; if you pay for each row opened, use ROW, which leaves whole rows to review.",
        "SEP saves 2.00 points (1.61 to 2.39) against PAR",
        "ROW saves 4.00 points (3.61 to 4.39) against PAR",
    ];
    assert_says(&usual.findings[0], &advice);
    assert_says(text(&usual, "report.html").split_once("id=\"findings\"").unwrap().0, &advice);
    assert_eq!(figure_names(&usual)[0], "sep-or-par");
    assert_says(
        &text(&usual, "tables/sep-or-par.md"),
        &["at equal labels SEP is better, and at equal rows PAR is better."],
    );
    assert_says(
        &text(&usual, "tables/advice.md"),
        &["| each label | SEP | 1 | 1 | 0 | 0 |", "| each row opened | ROW | 1 | 0 | 1 | 1 |"],
    );

    let reversed = report("hamming", [[LOWER, FAR_HIGHER], [HIGHER, FAR_HIGHER]]);
    assert_says(&reversed.findings[0], &["each label, use PAR;", "row opened, use SEP."]);
    let noise: &[f64] = &[0.1, -0.1, 0.05];
    let unclear = report("hamming", [[noise, FAR_HIGHER], [noise, noise]]);
    assert_says(
        &unclear.findings[0],
        &["each label, use SEP or PAR;", "row opened, these folds show no clear choice."],
    );
}

#[test]
fn the_example_is_the_best_learner_and_the_prior_counts_for_nothing() {
    let run = Run::described(
        serde_json::json!({ "config": { "learners": [{ "name": "guess", "method": "prior" }] } }),
    );
    for dataset in ["d1", "d2", "d3"] {
        for (learner, loss) in [("guess", 2.0), ("weak", 0.9), ("strong", 0.8)] {
            let setting = [dataset, learner, "hamming"];
            run.usual(setting, loss);
            for axis in ["labels", "rows"] {
                for (rule, area) in [("sep", 0.2), ("par", 0.3), ("row", 0.4)] {
                    frontier(&run, setting, [rule, axis], &[area; 3]);
                }
            }
        }
    }
    let report = run.report(Figures::Svg);
    assert_says(&report.findings[0], &["For strong on "]);
    assert_says(&report.findings.join("\n"), &["Across 18 combinations", "difference in 0 of 1 ranking"]);
    let has_prior = |name: &&str| {
        shown(&text(&report, &format!("figures/{name}.svg"))).iter().any(|it| it.contains("guess"))
    };
    assert_eq!(figure_names(&report).into_iter().filter(has_prior).collect::<Vec<_>>(), ["learners"]);
    assert_says(&text(&report, "tables/learner-pairs.md"), &["| guess | strong |"]);
}

#[test]
fn holms_adjustment_withholds_a_verdict_that_one_test_would_give() {
    // t = 0.1 / (0.02·√(1/3 + 1/2)) = 5.48 on two degrees of freedom, so p is 0.032. Two such tests are the last two.
    let gaps: &[f64] = &[0.08, 0.1, 0.12];
    let report = report("hamming", [[gaps, FAR_HIGHER], [gaps, FAR_HIGHER]]);
    assert_says(
        &text(&report, "tables/sep-against-par.md"),
        &["| PAR − SEP | 2.00 | 0.43 to 3.57 | 0.064 | neither |"],
    );
}

#[test]
fn a_difference_that_prints_as_zero_names_no_winner() {
    let tiny: &[f64] = &[1e-4, 1e-4, 1e-4];
    let report = report("hamming", [[tiny, FAR_HIGHER], [tiny, FAR_HIGHER]]);
    assert_says(
        &text(&report, "tables/sep-against-par.md"),
        &["| 0.00 | 0.00 to 0.00 | &lt; 0.001 | neither |"],
    );
}

#[test]
fn a_difference_of_f1_has_the_sign_of_f1_in_table_and_figure() {
    let report = report("f1", [[HIGHER, FAR_HIGHER], [HIGHER, FAR_HIGHER]]);
    assert_says(&text(&report, "tables/frontier-areas.md"), &["| 60.00 | 50.00 | 30.00 |"]);
    assert_says(&text(&report, "tables/sep-against-par.md"), &["| PAR − SEP | −10.00 | −11.96 to −8.04 |"]);
    let figure = shown(&text(&report, "figures/sep-against-par-f1.svg"));
    assert!(figure.contains(&"−60".to_owned()) && figure.contains(&"Below zero, SEP is better.".to_owned()));
    assert_says(
        &shown(&text(&report, "figures/frontier-f1.svg")).join("\n"),
        &["nothing decided scores 100 %"],
    );
}

#[test]
fn a_single_split_says_that_it_is_untested() {
    let report = report("hamming", [[&[0.1], &[0.3]], [&[-0.1], &[-0.3]]]);
    assert_says(&report.findings[0], &["SEP saves 2.00 points against PAR"]);
    assert_says(&text(&report, "report.html"), &["its verdicts are untested"]);
}

#[test]
fn a_run_without_frontiers_gives_no_advice() {
    let run = Run::new();
    run.usual(["d", "a", "hamming"], 0.8);
    assert!(!text(&run.report(Figures::None), "report.html").contains("SEP or PAR?"));
}
