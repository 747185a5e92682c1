//! Implements `kubekiln check`. It plans one node, or every distro in both roles, and merges the
//! diagnostics into one report.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::{NodePlan, PlanRequest, images};
use crate::catalog::{CatalogFile, LayerKind, Loose};
use crate::check::{self, Policy};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity, rule};
use crate::pipeline::inputs::{Inputs, Role};
use crate::render::RenderCache;
use crate::settings::RenderTarget;
use crate::sys::parallel;

/// One combination of distro and role that was checked.
#[derive(Clone, Serialize)]
pub struct CheckedNode {
    pub distro: String,
    /// `None` if the role comes from the kube-env.
    pub role: Option<&'static str>,
}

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

pub fn run(
    inputs: &Inputs,
    names: &[String],
    loose: Option<&Loose>,
    all_distros: bool,
) -> Result<CheckReport> {
    let render_targets = render_targets(inputs, all_distros, loose.is_some())?;
    let cache = all_distros.then(RenderCache::default);
    let workers = &mut vec![(); parallel::threads(render_targets.len())];
    let outcomes = parallel::map(workers, &render_targets, |(), (_, render_target)| -> Result<_> {
        let policy = Policy { is_like_boot: true, ..Policy::default() };
        let request =
            PlanRequest { names, loose, policy, cache: cache.as_ref(), ..PlanRequest::default() };
        let plan = NodePlan::new(inputs, render_target.context(), request)?;
        let objects: usize = plan.rendering.files.iter().map(|file| file.objects.len()).sum();
        let mut found = with_check_severities(plan.diagnostics(), loose.is_some());
        // Loose files are not meant for a bundle, so they may well need a registry.
        if loose.is_none() && !plan.context.allowed.contains(rule::ALWAYS_PULLED.id) {
            let images = plan.rendering.images();
            found.extend(images.iter().filter_map(images::always_pulled));
        }
        let notes = check::missing_tables(&plan.rendering.files, &plan.context);
        Ok((found, objects, plan.rendering.addons, notes.unwrap_or_default()))
    });
    let mut found: IndexMap<(Diagnostic, &str), Vec<CheckedNode>> = IndexMap::new();
    let (mut objects, mut unchecked_addons) = (0, addons_in_catalog_folders(inputs));
    let mut notes = BTreeSet::new();
    for ((case, _), outcome) in render_targets.iter().zip(outcomes) {
        let (diagnostics, checked, addons, own_notes) = outcome?;
        notes.extend(own_notes);
        objects += checked;
        unchecked_addons.retain(|own| !addons.contains(own));
        for one in diagnostics.iter() {
            found.entry((one.clone(), one.severity.name())).or_default().push(case.clone());
        }
    }
    let findings = found.into_iter().map(|((one, _), cases)| (one, cases)).collect();
    let cases = render_targets.into_iter().map(|(case, _)| case).collect();
    Ok(CheckReport { cases, findings, objects, unchecked_addons, notes })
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

/// Returns the cases to check. Loose files have no role, so they are checked once per distro.
fn render_targets(
    inputs: &Inputs,
    all_distros: bool,
    are_loose: bool,
) -> Result<Vec<(CheckedNode, RenderTarget<'_>)>> {
    let distros = if all_distros {
        inputs.catalog.distro_names().collect()
    } else {
        vec![inputs.distro.name.as_str()]
    };
    let roles: &[_] =
        if all_distros && !are_loose { &[Some(Role::Master), Some(Role::Worker)] } else { &[None] };
    let cases =
        distros.into_iter().flat_map(|distro| roles.iter().map(move |role| (distro, *role)));
    let render_target = |(distro, role): (&str, Option<Role>)| {
        let render_target =
            RenderTarget { example_values: all_distros, ..inputs.render_target(distro, role)? };
        Ok((CheckedNode { distro: distro.to_owned(), role: role.map(Role::name) }, render_target))
    };
    cases.map(render_target).collect()
}
