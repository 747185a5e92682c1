//! Adds the fields that an addon's objects need before they can be applied to a cluster: a
//! namespace, and the addon manager's mode label. `FileRenderer` calls it for every addon template.

use super::draft::FileDraft;
use crate::diagnostic::{Diagnostic, Result, rule};
use crate::format::yaml::to_json;
use crate::kube::object::{self, CREATE_ONCE, MODE_LABEL};
use crate::model::{Node, Origin, Reads, Value};
use crate::settings::{NodeContext, known};

/// The size limit of an object's annotations. The addon manager stores a copy of each object there,
/// so it cannot update a larger object.
const LARGEST_RECONCILED: usize = 256 << 10;

pub fn complete(draft: &mut FileDraft, addon: &str, context: &NodeContext) -> Result<()> {
    let has_manager = context.setting(known::ENABLE_ADDON_MANAGER).is_on();
    let for_manager = |object: &Node| Origin {
        reads: Reads::of_settings([known::ENABLE_ADDON_MANAGER]),
        ..object.origin.place.clone().into()
    };
    // The scope of a custom resource may be unknown. Adding a namespace is safe, because a
    // cluster-scoped object ignores it.
    let scopes = context.catalog.scopes()?;
    let lacks_namespace = |object: &Node| {
        object::namespace(object).is_none_or(str::is_empty) && !scopes.is_cluster_wide(object)
    };
    if draft.objects.iter().any(lacks_namespace) {
        let described = context.catalog.addons()?.iter().find(|it| it.name == addon);
        let declared = described.and_then(|it| it.namespace.as_ref());
        for object in draft.objects.iter_mut().filter(|object| lacks_namespace(object)) {
            let (name, origin) = match declared {
                Some((name, place)) => (name.as_str(), place.clone().into()),
                None if has_manager => ("default", for_manager(object)),
                None => continue,
            };
            put(object, &["metadata", "namespace"], name, origin);
        }
    }
    let path = ["metadata", "labels", MODE_LABEL];
    for object in draft.objects.iter_mut().filter(|it| has_manager && it.at(&path).is_none()) {
        let is_oversized = to_json(object).to_string().len() > LARGEST_RECONCILED;
        if is_oversized {
            draft.warnings.push(
                Diagnostic::warning("the addon manager can create this object, but it is too large to update")
                    .rule(rule::OVERSIZED_OBJECT)
                    .at(object.get("kind").unwrap_or(object).origin.place.clone())
                    .hint("update it with `kubectl apply --server-side`, or leave addons to `kubekiln apply`"),
            );
        }
        // The addon manager deletes a `Reconcile` object when its file is removed, so objects that
        // hold data are only created.
        let is_create_only = is_oversized || object::holds_data(object::kind(object));
        let origin = for_manager(object);
        put(object, &path, if is_create_only { CREATE_ONCE } else { "Reconcile" }, origin);
    }
    Ok(())
}

fn put(object: &mut Node, path: &[&str], text: &str, origin: Origin) {
    if let Some(node) = object.entry_at(path) {
        *node = Node { value: Value::String(text.to_owned()), origin };
    }
}
