//! Checks pods, systemd units and the kubelet's configuration against the host: read-only and
//! noexec filesystems, CA symlinks, SELinux and missing mounts. The host is known only through the
//! distro's facts.

use std::path::{Path, PathBuf};

use super::command::ContainerCommand;
use super::finding::{finding, shown};
use super::{Check, Pod};
use crate::catalog::{FileFormat, FlagRole};
use crate::diagnostic::rule;
use crate::kube::mounts::{Mount, clean, holder, on_host};
use crate::kube::object;
use crate::model::{Node, Value};
use crate::render::RenderedFile;
use crate::settings::known;
use crate::template::TextFormat;

impl Check<'_> {
    pub(super) fn host(&self, pod: &Pod) {
        pod.spec.items_at("volumes").iter().for_each(|volume| self.read_only(volume));
        for container in object::containers(pod.spec) {
            let mounts = pod.volumes.mounts(container);
            self.ca_links(&mounts);
            self.selinux(pod, container, &mounts);
            if let Some(program) = container.items_at("command").first()
                && let Some(path) = program.as_str().filter(|path| path.starts_with('/'))
            {
                self.noexec(program, on_host(&mounts, &clean(path)), false);
            }
            if let Some(command) = pod.command_of(container) {
                self.files_of_flags(command, &mounts);
            }
        }
    }

    pub(super) fn kubelet_host(&self, config: &Node) {
        let Some(folder) = config.get("volumePluginDir") else { return };
        self.noexec(folder, folder.as_str().map(clean), true);
    }

    /// Reports systemd units that run a program from a noexec filesystem.
    pub(super) fn units(&self, files: &[RenderedFile]) {
        self.subject.take();
        // Skip kubekiln itself: it is already running.
        let running = self.context.setting(known::KUBEKILN_PATH).text().ok().flatten();
        let is_unit = |file: &&RenderedFile| {
            FileFormat::of_destination(&file.path) == FileFormat::Text(TextFormat::Unit)
        };
        for file in files.iter().filter(is_unit) {
            let mut node = Node { value: Value::Null, origin: file.origin.clone() };
            node.origin.secret |= !file.secrets.is_empty();
            let commands =
                file.contents.lines().filter_map(|line| line.strip_prefix("Exec")?.split_once('='));
            for (_, command) in commands {
                let program = command
                    .trim_start_matches([' ', '"', '-', '@', '+', '!', ':'])
                    .split([' ', '"'])
                    .next();
                let program = program
                    .filter(|path| path.starts_with('/') && Some(*path) != running.as_deref());
                self.noexec(&node, program.map(clean), false);
            }
        }
    }

    /// Reports a hostPath that may have to be created on a read-only filesystem.
    fn read_only(&self, volume: &Node) {
        let Some(node) = volume.at(&["hostPath", "path"]) else { return };
        let kind = volume.text_at(&["hostPath", "type"]).unwrap_or_default();
        let may_create = kind.is_empty() || kind.ends_with("OrCreate");
        let Some(written) = node.as_str().filter(|path| may_create && path.starts_with('/')) else {
            return;
        };
        let distro = self.context.distro;
        let path = self.resolve_usr_links(clean(written));
        let is_read_only = distro.is_set("read_only_usr")
            && (distro.is_set("read_only_root") || path.starts_with("/usr"))
            && !distro.texts("writable_dirs").any(|folder| path.starts_with(folder));
        let mut known = ["shipped_paths", "ca_dirs", "writable_dirs"]
            .into_iter()
            .flat_map(|fact| distro.texts(fact));
        if !is_read_only || known.any(|known| Path::new(known).starts_with(&path)) {
            return;
        }
        let shipped_trees =
            distro.texts("shipped_paths").filter_map(|folder| folder.strip_suffix("/*"));
        let is_likely_there =
            shipped_trees.chain(distro.texts("ca_dirs")).any(|folder| path.starts_with(folder));
        if is_likely_there && kind.is_empty() {
            return;
        }
        let name = volume.get("name").filter(|name| !name.origin.secret).and_then(Node::as_str);
        let (name, written) = (name.unwrap_or("here"), shown(node, written));
        let message = format!(
            "the volume {name} needs {written} created, but this distro keeps that filesystem read-only"
        );
        let hint = "choose a folder under /var, or set `type: Directory` or `File` if the path already exists";
        // The catalog of an old bundle has no `shipped_paths`, so the path may exist after all.
        let is_uncertain = is_likely_there || !distro.facts.contains_key("shipped_paths");
        self.add(
            finding(rule::READ_ONLY_HOST_PATH, node, message).hint(hint).warning_if(is_uncertain),
        );
    }

    /// Resolves the distro's symlinks into `/usr`, so that `/lib/modules` becomes
    /// `/usr/lib/modules`.
    fn resolve_usr_links(&self, path: PathBuf) -> PathBuf {
        let is_link =
            self.context.distro.texts("links_into_usr").any(|link| path.starts_with(link));
        if is_link { clean(format!("/usr{}", path.display())) } else { path }
    }

    /// Reports a host path on a noexec filesystem. For a folder of volume drivers this is only a
    /// warning, because the node may use no drivers.
    fn noexec(&self, node: &Node, path: Option<PathBuf>, is_for_drivers: bool) {
        let Some(path) = path else { return };
        let is_under =
            |fact| self.context.distro.texts(fact).any(|folder| path.starts_with(folder));
        if is_under("noexec_dirs") && !is_under("executable_dirs") {
            let folders =
                self.context.distro.texts("executable_dirs").collect::<Vec<_>>().join(", ");
            let path = shown(node, &path.to_string_lossy());
            let message = format!("nothing can run from {path}, which this distro mounts noexec");
            let hint = format!("programs can run from {folders}");
            self.add(
                finding(rule::NOEXEC_PATH, node, message).hint(hint).warning_if(is_for_drivers),
            );
        }
    }

    /// Reports a mount of the CA folder whose symlinks point into a folder that is not mounted.
    fn ca_links(&self, mounts: &[Mount]) {
        for (folder, target) in self.context.distro.text_pairs("ca_links") {
            // The links may be relative, so they also resolve if both folders are mounted under the
            // same prefix, such as /host.
            let resolves = |mount: &Mount| {
                let host =
                    mount.host_path.as_deref().map(Path::to_string_lossy).unwrap_or_default();
                let inside = mount.path.to_string_lossy();
                let prefix = inside.strip_suffix(&*host).unwrap_or_default();
                let is_at = |prefix| {
                    on_host(mounts, &clean(format!("{prefix}{target}"))) == Some(target.into())
                };
                is_at("") || is_at(prefix)
            };
            // Skip a mount of all of /etc, whose purpose is not the CA certificates.
            let is_ca_mount = |mount: &&Mount| {
                mount.host_path.as_ref().is_some_and(|path| {
                    Path::new(folder).starts_with(path) && path.components().count() > 2
                })
            };
            if let Some(mount) = mounts.iter().find(is_ca_mount).filter(|mount| !resolves(mount)) {
                let message = format!(
                    "on this distro the certificates in {folder} are links into {target}, which is not mounted"
                );
                let hint = format!(
                    "mount the host's {target} at that same path too, or the pod trusts no CA"
                );
                self.add(
                    finding(rule::DANGLING_CA_LINKS, mount.node, message).about(target).hint(hint),
                );
            }
        }
    }

    /// Reports a confined container that mounts a hostPath under SELinux. This is only a warning,
    /// because labelling depends on the runtime's configuration and not on the distro.
    fn selinux(&self, pod: &Pod, container: &Node, mounts: &[Mount]) {
        const TYPE: &[&str] = &["securityContext", "seLinuxOptions", "type"];
        let is_unconfined = container.is_true_at(&["securityContext", "privileged"])
            || container
                .text_at(TYPE)
                .or(pod.spec.text_at(TYPE))
                .is_some_and(|it| it != "container_t");
        let mount = mounts.iter().find(|mount| mount.host_path.is_some());
        if let Some(mount) =
            mount.filter(|_| self.context.distro.is_set("selinux") && !is_unconfined)
        {
            let message = "SELinux is enforcing on this distro, and denies a confined container access to the host's files";
            let hint = "set `securityContext.seLinuxOptions.type: spc_t`, or label the files container_file_t";
            self.add(
                finding(rule::SELINUX_HOST_PATH, mount.node, message).about("spc_t").hint(hint),
            );
        }
    }

    /// Reports paths in flags that are not mounted, or whose mount is read-only or noexec when the
    /// program needs to write or run them.
    fn files_of_flags(&self, command: &ContainerCommand, mounts: &[Mount]) {
        for role in [FlagRole::Reads, FlagRole::Writes, FlagRole::Runs] {
            for (flag, value) in command.values(role) {
                let path = clean(value.text);
                let mount = holder(mounts, &path);
                let is_there = (role == FlagRole::Reads && mount.is_some())
                    || self.notes.in_containers.iter().any(|known| path.starts_with(known));
                if !value.text.starts_with('/') || flag.details.is_none() || is_there {
                    continue;
                }
                let (problem, is_fatal) = match (mount, role) {
                    (Some(mount), FlagRole::Writes) if mount.node.is_true_at(&["readOnly"]) => {
                        ("is mounted read-only", true)
                    }
                    (Some(_), FlagRole::Runs) => {
                        self.noexec(value.node, on_host(mounts, &path), true);
                        continue;
                    }
                    (Some(_), _) => continue,
                    (None, FlagRole::Writes) => (
                        "no mount provides",
                        command
                            .container
                            .is_true_at(&["securityContext", "readOnlyRootFilesystem"]),
                    ),
                    (None, _) => ("no mount provides", role == FlagRole::Reads),
                };
                let message = format!(
                    "--{} needs {}, which {problem}",
                    flag.name,
                    shown(value.node, value.text)
                );
                self.add(
                    finding(rule::UNMOUNTED_FILE, value.node, message)
                        .about(value.text)
                        .warning_if(!is_fatal)
                        .hint("give the pod a hostPath volume and a volumeMount for it, or move it under an existing mount"),
                );
            }
        }
    }
}
