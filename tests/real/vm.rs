//! A stock Debian 13 in User-mode Linux, on the same bridge as the boxes.

use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::common::*;
use crate::host::TESTBED;
use crate::machine::run;

/// The VM has one core, which it shares with other tests.
const PATIENCE: Duration = Duration::from_secs(1000);
const DIAGNOSIS: &str = "tail -n 40 /var/log/cloud-init-output.log; /var/lib/toolbox/kubekiln status
    kubectl get pods -A -o wide; journalctl -b -u 'kubekiln*' -n 30; tail -n 8 /var/log/containers/*";

/// The folder of the VM's disk and kernel. The first call builds them, and needs the network.
pub fn image() -> PathBuf {
    Outcome::of(&mut Command::new(format!("{TESTBED}/vm-image")), "").ok().trim().into()
}

/// Repeats an attempt until it succeeds, and returns its output.
#[track_caller]
pub fn repeat(attempt: impl Fn() -> Outcome) -> String {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            outcome if outcome.code == Some(0) => return outcome.stdout,
            outcome => assert!(Instant::now() < deadline, "{outcome:?}"),
        }
        std::thread::sleep(Duration::from_secs(2));
    }
}

/// Dropping the VM cuts its power.
pub struct Vm<'a> {
    sandbox: &'a Sandbox,
    name: &'a str,
    number: u8,
    kernel: Child,
    /// The last line of the console that a test has waited for.
    console_line: Mutex<usize>,
    last_step: Mutex<Instant>,
}

impl<'a> Vm<'a> {
    /// Starts a new machine at 192.0.2.NUMBER, whose disk also has the tree under `NAME/files`.
    pub fn start(sandbox: &'a Sandbox, name: &'a str, number: u8, user_data: &str) -> Self {
        run(sandbox, "ip link set lo up; ip addr replace 192.0.2.1/24 dev lan").ok();
        let mut command = sandbox.command(format!("{TESTBED}/vm"));
        let kernel = command.arg(image()).args([name, &number.to_string(), user_data]).spawn();
        Self {
            sandbox,
            name,
            number,
            kernel: kernel.unwrap(),
            console_line: 0.into(),
            last_step: Instant::now().into(),
        }
    }

    /// Runs a script as root over SSH. A login is slow here, so the scripts share one connection.
    pub fn shell(&self, script: &str) -> Outcome {
        let mut ssh = self.sandbox.command("ssh");
        ssh.args(["-F", "none", "-i", &format!("{}/key", self.name)]);
        ssh.arg(format!("-oControlPath={}/ssh", self.name));
        ssh.args(
            "BatchMode=yes IdentitiesOnly=yes StrictHostKeyChecking=no UserKnownHostsFile=/dev/null \
             LogLevel=error ConnectTimeout=120 ServerAliveInterval=5 ServerAliveCountMax=60 \
             ControlMaster=auto ControlPersist=300"
                .split(' ')
                .map(|option| format!("-o{option}")),
        );
        ssh.args([&format!("root@192.0.2.{}", self.number), "bash -euo pipefail -c \"$(cat)\""]);
        let setup = "export KUBECONFIG=/etc/kubernetes/admin.conf PATH=$PATH:/var/lib/toolbox";
        Outcome::of(&mut ssh, &format!("{setup}\n{script}"))
    }

    /// Repeats a script until it succeeds, and returns its output.
    #[track_caller]
    pub fn until(&self, script: &str) -> String {
        repeat(|| self.shell(script))
    }

    /// Returns once the machine has shut down.
    pub fn reboot(&self) {
        self.shell("systemd-run --on-active=1 --timer-property=AccuracySec=1ms systemctl reboot")
            .ok();
        self.disconnect();
        self.await_console("reboot: Restarting system");
    }

    /// Waits until the console shows a text, later than the text that was last awaited.
    #[track_caller]
    pub fn await_console(&self, text: &str) {
        let mut seen = self.console_line.lock().unwrap();
        let script =
            format!("tail -n +{} {}/console.log | grep -anF '{text}'", *seen + 1, self.name);
        let found = repeat(|| run(self.sandbox, &script));
        let line: usize = found.split(':').next().unwrap().parse().unwrap();
        *seen += line;
    }

    fn disconnect(&self) {
        let socket = format!("{}/ssh", self.name);
        _ = self
            .sandbox
            .command("ssh")
            .args(["-F", "none", "-S", &socket, "-O", "exit", "vm"])
            .output();
    }

    /// Prints a step that has passed, and how long it took.
    pub fn passed(&self, step: &str) {
        let start = std::mem::replace(&mut *self.last_step.lock().unwrap(), Instant::now());
        println!("{:4} s  {step}", start.elapsed().as_secs());
    }
}

impl Drop for Vm<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!(
                "{}",
                run(self.sandbox, &format!("tail -n 20 {}/console.log", self.name)).stdout
            );
            let diagnosis = format!("set +e; exec 2>&1; ({DIAGNOSIS}) | cut -c -300");
            println!("{}", self.shell(&diagnosis).stdout);
        }
        self.disconnect();
        _ = self.kernel.kill();
        _ = self.kernel.wait();
    }
}
