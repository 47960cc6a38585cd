//! Notices lists that were split in the wrong places, or not at all.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use demur_core::{Argument, Message, message};

use super::ListSeparator;
use super::list_syntax::{SEPARATORS, pieces};
use crate::error::{quote, some_of};
use crate::names::simplified;

/// Marks that stand inside many a label's own name.
const WITHIN_NAMES: [&str; 8] = [" ", "_", "-", ".", "'", "(", ")", "’"];

/// Why the `suspects`, which are listed and are none of the `labels`, seem to hide some of them. Taken as they are, they
/// would make those labels look irrelevant. `all_single` says that no list has more than one item.
pub fn badly_split(suspects: &[&String], labels: &[String], all_single: bool) -> Option<Message> {
    joined_labels(suspects, labels, all_single)
        .or_else(|| cut_label(suspects, labels))
        .or_else(|| cut_brackets(suspects))
}

/// A name is several labels if all of its pieces are. While no separator has been seen, one such piece is enough.
fn joined_labels(suspects: &[&String], labels: &[String], all_single: bool) -> Option<Message> {
    let known: HashSet<_> = labels.iter().map(|name| simplified(name)).collect();
    for name in suspects {
        for mark in marks(name) {
            let pieces = pieces(name, &mark);
            let found = pieces.iter().filter(|piece| known.contains(&simplified(piece))).count();
            let is_joined = if WITHIN_NAMES.contains(&mark.as_str()) {
                found == pieces.len() && all_single
            } else {
                found == pieces.len() || found > 0 && all_single
            };
            if pieces.len() > 1 && is_joined {
                return Some(explanation(name, &pieces, &mark));
            }
        }
    }
    None
}

/// A label such as `Health, Safety` is cut in two where commas separate.
fn cut_label(suspects: &[&String], labels: &[String]) -> Option<Message> {
    let listed: HashSet<_> = suspects.iter().map(|name| simplified(name)).collect();
    let is_cut = |label: &&String| {
        label.contains(SEPARATORS) && label.split(SEPARATORS).all(|piece| listed.contains(&simplified(piece)))
    };
    let fault = format!("the label {} is cut into pieces; ", quote(labels.iter().find(is_cut)?));
    Some(message![fault, "name the one mark that separates the labels with ", Argument::ListSeparator])
}

/// Brackets that open in one name and close in another were around a list, as in `frozenset({'a', 'b'})`.
fn cut_brackets(suspects: &[&String]) -> Option<Message> {
    let opened = |name: &str| name.matches(['(', '[', '{']).count();
    let closed = |name: &str| name.matches([')', ']', '}']).count();
    let start = suspects.iter().find(|name| opened(name) > closed(name))?;
    let end = suspects.iter().find(|name| opened(name) < closed(name))?;
    Some(message![
        format!("{} and {} look like the two ends of a list or a name; ", quote(start), quote(end)),
        "write each row's labels as a plain list, such as sea,sunset, or name the mark that separates them with ",
        Argument::ListSeparator
    ])
}

/// Joined labels where nothing says what the labels are, so that the pieces of a name must occur in other names.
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

/// What might separate labels in a name, the likeliest first: "and", each run of punctuation, and each kind of blank.
fn marks(name: &str) -> Vec<String> {
    // A name this long is a text, and would take long to cut in every way.
    if name.len() > 2000 {
        return Vec::new();
    }
    let mut marks = BTreeSet::new();
    for run in name.split(char::is_alphanumeric).filter(|run| !run.is_empty()) {
        marks.extend(run.chars().filter(|&c| c != '\r').map(String::from));
        marks.extend(Some(run.trim().to_owned()).filter(|run| !run.is_empty()));
    }
    marks.extend(name.contains(" and ").then(|| " and ".to_owned()));
    let mut marks = Vec::from_iter(marks);
    marks.sort_by_key(|mark| (Reverse(mark.chars().count()), WITHIN_NAMES.contains(&mark.as_str())));
    marks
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
