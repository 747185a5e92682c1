//! The finished result for one node. This is the only place that puts render and check together.

use super::{pod_hash, redirect_flags};
use crate::catalog::Loose;
use crate::check::{self, Finding, Policy};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::host::{self, Stage, WriteItem};
use crate::pipeline::inputs::Inputs;
use crate::pki::{self, Authorities};
use crate::render::{self, Memo, RenderOutput, Request};
use crate::secret::Mask;
use crate::settings::{NodeContext, known};
use crate::sys::fs::{self, Disk};

/// A node's files, credentials and findings. Nothing changes a file after the checks.
pub struct NodePlan<'a> {
    pub context: NodeContext<'a>,
    /// Its `warnings` are what loading and rendering found, errors included.
    pub rendering: RenderOutput,
    /// Empty unless the target is a boot.
    pub credentials: pki::NodeCredentials,
    /// Why the credentials could not be worked out.
    pub credential_errors: Diagnostics,
    /// The warnings about the files that the target has already.
    pub host_warnings: Diagnostics,
    pub findings: Vec<Finding>,
    pub policy: Policy,
}

#[derive(Clone, Copy, Default)]
pub struct PlanRequest<'a> {
    /// Templates and addons; with none, all that the node needs.
    pub names: &'a [String],
    /// Files to render in place of the catalog's templates.
    pub loose: Option<&'a Loose>,
    /// Whether a template that only lacks settings is left out, instead of failing the plan.
    pub leave_out_incomplete: bool,
    /// For a series of plans that are much alike.
    pub memo: Option<&'a Memo>,
    pub policy: Policy,
    pub target: Target<'a>,
}

/// Where the files go, which decides how they are completed.
#[derive(Clone, Copy, Default)]
pub enum Target<'a> {
    /// No particular machine.
    #[default]
    Anywhere,
    /// A tree that keeps its own runtime settings and its own kubelet unit.
    Tree(&'a dyn Disk),
    /// A node that also gets credentials, and pods that restart when their files change.
    Boot(&'a dyn Disk, Authorities),
}

impl<'a> NodePlan<'a> {
    /// Plans all that it can, so that one run reports everything. [`Self::verdict`] has the errors.
    pub fn new(inputs: &Inputs, context: NodeContext<'a>, request: PlanRequest) -> Result<Self> {
        let PlanRequest { names, loose, leave_out_incomplete, memo, policy, target } = request;
        let context = context.unchecked(policy.no_check);
        let context = if loose.is_some() { context.for_loose_files() } else { context };
        log::info!("planning a node of the distro {}", context.distro.name);
        let mut rendering = match loose {
            Some(loose) => render::attempt_loose(&context, loose)?,
            None => render::attempt(&context, &Request { names, leave_out_incomplete, memo })?,
        };
        let mut found = inputs.warnings.clone();
        found.append(std::mem::take(&mut rendering.warnings));
        found.extend(other_release_than_bundle(inputs, &context).filter(|_| loose.is_none()));
        let (Ok(of_invariants) | Err(of_invariants)) =
            context.catalog.review_invariants(|key| context.settings.is_given(key));
        found.append(of_invariants);
        rendering.warnings = Policy::without_allowed(found, &context);
        let mut plan = Self {
            context,
            rendering,
            credentials: pki::NodeCredentials::default(),
            credential_errors: Diagnostics::default(),
            host_warnings: Diagnostics::default(),
            findings: Vec::new(),
            policy,
        };
        plan.complete(target)?;
        if !policy.no_check {
            log::info!("checking {} files", plan.rendering.files.len());
            let findings = check::findings(&plan.rendering.files, &plan.context);
            plan.findings = plan.rendering.warnings.keep(findings).unwrap_or_default();
        }
        Ok(plan)
    }

    fn complete(&mut self, target: Target) -> Result<()> {
        let (Target::Tree(disk) | Target::Boot(disk, _)) = target else { return Ok(()) };
        let files = &mut self.rendering.files;
        let mut warnings =
            host::runtime_config::fit(disk, &self.context.catalog.runtime_paths()?, files)?;
        if let Target::Boot(_, authorities) = target {
            log::info!("checking the certificates and keys");
            let declared = self.context.catalog.credentials()?;
            let provided = pki::provide(&declared, &self.context, disk, authorities);
            self.credentials = self.credential_errors.keep(provided).unwrap_or_default();
            warnings.append(std::mem::take(&mut self.credentials.warnings));
            self.credentials.redirects.iter().for_each(|it| redirect_flags::apply(files, it));
            pod_hash::add(files, &self.credentials, disk);
        } else {
            warnings.append(host::yield_to_own_files(disk, files));
        }
        self.host_warnings = Policy::without_allowed(warnings, &self.context);
        Ok(())
    }

    /// The errors and warnings of its inputs, files and credentials, less those that are allowed.
    pub fn diagnostics(&self) -> Diagnostics {
        let mut all = self.rendering.warnings.clone();
        all.extend(self.findings.iter().map(|finding| finding.diagnostic.clone()));
        all.append(self.credential_errors.clone());
        all
    }

    /// Fails with all the diagnostics if the policy stops on one, and otherwise returns the warnings.
    pub fn verdict(&self) -> Result<Diagnostics> {
        self.policy.judge(self.diagnostics())
    }

    /// Hides its secret settings, and the secret values of its objects.
    pub fn mask(&self) -> Mask {
        let objects = self.rendering.files.iter().flat_map(|file| &file.objects);
        Mask::of_objects(objects, self.context.settings.given_secrets())
    }

    /// Its credentials and files, to be written on the disk that it was planned for.
    pub fn items(&self, disk: &dyn Disk) -> Vec<WriteItem<'_>> {
        let rendered = self.rendering.files.iter().map(WriteItem::rendered);
        credential_items(&self.credentials, disk).into_iter().chain(rendered).collect()
    }
}

pub(super) fn credential_items<'a>(
    credentials: &'a pki::NodeCredentials,
    disk: &dyn Disk,
) -> Vec<WriteItem<'a>> {
    let item = |(path, contents): &'a (String, String)| {
        // A group that has been let in, for a pod that does not run as root, stays in.
        let mode = disk.mode(path).filter(|mode| mode & 0o007 == 0).unwrap_or(fs::PRIVATE);
        WriteItem::text(path, contents, mode, Stage::Persistent)
    };
    credentials.files.iter().map(item).collect()
}

/// A bundle has the images and programs of one release, and whoever gives it expects that release.
fn other_release_than_bundle(inputs: &Inputs, context: &NodeContext) -> Option<Diagnostic> {
    let bundle = inputs.bundles.iter().find(|bundle| bundle.is_whole())?;
    let bundled = bundle.index.kubernetes_version.as_deref()?;
    let (key, setting) = (known::KUBERNETES_VERSION, context.setting(known::KUBERNETES_VERSION));
    let given = setting.text().ok()?.filter(|given| given != bundled && !setting.binding.secret)?;
    let path = bundle.path.display();
    let message = format!("{path} is for Kubernetes {bundled}, but {key} is {given}");
    let hint = format!(
        "to run {bundled}, change {key} or take it out; to run {given} without the bundle's images, pass `--allow {}`",
        rule::BUNDLE_VERSION.id
    );
    let warning = Diagnostic::warning(message).rule(rule::BUNDLE_VERSION);
    Some(warning.at(setting.provenance.place().cloned()).hint(hint))
}
