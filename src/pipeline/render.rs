//! Writes a plan under a folder, as `render --out` does.

use std::path::Path;

use super::boot::for_node;
use super::transition::TransitionRequest;
use super::{NodePlan, PlanRequest, Target, Transition};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::diff::PodEffect;
use crate::host::{self, Keep, Root, Stage, WriteItem};
use crate::pipeline::boot::{self, Answers};
use crate::pipeline::inputs::Sources;
use crate::settings::known;

/// A tree with one of these has been set up to run, and is more than a folder of output.
const SIGNS_OF_A_NODE: [&str; 3] =
    [boot::INVOCATION, "etc/kubernetes/pki", "etc/kubernetes/kubelet.conf"];

/// Returns the warnings with the report.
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
            // A run that fails leaves no empty folder behind.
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
            "{folder} was set up by `kubekiln boot`, whose units this would undo"
        ))
        .hint("use `kubekiln boot`, or `kubekiln boot --again`")
        .into();
    }
    let is_node = root.is_live() || SIGNS_OF_A_NODE.iter().any(|path| root.has(path));
    let (mut items, answers) = (plan.items(root), Answers::new());
    let change =
        TransitionRequest { inputs, plan: &plan, disk: root, items: &items, answers, is_node };
    let transition = Transition::new(change)?;
    found.append(transition.errors());
    let mut warnings = plan.policy.judge(found)?;
    warnings.append(plan.host_warnings.clone());
    warnings.append(host::stray_pods(root, &plan.rendering, plan.context.settings.schema()?)?);
    // The pods and units tell all that the next render must know, until one of them is turned off.
    let [(path, remembered, mode), _] = transition.history.files();
    let restarts = &transition.restarts;
    if root.has(path)
        || !restarts.pods_that(&[PodEffect::Stop]).is_empty()
        || !restarts.stopped_services.is_empty()
    {
        items.push(WriteItem::text(path, &remembered, mode, Stage::Conclusion));
    }
    let keep = if is_node { Keep::All } else { Keep::OnlyKeys };
    Ok((warnings, host::commit(root, &root.plan(&items, plan.rendering.whole)?, Vec::new(), keep)?))
}
