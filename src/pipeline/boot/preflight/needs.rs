//! Checks the host against the needs that the catalog declares in `hosts.yaml`, and against the
//! kernel modules and CNI plugins that the node's files name.

use std::net::IpAddr;

use super::Preflight;
use crate::catalog::{HostFeature, HostNeed};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::host::kernel::{self, Kernel, ModuleProblem};
use crate::host::{InstalledNode, machine, runtime_config};
use crate::settings::{NodeContext, known};
use crate::sys::fs::Disk;

pub(super) fn find(preflight: &Preflight, planned: &InstalledNode) -> Result<Diagnostics> {
    let (context, kernel) = (&preflight.plan.context, Kernel::of(preflight.root));
    let mut found = Diagnostics::default();
    for need in context.catalog.host_rules()?.needs {
        let is_waived = |(flag, field): &(String, String)| {
            planned.kubelet_option(flag, field).is_some_and(|value| value == "false")
        };
        if need.since.is_none_or(|since| preflight.kubelet_version().is_some_and(|it| it >= since))
            && !need.unless_kubelet_turns_off.as_ref().is_some_and(is_waived)
            && applies(&need, context)?
        {
            for feature in &need.features {
                let problem = check(preflight, planned, &kernel, &need.subject, feature)?;
                found.extend(problem.map(|it| it.hint(&need.hint).rule(rule::UNSUPPORTED_HOST)));
            }
        }
    }
    if let Some((path, plugins)) = pod_network(planned.disk, context) {
        let hint = "build the bundle with `--pull-programs` or `--binary cni=FOLDER`, or set CNI_BIN_DIR to the folder that has the plugins";
        let problem =
            missing_plugins(preflight, planned, &format!("the pod network in /{path}"), &plugins)?;
        found.extend(problem.map(|it| it.hint(hint)));
    }
    for module in kernel::own_modules(planned.disk) {
        let release = kernel.release.as_deref().unwrap_or_default();
        let (cause, hint) = match kernel.module_problem(&module) {
            None => continue,
            Some(ModuleProblem::DisabledBy(path)) => {
                (format!("/{path} turns off"), "remove that line")
            }
            Some(ModuleProblem::KernelRemoved) => (
                format!("was removed with the running kernel, {release}"),
                "restart the machine, so that it runs the installed kernel",
            ),
            Some(ModuleProblem::NotInstalled) => (
                format!("the kernel {release} does not have"),
                "install the distro's package of extra kernel modules, or leave the module out of NODE_KERNEL_MODULES",
            ),
        };
        let message = format!("the node needs the kernel module {module}, which {cause}");
        found.push(Diagnostic::error(message).rule(rule::MISSING_MODULE).hint(hint));
    }
    Ok(found)
}

/// True if the node has a pod network, or an addon will bring one. Without one, a node is not Ready.
pub fn expects_pod_network(disk: &dyn Disk, context: &NodeContext) -> Result<bool> {
    let mut expects = pod_network(disk, context).is_some();
    for need in context.catalog.host_rules()?.needs {
        let is_network = need.features.iter().any(|it| matches!(it, HostFeature::CniPlugins(_)));
        expects |= is_network && applies(&need, context)?;
    }
    Ok(expects)
}

fn applies(need: &HostNeed, context: &NodeContext) -> Result<bool> {
    need.when.as_ref().map_or(Ok(true), |when| when.holds(context))
}

/// Returns `None` if the host has the feature, or if that cannot be told.
fn check(
    preflight: &Preflight,
    planned: &InstalledNode,
    kernel: &Kernel,
    subject: &str,
    feature: &HostFeature,
) -> Result<Option<Diagnostic>> {
    let lacks = |needed: String, has: String| {
        Diagnostic::error(format!("{subject} needs {needed}, but {has}"))
    };
    Ok(match feature {
        HostFeature::Kernel(oldest) => kernel.version().filter(|own| own < oldest).map(|own| {
            lacks(format!("Linux {} or later", oldest.minor_name()), format!("this host has {own}"))
        }),
        HostFeature::Program(name, oldest) => {
            let own = preflight.root.is_live().then(|| machine::version_of_program(name)).flatten();
            own.filter(|own| own < oldest).map(|own| {
                lacks(
                    format!("{name} {} or later", oldest.minor_name()),
                    format!("this host has {own}"),
                )
            })
        }
        HostFeature::Cgroups(needed) => (kernel.cgroup_version().filter(|own| own != needed))
            .map(|own| lacks(format!("cgroup v{needed}"), format!("this host uses cgroup v{own}"))),
        HostFeature::Swap(needed) => (kernel.has_swap() != *needed).then(|| {
            let [needed, has] = if *needed { ["on", "off"] } else { ["off", "on"] };
            lacks(format!("swap to be {needed}"), format!("it is {has}"))
        }),
        HostFeature::CniPlugins(plugins) => missing_plugins(preflight, planned, subject, plugins)?,
        HostFeature::NameServers => name_servers(preflight, planned, subject),
    })
}

fn name_servers(
    preflight: &Preflight,
    planned: &InstalledNode,
    subject: &str,
) -> Option<Diagnostic> {
    let file =
        planned.kubelet_option("resolv-conf", "resolvConf").unwrap_or("/etc/resolv.conf".into());
    let servers = machine::name_servers(preflight.root, &file);
    if let Some(stub) = servers.iter().flatten().copied().find(IpAddr::is_loopback) {
        let message = format!("{subject} would forward to itself, because {file} names {stub}");
        return Some(Diagnostic::error(message).rule(rule::RESOLVER_LOOP));
    }
    // The network may still be coming up, and a disk image has no such file yet.
    let is_empty = servers.is_none_or(|all| all.is_empty()) && preflight.root.is_live();
    let message = format!("{subject} cannot start on this node while {file} lists no name server");
    is_empty.then(|| Diagnostic::warning(message).rule(rule::DOUBTFUL_HOST))
}

fn missing_plugins(
    preflight: &Preflight,
    planned: &InstalledNode,
    subject: &str,
    plugins: &[String],
) -> Result<Option<Diagnostic>> {
    let folder = preflight.plan.context.setting(known::CNI_BIN_DIR).text()?.unwrap_or_default();
    let mut searched = runtime_config::searched_cni_folders(
        planned.disk,
        &preflight.plan.context.catalog.runtime_paths()?,
    );
    searched.push(folder.clone());
    let is_missing =
        |name: &&String| searched.iter().all(|it| !preflight.will_have(&format!("{it}/{name}")));
    let missing = plugins.iter().filter(is_missing);
    let missing = Vec::from_iter(missing.map(String::as_str)).join(", ");
    let message = format!(
        "{subject} needs CNI plugins that are in neither the bundle nor {folder}: {missing}"
    );
    let problem = Diagnostic::error(message).rule(rule::MISSING_CNI_PLUGIN);
    // Whoever builds a disk image without a bundle may add the plugins later.
    let is_final = preflight.root.is_live() || preflight.has_bundle;
    Ok((!missing.is_empty()).then(|| if is_final { problem } else { problem.into_warning() }))
}

/// The path of the node's network configuration, and the plugins that it runs.
fn pod_network(disk: &dyn Disk, context: &NodeContext) -> Option<(String, Vec<String>)> {
    runtime_config::pod_network(disk, context.distro.text("cni_conf_dir")?)
}
