//! Finds the kubelet's containers on the running machine, reads their logs, and stops them.
//!
//! This works with every runtime, and while the API server is down. The kubelet links each
//! container's log into one folder, under a name that ends in the container's id, and the runtime
//! names the container's cgroup after that id.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::mount::{UnmountFlags, unmount};
use rustix::process::{Signal, kill_process};

use super::procfs::{self, RunningProcess};
use crate::diagnostic::{Diagnostic, Diagnostics};

const LOG_LINKS: &str = "/var/log/containers";
/// The kubelet has a folder here for each pod, named by the pod's UID.
const PODS: &str = "/var/lib/kubelet/pods";
/// How long a pod's processes may take to exit before they are killed.
const GRACE: Duration = Duration::from_secs(10);

/// One run of a pod's container. A restart makes a new container.
pub struct Container {
    /// `POD_NAMESPACE_CONTAINER`.
    name: String,
    pub id: String,
    pub log: PathBuf,
    pub is_running: bool,
}

/// The containers that the kubelet has started and not yet removed, oldest first.
pub struct Containers(Vec<Container>);

impl Containers {
    pub fn read() -> Self {
        let processes = procfs::processes();
        let container = |entry: std::fs::DirEntry| {
            let file_name = entry.file_name();
            let (name, id) = file_name.to_str()?.strip_suffix(".log")?.rsplit_once('-')?;
            // CRI-O's monitor has a cgroup with the container's id too.
            let is_inside =
                |it: &RunningProcess| it.cgroups.contains(id) && !it.cgroups.contains("conmon");
            let is_running = processes.iter().any(is_inside);
            let container =
                Container { name: name.into(), id: id.into(), log: entry.path(), is_running };
            Some((entry.metadata().ok()?.modified().ok()?, container))
        };
        let entries = std::fs::read_dir(LOG_LINKS).into_iter().flatten().flatten();
        let mut all = Vec::from_iter(entries.filter_map(container));
        all.sort_by_key(|(started, container)| (container.is_running, *started));
        Self(all.into_iter().map(|(_, container)| container).collect())
    }

    /// The running container of that name, or else the one that ran last.
    pub fn latest(&self, pod: &str, namespace: &str, container: &str) -> Option<&Container> {
        let name = format!("{pod}_{namespace}_{container}");
        self.0.iter().rfind(|it| it.name == name)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|it| it.id.as_str())
    }
}

/// The last `count` lines of a container's log, without the runtime's time stamps. A container that
/// keeps exiting may only just have restarted, so a short log is preceded by that of the run before.
pub fn end_of_log(log: &Path, count: usize) -> Vec<String> {
    let lines = last_lines(log, count);
    // The link leads to `RESTARTS.log`, in a folder with the logs of the container's earlier runs.
    let earlier = || {
        let log = log.read_link().ok()?;
        let restarts: u32 = log.file_stem()?.to_str()?.parse().ok()?;
        Some(log.with_file_name(format!("{}.log", restarts.checked_sub(1)?)))
    };
    let earlier = earlier().map(|earlier| last_lines(&earlier, count - lines.len()));
    [earlier.unwrap_or_default(), lines].concat()
}

fn last_lines(log: &Path, count: usize) -> Vec<String> {
    const MAX_BYTES: u64 = 64 << 10;
    let read = || -> std::io::Result<(u64, Vec<u8>)> {
        let (mut file, mut bytes) = (File::open(log)?, Vec::new());
        let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_BYTES)))?;
        file.take(MAX_BYTES).read_to_end(&mut bytes).map(|_| (start, bytes))
    };
    let (start, bytes) = read().unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let messages = text.lines().skip(usize::from(start > 0)).map(message_of);
    // After a bad flag, a program prints its usage, whose indented lines would crowd out the error.
    let is_useful = |message: &String| !message.trim().is_empty() && !message.starts_with("  ");
    let messages = Vec::from_iter(messages.filter(is_useful));
    messages[messages.len().saturating_sub(count)..].to_vec()
}

