//! A loss's `sep_costs`: a list, a range, or `"auto"`.

use demur_decide::Cost;
use serde::Serialize;

use super::node::Node;
use crate::Error;

/// Each cost adds rows to the tables for every fold and penalty, and no figure can show more.
const MAX_COSTS: usize = 10_000;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SepCosts {
    /// Chosen for each data set, once its probabilities are known.
    Auto,
    #[serde(untagged)]
    Given(Vec<Cost>),
}

pub(super) fn read(node: Node) -> Result<SepCosts, Error> {
    if node.text().is_ok_and(|text| text.trim().eq_ignore_ascii_case("auto")) {
        return Ok(SepCosts::Auto);
    }
    if node.each(Ok)?.len() > MAX_COSTS {
        return Err(node.error(format!("`sep_costs` has over {MAX_COSTS} values; give fewer")));
    }
    if node.is_table() { range(node) } else { node.distinct(sep_cost) }.map(SepCosts::Given)
}

pub(super) fn cost(node: Node) -> Result<Cost, Error> {
    let cost: Cost = node.deserialize()?;
    // Far above any loss, and far below what would overflow a table's sums.
    if cost.resolve(1) > 1e12 { Err(node.expected("at most 1e12")) } else { Ok(cost) }
}

/// The penalty `row` runs at K times each of these, which a multiple of K could not express.
fn sep_cost(node: Node) -> Result<Cost, Error> {
    let cost = cost(node)?;
    if cost.resolve(2) > cost.resolve(1) {
        return Err(node.expected("the cost of one label, as a number or like \"0.5/K\""));
    }
    Ok(cost)
}

fn range(node: Node) -> Result<Vec<Cost>, Error> {
    node.only(&["from", "to", "count", "scale"])?;
    let (from, to) = (sep_cost(node.require("from", "0.01")?)?, sep_cost(node.require("to", "0.5")?)?);
    let count = node.read("count", |count| count.whole(2..=MAX_COSTS))?.unwrap_or(10);
    let scales = [("linear", false), ("log", true)];
    let logarithmic = node.read("scale", |scale| scale.choice("scale", &scales))?.unwrap_or(false);

    // With one label, a cost is its own number, and with two it shows how it depends on K.
    let (low, high) = (from.resolve(1), to.resolve(1));
    if low >= high {
        return Err(node.error("`from` must be below `to`"));
    }
    let factor = to.resolve(2) / high;
    if low > 0.0 && from.resolve(2) / low != factor {
        return Err(node.error("write `from` and `to` alike: both as numbers, or both like \"0.5/K\""));
    }
    if logarithmic && low == 0.0 {
        return Err(node.error("a range on the log scale cannot start at 0; raise `from`"));
    }
    let unit = if factor < 1.0 { "/K" } else { "" };

    let mut costs = Vec::new();
    for step in 0..count {
        let along = step as f64 / (count - 1) as f64;
        let number = if logarithmic { low * (high / low).powf(along) } else { low + (high - low) * along };
        // Twelve digits turn 0.30000000000000004 into the 0.3 that was meant, on any machine.
        costs.push(format!("{number:.11e}{unit}").parse().map_err(|error| node.error(error))?);
    }
    Ok(costs)
}
