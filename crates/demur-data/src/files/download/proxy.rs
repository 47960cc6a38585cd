//! Which proxy an address goes through.
//!
//! ureq's own reading of the environment puts `ALL_PROXY` first, takes `NO_PROXY=corp.com` for that one host, and
//! goes direct where a proxy cannot be used.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

use super::address::{is_secure, port};

/// By its name in upper case, each variable that is set: as it is spelt, and its value.
#[derive(Clone, Default)]
pub(super) struct Proxies(BTreeMap<&'static str, (String, String)>);

impl Proxies {
    pub(super) fn read(lookup: impl Fn(&str) -> Option<String>) -> Self {
        // The lower-case name comes first, as in curl and Python.
        let variable = |key: &'static str| {
            [key.to_lowercase(), key.to_owned()].into_iter().find_map(|name| {
                let value = lookup(&name)?.trim().to_owned();
                (!value.is_empty()).then_some((key, (name, value)))
            })
        };
        Self(
            ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"].into_iter().filter_map(variable).collect(),
        )
    }

    /// The proxy, if any, and how messages speak of it without giving its password away. The error says why the proxy
    /// that applies cannot be used.
    pub(super) fn route(&self, address: &Uri) -> Result<(Option<Proxy>, String), String> {
        let mut keys = ["HTTP_PROXY", "ALL_PROXY", "HTTPS_PROXY"];
        if is_secure(address) {
            keys.reverse();
        }
        let exceptions = self.0.get("NO_PROXY").map_or("", |(_, value)| value);
        let is_direct = exceptions.split([',', ' ']).any(|entry| covers(entry, address));
        let Some((name, value)) = keys.iter().find_map(|key| self.0.get(key)).filter(|_| !is_direct) else {
            return Ok((None, String::new()));
        };
        let Some(proxy) = Proxy::new(value).ok().filter(has_host_and_port) else {
            return Err(format!(
                "{name} names no proxy that can be used; write it as http://HOST:PORT or socks5h://HOST:PORT"
            ));
        };
        let way = format!(", through the proxy {}:{} of {name}", proxy.host(), proxy.port());
        Ok((Some(proxy), way))
    }
}

/// ureq would take the default port in place of one that is no number.
fn has_host_and_port(proxy: &Proxy) -> bool {
    let authority = proxy.uri().authority().map_or("", |authority| authority.as_str());
    !proxy.host().is_empty() && (proxy.uri().port().is_some() || authority.ends_with(proxy.host()))
}

/// Whether an entry of `NO_PROXY` covers the address: a domain with its subdomains, perhaps with a port, an IP
/// address or range, or a pattern with `*` at one end.
fn covers(entry: &str, address: &Uri) -> bool {
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    if let Ok(range) = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        return host.parse::<IpAddr>().is_ok_and(|host| range.contains(&host));
    }
    let domain = entry.strip_suffix(&format!(":{}", port(address))).unwrap_or(entry).trim_start_matches('.');
    let matcher =
        Proxy::builder(ProxyProtocol::Http).no_proxy(domain).no_proxy(&format!(".{domain}")).build();
    !domain.is_empty() && matcher.is_ok_and(|matcher| matcher.is_no_proxy(address))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The host of the proxy for `address`, given variables as `NAME=value;…`. Nothing is contacted.
    fn chosen(variables: &str, address: &str) -> Result<Option<String>, String> {
        let lookup = |name: &str| {
            let mut pairs = variables.split(';').filter_map(|pair| pair.split_once('='));
            pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
        };
        let (proxy, _) = Proxies::read(lookup).route(&address.parse().unwrap())?;
        Ok(proxy.map(|proxy| proxy.host().to_owned()))
    }

    #[test]
    fn the_schemes_own_variable_comes_first() {
        for (variables, secure, plain) in [
            ("ALL_PROXY=all:1;HTTPS_PROXY=secure:1;HTTP_PROXY=plain:1", "secure", "plain"),
            ("all_proxy=socks5h://all;HTTPS_PROXY=http://secure:1/", "secure", "all"),
            ("HTTPS_PROXY=upper:1;https_proxy=lower:1", "lower", "lower"),
            ("https_proxy=;HTTPS_PROXY= ;ALL_PROXY=http://me:p%40ss@all:1", "all", "all"),
        ] {
            assert_eq!(chosen(variables, "https://data.test/a"), Ok(Some(secure.into())), "{variables}");
            assert_eq!(chosen(variables, "http://data.test/a"), Ok(Some(plain.into())), "{variables}");
        }
        assert_eq!(chosen("", "https://data.test/a"), Ok(None));
    }

    #[test]
    fn exceptions_cover_subdomains_ports_and_ranges() {
        for (exceptions, host, is_direct) in [
            ("corp.test", "corp.test", true),
            ("corp.test", "data.eu.CORP.test", true),
            ("corp.test", "notcorp.test", false),
            ("corp.test", "corp.test.other.test", false),
            (".corp.test", "corp.test", true),
            ("*.corp.test", "data.corp.test", true),
            ("localhost, corp.test ,", "data.corp.test", true),
            (",", "data.corp.test", false),
            ("*", "data.corp.test", true),
            ("corp.test:443", "data.corp.test", true),
            ("corp.test:8443", "data.corp.test", false),
            ("192.0.2.0/24", "192.0.2.7:81", true),
            ("192.0.2.0/24", "198.51.100.7", false),
            ("127.0.0.1:81", "127.0.0.1:81", true),
            ("::1", "[::1]:81", true),
        ] {
            let proxy =
                chosen(&format!("HTTPS_PROXY=proxy:1;NO_PROXY={exceptions}"), &format!("https://{host}/a"));
            assert_eq!(proxy.unwrap().is_none(), is_direct, "{exceptions} and {host}");
        }
    }

    #[test]
    fn a_proxy_that_cannot_be_used_is_an_error_where_it_applies() {
        for value in
            ["ftp://me:secret@proxy", "http://me:secret@proxy:port", "http://proxy:99999", "a b", "http://:1"]
        {
            let variables = format!("HTTPS_PROXY={value};ALL_PROXY=all:1;NO_PROXY=corp.test");
            let reason = chosen(&variables, "https://data.test/a").unwrap_err();
            assert!(reason.contains("HTTPS_PROXY") && !reason.contains("secret"), "{reason}");
            assert_eq!(chosen(&variables, "https://corp.test/a"), Ok(None));
        }
    }
}
