//! An object as Kubernetes understands it: without its key order, its spelling, or the order of
//! lists in which order means nothing.

use std::borrow::Cow;
use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::command_line;
use crate::format::yaml::flow;
use crate::kube::flags::FlagRules;
use crate::kube::{ListMerge, Schema, Shape, object, quantity};
use crate::model::{Node, Origin, Value};

pub struct Meaning<'a> {
    pub node: Cow<'a, Node>,
    pub form: MeaningForm<'a>,
    /// Equal exactly when the meanings are.
    pub digest: [u8; 32],
    /// The field that names an item of a list, which has a share in its being there.
    pub name: Option<&'a Node>,
}

pub enum MeaningForm<'a> {
    Leaf,
    /// The entries of a map, or items that match by a key.
    Named {
        children: Vec<(Step, Meaning<'a>)>,
        ordered: bool,
    },
    /// Items that have no key.
    Anonymous {
        items: Vec<Meaning<'a>>,
        ordered: bool,
    },
}

#[derive(Clone)]
pub struct Step {
    pub name: String,
    pub is_item: bool,
    pub secret: bool,
    /// Whether the name is one that a program defines, rather than a user's data.
    pub fixed: bool,
}

impl Step {
    pub fn fixed(name: impl Into<String>) -> Self {
        Self { name: name.into(), is_item: true, secret: false, fixed: true }
    }

    /// An item that is named by the value of `node`.
    pub fn named_by(name: impl Into<String>, node: &Node) -> Self {
        Self { secret: node.origin.secret, fixed: false, ..Self::fixed(name) }
    }
}

impl<'a> Meaning<'a> {
    pub fn leaf(node: Cow<'a, Node>, canonical: &str) -> Self {
        Self { node, form: MeaningForm::Leaf, digest: Sha256::digest(canonical).into(), name: None }
    }

    /// A value that no object spells out, such as the order of a list.
    pub fn made(value: Value, origin: &Origin) -> Self {
        let node = Node { value, origin: origin.clone() };
        let canonical = flow(&node);
        Self::leaf(Cow::Owned(node), &canonical)
    }

    pub fn branch(node: &'a Node, form: MeaningForm<'a>) -> Self {
        let (tag, mut parts, ordered): (u8, Vec<(&str, _)>, _) = match &form {
            MeaningForm::Leaf => (0, Vec::new(), true),
            MeaningForm::Named { children, ordered } => {
                let tag = if matches!(node.value, Value::Map(_)) { 1 } else { 2 };
                (
                    tag,
                    children.iter().map(|(step, child)| (&step.name[..], child.digest)).collect(),
                    *ordered,
                )
            }
            MeaningForm::Anonymous { items, ordered } => {
                (3, items.iter().map(|item| ("", item.digest)).collect(), *ordered)
            }
        };
        if !ordered {
            parts.sort_unstable();
        }
        let mut hash = Sha256::new_with_prefix([0xff, tag]);
        for (name, digest) in parts {
            [&name.len().to_le_bytes()[..], name.as_bytes(), &digest]
                .iter()
                .for_each(|part| hash.update(part));
        }
        Self { node: Cow::Borrowed(node), digest: hash.finalize().into(), form, name: None }
    }
}

pub struct Interpreter<'a> {
    pub schema: &'a Schema,
    pub flags: &'a FlagRules,
}

