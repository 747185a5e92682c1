//! Discovers the kinds that a cluster serves. An apply needs them to know whether an object is
//! namespaced, and at which path to request it.

use std::collections::{HashMap, HashSet};

use serde_json::Value as Json;

use super::ClusterClient;
use super::request::{ApiRequest, escaped};
use crate::diagnostic::Result;
use crate::kube::ObjectId;

pub const NAMESPACE: &str = "Namespace";
pub const DEFINITION: &str = "CustomResourceDefinition";

#[derive(Default)]
pub struct Kinds {
    /// By group and kind.
    all: HashMap<(String, String), ApiKind>,
    /// The groups whose aggregated API server does not answer.
    unavailable: HashSet<String>,
}

#[derive(Default)]
struct ApiKind {
    /// The served API versions, the preferred one first. Empty until the kind's CRD is established.
    api_versions: Vec<String>,
    plural: String,
    is_namespaced: bool,
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// The object's status condition of this type, or null.
pub fn condition<'a>(object: &'a Json, name: &str) -> &'a Json {
    items(&object["status"]["conditions"])
        .iter()
        .find(|it| it["type"] == name)
        .unwrap_or(&Json::Null)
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

impl Kinds {
    pub fn discover(client: &ClusterClient) -> Result<Self> {
        let mut kinds = Self::default();
        for answer in client.send_all(&["/api", "/apis"].map(ApiRequest::discover)) {
            let answer = answer.map_err(|it| it.cannot("list the cluster's kinds"))?;
            for group in items(&answer["items"]) {
                for version in items(&group["versions"]) {
                    kinds.add(text(&group["metadata"]["name"]), version);
                }
            }
        }
        Ok(kinds)
    }

    fn add(&mut self, group: &str, version: &Json) {
        if version["freshness"] == "Stale" {
            self.unavailable.insert(group.into());
        }
        let api_version = format!("{group}/{}", text(&version["version"]));
        for resource in items(&version["resources"]) {
            let key = (group.to_owned(), text(&resource["responseKind"]["kind"]).to_owned());
            let kind = self.all.entry(key).or_default();
            kind.api_versions.push(api_version.trim_start_matches('/').into());
            kind.plural = text(&resource["resource"]).into();
            kind.is_namespaced = resource["scope"] == "Namespaced";
        }
    }

    /// Registers the kind of a CRD that is about to be applied.
    pub fn expect(&mut self, definition: &Json) {
        self.defined_by(definition);
    }

    /// Registers the versions of an established CRD. Discovery shows them only a moment later.
    pub fn serve(&mut self, definition: &Json) {
        let spec = &definition["spec"];
        let served = items(&spec["versions"]).iter().filter(|it| it["served"] == true);
        self.defined_by(definition).api_versions =
            served.map(|it| format!("{}/{}", text(&spec["group"]), text(&it["name"]))).collect();
    }

    fn defined_by(&mut self, definition: &Json) -> &mut ApiKind {
        let spec = &definition["spec"];
        let key = (text(&spec["group"]).to_owned(), text(&spec["names"]["kind"]).to_owned());
        self.all.entry(key).or_insert(ApiKind {
            api_versions: Vec::new(),
            plural: text(&spec["names"]["plural"]).into(),
            is_namespaced: spec["scope"] == "Namespaced",
        })
    }

    /// Returns `id` with the namespace that it will have in the cluster, which depends on whether
    /// its kind is namespaced.
    pub fn placed(&self, id: ObjectId) -> ObjectId {
        match self.of(&id).map(|kind| kind.is_namespaced) {
            Some(is_namespaced) => id.with_scope(is_namespaced),
            None => id,
        }
    }

    pub fn is_unavailable(&self, group: &str) -> bool {
        self.unavailable.contains(group)
    }

    pub fn serves_group(&self, group: &str) -> bool {
        self.all.iter().any(|((own, _), kind)| own == group && !kind.api_versions.is_empty())
    }

    /// The API versions in which the cluster serves the object, with `first` in front if it is one.
    pub fn versions(&self, id: &ObjectId, first: &str) -> Vec<&str> {
        let served = self.of(id).into_iter().flat_map(|it| &it.api_versions);
        let mut versions = Vec::from_iter(served.map(String::as_str));
        versions.sort_by_key(|it| *it != first);
        versions
    }

    /// The path of the list that holds the object. `None` unless the cluster serves that version.
    pub fn collection(&self, id: &ObjectId, api_version: &str) -> Option<String> {
        let kind = self.of(id).filter(|it| it.api_versions.iter().any(|it| it == api_version))?;
        let root = if id.group.is_empty() { "api" } else { "apis" };
        let namespace = match (kind.is_namespaced, id.namespace.as_str()) {
            (false, _) => String::new(),
            (true, "") => "/namespaces/default".into(),
            (true, name) => format!("/namespaces/{}", escaped(name)),
        };
        Some(format!("/{root}/{api_version}{namespace}/{}", kind.plural))
    }

    pub fn path(&self, id: &ObjectId, api_version: &str) -> Option<String> {
        Some(format!("{}/{}", self.collection(id, api_version)?, escaped(&id.name)))
    }

    fn of(&self, id: &ObjectId) -> Option<&ApiKind> {
        self.all.get(&(id.group.clone(), id.kind.clone()))
    }
}
