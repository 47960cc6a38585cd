//! A text's tokens, and the terms that they make. Saved models rely on these staying as they are.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// A kind of term. Model files hold these variants by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Kind {
    /// Each token, and each two in a row.
    Words,
    /// The 3- to 5-grams of each token's characters, with a blank on either side.
    Characters,
    /// Each token, and each two in a row from a script without blanks, where those are the nearest thing to words.
    SingleWords,
}

/// The tokens with a blank on either side of each, so that every term is a slice.
pub(super) struct Tokens {
    text: String,
    /// Where the blanks are.
    blanks: Vec<usize>,
}

impl Tokens {
    pub(super) fn of(text: &str) -> Self {
        let lower = if text.is_ascii() {
            text.to_ascii_lowercase()
        } else {
            String::from_iter(text.nfkc()).to_lowercase()
        };
        let mut tokens = Self {
            text: String::with_capacity(text.len() * 5 / 4 + 2),
            blanks: Vec::with_capacity(text.len() / 4),
        };
        tokens.push("");
        for word in lower.split_ascii_whitespace() {
            // Most words are plain, with at most one mark after them, and need none of Unicode's tables.
            let plain = word.bytes().take_while(u8::is_ascii_alphanumeric).count();
            match word.split_at(plain) {
                (_, "") => tokens.push(word),
                (letters, mark @ ("." | ",")) if plain > 0 => {
                    tokens.push(letters);
                    tokens.push(mark);
                }
                _ => word
                    .split_whitespace()
                    .flat_map(str::split_word_bounds)
                    .for_each(|token| tokens.push(token)),
            }
        }
        tokens
    }

    fn push(&mut self, token: &str) {
        self.text.push_str(token);
        self.blanks.push(self.text.len());
        self.text.push(' ');
    }

    pub(super) fn len(&self) -> usize {
        self.blanks.len() - 1
    }

    pub(super) fn for_each_term<'a>(&'a self, kind: Kind, mut visit: impl FnMut(&'a str)) {
        match kind {
            Kind::Words | Kind::SingleWords => {
                self.blanks.windows(2).for_each(|blanks| visit(&self.text[blanks[0] + 1..blanks[1]]));
                // All scripts without blanks take at least three bytes a character, which UTF-8 marks in the first.
                let is_wide = |blank: usize| self.text.as_bytes()[blank + 1] >= 0b1110_0000;
                for blanks in self.blanks.windows(3) {
                    if kind == Kind::Words || (is_wide(blanks[0]) && is_wide(blanks[1])) {
                        visit(&self.text[blanks[0] + 1..blanks[2]]);
                    }
                }
            }
            Kind::Characters => {
                for blanks in self.blanks.windows(2) {
                    let padded = &self.text[blanks[0]..=blanks[1]];
                    for (start, _) in padded.char_indices() {
                        for (last, character) in padded[start..].char_indices().take(5).skip(2) {
                            visit(&padded[start..start + last + character.len_utf8()]);
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str, kind: Kind) -> Vec<String> {
        let mut terms = Vec::new();
        Tokens::of(text).for_each_term(kind, |term| terms.push(term.to_owned()));
        terms
    }

    #[test]
    fn every_script_is_cut_into_tokens() {
        for (text, expected) in [
            ("Can't  pay\t£5.50, OK?", " can't pay £ 5.50 , ok ? "),
            ("=SUM(A1)", " = sum ( a1 ) "),
            ("我的卡丢了。", " 我 的 卡 丢 了 。 "),
            ("ｶｰﾄﾞをＮＧ", " カード を ng "),
            ("บัตรหาย", " บั ต ร ห า ย "),
            ("Cafe\u{301} КАРТА", " café карта "),
            ("ok👍🏽👩‍👩‍👧", " ok 👍🏽 👩‍👩‍👧 "),
            ("3, 4.\u{2028}. x.y.", " 3 , 4 . . x.y . "),
            (" \n", " "),
        ] {
            assert_eq!(Tokens::of(text).text, expected);
        }
    }

    #[test]
    fn terms_are_pairs_of_tokens_and_pieces_of_one() {
        assert_eq!(terms("a né!", Kind::Words), ["a", "né", "!", "a né", "né !"]);
        assert_eq!(terms("a née", Kind::Characters), [" a ", " né", " née", " née ", "née", "née ", "ée "]);
        assert_eq!(terms("a né 开户", Kind::SingleWords), ["a", "né", "开", "户", "开 户"]);
        assert!(terms("", Kind::Words).is_empty() && terms("", Kind::Characters).is_empty());
    }
}
