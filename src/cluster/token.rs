//! Join tokens. An apply turns a token's lifetime into an expiration, and `kubekiln token` creates
//! further tokens.
//!
//! Kubernetes deletes the Secret of an expired token. So a ConfigMap remembers when each token first
//! reached the cluster, and an apply does not send an expired token again. docs/credentials.md
//! describes its format.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::client::STATE_NAMESPACE;
use super::kinds::text;
use super::request::ApiRequest;
use super::wanted::WantedObject;
use super::{ApplyReport, ClusterClient};
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::kube::quantity;
use crate::sys::fs;

const SECRET_TYPE: &str = "bootstrap.kubernetes.io/token";
const LIFETIME_ANNOTATION: &str = "kubekiln/lifetime";
const RECORD: &str = "kubekiln-tokens";
const FORMAT: &str = "1";
/// The `bootstrap` addon lets this group request a node's certificate, with the next binding.
const JOINING_GROUP: &str = "system:bootstrappers:kubekiln";
const JOINING_BINDING: &str = "kubekiln:request-certificate";

/// The record of the tokens' lifetimes, if this apply changes it.
#[derive(Default)]
pub(super) struct TokenRecord(Option<Json>);

impl TokenRecord {
    /// Gives an expiration to each token in `wanted` that has a lifetime, and takes out those that have
    /// expired.
    pub fn expire(
        client: &ClusterClient,
        wanted: &mut Vec<WantedObject>,
        report: &mut ApplyReport,
    ) -> Result<Self> {
        let is_open_ended = |it: &WantedObject| {
            it.object["type"] == SECRET_TYPE && it.object["data"]["expiration"].is_null()
        };
        if !wanted.iter().any(is_open_ended) {
            return Ok(Self::default());
        }
        let (stored, now) = (read_record(client)?, OffsetDateTime::now_utc());
        let (mut record, mut expired) = (stored.clone(), Vec::new());
        for token in wanted.iter_mut().filter(|it| is_open_ended(it)) {
            let Some(end) = end_of(token, &mut record, now)? else { continue };
            token.object["data"]["expiration"] = BASE64_STANDARD.encode(timestamp(end)).into();
            if end <= now {
                report.notes.push(format!(
                    "the join token of {} expired at {}; `kubekiln token` makes a new one",
                    token.id,
                    timestamp(end)
                ));
                expired.push(token.id.clone());
            }
        }
        wanted.retain(|it| !expired.contains(&it.id));
        Ok(Self((record != stored).then_some(record)))
    }

    /// This must come before the tokens are sent, so that an interrupted apply cannot lengthen their
    /// lives.
    pub fn write(&self, client: &ClusterClient) -> Result<()> {
        let Some(data) = &self.0 else { return Ok(()) };
        let metadata = json!({"name": RECORD, "namespace": STATE_NAMESPACE});
        let object =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
        let answer = client.send(&ApiRequest::apply(&record_path(), &object, true));
        answer.map_err(|it| it.cannot("record the join token's lifetime"))?;
        Ok(())
    }
}

/// When a token expires, if ever. Enters its first arrival and its lifetime in `record`.
fn end_of(
    token: &WantedObject,
    record: &mut Json,
    now: OffsetDateTime,
) -> Result<Option<OffsetDateTime>> {
    // A token with the same id and another secret is a new token.
    let hash = fs::sha256(text(&token.object["data"]["token-secret"]).as_bytes());
    let key = format!("{}.{}", token.id.name, &hash[..16]);
    let entry = record[&key].as_str().map(|it| it.split_once(' ').unwrap_or((it, "")));
    // An apply that is not told the lifetime must not make an expired token valid for ever.
    let given = token.object["metadata"]["annotations"][LIFETIME_ANNOTATION].as_str();
    let Some(lifetime) = given.or(entry.map(|(_, lifetime)| lifetime)) else { return Ok(None) };
    let start = entry.map_or(timestamp(now), |(start, _)| start.to_owned());
    let (Ok(since), Some(seconds)) =
        (OffsetDateTime::parse(&start, &Rfc3339), quantity::seconds(lifetime))
    else {
        let (id, lifetime, start) = (&token.id, quoted(lifetime), quoted(&start));
        return Diagnostic::error(format!("{id} cannot last {lifetime} from {start}"))
            .hint(format!(
                "give a duration such as 24h, and check the ConfigMap {STATE_NAMESPACE}/{RECORD}"
            ))
            .into();
    };
    record[&key] = format!("{start} {lifetime}").into();
    Ok(Duration::try_from_secs_f64(seconds).ok().and_then(|it| after(since, it)))
}

fn record_path() -> String {
    format!("/api/v1/namespaces/{STATE_NAMESPACE}/configmaps/{RECORD}")
}

fn read_record(client: &ClusterClient) -> Result<Json> {
    let mut stored = match client.send(&ApiRequest::get(&record_path())) {
        Err(failure) if failure.is_missing() => return Ok(json!({"format": FORMAT})),
        answer => answer.map_err(|it| it.cannot("read the join tokens' lifetimes"))?,
    };
    if stored["data"]["format"] != FORMAT {
        let message = format!("the ConfigMap {STATE_NAMESPACE}/{RECORD} is not of format {FORMAT}");
        return Diagnostic::error(message).hint("use the newer kubekiln that wrote it").into();
    }
    Ok(stored["data"].take())
}

/// Adds a join token that no addon owns. Returns when it expires, which is never if `lifetime` is zero.
pub fn create_token(
    client: &ClusterClient,
    token: &str,
    lifetime: Duration,
) -> Result<Option<String>> {
    let binding =
        format!("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/{JOINING_BINDING}");
    match client.send(&ApiRequest::get(&binding)) {
        Err(failure) if failure.is_missing() => {
            return Diagnostic::error(
                "no token can join this cluster, since it lacks the addon `bootstrap`",
            )
            .hint("run `kubekiln apply --again` first, with that addon on")
            .into();
        }
        answer => answer.map_err(|it| it.cannot("read the role binding for join tokens"))?,
    };
    let (id, secret) = token.split_once('.').unwrap_or_default();
    let end = after(OffsetDateTime::now_utc(), lifetime).map(timestamp);
    let mut object = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": format!("bootstrap-token-{id}"), "namespace": STATE_NAMESPACE},
        "type": SECRET_TYPE,
        "stringData": {
            "description": "Made by `kubekiln token`.",
            "token-id": id,
            "token-secret": secret,
            "usage-bootstrap-authentication": "true",
            "auth-extra-groups": JOINING_GROUP,
        },
    });
    if let Some(end) = &end {
        object["stringData"]["expiration"] = end.as_str().into();
    }
    let secrets = format!("/api/v1/namespaces/{STATE_NAMESPACE}/secrets");
    client
        .send(&ApiRequest::create(&secrets, &object))
        .map_err(|it| it.cannot("create the token"))?;
    Ok(end)
}

/// Returns `None` for a lifetime of zero, and for one that ends after the year 9999.
fn after(start: OffsetDateTime, lifetime: Duration) -> Option<OffsetDateTime> {
    start.checked_add(lifetime.try_into().ok()?).filter(|_| !lifetime.is_zero())
}

fn timestamp(time: OffsetDateTime) -> String {
    let time = time.checked_to_offset(time::UtcOffset::UTC).unwrap_or(time);
    let (hour, minute, second) = time.to_hms();
    format!("{}T{hour:02}:{minute:02}:{second:02}Z", time.date())
}
