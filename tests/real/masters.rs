//! Several masters, each a box whose control plane runs as systemd units.

use crate::common::*;
use crate::host::*;
use crate::machine::*;

const INPUTS: &str = "-e cluster/kube-env -e cluster/kube-master-certs";
const MASTERS: [(&str, &str); 3] =
    [("master-1", "192.0.2.10"), ("master-2", "192.0.2.11"), ("master-3", "192.0.2.12")];
const KUBECTL: &str = "kubectl --kubeconfig /etc/kubernetes/super-admin.conf --request-timeout 5s";
const ETCDCTL: &str = "etcdctl --cacert /etc/kubernetes/pki/etcd/ca.crt \
    --cert /etc/kubernetes/pki/etcd/healthcheck-client.crt --key /etc/kubernetes/pki/etcd/healthcheck-client.key";
const EXISTING: &str = "--set INITIAL_ETCD_CLUSTER_STATE=existing";

fn listing(count: usize) -> String {
    let pairs: Vec<_> = MASTERS[..count].iter().map(|(name, ip)| format!("{name}={ip}")).collect();
    format!("--set MASTERS={}", pairs.join(","))
}

fn init(sandbox: &Sandbox, more: &str) {
    let script = format!(
        "kubekiln init cluster --set KUBERNETES_VERSION={NEWEST} --set KUBERNETES_MASTER_NAME=api.example.test \
           --set ETCD_VERSION={ETCD_VERSION} --set SERVICE_MANAGER=systemd --set KUBE_PROXY_DISABLE=true \
           --set KUBE_BIN_DIR=$(dirname $(command -v kubelet)) --set CNI_BIN_DIR=$(realpath $(dirname $(command -v runc))/../lib/cni) {FOR_A_BOX} {more}"
    );
    run(sandbox, &script).ok();
}

/// As far as it takes to start some units.
fn start<'a>(sandbox: &'a Sandbox, number: usize, more: &str, units: &str) -> Machine<'a> {
    let machine = Machine::start(sandbox, MASTERS[number].0, MASTERS[number].1);
    let script =
        format!("kubekiln boot {INPUTS} {more}; systemctl daemon-reload; systemctl start {units}");
    machine.shell(&script).ok();
    machine
}

fn announce(to: &Machine, number: usize) {
    let (name, address) = MASTERS[number];
    to.until(&format!("{ETCDCTL} member add etcd-{name} --peer-urls https://{address}:2380"));
}

fn await_members(machine: &Machine, count: usize) {
    machine.until(&format!(
        "{ETCDCTL} endpoint health; {ETCDCTL} member list | grep -c ' started' | grep -x {count}"
    ));
}

#[test]
fn three_masters_outlive_one_and_take_its_replacement_back() {
    on_bridge(|sandbox| {
        init(sandbox, &listing(3));
        let mut masters =
            Vec::from([0, 1, 2].map(|number| start(sandbox, number, "--strict", "kubelet")));
        await_members(&masters[0], 3);
        masters[0].until(&format!("{KUBECTL} get nodes --no-headers | wc -l | grep -x 3"));
        masters[0].until(&format!("{KUBECTL} create configmap before"));
        for master in &masters {
            master.until("for port in 6443 10257 10259; do curl -ksSf --noproxy '*' https://127.0.0.1:$port/healthz; done");
        }

        let holder = format!(
            "{KUBECTL} -n kube-system get lease kube-controller-manager -o jsonpath='{{.spec.holderIdentity}}' | grep ."
        );
        let leader = masters[0].until(&holder);
        let lost = MASTERS.iter().position(|(name, _)| leader.starts_with(name)).unwrap();
        drop(masters.remove(lost));
        masters[0].until(&format!(
            "{KUBECTL} create namespace during -o yaml --dry-run=client | {KUBECTL} apply -f -"
        ));
        // A controller manager makes this, so another has taken the lead.
        masters[1].until(&format!("{KUBECTL} -n during get serviceaccount default"));

        let name = MASTERS[lost].0;
        std::fs::remove_dir_all(sandbox.path(name)).unwrap();
        masters[0].until(&format!(
            "{ETCDCTL} member remove $({ETCDCTL} member list | grep etcd-{name} | cut -d, -f1)"
        ));
        announce(&masters[0], lost);
        let replacement = start(sandbox, lost, EXISTING, "kubelet");
        await_members(&replacement, 3);
        // Without the new member, the one that is left would have no quorum.
        drop(masters.remove(0));
        replacement.until(&format!(
            "{KUBECTL} get configmap/before namespace/during; {KUBECTL} create configmap after"
        ));
    });
}

#[test]
fn one_master_grows_to_three() {
    on_bridge(|sandbox| {
        init(sandbox, "");
        let first = start(sandbox, 0, "", "etcd");
        first.until(&format!("{ETCDCTL} put before growing"));
        let others = [1, 2].map(|number| {
            announce(&first, number);
            let next =
                start(sandbox, number, &format!("{} {EXISTING}", listing(number + 1)), "etcd");
            await_members(&next, number + 1);
            next
        });
        first
            .shell(&format!("kubekiln boot {INPUTS} {}", listing(3)))
            .warns(&["restart etcd.service"]);
        first.shell("systemctl daemon-reload; systemctl restart etcd").ok();
        await_members(&first, 3);
        others[1].until(&format!("{ETCDCTL} get before | grep growing"));

        // A value reaches the program as it is, and a renewed certificate restarts it.
        let process = "/proc/$(systemctl show -P MainPID etcd)";
        let token = r#"--initial-cluster-token=a b"%n$HOME;\c"#;
        sandbox.write("extra", format!("ETCD_EXTRA_ARGS: |-\n  '{token}'\n"));
        first
            .shell(&format!(
                "kubekiln boot {INPUTS} -e extra; systemctl daemon-reload; systemctl restart etcd"
            ))
            .ok();
        assert!(
            first
                .until(&format!("grep -a cluster-token {process}/cmdline"))
                .contains(&format!("\0{token}\0"))
        );
        let old = first.shell(&format!("echo {process}")).ok();
        first
            .shell("rm /etc/kubernetes/pki/etcd/peer.crt; kubekiln boot --again --renew")
            .warns(&["restarted etcd.service"]);
        first.until(&format!("test ! -e {}", old.trim()));
    });
}