impl<'s> Interpreter<'s> {
    pub fn object<'a>(&self, node: &'a Node) -> Meaning<'a> {
        self.meaning(node, self.schema.kind(object::api_version(node), object::kind(node)))
    }

    fn meaning<'a>(&self, node: &'a Node, shape: Shape<'s>) -> Meaning<'a> {
        match &node.value {
            Value::Map(entries) => {
                let child = |(key, child): &'a (String, Node)| {
                    let (secret, fixed) =
                        (child.origin.secret_key, matches!(shape, Shape::Object { .. }));
                    let step = Step { name: key.clone(), is_item: false, secret, fixed };
                    Some((step, self.field(shape, key, child)?))
                };
                Meaning::branch(
                    node,
                    MeaningForm::Named {
                        children: entries.iter().filter_map(child).collect(),
                        ordered: false,
                    },
                )
            }
            Value::List(_) => self.list(node, shape, ""),
            _ => Meaning::leaf(Cow::Borrowed(node), &canonical(node, shape)),
        }
    }

    /// None for a field that Kubernetes reads as if it were not there.
    fn field<'a>(&self, parent: Shape<'s>, key: &str, node: &'a Node) -> Option<Meaning<'a>> {
        let shape = self.schema.field(parent, key);
        match (&node.value, shape) {
            (Value::Null, _) if shape != Shape::Any && !matches!(parent, Shape::Map(_)) => None,
            (Value::List(items), Shape::List(..)) if items.is_empty() => None,
            (Value::Map(entries), Shape::Map(_)) if entries.is_empty() => None,
            (Value::List(_), _) if object::is_command_line(parent, key) => {
                Some(command_line::meaning(node, self.flags))
            }
            (Value::List(_), _) => Some(self.list(node, shape, key)),
            _ => Some(self.meaning(node, shape)),
        }
    }

    fn list<'a>(&self, node: &'a Node, shape: Shape<'s>, field: &str) -> Meaning<'a> {
        let items = node.items().iter().map(|item| self.meaning(item, self.schema.item(shape)));
        let ordered = object::order_matters(shape, field);
        let key = match shape {
            Shape::List(_, ListMerge::ByKey(key)) => key,
            _ => "name",
        };
        let is_keyed = node.items().iter().all(|item| item.get(key).is_some());
        if is_keyed && !node.items().is_empty() {
            let mut children = named(node.items(), items, key);
            children.extend(if field == "env" { forward_references(node) } else { None });
            return Meaning::branch(node, MeaningForm::Named { children, ordered });
        }
        let is_flat =
            node.items().iter().all(|item| !matches!(item.value, Value::List(_) | Value::Map(_)));
        let whole =
            Meaning::branch(node, MeaningForm::Anonymous { items: items.collect(), ordered });
        // A short list of words reads best whole.
        if is_flat && ordered { Meaning { form: MeaningForm::Leaf, ..whole } } else { whole }
    }
}

/// Names each item by its key; a second item of one name is `NAME #2`.
fn named<'a>(
    nodes: &'a [Node],
    items: impl Iterator<Item = Meaning<'a>>,
    key: &str,
) -> Vec<(Step, Meaning<'a>)> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let name = |(node, item): (&'a Node, Meaning<'a>)| {
        let named_by = node.get(key)?;
        let mut name = named_by.as_str().map_or_else(|| flow(named_by), str::to_owned);
        if let Some(protocol) = object::port_protocol(node, key) {
            name = format!("{name}/{protocol}");
        }
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let name = if *count > 1 { format!("{name} #{count}") } else { name };
        let step = Step::named_by(name, named_by);
        Some((step, Meaning { name: Some(named_by), ..item }))
    };
    nodes.iter().zip(items).filter_map(name).collect()
}

/// The one way in which the order of variables matters: `$(B)` expands only after B.
fn forward_references<'a>(env: &Node) -> Option<(Step, Meaning<'a>)> {
    let mut unexpanded = Vec::new();
    for (index, variable) in env.items().iter().enumerate() {
        let Some(value) = variable.text_at(&["value"]).filter(|value| value.contains("$(")) else {
            continue;
        };
        let later = env.items()[index + 1..].iter().filter_map(|later| later.get("name"));
        for later in later
            .filter(|name| value.contains(&format!("$({})", name.as_str().unwrap_or_default())))
        {
            let text = format!("{} before {}", variable.text_at(&["name"])?, later.as_str()?);
            unexpanded.push(Node { value: Value::String(text), origin: later.origin.clone() });
        }
    }
    unexpanded.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
    (!unexpanded.is_empty())
        .then(|| (Step::fixed("(order)"), Meaning::made(Value::List(unexpanded), &env.origin)))
}

fn canonical(node: &Node, shape: Shape) -> String {
    let text = match node.value {
        // Kubernetes goes through JSON, which has one kind of number.
        Value::Float(float) if float.fract() == 0.0 => format!("{float:.0}"),
        _ => flow(node),
    };
    let amount =
        quantity::amount(node.as_str().unwrap_or(&text)).filter(|_| shape == Shape::Quantity);
    amount.map_or(text, |amount| format!("{amount} billionths"))
}
