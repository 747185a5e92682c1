//! Sends the rendered objects to the cluster with server-side apply, in dependency order. The
//! effect on each object goes into the `ApplyReport`.

use serde_json::Value as Json;

use super::change::{ApplyReport, ObjectEffect};
use super::kinds::{DEFINITION, Live, NAMESPACE, needs, stub, text};
use super::kubectl::{IMMUTABLE_FIELD_ERRORS, mentions};
use super::ownership::{self, OwnershipClaim};
use super::wanted::WantedObject;
use super::{Job, Kubectl};
use crate::diagnostic::{Diagnostic, Result};
use crate::kube::ObjectId;

pub struct Sender<'a> {
    pub kubectl: &'a Kubectl,
    pub job: &'a Job<'a>,
    pub live: &'a Live,
}

impl Sender<'_> {
    /// Applies `wanted`. Namespaces and CRDs go first, because the other objects may need them.
    pub fn send(&self, wanted: &[WantedObject], report: &mut ApplyReport) -> Result<()> {
        let (first, rest): (Vec<_>, Vec<_>) =
            wanted.iter().partition(|it| matches!(it.id.kind.as_str(), NAMESPACE | DEFINITION));
        self.stage(&first, &[], report)?;
        let mut not_yet_applied = Vec::new();
        if self.job.dry_run {
            let is_pending =
                |it: &&WantedObject| match report.changes.iter().find(|(id, _)| *id == it.id) {
                    Some((_, ObjectEffect::Created)) => true,
                    Some((id, effect)) => {
                        id.kind == DEFINITION && *effect != ObjectEffect::Unchanged
                    }
                    None => false,
                };
            not_yet_applied.extend(first.into_iter().filter(is_pending).map(|it| &it.object));
        } else {
            let definitions = first.into_iter().filter(|it| it.id.kind == DEFINITION);
            self.await_definitions(&stubs(definitions))?;
        }
        self.stage(&rest, &not_yet_applied, report)
    }

    /// Returns the objects in `wanted` that an apply would change, according to a server-side dry
    /// run.
    pub fn would_change<'w>(
        &self,
        wanted: &[&'w WantedObject<'w>],
    ) -> Result<Vec<&'w WantedObject<'w>>> {
        let before = self.kubectl.get(&stubs(wanted.iter().copied()))?;
        let objects: Vec<_> = wanted.iter().map(|it| ownership::marked(&it.object)).collect();
        let after = self.kubectl.apply(&objects, true, true)?;
        let changes = |it: &&WantedObject| {
            let both = before.get(&it.id).zip(after.get(&it.id));
            both.is_some_and(|(old, new)| {
                ObjectEffect::between(old, new) != ObjectEffect::Unchanged
            })
        };
        Ok(wanted.iter().copied().filter(changes).collect())
    }

    /// Dry-runs the adoption of the foreign objects, and fails if one differs in an immutable
    /// field. Other errors are ignored, because they may come from fields that the adoption will
    /// drop.
    pub fn try_adopting(&self, wanted: &[WantedObject]) -> Result<()> {
        let foreign = wanted.iter().filter(|it| self.claim(it) == OwnershipClaim::Foreign);
        match self.kubectl.apply(&Vec::from_iter(foreign.map(|it| it.object.clone())), true, true) {
            Err(failure)
                if IMMUTABLE_FIELD_ERRORS.iter().any(|words| mentions(&failure, words)) =>
            {
                Err(failure)
            }
            _ => Ok(()),
        }
    }

    pub fn claim(&self, wanted: &WantedObject) -> OwnershipClaim {
        ownership::claim(&wanted.object, self.live.get(&wanted.id))
    }

    fn await_definitions(&self, definitions: &[Json]) -> Result<()> {
        let conditions =
            |live: &Json| live["status"]["conditions"].as_array().cloned().unwrap_or_default();
        let is_established = |it: &Json| it["type"] == "Established" && it["status"] == "True";
        let pending = self.kubectl.await_all(
            definitions,
            |live| !conditions(live).iter().any(is_established),
            ObjectId::to_string,
        )?;
        let Some((id, live)) = pending else { return Ok(()) };
        Diagnostic::error(format!("{id} was not established in time"))
            .notes(conditions(&live).iter().map(|it| text(&it["message"]).to_owned()))
            .hint("if its names are taken, rename it or remove the other; `--timeout` waits longer")
            .into()
    }

    /// Applies one group of objects and reports the effect on each. A dry run cannot send objects
    /// that need a Namespace or CRD in `not_yet_applied`, or that must be adopted first, so their
    /// effect is predicted.
    fn stage(
        &self,
        wanted: &[&WantedObject],
        not_yet_applied: &[&Json],
        report: &mut ApplyReport,
    ) -> Result<()> {
        let is_sent = |it: &&WantedObject| match self.claim(it) {
            OwnershipClaim::Leave => false,
            OwnershipClaim::Foreign if self.job.dry_run => false,
            // Admission looks up a new pod's service account, which a dry run may not have created.
            _ if self.job.dry_run && it.id.kind == "Pod" => self.live.contains_key(&it.id),
            _ => !not_yet_applied.iter().any(|other| needs(&it.id, other)),
        };
        let sent: Vec<_> = wanted.iter().copied().filter(is_sent).collect();
        // Objects can only be compared in the same API version, so fetch these in the rendered one.
        let has_other_version = |it: &&WantedObject| {
            self.live.get(&it.id).is_some_and(|live| live["apiVersion"] != it.object["apiVersion"])
        };
        let converted = self.kubectl.get(&stubs(sent.iter().copied().filter(has_other_version)))?;
        let (after, outcome) = match self.write(&sent) {
            Ok(after) => (after, Ok(())),
            Err(failure) if self.job.dry_run => return Err(failure),
            // kubectl continues after a rejected object, so find out which objects were applied.
            Err(failure) => (self.kubectl.get_best_effort(&stubs(sent.into_iter())), Err(failure)),
        };
        for it in wanted {
            let old = converted.get(&it.id).or(self.live.get(&it.id));
            let effect = match (self.claim(it), old, after.get(&it.id)) {
                (_, _, None) if outcome.is_err() => continue,
                (_, None, _) => ObjectEffect::Created,
                (OwnershipClaim::Leave, ..) => ObjectEffect::Unchanged,
                (OwnershipClaim::Foreign, _, Some(new)) if !ownership::is_ours(new) => continue,
                (OwnershipClaim::Foreign, ..) => ObjectEffect::Adopted,
                (_, Some(old), Some(new)) => ObjectEffect::between(old, new),
                (_, Some(old), None) => ObjectEffect::predicted(old, &it.object),
            };
            if old.is_some_and(|old| !old["metadata"]["deletionTimestamp"].is_null()) {
                report
                    .notes
                    .push(format!("{} is being deleted; apply again once it has gone", it.id));
            }
            report.changes.push((it.id.clone(), effect));
        }
        outcome
    }

    fn write(&self, wanted: &[&WantedObject]) -> Result<Live> {
        let foreign =
            || wanted.iter().copied().filter(|it| self.claim(it) == OwnershipClaim::Foreign);
        // Fetch the objects again, because the server rejects a stale `resourceVersion`.
        let theirs = self.kubectl.get(&stubs(foreign()))?;
        let hand_over =
            |it: &WantedObject| Some(ownership::handed_over(theirs.get(&it.id)?, &it.object));
        self.kubectl.call(&["replace"], &Vec::from_iter(foreign().filter_map(hand_over)))?;

        let is_shared = |it: &WantedObject| self.claim(it) == OwnershipClaim::Share;
        let mut after = Live::new();
        for run in wanted.chunk_by(|one, other| is_shared(one) == is_shared(other)) {
            let object = |it: &&WantedObject| match is_shared(it) {
                true => it.object.clone(),
                false => ownership::marked(&it.object),
            };
            let (objects, force) =
                (Vec::from_iter(run.iter().map(object)), self.job.adopt || !is_shared(run[0]));
            after.extend(self.kubectl.apply(&objects, force, self.job.dry_run)?);
        }
        Ok(after)
    }
}

fn stubs<'a>(wanted: impl Iterator<Item = &'a WantedObject<'a>>) -> Vec<Json> {
    wanted.map(|it| stub(&it.id, text(&it.object["apiVersion"]))).collect()
}
