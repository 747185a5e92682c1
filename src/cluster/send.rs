//! Applies objects on the server's side, in the order that they need.

use serde_json::Value as Json;

use super::change::{ApplyReport, ObjectEffect};
use super::kinds::{DEFINITION, Live, NAMESPACE, needs, stub, text};
use super::kubectl::{FIXED, says};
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
    /// Namespaces and definitions go first, since the rest may need them.
    pub fn send(&self, wanted: &[WantedObject], report: &mut ApplyReport) -> Result<()> {
        let (first, rest): (Vec<_>, Vec<_>) =
            wanted.iter().partition(|it| matches!(it.id.kind.as_str(), NAMESPACE | DEFINITION));
        self.stage(&first, &[], report)?;
        let mut unmade = Vec::new();
        if self.job.dry_run {
            let is_pending =
                |it: &&WantedObject| match report.changes.iter().find(|(id, _)| *id == it.id) {
                    Some((_, ObjectEffect::Created)) => true,
                    Some((id, effect)) => {
                        id.kind == DEFINITION && *effect != ObjectEffect::Unchanged
                    }
                    None => false,
                };
            unmade.extend(first.into_iter().filter(is_pending).map(|it| &it.object));
        } else {
            let definitions = first.into_iter().filter(|it| it.id.kind == DEFINITION);
            self.await_definitions(&stubs(definitions))?;
        }
        self.stage(&rest, &unmade, report)
    }

    /// Those of `wanted` that an apply would change.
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

    /// Fails if one of them differs in a field that cannot change. Any other refusal may be due to
    /// fields that the adoption is going to drop.
    pub fn try_adopting(&self, wanted: &[WantedObject]) -> Result<()> {
        let foreign = wanted.iter().filter(|it| self.claim(it) == OwnershipClaim::Foreign);
        match self.kubectl.apply(&Vec::from_iter(foreign.map(|it| it.object.clone())), true, true) {
            Err(failure) if FIXED.iter().any(|words| says(&failure, words)) => Err(failure),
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

    /// A dry run cannot try what needs one of the `unmade`, or what has yet to be handed over.
    fn stage(
        &self,
        wanted: &[&WantedObject],
        unmade: &[&Json],
        report: &mut ApplyReport,
    ) -> Result<()> {
        let is_sent = |it: &&WantedObject| match self.claim(it) {
            OwnershipClaim::Leave => false,
            OwnershipClaim::Foreign if self.job.dry_run => false,
            // Admission looks up a new pod's account, which may be yet to come.
            _ if self.job.dry_run && it.id.kind == "Pod" => self.live.contains_key(&it.id),
            _ => !unmade.iter().any(|unmade| needs(&it.id, unmade)),
        };
        let sent: Vec<_> = wanted.iter().copied().filter(is_sent).collect();
        // An object compares only with itself in the same version.
        let has_other_version = |it: &&WantedObject| {
            self.live.get(&it.id).is_some_and(|live| live["apiVersion"] != it.object["apiVersion"])
        };
        let converted = self.kubectl.get(&stubs(sent.iter().copied().filter(has_other_version)))?;
        let (after, outcome) = match self.write(&sent) {
            Ok(after) => (after, Ok(())),
            Err(failure) if self.job.dry_run => return Err(failure),
            // kubectl goes on after an object that is refused.
            Err(failure) => (self.kubectl.get_what_it_can(&stubs(sent.into_iter())), Err(failure)),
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
                (_, Some(old), None) => ObjectEffect::foreseen(old, &it.object),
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
        // Fetched anew, since the server refuses a copy that has aged.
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
