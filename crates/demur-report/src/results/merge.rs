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

    merged.remarks.extend(tell_apart(
        &mut parts,
        "hold different data under one name",
        |part| part.runs[0].record.datasets.iter().map(|it| (it.name.clone(), it.checksum.clone())).collect(),
        |a, b| a != b,
        |part, rename| {
            part.runs[0].record.datasets.iter_mut().for_each(|dataset| rename(&mut dataset.name));
            part.settings_mut().for_each(|setting| rename(&mut setting.dataset));
        },
    ));
    merged.remarks.extend(tell_apart(
        &mut parts,
        "mean different losses by one name",
        |part| part.outcomes.iter().map(|it| (it.loss.loss.clone(), it.loss.clone())).collect(),
        |a, b| !a.is_same(b),
        |part, rename| part.outcomes.iter_mut().for_each(|outcome| rename(&mut outcome.loss.loss)),
    ));
    merged.remarks.extend(tell_apart(
        &mut parts,
        "ran the same learner on the same data",
        |part| part.settings().map(|it| (it.learner.clone(), (it.task(), it.share()))).collect(),
        |a, b| a == b,
        |part, rename| part.settings_mut().for_each(|setting| rename(&mut setting.learner)),
    ));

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
}

/// Adds its folder's name to each name under which a run has something that clashes with another run's. `identities`
/// gives a run's names, each with what it stands for, and `visit_names` goes through every use of such a name.
fn tell_apart<T: PartialEq>(
    parts: &mut [Results],
    reason: &str,
    identities: impl Fn(&Results) -> Vec<(String, T)>,
    clash: fn(&T, &T) -> bool,
    visit_names: impl Fn(&mut Results, &dyn Fn(&mut String)),
) -> Option<String> {
    let (mut earlier, mut clashes) = (Vec::<(String, T)>::new(), Vec::new());
    for own in parts.iter().map(identities).map(distinct) {
        let has_clash =
            |(name, a): &&(String, T)| earlier.iter().any(|(other, b)| name == other && clash(a, b));
        clashes.extend(own.iter().filter(has_clash).map(|(name, _)| name.clone()));
        earlier.extend(own);
    }
    for part in parts {
        let folder = part.runs[0].name.clone();
        visit_names(part, &|name| name.extend(clashes.contains(name).then(|| format!(" [{folder}]"))));
    }
    let names = (!clashes.is_empty()).then(|| list(distinct(clashes)))?;
    Some(format!(
        "Several runs {reason} ({names}). Each keeps its own results, with its folder's name in brackets."
    ))
}

/// The fewest last parts of the folders' paths that tell them all apart.
fn short_names(folders: &[PathBuf]) -> Result<Vec<String>, Error> {
    let mut paths: Vec<Vec<String>> = vec![];
    for folder in folders {
        let path = folder.canonicalize().map_err(|error| Error::not_a_run(folder, error))?;
        let parts = path.iter().map(|part| part.to_string_lossy().into_owned()).collect();
        if paths.contains(&parts) {
            return Err(Error::new(format!("{} is named twice; name each run once", folder.display())));
        }
        paths.push(parts);
    }
    let longest = paths.iter().map(Vec::len).max().unwrap_or(0);
    let ends = |length: usize| {
        paths.iter().map(|path| path[path.len().saturating_sub(length)..].join("/")).collect()
    };
    let names = (1..=longest).map(ends).find(|names: &Vec<String>| distinct(names).len() == names.len());
    names.ok_or_else(|| Error::new("there is nothing to report on: name the folder of at least one run"))
}
