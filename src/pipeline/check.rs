//! Implements `kubekiln check`. It plans one node, or every distro in both roles, and perhaps each
//! addon that is off. It merges the diagnostics into one report.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::{NodePlan, PlanRequest, images};
use crate::catalog::{CatalogFile, LayerKind, Loose};
use crate::check::{self, Policy};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity, rule};
use crate::pipeline::inputs::{Inputs, Role};
use crate::render::RenderCache;
use crate::settings::{RenderTarget, known};
use crate::sys::parallel;

/// One combination of distro and role that was checked.
#[derive(Clone, Serialize)]
pub struct CheckedNode {
    pub distro: String,
    /// `None` if the role comes from the kube-env.
    pub role: Option<&'static str>,
    /// The addon that was turned on for this case alone, and was the only thing checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub addon: Option<String>,
}

#[derive(Clone, Copy)]
pub struct CheckRequest<'a> {
    pub names: &'a [String],
    pub loose: Option<&'a Loose>,
    pub all_distros: bool,
    pub all_addons: bool,
}

#[derive(Default)]
pub struct CheckReport {
    pub cases: Vec<CheckedNode>,
    /// Each diagnostic, with the cases in which it occurred. A diagnostic that is an error on one
    /// distro and a warning on another is listed twice.
    pub findings: Vec<(Diagnostic, Vec<CheckedNode>)>,
    pub objects: usize,
    /// The addons that have files in a catalog folder but were not enabled in any case.
    pub unchecked_addons: BTreeSet<String>,
    /// What could not be checked in full.
    pub notes: BTreeSet<String>,
}

/// The result of one case.
struct CaseResult {
    case: CheckedNode,
    found: Diagnostics,
    objects: usize,
    addons: Vec<String>,
    notes: Vec<String>,
}

type CheckCase<'a> = (CheckedNode, RenderTarget<'a>);

pub fn run(inputs: &Inputs, request: CheckRequest) -> Result<CheckReport> {
    let cache = (request.all_distros || request.all_addons).then(RenderCache::default);
    let check_all = |cases: Vec<CheckCase>| -> Result<Vec<_>> {
        let workers = &mut vec![(); parallel::threads(cases.len())];
        let check = |(): &(), case: &CheckCase| check_case(inputs, case, request, cache.as_ref());
        parallel::map(workers, &cases, check).into_iter().collect()
    };
    let mut results = check_all(node_cases(inputs, request)?)?;
    if request.all_addons {
        results.extend(check_all(addon_cases(inputs, &results)?)?);
    }
    let mut found: IndexMap<(Diagnostic, &str), Vec<CheckedNode>> = IndexMap::new();
    let unchecked_addons = addons_in_catalog_folders(inputs);
    let mut report = CheckReport { unchecked_addons, ..CheckReport::default() };
    for result in results {
        report.notes.extend(result.notes);
        report.objects += result.objects;
        report.unchecked_addons.retain(|own| !result.addons.contains(own));
        for one in result.found.iter() {
            found.entry((one.clone(), one.severity.name())).or_default().push(result.case.clone());
        }
        report.cases.push(result.case);
    }
    report.findings = found.into_iter().map(|((one, _), cases)| (one, cases)).collect();
    Ok(report)
}

fn check_case(
    inputs: &Inputs,
    (case, render_target): &CheckCase,
    CheckRequest { names, loose, .. }: CheckRequest,
    cache: Option<&RenderCache>,
) -> Result<CaseResult> {
    let names = render_target.names.as_deref().unwrap_or(names);
    let policy = Policy { is_like_boot: true, ..Policy::default() };
    let request = PlanRequest { names, loose, policy, cache, ..PlanRequest::default() };
    let plan = NodePlan::new(inputs, render_target.context(), request)?;
    let objects = plan.rendering.files.iter().map(|file| file.objects.len()).sum();
    let mut found = with_check_severities(plan.diagnostics(), loose.is_some());
    // Loose files are not meant for a bundle, so they may well need a registry.
    let may_pull =
        images::has_mirror(&plan.context) || plan.context.allowed.contains(rule::ALWAYS_PULLED.id);
    if loose.is_none() && !may_pull {
        found.extend(plan.rendering.images().iter().filter_map(images::always_pulled));
    }
    let notes = check::missing_tables(&plan.rendering.files, &plan.context).unwrap_or_default();
    let (notes, addons) = (Vec::from_iter(notes), plan.rendering.addons);
    Ok(CaseResult { case: case.clone(), found, objects, addons, notes })
}

/// Gives every diagnostic a rule id, and raises two of `render`'s warnings to errors: an invalid
/// value that this node does not use, and a bundle version that `boot` would refuse. For loose
/// files they stay warnings.
fn with_check_severities(found: Diagnostics, are_loose: bool) -> Diagnostics {
    found.map(|one| {
        let is_error = [rule::BAD_SETTING.id, rule::BUNDLE_VERSION.id].contains(&one.rule_id());
        let severity = if is_error && !are_loose { Severity::Error } else { one.severity };
        Diagnostic { rule: Some(one.rule_id().into()), severity, ..one }
    })
}

fn addons_in_catalog_folders(inputs: &Inputs) -> BTreeSet<String> {
    let is_own =
        |files: &[CatalogFile]| files.iter().any(|file| file.layer_kind() == LayerKind::Folder);
    let own = inputs.catalog.slots().filter(|(_, files)| is_own(files));
    own.filter_map(|(slot, _)| slot.part.addon().map(str::to_owned)).collect()
}

/// Returns the nodes to check. Loose files have no role, so they are checked once per distro.
fn node_cases<'a>(inputs: &'a Inputs, request: CheckRequest) -> Result<Vec<CheckCase<'a>>> {
    let CheckRequest { all_distros, loose, .. } = request;
    let distros = if all_distros {
        inputs.catalog.distro_names().collect()
    } else {
        vec![inputs.distro.name.as_str()]
    };
    let roles: &[_] = if all_distros && loose.is_none() {
        &[Some(Role::Master), Some(Role::Worker)]
    } else {
        &[None]
    };
    let cases =
        distros.into_iter().flat_map(|distro| roles.iter().map(move |role| (distro, *role)));
    let case = |(distro, role): (&str, Option<Role>)| {
        let render_target =
            RenderTarget { example_values: all_distros, ..inputs.render_target(distro, role)? };
        let (distro, role) = (distro.to_owned(), role.map(Role::name));
        Ok((CheckedNode { distro, role, addon: None }, render_target))
    };
    cases.map(case).collect()
}

/// Returns a case for each addon that was off on a checked distro. Each addon is checked alone,
/// because addons may exclude each other. Its required settings take their example values.
fn addon_cases<'a>(inputs: &'a Inputs, checked: &[CaseResult]) -> Result<Vec<CheckCase<'a>>> {
    let mut cases = Vec::new();
    for nodes in checked.chunk_by(|one, other| one.case.distro == other.case.distro) {
        let distro = &nodes[0].case.distro;
        let done = nodes.iter().flat_map(|node| &node.addons).chain(&inputs.catalog.left_out);
        let done = BTreeSet::from_iter(done.map(String::as_str));
        for addon in inputs.catalog.addon_names().difference(&done) {
            let mut render_target = inputs.render_target(distro, Some(Role::Master))?;
            render_target.env.set(known::ADDONS, addon, "--all-addons")?;
            render_target.names = Some(vec![format!("addons/{addon}")]);
            let (role, addon) = (Some(Role::Master.name()), Some(addon.to_string()));
            cases.push((CheckedNode { distro: distro.clone(), role, addon }, render_target));
        }
    }
    Ok(cases)
}
