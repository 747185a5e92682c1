//! Compares a plan with a node's current files, to determine what restarts and which changes must
//! be refused. `boot`, `render --out` and `diff` all use it.
//!
//! Both sides are read from files: the node as it is, and the node with the plan overlaid. The
//! result therefore does not depend on which tool set up the node, or on whether a boot was
//! interrupted.

mod encryption;
mod explain;
mod guard;
mod history;
mod restarts;
mod value;
mod versions;

use std::collections::BTreeSet;

use super::NodePlan;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Rule, Severity, rule};
use crate::host::{InstalledNode, Overlay, WriteItem};
use crate::pipeline::boot::{self, ProgramVersions};
use crate::pipeline::inputs::Inputs;
use crate::settings::NodeContext;
use crate::sys::fs::Disk;
use guard::Guard;
pub use history::History;
pub use restarts::{Restarts, outdated_services};

/// The program that makes a node a master.
const API_SERVER: &str = "kube-apiserver";

/// The effects of writing a plan to a node.
pub struct Transition {
    /// The paths whose contents change.
    pub changed: BTreeSet<String>,
    pub restarts: Restarts,
    pub refusals: Vec<Refusal>,
    /// The history to store on the node once the plan is written.
    pub history: History,
}

/// The error for a change that would break the node or its cluster.
pub struct Refusal {
    pub diagnostic: Diagnostic,
    /// A version of the message that quotes nothing from a secret file, for reports that mask
    /// secrets.
    pub redacted_message: Option<String>,
}

/// The arguments of [`Transition::new`].
pub struct TransitionRequest<'a> {
    pub inputs: &'a Inputs,
    pub plan: &'a NodePlan<'a>,
    pub disk: &'a dyn Disk,
    /// Everything that will be written: the plan's files, and any programs.
    pub items: &'a [WriteItem<'a>],
    /// The versions that the node's programs reported.
    pub answers: ProgramVersions,
    /// False for an output folder that no node runs from. Such a folder is checked only against the
    /// invariants that protect stored data.
    pub is_node: bool,
}

impl Transition {
    pub fn new(change: TransitionRequest) -> Result<Self> {
        let TransitionRequest { inputs, plan, disk, items, answers, is_node } = change;
        let (context, rendering) = (&plan.context, &plan.rendering);
        let (overlay, schema) =
            (Overlay::new(disk, items, rendering.whole), context.settings.schema()?);
        let before = InstalledNode::read(disk, &[], schema)?;
        let after = InstalledNode::read(&overlay, &rendering.files, schema)?;
        let (changed, mut history) = (overlay.changed_paths()?, History::read(disk)?);
        let mut refusals = Vec::from_iter(role_change(inputs, plan, &before)?);
        // Skip the invariants after a render error, because the failed file would look removed.
        if !rendering.diagnostics.has_errors() {
            refusals.extend(Guard::new(&before, &after, plan, is_node)?.run(&mut history)?);
        }
        if is_node {
            history.record_versions(answers, inputs, context);
            refusals.extend(versions::refusals(&history, &after, context)?);
            let is_bundle_mismatch = |it: &&Diagnostic| it.rule_id() == rule::BUNDLE_VERSION.id;
            let mismatches = rendering.diagnostics.iter().filter(is_bundle_mismatch).cloned();
            refusals
                .extend(mismatches.map(|it| Diagnostic { severity: Severity::Error, ..it }.into()));
        }
        let restarts = Restarts::between(&before, &after, &changed, Some(context))?;
        Ok(Self { changed, restarts, refusals, history })
    }

    pub fn errors(&self) -> Diagnostics {
        self.refusals.iter().map(|refusal| refusal.diagnostic.clone()).collect()
    }
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, redacted_message: None }
    }
}

/// Refuses to turn a master into a worker when the inputs set no role. Forgetting to pass
/// `kube-master-certs` must not remove the control plane.
fn role_change(
    inputs: &Inputs,
    plan: &NodePlan,
    before: &InstalledNode,
) -> Result<Option<Refusal>> {
    let is_planned = plan.rendering.files.iter().any(|file| file.template.stem == API_SERVER);
    if inputs.has_role() || is_planned || !plan.rendering.whole {
        return Ok(None);
    }
    let wrappers = &plan.context.catalog.program_notes()?.wrappers;
    let mut processes = before.processes.iter();
    let was_master = processes.any(|it| it.command_line(&[API_SERVER.into()], wrappers).is_some())
        || boot::was_master(before.disk)?;
    let message = "this node is a master, but the inputs set no role, which would make it a worker without etcd and the control plane";
    let advice = "pass its kube-master-certs with -e, or set the role with KUBERNETES_MASTER";
    Ok(refusal(rule::ROLE_CHANGE, message, advice, &plan.context)
        .filter(|_| was_master)
        .map(Into::into))
}

/// Builds the error for a refused change. Returns `None` if the rule is allowed.
fn refusal(rule: Rule, message: &str, advice: &str, context: &NodeContext) -> Option<Diagnostic> {
    let error = Diagnostic::error(message).rule(rule).hint(hint(advice, rule.id));
    (!context.allowed.contains(rule.id)).then_some(error)
}

fn hint(advice: &str, rule: &str) -> String {
    format!("{advice}; if you mean it, pass `--allow {rule}`")
}
