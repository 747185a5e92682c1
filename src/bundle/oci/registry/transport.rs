//! Sends single HTTP requests for the registry client. It remembers which hosts are rate-limiting or
//! unreachable, so that all threads wait for a host once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::HumanDuration;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use ureq::http::{Method, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, SendBody};

use super::failure::{Attempt, RegistryFailure};
use super::response::RegistryResponse;
use super::transfer::TransferProgress;
use super::url::Url;
use super::{REQUESTS_AT_ONCE, locked, proxy};
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::stream::Slice;
use crate::sys::{download, fs, http};

/// The delays between attempts at one request, in milliseconds.
const RETRY_DELAYS: [u64; 4] = [250, 1000, 2000, 4000];
/// How long a request waits for a rate limit to end.
const RATE_LIMIT_PATIENCE: Duration = Duration::from_secs(120);
/// A body above this size is sent only after the server has accepted the request's headers.
/// Otherwise a refusal would look like a broken connection.
pub const LARGE_BODY: u64 = 1 << 20;

#[derive(Clone)]
pub struct RegistryRequest {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<Slice>,
    /// Shows how much of the body has been sent.
    pub progress: Option<TransferProgress>,
    /// The server's name in messages, with its role if it is not the registry itself.
    pub server: String,
    /// Texts to remove from whatever the server says.
    pub secrets: Vec<String>,
}

impl RegistryRequest {
    pub fn new(method: Method, url: Url, server: String) -> Self {
        let (headers, secrets) = (Vec::new(), Vec::new());
        Self { method, url, headers, body: None, progress: None, server, secrets }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn body(self, media_type: &str, data: Slice) -> Self {
        Self { body: Some(data), ..self.header("Content-Type", media_type) }
    }
}

pub struct Transport {
    direct: Agent,
    /// An invalid proxy variable is an error only for a request that would use it.
    through_http_proxy: Result<Agent>,
    through_https_proxy: Result<Agent>,
    hosts: Mutex<HashMap<String, HostState>>,
}

#[derive(Clone)]
enum HostState {
    PausedUntil(Instant),
    GivenUp(RegistryFailure),
}

impl Transport {
    /// `authorities` are files of CAs to trust beside the system's. A connection is given up after
    /// it has been idle for `idle_limit`.
    pub fn new(authorities: &[PathBuf], idle_limit: Duration) -> Result<Self> {
        let extra =
            authorities.iter().map(|path| certificates(path)).collect::<Result<Vec<_>>>()?;
        Self::trusting(extra.concat(), idle_limit)
    }

    /// Like [`Self::new`], with CAs that have already been read.
    pub fn trusting(authorities: Vec<Certificate<'static>>, idle_limit: Duration) -> Result<Self> {
        let roots = [download::system_authorities(), authorities].concat();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(http::crypto_provider()))
            .root_certs(RootCerts::new_with_certs(&roots))
            .build();
        let agent = |proxy| {
            let config = Agent::config_builder()
                .tls_config(tls.clone())
                .proxy(proxy)
                .max_redirects(0)
                .http_status_as_error(false)
                .user_agent(concat!("kubekiln/", env!("CARGO_PKG_VERSION")))
                .max_idle_connections(2 * REQUESTS_AT_ONCE)
                .max_idle_connections_per_host(REQUESTS_AT_ONCE)
                .timeout_connect(Some(Duration::from_secs(15)))
                .timeout_per_read(Some(idle_limit))
                .timeout_per_write(Some(idle_limit));
            Agent::from(config.build())
        };
        Ok(Self {
            direct: agent(None),
            through_http_proxy: proxy::named_by("HTTP_PROXY").map(agent),
            through_https_proxy: proxy::named_by("HTTPS_PROXY").map(agent),
            hosts: Mutex::default(),
        })
    }

    /// Runs `attempt`, and repeats it after each of the `RETRY_DELAYS` while it fails transiently.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Attempt<T>) -> Result<T> {
        let mut delays = RETRY_DELAYS.into_iter();
        loop {
            let failure = match attempt() {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            match delays.next().filter(|_| failure.is_transient) {
                Some(delay) => std::thread::sleep(Duration::from_millis(delay)),
                None => return Err(self.give_up(failure).diagnostic),
            }
        }
    }

