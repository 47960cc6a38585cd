//! Frontiers, the third penalty, grids of costs and the usual measures.

use demur_core::Random;
use demur_report::tables::{self, BootstrapRow, Statistic};

use super::{Row, assert_figures, assert_says, find, rows, with_config};
use crate::support::{Sandbox, Table};

/// Two rows in the first fold and one in the second. Deciding everything gets b wrong in row 1, and a in row 2.
fn three_rows(rest: &str) -> Sandbox {
    let sandbox = with_config(&format!(
        "datasets = [{{ path = 'd.csv', labels = 'a,b', fold_column = 'part' }}]
        learners = [{{ probabilities = 'p.csv' }}]\n{rest}"
    ));
    sandbox.write("d.csv", "x,part,a,b\n0.5,1,1,0\n0.2,1,0,1\n0.7,2,1,1\n");
    sandbox.write("p.csv", "b,a\n0.1,0.6\n0.1,0.05\n0.7,0.35\n");
    sandbox.ok("run c.toml");
    sandbox
}

#[test]
fn frontiers_and_metrics_are_as_by_hand() {
    let sandbox = three_rows("losses = ['hamming']");
    let frontier = rows(sandbox.path("results/c/frontier.csv"));
    assert_eq!(frontier.len(), 4 * 2 * 101);
    let loss = |rule, axis, share| {
        find(&frontier, &[("rule", rule), ("axis", axis), ("share", share)]).number("decided_loss")
    };
    // The second fold's mistake goes with its first label. The first fold's ties with a right label at 0.1.
    assert_eq!(
        ["0", "0.25", "0.5", "0.75"].map(|share| loss("sep", "labels", share)),
        [0.75, 0.5, 0.125, 0.0]
    );
    // The first row to be opened has no mistake.
    assert_eq!(["0.5", "0.75", "1"].map(|share| loss("row", "rows", share)), [0.5, 0.25, 0.0]);
    assert_eq!(loss("random", "rows", "0.5"), 0.375);
    let folds = rows(sandbox.path("results/c/frontier-folds.csv"));
    let first = find(&folds, &[("rule", "sep"), ("axis", "labels"), ("test_rows", "2")]);
    assert_figures(
        first,
        &[("area", 0.25), ("at_50", 0.25), ("reviewed_loss", 0.25), ("wrong_labels", 0.125)],
    );

    let efforts = rows(sandbox.path("results/c/effort.csv"));
    assert_eq!(efforts.len(), 5 * 9);
    let area = |rule, effort| find(&efforts, &[("rule", rule), ("row_effort", effort)]).number("area");
    assert_eq!([area("sep", "0"), area("sep+open", "0"), area("sep", "1")], [0.25, 0.25, 0.34375]);
    // At this effort, the matched rule opens only whole rows.
    assert_eq!([area("sep+open", "1"), area("row", "1"), area("random", "1")], [0.4375, 0.4375, 0.375]);
    // The integrals of wrong/decided in the two folds.
    let aurc = ((1.0 - 3f64.ln() / 2.0) / 4.0 + (4f64 / 3.0).ln() / 4.0 + (1.0 - 2f64.ln()) / 2.0) / 2.0;
    let risks = rows(sandbox.path("results/c/risk-coverage.csv"));
    assert_figures(find(&risks, &[("rule", "sep"), ("axis", "labels")]), &[("aurc", aurc), ("augrc", 0.125)]);
    assert!(!sandbox.path("results/c/bootstrap.csv").exists());

    let brier = ((0.16 + 0.01 + 0.0025 + 0.81) / 4.0 + (0.4225 + 0.09) / 2.0) / 2.0;
    // The first fold trains on (1, 1) and so misses two labels wholly; the second predicts one half.
    let expected = [
        ("hamming_loss", 0.375),
        ("subset_loss", 0.75),
        ("brier_score", brier),
        ("prior_brier_score", 0.375),
    ];
    assert_figures(&rows(sandbox.path("results/c/metrics.csv"))[0], &expected);
    let bins = rows(sandbox.path("results/c/calibration-labels.csv"));
    assert_figures(find(&bins, &[("label", "b"), ("bin", "1")]), &[("count", 2.0), ("positive_share", 0.5)]);
}

