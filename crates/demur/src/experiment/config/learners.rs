//! The `learners` list, with its grids written out.

use demur_decide::calibrate::Method as Calibrator;
use demur_learn::credal::{CredalChain, Strategy};
use serde::Serialize;

use super::DatasetEntry;
use super::method::Method;
use super::node::{Node, Place};
use crate::Error;
use crate::experiment::EstimatorEntry;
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
    pub(crate) cross_fit: Option<Calibrator>,
    /// The name of the grid that this learner is one point of.
    #[serde(skip_serializing_if = "Option::is_none")]
    grid: Option<String>,
    pub(crate) datasets: Vec<String>,
    #[serde(skip)]
    pub(crate) place: Place,
}

impl LearnerEntry {
    /// A credal chain gives no probabilities, so it takes no loss and no rule.
    pub(crate) fn is_credal(&self) -> bool {
        matches!(self.method, Method::Credal { .. })
    }

    /// An outside model has one file for each data set and noise setting, and may keep its name across them.
    fn collides_with(&self, other: &Self) -> bool {
        let is_apart = matches!((&self.method, &other.method), (Method::Ready { noise, .. }, Method::Ready { .. })
            if !other.method.runs_under(*noise) || self.datasets != other.datasets);
        self.name == other.name && !is_apart
    }
}

/// The config's learners, and after them the caller's estimators.
pub(super) fn read(
    root: Node,
    estimators: &[EstimatorEntry],
    datasets: &[DatasetEntry],
    noise: &[Noise],
) -> Result<Vec<LearnerEntry>, Error> {
    let mut entries: Vec<LearnerEntry> = Vec::new();
    if estimators.is_empty() || root.get("learners").is_some() {
        root.require("learners", "[\"br+lr\"]")?.each(|node| {
            for entry in variants(node, datasets, noise)? {
                if entries.iter().any(|earlier| earlier.collides_with(&entry)) {
                    let hint = "remove one, or give it a `name` of its own";
                    return Err(node.error(format!("two learners are named {:?}; {hint}", entry.name)));
                }
                entries.push(entry);
            }
            check_count(node, entries.len())
        })?;
    }
    for entry in estimators {
        let (name, method) = (entry.name.clone(), Method::Estimator(entry.clone()));
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(Error::invalid(format!("{name:?} is no name for a learner; give one line of text")));
        }
        if entries.iter().any(|earlier| earlier.name == name) {
            return Err(Error::invalid(format!("two learners are named {name:?}; rename one")));
        }
        let datasets = suited(&method, datasets);
        if datasets.is_empty() {
            return Err(Error::invalid(format!("{name:?} has no data set: an estimator takes no images")));
        }
        let cross_fit = entry.calibrate.filter(|&method| method != Calibrator::None);
        if cross_fit.is_some() && method.gives_sets() {
            return Err(Error::invalid(format!("{name:?}: {NO_CALIBRATOR}")));
        }
        entries.push(LearnerEntry { name, method, cross_fit, grid: None, datasets, place: root.place() });
    }
    for DatasetEntry { name, place, .. } in datasets {
        if !entries.iter().any(|entry| entry.datasets.contains(name)) {
            return Err(place.error(format!("no learner runs on {name:?}; add one, or remove the data set")));
        }
    }
    Ok(entries)
}

fn check_count(node: Node, learners: usize) -> Result<(), Error> {
    let fault = || node.error(format!("there are over {MAX_LEARNERS} learners; shorten the grids' lists"));
    (learners <= MAX_LEARNERS).then_some(()).ok_or_else(fault)
}

/// The data sets that a learner can run on.
fn suited(method: &Method, datasets: &[DatasetEntry]) -> Vec<String> {
    let suits = |dataset: &&DatasetEntry| {
        matches!(method, Method::Ready { .. })
            || matches!(method, Method::Images(_)) == dataset.images.is_some()
    };
    datasets.iter().filter(suits).map(|dataset| dataset.name.clone()).collect()
}

/// Those that it does run on.
fn datasets_of(node: Node, method: &Method, datasets: &[DatasetEntry]) -> Result<Vec<String>, Error> {
    let suited = suited(method, datasets);
    let hint = "image data sets go with method = \"cnn\", and the others with the other methods";
    let all: Vec<_> = datasets.iter().map(|dataset| (dataset.name.as_str(), &dataset.name)).collect();
    let one = |item: Node| match item.choice("data set", &all)? {
        name if suited.contains(name) => Ok(name.clone()),
        name => Err(item.error(format!("this learner cannot run on {name:?}: {hint}"))),
    };
    let names = node.read("datasets", |list| list.distinct(one))?.unwrap_or(suited);
    if names.is_empty() {
        Err(node.error(format!("this learner has no data set: {hint}")))
    } else {
        Ok(names)
    }
}

