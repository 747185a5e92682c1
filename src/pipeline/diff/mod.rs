//! Implements `kubekiln diff`. It builds the sides from plans, bundles and trees on disk, and
//! passes them to `crate::diff` for comparison.

mod cases;
mod distros;
mod forecast;
mod operand;
mod pair;

use super::{NodePlan, PlanRequest, Target, pod_hash};
use crate::diagnostic::{Diagnostics, Result};
use crate::diff::Side;
use crate::pipeline::inputs::Inputs;
use crate::render::RenderCache;
use crate::settings::RenderTarget;
use crate::sys::parallel;
pub use distros::{compare as compare_distros, compare_templates};
pub use forecast::of_boot;
pub use pair::compare as compare_pair;

#[derive(Clone, Copy)]
pub struct DiffOptions {
    pub all_distros: bool,
    pub show_secrets: bool,
}

/// Plans one side. Fails if a file cannot be rendered. Findings from the checks go into the report
/// instead.
fn plan<'a>(
    inputs: &Inputs,
    render_target: &'a RenderTarget,
    target: Target,
    cache: &RenderCache,
) -> Result<NodePlan<'a>> {
    let names = render_target.names.as_deref().unwrap_or_default();
    let request = PlanRequest { names, target, cache: Some(cache), ..PlanRequest::default() };
    let plan = NodePlan::new(inputs, render_target.context(), request)?;
    plan.rendering.diagnostics.clone().checked()?;
    Ok(plan)
}

/// Converts a plan into a side, and adds its warnings to `warnings`. Pod hashes are stripped, so
/// that a changed hash shows as a restart and not as a changed field.
fn side<'a>(plan: NodePlan<'a>, warnings: &mut Diagnostics) -> Side<'a> {
    let NodePlan { context, mut rendering, findings, .. } = plan;
    warnings.append(rendering.diagnostics);
    rendering.files.iter_mut().for_each(pod_hash::remove);
    Side { files: rendering.files, findings, context: Some(context), ..Side::default() }
}

/// Runs `work` on the items in parallel, and adds their warnings to `warnings`. On failure, returns
/// the errors of all items.
fn for_each<'t, T: Sync, R: Send>(
    items: &'t [T],
    warnings: &mut Diagnostics,
    work: impl Fn(&'t T, &mut Diagnostics) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let workers = &mut vec![(); parallel::threads(items.len())];
    let outcomes = parallel::map(workers, &Vec::from_iter(items), |(), item| {
        let mut warnings = Diagnostics::default();
        (work(item, &mut warnings), warnings)
    });
    let (mut results, mut errors) = (Vec::new(), Diagnostics::default());
    for (outcome, found) in outcomes {
        warnings.append(found);
        results.extend(errors.keep(outcome));
    }
    errors.checked().map(|_| results)
}
