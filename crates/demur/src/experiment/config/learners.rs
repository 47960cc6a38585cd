//! The `learners` list, with its grids written out.

use std::path::PathBuf;
use std::sync::Arc;

use demur_learn::credal::Strategy;
use serde::Serialize;

use super::DatasetEntry;
use super::method::{Method, file_key};
use super::node::{Node, Place};
use crate::Error;
use crate::experiment::EstimatorEntry;
use crate::experiment::estimator::SerialEstimator;
use crate::experiment::noise::Noise;
use crate::model::{LearnerOptions, Setting, Value, combinations};

const MAX_LEARNERS: usize = 10_000;
/// In the name of an outside model's or rule's file, this stands for each data set's name.
pub(super) const DATASET: &str = "{dataset}";
const NO_CALIBRATOR: &str = "a calibrator would replace the label sets with its own; leave out `calibrate`";

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LearnerEntry {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) method: Method,
    /// For images, estimators and ready probabilities, the calibrator to fit on the other folds.
    #[serde(rename = "calibrate", skip_serializing_if = "Option::is_none")]
    pub(crate) cross_fit: Option<demur_decide::calibrate::Method>,
    /// The name of the grid that this learner is one point of.
    #[serde(skip_serializing_if = "Option::is_none")]
    grid: Option<String>,
    pub(crate) datasets: Vec<String>,
    #[serde(skip)]
    pub(crate) place: Place,
}

/// The config's learners, and after them the caller's estimators.
pub(super) fn read(
    root: Node,
    estimators: Vec<EstimatorEntry>,
    datasets: &[DatasetEntry],
    noise: &[Noise],
) -> Result<Vec<LearnerEntry>, Error> {
    let mut entries = Vec::new();
    if estimators.is_empty() || root.get("learners").is_some() {
        entries = listed(root.require("learners", "[\"br+lr\"]")?, datasets, noise)?;
    }
    let lock = Arc::default();
    for entry in estimators {
        let (name, calibrate) = (entry.name.clone(), entry.calibrate);
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(Error::invalid(format!("{name:?} is no name for a learner; give one line of text")));
        }
        if entries.iter().any(|earlier| earlier.name == name) {
            return Err(Error::invalid(format!("two learners are named {name:?}; rename one")));
        }
        let method = Method::Estimator(SerialEstimator { entry, lock: Arc::clone(&lock) });
        let suited = datasets.iter().filter(|dataset| suits(&method, dataset));
        let datasets: Vec<String> = suited.map(|dataset| dataset.name.clone()).collect();
        if datasets.is_empty() {
            return Err(Error::invalid(format!("{name:?} has no data set: an estimator takes no images")));
        }
        let cross_fit = calibrate.filter(|&method| method != demur_decide::calibrate::Method::None);
        if cross_fit.is_some() && method.gives_sets() {
            return Err(Error::invalid(format!("{name:?}: {NO_CALIBRATOR}")));
        }
        entries.push(LearnerEntry { name, method, cross_fit, grid: None, datasets, place: root.place() });
    }
    match datasets.iter().find(|dataset| !entries.iter().any(|entry| entry.datasets.contains(&dataset.name)))
    {
        Some(idle) => Err(idle
            .place
            .error(format!("no learner runs on {:?}; add one, or remove the data set", idle.name))),
        None => Ok(entries),
    }
}

fn listed(list: Node, datasets: &[DatasetEntry], noise: &[Noise]) -> Result<Vec<LearnerEntry>, Error> {
    let mut entries: Vec<LearnerEntry> = Vec::new();
    list.each(|node| {
        for mut entry in variants(node, noise)? {
            entry.datasets = datasets_of(node, &entry.method, datasets)?;
            for entry in one_for_each_file(node, entry)? {
                if entries.iter().any(|earlier| names_collide(earlier, &entry)) {
                    let name = &entry.name;
                    return Err(node.error(format!(
                        "two learners are named {name:?}; remove one, or give it a `name` of its own"
                    )));
                }
                entries.push(entry);
            }
            if entries.len() > MAX_LEARNERS {
                return Err(
                    node.error(format!("there are more than {MAX_LEARNERS} learners; shorten the grids"))
                );
            }
        }
        Ok(())
    })?;
    Ok(entries)
}

/// An outside model has one file for each data set and noise setting, and may keep its name across them.
fn names_collide(a: &LearnerEntry, b: &LearnerEntry) -> bool {
    let apart = match (&a.method, &b.method) {
        (Method::Ready { noise, .. }, other @ Method::Ready { .. }) => {
            !other.runs_under(*noise) || !a.datasets.iter().any(|name| b.datasets.contains(name))
        }
        _ => false,
    };
    a.name == b.name && !apart
}

fn suits(method: &Method, dataset: &DatasetEntry) -> bool {
    match method {
        Method::Ready { .. } => true,
        Method::Images(_) => dataset.images.is_some(),
        _ => dataset.images.is_none(),
    }
}

