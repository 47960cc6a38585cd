//! The advice, the verdicts and the standard table, from made-up areas.

use demur_decide::ROW_EFFORTS;
use demur_report::{Figures, Options, Report};
use serde_json::json;

use crate::run::{Run, Setting, assert_says, figure_names, report, shown, text};

/// Offsets of three folds. With half as many test as training rows, ±0.005 has the standard error
/// 0.005·√(1/3 + 1/2), and Student's t with two degrees of freedom makes that a margin of 0.393 % of five labels.
const CLOSE: &[f64] = &[-0.005, 0.0, 0.005];
const WIDE: &[f64] = &[-0.3, 0.0, 0.3];

/// SEP's area is ½ + h/K, and PAR's stays at its value for h/K = `crossing`.
fn penalties(run: &Run, setting: Setting, crossing: f64, offsets: &[f64]) {
    run.usual(setting, 0.8);
    for effort in ROW_EFFORTS {
        run.areas(setting, "sep", effort, &vec![0.5 + effort; offsets.len()]);
        run.areas(setting, "par", effort, &offsets.iter().map(|it| 0.5 + crossing + it).collect::<Vec<_>>());
        run.areas(setting, "sep+open", effort, &vec![0.5; offsets.len()]);
    }
}

fn one(loss: &str, crossing: f64, offsets: &[f64]) -> Report {
    let run = Run::new();
    penalties(&run, ["d", "a", loss], crossing, offsets);
    run.report(Figures::Svg)
}

#[test]
fn the_advice_follows_the_numbers_and_opens_the_page() {
    let usual = one("hamming", 0.1, CLOSE);
    let advice = [
        "SEP charges the same for each label",
        "SEP beats PAR if opening a row takes no time, and PAR beats SEP if it takes as long",
        "(they cross at 10 % of that time).",
    ];
    assert_says(&usual.findings[0], &advice);
    assert_says(text(&usual, "report.html").split_once("<nav").unwrap().0, &advice);
    assert_eq!(figure_names(&usual)[0], "sep-or-par");
    assert_says(
        &text(&usual, "tables/sep-or-par.md"),
        &[
            "SEP's lead over PAR is 2.000 points (95 % interval 1.607 to 2.393)",
            "by construction",
            "| d | a | 0.100 |",
        ],
    );
    assert_says(
        &text(&usual, "figures/sep-or-par.csv"),
        &["\"PAR overtakes SEP\"", "\",0.1,,,\n", "\",1,30,,\n"],
    );
    assert_says(
        &text(&usual, "tables/advice.md"),
        &[
            "| h = 0 | −2.000 | −2.393 to −1.607 | SEP |",
            "| h = K | 18.000 | 17.607 to 18.393 | PAR | 20.000 | 2.000 |",
        ],
    );

    for (crossing, offsets, verdicts) in [
        (-0.1, CLOSE, ["PAR beats SEP if opening", "PAR beats SEP if it"]),
        (5.0, CLOSE, ["SEP beats PAR if opening", "SEP beats PAR if it"]),
        (0.01, CLOSE, ["neither is clearly better if opening", "PAR beats SEP if it"]),
        (0.1, WIDE, ["neither is clearly better if opening", "neither is clearly better if it"]),
    ] {
        let report = one("hamming", crossing, offsets);
        assert_says(&report.findings[0], &verdicts);
        assert!(report.findings[0].ends_with("all the row's labels."), "{}", report.findings[0]);
        assert_says(&text(&report, "tables/sep-or-par.md"), &["| d | a | no clear crossing |"]);
    }
}

#[test]
fn the_best_penalty_is_one_that_no_other_clearly_beats() {
    // At h = 0, SEP's area is 0.5. At h = K, PAR's is 0.6 and that of SEP+open 0.5.
    for (row, free, slow, whole) in [
        (0.9, "SEP", "SEP+open", "PAR"),
        (0.3, "ROW", "ROW", "ROW"),
        (0.5, "SEP or ROW", "ROW or SEP+open", "ROW"),
    ] {
        let (run, setting) = (Run::new(), ["d", "a", "hamming"]);
        penalties(&run, setting, 0.1, CLOSE);
        for effort in ROW_EFFORTS {
            run.areas(setting, "row", effort, &[row; 3]);
        }
        let header = "dataset,learner,loss,rule,axis,repeat,fold,train_rows,test_rows,reviewed_loss";
        for (rule, area) in [("sep", 0.7), ("par", 0.6), ("row", row)] {
            for fold in 0..3 {
                run.row(
                    "frontier-folds.csv",
                    header,
                    &format!("d,a,hamming,{rule},rows,0,{fold},20,10,{area}"),
                );
            }
        }
        let whole = format!("checks every opened row whole, it is {whole}.");
        let best = format!("the best penalty is {free} if opening takes no time, and {slow} if it takes");
        assert_says(&run.report(Figures::None).findings[1], &[&best, &whole]);
    }
}

