//! One master through its life: the next bundle by a delta, units in place of pods, and back.

use crate::common::*;
use crate::host::*;
use crate::machine::*;

const PREVIOUS: &str = "1.33.4";
const INPUTS: &str =
    "-e cluster/kube-env -e cluster/kube-master-certs --trust release.pub --strict";
const CONTROL_PLANE: &str = "etcd kube-apiserver kube-controller-manager kube-scheduler";

fn build_bundle(sandbox: &Sandbox, version: &str, programs: &str) {
    let script = format!(
        "{TESTBED}/images {0} images $(kubekiln list images -e cluster/kube-env --set KUBERNETES_VERSION={version})
         mkdir -p cni; cp {0}/debian/usr/lib/cni/{{ptp,host-local,loopback}} cni/
         kubekiln bundle build -e cluster/kube-env --set KUBERNETES_VERSION={version} --images images -o {version}.tar.gz \
           --binary cni=cni --sign release \
           $(for it in {programs}; do echo --binary $it={0}/conda/bin/$it; done)
         rm -r images",
        tools(version).display()
    );
    run(sandbox, &script).ok();
}

fn await_release(master: &Machine, version: &str) {
    master.until(&format!(
        "kubectl get --raw /version | grep -F v{version}; kubectl get node master-1 | grep -F v{version}
         kubectl get configmap kept -o jsonpath='{{.data.a}}' | grep -x b"
    ));
}

#[test]
fn a_master_keeps_its_objects_through_an_upgrade_and_a_change_of_service_manager() {
    // While there is still a network to fetch them from.
    tools(PREVIOUS);
    on_bridge(|sandbox| {
        let init = format!(
            "kubekiln init cluster --set KUBERNETES_VERSION={PREVIOUS} --set KUBERNETES_MASTER_NAME=192.0.2.10 \
               --set ETCD_VERSION={ETCD_VERSION} --set ENABLE_CLUSTER_DNS=false --set KUBE_PROXY_DISABLE=true {FOR_A_BOX}
             sed -i /^KUBERNETES_VERSION/d cluster/kube-env"
        );
        run(sandbox, &init).ok();
        sandbox.key("release", 1);
        build_bundle(sandbox, PREVIOUS, "kubelet");
        build_bundle(sandbox, NEWEST, &format!("kubelet {CONTROL_PLANE}"));
        // Only the delta reaches the node.
        let delta = format!(
            "kubekiln bundle delta {NEWEST}.tar.gz --base {PREVIOUS}.tar.gz -o update.tar.gz
             rm {NEWEST}.tar.gz; tar tzf update.tar.gz >listed; grep -x delta.json listed; sed -n /cni.ptp/p listed | wc -l"
        );
        assert_eq!(run(sandbox, &delta).ok(), "delta.json\n0\n");
        let master = Machine::start(sandbox, "master-1", "192.0.2.10");
        master
            .shell(&format!("kubekiln boot -b {PREVIOUS}.tar.gz {INPUTS} --start"))
            .warns(&["master-1 is up"]);
        master.shell(&format!("kubekiln boot -b update.tar.gz {INPUTS}")).fails(&["bundle merge"]);
        let merge = format!("update.tar.gz --base {PREVIOUS}.tar.gz --trust release.pub");
        master.shell(&format!("kubekiln bundle merge {merge} -o {NEWEST}.tar.gz")).ok();
        master.shell("kubectl create configmap kept --from-literal a=b").ok();
        await_release(&master, PREVIOUS);
        master
            .shell(&format!(
                "kubekiln boot -b {PREVIOUS}.tar.gz {INPUTS} --set SERVICE_MANAGER=systemd"
            ))
            .fails(&["there is no /opt/bin/etcd"]);
        master
            .shell(&format!("kubekiln boot {INPUTS} --set KUBERNETES_VERSION=1.32.3"))
            .fails(&["the kubelet 1.33.4"]);

        master
            .shell(&format!("kubekiln boot -b {NEWEST}.tar.gz {INPUTS} --set SERVICE_MANAGER=systemd --set ETCD_VERSION=3.5.0 --allow etcd-minor"))
            .fails(&["the etcd program is version 3.4.16"]);
        // A failed upgrade goes back with its kubelet, and the cluster serves again.
        let bad = "--no-check --set APISERVER_EXTRA_ARGS=--no-such-flag --start --timeout 60s";
        master.shell(&format!("kubekiln boot -b {NEWEST}.tar.gz {INPUTS} {bad}")).exits(
            2,
            &[
                "kube-apiserver did not come back",
                "unknown flag: --no-such-flag",
                "the node runs its previous files again",
            ],
        );
        master
            .shell(&format!(
                "/opt/bin/kubelet --version | grep -F {PREVIOUS}; kubectl get configmap kept"
            ))
            .ok();

        master
            .shell(&format!("kubekiln boot -b {NEWEST}.tar.gz {INPUTS} --start"))
            .warns(&["master-1 is up"]);
        await_release(&master, NEWEST);
        master.await_ready("master-1", CONTROL_PLANE);

        // An edit takes effect at the next start, with nobody there.
        master.shell("echo 'SERVICE_MANAGER: systemd' >>cluster/kube-env").ok();
        drop(master);
        let master = Machine::start(sandbox, "master-1", "192.0.2.10");
        master.until(&format!("for it in {CONTROL_PLANE}; do systemctl is-active $it; done"));
        await_release(&master, NEWEST);
        master.until(
            "test -z \"$(ls /etc/kubernetes/manifests; kubectl -n kube-system get pods -o name)\"",
        );

        master.boot(&format!("-b {PREVIOUS}.tar.gz {INPUTS} --set SERVICE_MANAGER=static-pod"));
        await_release(&master, PREVIOUS);
        let leftovers = "find /etc/systemd/system -type f | grep -E 'etcd|apiserver'; systemctl list-units --all --no-legend 'etcd*' 'kube-*'";
        assert_eq!(master.shell(&format!("set +e; {leftovers}")).stdout, "");
    });
}
