//! Finds the images that a catalog names beyond one node's own plan. A worker renders no addons, but
//! it runs their pods, so it needs their images or a way to pull them.

use std::collections::BTreeSet;

use super::images::has_mirror;
use super::inputs::{Inputs, Role};
use crate::bundle::oci::ImageName;
use crate::diagnostic::Result;
use crate::kube::object;
use crate::model::Node;
use crate::render::{self, ImageEvidence, Request};
use crate::settings::{NodeContext, known};

/// The images of this node's own pods and files, and those of every addon. Addons that are off count
/// too, since a master's settings may turn them on.
pub fn for_node(context: &NodeContext) -> BTreeSet<ImageName> {
    let addons = context.catalog.addon_names().into_iter().map(|name| format!("addons/{name}"));
    addons.chain(["manifests".into()]).flat_map(|name| named_by(name, context)).collect()
}

/// The images that a master's own pods need, and that nothing on this worker can need.
pub fn only_for_masters(inputs: &Inputs, worker: &NodeContext) -> Result<BTreeSet<ImageName>> {
    let master = inputs.render_target(&worker.distro.name, Some(Role::Master))?;
    Ok(&named_by("manifests".into(), &master.context()) - &for_node(worker))
}

/// If the node has a mirror, sets `CATALOG_REGISTRIES` in `context`.
pub fn provide_registries(inputs: &Inputs, context: &NodeContext) {
    if !has_mirror(&context.fork()) {
        return;
    }
    let bundled = inputs.bundles.iter().flat_map(|bundle| &bundle.index.images);
    let images = bundled.map(|image| image.name.clone()).chain(for_node(context));
    let registries = BTreeSet::from_iter(images.map(|image| image.registry));
    context.settings.provide_list(known::CATALOG_REGISTRIES, Vec::from_iter(registries));
}

/// The images of the templates or the addon `name`. A template that does not render with these
/// settings is skipped: if the node needs it, its own plan reports the error.
fn named_by(name: String, context: &NodeContext) -> BTreeSet<ImageName> {
    let context = context.fork().with_example_values().unchecked(true);
    let request = Request { names: &[name], ..Request::default() };
    let mut rendering = render::attempt(&context, &request).unwrap_or_default();
    if Role::of(&context) == Role::Worker {
        for file in rendering.files.iter_mut().filter(|it| it.template.group.addon().is_some()) {
            file.objects.retain(|object| !runs_only_on_masters(object));
        }
    }
    let found = rendering.found_images(context.catalog.addons().unwrap_or_default());
    let images = rendering.images().into_iter().chain(found);
    let clear =
        images.filter(|it| !it.origin.secret && !matches!(it.evidence, ImageEvidence::Doubtful(_)));
    clear.filter_map(|image| ImageName::parse(&image.name)).collect()
}

fn runs_only_on_masters(workload: &Node) -> bool {
    let selector = ["nodeSelector", "node-role.kubernetes.io/control-plane"];
    object::pod_spec(workload).is_some_and(|spec| spec.at(&selector).is_some())
}
