//! Walks the `Meaning` trees of any number of sides in lockstep, and finds the paths at which they
//! differ. `rows` turns each such path into a row of the report.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::meaning::{Meaning, MeaningForm, Step};
use crate::model::{Node, Value};

/// Each side's value at one path. `None` if that side has no value there.
pub type Sides<'m, 'a> = Vec<Option<&'m Meaning<'a>>>;

/// How the sides differ at a path.
pub enum Divergence {
    /// Only some sides have a value. The walk goes on to compare the values that are present.
    Presence,
    /// The values differ, and are not compared in more detail.
    Value,
}

pub struct Walk<F> {
    path: Vec<Step>,
    report: F,
}

/// Calls `report` for each path at which the sides differ.
pub fn walk(sides: &Sides, report: impl FnMut(&[Step], &Sides, Divergence)) {
    Walk { path: Vec::new(), report }.visit(sides, sides.len());
}

impl<F: FnMut(&[Step], &Sides, Divergence)> Walk<F> {
    /// `expected` is the number of sides that have the parent.
    fn visit(&mut self, sides: &Sides, expected: usize) {
        let present: Vec<_> = sides.iter().flatten().collect();
        let Some(first) = present.first() else { return };
        let all_equal = present.iter().all(|side| side.digest == first.digest);
        let all = |test: fn(&Meaning) -> bool| present.iter().all(|side| test(side));
        let are_maps = all(|side| matches!(side.node.value, Value::Map(_)));
        let are_named = all(|side| {
            matches!((&side.form, &side.node.value), (MeaningForm::Named { .. }, Value::List(_)))
        });
        let are_anonymous = all(|side| matches!(side.form, MeaningForm::Anonymous { .. }));
        if !all_equal && !are_maps && !are_named && !are_anonymous {
            return (self.report)(&self.path, sides, Divergence::Value);
        }
        if present.len() < expected {
            (self.report)(&self.path, sides, Divergence::Presence);
        }
        match first.form {
            _ if all_equal => {}
            MeaningForm::Named { ordered, .. } => self.named(sides, ordered),
            MeaningForm::Anonymous { ordered, .. } => self.anonymous(sides, ordered),
            MeaningForm::Leaf => {}
        }
    }

    fn descend(&mut self, step: Step, children: &Sides, parents: &Sides) {
        self.path.push(step);
        self.visit(children, parents.iter().flatten().count());
        self.path.pop();
    }

    fn named(&mut self, sides: &Sides, ordered: bool) {
        let mut by_name: IndexMap<&str, (Step, Sides)> = IndexMap::new();
        for (index, side) in sides.iter().enumerate() {
            for (step, child) in side.map_or(&[][..], children) {
                let entry = by_name
                    .entry(&step.name)
                    .or_insert_with(|| (step.clone(), vec![None; sides.len()]));
                entry.0.secret |= step.secret;
                entry.1[index] = Some(child);
            }
        }
        for (_, values) in by_name.values_mut() {
            // A default equals an absent field. It stays only where it can be shown as the old or
            // new value of a field that every side writes.
            let is_omitted =
                values.iter().zip(sides).any(|(it, parent)| it.is_none() && parent.is_some());
            if is_omitted {
                values.iter_mut().for_each(|value| *value = value.filter(|it| !it.is_default));
            }
        }
        if ordered {
            // Compare the order of only those items that several sides have. An item that is on
            // just one side gets its own row.
            let is_shared = |name: &str| by_name[name].1.iter().flatten().count() > 1;
            let orders: Vec<_> =
                sides.iter().map(|side| side.map(|side| order(side, is_shared))).collect();
            let orders: Sides = orders.iter().map(Option::as_ref).collect();
            if orders_clash(&orders) {
                self.descend(Step::fixed("(order)"), &orders, sides);
            }
        }
        by_name.into_values().for_each(|(step, children)| self.descend(step, &children, sides));
    }

