//! The real kubelet, containerd and runc boot the static pods on a host laid out like Flatcar.

use crate::host::*;

/// What the box lacks: systemd, a disk of its own, and the right to resize the conntrack table.
const BOX_DISTRO: [(&str, &str); 3] = [
    ("distro.yaml", "parent: flatcar\nfacts: {cgroup_driver: cgroupfs}"),
    (
        "manifests/files/kubelet-config.patch.yaml",
        "imageGCHighThresholdPercent: 100\nevictionHard: {memory.available: 100Mi}\nfailSwapOn: false",
    ),
    (
        "manifests/kube-proxy.patch.yaml",
        "spec: {containers: [{name: kube-proxy, command: [--conntrack-max-per-core=0]}]}",
    ),
];

pub const BECOME_FLATCAR: &str = "
    mkdir -p /usr/lib/modules /usr/share/ca-certificates /etc/ssl/certs /run/systemd/resolve
    rm -rf /usr/libexec/kubernetes
    echo trusted >/usr/share/ca-certificates/site.crt
    ln -s ../../../usr/share/ca-certificates/site.crt /etc/ssl/certs/site.crt
    cp /etc/resolv.conf /run/systemd/resolve/
    mount --bind /usr /usr; mount -o remount,bind,ro /usr";

pub fn start_containerd(host: &Host) {
    let images = host.kubekiln("list images", "").ok().replace('\n', " ");
    let pause = images.split(' ').find(|image| image.contains("/pause:")).unwrap();
    let config = format!(
        "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nsandbox_image = '{pause}'\nrestrict_oom_score_adj = true\n"
    );
    host.sandbox.write("containerd.toml", config);
    // Any network configuration turns the node Ready. Pods on the host network never use it.
    let network = r#"{"cniVersion": "0.4.0", "name": "none", "plugins": [{"type": "loopback"}]}"#;
    host.shell_with("mkdir -p /etc/cni/net.d; cat >/etc/cni/net.d/10-none.conflist", network).ok();
    host.start("containerd", &["containerd", "--config", "containerd.toml"], &[]);
    host.shell(&format!("{TESTBED}/images {} images {images}", host.tools.display())).ok();
    host.kubekiln("bundle build", "--images images -o cluster.tar.gz").ok();
    host.until("ctr version");
    host.shell("kubekiln bundle import cluster.tar.gz").ok();
}

#[test]
fn every_pod_turns_ready_on_a_read_only_usr() {
    in_box(NEWEST, |host| {
        start_containerd(host);
        host.shell(BECOME_FLATCAR).ok();
        host.shell("touch /usr/writable").exits(1, &["Read-only"]);
        host.issue_credentials("192.0.2.10", "10.96.0.0/12");
        BOX_DISTRO.iter().for_each(|(path, text)| {
            _ = host.sandbox.write(&format!("site/distros/box/{path}"), text)
        });
        host.sandbox.write("features", crate::common::all_features() + "CLOUD_PROVIDER_FLAG: ''");
        host.kubekiln("render", "-e features -c site -d box -o /").ok();

        let kubelet = "kubelet --config /var/lib/kubelet/config.yaml --kubeconfig /etc/kubernetes/kubelet.conf --node-ip 192.0.2.10";
        host.start("kubelet", &kubelet.split(' ').collect::<Vec<_>>(), &[]);
        host.until("kubectl wait --for=condition=Ready node/master-1 --timeout=1s");
        for pod in [
            "etcd",
            "etcd-events",
            "kube-apiserver",
            "kube-controller-manager",
            "kube-scheduler",
            "kube-proxy",
        ] {
            host.until(&format!(
                "kubectl -n kube-system wait --for=condition=Ready pod/{pod}-master-1 --timeout=1s"
            ));
        }
        host.shell("ip route add 10.96.0.0/12 dev eth0").ok();
        host.until("curl -sf --noproxy '*' -m 2 --cacert /etc/kubernetes/pki/ca.crt https://10.96.0.1/readyz");

        host.shell("kubectl create clusterrolebinding logs --clusterrole system:kubelet-api-admin --user kube-apiserver-kubelet-client").ok();
        host.until("kubectl -n kube-system logs kube-scheduler-master-1 | grep .");

        let inside = "/proc/$(pgrep -f '^kube-controller-manager')/root";
        assert_eq!(host.shell(&format!("cat {inside}/etc/ssl/certs/site.crt")).ok(), "trusted\n");
    });
}
