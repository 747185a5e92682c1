//! Implements `kubekiln apply`, which sends the addons to the cluster through `pipeline::apply` and
//! prints what changed.

use std::path::PathBuf;
use std::time::Duration;

use super::arguments::{NodeArguments, duration};
use super::output::{self, count};
use crate::cluster::{ApplyReport, ObjectEffect};
use crate::diagnostic::{Result, printable};
use crate::pipeline::apply::{AddonApply, ApplyOptions};
use crate::pipeline::boot::Invocation;
use crate::secret::Mask;
use crate::settings::known;

/// Apply the addons to the cluster, and remove the objects that they no longer contain
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln apply -b cluster.tar.gz -e kube-env -e kube-master-certs
  kubekiln apply --again coredns --dry-run
  kubekiln apply --again --prune=dashboard
  kubekiln apply -b grafana.tar.gz -e grafana-env --kubeconfig admin.conf")]
pub struct ApplyCommand {
    /// Apply only these addons, instead of all enabled addons
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    node: NodeArguments,
    /// Remove this catalog's disabled addons from the cluster, or only the named addons
    #[arg(long, value_name = "NAME", num_args = 0.., require_equals = true, value_delimiter = ',')]
    prune: Option<Vec<String>>,
    /// Also allow the removal of namespaces, CRDs, volumes and volume claims, with everything in
    /// them
    #[arg(long)]
    delete_data: bool,
    /// Take over objects that another tool or another addon created
    #[arg(long)]
    adopt: bool,
    /// The kubeconfig for the cluster [default: the node's /etc/kubernetes/super-admin.conf]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Wait until the workloads are ready
    #[arg(long)]
    wait: bool,
    /// How long to wait for the cluster, for hooks and for `--wait`, in all
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
}

impl ApplyCommand {
    pub fn run(self) -> Result<()> {
        let NodeArguments { dry_run, show_secrets, again, .. } = self.node;
        let Self { names, node, prune, delete_data, adopt, kubeconfig, wait, timeout } = self;
        let root = node.root.clone();
        let options = ApplyOptions {
            root,
            names,
            prune,
            delete_data,
            adopt,
            dry_run,
            wait,
            kubeconfig,
            timeout,
        };
        apply(AddonApply::load(node.invocation()?, again, options)?, dry_run, show_secrets)
    }
}

/// Does what `kubekiln apply --again` does, for a boot that has started a master.
pub fn after_boot(timeout: Duration) -> Result<()> {
    let options = ApplyOptions { root: "/".into(), timeout, ..ApplyOptions::default() };
    apply(AddonApply::load(Invocation::last(&options.root)?, true, options)?, false, false)
}

fn apply(apply: AddonApply, dry_run: bool, show_secrets: bool) -> Result<()> {
    let plan = apply.plan()?;
    output::report(&plan.verdict()?);
    let key = known::ENABLE_ADDON_MANAGER;
    if plan.context.setting(key).is_on() {
        output::note(&format!(
            "nothing is applied: with {key}, the addon manager applies what `boot` writes"
        ));
    } else {
        let (report, outcome) = apply.send(&plan, output::note)?;
        let mask = if show_secrets { Mask::default() } else { plan.mask() };
        let tally = show(&report, &mask, dry_run)?;
        // Mask the error, because the API server quotes the values that it rejects.
        outcome.map_err(|failure| mask.diagnostics(failure))?;
        output::note(&format!("{}: {tally}", count(plan.rendering.addons.len(), "addon")));
        for (id, cause) in &report.unready {
            output::note(&mask.text(&format!("{id} is not ready yet: {cause}")));
        }
    }
    apply.label_master(output::note)
}

/// Prints each changed object and the report's notes. Returns the counts for the summary line.
fn show(report: &ApplyReport, mask: &Mask, dry_run: bool) -> Result<String> {
    let (mut lines, mut tally) = (String::new(), [0; 5]);
    for (id, effect) in &report.changes {
        let (index, line) = match effect {
            ObjectEffect::Created => (0, Some(format!("+ {id}"))),
            ObjectEffect::Changed(fields) => (1, Some(format!("~ {id}: {}", fields.join(", ")))),
            ObjectEffect::Adopted => (1, Some(format!("~ {id}: adopted"))),
            ObjectEffect::Replaced => (1, Some(format!("~ {id}: replaced"))),
            ObjectEffect::Hook(event) => (4, Some(format!("+ {id}: {event} hook"))),
            ObjectEffect::Removed => (2, Some(format!("- {id}"))),
            ObjectEffect::Unchanged => (3, None),
        };
        tally[index] += 1;
        lines.extend(line.map(|line| printable(&mask.text(&line)) + "\n"));
    }
    output::print(&lines)?;
    report.notes.iter().for_each(|note| output::note(&mask.text(note)));
    let [created, changed, removed, unchanged, hooks] = tally;
    let hooks = if hooks == 0 { String::new() } else { format!(", {}", count(hooks, "hook")) };
    let (created, would) = (count(created, "object"), if dry_run { "would be " } else { "" });
    Ok(format!(
        "{created} {would}created, {changed} changed, {removed} removed, {unchanged} unchanged{hooks}"
    ))
}
