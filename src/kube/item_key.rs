//! Matches the items of a list with the items of a strategic merge patch, and orders the merged
//! list. The `patch` module uses this whenever it merges a list.

use std::collections::HashMap;

use super::{ListMerge, Shape, object};
use crate::diagnostic::{Diagnostic, Result};
use crate::format::yaml::flow;
use crate::model::Node;

/// The name of a list's merge key. If the list has no merge key, items are compared by their entire
/// value.
#[derive(Clone, Copy)]
pub struct ItemKey<'a>(Option<&'a str>);

/// Maps each item key to the position of the first item that has it.
pub type ItemPositions = HashMap<String, usize>;

impl<'a> ItemKey<'a> {
    pub const WHOLE_VALUE: Self = Self(None);

    pub fn of_list(list: Shape<'a>) -> Self {
        match list {
            Shape::List(_, ListMerge::ByKey(key)) => Self(Some(key)),
            _ => Self::WHOLE_VALUE,
        }
    }

    /// The identity of an item. Two items match exactly when these strings are equal.
    pub fn of_item(self, item: &Node) -> String {
        let Some(key) = self.0 else { return flow(item) };
        let protocol = object::port_protocol(item, key).unwrap_or_default();
        format!("{protocol} {}", item.get(key).map(flow).unwrap_or_default())
    }

    pub fn positions(self, items: &[Node]) -> ItemPositions {
        items
            .iter()
            .enumerate()
            .rev()
            .map(|(position, item)| (self.of_item(item), position))
            .collect()
    }

    /// Fails if `change`, an item of a patch, lacks the merge key.
    pub fn require_in(self, change: &Node) -> Result<()> {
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

    /// Orders a merged list as kubectl does. The items that the patch names come in the patch's
    /// order. Any other item goes ahead of a named item only if it was ahead of that item in
    /// `before`, which holds the positions before the patch.
    pub fn arrange(self, items: &mut Vec<Node>, patch: &[Node], before: &ItemPositions) {
        let in_patch = self.positions(patch);
        let keyed = items.drain(..).map(|item| (self.of_item(&item), item));
        let (mut named, others): (Vec<_>, Vec<_>) =
            keyed.partition(|(key, _)| in_patch.contains_key(key));
        named.sort_by_cached_key(|(key, _)| in_patch.get(key).copied());
        let mut others = others.into_iter().peekable();
        for (key, item) in named {
            while let Some((_, other)) =
                others.next_if(|(other, _)| before.get(other) < before.get(&key))
            {
                items.push(other);
            }
            items.push(item);
        }
        items.extend(others.map(|(_, item)| item));
    }
}
