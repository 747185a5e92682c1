//! Describes what an apply did to each object, or would do in a dry run. The CLI prints the
//! resulting `ApplyReport`.

use serde_json::Value as Json;

use super::ownership::OwnershipClaim;
use crate::kube::ObjectId;

#[derive(Default)]
pub struct ApplyReport {
    pub changes: Vec<(ObjectId, ObjectEffect)>,
    pub notes: Vec<String>,
    /// The workloads that were not ready when the apply ended, each with the reason.
    pub unready: Vec<(ObjectId, String)>,
}

#[derive(Clone, PartialEq)]
pub enum ObjectEffect {
    Created,
    /// Holds the paths of the changed fields.
    Changed(Vec<String>),
    Adopted,
    /// Deleted and created again.
    Replaced,
    /// Created as a Helm hook for this event.
    Hook(&'static str),
    Unchanged,
    Removed,
}

impl ObjectEffect {
    /// `old` is null if the object did not exist.
    pub(super) fn of_write(claim: OwnershipClaim, old: &Json, new: &Json) -> Self {
        if old.is_null() {
            return Self::Created;
        } else if claim == OwnershipClaim::Foreign {
            return Self::Adopted;
        }
        let mut fields = Vec::new();
        differences(old, new, "", &mut fields);
        if fields.is_empty() { Self::Unchanged } else { Self::Changed(fields) }
    }

    /// Predicts the effect locally, for an object that the server cannot dry-run. The prediction
    /// misses fields that would be removed.
    pub(super) fn predicted(claim: OwnershipClaim, old: &Json, wanted: &Json) -> Self {
        let mut new = old.clone();
        if !contains(old, wanted) {
            overlay(&mut new, wanted);
        }
        Self::of_write(claim, old, &new)
    }
}

/// True if `live` has all that `wanted` sets. It may have more, such as defaults.
pub(super) fn contains(live: &Json, wanted: &Json) -> bool {
    match (live, wanted) {
        (_, Json::Null) => true,
        (_, Json::Object(fields)) => fields.iter().all(|(key, it)| contains(&live[key], it)),
        (Json::Null, Json::Array(items)) => items.is_empty(),
        (Json::Array(live), Json::Array(wanted)) => {
            live.len() == wanted.len() && live.iter().zip(wanted).all(|(a, b)| contains(a, b))
        }
        _ => live == wanted,
    }
}

/// Merges the fields of `top` into `base`, recursively.
pub(super) fn overlay(base: &mut Json, top: &Json) {
    match (base, top) {
        (Json::Object(base), Json::Object(top)) => {
            top.iter().for_each(|(key, top)| overlay(base.entry(key).or_insert(Json::Null), top));
        }
        (base, top) => *base = top.clone(),
    }
}

/// Collects the paths of the fields that differ, except the fields that the cluster itself updates.
fn differences(old: &Json, new: &Json, path: &str, found: &mut Vec<String>) {
    const SERVER_MANAGED: [&str; 4] =
        [".status", ".metadata.resourceVersion", ".metadata.generation", ".metadata.managedFields"];
    match (old, new) {
        _ if old == new || SERVER_MANAGED.contains(&path) => {}
        (Json::Object(olds), Json::Object(news)) => {
            for key in olds.keys().chain(news.keys().filter(|key| !olds.contains_key(*key))) {
                differences(&old[key], &new[key], &format!("{path}.{key}"), found);
            }
        }
        _ => found.push(path.trim_start_matches('.').to_owned()),
    }
}