/// The program's own text in a line of a log. The line is `TIME STREAM TAG TEXT`, or JSON from Docker.
fn message_of(line: &str) -> String {
    match serde_json::from_str::<serde_json::Value>(line) {
        Ok(json) => json["log"].as_str().unwrap_or_default().trim_end().into(),
        Err(_) => line.splitn(4, ' ').nth(3).unwrap_or_default().into(),
    }
}

/// Ends the processes of the kubelet's pods, and unmounts the pods' volumes. The kubelet must not be
/// running. Returns an error for whatever is left.
pub fn stop_pods() -> Diagnostics {
    let folders = std::fs::read_dir(PODS).into_iter().flatten().flatten();
    let uids = Vec::from_iter(folders.filter_map(|it| it.file_name().into_string().ok()));
    // systemd's cgroup driver writes the dashes of a UID as underscores.
    let cgroups = uids.iter().flat_map(|uid| [uid.clone(), uid.replace('-', "_")]);
    let cgroups = Vec::from_iter(cgroups.map(|uid| format!("pod{uid}")));
    let in_pods = || {
        let is_in_pod = |it: &RunningProcess| cgroups.iter().any(|pod| it.cgroups.contains(pod));
        Vec::from_iter(
            procfs::processes().into_iter().filter(is_in_pod).filter(|it| it.program().is_some()),
        )
    };
    for signal in [Signal::TERM, Signal::KILL] {
        in_pods().iter().for_each(|process| _ = kill_process(process.pid, signal));
        let deadline = Instant::now() + GRACE;
        while !in_pods().is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(200));
        }
    }
    let mut left = Diagnostics::from_iter(in_pods().iter().map(|process| {
        Diagnostic::error(format!("the process {} of a pod does not exit", process.pid))
            .hint("restart the machine")
    }));
    let mounts = std::fs::read_to_string("/proc/self/mounts").unwrap_or_default();
    let points = mounts.lines().rev().filter_map(|line| line.split(' ').nth(1));
    for point in points.filter(|it| Path::new(it).starts_with(PODS) && *it != PODS) {
        if let Err(error) = unmount(point, UnmountFlags::DETACH) {
            left.push(Diagnostic::io("unmount", Path::new(point), &error.into()));
        }
    }
    left
}

#[cfg(test)]
#[test]
fn a_log_is_read_in_the_formats_of_cri_and_docker() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let lines = "2026-01-01T00:00:00Z stdout F first\n2026-01-01T00:00:01Z stderr F a b\n\
                 2026-01-01T00:00:02Z stderr F \n{\"log\":\"c d\\n\",\"stream\":\"stderr\"}\n";
    std::fs::write(&log, lines).unwrap();
    assert_eq!(end_of_log(log.path(), 2), ["a b", "c d"]);
}

#[cfg(test)]
#[test]
fn the_cause_of_a_crash_shows_despite_a_restart_and_a_usage_text() {
    let folder = tempfile::tempdir().unwrap();
    let [previous, latest, link] = ["1.log", "2.log", "link.log"].map(|it| folder.path().join(it));
    let usage = "2026-01-01T00:00:01Z stdout F       --flag string\n".repeat(20);
    std::fs::write(previous, format!("2026-01-01T00:00:00Z stderr F crashed\n{usage}")).unwrap();
    std::os::unix::fs::symlink(&latest, &link).unwrap();
    std::fs::write(&latest, "").unwrap();
    assert_eq!(end_of_log(&link, 5), ["crashed"]);
    std::fs::write(&latest, "2026-01-01T00:00:10Z stderr F starting\n").unwrap();
    assert_eq!(end_of_log(&link, 5), ["crashed", "starting"]);
    assert_eq!(end_of_log(&link, 1), ["starting"]);
}
