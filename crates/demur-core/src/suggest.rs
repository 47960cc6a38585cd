/// The candidate that `typed` is most likely a misspelling of, for "did you mean" in error messages.
///
/// ```
/// assert_eq!(demur_core::closest("Haming", ["rank", "hamming"]), Some("hamming"));
/// assert_eq!(demur_core::closest("accuracy", ["rank", "hamming"]), None);
/// ```
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = typed.chars().count().div_ceil(3).min(8);
    candidates
        .into_iter()
        // Edit distance is quadratic, and names come from users' files.
        .filter(|candidate| candidate.len() <= 256 && typed.len() <= 256)
        .map(|candidate| (strsim::osa_distance(&typed, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// The message for a word that is none of `choices`.
///
/// ```
/// let message = demur_core::unknown("penalty", "spe", &["sep", "par"]);
/// assert_eq!(message, "unknown penalty \"spe\"; did you mean \"sep\"? The choices are sep, par");
/// ```
pub fn unknown(what: &str, typed: &str, choices: &[&str]) -> String {
    let all = choices.join(", ");
    match closest(typed, choices.iter().copied()) {
        Some(near) => format!("unknown {what} {typed:?}; did you mean {near:?}? The choices are {all}"),
        None => format!("unknown {what} {typed:?}; the choices are {all}"),
    }
}