#[test]
fn a_fixed_split_resamples_the_same_rows_for_every_learner() {
    let sandbox = with_config(
        "datasets = [{ path = 'train.csv', test = 'test.csv', labels = 'a,b' }]
        learners = ['br+lr', { name = 'twin', method = 'br' }]\nlosses = ['hamming']",
    );
    let mut random = Random::new(0, &["fixed split"]);
    for file in ["train.csv", "test.csv"] {
        let row = |x: f64| format!("{x},{},{}\n", u8::from(random.chance(x)), u8::from(random.chance(x * x)));
        let rows: String = (0..200).map(|row| f64::from(row) / 200.0).map(row).collect();
        sandbox.write(file, format!("x,a,b\n{rows}"));
    }
    sandbox.ok("run c.toml");
    let resampled = tables::read::<BootstrapRow>(sandbox.path("results/c/bootstrap.csv")).unwrap();
    let estimates = |statistic| {
        resampled.iter().filter(|row| row.statistic == statistic).map(|row| row.estimate).collect::<Vec<_>>()
    };
    let column = |file, name| Table::read(sandbox.path("results/c").join(file)).numbers(name);
    assert_eq!(estimates(Statistic::Effort), column("effort.csv", "area"));
    assert_eq!(estimates(Statistic::GeneralisedLoss), column("summary.csv", "generalised_loss"));
    assert_eq!(estimates(Statistic::Rows).len(), 2 * 4);
    let (first, twin) = resampled.split_at(resampled.len() / 2);
    assert!(first.iter().zip(twin).all(|(a, b)| a.samples == b.samples));
    assert!(first[0].samples.0.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn the_row_penalty_and_an_open_cost_are_as_by_hand() {
    let sandbox = three_rows(
        "losses = [{ measure = 'hamming', sep_costs = [0.2] }, { measure = 'hamming', sep_costs = [0.2], open_cost = 0.15 },
                   { measure = 'subset', sep_costs = [0.2] }]
        penalties = ['row', 'sep']",
    );
    let summary = rows(sandbox.path("results/c/summary.csv"));
    let at = |loss, rule| find(&summary, &[("loss", loss), ("rule", rule)]);
    // Rows 0 and 2 expect more than 0.4 mistakes, and are opened.
    assert_figures(at("hamming", "row"), &[("generalised_loss", 0.55), ("cost", 0.4), ("sep_cost", 0.2)]);
    // Row 0 pays 0.35 for one label, and row 2 pays 0.55 for both.
    assert_figures(at("hamming-open", "sep"), &[("generalised_loss", 0.6125), ("open_cost", 0.15)]);
    assert_figures(at("hamming-open", "abs"), &[("generalised_loss", 0.55)]);
    // Only row 1 has a decision, and it is wrong.
    assert_figures(at("subset", "row"), &[("decided_loss", 0.25), ("decided_loss_where_decided", 1.0)]);
}

fn costs(summary: &[Row], loss: &str, learner: &str) -> Vec<f64> {
    let own =
        |row: &&Row| [row.text("loss"), row.text("learner"), row.text("rule")] == [loss, learner, "sep"];
    summary.iter().filter(own).map(|row| row.number("sep_cost")).collect()
}

#[test]
fn a_range_gives_the_costs_that_one_would_write() {
    let sandbox = three_rows(
        "losses = [{ measure = 'hamming', sep_costs = { from = 0.1, to = 0.4, count = 4 } },
                   { measure = 'f1', sep_costs = { from = '0.02/K', to = '2/K', count = 3, scale = 'log' } }]",
    );
    let summary = rows(sandbox.path("results/c/summary.csv"));
    assert_eq!(costs(&summary, "hamming", "p"), [0.1, 0.2, 0.3, 0.4]);
    assert_eq!(costs(&summary, "f1", "p"), [0.01, 0.1, 1.0]);
}

#[test]
fn auto_costs_span_the_abstention_and_no_costs_change_a_verdict() {
    let config = |costs: &str| {
        format!(
            "datasets = ['demo']\nlearners = ['br+lr', {{ name = 'weak', method = 'br', c = 0.1 }}]
            losses = [{{ measure = 'f1', sep_costs = {costs} }}]"
        )
    };
    let [auto, one] = ["'auto'", "[0.01]"].map(|costs| {
        let sandbox = with_config(&config(costs));
        sandbox.ok("run c.toml");
        sandbox
    });
    for file in ["frontier.csv", "tables/sep-against-par.md", "tables/advice.md"] {
        assert_eq!(auto.read(&format!("results/c/{file}")), one.read(&format!("results/c/{file}")));
    }

    let summary = rows(auto.path("results/c/summary.csv"));
    assert_eq!(costs(&summary, "f1", "br+lr"), costs(&summary, "f1", "weak"));
    let own = summary.iter().filter(|row| row.text("rule") == "sep" && row.text("learner") == "br+lr");
    let shares: Vec<f64> = own.map(|row| row.number("abstention")).collect();
    assert!(shares.len() == 20 && shares[0] > 0.85 && shares[19] < 0.05, "{shares:?}");
    assert!(shares.windows(2).all(|pair| pair[0] - pair[1] < 0.15), "{shares:?}");
}

