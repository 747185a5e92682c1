//! Works around two kinds of refusal that only a server-side apply gets.

use serde_json::{Value as Json, json};

use super::change::overlay;
use super::failure::{ApiFailure, FieldCause};

/// Returns `wanted` without the null fields that the server has refused, if there are any. A key
/// with nothing under it is null. The server drops it from a custom resource that is created, but
/// not from one that is applied. Other nulls stay, since a schema may give them a meaning.
pub fn without_refused_nulls(wanted: &Json, failure: &ApiFailure) -> Option<Json> {
    let refused = failure.causes.iter().filter(|it| it.message.contains("null"));
    let mut object = wanted.clone();
    drop_nulls(&mut object, "", &Vec::from_iter(refused.map(|it| dotted(&it.field))));
    (object != *wanted).then_some(object)
}

fn drop_nulls(value: &mut Json, path: &str, refused: &[String]) {
    match value {
        Json::Object(fields) => fields.retain(|key, it| {
            let path = format!("{path}.{key}");
            drop_nulls(it, &path, refused);
            !(it.is_null() && refused.contains(&path))
        }),
        Json::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                drop_nulls(item, &format!("{path}.{index}"), refused);
            }
        }
        _ => {}
    }
}

/// Turns `a[0].b` into `.a.0.b`.
fn dotted(field: &str) -> String {
    format!(".{}", field.replace('[', ".").replace(']', ""))
}

/// A JSON patch that removes the live fields that contradict the wanted ones, such as the defaulted
/// `rollingUpdate` of a Deployment whose strategy becomes `Recreate`. An apply keeps such fields,
/// since kubekiln never set them. Returns `None` unless that would explain every cause.
pub fn contradictions(wanted: &Json, live: &Json, failure: &ApiFailure) -> Option<Json> {
    let operations = failure.causes.iter().map(|it| resolution(wanted, live, it));
    operations.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()).map(Json::from)
}

/// Replaces the parent of the refused field. Removing only that field would let the server default
/// it again.
fn resolution(wanted: &Json, live: &Json, cause: &FieldCause) -> Option<Json> {
    let pointer = dotted(&cause.field).replace('.', "/");
    let (parent, key) = pointer.rsplit_once('/').filter(|_| !cause.is_immutable())?;
    let (old, new) = (live.pointer(parent)?, wanted.pointer(parent)?);
    // An item of a list may have moved.
    if parent.is_empty() || old["name"] != new["name"] {
        return None;
    }
    let value = if new.get(key).is_none() {
        let mut merged = old.clone();
        merged.as_object_mut()?.remove(key)?;
        overlay(&mut merged, new);
        merged
    } else {
        // The refused field is the wanted one of several alternatives, such as a probe's handlers.
        let has_rival = old.as_object()?.keys().any(|it| new.get(it).is_none());
        (has_rival && parent != "/spec" && parent != "/metadata").then(|| new.clone())?
    };
    Some(json!({"op": "replace", "path": parent, "value": value}))
}
