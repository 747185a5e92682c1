//! Implements `kubekiln boot`, which sets up a node through `pipeline::boot`. It prints what
//! changed and what the operator must run next.

use super::arguments::NodeArguments;
use super::output::{self, count};
use crate::diagnostic::Result;
use crate::diff::PodEffect;
use crate::diff::view::{self, ViewFormat};
use crate::host::{Body, Imported, Root, WritePlan};
use crate::pipeline::inputs::Role;
use crate::pipeline::{self, Restarts, renew};
use crate::pki;
use crate::settings::{NodeContext, known};

/// Set up this machine as a node: install its images, programs, credentials, static pods and units
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln boot -b cluster.tar.gz -e kube-env -e kube-master-certs
  kubekiln boot -b cluster.tar.gz -e kube-env -e kube-node-certs --trust release.pub
  kubekiln boot --again --dry-run")]
pub struct BootCommand {
    #[command(flatten)]
    node: NodeArguments,
    /// Do not import images into the container runtime, for example when --root is another
    /// machine's disk image
    #[arg(long)]
    no_import: bool,
    /// Only renew the certificates that are due, and restart the pods and services that read them
    #[arg(long, requires = "again", conflicts_with = "dry_run")]
    renew: bool,
}

impl BootCommand {
    pub fn run(self) -> Result<()> {
        let NodeArguments { dry_run, show_secrets, again, .. } = self.node;
        let root = match dry_run || (again && !self.node.root.exists()) {
            true => Root::unlocked(&self.node.root)?,
            false => Root::lock(&self.node.root, || {
                output::note("waiting for another kubekiln to finish")
            })?,
        };
        if self.renew {
            return renew(&root);
        }
        let mut invocation = self.node.invocation()?;
        let imports = !invocation.no_import && !self.no_import;
        invocation.no_import |= self.no_import && !again;
        let boot = pipeline::boot::Boot::load(invocation, again, &root)?;
        let ready = boot.prepare(dry_run, imports)?;
        output::report(&ready.warnings);
        let items = ready.items()?;
        let writes = root.plan(&items, true)?;
        output::note(&describe_node(&ready.plan.context)?);
        let credentials = &ready.plan.credentials;
        if dry_run {
            let report = pipeline::diff::of_boot(&ready, &root, show_secrets)?;
            output::print_coloured(&view::show(&report, ViewFormat::Text))?;
            report_programs(&writes, "would install");
            report_certificates(credentials, ["would issue", "would renew"]);
            report_planned_writes(&writes, &root);
        } else {
            if imports {
                ready.import_images()?.iter().for_each(report_images);
            }
            let report = ready.write(&writes)?;
            report_programs(&writes, "installed");
            report_certificates(credentials, ["issued", "renewed"]);
            output::written(&root.path, &report);
        }
        ready.plan.runtime.edit.iter().for_each(|edit| output::note(&edit.note(dry_run)));
        report_next_steps(&ready.transition.restarts, &root, dry_run);
        Ok(())
    }
}

fn renew(root: &Root) -> Result<()> {
    let renewal = renew::run(root)?;
    output::report(&renewal.credentials.warnings);
    let Some(report) = &renewal.written else {
        output::note("no certificate is due");
        return Ok(());
    };
    report_certificates(&renewal.credentials, ["issued", "renewed"]);
    output::written(&root.path, report);
    if !renewal.restarted.is_empty() {
        output::note(&format!("restarted {}", renewal.restarted.join(", ")));
    }
    report_next_steps(&renewal.restarts, root, false);
    Ok(())
}

fn describe_node(context: &NodeContext) -> Result<String> {
    let text = |key| context.setting(key).text().map(Option::unwrap_or_default);
    let role = Role::of(context).name();
    let usr = if context.distro.is_set("read_only_usr") { ", with a read-only /usr" } else { "" };
    let (name, address) = (text(known::NODE_NAME)?, text(known::NODE_IP)?);
    Ok(format!("{name} at {address} is a {role} on {}{usr}", context.distro.name))
}

fn report_images(imported: &Imported) {
    imported.loaded.iter().for_each(|name| output::note(&format!("imported {name}")));
    imported.next_step.iter().for_each(|step| output::note(step));
}

fn report_planned_writes(writes: &WritePlan, root: &Root) {
    writes.backed_up_paths().for_each(|path| output::note(&format!("would back up /{path}")));
    let (written, removed) = (count(writes.writes.len(), "file"), writes.removals.len());
    output::note(&format!(
        "{}: {written} would be written, and {removed} removed",
        root.path.display()
    ));
}

fn report_programs(writes: &WritePlan, install: &str) {
    let programs = writes.writes.iter().filter(|(_, item)| matches!(item.body, Body::Bundled(..)));
    programs.for_each(|(_, program)| output::note(&format!("{install} /{}", program.path)));
}

fn report_certificates(credentials: &pki::NodeCredentials, [issue, renew]: [&str; 2]) {
    let issued = &credentials.issued;
    match issued.iter().filter(|(_, flaw)| flaw.is_none()).count() {
        0 => {}
        new => output::note(&format!("{issue} {}", count(new, "certificate"))),
    }
    for (path, flaw) in issued.iter().filter_map(|(path, flaw)| Some((path, flaw.as_ref()?))) {
        output::note(&format!("{renew} /{path}: the old one {flaw}"));
    }
}

/// Prints the pods that the kubelet will restart or stop, and the commands that the operator must
/// run.
fn report_next_steps(restarts: &Restarts, root: &Root, dry_run: bool) {
    let Restarts { reload, services, stopped_services, addons, .. } = restarts;
    let pods = restarts.pods_with_effect(&[PodEffect::Start, PodEffect::Restart]);
    let stopped_pods = restarts.pods_with_effect(&[PodEffect::Stop]);
    if !pods.is_empty() && !dry_run {
        output::note(&format!("the kubelet will start or restart these pods: {}", pods.join(", ")));
    }
    if !stopped_pods.is_empty() && !dry_run {
        output::note(&format!("the kubelet will stop these pods: {}", stopped_pods.join(", ")));
    }
    let systemctl = |verb, units: &[String]| {
        (!units.is_empty()).then(|| format!("systemctl {verb} {}", units.join(" ")))
    };
    let reload = reload.then(|| "systemctl daemon-reload".to_owned());
    let steps = [systemctl("stop", stopped_services), reload, systemctl("restart", services)];
    let steps = steps.into_iter().flatten();
    let steps: Vec<_> = steps.chain(addons.then(|| "kubekiln apply --again".into())).collect();
    if !steps.is_empty() {
        let when = if dry_run { "afterwards" } else { "now" };
        let place = if root.is_live() { "" } else { "on the node itself, " };
        output::note(&format!("{place}{when} run: {}", steps.join(" && ")));
    }
}
