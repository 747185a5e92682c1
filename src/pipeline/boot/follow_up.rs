//! What a boot or a rollback does on the running machine after it has written the files. It may
//! start the services, it waits until the node is healthy, and it rolls back a boot that broke the
//! node.

use std::path::Path;
use std::time::{Duration, Instant};

use super::preflight::expects_pod_network;
use super::start::start_services;
use super::watch::{self, Baseline, Watch};
use super::{Rollback, RollbackRequest};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::diff::PodEffect;
use crate::host::containers::Containers;
use crate::host::kernel::Kernel;
use crate::host::{PreviousBoot, Root, systemd};
use crate::pipeline::health::{ComponentHealth, ComponentKind, HealthMonitor};
use crate::pipeline::inputs::Role;
use crate::pipeline::{NodePlan, Restarts};
use crate::settings::NodeContext;

const ROOT: &str = "/";
/// The least time that the previous files get to work again. A short `--timeout` is meant to give up on
/// a change early, and not on the recovery from it.
const RECOVERY: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
pub struct FollowUpOptions {
    /// Whether to reload systemd, and to start or restart the services.
    pub starts: bool,
    pub waits: bool,
    pub timeout: Duration,
    /// Prints a line for the user.
    pub note: fn(&str),
    /// Prints errors at once, since a rollback follows that may take minutes.
    pub report: fn(&Diagnostics),
}

pub struct FollowUp {
    options: FollowUpOptions,
    baseline: Baseline,
    /// The generation of the boot before this one.
    earlier_generation: Option<u64>,
}

impl FollowUpOptions {
    /// Fails if `--start` cannot work here.
    pub fn check(&self, root: &Path) -> Result<()> {
        let cause = match root.canonicalize().is_ok_and(|path| path == *ROOT) {
            true if systemd::is_running() => return Ok(()),
            true => "systemd does not manage this machine",
            false => "`--root` names another machine's files",
        };
        let error = Diagnostic::error(format!("`--start` cannot start the node, because {cause}"));
        if self.starts {
            error.hint("leave `--start` out, and run the commands that the boot prints").into()
        } else {
            Ok(())
        }
    }

    /// True if a change will be watched, and so rolled back if it breaks the node.
    pub fn will_watch(&self, root: &Root, context: &NodeContext) -> Result<bool> {
        Ok(self.waits
            && root.is_live()
            && HealthMonitor::new(root, context)?.kubelet().problem.is_none())
    }
}

impl FollowUp {
    /// Notes what is healthy. Call this just before the write. Returns `None` if there will be nothing
    /// to do afterwards.
    pub fn begin(
        options: FollowUpOptions,
        root: &Root,
        context: &NodeContext,
        restarts: &Restarts,
    ) -> Result<Option<Self>> {
        let changes_pods = restarts.pods.iter().any(|(_, effect)| effect.is_some());
        if !(options.starts || changes_pods && options.will_watch(root, context)?) {
            return Ok(None);
        }
        let baseline = match options.waits {
            true => Baseline::take(&HealthMonitor::new(root, context)?),
            false => Baseline::default(),
        };
        Ok(Some(Self {
            options,
            baseline,
            earlier_generation: PreviousBoot::last_generation(root, true)?,
        }))
    }

    /// Sees a boot through. `apply` applies the addons, and is called on a master that was started.
    pub fn after_boot(
        &self,
        locked: &Root,
        plan: &NodePlan,
        restarts: &Restarts,
        apply: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (context, generation) = (&plan.context, PreviousBoot::last_generation(locked, true)?);
        // Starting the kubelet runs `boot --again`, which takes the lock.
        locked.unlock();
        let root = Root::unlocked(Path::new(ROOT))?;
        let (monitor, mask) = (HealthMonitor::new(&root, context)?, plan.mask());
        let watch = self.watch(&monitor, &self.baseline, restarts);
        if let Err((unhealthy, errors)) = self.start_and_wait(&root, context, restarts, &watch) {
            let errors = mask.diagnostics(errors);
            let was_healthy = |it: &&ComponentHealth| self.baseline.healthy(&it.name).is_some();
            let broken = Vec::from_iter(unhealthy.iter().filter(was_healthy));
            if broken.is_empty() || !self.baseline.was_running() {
                return Err(errors);
            } else if generation == self.earlier_generation {
                let hint = "this boot changed no file, so it is not rolled back; `kubekiln boot --rollback --start` undoes the last boot that did";
                return Err(errors.map(|it| it.hint(hint)));
            }
            (self.options.report)(&errors);
            return self.roll_back(generation, context, &broken).map_err(|it| mask.diagnostics(it));
        }
        if self.options.starts && self.options.waits {
            if Role::of(context) == Role::Master {
                apply()?;
            }
            let needs_network = expects_pod_network(&root, context)?;
            let unhealthy = watch.until_healthy(|it| needs_network || !it.lacks_pod_network);
            mask.diagnostics(watch::explain(&unhealthy, &self.baseline, self.options.timeout))
                .checked()?;
            let pending = Kernel::of(&root).settings_not_in_effect();
            if !pending.is_empty() {
                return Diagnostic::error("the kernel has not taken the settings that the node needs")
                    .notes(pending)
                    .hint("see `journalctl -u kubelet`, and what else sets them; NODE_KERNEL_MODULES and NODE_SYSCTLS choose them")
                    .into();
            }
            let up = format!("{} is up", monitor.name);
            (self.options.note)(
                &monitor.membership().problem.map_or(up.clone(), |it| format!("{up}; {it}")),
            );
        }
        Ok(())
    }

