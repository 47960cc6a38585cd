//! Which of another table's names stand for these labels.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use demur_core::{Warning, WarningKind, quote};
use demur_data::{NameIndex, simplified};

/// A name of more words than this is not searched for a prefix or a suffix.
const MAX_WORDS: usize = 12;

/// The names of another table that stand for each label.
///
/// Names match if they are equal, else if they are once [`simplified`], else if they do once
/// a prefix or a suffix that all labels share is dropped, as in `prob_billing`.
pub(crate) struct Pairing {
    /// For each label, positions among the other names, with any exact match first. Lists may spell a label in
    /// several ways.
    partners: Vec<Vec<usize>>,
    /// For each label, whether it has an exact match.
    is_exact: Vec<bool>,
    /// The labels without their own prefix and suffix.
    pub(crate) stems: Vec<String>,
    has_affix: bool,
}

/// What stands before and after the stem of a name.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Affix<'a> {
    prefix: &'a str,
    suffix: &'a str,
}

impl Affix<'_> {
    fn strip<'n>(&self, name: &'n str) -> Option<&'n str> {
        let stem = name.strip_prefix(self.prefix)?.strip_suffix(self.suffix)?;
        (!stem.is_empty() || self.is_empty()).then_some(stem)
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Pairing {
    pub(crate) fn new(labels: &[String], others: &[String]) -> Self {
        let mut best = Self::with(labels.to_vec(), others, Affix::default());
        let Some(first) = labels.first() else { return best };
        for own_affix in affixes(first) {
            if best.matched() == labels.len() {
                break;
            }
            let stems: Option<Vec<String>> =
                labels.iter().map(|label| own_affix.strip(label).map(str::to_owned)).collect();
            let Some(stems) = stems else { continue };
            // With a prefix dropped on both sides, topic_1 would pass for flag_1.
            let are_words = stems.iter().all(|stem| stem.chars().filter(|c| c.is_alphabetic()).count() > 1);
            let mut other_affixes = vec![Affix::default()];
            if own_affix.is_empty() || are_words {
                other_affixes.extend(likeliest_affix(&stems, others));
            }
            for other_affix in other_affixes {
                let mut pairing = Self::with(stems.clone(), others, other_affix);
                pairing.has_affix = !own_affix.is_empty() || !other_affix.is_empty();
                if pairing.matched() > best.matched() {
                    best = pairing;
                }
            }
        }
        best
    }

    fn with(stems: Vec<String>, others: &[String], affix: Affix<'_>) -> Self {
        let (mut partners, mut is_exact) = (vec![Vec::new(); stems.len()], vec![false; stems.len()]);
        let index = NameIndex::new(&stems);
        for (position, stem) in
            others.iter().enumerate().filter_map(|(at, name)| Some((at, affix.strip(name)?)))
        {
            if let Some(label) = index.find(stem).or_else(|| index.find(&as_in_r(stem))) {
                let place = if stems[label] == stem { 0 } else { partners[label].len() };
                partners[label].insert(place, position);
                is_exact[label] |= stems[label] == stem;
            }
        }
        Self { partners, is_exact, stems, has_affix: false }
    }

    /// The number of labels that the other table has.
    pub(crate) fn matched(&self) -> usize {
        self.partners.iter().filter(|partners| !partners.is_empty()).count()
    }

    /// The one column that is this label.
    pub(crate) fn column(&self, label: usize) -> Option<usize> {
        (self.is_exact[label] || self.partners[label].len() == 1).then(|| self.partners[label][0])
    }

    /// Every name that stands for this label.
    pub(crate) fn spellings(&self, label: usize) -> Vec<usize> {
        self.partners[label].clone()
    }

    /// Those of the `count` other names that stand for no label.
    pub(crate) fn unused(&self, count: usize) -> Vec<usize> {
        let used: HashSet<usize> = self.partners.iter().flatten().copied().collect();
        (0..count).filter(|position| !used.contains(position)).collect()
    }

    /// The note that a prefix or a suffix was dropped. `others` are in the file at `path`.
    pub(crate) fn note(&self, labels: &[String], others: &[String], path: &Path) -> Option<Warning> {
        let label =
            self.partners.iter().position(|partners| !partners.is_empty()).filter(|_| self.has_affix)?;
        let message = format!(
            "{} is taken for {} of {}, and so on: the prefix or suffix that all labels share is dropped",
            quote(&labels[label]),
            quote(&others[self.partners[label][0]]),
            path.display()
        );
        Some(Warning::new(WarningKind::Matching, message))
    }
}