/// The data sets that a learner runs on.
fn datasets_of(node: Node, method: &Method, datasets: &[DatasetEntry]) -> Result<Vec<String>, Error> {
    let unsuited = "image data sets go with method = \"cnn\", and the others with the other methods";
    let all: Vec<_> = datasets.iter().map(|dataset| (dataset.name.as_str(), dataset)).collect();
    let chosen = node.read("datasets", |list| {
        list.distinct(|name| match name.choice("data set", &all)? {
            dataset if suits(method, dataset) => Ok(dataset.name.clone()),
            dataset => Err(name.error(format!("this learner cannot run on {:?}: {unsuited}", dataset.name))),
        })
    })?;
    let suited =
        || datasets.iter().filter(|dataset| suits(method, dataset)).map(|dataset| dataset.name.clone());
    let names = chosen.unwrap_or_else(|| suited().collect());
    if names.is_empty() {
        return Err(node.error(format!("this learner has no data set: {unsuited}")));
    }
    Ok(names)
}

/// An outside model as one learner for each data set, with that set's file. Any other learner stays one.
fn one_for_each_file(node: Node, entry: LearnerEntry) -> Result<Vec<LearnerEntry>, Error> {
    let Method::Ready { noise, has_sets, .. } = entry.method else { return Ok(vec![entry]) };
    let key = file_key(has_sets);
    let pattern = node.require(key, "\"FILE\"")?.text()?;
    if entry.datasets.len() > 1 && !pattern.contains(DATASET) {
        return Err(node.error(format!(
            "a file of {key} is for one data set; say which, as in datasets = [{:?}], or write {DATASET} in \
             its name",
            entry.datasets[0]
        )));
    }
    let for_one = |dataset: &String| LearnerEntry {
        method: Method::Ready {
            path: node.source.folder().join(pattern.replace(DATASET, dataset)),
            noise,
            has_sets,
        },
        datasets: vec![dataset.clone()],
        ..entry.clone()
    };
    Ok(entry.datasets.iter().map(for_one).collect())
}

/// The learners that one entry stands for, without their data sets yet.
fn variants(node: Node, noise: &[Noise]) -> Result<Vec<LearnerEntry>, Error> {
    let mut given = if node.is_table() { node.read("name", Node::name)? } else { Some(node.name()?) };
    let family = Family::of(node, given.as_deref(), noise)?;
    if let (Family::Ready(Method::Ready { path, .. }), None) = (&family, &given) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace(DATASET, "");
        given = Some(stem.trim_matches(['-', '_', '.', ' ']).to_owned()).filter(|name| !name.is_empty());
    }

    let points = grid(node, family.keys_outside_grid())?;
    let is_grid = points.len() > 1;
    let mut entries = Vec::new();
    for point in points {
        let mut cross_fit = None;
        let (short, method) = match &family {
            Family::Tabular { start, .. } => tabular(node, start.as_ref(), &point)?,
            Family::Images => {
                cross_fit = calibrator(&point)?;
                ("cnn", image_learner(node, &point)?)
            }
            Family::Ready(method) => {
                cross_fit = calibrator(&point)?;
                ("outside", method.clone())
            }
        };
        // Without a name, all that the entry sets is_in_name it from others.
        let is_in_name = |choice: &Choice| match given {
            Some(_) => choice.varies,
            None => !["method", "base"].contains(&choice.node.key),
        };
        let stem = given.as_deref().unwrap_or(short);
        let mut name = stem.to_owned();
        for choice in point.iter().filter(|choice| is_in_name(choice)) {
            name += &format!(" {}={}", choice.node.key, choice.value);
        }
        let grid = is_grid.then(|| stem.to_owned());
        entries.push(LearnerEntry {
            name,
            method,
            cross_fit,
            grid,
            datasets: Vec::new(),
            place: node.place(),
        });
    }
    Ok(entries)
}

/// Which kind of learner an entry is, which decides what its other keys mean.
enum Family {
    Tabular {
        /// The learner that its name stands for, if it is one of demur's.
        start: Option<LearnerOptions>,
        is_credal: bool,
    },
    Images,
    Ready(Method),
}

impl Family {
    fn of(node: Node, name: Option<&str>, noise: &[Noise]) -> Result<Self, Error> {
        for has_sets in [false, true] {
            if let Some(file) = node.get(file_key(has_sets)) {
                return Ok(Self::Ready(ready(node, file.path()?, has_sets, noise)?));
            }
        }
        let method = node.get("method");
        if method.map_or(name, |method| method.text().ok()) == Some("cnn") {
            return Ok(Self::Images);
        }
        let start = match name.map(LearnerOptions::named) {
            Some(Err(error)) if method.is_none() => {
                let advice = if node.is_table() {
                    ". With a name of your own, add `method` (br, ecc or credal)"
                } else {
                    ""
                };
                return Err(node.error(format!("{error}{advice}")));
            }
            named => named.and_then(Result::ok),
        };
        let is_credal = match method {
            Some(method) => method.text().is_ok_and(|text| text.eq_ignore_ascii_case("credal")),
            None => start.as_ref().is_some_and(LearnerOptions::is_credal),
        };
        Ok(Self::Tabular { start, is_credal })
    }

