//! The `noise` list.

use super::node::Node;
use crate::Error;
use crate::experiment::noise::Noise;

pub(super) fn read(list: Node) -> Result<Vec<Noise>, Error> {
    // A rate of 0 means no noise under every kind, so repeats are natural here, and are dropped.
    Ok(demur_report::distinct(list.each(entry)?.concat()))
}

fn entry(node: Node) -> Result<Vec<Noise>, Error> {
    if !node.is_table() {
        return match node.text() {
            Ok("none") => Ok(vec![Noise::None]),
            _ => Err(node.expected("\"none\" or a table such as { kind = \"missing\", rate = 0.4 }")),
        };
    }
    type Make = fn(f64, f64) -> Noise;
    let kinds: [(&str, (Make, &[&str])); 4] = [
        ("none", (|_, _| Noise::None, &["kind"])),
        ("missing", (|rate, _| Noise::Missing { rate }, &["kind", "rate"])),
        ("reversing", (|rate, _| Noise::Reversing { rate }, &["kind", "rate"])),
        ("flipping", (|rate, beta| Noise::Flipping { rate, beta }, &["kind", "rate", "beta"])),
    ];
    node.only(&["kind", "rate", "beta"])?;
    let (make, keys) = node.require("kind", "\"missing\"")?.choice("kind of noise", &kinds)?;
    node.only(keys)?;
    let shares =
        |key| if keys.contains(&key) { node.require(key, "0.4")?.each(Node::share) } else { Ok(vec![0.0]) };
    let (rates, betas) = (shares("rate")?, shares("beta")?);
    let pairs = rates.iter().flat_map(|&rate| betas.iter().map(move |&beta| (rate, beta)));
    Ok(pairs.map(|(rate, beta)| if rate == 0.0 { Noise::None } else { make(rate, beta) }).collect())
}
