//! Runs Helm's hooks: objects with the annotation `helm.sh/hook`, which are created one at a time
//! before or after the other objects of their addon.

use serde_json::{Value as Json, json};

use super::change::{ApplyReport, ObjectEffect, overlay};
use super::failure::ApiFailure;
use super::kinds::text;
use super::ready::{self, Readiness};
use super::request::ApiRequest;
use super::view::ClusterView;
use super::wanted::WantedObject;
use super::{fields, ownership, write};
use crate::diagnostic::{Diagnostic, Result};
use crate::kube::object;

const EVENTS: [&str; 4] = ["pre-install", "post-install", "pre-upgrade", "post-upgrade"];
/// Marks a hook's object with the event and the run that it was created for.
const RUN_ANNOTATION: &str = "kubekiln/hook-run";
/// A finished Job must stay for long enough that its result can be read.
const SHORTEST_TTL: u64 = 60;

pub struct HelmHook {
    /// The install and upgrade events that it runs on. Empty for a test, delete or rollback hook.
    pub events: Vec<&'static str>,
    pub weight: i64,
    delete_policies: Vec<String>,
}

impl HelmHook {
    pub fn of(object: &Json) -> Option<Self> {
        let annotations = &object["metadata"]["annotations"];
        let list = |key: &str| {
            let words = text(&annotations[key]).split(',').map(|it| it.trim().to_lowercase());
            Vec::from_iter(words.filter(|it| !it.is_empty()))
        };
        let named = list("helm.sh/hook");
        (!named.is_empty()).then(|| Self {
            events: EVENTS.into_iter().filter(|event| named.iter().any(|it| it == event)).collect(),
            weight: text(&annotations["helm.sh/hook-weight"]).trim().parse().unwrap_or(0),
            delete_policies: list("helm.sh/hook-delete-policy"),
        })
    }
}

/// The hooks of one addon for one event.
pub struct HookRun<'a> {
    pub event: &'static str,
    /// In the order to run them.
    pub hooks: Vec<&'a WantedObject<'a>>,
    /// Names one install or upgrade. An apply that resumes it keeps the id, and awaits the hooks
    /// that carry it instead of starting them again.
    pub id: String,
    finished: usize,
    is_started: bool,
}

impl<'a> HookRun<'a> {
    /// `objects` are the addon's, in apply order.
    pub fn new(event: &'static str, objects: &[&'a WantedObject<'a>], id: &str) -> Self {
        let is_due =
            |it: &&WantedObject| it.hook.as_ref().is_some_and(|it| it.events.contains(&event));
        let mut hooks = Vec::from_iter(objects.iter().copied().filter(is_due));
        // An account and its role must exist before a Job of the same weight can finish.
        hooks
            .sort_by_key(|it| (it.hook.as_ref().map(|it| it.weight), runs(it), it.id.name.clone()));
        Self { event, hooks, id: id.to_owned(), finished: 0, is_started: false }
    }

    /// Runs hooks until one has to be awaited. Returns what is awaited, and the error to report if
    /// it never comes. Returns `None` once all hooks have succeeded.
    pub fn advance(
        &mut self,
        view: &mut ClusterView,
        report: &mut ApplyReport,
    ) -> Result<Option<(String, Diagnostic)>> {
        while let Some(&hook) = self.hooks.get(self.finished) {
            let name = format!("the {} hook {}", self.event, hook.id);
            view.read(&[hook.address()]);
            if let Err(failure) = self.start(view, hook, report) {
                let error = failure.cannot(&format!("run {name}"));
                return match failure.awaited() {
                    Some(what) => Ok(Some((format!("{what}, to run {name}"), error))),
                    None => error.into(),
                };
            }
            let live = view.object(&hook.id);
            match if runs(hook) { ready::completion(live) } else { Readiness::Ready } {
                Readiness::Ready => (self.finished, self.is_started) = (self.finished + 1, false),
                Readiness::Pending(_) => {
                    let error = Diagnostic::error(format!("{name} did not finish in time"))
                        .notes(ready::pod_problems(view, live))
                        .hint("the next apply goes on waiting for it; `--timeout` waits longer");
                    return Ok(Some((name, error)));
                }
                Readiness::Failed(cause) => {
                    let error = Diagnostic::error(format!("{name} failed: {cause}"))
                        .notes(ready::pod_problems(view, live))
                        .hint("fix the cause; the next apply runs the hook again");
                    clean_up(view, &[hook], "hook-failed")?;
                    clean_up(view, &self.hooks[..self.finished], "hook-succeeded")?;
                    return error.into();
                }
            }
        }
        clean_up(view, &std::mem::take(&mut self.hooks), "hook-succeeded").map(|()| None)
    }

