//! Works out what a node runs from its static pod manifests and systemd units, whoever wrote them.
//! A transition compares the result before and after a write.

use std::collections::BTreeMap;

use super::process::Process;
use super::services;
use crate::catalog::Group;
use crate::diagnostic::Result;
use crate::format::yaml;
use crate::kube::{ObjectId, Schema, object};
use crate::model::Node;
use crate::render::{RenderedFile, STATIC_POD_DIR, Stored, first_document};
use crate::sys::fs::{self, Disk};

pub struct InstalledNode<'a> {
    pub disk: &'a dyn Disk,
    pub pods: Vec<StaticPod>,
    /// The processes that kubekiln's own files start come first.
    pub processes: Vec<Process>,
}

pub struct StaticPod {
    pub path: String,
    pub id: ObjectId,
    pub object: Node,
}

impl<'a> InstalledNode<'a> {
    /// Reads the node on `disk`. `rendered` lists files that are known to be on the disk, so they
    /// are not parsed again.
    pub fn read(disk: &'a dyn Disk, rendered: &[RenderedFile], schema: &Schema) -> Result<Self> {
        let pods = static_pods(disk, rendered, schema)?;
        let mut processes: Vec<_> = pods.iter().flat_map(Process::of_pod).collect();
        for mut process in services::processes(disk)? {
            let file = rendered.iter().find(|file| file.path == process.path);
            let spec = file.and_then(|file| object::pod_spec(file.pod.as_ref()?));
            let image = spec.and_then(|spec| object::containers(spec).next()?.text_at(&["image"]));
            process.image = image.map(str::to_owned);
            processes.push(process);
        }
        processes.sort_by_key(|process| !disk.owns(&process.path));
        Ok(Self { disk, pods, processes })
    }

    /// The value of one of the kubelet's options: its flag, or else the field in its configuration.
    pub fn kubelet_option(&self, flag: &str, field: &str) -> Option<String> {
        let line =
            self.processes.iter().find_map(|it| it.command_line(&["kubelet".into()], &[]))?;
        let value = |name| line.named(name).last().map(|it| it.value.unwrap_or("true"));
        value(flag).map(Into::into).or_else(|| {
            let config = self.disk.text(value("config")?.trim_start_matches('/')).ok()??;
            let value = first_document(config)?.get(field)?.clone();
            value.scalar_text().or_else(|| Some(yaml::flow(&value)))
        })
    }

    /// The pods that the kubelet runs. If two files define the same pod, the last file wins.
    pub fn running_pods(&self) -> BTreeMap<&ObjectId, &Node> {
        self.pods.iter().map(|pod| (&pod.id, &pod.object)).collect()
    }
}

/// Reads the static pods as the kubelet does: it takes the first document of every file whose name
/// does not start with a dot.
pub fn static_pods(
    disk: &dyn Disk,
    rendered: &[RenderedFile],
    schema: &Schema,
) -> Result<Vec<StaticPod>> {
    let mut pods = Vec::new();
    for path in disk.paths_in(STATIC_POD_DIR) {
        if path[STATIC_POD_DIR.len()..].starts_with("/.") {
            continue;
        }
        let object =
            match rendered.iter().find(|it| it.path == path && it.template.group == Group::Pod) {
                Some(file) => file.objects.first().cloned(),
                None => disk.read(&path)?.and_then(|bytes| {
                    let (name, path) = (format!("/{path}"), path.clone());
                    let stored =
                        Stored { name, path, bytes, mode: fs::PUBLIC, may_hold_secrets: false };
                    stored.parse(Some(true), schema).objects.first().cloned()
                }),
            };
        let object = object.filter(|object| object::kind(object) == "Pod");
        pods.extend(object.map(|object| StaticPod { path, id: ObjectId::of(&object), object }));
    }
    Ok(pods)
}
