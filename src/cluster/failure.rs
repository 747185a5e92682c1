//! The typed error of a request. It keeps the server's status code and each of its causes, so that
//! the apply can decide what to do and can report them in full.

use serde_json::Value as Json;

use super::change::contains;
use super::kinds::{items, text};
use crate::diagnostic::Diagnostic;
use crate::kube::ObjectId;

pub type ApiResult = Result<Json, ApiFailure>;

/// The `code` of a request that got no answer.
const UNANSWERED: u16 = 0;
/// The `code` of an object that was deleted and has not gone yet.
const STILL_THERE: u16 = 1;
/// The server has no reason code for a change to an immutable field, only these phrases.
const IMMUTABLE_PHRASES: [&str; 7] = [
    "immutable",
    "cannot change",
    "may not change",
    "may not be changed",
    "cannot be changed",
    "cannot be updated",
    "are forbidden",
];

#[derive(Clone, Debug, Default)]
pub struct ApiFailure {
    pub code: u16,
    pub message: String,
    /// The resource that the error is about, such as `namespaces`.
    pub resource: String,
    pub causes: Vec<FieldCause>,
}

/// One reason why an object is invalid.
#[derive(Clone, Debug)]
pub struct FieldCause {
    /// A path such as `spec.ports[0].name`.
    pub field: String,
    pub message: String,
}

impl FieldCause {
    pub fn is_immutable(&self) -> bool {
        IMMUTABLE_PHRASES.iter().any(|it| self.message.contains(it))
    }
}

impl ApiFailure {
    pub fn unanswered(message: String) -> Self {
        Self { code: UNANSWERED, message, ..Self::default() }
    }

    pub fn still_there() -> Self {
        Self {
            code: STILL_THERE,
            message: "the old object is still being deleted".into(),
            ..Self::default()
        }
    }

    /// A failure on this side, which a retry would not change.
    pub fn local(message: &str) -> Self {
        Self { code: 400, message: message.into(), ..Self::default() }
    }

    pub fn of_answer(code: u16, body: &[u8]) -> Self {
        let status: Json = serde_json::from_slice(body).unwrap_or_default();
        let message = match status["message"].as_str() {
            Some(message) => message.to_owned(),
            None => format!("status {code}: {}", String::from_utf8_lossy(body).trim()),
        };
        let cause = |it: &Json| {
            let field = it["field"].as_str()?.to_owned();
            Some(FieldCause { field, message: text(&it["message"]).to_owned() })
        };
        let causes = items(&status["details"]["causes"]).iter().filter_map(cause).collect();
        Self { code, message, resource: text(&status["details"]["kind"]).to_owned(), causes }
    }

    /// True if the server is unreachable or busy. The cache of a kind whose conversion webhook is
    /// down answers as if it were busy. Such an object is tried again after the others, as one of
    /// those may bring the webhook back.
    pub fn is_momentary(&self) -> bool {
        self.code == UNANSWERED
            || (self.code == 429 && !self.message.contains("conversion webhook"))
    }

    pub fn is_missing(&self) -> bool {
        self.code == 404
    }

    pub fn is_conflict(&self) -> bool {
        self.code == 409
    }

    pub fn is_invalid(&self) -> bool {
        self.code == 422
    }

    /// True if a dry run of creating an object has failed because of the object itself. The one that
    /// it will replace still holds its addresses and its share of a quota.
    pub fn refuses_content(&self) -> bool {
        let says = |words| self.message.contains(words);
        matches!(self.code, 400 | 403 | 422)
            && self.awaited().is_none()
            && !["does not support dry run", "exceeded quota", "failed quota", "already allocated"]
                .into_iter()
                .any(says)
    }

    pub fn is_immutable(&self) -> bool {
        self.causes.iter().any(FieldCause::is_immutable)
    }

    /// True if server-side apply cannot express the object, because of the keys of a list's items.
    pub fn is_inexpressible(&self) -> bool {
        let says = |words| self.message.contains(words);
        says("failed to create typed patch")
            && (says("duplicate entries") || says("associative list"))
    }

    /// What the object is waiting for, if this error may end as the cluster starts or as the other
    /// objects are applied.
    pub fn awaited(&self) -> Option<&'static str> {
        let says = |words| self.message.contains(words);
        match self.code {
            _ if says("failed calling webhook") => Some("an admission webhook"),
            _ if says("conversion webhook") => Some("a conversion webhook"),
            STILL_THERE => Some("the old object to go"),
            UNANSWERED | 429 | 502..=504 => Some("its API to answer"),
            404 if self.resource == "namespaces" => None,
            404 => Some("an object that it needs"),
            400 | 403
                if says("not found") || says("does not exist") || says("no PriorityClass") =>
            {
                Some("an object that it needs")
            }
            403 if says("status unknown for quota") => Some("its quota"),
            _ => None,
        }
    }

    /// The error of a request that is not about a rendered object, worded "cannot ACTION".
    pub fn cannot(&self, action: &str) -> Diagnostic {
        Diagnostic::error(format!("cannot {action}")).notes(self.notes()).hint(self.hint())
    }

    /// The error of a rendered object. `live` is the object in the cluster, or null.
    pub fn refusal(&self, id: &ObjectId, wanted: &Json, live: &Json) -> Diagnostic {
        let immutable = self.causes.iter().filter(|it| it.is_immutable());
        let fields = Vec::from_iter(immutable.flat_map(|it| changed_fields(it, wanted, live)));
        if fields.is_empty() {
            return self.cannot(&format!("apply {id}"));
        }
        Diagnostic::error(format!("{id} would change in an immutable field: {}", fields.join(", ")))
            .notes(self.notes())
            .hint("keep the old value; or delete that object, and run this again to recreate it")
    }

    fn notes(&self) -> Vec<String> {
        // After its first line, an immutable field's message is a diff of Go structures.
        let note = |it: &FieldCause| match it.message.split_once('\n') {
            Some((first, _)) if it.is_immutable() => format!("{}: {first}", it.field),
            _ => format!("{}: {}", it.field, it.message),
        };
        match self.causes.is_empty() {
            true => vec![self.message.clone()],
            false => self.causes.iter().map(note).collect(),
        }
    }

    fn hint(&self) -> &'static str {
        match self.code {
            UNANSWERED | 401 => {
                "check that the API server runs, and that the kubeconfig is this cluster's"
            }
            404 if self.resource == "namespaces" => "add that Namespace to the addon",
            409 if self.message.contains("Apply failed") => {
                "another tool has set that field; `--adopt` overrides it"
            }
            _ if self.message.contains("already allocated") => {
                "if that Service is one that this apply would remove, delete it first"
            }
            _ => "fix what the API server reports, and run this again",
        }
    }
}

/// The fields that `cause` is about. For a StatefulSet, a Pod or a claim, the server names only
/// `spec`, and its message lists the fields that may change.
fn changed_fields(cause: &FieldCause, wanted: &Json, live: &Json) -> Vec<String> {
    let spec = wanted["spec"].as_object().filter(|_| cause.field == "spec").into_iter().flatten();
    let mutable = cause.message.lines().next().unwrap_or_default();
    let changed =
        spec.filter(|(key, it)| !contains(&live["spec"][key], it) && !mutable.contains(*key));
    let fields = Vec::from_iter(changed.map(|(key, _)| format!("spec.{key}")));
    if fields.is_empty() { vec![cause.field.clone()] } else { fields }
}
