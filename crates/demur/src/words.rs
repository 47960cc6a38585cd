//! Numbers as they are written for a reader.

pub(crate) use demur_report::counted;

/// A share with one decimal, but never rounded to all or nothing; `-` if there is none.
pub(crate) fn percent(share: impl Into<Option<f64>>) -> String {
    match share.into() {
        None => "-".into(),
        Some(share) if share > 0.0 && share < 0.0005 => "<0.1%".into(),
        Some(share) if (0.9995..1.0).contains(&share) => ">99.9%".into(),
        Some(share) => format!("{:.1}%", 100.0 * share),
    }
}
