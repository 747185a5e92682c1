//! Takes each addon through its hooks and its objects. The addons advance side by side, because on
//! a new cluster one addon's hook cannot run until another addon has brought the pod network.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::change::ApplyReport;
use super::hook::{self, HookRun};
use super::inventory::Inventories;
use super::send::Sender;
use super::wanted::WantedObject;
use super::{progress, ready};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};

pub struct Rollouts<'a> {
    all: Vec<AddonRollout<'a>>,
    /// The digest of each addon that has hooks.
    digests: BTreeMap<&'a str, String>,
}

/// One addon, or all the addons that have no hooks to run or to wait for.
#[derive(Default)]
struct AddonRollout<'a> {
    addon: &'a str,
    /// The addons that must finish first.
    after: BTreeSet<&'a str>,
    before_objects: Option<HookRun<'a>>,
    objects: Vec<usize>,
    after_objects: Option<HookRun<'a>>,
    /// True if hooks run between the dry run and the objects' turn.
    needs_new_plan: bool,
    has_objects_applied: bool,
    is_finished: bool,
    has_failed: bool,
}

impl<'a> Rollouts<'a> {
    pub fn plan(sender: &Sender<'a>, wanted: &'a [WantedObject<'a>], stored: &Inventories) -> Self {
        let (mut all, mut digests) = (vec![AddonRollout::default()], BTreeMap::new());
        let new_run = progress::new_run_id();
        for &addon in sender.job.addons.keys() {
            let objects = Vec::from_iter(wanted.iter().filter(|it| it.addons.contains(&addon)));
            if objects.iter().all(|it| it.hook.is_none()) {
                continue;
            }
            let digest = progress::digest(&objects);
            let inventory = stored.get(addon).filter(|it| !it.is_removed);
            if let Some((event, resumed)) =
                progress::next_event(sender, addon, &objects, inventory, &digest)
            {
                let [pre, post] = hook::events_around(event);
                let run = |own| HookRun::new(own, &objects, resumed.unwrap_or(&new_run));
                let (before_objects, after_objects) =
                    ((event == pre).then(|| run(pre)), Some(run(post)));
                all.push(AddonRollout {
                    addon,
                    before_objects,
                    after_objects,
                    ..AddonRollout::default()
                });
            }
            digests.insert(addon, digest);
        }
        let hooked = BTreeSet::from_iter(all.iter().map(|it| it.addon));
        for &addon in sender.job.addons.keys() {
            let mut after = &sender.job.requirements_of(addon) & &hooked;
            after.retain(|other| !sender.job.requirements_of(other).contains(addon));
            match all.iter().position(|it| it.addon == addon) {
                Some(index) => all[index].after = after,
                None if after.is_empty() => {}
                None => all.push(AddonRollout { addon, after, ..AddonRollout::default() }),
            }
        }
        for (index, it) in sender.wanted.iter().enumerate() {
            // A shared object goes with the rollout that can start first.
            let owner = |addon: &&str| all.iter().position(|it| it.addon == *addon).unwrap_or(0);
            let first = it.addons.iter().map(owner).min_by_key(|it| (all[*it].after.len(), *it));
            all[first.filter(|_| !it.is_foundation()).unwrap_or(0)].objects.push(index);
        }
        for it in &mut all {
            it.needs_new_plan = !it.after.is_empty()
                || it.before_objects.as_ref().is_some_and(|it| !it.hooks.is_empty());
        }
        Self { all, digests }
    }

    /// The hooks that have yet to run, each with its event.
    pub fn hooks(&self) -> Vec<(&'a WantedObject<'a>, &'static str)> {
        let runs = self.all.iter().flat_map(|it| it.before_objects.iter().chain(&it.after_objects));
        runs.flat_map(|run| run.hooks.iter().map(move |it| (*it, run.event))).collect()
    }

    /// Notes in the inventories how far each addon's hooks have got.
    pub fn record(&self, inventories: &mut Inventories) {
        for (addon, digest) in &self.digests {
            let rollout = self.all.iter().find(|it| it.addon == *addon);
            let next =
                rollout.and_then(|it| it.before_objects.as_ref().or(it.after_objects.as_ref()));
            if let Some(inventory) = inventories.get_mut(*addon) {
                inventory.hooks = match next {
                    Some(next) => format!("{} {digest} {}", next.event, next.id),
                    None => format!("{} {digest}", progress::DONE),
                };
            }
        }
    }

    /// Runs all rollouts. One that fails stops only those that require it.
    pub fn run(&mut self, sender: &mut Sender, report: &mut ApplyReport) -> Result<()> {
        let (mut errors, mut since, mut last) =
            (Diagnostics::default(), Instant::now(), Vec::new());
        loop {
            let (mut waits, mut has_progress) = (Vec::new(), false);
            for index in 0..self.all.len() {
                let it = &self.all[index];
                let is_blocked = self
                    .all
                    .iter()
                    .any(|other| !other.is_finished && it.after.contains(other.addon));
                if is_blocked || it.is_finished || it.has_failed {
                    continue;
                }
                let it = &mut self.all[index];
                match errors.keep(it.advance(sender, report)) {
                    Some(own) if own.is_empty() => (it.is_finished, has_progress) = (true, true),
                    Some(own) => {
                        sender.view.client.announce(&own[0].0);
                        waits.extend(own);
                    }
                    None => it.has_failed = true,
                }
            }
            let awaited = Vec::from_iter(waits.iter().map(|(what, _)| what.clone()));
            if awaited != last {
                (since, last) = (Instant::now(), awaited);
            }
            if !has_progress && (waits.is_empty() || !sender.view.client.pause(since)) {
                errors.extend(waits.into_iter().map(|(_, error)| error));
                return errors.checked().map(drop);
            }
        }
    }
}

impl AddonRollout<'_> {
    /// Does what can be done now. Returns what it is waiting for, which is nothing once it is done.
    fn advance(
        &mut self,
        sender: &mut Sender,
        report: &mut ApplyReport,
    ) -> Result<Vec<(String, Diagnostic)>> {
        if let Some(run) = &mut self.before_objects
            && let Some(wait) = run.advance(&mut sender.view, report)?
        {
            return Ok(vec![wait]);
        }
        self.before_objects = None;
        if std::mem::take(&mut self.needs_new_plan) {
            // A hook may also have touched the addon's Namespaces, CRDs and shared objects.
            let is_own = |index: &usize| sender.wanted[*index].addons.contains(&self.addon);
            self.objects = (0..sender.wanted.len()).filter(is_own).collect();
            sender.plan_again(&self.objects);
        }
        if !self.has_objects_applied {
            let mut waits = sender.advance(&self.objects)?;
            // As with Helm's `--wait`, the later hooks find the workloads ready.
            if waits.is_empty()
                && sender.job.wait
                && self.after_objects.as_ref().is_some_and(|it| !it.hooks.is_empty())
            {
                let objects = Vec::from_iter(self.objects.iter().map(|it| sender.wanted[*it]));
                waits = ready::waits(&mut sender.view, &objects)?;
            }
            if !waits.is_empty() {
                return Ok(waits);
            }
            self.has_objects_applied = true;
        }
        if let Some(run) = &mut self.after_objects
            && let Some(wait) = run.advance(&mut sender.view, report)?
        {
            return Ok(vec![wait]);
        }
        self.after_objects = None;
        Ok(Vec::new())
    }
}
