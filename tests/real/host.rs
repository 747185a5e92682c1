//! A machine in private namespaces with no route out, and the real programs on it.

use std::cell::RefCell;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::common::*;

pub const TESTBED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real/testbed");
pub const OLDEST: &str = "1.31.4";
pub const NEWEST: &str = "1.34.3";
/// The etcd that conda-forge has.
pub const ETCD_VERSION: &str = "3.4.16";
/// Set for a test that runs again in its own namespaces.
const TOOLS: &str = "KUBEKILN_TEST_TOOLS";

/// The folder of a release's programs. A test cannot pass without them.
pub fn tools(version: &str) -> PathBuf {
    let mut install = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/install-tools"));
    Outcome::of(install.arg(version), "").ok().trim().into()
}

/// Runs the calling test again inside a box, and there runs `test`.
pub fn in_box(version: &str, test: impl FnOnce(&Host)) {
    if let Some(tools) = std::env::var_os(TOOLS) {
        return test(&Host::new(tools.into(), version));
    }
    let state = tempfile::tempdir().unwrap();
    rerun(version, Command::new(format!("{TESTBED}/box")).arg(state.path()));
}

pub fn is_boxed() -> bool {
    std::env::var_os(TOOLS).is_some()
}

/// Runs the calling test under a `wrapper`, with a release's programs on the PATH.
pub fn rerun(version: &str, wrapper: &mut Command) {
    let tools = tools(version);
    let path = format!(
        "{0}/conda/bin:{0}/debian/usr/bin:{0}/debian/usr/sbin:{1}:{2}:{0}/debian/bin",
        tools.display(),
        Path::new(KUBEKILN).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    wrapper.arg(std::env::current_exe().unwrap());
    wrapper.args(["--nocapture", "--exact", std::thread::current().name().unwrap()]);
    let said = Outcome::of(wrapper.env(TOOLS, tools).env("PATH", path), "").ok();
    print!("{said}");
    assert!(said.contains(" 1 passed;"));
}

/// The output of the first attempt that succeeds, or the last one once there is no hope.
pub fn until(
    attempt: impl Fn() -> Outcome,
    is_hopeless: impl Fn() -> bool,
) -> Result<String, Outcome> {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        match attempt() {
            outcome if outcome.code == Some(0) => return Ok(outcome.stdout),
            outcome if is_hopeless() || Instant::now() > deadline => return Err(outcome),
            _ => std::thread::sleep(Duration::from_millis(250)),
        }
    }
}

pub struct Host {
    pub tools: PathBuf,
    pub sandbox: Sandbox,
    version: String,
    path: RefCell<String>,
    /// Each with the name of its log. They end with the box.
    servers: RefCell<Vec<(String, Child)>>,
}

impl Host {
    fn new(tools: PathBuf, version: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write(
            "versions",
            format!("KUBERNETES_VERSION: {version}\nETCD_VERSION: {ETCD_VERSION}\n"),
        );
        let path = RefCell::new(std::env::var("PATH").unwrap());
        Self { tools, sandbox, version: version.into(), path, servers: RefCell::default() }
    }

    /// Puts the programs of a folder beside the tools first on the PATH, within this box.
    pub fn prefer(&self, folder: &str) {
        let tools = self.tools.parent().unwrap().display();
        self.path.replace_with(|path| format!("{tools}/{folder}/bin:{tools}/{folder}/sbin:{path}"));
    }

    /// Puts etcd 3.5 in the place of 3.4, within this box.
    pub fn upgrade_etcd(&self) {
        self.shell(&format!(
            "mount --bind {}/../trixie/usr/bin/etcd $(command -v etcd)",
            self.tools.display()
        ))
        .ok();
        self.sandbox
            .write("versions", self.sandbox.read("versions").replace(ETCD_VERSION, "3.5.16"));
    }

    /// Runs kubekiln on the example master, at this host's versions.
    pub fn kubekiln(&self, command: &str, arguments: &str) -> Outcome {
        self.sandbox.run(&format!("{command} -e kube-env -e versions {arguments}"))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.sandbox.command(program);
        command.env("PATH", &*self.path.borrow());
        command
    }

    pub fn shell(&self, script: &str) -> Outcome {
        self.shell_with(script, "")
    }

