//! When two spellings are one identifier.

use std::borrow::Cow;

use chrono::{FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use demur_data::{Texts, composed, simplified};

/// What is compared of times.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Times {
    /// The moments, where both sides have offsets from UTC.
    Instants,
    /// What the clock shows.
    Local,
}

/// Whether the first cell of a column is a time with an offset from UTC.
pub(super) fn has_offsets(cells: &Texts) -> bool {
    cells.iter().find(|cell| !cell.is_empty()).and_then(time).is_some_and(|(_, offset)| offset.is_some())
}

/// One spelling for all that tools make of one identifier without loss: of a time, of `3` and `3.0`, and of accents.
pub(super) fn canonical(text: &str, times: Times) -> Cow<'_, str> {
    match time(text) {
        Some((time, Some(offset))) if times == Times::Instants => (time - offset).to_string().into(),
        Some((time, _)) => time.to_string().into(),
        None => whole_number(text).map_or_else(|| composed(text), Cow::from),
    }
}

/// Whether a quick look shows that [`canonical`] would leave the text as it is.
pub(super) fn is_canonical(text: &str) -> bool {
    date_format(text).is_none() && whole_number(text).is_none() && text.is_ascii()
}

/// What is left of an identifier once a spreadsheet or pandas has had it: `007`, `7` and `7.0` are one number, of
/// at most 15 digits.
pub(crate) fn id_value(text: &str) -> String {
    match text.trim().parse::<f64>() {
        Ok(number) if number.is_finite() => format!("{number:.14e}"),
        _ => simplified(&canonical(text, Times::Local)),
    }
}

/// The digits before the point in a number such as `3.0`.
fn whole_number(text: &str) -> Option<&str> {
    let whole = text.strip_suffix('0')?.trim_end_matches('0').strip_suffix('.')?;
    let digits = whole.strip_prefix('-').unwrap_or(whole);
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(whole)
}

/// That of a text which starts like a date with its year first. In any other order, day and month are in doubt.
fn date_format(text: &str) -> Option<&'static str> {
    match text.as_bytes() {
        [b'1' | b'2', _, _, _, b'-', ..] => Some("%Y-%m-%d"),
        [b'1' | b'2', _, _, _, b'/', ..] => Some("%Y/%m/%d"),
        _ => None,
    }
}

/// A date, perhaps with a time and an offset.
fn time(text: &str) -> Option<(NaiveDateTime, Option<FixedOffset>)> {
    let (date, rest) = NaiveDate::parse_and_remainder(text, date_format(text)?).ok()?;
    if rest.is_empty() {
        return Some((date.into(), None));
    }
    let rest = rest.strip_prefix([' ', 'T'])?;
    let (time, zone) = ["%H:%M:%S%.f", "%H:%M"]
        .iter()
        .find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())?;
    let offset = match zone.trim() {
        "" => None,
        "Z" | "UTC" => FixedOffset::east_opt(0),
        // PostgreSQL leaves the minutes out.
        hours if hours.len() == 3 => Some(format!("{hours}:00").parse().ok()?),
        offset if offset.len() <= 6 => Some(offset.parse().ok()?),
        _ => return None,
    };
    Some((date.and_time(time), offset))
}
