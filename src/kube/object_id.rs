//! Defines the identity of a Kubernetes object. It is used to match up objects from a rendering, a
//! node's disk and a cluster.

use std::fmt;

use serde_json::Value as Json;

use super::object;
use crate::model::Node;

/// An object's group, kind, namespace and name. The API version is left out, because the API server
/// serves the same object in several versions.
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
    /// The identity of a JSON object. The namespace is taken as written, without a default.
    pub fn of_json(object: &Json) -> Self {
        let metadata = &object["metadata"];
        let fields =
            [&object["apiVersion"], &object["kind"], &metadata["namespace"], &metadata["name"]];
        Self::new(fields.map(|field| field.as_str().unwrap_or_default()))
    }

    /// The identity of a rendered object, assuming that its kind is namespaced. A missing namespace
    /// becomes `default`.
    pub fn of(node: &Node) -> Self {
        let (kind, namespace) = (object::kind(node), object::namespace(node).unwrap_or_default());
        Self::new([object::api_version(node), kind, namespace, object::name(node)]).with_scope(true)
    }

    fn new([api_version, kind, namespace, name]: [&str; 4]) -> Self {
        let group = object::group_of(api_version).unwrap_or_default().into();
        Self { kind: kind.into(), group, namespace: namespace.into(), name: name.into() }
    }

    /// Normalizes the namespace as the API server does. A cluster-wide object loses its namespace,
    /// and a namespaced object without one gets `default`.
    pub fn with_scope(self, is_namespaced: bool) -> Self {
        match is_namespaced {
            false => Self { namespace: String::new(), ..self },
            true if self.namespace.is_empty() => Self { namespace: "default".into(), ..self },
            true => self,
        }
    }

    /// Formats the identity as `GROUP/KIND/NAMESPACE/NAME`. This is unambiguous, because no part
    /// can contain a slash.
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

/// Finds the items whose identity repeats. Returns pairs of the previous item with that identity
/// and its duplicate.
pub fn duplicates<T: Copy, Scope: Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    identity: impl Fn(T) -> (Scope, ObjectId),
) -> Vec<(T, T)> {
    let mut seen = std::collections::HashMap::new();
    items.into_iter().filter_map(|item| Some((seen.insert(identity(item), item)?, item))).collect()
}
