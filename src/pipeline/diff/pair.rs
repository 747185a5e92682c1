//! Implements `diff --from X --to Y`, where each side is a kube-env, a catalog, a bundle or a tree
//! on disk.

use std::collections::BTreeSet;
use std::path::Path;

use super::forecast::{self, PlannedSide};
use super::operand::Operand;
use super::{DiffOptions, for_each, plan, side};
use crate::bundle::{Bundle, Trust};
use crate::check;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::diff::{self, Case, Context, DiffReport, Side};
use crate::host::Root;
use crate::pipeline::inputs::{EnvSource, Inputs, Role, Sources};
use crate::pipeline::{Target, boot};
use crate::render::RenderCache;
use crate::settings::RenderTarget;
use crate::sys::fs;

pub fn compare(
    common: &Sources,
    paths: [&Path; 2],
    options: DiffOptions,
    warnings: &mut Diagnostics,
) -> Result<DiffReport> {
    let env = common.env.iter().map(|source| source.preloaded()).collect::<Result<_>>()?;
    let common = &Sources { env, ..common.clone() };
    let operands = [Operand::of(paths[0])?, Operand::of(paths[1])?];
    let mut sources =
        [operands[0].sources(common, &operands[1])?, operands[1].sources(common, &operands[0])?];
    for (side, other) in [(0, 1), (1, 0)] {
        if let (Operand::Tree(root), false) =
            (&operands[other], matches!(operands[side], Operand::Tree(_)))
        {
            let host_env = fs::resolve_under(root, Path::new(boot::HOST_ENV))?;
            sources[side].env.splice(..0, host_env.exists().then_some(EnvSource::File(host_env)));
        }
    }
    let mut inputs = [sources[0].load()?, sources[1].load()?];
    let has_tree = operands.iter().any(|operand| matches!(operand, Operand::Tree(_)));
    let assumes_master = !has_tree && !inputs.iter().any(Inputs::has_role);
    if assumes_master {
        inputs.iter_mut().try_for_each(Inputs::default_to_master)?;
    }
    let names = paths.map(|path| path.display().to_string());
    let pair =
        Pair { operands, inputs: &inputs, names, options, trust: &common.trust, assumes_master };
    // A catalog change can affect any distro, so compare all of them unless one is named.
    let everywhere = options.all_distros
        || (common.distro.is_none() && pair.operands.iter().any(Operand::is_catalog));
    let as_built = sources[0].sample && common.set.is_empty() && common.distro.is_none();
    let mut found = Diagnostics::default();
    let report = match has_tree {
        true => pair.with_tree(sources[0].sample, &mut found),
        false => pair.rendered(everywhere, as_built, &mut found),
    };
    // Skip the bundle version warning, which the report already lists as a refusal.
    warnings.extend(found.iter().filter(|it| it.rule_id() != rule::BUNDLE_VERSION.id).cloned());
    report
}

struct Pair<'a> {
    operands: [Operand<'a>; 2],
    inputs: &'a [Inputs; 2],
    names: [String; 2],
    options: DiffOptions,
    trust: &'a Trust,
    /// True if neither side sets a role, so that both are rendered as masters.
    assumes_master: bool,
}

impl<'a> Pair<'a> {
    /// Compares two sides that are both rendered. `everywhere` selects all distros and roles.
    /// `as_built` is true if the command gives no kube-env, `--set` or distro.
    fn rendered(
        &self,
        everywhere: bool,
        as_built: bool,
        warnings: &mut Diagnostics,
    ) -> Result<DiffReport> {
        let mut planned = if everywhere { self.every_case()? } else { vec![self.own_case()?] };
        for (_, render_target) in planned.iter_mut().flat_map(|(_, pair)| pair) {
            // A node's sides stand for boots, so they need the files that only a boot writes.
            if render_target.names.is_none() {
                render_target.include_boot_files()?;
            }
        }
        let (cache, show_secrets) = (RenderCache::default(), self.options.show_secrets);
        let mut cases = for_each(&planned, warnings, |(context, pair), warnings| {
            let context = context.clone();
            if pair[0].1.names.is_none() {
                let (sides, forecast) =
                    forecast::between_plans(pair, &cache, show_secrets, warnings)?;
                return Ok(Case { context, sides, forecast: Some(forecast) });
            }
            let mut sides = Vec::new();
            for (inputs, render_target) in pair {
                sides.push(match render_target.names.as_deref() {
                    Some([]) => Side { context: Some(render_target.context()), ..Side::default() },
                    _ => side(plan(inputs, render_target, Target::Anywhere, &cache)?, warnings),
                });
            }
            Ok(Case { context, sides, forecast: None })
        })?;
        if let (true, [Operand::Bundle(old), Operand::Bundle(new)]) = (as_built, &self.operands) {
            // A bundle does not contain the kube-env that it was built from, so compare the
            // bundles' stored output as well.
            let [old, new] = [old, new].map(|path| Bundle::open(path, self.trust)?.rendered());
            let context = self.inputs[1].context();
            let sides =
                vec![Side::stored(old?, &[], &context)?, Side::stored(new?, &[], &context)?];
            cases.push(self.case_of_files(Some("rendered/".into()), sides)?);
            cases[0].context.role.get_or_insert("the example master".into());
        }
        let catalogs = self.inputs.each_ref().map(|inputs| &inputs.catalog);
        let mut report = self.report(&cases)?;
        if everywhere {
            report = diff::with_distros(report, catalogs);
        }
        if let [Operand::Bundle(old), Operand::Bundle(new)] = &self.operands {
            let [old, new] = [old, new].map(|path| Bundle::open(path, self.trust));
            report = diff::with_payloads(report, [&old?.index, &new?.index]);
        }
        warnings.append(diff::warn_of_ineffective_changes(catalogs, &report));
        Ok(report)
    }

