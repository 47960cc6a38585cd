//! The naive credal classifier in log space (Zaffalon, *The naive credal classifier*, 2002).
//!
//! For an attribute with V values, P(v | y) lies between n(v, y)/(n(y) + s) and (n(v, y) + s)/(n(y) + s), and each
//! bound b is mixed into (1 − ε)·b + ε/V. The lower log-odds are the prior's plus, for each attribute,
//! log lower P(v | 1) − log upper P(v | 0); the upper log-odds swap the bounds.

use crate::credal::Bounds;
use crate::credal::bins::Cells;
use crate::credal::counts::Stored;
use crate::credal::links::ByClass;

/// What each value of each attribute adds to each label's bounds, at one s.
#[derive(Debug)]
pub(crate) struct Terms {
    pub(crate) s: f64,
    /// Each label's bounds for a row of zeros.
    pub(crate) origin: Vec<Bounds>,
    /// What a cell adds to each label beyond its attribute's zero. A sparse row then costs only its stored
    /// numbers, and gives the same bits as its dense form.
    pub(crate) cell_terms: Vec<Bounds>,
    /// What an earlier label adds to a link, as a 0 and as a 1, for each distinct set of counts.
    pub(crate) link_terms: Vec<[Bounds; 2]>,
}

impl Terms {
    pub(crate) fn new(chain: &Stored, s: f64) -> Self {
        let cells = Cells::new(&chain.attributes);
        let labels = chain.classes.len();
        let mut origin: Vec<_> = chain.classes.iter().copied().map(prior).collect();
        let mut cell_terms = vec![Bounds::default(); chain.features.len()];
        for (values, zero) in cells.spans() {
            for (label, origin) in origin.iter_mut().enumerate() {
                let at = |cell: usize| cell * labels + label;
                let counts = values.clone().map(|cell| chain.features[at(cell)]);
                for (cell, term) in values.clone().zip(terms(counts, s, chain.epsilon)) {
                    cell_terms[at(cell)] = term;
                }
                let at_zero = cell_terms[at(zero)];
                *origin += at_zero;
                for cell in values.start..=values.end {
                    cell_terms[at(cell)] = cell_terms[at(cell)] - at_zero;
                }
            }
        }
        let link_terms = chain.links.distinct.iter().map(|counts| {
            let mut terms = terms(counts.iter().copied(), s, chain.epsilon);
            std::array::from_fn(|_| terms.next().unwrap_or_default())
        });
        Self { s, origin, cell_terms, link_terms: link_terms.collect() }
    }
}

/// The prior is precise: (positives + 1)/(known rows + 2).
fn prior([negatives, positives]: ByClass) -> Bounds {
    let log_odds = ((f64::from(positives) + 1.0) / (f64::from(negatives) + 1.0)).ln();
    Bounds { lower: log_odds, upper: log_odds }
}

/// What each value of an attribute adds to a label's bounds, from the values' counts.
fn terms(
    counts: impl ExactSizeIterator<Item = ByClass> + Clone,
    s: f64,
    epsilon: f64,
) -> impl Iterator<Item = Bounds> {
    let uniform = 1.0 / counts.len() as f64;
    let totals = [0, 1].map(|class| counts.clone().map(|count| f64::from(count[class])).sum::<f64>() + s);
    let probability = move |count: f64, class: usize| {
        let bound = if totals[class] > 0.0 { count / totals[class] } else { uniform };
        (1.0 - epsilon) * bound + epsilon * uniform
    };
    counts.map(move |count| {
        let [negatives, positives] = count.map(f64::from);
        // Two logarithms of reciprocal ratios would round apart, and tip an exactly symmetric interval.
        Bounds {
            lower: probability(positives, 1).ln() - probability(negatives + s, 0).ln(),
            upper: probability(positives + s, 1).ln() - probability(negatives, 0).ln(),
        }
    })
}
