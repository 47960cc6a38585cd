//! A loss's name and scale, as the page, the tables and the terminal all show it.

use demur_decide::Loss;

use crate::statistics::{Estimate, Sample, TIE};
use crate::tables::LossKey;
use crate::words::{capital, decimals_apart, fixed};

impl LossKey {
    /// Whether it is a measure such as F1, which is shown as one less the loss. One that demur does not know is not.
    fn is_accuracy(&self) -> bool {
        !["hamming", "rank", "subset"].contains(&self.measure.as_str())
            && self.measure.parse::<Loss>().is_ok()
    }

    pub(crate) fn is_hamming(&self) -> bool {
        self.measure == "hamming"
    }

    pub(crate) fn is_rank(&self) -> bool {
        self.measure == "rank"
    }

    pub(crate) fn is_variant(&self) -> bool {
        self.loss != self.measure
    }

    /// Whether both are one loss under one name, on whatever data.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        *self == Self { labels: self.labels, ..other.clone() }
    }

    /// Whether the loss is a share of each row's score, so that a row with nothing decided counts as perfect.
    pub(crate) fn is_share(&self) -> bool {
        self.measure == "subset" || self.is_accuracy()
    }

    /// "Hamming loss", or for a variant "F1 (f1-zd1)".
    pub(crate) fn title(&self) -> String {
        let title = match self.measure.as_str() {
            "hamming" => "Hamming loss".to_owned(),
            "rank" => "rank loss".to_owned(),
            "subset" => "subset 0/1 loss".to_owned(),
            "npv" => "NPV".to_owned(),
            name if self.is_share() && name.starts_with(['f', 'g', 'j']) => capital(name),
            name => name.to_owned(),
        };
        if self.is_variant() { format!("{title} ({})", self.loss) } else { title }
    }

    /// The unit in which [`Self::format`] gives a loss.
    pub fn unit(&self) -> &'static str {
        match self.measure.as_str() {
            "hamming" => "% of all labels",
            "rank" => "pairs per label",
            _ if self.is_share() => "%",
            _ => "own scale",
        }
    }

    /// The unit of a difference.
    pub(crate) fn lead_unit(&self) -> &'static str {
        if self.unit().contains('%') { "points" } else { self.unit() }
    }

    /// "Hamming loss (% of all labels)".
    pub(crate) fn heading(&self) -> String {
        capital(&self.axis("", ""))
    }

    /// "Hamming loss (points)".
    pub(crate) fn lead_heading(&self) -> String {
        format!("{} ({})", capital(&self.title()), self.lead_unit())
    }

    /// The title between two words, and the unit, which does not break.
    pub(crate) fn axis(&self, before: &str, after: &str) -> String {
        capital(&format!("{before}{}{after} ({})", self.title(), self.unit().replace(' ', "\u{a0}")))
    }

    /// "lower is better".
    pub(crate) fn reading(&self) -> &'static str {
        if self.is_accuracy() { "higher is better" } else { "lower is better" }
    }

    /// A difference of losses in the unit shown. A higher loss stays positive.
    pub(crate) fn scaled(&self, difference: f64) -> f64 {
        let percent = if self.unit().contains('%') { 100.0 } else { 1.0 };
        // These two count a row's labels or pairs.
        let labels = self.labels.filter(|_| self.is_hamming() || self.is_rank()).unwrap_or(1);
        percent * difference / labels as f64
    }

    pub(crate) fn shown(&self, loss: f64) -> f64 {
        self.scaled(if self.is_accuracy() { 1.0 - loss } else { loss })
    }

    fn decimals(&self) -> usize {
        if self.unit().contains('%') { 2 } else { 4 }
    }

    /// A loss from a result table as the report shows it: in [`Self::unit`], and a measure such as F1 as itself.
    pub fn format(&self, loss: Option<f64>) -> String {
        loss.map_or(String::new(), |loss| fixed(self.shown(loss), self.decimals()))
    }

    /// "4.20 ± 0.31".
    pub(crate) fn format_with_sd(&self, loss: f64, sd: Option<f64>) -> String {
        let spread = sd.map(|sd| format!("\u{a0}±\u{a0}{}", fixed(self.scaled(sd), self.decimals())));
        self.format(Some(loss)) + &spread.unwrap_or_default()
    }

    /// By how much the first of two paired losses is the better, in [`Self::lead_unit`].
    pub(crate) fn lead(&self, first: &Sample, second: &Sample) -> Estimate {
        first.pair(second, |first, second| self.scaled(second - first)).estimate()
    }

    pub(crate) fn format_lead(&self, lead: f64) -> String {
        fixed(lead, self.decimals() + 1)
    }

    /// The lead and its interval, with enough decimals to show on which side of 0 each end lies.
    pub(crate) fn lead_cells(&self, lead: Option<Estimate>) -> [String; 2] {
        let interval = lead.and_then(|it| it.interval);
        let ends = interval.into_iter().flat_map(<[f64; 2]>::from).filter(|end| end.abs() > TIE);
        let decimals = ends.map(|end| decimals_apart(end, 0.0, self.decimals() + 1)).max();
        let number = |value| fixed(value, decimals.unwrap_or(self.decimals() + 1));
        let interval = interval.map(|(low, high)| format!("{} to {}", number(low), number(high)));
        [lead.map(|it| number(it.value)), interval].map(Option::unwrap_or_default)
    }

    /// "0.225 points (95 % interval 0.160 to 0.301)".
    pub(crate) fn lead_words(&self, lead: Estimate) -> String {
        match self.lead_cells(Some(lead)) {
            [value, interval] if interval.is_empty() => format!("{value} {} (untested)", self.lead_unit()),
            [value, interval] => format!("{value} {} (95\u{a0}% interval {interval})", self.lead_unit()),
        }
    }
}
