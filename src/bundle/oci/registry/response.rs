//! A response from a registry, or from a server that it refers to, and the error that it stands for.

use std::io::Read;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc2822;
use ureq::http::{HeaderMap, Response};

use super::failure::{Attempt, RETRY_HINT, RegistryFailure};
use super::transport::RegistryRequest;
use super::url::Url;
use crate::diagnostic::printable;

/// The most of an error's body that is read.
const ERROR_BODY_LIMIT: u64 = 64 << 10;

pub struct RegistryResponse {
    pub status: u16,
    pub headers: HeaderMap,
    /// The address that answered, and that server's name in messages.
    pub url: Url,
    pub server: String,
    pub body: ureq::BodyReader<'static>,
    /// The hint for a refusal, if the server has logins.
    pub login_advice: Option<String>,
    secrets: Vec<String>,
}

impl RegistryResponse {
    pub fn new(request: &RegistryRequest, response: Response<ureq::Body>) -> Self {
        let (head, body) = response.into_parts();
        Self {
            status: head.status.as_u16(),
            headers: head.headers,
            url: request.url.clone(),
            server: request.server.clone(),
            body: body.into_reader(),
            login_advice: None,
            secrets: [request.secrets.clone(), request.url.secrets()].concat(),
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn is_redirect(&self) -> bool {
        matches!(self.status, 301..=303 | 307 | 308)
    }

    pub fn location(&self) -> Attempt<Url> {
        let location = self.header("Location").and_then(|it| self.url.join(it));
        location.ok_or_else(|| self.invalid("no valid Location header"))
    }

    /// The pause that `Retry-After` asks for, in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        const YEAR: u64 = 365 * 24 * 3600;
        let text = self.header("Retry-After")?;
        text.parse().ok().map(|seconds: u64| Duration::from_secs(seconds.min(YEAR))).or_else(|| {
            let end = SystemTime::from(OffsetDateTime::parse(text, &Rfc2822).ok()?);
            end.duration_since(SystemTime::now()).ok()
        })
    }

    /// Reads at most `limit` bytes of the body.
    pub fn read(&mut self, limit: u64) -> Attempt<Vec<u8>> {
        let mut bytes = Vec::new();
        match (&mut self.body).take(limit).read_to_end(&mut bytes) {
            Ok(_) => Ok(bytes),
            Err(error) => Err(RegistryFailure::dropped(&self.server, &error.to_string())),
        }
    }

    /// Reads a body that is of no interest, so that the connection can be used again.
    pub fn discard_body(&mut self) {
        _ = self.read(ERROR_BODY_LIMIT);
    }

    /// Turns any status but a success into a failure.
    pub fn success(self) -> Attempt<Self> {
        let advice = self.login_advice.clone();
        Err(match (self.status, advice) {
            (200..300, _) => return Ok(self),
            (401 | 403, Some(advice)) => self.failure("refuses access", &advice),
            (401 | 403 | 407 | 451, _) => self.failure(
                "refuses the request",
                "ask whoever runs that server, or the proxy or firewall in front of it",
            ),
            (413, _) => self.failure(
                "refuses an upload of this size",
                "raise the limit on a request's body in the proxy in front of the registry",
            ),
            (408 | 500 | 502..=504 | 520..=530, _) => {
                self.failure("is not working", RETRY_HINT).transient()
            }
            _ => self.failure(
                "refuses the request",
                "check that the host is a registry, and that its policies and quotas allow this",
            ),
        })
    }

    /// A failure that says `what` the server does, with its status and its own words.
    pub fn failure(mut self, what: &str, hint: &str) -> RegistryFailure {
        let body = self.read(ERROR_BODY_LIMIT).unwrap_or_default();
        let words = summary(&String::from_utf8_lossy(&body), &self.secrets);
        let words = if words.is_empty() { words } else { format!(", {words}") };
        RegistryFailure::new(format!("{} {what}: HTTP {}{words}", self.server, self.status), hint)
    }

    pub fn invalid(&self, fault: &str) -> RegistryFailure {
        let message = format!("{} sent an invalid response: {fault}", self.server);
        RegistryFailure::new(message, "check that it is a registry, and not a proxy's own page")
    }
}

/// Reduces a registry's list of errors, an HTML or XML page, or any other text to one short line.
fn summary(body: &str, secrets: &[String]) -> String {
    const LONGEST: usize = 400;
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let describe = |error: &Value| {
        let fields = ["code", "error", "message", "details", "error_description", "detail"];
        let texts = fields.into_iter().filter_map(|field| error[field].as_str());
        Vec::from_iter(texts.filter(|it| !it.is_empty())).join(": ")
    };
    let mut text = match json["errors"].as_array() {
        Some(errors) => Vec::from_iter(errors.iter().map(describe)).join("; "),
        None if json.is_object() => describe(&json),
        None => without_markup(body),
    };
    for secret in secrets.iter().filter(|it| !it.is_empty()) {
        text = text.replace(secret, "***");
    }
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    let more = if line.chars().count() > LONGEST { "..." } else { "" };
    printable(&format!("{line:.LONGEST$}{more}"))
}

fn without_markup(page: &str) -> String {
    let markup = regex_lite::Regex::new(r"(?is)<(style|script)\b.*?</(style|script)>|<[^>]*>");
    markup.map_or_else(|_| page.to_owned(), |markup| markup.replace_all(page, " ").into_owned())
}
