//! Validates CustomResourceDefinitions, and validates each custom resource against its definition
//! if that is in the same rendering.

use std::collections::HashMap;

use super::walk::Depth;
use crate::check::finding::{finding, shown};
use crate::check::{Check, Object};
use crate::diagnostic::{one_of, rule};
use crate::kube::object;
use crate::model::{Node, Value};

/// The `spec` of each CustomResourceDefinition, by group and kind.
pub type Definitions<'a> = HashMap<(&'a str, &'a str), &'a Node>;

pub fn definitions<'a>(objects: &[Object<'a>]) -> Definitions<'a> {
    let is_definition = |node: &&Node| {
        object::kind(node) == "CustomResourceDefinition"
            && object::api_version(node) == "apiextensions.k8s.io/v1"
    };
    let specs = objects
        .iter()
        .map(|object| object.node)
        .filter(is_definition)
        .filter_map(|node| node.get("spec"));
    specs
        .filter_map(|spec| {
            Some(((spec.text_at(&["group"])?, spec.text_at(&["names", "kind"])?), spec))
        })
        .collect()
}

impl Check<'_> {
    pub(super) fn definition(&self, definition: &Node) {
        let Some(spec) = definition.get("spec") else { return };
        if let Some((plural, group)) =
            spec.text_at(&["names", "plural"]).zip(spec.text_at(&["group"]))
            && let Some(name) = definition.at(&["metadata", "name"])
            && name.as_str() != Some(&format!("{plural}.{group}"))
        {
            self.add(
                finding(
                    rule::BAD_NAME,
                    name,
                    "a CustomResourceDefinition's name must be `PLURAL.GROUP`",
                )
                .hint("make the name match `spec.names.plural` and `spec.group`"),
            );
        }
        let versions = spec.items_at("versions");
        self.unique(versions, "name", "versions");
        if versions.iter().filter(|version| version.is_true_at(&["storage"])).count() != 1 {
            self.report_invalid(
                spec,
                "exactly one version must have `storage: true`",
                "set it on the version that the API server should store",
            );
        }
        for version in versions
            .iter()
            .filter(|it| it.at(&["schema", "openAPIV3Schema"]).is_none_or(Node::is_empty))
        {
            self.report_missing(version, "A version", "schema.openAPIV3Schema");
        }
        let schemas = versions.iter().filter_map(|it| it.at(&["schema", "openAPIV3Schema"]));
        schemas.filter(|it| !it.is_empty()).for_each(|schema| self.structural(schema));
    }

    /// Checks that a schema, and each field and item in it, has a type.
    fn structural(&self, schema: &Node) {
        let needs_no_type = ["x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields"];
        if matches!(schema.value, Value::Map(_))
            && schema.get("type").is_none_or(Node::is_empty)
            && !needs_no_type.iter().any(|it| schema.is_true_at(&[it]))
        {
            self.report_missing(schema, "A schema", "type");
        }
        let fields = schema.get("properties").into_iter().flat_map(Node::entries).map(|it| &it.1);
        fields.chain(schema.get("items")).for_each(|inner| self.structural(inner));
    }

    pub(super) fn custom_resource(&self, resource: &Node, definition: &Node) {
        let name = object::api_version(resource).rsplit('/').next().unwrap_or_default();
        let served_versions =
            || definition.items_at("versions").iter().filter(|it| it.is_true_at(&["served"]));
        let Some(version) =
            served_versions().find(|version| version.text_at(&["name"]) == Some(name))
        else {
            let node = resource.get("apiVersion").unwrap_or(resource);
            let hint =
                one_of("", served_versions().filter_map(|version| version.text_at(&["name"])));
            let message = format!(
                "the CustomResourceDefinition does not serve the version {}",
                shown(node, name)
            );
            return self.add(
                finding(rule::UNKNOWN_KIND, node, message)
                    .related(definition, "the definition")
                    .hint(hint),
            );
        };
        if let Some(metadata) = resource.get("metadata") {
            self.walk(
                metadata,
                self.schema.field(self.schema.custom_resource(), "metadata"),
                Depth::Inside,
            );
        }
        if let Some(schema) = version.at(&["schema", "openAPIV3Schema"]) {
            let drops_status = version.at(&["subresources", "status"]).is_some();
            let skipped =
                &["apiVersion", "kind", "metadata", "status"][..3 + usize::from(drops_status)];
            self.custom_fields(resource, object::kind(resource), schema, skipped);
        }
    }

    fn custom_value(&self, node: &Node, field: &str, schema: &Node) {
        let is_int_or_string = schema.is_true_at(&["x-kubernetes-int-or-string"]);
        let (fits, wanted) = match (schema.text_at(&["type"]), &node.value) {
            (_, Value::Null) => return,
            (_, value) if is_int_or_string => (
                matches!(value, Value::String(_)) || node.as_integer().is_some(),
                "an integer or a string",
            ),
            (Some("object"), value) => (matches!(value, Value::Map(_)), "a map"),
            (Some("array"), value) => (matches!(value, Value::List(_)), "a list"),
            (Some("string"), value) => (matches!(value, Value::String(_)), "a string"),
            (Some("boolean"), value) => (matches!(value, Value::Boolean(_)), "`true` or `false`"),
            (Some("integer"), _) => (node.as_integer().is_some(), "an integer"),
            (Some("number"), value) => {
                (matches!(value, Value::Integer(_) | Value::Float(_)), "a number")
            }
            _ => (true, ""),
        };
        if !fits {
            return self.wrong_type(node, field, wanted);
        }
        let choices: Vec<_> = schema.items_at("enum").iter().filter_map(Node::as_str).collect();
        if !choices.is_empty() {
            self.check_enum(node, field, &choices, false);
        }
        let (size, [least, most]) = match &node.value {
            Value::Map(_) if schema.is_true_at(&["x-kubernetes-embedded-resource"]) => return,
            Value::Map(_) => return self.custom_fields(node, field, schema, &[]),
            Value::List(items) => (Some(items.len() as i128), ["minItems", "maxItems"]),
            Value::String(text) => (Some(text.chars().count() as i128), ["minLength", "maxLength"]),
            _ => (node.as_integer(), ["minimum", "maximum"]),
        };
        for (keyword, is_out_of_bounds) in
            [(least, i128::lt as fn(&_, &_) -> bool), (most, i128::gt)]
        {
            let bound = schema.get(keyword).and_then(Node::as_integer);
            if let Some((_, bound)) =
                size.zip(bound).filter(|(size, bound)| is_out_of_bounds(size, bound))
            {
                self.report_invalid(
                    node,
                    format!(
                        "`{field}` violates `{keyword}: {bound}` in its CustomResourceDefinition"
                    ),
                    "fix the value",
                );
            }
        }
        if let Some(item_schema) = schema.get("items") {
            node.items().iter().for_each(|item| self.custom_value(item, field, item_schema));
        }
    }

    fn custom_fields(&self, node: &Node, owner: &str, schema: &Node, skipped: &[&str]) {
        let (properties, others) = (schema.get("properties"), schema.get("additionalProperties"));
        for (key, child) in
            node.entries().iter().filter(|(key, _)| !skipped.contains(&key.as_str()))
        {
            match (properties.and_then(|properties| properties.get(key)), others) {
                (Some(property), _) => self.custom_value(child, key, property),
                (None, Some(others)) => self.custom_value(child, owner, others),
                (None, None) if schema.is_true_at(&["x-kubernetes-preserve-unknown-fields"]) => {}
                (None, None) => {
                    let known =
                        properties.into_iter().flat_map(Node::entries).map(|(key, _)| key.as_str());
                    self.unknown_field(child, &format!("`{owner}`"), key, known, false);
                }
            }
        }
        for field in schema.items_at("required").iter().filter_map(Node::as_str) {
            let has_default = schema.at(&["properties", field, "default"]).is_some();
            // The API server drops a null, unless the field may hold one.
            let is_nullable = schema.is_true_at(&["properties", field, "nullable"]);
            let is_dropped = |it: &Node| {
                it.value == Value::Null
                    && !is_nullable
                    && schema.at(&["properties", field]).is_some()
            };
            if node.get(field).is_none_or(is_dropped) && !has_default && !skipped.contains(&field) {
                self.report_missing(node, &format!("`{owner}`"), field);
            }
        }
    }
}
