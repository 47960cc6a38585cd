//! Users' text within messages.

/// A user's text in quotes, for a message: short, and with nothing in it that could steer a terminal.
pub fn quote(text: &str) -> String {
    const MAX_CHARACTERS: usize = 80;
    let mut shown = String::from('"');
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == MAX_CHARACTERS => return shown + "…\"",
            _ if character.is_control() => shown.extend(character.escape_debug()),
            _ => shown.push(character),
        }
    }
    shown + "\""
}

/// The first few of `names` in quotes, and how many more there are.
pub fn some_of<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| quote(name.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
