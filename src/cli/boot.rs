//! `kubekiln boot`

use super::arguments::NodeArguments;
use super::output::{self, count};
use crate::boot::{Files, FollowUp, Node};
use crate::bundle::Bundle;
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Result};
use crate::diff::view::{self, Format};
use crate::diff::{self, Case, Context, Side};
use crate::inputs::Role;
use crate::node::{self, Body, Imported, Plan, Root, host};
use crate::settings::{Settings, known};

/// Make this machine a node: its images, programs, credentials, static pods and units
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln boot -b cluster.tar.gz -e kube-env -e kube-master-certs
  kubekiln boot -b cluster.tar.gz -e kube-env -e kube-node-certs --trust release.pub
  kubekiln boot --again --dry-run")]
pub struct Boot {
    #[command(flatten)]
    node: NodeArguments,
    /// Leave the container runtime alone, as when the root is an image of another machine
    #[arg(long)]
    no_import: bool,
    /// Only issue the certificates that are due, and restart what reads them
    #[arg(long, requires = "again", conflicts_with = "dry_run")]
    renew: bool,
}

impl Boot {
    pub fn run(self) -> Result<()> {
        let NodeArguments { dry_run, show_secrets, again, .. } = self.node;
        let root = match dry_run || (again && !self.node.root.exists()) {
            true => Root::unlocked(&self.node.root)?,
            false => Root::lock(&self.node.root, || {
                output::note("waiting for another kubekiln to finish")
            })?,
        };
        let mut invocation = self.node.invocation()?;
        let imports = !invocation.no_import && !self.no_import;
        invocation.no_import |= self.no_import && !again;
        let (node, policy) = (Node::load(&invocation, &root)?, invocation.policy());
        let settings = node.inputs.settings().unchecked(policy.no_check);
        if self.renew {
            return renew(&node, &settings, &root);
        }
        let mut files = node.files(&settings, policy, &root, dry_run)?;
        let mut found = files.warnings.clone();
        match imports.then(|| node.missing_images(&mut files, &settings)).transpose() {
            Ok(missing) => found.append(missing.unwrap_or_default()),
            Err(no_runtime) if dry_run => found.append(no_runtime.map(Diagnostic::into_warning)),
            Err(no_runtime) => found.append(no_runtime),
        }
        let items = node.items(&files, &settings, &root)?;
        found.append(Node::doubts(&files, &items, &settings, &root)?);
        let counted = found.iter().filter(|it| Policy::counts(it, &settings));
        output::report(&policy.judge(counted.cloned().collect())?);
        let plan = root.plan(&items, true)?;
        output::note(&identity(&settings)?);
        if dry_run {
            show_change(&files, &plan, &settings, &root, show_secrets)?;
            tell_of_plan(&files, &plan, &root);
        } else {
            if imports {
                node.import(&settings)?.iter().for_each(tell_of_images);
            }
            commit(&files, &plan, &root, node.reopened_bundles()?)?;
        }
        tell_what_follows(
            &FollowUp::new(&files.rendering.files, &plan.changed, &settings),
            &root,
            dry_run,
        );
        Ok(())
    }
}

fn renew(node: &Node, settings: &Settings, root: &Root) -> Result<()> {
    let (files, mut follow_up) = node.renewal(settings, root)?;
    output::report(&files.warnings);
    if files.credentials.issued.is_empty() && !root.is_unfinished() {
        output::note("no certificate is due");
        return Ok(());
    }
    let items = files.items(root);
    let plan = root.plan(&items, false)?;
    commit(&files, &plan, root, Vec::new())?;
    // A timer runs this, and nobody is there to read what to do.
    if root.is_live() && !follow_up.services.is_empty() && host::restart(&follow_up.services) {
        output::note(&format!("restarted {}", std::mem::take(&mut follow_up.services).join(", ")));
    }
    tell_what_follows(&follow_up, root, false);
    Ok(())
}

