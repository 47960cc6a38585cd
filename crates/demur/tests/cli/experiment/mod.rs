//! `demur run` and the commands around it.

mod bad_configs;
mod comparison;
mod ready;
mod reference;
mod rules;
mod scores;
mod sets;
mod shards;
mod splits;
mod stages;
mod survival;

use std::collections::BTreeMap;
use std::path::Path;

use crate::support::{Sandbox, Table, assert_says};

/// Ends a config. Figures have their own tests, and would take most of the time.
const QUICK: &str = "\n[validation]\nfolds = 3\n[report]\nfigures = false\n";

/// A sandbox with `c.toml`, which starts with `head`.
fn with_config(head: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("c.toml", format!("{head}{QUICK}"));
    sandbox
}

/// A row of a table, by column.
struct Row(BTreeMap<String, String>);

impl Row {
    fn text(&self, column: &str) -> &str {
        &self.0[column]
    }

    fn number(&self, column: &str) -> f64 {
        self.text(column).parse().unwrap_or_else(|_| panic!("{column} is {:?}", self.text(column)))
    }

    fn same(&self, other: &Self, columns: &[&str]) -> bool {
        columns.iter().all(|column| self.text(column) == other.text(column))
    }
}

fn rows(path: impl AsRef<Path>) -> Vec<Row> {
    let frame = Table::read(path);
    let columns: Vec<_> = frame.names().into_iter().map(|name| (name, frame.texts(name))).collect();
    let row =
        |at: usize| Row(columns.iter().map(|(name, cells)| (name.to_string(), cells[at].clone())).collect());
    (0..frame.rows()).map(row).collect()
}

fn find<'a>(table: &'a [Row], cells: &[(&str, &str)]) -> &'a Row {
    let mut matches = table.iter().filter(|row| cells.iter().all(|(column, text)| row.text(column) == *text));
    let found = matches.next().unwrap_or_else(|| panic!("no row with {cells:?}"));
    assert!(matches.next().is_none(), "two rows with {cells:?}");
    found
}

#[track_caller]
fn assert_figures(row: &Row, figures: &[(&str, f64)]) {
    for &(column, expected) in figures {
        assert!(
            (row.number(column) - expected).abs() < 1e-12,
            "{column}: {} for {expected}",
            row.number(column)
        );
    }
}

/// Every table of a run's folder, probabilities included, by its path within it.
fn tables(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(next) = folders.pop() {
        for path in next.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path
                .extension()
                .is_some_and(|kind| ["csv", "parquet", "tex"].iter().any(|known| kind == *known))
            {
                found.insert(
                    path.strip_prefix(folder).unwrap().display().to_string(),
                    std::fs::read(&path).unwrap(),
                );
            }
        }
    }
    assert!(found.keys().any(|name| name == "summary.csv" || name == "credal.csv"));
    found
}

#[test]
fn the_starter_runs_and_draws() {
    let sandbox = Sandbox::new();
    sandbox.ok("init");
    assert_says(&sandbox.fails("init"), &["demur.toml exists"]);
    assert_says(
        &sandbox.ok("run demur.toml"),
        &["MLC", "auto", "% of all labels", "The penalty SEP charges", "Counting also ROW", "report.html"],
    );
    let png = std::fs::read(sandbox.path("results/demur/figures/curves-hamming.png")).unwrap();
    assert!(png.starts_with(b"\x89PNG"));
    assert_says(&sandbox.read("results/demur/report.html"), &["synthetic", "<svg"]);
}

#[test]
fn every_config_of_the_project_is_valid() {
    let configs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../configs");
    let files =
        ["", "paper", "examples"].into_iter().flat_map(|folder| configs.join(folder).read_dir().unwrap());
    let files = files.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let read: Vec<_> = files.map(|path| demur::experiment::Config::read(path).unwrap()).collect();
    assert!(read.len() >= 6);
}

#[test]
fn a_dry_run_lists_a_grid_and_writes_nothing() {
    let sandbox = with_config(
        "datasets = ['demo']\nlearners = [{ name = 'br+lr', c = [0.1, 1], standardise = [true, false] }]\nlosses = ['hamming']",
    );
    let listing = sandbox.ok("run c.toml --dry-run");
    assert_eq!(listing.lines().filter(|line| line.starts_with("to do")).count(), 12);
    assert_says(&listing, &["demo, br+lr c=0.1 standardise=false, fold 2"]);
    assert!(!sandbox.path("results").exists());

    sandbox.ok("run c.toml --shard 2/4");
    assert_eq!(sandbox.ok("run c.toml --dry-run").lines().filter(|line| line.starts_with("done")).count(), 3);
    sandbox.expect(2, "run c.toml --shard 0/4");
}

#[test]
fn reports_are_made_again_and_combined() {
    let sandbox = with_config("datasets = ['demo']\nlearners = ['br+lr']\nlosses = ['hamming']");
    sandbox.write("d.toml", format!("datasets = ['demo']\nlearners = [{{ name = 'weak', method = 'br', c = 0.001 }}]\nlosses = ['hamming']{QUICK}"));
    sandbox.ok("run c.toml");
    sandbox.ok("run d.toml");
    assert!(!sandbox.path("results/c/figures").exists());
    sandbox.ok("report results/c results/d");
    assert_says(&sandbox.read("results/combined/figures/curves-hamming.svg"), &["br+lr", "weak"]);
    assert_says(&sandbox.fails("report nowhere"), &["nowhere: it is no folder"]);
}

#[cfg(unix)]
#[test]
fn slurm_scripts_run_the_experiment_whatever_its_paths() {
    let sandbox = with_config("datasets = ['demo']\nlearners = ['br+lr']\nlosses = ['hamming']");
    let out = "it's $(a) `run`";
    assert!(
        sandbox
            .command("slurm c.toml --shards 2 --time 5")
            .args(["--out", out])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_says(&sandbox.read(&format!("{out}/slurm/submit.sh")), &["--array=1-2", "'--time=5'", "afterany"]);
    let run = |script: &str, task: &str| {
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .arg(sandbox.path(&format!("{out}/slurm/{script}.sh")))
            .env("SLURM_ARRAY_TASK_ID", task)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    };
    // The gathering job makes up for a task that Slurm killed.
    assert_says(&run("train", "1"), &["2 to train"]);
    assert_says(&run("gather", ""), &["2 in the store, 1 to train"]);
    sandbox.ok("run c.toml");
    assert!(tables(&sandbox.path(out)) == tables(&sandbox.path("results/c")));
}