    fn start(
        &mut self,
        view: &mut ClusterView,
        hook: &WantedObject,
        report: &mut ApplyReport,
    ) -> Result<(), ApiFailure> {
        let (id, live) = (&hook.id, view.object(&hook.id));
        if let Some(failure) = view.unread.get(id) {
            return Err(failure.clone());
        }
        self.is_started |= is_from(live, self.event, &self.id)
            && !(runs(hook) && matches!(ready::completion(live), Readiness::Failed(_)));
        if self.is_started {
            return Ok(());
        }
        let paths = view
            .kinds
            .path(id, hook.api_version())
            .zip(view.kinds.collection(id, hook.api_version()));
        let (path, collection) =
            paths.ok_or_else(|| ApiFailure::local("the cluster does not have its kind"))?;
        let mut object = ownership::marked(&hook.object);
        let mark = format!("{} {}", self.event, self.id);
        overlay(&mut object, &json!({"metadata": {"annotations": {RUN_ANNOTATION: mark}}}));
        if let Some(ttl) =
            object.pointer_mut("/spec/ttlSecondsAfterFinished").filter(|it| it.is_u64())
        {
            *ttl = ttl.as_u64().max(Some(SHORTEST_TTL)).into();
        }
        // A Job or a Pod can only run again as a new object.
        let stays = !live.is_null() && !runs(hook) && !is_deleted_on(hook, "before-hook-creation");
        if !live.is_null() && !stays {
            write::delete(view, &path)?;
        }
        let request = if stays {
            ApiRequest::patch(&path, &fields::merge_patch(&object, live))
        } else {
            ApiRequest::create(&collection, &object)
        };
        let created = view.client.send(&request.about(id))?;
        view.live.insert(id.clone(), created);
        report.changes.push((id.clone(), ObjectEffect::Hook(self.event)));
        self.is_started = true;
        Ok(())
    }
}

/// The `pre-` and the `post-` event of the install or upgrade that `event` belongs to.
pub fn events_around(event: &str) -> [&'static str; 2] {
    match event.ends_with("install") {
        true => ["pre-install", "post-install"],
        false => ["pre-upgrade", "post-upgrade"],
    }
}

/// True if `live` was written as a hook for this event of this run.
pub fn is_from(live: &Json, event: &str, run: &str) -> bool {
    text(&live["metadata"]["annotations"][RUN_ANNOTATION]).split_once(' ') == Some((event, run))
}

/// True if the hook is a program that has to finish.
fn runs(hook: &WantedObject) -> bool {
    matches!((hook.id.group.as_str(), hook.id.kind.as_str()), ("batch", "Job") | ("", "Pod"))
}

/// Unlike Helm, this never deletes a volume or a claim.
fn is_deleted_on(wanted: &WantedObject, policy: &str) -> bool {
    let names = |hook: &HelmHook| match hook.delete_policies.is_empty() {
        true => policy == "before-hook-creation",
        false => hook.delete_policies.iter().any(|it| it == policy),
    };
    wanted.hook.as_ref().is_some_and(names) && !object::holds_data(&wanted.id.kind)
}

fn clean_up(view: &ClusterView, hooks: &[&WantedObject], policy: &str) -> Result<()> {
    for hook in hooks.iter().rev().filter(|it| is_deleted_on(it, policy)) {
        let Some(path) = view.kinds.path(&hook.id, hook.api_version()) else { continue };
        if let Err(failure) = view.client.send(&ApiRequest::delete(&path))
            && !failure.is_missing()
        {
            return failure.cannot(&format!("delete the hook {}", hook.id)).into();
        }
    }
    Ok(())
}
