//! The config: what to run. Reading it opens no other file.

mod costs;
mod datasets;
mod learners;
mod losses;
mod method;
mod node;
mod noise;

use std::path::{Path, PathBuf};

use demur_core::Split;
use demur_decide::PenaltyKind;
use serde::Serialize;

pub(crate) use self::costs::SepCosts;
pub(crate) use self::datasets::{DatasetEntry, Location};
pub(crate) use self::learners::LearnerEntry;
pub(crate) use self::losses::LossEntry;
pub(crate) use self::method::Method;
pub(crate) use self::node::Place;
use self::node::{Node, Source};
use crate::Error;
use crate::noise::Noise;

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
    pub(crate) penalties: Vec<PenaltyKind>,
    pub(crate) caps: Vec<usize>,
    pub(crate) noise: Vec<Noise>,
    pub(crate) validation: Validation,
    report: Report,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Validation {
    pub(crate) folds: usize,
    pub(crate) repeats: usize,
    pub(crate) split: Split,
    /// Where the number of folds is given, if it is.
    #[serde(skip)]
    pub(crate) place: Option<Place>,
}

#[derive(Clone, Debug, Serialize)]
struct Report {
    title: Option<String>,
    layout: &'static str,
    figures: bool,
    /// The report has its own default, by the layout.
    #[serde(skip_serializing_if = "Option::is_none")]
    bands: Option<bool>,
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
        let source = Source { path: path.as_ref(), text };
        let document = source.parse()?;
        let root = Node { source: &source, key: "", value: &document }.only(&TOP_KEYS)?;
        misplaced_keys(root)?;

        let datasets = datasets::read(root.require("datasets", "[\"demo\"]")?)?;
        let noise = root.read("noise", noise::read)?.unwrap_or(vec![Noise::None]);
        let (penalties, caps) = losses::penalties(root.get("penalties"))?;
        let seed = root.read("seed", |seed| {
            seed.deserialize().map_err(|_| seed.expected("a whole number, 0 or more"))
        })?;
        Ok(Self {
            path: source.path.into(),
            seed: seed.unwrap_or(0),
            learners: learners::read(root.require("learners", "[\"br+lr\"]")?, &datasets, &noise)?,
            losses: root.read("losses", losses::read)?.unwrap_or_else(|| losses::papers(root.place())),
            validation: validation(root)?,
            report: report(root)?,
            datasets,
            penalties,
            caps,
            noise,
        })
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
        data.chain(ready).chain(costs).flatten().chain([&self.path])
    }

    /// Whether the report should have figures.
    pub fn draws_figures(&self) -> bool {
        self.report.figures
    }
}

const TOP_KEYS: [&str; 8] =
    ["seed", "datasets", "learners", "losses", "penalties", "noise", "validation", "report"];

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

fn validation(root: Node) -> Result<Validation, Error> {
    let Some(table) = root.read("validation", |table| table.only(&["folds", "repeats", "split"]))? else {
        return Ok(Validation { folds: 10, repeats: 1, split: Split::Shuffled, place: None });
    };
    let splits = [
        ("shuffled", Split::Shuffled),
        ("stratified", Split::Stratified),
        ("interleaved", Split::Interleaved),
    ];
    let validation = Validation {
        folds: table.read("folds", |folds| folds.whole(2..=1_000_000))?.unwrap_or(10),
        repeats: table.read("repeats", |repeats| repeats.whole(1..=1000))?.unwrap_or(1),
        split: table.read("split", |split| split.choice("split", &splits))?.unwrap_or(Split::Shuffled),
        place: table.get("folds").map(Node::place),
    };
    match table.get("repeats") {
        Some(repeats) if validation.repeats > 1 && validation.split == Split::Interleaved => Err(repeats
            .error(
                "every repeat of an interleaved split has the same folds; use \"shuffled\", or one repeat",
            )),
        _ => Ok(validation),
    }
}

fn report(root: Node) -> Result<Report, Error> {
    let Some(table) = root.read("report", |table| table.only(&["title", "layout", "figures", "bands"]))?
    else {
        return Ok(Report { title: None, layout: "default", figures: true, bands: None });
    };
    let layouts = ["default", "paper"].map(|name| (name, name));
    Ok(Report {
        title: table.read("title", Node::name)?,
        layout: table.read("layout", |layout| layout.choice("layout", &layouts))?.unwrap_or("default"),
        figures: table.read("figures", Node::switch)?.unwrap_or(true),
        bands: table.read("bands", Node::switch)?,
    })
}
