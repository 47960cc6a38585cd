//! A column of dates, times or numbers, as each row's place in time.

use std::mem::discriminant;

use chrono::{DateTime, NaiveDate, NaiveDateTime};

/// Numbers and dates cannot be put in one order, so a column has one kind.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Moment {
    /// Exact even where a double would not be, as with nanoseconds since 1970.
    Number {
        rounded: f64,
        exact: Option<i64>,
    },
    Instant(NaiveDateTime),
}

/// Each row's rank among the distinct moments, or else the first row, from 0, that has none of the first row's kind.
pub(crate) fn places<'a>(cells: impl Iterator<Item = &'a str>) -> Result<Vec<usize>, usize> {
    let mut moments: Vec<Moment> = Vec::new();
    for (row, cell) in cells.enumerate() {
        let is_like_first =
            |it: &Moment| moments.first().is_none_or(|first| discriminant(first) == discriminant(it));
        moments.push(parse(cell.trim()).filter(is_like_first).ok_or(row)?);
    }
    let mut distinct = moments.clone();
    distinct.sort_by(|a, b| a.partial_cmp(b).expect("no moment is NaN"));
    distinct.dedup();
    Ok(moments.iter().map(|moment| distinct.partition_point(|earlier| earlier < moment)).collect())
}

/// Only orders that start with the year are read: 01/02/2024 could be either of two days.
fn parse(text: &str) -> Option<Moment> {
    if let Ok(rounded) = text.parse::<f64>() {
        let exact = text.parse().ok().or((rounded.fract() == 0.0).then_some(rounded as i64));
        return rounded.is_finite().then_some(Moment::Number { rounded, exact });
    }
    let text = text.trim_end_matches(" UTC").replace('/', "-").replacen('T', " ", 1);
    let zoned =
        DateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f %#z").map(|instant| instant.naive_utc());
    let instant = zoned
        .or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f"))
        .or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M"))
        .or_else(|_| NaiveDate::parse_from_str(&text, "%Y-%m-%d").map(NaiveDateTime::from))
        .or_else(|_| NaiveDate::parse_from_str(&format!("{text}-01"), "%Y-%m-%d").map(NaiveDateTime::from));
    let has_whole_year = text.find('-') == Some(4);
    instant.ok().filter(|_| has_whole_year).map(Moment::Instant)
}

#[cfg(test)]
mod tests {
    use super::places;

    #[test]
    fn times_are_ordered_as_times_and_not_as_text() {
        let of = |cells: &[&str]| places(cells.iter().copied());
        assert_eq!(of(&["10", "9", "9.0", "-1.5"]), Ok(vec![2, 1, 1, 0]));
        assert_eq!(of(&["1700000000000000001", "1700000000000000000"]), Ok(vec![1, 0]));
        assert_eq!(of(&["2024-10-1", "2024/09/30", "2024-09", "2024-09-30 00:00"]), Ok(vec![2, 1, 0, 1]));
        let zones = [
            "2024-01-01T01:30:00+02:00",
            "2024-01-01 00:00:00.5",
            "2024-01-01T00:00:00Z",
            "2024-01-01 00:00:00 UTC",
        ];
        assert_eq!(of(&zones), Ok(vec![0, 2, 1, 1]));
        for wrong in ["", "01/02/2024", "01/02/03", "2024-02-30", "soon", "7"] {
            assert_eq!(of(&["2024-01-01", wrong]), Err(1), "{wrong}");
        }
        assert_eq!(of(&["1", "NaN"]), Err(1));
    }
}
