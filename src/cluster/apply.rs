//! Runs the steps of one apply in order, after checking which objects it may change. An apply can
//! be interrupted after any step, and the next one finishes the work.

use std::collections::{BTreeMap, BTreeSet};

use super::change::ObjectEffect;
use super::inventory::{self, Inventories, Inventory};
use super::lock::{self, Lock};
use super::ownership::{self, OwnershipClaim};
use super::prune::Leftovers;
use super::ready::{self, Readiness};
use super::rollout::Rollouts;
use super::send::Sender;
use super::token::TokenRecord;
use super::view::ClusterView;
use super::wanted::{self, WantedObject};
use super::{ApplyReport, ClusterClient, Job};
use crate::diagnostic::Result;
use crate::kube::ObjectId;

/// Applies `job` to the cluster. `report` records the changes made so far, even if this fails.
pub fn apply(client: &ClusterClient, job: Job, report: &mut ApplyReport) -> Result<()> {
    let (dry_run, wait) = (job.dry_run, job.wait);
    let outcome = match dry_run {
        true => run(client, job, None, report),
        false => lock::holding(client, |lock| run(client, job, Some(lock), report)),
    };
    report.notes.extend(client.take_warnings());
    let wanted = outcome?;
    // Other masters need not wait for the rollouts, so the lock has been released.
    let workloads =
        Vec::from_iter(wanted.iter().filter(|it| it.is_workload() && it.hook.is_none()));
    if dry_run || workloads.is_empty() {
        return Ok(());
    }
    let mut view = ClusterView::discover(client)?;
    if wait {
        return ready::await_rollouts(&mut view, &workloads);
    }
    for (it, state) in ready::unready(&mut view, &workloads) {
        if let Readiness::Pending(cause) | Readiness::Failed(cause) = state {
            report.unready.push((it.id.clone(), cause));
        }
    }
    Ok(())
}

/// Returns the rendered objects.
fn run<'a>(
    client: &ClusterClient,
    job: Job<'a>,
    lock: Option<&Lock>,
    report: &mut ApplyReport,
) -> Result<Vec<WantedObject<'a>>> {
    let mut view = ClusterView::discover(client)?;
    log::info!("reading the inventories of the cluster's addons");
    let stored = inventory::read(client, &view.kinds)?;
    let job = job.without_installed_requirements(&stored, report);
    let mut wanted = wanted::collect(&job, &mut view.kinds, report)?;
    let tokens = TokenRecord::expire(client, &mut wanted, report)?;
    reconcile(view, &job, &wanted, stored, &tokens, lock, report)?;
    Ok(wanted)
}

fn reconcile<'a>(
    mut view: ClusterView<'a>,
    job: &'a Job<'a>,
    wanted: &'a [WantedObject<'a>],
    mut stored: Inventories,
    tokens: &TokenRecord,
    lock: Option<&Lock>,
    report: &mut ApplyReport,
) -> Result<()> {
    let client = view.client;
    let (touched, mut others): (Inventories, Inventories) =
        stored.clone().into_iter().partition(|(addon, it)| job.touches(addon, it));
    job.require_prunable(&stored)?;
    job.require_no_downgrade(&touched)?;
    job.require_no_conflict_with(&others, &touched)?;
    let known = listed(&touched).map(|id| (id, "")).chain(wanted.iter().map(WantedObject::address));
    let mut addresses = BTreeMap::new();
    addresses.extend(known);
    view.read(&Vec::from_iter(addresses));
    log::info!("trying {} objects in a dry run", wanted.len());
    let mut sender = Sender::rehearse(view, job, wanted);
    check_ownership(&sender, wanted, &mut others)?;
    let mut rollouts = Rollouts::plan(&sender, wanted, &stored);
    require_no_refusal(&sender, &rollouts, &touched, report)?;

    if lock.is_some() {
        // Add objects to the inventories before creating them, so that an interrupted apply leaves
        // no untracked objects.
        let mut interim = job.inventories(wanted, &touched, |_| true);
        interim.retain(|addon, _| job.addons.contains_key(addon.as_str()));
        interim.extend(others.clone());
        rollouts.record(&mut interim);
        inventory::write(client, &mut stored, &interim)?;
        tokens.write(client)?;
        log::info!("applying the objects");
        let outcome = sender.lay_foundations().and_then(|()| rollouts.run(&mut sender, report));
        sender.report(report);
        rollouts.record(&mut interim);
        outcome.and(inventory::write(client, &mut stored, &interim))?;
    } else {
        let hooks = rollouts.hooks().into_iter();
        report.changes.extend(hooks.map(|(it, event)| (it.id.clone(), ObjectEffect::Hook(event))));
        sender.report(report);
    }

    let mut view = sender.view;
    let claimed: BTreeSet<_> = listed(&others).chain(wanted.iter().map(|it| &it.id)).collect();
    let live = std::mem::take(&mut view.live);
    let mut leftovers =
        Leftovers::classify(job, &live, &claimed, &job.deletable_data(&touched), report);
    for id in listed(&touched).filter(|id| !claimed.contains(id)) {
        if let Some(failure) = view.unread.get(id) {
            report
                .notes
                .push(format!("{id} stays until a later apply can read it: {}", failure.message));
            leftovers.kept.insert(id);
        }
    }
    if let Some(lock) = lock.filter(|_| !leftovers.to_delete.is_empty()) {
        for (replaced, inventory) in &touched {
            let Some(successor) = job.successor_of(replaced) else { continue };
            let successors =
                wanted.iter().filter(|it| it.addons.contains(&successor) && it.hook.is_none());
            leftovers.await_successors(
                &mut view,
                &inventory.objects,
                &Vec::from_iter(successors),
            )?;
        }
        lock.renew()?;
    }
    log::info!("removing {} objects that are no longer rendered", leftovers.to_delete.len());
    leftovers.delete(&mut view, job, report)?;
    if lock.is_some() {
        let mut last = job.inventories(wanted, &touched, |id| leftovers.kept.contains(id));
        rollouts.record(&mut last);
        inventory::write(client, &mut stored, &last)?;
    }
    for (addon, _) in others.iter().filter(|(_, it)| job.prune.is_some() && !it.is_removed) {
        report.notes.push(format!(
            "{addon} is disabled but stays in the cluster; `--prune={addon}` removes it"
        ));
    }
    Ok(())
}

