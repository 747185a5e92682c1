//! The entries of a map that is being read, in which a key may come again.

use foldhash::{HashMap, HashSet};

use crate::model::Node;

/// Up to this many, a search is quicker than a table.
const FEW: usize = 32;

#[derive(Default)]
pub struct MapEntries {
    pub list: Vec<(String, Node)>,
    /// Of those after the first few.
    positions: HashMap<String, usize>,
    /// The keys whose value came from a `<<`.
    merged: HashSet<String>,
}

impl MapEntries {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { list: Vec::with_capacity(capacity), ..Self::default() }
    }

    /// The value that was written under a key, rather than merged in.
    pub fn written(&self, key: &str) -> Option<&Node> {
        Some(&self.list[self.position(key)?].1).filter(|_| !self.merged.contains(key))
    }

    pub fn merge(&mut self, key: String, node: Node) {
        self.merged.insert(key.clone());
        self.put(self.position(&key), key, node);
    }

    /// For a key that has not been written before.
    pub fn write(&mut self, key: String, node: Node) {
        let replaces = !self.merged.is_empty() && self.merged.remove(&key);
        self.put(replaces.then(|| self.position(&key)).flatten(), key, node);
    }

    fn position(&self, key: &str) -> Option<usize> {
        let early = self.list.iter().take(FEW).position(|(own, _)| own == key);
        early.or_else(|| self.positions.get(key).copied())
    }

    fn put(&mut self, position: Option<usize>, key: String, node: Node) {
        if let Some(position) = position {
            self.list[position].1 = node;
            return;
        }
        if self.list.len() >= FEW {
            self.positions.insert(key.clone(), self.list.len());
        }
        self.list.push((key, node));
    }
}
