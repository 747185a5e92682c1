//! Parses the addresses and URLs that appear in the flags of Kubernetes components and etcd.

use std::net::Ipv6Addr;

/// Splits `scheme://host:port` or `host:port` into host and port. The brackets of an IPv6 host are
/// removed.
pub fn host_and_port(url: &str) -> Option<(&str, u16)> {
    let (host, port) = split_authority(url);
    Some((host, port?.parse().ok()?))
}

/// Whether etcd accepts `url` as a listen or advertise URL: a Unix socket, or an HTTP(S) URL with a
/// port and no path.
pub fn is_etcd_url(url: &str) -> bool {
    match url.trim().split_once("://") {
        Some(("unix" | "unixs", _)) => true,
        Some(("http" | "https", rest)) => rest.contains(':') && !rest.contains('/'),
        _ => false,
    }
}

/// Writes a host as it appears in a URL: an IPv6 address gets brackets.
pub fn url_host(host: &str) -> String {
    if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]") } else { host.to_owned() }
}

/// Splits a URL, a `host:port` or a bare host into its host and any port, without checking either.
pub fn split_authority(text: &str) -> (&str, Option<&str>) {
    let authority = text.split_once("://").map_or(text, |(_, rest)| rest);
    let authority = authority.split(['/', '?', '#']).next().unwrap_or_default();
    let authority = authority.rsplit('@').next().unwrap_or_default();
    match authority.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => {
            (host.trim_matches(['[', ']']), Some(port))
        }
        _ => (authority.trim_matches(['[', ']']), None),
    }
}

/// Whether `text` is `HOST:PORT`. The host may be empty.
pub fn is_host_and_port(text: &str) -> bool {
    !text.contains(['/', '@'])
        && split_authority(text).1.is_some_and(|it| it.parse::<u16>().is_ok())
}

/// Whether `text` has a scheme and a host, and any port is a number.
pub fn is_url(text: &str) -> bool {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.bytes().all(|it| it.is_ascii_alphanumeric() || b"+-.".contains(&it))
    };
    let (host, port) = split_authority(text);
    text.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
        && !host.is_empty()
        && !host.contains(char::is_whitespace)
        && port.is_none_or(|it| it.bytes().all(|byte| byte.is_ascii_digit()))
}
