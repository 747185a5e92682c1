//! One program that a node runs, described alike whether a static pod or a unit starts it.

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
    /// The name of the container; for a unit, that of the component.
    pub name: String,
    /// The file that starts it.
    pub path: String,
    pub image: Option<String>,
    /// With their variables filled in.
    pub words: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub working_folder: PathBuf,
    /// Each path that the process sees, and the host's path behind it if there is one.
    pub mounts: Vec<(PathBuf, Option<PathBuf>)>,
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

    /// The command line of one of the `programs`, if this process runs one. A container of the
    /// program's name counts too, since its image or a start script may name the program.
    pub fn command_line(
        &self,
        programs: &[String],
        wrappers: &[String],
    ) -> Option<CommandLine<'_>> {
        let words: Vec<_> = self.words.iter().map(String::as_str).collect();
        let calls = ProgramCall::find_all(&words, wrappers);
        // A script may ask the program for its version before it starts it.
        match calls.iter().rfind(|call| programs.iter().any(|it| it == call.program())) {
            Some(call) => {
                Some(CommandLine::parse(&Vec::from_iter(call.words.iter().map(|it| it.1))))
            }
            None => programs.contains(&self.name).then(|| CommandLine::parse(&words)),
        }
    }

    /// The host's path behind one that the process names. None if it is not on the host.
    pub fn on_host(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let path = clean(self.working_folder.join(path));
        let holders = self.mounts.iter().filter(|(inside, _)| path.starts_with(inside));
        let (inside, host) = holders.max_by_key(|(inside, _)| inside.as_os_str().len())?;
        Some(clean(host.as_ref()?.join(path.strip_prefix(inside).ok()?)))
    }
}
