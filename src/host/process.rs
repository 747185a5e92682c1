//! Describes a program that a node runs, in the same form for a static pod's container and a
//! systemd service. A transition reads flags and paths from it.

use std::path::{Path, PathBuf};

use super::installed::StaticPod;
use crate::kube::command_line::{CommandLine, ProgramCall, expand_variables};
use crate::kube::mounts::{Volumes, clean};
use crate::kube::object;
use crate::model::Node;

#[derive(Default)]
pub struct Process {
    /// The name of the pod, or of the unit without `.service`.
    pub component: String,
    /// The name of the container. For a unit, this is the same as `component`.
    pub name: String,
    /// The path of the manifest or unit that starts the process.
    pub path: String,
    pub image: Option<String>,
    /// The command and its arguments, with variables expanded.
    pub words: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub working_folder: PathBuf,
    /// Each mount point inside the process, with the host path behind it if there is one.
    pub mounts: Vec<(PathBuf, Option<PathBuf>)>,
    /// For a unit that was made from a pod, the URL of the pod's probe.
    pub probe: Option<String>,
}

impl Process {
    pub(super) fn of_pod(pod: &StaticPod) -> Vec<Self> {
        let Some(spec) = object::pod_spec(&pod.object) else { return Vec::new() };
        let volumes = Volumes::of(spec);
        let of_container = |container: &Node| {
            let text = |field| container.text_at(&[field]).map(str::to_owned);
            let mut process = Self {
                component: pod.id.name.clone(),
                name: text("name").unwrap_or_default(),
                path: pod.path.clone(),
                image: text("image"),
                working_folder: text("workingDir").unwrap_or_default().into(),
                ..Self::default()
            };
            for variable in container.items_at("env") {
                if let Some((name, value)) = variable.text_at(&["name"]).zip(variable.get("value"))
                {
                    process.variables.push((name.to_owned(), process.expanded(value)));
                }
            }
            for mount in volumes.mounts(container) {
                let source = mount.source(|it| process.expanded(it));
                process.mounts.push((mount.path, source));
            }
            process.words =
                object::command_line(container).map(|it| process.expanded(it)).collect();
            process
        };
        spec.items_at("containers").iter().map(of_container).collect()
    }

    fn expanded(&self, word: &Node) -> String {
        expand_variables(&word.scalar_text().unwrap_or_default(), |name| self.variable(name))
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// Returns the command line if this process runs one of `programs`. A container that is named
    /// after a program also counts, because its entrypoint or a start script may run the program.
    pub fn command_line(
        &self,
        programs: &[String],
        wrappers: &[String],
    ) -> Option<CommandLine<'_>> {
        let words: Vec<_> = self.words.iter().map(String::as_str).collect();
        let calls = ProgramCall::find_all(&words, wrappers);
        // Take the last call, because a script may query the program's version before starting it.
        match calls.iter().rfind(|call| programs.iter().any(|it| it == call.program())) {
            Some(call) => {
                Some(CommandLine::parse(&Vec::from_iter(call.words.iter().map(|it| it.1))))
            }
            None => programs.contains(&self.name).then(|| CommandLine::parse(&words)),
        }
    }

    /// Translates a path inside the process to a host path. Returns `None` if no host path backs
    /// it.
    pub fn on_host(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let path = clean(self.working_folder.join(path));
        let containing = self.mounts.iter().filter(|(inside, _)| path.starts_with(inside));
        let (inside, host) = containing.max_by_key(|(inside, _)| inside.as_os_str().len())?;
        Some(clean(host.as_ref()?.join(path.strip_prefix(inside).ok()?)))
    }
}
