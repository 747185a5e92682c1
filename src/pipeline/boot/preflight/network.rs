//! Checks that the node's ports are free, and that the host's firewall lets its traffic through.

use super::Preflight;
use crate::check;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::host::firewall::{self, PortRange, Traffic};
use crate::host::{InstalledNode, listeners, machine};
use crate::render::STATIC_POD_DIR;
use crate::settings::known;
use crate::sys::fs::Disk;

pub(super) fn ports_in_use(preflight: &Preflight) -> Result<Diagnostics> {
    let Preflight { root, plan, .. } = preflight;
    let (context, listeners) = (&plan.context, listeners::all());
    let wrappers = &context.catalog.program_notes()?.wrappers;
    let mut current = InstalledNode::read(*root, &[], context.settings.schema()?)?.processes;
    // These give their ports up when the boot replaces or removes their files.
    current.retain(|it| {
        it.path.starts_with(STATIC_POD_DIR) || root.owns(&it.path) || preflight.will_write(&it.path)
    });
    let mut found = Diagnostics::default();
    for needed in check::needed_ports(&plan.rendering.files, context)? {
        let clashing = listeners.iter().filter(|it| {
            (it.protocol, i128::from(it.port)) == (&needed.protocol, needed.port)
                && it.address.zip(needed.address).is_none_or(|(own, needed)| own == needed)
        });
        for listener in clashing {
            let owner = listener.owner();
            let program = owner.as_ref().map_or(&needed.component, |it| &it.program);
            let is_current = current.iter().any(|it| {
                it.component == *program
                    || it.command_line(std::slice::from_ref(program), wrappers).is_some()
            });
            // The kubelet is restarted, and it stops a pod whose manifest is gone.
            let is_replaced = owner.as_ref().is_some_and(|it| {
                it.program == "kubelet"
                    || (it.is_in_pod && needed.component.starts_with(&it.program))
            });
            if is_current || is_replaced {
                continue;
            }
            let holder = owner.map_or("another program".into(), |it| {
                format!("{} (process {})", it.program, it.pid)
            });
            let port = needed.origin.shown(&needed.port.to_string());
            let message =
                format!("{} needs the port {port}, but {holder} listens on it", needed.component);
            let hint =
                format!("stop and disable that program, or give {} another port", needed.component);
            found.push(Diagnostic::error(message).rule(rule::PORT_IN_USE).hint(hint));
        }
    }
    Ok(found)
}

pub(super) fn firewalls(preflight: &Preflight) -> Result<Diagnostics> {
    let (root, context) = (preflight.root, &preflight.plan.context);
    let items = |key| {
        let text = context.setting(key).text()?.unwrap_or_default();
        Result::<Vec<String>>::Ok(text.split(',').map(Into::into).collect())
    };
    let ranges =
        |key| Result::<Vec<_>>::Ok(items(key)?.iter().filter_map(|it| it.parse().ok()).collect());
    let address = context.setting(known::NODE_IP).text()?.and_then(|it| it.parse().ok());
    let traffic = Traffic {
        ports: items(known::NODE_OPEN_PORTS)?
            .iter()
            .filter_map(|it| PortRange::parse(it))
            .collect(),
        pods: ranges(known::CLUSTER_IP_RANGE)?,
        services: ranges(known::SERVICE_CLUSTER_IP_RANGE)?,
        interface: address.filter(|_| root.is_live()).and_then(machine::interface_with),
    };
    let warning = |obstacle: firewall::Obstacle| {
        let blocked = obstacle.blocked.names().join(", ");
        Diagnostic::warning(format!("{} is on, and blocks {blocked}", obstacle.firewall))
            .rule(rule::FIREWALL)
            .hint(format!("run: {}", obstacle.commands.join(" && ")))
    };
    Ok(firewall::obstacles(root, &traffic).into_iter().map(warning).collect())
}
