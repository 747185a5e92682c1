//! Keeps a setting's text whole where the kubelet expands variables: in a container's `command`,
//! `args` and `env`, and in a probe's command. There `$$` becomes `$`, and `$(NAME)` a variable's value.

use std::borrow::Cow;

use super::Site;
use crate::kube::{Shape, object};

/// What becomes of the dollar signs in a value, by the field that it stands in.
#[derive(Clone, Copy, PartialEq)]
pub enum Dollars {
    Kept,
    Expanded,
    /// A field of a custom resource that is named like a container's.
    PerhapsExpanded,
}

impl Dollars {
    /// Of the field `key` of an object that stands where `self` holds.
    pub fn of_field(self, parent: Shape, key: &str) -> Self {
        match (parent, key) {
            (Shape::Object { name: "EnvVar", .. }, "value")
            | (Shape::Object { name: "Probe", .. }, "exec") => Self::Expanded,
            _ if object::is_command_line(parent, key) => Self::Expanded,
            (Shape::Any, "env" | "args" | "command") => Self::PerhapsExpanded,
            _ => self,
        }
    }
}

/// Doubles the dollar signs that the kubelet would drop. A `$(NAME)` stays a reference.
pub fn escaped(value: &str, is_followed: bool) -> Cow<'_, str> {
    if !value.contains('$') {
        return value.into();
    }
    let mut escaped = String::with_capacity(value.len() + 4);
    for (at, character) in value.char_indices() {
        let (before, after) = (&value[..at], &value[at + character.len_utf8()..]);
        let is_in_run = before.ends_with('$') || after.starts_with('$');
        if character == '$' && (is_in_run || (after.is_empty() && is_followed)) {
            escaped.push('$');
        }
        escaped.push(character);
    }
    escaped.into()
}

/// Each `$(NAME)` of a value that [`escaped`] leaves to the kubelet.
pub fn references(value: &str) -> impl Iterator<Item = &str> {
    value.match_indices("$(").filter_map(|(at, _)| {
        let name = crate::format::env::leading_key(&value[at + 2..]);
        let reference = value.get(at..at + name.len() + 3).filter(|it| it.ends_with(')'));
        reference.filter(|_| !name.is_empty() && !value[..at].ends_with('$'))
    })
}

impl Site {
    /// Whether a hole prints inputs, and does not see to their dollar signs itself.
    pub(super) fn needs_escaping(&self) -> bool {
        !self.carries.is_empty() && !self.source.text()[self.span.clone()].contains("$$")
    }
}
