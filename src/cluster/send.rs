//! Tracks each rendered object from its dry run to its write. Nothing is written while the server
//! refuses any object that it can already judge.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::change::{ApplyReport, ObjectEffect};
use super::failure::ApiFailure;
use super::kinds::{DEFINITION, Kinds, NAMESPACE, condition, items, needs, text};
use super::ownership::{self, OwnershipClaim};
use super::rehearse::{NextStep, PlannedWrite, Rehearsal};
use super::view::ClusterView;
use super::wanted::WantedObject;
use super::{Job, write};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};

/// The server takes a moment to use a CRD's new schema.
const SCHEMA_DELAY: Duration = Duration::from_secs(3);

/// Its methods name objects by their index in `wanted`.
pub struct Sender<'a> {
    pub view: ClusterView<'a>,
    pub job: &'a Job<'a>,
    /// The rendered objects, without hooks.
    pub wanted: Vec<&'a WantedObject<'a>>,
    steps: Vec<NextStep>,
    /// The effects of the writes so far.
    written: BTreeMap<usize, ObjectEffect>,
    changing_gates: Vec<String>,
    /// The objects that a hook has deleted, and that a finalizer still held afterwards.
    leaving: BTreeSet<usize>,
}

impl<'a> Sender<'a> {
    /// Dry-runs the objects. `view` must have read them.
    pub fn rehearse(
        view: ClusterView<'a>,
        job: &'a Job<'a>,
        wanted: &'a [WantedObject<'a>],
    ) -> Self {
        let wanted = Vec::from_iter(wanted.iter().filter(|it| it.hook.is_none()));
        let steps = wanted.iter().map(|_| NextStep::Nothing).collect();
        let mut sender = Self {
            view,
            job,
            wanted,
            steps,
            written: BTreeMap::new(),
            changing_gates: Vec::new(),
            leaving: BTreeSet::new(),
        };
        let (first, rest): (Vec<_>, Vec<_>) = (0..sender.wanted.len())
            .partition(|it| sender.wanted[*it].is_foundation() || sender.wanted[*it].is_gate());
        sender.try_out(&first);
        for index in first {
            let it = sender.wanted[index];
            if it.is_gate() && matches!(sender.effect(index), ObjectEffect::Changed(_)) {
                let webhooks =
                    items(&it.object["webhooks"]).iter().map(|it| text(&it["name"]).to_owned());
                sender.changing_gates.extend(webhooks.chain([it.id.name.clone()]));
            }
        }
        sender.try_out(&rest);
        sender
    }

    pub fn rehearsal(&self) -> Rehearsal<'_> {
        let is_missing = |index: &usize| {
            let it = self.wanted[*index];
            let live = self.view.object(&it.id);
            it.is_foundation()
                && (live.is_null()
                    || it.id.kind == DEFINITION
                        && (!is_established(live) || self.changes_spec(*index)))
        };
        let missing =
            (0..self.wanted.len()).filter(is_missing).map(|it| &self.wanted[it].object).collect();
        let changing_namespaces = (0..self.wanted.len())
            .filter(|it| {
                self.wanted[*it].id.kind == NAMESPACE && self.effect(*it) != ObjectEffect::Unchanged
            })
            .map(|it| self.wanted[it].id.name.as_str())
            .collect();
        Rehearsal {
            changing_namespaces,
            view: &self.view,
            adopt: self.job.adopt,
            missing,
            changing_gates: &self.changing_gates,
        }
    }

    fn changes_spec(&self, index: usize) -> bool {
        match &self.steps[index] {
            NextStep::Write(PlannedWrite { effect: ObjectEffect::Changed(fields), .. }) => {
                fields.iter().any(|it| it.starts_with("spec"))
            }
            step => !matches!(step, NextStep::Nothing),
        }
    }

    fn try_out(&mut self, indices: &[usize]) {
        let steps =
            self.rehearsal().run(&Vec::from_iter(indices.iter().map(|it| self.wanted[*it])));
        indices.iter().zip(steps).for_each(|(index, step)| self.steps[*index] = step);
    }

    fn try_again(&mut self, indices: &[usize]) {
        self.view.read(&Vec::from_iter(indices.iter().map(|it| self.wanted[*it].address())));
        self.try_out(indices);
        self.await_leaving(indices);
    }

    /// Reads and dry-runs the objects again, since hooks may have created, changed or deleted them.
    pub fn plan_again(&mut self, indices: &[usize]) {
        let whole =
            Vec::from_iter(indices.iter().copied().filter(|it| !self.is_being_deleted(*it)));
        self.try_again(indices);
        let leaving = Vec::from_iter(whole.into_iter().filter(|it| self.is_being_deleted(*it)));
        self.leaving.extend(leaving);
        self.await_leaving(indices);
    }

    fn await_leaving(&mut self, indices: &[usize]) {
        for &index in indices {
            if self.leaving.contains(&index) && self.is_being_deleted(index) {
                self.steps[index] =
                    self.rehearsal().fail(self.wanted[index], &ApiFailure::still_there());
            }
        }
    }

    fn is_being_deleted(&self, index: usize) -> bool {
        !self.view.object(&self.wanted[index].id)["metadata"]["deletionTimestamp"].is_null()
    }

    pub fn claim(&self, wanted: &WantedObject) -> OwnershipClaim {
        ownership::claim(&wanted.object, self.view.live.get(&wanted.id))
    }

    /// What the next step would do to the object.
    pub fn effect(&self, index: usize) -> ObjectEffect {
        let it = self.wanted[index];
        match &self.steps[index] {
            NextStep::Nothing => ObjectEffect::Unchanged,
            NextStep::Write(write) => write.effect.clone(),
            _ => ObjectEffect::predicted(self.claim(it), self.view.object(&it.id), &it.object),
        }
    }

    /// The errors of the refused objects. An object of an unknown group is not refused if
    /// `may_get_kind` is true for it, since an operator or a hook may install its CRD.
    pub fn refusals(&self, may_get_kind: impl Fn(&WantedObject) -> bool) -> Diagnostics {
        let refusal = |(it, step): (&&WantedObject, &NextStep)| match step {
            NextStep::Refused(error) => Some((**error).clone()),
            NextStep::Unserved
                if self.view.kinds.serves_group(&it.id.group) || !may_get_kind(it) =>
            {
                Some(unserved(it))
            }
            _ => None,
        };
        self.wanted.iter().zip(&self.steps).filter_map(refusal).collect()
    }

    /// Writes the Namespaces and CRDs, and then dry-runs the objects that needed them.
    pub fn lay_foundations(&mut self) -> Result<()> {
        let all = 0..self.wanted.len();
        let missing = Vec::from_iter(self.rehearsal().missing.into_iter().cloned());
        let mut blocked = Vec::from_iter(all.clone().filter(|it| {
            self.is_waiting(*it) && missing.iter().any(|other| needs(&self.wanted[*it].id, other))
        }));
        let changed = Vec::from_iter(missing.iter().filter(|it| {
            it["kind"] == DEFINITION
                && self
                    .view
                    .live
                    .contains_key(&crate::kube::ObjectId::of_json(it).with_scope(false))
        }));
        self.write(&Vec::from_iter(all.filter(|it| self.wanted[*it].is_foundation())))?;
        let since = Instant::now();
        while !blocked.is_empty() {
            self.try_again(&blocked);
            blocked.retain(|it| {
                matches!(self.steps[*it], NextStep::Refused(_))
                    && changed.iter().any(|other| needs(&self.wanted[*it].id, other))
            });
            if blocked.is_empty()
                || since.elapsed() > SCHEMA_DELAY
                || !self.view.client.pause(since)
            {
                break;
            }
        }
        self.refusals(|_| true).checked().map(drop)
    }

    fn is_waiting(&self, index: usize) -> bool {
        matches!(self.steps[index], NextStep::Wait(..) | NextStep::Unserved)
    }

    /// Writes those of the objects that can be written now. Returns what the others are waiting
    /// for, each with the error to report if it never comes.
    pub fn advance(&mut self, indices: &[usize]) -> Result<Vec<(String, Diagnostic)>> {
        self.write(indices)?;
        let waiting = Vec::from_iter(indices.iter().copied().filter(|it| self.is_waiting(*it)));
        if !waiting.is_empty() {
            self.view.kinds = Kinds::discover(self.view.client)?;
            for it in self.wanted.iter().filter(|it| it.id.kind == DEFINITION) {
                if let Some(live) = self.view.live.get(&it.id).filter(|it| is_established(it)) {
                    self.view.kinds.serve(live);
                }
            }
            self.try_again(&waiting);
            self.write(&waiting)?;
        }
        let (mut awaited, mut errors) = (Vec::new(), Diagnostics::default());
        for (it, step) in indices.iter().map(|it| (self.wanted[*it], &self.steps[*it])) {
            match step {
                NextStep::Wait(what, error) => {
                    awaited.push((format!("{what}, to apply {}", it.id), (**error).clone()))
                }
                NextStep::Unserved => {
                    awaited.push((format!("the kind {}", it.id.kind), unserved(it)))
                }
                NextStep::Refused(error) => errors.push((**error).clone()),
                NextStep::Nothing | NextStep::Write(_) => {}
            }
        }
        errors.checked().map(|_| awaited)
    }

    /// Sends the planned writes in apply order. Objects of the same rank go at the same time.
    fn write(&mut self, indices: &[usize]) -> Result<()> {
        // Only an administrator may bind a role that does not exist yet.
        let rank =
            |it: &WantedObject| (self.job.rank(&it.object), it.id.kind.ends_with("RoleBinding"));
        let mut ranks = BTreeMap::<_, Vec<_>>::new();
        indices.iter().for_each(|it| ranks.entry(rank(self.wanted[*it])).or_default().push(*it));
        for same_rank in ranks.into_values() {
            let (mut sent, mut writes) = (Vec::new(), Vec::new());
            for &index in &same_rank {
                match std::mem::replace(&mut self.steps[index], NextStep::Nothing) {
                    NextStep::Write(write) => {
                        sent.push(index);
                        writes.push((self.wanted[index], write));
                    }
                    other => self.steps[index] = other,
                }
            }
            let answers = write::write_all(&self.view, &writes, self.job.adopt);
            for ((index, (it, write)), answer) in sent.into_iter().zip(writes).zip(answers) {
                match answer {
                    Ok(new) => {
                        let effect = match write.effect {
                            ObjectEffect::Replaced => ObjectEffect::Replaced,
                            _ => ObjectEffect::of_write(
                                self.claim(it),
                                self.view.object(&it.id),
                                &new,
                            ),
                        };
                        self.written.insert(index, effect);
                        self.view.live.insert(it.id.clone(), new);
                    }
                    Err(failure) => self.steps[index] = self.rehearsal().fail(it, &failure),
                }
            }
            self.await_definitions(&same_rank)?;
        }
        Ok(())
    }

    fn await_definitions(&mut self, indices: &[usize]) -> Result<()> {
        let all = indices.iter().map(|it| self.wanted[*it]);
        let all = Vec::from_iter(
            all.filter(|it| it.id.kind == DEFINITION && self.view.live.contains_key(&it.id)),
        );
        let new = all.iter().filter(|it| !is_established(self.view.object(&it.id)));
        let new = Vec::from_iter(new.map(|it| it.address()));
        if let Some(id) =
            self.view.await_all(&new, |it| !is_established(it), ToString::to_string).first()
        {
            let conditions = items(&self.view.object(id)["status"]["conditions"]);
            return Diagnostic::error(format!("{id} was not established in time"))
                .notes(conditions.iter().map(|it| text(&it["message"]).to_owned()))
                .hint("if its names are taken, rename it or remove the other; `--timeout` waits longer")
                .into();
        }
        for live in all.iter().filter_map(|it| self.view.live.get(&it.id)) {
            self.view.kinds.serve(live);
        }
        Ok(())
    }

    /// Reports what happened to each object, or what would happen in a dry run.
    pub fn report(&self, report: &mut ApplyReport) {
        for (index, it) in self.wanted.iter().enumerate() {
            let is_settled = self.job.dry_run || matches!(self.steps[index], NextStep::Nothing);
            let effect = self
                .written
                .get(&index)
                .cloned()
                .or_else(|| is_settled.then(|| self.effect(index)));
            report.changes.extend(effect.map(|effect| (it.id.clone(), effect)));
            if self.is_being_deleted(index) {
                report
                    .notes
                    .push(format!("{} is being deleted; apply again once it has gone", it.id));
            }
        }
    }
}

fn is_established(definition: &Json) -> bool {
    condition(definition, "Established")["status"] == "True"
}

fn unserved(wanted: &WantedObject) -> Diagnostic {
    let (id, version) = (&wanted.id, wanted.api_version());
    Diagnostic::error(format!("cannot apply {id}: the cluster has no kind {} in {version}", id.kind))
        .hint("correct the `apiVersion`, add the kind's CRD to an addon, or run this again once it is there")
}
