//! Joins several runs. What shares a name without being the same thing gets its folder's name added.

use std::path::PathBuf;

use super::{Results, Setting};
use crate::Error;
use crate::words::{distinct, list, percent};

/// Every setting in the results. It is a macro so that the other fields can be borrowed meanwhile.
macro_rules! settings_mut {
    ($results:expr) => {
        ($results.outcomes.iter_mut().map(|outcome| &mut outcome.setting))
            .chain($results.calibrations.iter_mut().map(|calibration| &mut calibration.setting))
            .chain($results.measured.iter_mut().map(|measured| &mut measured.setting))
            .chain($results.credal.iter_mut().map(|curve| &mut curve.setting))
    };
}

impl Results {
    pub(crate) fn read(folders: &[PathBuf]) -> Result<Self, Error> {
        let names = short_names(folders)?;
        let parts = folders.iter().zip(names).map(|(folder, name)| Self::read_folder(folder, name));
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        let mut merged = Self::default();

        let datasets = clashes(&parts, |a, b| {
            let pairs = a.runs[0]
                .record
                .datasets
                .iter()
                .flat_map(|x| b.runs[0].record.datasets.iter().map(move |y| (x, y)));
            pairs
                .filter(|(x, y)| x.name == y.name && x.checksum != y.checksum)
                .map(|(x, _)| x.name.clone())
                .collect()
        });
        merged.tell_apart(&mut parts, &datasets, "hold different data under one name", |part| {
            let described = part.runs[0].record.datasets.iter_mut().map(|dataset| &mut dataset.name);
            settings_mut!(part).map(|setting| &mut setting.dataset).chain(described).collect()
        });

        let losses = clashes(&parts, |a, b| {
            let others = distinct(b.outcomes.iter().map(|outcome| &outcome.loss));
            let differs =
                |loss: &&super::Loss| others.iter().any(|other| other.name == loss.name && other != loss);
            a.outcomes
                .iter()
                .map(|outcome| &outcome.loss)
                .filter(differs)
                .map(|loss| loss.name.clone())
                .collect()
        });
        merged.tell_apart(&mut parts, &losses, "mean different losses by one name", |part| {
            part.outcomes.iter_mut().map(|outcome| &mut outcome.loss.name).collect()
        });

        let learners = clashes(&parts, |a, b| {
            let others = distinct(b.settings());
            a.settings()
                .filter(|setting| others.contains(setting))
                .map(|setting| setting.learner.clone())
                .collect()
        });
        merged.tell_apart(&mut parts, &learners, "ran the same learner on the same data", |part| {
            settings_mut!(part).map(|setting| &mut setting.learner).collect()
        });

        for mut part in parts {
            part.mark_synthetic();
            merged.runs.extend(part.runs);
            merged.remarks.extend(part.remarks);
            merged.outcomes.extend(part.outcomes);
            merged.calibrations.extend(part.calibrations);
            merged.measured.extend(part.measured);
            merged.credal.extend(part.credal);
        }
        merged.set_aside_smaller_shares();
        Ok(merged)
    }

    /// Keeps each learner's largest share of the training rows for every section but the learning curves.
    fn set_aside_smaller_shares(&mut self) {
        let all: Vec<Setting> = distinct(self.settings()).into_iter().cloned().collect();
        let is_smaller = |setting: &Setting| {
            all.iter()
                .any(|other| other.differs_only_in_share(setting) && other.train_share > setting.train_share)
        };
        self.on_less_data = self.outcomes.extract_if(.., |outcome| is_smaller(&outcome.setting)).collect();
        self.calibrations.retain(|calibration| !is_smaller(&calibration.setting));
        self.measured.retain(|measured| !is_smaller(&measured.setting));
        self.credal.retain(|curve| !is_smaller(&curve.setting));
        let shares = distinct(self.settings().map(|setting| setting.train_share));
        if shares.iter().any(|&share| share < 1.0) {
            let shares = list(shares.into_iter().map(percent));
            self.remarks.push(format!("Outside the learning curves, each learner is shown at its largest share of the training rows: {shares}."));
        }
    }

    /// Figures and tables travel without the page, so each of them calls synthetic data by that name.
    fn mark_synthetic(&mut self) {
        for setting in settings_mut!(self) {
            let datasets = &self.runs[0].record.datasets;
            if datasets.iter().any(|dataset| dataset.synthetic && dataset.name == setting.dataset) {
                setting.dataset += " (synthetic)";
            }
        }
    }

    fn tell_apart(
        &mut self,
        parts: &mut [Self],
        clashes: &[String],
        reason: &str,
        names: impl Fn(&mut Self) -> Vec<&mut String>,
    ) {
        for part in parts {
            let folder = part.runs[0].name.clone();
            for name in names(part).into_iter().filter(|name| clashes.contains(name)) {
                *name = format!("{name} [{folder}]");
            }
        }
        if !clashes.is_empty() {
            self.remarks.push(format!(
                "Several runs {reason} ({}). Each keeps its own results, with its folder's name in brackets.",
                list(clashes)
            ));
        }
    }
}

/// The names that clash between any two runs.
fn clashes(parts: &[Results], between: impl Fn(&Results, &Results) -> Vec<String>) -> Vec<String> {
    let pairs = parts.iter().enumerate().flat_map(|(at, a)| parts[at + 1..].iter().map(move |b| (a, b)));
    distinct(pairs.flat_map(|(a, b)| between(a, b)))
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
