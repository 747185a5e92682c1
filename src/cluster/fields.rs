//! Reads an object's `managedFields`, which record the fields that each manager has set.

use serde_json::{Map, Value as Json, json};

use super::change::overlay;
use super::kinds::{items, text};
use super::request::MANAGER;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The entries of `managedFields`, without those of subresources such as status and scale.
pub fn managers(live: &Json) -> impl Iterator<Item = &Json> {
    items(&live["metadata"]["managedFields"]).iter().filter(|it| it["subresource"].is_null())
}

/// True if kubekiln has written to the object other than by server-side apply.
pub fn has_own_update(live: &Json) -> bool {
    managers(live).any(|it| it["manager"] == MANAGER && it["operation"] != "Apply")
}

/// True if applying `wanted` cannot change `live`: kubekiln owns exactly the wanted fields, and
/// they have the wanted values. If this is false, only the server can tell.
pub fn is_current(wanted: &Json, live: &Json) -> bool {
    let own = managers(live).find(|it| it["manager"] == MANAGER);
    let Some(own) = own.filter(|it| it["apiVersion"] == wanted["apiVersion"]) else { return false };
    !has_own_update(live) && agrees(&own["fieldsV1"], &without_identity(wanted), live)
}

/// Drops the fields that no manager owns.
fn without_identity(object: &Json) -> Json {
    let mut object = object.clone();
    for (parent, keys) in [("/metadata", ["name", "namespace"]), ("", ["apiVersion", "kind"])] {
        if let Some(Json::Object(fields)) = object.pointer_mut(parent) {
            fields.retain(|key, _| !keys.contains(&key.as_str()));
        }
    }
    object
}

fn agrees(owned: &Json, wanted: &Json, live: &Json) -> bool {
    let children =
        Vec::from_iter(owned.as_object().into_iter().flatten().filter(|(key, _)| *key != "."));
    match (wanted, live) {
        _ if !owned.is_object() => false,
        // A value that is owned as a whole.
        _ if children.is_empty() => wanted == live,
        (Json::Object(fields), _) => {
            fields.len() == children.len()
                && fields.iter().all(|(key, it)| agrees(&owned[format!("f:{key}")], it, &live[key]))
        }
        (Json::Array(wanted), Json::Array(live)) => {
            let item_agrees = |(wanted, live): (&Json, &Json)| {
                let own = children.iter().find(|(key, _)| is_key_of(key, live));
                own.is_some_and(|(_, owned)| agrees(owned, wanted, live))
            };
            wanted.len() == children.len()
                && wanted.len() == live.len()
                && wanted.iter().zip(live).all(item_agrees)
        }
        _ => false,
    }
}

/// True if `key`, such as `k:{"name":"a"}` or `v:"a"`, identifies this item of a list.
fn is_key_of(key: &str, item: &Json) -> bool {
    match key.split_once(':').map(|(kind, it)| (kind, serde_json::from_str::<Json>(it))) {
        Some(("k", Ok(Json::Object(keys)))) => keys.iter().all(|(key, it)| item[key] == *it),
        Some(("v", Ok(value))) => value == *item,
        _ => false,
    }
}

/// A JSON merge patch that has the effect of applying `wanted`. It sets the wanted fields, and
/// removes the others that kubekiln has set. Lists are replaced as a whole.
pub fn merge_patch(wanted: &Json, live: &Json) -> Json {
    let mut patch = wanted.clone();
    for own in managers(live).filter(|it| it["manager"] == MANAGER) {
        add_removals(&mut patch, &own["fieldsV1"]);
    }
    patch
}

fn add_removals(patch: &mut Json, owned: &Json) {
    let Json::Object(patch) = patch else { return };
    for (key, owned) in owned.as_object().into_iter().flatten() {
        let Some(key) = key.strip_prefix("f:") else { continue };
        // Other managers may have keys in these two.
        let is_shared = matches!(key, "labels" | "annotations");
        let absent = if is_shared { Json::Object(Map::new()) } else { Json::Null };
        add_removals(patch.entry(key).or_insert(absent), owned);
    }
}

/// A patch of `managedFields` that makes kubekiln the applier of its own updates. For an adoption,
/// kubekiln also gets all the fields of every manager that set one of the `adopted` fields.
/// Otherwise the next apply would merge with those fields instead of replacing them.
pub fn hand_over(live: &Json, adopted: Option<&Json>) -> Json {
    let is_taken = |entry: &&Json| {
        entry["subresource"].is_null()
            && (entry["manager"] == MANAGER
                || adopted.is_some_and(|it| overlaps(&entry["fieldsV1"], it)))
    };
    let (taken, others): (Vec<_>, Vec<_>) =
        items(&live["metadata"]["managedFields"]).iter().partition(is_taken);
    let mut fields = json!({});
    taken.iter().for_each(|entry| overlay(&mut fields, &entry["fieldsV1"]));
    let own = json!({
        "manager": MANAGER,
        "operation": "Apply",
        "apiVersion": text(&taken.first().copied().unwrap_or(live)["apiVersion"]),
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    });
    let all: Json = others.into_iter().cloned().chain([own]).collect();
    // kubectl's copy of the object would be stale from now on.
    json!({"metadata": {"managedFields": all, "annotations": {LAST_APPLIED: null}}})
}

fn overlaps(fields: &Json, wanted: &Json) -> bool {
    let Json::Object(wanted) = wanted else { return true };
    let is_shared =
        |(key, value)| fields.get(format!("f:{key}")).is_some_and(|it| overlaps(it, value));
    wanted.iter().any(is_shared)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_current_only_if_no_field_comes_goes_or_changes() {
        let wanted = json!({"apiVersion": "v1", "kind": "A", "metadata": {"name": "a", "labels": {"a": "b"}},
            "ports": [{"port": 1}, {"port": 2}], "rules": [{"verbs": ["get"], "names": ["a"]}]});
        let mut live = wanted.clone();
        live["ports"][0]["protocol"] = "TCP".into();
        live["metadata"]["labels"]["theirs"] = "c".into();
        live["metadata"]["managedFields"] = json!([{"manager": MANAGER, "operation": "Apply", "apiVersion": "v1",
            "fieldsV1": {"f:metadata": {"f:labels": {"f:a": {}}}, "f:rules": {}, "f:ports": {
                r#"k:{"port":1,"protocol":"TCP"}"#: {".": {}, "f:port": {}}, r#"k:{"port":2}"#: {".": {}, "f:port": {}}}}}]);
        assert!(is_current(&wanted, &live));
        for (path, value) in [
            ("/metadata/labels", json!({})),
            ("/metadata/labels", json!({"a": "c"})),
            ("/metadata/labels", json!({"a": "b", "theirs": "c"})),
            ("/ports", json!([{"port": 1}])),
            ("/ports", json!([{"port": 2}, {"port": 1}])),
            ("/rules", json!([{"verbs": ["get"]}])),
            ("/apiVersion", json!("v2")),
        ] {
            let mut changed = wanted.clone();
            *changed.pointer_mut(path).unwrap() = value;
            assert!(!is_current(&changed, &live), "{changed}");
        }
    }
}
