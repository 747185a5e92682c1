//! Lists the processes of the running machine, from `/proc`.

use rustix::process::Pid;

pub struct RunningProcess {
    pub pid: Pid,
    /// The text of `/proc/PID/cgroup`. A container's cgroup is named after the container and its pod.
    pub cgroups: String,
}

/// Every process except this one.
pub fn processes() -> Vec<RunningProcess> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let process = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let cgroups = std::fs::read_to_string(entry.path().join("cgroup")).ok()?;
        (pid != rustix::process::getpid()).then_some(RunningProcess { pid, cgroups })
    };
    entries.filter_map(process).collect()
}

impl RunningProcess {
    /// The first word of the command line. `None` for a process that has exited.
    pub fn program(&self) -> Option<String> {
        let line = std::fs::read(format!("/proc/{}/cmdline", self.pid)).ok()?;
        let program = line.split(|byte| *byte == 0).next().filter(|it| !it.is_empty())?;
        Some(String::from_utf8_lossy(program).into_owned())
    }

    pub fn has_socket(&self, inode: &str) -> bool {
        let socket = format!("socket:[{inode}]");
        let mut files = std::fs::read_dir(format!("/proc/{}/fd", self.pid)).into_iter().flatten();
        files.any(|file| file.and_then(|it| it.path().read_link()).is_ok_and(|it| it == *socket))
    }
}
