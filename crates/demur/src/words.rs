//! Numbers as they are written for a reader.

/// A share with one decimal, but never rounded to all or nothing; `-` if there is none.
pub(crate) fn percent(share: impl Into<Option<f64>>) -> String {
    match share.into() {
        None => "-".into(),
        Some(share) if share > 0.0 && share < 0.0005 => "<0.1%".into(),
        Some(share) if (0.9995..1.0).contains(&share) => ">99.9%".into(),
        Some(share) => format!("{:.1}%", 100.0 * share),
    }
}

/// A count with its noun, such as "1 job" or "2 jobs".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
