//! Joins several runs. What shares a name without being the same thing gets its folder's name added.

use std::path::PathBuf;

use super::model::Results;
use super::read::read_folder;
use crate::Error;
use crate::tables::SettingKey;
use crate::words::{distinct, list, percent};

pub(crate) fn read_folders(folders: &[PathBuf]) -> Result<Results, Error> {
    let parts = folders.iter().zip(short_names(folders)?).map(|(folder, name)| read_folder(folder, name));
    let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
    let mut merged = Results::default();

    let datasets = clashes(
        &parts,
        |part| part.runs[0].record.datasets.iter().collect(),
        |a, b| (a.name == b.name && a.checksum != b.checksum).then_some(&a.name),
    );
    merged.tell_apart(&mut parts, &datasets, "hold different data under one name", |part, rename| {
        part.runs[0].record.datasets.iter_mut().for_each(|dataset| rename(&mut dataset.name));
        part.settings_mut().for_each(|setting| rename(&mut setting.dataset));
    });
    let losses = clashes(
        &parts,
        |part| distinct(part.outcomes.iter().map(|outcome| &outcome.loss)),
        |a, b| (a.loss == b.loss && !a.is_same(b)).then_some(&a.loss),
    );
    merged.tell_apart(&mut parts, &losses, "mean different losses by one name", |part, rename| {
        part.outcomes.iter_mut().for_each(|outcome| rename(&mut outcome.loss.loss));
    });
    let learners = clashes(
        &parts,
        |part| distinct(part.settings()),
        |a, b| (a.title() == b.title() && a.share() == b.share()).then_some(&a.learner),
    );
    merged.tell_apart(&mut parts, &learners, "ran the same learner on the same data", |part, rename| {
        part.settings_mut().for_each(|setting| rename(&mut setting.learner));
    });

    for mut part in parts {
        // Figures and tables travel without the page, so each of them calls synthetic data by that name.
        let synthetic = part.runs[0].record.datasets.iter().filter(|dataset| dataset.synthetic);
        let synthetic: Vec<_> = synthetic.map(|dataset| dataset.name.clone()).collect();
        for setting in part.settings_mut().filter(|setting| synthetic.contains(&setting.dataset)) {
            setting.dataset += " (synthetic)";
        }
        merged.others.extend(part.others);
        merged.runs.extend(part.runs);
        merged.remarks.extend(part.remarks);
        merged.outcomes.extend(part.outcomes);
        merged.calibrations.extend(part.calibrations);
        merged.metrics.extend(part.metrics);
        merged.credal.extend(part.credal);
    }
    merged.others = distinct(merged.others);
    merged.outcomes.iter_mut().for_each(|outcome| outcome.others.clone_from(&merged.others));
    merged.set_aside_smaller_shares();
    Ok(merged)
}

impl Results {
    fn settings_mut(&mut self) -> impl Iterator<Item = &mut SettingKey> {
        (self.outcomes.iter_mut().map(|outcome| &mut outcome.setting))
            .chain(self.calibrations.iter_mut().map(|calibration| &mut calibration.setting))
            .chain(self.metrics.iter_mut().map(|row| &mut row.setting))
            .chain(self.credal.iter_mut().map(|curve| &mut curve.setting))
    }

    /// Keeps each learner's largest share of the training rows for every section but the learning curves.
    fn set_aside_smaller_shares(&mut self) {
        let all: Vec<SettingKey> = distinct(self.settings()).into_iter().cloned().collect();
        let is_smaller = |own: &SettingKey| {
            all.iter().any(|other| other.share() > own.share() && other.title() == own.title())
        };
        self.on_less_data = self.outcomes.extract_if(.., |outcome| is_smaller(&outcome.setting)).collect();
        self.calibrations.retain(|calibration| !is_smaller(&calibration.setting));
        self.metrics.retain(|row| !is_smaller(&row.setting));
        self.credal.retain(|curve| !is_smaller(&curve.setting));
        let shares = distinct(self.settings().map(SettingKey::share));
        if shares.iter().any(|&share| share < 1.0) {
            self.remarks.push(format!(
                "Outside the learning curves, each learner is shown at its largest share of the training rows: {}.",
                list(shares.into_iter().map(percent))
            ));
        }
    }

    fn tell_apart(
        &mut self,
        parts: &mut [Self],
        clashes: &[String],
        reason: &str,
        visit_names: impl Fn(&mut Self, &dyn Fn(&mut String)),
    ) {
        if clashes.is_empty() {
            return;
        }
        for part in parts {
            let folder = part.runs[0].name.clone();
            visit_names(part, &|name| {
                if clashes.contains(name) {
                    *name = format!("{name} [{folder}]");
                }
            });
        }
        self.remarks.push(format!(
            "Several runs {reason} ({}). Each keeps its own results, with its folder's name in brackets.",
            list(clashes)
        ));
    }
}

/// The names under which an item of one run clashes with one of another.
fn clashes<'a, T: 'a>(
    parts: &'a [Results],
    items: impl Fn(&'a Results) -> Vec<&'a T>,
    clash: impl Fn(&'a T, &'a T) -> Option<&'a String>,
) -> Vec<String> {
    let (mut earlier, mut names) = (Vec::new(), Vec::new());
    for own in parts.iter().map(items) {
        for &item in &own {
            names.extend(earlier.iter().filter_map(|&other| clash(other, item)).cloned());
        }
        earlier.extend(own);
    }
    distinct(names)
}

/// The fewest last parts of the folders' paths that tell them all apart.
fn short_names(folders: &[PathBuf]) -> Result<Vec<String>, Error> {
    let mut paths: Vec<Vec<String>> = vec![];
    for folder in folders {
        let not_a_run =
            |error: std::io::Error| Error::NotARun { folder: folder.clone(), problem: error.to_string() };
        let path = folder.canonicalize().map_err(not_a_run)?;
        let parts = path.iter().map(|part| part.to_string_lossy().into_owned()).collect();
        if paths.contains(&parts) {
            return Err(Error::RepeatedFolder(folder.clone()));
        }
        paths.push(parts);
    }
    let longest = paths.iter().map(Vec::len).max().unwrap_or(0);
    let ends = |length: usize| {
        paths.iter().map(|path| path[path.len().saturating_sub(length)..].join("/")).collect()
    };
    (1..=longest)
        .map(ends)
        .find(|names: &Vec<String>| distinct(names).len() == names.len())
        .ok_or(Error::NoFolders)
}
