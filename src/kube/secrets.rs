//! Finds the secret values in a Kubernetes object. Rendering marks them so that output can mask
//! them, and bundling looks for them so that they are not packed unnoticed.

use crate::kube::command_line::Flag;
use crate::kube::object::{self, SECRET_FIELDS};
use crate::model::{Node, Value};
use crate::secret::{
    has_address_with_password, has_password, is_literal, is_password_name, is_secret_name,
    secret_in,
};

/// Why a value is secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// The value is in a Secret's data, or in the copy of that data which kubectl leaves in an
    /// annotation.
    SecretData,
    /// The value's content identifies it as a secret. The string says what kind of secret.
    Holds(&'static str),
    /// The value is a password, judging by the name of its variable, flag or field, or it is a URL
    /// that contains a password.
    Password,
    /// The value is probably secret. That is enough to mask it, but not to stop a build.
    Likely,
}

/// Marks the secret values, so that messages and diffs mask them. Returns true if any of them is
/// certainly secret, and not just [`Reason::Likely`].
pub fn mark(object: &mut Node) -> bool {
    let mut is_certain = false;
    visit(object, &mut |node, reason| {
        node.origin.secret = true;
        is_certain |= reason != Reason::Likely;
    });
    is_certain
}

/// Calls `found` on each secret value, including those in the items of a `List` and in embedded
/// objects.
pub fn visit(object: &mut Node, found: &mut impl FnMut(&mut Node, Reason)) {
    // A CRD's schema may describe passwords and give examples, but it holds no real ones.
    let is_schema = object::kind(object) == "CustomResourceDefinition";
    object.walk_mut(&mut |node| match &node.value {
        Value::String(text) => {
            let reason = secret_in(text).map(Reason::Holds);
            if let Some(reason) = reason.or_else(|| password_in(text).filter(|_| !is_schema)) {
                found(node, reason);
            }
        }
        Value::Map(_) if object::kind(node) == "Secret" => visit_secret(node, found),
        Value::Map(_) if !is_schema => {
            visit_variables(node, found);
            visit_fields(node, found);
        }
        Value::List(_) => visit_flags(node, found),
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

/// Finds secrets in a container's `env` and in a probe's `httpHeaders`.
fn visit_variables(owner: &mut Node, found: &mut impl FnMut(&mut Node, Reason)) {
    for list in ["env", "httpHeaders"] {
        for variable in owner.get_mut(list).and_then(Node::items_mut).into_iter().flatten() {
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
}

/// Finds fields with a name such as `password`, for example in a ConfigMap or a custom resource.
fn visit_fields(map: &mut Node, found: &mut impl FnMut(&mut Node, Reason)) {
    let Value::Map(fields) = &mut map.value else { return };
    for (key, value) in fields {
        // A key with a slash is a label or an annotation. Its value is often just the name of a
        // Secret.
        let is_scalar = !matches!(value.value, Value::List(_) | Value::Map(_));
        if is_scalar && is_password_name(key) && has_text(value) {
            found(value, if key.contains('/') { Reason::Likely } else { Reason::Password });
        }
    }
}

/// Finds a password flag whose value is the next item of the list: `[--password, value]`.
fn visit_flags(list: &mut Node, found: &mut impl FnMut(&mut Node, Reason)) {
    let mut follows_flag = false;
    for item in list.items_mut().into_iter().flatten() {
        let text = item.as_str().unwrap_or_default();
        let is_value = follows_flag && !text.starts_with('-');
        follows_flag =
            text.starts_with("--") && !text.contains(['=', ' ']) && is_password_name(text);
        if is_value && has_text(item) {
            found(item, Reason::Password);
        }
    }
}

/// Looks for a password in a string. A password in a lone flag or URL counts as certain. In text
/// with whitespace it may be just an example, so it only counts as likely.
fn password_in(text: &str) -> Option<Reason> {
    if text.trim_end().contains(char::is_whitespace) {
        return has_password(text).then_some(Reason::Likely);
    }
    let flag = text.starts_with("--").then(|| Flag::parse(text)).flatten();
    let is_flag =
        flag.is_some_and(|it| it.value.is_some_and(is_literal) && is_password_name(&it.name));
    (is_flag || has_address_with_password(text)).then_some(Reason::Password)
}

fn has_text(node: &Node) -> bool {
    node.scalar_text().is_some_and(|text| is_literal(&text))
}
