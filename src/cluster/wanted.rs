//! Converts the rendered addons into the list of JSON objects that an apply sends. Each object gets
//! the name and namespace that it will have in the cluster.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::hook::HelmHook;
use super::kinds::{DEFINITION, Kinds, NAMESPACE, text};
use super::view::ObjectAddress;
use super::{ApplyReport, Job};
use crate::diagnostic::{Diagnostic, Result};
use crate::format::yaml::to_json;
use crate::kube::{ObjectId, object};

pub struct WantedObject<'a> {
    pub id: ObjectId,
    pub object: Json,
    /// The names of the addons that render this object.
    pub addons: Vec<&'a str>,
    pub hook: Option<HelmHook>,
}

impl WantedObject<'_> {
    pub fn api_version(&self) -> &str {
        text(&self.object["apiVersion"])
    }

    pub fn address(&self) -> ObjectAddress<'_> {
        (&self.id, self.api_version())
    }

    /// True for a Namespace or a CRD, which other objects need in order to exist.
    pub fn is_foundation(&self) -> bool {
        matches!(self.id.kind.as_str(), NAMESPACE | DEFINITION)
    }

    /// True for an admission webhook or policy.
    pub fn is_gate(&self) -> bool {
        self.id.group == "admissionregistration.k8s.io"
    }

    pub fn is_workload(&self) -> bool {
        matches!(
            (self.id.group.as_str(), self.id.kind.as_str()),
            ("apps", "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet")
                | ("batch", "Job")
                | ("", "Pod" | "ReplicationController")
        )
    }
}

/// Returns the job's objects in apply order. If an object is rendered twice, the later one wins.
pub fn collect<'a>(
    job: &Job<'a>,
    kinds: &mut Kinds,
    report: &mut ApplyReport,
) -> Result<Vec<WantedObject<'a>>> {
    let of_addons =
        job.addons.iter().flat_map(|(addon, all)| all.objects.iter().map(|it| (*addon, *it)));
    let mut rendered: Vec<_> = of_addons.map(|(addon, it)| (addon, it, to_json(it))).collect();
    rendered.sort_by_cached_key(|(_, _, object)| job.rank(object));
    let mut wanted = IndexMap::<ObjectId, WantedObject>::new();
    for (addon, node, mut object) in rendered {
        // Helm would delete a Namespace that is a hook, with everything in it.
        let is_foundation = matches!(object::kind(node), NAMESPACE | DEFINITION);
        let hook = HelmHook::of(&object);
        let is_old_style_crd = object["metadata"]["annotations"]["helm.sh/hook"] == "crd-install";
        if hook.as_ref().is_some_and(|it| it.events.is_empty()) && !is_old_style_crd {
            report.notes.push(format!(
                "{} is left out: it is a Helm hook for tests, deletion or rollback",
                ObjectId::of_json(&object)
            ));
            continue;
        }
        if object::name(node).is_empty() {
            return Diagnostic::error("an object with no name cannot be applied")
                .at(node.origin.place.clone())
                .hint("give it a `metadata.name`; with `generateName`, each run would create another object")
                .into();
        }
        if object::kind(node) == DEFINITION {
            kinds.expect(&object);
        }
        let id = kinds.placed(ObjectId::of_json(&object));
        if !id.namespace.is_empty() {
            object["metadata"]["namespace"] = id.namespace.as_str().into();
        }
        adapt_for_server_side_apply(&id, &mut object);
        let others =
            wanted.get(&id).into_iter().flat_map(|duplicate| duplicate.addons.iter().copied());
        let addons = others.chain([addon]).collect();
        let hook = hook.filter(|_| !is_foundation && !is_old_style_crd);
        wanted.insert(id.clone(), WantedObject { id, object, addons, hook });
    }
    Ok(wanted.into_values().collect())
}

/// Rewrites the fields that server-side apply would handle wrongly.
fn adapt_for_server_side_apply(id: &ObjectId, object: &mut Json) {
    // A manifest that was exported from a cluster has these.
    const SET_BY_SERVER: [&str; 6] =
        ["creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"];
    if let Some(Json::Object(metadata)) = object.get_mut("metadata") {
        metadata.retain(|key, _| !SET_BY_SERVER.contains(&key.as_str()));
    }
    let Some(fields) = object.as_object_mut() else { return };
    match (id.group.as_str(), id.kind.as_str()) {
        // Move stringData into data. Server-side apply can never remove a key set through
        // stringData.
        ("", "Secret") => {
            let Some(Json::Object(plain)) = fields.get("stringData").cloned() else { return };
            let data = fields.entry("data").or_insert(Json::Null);
            if plain.values().all(Json::is_string) && (data.is_null() || data.is_object()) {
                plain
                    .iter()
                    .for_each(|(key, it)| data[key] = BASE64_STANDARD.encode(text(it)).into());
                fields.remove("stringData");
            }
        }
        // Applying `rules` would wipe the rules that the aggregation controller has collected.
        ("rbac.authorization.k8s.io", "ClusterRole")
            if fields.get("aggregationRule").is_some_and(Json::is_object) =>
        {
            fields.remove("rules");
        }
        _ => {}
    }
}
