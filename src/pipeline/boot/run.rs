//! The steps of a boot, which `cli` calls in order. [`Boot`] loads the inputs and checks the plan,
//! and [`ReadyBoot`] then imports the images and writes the files.

use std::collections::HashSet;

use super::import::{self, ImageImport};
use super::platform;
use crate::bundle::Bundle;
use crate::bundle::oci::Platform;
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity, rule};
use crate::host::{self, Imported, Root, Stage, WriteItem, WriteKind, WritePlan, systemd};
use crate::pipeline::boot::preflight::Preflight;
use crate::pipeline::boot::{self, FollowUpOptions, Invocation, Programs, RolledBackBoot};
use crate::pipeline::inputs::{Inputs, Sources};
use crate::pipeline::transition::{History, TransitionRequest};
use crate::pipeline::{NodePlan, PlanRequest, Target, Transition, renew, trust};
use crate::pki::Authorities;
use crate::settings::known;
use crate::sys::fs;

/// The inputs of a boot, including the settings detected on the host.
pub struct Boot<'a> {
    root: &'a Root,
    inputs: Inputs,
    programs: Programs,
    policy: Policy,
    is_repeated: bool,
    /// The node's platform, if it is not this machine's.
    pub foreign_platform: Option<Platform>,
    /// The files in which the boot records its inputs, as path, contents and mode.
    records: Vec<(&'static str, String, u32)>,
}

#[derive(Clone, Copy)]
pub struct BootMode {
    pub dry_run: bool,
    /// Whether the boot will import images into the container runtime.
    pub imports: bool,
    pub follow_up: FollowUpOptions,
}

/// A boot that has passed every check and guard, and has not changed anything yet.
pub struct ReadyBoot<'a> {
    boot: &'a Boot<'a>,
    pub plan: NodePlan<'a>,
    pub transition: Transition,
    pub warnings: Diagnostics,
    images: Option<ImageImport>,
    /// The state that later boots and renewals read, as path, contents, mode and write stage.
    state_files: Vec<(&'static str, String, u32, Stage)>,
}

impl<'a> Boot<'a> {
    /// Loads the inputs and detects the host's settings. `is_repeated` is true if `invocation` is
    /// the saved invocation of the last boot.
    pub fn load(mut invocation: Invocation, is_repeated: bool, root: &'a Root) -> Result<Self> {
        if is_repeated {
            trust::forget_missing_files(&root.path, &mut invocation)?;
            require_bundles(&invocation)?;
        }
        let sources = for_node(invocation.sources()?, root)?;
        let mut inputs = sources.load()?;
        if inputs.declarations.get(known::KUBEKILN_PATH).is_none() {
            return Diagnostic::error("this bundle is older than `boot`, so it has no units and no credentials")
                .hint("build it again with this kubekiln; `kubekiln render --out /` can still write the old bundle's files")
                .into();
        }
        if inputs.declarations.get(known::IMAGE_MIRROR).is_none()
            && inputs.context().settings.is_given(known::IMAGE_MIRROR)
        {
            return Diagnostic::error(
                "this bundle is older than IMAGE_MIRROR, so it cannot set up the mirror",
            )
            .at(inputs.context().settings.unquoted_place(known::IMAGE_MIRROR))
            .hint("build the bundle again with this kubekiln, or remove the setting")
            .into();
        }
        invocation.built_for = inputs.bundles.iter().map(|it| it.built_for.clone()).collect();
        let foreign_platform = platform::foreign(&invocation, &inputs, root)?;
        let node_platform = foreign_platform.clone().unwrap_or_else(Platform::of_host);
        let programs = Programs::for_platform(&inputs.bundles, node_platform)?;
        log::info!("detecting the distro, name and address of the host");
        let host_env = boot::detect(&mut inputs, root, invocation.distro.as_deref(), &programs)?;
        if !invocation.allow.is_empty() {
            // These rules and the invariants are allowed for one boot only, so do not save them for
            // `--again`.
            let invariants = inputs.catalog.invariants(&sources.earlier_invariants)?;
            let steps = [
                rule::TAKEOVER.id,
                rule::ROLE_CHANGE.id,
                rule::DROP_TRUST.id,
                rule::ROLLED_BACK.id,
                rule::SECOND_MASTER.id,
            ];
            invocation.allow.retain(|id| {
                !steps.contains(&id.as_str()) && invariants.iter().all(|it| it.rule != *id)
            });
        }
        // Write the trusted keys before the saved flags, which may no longer name the key files.
        let keys =
            (!inputs.trust.is_empty() || root.has(trust::PATH)).then(|| trust::text(&inputs.trust));
        let mut records = Vec::from_iter(keys.map(|text| (trust::PATH, text, fs::PUBLIC)));
        records.push((boot::HOST_ENV, host_env, fs::PUBLIC));
        records.push((boot::INVOCATION, invocation.to_json(&root.path)?, fs::PRIVATE));
        let policy = invocation.policy();
        Ok(Self { root, inputs, programs, policy, is_repeated, foreign_platform, records })
    }

