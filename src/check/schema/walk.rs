//! Walks an object and its schema together, and reports wrong types and unknown or missing fields.
//! For each type that it meets, the walk also calls the rules in the sibling modules.

use crate::catalog::{Limit, Limits};
use crate::check::Check;
use crate::check::finding::{finding, shown_key};
use crate::diagnostic::{did_you_mean, rule};
use crate::kube::{Schema, Shape};
use crate::model::{Node, Value};
use crate::sys::bytes;

/// Where in an object the walk currently is.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Top,
    Inside,
    /// Under `status`, which the API server decodes and then drops.
    Dropped,
    /// In a program's configuration file, to which the API server's rules do not apply.
    Config,
}

impl<'a> Check<'a> {
    pub(super) fn walk(&self, node: &Node, shape: Shape<'a>, depth: Depth) {
        // A walk starts at an object, which is always a map, or at a custom resource's metadata.
        self.value(node, "metadata", shape, depth);
    }

    /// Checks a configuration file against the type of `kind`, which is `GROUP/VERSION/KIND`. Unless
    /// `is_strict`, an unknown field only warns.
    pub(in crate::check) fn walk_config(
        &self,
        node: &Node,
        schema: &Schema,
        kind: &str,
        is_strict: bool,
    ) {
        let (api_version, kind) = kind.rsplit_once('/').unwrap_or_default();
        let check = Check {
            schema,
            limits: &Limits::default(),
            schema_is_exact: is_strict,
            subject: self.subject.clone(),
            is_unvalidated: false.into(),
            only_warns: false.into(),
            drafts: self.drafts.clone(),
            found: Default::default(),
            ..*self
        };
        check.value(node, kind, schema.kind(api_version, kind), Depth::Config);
        self.drafts.set(check.drafts.get());
        self.found.borrow_mut().append(&mut check.found.borrow_mut());
    }

    fn value(&self, node: &Node, field: &str, shape: Shape<'a>, depth: Depth) {
        let wanted = match (shape, &node.value) {
            // An empty `field` marks a null list item (a bare `-`), which decodes as an empty
            // object.
            (Shape::Object { name, .. }, Value::Null) if field.is_empty() => {
                return self.object(node, name, shape, depth);
            }
            (Shape::Any, _)
            | (_, Value::Null)
            | (Shape::String | Shape::IntOrString, Value::String(_))
            | (Shape::Boolean, Value::Boolean(_))
            | (Shape::Number, Value::Float(_)) => return,
            (Shape::Integer | Shape::Number | Shape::IntOrString, _)
                if node.as_integer().is_some() =>
            {
                return;
            }
            (Shape::Quantity, Value::String(_) | Value::Integer(_) | Value::Float(_)) => {
                return self.quantity(node);
            }
            (Shape::List(..), Value::List(items)) => {
                let item_shape = self.schema.item(shape);
                return items.iter().for_each(|item| {
                    self.value(
                        item,
                        if item.value == Value::Null { "" } else { field },
                        item_shape,
                        depth,
                    )
                });
            }
            (Shape::Map(_), Value::Map(entries)) => {
                let value_shape = self.schema.field(shape, "");
                return entries
                    .iter()
                    .for_each(|(_, value)| self.value(value, field, value_shape, depth));
            }
            (Shape::Object { name, .. }, Value::Map(_)) => {
                return self.object(node, name, shape, depth);
            }
            (Shape::String, _) => "a string",
            (Shape::Integer, _) => "an integer",
            (Shape::Number, _) => "a number",
            (Shape::Boolean, _) => "`true` or `false`",
            (Shape::IntOrString, _) => "an integer or a string",
            (Shape::Quantity, _) => "a quantity",
            (Shape::List(..), _) => "a list",
            (Shape::Map(_) | Shape::Object { .. }, _) => "a map",
        };
        self.wrong_type(node, field, wanted);
    }

    pub(super) fn wrong_type(&self, node: &Node, field: &str, wanted: &str) {
        let (given, hint) = match &node.value {
            Value::String(_) if wanted != "a list" && wanted != "a map" => {
                ("a string", "write a value of that type, without quotes")
            }
            Value::String(_) => ("a string", "check the indentation and the dashes"),
            Value::List(_) => ("a list", "check the indentation and the dashes"),
            Value::Map(_) => {
                ("a map", "check the indentation and the dashes; quote a string that contains `: `")
            }
            Value::Boolean(_) => ("a boolean", "quote it if it is text"),
            _ => ("a number", "quote it if it is text"),
        };
        let message = format!("`{field}` expects {wanted} here, but has {given}");
        self.add(finding(rule::WRONG_TYPE, node, message).hint(hint));
    }

