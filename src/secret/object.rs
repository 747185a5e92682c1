//! Finds the secret values in a Kubernetes object.

use super::content::{has_url_with_password, is_literal, secret_in};
use super::name::{is_password_name, is_secret_name};
use crate::kube::command_line::Flag;
use crate::kube::object::{self, SECRET_FIELDS};
use crate::yaml::{Node, Value};

/// Why a value is secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// It is in a Secret's data, or in the copy of that data which kubectl leaves in an annotation.
    SecretData,
    /// It is of this kind by its content.
    Holds(&'static str),
    /// It is the value of a container's variable whose name leaves no doubt.
    Password,
    /// It may well be secret. That is enough to mask it, but not to stop a build.
    Likely,
}

/// Flags the secret values, so that messages and diffs mask them. True if one is surely secret.
pub fn mark(object: &mut Node) -> bool {
    let mut is_sure = false;
    visit(object, &mut |node, reason| {
        node.origin.secret = true;
        is_sure |= reason != Reason::Likely;
    });
    is_sure
}

/// Calls `found` on each secret value, in the items of a `List` and in embedded objects too.
pub fn visit(object: &mut Node, found: &mut impl FnMut(&mut Node, Reason)) {
    object.walk_mut(&mut |node| match &node.value {
        Value::String(text) => {
            let reason = secret_in(text).map(Reason::Holds);
            if let Some(reason) = reason.or_else(|| is_likely(text).then_some(Reason::Likely)) {
                found(node, reason);
            }
        }
        Value::Map(_) if object::kind(node) == "Secret" => visit_secret(node, found),
        Value::Map(_) => {
            visit_variables(node, found);
            let is_config_map = object::kind(node) == "ConfigMap";
            if let Some(Node { value: Value::Map(data), .. }) =
                node.get_mut("data").filter(|_| is_config_map)
            {
                let named =
                    data.iter_mut().filter(|(key, it)| has_text(it) && is_password_name(key));
                named.for_each(|(_, value)| found(value, Reason::Likely));
            }
        }
        _ => {}
    });
}

fn visit_secret(secret: &mut Node, found: &mut impl FnMut(&mut Node, Reason)) {
    for field in SECRET_FIELDS {
        let Some(data) = secret.get_mut(field) else { continue };
        data.walk_mut(&mut |node| {
            if node.entries().is_empty() && !node.is_empty() {
                found(node, Reason::SecretData);
            }
        });
    }
    let Some(annotations) = secret.get_mut("metadata").and_then(|it| it.get_mut("annotations"))
    else {
        return;
    };
    annotations.walk_mut(&mut |node| {
        let text = node.as_str().unwrap_or_default();
        let has_field =
            |field| [format!("\"{field}\""), format!("{field}:")].map(|it| text.contains(&it));
        if SECRET_FIELDS.into_iter().flat_map(has_field).any(|has_it| has_it) {
            found(node, Reason::SecretData);
        }
    });
}

/// A container's `env`.
fn visit_variables(container: &mut Node, found: &mut impl FnMut(&mut Node, Reason)) {
    for variable in container.get_mut("env").and_then(Node::items_mut).into_iter().flatten() {
        let reason = match variable.text_at(&["name"]).unwrap_or_default() {
            name if is_password_name(name) => Reason::Password,
            name if is_secret_name(name) => Reason::Likely,
            _ => continue,
        };
        if let Some(value) = variable.get_mut("value").filter(|value| has_text(value)) {
            found(value, reason);
        }
    }
}

fn is_likely(text: &str) -> bool {
    let flag = text.starts_with("--").then(|| Flag::parse(text)).flatten();
    flag.is_some_and(|flag| flag.value.is_some_and(is_literal) && is_password_name(&flag.name))
        || has_url_with_password(text)
}

fn has_text(node: &Node) -> bool {
    node.scalar_text().is_some_and(|text| is_literal(&text))
}
