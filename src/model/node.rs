//! Defines [`Node`], a YAML value that remembers its origin. Rendering builds trees of nodes, and
//! patches, checks and diffs work on those trees.

use super::Origin;

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i128),
    Float(f64),
    String(String),
    List(Vec<Node>),
    /// Keys are unique, and keep the order in which they were written.
    Map(Vec<(String, Node)>),
}

/// Equality compares values only, and ignores origins.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Node {
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list. Empty if the node is not a list.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Node>> {
        match &mut self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a map. Empty if the node is not a map.
    pub fn entries(&self) -> &[(String, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let Value::Map(entries) = &mut self.value else { return None };
        entries.iter_mut().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// Returns the value of `key`, and inserts a null value if the key is missing. A null node
    /// first becomes an empty map. Returns `None` for any other node that is not a map.
    pub fn entry(&mut self, key: &str) -> Option<&mut Node> {
        if self.value == Value::Null {
            self.value = Value::Map(Vec::new());
        }
        let (is_missing, origin) = (self.get(key).is_none(), self.origin.clone());
        if let (true, Value::Map(entries)) = (is_missing, &mut self.value) {
            entries.push((key.to_owned(), Node { value: Value::Null, origin }));
        }
        self.get_mut(key)
    }

    /// Calls [`Self::entry`] for each key of `path`, which creates any missing maps on the way.
    pub fn entry_at(&mut self, path: &[&str]) -> Option<&mut Node> {
        path.iter().try_fold(self, |node, key| node.entry(key))
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let Value::Map(entries) = &mut self.value else { return None };
        let position = entries.iter().position(|(name, _)| name == key)?;
        Some(entries.remove(position).1)
    }

    /// The node at a path of keys.
    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn text_at(&self, path: &[&str]) -> Option<&str> {
        self.at(path)?.as_str()
    }

    pub fn is_true_at(&self, path: &[&str]) -> bool {
        self.at(path).is_some_and(|node| node.value == Value::Boolean(true))
    }

    pub fn items_at(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The value as an integer. A float such as `1.0` counts too, because it becomes an integer
    /// when the object is converted to JSON.
    pub fn as_integer(&self) -> Option<i128> {
        match self.value {
            Value::Integer(integer) => Some(integer),
            Value::Float(float) if float.fract() == 0.0 => Some(float as i128),
            _ => None,
        }
    }

    /// The text of a string or a number.
    pub fn scalar_text(&self) -> Option<String> {
        match &self.value {
            Value::String(text) => Some(text.clone()),
            Value::Integer(integer) => Some(integer.to_string()),
            Value::Float(float) => Some(float.to_string()),
            _ => None,
        }
    }

    /// True for null, and for an empty string, list or map.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// Calls `visit` on this node and then on all of its descendants.
    pub fn walk(&self, visit: &mut impl FnMut(&Node)) {
        visit(self);
        let values = self.entries().iter().map(|(_, value)| value);
        values.chain(self.items()).for_each(|child| child.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        visit(self);
        match &mut self.value {
            Value::List(items) => items.iter_mut().for_each(|item| item.walk_mut(visit)),
            Value::Map(entries) => entries.iter_mut().for_each(|(_, node)| node.walk_mut(visit)),
            _ => {}
        }
    }
}
