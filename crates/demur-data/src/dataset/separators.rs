//! Notices lists whose labels are joined by a mark that demur does not split at.

use std::collections::{BTreeSet, HashMap, HashSet};

use demur_core::{Argument, Message, message};

use super::ListSeparator;
use crate::error::{quote, some_of};
use crate::names::simplified;

/// Marks that stand inside many a label's own name.
const WITHIN_NAMES: [&str; 8] = [" ", "_", "-", ".", "'", "(", ")", "’"];

/// The names among `suspects` that look like several labels, as a message about the first.
///
/// A name does if all of its pieces are `labels`. Where no list has more than one item, so that the separator has
/// yet to be seen, one such piece is enough.
pub(super) fn joined_labels(suspects: &[&String], labels: &[String], all_single: bool) -> Option<Message> {
    let known: HashSet<_> = labels.iter().map(|name| simplified(name)).collect();
    for name in suspects {
        for mark in marks(name) {
            let pieces = pieces(name, &mark);
            let found = pieces.iter().filter(|piece| known.contains(&simplified(piece))).count();
            let is_telling = all_single && !WITHIN_NAMES.contains(&mark.as_str());
            if pieces.len() > 1 && (found == pieces.len() || (is_telling && found > 0)) {
                return Some(explanation(name, &pieces, &mark));
            }
        }
    }
    None
}

/// The same where nothing says what the labels are, so that the pieces of a name must occur in other names.
pub(super) fn joined_among(names: &[String]) -> Option<Message> {
    let mut uses = HashMap::<&str, usize>::new();
    let telling = |name| marks(name).into_iter().filter(|mark| !WITHIN_NAMES.contains(&mark.as_str()));
    for name in names {
        let mut own: HashSet<_> = telling(name).flat_map(|mark| pieces(name, &mark)).collect();
        own.insert(name);
        for piece in own {
            *uses.entry(piece).or_default() += 1;
        }
    }
    for name in names {
        for mark in telling(name) {
            let pieces = pieces(name, &mark);
            if pieces.len() > 1 && pieces.iter().all(|piece| uses[piece] > 1) {
                return Some(explanation(name, &pieces, &mark));
            }
        }
    }
    None
}

/// What might separate labels in a name: each run of punctuation, each kind of blank, and "and".
fn marks(name: &str) -> BTreeSet<String> {
    let mut marks = BTreeSet::new();
    // A name this long is a text, and would take long to cut in every way.
    if name.len() > 2000 {
        return marks;
    }
    for run in name.split(char::is_alphanumeric).filter(|run| !run.is_empty()) {
        marks.extend(run.chars().filter(|&c| c != '\r').map(String::from));
        marks.extend(Some(run.trim().to_owned()).filter(|run| !run.is_empty()));
    }
    marks.extend(name.contains(" and ").then(|| " and ".to_owned()));
    marks
}

fn pieces<'a>(name: &'a str, mark: &str) -> Vec<&'a str> {
    name.split(mark).map(str::trim).filter(|piece| !piece.is_empty()).collect()
}

fn explanation(name: &str, pieces: &[&str], mark: &str) -> Message {
    let separator = ListSeparator(mark.to_owned()).to_string();
    // In quotes, since a shell would take # for a comment and & for an order.
    let is_word = separator.chars().all(|c| c.is_ascii_alphabetic());
    let separator = if is_word { separator } else { format!("{separator:?}") };
    message![
        format!(
            "{} looks like the labels {}; if {} separates the labels, give ",
            quote(name),
            some_of(pieces),
            quote(mark)
        ),
        Argument::ListSeparator.set(separator),
        ", and if it is one label, ",
        Argument::ListSeparator.set("comma")
    ]
}
