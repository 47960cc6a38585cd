use demur_core::Random;

use super::{assert_says, json};
use crate::support::Sandbox;

/// Synthetic held-out rows in p.csv, whose labels in y.csv follow their probabilities.
fn sandbox(rows: usize) -> Sandbox {
    let mut random = Random::new(0, &["held-out rows"]);
    let (mut probabilities, mut truth) = (String::from("name,a,b,c\n"), String::from("name,a,b,c\n"));
    for row in 0..rows {
        let p = [(); 3].map(|()| 1.0 / (1.0 + (1.0 + 4.0 * random.normal()).exp()));
        let y = p.map(|p| u8::from(random.chance(p)));
        probabilities += &format!("r{row},{:.5},{:.5},{:.5}\n", p[0], p[1], p[2]);
        truth += &format!("r{row},{},{},{}\n", y[0], y[1], y[2]);
    }
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", probabilities);
    sandbox.write("y.csv", truth);
    sandbox
}

#[test]
fn the_policy_gives_the_figures_that_tune_printed() {
    let sandbox = sandbox(1_500);
    for (flags, figure, least, most) in [
        ("--label-budget 0.1", "abstention", 0.099, 0.1),
        ("--row-budget 25% --loss subset --penalty par", "rows_with_abstention", 0.249, 0.25),
        ("--max-label-error 0.05 --loss hamming --penalty sep", "label_error", 0.03, 0.05),
        ("--max-label-error 0.08 --loss f1 --zero-division 1 --penalty par", "label_error", 0.05, 0.08),
        ("--min-precision 0.92", "precision", 0.92, 0.98),
        ("--min-recall 0.95 --min-precision 0.85 --confidence 0.9", "missed_positives", 0.01, 0.05),
    ] {
        let tuned = json(&sandbox.ok(&format!("tune p.csv --truth y.csv {flags} --json -o policy.toml")));
        assert!((least..=most).contains(&tuned[figure].as_f64().unwrap()), "{flags}: {tuned:#}");
        assert_eq!(tuned["certified"], !flags.contains("budget"));
        assert_says(
            &sandbox.read("policy.toml"),
            &[&format!("\ncost = {}\n", tuned["cost"]), "labels = [\"a\""],
        );

        // A guarantee's figures are those of the rows that were tested.
        assert_eq!(tuned["tested_rows"], if flags.contains("budget") { 1_500 } else { 1_050 });
        if !flags.contains("budget") {
            continue;
        }
        sandbox.ok("decide p.csv --policy policy.toml -o d.csv");
        let evaluated = json(&sandbox.ok("evaluate d.csv --truth y.csv --policy policy.toml --json"));
        for name in
            ["abstention", "rows_with_abstention", "label_error", "precision", "missed_positives", "counts"]
        {
            assert_eq!(tuned[name], evaluated[name], "{name} with {flags}");
        }
    }
}

#[test]
fn the_report_has_every_figure_and_the_plot_is_drawn() {
    let sandbox = sandbox(800);
    let report = sandbox.ok("tune p.csv --truth y.csv --max-label-error 5% --plot");
    assert_says(&report, &["Certified with 95% confidence: label error at most 5%", "\ncost "]);
    assert_says(
        &report,
        &["labels to review", "rows to review", "label error", "precision", "missed positives"],
    );
    assert_says(
        &sandbox.read("trade-off.svg"),
        &["Effort (%), with a row as 3 labels", "Limit for label error at most 5%"],
    );
    assert_says(&sandbox.ok("tune p.csv --truth y.csv --row-budget 0 --plot rows.png"), &["no guarantee"]);
    assert_says(&sandbox.ok("tune p.csv --truth y.csv --min-precision 0.8"), &["add --min-recall"]);
    assert!(std::fs::read(sandbox.path("rows.png")).unwrap().starts_with(b"\x89PNG"));
}

/// A label that the model always scores near 0, and that is true in every fiftieth row.
fn add_ignored_label(sandbox: &Sandbox, name: &str) {
    let with_column = |file: &str, cell: fn(usize) -> &'static str| {
        let text = sandbox.read(file);
        let line = |(at, line): (usize, &str)| format!("{line},{}\n", if at == 0 { name } else { cell(at) });
        sandbox.write(file, text.lines().enumerate().map(line).collect::<String>());
    };
    with_column("p.csv", |_| "0.001");
    with_column("y.csv", |row| if row % 50 == 0 { "1" } else { "0" });
}

