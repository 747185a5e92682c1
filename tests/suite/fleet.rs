//! Several masters, units in place of pods, and the steps from one boot to the next.

use crate::common::node::*;
use crate::common::*;

const MASTERS: &str = "--set MASTERS=node-1=192.0.2.10,node-2=192.0.2.11,node-3=192.0.2.12";
const UNITS: &str = "--set SERVICE_MANAGER=systemd";

#[test]
fn a_master_takes_its_member_and_its_address_from_the_list() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("address", "");
    sandbox
        .boot(&format!("{MASTERS} --strict --set NODE_NAME=node-2"))
        .warns(&["node-2 at 192.0.2.11"]);
    let etcd = documents(&sandbox.read("root/etc/kubernetes/manifests/etcd.yaml")).remove(0);
    assert_eq!(flag(&etcd, "name"), Some("etcd-node-2"));
    assert_eq!(
        flag(&etcd, "initial-cluster"),
        Some(
            "etcd-node-1=https://192.0.2.10:2380,etcd-node-2=https://192.0.2.11:2380,etcd-node-3=https://192.0.2.12:2380"
        )
    );
    sandbox
        .boot(&format!("{} --set NODE_NAME=node-2", MASTERS.replace("2.11", "2.21")))
        .fails(&["member update"]);
    sandbox.run(&format!("bundle build -e cluster/kube-env {MASTERS} --strict -o all.tar.gz")).ok();
    sandbox.write("address", "NODE_IP: 192.0.2.20");
    sandbox
        .run(&format!("{} {MASTERS} --set NODE_NAME=worker", WORKER.replace("t root", "t other")))
        .ok();
    for (setting, cause) in [
        ("NODE_NAME=node-4", "node-4 is not in MASTERS"),
        ("NODE_IP=192.0.2.11", "MASTERS has node-1 at 192.0.2.10"),
        ("MASTERS=node-1=192.0.2.10,b=192.0.2.10", "the same address"),
        ("MASTERS=node-1", "name=value"),
        ("INITIAL_ETCD_CLUSTER=node-1", "set only one of MASTERS"),
    ] {
        let render = format!("render -e kube-env {MASTERS} --set NODE_NAME=node-1 --set {setting}");
        sandbox.run(&render).fails(&[cause]);
    }
}

#[test]
fn a_unit_has_the_command_line_of_the_finished_pod() {
    let sandbox = Sandbox::new();
    let patch = "spec: {securityContext: {runAsUser: 7}, volumes: [{name: oidc, hostPath: {path: /srv/oidc}}], containers: [{name: kube-apiserver, \
        command: [--oidc-client-id=$(ID)-$$(ID)], env: [{name: ID, value: 'a b$%'}], resources: {limits: {memory: 1Gi}}, \
        volumeMounts: [{name: oidc, mountPath: /etc/oidc, readOnly: true}]}]}";
    sandbox.write("mine/manifests/kube-apiserver.patch.yaml", patch);
    let render = "render -e kube-env -c mine kube-apiserver --set APISERVER_EXTRA_ARGS=--v=7";
    let (pod, unit) =
        (sandbox.run(render).object(), sandbox.run(&format!("{render} {UNITS}")).ok());
    for word in command_of(&pod).iter().skip(1).filter(|word| !word.contains("oidc")) {
        assert!(unit.contains(&format!("\n  {word}")), "no {word} in {unit}");
    }
    for line in [
        "ExecStart=/opt/bin/kube-apiserver \\",
        r"--oidc-client-id=a\x20b$$%%-$$(ID)",
        r"Environment=ID=a\x20b$%%",
        "BindReadOnlyPaths=/srv/oidc:/etc/oidc",
        "User=7\nMemoryMax=1073741824\nAmbientCapabilities=CAP_NET_BIND_SERVICE",
    ] {
        assert!(unit.contains(line), "no {line} in {unit}");
    }
    let whole = format!("render -e kube-env {UNITS}");
    assert!(sandbox.run(&whole).objects().iter().all(|it| it["metadata"]["name"] != "etcd"));
    sandbox
        .run(&format!("{whole} --set APISERVER_EXTRA_ARGS=--insecure-port=0"))
        .fails(&["removed-flag"]);
    sandbox.write(
        "mine/manifests/etcd.patch.yaml",
        "spec: {containers: [{name: backup, image: 'a:1'}]}",
    );
    sandbox.run(&format!("{whole} -c mine")).fails(&["a second container"]);
}

#[test]
fn a_switch_of_service_manager_leaves_nothing_of_the_other() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    let with_pods = sandbox.tree("root/etc");
    sandbox.boot(UNITS).warns(&[
        "will stop these pods: etcd, kube-apiserver",
        "restart etcd.service",
        "no /opt/bin/etcd",
    ]);
    assert_eq!(
        Vec::from_iter(sandbox.tree("root/etc/kubernetes/manifests").into_keys()),
        ["kube-proxy.yaml"]
    );
    sandbox.boot("").warns(&["run: systemctl stop etcd.service kube-apiserver.service"]);
    assert!(sandbox.tree("root/etc") == with_pods);
}

