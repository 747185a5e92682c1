//! Decides which of an addon's hooks are due, from its inventory's record of how far they have got.
//! The record is `NEXT-EVENT DIGEST RUN` while a run is unfinished, and then `done DIGEST`.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::change::{ObjectEffect, contains};
use super::inventory::Inventory;
use super::kinds::text;
use super::ownership::OwnershipClaim;
use super::request::MANAGER;
use super::send::Sender;
use super::wanted::WantedObject;
use super::{fields, hook};
use crate::sys::fs;

pub const DONE: &str = "done";

pub fn new_run_id() -> String {
    let seed = format!("{:?} {}", SystemTime::now(), std::process::id());
    fs::sha256(seed.as_bytes())[..16].to_owned()
}

/// Identifies an addon's manifests. Secrets count without their data, since a digest in a ConfigMap
/// would let its readers test guesses of a password.
pub fn digest(objects: &[&WantedObject]) -> String {
    let shown = |it: &&WantedObject| match it.id.kind.as_str() {
        "Secret" => {
            let it = &it.object;
            format!("{} {} {}\n", it["metadata"], it["type"], it["immutable"])
        }
        _ => format!("{}\n", it.object),
    };
    fs::sha256(objects.iter().map(shown).collect::<String>().as_bytes())[..16].to_owned()
}

/// The event whose hooks run first, and the id of the earlier run if this apply resumes one. `None`
/// if the addon has not changed since its hooks last ran.
pub fn next_event<'i>(
    sender: &Sender,
    addon: &str,
    objects: &[&WantedObject],
    inventory: Option<&'i Inventory>,
    digest: &str,
) -> Option<(&'static str, Option<&'i str>)> {
    let own = sender.wanted.iter().enumerate().filter(|(_, it)| it.addons.contains(&addon));
    let changed = Vec::from_iter(
        own.filter(|(index, _)| sender.effect(*index) != ObjectEffect::Unchanged)
            .map(|(_, it)| *it),
    );
    let Some(inventory) = inventory else {
        // An addon that is adopted from Helm has been installed already.
        let is_adopted = changed
            .iter()
            .any(|it| !it.is_foundation() && sender.claim(it) == OwnershipClaim::Foreign);
        return Some((if is_adopted { "pre-upgrade" } else { "pre-install" }, None));
    };
    // The digest leaves out the data of Secrets, so they are compared with the cluster's.
    let has_new_secret = changed.iter().any(|it| it.id.kind == "Secret");
    let hooks = || {
        let hooks = objects.iter().filter_map(|it| Some((*it, it.hook.as_ref()?)));
        hooks.filter_map(|(it, hook)| Some((it, hook, sender.view.live.get(&it.id)?)))
    };
    let upgrade_writes_secret = hooks().any(|(it, hook, live)| {
        hook.events.iter().any(|it| it.ends_with("upgrade")) && has_other_data(it, live)
    });
    let words = Vec::from_iter(inventory.hooks.split(' '));
    let (next, recorded, run) = match words[..] {
        [DONE, recorded] => {
            let is_due = recorded != digest || has_new_secret || upgrade_writes_secret;
            return is_due.then_some(("pre-upgrade", None));
        }
        [next, recorded, ref run @ ..] => (next, recorded, run.first().copied()),
        // The addon had no hooks, or a release that applied them as ordinary objects wrote this.
        _ => {
            let is_due = !changed.is_empty()
                || upgrade_writes_secret
                || objects
                    .iter()
                    .any(|it| it.hook.is_some() && !inventory.objects.contains(&it.id))
                || hooks()
                    .any(|(it, _, live)| it.id.kind != "Secret" && !contains(live, &it.object));
            return is_due.then_some(("pre-upgrade", None));
        }
    };
    let [pre, post] = hook::events_around(next);
    let is_from = |event, live| run.is_some_and(|run| hook::is_from(live, event, run));
    // A run that was killed has got further than its record says.
    let is_past_objects = next == post || hooks().any(|(_, _, live)| is_from(post, live));
    // A Secret that the run has not reached yet is written when its turn comes.
    let has_used_old_secret = (is_past_objects && has_new_secret)
        || hooks().any(|(it, _, live)| {
            (is_from(pre, live) || is_from(post, live)) && has_other_data(it, live)
        });
    match run.filter(|_| recorded == digest && !has_used_old_secret) {
        Some(run) => Some((if next == post { post } else { pre }, Some(run))),
        None => Some((pre, None)),
    }
}

/// True for a Secret whose rendered data is not what `live` has. Keys that others have added do not
/// count.
fn has_other_data(wanted: &WantedObject, live: &Json) -> bool {
    let data = &wanted.object["data"];
    // The server drops the line breaks in base64.
    let differs = |(key, it): (&String, &Json)| {
        live["data"].get(key).map(text) != Some(&text(it).replace(['\r', '\n'], ""))
    };
    let own = fields::managers(live).filter(|it| it["manager"] == MANAGER);
    let mut written = own
        .filter_map(|it| it["fieldsV1"]["f:data"].as_object())
        .flat_map(|keys| keys.keys().filter_map(|it| it.strip_prefix("f:")));
    wanted.id.kind == "Secret"
        && (data.as_object().into_iter().flatten().any(differs)
            || written.any(|key| data.get(key).is_none()))
}
