//! A stock Debian 13 becomes a working master by the documented steps alone.
//!
//! The VM is slow, so one test follows it through its whole life.

use std::time::{Duration, Instant};

use crate::common::*;
use crate::host::*;
use crate::machine::*;
use crate::vm::{self, Vm};

const CLOUD_INIT: &str = include_str!("../../examples/cloud-init.yaml");
/// From cloud-init's own last line. systemd's status lines stop once the console has a login prompt.
const CLOUD_INIT_FINISHED: &str = "Datasource DataSourceNoCloud";
/// The default of five minutes is too short for this VM on a busy host.
const START: &str = "--start --timeout 14m";

/// Like a third-party addon, the client selects the masters by their label.
const CLIENT: &str = "
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: client, namespace: default}
spec:
  selector: {matchLabels: {app: client}}
  template:
    metadata: {labels: {app: client}}
    spec:
      nodeSelector: {node-role.kubernetes.io/control-plane: ''}
      tolerations: [{key: node-role.kubernetes.io/control-plane}]
      containers:
        - name: client
          image: busybox:1
          command: [sh, -c, 'trap exit TERM; busybox sleep 1d & wait']
";
/// The user's own pod network, since flannel's image is not available.
const POD_NETWORK: &str = r#"{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge",
    "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.10.0/24"}}]}"#;

/// Does the workstation's part of docs/boot.md, and lays out the master's disk for cloud-init.
fn prepare(sandbox: &Sandbox) {
    sandbox
        .write("mine/addons/client/addon.yaml", "when: KUBERNETES_MASTER")
        .write("mine/addons/client/client.yaml", CLIENT)
        .write("master-1/files/etc/cni/net.d/10-pods.conflist", POD_NETWORK);
    let script = format!(
        "kubekiln init cluster --set KUBERNETES_VERSION={NEWEST} --set KUBERNETES_MASTER_NAME=192.0.2.10 \
           --set ETCD_VERSION={ETCD_VERSION}
         {TESTBED}/images {0} images $(kubekiln list images -c mine -e cluster/kube-env)
         mkdir cni; cp {0}/debian/usr/lib/cni/{{bridge,ptp,host-local,loopback}} cni/
         ssh-keygen -q -t ed25519 -N '' -f release
         kubekiln bundle build -c mine -e cluster/kube-env --images images --sign release -o cluster.tar.gz \
           --binary cni=cni --binary kubelet=$(command -v kubelet) --binary kubectl=$(command -v kubectl)
         rm -r images
         lib=master-1/files/var/lib; mkdir -p $lib/{{toolbox,cluster}}
         ln -s {KUBEKILN} $lib/toolbox/
         ln cluster.tar.gz release.pub cluster/kube-env $lib/cluster/; ln cluster/kube-master-certs $lib/cluster/secrets",
        tools(NEWEST).display()
    );
    run(sandbox, &script).ok();
    assert_eq!(CLOUD_INIT.matches(" --start\n").count(), 1);
    sandbox.write("user-data", CLOUD_INIT.replace(" --start\n", &format!(" {START}\n")));
}

/// From a pod, looks up a Service's name and fetches a page through that Service.
fn a_pod_reaches_dns_and_a_service(master: &Vm) {
    let url = "http://kube-dns.kube-system.svc.cluster.local:9153/metrics";
    let page = master.until(&format!(
        "kubectl exec daemonset/client -- busybox timeout 20 busybox wget -O - {url} 2>&1"
    ));
    assert!(page.contains("(10.96.0.10:9153)") && page.contains("coredns_build_info"), "{page}");
    master.until("curl -sSf -m 20 --cacert /etc/kubernetes/pki/ca.crt https://10.96.0.1/readyz");
}

fn cloud_init_brings_the_master_up(master: &Vm) {
    master.await_console(CLOUD_INIT_FINISHED);
    let said = master.shell("cat /var/log/cloud-init-output.log").ok();
    assert!(said.contains("master-1 is up\n") && !said.contains("warning:"), "{said}");
    let selected = "kubectl get nodes -l node-role.kubernetes.io/control-plane -o name";
    assert_eq!(master.shell(selected).ok(), "node/master-1\n");

    a_pod_reaches_dns_and_a_service(master);
    // Both replicas fit on the one CPU.
    master.until("kubectl -n kube-system rollout status deployment/coredns --timeout=60s");
    let status = master.until("kubekiln status");
    assert!(status.contains("master-1, a master on debian"), "{status}");
}

fn a_worker_joins(sandbox: &Sandbox, master: &Vm) {
    let worker = Machine::start(sandbox, "worker-1", "192.0.2.11");
    worker
        .shell(&format!(
            "kubekiln boot -b cluster.tar.gz --trust release.pub -e cluster/kube-env -e cluster/kube-node-certs \
               {FOR_A_BOX} {FOR_KUBE_PROXY_IN_A_BOX} {START}"
        ))
        .warns(&["worker-1 is up\n"]);
    worker.until("curl -sSf --noproxy '*' -m 20 --cacert /etc/kubernetes/pki/ca.crt https://10.96.0.1/readyz");
    master.shell("kubectl wait --for=condition=Ready node/worker-1 --timeout=10m").ok();
}

