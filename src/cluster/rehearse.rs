//! Finds out with a server-side dry run what each object needs: nothing, a write, or patience. If
//! the server refuses a server-side apply that it would accept from `kubectl apply` or Helm, this
//! finds another way to write the object.

use serde_json::Value as Json;

use super::change::ObjectEffect;
use super::failure::{ApiFailure, ApiResult};
use super::kinds::needs;
use super::ownership::{self, OwnershipClaim};
use super::request::ApiRequest;
use super::view::ClusterView;
use super::wanted::WantedObject;
use super::{fields, repair};
use crate::diagnostic::Diagnostic;

pub enum NextStep {
    Nothing,
    Write(PlannedWrite),
    /// The server cannot decide yet. Holds what the object is waiting for, and the error to report
    /// if that never comes.
    Wait(String, Box<Diagnostic>),
    /// The cluster does not serve the object's kind in that version.
    Unserved,
    Refused(Box<Diagnostic>),
}

pub struct PlannedWrite {
    pub object: Json,
    pub method: WriteMethod,
    pub effect: ObjectEffect,
}

#[derive(PartialEq)]
pub enum WriteMethod {
    Apply,
    /// Sends this JSON patch first, and then applies.
    Repair(Json),
    /// Deletes the object first, and then creates it.
    Recreate,
    /// Creates the object, or sends a merge patch. Server-side apply cannot express a list with a
    /// repeated key, such as a variable that is set twice.
    Merge,
}

pub struct Rehearsal<'a> {
    pub view: &'a ClusterView<'a>,
    pub adopt: bool,
    /// The Namespaces and CRDs that must be written before their objects can be tried.
    pub missing: Vec<&'a Json>,
    /// The admission webhooks and policies that this run changes, by name. Their refusals may end.
    pub changing_gates: &'a [String],
    /// The Namespaces that this run has yet to change. Their labels set the level of Pod Security.
    pub changing_namespaces: Vec<&'a str>,
}

