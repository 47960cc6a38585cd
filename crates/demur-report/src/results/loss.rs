//! A loss, and the scale on which it is shown.

use crate::words::fixed;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Loss {
    /// The name of this variant, which no other has.
    pub(crate) name: String,
    /// `hamming`, `rank`, `f1` and so on.
    pub(crate) measure: String,
    pub(crate) zero_division: Option<f64>,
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
        let (title, scale) = match self.measure.as_str() {
            "hamming" => ("Hamming loss", Scale::Labels),
            "rank" => ("rank loss", Scale::Pairs),
            "subset" => ("subset 0/1 loss", Scale::Percent),
            "jaccard" => ("Jaccard", Scale::Accuracy),
            "npv" => ("NPV", Scale::Accuracy),
            "gmean" => ("G-mean", Scale::Accuracy),
            name @ ("recall" | "specificity" | "precision" | "informedness" | "markedness") => {
                (name, Scale::Accuracy)
            }
            name if name.strip_prefix('f').is_some_and(|beta| beta.parse::<f64>().is_ok()) => {
                return (name.to_uppercase(), Scale::Accuracy);
            }
            name => (name, Scale::Plain),
        };
        (title.to_owned(), scale)
    }

    fn scale(&self) -> Scale {
        self.described().1
    }

    /// "Hamming loss", or for a variant "F1 (f1-zd1)".
    pub(crate) fn title(&self) -> String {
        let (title, _) = self.described();
        if self.name == self.measure { title } else { format!("{title} ({})", self.name) }
    }

    pub(crate) fn higher_is_better(&self) -> bool {
        self.scale() == Scale::Accuracy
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
