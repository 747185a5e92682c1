//! What went wrong with a registry, in words that hold no token, and whether to try again.

use std::error::Error;

use oci_client::errors::{OciDistributionError, OciErrorCode};

use crate::diagnostic::{Diagnostic, Diagnostics};

const AGAIN: &str = "run the command again, which keeps what has been fetched";

pub struct RegistryFailure {
    pub diagnostic: Diagnostics,
    pub may_pass: bool,
    /// Whether the registry's other images would meet it too.
    pub is_of_the_registry: bool,
}

impl RegistryFailure {
    /// `advice` is for a refused login.
    pub fn new(registry: &str, error: OciDistributionError, advice: &str) -> Self {
        use OciDistributionError::*;
        let said = |what: &str, hint: &str| {
            Self::from(Diagnostics::from(
                Diagnostic::error(format!("{registry} {what}")).hint(hint),
            ))
        };
        let passing = |what: &str| Self { may_pass: true, ..said(what, AGAIN) };
        let refused = || said("refuses access", advice);
        let absent = || said("does not have it", "check the name and the tag");
        let busy = || passing("limits the rate of pulls");
        match error {
            // Of a token service's answer, the library keeps only the text.
            AuthenticationFailure(text) if sounds_passing(&text) => {
                passing("has a token service that fails")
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
            ServerError { code: code @ (408 | 500..), .. } => passing(&format!("answers {code}")),
            ServerError { code, .. } => said(
                &format!("answers {code}"),
                "check that it is a registry, and has no TLS if --plain-http names it",
            ),
            DigestError(_) => said("sends other content than its digest stands for", AGAIN),
            IoError(error) => passing(&format!("broke off: {}", root_cause(&error))),
            RequestError(error) => {
                let cause = root_cause(&error.without_url());
                let failure = if cause.contains("CaUsedAsEndEntity") {
                    let hint =
                        "issue its certificate again with `-addext basicConstraints=CA:FALSE`";
                    said("serves a CA's certificate as its own", hint)
                } else if cause.contains("certificate") {
                    said(
                        &format!("has an {cause}"),
                        "check its names and dates, and name its CA with `--registry-ca FILE`",
                    )
                } else if cause.contains("corrupt message") {
                    let hint = format!("if that is meant, pass `--plain-http {registry}`");
                    said("does not speak TLS", &hint)
                } else {
                    let hint = "check the network, and HTTPS_PROXY";
                    Self { may_pass: true, ..said(&format!("cannot be reached: {cause}"), hint) }
                };
                Self { is_of_the_registry: true, ..failure }
            }
            _ => said("gives an answer that is not valid", "check that it is a registry"),
        }
    }

    pub fn passing(message: String) -> Self {
        Self { may_pass: true, ..Diagnostics::from(Diagnostic::error(message).hint(AGAIN)).into() }
    }
}

impl From<Diagnostics> for RegistryFailure {
    fn from(diagnostic: Diagnostics) -> Self {
        Self { diagnostic, may_pass: false, is_of_the_registry: false }
    }
}

fn sounds_passing(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["unavailable", "gateway", "internal server", "too many", "toomany"]
        .iter()
        .any(|words| text.contains(words))
}

/// The outer errors name the URL, which after a redirect may hold a token.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.last().unwrap_or(error).to_string()
}