impl Rehearsal<'_> {
    pub fn run(&self, wanted: &[&WantedObject]) -> Vec<NextStep> {
        let objects = Vec::from_iter(wanted.iter().map(|it| self.to_send(it)));
        let mut requests = Vec::new();
        let mut decided = Vec::new();
        for (it, object) in wanted.iter().zip(&objects) {
            let step = self.without_server(it, object);
            requests.extend(step.is_none().then(|| self.apply_request(it, object)));
            decided.push(step);
        }
        let mut answers = self.view.client.send_all(&requests).into_iter();
        let step = |((it, object), step): ((&&WantedObject, Json), Option<NextStep>)| {
            step.or_else(|| Some(self.judge(it, object, answers.next()?)))
        };
        wanted.iter().zip(objects).zip(decided).filter_map(step).collect()
    }

    /// Fails if the object would be refused even as a new one.
    pub fn validate(&self, wanted: &WantedObject) -> Result<(), ApiFailure> {
        let Some(path) = self.view.kinds.collection(&wanted.id, wanted.api_version()) else {
            return Ok(());
        };
        match self.view.client.send(&ApiRequest::create(&path, &wanted.object).dry_run()) {
            // The server validates before it finds that the name is taken.
            Err(it) if it.refuses_content() => Err(it),
            _ => Ok(()),
        }
    }

    /// Why the server would refuse a hook, unless this run may change the answer.
    pub fn hook_refusal(&self, hook: &WantedObject) -> Option<ApiFailure> {
        if self.missing.iter().any(|other| needs(&hook.id, other)) {
            return None;
        }
        self.validate(hook).err().filter(|it| self.changing_gate(hook, it).is_none())
    }

    /// The webhook, policy or Namespace that has refused the object, if this run changes it.
    fn changing_gate(&self, wanted: &WantedObject, failure: &ApiFailure) -> Option<String> {
        let namespace = wanted.id.namespace.as_str();
        if failure.message.contains("violates PodSecurity")
            && self.changing_namespaces.contains(&namespace)
        {
            return Some(format!("Namespace {namespace}"));
        }
        let names = |gate: &&String| failure.message.split(['"', '\'']).any(|it| it == **gate);
        self.changing_gates.iter().find(names).cloned()
    }

    fn claim(&self, wanted: &WantedObject) -> OwnershipClaim {
        ownership::claim(&wanted.object, self.view.live.get(&wanted.id))
    }

    fn to_send(&self, wanted: &WantedObject) -> Json {
        match self.claim(wanted) {
            OwnershipClaim::Share => wanted.object.clone(),
            _ => ownership::marked(&wanted.object),
        }
    }

    fn without_server(&self, wanted: &WantedObject, object: &Json) -> Option<NextStep> {
        let (id, live, claim) = (&wanted.id, self.view.object(&wanted.id), self.claim(wanted));
        if claim == OwnershipClaim::Leave || fields::is_current(object, live) {
            Some(NextStep::Nothing)
        } else if claim == OwnershipClaim::Foreign && !self.adopt {
            Some(NextStep::Refused(ownership::refusal(vec![ownership::made_by(id, live)]).into()))
        } else if self.missing.iter().any(|other| needs(id, other)) {
            let error = Diagnostic::error(format!(
                "{id} was not applied, since its Namespace or CRD was not"
            ));
            Some(NextStep::Wait("its Namespace or CRD".into(), error.into()))
        } else if let Some(failure) = self.view.unread.get(id) {
            let error = failure.cannot(&format!("read {id}")).into();
            Some(match failure.code {
                401 | 403 => NextStep::Refused(error),
                _ => NextStep::Wait(failure.awaited().unwrap_or("its API to answer").into(), error),
            })
        } else {
            self.view.kinds.path(id, wanted.api_version()).is_none().then_some(NextStep::Unserved)
        }
    }

    fn path(&self, wanted: &WantedObject) -> String {
        self.view.kinds.path(&wanted.id, wanted.api_version()).unwrap_or_default()
    }

    fn apply_request(&self, wanted: &WantedObject, object: &Json) -> ApiRequest {
        let force = self.adopt || self.claim(wanted) != OwnershipClaim::Share;
        ApiRequest::apply(&self.path(wanted), object, force).dry_run().about(&wanted.id)
    }

    fn judge(&self, wanted: &WantedObject, object: Json, answer: ApiResult) -> NextStep {
        let (id, live, client) = (&wanted.id, self.view.object(&wanted.id), self.view.client);
        let failure = match answer {
            Ok(new) => return self.write(wanted, object, WriteMethod::Apply, Some(&new)),
            Err(failure) => failure,
        };
        if let Some(object) = repair::without_refused_nulls(&object, &failure) {
            let answer = client.send(&self.apply_request(wanted, &object));
            return self.judge(wanted, object, answer);
        }
        if failure.message.contains("does not support dry run") {
            return self.write(wanted, object, WriteMethod::Apply, None);
        }
        if failure.is_inexpressible() {
            return match client.send(&merge_request(self.view, wanted, &object).dry_run()) {
                Ok(new) => self.write(wanted, object, WriteMethod::Merge, Some(&new)),
                // That error would quote the whole live object.
                Err(other) if other.causes.iter().any(|it| it.field == "patch") => {
                    self.fail(wanted, &failure)
                }
                Err(other) if is_own_job(wanted, live) && other.is_immutable() => {
                    self.recreate(wanted, object)
                }
                Err(other) => self.fail(wanted, &other),
            };
        }
        if !failure.is_invalid() || failure.causes.is_empty() || live.is_null() {
            return self.fail(wanted, &failure);
        }
        if is_own_job(wanted, live) && failure.is_immutable() {
            return self.recreate(wanted, object);
        }
        if let Some(patch) = repair::contradictions(&object, live, &failure)
            && client.send(&ApiRequest::patch(&self.path(wanted), &patch).dry_run()).is_ok()
        {
            log::info!(
                "{id} has fields that contradict the rendered ones, and they will be removed"
            );
            return self.write(wanted, object, WriteMethod::Repair(patch), None);
        }
        // The causes may be fields that kubekiln drops once they are handed over to it.
        let is_handed_over =
            self.claim(wanted) == OwnershipClaim::Foreign || fields::has_own_update(live);
        if is_handed_over && !failure.is_immutable() && self.validate(wanted).is_ok() {
            return self.write(wanted, object, WriteMethod::Apply, None);
        }
        self.fail(wanted, &failure)
    }

    fn recreate(&self, wanted: &WantedObject, object: Json) -> NextStep {
        match self.validate(wanted) {
            Ok(()) => self.write(wanted, object, WriteMethod::Recreate, None),
            Err(failure) => self.fail(wanted, &failure),
        }
    }

    /// `new` is the result of the dry run, if it had one.
    fn write(
        &self,
        wanted: &WantedObject,
        object: Json,
        method: WriteMethod,
        new: Option<&Json>,
    ) -> NextStep {
        let old = self.view.object(&wanted.id);
        let effect = match new {
            _ if method == WriteMethod::Recreate => ObjectEffect::Replaced,
            Some(new) => ObjectEffect::of_write(self.claim(wanted), old, new),
            None => ObjectEffect::predicted(self.claim(wanted), old, &object),
        };
        let needs_hand_over = method == WriteMethod::Apply && fields::has_own_update(old);
        // An apply that changes no value may still change which fields kubekiln owns.
        let keeps_owners = |new: &Json| {
            let [old, new] = [old, new].map(|it| fields::managers(it).map(|it| &it["fieldsV1"]));
            old.eq(new)
        };
        if effect == ObjectEffect::Unchanged && new.is_some_and(keeps_owners) && !needs_hand_over {
            return NextStep::Nothing;
        }
        NextStep::Write(PlannedWrite { object, method, effect })
    }

    /// Decides whether an error is final.
    pub fn fail(&self, wanted: &WantedObject, failure: &ApiFailure) -> NextStep {
        let error =
            failure.refusal(&wanted.id, &wanted.object, self.view.object(&wanted.id)).into();
        match (failure.awaited(), self.changing_gate(wanted, failure)) {
            (Some(awaited), _) => NextStep::Wait(awaited.into(), error),
            (_, Some(gate)) => NextStep::Wait(format!("the new {gate} to accept it"), error),
            _ => NextStep::Refused(error),
        }
    }
}

/// The request of [`WriteMethod::Merge`].
pub fn merge_request(view: &ClusterView, wanted: &WantedObject, object: &Json) -> ApiRequest {
    let (id, version) = (&wanted.id, wanted.api_version());
    let request = match view.live.get(id) {
        Some(live) => ApiRequest::patch(
            &view.kinds.path(id, version).unwrap_or_default(),
            &fields::merge_patch(object, live),
        ),
        None => ApiRequest::create(&view.kinds.collection(id, version).unwrap_or_default(), object),
    };
    request.about(id)
}

fn is_own_job(wanted: &WantedObject, live: &Json) -> bool {
    wanted.id.group == "batch" && wanted.id.kind == "Job" && ownership::is_ours(live)
}