    /// Compares lists whose items have no key. Items that all sides share are skipped; in an
    /// ordered list, only the common prefix and suffix are. The remaining items are paired by their
    /// text if all are strings, and otherwise by position.
    fn anonymous(&mut self, sides: &Sides, ordered: bool) {
        let mut rests: Vec<Vec<_>> = sides
            .iter()
            .map(|side| side.map_or(&[][..], items).iter().enumerate().collect())
            .collect();
        let present: Vec<_> = (0..sides.len()).filter(|side| sides[*side].is_some()).collect();
        if ordered {
            for _both_ends in 0..2 {
                while let Some((_, last)) = rests[present[0]].last().copied()
                    && present.iter().all(|side| {
                        rests[*side].last().is_some_and(|(_, own)| own.digest == last.digest)
                    })
                {
                    rests.iter_mut().for_each(|rest| _ = rest.pop());
                }
                rests.iter_mut().for_each(|rest| rest.reverse());
            }
        } else {
            remove_common(&mut rests, &present);
        }
        let are_words = rests.iter().flatten().all(|(_, item)| item.node.as_str().is_some());
        let mut rows: IndexMap<(&str, usize), (Step, Sides)> = IndexMap::new();
        for (side, rest) in rests.iter().enumerate() {
            let mut seen: HashMap<&str, usize> = HashMap::new();
            for (index, item) in rest {
                let word = item.node.as_str().filter(|_| are_words);
                let step = word.map_or(Step::fixed(index.to_string()), |word| {
                    Step::named_by(word, &item.node)
                });
                let nth =
                    seen.entry(word.unwrap_or_default()).and_modify(|nth| *nth += 1).or_default();
                rows.entry((word.unwrap_or_default(), *nth))
                    .or_insert((step, vec![None; sides.len()]))
                    .1[side] = Some(item);
            }
        }
        rows.into_values().for_each(|(step, children)| self.descend(step, &children, sides));
    }
}

fn children<'m, 'a>(meaning: &'m Meaning<'a>) -> &'m [(Step, Meaning<'a>)] {
    if let MeaningForm::Named { children, .. } = &meaning.form { children } else { &[] }
}

fn items<'m, 'a>(meaning: &'m Meaning<'a>) -> &'m [Meaning<'a>] {
    if let MeaningForm::Anonymous { items, .. } = &meaning.form { items } else { &[] }
}

/// Returns the names of the list's shared items, in order, as a single value.
fn order<'a>(list: &Meaning, is_shared: impl Fn(&str) -> bool) -> Meaning<'a> {
    let shared = children(list).iter().filter(|(step, _)| is_shared(&step.name));
    let name = |(step, child): &(Step, Meaning)| {
        let origin = child.name.unwrap_or(&child.node).origin.clone();
        Node { value: Value::String(step.name.clone()), origin }
    };
    Meaning::made(Value::List(shared.map(name).collect()), &list.node.origin)
}

/// True if any two sides list their common names in different orders.
fn orders_clash(orders: &Sides) -> bool {
    let lists: Vec<_> = orders.iter().flatten().map(|order| order.node.items()).collect();
    let clash = |a: &[Node], b: &[Node]| {
        a != b
            && !a
                .iter()
                .filter(|name| b.contains(name))
                .eq(b.iter().filter(|name| a.contains(name)))
    };
    lists.iter().enumerate().any(|(index, a)| lists[..index].iter().any(|b| clash(a, b)))
}

/// Removes the items that all `present` sides have. A repeated item is removed as many times as it
/// occurs on every side.
fn remove_common(rests: &mut [Vec<(usize, &Meaning)>], present: &[usize]) {
    let count = |side: &usize| {
        let mut counts: HashMap<[u8; 32], usize> = HashMap::new();
        rests[*side].iter().for_each(|(_, item)| *counts.entry(item.digest).or_default() += 1);
        counts
    };
    let common = present.iter().map(count).reduce(|mut common, counts| {
        common.iter_mut().for_each(|(digest, least)| {
            *least = counts.get(digest).map_or(0, |count| *count.min(least))
        });
        common
    });
    for rest in rests {
        let mut left = common.clone().unwrap_or_default();
        rest.retain(|(_, item)| {
            left.get_mut(&item.digest).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        });
    }
}
