//! The config: what to run. Reading it opens no other file.

mod costs;
mod datasets;
mod learners;
mod losses;
mod method;
mod node;
mod noise;
mod rules;
mod validation;

use std::path::{Path, PathBuf};

use demur_report::tables::RuleName;
use serde::Serialize;

pub(crate) use self::costs::SepCosts;
pub(crate) use self::datasets::{DatasetEntry, Location};
pub(crate) use self::learners::LearnerEntry;
pub(crate) use self::losses::LossEntry;
pub(crate) use self::method::Method;
use self::node::{Node, Source};
pub(crate) use self::rules::{RuleSource, Rules};
pub(crate) use self::validation::{SplitKind, Validation};
use crate::Error;
use crate::experiment::Extensions;
use crate::experiment::noise::Noise;

/// An experiment's description, checked as far as it can be without the data. docs/configs.md lists its keys.
///
/// It serialises to its resolved form, with every default filled in.
#[derive(Clone, Debug, Serialize)]
pub struct Config {
    pub(crate) path: PathBuf,
    pub(crate) seed: u64,
    pub(crate) datasets: Vec<DatasetEntry>,
    pub(crate) learners: Vec<LearnerEntry>,
    pub(crate) losses: Vec<LossEntry>,
    #[serde(flatten)]
    pub(crate) rules: Rules,
    pub(crate) noise: Vec<Noise>,
    pub(crate) validation: Validation,
    pub(crate) report: Report,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Report {
    title: Option<String>,
    layout: &'static str,
    pub(crate) figures: bool,
    /// The report has its own default, by the layout.
    #[serde(skip_serializing_if = "Option::is_none")]
    bands: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    control: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<String>,
}

impl Config {
    /// A commented config that runs as it is.
    pub const STARTER: &str = include_str!("../starter.toml");

    /// Reads a config file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&demur_data::read_text(&path)?, path)
    }

    /// Reads a config's text. Its paths are taken to start from the folder of `path`, which errors name too.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse_with(text, path, Extensions::default())
    }

    /// [`Self::parse`], with the caller's own learners, rules, penalties and losses beside the config's.
    pub fn parse_with(text: &str, path: impl AsRef<Path>, extensions: Extensions) -> Result<Self, Error> {
        let source = Source { path: path.as_ref(), text };
        let document = source.parse()?;
        let root = Node { source: &source, key: "", value: &document }.only(&TOP_KEYS)?;
        misplaced_keys(root)?;

        let datasets = datasets::read(root.require("datasets", "[\"demo\"]")?)?;
        let noise = root.read("noise", noise::read)?.unwrap_or(vec![Noise::None]);
        let validation = validation::read(root, &datasets)?;
        let seed = |seed: Node| seed.deserialize().map_err(|_| seed.expected("a whole number, 0 or more"));
        let seed = root.read("seed", seed)?.unwrap_or(0);
        let learners = learners::read(root, &extensions.estimators, &datasets, &noise)?;
        let has_one_setting = noise.len() == 1 && validation.train_share.len() <= 1;
        let rules = Rules::read(root, &extensions, &learners, has_one_setting)?;
        let losses = losses::read(root, &extensions)?;
        let (path, report) = (source.path.into(), report(root, &learners, &rules)?);
        Ok(Self { path, seed, datasets, learners, losses, rules, noise, validation, report })
    }

    /// The config's own file, and the tables that it names by path.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let data = self.datasets.iter().flat_map(|entry| match &entry.location {
            Location::Path { path, test } => [Some(path), test.as_ref(), entry.options.fold_file.as_ref()],
            _ => [None, None, entry.options.fold_file.as_ref()],
        });
        let ready = self.learners.iter().map(|learner| match &learner.method {
            Method::Ready { path, .. } => Some(path),
            _ => None,
        });
        let costs = self.losses.iter().map(|loss| loss.label_costs.as_ref());
        data.chain(ready).chain(costs).flatten().chain(self.rules.files()).chain([&self.path])
    }

    /// The shares of the training rows that a learner is run at; `None` where there is no learning curve.
    pub(crate) fn train_shares(&self, learner: &LearnerEntry) -> Vec<Option<f64>> {
        match (&self.validation.train_share[..], &learner.method) {
            ([], _) => vec![None],
            // An outside model was trained on the whole folds that a split lists.
            (_, Method::Ready { .. }) => vec![Some(1.0)],
            (shares, _) => shares.iter().copied().map(Some).collect(),
        }
    }
}

const TOP_KEYS: [&str; 9] =
    ["seed", "datasets", "learners", "losses", "penalties", "rules", "noise", "validation", "report"];

/// A line added at the end of a config lands in its last `[section]`, which is easy to miss.
fn misplaced_keys(root: Node) -> Result<(), Error> {
    for section in ["validation", "report"].into_iter().filter_map(|key| root.get(key)) {
        if let Some(entry) = section.entries().find(|entry| TOP_KEYS.contains(&entry.key)) {
            let (key, section) = (entry.key, section.key);
            return Err(
                entry.error(format!("`{key}` stands in [{section}]; move it above the first [section]"))
            );
        }
    }
    Ok(())
}

fn report(root: Node, learners: &[LearnerEntry], rules: &Rules) -> Result<Report, Error> {
    let table = root.section("report", &["title", "layout", "figures", "bands", "control", "width"])?;
    let layouts = ["default", "paper"].map(|name| (name, name));
    let rules = RuleName::penalties().chain([RuleName::Matched, RuleName::Random]).chain(rules.names());
    let names = learners.iter().map(|learner| learner.name.clone()).chain(rules.map(|rule| rule.to_string()));
    let names: Vec<_> = names.collect();
    let controls: Vec<_> = names.iter().map(|name| (name.as_str(), name.as_str())).collect();
    Ok(Report {
        title: table.read("title", Node::name)?,
        layout: table.read("layout", |layout| layout.choice("layout", &layouts))?.unwrap_or("default"),
        figures: table.read("figures", Node::switch)?.unwrap_or(true),
        bands: table.read("bands", Node::switch)?,
        control: table.read("control", |control| control.choice("control", &controls))?.map(str::to_owned),
        width: table.read("width", |width| width.parsed::<demur_report::Width>().and(width.name()))?,
    })
}
