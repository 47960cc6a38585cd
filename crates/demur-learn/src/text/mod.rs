//! Texts as sparse rows of TF-IDF weights.

mod terms;
mod tokens;

use demur_core::SparseMatrix;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::terms::{MIN_TEXTS_PER_TASK, Terms};
use self::tokens::{Kind, Tokens};

/// Texts are short if the median one has at most this many tokens. Longer ones hold enough whole words, and their
/// pairs and character n-grams would cost many times the time for next to no gain.
const SHORT_TEXT: usize = 48;

/// The terms of some training texts, which turns any text into a row of numbers.
///
/// A text is put in Unicode's form NFKC and in lower case, and is cut into words and marks as UAX #29 has it. In scripts
/// without blanks, that makes a token of most characters. Its terms are the tokens, and in such scripts the pairs of
/// them. Where the training texts are short, they are all pairs and the 3- to 5-grams of characters within tokens too.
/// A term that occurs t times has the weight (1 + ln t) · idf, or half that for a pair, and each of the two kinds of
/// term is scaled to length 1.
///
/// ```
/// let (vocabulary, rows) = demur_learn::Vocabulary::fit(&["My card is lost", "A new card, please", "Hello"]);
/// assert_eq!(vocabulary.transform(&["MY CARD IS LOST"]).row(0), rows.row(0));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Vocabulary {
    kinds: Vec<Terms>,
}

impl Vocabulary {
    /// The most terms of each kind. Those in the most texts are kept, and none that is in only one.
    pub const MAX_TERMS: usize = 100_000;

    /// Learns the terms and their weights, and gives the texts' own rows too.
    pub fn fit(texts: &[impl AsRef<str> + Sync]) -> (Self, SparseMatrix) {
        let texts: Vec<Tokens> =
            texts.par_iter().with_min_len(MIN_TEXTS_PER_TASK).map(|text| Tokens::of(text.as_ref())).collect();
        let long = texts.iter().filter(|text| text.len() > SHORT_TEXT).count();
        let short = texts.iter().filter(|text| (1..=SHORT_TEXT).contains(&text.len())).count();
        let kinds = if short >= long { &[Kind::Words, Kind::Characters][..] } else { &[Kind::SingleWords] };
        let (kinds, mut found): (Vec<_>, Vec<_>) =
            kinds.par_iter().map(|&kind| Terms::fit(kind, &texts, Self::MAX_TERMS)).unzip();
        let vocabulary = Self { kinds };
        let rows = vocabulary.weigh(texts.len(), |kind, row| std::mem::take(&mut found[kind][row]));
        (vocabulary, rows)
    }

    /// A row for each text. Terms that the vocabulary lacks are passed over.
    pub fn transform(&self, texts: &[impl AsRef<str> + Sync]) -> SparseMatrix {
        let find = |text: &str| {
            let tokens = Tokens::of(text);
            Vec::from_iter(self.kinds.iter().map(|terms| terms.find(&tokens)))
        };
        let mut found: Vec<_> =
            texts.par_iter().with_min_len(MIN_TEXTS_PER_TASK).map(|text| find(text.as_ref())).collect();
        self.weigh(texts.len(), |kind, row| std::mem::take(&mut found[row][kind]))
    }

    /// The number of terms, which is the width of a row.
    pub fn width(&self) -> usize {
        self.kinds.iter().map(Terms::len).sum()
    }

    /// `found(kind, row)` gives the term of each occurrence, in rising order.
    fn weigh(&self, rows: usize, mut found: impl FnMut(usize, usize) -> Vec<u32>) -> SparseMatrix {
        let (mut matrix, mut entries) = (SparseMatrix::new(self.width()), Vec::new());
        for row in 0..rows {
            let mut offset = 0;
            for (kind, terms) in self.kinds.iter().enumerate() {
                terms.weigh(&found(kind, row), offset, &mut entries);
                offset += terms.len();
            }
            matrix.push_row(entries.drain(..)).expect("the terms rise");
        }
        matrix
    }
}
