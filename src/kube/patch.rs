//! Strategic merge patches as `kubectl patch` applies them, with two mends: a `command` or `args`
//! that holds only flags merges by name, and ports match by number and protocol.
//!
//! A kind that the schema lacks gets a JSON merge patch, which is what the same rules come to
//! when no list has a merge key.

use std::cell::RefCell;

use super::flags::{FlagRules, are_all_flags, flag_of, has_namesake};
use super::{ListMerge, Schema, Shape, object};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::yaml::{Node, Value};

const PATCH: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const DELETE_FROM: &str = "$deleteFromPrimitiveList/";
const SET_ORDER: &str = "$setElementOrder/";
/// Each change is looked for among all that is there.
const MAX_CHANGES: usize = 10_000;

pub struct Patcher<'a> {
    pub schema: &'a Schema,
    pub flags: &'a FlagRules,
    pub misses: RefCell<Vec<Miss>>,
}

/// A part of a patch that was meant for something that is not there. kubectl allows it.
#[derive(Clone, Debug)]
pub struct Miss {
    pub place: Place,
    pub cause: &'static str,
    /// Whether the patch then does something that its author can hardly have meant.
    pub harmful: bool,
}

impl<'a> Patcher<'a> {
    pub fn apply(&self, target: &mut Node, patch: Node, shape: Shape<'a>) -> Result<()> {
        if !matches!(patch.value, Value::Map(_)) {
            *target = patch;
            return Ok(());
        }
        self.merge_map(target, patch, shape)
    }

    pub fn misfire(&self, missed: bool, part: &Node, cause: &'static str) {
        self.note(missed, part, cause, true);
    }

    fn miss(&self, missed: bool, part: &Node, cause: &'static str) {
        self.note(missed, part, cause, false);
    }

    fn note(&self, missed: bool, part: &Node, cause: &'static str, harmful: bool) {
        if missed {
            self.misses.borrow_mut().push(Miss {
                place: part.origin.place.clone(),
                cause,
                harmful,
            });
        }
    }

    fn merge_map(&self, target: &mut Node, mut patch: Node, shape: Shape<'a>) -> Result<()> {
        refuse_huge(&patch)?;
        let directive = take_directive(&mut patch, shape)?;
        let atomic = matches!(shape, Shape::Object { atomic: true, .. });
        if directive.is_some() || atomic || !matches!(target.value, Value::Map(_)) {
            *target = Node { value: Value::Map(Vec::new()), origin: patch.origin.clone() };
        }
        if directive == Some(Directive::Delete) {
            return Ok(());
        }
        let retained = if shape == Shape::Any { None } else { patch.remove(RETAIN_KEYS) };
        let (Value::Map(entries), Value::Map(changes)) = (&mut target.value, patch.value) else {
            return Ok(());
        };
        if let Some(retained) = retained {
            entries
                .retain(|(key, _)| retained.items().iter().any(|kept| kept.as_str() == Some(key)));
        }
        let (list_directives, changes): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|(key, _)| {
                shape != Shape::Any && (key.starts_with(DELETE_FROM) || key.starts_with(SET_ORDER))
            });
        let unpatched = if list_directives.is_empty() { Vec::new() } else { entries.clone() };
        for (key, change) in changes {
            self.merge_entry(entries, key, change, shape)?;
        }
        for (directive, listed) in list_directives {
            let key = directive.split_once('/').map_or("", |(_, key)| key);
            let list = entries.iter_mut().find(|(name, _)| name == key);
            let Some(items) = list.and_then(|(_, list)| list.items_mut()) else { continue };
            if directive.starts_with(DELETE_FROM) {
                items.retain(|item| !listed.items().contains(item));
            } else {
                let identity = Identity::of(self.schema.field(shape, key));
                let before = unpatched.iter().find(|(name, _)| name == key);
                identity.arrange(
                    items,
                    listed.items(),
                    before.map_or(&[], |(_, list)| list.items()),
                );
            }
        }
        Ok(())
    }

    fn merge_entry(
        &self,
        entries: &mut Vec<(String, Node)>,
        key: String,
        change: Node,
        parent: Shape<'a>,
    ) -> Result<()> {
        refuse_huge(&change)?;
        let shape = self.schema.field(parent, &key);
        if object::is_command_line(parent, &key) && are_all_flags(change.items()) {
            self.merge_flags(entries, &key, change.items());
            return Ok(());
        }
        let position = entries.iter().position(|(name, _)| *name == key);
        let deletes_nothing = position.is_none() && change.text_at(&[PATCH]) == Some("delete");
        if change.value == Value::Null || (deletes_nothing && shape != Shape::Any) {
            self.miss(position.is_none(), &change, "the field that it removes is not there");
            entries.retain(|(name, _)| *name != key);
            return Ok(());
        }
        let position = position.unwrap_or_else(|| {
            entries.push((key, Node { value: Value::Null, origin: change.origin.clone() }));
            entries.len() - 1
        });
        let target = &mut entries[position].1;
        match (change.value, shape) {
            (Value::List(changes), Shape::List(_, merge)) if merge != ListMerge::Replace => {
                let mut items = target.items_mut().map(std::mem::take).unwrap_or_default();
                self.merge_list(&mut items, changes, shape)?;
                target.value = Value::List(items);
                Ok(())
            }
            (value, _) => self.apply(target, Node { value, origin: change.origin }, shape),
        }
    }

    fn merge_flags(&self, container: &mut Vec<(String, Node)>, list: &str, flags: &[Node]) {
        for flag in flags.iter().filter(|flag| flag_of(flag).is_some_and(|flag| flag.removes)) {
            let is_there = container.iter().any(|(_, words)| has_namesake(words.items(), flag));
            self.miss(!is_there, flag, "the flag that it removes is not there");
        }
        self.flags.merge_into_container(container, list, flags.to_vec());
    }

    fn merge_list(&self, items: &mut Vec<Node>, patch: Vec<Node>, list: Shape<'a>) -> Result<()> {
        let (identity, shape) = (Identity::of(list), self.schema.item(list));
        let mut changes = Vec::new();
        for mut change in patch {
            match take_directive(&mut change, shape)? {
                Some(Directive::Replace) => items.clear(),
                Some(Directive::Delete) => {
                    identity.require_key(&change)?;
                    let is_absent = identity.position(items, &change).is_none();
                    self.miss(is_absent, &change, "the item that it deletes is not there");
                    items.retain(|item| !identity.same(item, &change));
                }
                None => {
                    identity.require_key(&change)?;
                    changes.push(change);
                }
            }
        }
        let before = items.clone();
        for change in &changes {
            let position = identity.position(items, change).unwrap_or_else(|| {
                let is_partial = object::is_container(shape) && change.get("image").is_none();
                self.misfire(
                    is_partial,
                    change,
                    "no container has this name, so it adds one with no image",
                );
                items.push(Node { value: Value::Null, origin: change.origin.clone() });
                items.len() - 1
            });
            self.apply(&mut items[position], change.clone(), shape)?;
        }
        identity.arrange(items, &changes, &before);
        Ok(())
    }
}

