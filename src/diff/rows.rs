//! Builds the report rows for one object or file, on behalf of `compare`. Secrets in values and
//! paths are masked here.

use std::sync::Arc;

use super::cause::CauseFinder;
use super::flag_defaults::FlagDefaults;
use super::lines;
use super::meaning::{Meaning, Step};
use super::report::{Cell, Difference, number_variants};
use super::subjects::{DiffSubject, Instance};
use super::walk::{Divergence, Sides, walk};
use crate::format::yaml::emit_string;
use crate::model::{Node, Value};
use crate::render::RenderedFile;
use crate::secret::{MASK, Mask};

/// A difference's path and the digests of its values. Differences from several cases are merged if
/// their identities are equal.
pub type Identity = (Vec<String>, Vec<Option<[u8; 32]>>);

pub struct Rows<'a> {
    pub names: &'a [String],
    pub subject: &'a DiffSubject<'a>,
    pub cause_finder: &'a CauseFinder<'a>,
    pub flag_defaults: &'a FlagDefaults<'a>,
    pub mask: &'a Mask,
    pub show_secrets: bool,
}

impl Rows<'_> {
    pub fn differences(&self, meanings: &[Option<Arc<Meaning>>]) -> Vec<(Identity, Difference)> {
        let mut rows = Vec::new();
        let sides = meanings.iter().map(Option::as_deref).collect();
        walk(&sides, |path, sides, divergence| {
            let sides = self.flag_defaults.drop_implied(self.subject, path, sides);
            if sides.iter().any(Option::is_some) {
                rows.push(self.row(path, &sides, divergence));
            }
        });
        rows.extend(self.file_property_row("(mode)", |file| format!("mode {:04o}", file.mode)));
        // An addon's object means the same in any file. Other paths matter: a static pod may have
        // moved out of the folder that the kubelet watches.
        rows.extend(self.file_property_row("(path)", |file| {
            if file.template.group.addon().is_some() { String::new() } else { file.path.clone() }
        }));
        rows
    }

    /// Returns a row for a property of the file itself, such as its mode, if the sides differ in
    /// it.
    fn file_property_row(
        &self,
        name: &str,
        property: fn(&RenderedFile) -> String,
    ) -> Option<(Identity, Difference)> {
        let files = self.subject.instances.iter().map(|instance| Some(instance.as_ref()?.file));
        let mut values = files.clone().flatten().map(property);
        let first = values.next()?;
        values.find(|value| *value != first)?;
        let made = |file: &RenderedFile| {
            Meaning::made(Value::String(property(file)), &file.origin.place.clone().into())
        };
        let values: Vec<_> = files.map(|file| file.map(made)).collect();
        let sides = values.iter().map(Option::as_ref).collect();
        let (identity, row) = Rows { show_secrets: true, ..*self }.row(
            &[Step::fixed(name)],
            &sides,
            Divergence::Value,
        );
        Some((identity, Difference { object: self.title().to_owned(), ..row }))
    }

    pub fn title(&self) -> &str {
        if self.show_secrets { &self.subject.title } else { &self.subject.masked_title }
    }

    fn row(&self, path: &[Step], sides: &Sides, divergence: Divergence) -> (Identity, Difference) {
        let digests: Vec<_> = sides.iter().map(|side| side.map(|meaning| meaning.digest)).collect();
        let identities = match divergence {
            Divergence::Presence => digests.iter().map(|digest| digest.map(|_| [0; 32])).collect(),
            Divergence::Value => digests.clone(),
        };
        let variants = number_variants(&identities);
        let values = self.values(sides, &divergence);
        let explanations = self.cause_finder.explain(self.subject, sides, path.is_empty());
        let first_text = values.iter().flatten().next().and_then(Node::as_str);
        let cell = |(side, (place, causes)): (usize, (_, _))| {
            let texts = first_text.zip(values[side].as_ref().and_then(Node::as_str));
            let texts =
                texts.filter(|(old, new)| old != new && (old.contains('\n') || new.contains('\n')));
            let lines = texts.map(|(old, new)| lines::unified(old, new)).unwrap_or_default();
            Cell {
                side: self.names[side].clone(),
                variant: variants[side],
                value: values[side].clone(),
                lines,
                place,
                causes,
            }
        };
        let values = explanations.into_iter().enumerate().map(cell).collect();
        let (text, last_step) =
            self.format_path(path, self.subject.is_only_in_opaque(|side| sides[side].is_some()));
        let identity = (path.iter().map(|step| step.name.clone()).collect(), digests);
        (
            identity,
            Difference {
                object: self.title().to_owned(),
                path: text,
                last_step,
                only_in: Vec::new(),
                values,
                checks: Vec::new(),
            },
        )
    }

    /// Returns each side's value, masked unless `show_secrets` is set. If a changed value is secret
    /// on one side, it is masked on all sides, because the other values may be secret too.
    fn values(&self, sides: &Sides, divergence: &Divergence) -> Vec<Option<Node>> {
        let mut values: Vec<_> = sides
            .iter()
            .map(|side| side.map(|meaning| meaning.node.clone().into_owned()))
            .collect();
        if self.show_secrets {
            return values;
        }
        let mut is_opaque = self.subject.instances.iter().flatten().any(Instance::is_opaque);
        for value in values.iter_mut().flatten().filter(|_| matches!(divergence, Divergence::Value))
        {
            value.walk_mut(&mut |node| is_opaque |= self.is_secret(node));
        }
        for value in values.iter_mut().flatten() {
            if is_opaque {
                value.value = Value::String(MASK.into());
            }
            value.walk_mut(&mut |node| node.origin.secret = self.is_secret(node));
            value.walk_mut(&mut |node| match &mut node.value {
                Value::Map(entries) => {
                    entries
                        .iter_mut()
                        .filter(|(_, child)| child.origin.secret_key)
                        .for_each(|(key, _)| *key = MASK.into());
                }
                Value::List(_) => {}
                scalar if node.origin.secret => *scalar = Value::String(MASK.into()),
                _ => {}
            });
        }
        values
    }

    /// True if any part of the object, on any side, has to be masked.
    pub fn hides_a_value(&self) -> bool {
        let mut is_hidden = false;
        for instance in self.subject.instances.iter().flatten().filter(|_| !self.show_secrets) {
            is_hidden |= instance.is_opaque();
            instance.node.walk(&mut |node| is_hidden |= self.is_secret(node));
        }
        is_hidden
    }

    /// True if the node's origin is secret, or its text contains a secret. The origin alone would
    /// miss a secret that was copied or written by hand.
    fn is_secret(&self, node: &Node) -> bool {
        node.origin.secret || node.as_str().is_some_and(|text| self.contains_secret(text))
    }

    fn contains_secret(&self, text: &str) -> bool {
        text.contains("PRIVATE KEY-----") || self.mask.finds(text)
    }

    /// Formats a path, such as `spec.containers[etcd].command[--name]`. Also returns the offset of
    /// its last step.
    ///
    /// `mask_last` masks the last step if that is user data. In an opaque file, a name that only
    /// some sides have may itself be the secret.
    fn format_path(&self, path: &[Step], mask_last: bool) -> (String, usize) {
        let (mut text, mut last_step) = (String::new(), 0);
        for (index, step) in path.iter().enumerate() {
            let is_secret = step.secret
                || self.contains_secret(&step.name)
                || (mask_last && !step.fixed && index + 1 == path.len());
            last_step = text.len();
            let name = if is_secret && !self.show_secrets { MASK } else { &step.name };
            let is_word = !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            if step.is_item {
                text.extend(["[", name, "]"]);
            } else if is_word {
                text.extend([if text.is_empty() { "" } else { "." }, name]);
            } else {
                text.push('[');
                emit_string(&mut text, name);
                text.push(']');
            }
        }
        (text, last_step)
    }
}