#[test]
fn the_summary_and_the_page_agree_with_the_decisions_and_name_what_is_dropped() {
    let sandbox = sandbox(1_000);
    add_ignored_label(&sandbox, "<b>rare</b>");
    // With a budget alone, the figures are of all rows, and so can be counted from the decisions.
    let command = "tune p.csv --truth y.csv --row-budget 20%";
    let said = sandbox.ok(&format!("{command} -o policy.toml --report page.html"));
    let (decisions, truth) = (sandbox.ok("decide p.csv --policy policy.toml"), sandbox.read("y.csv"));
    let (mut opened, mut answers_of_true) = (0, Vec::new());
    for (answers, labels) in decisions.lines().zip(truth.lines()).skip(1) {
        opened += usize::from(answers.contains('?'));
        let cells = answers.split(',').zip(labels.split(',')).skip(1);
        answers_of_true.extend(cells.filter(|&(_, label)| label == "1").map(|(answer, _)| answer));
    }
    let [applied, reviewed, lost] = ["1", "?", "0"].map(|wanted| {
        100.0 * answers_of_true.iter().filter(|&&answer| answer == wanted).count() as f64
            / answers_of_true.len() as f64
    });
    let opens = format!("A person opens {:.1}% of the rows.", opened as f64 / 10.0);
    let fates = format!(
        "{applied:.1}% are applied with no person, {reviewed:.1}% go to the person, and {lost:.1}% are lost."
    );
    assert!(said.starts_with(&opens), "{said}");
    assert_says(
        &said,
        &[&fates, "Never applied nor reviewed on these rows: \"<b>rare</b>\" (true in 20 rows)."],
    );

    let page = sandbox.read("page.html");
    assert_says(&page, &[&opens, &fates, "<svg", "this policy", "&lt;b&gt;rare", "nothing is guaranteed"]);
    assert!(!page.contains("<b>rare") && !page.contains("<script"));
    let tuned = json(&sandbox.ok(&format!("{command} --json")));
    assert_eq!(tuned["never_applied_or_reviewed"], serde_json::json!(["<b>rare</b>"]));
    assert_eq!(tuned["by_label"][3]["false_negatives"], 20);
}

#[test]
fn the_page_of_targets_that_are_not_met_says_so_first() {
    let sandbox = sandbox(60);
    sandbox.expect(1, "tune p.csv --truth y.csv --min-precision 99% --min-recall 99% --report page.html");
    let page = sandbox.read("page.html");
    assert!(page.find("The targets are not met").unwrap() < page.find("a person would open").unwrap());
    assert!(!page.contains("Certified with"));
}

#[test]
fn without_a_certificate_there_is_advice_and_no_policy() {
    let sandbox = sandbox(60);
    sandbox.write("policy.toml", "precious");
    let command = "tune p.csv --truth y.csv --max-label-error 0.02 -o policy.toml";
    let (report, message) = sandbox.expect(1, &format!("{command} --plot"));
    assert_says(
        &report,
        &["Not certified", "It would take at least", "These rows do certify label error at most"],
    );
    assert_says(&message, &["no policy was written"]);
    assert_eq!(sandbox.read("policy.toml"), "precious");

    let tuned = json(&sandbox.expect(1, &format!("{command} --json")).0);
    assert!(tuned["certified"] == false && tuned["rows_needed"].as_u64().unwrap() > 150);
    sandbox.ok(&format!(
        "tune p.csv --truth y.csv --max-label-error {}",
        tuned["certified_instead"]["max_label_error"]
    ));
}

#[test]
fn a_guarantee_that_needs_more_review_than_the_budget_says_how_much() {
    let (report, _) =
        sandbox(800).expect(1, "tune p.csv --truth y.csv --max-label-error 0.05 --row-budget 0.01");
    assert_says(&report, &["Not certified within the budget", "of the rows to review"]);
    assert_says(&report, &["Within the budget, these rows certify label error at most"]);
}

#[test]
fn opening_a_row_takes_as_long_as_all_its_labels_unless_something_else_is_said() {
    let sandbox = sandbox(800);
    for (flags, row_effort, open_cost) in [
        ("", 3.0, None),
        ("--loss subset", 3.0, None),
        ("--row-effort 20", 20.0, None),
        ("--row-effort K --penalty par", 3.0, None),
        ("--penalty sep", 0.0, Some(0.0)),
        ("--label-budget 0.9", 0.0, Some(0.0)),
        ("--open-cost 0.05", 0.0, Some(0.05)),
    ] {
        let tuned =
            json(&sandbox.ok(&format!("tune p.csv --truth y.csv --max-label-error 8% {flags} --json")));
        let number = |key: &str| tuned[key].as_f64().unwrap();
        assert_eq!((number("row_effort"), tuned["calibrator"].is_string()), (row_effort, true), "{flags}");
        assert!(
            (number("open_cost") - open_cost.unwrap_or(row_effort * number("cost"))).abs() < 1e-12,
            "{flags}"
        );
    }
}

#[test]
fn a_bare_cost_decides_as_its_policy_does() {
    let sandbox = sandbox(800);
    let flags = "--max-label-error 5% --calibrate none --row-effort 0 --json -o policy.toml";
    let cost = json(&sandbox.ok(&format!("tune p.csv --truth y.csv {flags}")))["cost"].clone();
    assert_eq!(
        sandbox.ok(&format!("decide p.csv --cost {cost}")),
        sandbox.ok("decide p.csv --policy policy.toml")
    );
}

#[test]
fn a_budget_that_is_spent_on_recall_is_in_the_certificate() {
    let sandbox = sandbox(1_500);
    for budget in ["0", "20%"] {
        let said = sandbox.ok(&format!(
            "tune p.csv --truth y.csv --min-precision 90% --row-budget {budget} -o policy.toml"
        ));
        assert_says(&said, &["precision at least 90% and recall at least"]);
        assert_says(&sandbox.read("policy.toml"), &["metric = \"recall\"", "metric = \"rows_to_review\""]);
    }
}

