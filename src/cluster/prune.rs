//! Deletes the objects that an earlier apply created and that are no longer rendered. This runs
//! only after all rendered objects have been accepted.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::change::{ApplyReport, ObjectEffect};
use super::kinds::{DEFINITION, Kinds, needs, text};
use super::request::ApiRequest;
use super::view::{ClusterView, Live};
use super::wanted::WantedObject;
use super::{Job, ownership};
use crate::diagnostic::{Diagnostic, Result};
use crate::kube::{ObjectId, object};

/// The live objects that no addon renders any longer.
#[derive(Default)]
pub struct Leftovers<'a> {
    /// The objects to delete, in deletion order.
    pub to_delete: Vec<(&'a ObjectId, &'a Json)>,
    /// The objects that are kept because they hold data or another object needs them. They stay in
    /// their inventories, so that a later apply can delete them.
    pub kept: BTreeSet<&'a ObjectId>,
}

impl<'a> Leftovers<'a> {
    /// Finds the `live` objects that are not `claimed` by any addon, and decides which to delete.
    pub fn classify(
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
                || object["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep"
                || ownership::is_filled_by_others(object);
            let reason = match claimed.iter().find(|other| needs(other, object)) {
                _ if !ownership::is_ours(object) => {
                    report.notes.push(format!("{id} stays: kubekiln did not create it"));
                    continue;
                }
                Some(other) => format!("{other} needs it"),
                None if is_data && !deletable_data.contains(id) => {
                    "it may hold data, so only `--delete-data` removes it".into()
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

    /// If an available Deployment of a replaced addon is about to be deleted, waits until the new
    /// addon's Deployments are available too.
    pub fn await_successors(
        &self,
        view: &mut ClusterView,
        replaced: &BTreeSet<ObjectId>,
        successors: &[&WantedObject],
    ) -> Result<()> {
        let is_deployment = |id: &ObjectId| id.kind == "Deployment" && id.group == "apps";
        let is_available = |live: &Json| live["status"]["availableReplicas"].as_u64() > Some(0);
        let is_needed = |(id, live): &&(&ObjectId, &Json)| {
            is_deployment(id) && replaced.contains(id) && is_available(live)
        };
        let Some((old, _)) = self.to_delete.iter().find(is_needed) else { return Ok(()) };
        let new = successors.iter().filter(|it| is_deployment(&it.id));
        let pending = view.await_all(
            &Vec::from_iter(new.map(|it| it.address())),
            |live| live["spec"]["replicas"] != 0 && !is_available(live),
            |id| format!("{id} to become available before removing {old}"),
        );
        let Some(id) = pending.first() else { return Ok(()) };
        Diagnostic::error(format!("{id} has no ready pod yet, so {old} stays"))
            .notes(super::ready::pod_problems(view, view.object(id)))
            .hint("fix the cause, and run this again; if the two cannot run side by side, delete the old one")
            .into()
    }

    pub fn delete(
        &self,
        view: &mut ClusterView,
        job: &Job,
        report: &mut ApplyReport,
    ) -> Result<()> {
        // Discover the kinds again, because a CRD may just have stopped serving a version.
        if !job.dry_run && !self.to_delete.is_empty() {
            view.kinds = Kinds::discover(view.client)?;
        }
        for run in self.to_delete.chunk_by(|(_, a), (_, b)| job.rank(a) == job.rank(b)) {
            if !job.dry_run {
                // Wait for custom resources to disappear, because their finalizers may need a
                // controller that is deleted next.
                delete_all(view, run, job.rank(run[0].1) >= object::CUSTOM_RANK)?;
            }
            report.changes.extend(run.iter().map(|(id, _)| ((*id).clone(), ObjectEffect::Removed)));
        }
        Ok(())
    }
}

fn delete_all(view: &mut ClusterView, objects: &[(&ObjectId, &Json)], wait: bool) -> Result<()> {
    let addresses = Vec::from_iter(objects.iter().map(|(id, it)| (*id, text(&it["apiVersion"]))));
    let (mut asked, mut requests) = (Vec::new(), Vec::new());
    for &(id, version) in &addresses {
        if let Some(path) =
            view.kinds.versions(id, version).first().and_then(|it| view.kinds.path(id, it))
        {
            asked.push(id);
            requests.push(ApiRequest::delete(&path));
        }
    }
    for (id, answer) in asked.into_iter().zip(view.client.send_all(&requests)) {
        if let Some(failure) = answer.err().filter(|it| !it.is_missing()) {
            return failure.cannot(&format!("remove {id}")).into();
        }
    }
    let awaited = if wait { addresses.as_slice() } else { &[] };
    let left = view.await_all(awaited, |live| !live.is_null(), |id| format!("{id} to go"));
    let Some(id) = left.first() else { return Ok(()) };
    Diagnostic::error(format!("{id} did not go in time"))
        .notes([format!("its finalizers are {}", view.object(id)["metadata"]["finalizers"])])
        .hint("check that its controller runs; `--timeout` waits longer")
        .into()
}
