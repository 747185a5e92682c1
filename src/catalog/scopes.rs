//! Which built-in kinds have no namespace, from `manifests/releases/scopes.yaml`.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Catalog, File, Part};
use crate::diagnostic::{Result, Source};
use crate::kube::object;
use crate::yaml::{Field, Node};

const BUILT_IN: &str = include_str!("../../manifests/releases/scopes.yaml");

/// The cluster-wide kinds, by API group.
#[derive(Default)]
pub struct Scopes(HashMap<String, Vec<String>>);

impl Scopes {
    /// False for a custom resource, whose scope only its definition knows.
    pub fn is_cluster_wide(&self, object: &Node) -> bool {
        let group = object::group_of(object::api_version(object)).unwrap_or("core");
        self.0.get(group).is_some_and(|kinds| kinds.iter().any(|it| it == object::kind(object)))
    }
}

impl Catalog {
    /// The layers' lists add up. A bundle that has none gets the built-in one.
    pub fn scopes(&self) -> Result<&Scopes> {
        let load = || {
            let files = self.stack(None, Part::Scopes);
            let built_in =
                || Ok(Arc::new(Source::new("built-in:manifests/releases/scopes.yaml", BUILT_IN)));
            let is_missing =
                files.first().is_none_or(|file| file.layer_kind() == super::LayerKind::Folder);
            let mut scopes = Scopes::default();
            for source in
                is_missing.then(built_in).into_iter().chain(files.iter().map(File::source))
            {
                Field::read(&source?, |file| {
                    for (group, kinds) in
                        file.fields(&["cluster_wide"])?.require("cluster_wide")?.entries()?
                    {
                        scopes.0.entry(group.text()?.into()).or_default().extend(kinds.texts()?);
                    }
                    Ok(())
                })?;
            }
            Ok(scopes)
        };
        self.scopes.get_or_init(load).as_ref().map_err(Clone::clone)
    }
}