    /// Sends the request, and sends it again for as long as the host asks for a pause.
    pub fn send(&self, request: &RegistryRequest) -> Attempt<RegistryResponse> {
        let (host, mut backoff) = (&request.url.origin.host, Duration::from_secs(1));
        let mut first_refusal = None;
        loop {
            self.wait_for(host)?;
            let response = self.send_once(request)?;
            if response.status != 429 {
                return Ok(response);
            }
            let (asked, now) = (response.retry_after(), Instant::now());
            let pause = asked.unwrap_or(backoff).max(Duration::from_secs(1));
            let waited = now - *first_refusal.get_or_insert(now);
            if waited.saturating_add(pause) > RATE_LIMIT_PATIENCE {
                let when = asked.map_or("later".into(), |it| format!("in {}", HumanDuration(it)));
                let hint = format!("run the command again {when}; a login may raise the limit");
                let failure = response.failure("is rate-limiting requests", &hint);
                return Err(self.give_up(failure.of_host(host)));
            }
            log::info!("{host} is rate-limiting requests; waiting {}", HumanDuration(pause));
            backoff = (backoff * 2).min(Duration::from_secs(8));
            let mut hosts = locked(&self.hosts);
            let state = hosts.entry(host.clone()).or_insert(HostState::PausedUntil(now));
            if let HostState::PausedUntil(end) = state {
                *end = (now + pause).max(*end);
            }
        }
    }

    fn wait_for(&self, host: &str) -> Attempt<()> {
        loop {
            let (state, now) = (locked(&self.hosts).get(host).cloned(), Instant::now());
            match state {
                Some(HostState::GivenUp(failure)) => return Err(failure),
                Some(HostState::PausedUntil(end)) if end > now => std::thread::sleep(end - now),
                _ => return Ok(()),
            }
        }
    }

    /// If the failure concerns a whole host, later requests to that host fail at once.
    fn give_up(&self, failure: RegistryFailure) -> RegistryFailure {
        let failure = RegistryFailure { is_transient: false, ..failure };
        if let Some(host) = &failure.host {
            locked(&self.hosts).insert(host.clone(), HostState::GivenUp(failure.clone()));
        }
        failure
    }

    fn send_once(&self, request: &RegistryRequest) -> Attempt<RegistryResponse> {
        let agent = match &request.url.origin {
            origin if proxy::is_bypassed(origin) => &self.direct,
            origin if origin.is_secure => {
                self.through_https_proxy.as_ref().map_err(Clone::clone)?
            }
            _ => self.through_http_proxy.as_ref().map_err(Clone::clone)?,
        };
        let mut head = Request::builder().method(request.method.clone()).uri(request.url.text());
        for (name, value) in &request.headers {
            head = head.header(*name, value);
        }
        let run = |head: ureq::http::request::Builder, body| agent.run(head.body(body)?);
        let response = match &request.body {
            None => run(head, SendBody::none()),
            Some(data) => {
                head = head.header("Content-Length", data.size);
                if data.size > LARGE_BODY {
                    head = head.header("Expect", "100-continue");
                }
                let reader = data.open()?;
                let body = match &request.progress {
                    Some(it) => SendBody::from_owned_reader(it.counting(data.size, reader)),
                    None => SendBody::from_owned_reader(reader),
                };
                run(head, body)
            }
        };
        let response = response.map_err(|error| RegistryFailure::of_connection(request, &error))?;
        Ok(RegistryResponse::new(request, response))
    }
}

fn certificates(path: &Path) -> Result<Vec<Certificate<'static>>> {
    let certificate = |der: CertificateDer| {
        rustls::RootCertStore::empty().add(der.clone()).ok()?;
        Some(Certificate::from_der(&der).to_owned())
    };
    let text = fs::read(path)?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let all: Option<Vec<_>> =
        CertificateDer::pem_slice_iter(text).map(|der| certificate(der.ok()?)).collect();
    all.filter(|all| !all.is_empty()).ok_or_else(|| {
        Diagnostic::error(format!("{} is not a file of certificates", path.display()))
            .hint("name the CA's certificate in PEM form, which starts `-----BEGIN CERTIFICATE`")
            .into()
    })
}
