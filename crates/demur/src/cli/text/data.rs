//! What `demur inspect` and `demur data list` print.

use demur_data::{DataFolder, Summary, Synthetic};
use indicatif::HumanBytes;

use super::layout::{strings, table};

/// `test_start` is the first row of any test file.
pub(crate) fn inspected(summary: &Summary, test_start: Option<usize>) -> String {
    let Summary { name, rows, features, nominal_features, text_features, missing_values, .. } = summary;
    let numeric = features - nominal_features - text_features;
    let mut kinds = vec![(numeric, "numeric"), (*nominal_features, "nominal"), (*text_features, "text")];
    kinds.retain(|&(count, _)| count > 0);
    let counts = Vec::from_iter(kinds.iter().map(|(count, kind)| format!("{count} {kind}")));
    let mut features = match kinds[..] {
        [] => "0".into(),
        [(count, kind)] => format!("{count}, {kind}"),
        _ => format!("{features}: {}", counts.join(", ")),
    };
    if summary.sparse {
        features += &format!("; sparse, {:.2}% filled", 100.0 * summary.filled);
    }
    let split = test_start.map(|train| format!("{rows}: {train} for training, {} for testing", rows - train));
    let ids = Vec::from_iter(summary.ids.iter().map(|id| if id.is_empty() { "(index)" } else { id }));
    let missing = if *missing_values > 0 { missing_values.to_string() } else { String::new() };
    let mut facts = vec![
        strings(["data set", &format!("{name}{}", if summary.synthetic { " (synthetic)" } else { "" })]),
        strings(["rows", &split.unwrap_or(rows.to_string())]),
        strings(["identifiers", &ids.join(", ")]),
        strings(["features", &features]),
        strings(["missing values", &missing]),
        strings(["labels", &summary.labels.len().to_string()]),
        strings(["cardinality", &format!("{:.3} relevant labels in a row", summary.cardinality)]),
        strings(["density", &format!("{:.3}", summary.density)]),
        strings(["label sets", &format!("{} distinct", summary.distinct_label_sets)]),
    ];
    facts.retain(|fact| !fact[1].is_empty());

    let mut labels = vec![strings(["label", "positives", "share", "missing"])];
    for label in &summary.labels {
        let share = format!("{:.1}%", 100.0 * label.positives as f64 / (rows - label.missing).max(1) as f64);
        labels.push(vec![label.name.clone(), label.positives.to_string(), share, label.missing.to_string()]);
    }
    if summary.labels.iter().all(|label| label.missing == 0) {
        labels.iter_mut().for_each(|row| row.truncate(3));
    }
    format!("{}\n\n{}", table(&facts, 2), table(&labels, 1))
}

pub(crate) fn catalogue(folder: &DataFolder) -> String {
    let demo = Synthetic::default();
    let mut rows = vec![
        strings(["name", "here", "credit", "rows", "features", "labels", "size"]),
        [strings(["demo", "yes", "synthetic, built in"]), strings([demo.rows, demo.features, demo.labels])]
            .concat(),
    ];
    for set in demur_data::catalogue() {
        let about = strings([set.name, if folder.has(set.name) { "yes" } else { "no" }, set.citation]);
        let size = strings(set.bytes().map(HumanBytes));
        rows.push([about, strings([set.rows, set.features, set.labels]), size].concat());
    }
    table(&rows, 3)
}
