//! Addresses in URLs.

/// The host, without brackets, and the port of `scheme://host:port` or `host:port`.
pub fn host_and_port(url: &str) -> Option<(&str, u16)> {
    let (host, port) = url.rsplit("://").next()?.rsplit_once(':')?;
    Some((host.trim_matches(['[', ']']), port.parse().ok()?))
}

/// Whether etcd can listen on it, or be reached at it.
pub fn is_listener(url: &str) -> bool {
    match url.trim().split_once("://") {
        Some(("unix" | "unixs", _)) => true,
        Some(("http" | "https", rest)) => rest.contains(':') && !rest.contains('/'),
        _ => false,
    }
}
