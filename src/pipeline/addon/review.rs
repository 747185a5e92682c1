//! Judges a generated addon before it is written, as `check` and `bundle build` would, and compares
//! it with its previous version.

use super::Packaging;
use crate::bundle::{BundleBuilder, Options};
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity, rule};
use crate::diff::{self, Case, Context, DiffReport, Side};
use crate::pipeline::inputs::Inputs;
use crate::pipeline::{NodePlan, PlanRequest};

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
        found.append(Policy::without_allowed(warnings, &new.context));
        found.keep(packed);
    }
    options.policy.judge(found).map_err(|mut failure| {
        let hint = match new.findings.iter().any(|it| it.diagnostic.severity == Severity::Error) {
            true => "change the source or its values; or pass `--no-check`, and fix the result with a patch",
            false => "fix the problems above, and run the command again",
        };
        failure.push(Diagnostic::error("nothing was written").hint(hint));
        failure
    })
}

/// Compares the rendered objects, with their patches applied and their secrets masked.
pub fn compare<'a>(names: [String; 2], plans: [NodePlan<'a>; 2]) -> Result<DiffReport> {
    let reference = plans[1].context.fork();
    let side = |plan: NodePlan<'a>| Side {
        files: plan.rendering.files,
        context: Some(plan.context),
        ..Side::default()
    };
    let case = Case { context: Context::default(), sides: plans.map(side).into(), forecast: None };
    diff::compare(&names, &[case], &reference, false)
}
