//! Removes what was applied earlier and is no longer rendered.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::change::{ApplyReport, ObjectEffect};
use super::kinds::{DEFINITION, Kinds, Live, needs};
use super::wanted::WantedObject;
use super::{Job, Kubectl, ownership};
use crate::diagnostic::{Diagnostic, Result};
use crate::kube::{ObjectId, object};

#[derive(Default)]
pub struct Leftovers<'a> {
    /// In the order to delete them.
    pub to_delete: Vec<(&'a ObjectId, &'a Json)>,
    /// They stay in their inventories, to go when that is asked for.
    pub kept: BTreeSet<&'a ObjectId>,
}

impl<'a> Leftovers<'a> {
    /// Of the `live` objects, those that no addon claims any longer are left over.
    pub fn sort(
        job: &Job,
        live: &'a Live,
        claimed: &BTreeSet<&ObjectId>,
        deletable_data: &BTreeSet<&ObjectId>,
        report: &mut ApplyReport,
    ) -> Self {
        let mut leftovers = Self::default();
        for (id, object) in live.iter().filter(|(id, _)| !claimed.contains(id)) {
            let is_data = object::holds_data(&id.kind)
                || id.kind == DEFINITION
                || ownership::is_filled_by_others(object);
            let reason = match claimed.iter().find(|other| needs(other, object)) {
                _ if !ownership::is_ours(object) => {
                    report.notes.push(format!("{id} stays: kubekiln did not make it"));
                    continue;
                }
                Some(other) => format!("{other} needs it"),
                None if is_data && !deletable_data.contains(id) => {
                    "it goes only with `--delete-data`".into()
                }
                None => {
                    leftovers.to_delete.push((id, object));
                    continue;
                }
            };
            report.notes.push(format!("{id} stays: {reason}"));
            leftovers.kept.insert(id);
        }
        leftovers.to_delete.sort_by_cached_key(|(_, object)| std::cmp::Reverse(job.rank(object)));
        leftovers
    }

    /// A Deployment that serves stays until those of the addon that replaces it serve too.
    pub fn await_successors(
        &self,
        kubectl: &Kubectl,
        replaced: &BTreeSet<ObjectId>,
        successors: &[&WantedObject],
    ) -> Result<()> {
        let is_deployment = |id: &ObjectId| id.kind == "Deployment" && id.group == "apps";
        let serves = |live: &Json| live["status"]["availableReplicas"].as_u64() > Some(0);
        let is_needed = |(id, live): &&(&ObjectId, &Json)| {
            is_deployment(id) && replaced.contains(id) && serves(live)
        };
        let Some((old, _)) = self.to_delete.iter().find(is_needed) else { return Ok(()) };
        let new = successors.iter().filter(|it| is_deployment(&it.id));
        let pending = kubectl.await_all(
            &Vec::from_iter(new.map(|it| &it.object)),
            |live| live["spec"]["replicas"] != 0 && !serves(live),
            |id| format!("{id} to serve, before {old} goes"),
        )?;
        let Some((id, _)) = pending else { return Ok(()) };
        Diagnostic::error(format!("{id} has no ready pod yet, so {old} stays"))
            .hint("see why with `kubectl describe`, and run this again; if the two cannot run side by side, delete the old one")
            .into()
    }

    pub fn delete(&self, kubectl: &Kubectl, job: &Job, report: &mut ApplyReport) -> Result<()> {
        // A custom resource may need its controller in order to go.
        let is_awaited = |object: &Json| job.rank(object) >= object::CUSTOM_RANK;
        // Anew, since a definition may just have stopped serving a version.
        let is_real = !job.dry_run && !self.to_delete.is_empty();
        let kinds = if is_real { Kinds::discover(kubectl)? } else { Kinds::default() };
        for run in self.to_delete.chunk_by(|(_, a), (_, b)| is_awaited(a) == is_awaited(b)) {
            if is_real {
                kubectl
                    .delete(&kinds.stubs(run.iter().map(|(id, _)| *id)), is_awaited(run[0].1))?;
            }
            report.changes.extend(run.iter().map(|(id, _)| ((*id).clone(), ObjectEffect::Removed)));
        }
        Ok(())
    }
}