/// The boot waits for all of `timeout` before it rolls back.
fn a_bad_flag_is_rolled_back(master: &Vm, timeout: Duration) {
    let manifest = "cat /etc/kubernetes/manifests/kube-proxy.yaml";
    let before = master.shell(manifest).ok();
    master
        .shell(&format!(
            "cd /var/lib/cluster
             kubekiln boot -b cluster.tar.gz --trust release.pub -e kube-env -e secrets --timeout {}s \
               --no-check --set KUBEPROXY_EXTRA_ARGS=--no-such-flag",
            timeout.as_secs()
        ))
        .fails(&[
            "kube-proxy did not come back",
            "unknown flag: --no-such-flag",
            "restored the files of the previous boot",
        ]);
    assert_eq!(master.shell(manifest).ok(), before);

    let status = master.until("kubekiln status");
    assert!(status.contains("was rolled back because kube-proxy did not come back"), "{status}");
    a_pod_reaches_dns_and_a_service(master);
}

/// The API server still had etcd when it stopped, and systemd did not have to kill any unit. Call this
/// early in the next boot, before the kubelet deletes the old logs.
fn the_shutdown_did_not_stall(master: &Vm) {
    let log = master.shell("grep -h controller.go /var/log/pods/*_kube-apiserver-*/*/*.log").ok();
    assert!(log.contains("Shutting down kubernetes service endpoint reconciler"), "{log}");
    assert!(!log.contains("RemoveEndpoints() timed out"), "{log}");
    let journal = master.shell("journalctl -b -1 -o cat _PID=1").ok();
    assert!(journal.contains("Stopped kubelet.service"), "{journal}");
    assert!(!journal.contains("timed out. Killing"), "{journal}");
}

fn the_master_reboots_with_swap_ipvs_and_a_hardened_sysctl(sandbox: &Sandbox, master: &Vm) {
    master
        .shell(
            "echo 'KUBE_PROXY_MODE: ipvs' >>/var/lib/cluster/kube-env
             echo 'net.ipv4.ip_forward = 0' >/etc/sysctl.d/99-sysctl.conf
             fallocate -l 64M /swap; chmod 600 /swap; mkswap /swap; echo '/swap none swap sw' >>/etc/fstab",
        )
        .ok();
    master.reboot();
    master.passed("shutdown");
    master.await_console(CLOUD_INIT_FINISHED);
    the_shutdown_did_not_stall(master);
    // Asked from outside, since polling inside would slow the VM down.
    vm::repeat(|| run(sandbox, "curl -ksSf --noproxy '*' -m 20 https://192.0.2.10:6443/readyz"));
    master.until("kubekiln status");
    a_pod_reaches_dns_and_a_service(master);

    assert_eq!(master.shell("swapon --noheadings --show=NAME").ok(), "/swap\n");
    assert_eq!(master.shell("cat /proc/sys/net/ipv4/ip_forward").ok(), "1\n");
    // 10.96.0.1:443 is one of the virtual servers.
    master.shell("grep 'TCP  0A600001:01BB' /proc/net/ip_vs").ok();
}

fn reset_takes_the_node_out_of_service(master: &Vm) {
    master.shell("kubekiln reset").warns(&[]);
    master.shell("pgrep -l '^(kube|etcd|coredns|pause)'").exits(1, &[]);
    master.shell("test -s /var/lib/etcd/member/snap/db; test -s /etc/kubernetes/pki/ca.key").ok();
    let left = "find /etc /var/lib/kubelet -type f \\( -name '*kubekiln*' -o -path '*/kubelet.service*' \
        -o -path '/etc/kubernetes/manifests/*' \\)";
    assert_eq!(master.shell(left).ok(), "");

    master.shell("kubekiln reset --delete-data").warns(&[]);
    master.shell("test ! -e /var/lib/etcd/member; test ! -e /etc/kubernetes/pki/ca.key").ok();
}

#[test]
fn a_stock_debian_is_a_working_master_from_its_first_boot_to_its_reset() {
    // While there is still a network to build it from.
    vm::image();
    on_bridge(|sandbox| {
        prepare(sandbox);
        let power_on = Instant::now();
        let master = Vm::start(sandbox, "master-1", 10, "user-data");
        cloud_init_brings_the_master_up(&master);
        // Long enough for one pod to restart, however busy the host is.
        let restart_timeout = power_on.elapsed() / 6;
        master.passed("first boot");
        // The worker joins while the master's kube-proxy is broken, which saves time.
        std::thread::scope(|scope| {
            scope.spawn(|| a_worker_joins(sandbox, &master));
            a_bad_flag_is_rolled_back(&master, restart_timeout);
        });
        master.passed("worker and rollback");
        the_master_reboots_with_swap_ipvs_and_a_hardened_sysctl(sandbox, &master);
        master.passed("second boot");
        reset_takes_the_node_out_of_service(&master);
        master.passed("reset");
    });
}
