use crate::files::sha256_hex;

/// A file name, without extension, that is safe on every system and in a shell, and is this name's alone.
///
/// A short name of lower-case letters, digits and `_+-.` stays as it is. Any other is simplified and gets a
/// piece of its hash, so that even names that differ only in case stay apart: `../My Data` becomes `my-data--…`.
pub fn safe_file_name(name: &str) -> String {
    const LONGEST: usize = 48;
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '_' | '+' | '-' | '.');
    let stem = name.split('.').next().unwrap_or_default();
    let windows_device = matches!(
        stem.trim_end_matches(|c: char| c.is_ascii_digit()),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt"
    );
    if name.len() <= LONGEST
        && name.chars().all(plain)
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !(windows_device || name.ends_with('.') || name.contains("--"))
    {
        return name.to_owned();
    }
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let mut simple = if words.is_empty() { "name".into() } else { words.join("-").to_ascii_lowercase() };
    simple.truncate(LONGEST);
    format!("{simple}--{}", &sha256_hex(name)[..12])
}