fn commit(files: &Files, plan: &Plan, root: &Root, bundles: Vec<Bundle>) -> Result<()> {
    let report = node::commit(root, plan, bundles)?;
    tell_of_lasting_files(files, plan, ["installed", "issued", "renewed"]);
    output::written(&root.path, &report);
    Ok(())
}

fn identity(settings: &Settings) -> Result<String> {
    let text = |key| settings.get(key).text().map(Option::unwrap_or_default);
    let role = Role::of(settings).name();
    let usr = if settings.distro.is_set("read_only_usr") { ", with a read-only /usr" } else { "" };
    let (name, address) = (text(known::NODE_NAME)?, text(known::NODE_IP)?);
    Ok(format!("{name} at {address} is a {role} on {}{usr}", settings.distro.name))
}

fn show_change(
    files: &Files,
    plan: &Plan,
    settings: &Settings,
    root: &Root,
    show_secrets: bool,
) -> Result<()> {
    let new = &files.rendering.files;
    let mut tree = node::read_tree(&root.path, new.iter().map(|file| file.path.clone()))?;
    // The rest is someone else's, and stays.
    tree.files.retain(|old| {
        plan.changed.contains(&old.path) || new.iter().any(|new| new.path == old.path)
    });
    let sides = vec![
        Side { histories: tree.histories, ..Side::stored(tree.files, new, settings)? },
        Side { files: new.clone(), settings: Some(settings.fork()), ..Side::default() },
    ];
    let context = Context { distro: Some(settings.distro.name.clone()), role: None };
    let names = [root.path.display().to_string(), "the boot".into()];
    let report = diff::compare(&names, &[Case { context, sides }], settings, show_secrets)?;
    output::print_coloured(&view::show(&report, Format::Text))
}

fn tell_of_images(imported: &Imported) {
    imported.loaded.iter().for_each(|name| output::note(&format!("imported {name}")));
    imported.next_step.iter().for_each(|step| output::note(step));
}

/// What the diff does not show.
fn tell_of_plan(files: &Files, plan: &Plan, root: &Root) {
    tell_of_lasting_files(files, plan, ["would install", "would issue", "would renew"]);
    let is_issued = |path: &String| files.credentials.issued.iter().any(|(own, _)| own == path);
    for (path, _) in &files.credentials.files {
        if plan.changed.contains(path) && root.has(path) && !is_issued(path) {
            output::note(&format!("would change /{path}"));
        }
    }
    plan.rescued().for_each(|path| output::note(&format!("would back up /{path}")));
    let (written, removed) = (count(plan.writes.len(), "file"), plan.removals.len());
    output::note(&format!(
        "{}: {written} would be written, and {removed} removed",
        root.path.display()
    ));
}

fn tell_of_lasting_files(files: &Files, plan: &Plan, [install, issue, renew]: [&str; 3]) {
    for (_, program) in
        plan.writes.iter().filter(|(_, item)| matches!(item.body, Body::Bundled(..)))
    {
        output::note(&format!("{install} /{}", program.path));
    }
    let issued = &files.credentials.issued;
    match issued.iter().filter(|(_, flaw)| flaw.is_none()).count() {
        0 => {}
        new => output::note(&format!("{issue} {}", count(new, "certificate"))),
    }
    for (path, flaw) in issued.iter().filter_map(|(path, flaw)| Some((path, flaw.as_ref()?))) {
        output::note(&format!("{renew} /{path}: the old one {flaw}"));
    }
}

fn tell_what_follows(follow_up: &FollowUp, root: &Root, dry_run: bool) {
    let FollowUp { reload, services, stopped_services, pods, stopped_pods, addons } = follow_up;
    if !pods.is_empty() && !dry_run {
        output::note(&format!("the kubelet starts these pods anew: {}", pods.join(", ")));
    }
    if !stopped_pods.is_empty() && !dry_run {
        output::note(&format!("the kubelet stops these pods: {}", stopped_pods.join(", ")));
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
