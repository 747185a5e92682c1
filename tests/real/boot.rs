//! Real systemd, containerd, runc and kubelets bring up a cluster from one signed bundle.

use crate::common::*;
use crate::host::*;
use crate::machine::*;

const RESOLVERS: &str = "--set DNS_STUB_DOMAINS=corp.example=192.0.2.10:5353 \
    --set DNS_UPSTREAM_NAMESERVERS=192.0.2.10:5354";
/// The schedule is 29 February, so that only the test starts the job.
const SNAPSHOTS: &str = "--set ENABLE_ETCD_SNAPSHOTS=true --set 'ETCD_SNAPSHOT_SCHEDULE=0 0 29 2 *' \
    --set ETCD_SNAPSHOT_COUNT=2 --set ETCD_SNAPSHOT_HELPER_IMAGE=busybox:1";
const CLIENT: &str = "{apiVersion: v1, kind: Pod, metadata: {name: client, namespace: kube-system}, spec: {\
    automountServiceAccountToken: false, containers: [{name: a, image: 'busybox:1', command: [busybox, sleep, 1d]}]}}";
const INPUTS: &str = "-b cluster.tar.gz --trust release.pub -e cluster/kube-env -e client-env";
const CONTROL_PLANE: &str =
    "etcd etcd-events kube-apiserver kube-controller-manager kube-scheduler kube-proxy";
const CONTAINERS: &str = "ctr -n k8s.io tasks ls | sort";

fn build_bundle(sandbox: &Sandbox) {
    let tools = tools(NEWEST);
    sandbox.write("mine/addons/client/pod.yaml", CLIENT);
    let script = format!(
        "kubekiln init cluster --set KUBERNETES_VERSION={NEWEST} --set KUBERNETES_MASTER_NAME=192.0.2.10 \
           --set ETCD_VERSION={ETCD_VERSION} --set ENABLE_ETCD_EVENTS=true --set BOOTSTRAP_TOKEN_TTL=1s \
           {SNAPSHOTS} {FOR_A_BOX} {FOR_KUBE_PROXY_IN_A_BOX} {RESOLVERS}
         echo 'ADDONS: client' >client-env
         mkdir cni; cp {0}/debian/usr/lib/cni/{{ptp,host-local,loopback}} cni/
         {TESTBED}/images {0} images $(kubekiln list images -c mine -e cluster/kube-env -e client-env)
         ssh-keygen -q -t ed25519 -N '' -f release
         kubekiln bundle build -c mine -e cluster/kube-env -e client-env --images images --sign release -o cluster.tar.gz \
           --binary cni=cni --binary kubelet=$(command -v kubelet) --binary kubectl=$(command -v kubectl)
         rm -r images",
        tools.display()
    );
    run(sandbox, &script).ok();
}

fn boot(machine: &Machine) -> String {
    machine.shell("touch /usr/writable").exits(1, &["Read-only"]);
    assert_eq!(machine.shell("ctr -n k8s.io images ls -q").ok(), "");
    machine
        .shell(&format!("kubekiln boot {INPUTS} -e cluster/kube-master-certs --strict --start"))
        .warns(&["master-1 is up\n"])
}

fn boot_by_the_first_boot_unit(worker: &Machine) {
    let unit = concat!(env!("CARGO_MANIFEST_DIR"), "/systemd/kubekiln-first-boot.service");
    let script = format!(
        "mkdir -p /var/lib/cluster /opt/bin; ln -s {KUBEKILN} /opt/bin/; cp {unit} /etc/systemd/system/
         ln -s $PWD/{{cluster.tar.gz,release.pub,cluster/kube-env}} /var/lib/cluster/
         ln -s $PWD/cluster/kube-node-certs /var/lib/cluster/secrets
         old=$(systemctl show -P MainPID containerd)
         systemctl start kubekiln-first-boot
         [ $(systemctl show -P MainPID containerd) != $old ]"
    );
    worker.shell(&script).ok();
}

