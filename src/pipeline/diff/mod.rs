//! Implements `kubekiln diff`. It builds the sides from plans, bundles and trees on disk, and
//! passes them to `crate::diff` for comparison.

mod cases;
mod distros;
mod forecast;
mod operand;
mod pair;

use std::sync::Once;

use super::{NodePlan, PlanRequest, Target, pod_hash};
use crate::check::PassedRuns;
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

/// The work that the sides of one diff share.
#[derive(Default)]
struct SharedWork {
    renders: RenderCache,
    passed_runs: PassedRuns,
}

/// Plans one side. Fails if a file cannot be rendered. Findings from the checks go into the report
/// instead.
fn plan<'a>(
    inputs: &Inputs,
    render_target: &'a RenderTarget,
    target: Target,
    cache: &SharedWork,
) -> Result<NodePlan<'a>> {
    let names = render_target.names.as_deref().unwrap_or_default();
    let request = PlanRequest {
        names,
        target,
        cache: Some(&cache.renders),
        passed_runs: Some(&cache.passed_runs),
        ..PlanRequest::default()
    };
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
    let (files, declared_images) = (rendering.files, rendering.declared_images);
    Side { files, findings, declared_images, context: Some(context), ..Side::default() }
}

/// Runs `work` on the items in parallel, and adds their warnings to `warnings`. On failure, returns
/// the errors of all items.
fn for_each<'t, T: Sync, R: Send>(
    items: &'t [T],
    warnings: &mut Diagnostics,
    work: impl Fn(&'t T, &mut Diagnostics) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let workers = &mut Vec::from_iter((0..parallel::threads(items.len())).map(|_| Once::new()));
    let outcomes = parallel::map(workers, &Vec::from_iter(items), |start, item| {
        start.call_once(parallel::grow_heap);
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
