//! Reads the proxy variables as container tools do. ureq's own reading differs: it sends HTTPS to
//! `HTTP_PROXY`, and its `NO_PROXY` covers neither subdomains nor address ranges.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::{Proxy, ProxyProtocol};

use super::url::UrlOrigin;
use crate::diagnostic::{Diagnostic, Result};

/// The proxy that `HTTPS_PROXY` or `HTTP_PROXY` names, or else `ALL_PROXY`.
pub fn named_by(name: &str) -> Result<Option<Proxy>> {
    let Some((name, value)) = variable(name).or_else(|| variable("ALL_PROXY")) else {
        return Ok(None);
    };
    let is_http = |it: &Proxy| matches!(it.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
    // Do not quote the value, which may hold a password.
    Proxy::new(&value).ok().filter(is_http).map(Some).ok_or_else(|| {
        Diagnostic::error(format!("{name} is not the address of an HTTP proxy"))
            .hint("write it as http://HOST:PORT, or unset it")
            .into()
    })
}

/// Whether `NO_PROXY` says to connect to `origin` directly.
pub fn is_bypassed(origin: &UrlOrigin) -> bool {
    variable("NO_PROXY").is_some_and(|(_, list)| is_listed(&list, origin))
}

fn is_listed(list: &str, origin: &UrlOrigin) -> bool {
    let (name, address) = (origin.host_name(), origin.host_name().parse::<IpAddr>());
    list.to_ascii_lowercase().split(',').map(str::trim).any(|entry| {
        let domain = entry.trim_start_matches(['*', '.']);
        let is_within = match address {
            Ok(address) => entry.parse::<IpNet>().is_ok_and(|range| range.contains(&address)),
            Err(_) => !domain.is_empty() && name.ends_with(&format!(".{domain}")),
        };
        entry == "*" || entry == origin.host || domain == name || is_within
    })
}

/// A variable's name and value, in upper or in lower case.
fn variable(name: &str) -> Option<(String, String)> {
    [name.to_owned(), name.to_ascii_lowercase()].into_iter().find_map(|name| {
        let value = std::env::var(&name).ok().filter(|value| !value.is_empty())?;
        Some((name, value))
    })
}

#[cfg(test)]
#[test]
fn no_proxy_covers_subdomains_ports_and_ranges() {
    let list = "Corp.example, .lab.example,one.example:5000,192.0.2.0/24,::1,";
    let is_listed = |host| is_listed(list, &UrlOrigin::new(true, host));
    for host in ["corp.example", "a.corp.example:1", "a.lab.example", "one.example:5000"] {
        assert!(is_listed(host), "{host}");
    }
    assert!(is_listed("192.0.2.7:5000") && is_listed("[::1]:5000"));
    for host in ["notcorp.example", "one.example", "198.51.100.1", "other.example."] {
        assert!(!is_listed(host), "{host}");
    }
}
