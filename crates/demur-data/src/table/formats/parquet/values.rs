//! From the values that Parquet stores to the few kinds of column that demur tells apart.

use chrono::{DateTime, FixedOffset, Offset, Utc};
use num_bigint::{BigInt, BigUint};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::data_type::Int96;
use parquet::schema::types::ColumnDescriptor;

use super::Fault;
use crate::table::cells::Values;
use crate::{Texts, memory};

const NANOS_PER_SECOND: i128 = 1_000_000_000;
const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;
/// The widest decimals have 256 bits, or 76 digits.
const MAX_DECIMAL_BYTES: usize = 32;
const MAX_SCALE: i32 = 76;

/// What a column's values stand for. A `unit` is in nanoseconds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A column that can have nothing but nulls.
    Null,
    Number,
    Unsigned,
    Half,
    Decimal {
        scale: usize,
    },
    Text,
    Binary,
    FixedBinary,
    /// Polars' whole numbers of 128 bits.
    Wide {
        signed: bool,
    },
    Date,
    /// Months, days and milliseconds.
    Interval,
    Time {
        unit: i128,
    },
    Timestamp {
        unit: i128,
        zone: Option<Zone>,
    },
    /// With the symbol of its unit.
    Duration(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Zone {
    Fixed(FixedOffset),
    Named(chrono_tz::Tz),
}

impl Zone {
    pub(super) fn parse(text: &str) -> Option<Self> {
        text.parse().map(Self::Named).ok().or_else(|| text.parse().map(Self::Fixed).ok())
    }
}

impl Kind {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        // Old writers give only a converted type, and the library derives one from most logical types.
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Unknown), ..) => Self::Null,
            (Some(LogicalType::Float16), ..) => Self::Half,
            (Some(LogicalType::Time(time)), ..) => Self::Time { unit: nanos(&time.unit) },
            (Some(LogicalType::Timestamp(time)), ..) => Self::Timestamp {
                unit: nanos(&time.unit),
                zone: time.is_adjusted_to_u_t_c.then_some(Zone::Fixed(Utc.fix())),
            },
            (_, ConvertedType::TIME_MILLIS, _) => Self::Time { unit: 1_000_000 },
            (_, ConvertedType::TIME_MICROS, _) => Self::Time { unit: 1000 },
            (_, ConvertedType::TIMESTAMP_MILLIS, _) => Self::Timestamp { unit: 1_000_000, zone: None },
            (_, ConvertedType::TIMESTAMP_MICROS, _) => Self::Timestamp { unit: 1000, zone: None },
            (_, ConvertedType::DATE, _) => Self::Date,
            (_, ConvertedType::INTERVAL, _) => Self::Interval,
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64, _) => Self::Unsigned,
            (_, ConvertedType::DECIMAL, _) if column.type_scale() <= MAX_SCALE => {
                Self::Decimal { scale: column.type_scale() as usize }
            }
            (_, ConvertedType::UTF8, _) => Self::Text,
            (.., Physical::INT96) => Self::Timestamp { unit: 1, zone: None },
            (.., Physical::BYTE_ARRAY) => Self::Binary,
            (.., Physical::FIXED_LEN_BYTE_ARRAY) => Self::FixedBinary,
            _ => Self::Number,
        }
    }

    pub(super) fn is_number(self) -> bool {
        matches!(self, Self::Null | Self::Number | Self::Unsigned | Self::Half | Self::Decimal { .. })
    }

    pub(super) fn read_i32(self, stored: Vec<i32>) -> Values {
        self.read_i64(match self {
            Self::Unsigned => stored.into_iter().map(|value| (value as u32).into()).collect(),
            _ => stored.into_iter().map(i64::from).collect(),
        })
    }

    pub(super) fn read_i64(self, stored: Vec<i64>) -> Values {
        let wide = stored.iter().map(|&value| i128::from(value));
        Values::Texts(match self {
            // A 64-bit hash that is used as an identifier keeps its digits.
            Self::Unsigned if stored.iter().any(|&value| value < 0) => {
                stored.iter().map(|&value| (value as u64).to_string()).collect()
            }
            Self::Decimal { scale } => return decimals(&Vec::from_iter(wide), scale),
            Self::Date => wide.map(|days| time(days * NANOS_PER_DAY, |at| at.date_naive())).collect(),
            Self::Time { unit } => wide.map(|value| time(value * unit, |at| at.time())).collect(),
            Self::Timestamp { unit, zone } => wide.map(|value| timestamp(value * unit, zone)).collect(),
            Self::Duration(symbol) => wide.map(|value| format!("{value}{symbol}")).collect(),
            _ => return Values::Integers(stored),
        })
    }

    pub(super) fn read_bytes<'a>(
        self,
        stored: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> Result<Values, Fault> {
        // One long value in a dictionary may stand in every row.
        let bytes = stored.clone().map(|value| value.len() as u64).sum::<u64>();
        memory::check(2 * bytes).map_err(|lack| format!("its values {lack}"))?;
        Ok(Values::Texts(match self {
            Self::Text => Texts::from_bytes(stored).ok_or("its text is not UTF-8")?,
            Self::Half => {
                let number = |bytes: &[u8]| Ok(half::f16::from_le_bytes(bytes.try_into()?).to_f64());
                return stored.map(number).collect::<Result<_, Fault>>().map(Values::Floats);
            }
            Self::Decimal { scale } if stored.clone().all(|bytes| bytes.len() <= MAX_DECIMAL_BYTES) => {
                match stored.clone().map(big_endian).collect::<Option<Vec<_>>>() {
                    Some(values) => return Ok(decimals(&values, scale)),
                    None => stored.map(|bytes| decimal(BigInt::from_signed_bytes_be(bytes), scale)).collect(),
                }
            }
            Self::Wide { signed: true } => {
                stored.map(|bytes| BigInt::from_signed_bytes_le(bytes).to_string()).collect()
            }
            Self::Wide { signed: false } => {
                stored.map(|bytes| BigUint::from_bytes_le(bytes).to_string()).collect()
            }
            Self::Interval => stored.map(interval).collect(),
            Self::FixedBinary => {
                stored.map(|bytes| if bytes.len() == 16 { uuid(bytes) } else { hex(bytes) }).collect()
            }
            _ => {
                stored.map(|bytes| str::from_utf8(bytes).map_or_else(|_| hex(bytes), str::to_owned)).collect()
            }
        }))
    }
}

