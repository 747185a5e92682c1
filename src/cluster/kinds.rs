//! The kinds that a cluster serves, which decide where its objects are and how to ask for them.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value as Json, json};

use super::Kubectl;
use crate::diagnostic::Result;
use crate::kube::{ObjectId, object};

pub const NAMESPACE: &str = "Namespace";
pub const DEFINITION: &str = "CustomResourceDefinition";

/// Objects as the cluster has them.
pub type Live = BTreeMap<ObjectId, Json>;

/// The kinds that a cluster has, by group and kind.
#[derive(Default)]
pub struct Kinds(HashMap<(String, String), ApiKind>);

struct ApiKind {
    /// The one that the cluster prefers; none while the kind is yet to be defined.
    api_version: Option<String>,
    is_namespaced: bool,
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// Whether the object `id` cannot exist without `other`, a namespace or a definition.
pub fn needs(id: &ObjectId, other: &Json) -> bool {
    match text(&other["kind"]) {
        NAMESPACE => other["metadata"]["name"] == id.namespace,
        DEFINITION => {
            other["spec"]["group"] == id.group && other["spec"]["names"]["kind"] == id.kind
        }
        _ => false,
    }
}

/// As little of an object as kubectl needs to find it.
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

    pub fn expect(&mut self, definition: &Json) {
        let spec = &definition["spec"];
        let key = (text(&spec["group"]).to_owned(), text(&spec["names"]["kind"]).to_owned());
        let is_namespaced = spec["scope"] == "Namespaced";
        self.0.entry(key).or_insert(ApiKind { api_version: None, is_namespaced });
    }

    /// With the namespace that it has in the cluster.
    pub fn placed(&self, id: ObjectId) -> ObjectId {
        match self.of(&id).map(|kind| kind.is_namespaced) {
            Some(is_namespaced) => id.with_scope(is_namespaced),
            None => id,
        }
    }

    /// For those of a kind that exists.
    pub fn stubs<'a>(&self, ids: impl Iterator<Item = &'a ObjectId>) -> Vec<Json> {
        ids.filter_map(|id| Some(stub(id, self.of(id)?.api_version.as_deref()?))).collect()
    }

    fn of(&self, id: &ObjectId) -> Option<&ApiKind> {
        self.0.get(&(id.group.clone(), id.kind.clone()))
    }
}
