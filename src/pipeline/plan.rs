//! Builds a [`NodePlan`], the finished result for one node, which the commands and the library then
//! use. This is the only place that combines `render` and `check`.

use std::sync::mpsc;

use super::{catalog_images, pod_hash, redirect_flags};
use crate::catalog::{Loose, PROGRAM_RULES, TemplateId};
use crate::check::{self, Finding, NodeFiles, PassedRuns, Policy};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::host::runtime_config::{self, CniFolders, RuntimeFit};
use crate::host::{self, Stage, WriteItem};
use crate::pipeline::inputs::Inputs;
use crate::pki::{self, Authorities};
use crate::render::{self, RenderCache, RenderOutput, RenderedFile, Request};
use crate::secret::Mask;
use crate::settings::{NodeContext, known};
use crate::sys::fs::{self, Disk};
use crate::sys::parallel;

/// A node's files, credentials and findings. The files do not change after they have been checked.
pub struct NodePlan<'a> {
    pub context: NodeContext<'a>,
    /// The rendered files. Its `warnings` field holds all diagnostics from loading and rendering,
    /// including errors.
    pub rendering: RenderOutput,
    /// Empty unless the target is a boot.
    pub credentials: pki::NodeCredentials,
    /// The errors from checking or issuing the credentials.
    pub credential_errors: Diagnostics,
    /// Problems with files that already exist on the target. For a boot, some are errors.
    pub host_warnings: Diagnostics,
    pub runtime: RuntimeFit,
    pub findings: Vec<Finding>,
    pub policy: Policy,
}

/// The options of [`NodePlan::new`].
#[derive(Clone, Copy, Default)]
pub struct PlanRequest<'a> {
    /// The templates and addons to render. If empty, everything that the node needs is rendered.
    pub names: &'a [String],
    /// Files to render in place of the catalog's templates.
    pub loose: Option<&'a Loose>,
    /// Whether to skip a template whose only problem is missing settings, instead of failing.
    pub leave_out_incomplete: bool,
    /// A cache of rendered templates, to share among similar plans.
    pub cache: Option<&'a RenderCache>,
    /// The results of the checks to share among the plans that share `cache`.
    pub passed_runs: Option<&'a PassedRuns>,
    pub policy: Policy,
    pub target: Target<'a>,
}

