//! The `penalties` and `rules` lists.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use demur_decide::PenaltyKind;
use demur_decide::rule::{Conformal, Entropy, LeastCertain, PenaltyShape, Pillai, Rule};
use demur_report::tables::RuleName;
use serde::Serialize;

use super::learners::{DATASET, LearnerEntry};
use super::node::{Node, Place};
use crate::Error;
use crate::experiment::{Extensions, ForLabels};

/// In the name of a file of decisions, this stands for each learner's name.
const LEARNER: &str = "{learner}";

/// The built-in rules, by their names in a config.
fn rivals() -> Vec<(&'static str, Arc<dyn Rule>)> {
    vec![
        ("least-certain", Arc::new(LeastCertain)),
        ("entropy", Arc::new(Entropy)),
        ("pillai", Arc::new(Pillai)),
        ("conformal", Arc::new(Conformal)),
    ]
}

/// All that a config scores beside the baselines.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Rules {
    pub(crate) penalties: Vec<PenaltyKind>,
    pub(crate) caps: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) other_penalties: Vec<PenaltyEntry>,
    #[serde(rename = "rules", skip_serializing_if = "Vec::is_empty")]
    pub(crate) others: Vec<RuleEntry>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct PenaltyEntry {
    pub(crate) name: RuleName,
    power: Option<f64>,
    #[serde(skip)]
    pub(crate) shape: ForLabels<PenaltyShape>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct RuleEntry {
    pub(crate) name: RuleName,
    /// The name of its files, as the config has it.
    decisions: Option<String>,
    #[serde(skip)]
    pub(crate) source: RuleSource,
}

#[derive(Clone, Debug)]
pub(crate) enum RuleSource {
    Code(Arc<dyn Rule>),
    Files(Files, Place),
}

/// The files of decisions, by data set and learner.
type Files = BTreeMap<(String, String), PathBuf>;

impl Rules {
    /// The config's, and after them the calling program's. `has_one_setting` is whether each learner is trained in one
    /// way, with no choice of noise or training share.
    pub(super) fn read(
        root: Node,
        extensions: &Extensions,
        learners: &[LearnerEntry],
        has_one_setting: bool,
    ) -> Result<Self, Error> {
        let mut rules = Self::default();
        if root.read("penalties", |list| list.each(|node| rules.read_penalty(node)))?.is_none() {
            rules.penalties = vec![PenaltyKind::Sep, PenaltyKind::Par];
        }
        rules.caps.sort_unstable();
        rules.caps.dedup();
        // The tables have them in one order, however the config lists them.
        rules.penalties =
            PenaltyKind::ALL.iter().copied().filter(|kind| rules.penalties.contains(kind)).collect();
        root.read("rules", |list| list.each(|node| rules.read_rule(node, learners, has_one_setting)))?;

        for (name, shape) in extensions.penalties.iter().cloned() {
            let name = rules.free_name(&name).map_err(Error::usage)?;
            rules.other_penalties.push(PenaltyEntry { name, power: None, shape });
        }
        for (name, rule) in extensions.rules.iter().cloned() {
            let name = rules.free_name(&name).map_err(Error::usage)?;
            rules.others.push(RuleEntry { name, decisions: None, source: RuleSource::Code(rule) });
        }
        if let Some(name) = rules.names().next().filter(|_| learners.iter().all(LearnerEntry::is_credal)) {
            return Err(root.error(format!(
                "the rule \"{name}\" needs probabilities, which credal chains do not give; add a learner such as br+lr"
            )));
        }
        Ok(rules)
    }

    /// Those that are not built in.
    pub(super) fn names(&self) -> impl Iterator<Item = RuleName> {
        self.other_penalties.iter().map(|entry| entry.name).chain(self.others.iter().map(|entry| entry.name))
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let files = self.others.iter().filter_map(|entry| match &entry.source {
            RuleSource::Files(files, _) => Some(files.values()),
            RuleSource::Code(_) => None,
        });
        files.flatten()
    }

    fn free_name(&self, text: &str) -> Result<RuleName, String> {
        match text.parse()? {
            name @ RuleName::Other(_) if !self.names().any(|earlier| earlier == name) => Ok(name),
            _ => Err(format!("there is already a rule or penalty named {text:?}; remove or rename this one")),
        }
    }

    fn read_penalty(&mut self, node: Node) -> Result<(), Error> {
        if let Some(open_cost) = node.get("open_cost") {
            return Err(open_cost.error(
                "an open cost is on a loss's scale, so it goes in `losses`: { measure = \"hamming\", open_cost = 0.1 }",
            ));
        }
        if !node.is_table() {
            let choices: Vec<_> = PenaltyKind::ALL.iter().map(|&kind| (kind.name(), kind)).collect();
            self.penalties.push(node.choice("penalty", &choices)?);
        } else if let Some(caps) = node.only(&["cap", "power", "name"])?.get("cap") {
            node.only(&["cap"])?;
            self.caps.extend(caps.each(|cap| cap.whole(0..=1_000_000))?);
        } else {
            let powers = node.require("power", "0.5, or cap = 2")?.distinct(Node::share)?;
            let given = node.read("name", Node::name)?;
            for &power in &powers {
                let name = match &given {
                    Some(name) if powers.len() == 1 => name.clone(),
                    Some(name) => format!("{name} power={power}"),
                    None => format!("power={power}"),
                };
                let name = self.free_name(&name).map_err(|fault| node.error(fault))?;
                let shape = ForLabels::new(move |labels| PenaltyShape::power(power, labels));
                self.other_penalties.push(PenaltyEntry { name, power: Some(power), shape });
            }
        }
        Ok(())
    }

    fn read_rule(
        &mut self,
        node: Node,
        learners: &[LearnerEntry],
        has_one_setting: bool,
    ) -> Result<(), Error> {
        let (name, decisions, source) = if node.is_table() {
            let name = node.only(&["name", "decisions"])?.require("name", "\"ours\"")?.name()?;
            let file = node.require("decisions", "\"ours.csv\"")?;
            if !has_one_setting {
                return Err(file.error(
                    "a file of decisions is for one noise setting and one training share; give each a config of its own",
                ));
            }
            (name, Some(file.text()?.to_owned()), RuleSource::Files(files(file, learners)?, node.place()))
        } else {
            let rivals = rivals();
            let (name, rule) =
                node.choice("rule", &Vec::from_iter(rivals.iter().map(|rival| (rival.0, rival))))?;
            (name.to_string(), None, RuleSource::Code(Arc::clone(rule)))
        };
        let name = self.free_name(&name).map_err(|fault| node.error(fault))?;
        self.others.push(RuleEntry { name, decisions, source });
        Ok(())
    }
}

/// One file for each data set and each of its learners that gives probabilities.
fn files(node: Node, learners: &[LearnerEntry]) -> Result<Files, Error> {
    let (pattern, mut files) = (node.text()?, Files::new());
    for LearnerEntry { name, datasets, .. } in learners.iter().filter(|learner| !learner.is_credal()) {
        for dataset in datasets {
            let path = node.source.folder().join(pattern.replace(DATASET, dataset).replace(LEARNER, name));
            if let Some(((other, _), _)) = files.iter().find(|(_, other)| **other == path) {
                let lacking = if other == dataset { LEARNER } else { DATASET };
                return Err(node.error(format!(
                    "a file of decisions is for one data set and one learner; write {lacking} in its name"
                )));
            }
            files.insert((dataset.clone(), name.clone()), path);
        }
    }
    Ok(files)
}
