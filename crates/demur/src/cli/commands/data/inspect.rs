use std::path::PathBuf;

use crate::{Event, Observer};
use demur_data::{Dataset, Summary};

use super::{DataFlags, FolderFlag};
use crate::cli::console;
use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;

/// Describe a data set, and warn about what will hurt training
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  demur inspect demo\n  demur inspect tickets.csv --labels last:5 --id ticket --json"
)]
pub(crate) struct Arguments {
    /// A file (ARFF, CSV, Parquet, JSON Lines, xlsx, npy or LIBSVM), a data set's name, or - for standard input
    data: PathBuf,

    /// Write JSON instead
    #[arg(long)]
    json: bool,

    /// Warn about labels that are too rare for this many folds
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,

    #[command(flatten)]
    folder: FolderFlag,

    #[command(flatten)]
    flags: DataFlags,
}

/// The summary, with its warnings worded for the command line.
#[derive(serde::Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    warnings: Vec<String>,
}

pub(super) fn run(
    Arguments { data, json, folds, folder, flags }: Arguments,
    watcher: &Watcher,
) -> Result<()> {
    let dataset = folder.folder().load(&data, &flags.options(), watcher)?;
    watcher.finish();
    let summary = dataset.summary(folds as usize);
    if json {
        let warnings = summary.warnings.iter().map(|warning| watcher.word(&warning.message)).collect();
        console::print_json(&Json { summary: &summary, warnings })?;
    } else {
        console::print(describe(&summary, &dataset))?;
    }
    for warning in &summary.warnings {
        watcher.notify(Event::Warning(warning));
    }
    Ok(())
}

fn describe(summary: &Summary, dataset: &Dataset) -> String {
    let numeric = summary.features - summary.nominal_features - summary.text_features;
    let kinds =
        [(numeric, "numeric"), (summary.nominal_features, "nominal"), (summary.text_features, "text")];
    let mut features = match kinds.iter().find(|(count, _)| *count == summary.features) {
        Some((count, kind)) => format!("{count}, {kind}"),
        None => {
            let present = kinds.iter().filter(|(count, _)| *count > 0);
            let counts = Vec::from_iter(present.map(|(count, kind)| format!("{count} {kind}")));
            format!("{}: {}", summary.features, counts.join(", "))
        }
    };
    if summary.sparse {
        features += &format!("; sparse, {:.2}% filled", 100.0 * summary.filled);
    }
    let rows = match dataset.test_start {
        Some(train) => {
            format!("{}: {train} for training, {} for testing", summary.rows, summary.rows - train)
        }
        None => summary.rows.to_string(),
    };
    let facts = [
        ("data set", format!("{}{}", summary.name, if summary.synthetic { " (synthetic)" } else { "" })),
        ("rows", rows),
        (
            "identifiers",
            summary
                .ids
                .iter()
                .map(|id| if id.is_empty() { "(index)" } else { id })
                .collect::<Vec<_>>()
                .join(", "),
        ),
        ("features", features),
        (
            "missing values",
            if summary.missing_values > 0 { summary.missing_values.to_string() } else { String::new() },
        ),
        ("labels", summary.labels.len().to_string()),
        ("cardinality", format!("{:.3} relevant labels in a row", summary.cardinality)),
        ("density", format!("{:.3}", summary.density)),
        ("label sets", format!("{} distinct", summary.distinct_label_sets)),
    ];
    let facts: Vec<_> = facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| vec![name.into(), value])
        .collect();

    let mut labels = vec![["label", "positives", "share", "missing"].map(String::from).to_vec()];
    labels.extend(summary.labels.iter().map(|label| {
        let share = 100.0 * label.positives as f64 / (summary.rows - label.missing).max(1) as f64;
        vec![
            label.name.clone(),
            label.positives.to_string(),
            format!("{share:.1}%"),
            label.missing.to_string(),
        ]
    }));
    if summary.labels.iter().all(|label| label.missing == 0) {
        labels.iter_mut().for_each(|row| row.truncate(3));
    }
    format!("{}\n\n{}", console::table(&facts, 2), console::table(&labels, 1))
}
