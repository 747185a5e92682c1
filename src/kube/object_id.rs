//! The identity of a Kubernetes object, in a rendering, on a node's disk or in a cluster.

use std::fmt;

use serde_json::Value as Json;

use super::object;
use crate::model::Node;

/// The API version is no part of it, since one object is served in several versions.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId {
    pub kind: String,
    /// Empty for the core group.
    pub group: String,
    /// Empty for a cluster-wide object.
    pub namespace: String,
    pub name: String,
}

impl ObjectId {
    /// With the namespace as it is written.
    pub fn of_json(object: &Json) -> Self {
        let metadata = &object["metadata"];
        let fields =
            [&object["apiVersion"], &object["kind"], &metadata["namespace"], &metadata["name"]];
        Self::new(fields.map(|field| field.as_str().unwrap_or_default()))
    }

    /// As if its kind had a namespace, as a pod does.
    pub fn of(node: &Node) -> Self {
        let (kind, namespace) = (object::kind(node), object::namespace(node).unwrap_or_default());
        Self::new([object::api_version(node), kind, namespace, object::name(node)]).with_scope(true)
    }

    fn new([api_version, kind, namespace, name]: [&str; 4]) -> Self {
        let group = object::group_of(api_version).unwrap_or_default().into();
        Self { kind: kind.into(), group, namespace: namespace.into(), name: name.into() }
    }

    /// The API server ignores a cluster-wide object's namespace, and defaults any other's.
    pub fn with_scope(self, is_namespaced: bool) -> Self {
        match is_namespaced {
            false => Self { namespace: String::new(), ..self },
            true if self.namespace.is_empty() => Self { namespace: "default".into(), ..self },
            true => self,
        }
    }

    /// `GROUP/KIND/NAMESPACE/NAME`; no part of it can hold a slash.
    pub fn key(&self) -> String {
        [&self.group, &self.kind, &self.namespace, &self.name].map(String::as_str).join("/")
    }

    pub fn from_key(key: &str) -> Option<Self> {
        let parts: Vec<_> = key.splitn(4, '/').map(str::to_owned).collect();
        let [group, kind, namespace, name] = parts.try_into().ok()?;
        (!kind.is_empty() && !name.is_empty()).then_some(Self { kind, group, namespace, name })
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(formatter, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// The items whose object an earlier item has too, each after that earlier item.
pub fn duplicates<T: Copy, Scope: Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    identity: impl Fn(T) -> (Scope, ObjectId),
) -> Vec<(T, T)> {
    let mut seen = std::collections::HashMap::new();
    items.into_iter().filter_map(|item| Some((seen.insert(identity(item), item)?, item))).collect()
}