    /// Fails if a check or a guard would refuse this boot. Unlike `prepare`, it does not examine the
    /// host, and asks no other program or machine.
    pub fn rehearse(&self) -> Result<()> {
        let plan = self.plan()?;
        plan.verdict()?;
        let mut found = Diagnostics::default();
        self.transition(&plan, &self.items(&plan)?, false, &mut found)?;
        found.checked().map(drop)
    }

    fn plan(&self) -> Result<NodePlan<'_>> {
        let target = Target::Boot(self.root, Authorities::Real);
        let request = PlanRequest { policy: self.policy, target, ..PlanRequest::default() };
        NodePlan::new(&self.inputs, self.inputs.context(), request)
    }

    /// Compares the plan with the node's files, and adds the refusals to `found`.
    fn transition(
        &self,
        plan: &NodePlan,
        items: &[WriteItem],
        may_run_programs: bool,
        found: &mut Diagnostics,
    ) -> Result<Transition> {
        let Self { root, inputs, programs, .. } = self;
        let (known, context) = (History::read(*root)?.state.programs, &plan.context);
        let answers = boot::versions(
            inputs,
            programs,
            &plan.rendering,
            context,
            root,
            &known,
            may_run_programs,
        );
        let answers = found.keep(answers).unwrap_or_default();
        log::info!("comparing the plan with the files of the node");
        let transition = Transition::new(TransitionRequest {
            inputs,
            plan,
            disk: *root,
            items,
            answers,
            is_node: true,
        })?;
        found.append(transition.errors());
        Ok(transition)
    }

    /// Plans the node, compares the plan with the node's current files, and checks the host.
    pub fn prepare(&'a self, mode: BootMode) -> Result<ReadyBoot<'a>> {
        let BootMode { dry_run, imports, follow_up } = mode;
        // This machine's runtime is not the node's. The node imports its images when it starts.
        let imports = imports && self.foreign_platform.is_none();
        let Self { root, inputs, policy, .. } = self;
        let plan = self.plan()?;
        let (mut found, context) = (plan.diagnostics(), &plan.context);
        found.append(plan.host_warnings.clone());
        let Some(items) = found.keep(self.items(&plan)) else { return Err(found) };

        // Run the programs to get their versions only if this boot is about to start them anyway.
        let may_run = root.is_live() && !dry_run && !found.has_errors();
        let transition = self.transition(&plan, &items, may_run, &mut found);
        let Some(transition) = found.keep(transition) else { return Err(found) };

        if plan.rendering.diagnostics.has_errors() {
            return Err(found);
        }
        if let Some(earlier) = RolledBackBoot::read(*root)?
            && !context.allowed.contains(rule::ROLLED_BACK.id)
        {
            // A boot that is watched would be rolled back again, so a user may simply retry it. A
            // machine that resets /etc boots without `--again` at every start.
            let is_watched = follow_up.will_watch(root, context)?;
            if self.is_repeated || (root.is_live() && !is_watched) {
                found.extend(earlier.refuse_boot(&items, self.is_repeated && !is_watched));
            }
        }
        log::info!("checking the host");
        let (starts, has_bundle) =
            (follow_up.starts, inputs.bundles.iter().any(|it| it.is_whole()));
        let preflight = Preflight {
            root,
            plan: &plan,
            transition: &transition,
            items: &items,
            starts,
            has_bundle,
        };
        let mut host_problems = preflight.run()?;
        if starts && !found.has_errors() && !host_problems.has_errors() {
            // The images can be looked up and imported only while the runtime runs. If it does not
            // start, its new configuration may fix that.
            let runtime = Vec::from_iter(context.setting(known::CONTAINER_RUNTIME_UNIT).text()?);
            _ = systemd::run(&["start"], &runtime);
        }
        // These warnings do not stop even a strict boot, or an older bundle would no longer boot.
        let mut perhaps_missing = Diagnostics::default();
        if imports && !found.has_errors() {
            match boot::missing_images(&plan, &inputs.bundles, root) {
                Err(no_runtime) if dry_run => {
                    host_problems.append(no_runtime.map(Diagnostic::into_warning))
                }
                Ok(missing) => {
                    let is_error = |it: &Diagnostic| it.severity == Severity::Error;
                    let errors: Diagnostics;
                    (errors, perhaps_missing) = missing.iter().cloned().partition(is_error);
                    host_problems.append(errors);
                }
                Err(failure) => host_problems.append(failure),
            }
        }
        found.append(Policy::without_allowed(host_problems, context));
        let mut warnings = policy.judge(found)?;
        warnings.append(perhaps_missing);
        let list = (
            renew::LIST.path,
            renew::LIST.text(&plan.credentials.renewal),
            fs::PRIVATE,
            Stage::Persistent,
        );
        let history = transition
            .history
            .files()
            .map(|(path, text, mode)| (path, text, mode, Stage::FinalState));
        let images = if imports { ImageImport::plan(inputs, &plan, root)? } else { None };
        let needed = images
            .iter()
            .map(|it| (import::NEEDED.path, it.record(), fs::PRIVATE, Stage::FinalState));
        let state_files = std::iter::once(list).chain(history).chain(needed).collect();
        Ok(ReadyBoot { boot: self, plan, transition, warnings, images, state_files })
    }

    /// Returns the bundled programs, the input records and the plan's files.
    fn items<'p>(&'p self, plan: &'p NodePlan) -> Result<Vec<WriteItem<'p>>> {
        let mut items = self.programs.items(&plan.context)?;
        items.extend(
            self.records
                .iter()
                .map(|(path, text, mode)| WriteItem::text(path, text, *mode, Stage::Persistent)),
        );
        items.extend(plan.items(self.root));
        Ok(items)
    }
}

