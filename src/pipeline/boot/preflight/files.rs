//! Checks that the host has the programs, accounts and paths that the planned files name.

use std::path::Path;

use super::Preflight;
use crate::catalog::Group;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::host::{self, Root, machine, systemd};
use crate::kube::object;
use crate::render::{RenderedFile, STATIC_POD_DIR};
use crate::settings::known;
use crate::sys::fs::Disk;

pub(super) fn find(preflight: &Preflight) -> Result<Diagnostics> {
    let (root, rendering, context) =
        (preflight.root, &preflight.plan.rendering, &preflight.plan.context);
    let will_have = |path: &str| preflight.will_have(path);
    let mut found = host::stray_pods(root, rendering, context.settings.schema()?)?;
    found.append(host::overriding_drop_ins(root, rendering));
    if let Some(kubelet) = context.setting(known::KUBELET_PATH).text()? {
        let is_remounted =
            context.distro.texts("executable_dirs").any(|it| Path::new(&kubelet).starts_with(it));
        if !will_have(&kubelet) {
            let hint = "build the bundle with `--pull-programs` or `--binary kubelet=PATH`, or set KUBELET_PATH";
            let missing = Diagnostic::error(format!("there is no kubelet at {kubelet}")).hint(hint);
            // Without `--start`, the operator may still install it before starting it.
            found.push(if preflight.starts {
                missing.rule(rule::MISSING_PROGRAM)
            } else {
                missing.into_warning()
            });
        } else if root.is_live() && !is_remounted && machine::is_noexec(root, &kubelet) {
            let warning =
                Diagnostic::warning(format!("{kubelet} is on a filesystem that is mounted noexec"));
            found.push(warning.hint("set KUBE_BIN_DIR to a folder that programs can run from"));
        }
    }
    for file in rendering.files.iter().filter(|file| file.pod.is_some()) {
        found.extend(check_unit(root, file, will_have));
    }
    if preflight.starts {
        found.append(check_start(preflight)?);
    }
    // Check `hostPath` volumes only on the running machine. Any other root may be a partial tree,
    // or an image that has not booted yet.
    let pods =
        rendering.files.iter().filter(|file| root.is_live() && file.template.group == Group::Pod);
    for pod in pods.flat_map(|file| &file.objects) {
        for volume in object::pod_spec(pod).into_iter().flat_map(|spec| spec.items_at("volumes")) {
            let must_exist =
                matches!(volume.text_at(&["hostPath", "type"]), Some("File" | "Directory"));
            if let Some(node) = volume.at(&["hostPath", "path"]).filter(|_| must_exist)
                && let Some(path) = node.as_str().filter(|path| !will_have(path))
            {
                let message = format!(
                    "{} cannot start while this host lacks {}",
                    object::name(pod),
                    node.origin.shown(path)
                );
                found.push(
                    Diagnostic::warning(message)
                        .at(node.origin.place.clone())
                        .hint("create the path, or remove the volume with a patch"),
                );
            }
        }
    }
    Ok(found.map(|problem| problem.rule(rule::DOUBTFUL_HOST)))
}

/// Checks for what `--start` runs besides the kubelet: the runtime's unit.
fn check_start(preflight: &Preflight) -> Result<Diagnostics> {
    let (context, mut found) = (&preflight.plan.context, Diagnostics::default());
    let runtime = context.setting(known::CONTAINER_RUNTIME_UNIT).text()?.unwrap_or_default();
    if systemd::state(&runtime).is_some_and(|unit| !unit.exists) {
        let hint = "install the container runtime, or set CONTAINER_RUNTIME to the one that this machine has";
        found.push(Diagnostic::error(format!("this machine has no {runtime}")).hint(hint));
    }
    Ok(found.map(|problem| problem.rule(rule::MISSING_PROGRAM)))
}

/// Checks a unit that was made from a pod: its program and accounts must exist, and no static pod
/// may duplicate it. Unless `root` is the running machine, a missing program or account is only a
/// warning, because it may be added later.
fn check_unit(
    root: &Root,
    file: &RenderedFile,
    will_have: impl Fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let (name, mut found) = (&file.template.stem, Vec::new());
    let mut lacks = |rule, what: String, hint: &str| {
        let lack = Diagnostic::error(format!("{name} will run as a unit, but there is no {what}"))
            .rule(rule)
            .hint(hint);
        found.push(if root.is_live() { lack } else { lack.into_warning() });
    };
    if let Some(program) = file.program().filter(|it| !will_have(it)) {
        let hint = "build the bundle with `--binary NAME=PATH` for each program of a master";
        lacks(rule::MISSING_PROGRAM, program, hint);
    }
    for (key, id) in file.contents.lines().filter_map(|line| line.split_once('=')) {
        let (noun, table) = match key {
            "User" => ("user", "etc/passwd"),
            "Group" | "SupplementaryGroups" => ("group", "etc/group"),
            _ => continue,
        };
        let accounts = root.text(table).ok().flatten().unwrap_or_default();
        if id != "0" && accounts.lines().all(|line| line.split(':').nth(2) != Some(id)) {
            let hint = "unlike a pod, a unit needs the account; create it, or pass `--allow missing-account` if it is defined elsewhere, such as in LDAP";
            lacks(rule::MISSING_ACCOUNT, format!("{noun} {id} in /{table}"), hint);
        }
    }
    let pod = format!("{STATIC_POD_DIR}/{name}.yaml");
    if root.has(&pod) && !root.owns(&pod) {
        let duplicate =
            Diagnostic::warning(format!("/{pod} would run beside the unit {name}.service"));
        found.push(duplicate.hint("move the manifest out of the static pod folder"));
    }
    found
}