/// The learners that one entry stands for: each point of its grid, and for an outside model each data set's file.
fn variants(node: Node, datasets: &[DatasetEntry], noise: &[Noise]) -> Result<Vec<LearnerEntry>, Error> {
    let mut given = if node.is_table() { node.read("name", Node::name)? } else { Some(node.name()?) };
    let file = node.get("probabilities").or(node.get("samples"));
    let kind = node.get("method").map_or(given.as_deref(), |method| method.text().ok());
    let (is_cnn, is_credal) =
        (kind == Some("cnn"), kind.is_some_and(|kind| kind.eq_ignore_ascii_case("credal")));
    let start = match given.as_deref().filter(|_| file.is_none() && !is_cnn).map(LearnerOptions::named) {
        Some(Err(error)) if node.get("method").is_none() => {
            let hint = ". With a name of your own, add `method` (br, ecc or credal)";
            return Err(node.error(format!("{error}{}", if node.is_table() { hint } else { "" })));
        }
        named => named.and_then(Result::ok),
    };
    let mut outside_grid = vec!["name", "datasets"];
    if let Some(file) = file {
        node.only(&["name", file.key, "datasets", "noise", "calibrate"])?;
        outside_grid.extend([file.key, "noise"]);
        let stem = file.path()?.file_stem().unwrap_or_default().to_string_lossy().replace(DATASET, "");
        given =
            given.or(Some(stem.trim_matches(['-', '_', '.', ' ']).to_owned()).filter(|it| !it.is_empty()));
    } else if is_credal {
        outside_grid.extend(["s", "strategy"]);
    }

    let (points, mut entries) = (grid(node, &outside_grid)?, Vec::new());
    for point in &points {
        let (short, method, cross_fit) = match file {
            Some(file) => ("outside", ready(node, file, noise)?, calibrator(point)?),
            None if is_cnn => ("cnn", image_learner(node, point)?, calibrator(point)?),
            None => tabular(node, start.as_ref(), point).map(|(short, method)| (short, method, None))?,
        };
        // Without a name, all that the entry sets tells it from others.
        let is_in_name = |choice: &&Choice| match given {
            Some(_) => choice.varies,
            None => !["method", "base"].contains(&choice.node.key),
        };
        let stem = given.as_deref().unwrap_or(short);
        let mut name = stem.to_owned();
        name.extend(point.iter().filter(is_in_name).map(|it| format!(" {}={}", it.node.key, it.value)));
        let (grid, datasets) =
            ((points.len() > 1).then(|| stem.to_owned()), datasets_of(node, &method, datasets)?);
        let entry = LearnerEntry { name, method, cross_fit, grid, datasets, place: node.place() };

        let (Some(file), &Method::Ready { noise, has_sets, .. }) = (file, &entry.method) else {
            entries.push(entry);
            continue;
        };
        if entry.datasets.len() > 1 && !file.text()?.contains(DATASET) {
            return Err(node.error(format!(
                "a file of {} is for one data set; say which, as in datasets = [{:?}], or write {DATASET} in its name",
                file.key, entry.datasets[0]
            )));
        }
        for dataset in &entry.datasets {
            let path = node.source.folder().join(file.text()?.replace(DATASET, dataset));
            let method = Method::Ready { path, noise, has_sets };
            entries.push(LearnerEntry { method, datasets: vec![dataset.clone()], ..entry.clone() });
        }
    }
    Ok(entries)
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
        check_count(option, points)?;
        lists.push(values);
    }
    Ok(combinations(&lists))
}

/// `start` is the learner that the entry's name stands for, if it is one of demur's.
fn tabular(
    node: Node,
    start: Option<&LearnerOptions>,
    point: &[Choice],
) -> Result<(&'static str, Method), Error> {
    let parse =
        |Choice { node, value, .. }: &Choice| Setting::parse(node.key, value).map_err(|it| node.error(it));
    let settings: Vec<_> = point.iter().map(parse).collect::<Result<_, _>>()?;
    let at_its_line = |key: &str, message| {
        let at = settings.iter().position(|setting| setting.key() == key);
        at.map_or(node, |at| point[at].node).error(message)
    };
    let options = start.cloned().unwrap_or_default().set_or_else(&settings, at_its_line)?;
    let name = options.name();
    if let Some(given) = start.map(LearnerOptions::name).filter(|&given| given != name) {
        let fault = format!("this learner is named {given}, but its options make it {name}; rename it");
        return Err(node.error(fault));
    }
    if !options.is_credal() {
        return Ok((name, Method::Probabilistic(options)));
    }
    let one_s = |s: Node| {
        let value = s.deserialize().map_err(|_| s.expected("a number"))?;
        CredalChain::check_s(value).map(|()| value).map_err(|error| s.error(error))
    };
    let s = node.read("s", |list| list.distinct(one_s))?.unwrap_or(vec![2.0, 2.5, 3.0, 3.5, 4.0, 4.5]);
    let strategies = node.read("strategy", |list| list.distinct(Node::parsed))?;
    let strategies = strategies.unwrap_or(vec![Strategy::Branching, Strategy::Marginal]);
    Ok((name, Method::Credal { options, s, strategies }))
}

fn image_learner(node: Node, point: &[Choice]) -> Result<Method, Error> {
    let mut options = demur_vision::Options::default();
    let is_option = |choice: &&Choice| !["method", "calibrate"].contains(&choice.node.key);
    for Choice { node, value, .. } in point.iter().filter(is_option) {
        options.set(node.key, &value.to_string()).map_err(|error| node.error(error))?;
    }
    options.relative_to(node.source.folder());
    Ok(Method::Images(options))
}

fn calibrator(point: &[Choice]) -> Result<Option<Calibrator>, Error> {
    let choice = point.iter().find(|choice| choice.node.key == "calibrate");
    Ok(choice.map(|choice| choice.node.parsed()).transpose()?.filter(|&method| method != Calibrator::None))
}

fn ready(node: Node, file: Node, settings: &[Noise]) -> Result<Method, Error> {
    let has_sets = file.key == "samples";
    if let Some(calibrate) = node.get("calibrate").filter(|_| has_sets) {
        return Err(calibrate.error(NO_CALIBRATOR));
    }
    match node.read("noise", super::noise::read)?.as_deref().unwrap_or(&[Noise::None]) {
        &[noise] if settings.contains(&noise) => Ok(Method::Ready { path: file.path()?, noise, has_sets }),
        _ => Err(node.error("with `noise`, say under which of the config's settings this model was trained")),
    }
}
