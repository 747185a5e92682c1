//! `--from X --to Y`

use std::collections::BTreeSet;
use std::path::Path;

use super::Options;
use super::operand::Operand;
use crate::boot;
use crate::bundle::{Bundle, Trust};
use crate::check;
use crate::cli::output;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::diff::{self, Case, Context, Report, Side};
use crate::fs;
use crate::inputs::{EnvSource, Inputs, Role, Sources};
use crate::node;
use crate::render::{RenderedFile, Stored};
use crate::settings::Scene;

pub fn compare(common: &Sources, paths: [&Path; 2], options: Options) -> Result<Report> {
    let env = common.env.iter().map(|source| source.preloaded()).collect::<Result<_>>()?;
    let common = &Sources { env, ..common.clone() };
    let operands = [Operand::of(paths[0])?, Operand::of(paths[1])?];
    let mut sources =
        [operands[0].sources(common, &operands[1])?, operands[1].sources(common, &operands[0])?];
    for (side, other) in [(0, 1), (1, 0)] {
        if let (Operand::Tree(root), false) =
            (&operands[other], matches!(operands[side], Operand::Tree(_)))
        {
            let learnt = fs::resolve_under(root, Path::new(boot::HOST_ENV))?;
            sources[side].env.splice(..0, learnt.exists().then_some(EnvSource::File(learnt)));
        }
    }
    let mut inputs = [sources[0].load()?, sources[1].load()?];
    let has_tree = operands.iter().any(|operand| matches!(operand, Operand::Tree(_)));
    if !has_tree && !inputs.iter().any(Inputs::has_role) {
        inputs.iter_mut().try_for_each(Inputs::default_to_master)?;
    }
    let mut warnings = Diagnostics::default();
    inputs.iter().for_each(|inputs| warnings.append(inputs.warnings.clone()));
    output::report(&warnings);
    let names = paths.map(|path| path.display().to_string());
    let pair = Pair { operands, inputs: &inputs, names, options, trust: &common.trust };
    if has_tree {
        return pair.with_tree(sources[0].sample);
    }
    // A change to a catalog may touch any distro, and a review must not miss it.
    let everywhere = options.all_distros
        || (common.distro.is_none() && pair.operands.iter().any(Operand::is_catalog));
    pair.rendered(everywhere, sources[0].sample && common.set.is_empty() && common.distro.is_none())
}

struct Pair<'a> {
    operands: [Operand<'a>; 2],
    inputs: &'a [Inputs; 2],
    names: [String; 2],
    options: Options,
    trust: &'a Trust,
}

impl<'a> Pair<'a> {
    /// `as_built` is whether nothing in the command says what to render.
    fn rendered(&self, everywhere: bool, as_built: bool) -> Result<Report> {
        let planned = if everywhere { self.every_case()? } else { vec![self.own_case()?] };
        let (mut sides, mut warnings) =
            diff::render_all(&planned.iter().flat_map(|(_, scenes)| scenes).collect::<Vec<_>>())?;
        let case = |(context, _): &(Context, _)| Case {
            context: context.clone(),
            sides: sides.drain(..2).collect(),
        };
        let mut cases: Vec<_> = planned.iter().map(case).collect();
        if let (true, [Operand::Bundle(old), Operand::Bundle(new)]) = (as_built, &self.operands) {
            // The kube-envs that they were built from show only in what they rendered.
            let [old, new] = [old, new].map(|path| Bundle::open(path, self.trust)?.rendered());
            let sides = vec![self.stored(old?, &[])?, self.stored(new?, &[])?];
            cases.push(Case {
                context: Context { distro: None, role: Some("rendered/".into()) },
                sides,
            });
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
        warnings.append(diff::unseen_changes(catalogs, &report));
        output::report(&warnings);
        Ok(report)
    }

    fn own_case(&self) -> Result<(Context, [Scene<'a>; 2])> {
        let [old, new] =
            self.inputs.each_ref().map(|inputs| inputs.scene(&inputs.distro.name, None));
        let [old, new] = [old?, new?];
        let distro = (old.distro.name == new.distro.name).then(|| new.distro.name.clone());
        Ok((Context { distro, role: None }, [old, new]))
    }

    /// Both roles on each distro that both sides have, and each changed addon whether on or off.
    fn every_case(&self) -> Result<Vec<(Context, [Scene<'a>; 2])>> {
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
                let scene = |inputs: &'a Inputs| -> Result<Scene<'a>> {
                    let has_addon = |addon: &&str| inputs.catalog.addon_names().contains(addon);
                    let names = addon.map(|addon| {
                        Some(addon)
                            .filter(has_addon)
                            .map(|addon| format!("addons/{addon}"))
                            .into_iter()
                            .collect()
                    });
                    Ok(Scene { names, ..inputs.scene(distro, Some(role))? })
                };
                planned.push((
                    Context { distro: Some(distro.to_owned()), role: Some(label) },
                    [scene(old)?, scene(new)?],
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

    fn with_tree(&self, has_no_env: bool) -> Result<Report> {
        let rendered =
            self.operands.iter().position(|operand| !matches!(operand, Operand::Tree(_)));
        if self.options.all_distros || (rendered.is_some() && has_no_env) {
            return Diagnostic::error("a written tree belongs to one node")
                .hint("compare it with that node's kube-env and distro: pass -e FILE and -d NAME")
                .into();
        }
        // An example in place of the node's own address would show as drift.
        let scene =
            rendered.map(|side| self.inputs[side].scene(&self.inputs[side].distro.name, None));
        let scene = scene.transpose()?.map(|scene| Scene { stand_ins: false, ..scene });
        let (mut sides, warnings) = diff::render_all(&scene.iter().collect::<Vec<_>>())?;
        output::report(&warnings);
        let expected: Vec<_> = sides.iter().flat_map(|side| side.files.clone()).collect();
        for (position, operand) in self.operands.iter().enumerate() {
            if let Operand::Tree(root) = operand {
                let tree = node::read_tree(root, expected.iter().map(|file| file.path.clone()))?;
                let mut side = self.stored(tree.files, &expected)?;
                if rendered.is_some() {
                    // Only a boot can work that out.
                    side.files.iter_mut().for_each(boot::remove_pod_hash);
                }
                let findings = check::findings(&side.files, &self.inputs[1].settings())?;
                sides.insert(position, Side { histories: tree.histories, findings, ..side });
            }
        }
        if rendered.is_some_and(|side| !self.inputs[side].has_role()) {
            output::note(
                "the kube-env has no role, and so is a worker's; a master's has KUBERNETES_MASTER=true",
            );
        }
        let context =
            Context { distro: scene.as_ref().map(|scene| scene.distro.name.clone()), role: None };
        self.report(&[Case { context, sides }])
    }

    fn stored(&self, files: Vec<Stored>, expected: &[RenderedFile]) -> Result<Side<'a>> {
        Side::stored(files, expected, &self.inputs[1].settings())
    }

    fn report(&self, cases: &[Case]) -> Result<Report> {
        diff::compare(&self.names, cases, &self.inputs[1].settings(), self.options.show_secrets)
    }
}
