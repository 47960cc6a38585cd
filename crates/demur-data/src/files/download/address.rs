//! What a download needs to know of an address.

use iri_string::types::{UriAbsoluteStr, UriReferenceStr};
use ureq::http::Uri;

/// An `http` or `https` address with a host.
pub(super) fn parse(text: &str) -> Option<Uri> {
    let address: Uri = text.parse().ok()?;
    (matches!(address.scheme_str(), Some("http" | "https")) && address.host().is_some()).then_some(address)
}

/// Where a `Location` header leads from `base`.
pub(super) fn follow(base: &Uri, location: &str) -> Option<Uri> {
    parse(location).or_else(|| {
        let base = base.to_string();
        let resolved = UriReferenceStr::new(location).ok()?.resolve_against(UriAbsoluteStr::new(&base).ok()?);
        parse(&resolved.to_string())
    })
}

pub(super) fn is_secure(address: &Uri) -> bool {
    address.scheme_str() == Some("https")
}

pub(super) fn port(address: &Uri) -> u16 {
    address.port_u16().unwrap_or(if is_secure(address) { 443 } else { 80 })
}

/// Whether a token for `home` may go to `address`: the same server, or its `https` twin, and never the reverse.
pub(super) fn is_same_server(home: &Uri, address: &Uri) -> bool {
    let way = |address| (is_secure(address), port(address));
    let is_upgrade = way(home) == (false, 80) && way(address) == (true, 443);
    let same_host = home.host().zip(address.host()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
    same_host && (way(home) == way(address) || is_upgrade)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_may_have_any_form() {
        let base = parse("https://hub.test/a/b/c?d").unwrap();
        for (location, expected) in [
            ("http://cdn.test:81/x?y=1", Some("http://cdn.test:81/x?y=1")),
            ("//cdn.test/x", Some("https://cdn.test/x")),
            ("/x?y", Some("https://hub.test/x?y")),
            ("../x", Some("https://hub.test/a/x")),
            ("x", Some("https://hub.test/a/b/x")),
            ("ftp://cdn.test/x", None),
        ] {
            assert_eq!(follow(&base, location).map(|address| address.to_string()).as_deref(), expected);
        }
    }

    #[test]
    fn only_the_same_server_is_the_same() {
        for (home, address, same) in [
            ("https://hub.test", "https://HUB.test:443/x", true),
            ("http://hub.test", "https://hub.test/x", true),
            ("https://hub.test", "http://hub.test/x", false),
            ("https://hub.test", "https://hub.test:8443/x", false),
            ("https://hub.test", "https://cdn.hub.test/x", false),
        ] {
            assert_eq!(is_same_server(&parse(home).unwrap(), &parse(address).unwrap()), same, "{address}");
        }
    }
}