fn the_clusters_dns_answers_a_pod(master: &Machine) {
    master
        .shell(
            "dnsmasq -C /dev/null -x /run/stub -R -p 5353 --address=/#/192.0.2.77
             dnsmasq -C /dev/null -x /run/upstream -R -p 5354 --address=/#/192.0.2.99",
        )
        .ok();
    master.until("kubectl -n kube-system rollout status deployment/coredns --timeout=1s");
    let client = "kubectl -n kube-system exec client -- busybox";
    master.until(&format!("{client} grep -x 'nameserver 10.96.0.10' /etc/resolv.conf"));
    for (name, address) in [
        ("kubernetes.default.svc", "10.96.0.1"),
        ("wiki.corp.example.", "192.0.2.77"),
        ("elsewhere.example.", "192.0.2.99"),
    ] {
        master.until(&format!("({client} ping -c 1 -W 1 {name} || true) | grep -F '({address})'"));
    }
}

fn a_workers_bad_flags_are_rolled_back(worker: &Machine) {
    worker.until("kubekiln status");
    let boot =
        format!("kubekiln boot {INPUTS} -e cluster/kube-node-certs --no-check --timeout 10s");
    worker.shell(&format!("{boot} --start --set KUBELET_ARGS=--no-such-flag")).exits(
        2,
        &["kubelet did not come back within 10 seconds", "restored the files of the previous boot"],
    );
    worker.shell("(kubekiln status || true) | grep -E '^kubelet +ok'").ok();
    let unwatched =
        format!("kubekiln boot {INPUTS} -e cluster/kube-node-certs --no-check --no-wait");
    worker
        .shell(&format!("{unwatched} --set 'KUBELET_ARGS=--no-such-flag --v=3'"))
        .fails(&["[rolled-back]"]);
}

fn start_a_snapshot(master: &Machine) {
    let [create_job] = manual::commands("backup.md", "Scheduled snapshots");
    let older = "mkdir /var/lib/etcd-snapshots; touch /var/lib/etcd-snapshots/{mine,scheduled-{2001,2002}}.db";
    master.shell(&format!("{older}\n{create_job}")).ok();
}

fn the_snapshot_has_replaced_the_oldest(master: &Machine) {
    master.until(
        "kubectl -n kube-system wait --for=condition=Complete job/snapshot-now --timeout=1s",
    );
    let listed = master.shell("ls -A /var/lib/etcd-snapshots").ok();
    let ["mine.db", "scheduled-2002.db", new] = Vec::from_iter(listed.lines())[..] else {
        panic!("{listed}")
    };
    let restore =
        format!("etcdctl snapshot restore /var/lib/etcd-snapshots/{new} --data-dir /run/restored");
    master.shell(&format!("{restore}; grep -r kube-system /run/restored")).ok();
    master.shell("kubectl -n kube-system delete job snapshot-now --cascade=foreground").ok();
}

fn a_worker_with_an_expired_token_joins_with_a_new_one(master: &Machine, worker: &Machine) {
    worker.shell("kubekiln reset --delete-data").ok();
    master.shell("kubectl delete node worker-1; kubekiln apply --again").warns(&["expired at"]);
    worker.shell(&format!("kubekiln boot {INPUTS} -e expired-certs --start --no-wait")).ok();
    worker.until("test -s /etc/kubernetes/kubelet.conf");
    worker.shell("kubekiln status").reports(1, &["rejects the join token: it has expired"]);
    master.shell("kubekiln token --ttl 10m >new-certs").ok();
    worker.shell(&format!("kubekiln boot {INPUTS} -e - --start --no-wait <new-certs")).ok();
    master.until("kubectl get node worker-1");
}

