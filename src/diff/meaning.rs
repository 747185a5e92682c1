//! Normalises an object into a `Meaning`, the tree that `walk` compares. A `Meaning` ignores what
//! Kubernetes ignores: key order, YAML notation, defaults, and the order of lists that are sets.

use std::borrow::Cow;
use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::command_line;
use crate::catalog::Defaults;
use crate::format::yaml::flow;
use crate::kube::flags::FlagRules;
use crate::kube::{ListMerge, Schema, Shape, image, object, quantity};
use crate::model::{Node, Origin, Value};

/// A YAML node in normalised form.
pub struct Meaning<'a> {
    pub node: Cow<'a, Node>,
    pub form: MeaningForm<'a>,
    /// A hash of the normalised value. Two nodes mean the same exactly when their digests are
    /// equal.
    pub digest: [u8; 32],
    /// For an item of a keyed list, the value of its key field. The origin of that field helps to
    /// explain why the item is present.
    pub name: Option<&'a Node>,
    /// True for a field that has the value it would get if it were absent. Such a field is not part
    /// of its parent's digest.
    pub is_default: bool,
}

pub enum MeaningForm<'a> {
    Leaf,
    /// The entries of a map, or list items that are matched by a key.
    Named {
        children: Vec<(Step, Meaning<'a>)>,
        ordered: bool,
    },
    /// List items that have no key.
    Anonymous {
        items: Vec<Meaning<'a>>,
        ordered: bool,
    },
}

/// One component of the path to a value: a map key, or the name or index of a list item.
#[derive(Clone)]
pub struct Step {
    pub name: String,
    /// True for a list item, which a path shows in square brackets.
    pub is_item: bool,
    pub secret: bool,
    /// True if a program or a schema defines the name. Any other name is user data, and may be
    /// secret.
    pub fixed: bool,
}

impl Step {
    pub fn fixed(name: impl Into<String>) -> Self {
        Self { name: name.into(), is_item: true, secret: false, fixed: true }
    }

    /// Creates the step for a list item whose name is the value of `node`.
    pub fn named_by(name: impl Into<String>, node: &Node) -> Self {
        Self { secret: node.origin.secret, fixed: false, ..Self::fixed(name) }
    }
}

impl<'a> Meaning<'a> {
    pub fn leaf(node: Cow<'a, Node>, canonical: &str) -> Self {
        // Most values are short enough to be their own digest, followed by their length.
        let mut digest = [0; 32];
        match canonical.len() {
            length @ ..32 => {
                digest[..length].copy_from_slice(canonical.as_bytes());
                digest[31] = length as u8;
            }
            _ => digest = Sha256::digest(canonical).into(),
        }
        Self { node, form: MeaningForm::Leaf, digest, name: None, is_default: false }
    }

    /// Creates a leaf for a synthetic value that is not written in any object, such as a list's
    /// order.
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
                let written = children.iter().filter(|(_, child)| !child.is_default);
                (
                    tag,
                    written.map(|(step, child)| (&step.name[..], child.digest)).collect(),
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
        Self {
            node: Cow::Borrowed(node),
            digest: hash.finalize().into(),
            form,
            name: None,
            is_default: false,
        }
    }
}

/// Builds the `Meaning` of an object, using the Kubernetes schema and the catalog's flag rules.
pub struct Interpreter<'a> {
    pub schema: &'a Schema,
    pub flags: &'a FlagRules,
    /// `None` where a default differs from an absent value.
    pub defaults: Option<&'a Defaults>,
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
                    let field = self.field(shape, key, child)?;
                    let is_default = self.is_default(node, shape, key, &field);
                    Some((step, Meaning { is_default, ..field }))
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

    /// Whether `field`, which is at `key` in `parent`, has the value that it would get if absent.
    fn is_default(&self, parent: &Node, shape: Shape, key: &str, field: &Meaning) -> bool {
        let (Shape::Object { name, .. }, Some(defaults)) = (shape, self.defaults) else {
            return false;
        };
        match (name, key, &field.form) {
            // These two defaults depend on another field.
            ("Container", "imagePullPolicy", _) => {
                let image = parent.text_at(&["image"]).unwrap_or_default();
                let is_always = image::is_always_pulled(image, None);
                field.node.as_str() == Some(if is_always { "Always" } else { "IfNotPresent" })
            }
            ("ServicePort", "targetPort", _) => parent.get("port") == Some(&field.node),
            (_, _, MeaningForm::Named { children, .. }) => {
                children.iter().all(|(_, child)| child.is_default)
                    && matches!(defaults.of_field(name, key), Some(Value::Map(_)))
            }
            _ => defaults.of_field(name, key) == Some(&field.node.value),
        }
    }

    /// Returns `None` for a null or empty field that Kubernetes treats as absent.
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
        let list =
            Meaning::branch(node, MeaningForm::Anonymous { items: items.collect(), ordered });
        // An ordered list of scalars is easier to read as one value than item by item.
        if is_flat && ordered { Meaning { form: MeaningForm::Leaf, ..list } } else { list }
    }
}

/// Names each list item by its `key` field. A second item with the same name becomes `NAME #2`.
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

/// Returns an `(order)` entry that lists the `env` variables which refer to a later variable. Order
/// matters in `env` only for such references: `$(B)` is expanded only if B is defined earlier.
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

/// Returns a scalar as text that is the same for equal values, such as the quantities `1000m` and
/// `1`.
fn canonical(node: &Node, shape: Shape) -> String {
    let text = match node.value {
        // No other kind of value starts with a quote.
        Value::String(ref text) => ["\"", text].concat(),
        // Kubernetes converts YAML to JSON, in which `1.0` and `1` are the same number.
        Value::Float(float) if float.fract() == 0.0 => format!("{float:.0}"),
        _ => flow(node),
    };
    if shape != Shape::Quantity {
        return text;
    }
    let amount = quantity::amount(node.as_str().unwrap_or(&text));
    amount.map_or(text, |amount| format!("{amount} billionths"))
}
