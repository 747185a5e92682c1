//! Decides who owns a live object, and therefore whether an apply may change or delete it.

use serde_json::{Value as Json, json};

use super::change::overlay;
use super::fields;
use super::kinds::{NAMESPACE, text};
use super::request::MANAGER;
use crate::diagnostic::Diagnostic;
use crate::kube::ObjectId;
use crate::kube::object::{CREATE_ONCE, MODE_LABEL};

/// Ownership is an annotation. `managedFields` will not do: empty objects have none, and a failed
/// adoption leaves ours behind.
const MANAGED_ANNOTATION: &str = "kubekiln/managed";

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
fn other_managers(live: &Json) -> impl Iterator<Item = &str> {
    fields::managers(live).map(|it| text(&it["manager"])).filter(|name| *name != MANAGER)
}

pub fn made_by(id: &ObjectId, live: &Json) -> String {
    format!("{id} was made by {}", other_managers(live).next().unwrap_or("another tool"))
}

/// The error for objects that belong to others. `owners` has a line for each object.
pub fn refusal(owners: Vec<String>) -> Diagnostic {
    Diagnostic::error("this would change objects that belong to others, so nothing was applied")
        .notes(owners)
        .hint("take them over with `--adopt`, rename your objects, or turn their addon off")
}

/// Returns a copy of `wanted` with kubekiln's ownership annotation.
pub fn marked(wanted: &Json) -> Json {
    let mut object = wanted.clone();
    overlay(&mut object, &json!({"metadata": {"annotations": {MANAGED_ANNOTATION: "true"}}}));
    object
}

fn is_created_once(object: &Json) -> bool {
    object["metadata"]["labels"][MODE_LABEL] == CREATE_ONCE
}
