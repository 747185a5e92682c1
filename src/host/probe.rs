//! Runs a health probe from the host, as the kubelet would.

use std::net::{TcpStream, ToSocketAddrs};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use crate::sys::http::{HttpAccess, HttpClient};

const TIMEOUT: Duration = Duration::from_secs(5);

/// Probes an `http://`, `https://`, `tcp://` or `unix://` URL. The error says why the probe failed.
pub fn run(url: &str) -> Result<(), String> {
    let no_answer = |cause: String| format!("{url} does not answer: {cause}");
    if let Some(socket) = url.strip_prefix("unix://") {
        return UnixStream::connect(socket).map(drop).map_err(|it| no_answer(it.to_string()));
    }
    if let Some(address) = url.strip_prefix("tcp://") {
        let addresses = address.trim_end_matches('/').to_socket_addrs();
        let connected = addresses.and_then(|mut all| {
            let address = all.next().ok_or(std::io::ErrorKind::AddrNotAvailable)?;
            TcpStream::connect_timeout(&address, TIMEOUT)
        });
        return connected.map(drop).map_err(|it| no_answer(it.to_string()));
    }
    let answer = HttpClient::new(&HttpAccess::default(), TIMEOUT).get(url).map_err(no_answer)?;
    // Kubernetes components list their checks, and mark those that fail with `[-]`.
    let failed = answer.body.lines().filter_map(|line| line.strip_prefix("[-]")?.split(' ').next());
    match (answer.status, Vec::from_iter(failed.take(3)).join(", ")) {
        (200..400, _) => Ok(()),
        (status, failed) if failed.is_empty() => Err(format!("{url} answers {status}")),
        (status, failed) => Err(format!("{url} answers {status}; these checks fail: {failed}")),
    }
}
