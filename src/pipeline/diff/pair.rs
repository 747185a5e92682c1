//! Implements `diff --from X --to Y`, where each side is a tree on disk, or any mix of kube-envs,
//! catalogs and bundles.

use std::path::{Path, PathBuf};

use super::cases::Coverage;
use super::forecast;
use super::operand::Operands;
use super::{DiffOptions, SharedWork, for_each, plan, side};
use crate::bundle::{Bundle, Trust};
use crate::check;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::diff::{self, Case, Context, DiffReport, Side};
use crate::host::Root;
use crate::pipeline::inputs::{EnvSource, Inputs, Sources};
use crate::pipeline::{Target, boot};
use crate::settings::{RenderTarget, known};
use crate::sys::fs;

pub fn compare(
    common: &Sources,
    paths: [&[PathBuf]; 2],
    options: DiffOptions,
    warnings: &mut Diagnostics,
) -> Result<DiffReport> {
    let env = common.env.iter().map(|source| source.preloaded()).collect::<Result<_>>()?;
    let common = &Sources { env, ..common.clone() };
    let operands = [Operands::of(paths[0])?, Operands::of(paths[1])?];
    let mut sources =
        [operands[0].sources(common, &operands[1])?, operands[1].sources(common, &operands[0])?];
    for (side, other) in [(0, 1), (1, 0)] {
        if let (Some(root), None) = (operands[other].tree(), operands[side].tree()) {
            let host_env = fs::resolve_under(root, Path::new(boot::HOST_ENV))?;
            sources[side].env.splice(..0, host_env.exists().then_some(EnvSource::File(host_env)));
        }
    }
    let mut inputs = [sources[0].load()?, sources[1].load()?];
    let has_tree = operands.iter().any(|operand| operand.tree().is_some());
    let assumes_master = !has_tree && !inputs.iter().any(Inputs::has_role);
    if assumes_master {
        inputs.iter_mut().try_for_each(Inputs::default_to_master)?;
    }
    let names = paths.map(|paths| {
        paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" + ")
    });
    let has_catalog = operands.iter().any(Operands::has_catalog);
    let has_kube_env = operands.iter().any(|side| side.kube_envs().next().is_some());
    // A catalog change can affect any node, so compare every kind of node that the command does not
    // rule out. A kube-env that is itself compared keeps its distro and role, as they may change.
    let names_distro =
        common.distro.is_some() || (has_kube_env && inputs.iter().any(records_distro));
    let every_distro = options.all_distros || (has_catalog && !names_distro);
    let coverage = Coverage {
        every_distro,
        both_roles: options.all_distros || (every_distro && (assumes_master || !has_kube_env)),
        changed_addons: options.all_distros || has_catalog,
        assumes_master,
    };
    let pair = Pair { operands, inputs: &inputs, names, options, trust: &common.trust };
    let as_built = sources[0].sample && common.set.is_empty() && common.distro.is_none();
    let mut found = Diagnostics::default();
    let report = match has_tree {
        true => pair.with_tree(sources[0].sample, &mut found),
        false => pair.rendered(coverage, as_built, &mut found),
    };
    // Skip the bundle version warning, which the report already lists as a refusal.
    warnings.extend(found.iter().filter(|it| it.rule_id() != rule::BUNDLE_VERSION.id).cloned());
    report
}

fn records_distro(inputs: &Inputs) -> bool {
    let recorded = inputs.context().settings.as_written(known::HOST_DISTRO);
    recorded.is_some_and(|(name, _)| !name.is_empty())
}

struct Pair<'a> {
    operands: [Operands<'a>; 2],
    inputs: &'a [Inputs; 2],
    names: [String; 2],
    options: DiffOptions,
    trust: &'a Trust,
}

impl Pair<'_> {
    /// Compares two sides that are both rendered. `as_built` is true if the command gives no
    /// kube-env, `--set` or distro.
    fn rendered(
        &self,
        coverage: Coverage,
        as_built: bool,
        warnings: &mut Diagnostics,
    ) -> Result<DiffReport> {
        let mut planned = coverage.cases(self.inputs)?;
        for (_, render_target) in planned.iter_mut().flat_map(|(_, pair)| pair) {
            // A node's sides stand for boots, so they need the files that only a boot writes.
            if render_target.names.is_none() {
                render_target.include_boot_files()?;
            }
        }
        let (cache, show_secrets) = (SharedWork::default(), self.options.show_secrets);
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
        let lone_bundles = self.operands.each_ref().map(Operands::lone_bundle);
        if let (true, [Some(old), Some(new)]) = (as_built, lone_bundles) {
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
        if coverage.every_distro {
            report = diff::with_distros(report, catalogs);
        }
        if self.operands.iter().all(|side| side.bundles().next().is_some()) {
            let [old, new] = self.operands.each_ref().map(|side| {
                let index = |path| Ok(Bundle::open(path, self.trust)?.index);
                side.bundles().map(index).collect::<Result<Vec<_>>>()
            });
            report = diff::with_payloads(report, [&old?, &new?]);
        }
        warnings.append(diff::warn_of_ineffective_changes(catalogs, &report));
        Ok(report)
    }

    /// Compares two sides of which at least one is a tree on disk.
    fn with_tree(&self, has_no_env: bool, warnings: &mut Diagnostics) -> Result<DiffReport> {
        let root = |side: &Operands| side.tree().map(Root::unlocked).transpose();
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
