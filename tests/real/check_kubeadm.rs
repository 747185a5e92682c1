//! `check` on kubeadm's own manifests, beside what the real kubelet makes of them.

use crate::boot::{BECOME_FLATCAR, start_containerd};
use crate::common::*;
use crate::host::*;

fn write_manifests(host: &Host) {
    host.issue_credentials("192.0.2.10", "10.96.0.0/12");
    // kubeadm mounts each CA folder that it finds, and Flatcar has no such one.
    host.shell(
        "rm -rf /usr/local/share/ca-certificates
         kubeadm init phase control-plane all --config kubeadm.yaml; kubeadm init phase etcd local --config kubeadm.yaml",
    )
    .ok();
}

fn check(host: &Host, arguments: &str) -> Outcome {
    host.sandbox.run(&format!("check -f /etc/kubernetes/manifests -e versions {arguments}"))
}

#[test]
fn kubeadms_oldest_manifests_pass_for_ubuntu() {
    in_box(OLDEST, |host| {
        write_manifests(host);
        check(host, "-d ubuntu --strict").warns(&["0 errors and 0 warnings in 4 objects"]);
    });
}

#[test]
fn kubeadms_manifests_fail_for_flatcar_where_the_real_kubelet_does() {
    in_box(NEWEST, |host| {
        start_containerd(host);
        write_manifests(host);
        check(host, "-d ubuntu --strict").warns(&["0 errors and 0 warnings in 4 objects"]);
        let outcome = check(host, "-d flatcar");
        assert!(outcome.stdout.contains("error: the volume flexvolume-dir"), "{outcome:?}");
        outcome.exits(1, &["1 error and 0 warnings"]);

        host.shell(BECOME_FLATCAR).ok();
        let config = "--- {apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, failSwapOn: false, \
                      staticPodPath: /etc/kubernetes/manifests, volumePluginDir: /var/lib/plugins, imageGCHighThresholdPercent: 100, \
                      evictionHard: {memory.available: 100Mi}, authorization: {mode: AlwaysAllow}, authentication: {webhook: {enabled: false}}}";
        host.sandbox.write("kubelet.yaml", config);
        host.start(
            "kubelet",
            &["kubelet", "--config", "kubelet.yaml", "--node-ip", "192.0.2.10"],
            &[],
        );
        host.until(
            "grep 'MountVolume.SetUp failed.*flexvolume-dir.*read-only file system' kubelet.log",
        );
        // It mounts /usr/share/ca-certificates with DirectoryOrCreate too, but that is there.
        host.until("ls /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/0.log");
        host.shell("ls /var/log/pods/kube-system_kube-controller-manager-*/*/0.log").exits(2, &[]);
    });
}
