//! The `learners` list, with its grids written out.

use std::path::PathBuf;

use demur_credal::Strategy;
use demur_model::{LearnerOptions, OptionError, Setting, Value};
use serde::Serialize;

use super::DatasetEntry;
use super::method::Method;
use super::node::{Node, Place};
use crate::Error;
use crate::noise::Noise;

const LARGEST_GRID: usize = 10_000;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LearnerEntry {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) method: Method,
    pub(crate) datasets: Vec<String>,
    #[serde(skip)]
    pub(crate) place: Place,
}

pub(super) fn read(
    list: Node,
    datasets: &[DatasetEntry],
    noise: &[Noise],
) -> Result<Vec<LearnerEntry>, Error> {
    let mut entries: Vec<LearnerEntry> = Vec::new();
    list.each(|node| {
        for (name, method) in variants(node, noise)? {
            let entry =
                LearnerEntry { datasets: scope(node, &method, datasets)?, place: node.place(), name, method };
            if entries.iter().any(|earlier| clash(earlier, &entry)) {
                let name = &entry.name;
                return Err(node.error(format!(
                    "two learners are named {name:?}; remove one, or give it a `name` of its own"
                )));
            }
            entries.push(entry);
        }
        Ok(())
    })?;
    match datasets.iter().find(|dataset| !entries.iter().any(|entry| entry.datasets.contains(&dataset.name)))
    {
        Some(idle) => Err(idle
            .place
            .error(format!("no learner runs on {:?}; add one, or remove the data set", idle.name))),
        None => Ok(entries),
    }
}

/// An outside model has one file for each data set and noise setting, and may keep its name across them.
fn clash(a: &LearnerEntry, b: &LearnerEntry) -> bool {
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
fn scope(node: Node, method: &Method, datasets: &[DatasetEntry]) -> Result<Vec<String>, Error> {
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
    match (chosen.unwrap_or_else(|| suited().collect()), method) {
        (names, _) if names.is_empty() => {
            Err(node.error(format!("this learner has no data set: {unsuited}")))
        }
        (names, Method::Ready { .. }) if names.len() > 1 => Err(node.error(format!(
            "a file of probabilities is for one data set; say which, as in datasets = [{:?}]",
            names[0]
        ))),
        (names, _) => Ok(names),
    }
}

/// The learners that one entry stands for, with their names.
fn variants(node: Node, noise: &[Noise]) -> Result<Vec<(String, Method)>, Error> {
    let given = if node.is_table() { node.read("name", Node::name)? } else { Some(node.name()?) };
    if let Some(file) = node.get("probabilities") {
        return Ok(vec![ready(node, file.path()?, given, noise)?]);
    }
    let images = node.get("method").map_or(given.as_deref(), |method| method.text().ok()) == Some("cnn");
    let start = match (given.as_deref().map(LearnerOptions::named), node.get("method")) {
        (Some(Ok(named)), _) => Some(named),
        (Some(Err(error)), None) if !images => {
            let hint = if node.is_table() {
                ". With a name of your own, add `method` (br, ecc or credal)"
            } else {
                ""
            };
            return Err(node.error(format!("{error}{hint}")));
        }
        _ => None,
    };
    let credal = node.get("method").map_or(start.as_ref().is_some_and(LearnerOptions::is_credal), |method| {
        method.text().is_ok_and(|text| text.eq_ignore_ascii_case("credal"))
    });
    let apart: &[&str] = match (images, credal) {
        (true, _) => &["name", "datasets", "method"],
        (_, true) => &["name", "datasets", "s", "strategy"],
        _ => &["name", "datasets"],
    };

    let variant = |point: Vec<Choice>| {
        let (short, method) =
            if images { ("cnn", network(node, &point)?) } else { tabular(node, start.as_ref(), &point)? };
        // Without a name, all that the entry sets tells it from others.
        let tells = |choice: &Choice| match given {
            Some(_) => choice.varies,
            None => !["method", "base"].contains(&choice.node.key),
        };
        let mut details = String::new();
        for choice in point.iter().filter(|choice| tells(choice)) {
            details += &format!(" {}={}", choice.node.key, choice.value);
        }
        Ok((format!("{}{details}", given.as_deref().unwrap_or(short)), method))
    };
    grid(node, apart)?.into_iter().map(variant).collect()
}

/// One option's value at one point of a grid.
#[derive(Clone)]
struct Choice<'a> {
    node: Node<'a>,
    value: Value,
    varies: bool,
}

fn grid<'a>(table: Node<'a>, apart: &[&str]) -> Result<Vec<Vec<Choice<'a>>>, Error> {
    let mut points = vec![Vec::new()];
    for option in table.entries().filter(|entry| !apart.contains(&entry.key)) {
        let varies = option.distinct(Node::scalar)?.len() > 1;
        let values = option.each(|node| Ok(Choice { node, value: node.scalar()?, varies }))?;
        if points.len() * values.len() > LARGEST_GRID {
            return Err(
                option.error(format!("this grid has more than {LARGEST_GRID} points; shorten its lists"))
            );
        }
        let mut longer = Vec::new();
        for point in &points {
            for value in &values {
                longer.push([&point[..], std::slice::from_ref(value)].concat());
            }
        }
        points = longer;
    }
    Ok(points)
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
    let blame = |error: OptionError| match settings.iter().position(|setting| setting.key() == error.key) {
        Some(culprit) => point[culprit].node.error(error),
        None => node.error(error),
    };
    let options = start.cloned().unwrap_or_default().set(&settings).map_err(blame)?;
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
        demur_credal::Classifier::check(value).map(|()| value).map_err(|error| s.error(error))
    };
    let one_strategy = |name: Node| name.text()?.parse().map_err(|error| name.error(error));
    let s = node.read("s", |list| list.distinct(one_s))?.unwrap_or(vec![2.0, 2.5, 3.0, 3.5, 4.0, 4.5]);
    let strategies = node.read("strategy", |list| list.distinct(one_strategy))?;
    let strategies = strategies.unwrap_or(vec![Strategy::Branching, Strategy::Marginal]);
    Ok((name, Method::Credal { options, s, strategies }))
}

fn network(node: Node, point: &[Choice]) -> Result<Method, Error> {
    let mut options = demur_vision::Options::default();
    for Choice { node, value, .. } in point {
        options.set(node.key, &value.to_string()).map_err(|error| node.error(error))?;
    }
    options.relative_to(node.source.folder());
    Ok(Method::Images(options))
}

fn ready(
    node: Node,
    path: PathBuf,
    name: Option<String>,
    settings: &[Noise],
) -> Result<(String, Method), Error> {
    node.only(&["name", "probabilities", "datasets", "noise"])?;
    let noise = match node.read("noise", super::noise::read)?.as_deref().unwrap_or(&[Noise::None]) {
        &[noise] if settings.contains(&noise) => noise,
        _ => {
            return Err(node.error(
                "say under which one of the config's noise settings this model was trained, with `noise`",
            ));
        }
    };
    let name = name.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
    Ok((name, Method::Ready { path, noise }))
}
