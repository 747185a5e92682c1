//! Applies the catalog's strategic merge patches to rendered objects. It behaves like
//! `kubectl patch`, with two differences: a `command` or `args` that holds only flags is merged by
//! flag name, and ports are matched by both number and protocol.
//!
//! A kind that is not in the schema gets a JSON merge patch. The same code handles that case,
//! because the two kinds of patch agree when no list has a merge key.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::flags::{FlagRules, are_all_flags, flag_names, flag_of};
use super::item_key::ItemKey;
use super::{ListMerge, Schema, Shape, object};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::{Node, Value};

const PATCH: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const DELETE_FROM: &str = "$deleteFromPrimitiveList/";
const SET_ORDER: &str = "$setElementOrder/";

pub struct Patcher<'a> {
    pub schema: &'a Schema,
    pub flags: &'a FlagRules,
    pub misses: RefCell<Vec<Miss>>,
}

/// A part of a patch whose target does not exist. kubectl accepts such a patch silently.
#[derive(Clone, Debug)]
pub struct Miss {
    pub place: Place,
    pub cause: &'static str,
    /// Whether the patch has an effect that its author almost certainly did not intend, such as
    /// adding a container without an image.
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

    /// If `missed` is true, records a harmful [`Miss`] at `part`.
    pub fn misfire(&self, missed: bool, part: &Node, cause: &'static str) {
        self.record_miss(missed, part, cause, true);
    }

    /// If `missed` is true, records a harmless [`Miss`] at `part`.
    fn miss(&self, missed: bool, part: &Node, cause: &'static str) {
        self.record_miss(missed, part, cause, false);
    }

    fn record_miss(&self, missed: bool, part: &Node, cause: &'static str, harmful: bool) {
        if missed {
            self.misses.borrow_mut().push(Miss {
                place: part.origin.place.clone(),
                cause,
                harmful,
            });
        }
    }

    fn merge_map(&self, target: &mut Node, mut patch: Node, shape: Shape<'a>) -> Result<()> {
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
            let kept: HashSet<_> = retained.items().iter().filter_map(Node::as_str).collect();
            entries.retain(|(key, _)| kept.contains(key.as_str()));
        }
        let (list_directives, changes): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|(key, _)| {
                shape != Shape::Any && (key.starts_with(DELETE_FROM) || key.starts_with(SET_ORDER))
            });
        let unpatched = if list_directives.is_empty() { Vec::new() } else { entries.clone() };
        self.merge_entries(entries, changes, shape)?;
        for (directive, listed) in list_directives {
            let key = directive.split_once('/').map_or("", |(_, key)| key);
            let list = entries.iter_mut().find(|(name, _)| name == key);
            let Some(items) = list.and_then(|(_, list)| list.items_mut()) else { continue };
            if directive.starts_with(DELETE_FROM) {
                let unwanted = ItemKey::WHOLE_VALUE.positions(listed.items());
                items.retain(|item| !unwanted.contains_key(&ItemKey::WHOLE_VALUE.of_item(item)));
            } else {
                let before = unpatched.iter().find(|(name, _)| name == key);
                let item_key = ItemKey::of_list(self.schema.field(shape, key));
                let before = item_key.positions(before.map_or(&[], |(_, list)| list.items()));
                item_key.arrange(items, listed.items(), &before);
            }
        }
        Ok(())
    }

    fn merge_entries(
        &self,
        entries: &mut Vec<(String, Node)>,
        changes: Vec<(String, Node)>,
        parent: Shape<'a>,
    ) -> Result<()> {
        let positions_of = |entries: &[(String, Node)]| -> HashMap<String, usize> {
            entries.iter().map(|(key, _)| key.clone()).zip(0..).collect()
        };
        // Keys are unique within a patch, so `positions` need not track the entries that the patch
        // adds.
        let (mut positions, mut removed) = (positions_of(entries), HashSet::new());
        for (key, change) in changes {
            let shape = self.schema.field(parent, &key);
            if object::is_command_line(parent, &key) && are_all_flags(change.items()) {
                entries.retain(|(key, _)| !removed.contains(key));
                removed.clear();
                self.merge_flags(entries, &key, change.items());
                positions = positions_of(entries);
                continue;
            }
            let position = positions.get(&key).copied();
            let deletes_nothing = position.is_none() && change.text_at(&[PATCH]) == Some("delete");
            if change.value == Value::Null || (deletes_nothing && shape != Shape::Any) {
                self.miss(position.is_none(), &change, "the field that it removes is not there");
                removed.insert(key);
                continue;
            }
            let position = position.unwrap_or_else(|| {
                entries.push((key, Node { value: Value::Null, origin: change.origin.clone() }));
                entries.len() - 1
            });
            self.merge_value(&mut entries[position].1, change, shape)?;
        }
        entries.retain(|(key, _)| !removed.contains(key));
        Ok(())
    }

    fn merge_value(&self, target: &mut Node, change: Node, shape: Shape<'a>) -> Result<()> {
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
        let present: HashSet<_> =
            container.iter().flat_map(|(_, words)| flag_names(words.items())).collect();
        for (word, flag) in flags.iter().filter_map(|word| Some((word, flag_of(word)?))) {
            self.miss(
                flag.removes && !present.contains(&flag.name),
                word,
                "the flag that it removes is not there",
            );
        }
        self.flags.merge_into_container(container, list, flags.to_vec());
    }

    fn merge_list(&self, items: &mut Vec<Node>, patch: Vec<Node>, list: Shape<'a>) -> Result<()> {
        let (item_key, shape) = (ItemKey::of_list(list), self.schema.item(list));
        let (mut changes, mut remaining) = (Vec::new(), item_key.positions(items));
        for mut change in patch {
            match take_directive(&mut change, shape)? {
                Some(Directive::Replace) => remaining.clear(),
                Some(Directive::Delete) => {
                    item_key.require_in(&change)?;
                    let is_absent = remaining.remove(&item_key.of_item(&change)).is_none();
                    self.miss(is_absent, &change, "the item that it deletes is not there");
                }
                None => {
                    item_key.require_in(&change)?;
                    changes.push(change);
                }
            }
        }
        items.retain(|item| remaining.contains_key(&item_key.of_item(item)));
        let before = item_key.positions(items);
        let mut positions = before.clone();
        for change in &changes {
            let position = *positions.entry(item_key.of_item(change)).or_insert_with(|| {
                let is_partial = object::is_container(shape) && change.get("image").is_none();
                self.misfire(
                    is_partial,
                    change,
                    "no container has this name, so the patch adds a container with no image",
                );
                items.push(Node { value: Value::Null, origin: change.origin.clone() });
                items.len() - 1
            });
            self.apply(&mut items[position], change.clone(), shape)?;
        }
        item_key.arrange(items, &changes, &before);
        Ok(())
    }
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
            "`$patch` means nothing here, because this value has no schema and gets a JSON merge patch",
            "in a JSON merge patch, `null` removes a field and a list replaces the whole list",
        ),
        Some("delete") => return Ok(Some(Directive::Delete)),
        Some("replace") => return Ok(Some(Directive::Replace)),
        _ => ("unknown `$patch` directive", "write `delete` or `replace`"),
    };
    Diagnostic::error(message).at(directive.origin.place).hint(hint).into()
}
