//! Turns `oci-client` errors into diagnostics that never contain a token. It also decides which
//! errors the registry client retries.

use std::error::Error;

use oci_client::errors::{OciDistributionError, OciErrorCode};

use crate::diagnostic::{Diagnostic, Diagnostics};

const RETRY_HINT: &str = "run the command again; the download will resume";

pub struct RegistryFailure {
    pub diagnostic: Diagnostics,
    /// Whether a retry may succeed.
    pub is_transient: bool,
    /// Whether the failure would also affect the registry's other images.
    pub is_registry_wide: bool,
}

impl RegistryFailure {
    /// `advice` is the hint to show if the registry refuses access.
    pub fn new(registry: &str, error: OciDistributionError, advice: &str) -> Self {
        use OciDistributionError::*;
        let registry_error = |what: &str, hint: &str| {
            Self::from(Diagnostics::from(
                Diagnostic::error(format!("{registry} {what}")).hint(hint),
            ))
        };
        let transient =
            |what: &str| Self { is_transient: true, ..registry_error(what, RETRY_HINT) };
        let refused = || registry_error("refuses access", advice);
        let absent = || registry_error("does not have it", "check the name and the tag");
        let busy = || transient("is rate-limiting pulls");
        match error {
            // oci-client keeps only the body of a token service's response, and not its status.
            AuthenticationFailure(text) if looks_transient(&text) => {
                transient("cannot issue a token at the moment")
            }
            UnauthorizedError { .. } | AuthenticationFailure(_) => refused(),
            RegistryError { envelope, .. } => match envelope.errors.first().map(|it| &it.code) {
                Some(OciErrorCode::Denied | OciErrorCode::Unauthorized) => refused(),
                Some(OciErrorCode::Toomanyrequests) => busy(),
                _ => absent(),
            },
            ServerError { code: 403, .. } => refused(),
            ServerError { code: 404, .. } => absent(),
            ServerError { code: 429, .. } => busy(),
            ServerError { code: code @ (408 | 500..), .. } => {
                transient(&format!("returned HTTP {code}"))
            }
            ServerError { code, .. } => registry_error(
                &format!("returned HTTP {code}"),
                "check that the host is a registry; use --plain-http only if it has no TLS",
            ),
            DigestError(_) => {
                registry_error("sent content that does not match its digest", RETRY_HINT)
            }
            IoError(error) => transient(&format!("dropped the connection: {}", root_cause(&error))),
            RequestError(error) => {
                let cause = root_cause(&error.without_url());
                let failure = if cause.contains("CaUsedAsEndEntity") {
                    let hint =
                        "issue its certificate again with `-addext basicConstraints=CA:FALSE`";
                    registry_error("uses a CA certificate as its server certificate", hint)
                } else if cause.contains("certificate") {
                    registry_error(
                        &format!("has an {cause}"),
                        "check the certificate's names and dates, and pass its CA with `--registry-ca FILE`",
                    )
                } else if cause.contains("corrupt message") {
                    let hint = format!("if that is intended, pass `--plain-http {registry}`");
                    registry_error("does not speak TLS", &hint)
                } else {
                    let hint = "check the network, and HTTPS_PROXY";
                    Self {
                        is_transient: true,
                        ..registry_error(&format!("cannot be reached: {cause}"), hint)
                    }
                };
                Self { is_registry_wide: true, ..failure }
            }
            _ => registry_error("sent an invalid response", "check that it is a registry"),
        }
    }

    pub fn transient(message: String) -> Self {
        Self {
            is_transient: true,
            ..Diagnostics::from(Diagnostic::error(message).hint(RETRY_HINT)).into()
        }
    }
}

impl From<Diagnostics> for RegistryFailure {
    fn from(diagnostic: Diagnostics) -> Self {
        Self { diagnostic, is_transient: false, is_registry_wide: false }
    }
}

fn looks_transient(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["unavailable", "gateway", "internal server", "too many", "toomany"]
        .iter()
        .any(|words| text.contains(words))
}

/// Returns only the innermost error's message. The outer errors include the URL, which may contain
/// a token after a redirect.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.last().unwrap_or(error).to_string()
}
