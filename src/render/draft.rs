//! Holds a template's output while `FileRenderer` applies patches and extra flags to it.

use std::collections::HashMap;

use super::rendering::Removal;
use super::targeted::TargetOutcome;
use crate::diagnostic::{Diagnostics, Place, Result};
use crate::kube::patch::Miss;
use crate::model::{Node, Origin, Reads};

#[derive(Default)]
pub struct FileDraft {
    pub objects: Vec<Node>,
    /// The file's text. It is `None` when the text has to be generated from `objects`.
    pub text: Option<String>,
    pub command: Option<Node>,
    pub reads: Reads,
    pub secrets: Reads,
    pub removals: Vec<Removal>,
    pub misses: Vec<Miss>,
    /// What each patch with a `target` found.
    pub target_outcomes: Vec<TargetOutcome>,
    pub warnings: Diagnostics,
}

impl FileDraft {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.text.as_ref().is_none_or(|text| text.trim().is_empty())
    }

    /// Applies `change` to the objects, and records each node that it removes. A removed node has
    /// no origin left, so the record is the only way to trace the removal to `by`.
    pub fn change(
        &mut self,
        by: Origin,
        change: impl FnOnce(&mut Vec<Node>) -> Result<()>,
    ) -> Result<()> {
        let before = self.count_nodes();
        change(&mut self.objects)?;
        let after = self.count_nodes();
        let gone = before.into_iter().filter(|(node, count)| after.get(node) < Some(count));
        self.removals.extend(gone.map(|((place, text), _)| Removal {
            place,
            text,
            by: by.clone(),
        }));
        self.text = None;
        Ok(())
    }

    /// Counts the nodes, grouped by place and text.
    fn count_nodes(&mut self) -> HashMap<(Place, Option<String>), usize> {
        let mut counts = HashMap::new();
        for object in &mut self.objects {
            object.walk_mut(&mut |node| {
                *counts
                    .entry((node.origin.place.clone(), node.as_str().map(str::to_owned)))
                    .or_default() += 1
            });
        }
        counts
    }
}