/// The destination of the files, which decides how they are adjusted after rendering.
#[derive(Clone, Copy, Default)]
pub enum Target<'a> {
    /// No particular machine.
    #[default]
    Anywhere,
    /// A directory tree whose existing container runtime settings and kubelet unit are kept.
    Tree(&'a dyn Disk),
    /// A node being booted. It also gets credentials, and its pods get a hash annotation so that
    /// they restart when their files change.
    Boot(&'a dyn Disk, Authorities),
}

impl<'a> NodePlan<'a> {
    /// Builds the plan, continuing after errors where possible so that one run reports every
    /// problem. Call [`Self::verdict`] to get those errors.
    pub fn new(inputs: &Inputs, context: NodeContext<'a>, request: PlanRequest) -> Result<Self> {
        let PlanRequest { names, loose, leave_out_incomplete, cache, passed_runs, policy, target } =
            request;
        let context = context.unchecked(policy.no_check);
        let context = if loose.is_some() { context.for_loose_files() } else { context };
        log::info!("planning a node for the distro {}", context.distro.name);
        let mut rendering = match loose {
            Some(loose) => render::render_loose(&context, loose)?,
            None => {
                catalog_images::provide_registries(inputs, &context);
                let request = Request { names, leave_out_incomplete, cache, progress: None };
                // Callers that pass a cache already keep every core busy.
                match policy.no_check || cache.is_some() {
                    true => render::attempt(&context, &request)?,
                    false => render_and_load_rules(&context, request)?,
                }
            }
        };
        let mut found = inputs.warnings.clone();
        found.append(std::mem::take(&mut rendering.diagnostics));
        found.extend(bundle_version_mismatch(inputs, &context).filter(|_| loose.is_none()));
        if policy.is_like_boot && loose.is_none() {
            let unread = found.keep(context.settings.unread_keys());
            found.extend(unread.into_iter().flatten());
        }
        let (Ok(invariant_problems) | Err(invariant_problems)) =
            context.catalog.review_invariants(|key| context.settings.is_given(key));
        found.append(invariant_problems);
        rendering.diagnostics = Policy::without_allowed(found, &context);
        let mut plan = Self {
            context,
            rendering,
            credentials: pki::NodeCredentials::default(),
            credential_errors: Diagnostics::default(),
            host_warnings: Diagnostics::default(),
            runtime: RuntimeFit::default(),
            findings: Vec::new(),
            policy,
        };
        plan.complete(target)?;
        if !policy.no_check {
            log::info!("checking {} files", plan.rendering.files.len());
            let node = NodeFiles { passed_runs, ..plan.node_files(target) };
            let findings = check::findings(&plan.rendering.files, &plan.context, node);
            plan.findings = plan.rendering.diagnostics.keep(findings).unwrap_or_default();
        }
        Ok(plan)
    }

    /// A plan that consists of files which a node has stored. Nothing is rendered or checked.
    pub fn of_stored_files(context: NodeContext<'a>, files: Vec<RenderedFile>) -> Self {
        Self {
            context,
            rendering: RenderOutput { files, whole: true, ..RenderOutput::default() },
            credentials: pki::NodeCredentials::default(),
            credential_errors: Diagnostics::default(),
            host_warnings: Diagnostics::default(),
            runtime: RuntimeFit::default(),
            findings: Vec::new(),
            policy: Policy::default(),
        }
    }

    fn node_files<'s>(&'s self, target: Target<'s>) -> NodeFiles<'s> {
        let is_real_boot = matches!(target, Target::Boot(_, Authorities::Real));
        NodeFiles {
            disk: match target {
                Target::Tree(disk) | Target::Boot(disk, _) => Some(disk),
                Target::Anywhere => None,
            },
            // After an error, the lists of files and credentials are incomplete.
            credentials: (is_real_boot && !self.diagnostics().has_errors())
                .then_some(&self.credentials.files),
            is_like_boot: self.policy.is_like_boot,
            passed_runs: None,
        }
    }

    /// Adapts the rendered files to the target. For a boot, also adds credentials and pod hashes.
    fn complete(&mut self, target: Target) -> Result<()> {
        let (Target::Tree(disk) | Target::Boot(disk, _)) = target else { return Ok(()) };
        let mut warnings = self.fit_runtime(disk, matches!(target, Target::Boot(..)))?;
        let files = &mut self.rendering.files;
        if let Target::Boot(_, authorities) = target {
            log::info!("checking the certificates and keys");
            let declared = self.context.catalog.credentials()?;
            let provided = pki::provide(&declared, &self.context, disk, authorities);
            self.credentials = self.credential_errors.keep(provided).unwrap_or_default();
            warnings.append(std::mem::take(&mut self.credentials.warnings));
            self.credentials.redirects.iter().for_each(|it| redirect_flags::apply(files, it));
            pod_hash::add(files, &self.credentials, disk);
        } else {
            warnings.append(host::yield_to_node_files(disk, files));
        }
        self.host_warnings = Policy::without_allowed(warnings, &self.context);
        Ok(())
    }

    /// Adapts the container runtime's files to `disk`, and returns the problems of the node's own
    /// runtime configuration. They are errors only for a boot.
    fn fit_runtime(&mut self, disk: &dyn Disk, is_boot: bool) -> Result<Diagnostics> {
        let (context, mut problems) = (&self.context, Diagnostics::default());
        // A render that is given the settings of a boot must produce the same files.
        let is_like_boot = is_boot || context.settings.is_given(known::KUBEKILN_PATH);
        let folders = is_like_boot.then(|| CniFolders {
            plugins: context.setting(known::CNI_BIN_DIR).text().ok().flatten(),
            networks: context.distro.text("cni_conf_dir").map(str::to_owned),
        });
        let (paths, rendering) = (context.catalog.runtime_paths()?, &mut self.rendering);
        let exceptions = context.setting(known::IMAGE_MIRROR_EXCEPTIONS).text().ok().flatten();
        let exceptions =
            Vec::from_iter(exceptions.iter().flat_map(|it| it.split(',')).map(Into::into));
        self.runtime = runtime_config::fit(
            disk,
            &paths,
            rendering,
            folders.as_ref(),
            &exceptions,
            &mut problems,
        )?;
        let stops = is_boot && !context.allowed.contains(rule::RUNTIME_CONFIG.id);
        Ok(if stops { problems } else { problems.map(Diagnostic::into_warning) })
    }

    /// Returns the errors and warnings about the inputs, files and credentials. Allowed rules are
    /// left out.
    pub fn diagnostics(&self) -> Diagnostics {
        let mut all = self.rendering.diagnostics.clone();
        all.extend(self.findings.iter().map(|finding| finding.diagnostic.clone()));
        all.append(self.credential_errors.clone());
        all
    }

    /// Returns the warnings, or fails with all diagnostics if the policy treats any of them as
    /// fatal.
    pub fn verdict(&self) -> Result<Diagnostics> {
        self.policy.judge(self.diagnostics())
    }

    /// Returns a mask that hides the plan's secret settings and the secret values in its objects.
    pub fn mask(&self) -> Mask {
        let objects = self.rendering.files.iter().flat_map(|file| &file.objects);
        Mask::of_objects(objects, self.context.settings.given_secrets())
    }

    /// Returns the credentials and files to write. `disk` must be the disk that the plan was built
    /// for.
    pub fn items(&self, disk: &dyn Disk) -> Vec<WriteItem<'_>> {
        let rendered = self.rendering.files.iter().map(WriteItem::rendered);
        credential_items(&self.credentials, disk).into_iter().chain(rendered).collect()
    }
}

