//! A small HTTP client for a node's health probes and its API server. It never uses a proxy and
//! never follows a redirect, so a request reaches only the address that it names.

use std::sync::Arc;
use std::time::Duration;

use ureq::http::Request;
use ureq::tls::{ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};

/// What a client trusts, and how it authenticates. Certificates and keys are in PEM.
#[derive(Clone, Default)]
pub struct HttpAccess {
    /// The CAs that must have signed the server's certificate. `None` accepts any server, as the
    /// kubelet's probes do.
    pub authorities: Option<String>,
    /// A client certificate and its key.
    pub certificate: Option<(String, String)>,
    pub token: Option<String>,
}

pub struct HttpClient {
    agent: ureq::Agent,
    token: Option<String>,
}

pub struct HttpAnswer {
    pub status: u16,
    pub body: String,
}

impl HttpClient {
    /// `timeout` limits each whole request.
    pub fn new(access: &HttpAccess, timeout: Duration) -> Self {
        let certificates = |pem: &str| {
            Vec::from_iter(parse_pem(pem.as_bytes()).filter_map(|item| match item {
                Ok(PemItem::Certificate(certificate)) => Some(certificate),
                _ => None,
            }))
        };
        let client = access.certificate.as_ref().and_then(|(chain, key)| {
            let key = PrivateKey::from_pem(key.as_bytes()).ok()?;
            Some(ClientCert::new_with_certs(&certificates(chain), key))
        });
        let authorities = certificates(access.authorities.as_deref().unwrap_or_default());
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(crypto_provider()))
            .root_certs(RootCerts::new_with_certs(&authorities))
            .disable_verification(access.authorities.is_none())
            .client_cert(client);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(timeout));
        Self { agent: config.build().into(), token: access.token.clone() }
    }

    /// Sends a GET request. The error says why the server did not answer.
    pub fn get(&self, url: &str) -> Result<HttpAnswer, String> {
        self.send(Request::get(url), ())
    }

    /// Sends a JSON merge patch.
    pub fn patch(&self, url: &str, patch: &str) -> Result<HttpAnswer, String> {
        self.send(Request::patch(url).header("Content-Type", "application/merge-patch+json"), patch)
    }

    fn send(
        &self,
        mut request: ureq::http::request::Builder,
        body: impl ureq::AsSendBody,
    ) -> Result<HttpAnswer, String> {
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let cause = |error: ureq::Error| match error {
            ureq::Error::Io(error) => error.to_string(),
            other => other.to_string(),
        };
        let request = request.body(body).map_err(|error| error.to_string())?;
        let mut response = self.agent.run(request).map_err(cause)?;
        let body = response.body_mut().read_to_string().map_err(cause)?;
        Ok(HttpAnswer { status: response.status().as_u16(), body })
    }
}

/// The cryptography of every TLS connection. It verifies the same signatures as `boot` does.
pub fn crypto_provider() -> rustls::crypto::CryptoProvider {
    let mut provider = ring_provider();
    provider.signature_verification_algorithms = *super::ecdsa::TLS_ALGORITHMS;
    provider
}

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is small and links statically"
)]
pub(super) fn ring_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
