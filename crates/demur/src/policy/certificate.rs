//! The certificate, and the hash that ties it to one rule.

use demur_data::files::sha256_hex;
use demur_decide::{Metric, Target};
use serde::{Deserialize, Serialize};

/// What `tune` found of a rule. It holds for that rule alone, so [`Policy::certificate`](crate::Policy::certificate)
/// gives it only while neither has been edited.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    /// The confidence with which the targets are certified, or `None` if they are only budgets.
    pub confidence: Option<f64>,
    /// The number of held-out rows that were tested.
    pub rows: usize,
    /// The share of their labels that went to review.
    pub labels_to_review: Option<f64>,
    /// The share of them that had a label to review.
    pub rows_to_review: Option<f64>,
    /// With a target on recall, the most true labels in a row: as it was stated, or else in the held-out rows.
    pub max_true_labels: Option<usize>,
    /// Whether the scores came as lists or as a long table.
    #[serde(default)]
    pub listed_scores: bool,
    /// Whether the held-out rows had true labels that the model never names.
    #[serde(default)]
    pub unscored_labels: bool,
    /// Whether it was read from a file of format 1 or 2. Those have no hash, so the rule may have been edited since it
    /// was tuned, and only a check can show that it keeps the targets.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unverified: bool,
    /// The groups that the rows came in.
    pub groups: Option<Groups>,
    /// The targets, budgets included.
    pub targets: Vec<CertifiedTarget>,
    /// It ends the file, so that a file that was cut short lacks it.
    pub(crate) hash: RuleHash,
}

/// Rows that belong together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Groups {
    /// The column that says so.
    pub column: String,
    /// The number of held-out groups.
    pub count: usize,
    /// The guarantee assumes that no group has more rows than this.
    pub max_rows: usize,
}

/// A [`Target`] that knows its label by name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CertifiedTarget {
    /// What it is a share of.
    pub metric: Metric,
    /// The one label that it is about.
    pub label: Option<String>,
    /// From 0 to 1.
    pub share: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RuleHash {
    pub(crate) sha256: String,
}

impl CertifiedTarget {
    pub(crate) fn new(target: Target, labels: &[String]) -> Self {
        let label = target.label().map(|label| labels[label].clone());
        Self { metric: target.metric(), label, share: target.share() }
    }
}

impl Certificate {
    /// With the hash of a policy's values, whatever the order of its keys and the spelling of its numbers.
    pub(crate) fn with_hash_of(self, policy: &toml::Value) -> Self {
        let mut bytes = Vec::new();
        write_canonical(policy, &mut bytes);
        Self { hash: RuleHash { sha256: sha256_hex(bytes) }, ..self }
    }
}

/// Stored policies depend on these bytes, so they never change.
fn write_canonical(value: &toml::Value, bytes: &mut Vec<u8>) {
    let mut write = |tag: u8, number: u64, text: &str| {
        bytes.push(tag);
        bytes.extend(number.to_le_bytes());
        bytes.extend(text.as_bytes());
    };
    match value {
        toml::Value::Integer(number) => write(b'i', number.cast_unsigned(), ""),
        toml::Value::Float(number) => write(b'f', number.to_bits(), ""),
        toml::Value::Boolean(truth) => write(b'b', u64::from(*truth), ""),
        toml::Value::String(text) => write(b's', text.len() as u64, text),
        toml::Value::Datetime(time) => write(b'd', 0, &time.to_string()),
        toml::Value::Array(items) => {
            write(b'a', items.len() as u64, "");
            items.iter().for_each(|item| write_canonical(item, bytes));
        }
        toml::Value::Table(table) => {
            write(b't', table.len() as u64, "");
            let mut keys: Vec<&String> = table.keys().collect();
            keys.sort();
            for key in keys {
                write_canonical(&key.as_str().into(), bytes);
                write_canonical(&table[key], bytes);
            }
        }
    }
}
