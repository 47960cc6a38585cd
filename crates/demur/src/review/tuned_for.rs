//! What a policy was tuned for, as the comment at the head of its file.
//!
//! Format 1 refuses keys that it does not know, so these facts are comment lines of a fixed form:
//!
//! ```text
//! # Tuned on 2000 held-out rows, and certified with confidence 0.95:
//! #   label error at most 10%
//! # Left for review there: 39.5% of the labels, in 96.7% of the rows
//! ```

use demur_core::{Argument, Hint, Warning, WarningKind, message};

use crate::review::Summary;

/// A share to review has moved far if its odds have changed by this factor, beyond what chance explains.
const FAR_ODDS: f64 = 1.5;
const STANDARD_ERRORS: f64 = 3.0;

const MOST_TRUE_LABELS: &str = " Most true labels in a row: ";

/// The record of a policy's tuning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TunedFor {
    /// The number of held-out rows.
    pub rows: usize,
    /// The targets in words, such as "precision at least 95%".
    pub targets: Vec<String>,
    /// The confidence with which the targets were certified, or `None` if they are only budgets.
    pub confidence: Option<f64>,
    /// How much of the held-out rows was left for review. Files of demur 0.1.0 do not say.
    pub review: Option<ReviewShares>,
    /// With a target on recall, the most true labels in a row: as it was stated, or else in the held-out rows.
    pub max_true_labels: Option<usize>,
}

/// How much is left for review.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReviewShares {
    /// The share of the labels.
    pub labels: f64,
    /// The share of the rows that have any.
    pub rows: f64,
}

impl TunedFor {
    /// The record in the comments that a policy's text starts with, if there is one.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let mut comments = lines.map_while(|line| line.strip_prefix('#'));
        let head = comments.find_map(|line| line.strip_prefix(" Tuned on "))?;
        let (rows, rest) = head.strip_suffix(':')?.split_once(" held-out rows")?;
        let confidence = match rest {
            "" => None,
            _ => Some(rest.strip_prefix(", and certified with confidence ")?.parse().ok()?),
        };
        let mut record = Self {
            rows: rows.parse().ok()?,
            targets: Vec::new(),
            confidence,
            review: None,
            max_true_labels: None,
        };
        let mut is_in_list = true;
        for line in comments {
            match line.strip_prefix("   ") {
                Some(target) if is_in_list => record.targets.push(target.to_owned()),
                _ => is_in_list = false,
            }
            record.review = record.review.or(ReviewShares::parse(line));
            if let Some(count) = line.strip_prefix(MOST_TRUE_LABELS) {
                record.max_true_labels = count.parse().ok();
            }
        }
        Some(record)
    }

    pub(crate) fn comment(&self) -> String {
        let mut text = format!("# Tuned on {} held-out rows", self.rows);
        if let Some(confidence) = self.confidence {
            text += &format!(", and certified with confidence {confidence}");
        }
        text += ":\n";
        for target in &self.targets {
            // A label's name must not end the comment.
            text += &format!("#   {}\n", target.replace(char::is_control, " "));
        }
        if let Some(ReviewShares { labels, rows }) = self.review {
            let (labels, rows) = (percent(labels, 4), percent(rows, 4));
            text += &format!("# Left for review there: {labels} of the labels, in {rows} of the rows\n");
        }
        if let Some(count) = self.max_true_labels {
            text += &format!("#{MOST_TRUE_LABELS}{count}\n");
        }
        text
    }

    /// A warning if far more, or far less, is left for review than at tuning. It needs no truth.
    pub(crate) fn shift_warning(&self, summary: &Summary) -> Option<Warning> {
        let (then, rows) = (self.review?, summary.rows as f64);
        let now = ReviewShares {
            labels: summary.abstained as f64 / (rows * summary.labels as f64),
            rows: summary.rows_with_abstention as f64 / rows,
        };
        let comparisons = [("rows", now.rows, then.rows), ("labels", now.labels, then.labels)];
        let (what, now, then) = comparisons.into_iter().find(|&(_, now, then)| {
            is_far(Sample { share: now, rows }, Sample { share: then, rows: self.rows as f64 })
        })?;
        let fact = format!(
            "{} of these {what} go to review, against {} when the policy was tuned, so the rows or the model have changed",
            percent(now, 1),
            percent(then, 1)
        );
        let message = match self.confidence {
            Some(_) => {
                message![fact, " and its guarantee may not hold; test it on a sample from ", Argument::Audit]
            }
            None => message![fact, "; consider running ", Hint::Workflow("tune"), " again"],
        };
        Some(Warning::new(WarningKind::Shift, message))
    }
}

