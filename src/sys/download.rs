//! Downloads a file on a workstation. Unlike a node's client in `sys::http`, this one follows
//! redirects, and uses the system's proxy and CAs.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::diagnostic::{Diagnostic, Result};
use crate::sys::{fs, http};

const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];

/// Downloads a small file into memory.
pub fn get(url: &str) -> Result<Vec<u8>> {
    let bytes = stream(url, |body, _| {
        let mut bytes = Vec::new();
        body.take(fs::MAX_FILE_SIZE + 1).read_to_end(&mut bytes).map(|_| Ok(bytes))
    })?;
    fs::read_all(&bytes[..], without_login(url).as_ref())
}

/// Passes the file and its size to `read`. If the connection breaks, which `read` reports as the
/// outer error, or the server is busy, the download starts again.
pub fn stream<T>(
    url: &str,
    mut read: impl FnMut(&mut dyn Read, Option<u64>) -> std::io::Result<Result<T>>,
) -> Result<T> {
    let shown = without_login(url);
    let failure = |cause: &str| {
        Diagnostic::error(format!("cannot download {shown}: {cause}"))
            .hint("check the URL, HTTPS_PROXY and SSL_CERT_FILE; or download the file yourself, and name your copy")
    };
    let (is_secure, authorities) = (url.starts_with("https://"), system_authorities());
    if !is_secure && !url.starts_with("http://") {
        return failure("only https:// and http:// are supported").into();
    } else if is_secure && authorities.is_empty() {
        return failure("there are no CA certificates, or kubekiln was built without `pull`")
            .into();
    }
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(http::crypto_provider()))
        .root_certs(RootCerts::new_with_certs(&authorities));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .https_only(is_secure)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_recv_body(Some(Duration::from_secs(3600)));
    let (agent, mut pauses) = (ureq::Agent::from(config.build()), PAUSES.into_iter());
    loop {
        log::info!("downloading {shown}");
        let (cause, may_pass) = match agent.get(url).call().map(|answer| answer.into_body()) {
            Ok(body) => {
                let size = body.content_length();
                match read(&mut body.into_reader(), size) {
                    Ok(outcome) => return outcome,
                    Err(error) => (format!("the transfer broke off: {error}"), true),
                }
            }
            Err(ureq::Error::StatusCode(status)) => (
                format!("the server answered with status {status}"),
                status == 429 || status >= 500,
            ),
            Err(ureq::Error::BadUri(_)) => ("the URL is not valid".into(), false),
            Err(error) => (error.to_string(), false),
        };
        match pauses.next().filter(|_| may_pass) {
            Some(pause) => std::thread::sleep(pause),
            None => return failure(&cause).into(),
        }
    }
}

/// The URL for messages, without a `user:password@`.
pub fn without_login(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(feature = "pull")]
pub fn system_authorities() -> Vec<Certificate<'static>> {
    let found = rustls_native_certs::load_native_certs().certs;
    found.iter().map(|it| Certificate::from_der(it).to_owned()).collect()
}

#[cfg(not(feature = "pull"))]
fn system_authorities() -> Vec<Certificate<'static>> {
    Vec::new()
}
