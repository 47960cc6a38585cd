use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Error;

/// The constant c in a penalty's formula: a number, or a number divided or multiplied by the label count K.
///
/// ```
/// use demur_decide::Cost;
///
/// assert_eq!("0.2".parse::<Cost>()?.resolve(10), 0.2);
/// assert_eq!("0.5/K".parse::<Cost>()?.resolve(10), 0.05);
/// assert_eq!("0.5*K".parse::<Cost>()?.resolve(10), 5.0);
/// assert!("-1".parse::<Cost>().is_err());
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    number: f64,
    unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Unit {
    OverK,
    Plain,
    TimesK,
}

const EXPECTED: &str = "a finite number from 0 upwards, such as 0.2, or one over K, such as 0.5/K";

impl Cost {
    /// Abstaining is free.
    pub const ZERO: Self = Self { number: 0.0, unit: Unit::Plain };

    /// This cost, whatever the number of labels. It must be finite and not negative.
    pub fn new(cost: f64) -> Result<Self, Error> {
        if cost.is_finite() && cost >= 0.0 {
            // Adding zero turns −0 into 0.
            Ok(Self { number: cost + 0.0, unit: Unit::Plain })
        } else {
            Err(Error::setting("a cost", cost, EXPECTED))
        }
    }

    /// The cost as a number, for this many labels.
    pub fn resolve(self, labels: usize) -> f64 {
        let k = labels.max(1) as f64;
        match self.unit {
            Unit::OverK => self.number / k,
            Unit::Plain => self.number,
            Unit::TimesK => (self.number * k).min(f64::MAX),
        }
    }

    /// For numbers that the crate made itself, and knows to be valid.
    pub(crate) fn trusted(number: f64, over_k: bool) -> Self {
        Self { number, unit: if over_k { Unit::OverK } else { Unit::Plain } }
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self { number: (self.number * factor).min(f64::MAX), ..self }
    }

    /// K times this cost. One that is a multiple of K already is for a whole row, and stays as it is.
    pub(crate) fn times_k(self) -> Self {
        Self { unit: if self.unit == Unit::OverK { Unit::Plain } else { Unit::TimesK }, ..self }
    }
}

impl FromStr for Cost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refusal = || Error::setting("a cost", format!("{text:?}"), EXPECTED);
        let before_k = |sign| {
            let (number, k) = text.split_once(sign)?;
            k.trim().eq_ignore_ascii_case("k").then_some(number)
        };
        let (number, unit) = if text.trim().eq_ignore_ascii_case("k") {
            ("1", Unit::TimesK)
        } else if let Some(number) = before_k('/') {
            (number, Unit::OverK)
        } else if let Some(number) = before_k('*') {
            (number, Unit::TimesK)
        } else {
            (text, Unit::Plain)
        };
        let number = number.trim().parse().map_err(|_| refusal())?;
        Ok(Self { unit, ..Self::new(number).map_err(|_| refusal())? })
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = match self.unit {
            Unit::OverK => "/K",
            Unit::Plain => "",
            Unit::TimesK => "*K",
        };
        write!(f, "{}{unit}", self.number)
    }
}

/// A number, or a string such as `"0.5/K"`.
impl Serialize for Cost {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.unit == Unit::Plain {
            serializer.serialize_f64(self.number)
        } else {
            serializer.collect_str(self)
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a cost such as 0.2 or \"0.5/K\"")]
enum Written {
    Number(f64),
    Text(String),
}

impl<'de> Deserialize<'de> for Cost {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let cost = match Written::deserialize(deserializer)? {
            Written::Number(number) => Self::new(number),
            Written::Text(text) => text.parse(),
        };
        cost.map_err(de::Error::custom)
    }
}

/// Checks a list of costs, one for each label.
pub(crate) fn check_label_costs(what: &str, costs: &[f64]) -> Result<(), Error> {
    // The ceiling keeps sums over a million labels and any number of rows finite.
    match costs.iter().position(|cost| !(0.0..=1e100).contains(cost)) {
        Some(label) => Err(Error::setting(
            format!("the {what} cost at label index {label}"),
            costs[label],
            "a number from 0 to 1e100",
        )),
        None => Ok(()),
    }
}