#[test]
fn units_need_their_accounts_and_keep_what_another_tools_pod_relies_on() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("root/etc/passwd", "scheduler:x:2001:2001::/:/sbin/nologin\n");
    let said = sandbox
        .boot(&format!("{UNITS} --dry-run --set KUBE_SCHEDULER_RUNASUSER=2001 --set KUBE_PKI_READERS_GROUP=2005"))
        .warns(&["no group 2005 in /etc/group"]);
    assert!(!said.contains("no user"));
    sandbox.write(
        "root/etc/kubernetes/manifests/etcd.yaml",
        "{apiVersion: v1, kind: Pod, metadata: {name: etcd}, spec: {volumes: [{name: a, hostPath: {path: /srv}}], \
         containers: [{name: etcd, command: [etcd, --data-dir=/srv/etcd], volumeMounts: [{name: a, mountPath: /srv}]}]}}",
    );
    sandbox.boot(UNITS).fails(&["takeover", "/srv/etcd", "would run beside"]);
}

#[test]
fn an_unsafe_step_is_refused_until_it_is_allowed() {
    let start = "--set KUBERNETES_VERSION=1.33.4 --set ETCD_VERSION=3.5.21";
    for (step, rule) in [
        ("KUBERNETES_VERSION=1.35.0", "skipped-minor"),
        ("KUBERNETES_VERSION=1.31.0", "skipped-minor"),
        ("KUBE_IMAGE_TAG=v1.36.0", "skipped-minor"),
        ("ETCD_EXTRA_ARGS=--data-dir=/var/lib/etcd/new", "etcd-data"),
        ("ETCD_VERSION=3.6.5", "etcd-minor"),
        ("KUBELET_VERSION=1.34.0", "kubelet-skew"),
        ("KUBELET_VERSION=1.29.0", "kubelet-skew"),
        ("SERVICE_CLUSTER_IP_RANGE=10.112.0.0/12", "service-range"),
        ("APISERVER_EXTRA_ARGS=--service-cluster-ip-range=10.96.0.0/16", "service-range"),
        ("ETCD_HOSTNAME=other", "member-name"),
        ("CONTAINER_RUNTIME=cri-o", "runtime-switch"),
    ] {
        let sandbox = Sandbox::with_cluster();
        sandbox.write("root/var/lib/etcd/member/wal/0.wal", "data").boot(start).ok();
        let before = sandbox.tree("root");
        sandbox
            .boot(&format!("{start} --set {step} --no-check"))
            .fails(&[&format!("--allow {rule}")]);
        assert!(sandbox.tree("root") == before);
        sandbox.boot(&format!("{start} --set {step} --allow {rule}")).ok();
        sandbox.run("boot --root root --again").warns(&[": 0 files written"]);
        assert_eq!(
            sandbox.read("root/var/lib/kubekiln/boot.json").contains(rule),
            rule == "kubelet-skew"
        );
        assert_eq!(sandbox.tree("root/var/lib/etcd").into_values().collect::<Vec<_>>(), [b"data"]);
    }
}

#[test]
fn the_next_release_and_the_way_back_need_no_flag() {
    let sandbox = Sandbox::with_cluster();
    for (kubernetes, etcd) in
        [("1.33.4", "3.5.21"), ("1.34.3", "3.5.24"), ("1.34.1", "3.5.24"), ("1.33.4", "3.5.21")]
    {
        let step = format!(
            "--set KUBERNETES_VERSION={kubernetes} --set ETCD_VERSION={etcd} --set KUBELET_VERSION=1.31.0"
        );
        sandbox.boot(&format!("{step} --strict")).ok();
    }
    // Left to itself, etcd follows the Kubernetes release.
    sandbox
        .boot("--set ETCD_VERSION=")
        .fails(&["etcd's version would change from `3.5.21-0` to `3.6.5-0`"]);
}

#[test]
fn a_state_of_format_1_is_read() {
    let (sandbox, path) = (Sandbox::with_cluster(), "root/var/lib/kubekiln/state.json");
    let state = r#"{"format": 1, "kubernetes": "1.31.4", "kubelet": "1.30.0", "programs": {"kubelet": {"version": "1.30.0", "stamp": "1 2"}},
        "etcd_peer": "https://a:2380", "etcd_data": "/srv/etcd", "runtime": "docker",
        "service_range": "10.0.0.0/16", "etcd": "3.4.16-0", "etcd_member": "etcd-old"}"#;
    sandbox.write(path, state).boot("").fails(&[
        "1.31.4",
        "1.30.0",
        "docker",
        "10.0.0.0/16",
        "3.4.16",
        "/srv/etcd",
        "etcd-old",
    ]);
    sandbox.write(path, r#"{"format": 2}"#).boot("").fails(&["a later format"]);
    sandbox.write(path, "{").boot("").fails(&["state.json is damaged"]);
}