#[test]
fn a_learner_that_does_not_beat_the_prior_is_named() {
    let sandbox = with_config(
        "datasets = [{ path = 'd.csv', labels = 'y' }]
        learners = [{ probabilities = 'good.csv' }, { probabilities = 'bad.csv' }]\nlosses = ['hamming']",
    );
    let column = |head: &str, cells: [&str; 2]| format!("{head}\n{}", cells.join("").repeat(15));
    sandbox.write("d.csv", column("x,y", ["1,0\n", "2,1\n"]));
    sandbox.write("good.csv", column("y", ["0.2\n", "0.8\n"]));
    sandbox.write("bad.csv", column("y", ["0.9\n", "0.9\n"]));
    let warnings = sandbox.expect(0, "run c.toml").1;
    assert_says(&warnings, &["\"bad\" does not beat the prior"]);
    assert!(!warnings.contains("good"), "{warnings}");
    assert_says(&sandbox.read("results/c/report.html"), &["does not beat the prior"]);
}

/// The causes that the report names for 1,500 made-up rows of four labels. `row` gives a row's probabilities and truth.
fn diagnosis(loss: &str, mut row: impl FnMut(&mut Random) -> ([f64; 4], [bool; 4])) -> String {
    let sandbox = with_config(&format!(
        "datasets = [{{ path = 'd.csv', labels = 'last:4' }}]
        learners = [{{ probabilities = 'p.csv' }}]\nlosses = ['{loss}']"
    ));
    let (mut data, mut probabilities) = ("x,a,b,c,d\n".to_owned(), "a,b,c,d\n".to_owned());
    let mut random = Random::new(0, &[]);
    for number in 0..1500 {
        let (p, truth) = row(&mut random);
        data += &format!("{number}.5,{}\n", truth.map(|label| u8::from(label).to_string()).join(","));
        probabilities += &format!("{}\n", p.map(|p| p.to_string()).join(","));
    }
    sandbox.write("d.csv", data);
    sandbox.write("p.csv", probabilities);
    sandbox.ok("run c.toml");
    sandbox.read("results/c/tables/diagnosis.md")
}

#[test]
fn a_known_fault_in_the_probabilities_is_diagnosed() {
    // Independent labels, with probabilities that are in the right order but far too timid.
    let timid = diagnosis("hamming", |random| {
        let truth = [(); 4].map(|()| random.chance(0.5));
        (truth.map(|label| if label == random.chance(0.95) { 0.6 } else { 0.4 }), truth)
    });
    assert_says(&timid, &["| miscalibration | calibrate = \"platt\" |"]);

    // Right probabilities, of labels that are all relevant or all irrelevant together.
    let tied = diagnosis("subset", |random| {
        let p = random.uniform();
        ([p; 4], [random.chance(p); 4])
    });
    assert_says(&tied, &["| label dependence | calibrate = \"joint\" |"]);
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR"]
fn yeasts_frontiers_are_those_of_an_independent_trial() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "c.toml",
        "datasets = ['yeast']\nlearners = ['br+lr']\nlosses = ['hamming']\n[report]\nfigures = false",
    );
    let folder = std::env::var("DEMUR_DATA_DIR").unwrap();
    assert!(sandbox.command("run c.toml --data-dir").arg(folder).output().unwrap().status.success());
    let frontier = rows(sandbox.path("results/c/frontier.csv"));
    let cases = [("sep", "labels", "0.2", 11.9), ("par", "labels", "0.2", 12.6)];
    for (rule, axis, share, expected) in cases {
        let loss =
            find(&frontier, &[("rule", rule), ("axis", axis), ("share", share)]).number("decided_loss");
        assert!((100.0 * loss / 14.0 - expected).abs() < 0.3, "{rule} at {share} of the {axis}: {loss}");
    }
    let efforts = rows(sandbox.path("results/c/effort.csv"));
    for (rule, expected) in [("sep", 8.36), ("par", 7.66), ("row", 8.53), ("sep+open", 7.45)] {
        let area = find(&efforts, &[("rule", rule), ("row_effort", "0.25")]).number("area");
        assert!((100.0 * area / 14.0 - expected).abs() < 0.3, "{rule}: {area}");
    }
}