    pub fn shell_with(&self, script: &str, input: &str) -> Outcome {
        let mut bash = self.command("bash");
        bash.args(["-euo", "pipefail", "-c", script])
            .env("KUBECONFIG", "/etc/kubernetes/super-admin.conf");
        Outcome::of(&mut bash, input)
    }

    /// Writes `kubeadm.yaml`.
    pub fn configure_kubeadm(&self, address: &str, services: &str) {
        let version = &self.version;
        self.sandbox.write(
            "kubeadm.yaml",
            format!(
                "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\n\
                 localAPIEndpoint: {{advertiseAddress: '{address}'}}\nnodeRegistration: {{name: master-1}}\n---\n\
                 apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: {version}\n\
                 encryptionAlgorithm: ECDSA-P256\nnetworking: {{serviceSubnet: '{services}'}}\n"
            ),
        );
    }

    /// The certificates and kubeconfigs, as kubeadm makes them.
    pub fn issue_credentials(&self, address: &str, services: &str) {
        self.configure_kubeadm(address, services);
        self.shell(
            "kubeadm init phase certs all --config kubeadm.yaml
             kubeadm init phase kubeconfig all --config kubeadm.yaml
             kubeadm kubeconfig user --config kubeadm.yaml --client-name system:kube-proxy >/etc/kubernetes/kube-proxy.conf",
        )
        .ok();
    }

    pub fn start(&self, name: &str, words: &[&str], environment: &[(&str, &str)]) {
        let log = File::create(self.sandbox.path(&format!("{name}.log"))).unwrap();
        let mut command = self.command(words[0]);
        command.args(&words[1..]).envs(environment.iter().copied());
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        self.servers.borrow_mut().push((name.into(), child));
    }

    /// Starts a written static pod as a plain process with exactly its command line, and waits
    /// until each of its probes passes.
    pub fn start_pod(&self, name: &str) {
        let pod = static_pod(name);
        let container = &pod["spec"]["containers"][0];
        let variables = items(&container["env"]).iter();
        let environment: Vec<_> = variables
            .map(|env| (env["name"].as_str().unwrap(), env["value"].as_str().unwrap()))
            .collect();
        self.start(name, &command_of(&pod), &environment);
        for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
            let text =
                |field: &str| container[probe]["httpGet"][field].as_str().unwrap().to_lowercase();
            let host = if text("host").contains(':') {
                format!("[{}]", text("host"))
            } else {
                text("host")
            };
            let (port, path) = (
                &container[probe]["httpGet"]["port"],
                container[probe]["httpGet"]["path"].as_str().unwrap(),
            );
            self.until(&format!(
                "curl -gksSf --noproxy '*' -m 5 '{}://{host}:{port}{path}'",
                text("scheme")
            ));
        }
    }

    pub fn stop_servers(&self) {
        for (_, mut server) in self.servers.take() {
            server.kill().unwrap();
            server.wait().unwrap();
        }
    }

    pub fn start_control_plane(&self) {
        let pods =
            ["etcd", "etcd-events", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
        pods.into_iter()
            .filter(|name| pod_path(name).exists())
            .for_each(|name| self.start_pod(name));
        // The controller manager makes this, so it shows that its credentials and rights work.
        self.until("kubectl -n kube-system get serviceaccount default");
    }

    /// Repeats a script until it succeeds, and returns its output. Fails if a server exits.
    pub fn until(&self, script: &str) -> String {
        let one_exited = || {
            self.servers
                .borrow_mut()
                .iter_mut()
                .any(|(_, server)| server.try_wait().unwrap().is_some())
        };
        until(|| self.shell(script), one_exited).unwrap_or_else(|last| {
            let logs = self.shell("tail -n 15 *.log /var/log/pods/*/*/*.log | cut -c -400").stdout;
            panic!("{script}\n{last:?}\n{logs}")
        })
    }
}

pub fn pod_path(name: &str) -> PathBuf {
    Path::new("/etc/kubernetes/manifests").join(format!("{name}.yaml"))
}

fn static_pod(name: &str) -> Value {
    documents(&std::fs::read_to_string(pod_path(name)).unwrap()).remove(0)
}
