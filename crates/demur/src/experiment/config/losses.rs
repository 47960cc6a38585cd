//! The `losses` list.

use std::path::PathBuf;

use demur_decide::{Cost, Loss, ZeroDivision};
use serde::Serialize;

use super::costs::{self, SepCosts};
use super::node::{Node, Place, check_distinct};
use crate::Error;
use crate::experiment::{Extensions, ForLabels};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LossEntry {
    pub(crate) name: String,
    pub(crate) measure: String,
    #[serde(skip)]
    pub(crate) loss: ForLabels<Loss>,
    zero_division: Option<ZeroDivision>,
    pub(crate) sep_costs: SepCosts,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) open_cost: Option<Cost>,
    pub(crate) label_costs: Option<PathBuf>,
    /// Whether the config leaves `zero_division` at its default, perhaps without having thought about it.
    #[serde(skip)]
    pub(crate) implicit_zero_division: bool,
    #[serde(skip)]
    pub(crate) place: Place,
}

impl LossEntry {
    fn new(loss: Loss, place: Place) -> Self {
        Self {
            name: loss.to_string(),
            zero_division: loss.zero_division(),
            sep_costs: SepCosts::Given(loss.paper_costs().to_vec()),
            open_cost: None,
            label_costs: None,
            implicit_zero_division: true,
            measure: loss.to_string(),
            loss: ForLabels::new(move |_| Ok(loss.clone())),
            place,
        }
    }
}

/// The config's losses, by default the five of the paper's experiments, and after them the calling program's.
pub(super) fn read(root: Node, extensions: &Extensions) -> Result<Vec<LossEntry>, Error> {
    let papers = [Loss::HAMMING, Loss::RANK, Loss::SUBSET, Loss::F1, Loss::JACCARD];
    let papers = || papers.map(|loss| LossEntry::new(loss, root.place())).into();
    let mut entries = root.read("losses", |list| list.each(entry))?.unwrap_or_else(papers);
    for at in 0..entries.len() {
        let this = &entries[at];
        let twin = |other: &LossEntry| other.name == this.name && other.zero_division != this.zero_division;
        if this.zero_division == Some(ZeroDivision::One) && entries.iter().any(twin) {
            entries[at].name.push_str("-zd1");
        }
    }
    check_distinct("losses", entries.iter().map(|entry| (&entry.name, &entry.place)))?;

    for (name, loss) in extensions.losses.iter().cloned() {
        if name.trim() != name || name.is_empty() || name.contains(char::is_control) {
            return Err(Error::usage(format!("{name:?} is no name for a loss; give one line of text")));
        }
        if name.parse::<Loss>().is_ok() || entries.iter().any(|earlier| earlier.name == name) {
            return Err(Error::usage(format!("there is already a loss named {name:?}; rename this one")));
        }
        let (measure, like_f1) = (name.clone(), LossEntry::new(Loss::F1, root.place()));
        entries.push(LossEntry { name, measure, loss, implicit_zero_division: false, ..like_f1 });
    }
    Ok(entries)
}

fn entry(node: Node) -> Result<LossEntry, Error> {
    if !node.is_table() {
        return Ok(LossEntry::new(node.parsed()?, node.place()));
    }
    node.only(&["measure", "name", "zero_division", "sep_costs", "open_cost", "label_costs"])?;
    let mut loss: Loss = node.require("measure", "\"f1\"")?.parsed()?;
    if let Some(value) = node.get("zero_division") {
        if loss.zero_division().is_none() {
            return Err(value.error(format!("{loss} loss never divides; remove `zero_division`")));
        }
        loss = loss.with_zero_division(value.deserialize().map_err(|_| value.expected("0 or 1"))?);
    }
    let mut entry = LossEntry::new(loss, node.place());
    entry.implicit_zero_division = node.get("zero_division").is_none();
    entry.label_costs = node.read("label_costs", Node::path)?;
    if entry.label_costs.is_some() {
        entry.name.push_str("-weighted");
    }
    entry.open_cost = node.read("open_cost", costs::cost)?;
    if entry.open_cost.is_some() {
        entry.name.push_str("-open");
    }
    entry.name = node.read("name", Node::name)?.unwrap_or(entry.name);
    entry.sep_costs = node.read("sep_costs", costs::read)?.unwrap_or(entry.sep_costs);
    Ok(entry)
}