impl ReviewShares {
    fn parse(line: &str) -> Option<Self> {
        let shares = line.strip_prefix(" Left for review there: ")?.strip_suffix(" of the rows")?;
        let (labels, rows) = shares.split_once(" of the labels, in ")?;
        Some(Self { labels: parse_percent(labels)?, rows: parse_percent(rows)? })
    }
}

/// A mean of values from 0 to 1 over some rows.
#[derive(Clone, Copy)]
struct Sample {
    share: f64,
    rows: f64,
}

/// A row's labels may all go to review together, so rows are the unit for either share.
fn is_far(now: Sample, then: Sample) -> bool {
    // On this scale a share's standard error does not depend on the share, so few rows raise no false alarm near 0
    // or 1. Moving each share by half a row towards the other allows for their coming in whole rows.
    let angle = |share: f64| 2.0 * share.clamp(0.0, 1.0).sqrt().asin();
    let (low, high) = if now.share < then.share { (now, then) } else { (then, now) };
    let gap = angle(high.share - 0.5 / high.rows) - angle(low.share + 0.5 / low.rows);
    let is_beyond_chance = gap > STANDARD_ERRORS * (1.0 / now.rows + 1.0 / then.rows).sqrt();
    is_beyond_chance && high.share * (1.0 - low.share) > FAR_ODDS * low.share * (1.0 - high.share)
}

fn percent(share: f64, decimals: i32) -> String {
    let scale = 10f64.powi(decimals);
    format!("{}%", (100.0 * share * scale).round() / scale)
}

/// A share from 0 to 1, out of text such as `97.5%`.
pub(crate) fn parse_percent(text: &str) -> Option<f64> {
    let share = format!("{}e-2", text.strip_suffix('%')?).parse().ok()?;
    (0.0..=1.0).contains(&share).then_some(share)
}

#[cfg(test)]
mod tests {
    use demur_core::Random;

    use super::*;

    #[test]
    fn a_record_is_read_back_with_or_without_its_shares() {
        let mut record = TunedFor {
            rows: 2000,
            targets: vec!["rows to review at most 30%".into(), "precision at least 97.5%".into()],
            confidence: Some(0.9),
            review: Some(ReviewShares { labels: 0.000_125, rows: 0.25 }),
            max_true_labels: Some(4),
        };
        let file = format!("# Ours\n\n{}#   a remark\nformat = 1\n", record.comment());
        assert_eq!(TunedFor::parse(&file).as_ref(), Some(&record));

        (record.review, record.max_true_labels) = (None, None);
        let first_release = "# Tuned on 2000 held-out rows, and certified with confidence 0.9:\n\
                             #   rows to review at most 30%\n#   precision at least 97.5%\nformat = 1\n";
        assert_eq!(TunedFor::parse(first_release), Some(record));
        assert_eq!(TunedFor::parse("format = 1\n"), None);
    }

    #[test]
    fn a_shift_is_seen_and_chance_is_not() {
        let mut random = Random::new(0, &["shift"]);
        let mut alarms = |now: f64, rows: usize, then: f64| {
            let mut draw = |share: f64, rows: usize| {
                let opened = (0..rows).filter(|_| random.chance(share)).count();
                Sample { share: opened as f64 / rows as f64, rows: rows as f64 }
            };
            (0..1000).filter(|_| is_far(draw(now, rows), draw(then, 1000))).count()
        };
        for share in [0.002, 0.02, 0.2, 0.5, 0.97] {
            for rows in [1, 3, 20, 200, 2000] {
                assert!(alarms(share, rows, share) <= 10, "{share} of {rows}");
            }
        }
        assert!(alarms(0.4, 300, 0.2) > 990 && alarms(0.05, 300, 0.2) > 990);
        assert_eq!(alarms(0.0, 0, 0.2), 0);
    }
}
