//! Converts a finished static pod into a systemd unit, for templates whose `unit_when` condition is
//! true. This way a component's flags are written only once, in the pod template.

use std::path::Path;

use super::RenderedFile;
use crate::diagnostic::{Diagnostic, Result};
use crate::format::unit;
use crate::kube::command_line::expand_variables;
use crate::kube::mounts::Volumes;
use crate::kube::{object, probe, quantity};
use crate::model::{Node, Reads};
use crate::settings::{NodeContext, known};
use crate::sys::fs::PUBLIC;
use crate::template::{unit_setting, unit_word};

/// Returns the pod's unit, and a drop-in that adds the unit to the kubelet's `Wants=`.
pub fn from_pod(mut file: RenderedFile, context: &NodeContext) -> Result<Vec<RenderedFile>> {
    let Some(pod) = file.objects.pop() else { return Ok(Vec::new()) };
    let (name, folder) = (file.template.stem.clone(), unit::FOLDERS[0]);
    let programs = context.setting(known::KUBE_BIN_DIR).text()?.unwrap_or_default();
    file.path = format!("{folder}/{name}.service");
    file.contents = Service::of(&pod)?.text(&name, &file.path, &programs)?.into();
    let drop_in = RenderedFile {
        path: format!("{folder}/kubelet.service.d/{name}.conf"),
        contents: format!("[Unit]\nWants={name}.service\n").into(),
        mode: PUBLIC,
        is_hardened: false,
        secrets: Reads::default(),
        ..file.clone()
    };
    pod.walk(&mut |node| file.origin.reads = file.origin.reads.union(&node.origin.reads));
    Ok(vec![RenderedFile { pod: Some(pod), ..file }, drop_in])
}

struct Service<'a> {
    spec: &'a Node,
    container: &'a Node,
    /// The container's environment: each variable's name, expanded value and value node.
    variables: Vec<(&'a str, String, &'a Node)>,
}

impl<'a> Service<'a> {
    fn of(pod: &'a Node) -> Result<Self> {
        let spec = object::pod_spec(pod).unwrap_or(pod);
        let container = match Vec::from_iter(object::containers(spec))[..] {
            [only] if !only.items_at("command").is_empty() => only,
            [.., _, last] => return refuse(last, "a second container"),
            _ => return refuse(spec, "a container that has no `command`"),
        };
        if let Some(volume) =
            spec.items_at("volumes").iter().find(|it| it.get("hostPath").is_none())
        {
            return refuse(volume, "a volume that is not a hostPath");
        }
        let mut service = Self { spec, container, variables: Vec::new() };
        for variable in container.items_at("env") {
            if let Some(source) = variable.get("valueFrom") {
                return refuse(source, "a variable with `valueFrom`");
            }
            let value = variable.get("value").unwrap_or(variable);
            let name = variable.text_at(&["name"]).unwrap_or_default();
            service.variables.push((name, service.expanded(value), value));
        }
        Ok(service)
    }

