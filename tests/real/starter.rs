//! Starts one real program on a rendered tree, inside a box, and sees whether it stays up.

use std::fs::File;
use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::common::*;

/// Lays the rendered tree `$0` over the box's files, for this one process. The kubelet gets no
/// static pods, etcd gets an empty data folder, and two pods have no mount of the keys.
const START: &str = r#"set -e
    mount -t overlay overlay -o "lowerdir=$0/etc/kubernetes:/etc/kubernetes" /etc/kubernetes
    mount --bind "$0/var/lib/kubelet" /var/lib/kubelet
    for folder in /etc/kubernetes/manifests /var/lib/etcd /var/lib/other; do mount -t tmpfs tmpfs $folder; done
    case $1 in kube-scheduler | kube-proxy) mount -t tmpfs tmpfs /etc/kubernetes/pki ;; esac
    cd "$0"; exec "$@""#;

pub struct Start {
    pub stays_up: bool,
    /// How long it took to come up, or to fail.
    pub time: Duration,
    /// The likeliest line of the log to name the cause of an exit.
    pub cause: String,
}

/// The command line that the tree `root` gives a program, and its liveness probe.
pub fn rendered(sandbox: &Sandbox, program: &str, root: &str) -> Option<(Vec<String>, Value)> {
    let read = |path: &str| std::fs::read_to_string(sandbox.path(&format!("{root}/{path}"))).ok();
    if program == "kubelet" {
        let unit = read("etc/systemd/system/kubelet.service")?.replace("\\\n", " ");
        let line = unit.lines().find_map(|line| line.strip_prefix("ExecStart="))?;
        let flags =
            line.split_whitespace().skip(1).map(|it| it.trim_matches('"').replace("%%", "%"));
        return Some(([program.into()].into_iter().chain(flags).collect(), Value::Null));
    }
    let pod = documents(&read(&format!("etc/kubernetes/manifests/{program}.yaml"))?).remove(0);
    let words = command_of(&pod).into_iter().map(|it| it.replace("$(NODE_NAME)", "master-1"));
    Some((words.collect(), pod["spec"]["containers"][0]["livenessProbe"].clone()))
}

/// Whether the log shows that the program has gone through its whole start, which may end well
/// after it first answers its probe.
fn has_started(program: &str, log: &str) -> bool {
    match program {
        "etcd" => log.contains("ready to serve client requests"),
        "kube-controller-manager" => log.matches("Caches are synced").count() > 10,
        "kube-scheduler" => log.contains("acquired lease"),
        "kube-proxy" => log.contains("SyncProxyRules complete"),
        "kubelet" => log.contains("Starting Kubelet Plugin Manager"),
        _ => true,
    }
}

fn passes(sandbox: &Sandbox, probe: &Value) -> bool {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    if let Some(port) = probe["tcpSocket"]["port"].as_u64() {
        return std::net::TcpStream::connect((text(&probe["tcpSocket"]["host"]), port as u16))
            .is_ok();
    }
    let Some(port) = probe["httpGet"]["port"].as_u64() else { return true };
    let [scheme, host, path] = ["scheme", "host", "path"].map(|it| text(&probe["httpGet"][it]));
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let mut curl = sandbox.command("curl");
    curl.args(["-gksf", "--noproxy", "*", "-m", "5", &format!("{scheme}://{host}:{port}{path}")]);
    curl.output().unwrap().status.success()
}

/// A program stays up if it passes its liveness probe within `patience`, and still runs `grace`
/// after it has started.
pub fn start(
    sandbox: &Sandbox,
    program: &str,
    root: &str,
    patience: Duration,
    grace: Duration,
) -> Start {
    let (command, probe) = rendered(sandbox, program, root).unwrap();
    let log_path = sandbox.path(&format!("{root}/log"));
    let log = File::create(&log_path).unwrap();
    let mut unshare = sandbox.command("unshare");
    unshare.args(["--mount", "bash", "-c", START]).arg(sandbox.path(root)).args(command);
    let mut child = unshare.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let read_log = || String::from_utf8_lossy(&std::fs::read(&log_path).unwrap()).into_owned();

    let (began, mut is_live) = (Instant::now(), false);
    while runs_on(&mut child, Duration::from_millis(300)) && began.elapsed() < patience {
        is_live = is_live || passes(sandbox, &probe);
        if is_live && has_started(program, &read_log()) {
            break;
        }
    }
    let time = began.elapsed();
    let is_running = runs_on(&mut child, if is_live { grace } else { Duration::ZERO });
    _ = child.kill();
    child.wait().unwrap();
    let cause = if is_running { "its liveness probe fails".into() } else { cause_in(&read_log()) };
    Start { stays_up: is_running && is_live, time, cause }
}

/// Whether the process still runs after `time`. Returns as soon as it has exited.
fn runs_on(child: &mut Child, time: Duration) -> bool {
    let end = Instant::now() + time;
    while child.try_wait().unwrap().is_none() {
        if Instant::now() >= end {
            return true;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    false
}

fn cause_in(log: &str) -> String {
    let is_fatal = |line: &&str| {
        let is_klog = line.starts_with('F') && line[1..].starts_with(char::is_numeric);
        let starts = ["panic:", "Error:", "error", "invalid ", "fatal error"];
        is_klog
            || starts.iter().any(|it| line.starts_with(it))
            || ["command failed", "\"fatal\"", "\"panic\"", " C | "]
                .iter()
                .any(|it| line.contains(it))
    };
    let line = log.lines().find(is_fatal).or(log.lines().rfind(|it| !it.trim().is_empty()));
    let line = line.unwrap_or_default();
    format!("{:.300}", line.split_once("] ").map_or(line, |it| it.1))
}