/// Reading the checks' data takes longer than the checks, so a second thread does it meanwhile. It
/// reads the rules of each program that has a template of its name on this node.
fn render_and_load_rules(context: &NodeContext, request: Request) -> Result<RenderOutput> {
    let (catalog, (sender, started)) = (context.catalog, mpsc::channel::<TemplateId>());
    let version = context.settings.release().ok().and_then(|release| release.version);
    // The checks ask again, and report any error.
    let load = move || {
        parallel::grow_heap();
        _ = (catalog.limits(version), catalog.program_notes(), catalog.changes(""));
        _ = version.map(|version| catalog.config_schema(version));
        for id in started {
            let name = id.stem.trim_end_matches(".service");
            _ = catalog.rule_set(PROGRAM_RULES, name);
            _ = catalog.has_own_releases(name).then(|| catalog.changes(name));
        }
    };
    std::thread::scope(move |scope| {
        _ = std::thread::Builder::new().spawn_scoped(scope, load);
        render::attempt(context, &Request { progress: Some(&sender), ..request })
    })
}

pub(super) fn credential_items<'a>(
    credentials: &'a pki::NodeCredentials,
    disk: &dyn Disk,
) -> Vec<WriteItem<'a>> {
    let item = |(path, contents): &'a (String, String)| {
        // Keep an existing mode unless it gives access to all users. Group access may have been
        // granted for a pod that does not run as root.
        let mode = disk.mode(path).filter(|mode| mode & 0o007 == 0).unwrap_or(fs::PRIVATE);
        WriteItem::text(path, contents, mode, Stage::Persistent)
    };
    credentials.files.iter().map(item).collect()
}

/// Warns if `KUBERNETES_VERSION` differs from the version of the whole bundle. A bundle has the
/// images and programs of one version, and the user expects to run that version.
fn bundle_version_mismatch(inputs: &Inputs, context: &NodeContext) -> Option<Diagnostic> {
    let bundle = inputs.bundles.iter().find(|bundle| bundle.is_whole())?;
    let bundled = bundle.index.kubernetes_version.as_deref()?;
    let (key, setting) = (known::KUBERNETES_VERSION, context.setting(known::KUBERNETES_VERSION));
    let given = setting.text().ok()?.filter(|given| given != bundled && !setting.binding.secret)?;
    let path = bundle.path.display();
    let message = format!("{path} is for Kubernetes {bundled}, but {key} is {given}");
    let hint = format!(
        "to run {bundled}, change or remove {key}; to run {given} without the bundle's images, pass `--allow {}`",
        rule::BUNDLE_VERSION.id
    );
    let warning = Diagnostic::warning(message).rule(rule::BUNDLE_VERSION);
    Some(warning.at(setting.provenance.place().cloned()).hint(hint))
}
