//! The rendered objects, as a cluster names them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::kinds::{DEFINITION, Kinds, text};
use super::{ApplyReport, Job};
use crate::diagnostic::{Diagnostic, Result};
use crate::format::yaml::to_json;
use crate::kube::{ObjectId, object};

pub struct WantedObject<'a> {
    pub id: ObjectId,
    pub object: Json,
    /// Those that render it.
    pub addons: Vec<&'a str>,
}

/// In the order to apply them. Of two that are the same object, the later counts.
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
        if is_removal_hook(&object) {
            report.notes.push(format!(
                "{} is left out: it is a hook for Helm's removal",
                ObjectId::of_json(&object)
            ));
            continue;
        }
        if object::name(node).is_empty() {
            return Diagnostic::error("an object with no name cannot be applied")
                .at(node.origin.place.clone())
                .hint("give it a `metadata.name`; with `generateName`, each run would make another")
                .into();
        }
        if object::kind(node) == DEFINITION {
            kinds.expect(&object);
        }
        let id = kinds.placed(ObjectId::of_json(&object));
        if !id.namespace.is_empty() {
            object["metadata"]["namespace"] = id.namespace.as_str().into();
        }
        fit_for_the_server(&id, &mut object);
        let others = wanted.get(&id).into_iter().flat_map(|twin| twin.addons.iter().copied());
        let addons = others.chain([addon]).collect();
        wanted.insert(id.clone(), WantedObject { id, object, addons });
    }
    Ok(wanted.into_values().collect())
}

/// Helm would make it only for an uninstall or a rollback, and it may well destroy something.
fn is_removal_hook(object: &Json) -> bool {
    let mut hooks =
        text(&object["metadata"]["annotations"]["helm.sh/hook"]).split(',').map(str::trim);
    hooks.all(|hook| hook.ends_with("-delete") || hook.ends_with("-rollback"))
}

/// Restates what server-side apply would get wrong.
fn fit_for_the_server(id: &ObjectId, object: &mut Json) {
    let Some(fields) = object.as_object_mut() else { return };
    match (id.group.as_str(), id.kind.as_str()) {
        // It could never take away again a key that came as stringData.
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
        // It would empty the rules that the controller has gathered.
        ("rbac.authorization.k8s.io", "ClusterRole")
            if fields.get("aggregationRule").is_some_and(Json::is_object) =>
        {
            fields.remove("rules");
        }
        _ => {}
    }
}
