//! Collects the entries of a YAML map for `Typing`. It finds duplicate keys, and lets explicit keys
//! override the keys that `<<` merges in.

use foldhash::{HashMap, HashSet};

use crate::model::Node;

/// Up to this many entries, a linear search is faster than a hash table.
const LINEAR_SEARCH_LIMIT: usize = 32;

#[derive(Default)]
pub struct MapEntries {
    pub list: Vec<(String, Node)>,
    /// The index in `list` of each key after the first `LINEAR_SEARCH_LIMIT`.
    positions: HashMap<String, usize>,
    /// The keys whose value came from a `<<`.
    merged: HashSet<String>,
}

impl MapEntries {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { list: Vec::with_capacity(capacity), ..Self::default() }
    }

    /// The value that was written explicitly for `key`, rather than merged in by `<<`.
    pub fn written(&self, key: &str) -> Option<&Node> {
        Some(&self.list[self.position(key)?].1).filter(|_| !self.merged.contains(key))
    }

    pub fn merge(&mut self, key: String, node: Node) {
        self.merged.insert(key.clone());
        self.put(self.position(&key), key, node);
    }

    /// Adds an explicit entry, which replaces a merged one. The key must not have been written
    /// explicitly before.
    pub fn write(&mut self, key: String, node: Node) {
        let replaces = !self.merged.is_empty() && self.merged.remove(&key);
        self.put(replaces.then(|| self.position(&key)).flatten(), key, node);
    }

    fn position(&self, key: &str) -> Option<usize> {
        let early = self.list.iter().take(LINEAR_SEARCH_LIMIT).position(|(own, _)| own == key);
        early.or_else(|| self.positions.get(key).copied())
    }

    fn put(&mut self, position: Option<usize>, key: String, node: Node) {
        if let Some(position) = position {
            self.list[position].1 = node;
            return;
        }
        if self.list.len() >= LINEAR_SEARCH_LIMIT {
            self.positions.insert(key.clone(), self.list.len());
        }
        self.list.push((key, node));
    }
}
