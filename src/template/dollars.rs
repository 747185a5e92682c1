//! Escapes dollar signs in values that go where the kubelet expands variables: a container's
//! `command`, `args` and `env`, and a probe's command. In those fields `$$` becomes `$`, and
//! `$(NAME)` becomes the variable's value. `Typing` uses this module when it fills holes.

use std::borrow::Cow;

use super::Site;
use crate::kube::{Shape, object};

/// How Kubernetes treats dollar signs in the field that a value goes into.
#[derive(Clone, Copy, PartialEq)]
pub enum Dollars {
    Kept,
    Expanded,
    /// A custom resource's `env`, `args` or `command` field, which may be copied into a container.
    PerhapsExpanded,
}

impl Dollars {
    /// The treatment of the field `key`, where `self` is the treatment of its parent object.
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

/// Doubles the dollar signs that the kubelet would drop. A `$(NAME)` is left as a variable
/// reference. `is_followed` says whether more text follows the value in the same scalar.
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

/// The `$(NAME)` references in a value that [`escaped`] leaves for the kubelet to expand.
pub fn references(value: &str) -> impl Iterator<Item = &str> {
    value.match_indices("$(").filter_map(|(at, _)| {
        let name = crate::format::env::leading_key(&value[at + 2..]);
        let reference = value.get(at..at + name.len() + 3).filter(|it| it.ends_with(')'));
        reference.filter(|_| !name.is_empty() && !value[..at].ends_with('$'))
    })
}

impl Site {
    /// True if the hole prints inputs and its expression does not escape dollar signs itself.
    pub(super) fn needs_escaping(&self) -> bool {
        !self.carries.is_empty() && !self.source.text()[self.span.clone()].contains("$$")
    }
}
