//! Tells free text from categories, so that no text is learnt from as if it were one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use demur_core::{Argument, Column, ColumnKind, message};

use super::Dataset;
use crate::error::quote;
use crate::{Error, Place};

/// Values of this many words are text if most of them occur once.
const PHRASE: usize = 3;
/// Values of this many words are text however often they recur, unless they are as few as the answers on a form.
const SENTENCE: usize = 8;
const FORM_ANSWERS: usize = 200;
/// Shorter values are text if most rows, and at least this many, have a value of their own with a word that recurs.
/// New rows are then mostly like that too, and only their words tell anything about them.
const ROWS_TOLD_BY_WORDS: usize = 20;

impl Dataset {
    /// Refuses a feature that was read as categories, and is free text. No learner could do anything with it.
    pub fn refuse_free_text(&self) -> Result<(), Error> {
        let Some(name) = self.origin.free_text.first() else { return Ok(()) };
        let file = self.files().first().map_or(Path::new(&self.name), PathBuf::as_path);
        Err(Place::file(file).error(message![
            format!("the column {} holds free text; learn from its words with ", quote(name)),
            Argument::Text.set(name.replace(char::is_control, " ")),
            ", or name it with ",
            Argument::Id,
            ", ",
            Argument::Ignore,
            " or, if its values are categories, ",
            Argument::Nominal
        ]))
    }

    /// Whether the feature at this position is nominal, with categories that read like texts.
    pub(super) fn is_free_text(&self, position: usize, column: &Column) -> bool {
        let ColumnKind::Nominal(values) = &column.kind else { return false };
        let mostly_have =
            |words| 2 * values.iter().filter(|value| has_words(value, words)).count() > values.len();
        let (are_phrases, have_shared_word) = (mostly_have(PHRASE), have_shared_word(values));
        if !are_phrases && have_shared_word.iter().filter(|&&has| has).count() < ROWS_TOLD_BY_WORDS {
            return false;
        }
        let (mut counts, mut filled) = (vec![0; values.len()], 0);
        for row in 0..self.rows() {
            let mut code = 0.0;
            self.features
                .matrix()
                .for_each_stored(row, |at, value| code = if at == position { value } else { code });
            if !code.is_nan() {
                counts[code as usize] += 1;
                filled += 1;
            }
        }
        let single = counts.iter().filter(|&&count| count == 1).count();
        let told_by_words =
            counts.iter().zip(have_shared_word).filter(|&(&count, has)| count == 1 && has).count();
        (are_phrases && 2 * single > filled)
            || (told_by_words >= ROWS_TOLD_BY_WORDS && 2 * told_by_words > filled)
            || (values.len() > FORM_ANSWERS && mostly_have(SENTENCE))
    }
}

/// Whether each value has a word that some other values have too. A word of most values, as in `order 12`, is none.
/// Nor are the words of a name.
fn have_shared_word(values: &[String]) -> Vec<bool> {
    let words = |value: &String| {
        let words = value
            .split_whitespace()
            .take(100)
            .map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
        Vec::from_iter(
            words
                .filter(|word| word.len() >= 3 && word.chars().all(char::is_alphabetic))
                .map(str::to_lowercase),
        )
    };
    let mut counts = HashMap::<String, usize>::new();
    values.iter().flat_map(words).for_each(|word| *counts.entry(word).or_default() += 1);
    let is_shared = |word: &String| (2..=values.len() / 2).contains(&counts[word]);
    values.iter().map(|value| !is_name(value) && words(value).iter().any(is_shared)).collect()
}

/// Whether it has a capital after its first word, as `San Jose`, `Data Engineer` and `iPhone Pro` do.
fn is_name(value: &str) -> bool {
    value.split_whitespace().skip(1).any(|word| word.starts_with(char::is_uppercase))
}

/// Emoji and all scripts without blanks take three bytes a character or more. Two such characters count as a word.
fn has_words(text: &str, wanted: usize) -> bool {
    let words_in = |part: &str| {
        let wide = part.chars().filter(|character| character.len_utf8() >= 3).count();
        (wide / 2).max(usize::from(part.chars().any(char::is_alphabetic)))
    };
    text.split_whitespace().take(100).map(words_in).sum::<usize>() >= wanted
}
