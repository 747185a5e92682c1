//! Chooses the proxy for an API server as kubectl does. A proxy's URL may hold a password, so no
//! error quotes it.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

/// `named` is the kubeconfig's `proxy-url`, which overrides the environment.
pub fn choose(server: &Uri, named: Option<&str>) -> Result<Option<Uri>, String> {
    if let Some(url) = named.filter(|it| !it.is_empty()) {
        return parse(url, "its `proxy-url`").map(Some);
    }
    let (name, default_port) = match server.scheme_str() {
        Some("http") => ("HTTP_PROXY", 80),
        _ => ("HTTPS_PROXY", 443),
    };
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let port = server.port_u16().unwrap_or(default_port);
    let exceptions = variable("NO_PROXY").unwrap_or_default().to_lowercase();
    let is_direct = host == "localhost"
        || host.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        || exceptions.split(',').any(|it| is_exception(it.trim(), &host, port));
    variable(name).filter(|_| !is_direct).map(|url| parse(&url, name)).transpose()
}

fn variable(name: &str) -> Option<String> {
    let value = |name: &str| std::env::var(name).ok().filter(|it| !it.is_empty());
    value(name).or_else(|| value(&name.to_lowercase()))
}

/// True if this entry of NO_PROXY covers the server.
fn is_exception(entry: &str, host: &str, port: u16) -> bool {
    let address = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|it| network.contains(&it));
    }
    let name = match entry.rsplit_once(':') {
        Some((name, own)) if name.ends_with(']') || !name.contains(':') => {
            if own.parse() != Ok(port) {
                return false;
            }
            name
        }
        _ => entry,
    };
    match (name, address) {
        ("", _) => false,
        ("*", _) => true,
        (_, Some(address)) => name.trim_matches(['[', ']']).parse() == Ok(address),
        _ if name.starts_with('.') || name.starts_with("*.") => {
            host.ends_with(name.trim_start_matches('*'))
        }
        _ => host == name || host.ends_with(&format!(".{name}")),
    }
}

/// `source` says where the URL is from.
fn parse(url: &str, source: &str) -> Result<Uri, String> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
    let (scheme, authority) = (scheme.to_lowercase(), rest.trim_end_matches('/'));
    let invalid = || format!("{source} is not the URL of an http, https or socks5 proxy");
    // Otherwise, a password with one of these would be read as a port.
    if authority.rsplit_once('@').is_some_and(|(login, _)| login.contains(['/', '?', '#'])) {
        return Err(invalid());
    }
    let uri: Uri = format!("{scheme}://{authority}").parse().map_err(|_| invalid())?;
    match scheme.as_str() {
        "http" | "https" => Ok(uri),
        "socks5" | "socks5h" if authority.contains('@') => {
            Err(format!("{source} names a SOCKS proxy with a login, which kubekiln cannot use"))
        }
        "socks5" | "socks5h" if uri.port().is_some() => Ok(uri),
        "socks5" | "socks5h" => {
            format!("{scheme}://{authority}:1080").parse().map_err(|_| invalid())
        }
        _ => Err(invalid()),
    }
}
