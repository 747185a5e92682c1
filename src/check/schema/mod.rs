//! Validates objects as the API server would. This file picks the schema for each object, and
//! checks kinds, names and duplicates. `walk` and `values` check the fields against the release's
//! schema, and the other submodules add the rules that a schema cannot express.

mod access;
mod custom;
mod pods;
mod services;
mod values;
mod walk;
mod workloads;

use std::collections::HashMap;

use super::finding::{finding, shown};
use super::static_pods::{folder, is_static};
use super::{Check, Object};
use crate::catalog::Group;
use crate::diagnostic::{Result, did_you_mean, rule};
use crate::kube::{ObjectId, Shape, Version, duplicates, forms, object};
use crate::model::Node;
use custom::Definitions;
pub(super) use custom::definitions;
use walk::Depth;

impl Check<'_> {
    pub(super) fn objects(&self, objects: &[Object], definitions: &Definitions) -> Result<()> {
        for object @ Object { file, node } in objects.iter().copied() {
            self.set_subject(object);
            let (api_version, kind) = (object::api_version(node), object::kind(node));
            let shape = self.schema.kind(api_version, kind);
            let group = object::group_of(api_version).unwrap_or_default();
            if shape != Shape::Any {
                self.walk(node, shape, Depth::Top);
                self.identity(node, self.is_namespaced(node, definitions)?);
            } else if let Some(definition) = definitions.get(&(group, kind)) {
                self.custom_resource(node, definition);
                self.identity(node, self.is_namespaced(node, definitions)?);
            } else if api_version.is_empty() || kind.is_empty() {
                // Loose files may include YAML that is not a Kubernetes object, so report only the
                // documents that are evidently meant as objects.
                if is_static(file)
                    || (node.get("metadata").is_some() && file.template.group == Group::Loose)
                {
                    self.report_missing(
                        node,
                        "An object",
                        if kind.is_empty() { "kind" } else { "apiVersion" },
                    );
                }
            } else if file.template.group != Group::File || kind == "KubeletConfiguration" {
                self.unknown_kind(node, group)?;
            }
        }
        Ok(())
    }

    /// Reports a kind that is not in the schema. A kind from a group that Kubernetes does not own
    /// is taken for a custom resource, and is not reported.
    fn unknown_kind(&self, node: &Node, group: &str) -> Result<()> {
        let (api_version, kind) = (object::api_version(node), object::kind(node));
        let Some((version_node, kind_node)) = node.get("apiVersion").zip(node.get("kind")) else {
            return Ok(());
        };
        let is_built_in = self
            .schema
            .kinds()
            .any(|(known_version, _)| object::group_of(known_version).unwrap_or_default() == group);
        let is_config_file = (kind == "Config" || kind == "EncryptionConfig")
            || (group.ends_with(".config.k8s.io") && kind != "KubeletConfiguration");
        if self.schema.kinds().next().is_none()
            || is_config_file
            || (!is_built_in && group.contains('.'))
        {
            return Ok(());
        }
        let name = format!("{api_version}/{kind}");
        let changes = self.context.catalog.changes("")?;
        let mut changes =
            changes.iter().filter(|change| change.scope == "* apis" && change.covers(&name));
        let change = changes.find(|it| {
            it.removed.is_some_and(|removed| removed <= self.version.unwrap_or(Version::NEWEST))
        });
        let successor = self
            .schema
            .successor(api_version, kind)
            .or_else(|| self.schema.successor("extensions/", kind));
        let [version_text, kind_text] = [shown(version_node, api_version), shown(kind_node, kind)];
        let use_successor = successor
            .map(|successor| format!("use `{successor}`, and check the fields that it changed"));
        self.add(match change.and_then(|change| Some((change.removed?, change.instead.clone()))) {
            Some((removed, instead)) => {
                let message = format!(
                    "{kind_text} of {version_text} was removed in Kubernetes {}",
                    removed.minor_name()
                );
                finding(rule::REMOVED_API, version_node, message)
                    .hint(instead.or(use_successor).unwrap_or("remove it".into()))
            }
            None => {
                let message =
                    format!("{} has no kind {kind_text} in {version_text}", self.release_name());
                let blamed = if successor.is_some() { version_node } else { kind_node };
                let hint = use_successor
                    .or_else(|| did_you_mean(kind, self.schema.kinds().map(|(_, kind)| kind)));
                let hint =
                    hint.unwrap_or("check `apiVersion` and `kind`; the group of a custom resource must contain a dot".into());
                finding(rule::UNKNOWN_KIND, blamed, message)
                    .hint(hint)
                    .warning_if(!self.schema_is_exact)
            }
        });
        Ok(())
    }

    /// A custom resource whose definition is not in the rendering counts as namespaced.
    fn is_namespaced(&self, node: &Node, definitions: &Definitions) -> Result<bool> {
        let group = object::group_of(object::api_version(node)).unwrap_or_default();
        Ok(match definitions.get(&(group, object::kind(node))) {
            Some(definition) => definition.text_at(&["scope"]) != Some("Cluster"),
            None => !self.context.catalog.scopes()?.is_cluster_wide(node),
        })
    }

    /// Checks an object's name and namespace. The rules for the name depend on the kind.
    fn identity(&self, node: &Node, is_namespaced: bool) {
        let kind = object::kind(node);
        let metadata = node.get("metadata").unwrap_or(node);
        match metadata.get("name").filter(|name| !name.is_empty()) {
            _ if kind == "KubeletConfiguration" => {}
            Some(name) => self.form(name, "the name", self.limits.form_of_name(kind)),
            None if metadata.get("generateName").is_none() => {
                self.report_missing(metadata, "An object", "metadata.name")
            }
            None => {}
        }
        if let Some(namespace) = metadata.get("namespace").filter(|_| is_namespaced) {
            self.form(namespace, "the namespace", forms::LABEL);
        }
    }

    /// Reports objects that are defined twice. Static pods are skipped, because they have their own
    /// rule.
    pub(super) fn duplicates(&self, objects: &[Object], definitions: &Definitions) {
        let applied = objects.iter().filter(|it| {
            it.file.template.group != Group::File && !object::name(it.node).is_empty()
        });
        let applied = applied.filter(|it| object::kind(it.node) != "Pod" || !is_static(it.file));
        let identity = |it: &Object| {
            let is_namespaced = self.is_namespaced(it.node, definitions).unwrap_or(true);
            ((), ObjectId::of(it.node).with_scope(is_namespaced))
        };
        for (first, object) in duplicates(applied, identity) {
            let (node, kind) = (object.node, object::kind(object.node));
            // Some projects ship the same object in several files, which are applied together.
            // Several addons may also share a namespace.
            let has_same_owner = first.file.template.group == object.file.template.group;
            if (has_same_owner || kind == "Namespace")
                && first.file.template != object.file.template
                && object::equal_when_decoded(first.node, node)
            {
                continue;
            }
            let name = node.at(&["metadata", "name"]).unwrap_or(node);
            self.set_subject(*object);
            self.add(
                finding(
                    rule::DUPLICATE_OBJECT,
                    name,
                    format!("the {kind} {} is given twice", shown(name, object::name(node))),
                )
                .related(first.node, "first given at")
                // Loose files in different folders may be alternatives that are never applied
                // together.
                .warning_if(folder(first.file) != folder(object.file))
                .hint(match [first, object].map(|it| it.file.template.group.addon()) {
                    [Some(one), Some(other)] if one == other => "remove or rename one; or, if your addon should replace the built-in addon of the same name, put `replaces: true` in its addon.yaml",
                    _ => "remove or rename one; whichever is applied last would win",
                }),
            );
        }
    }

    /// Reports that `parent` lacks a required field. `owner` describes the parent in the message.
    fn report_missing(&self, parent: &Node, owner: &str, field: &str) {
        let message = format!("{owner} needs `{field}`");
        self.add(
            finding(rule::MISSING_FIELD, parent, message).about("").hint(format!("add `{field}`")),
        );
    }

    /// Reports a value, or a pair of values, that the API server refuses.
    fn report_invalid(&self, node: &Node, message: impl Into<String>, hint: &str) {
        self.add(finding(rule::BAD_VALUE, node, message).hint(hint));
    }

    /// Reports each item whose `field` has the same value as that of an earlier item.
    fn unique<'n>(&self, items: impl IntoIterator<Item = &'n Node>, field: &str, noun: &str) {
        let mut seen = HashMap::new();
        for node in items.into_iter().filter_map(|item| item.get(field)) {
            let Some(text) = node.as_str().filter(|text| !text.is_empty()) else { continue };
            if let Some(first) = seen.insert(text, node) {
                let message = format!("two {noun} have the {field} {}", shown(node, text));
                self.add(
                    finding(rule::BAD_VALUE, node, message)
                        .related(first, "the other")
                        .hint("change or remove one"),
                );
            }
        }
    }
}