/// Spark's timestamps: the nanoseconds of a day, and its Julian number.
pub(super) fn read_int96(stored: Vec<Int96>, kind: Kind) -> Values {
    const JULIAN_DAY_OF_1970: i128 = 2_440_588;
    let nanos = |value: &Int96| {
        let [low, high, day] = [0, 1, 2].map(|word| i128::from(value.data()[word]));
        (day - JULIAN_DAY_OF_1970) * NANOS_PER_DAY + (high << 32 | low)
    };
    let zone = if let Kind::Timestamp { zone, .. } = kind { zone } else { None };
    Values::Texts(stored.iter().map(|value| timestamp(nanos(value), zone)).collect())
}

/// What `part` takes of a time since 1970. One beyond the calendar, such as DuckDB's infinity, stays a number.
fn time<T: ToString>(nanos: i128, part: impl Fn(DateTime<Utc>) -> T) -> String {
    let seconds = i64::try_from(nanos.div_euclid(NANOS_PER_SECOND)).ok();
    seconds
        .and_then(|seconds| DateTime::from_timestamp(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32))
        .map_or_else(|| format!("{nanos}ns"), |at| part(at).to_string())
}

/// A zone is shown as its offset, since abbreviations are ambiguous.
fn timestamp(nanos: i128, zone: Option<Zone>) -> String {
    match zone {
        None => time(nanos, |at| at.naive_utc()),
        Some(Zone::Fixed(offset)) => time(nanos, |at| at.with_timezone(&offset)),
        Some(Zone::Named(zone)) => time(nanos, |at| at.with_timezone(&zone).fixed_offset()),
    }
}

/// A number in two's complement, if it has at most 128 bits.
fn big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = if *bytes.first()? >= 0x80 { -1 } else { 0 };
    (bytes.len() <= 16).then(|| bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte)))
}

/// A float keeps 15 digits. Longer decimals stay text, since they may be identifiers.
fn decimals(values: &[i128], scale: usize) -> Values {
    if scale == 0
        && let Ok(whole) = values.iter().map(|&value| i64::try_from(value)).collect()
    {
        return Values::Integers(whole);
    } else if scale <= 15 && values.iter().all(|value| value.unsigned_abs() < 10_u128.pow(15)) {
        let unit = 10_f64.powi(scale as i32);
        return Values::Floats(values.iter().map(|&value| value as f64 / unit).collect());
    }
    Values::Texts(values.iter().map(|value| decimal(value, scale)).collect())
}

/// The digits of `value` × 10^−`scale`, without zeros at the end of a fraction.
fn decimal(value: impl ToString, scale: usize) -> String {
    let text = value.to_string();
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let digits = format!("{digits:0>width$}", width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{sign}{whole}.{}", fraction.trim_end_matches('0')).trim_end_matches('.').to_owned()
}

fn interval(bytes: &[u8]) -> String {
    let parts = bytes.as_chunks().0.iter().zip(["m", "d", "ms"]);
    parts.map(|(&count, unit)| format!("{}{unit}", u32::from_le_bytes(count))).collect()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn uuid(bytes: &[u8]) -> String {
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex(&bytes[group])).join("-")
}
