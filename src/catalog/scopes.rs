//! Reads `manifests/releases/scopes.yaml`, which lists the built-in kinds that are cluster-scoped.
//! Callers use it to determine whether an object takes a namespace.

use std::collections::HashMap;

use super::Catalog;
use super::release_data::SCOPES;
use crate::diagnostic::Result;
use crate::kube::object;
use crate::model::Node;

/// The cluster-scoped kinds, by API group.
#[derive(Default)]
pub struct Scopes(HashMap<String, Vec<String>>);

impl Scopes {
    /// Whether the object is of a cluster-scoped built-in kind. Always false for a custom resource,
    /// because only its CRD knows the scope.
    pub fn is_cluster_wide(&self, object: &Node) -> bool {
        let group = object::group_of(object::api_version(object)).unwrap_or("core");
        self.0.get(group).is_some_and(|kinds| kinds.iter().any(|it| it == object::kind(object)))
    }
}

impl Catalog {
    pub fn scopes(&self) -> Result<&Scopes> {
        let load = || {
            let mut scopes = Scopes::default();
            self.read_release_data(SCOPES, |file| {
                for (group, kinds) in
                    file.fields(&["cluster_wide"])?.require("cluster_wide")?.entries()?
                {
                    scopes.0.entry(group.text()?.into()).or_default().extend(kinds.texts()?);
                }
                Ok(())
            })?;
            Ok(scopes)
        };
        self.scopes.get_or_init(load).as_ref().map_err(Clone::clone)
    }
}