    /// Sees a rollback through that the user asked for.
    pub fn after_rollback(&self, locked: &Root, rollback: &Rollback) -> Result<()> {
        locked.unlock();
        self.restart_previous(rollback, &self.baseline, self.options.timeout)
    }

    fn restart_previous(
        &self,
        rollback: &Rollback,
        baseline: &Baseline,
        timeout: Duration,
    ) -> Result<()> {
        let (root, context) = (Root::unlocked(Path::new(ROOT))?, rollback.inputs.context());
        let monitor = HealthMonitor::new(&root, &context)?;
        let watch = Watch { timeout, ..self.watch(&monitor, baseline, &rollback.restarts) };
        // The logs are left out, since the secrets to mask in them are not known.
        let without_log = |error: Diagnostic| Diagnostic { notes: Vec::new(), ..error };
        self.start_and_wait(&root, &context, &rollback.restarts, &watch)
            .map_err(|(_, errors)| errors.map(without_log))
    }

    fn watch<'a>(
        &self,
        monitor: &'a HealthMonitor<'a>,
        baseline: &'a Baseline,
        restarts: &'a Restarts,
    ) -> Watch<'a> {
        let changed_pods = restarts.pods_with_effect(&[PodEffect::Start, PodEffect::Restart]);
        let FollowUpOptions { timeout, note, .. } = self.options;
        Watch { monitor, baseline, changed_pods, start: Instant::now(), timeout, note }
    }

    /// On failure, returns the unhealthy components and their errors.
    fn start_and_wait(
        &self,
        root: &Root,
        context: &NodeContext,
        restarts: &Restarts,
        watch: &Watch,
    ) -> Result<(), (Vec<ComponentHealth>, Diagnostics)> {
        let FollowUpOptions { starts, waits, note, .. } = self.options;
        if let Some(Err(failure)) = starts.then(|| start_services(root, context, restarts, note)) {
            let mut down = watch.monitor.programs();
            down.retain(|it| it.is_down && it.kind != ComponentKind::Pod);
            let log = Vec::from_iter(down.first().into_iter().flat_map(|it| it.end_of_log(10)));
            return Err((down, failure.map(|it| it.notes(log.clone()))));
        }
        // A pod that replaces a unit cannot start until someone has stopped the unit.
        let can_start = restarts.stopped_services.is_empty();
        let is_awaited = |component: &ComponentHealth| match (
            component.kind,
            self.baseline.healthy(&component.name),
        ) {
            (ComponentKind::Membership, old) => {
                starts
                    && old
                        .is_some_and(|old| !(old.lacks_pod_network && component.lacks_pod_network))
            }
            _ if starts => true,
            (kind, Some(old)) => old.kind == kind,
            (kind, None) => {
                kind == ComponentKind::Pod
                    && can_start
                    && watch.changed_pods.contains(&component.name.as_str())
            }
        };
        let unhealthy = if waits { watch.until_healthy(is_awaited) } else { Vec::new() };
        let errors = watch::explain(&unhealthy, &self.baseline, watch.timeout);
        if unhealthy.is_empty() { Ok(()) } else { Err((unhealthy, errors)) }
    }

    /// Always fails, since the boot has. The error says how far the rollback got.
    fn roll_back(
        &self,
        generation: Option<u64>,
        context: &NodeContext,
        broken: &[&ComponentHealth],
    ) -> Result<()> {
        let note = self.options.note;
        let root = Root::lock(Path::new(ROOT), || note("waiting for another kubekiln to finish"))?;
        if PreviousBoot::last_generation(&root, true)? != generation {
            return Diagnostic::error(
                "the boot is not rolled back, because another boot has run since",
            )
            .hint("see `kubekiln status`")
            .into();
        }
        // A permission to lose data was given for the boot, and does not cover its reversal.
        let allow = [rule::KUBELET_SKEW.id, rule::WRONG_PROGRAM.id].into_iter();
        let allow =
            Vec::from_iter(allow.filter(|id| context.allowed.contains(id)).map(str::to_owned));
        let names = Vec::from_iter(broken.iter().map(|it| it.name.as_str())).join(", ");
        let reason = format!("because {names} did not come back");
        let rollback =
            Rollback::prepare(&root, RollbackRequest { allow: &allow, reason: &reason, broken })?;
        // A container that the boot never got to replace is still the right one.
        let containers = Containers::read()
            .ids()
            .filter(|id| !self.baseline.containers.contains(*id))
            .map(Into::into)
            .collect();
        (self.options.report)(&rollback.write()?.warnings);
        note("restored the files of the previous boot");
        root.unlock();
        let components = self
            .baseline
            .components
            .iter()
            .filter(|it| !broken.iter().any(|own| own.name == it.name));
        let baseline = Baseline { components: components.cloned().collect(), containers };
        self.restart_previous(&rollback, &baseline, self.options.timeout.max(RECOVERY))?;
        if self.options.starts && rollback.restarts.addons {
            note(
                "the boot's addons may have been applied already; `kubekiln apply --again` applies those of the previous inputs",
            );
        }
        Diagnostic::error(format!(
            "the boot was rolled back {reason}; the node runs its previous files again"
        ))
        .hint("fix the cause in the kube-env or the bundle, and boot again")
        .into()
    }
}