    /// Returns the single case for the distro and role that the inputs select.
    fn own_case(&self) -> Result<(Context, [PlannedSide<'a>; 2])> {
        let [old, new] =
            self.inputs.each_ref().map(|inputs| inputs.render_target(&inputs.distro.name, None));
        let [old, new] = [old?, new?];
        let distro = (old.distro.name == new.distro.name).then(|| new.distro.name.clone());
        let role = self.assumes_master.then(|| Role::Master.name().into());
        Ok((Context { distro, role }, [(&self.inputs[0], old), (&self.inputs[1], new)]))
    }

    /// Returns the cases for each distro that both sides have: one per role, and one per changed
    /// addon, even if that addon is disabled.
    fn every_case(&self) -> Result<Vec<(Context, [PlannedSide<'a>; 2])>> {
        let [old, new] = self.inputs;
        let changed =
            old.catalog.files_not_in(&new.catalog).chain(new.catalog.files_not_in(&old.catalog));
        let changed: BTreeSet<_> = changed.filter_map(|(slot, _)| slot.part.addon()).collect();
        let mut planned = Vec::new();
        for distro in new
            .catalog
            .distro_names()
            .filter(|name| old.catalog.distro_names().any(|known| known == *name))
        {
            let mut plan = |label: String, role, addon: Option<&str>| -> Result<()> {
                let render_target = |inputs: &'a Inputs| -> Result<RenderTarget<'a>> {
                    let has_addon = |addon: &&str| inputs.catalog.addon_names().contains(addon);
                    let names = addon.map(|addon| {
                        Some(addon)
                            .filter(has_addon)
                            .map(|addon| format!("addons/{addon}"))
                            .into_iter()
                            .collect()
                    });
                    Ok(RenderTarget { names, ..inputs.render_target(distro, Some(role))? })
                };
                planned.push((
                    Context { distro: Some(distro.to_owned()), role: Some(label) },
                    [(old, render_target(old)?), (new, render_target(new)?)],
                ));
                Ok(())
            };
            [Role::Master, Role::Worker]
                .into_iter()
                .try_for_each(|role| plan(role.name().into(), role, None))?;
            changed
                .iter()
                .try_for_each(|addon| plan(format!("addon {addon}"), Role::Master, Some(addon)))?;
        }
        Ok(planned)
    }

    /// Compares two sides of which at least one is a tree on disk.
    fn with_tree(&self, has_no_env: bool, warnings: &mut Diagnostics) -> Result<DiffReport> {
        let root = |operand: &Operand| match operand {
            Operand::Tree(path) => Root::unlocked(path).map(Some),
            _ => Ok(None),
        };
        let roots = [root(&self.operands[0])?, root(&self.operands[1])?];
        let rendered = roots.iter().position(Option::is_none);
        if self.options.all_distros || (rendered.is_some() && has_no_env) {
            return Diagnostic::error(
                "a tree on disk can only be compared with the inputs of one node",
            )
            .hint("compare it with that node's kube-env and distro: pass -e FILE and -d NAME")
            .into();
        }
        let roots = roots.iter().flatten();
        let Some((position, root)) = rendered.zip(roots.clone().next()) else {
            let context = self.inputs[1].context();
            let sides = roots.map(|root| {
                let side = forecast::tree_side(root, &[], &context, |_| true)?;
                Ok(Side {
                    findings: check::findings(&side.files, &context, Default::default())?,
                    ..side
                })
            });
            return self.report(&[self.case_of_files(None, sides.collect::<Result<_>>()?)?]);
        };
        let inputs = &self.inputs[position];
        // Use no example values: an example address would differ from the node's and show as drift.
        let planned = (
            inputs,
            RenderTarget {
                example_values: false,
                ..inputs.render_target(&inputs.distro.name, None)?
            },
        );
        let (is_reversed, show_secrets) = (position == 0, self.options.show_secrets);
        let (mut sides, forecast) =
            forecast::between_tree_and_plan(root, &planned, is_reversed, show_secrets, warnings)?;
        sides.rotate_left(usize::from(is_reversed));
        if !inputs.has_role() {
            let roleless =
                Diagnostic::warning("the kube-env sets no role, so it is rendered as a worker");
            warnings.push(roleless.hint("for a master, set KUBERNETES_MASTER=true"));
        }
        let context = Context { distro: Some(inputs.distro.name.clone()), role: None };
        self.report(&[Case { context, sides, forecast: Some(forecast) }])
    }

    /// Builds a case from two sides that were read from files instead of rendered.
    fn case_of_files<'s>(&self, role: Option<String>, sides: Vec<Side<'s>>) -> Result<Case<'s>> {
        let forecast = forecast::between_files(
            &sides[0].files,
            &sides[1].files,
            self.inputs[1].context().settings.schema()?,
        )?;
        Ok(Case { context: Context { distro: None, role }, sides, forecast: Some(forecast) })
    }

    fn report(&self, cases: &[Case]) -> Result<DiffReport> {
        diff::compare(&self.names, cases, &self.inputs[1].context(), self.options.show_secrets)
    }
}
