//! The certificate of formats 1 and 2, which stands in comments:
//!
//! ```text
//! # Tuned on 2000 held-out rows, and certified with confidence 0.95:
//! #   precision of "legal" at least 90%
//! # Left for review there: 39.5% of the labels, in 96.7% of the rows
//! # Most true labels in a row: 3
//! ```

use std::collections::HashMap;

use super::certificate::{Certificate, CertifiedTarget};

/// The certificate in the comments of a policy for these labels. Remarks may stand anywhere among them.
///
/// It is `None` if a target cannot be read, since the others alone would pass for the whole.
pub(crate) fn from_comments(text: &str, labels: &[String]) -> Option<Certificate> {
    let mut comments = text.lines().filter_map(|line| line.trim().strip_prefix('#'));
    let head = comments.find_map(|line| line.strip_prefix(" Tuned on "))?;
    let (rows, rest) = head.strip_suffix(':')?.split_once(" held-out rows")?;
    let mut certificate =
        Certificate { rows: rows.parse().ok()?, unverified: true, ..Certificate::default() };
    if !rest.is_empty() {
        certificate.confidence = Some(rest.strip_prefix(", and certified with confidence ")?.parse().ok()?);
    }

    let labels: HashMap<String, &String> = labels.iter().map(|name| (format!("{name:?}"), name)).collect();
    for line in comments {
        if let Some(shares) = line.strip_prefix(" Left for review there: ") {
            let (of_labels, of_rows) =
                shares.strip_suffix(" of the rows")?.split_once(" of the labels, in ")?;
            (certificate.labels_to_review, certificate.rows_to_review) = (share(of_labels), share(of_rows));
        } else if let Some(count) = line.strip_prefix(" Most true labels in a row: ") {
            certificate.max_true_labels = count.parse().ok();
        } else if let Some((subject, share)) = line.strip_prefix("   ").and_then(split_target) {
            certificate.targets.push(target(subject, share, &labels)?);
        }
    }
    Some(certificate)
}

/// The subject and the share in words such as "precision at least 95%".
fn split_target(words: &str) -> Option<(&str, f64)> {
    let (rest, percent) = words.rsplit_once(' ')?;
    Some((rest.strip_suffix(" at least").or(rest.strip_suffix(" at most"))?, share(percent)?))
}

fn target(subject: &str, share: f64, labels: &HashMap<String, &String>) -> Option<CertifiedTarget> {
    let (name, label) = match subject.split_once(" of ") {
        Some((name, quoted)) => (name, Some(labels.get(quoted)?.to_string())),
        None => (subject, None),
    };
    Some(CertifiedTarget { metric: toml::Value::from(name.replace(' ', "_")).try_into().ok()?, label, share })
}

fn share(percent: &str) -> Option<f64> {
    format!("{}e-2", percent.strip_suffix('%')?).parse().ok().filter(|share| (0.0..=1.0).contains(share))
}
