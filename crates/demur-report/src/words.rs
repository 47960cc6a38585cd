//! Numbers, lists and names as they are written for a reader.

/// The text on one line, without the characters that XML forbids or that reverse the text around them.
pub(crate) fn printable(text: &str) -> String {
    let replace = |letter: char| match letter {
        _ if letter.is_whitespace() && letter != '\u{a0}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if letter.is_control() => '\u{fffd}',
        _ => letter,
    };
    text.chars().map(replace).collect()
}

/// A part of a file name that is safe on every system.
pub(crate) fn slug(name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    let parts: Vec<_> =
        lower.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|p| !p.is_empty()).collect();
    match parts.join("-") {
        slug if slug.is_empty() => "unnamed".to_owned(),
        slug => slug[..slug.len().min(40)].trim_end_matches('-').to_owned(),
    }
}

/// A number with at most this many significant digits.
pub(crate) fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-5..1e7).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A number with this many decimals, a true minus sign, and no negative zero.
pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let is_negative = value < 0.0 && digits.contains(|digit| ('1'..='9').contains(&digit));
    if is_negative { format!("−{digits}") } else { digits }
}

/// The fewest decimals, from `least` on, at which a number does not read as the limit that it is judged by.
pub(crate) fn decimals_apart(value: f64, limit: f64, least: usize) -> usize {
    (least..16).find(|&decimals| fixed(value, decimals) != fixed(limit, decimals)).unwrap_or(least)
}

/// A share in percent, with its sign of percent.
pub(crate) fn percent(share: f64) -> String {
    format!("{}\u{a0}%", fixed(100.0 * share, 1))
}

/// A share as a table gives it, in percent.
pub(crate) fn share_cell(share: impl Into<Option<f64>>) -> String {
    share.into().map_or(String::new(), |share| fixed(100.0 * share, 2))
}

pub(crate) fn p_value(p: impl Into<Option<f64>>) -> String {
    p.into().map_or(String::new(), |p| {
        if p < 0.001 { "<\u{a0}0.001".to_owned() } else { fixed(p, decimals_apart(p, 0.05, 3)) }
    })
}

/// The text as the start of a sentence.
pub(crate) fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// "1 job", "2 jobs".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c".
pub(crate) fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The different items, in the order in which they first appear.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = vec![];
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

/// The items by key, both in the order in which they first appear.
pub(crate) fn grouped<K: PartialEq, T>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = vec![];
    for item in items {
        let key = key(&item);
        match groups.iter_mut().rev().find(|(other, _)| *other == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!(
            [0.1 + 0.2, 0.25 / 174.0, -0.0, 2e-9].map(|x| significant(x, 4)),
            ["0.3", "0.001437", "0", "2e-9"]
        );
        assert_eq!([-0.001, -0.5].map(|x| fixed(x, 2)), ["0.00", "−0.50"]);
    }

    #[test]
    fn a_slug_cannot_leave_its_folder() {
        assert_eq!(["../../Etc/x", "br+lr", "数据"].map(slug), ["etc-x", "br-lr", "unnamed"]);
    }
}