#[test]
fn a_refusal_names_only_the_targets_that_were_asked_for() {
    let (said, _) = sandbox(300).expect(1, "tune p.csv --truth y.csv --min-precision 99.9% --row-budget 20%");
    assert_says(&said, &["Not certified with 95% confidence: precision at least 99.9%.\n"]);
}

#[test]
fn many_labels_need_no_review_for_a_precision() {
    let sandbox = sandbox(1_500);
    let names: String = (0..200).map(|label| format!(",never{label}")).collect();
    for file in ["p.csv", "y.csv"] {
        let wide = sandbox.read(file).replace('\n', &format!("{}\n", ",0".repeat(200)));
        sandbox.write(file, wide.replacen(&",0".repeat(200), &names, 1));
    }
    let flags = "--min-precision 90% --row-budget 0 --calibrate none --json";
    let tuned = json(&sandbox.ok(&format!("tune p.csv --truth y.csv {flags}")));
    assert_eq!((&tuned["certified"], &tuned["rows_with_abstention"]), (&true.into(), &0.0.into()));
}

#[test]
fn poor_rows_give_a_result_or_its_cause() {
    let targets = "tune p.csv --truth y.csv --min-precision 90% --min-recall 80%";
    assert_says(&sandbox(20).expect(1, targets).0, &["Not certified", "It would take at least"]);
    assert_says(&sandbox(1).fails(targets), &["at least two held-out rows"]);

    let sandbox = sandbox(1_000);
    let without_c = sandbox.read("y.csv").replace(",1\n", ",0\n");
    sandbox.write("y.csv", without_c);
    let (said, warning) = sandbox.expect(0, targets);
    assert_says(&(said + &warning), &["Certified", "no positive of \"c\""]);

    let tied: String = (0..1_000).map(|row| format!("r{row},0.5,0.5,0.5\n")).collect();
    sandbox.write("p.csv", format!("name,a,b,c\n{tied}"));
    assert_says(&sandbox.expect(1, targets).0, &["Not certified", "a better model"]);
    let tuned = json(&sandbox.ok("tune p.csv --truth y.csv --row-budget 50% --json"));
    assert_eq!(tuned["rows_with_abstention"], 0.0);
}

#[test]
fn a_row_is_not_counted_again_in_a_later_repeat() {
    let sandbox = sandbox(2);
    sandbox.write("p.csv", "row,repeat,fold,a\n1,0,0,0.9\n0,0,1,0.3\n0,1,0,0.2\n1,1,1,0.6\n");
    let (tuned, warning) =
        sandbox.expect(0, "tune p.csv --truth y.csv --label-budget 0.5 --calibrate none --json");
    assert_eq!((json(&tuned)["rows"].as_u64(), json(&tuned)["cost"].as_f64()), (Some(2), Some(0.1)));
    assert_says(&warning, &["only the first repeat"]);
}

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = sandbox(5);
    sandbox.write("costs.csv", "label,abstention\na,0.1\n");
    for (flags, cause) in [
        ("", "--label-budget"),
        ("--min-precision 95", "0.95 or 95%"),
        ("--max-label-error 0", "above 0 and below 1"),
        ("--min-recall 0.9 --confidence 1", "the confidence"),
        ("--min-recall 0.9 --loss rank", "such as hamming"),
        ("--min-recall 0.9 --plot chart.gif", ".svg, .png or .pdf"),
        ("--min-recall 0.9 --report y.csv", "must end in .html"),
        ("--min-recall 0.9 --label-costs costs.csv", "takes no abstention costs"),
        ("--min-recall 0.9 --row-effort -1", "from 0 upwards"),
        ("--min-recall 0.9 --row-effort 5 --penalty row", "the row effort"),
        ("--row-budget 0.5 -o y.csv", "policy.toml"),
    ] {
        assert_says(&sandbox.expect(2, &format!("tune p.csv --truth y.csv {flags}")).1, &[cause]);
    }
}

#[test]
fn deciding_warns_if_the_share_to_review_is_far_from_the_policys() {
    let sandbox = crate::support::Sandbox::new();
    let rows =
        |unsure: usize| format!("a,b\n{}{}", "0.5,0.99\n".repeat(unsure), "0.01,0.99\n".repeat(200 - unsure));
    sandbox.write("held-out.csv", rows(40));
    sandbox.write("y.csv", format!("a,b\n{}", "0,1\n".repeat(200)));
    sandbox.ok("tune held-out.csv --truth y.csv --row-budget 20% --calibrate none -o policy.toml");
    for (unsure, warning) in
        [(50, ""), (100, "50% of these rows go to review, against 20%"), (4, "2% of these rows")]
    {
        sandbox.write("new.csv", rows(unsure));
        let (_, message) = sandbox.expect(0, "decide new.csv --policy policy.toml");
        assert!(message.contains(warning) && message.contains("warning") != warning.is_empty(), "{message}");
    }
}