impl ReadyBoot<'_> {
    /// Returns every file that the node should have. Fails if two files have the same path.
    pub fn items(&self) -> Result<Vec<WriteItem<'_>>> {
        let mut items = self.boot.items(&self.plan)?;
        items.extend(
            self.state_files
                .iter()
                .map(|(path, text, mode, stage)| WriteItem::text(path, text, *mode, *stage)),
        );
        let mut seen = HashSet::new();
        if let Some(twice) = items.iter().find(|item| !seen.insert(&item.path)) {
            return Diagnostic::error(format!(
                "two of the node's files need the path {}",
                twice.path
            ))
            .hint("a template, a credential and a bundle's program each need a path of their own")
            .into();
        }
        Ok(items)
    }

    /// Compares `items`, which must be the result of [`Self::items`], with the node's disk.
    pub fn writes<'i>(&self, items: &'i [WriteItem<'i>]) -> Result<WritePlan<'i>> {
        let root = self.boot.root;
        let mut writes = root.plan(items, true)?;
        writes.remove(root, boot::ROLLED_BACK)?;
        Ok(writes)
    }

    pub fn import_images(&self) -> Result<Vec<Imported>> {
        let Boot { inputs, root, .. } = self.boot;
        self.images.as_ref().map_or(Ok(Vec::new()), |it| it.import(inputs, &self.plan, root))
    }

    /// Returns the names of the earlier images that were unpinned. Call this after the write.
    pub fn unpin_images(&self) -> Result<Vec<String>> {
        self.images.as_ref().map_or(Ok(Vec::new()), |it| it.unpin(&self.plan, self.boot.root))
    }

    pub fn write(&self, writes: &WritePlan) -> Result<host::WriteReport> {
        let Inputs { bundles, trust, .. } = &self.boot.inputs;
        let bundles = bundles.iter().map(|bundle| bundle.reopen(trust)).collect::<Result<_>>()?;
        let mut report = host::commit(self.boot.root, writes, bundles, WriteKind::Boot)?;
        report.warnings.append(super::data_folder::protect(self.boot.root, &self.plan)?);
        Ok(report)
    }
}

/// Fails if one of the last boot's bundles is gone. The user did not type its path.
fn require_bundles(last: &Invocation) -> Result<()> {
    let hint = "the last boot used this bundle; put it back, or name its new place with `kubekiln boot --again -b FILE`";
    let open = |path: &std::path::PathBuf| Bundle::file(path).map(drop);
    last.bundles
        .iter()
        .filter(|it| !it.exists())
        .try_for_each(open)
        .map_err(|failure| failure.map(|it| it.hint(hint)))
}

/// Loads the inputs of the last boot, without detecting anything on the host.
pub fn saved_inputs(root: &Root, mut last: Invocation) -> Result<Inputs> {
    trust::forget_missing_files(&root.path, &mut last)?;
    for_node(last.sources()?, root)?.load()
}

/// Adds the node's stored trusted keys and invariant declarations to `sources`.
pub fn for_node(sources: Sources, root: &Root) -> Result<Sources> {
    let trust = trust::effective_keys(&root.path, sources.trust, &sources.allow)?;
    Ok(Sources { trust, earlier_invariants: History::read(root)?.declarations(), ..sources })
}
