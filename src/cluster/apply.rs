//! Runs the steps of one apply in order, after checking which objects it may change. An apply can
//! be interrupted after any step, and the next one finishes the work.

use std::collections::BTreeSet;

use super::inventory::{self, Inventories, Inventory};
use super::kinds::Kinds;
use super::lock::{self, Lock};
use super::ownership::{self, OwnershipClaim};
use super::prune::Leftovers;
use super::send::Sender;
use super::wanted::{self, WantedObject};
use super::{ApplyReport, Job, Kubectl};
use crate::diagnostic::{Diagnostic, Result};
use crate::kube::ObjectId;

/// Applies `job` to the cluster. `report` records the changes made so far, even if this fails.
pub fn apply(kubectl: &Kubectl, job: Job, report: &mut ApplyReport) -> Result<()> {
    if job.dry_run {
        return run(kubectl, job, None, report);
    }
    lock::holding(kubectl, |lock| run(kubectl, job, Some(lock), report))
}

fn run(kubectl: &Kubectl, job: Job, lock: Option<&Lock>, report: &mut ApplyReport) -> Result<()> {
    let mut kinds = Kinds::discover(kubectl)?;
    log::info!("reading the inventories of the cluster's addons");
    let stored = inventory::read(kubectl, &kinds)?;
    let job = &job.without_installed_requirements(&stored, report);
    let wanted = wanted::collect(job, &mut kinds, report)?;
    let (touched, mut others): (Inventories, Inventories) =
        stored.clone().into_iter().partition(|(addon, it)| job.touches(addon, it));
    job.require_prunable(&stored)?;
    job.require_no_downgrade(&touched)?;
    job.require_no_conflict_with(&others, &touched)?;
    let wanted_ids = || wanted.iter().map(|it| &it.id);
    let known = BTreeSet::from_iter(listed(&touched).chain(wanted_ids()));
    let live = kubectl.get(&kinds.stubs(known.into_iter()))?;
    let sender = Sender { kubectl, job, live: &live };
    check_ownership(&sender, &wanted, &mut others)?;

    // Add objects to the inventories before creating them, so that an interrupted apply leaves no
    // untracked objects.
    let mut interim = job.inventories(&wanted, &touched, |_| true);
    interim.retain(|addon, _| job.addons.contains_key(addon.as_str()));
    interim.extend(others.clone());
    if lock.is_some() {
        inventory::write(kubectl, &stored, &interim)?;
    }
    log::info!("applying {} objects", wanted.len());
    sender.send(&wanted, report)?;

    let claimed = listed(&others).chain(wanted_ids()).collect();
    let leftovers =
        Leftovers::classify(job, &live, &claimed, &job.deletable_data(&touched), report);
    if let Some(lock) = lock.filter(|_| !leftovers.to_delete.is_empty()) {
        for (replaced, inventory) in &touched {
            let Some(successor) = job.successor_of(replaced) else { continue };
            let successors = wanted.iter().filter(|it| it.addons.contains(&successor));
            leftovers.await_successors(kubectl, &inventory.objects, &Vec::from_iter(successors))?;
        }
        lock.renew()?;
    }
    log::info!("removing {} objects that are no longer rendered", leftovers.to_delete.len());
    leftovers.delete(kubectl, job, report)?;
    if lock.is_some() {
        let written = stored.into_iter().chain(interim).collect();
        let last = job.inventories(&wanted, &touched, |id| leftovers.kept.contains(id));
        inventory::write(kubectl, &written, &last)?;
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
    let is_shared = |it: &&WantedObject| {
        sender.live.contains_key(&it.id)
            && sender.claim(it) == OwnershipClaim::Own
            && holder(&it.id).is_some()
    };
    let contested = sender.would_change(&Vec::from_iter(wanted.iter().filter(is_shared)))?;
    if sender.job.adopt {
        for inventory in others.values_mut() {
            inventory.objects.retain(|id| contested.iter().all(|it| it.id != *id));
        }
        return sender.try_adopting(wanted);
    }
    let of_addon =
        |it: &&WantedObject| Some(format!("{} belongs to the addon {}", it.id, holder(&it.id)?));
    let of_tool = |it: &WantedObject| {
        let live =
            sender.live.get(&it.id).filter(|_| sender.claim(it) == OwnershipClaim::Foreign)?;
        let maker = ownership::other_managers(live).next().unwrap_or("another tool");
        Some(format!("{} was made by {maker}", it.id))
    };
    let taken: Vec<_> =
        contested.iter().filter_map(of_addon).chain(wanted.iter().filter_map(of_tool)).collect();
    if taken.is_empty() {
        return Ok(());
    }
    Diagnostic::error("this would change objects that belong to others, so nothing was applied")
        .notes(taken)
        .hint("take them over with `--adopt`, rename your objects, or turn their addon off")
        .into()
}
