//! What a boot finds out from the running machine, and from a master that answers.

use crate::cluster::{INPUTS, with_api_server};
use crate::common::*;
use crate::host::*;

const WORKER: &str = "-d flatcar -e cluster/kube-env -e versions -e cluster/kube-node-certs --set NODE_NAME=worker-1";

/// Runs a script as if on a new machine in the same network.
fn on_new_machine(host: &Host, script: &str) -> Outcome {
    let empty =
        "for it in /etc/kubernetes /etc/systemd/system /var/lib; do mount -t tmpfs tmpfs $it; done";
    host.shell_with("unshare --mount bash -euo pipefail", &format!("{empty}\n{script}"))
}

#[test]
fn a_boot_asks_the_master_and_looks_at_the_ports() {
    with_api_server(|host| {
        // The master's own programs hold its ports.
        host.shell("kubekiln boot --again").warns(&[": 0 files written"]);
        host.start("dnsmasq", &["dnsmasq", "-kC/dev/null", "-R", "-p", "7443"], &[]);
        host.until("ss -Hltn | grep :7443");
        host.shell(&format!("kubekiln boot -d flatcar {INPUTS} --set KUBE_APISERVER_PORT=7443"))
            .fails(&[
                "[port-in-use]",
                "kube-apiserver needs the port `7443`, but dnsmasq (process",
            ]);

        let second = format!(
            "kubekiln boot -d flatcar {INPUTS} --set NODE_NAME=master-2 || ls -A /etc/kubernetes"
        );
        let refused = on_new_machine(host, &second);
        assert!(
            refused.stderr.contains("[second-master]") && refused.stdout.is_empty(),
            "{refused:?}"
        );

        let newer = format!(
            "kubekiln boot {WORKER} --set KUBERNETES_VERSION=1.35.1 --set KUBELET_ARGS=--fail-cgroupv1=false"
        );
        on_new_machine(host, &newer).fails(&[
            "[ahead-of-master]",
            "would run Kubernetes 1.35.1",
            "runs 1.34.3",
        ]);
        on_new_machine(host, &format!("{newer} --set KUBERNETES_MASTER_NAME=192.0.2.77")).ok();
        on_new_machine(host, &format!("kubekiln boot {WORKER} --set KUBERNETES_VERSION=1.34.9"))
            .ok();
        on_new_machine(host, &format!("kubekiln boot {WORKER} --set KUBERNETES_VERSION=1.36.1"))
            .fails(&["needs containerd 2.2 or later, but this host has 1.6", "needs cgroup v2"]);
        on_new_machine(host, &format!("kubekiln boot {WORKER} --start"))
            .fails(&["systemd does not manage"]);

        let stale = on_new_machine(host, &format!("kubekiln boot {WORKER}; kubekiln status"));
        assert!(
            stale.code == Some(1)
                && stale.stdout.contains("rejects the join token: it has expired"),
            "{stale:?}"
        );
        host.apply("bootstrap").ok();
        until(|| on_new_machine(host, &format!("kubekiln boot {WORKER}; (kubekiln status || true) | grep 'worker-1 has not joined'")), || false).unwrap();
    });
}
