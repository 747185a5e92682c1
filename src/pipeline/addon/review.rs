//! Judges a generated addon before it is written, as `check` and `bundle build` would, and compares
//! it with its previous version.

use super::Packaging;
use super::hidden_images::HiddenImage;
use crate::bundle::{BundleBuilder, Options};
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity, rule};
use crate::diff::{self, Case, Context, DiffReport, Side};
use crate::pipeline::inputs::Inputs;
use crate::pipeline::{NodePlan, PlanRequest, images};

/// Plans an addon and the addons that it requires. Unset settings get example values.
pub fn plan<'a>(inputs: &'a Inputs, addon: &str, policy: Policy) -> Result<NodePlan<'a>> {
    let names = [format!("addons/{addon}")];
    let request = PlanRequest { names: &names, policy, ..PlanRequest::default() };
    NodePlan::new(inputs, inputs.context().with_example_values(), request)
}

/// Returns the warnings. A patch that this update makes ineffective is an error, unless forced.
pub fn verdict(
    options: &Packaging,
    addon: &str,
    old: Option<&NodePlan>,
    new: &NodePlan,
    hidden: &[HiddenImage],
) -> Result<Diagnostics> {
    let before = old.map(NodePlan::diagnostics).unwrap_or_default();
    let mut found = new.diagnostics().map(|one| {
        let is_lost = [rule::STRAY_FILE.id, rule::LOST_PATCH.id].contains(&one.rule_id());
        if !is_lost || old.is_none() || options.force || before.iter().any(|it| *it == one) {
            return one;
        }
        let note = "this patch no longer applies after the update; adapt it, or pass `--force` and adapt it afterwards";
        Diagnostic { severity: Severity::Error, ..one }.notes([note.into()])
    });
    if !found.has_errors() {
        let bundle = Options { addons: &[addon.to_owned()], include_literal_secrets: false };
        let mut warnings = Diagnostics::default();
        let packed = BundleBuilder::new(&new.context, &new.rendering, &bundle, &mut warnings);
        warnings.append(image_warnings(addon, new, hidden)?);
        found.append(Policy::without_allowed(warnings, &new.context));
        found.keep(packed);
    }
    let is_about_image = |it: &Diagnostic| {
        options.policy.strict
            && [rule::DOUBTFUL_IMAGE.id, rule::ALWAYS_PULLED.id].contains(&it.rule_id())
    };
    options.policy.judge(found).map_err(|mut failure| {
        let hint = match new.findings.iter().any(|it| it.diagnostic.severity == Severity::Error) {
            true => "change the source or its values; or pass `--no-check`, and fix the result with a patch",
            false if old.is_none() && failure.iter().any(is_about_image) => {
                "add the addon without `--strict`, fix the warnings in its folder, and run `kubekiln addon update --strict`"
            }
            false => "fix the problems above, and run the command again",
        };
        failure.push(Diagnostic::error("nothing was written").hint(hint));
        failure
    })
}

/// The warnings that `bundle build` gives about the addon's images, and one for each `hidden` image
/// that is not settled.
fn image_warnings(name: &str, plan: &NodePlan, hidden: &[HiddenImage]) -> Result<Diagnostics> {
    let (addon, rendering) = (plan.context.catalog.addon(name)?, &plan.rendering);
    let found = rendering.found_images(std::slice::from_ref(&addon));
    let own = rendering.images().into_iter().filter(|it| it.addon.as_deref() == Some(name));
    let shown =
        own.chain(found).filter_map(|it| images::doubt(&it).or_else(|| images::always_pulled(&it)));
    let unsettled = hidden.iter().filter(|it| !rendering.settles(&addon, &it.name));
    Ok(shown.chain(unsettled.map(|it| it.warning(name))).collect())
}

/// Compares the rendered objects, with their patches applied and their secrets masked.
pub fn compare<'a>(names: [String; 2], plans: [NodePlan<'a>; 2]) -> Result<DiffReport> {
    let reference = plans[1].context.fork();
    let side = |plan: NodePlan<'a>| Side {
        files: plan.rendering.files,
        declared_images: plan.rendering.declared_images,
        context: Some(plan.context),
        ..Side::default()
    };
    let case = Case { context: Context::default(), sides: plans.map(side).into(), forecast: None };
    diff::compare(&names, &[case], &reference, false)
}