/// A name as R's `read.csv` and `data.frame` leave it, such as `self.harm` for `self-harm`.
fn as_in_r(name: &str) -> String {
    let prefix = if name.starts_with(|c: char| c.is_alphabetic() || c == '.') { "" } else { "X" };
    prefix.to_owned() + &name.replace(|c: char| !c.is_alphanumeric() && c != '_', ".")
}

/// Every way to cut whole words off the ends of a name, starting with none.
fn affixes(name: &str) -> Vec<Affix<'_>> {
    let (mut starts, mut ends) = (vec![0], vec![name.len()]);
    for (before, (at, character)) in name.chars().zip(name.char_indices().skip(1)) {
        match (before.is_alphanumeric(), character.is_alphanumeric()) {
            (false, true) => starts.push(at),
            (true, false) => ends.insert(1, at),
            _ => {}
        }
        if starts.len() > MAX_WORDS {
            return vec![Affix::default()];
        }
    }
    let mut affixes = Vec::new();
    for &start in &starts {
        for &end in ends.iter().filter(|&&end| end > start) {
            affixes.push(Affix { prefix: &name[..start], suffix: &name[end..] });
        }
    }
    affixes
}

/// The affix under which `others` has all the stems, or that all of `others` have. If there are two, such as
/// `prob_` and `pred_`, neither is taken.
fn likeliest_affix<'a>(stems: &[String], others: &'a [String]) -> Option<Affix<'a>> {
    let index = NameIndex::new(stems);
    let mut counts = BTreeMap::new();
    for other in others {
        for affix in affixes(other).into_iter().filter(|affix| !affix.is_empty()) {
            if affix.strip(other).is_some_and(|stem| index.find(stem).is_some()) {
                *counts.entry(affix).or_insert(0) += 1;
            }
        }
    }
    counts.retain(|affix, count| {
        *count >= stems.len() || others.iter().all(|name| affix.strip(name).is_some())
    });
    // `__label__` and `__label` cut off the same word, since underscores at the ends of a stem do not count.
    let words = |affix: &Affix<'_>| (simplified(affix.prefix), simplified(affix.suffix));
    let (&last, _) = counts.last_key_value()?;
    counts.keys().all(|affix| words(affix) == words(&last)).then_some(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(labels: &str, others: &str) -> Vec<Option<usize>> {
        let names = |text: &str| text.split(',').map(String::from).collect::<Vec<_>>();
        let pairing = Pairing::new(&names(labels), &names(others));
        (0..names(labels).len()).map(|label| pairing.column(label)).collect()
    }

    #[test]
    fn names_match_through_spelling_and_shared_affixes() {
        for (labels, others) in [
            ("Billing Issue,login", "id,LOGIN,billing_issue"),
            ("prob_billing,prob_login", "id,login,billing"),
            ("billing,login", "id,P(login),P(billing)"),
            ("billing.score,login.score", "id,label_login,label_billing"),
            ("billing,login", "__label__refund,__label__login,__label__billing"),
            ("p_net_down,p_net_slow", "id,net slow,net down"),
            ("a,A", "id,A,a"),
            ("self.harm,X18.", "id,18+,self-harm"),
            (",sea", "id,sea,"),
        ] {
            assert_eq!(columns(labels, others), [Some(2), Some(1)], "{labels} in {others}");
        }
    }

    #[test]
    fn what_could_be_two_columns_is_none() {
        assert_eq!(columns("billing,login", "prob_billing,prob_login,pred_billing,pred_login"), [None, None]);
        assert_eq!(columns("topic_1,topic_2", "flag_1,flag_2"), [None, None]);
        assert_eq!(columns("billing,login", "id,old_billing,login"), [None, Some(2)]);
        assert_eq!(columns("SEA", "Sea,sea"), [None]);
    }
}
