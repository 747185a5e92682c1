//! The failures of registry requests, and which of them are worth a retry. No message has a URL,
//! because a redirect's URL may hold a token.

use std::io::ErrorKind;

use super::transport::RegistryRequest;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};

pub const RETRY_HINT: &str = "run the command again; the transfer will resume";

/// The outcome of one attempt, which `Transport::retry` may repeat.
pub type Attempt<T> = Result<T, RegistryFailure>;

#[derive(Clone)]
pub struct RegistryFailure {
    pub diagnostic: Diagnostics,
    /// Whether a retry may succeed.
    pub is_transient: bool,
    /// The host, if every other request to it would fail in the same way.
    pub host: Option<String>,
}

impl RegistryFailure {
    pub fn new(message: String, hint: &str) -> Self {
        Diagnostics::from(Diagnostic::error(message).hint(hint)).into()
    }

    pub fn transient(self) -> Self {
        Self { is_transient: true, ..self }
    }

    pub fn of_host(self, host: &str) -> Self {
        Self { host: Some(host.to_owned()), ..self }
    }

    pub fn dropped(server: &str, cause: &str) -> Self {
        Self::new(format!("{server} dropped the connection: {cause}"), RETRY_HINT).transient()
    }

    /// Explains why a request got no response.
    pub fn of_connection(request: &RegistryRequest, error: &ureq::Error) -> Self {
        use ureq::Error::{BadUri, Http, Io, Protocol, Timeout};
        let (server, host) = (&request.server, &request.url.origin.host);
        let failure = |what: &str, hint: &str| Self::new(format!("{server} {what}"), hint);
        let cause = match error {
            Io(error) => error.to_string(),
            other => other.to_string(),
        };
        match error {
            BadUri(_) | Http(_) => failure("has an invalid address", "check the registry's name"),
            Protocol(_) => failure(
                "does not answer in HTTP",
                "check that the host is a registry; use --plain-http only if it has no TLS",
            ),
            _ if cause.contains("CaUsedAsEndEntity") => failure(
                "uses a CA certificate as its server certificate",
                "issue its certificate again with `-addext basicConstraints=CA:FALSE`",
            ),
            _ if cause.contains("peer certificate") => failure(
                &format!("has an {cause}"),
                "check the certificate's names and dates, and pass its CA with `--registry-ca FILE`",
            ),
            _ if cause.contains("corrupt message") => failure(
                "does not speak TLS",
                &format!("if that is intended, pass `--plain-http {host}`"),
            ),
            Timeout(ureq::Timeout::PerRead | ureq::Timeout::PerWrite) => {
                failure("stopped answering", RETRY_HINT).transient().of_host(host)
            }
            Io(error) if is_cut(error.kind()) => Self::dropped(server, &cause),
            _ => failure(
                &format!("cannot be reached: {cause}"),
                &format!("check that the network, the firewall and HTTPS_PROXY allow {host}"),
            )
            .transient()
            .of_host(host),
        }
    }
}

impl From<Diagnostics> for RegistryFailure {
    fn from(diagnostic: Diagnostics) -> Self {
        Self { diagnostic, is_transient: false, host: None }
    }
}

fn is_cut(kind: ErrorKind) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(kind, BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
}