fn listed(inventories: &Inventories) -> impl Iterator<Item = &ObjectId> {
    inventories.values().flat_map(|inventory| &inventory.objects)
}

/// Fails if the server has refused any object in the dry run, or would refuse a hook.
fn require_no_refusal(
    sender: &Sender,
    rollouts: &Rollouts,
    touched: &Inventories,
    report: &mut ApplyReport,
) -> Result<()> {
    let hooks = rollouts.hooks();
    let starts_program = !hooks.is_empty()
        || sender
            .wanted
            .iter()
            .any(|it| it.is_workload() && !sender.view.live.contains_key(&it.id));
    // An object that is listed and has no kind was left waiting by an earlier apply.
    let mut refusals =
        sender.refusals(|it| starts_program || listed(touched).any(|id| *id == it.id));
    let rehearsal = sender.rehearsal();
    for (hook, _) in hooks {
        let refusal = rehearsal.hook_refusal(hook);
        refusals.extend(refusal.map(|it| it.cannot(&format!("run the hook {}", hook.id))));
    }
    if !refusals.is_empty() {
        report
            .notes
            .push("nothing was applied, since the cluster would refuse a part of it".into());
    }
    refusals.checked().map(drop)
}

/// Fails if the apply would change an object that belongs to another tool or to an addon in
/// `others`. With `--adopt`, prepares to take those objects over instead.
fn check_ownership(
    sender: &Sender,
    wanted: &[WantedObject],
    others: &mut Inventories,
) -> Result<()> {
    let holder = |id: &ObjectId| {
        let holds = |(_, it): &(_, &Inventory)| !it.is_removed && it.objects.contains(id);
        others.iter().find(holds).map(|(addon, _)| addon)
    };
    let is_contested = |(index, it): &(usize, &&WantedObject)| {
        sender.view.live.contains_key(&it.id)
            && sender.claim(it) == OwnershipClaim::Own
            && holder(&it.id).is_some()
            && sender.effect(*index) != ObjectEffect::Unchanged
    };
    let contested = sender.wanted.iter().enumerate().filter(is_contested);
    let contested = Vec::from_iter(contested.map(|(_, it)| &it.id));
    if sender.job.adopt {
        for inventory in others.values_mut() {
            inventory.objects.retain(|id| !contested.contains(&id));
        }
        return Ok(());
    }
    let of_addon = |id: &ObjectId| Some(format!("{id} belongs to the addon {}", holder(id)?));
    let foreign = wanted.iter().filter(|it| sender.claim(it) == OwnershipClaim::Foreign);
    let of_tools = foreign.map(|it| ownership::made_by(&it.id, sender.view.object(&it.id)));
    let taken = Vec::from_iter(contested.into_iter().filter_map(of_addon).chain(of_tools));
    if taken.is_empty() { Ok(()) } else { ownership::refusal(taken).into() }
}
