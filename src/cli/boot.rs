//! Implements `kubekiln boot`, which sets up a node through `pipeline::boot`. It prints what
//! changed and what the operator must run next.

use std::time::Duration;

use super::arguments::{NodeArguments, duration};
use super::output::{self, count};
use crate::bundle::oci::Platform;
use crate::diagnostic::{Diagnostic, Result};
use crate::diff::PodEffect;
use crate::diff::view::{self, ViewFormat};
use crate::host::{Body, Imported, Root, WritePlan};
use crate::pipeline::boot::{BootMode, FollowUp, FollowUpOptions, Rollback, RollbackRequest};
use crate::pipeline::inputs::Role;
use crate::pipeline::{self, Restarts, renew};
use crate::pki;
use crate::settings::{NodeContext, known};

/// Set up this machine as a node: install its images, programs, credentials, static pods and units
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln boot -b cluster.tar.gz -e kube-env -e kube-master-certs --start
  kubekiln boot -b cluster.tar.gz -e kube-env -e kube-node-certs --trust release.pub --start
  kubekiln boot --again --dry-run
  kubekiln boot --again -b cluster-2.tar.gz --start
  kubekiln boot --rollback --start")]
pub struct BootCommand {
    #[command(flatten)]
    node: NodeArguments,
    /// Do not import images into the container runtime, for example when --root is another
    /// machine's disk image
    #[arg(long)]
    no_import: bool,
    /// The platform of the machine whose files are under --root. Another architecture's images are
    /// imported when that machine starts [default: this machine's]
    #[arg(long, value_name = "OS/ARCH", conflicts_with_all = ["again", "rollback"], value_parser = Platform::parse_argument)]
    platform: Option<Platform>,
    /// Only renew the certificates that are due, and restart the pods and services that read them
    #[arg(long, requires = "again", conflicts_with_all = ["dry_run", "bundle"])]
    renew: bool,
    /// Also reload systemd, start or restart the services that need it, apply a master's addons, and
    /// wait until the node is healthy
    #[arg(long, conflicts_with_all = ["dry_run", "renew"])]
    start: bool,
    /// Do not wait for the pods and services, and so never roll back
    #[arg(long, conflicts_with = "timeout")]
    no_wait: bool,
    /// How long to wait for the node to be healthy
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
    /// Go back to the files of the previous boot
    #[arg(long, conflicts_with_all = [
        "again", "env", "env_format", "set", "distro", "catalog", "bundle", "trust", "strict", "no_check", "no_import",
    ])]
    rollback: bool,
}

impl BootCommand {
    pub fn run(self) -> Result<()> {
        let NodeArguments { dry_run, show_secrets, again, .. } = self.node;
        let (starts, waits, timeout) = (self.start, !self.no_wait, self.timeout);
        let options =
            FollowUpOptions { starts, waits, timeout, note: output::note, report: output::report };
        options.check(&self.node.root)?;
        let root = match dry_run || ((again || self.rollback) && !self.node.root.exists()) {
            true => Root::unlocked(&self.node.root)?,
            false => Root::lock(&self.node.root, || {
                output::note("waiting for another kubekiln to finish")
            })?,
        };
        if self.renew {
            return renew(&root);
        }
        if self.rollback {
            return roll_back(&root, self.node.allowed(), dry_run, options);
        }
        let mut invocation = self.node.invocation()?;
        let imports = !invocation.no_import && !self.no_import;
        invocation.no_import |= self.no_import && !again;
        invocation.platform = self.platform.or(invocation.platform);
        let boot = pipeline::boot::Boot::load(invocation, again, &root)?;
        let ready = boot.prepare(BootMode { dry_run, imports, follow_up: options })?;
        output::report(&ready.warnings);
        let items = ready.items()?;
        let writes = ready.writes(&items)?;
        output::note(&describe_node(&ready.plan.context)?);
        let credentials = &ready.plan.credentials;
        if dry_run {
            let report = pipeline::diff::of_boot(&ready, &root, show_secrets)?;
            output::print_coloured(&view::show(&report, ViewFormat::Text))?;
            report_programs(&writes, "would install");
            report_certificates(credentials, ["would issue", "would renew"]);
            report_planned_writes(&writes, &root);
            ready.plan.runtime.edit.iter().for_each(|edit| output::note(&edit.note(true)));
            report_commands(&ready.transition.restarts, &root, dry_run);
            return Ok(());
        }
        ready.import_images()?.iter().for_each(report_images);
        if let Some(platform) = boot.foreign_platform.as_ref().filter(|_| imports) {
            output::note(&format!(
                "the node is {platform}, so it imports any images itself when it starts"
            ));
        }
        let restarts = &ready.transition.restarts;
        let follow_up = FollowUp::begin(options, &root, &ready.plan.context, restarts)?;
        let report = ready.write(&writes)?;
        report_programs(&writes, "installed");
        report_certificates(credentials, ["issued", "renewed"]);
        output::written(&root.path, &report);
        ready.plan.runtime.edit.iter().for_each(|edit| output::note(&edit.note(false)));
        match ready.unpin_images() {
            Ok(names) => names.iter().for_each(|name| output::note(&format!("unpinned {name}"))),
            // The node works all the same, and the next boot tries again.
            Err(failure) => output::report(&failure.map(Diagnostic::into_warning)),
        }
        report_pods(restarts);
        if let Some(follow_up) = follow_up {
            follow_up
                .after_boot(&root, &ready.plan, restarts, || super::apply::after_boot(timeout))?;
        }
        if !starts {
            report_commands(restarts, &root, false);
        }
        Ok(())
    }
}

fn roll_back(root: &Root, allow: &[String], dry_run: bool, options: FollowUpOptions) -> Result<()> {
    let rollback =
        Rollback::prepare(root, RollbackRequest { allow, reason: "on request", broken: &[] })?;
    let ([restored, removed], restarts) = (rollback.paths(), &rollback.restarts);
    let report_files = |[restore, remove]: [&str; 2]| {
        restored.iter().for_each(|path| output::note(&format!("{restore} /{path}")));
        removed.iter().for_each(|path| output::note(&format!("{remove} /{path}")));
    };
    if dry_run {
        report_files(["would restore", "would remove"]);
        report_commands(restarts, root, true);
        return Ok(());
    }
    let follow_up = FollowUp::begin(options, root, &rollback.inputs.context(), restarts)?;
    let report = rollback.write()?;
    report_files(["restored", "removed"]);
    output::written(&root.path, &report);
    report_pods(restarts);
    follow_up.map_or(Ok(()), |it| it.after_rollback(root, &rollback))?;
    // The addons stay as they are, since the kube-env may not have gone back.
    let rest = Restarts { addons: restarts.addons, ..Restarts::default() };
    report_commands(if options.starts { &rest } else { restarts }, root, false);
    Ok(())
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
    report_pods(&renewal.restarts);
    report_commands(&renewal.restarts, root, false);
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

fn report_pods(restarts: &Restarts) {
    let pods = restarts.pods_with_effect(&[PodEffect::Start, PodEffect::Restart]);
    let stopped_pods = restarts.pods_with_effect(&[PodEffect::Stop]);
    if !pods.is_empty() {
        output::note(&format!("the kubelet will start or restart these pods: {}", pods.join(", ")));
    }
    if !stopped_pods.is_empty() {
        output::note(&format!("the kubelet will stop these pods: {}", stopped_pods.join(", ")));
    }
}

/// Prints the commands that the operator must run.
fn report_commands(restarts: &Restarts, root: &Root, dry_run: bool) {
    let Restarts { reload, services, stopped_services, addons, .. } = restarts;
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
