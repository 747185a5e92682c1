//! Predicts what a boot would do when a node goes from one side of a diff to the other. It computes
//! the same plan and transition as `boot`, against a tree on disk or a node simulated in memory.

use super::{SharedWork, plan, side};
use crate::bundle::StackedBundle;
use crate::check;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity};
use crate::diff::{
    self, Case, Context, CredentialChange, CredentialEffect, DiffReport, Forecast, PodEffect,
    RefusedStep, Side,
};
use crate::host::{self, InstalledNode, Overlay, Root, Stage, WriteItem};
use crate::kube::Schema;
use crate::pipeline::boot::{self, ProgramVersions, Programs, ReadyBoot};
use crate::pipeline::inputs::Inputs;
use crate::pipeline::transition::TransitionRequest;
use crate::pipeline::{NodePlan, Restarts, Target, Transition, pod_hash, trust};
use crate::pki::{self, Authorities};
use crate::render::RenderedFile;
use crate::secret::{MASK, Mask};
use crate::settings::{NodeContext, RenderTarget};
use crate::sys::fs::{Disk, EmptyDisk};

/// The inputs and render target of one rendered side.
pub(super) type PlannedSide<'a> = (&'a Inputs, RenderTarget<'a>);

/// Simulates a boot of the old side on an empty node, and then a boot of the new side on the
/// result.
pub(super) fn between_plans<'a>(
    [(old_inputs, old_target), (new_inputs, new_target)]: &'a [PlannedSide<'a>; 2],
    cache: &SharedWork,
    show_secrets: bool,
    warnings: &mut Diagnostics,
) -> Result<(Vec<Side<'a>>, Forecast)> {
    // A kube-env is often reviewed without its secrets. In that case, use example CAs.
    let (declared, context) = (old_inputs.catalog.credentials()?, old_target.context());
    let has_secrets = pki::provide(&declared, &context, &EmptyDisk, Authorities::Real).is_ok();
    let authorities = if has_secrets { Authorities::Real } else { Authorities::Examples };

    let old = plan(old_inputs, old_target, Target::Boot(&EmptyDisk, authorities), cache).map_err(
        |mut errors| {
            errors.keep(plan(new_inputs, new_target, Target::Anywhere, cache));
            errors
        },
    )?;
    let mut items = items_of(old_inputs, &old, &EmptyDisk);
    let history = transition(old_inputs, &old, &EmptyDisk, &items)?.history.files();
    items.extend(
        history
            .iter()
            .map(|(path, text, mode)| WriteItem::text(path, text, *mode, Stage::FinalState)),
    );
    let node = Overlay::new(&EmptyDisk, &items, true);

    let new = plan(new_inputs, new_target, Target::Boot(&node, authorities), cache)?;
    let transition = transition(new_inputs, &new, &node, &items_of(new_inputs, &new, &node))?;
    let mut forecast = forecast(&new, &transition, &node, show_secrets);
    // The old pods were parsed back from text, which loses the secret marks. Mask their secret
    // names here.
    let old_pods = old.rendering.files.iter().filter_map(RenderedFile::static_pod);
    for secret in
        old_pods.filter_map(|pod| pod.at(&["metadata", "name"])).filter(|it| it.origin.secret)
    {
        let named = forecast.pods.iter_mut().filter(|(name, _)| secret.as_str() == Some(name));
        named.for_each(|(name, _)| *name = MASK.into());
    }
    drop(items);
    Ok((vec![side(old, warnings), side(new, warnings)], forecast))
}

/// Compares a tree on disk with a plan, and returns the sides in that order. With `is_reversed`,
/// the effects on pods describe a change from the plan to the tree.
pub(super) fn between_tree_and_plan<'a>(
    root: &Root,
    (inputs, render_target): &'a PlannedSide<'a>,
    is_reversed: bool,
    show_secrets: bool,
    warnings: &mut Diagnostics,
) -> Result<(Vec<Side<'a>>, Forecast)> {
    // If `render --out` wrote the tree, predict another render instead of a boot.
    let is_rendered = !root.rendered_paths().is_empty() && !root.has(boot::INVOCATION);
    let target =
        if is_rendered { Target::Tree(root) } else { Target::Boot(root, Authorities::Real) };
    let plan = plan(inputs, render_target, target, &SharedWork::default())?;
    let items = if is_rendered { plan.items(root) } else { items_of(inputs, &plan, root) };
    let mut forecast =
        forecast(&plan, &transition(inputs, &plan, root, &items)?, root, show_secrets);
    let trust = trust::effective_keys(&root.path, inputs.trust.clone(), &[]);
    let open = |bundle: &StackedBundle| bundle.reopen(trust.as_ref().map_err(Clone::clone)?);
    for untrusted in inputs.bundles.iter().filter_map(|bundle| open(bundle).err()) {
        forecast.refusals.extend(untrusted.iter().map(refused_step));
    }
    let (files, schema) = (&plan.rendering.files, plan.context.settings.schema()?);
    if is_reversed {
        let tree = InstalledNode::read(root, &[], schema)?;
        forecast.pods =
            with_files(files, schema, |planned| Ok(Restarts::of_pods(planned, &tree).pods))?;
    }
    let tree = tree_side(root, files, &plan.context, |_| true)?;
    let findings = check::findings(&tree.files, &plan.context, Default::default())?;
    drop(items);
    Ok((vec![Side { findings, ..tree }, side(plan, warnings)], forecast))
}

