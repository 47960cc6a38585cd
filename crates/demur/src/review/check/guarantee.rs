//! The targets that a check knows, and what each counts in a row.
//!
//! A new kind of target needs a [`Measure`], its words in [`Measure::parse`], and its arm in [`Measure::count`].

use std::collections::HashMap;

use demur_decide::Answer;

use crate::review::tuned_for::parse_percent;

/// What a target is about. Each is a number of failures among a number of cases, summed over rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Measure {
    LabelError,
    Precision,
    Recall,
    /// Of the rows that nobody opens, those with a mistake.
    RowError,
    /// Of one label, by its position.
    LabelPrecision(usize),
    LabelRecall(usize),
}

/// What one row adds to a measure.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Count {
    pub(super) failures: f64,
    pub(super) cases: f64,
}

/// Each label's position, by its name as a target's words quote it.
pub(super) struct QuotedLabels(HashMap<String, usize>);

impl QuotedLabels {
    pub(super) fn new(labels: &[String]) -> Self {
        Self(labels.iter().map(|name| format!("{name:?}")).zip(0..).collect())
    }
}

impl Measure {
    /// The measure that a target's words start with.
    fn parse(subject: &str, labels: &QuotedLabels) -> Option<Self> {
        let label = |quoted: &str| labels.0.get(quoted).copied();
        match subject {
            "label error" => Some(Self::LabelError),
            "precision" => Some(Self::Precision),
            "recall" => Some(Self::Recall),
            "row error" => Some(Self::RowError),
            _ => match subject.split_once(" of ")? {
                ("precision", name) => label(name).map(Self::LabelPrecision),
                ("recall", name) => label(name).map(Self::LabelRecall),
                _ => None,
            },
        }
    }

    /// The failures and the cases in a row with these answers and true labels.
    pub(super) fn count(self, answers: &[Answer], truth: &[bool]) -> Count {
        match self {
            Self::LabelError => among(answers, truth, |answer, _| answer != Answer::Abstain),
            Self::Precision => among(answers, truth, |answer, _| answer == Answer::Label(true)),
            Self::Recall => among(answers, truth, |_, is_relevant| is_relevant),
            Self::RowError if answers.contains(&Answer::Abstain) => Count::default(),
            Self::RowError => {
                Count { failures: Self::LabelError.count(answers, truth).failures.min(1.0), cases: 1.0 }
            }
            Self::LabelPrecision(label) => Self::Precision.count(&[answers[label]], &[truth[label]]),
            Self::LabelRecall(label) => Self::Recall.count(&[answers[label]], &[truth[label]]),
        }
    }

    /// The most cases that a row with these answers can have, whatever its truth.
    pub(super) fn most_cases(self, answers: &[Answer], max_true_labels: Option<usize>) -> f64 {
        match (self, max_true_labels) {
            (Self::Recall, Some(count)) => count.min(answers.len()) as f64,
            (Self::LabelPrecision(label), _) => Self::Precision.most_cases(&[answers[label]], None),
            (Self::LabelRecall(_), _) => 1.0,
            _ => self.count(answers, &vec![true; answers.len()]).cases,
        }
    }
}

/// The wrong answers among the labels that are cases.
fn among(answers: &[Answer], truth: &[bool], is_case: impl Fn(Answer, bool) -> bool) -> Count {
    let mut count = Count::default();
    for (&answer, &is_relevant) in answers.iter().zip(truth) {
        if is_case(answer, is_relevant) {
            count.cases += 1.0;
            count.failures += f64::from(answer == Answer::Label(!is_relevant));
        }
    }
    count
}

/// A certified target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Guarantee {
    pub(super) measure: Measure,
    /// Whether `share` is the least share of successes, rather than the greatest of failures.
    pub(super) is_floor: bool,
    pub(super) share: f64,
}

impl Guarantee {
    /// A target from its words, such as "precision at least 95%".
    pub(super) fn parse(words: &str, labels: &QuotedLabels) -> Option<Self> {
        let (rest, share) = words.rsplit_once(' ')?;
        let (subject, is_floor) = match rest.strip_suffix(" at least") {
            Some(subject) => (subject, true),
            None => (rest.strip_suffix(" at most")?, false),
        };
        Some(Self { measure: Measure::parse(subject, labels)?, is_floor, share: parse_percent(share)? })
    }

    /// A share of failures as the target would state it, or the other way round.
    pub(super) fn restate(&self, share: f64) -> f64 {
        if self.is_floor { 1.0 - share } else { share }
    }
}

/// Whether these are the words of a budget, which promises nothing on new rows.
pub(super) fn is_budget(words: &str) -> bool {
    words.starts_with("labels to review ") || words.starts_with("rows to review ")
}

#[cfg(test)]
mod tests {
    use demur_decide::Target;

    use super::*;

    #[test]
    fn the_words_of_every_target_are_understood() {
        for (target, measure, is_floor) in [
            (Target::MaxLabelError(0.025), Measure::LabelError, false),
            (Target::MinPrecision(0.025), Measure::Precision, true),
            (Target::MinRecall(0.025), Measure::Recall, true),
            (Target::MaxRowError(0.025), Measure::RowError, false),
            (Target::LabelPrecision(1, 0.025), Measure::LabelPrecision(1), true),
            (Target::LabelRecall(1, 0.025), Measure::LabelRecall(1), true),
        ] {
            let labels = ["a".to_owned(), "b \"at least\"\n".to_owned()];
            assert_eq!(
                Guarantee::parse(&target.describe(&labels), &QuotedLabels::new(&labels)),
                Some(Guarantee { measure, is_floor, share: 0.025 })
            );
        }
        assert!(
            is_budget(&Target::RowBudget(0.1).to_string())
                && is_budget(&Target::LabelBudget(0.1).to_string())
        );
    }

    #[test]
    fn each_measure_counts_its_own_cases() {
        let labels = ["a", "b of \"c\"", "d", "e"].map(String::from);
        let (yes, no) = (Answer::Label(true), Answer::Label(false));
        let count = |subject: &str, last: Answer| {
            let measure = Measure::parse(subject, &QuotedLabels::new(&labels)).unwrap();
            let count = measure.count(&[yes, yes, no, last], &[true, false, true, true]);
            (count.failures, count.cases)
        };
        for (subject, expected) in [
            ("label error", (2.0, 3.0)),
            ("precision", (1.0, 2.0)),
            ("recall", (1.0, 3.0)),
            ("row error", (0.0, 0.0)),
            (r#"precision of "b of \"c\"""#, (1.0, 1.0)),
            (r#"recall of "e""#, (0.0, 1.0)),
        ] {
            assert_eq!(count(subject, Answer::Abstain), expected, "{subject}");
        }
        assert_eq!(count("row error", no), (1.0, 1.0));
    }
}
