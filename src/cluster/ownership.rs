//! Decides who owns a live object, and therefore whether an apply may change or delete it.

use serde_json::{Value as Json, json};

use super::change::overlay;
use super::kinds::{NAMESPACE, text};
use super::kubectl::MANAGER;
use crate::kube::object::{CREATE_ONCE, MODE_LABEL};

/// Ownership is an annotation. `managedFields` will not do: empty objects have none, and a failed
/// adoption leaves ours behind.
const MANAGED_ANNOTATION: &str = "kubekiln/managed";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// How an apply treats a rendered object, depending on who owns the live one.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnershipClaim {
    /// The object is new or belongs to kubekiln. Changes to its rendered fields are reverted.
    Own,
    /// The object is create-once (`EnsureExists`) and already exists, so it is left alone.
    Leave,
    /// The object is someone else's Namespace. It gets the rendered fields, but stays theirs.
    Share,
    /// The object belongs to another tool, and is changed only with `--adopt`.
    Foreign,
}

pub fn claim(wanted: &Json, live: Option<&Json>) -> OwnershipClaim {
    let Some(live) = live else { return OwnershipClaim::Own };
    match (is_ours(live), is_created_once(wanted)) {
        // The object has just become create-once. Apply it one last time, which sets the label.
        (true, true) if !is_created_once(live) => OwnershipClaim::Own,
        (_, true) => OwnershipClaim::Leave,
        (true, false) => OwnershipClaim::Own,
        (false, false) if live["kind"] == NAMESPACE => OwnershipClaim::Share,
        (false, false) => OwnershipClaim::Foreign,
    }
}

pub fn is_ours(live: &Json) -> bool {
    live["metadata"]["annotations"][MANAGED_ANNOTATION] == "true"
}

/// True if the object is create-once and someone else has written to it.
pub fn is_filled_by_others(live: &Json) -> bool {
    is_created_once(live) && other_managers(live).next().is_some()
}

/// The field managers other than kubekiln that wrote to the object. Writes to subresources such as
/// status and scale do not count.
pub fn other_managers(live: &Json) -> impl Iterator<Item = &str> {
    let direct = managed_fields(live).iter().filter(|it| it["subresource"].is_null());
    direct.map(|it| text(&it["manager"])).filter(|name| *name != MANAGER)
}

/// Returns a copy of `wanted` with kubekiln's ownership annotation.
pub fn marked(wanted: &Json) -> Json {
    let mut object = wanted.clone();
    overlay(&mut object, &json!({"metadata": {"annotations": {MANAGED_ANNOTATION: "true"}}}));
    object
}

/// Returns the live object with its `managedFields` rewritten for adoption. kubekiln takes over all
/// the fields of every manager that set one of the `wanted` fields. Otherwise the next apply would
/// merge with those managers' fields instead of replacing them.
pub fn handed_over(live: &Json, wanted: &Json) -> Json {
    let is_overlapping =
        |entry: &&Json| entry["subresource"].is_null() && overlaps(&entry["fieldsV1"], wanted);
    let (overlapping, others): (Vec<_>, Vec<_>) =
        managed_fields(live).iter().partition(is_overlapping);
    let mut fields = json!({});
    overlapping.iter().for_each(|entry| overlay(&mut fields, &entry["fieldsV1"]));
    let own = json!({
        "manager": MANAGER,
        "operation": "Apply",
        "apiVersion": overlapping.first().map_or(&live["apiVersion"], |entry| &entry["apiVersion"]),
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    });
    let mut object = live.clone();
    object["metadata"]["managedFields"] = others.into_iter().cloned().chain([own]).collect();
    // Drop the last-applied annotation, or kubectl would keep a copy of the entire object in it.
    if let Some(Json::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.remove(LAST_APPLIED);
    }
    object
}

fn is_created_once(object: &Json) -> bool {
    object["metadata"]["labels"][MODE_LABEL] == CREATE_ONCE
}

fn managed_fields(live: &Json) -> &[Json] {
    live["metadata"]["managedFields"].as_array().map_or(&[], Vec::as_slice)
}

fn overlaps(fields: &Json, wanted: &Json) -> bool {
    let Json::Object(wanted) = wanted else { return true };
    let is_shared =
        |(key, value)| fields.get(format!("f:{key}")).is_some_and(|it| overlaps(it, value));
    wanted.iter().any(is_shared)
}
