//! Starts and restarts a node's services, for `boot --start`.

use crate::diagnostic::Result;
use crate::host::kernel::Kernel;
use crate::host::{Root, systemd};
use crate::pipeline::Restarts;
use crate::pipeline::health::KUBELET;
use crate::pipeline::transition::outdated_services;
use crate::settings::{NodeContext, known};

/// Runs the commands that a boot otherwise prints. It also restarts what an earlier boot left to the
/// operator.
pub fn start_services(
    root: &Root,
    context: &NodeContext,
    restarts: &Restarts,
    note: fn(&str),
) -> Result<()> {
    let systemctl = |verb, units: &[String]| {
        if units.is_empty() {
            return Ok(());
        }
        note(&format!("running systemctl {verb} {}", units.join(" ")));
        systemd::run(&[verb], units)
    };
    systemd::run(&["daemon-reload"], &[])?;
    let former_units = restarts.pods.iter().map(|(name, _)| format!("{name}.service"));
    let mut stopped = Vec::from_iter(restarts.stopped_services.iter().cloned().chain(former_units));
    stopped.sort();
    stopped.dedup();
    stopped.retain(|unit| systemd::state(unit).is_some_and(|it| !it.exists && it.is_started()));
    systemctl("stop", &stopped)?;

    let mut services = [restarts.services.clone(), outdated_services(root, context)?].concat();
    // The kubelet's unit loads the modules and sets the sysctls.
    services
        .extend((!Kernel::of(root).settings_not_in_effect().is_empty()).then(|| KUBELET.into()));
    services.sort();
    services.dedup();
    let runtime = context.setting(known::CONTAINER_RUNTIME_UNIT).text()?;
    let (runtime, others): (Vec<_>, Vec<_>) =
        services.into_iter().partition(|it| Some(it) == runtime.as_ref());
    systemctl("restart", &runtime)?;
    systemctl("restart", &others)?;
    // This also starts the units that the kubelet wants.
    systemd::run(&["start"], &[KUBELET.into()])
}
