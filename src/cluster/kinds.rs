//! Discovers the kinds that a cluster serves. An apply needs them to know whether an object is
//! namespaced, and which API version to request it in.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value as Json, json};

use super::Kubectl;
use crate::diagnostic::Result;
use crate::kube::{ObjectId, object};

pub const NAMESPACE: &str = "Namespace";
pub const DEFINITION: &str = "CustomResourceDefinition";

/// Live objects, as fetched from the cluster.
pub type Live = BTreeMap<ObjectId, Json>;

/// The kinds that a cluster has, by group and kind.
#[derive(Default)]
pub struct Kinds(HashMap<(String, String), ApiKind>);

struct ApiKind {
    /// The cluster's preferred API version. `None` if the kind's CRD has not been applied yet.
    api_version: Option<String>,
    is_namespaced: bool,
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// True if `other` is the Namespace or the CRD that the object `id` needs in order to exist.
pub fn needs(id: &ObjectId, other: &Json) -> bool {
    match text(&other["kind"]) {
        NAMESPACE => other["metadata"]["name"] == id.namespace,
        DEFINITION => {
            other["spec"]["group"] == id.group && other["spec"]["names"]["kind"] == id.kind
        }
        _ => false,
    }
}

/// Builds the minimal object that kubectl needs to identify `id`.
pub fn stub(id: &ObjectId, api_version: &str) -> Json {
    let metadata = json!({"name": id.name, "namespace": id.namespace});
    json!({"apiVersion": api_version, "kind": id.kind, "metadata": metadata})
}

impl Kinds {
    pub fn discover(kubectl: &Kubectl) -> Result<Self> {
        let row = |line: &str| {
            let [.., api_version, namespaced, kind] = Vec::from_iter(line.split_whitespace())[..]
            else {
                return None;
            };
            let group = object::group_of(api_version).unwrap_or_default().to_owned();
            let (api_version, is_namespaced) = (Some(api_version.into()), namespaced == "true");
            Some(((group, kind.to_owned()), ApiKind { api_version, is_namespaced }))
        };
        Ok(Self(kubectl.resources()?.lines().filter_map(row).collect()))
    }

    /// Registers the kind of a CRD that is about to be applied.
    pub fn expect(&mut self, definition: &Json) {
        let spec = &definition["spec"];
        let key = (text(&spec["group"]).to_owned(), text(&spec["names"]["kind"]).to_owned());
        let is_namespaced = spec["scope"] == "Namespaced";
        self.0.entry(key).or_insert(ApiKind { api_version: None, is_namespaced });
    }

    /// Returns `id` with the namespace that it will have in the cluster, which depends on whether
    /// its kind is namespaced.
    pub fn placed(&self, id: ObjectId) -> ObjectId {
        match self.of(&id).map(|kind| kind.is_namespaced) {
            Some(is_namespaced) => id.with_scope(is_namespaced),
            None => id,
        }
    }

    /// Builds a stub for each id, skipping the kinds that the cluster does not serve.
    pub fn stubs<'a>(&self, ids: impl Iterator<Item = &'a ObjectId>) -> Vec<Json> {
        ids.filter_map(|id| Some(stub(id, self.of(id)?.api_version.as_deref()?))).collect()
    }

    fn of(&self, id: &ObjectId) -> Option<&ApiKind> {
        self.0.get(&(id.group.clone(), id.kind.clone()))
    }
}