    fn object(&self, node: &Node, name: &'a str, shape: Shape<'a>, depth: Depth) {
        let owner = short_type_name(name);
        let limits = self.limits.of_type(owner);
        for (key, child) in node.entries() {
            let Some(declared) = self.schema.declared(shape, key) else {
                let is_uncertain = !self.schema_is_exact
                    || (name.starts_with("kubelet.") && self.schema.has_borrowed_types());
                self.unknown_field(
                    child,
                    owner,
                    key,
                    self.schema.fields(shape).map(|(name, _)| name),
                    is_uncertain,
                );
                continue;
            };
            let inner = match (depth, key.as_str()) {
                (Depth::Config, _) => Depth::Config,
                (Depth::Dropped, _) | (_, "status") => Depth::Dropped,
                _ => Depth::Inside,
            };
            // Go also decodes bytes from a list of numbers, so a list is not a type error here.
            let is_list = |node: &Node| matches!(node.value, Value::List(_));
            match (key.as_str(), declared.marks.split(';').next()) {
                (_, Some("bytes")) if is_list(child) => {}
                (_, Some("{}bytes")) if child.entries().iter().any(|it| is_list(&it.1)) => {}
                ("template" | "volumeClaimTemplates", _) => {
                    let kind = owner.trim_end_matches("Spec");
                    self.in_template(kind, || self.value(child, key, declared.shape, inner))
                }
                _ => self.value(child, key, declared.shape, inner),
            }
            if inner != Depth::Dropped {
                self.marks(child, key, declared);
                limits.of_field(key).for_each(|limit| self.limit(child, key, limit));
            }
        }
        if matches!(depth, Depth::Dropped | Depth::Config) {
            return;
        }
        for (field, is_marked) in self.schema.fields(shape) {
            let is_required = is_marked || (depth == Depth::Top && field == "spec");
            if limits.is_required(field).unwrap_or(is_required)
                && self.lacks(node, owner, field, shape)
            {
                self.report_missing(node, owner, field);
            }
        }
        self.alternatives(node, owner);
        self.cross_field_rules(node, owner);
    }

    pub(super) fn unknown_field<'k>(
        &self,
        node: &Node,
        owner: &str,
        key: &str,
        known: impl Iterator<Item = &'k str>,
        is_uncertain: bool,
    ) {
        let hint = did_you_mean(key, known).unwrap_or("remove it, or check its indentation".into());
        // Without a space after the colon, the value becomes part of the key, and it may be a secret.
        let (key, hint) = match key.find(':') {
            Some(colon) => (&key[..=colon], "put a space after the colon".into()),
            None => (key, hint),
        };
        let message = format!("{owner} has no field {}", shown_key(node, key));
        self.add(
            finding(rule::UNKNOWN_FIELD, node, message)
                .about(key)
                .hint(hint)
                .warning_if(is_uncertain),
        );
    }

    /// Whether a required field counts as missing. Go does not distinguish an omitted field from
    /// its zero value, so the field is missing only if it is omitted or empty and its zero value is
    /// invalid.
    fn lacks(&self, node: &Node, owner: &str, field: &str, parent: Shape<'a>) -> bool {
        let child = node.get(field).filter(|child| child.value != Value::Null);
        match (self.schema.field(parent, field), child) {
            (Shape::String | Shape::List(..) | Shape::IntOrString, _) => {
                child.is_none_or(Node::is_empty)
            }
            (_, Some(_)) => false,
            (Shape::Integer, None) => self
                .limits
                .of_type(owner)
                .of_field(field)
                .any(|limit| matches!(limit, Limit::Within(least, _) if *least > 0)),
            (shape @ Shape::Object { name, .. }, None) => {
                let (empty, owner) = (
                    Node { value: Value::Null, origin: node.origin.clone() },
                    short_type_name(name),
                );
                let is_needed = |(field, is_marked): (&str, bool)| {
                    self.limits.of_type(owner).is_required(field).unwrap_or(is_marked)
                        && self.lacks(&empty, owner, field, shape)
                };
                matches!(owner, "ServiceSpec" | "IngressSpec")
                    || !self.limits.of_type(owner).alternatives.is_empty()
                    || self.schema.fields(shape).any(is_needed)
            }
            _ => false,
        }
    }

    /// Checks that exactly one of a type's mutually exclusive fields is set.
    fn alternatives(&self, node: &Node, owner: &str) {
        let fields = &self.limits.of_type(owner).alternatives;
        let is_given = |field: &&String| {
            node.get(field).is_some_and(|it| {
                (!it.is_empty() && it.as_integer() != Some(0)) || matches!(it.value, Value::Map(_))
            })
        };
        if !fields.is_empty() && fields.iter().filter(is_given).count() != 1 {
            let message = format!("{owner} needs exactly one of {}", fields.join(", "));
            self.add(
                finding(rule::BAD_VALUE, node, message)
                    .hint("set exactly one of these fields")
                    .warning_if(self.schema.has_borrowed_types()),
            );
        }
    }

    /// Runs the rules that involve several fields of the type `owner`.
    fn cross_field_rules(&self, node: &Node, owner: &str) {
        match owner {
            "Container" => self.container(node),
            "Volume" => self.volume(node),
            "Toleration" => self.toleration(node),
            "ResourceRequirements" => self.resources(node),
            "LabelSelectorRequirement" | "NodeSelectorRequirement" => self.requirement(node),
            "SeccompProfile" | "AppArmorProfile" => self.profile(node),
            "Pod"
            | "PodTemplate"
            | "Deployment"
            | "DaemonSet"
            | "ReplicaSet"
            | "ReplicationController"
            | "StatefulSet"
            | "Job"
            | "CronJob" => self.workload(node),
            "PersistentVolumeClaimSpec" => self.claim(node),
            "NetworkPolicyPeer" => self.peer(node),
            "ValidatingWebhook" | "MutatingWebhook" => self.webhook(node),
            "ServiceSpec" => self.service(node),
            "IngressSpec"
                if node.items_at("rules").is_empty() && node.get("defaultBackend").is_none() =>
            {
                self.report_missing(node, owner, "rules");
            }
            "HTTPIngressPath" => self.ingress_path(node),
            "PolicyRule" => self.policy_rule(node),
            "RoleBinding" | "ClusterRoleBinding" => self.binding(node, owner),
            "Secret" => self.secret(node),
            "APIService" => self.api_service(node),
            "CustomResourceDefinition" => self.definition(node),
            _ => {}
        }
    }
}

/// Strips the package from a type name: `rbac.v1.Subject` becomes `Subject`.
fn short_type_name(name: &str) -> &str {
    bytes::last_part(name, b'.')
}