#[test]
fn a_settings_verdict_does_not_depend_on_the_others() {
    // p is 0.032, which an adjustment for the other settings would raise past 0.05.
    let row = "| d | a | h = 0 | −2.000 | −3.571 to −0.429 | SEP | 0.032 |";
    let run = Run::new();
    for dataset in ["d", "e", "f", "g"] {
        penalties(&run, [dataset, "a", "hamming"], 0.1, &[-0.02, 0.0, 0.02]);
        assert_says(&text(&run.report(Figures::None), "tables/sep-against-par.md"), &[row]);
    }
}

#[test]
fn data_sets_that_agree_give_advice_that_none_gives_alone_and_learners_do_not() {
    let (datasets, learners) = (Run::new(), Run::new());
    for name in ["1", "2", "3", "4", "5", "6"] {
        penalties(&datasets, [name, "a", "hamming"], 0.1, WIDE);
        penalties(&learners, ["d", name, "hamming"], 0.1, WIDE);
    }
    assert_says(&datasets.report(Figures::None).findings[0], &["SEP beats PAR if opening"]);
    assert_says(&learners.report(Figures::None).findings[0], &["neither is clearly better if opening"]);
}

#[test]
fn an_interval_its_p_value_and_its_verdict_agree_however_close_to_zero() {
    // The margin is 0.392775 points, or 0.01963875 of a loss.
    for (crossing, offsets, row) in [
        (1e-5, &[0.0; 3][..], "| h = 0 | −0.0002 | −0.0002 to −0.0002 | SEP | &lt; 0.001 |"),
        (0.01965, CLOSE, "| h = 0 | −0.3930 | −0.7858 to −0.0002 | SEP | 0.0499 |"),
        (0.01963, CLOSE, "| h = 0 | −0.3926 | −0.7854 to 0.0002 | unclear | 0.05004 |"),
        (1e-15, &[0.0; 3], "| h = 0 | 0.000 | 0.000 to 0.000 | unclear | 1.000 |"),
    ] {
        assert_says(&text(&one("hamming", crossing, offsets), "tables/sep-against-par.md"), &[row]);
    }
}

#[test]
fn a_lead_is_positive_for_the_better_f1_too() {
    let report = one("f1", -0.1, CLOSE);
    assert_says(
        &text(&report, "tables/frontier-areas.md"),
        &["| h = 0 | d | 50.00 ± 0.00 | **60.00 ± 0.50** |"],
    );
    assert_says(&text(&report, "tables/sep-against-par.md"), &["| h = 0 | 10.000 | 8.036 to 11.964 | PAR |"]);
}

#[test]
fn a_single_split_is_tested_by_its_bootstrap_or_not_at_all() {
    use demur_report::tables::{self, BootstrapRow, RuleName, Samples, SettingKey, Statistic};
    let run = Run::new();
    penalties(&run, ["d", "a", "hamming"], 0.1, &[0.0]);
    assert_says(&text(&run.report(Figures::None), "tables/advice.md"), &["| h = 0 | −2.000 | untested |"]);

    // The samples vary widely, but together: their differences have a standard deviation of 0.005, and t(199) is 1.972.
    let setting =
        SettingKey { dataset: "d".into(), learner: "a".into(), noise: "none".into(), ..Default::default() };
    let rows = [(RuleName::SEP, [0.2, 0.8]), (RuleName::PAR, [0.295, 0.905])].map(|(rule, samples)| {
        let mut row = BootstrapRow { setting: setting.clone(), loss: "hamming".into(), ..Default::default() };
        (row.statistic, row.point.rule, row.row_effort) = (Statistic::Effort, rule, Some(0.0));
        row.samples = Samples(samples.repeat(100));
        row
    });
    tables::write(&rows, run.path().join("bootstrap.csv")).unwrap();
    let table = text(&run.report(Figures::None), "tables/advice.md");
    assert_says(&table, &["| h = 0 | −2.000 | −2.198 to −1.802 | SEP |"]);
}

#[test]
fn a_run_without_the_areas_gives_no_advice_and_says_how_to_get_it() {
    let run = Run::described(json!({ "demur": "0.2.0" }));
    run.usual(["d", "a", "hamming"], 0.8);
    run.row("frontier.csv", "dataset,learner,loss,rule,axis,share,decided_loss", "d,a,hamming,sep,rows,0,1");
    let report = run.report(Figures::Svg);
    assert!(!text(&report, "report.html").contains("SEP or PAR?"));
    assert!(!figure_names(&report).contains(&"frontier-hamming"));
    assert_says(&report.notices[0], &["its penalties are not compared. Running its config again"]);
}

