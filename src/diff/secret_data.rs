//! Brings a Secret's `data` and `stringData` into one form, as the API server does when it stores
//! the Secret.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::subjects::DiffSubject;
use crate::kube::object::{self, SECRET_FIELDS};
use crate::model::{Node, Value};

/// If the sides of a Secret use both fields, moves every `stringData` into `data`. A Secret that
/// uses one field throughout keeps the paths that its author wrote.
pub fn unify(subject: &mut DiffSubject) {
    let nodes = || subject.instances.iter().flatten().map(|instance| &instance.node);
    let are_secrets =
        nodes().all(|it| (object::api_version(it), object::kind(it)) == ("v1", "Secret"));
    if are_secrets && SECRET_FIELDS.iter().all(|field| nodes().any(|it| it.get(field).is_some())) {
        for instance in subject.instances.iter_mut().flatten() {
            if let Some(merged) = merged(&instance.node) {
                *instance.node.to_mut() = merged;
            }
        }
    }
}

/// Returns `None` if there is no `stringData`, or if the API server would refuse the Secret.
fn merged(secret: &Node) -> Option<Node> {
    let mut secret = secret.clone();
    let plain = secret.remove("stringData").filter(|it| matches!(it.value, Value::Map(_)))?;
    for (key, text) in plain.entries() {
        let value = Value::String(BASE64_STANDARD.encode(text.as_str()?));
        *secret.entry_at(&["data", key])? = Node { value, origin: text.origin.clone() };
    }
    Some(secret)
}
