//! The rendered object: a tree whose every node knows where it came from.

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

/// Nodes are equal when their values are, wherever they came from.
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

    /// The items of a list; none for anything else.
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

    /// The entries of a map; none for anything else.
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

    /// The value under a key, which is added, as is the map itself, if it is missing.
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

    /// As [`Self::entry`], along a path of keys.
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

    /// On its way through JSON, `1.0` becomes an integer too.
    pub fn as_integer(&self) -> Option<i128> {
        match self.value {
            Value::Integer(integer) => Some(integer),
            Value::Float(float) if float.fract() == 0.0 => Some(float as i128),
            _ => None,
        }
    }

    /// A string, or a number as text.
    pub fn scalar_text(&self) -> Option<String> {
        match &self.value {
            Value::String(text) => Some(text.clone()),
            Value::Integer(integer) => Some(integer.to_string()),
            Value::Float(float) => Some(float.to_string()),
            _ => None,
        }
    }

    /// Null, or a string, a list or a map with nothing in it.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// Calls `visit` on this node and on all below it.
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