    fn text(&self, name: &str, path: &str, programs: &str) -> Result<String> {
        let Self { spec, container, .. } = *self;
        let mounts = Volumes::of(spec).mounts(container);
        let mut folders = vec![escaped(unit_setting, programs, container)?];
        let mut lines = Vec::new();
        for volume in spec.items_at("volumes") {
            if volume.text_at(&["hostPath", "type"]) == Some("DirectoryOrCreate") {
                let folder = volume.text_at(&["hostPath", "path"]).unwrap_or_default();
                folders.push(escaped(unit_setting, folder, volume)?);
                lines.push(format!(
                    "ExecStartPre=+mkdir -p {}",
                    escaped(unit_word, folder, volume)?
                ));
            }
        }
        for mount in &mounts {
            let Some(source) = mount.source(|it| self.expanded(it)).filter(|it| *it != mount.path)
            else {
                continue;
            };
            let key = if mount.node.is_true_at(&["readOnly"]) {
                "BindReadOnlyPaths"
            } else {
                "BindPaths"
            };
            let [source, target] = [&source, &mount.path].map(|it| it.to_string_lossy());
            if format!("{source}{target}").contains([' ', ':', '"', '\'', '\\']) {
                return refuse(
                    mount.node,
                    "a mount with a space, a colon, a quote or a backslash in its path",
                );
            }
            lines.push(format!(
                "{key}={}",
                escaped(unit_setting, &format!("{source}:{target}"), mount.node)?
            ));
        }
        for (name, value, node) in &self.variables {
            // systemd expands variables only in commands, so `$` must not be doubled here.
            let word = escaped(unit_word, &format!("{name}={value}"), node)?;
            lines.push(format!("Environment={}", word.replace("$$", "$")));
        }
        lines.extend(self.confinement());
        if let Some(url) = probe::url(spec, container, "localhost") {
            lines.push(format!("{}={}", unit::PROBE_KEY, escaped(unit_word, &url, container)?));
        }
        let words = object::command_line(container);
        let word = |(index, node): (usize, &Node)| match (index, self.expanded(node)) {
            (0, program) => {
                escaped(unit_word, &Path::new(programs).join(program).to_string_lossy(), node)
            }
            (_, text) if text.is_empty() => Ok("\"\"".into()),
            (_, text) => escaped(unit_word, &text, node),
        };
        let command = words.enumerate().map(word).collect::<Result<Vec<_>>>()?.join(" \\\n  ");
        let (folders, lines) = (folders.join(" "), lines.join("\n"));
        Ok(format!(
            "[Unit]
Description=Kubernetes {name}
Wants=network-online.target
After=network-online.target kubekiln.service
RequiresMountsFor={folders}
# The boot that has just run may have removed it.
ConditionPathExists=/{path}
StartLimitIntervalSec=0

[Service]
{lines}
ExecStart={command}
Restart=always
RestartSec=5
"
        ))
    }

    /// The unit settings for the pod's user, groups, capabilities and resource limits.
    fn confinement(&self) -> Vec<String> {
        let security = |field| {
            let of = |owner: &'a Node| owner.at(&["securityContext", field]);
            of(self.container).or(of(self.spec))
        };
        let id = |key, field| Some(format!("{key}={}", security(field)?.as_integer()?));
        let groups = security("supplementalGroups").into_iter().flat_map(Node::items);
        let groups =
            groups.filter_map(|it| Some(format!("SupplementaryGroups={}", it.as_integer()?)));
        let memory = self.container.at(&["resources", "limits", "memory"]);
        let memory = memory.and_then(|limit| quantity::amount(&limit.scalar_text()?));
        let kept = security("capabilities").into_iter().flat_map(|it| it.items_at("add"));
        let kept = kept
            .filter_map(Node::as_str)
            .filter(|it| it.chars().all(|it| it.is_ascii_uppercase() || it == '_'));
        let user = id("User", "runAsUser");
        let granted =
            kept.filter(|_| user.is_some()).map(|it| format!("AmbientCapabilities=CAP_{it}"));
        let granted: Vec<_> = granted.collect();
        [
            user,
            id("Group", "runAsGroup"),
            memory.map(|it| format!("MemoryMax={}", it / 1_000_000_000)),
        ]
        .into_iter()
        .flatten()
        .chain(groups)
        .chain(granted)
        // The values that a container runtime and the kubelet would set for a critical pod.
        .chain(["LimitNOFILE=1048576", "OOMScoreAdjust=-997"].map(str::to_owned))
        .collect()
    }

    /// The node's text, with `$(NAME)` references expanded as the kubelet would expand them.
    fn expanded(&self, node: &Node) -> String {
        expand_variables(&node.scalar_text().unwrap_or_default(), |name| {
            Some(self.variables.iter().rfind(|(own, ..)| *own == name)?.1.as_str())
        })
    }
}

fn escaped(
    escape: fn(&str) -> Result<String, &'static str>,
    text: &str,
    node: &Node,
) -> Result<String> {
    escape(text).map_err(|cause| {
        let unfit = Diagnostic::error(format!("a value cannot be written to a unit: {cause}"));
        unfit.at(node.origin.place.clone()).hint("change the value").into()
    })
}

fn refuse<T>(node: &Node, what: &str) -> Result<T> {
    Diagnostic::error(format!("a pod with {what} cannot become a systemd unit"))
        .at(node.origin.place.clone())
        .hint("remove that from the pod, or keep running it as a static pod")
        .into()
}