#[test]
fn a_master_and_a_worker_come_up_on_a_read_only_usr() {
    on_bridge(|sandbox| {
        build_bundle(sandbox);
        let master = Machine::start(sandbox, "master-1", "192.0.2.10");
        let said = boot(&master);
        assert!(said.contains("master-1 at 192.0.2.10 is a master on flatcar"), "{said}");
        assert!(said.contains("installed /opt/bin/kubelet"), "{said}");

        start_a_snapshot(&master);
        master
            .shell(
                "mv cluster/kube-node-certs expired-certs; kubekiln token >cluster/kube-node-certs",
            )
            .ok();
        let worker = Machine::start(sandbox, "worker-1", "192.0.2.11");
        boot_by_the_first_boot_unit(&worker);
        master.await_ready("master-1", CONTROL_PLANE);
        master.await_ready("worker-1", "kube-proxy");
        let labelled = "kubectl get nodes -l node-role.kubernetes.io/control-plane -o name";
        assert_eq!(master.shell(labelled).ok(), "node/master-1\n");
        for machine in [&master, &worker] {
            assert!(machine.shell("kubekiln status").ok().contains("pod kube-proxy"));
        }
        for pod in ["kube-scheduler-master-1", "kube-proxy-worker-1"] {
            master.until(&format!("kubectl -n kube-system logs {pod} | grep ."));
        }
        worker.until("curl -sf --noproxy '*' -m 2 --cacert /etc/kubernetes/pki/ca.crt https://10.96.0.1/readyz");
        worker.shell("ls /etc/kubernetes/pki/*.key").exits(2, &[]);
        let inside = "/proc/$(pgrep -f '^kube-controller-manager')/root";
        assert_eq!(master.shell(&format!("cat {inside}/etc/ssl/certs/site.crt")).ok(), "trusted\n");

        the_clusters_dns_answers_a_pod(&master);
        the_snapshot_has_replaced_the_oldest(&master);

        // The units have repeated the boot and the apply, and neither had anything to do.
        master.until("grep ' 0 changed' /var/log/kubekiln-apply.log; systemctl is-active kubekiln-renew.timer");
        master.shell("grep ': 0 files written' /var/log/kubekiln.log").ok();
        master.shell("systemctl start kubekiln-renew; grep 'no certificate is due' /var/log/kubekiln-renew.log").ok();
        let before = master.shell(CONTAINERS).ok();
        let again = format!("kubekiln boot {INPUTS} -e cluster/kube-master-certs --strict");
        assert!(!master.shell(&again).warns(&[": 0 files written"]).contains("run:"));
        master
            .shell(&format!("{again} --set KUBE_SCHEDULER_DOCKER_TAG=v0"))
            .fails(&["kube-scheduler:v0` is in neither the bundle nor the runtime"]);
        assert_eq!(master.shell(CONTAINERS).ok(), before);

        // Only the pod that reads a changed file restarts.
        let process = |name: &str| master.shell(&format!("pgrep -f '^{name} '")).stdout;
        let [etcd, scheduler] = ["etcd", "kube-scheduler"].map(process);
        master
            .shell("rm /etc/kubernetes/scheduler.conf; kubekiln boot --again")
            .warns(&["restart these pods: kube-scheduler\n"]);
        master.shell(&format!("pgrep -f '^kube-scheduler ' | grep -vx {scheduler}")).ok();
        assert_eq!(process("etcd"), etcd);

        worker.shell("kubekiln boot --again").warns(&[": 0 files written"]);
        worker
            .shell(&format!(
                "kubekiln boot {INPUTS} -e cluster/kube-node-certs --set NODE_NAME=other"
            ))
            .fails(&["is for system:node:worker-1"]);

        // After a power cut, the units alone bring the worker back, and mend what it has lost,
        // with no token.
        worker
            .shell(
                "rm -r /etc/kubernetes /opt/bin/kubelet; sed -i /TOKEN/d cluster/kube-node-certs",
            )
            .ok();
        drop(worker);
        let worker = Machine::start(sandbox, "worker-1", "192.0.2.11");
        worker.until("curl -sf --noproxy '*' -m 2 --cacert /etc/kubernetes/pki/ca.crt https://10.96.0.1/readyz");
        worker.until("grep 'server: https://192.0.2.10:6443' /etc/kubernetes/kubelet.conf; systemctl is-active kubelet");

        a_workers_bad_flags_are_rolled_back(&worker);
        worker.shell("kubekiln reset").ok();
        let left = "pgrep -l 'kube|pause'; grep /var/lib/kubelet/pods /proc/mounts; find /etc/systemd/system -name 'kubelet*'";
        assert_eq!(worker.shell(&format!("set +e; {left}")).stdout, "");

        a_worker_with_an_expired_token_joins_with_a_new_one(&master, &worker);
    });
}

#[test]
fn the_mount_units_of_cos_let_programs_run() {
    on_bridge(|sandbox| {
        let machine = Machine::start(sandbox, "cos-1", "192.0.2.10");
        let noexec =
            "mount -o remount,bind,noexec /var/lib; install -D /bin/true /var/lib/kubelet/program";
        machine.shell(&format!("{noexec}; /var/lib/kubelet/program")).exits(126, &[]);
        machine
            .shell(
                "kubekiln render -e kube-env -d cos kubelet.service var-lib-kubelet.mount -o /
                 systemctl daemon-reload; systemctl start --no-block kubelet",
            )
            .ok();
        machine.until("/var/lib/kubelet/program");
    });
}
