//! Implements `render --out`, which writes a plan into a folder. A node's tree is first checked for
//! unsafe changes, as in a boot.

use std::path::Path;

use super::boot::for_node;
use super::transition::TransitionRequest;
use super::{NodePlan, PlanRequest, Target, Transition};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::diff::PodEffect;
use crate::host::{self, Root, Stage, WriteItem, WriteKind};
use crate::pipeline::boot::{self, ProgramVersions};
use crate::pipeline::inputs::Sources;
use crate::settings::known;

/// A folder that contains any of these paths is treated as a real node, not as plain output.
const NODE_MARKERS: [&str; 3] =
    [boot::INVOCATION, "etc/kubernetes/pki", "etc/kubernetes/kubelet.conf"];

/// Renders and writes the files under `folder`. The returned report includes the plan's warnings.
pub fn write(sources: Sources, request: PlanRequest, folder: &Path) -> Result<host::WriteReport> {
    let (warnings, mut report) = match request.loose {
        Some(loose) => {
            let inputs = sources.load()?;
            let plan = NodePlan::new(&inputs, inputs.context(), request)?;
            (plan.verdict()?, host::write_loose(folder, &plan.rendering, &loose.paths)?)
        }
        None => {
            let missing = Vec::from_iter(folder.ancestors().take_while(|it| !it.exists()));
            let root = Root::lock(folder, || ())?;
            // On failure, remove the empty folders that this run created.
            write_tree(sources, request, &root).inspect_err(|_| {
                missing.iter().for_each(|folder| _ = std::fs::remove_dir(folder))
            })?
        }
    };
    report.warnings = warnings.iter().chain(report.warnings.iter()).cloned().collect();
    Ok(report)
}

fn write_tree(
    sources: Sources,
    request: PlanRequest,
    root: &Root,
) -> Result<(Diagnostics, host::WriteReport)> {
    let inputs = &for_node(sources, root)?.load()?;
    let plan = NodePlan::new(
        inputs,
        inputs.context(),
        PlanRequest { target: Target::Tree(root), ..request },
    )?;
    let mut found = plan.diagnostics().checked()?;
    if root.has(boot::INVOCATION) && !plan.context.settings.is_given(known::KUBEKILN_PATH) {
        let folder = root.path.display();
        return Diagnostic::error(format!(
            "{folder} was set up by `kubekiln boot`, and rendering into it would undo the boot's units"
        ))
        .hint("use `kubekiln boot`, or `kubekiln boot --again`")
        .into();
    }
    let is_node = root.is_live() || NODE_MARKERS.iter().any(|path| root.has(path));
    let (mut items, answers) = (plan.items(root), ProgramVersions::new());
    let change =
        TransitionRequest { inputs, plan: &plan, disk: root, items: &items, answers, is_node };
    let transition = Transition::new(change)?;
    found.append(transition.errors());
    let mut warnings = plan.policy.judge(found)?;
    warnings.append(plan.host_warnings.clone());
    warnings.append(host::stray_pods(root, &plan.rendering, plan.context.settings.schema()?)?);
    // The next render can read the invariants' values from the pods and units, so they need to be
    // stored only once a pod or unit is removed. An existing record is kept up to date.
    let [(path, remembered, mode), _] = transition.history.files();
    let restarts = &transition.restarts;
    if root.has(path)
        || !restarts.pods_with_effect(&[PodEffect::Stop]).is_empty()
        || !restarts.stopped_services.is_empty()
    {
        items.push(WriteItem::text(path, &remembered, mode, Stage::FinalState));
    }
    let kind = if is_node { WriteKind::Update } else { WriteKind::Output };
    Ok((warnings, host::commit(root, &root.plan(&items, plan.rendering.whole)?, Vec::new(), kind)?))
}
