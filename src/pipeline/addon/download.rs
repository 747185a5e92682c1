//! Downloads a release's YAML. Unlike a node's client in `sys::http`, this one follows redirects, and
//! uses the workstation's proxy and CAs.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::diagnostic::{Diagnostic, Result};
use crate::sys::{fs, http};

pub fn get(url: &str) -> Result<Vec<u8>> {
    let failure = |cause: &str| {
        Diagnostic::error(format!("cannot download {url}: {cause}"))
            .hint("check the URL, HTTPS_PROXY and SSL_CERT_FILE; or download the file yourself, and name your copy")
    };
    let (is_secure, authorities) = (url.starts_with("https://"), authorities());
    if !is_secure && !url.starts_with("http://") {
        return failure("only https:// and http:// are supported").into();
    } else if is_secure && authorities.is_empty() {
        return failure("there are no CA certificates, or kubekiln was built without `pull`")
            .into();
    }
    log::info!("downloading {url}");
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(http::crypto_provider()))
        .root_certs(RootCerts::new_with_certs(&authorities));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .https_only(is_secure)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(Duration::from_secs(300)));
    let response = ureq::Agent::from(config.build()).get(url).call();
    let body = response.map_err(|error| failure(&error.to_string()))?.into_body();
    fs::read_all(body.into_reader(), Path::new(url))
}

#[cfg(feature = "pull")]
fn authorities() -> Vec<Certificate<'static>> {
    let found = rustls_native_certs::load_native_certs().certs;
    found.iter().map(|it| Certificate::from_der(it).to_owned()).collect()
}

#[cfg(not(feature = "pull"))]
fn authorities() -> Vec<Certificate<'static>> {
    Vec::new()
}