/// Compares two sides that were both read from files. Only the effects on pods can be predicted.
pub(super) fn between_files(
    old: &[RenderedFile],
    new: &[RenderedFile],
    schema: &Schema,
) -> Result<Forecast> {
    let restarts = with_files(old, schema, |old| {
        with_files(new, schema, |new| Ok(Restarts::of_pods(old, new)))
    })?;
    Ok(Forecast { pods: restarts.pods, ..Forecast::default() })
}

/// Builds the report for `boot --dry-run`.
pub fn of_boot(boot: &ReadyBoot, root: &Root, show_secrets: bool) -> Result<DiffReport> {
    let ReadyBoot { plan, transition, .. } = boot;
    let (mut files, context) = (plan.rendering.files.clone(), &plan.context);
    files.iter_mut().for_each(pod_hash::remove);
    // Leave out files that the boot does not touch, since they belong to other tools.
    let is_touched = |path: &String| {
        transition.changed.contains(path) || files.iter().any(|it| it.path == *path)
    };
    let tree = tree_side(root, &files, context, is_touched)?;
    let case = Case {
        context: Context { distro: Some(context.distro.name.clone()), role: None },
        sides: vec![tree, Side { files, context: Some(context.fork()), ..Side::default() }],
        forecast: Some(forecast(plan, transition, root, show_secrets)),
    };
    diff::compare(
        &[root.path.display().to_string(), "the boot".into()],
        &[case],
        context,
        show_secrets,
    )
}

/// Reads a tree on disk as one side. The `expected` files determine how the tree's files are
/// parsed.
pub(super) fn tree_side<'a>(
    root: &Root,
    expected: &[RenderedFile],
    context: &NodeContext,
    is_wanted: impl Fn(&String) -> bool,
) -> Result<Side<'a>> {
    let mut tree = host::read_tree(&root.path, expected.iter().map(|file| file.path.clone()))?;
    tree.files.retain(|file| is_wanted(&file.path));
    let mut side = Side::stored(tree.files, expected, context)?;
    side.files.iter_mut().filter(|_| !expected.is_empty()).for_each(pod_hash::remove);
    Ok(Side { drift_notes: tree.drift_notes, ..side })
}

/// Calls `work` on an in-memory node that has only these files.
fn with_files<T>(
    files: &[RenderedFile],
    schema: &Schema,
    work: impl FnOnce(&InstalledNode) -> Result<T>,
) -> Result<T> {
    let items: Vec<_> = files.iter().map(WriteItem::rendered).collect();
    work(&InstalledNode::read(&Overlay::new(&EmptyDisk, &items, true), files, schema)?)
}

/// Returns the bundled programs and the plan's files. Having no programs for this machine is not an
/// error here, because the bundle may be for nodes of another architecture.
fn items_of<'p>(inputs: &Inputs, plan: &'p NodePlan, disk: &dyn Disk) -> Vec<WriteItem<'p>> {
    let programs = Programs::of(&inputs.bundles).and_then(|it| it.items(&plan.context));
    programs.unwrap_or_default().into_iter().chain(plan.items(disk)).collect()
}

fn transition(
    inputs: &Inputs,
    plan: &NodePlan,
    disk: &dyn Disk,
    items: &[WriteItem],
) -> Result<Transition> {
    Transition::new(TransitionRequest {
        inputs,
        plan,
        disk,
        items,
        answers: ProgramVersions::new(),
        is_node: true,
    })
}

fn forecast(
    plan: &NodePlan,
    transition: &Transition,
    disk: &dyn Disk,
    show_secrets: bool,
) -> Forecast {
    let Transition { changed, restarts, refusals, .. } = transition;
    let mask = if show_secrets {
        Mask::default()
    } else {
        Mask::new(plan.context.settings.given_secrets())
    };
    let credential = |(path, _): &(String, String)| {
        let (effect, reason) = match plan.credentials.issued.iter().find(|(own, _)| own == path) {
            Some((_, None)) => (CredentialEffect::Issue, None),
            Some((_, Some(flaw))) => (CredentialEffect::Renew, Some(mask.text(flaw))),
            None if changed.contains(path) && disk.mode(path).is_some() => {
                (CredentialEffect::Change, None)
            }
            None => return None,
        };
        Some(CredentialChange { path: path.clone(), effect, reason })
    };
    let refusals = refusals.iter().map(|refusal| match &refusal.redacted_message {
        Some(message) if !show_secrets => RefusedStep {
            message: message.clone(),
            notes: Vec::new(),
            ..refused_step(&refusal.diagnostic)
        },
        _ => refused_step(&refusal.diagnostic),
    });
    let host_errors = plan.host_warnings.iter().filter(|it| it.severity == Severity::Error);
    let stopped = restarts.stopped_services.iter().map(|name| (name.clone(), PodEffect::Stop));
    Forecast {
        pods: restarts.pods.clone(),
        follows_files: restarts.follows_files,
        services: restarts
            .services
            .iter()
            .map(|name| (name.clone(), PodEffect::Restart))
            .chain(stopped)
            .collect(),
        credentials: plan.credentials.files.iter().filter_map(credential).collect(),
        refusals: refusals
            .chain(plan.credential_errors.iter().chain(host_errors).map(refused_step))
            .collect(),
    }
}

fn refused_step(error: &Diagnostic) -> RefusedStep {
    let Diagnostic { rule, message, notes, hint, .. } = error.clone();
    RefusedStep { rule, message, notes, hint }
}