/// Three learners and the prior on six data sets.
fn learners(config: serde_json::Value) -> Run {
    let run = Run::described(
        json!({ "config": { "report": config, "learners": [{ "name": "guess", "method": "prior" }] } }),
    );
    for dataset in ["d1", "d2", "d3", "d4", "d5", "d6"] {
        for (learner, area, offsets) in
            [("guess", 2.0, CLOSE), ("weak", 0.7, CLOSE), ("noisy", 0.6, WIDE), ("strong", 0.5, &[0.0; 3])]
        {
            run.usual([dataset, learner, "hamming"], 2.0 * area);
            run.areas(
                [dataset, learner, "hamming"],
                "sep",
                0.0,
                &offsets.iter().map(|it| area + it).collect::<Vec<_>>(),
            );
        }
    }
    run
}

#[test]
fn the_standard_table_has_the_best_in_bold_marks_against_the_control_and_mean_ranks() {
    let report = learners(json!({ "control": "weak" })).report(Figures::Svg);
    assert_says(
        &text(&report, "tables/learner-comparison.md"),
        &[
            "• is better than weak",
            "| d1 | ◦ 40.00 ± 0.10 | 14.00 ± 0.10 | 12.00 ± 6.00 | **• 10.00 ± 0.00** |",
            "| Mean rank |  | 3.00 | 2.00 | 1.00 |",
        ],
    );
    assert_says(&text(&report, "tables/learner-comparison.tex"), &[r"\textbf{$\bullet$~10.00~$\pm$~0.00}"]);
    // χ² is twice the number of data sets, and the critical difference 2.343·√(12/36).
    assert_says(
        &text(&report, "tables/learner-ranks.md"),
        &["| strong | 1.00 | 6 | 12.00 | 0.002 | 1.35 | weak |"],
    );
    let diagram = shown(&text(&report, "figures/learner-ranks.svg")).join("\n");
    assert_says(&diagram, &["CD = 1.35", "strong (1.00)", "weak (3.00)"]);
    assert!(!diagram.contains("guess"));
    assert_says(
        &report.findings.join("\n"),
        &["the best learner is strong, clearly ahead of noisy: its lead is 2.000"],
    );
    assert_says(&text(&report, "figures/sep-or-par.csv"), &["\"strong\""]);
}

#[test]
fn a_control_without_results_is_never_passed_over() {
    let run = learners(json!({ "control": "failed" }));
    assert_says(&run.report(Figures::None).notices[0], &["The control failed has no results"]);
    let options = Options { control: Some("typo".into()), ..Options::default() };
    let error = Report::from_folders([run.path()], &options).unwrap_err();
    assert_says(
        &error.to_string(),
        &["\"typo\" is not among the results", "guess, weak, noisy, strong, sep"],
    );
}

#[test]
fn learners_are_paired_only_on_the_same_folds() {
    let learner = |name: &str, areas: [f64; 3], config: serde_json::Value| {
        let run = Run::described(json!({ "config": config }));
        run.usual(["d", name, "hamming"], 1.0);
        run.areas(["d", name, "hamming"], "sep", 0.0, &areas);
        run
    };
    let config = |seed: u64, file: Option<&str>| json!({ "seed": seed, "validation": { "folds": 3 }, "datasets": [{ "name": "d", "fold_file": file }] });
    let first = learner("a", [0.55, 0.7, 0.85], config(0, None));
    let pairs = |config| {
        let second = learner("b", [0.5, 0.6, 0.7], config);
        text(&report(&[&first, &second], Figures::None), "tables/learner-pairs.md")
    };
    assert_says(&pairs(config(0, None)), &["| a | b | −2.000 | −5.928 to 1.928 | 0.160 | unclear |"]);
    let mut grouped = config(0, None);
    grouped["datasets"][0]["group"] = json!("customer");
    for other in [config(1, None), config(0, Some("folds.csv")), grouped, json!({})] {
        assert!(pairs(other).ends_with("| a | b | −2.000 |\n"));
    }
}

#[test]
fn a_learner_is_the_best_only_if_it_is_clearly_ahead_of_all_that_it_met() {
    let run = Run::new();
    for (dataset, learner, area, offsets) in [
        ("d", "first", 0.5, &[0.0; 3][..]),
        ("d", "second", 0.55, CLOSE),
        ("d", "erratic", 0.6, WIDE),
        ("e", "elsewhere", 0.1, CLOSE),
    ] {
        let setting = [dataset, learner, "hamming"];
        run.usual(setting, 1.0);
        run.areas(setting, "sep", 0.0, &Vec::from_iter(offsets.iter().map(|it| area + it)));
    }
    let verdict = "By Hamming loss after review, no learner of those that ran on d is clearly the best: first ranks \
                   first, and its lead over erratic is 2.000 points";
    assert_says(&run.report(Figures::None).findings.join("\n"), &[verdict]);
}
