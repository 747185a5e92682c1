//! Several boxes on one bridge with no route out, each laid out like Flatcar and run by systemd.

use std::process::{Child, Command};

use crate::common::*;
use crate::host::{NEWEST, TESTBED, is_boxed, rerun, tools, until};

/// A box shares the host's disk, so its kubelet must not delete images or evict pods when that disk
/// is nearly full.
pub const FOR_A_BOX: &str = "--set KUBELET_IMAGE_GC_THRESHOLD=100 \
    --set 'EVICTION_HARD=nodefs.available<0%,imagefs.available<0%'";

/// A box shares the host's conntrack table, and the kernel does not let it set that table's size.
pub const FOR_KUBE_PROXY_IN_A_BOX: &str = "--set KUBEPROXY_EXTRA_ARGS=--conntrack-max-per-core=0";

/// Runs the calling test again in a network of its own, and there runs `test`.
pub fn on_bridge(test: impl FnOnce(&Sandbox)) {
    if !is_boxed() {
        return rerun(NEWEST, Command::new("unshare").arg("--net"));
    }
    let sandbox = Sandbox::new();
    run(&sandbox, "ip link add lan up type bridge").ok();
    test(&sandbox);
}

pub fn run(sandbox: &Sandbox, script: &str) -> Outcome {
    Outcome::of(sandbox.command("bash").args(["-euo", "pipefail", "-c", script]), "")
}

/// Dropping it cuts its power.
pub struct Machine<'a> {
    sandbox: &'a Sandbox,
    name: &'a str,
    the_box: Child,
}

impl<'a> Machine<'a> {
    /// One that has been on before still has its disk.
    pub fn start(sandbox: &'a Sandbox, name: &'a str, address: &str) -> Self {
        _ = std::fs::remove_file(sandbox.path(&format!("{name}/pid")));
        let mut command = sandbox.command(format!("{TESTBED}/box"));
        command.args([name, &format!("{TESTBED}/flatcar")]).arg(tools(NEWEST));
        let the_box = command.env("BOX_NAME", name).env("BOX_IP", address).spawn().unwrap();
        let machine = Self { sandbox, name, the_box };
        until(|| run(sandbox, &format!("test -s {name}/pid")), || false).unwrap();
        machine.until(
            "test $(cat /proc/1/comm) = systemd; test -e /run/dev; systemctl is-active containerd",
        );
        machine
    }

    fn pid(&self) -> String {
        self.sandbox.read(&format!("{}/pid", self.name)).trim().into()
    }

    pub fn shell(&self, script: &str) -> Outcome {
        let pid = self.pid();
        let mut nsenter = self.sandbox.command("nsenter");
        nsenter.args(["--target", &pid, "--net", "--mount", "--uts", "--ipc", "--cgroup"]);
        nsenter.arg(format!("--pid=/proc/{pid}/ns/pid_for_children"));
        // Until the box has its own namespaces, these would be the caller's.
        let guard =
            format!("[ $(hostname) = {} ]; cd {}", self.name, self.sandbox.path("").display());
        nsenter.args(["bash", "-euo", "pipefail", "-c", &format!("{guard}\n{script}")]);
        nsenter
            .env("KUBECONFIG", "/etc/kubernetes/admin.conf")
            .env("HOME", self.sandbox.path(self.name));
        Outcome::of(&mut nsenter, "")
    }

    /// Boots it, and does what the boot says. Returns that.
    pub fn boot(&self, arguments: &str) -> String {
        let said = self.shell(&format!("kubekiln boot {arguments}")).warns(&[]);
        self.shell(said.rsplit_once("now run: ").unwrap().1).ok();
        said
    }

    pub fn await_ready(&self, node: &str, pods: &str) {
        self.until(&format!(
            "kubectl wait --for=condition=Ready node/{node} --timeout=1s
             for pod in {pods}; do kubectl -n kube-system wait --for=condition=Ready pod/$pod-{node} --timeout=1s; done"
        ));
    }

    /// Repeats a script until it succeeds, and returns its output.
    pub fn until(&self, script: &str) -> String {
        let logs = "systemctl list-units --failed; tail -n 15 /var/log/*.log /var/log/pods/*/*/*.log | cut -c -400";
        until(|| self.shell(script), || false)
            .unwrap_or_else(|last| panic!("{script}\n{last:?}\n{}", self.shell(logs).stdout))
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        _ = Command::new("kill").args(["-KILL", &self.pid()]).status();
        _ = self.the_box.wait();
    }
}
