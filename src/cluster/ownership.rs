//! Whose an object is, and so what may be done to it.

use serde_json::{Value as Json, json};

use super::change::overlay;
use super::kinds::{NAMESPACE, text};
use super::kubectl::MANAGER;
use crate::kube::object::{CREATE_ONCE, MODE_LABEL};

/// Not the field manager, which an object that is only a name lacks, and a failed adoption leaves.
const MARK: &str = "kubekiln/managed";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Clone, Copy, PartialEq)]
pub enum OwnershipClaim {
    /// It is new or kubekiln's, and whatever someone has changed in it is put back.
    Own,
    /// It is created once, and it is there.
    Leave,
    /// Someone else's namespace gets the rendered fields, and stays theirs.
    Share,
    Foreign,
}

pub fn claim(wanted: &Json, live: Option<&Json>) -> OwnershipClaim {
    let Some(live) = live else { return OwnershipClaim::Own };
    match (is_ours(live), is_created_once(wanted)) {
        // What was kept up until now is set a last time.
        (true, true) if !is_created_once(live) => OwnershipClaim::Own,
        (_, true) => OwnershipClaim::Leave,
        (true, false) => OwnershipClaim::Own,
        (false, false) if live["kind"] == NAMESPACE => OwnershipClaim::Share,
        (false, false) => OwnershipClaim::Foreign,
    }
}

pub fn is_ours(live: &Json) -> bool {
    live["metadata"]["annotations"][MARK] == "true"
}

/// Whether it was left to others to fill, and they have.
pub fn is_filled_by_others(live: &Json) -> bool {
    is_created_once(live) && other_managers(live).next().is_some()
}

/// Those that have written to the object itself, and not to its status or scale.
pub fn other_managers(live: &Json) -> impl Iterator<Item = &str> {
    let direct = entries(live).iter().filter(|it| it["subresource"].is_null());
    direct.map(|it| text(&it["manager"])).filter(|name| *name != MANAGER)
}

pub fn marked(wanted: &Json) -> Json {
    let mut object = wanted.clone();
    overlay(&mut object, &json!({"metadata": {"annotations": {MARK: "true"}}}));
    object
}

/// The live object, as if kubekiln had applied all the fields of each manager that set one of the
/// wanted ones. Without that, the next apply would merge with theirs, and not replace them.
pub fn handed_over(live: &Json, wanted: &Json) -> Json {
    let is_rival =
        |entry: &&Json| entry["subresource"].is_null() && overlaps(&entry["fieldsV1"], wanted);
    let (rivals, others): (Vec<_>, Vec<_>) = entries(live).iter().partition(is_rival);
    let mut fields = json!({});
    rivals.iter().for_each(|rival| overlay(&mut fields, &rival["fieldsV1"]));
    let own = json!({
        "manager": MANAGER,
        "operation": "Apply",
        "apiVersion": rivals.first().map_or(&live["apiVersion"], |rival| &rival["apiVersion"]),
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    });
    let mut object = live.clone();
    object["metadata"]["managedFields"] = others.into_iter().cloned().chain([own]).collect();
    // kubectl would keep it up to date, with a copy of the whole object.
    if let Some(Json::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.remove(LAST_APPLIED);
    }
    object
}

fn is_created_once(object: &Json) -> bool {
    object["metadata"]["labels"][MODE_LABEL] == CREATE_ONCE
}

fn entries(live: &Json) -> &[Json] {
    live["metadata"]["managedFields"].as_array().map_or(&[], Vec::as_slice)
}

fn overlaps(fields: &Json, wanted: &Json) -> bool {
    let Json::Object(wanted) = wanted else { return true };
    let is_shared =
        |(key, value)| fields.get(format!("f:{key}")).is_some_and(|it| overlaps(it, value));
    wanted.iter().any(is_shared)
}
