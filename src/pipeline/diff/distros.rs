//! Implements the diff between distros, which compares either their rendered files or their
//! templates.

use std::path::Path;

use super::{DiffOptions, SharedWork, for_each, plan, side};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::diff::{self, Case, Context, DiffReport};
use crate::pipeline::Target;
use crate::pipeline::inputs::{Inputs, Role, Sources};
use crate::settings::RenderTarget;

pub fn compare(
    sources: Sources,
    named: &[String],
    options: DiffOptions,
    warnings: &mut Diagnostics,
) -> Result<DiffReport> {
    let inputs = load(sources)?;
    let distros = distros(&inputs, named)?;
    if distros.len() < 2 {
        return Diagnostic::error("a diff needs at least two distros")
            .hint("name another, as in `kubekiln diff generic flatcar`, or pass --all-distros")
            .into();
    }
    let roles: &[_] =
        if options.all_distros { &[Some(Role::Master), Some(Role::Worker)] } else { &[None] };
    let render_targets = roles
        .iter()
        .flat_map(|role| distros.iter().map(|distro| inputs.render_target(distro, *role)));
    let render_targets: Vec<RenderTarget> = render_targets.collect::<Result<_>>()?;
    let cache = SharedWork::default();
    // The first master compiles most templates, and a second master would only wait for it. So the
    // workers, which need few of those templates, are planned beside it.
    let mut order = Vec::from_iter(render_targets.iter().enumerate());
    order[1..].rotate_left(distros.len() - 1);
    let mut planned = for_each(&order, warnings, |(index, render_target), warnings| {
        Ok((*index, side(plan(&inputs, render_target, Target::Anywhere, &cache)?, warnings)))
    })?;
    planned.sort_by_key(|(index, _)| *index);
    let mut sides = planned.into_iter().map(|(_, side)| side);
    let case = |role: &Option<Role>| Case {
        context: Context { distro: None, role: role.map(|role| role.name().to_owned()) },
        sides: sides.by_ref().take(distros.len()).collect(),
        forecast: None,
    };
    let cases: Vec<_> = roles.iter().map(case).collect();
    diff::compare(&distros, &cases, &render_targets[0].context(), options.show_secrets)
}

pub fn compare_templates(
    sources: Sources,
    named: &[String],
    options: DiffOptions,
    warnings: &mut Diagnostics,
) -> Result<DiffReport> {
    let named: Vec<_> = named.iter().chain(&sources.distro).cloned().collect();
    let inputs = load(sources)?;
    warnings.append(inputs.warnings.clone());
    let of_distro = |distro: &String| {
        [Role::Master, Role::Worker]
            .into_iter()
            .map(|role| inputs.render_target(distro, Some(role)))
            .collect()
    };
    let render_targets: Vec<Vec<RenderTarget>> =
        distros(&inputs, &named)?.iter().map(of_distro).collect::<Result<_>>()?;
    diff::compare_sources(&render_targets, options.show_secrets)
}

fn load(sources: Sources) -> Result<Inputs> {
    let mut inputs = Sources { sample: sources.env.is_empty(), ..sources }.load()?;
    inputs.default_to_master()?;
    Ok(inputs)
}

/// Validates and returns the named distros, or returns all distros if none is named.
fn distros(inputs: &Inputs, named: &[String]) -> Result<Vec<String>> {
    for name in named {
        let is_a_path = inputs.catalog.distro_source(name).is_none() && Path::new(name).exists();
        inputs.catalog.distro(name).map_err(|failure| match is_a_path {
            true => failure.map(|it| it.hint("files and folders go after `--from` and `--to`")),
            false => failure,
        })?;
    }
    Ok(if named.is_empty() {
        inputs.catalog.distro_names().map(str::to_owned).collect()
    } else {
        named.to_vec()
    })
}
