//! What an apply has done, or would do.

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
    /// With the paths of the fields.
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

    /// For what the server cannot try. It misses the fields that would go.
    pub(super) fn foreseen(old: &Json, wanted: &Json) -> Self {
        let mut new = old.clone();
        overlay(&mut new, wanted);
        Self::between(old, &new)
    }
}

/// Lays the fields of `top` over those of `base`.
pub(super) fn overlay(base: &mut Json, top: &Json) {
    match (base, top) {
        (Json::Object(base), Json::Object(top)) => {
            top.iter().for_each(|(key, top)| overlay(base.entry(key).or_insert(Json::Null), top));
        }
        (base, top) => *base = top.clone(),
    }
}

/// Leaves out what the cluster changes by itself.
fn differences(old: &Json, new: &Json, path: &str, found: &mut Vec<String>) {
    const THE_CLUSTERS: [&str; 4] =
        [".status", ".metadata.resourceVersion", ".metadata.generation", ".metadata.managedFields"];
    match (old, new) {
        _ if old == new || THE_CLUSTERS.contains(&path) => {}
        (Json::Object(olds), Json::Object(news)) => {
            for key in olds.keys().chain(news.keys().filter(|key| !olds.contains_key(*key))) {
                differences(&old[key], &new[key], &format!("{path}.{key}"), found);
            }
        }
        _ => found.push(path.trim_start_matches('.').to_owned()),
    }
}