    fn keys_outside_grid(&self) -> &'static [&'static str] {
        match self {
            Self::Tabular { is_credal: false, .. } => &["name", "datasets"],
            Self::Tabular { is_credal: true, .. } => &["name", "datasets", "s", "strategy"],
            Self::Images => &["name", "datasets", "method"],
            Self::Ready(_) => &["name", "datasets", "probabilities", "samples", "noise"],
        }
    }
}

/// One option's value at one point of a grid.
#[derive(Clone)]
struct Choice<'a> {
    node: Node<'a>,
    value: Value,
    varies: bool,
}

fn grid<'a>(table: Node<'a>, apart: &[&str]) -> Result<Vec<Vec<Choice<'a>>>, Error> {
    let (mut lists, mut points) = (Vec::new(), 1);
    for option in table.entries().filter(|entry| !apart.contains(&entry.key)) {
        let values = if option.key == "select" {
            // Its lists are for the inner folds to choose from, and make no grid.
            vec![Choice { node: option, value: option.lists()?, varies: false }]
        } else {
            let varies = option.distinct(Node::scalar)?.len() > 1;
            option.each(|node| Ok(Choice { node, value: node.scalar()?, varies }))?
        };
        points *= values.len();
        if points > MAX_LEARNERS {
            return Err(
                option.error(format!("this grid has more than {MAX_LEARNERS} points; shorten its lists"))
            );
        }
        lists.push(values);
    }
    Ok(combinations(&lists))
}

fn tabular(
    node: Node,
    start: Option<&LearnerOptions>,
    point: &[Choice],
) -> Result<(&'static str, Method), Error> {
    let mut settings = Vec::new();
    for Choice { node, value, .. } in point {
        settings.push(Setting::parse(node.key, value).map_err(|error| node.error(error))?);
    }
    let at_its_line = |key: &str, message| match settings.iter().position(|setting| setting.key() == key) {
        Some(position) => point[position].node.error(message),
        None => node.error(message),
    };
    let options = start.cloned().unwrap_or_default().set_or_else(&settings, at_its_line)?;
    let name = options.name();
    if let Some(start) = start.filter(|start| start.name() != name) {
        return Err(node.error(format!(
            "this learner is named {}, but its options make it {name}; rename it",
            start.name()
        )));
    }
    if !options.is_credal() {
        return Ok((name, Method::Probabilistic(options)));
    }
    let one_s = |s: Node| {
        let value = s.deserialize().map_err(|_| s.expected("a number"))?;
        demur_learn::credal::CredalChain::check_s(value).map(|()| value).map_err(|error| s.error(error))
    };
    let one_strategy = |name: Node| name.text()?.parse().map_err(|error| name.error(error));
    let s = node.read("s", |list| list.distinct(one_s))?.unwrap_or(vec![2.0, 2.5, 3.0, 3.5, 4.0, 4.5]);
    let strategies = node.read("strategy", |list| list.distinct(one_strategy))?;
    let strategies = strategies.unwrap_or(vec![Strategy::Branching, Strategy::Marginal]);
    Ok((name, Method::Credal { options, s, strategies }))
}

fn image_learner(node: Node, point: &[Choice]) -> Result<Method, Error> {
    let mut options = demur_vision::Options::default();
    for Choice { node, value, .. } in point.iter().filter(|choice| choice.node.key != "calibrate") {
        options.set(node.key, &value.to_string()).map_err(|error| node.error(error))?;
    }
    options.relative_to(node.source.folder());
    Ok(Method::Images(options))
}

fn calibrator(point: &[Choice]) -> Result<Option<demur_decide::calibrate::Method>, Error> {
    let Some(choice) = point.iter().find(|choice| choice.node.key == "calibrate") else { return Ok(None) };
    let method = choice.value.to_string().parse().map_err(|error| choice.node.error(error))?;
    Ok(Some(method).filter(|&method| method != demur_decide::calibrate::Method::None))
}

fn ready(node: Node, path: PathBuf, has_sets: bool, settings: &[Noise]) -> Result<Method, Error> {
    node.only(&["name", file_key(has_sets), "datasets", "noise", "calibrate"])?;
    if let Some(calibrate) = node.get("calibrate").filter(|_| has_sets) {
        return Err(calibrate.error(NO_CALIBRATOR));
    }
    let noise = match node.read("noise", super::noise::read)?.as_deref().unwrap_or(&[Noise::None]) {
        &[noise] if settings.contains(&noise) => noise,
        _ => {
            return Err(node.error(
                "say under which one of the config's noise settings this model was trained, with `noise`",
            ));
        }
    };
    Ok(Method::Ready { path, noise, has_sets })
}
