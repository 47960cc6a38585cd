use compact_str::CompactString;
use foldhash::HashMap;

/// Up to this many names are searched faster one by one than by their hash.
const FEW: usize = 8;

/// The values of a nominal attribute: distinct names in a fixed order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Categories {
    names: Vec<String>,
    /// Empty while the names are few. A short name lies in the table itself, which among very many saves a cache miss.
    positions: HashMap<CompactString, usize>,
}

impl Categories {
    /// The names, in order.
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// The position of `name`, which is added at the end if it is new.
    pub(crate) fn insert(&mut self, name: &str) -> usize {
        self.exact(name).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            if self.names.len() > FEW {
                let known = self.positions.len();
                self.positions.extend(self.names[known..].iter().map(CompactString::from).zip(known..));
            }
            self.names.len() - 1
        })
    }

    /// [`Self::insert`], which first tries the position that the name is `expected` at, where names come in turn.
    #[inline]
    pub(crate) fn insert_expecting(&mut self, name: &str, expected: usize) -> usize {
        if self.names.get(expected).is_some_and(|known| known == name) { expected } else { self.insert(name) }
    }

    /// The position of `name`. A whole number is also found if one side has it with `.0` and the other
    /// without, since tools that hold it as a float write it so.
    #[inline]
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.exact(name).or_else(|| self.respelled(name))
    }

    #[inline]
    fn exact(&self, name: &str) -> Option<usize> {
        match name.as_bytes() {
            _ if self.names.len() > FEW => self.positions.get(name).copied(),
            &[byte] => self.position_of_byte(byte),
            _ => self.names.iter().position(|known| known == name),
        }
    }

    /// Most cells of a multi-label file are one digit, for which a call to memcmp is expensive.
    /// Only the first few names are searched.
    #[inline]
    pub(crate) fn position_of_byte(&self, byte: u8) -> Option<usize> {
        self.names.iter().take(FEW).position(|known| matches!(known.as_bytes(), &[b] if b == byte))
    }

    fn respelled(&self, name: &str) -> Option<usize> {
        let (whole, fraction) = name.split_once('.').unwrap_or((name, ""));
        if whole.parse::<i64>().is_err() || fraction.bytes().any(|digit| digit != b'0') {
            return None;
        }
        self.exact(whole).or_else(|| self.exact(&format!("{whole}.0")))
    }
}

/// A repeated name keeps its first position.
impl<S: AsRef<str>> FromIterator<S> for Categories {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        let mut categories = Self::default();
        for name in names {
            categories.insert(name.as_ref());
        }
        categories
    }
}
