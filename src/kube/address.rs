//! Parses the addresses and URLs that appear in the flags of Kubernetes components and etcd.

/// Splits `scheme://host:port` or `host:port` into host and port. The brackets of an IPv6 host are
/// removed.
pub fn host_and_port(url: &str) -> Option<(&str, u16)> {
    let (host, port) = url.rsplit("://").next()?.rsplit_once(':')?;
    Some((host.trim_matches(['[', ']']), port.parse().ok()?))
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