fn refuse_huge(change: &Node) -> Result<()> {
    if change.items().len() + change.entries().len() > MAX_CHANGES {
        return Diagnostic::error(format!(
            "this part of the patch has more than {MAX_CHANGES} entries"
        ))
        .at(change.origin.place.clone())
        .hint("replace the whole file instead")
        .into();
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Directive {
    Delete,
    Replace,
}

fn take_directive(patch: &mut Node, shape: Shape) -> Result<Option<Directive>> {
    let Some(directive) = patch.remove(PATCH) else { return Ok(None) };
    let (message, hint) = match directive.as_str() {
        _ if shape == Shape::Any => (
            "`$patch` means nothing here, where there is no schema to say how things merge",
            "in a JSON merge patch, `null` removes a field and a list replaces the whole list",
        ),
        Some("delete") => return Ok(Some(Directive::Delete)),
        Some("replace") => return Ok(Some(Directive::Replace)),
        _ => ("unknown `$patch` directive", "write `delete` or `replace`"),
    };
    Diagnostic::error(message).at(directive.origin.place).hint(hint).into()
}

/// What makes two items of a list the same item: the merge key, or else the whole value.
#[derive(Clone, Copy)]
struct Identity<'a>(Option<&'a str>);

impl<'a> Identity<'a> {
    fn of(list: Shape<'a>) -> Self {
        match list {
            Shape::List(_, ListMerge::ByKey(key)) => Self(Some(key)),
            _ => Self(None),
        }
    }

    fn same(self, left: &Node, right: &Node) -> bool {
        let Some(key) = self.0 else { return left == right };
        left.get(key) == right.get(key)
            && object::port_protocol(left, key) == object::port_protocol(right, key)
    }

    fn position(self, items: &[Node], wanted: &Node) -> Option<usize> {
        items.iter().position(|item| self.same(item, wanted))
    }

    fn require_key(self, change: &Node) -> Result<()> {
        match self.0 {
            Some(key) if change.get(key).is_none() => {
                Diagnostic::error(format!("this item of the patch has no `{key}`"))
                    .at(change.origin.place.clone())
                    .hint(format!("add `{key}`, which is how the items of this list are matched"))
                    .into()
            }
            _ => Ok(()),
        }
    }

    /// Orders a merged list as kubectl does. The items that the patch names come in its order, and
    /// another item goes ahead of one of them only if it stood there `before`.
    fn arrange(self, items: &mut Vec<Node>, patch: &[Node], before: &[Node]) {
        let (mut named, others): (Vec<_>, Vec<_>) =
            items.drain(..).partition(|item| self.position(patch, item).is_some());
        named.sort_by_key(|item| self.position(patch, item));
        let mut others = others.into_iter().peekable();
        for item in named {
            let stood_at = self.position(before, &item);
            while let Some(other) = others.next_if(|other| self.position(before, other) < stood_at)
            {
                items.push(other);
            }
            items.push(item);
        }
        items.extend(others);
    }
}
