//! Describes what an apply did to each object, or would do in a dry run. The CLI prints the
//! resulting `ApplyReport`.

use serde_json::Value as Json;

use crate::kube::ObjectId;

#[derive(Default)]
pub struct ApplyReport {
    pub changes: Vec<(ObjectId, ObjectEffect)>,
    pub notes: Vec<String>,
}

#[derive(PartialEq)]
pub enum ObjectEffect {
    Created,
    /// Holds the paths of the changed fields.
    Changed(Vec<String>),
    Adopted,
    Unchanged,
    Removed,
}

impl ObjectEffect {
    pub(super) fn between(old: &Json, new: &Json) -> Self {
        let mut fields = Vec::new();
        differences(old, new, "", &mut fields);
        if fields.is_empty() { Self::Unchanged } else { Self::Changed(fields) }
    }

    /// Predicts the effect locally, for an object that the server cannot dry-run. The prediction
    /// misses fields that would be removed.
    pub(super) fn predicted(old: &Json, wanted: &Json) -> Self {
        let mut new = old.clone();
        overlay(&mut new, wanted);
        Self::between(old, &new)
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
