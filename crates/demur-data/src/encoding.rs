use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::error::quote;
use crate::serde_text::serde_as_text;

/// A text encoding, parsed from a name that browsers or Python know it by, such as `shift_jis` or `cp1251`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_ascii_lowercase().replace('_', "-");
        // Python's names, where the Encoding Standard lacks them.
        let label = match name.as_str() {
            "latin-1" => "latin1",
            "utf-8-sig" => "utf-8",
            "utf-16-le" => "utf-16le",
            "utf-16-be" => "utf-16be",
            "mac-roman" | "macroman" => "macintosh",
            "cp874" => "windows-874",
            "cp932" => "shift_jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            other => other,
        };
        let find = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        find(label).or_else(|| find(text)).map(Self).ok_or_else(|| {
            Error::Invalid(format!(
                "{} is no encoding that demur knows; give a name such as utf-8, windows-1251, shift_jis or gbk",
                quote(text)
            ))
        })
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

serde_as_text!(Encoding);
