//! A loss, and the scale on which it is shown.

use crate::tables::Measure;
use demur_decide::Loss as Base;

use crate::words::{capital, fixed};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Loss {
    /// The name of this variant, which no other has.
    pub(crate) name: String,
    pub(crate) measure: Measure,
    pub(crate) zero_division: Option<usize>,
    pub(crate) open_cost: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    /// A count of labels, in percent of K.
    Labels,
    /// A count of pairs, divided by K.
    Pairs,
    Percent,
    /// One less the loss, in percent.
    Accuracy,
    /// A measure that this version does not know, as it stands.
    Plain,
}

impl Loss {
    fn described(&self) -> (String, Scale) {
        let loss = match &self.measure {
            Measure::Known(loss) => loss,
            other => return (other.to_string(), Scale::Plain),
        };
        let titled = [
            (Base::HAMMING, "Hamming loss", Scale::Labels),
            (Base::RANK, "rank loss", Scale::Pairs),
            (Base::SUBSET, "subset 0/1 loss", Scale::Percent),
            (Base::JACCARD, "Jaccard", Scale::Accuracy),
            (Base::NPV, "NPV", Scale::Accuracy),
            (Base::G_MEAN, "G-mean", Scale::Accuracy),
        ];
        if let Some((_, title, scale)) = titled.into_iter().find(|(known, ..)| known == loss) {
            return (title.to_owned(), scale);
        }
        let plain = [Base::RECALL, Base::SPECIFICITY, Base::PRECISION, Base::INFORMEDNESS, Base::MARKEDNESS];
        // What is left is an F-measure, which takes a capital.
        let title = if plain.contains(loss) { loss.to_string() } else { loss.to_string().to_uppercase() };
        (title, Scale::Accuracy)
    }

    /// Whether this is that loss under its own name, and no variant of it.
    pub(crate) fn is_plain(&self, loss: &Base) -> bool {
        self.measure.is(loss) && !self.is_variant()
    }

    pub(crate) fn is_hamming(&self) -> bool {
        self.measure.is(&Base::HAMMING)
    }

    pub(crate) fn is_rank(&self) -> bool {
        self.measure.is(&Base::RANK)
    }

    pub(crate) fn is_variant(&self) -> bool {
        self.name != self.measure.to_string()
    }

    fn scale(&self) -> Scale {
        self.described().1
    }

    /// "Hamming loss", or for a variant "F1 (f1-zd1)".
    pub(crate) fn title(&self) -> String {
        let (title, _) = self.described();
        if self.is_variant() { format!("{title} ({})", self.name) } else { title }
    }

    pub(crate) fn higher_is_better(&self) -> bool {
        self.scale() == Scale::Accuracy
    }

    /// Whether the loss is a share of each row's score, so that a row with nothing decided counts as perfect.
    pub(crate) fn is_share(&self) -> bool {
        matches!(self.scale(), Scale::Percent | Scale::Accuracy)
    }

    /// The title with the unit, as the first cell of a table's row.
    pub(crate) fn heading(&self) -> String {
        format!("{}, {}", capital(&self.title()), self.unit())
    }

    /// The title of an axis that leaves the penalty out.
    pub(crate) fn decided_axis(&self) -> String {
        format!("{} on the decided labels ({})", capital(&self.described().0), self.unit())
    }

    /// What must go with any figure on that axis.
    pub(crate) fn decided_note(&self) -> Option<String> {
        let perfect = if self.higher_is_better() { "scores 100\u{a0}%" } else { "has no loss" };
        self.is_share().then(|| format!("A row with nothing decided {perfect}."))
    }

    pub(crate) fn unit(&self) -> &'static str {
        match self.scale() {
            Scale::Labels => "% of K",
            Scale::Pairs => "pairs / K",
            Scale::Percent | Scale::Accuracy => "%",
            Scale::Plain => "own scale",
        }
    }

    /// The unit of a difference.
    pub(crate) fn step_unit(&self) -> &'static str {
        if self.unit().contains('%') { "points" } else { self.unit() }
    }

    /// An axis title, such as "Generalised F1 (%)".
    pub(crate) fn axis(&self, adjective: &str) -> String {
        format!("{adjective} {} ({})", self.described().0, self.unit())
    }

    /// "in %; higher is better".
    pub(crate) fn reading(&self) -> String {
        format!("in {}; {} is better", self.unit(), if self.higher_is_better() { "higher" } else { "lower" })
    }

    /// A difference of losses in the unit shown. A higher loss stays positive.
    pub(crate) fn step(&self, difference: f64, labels: f64) -> f64 {
        match self.scale() {
            Scale::Labels => 100.0 * difference / labels,
            Scale::Pairs => difference / labels,
            Scale::Percent | Scale::Accuracy => 100.0 * difference,
            Scale::Plain => difference,
        }
    }

    /// A loss as it is shown.
    pub(crate) fn shown(&self, loss: f64, labels: f64) -> f64 {
        self.step(if self.higher_is_better() { 1.0 - loss } else { loss }, labels)
    }

    /// A shown value or step, to the digits that a table gives.
    pub(crate) fn digits(&self, value: f64) -> String {
        fixed(value, if self.unit().contains('%') { 2 } else { 4 })
    }
}
