//! `boot --rollback` goes back to the files of the previous boot, under the guards of any boot.

use std::collections::BTreeMap;

use crate::common::images::elf;
use crate::common::node::MASTER;
use crate::common::steps::*;
use crate::common::*;
use crate::node_memory::first_releases_node;
use crate::takeover::foreign_master;

const ROLLBACK: &str = "boot --root root --rollback";
const AGAIN: &str = "boot --root root --again";
const VERBOSE: &str = "APISERVER_EXTRA_ARGS: --v=5\n";

/// What the node runs, and the flags that it will repeat.
fn node(sandbox: &Sandbox) -> BTreeMap<String, (Vec<u8>, u32)> {
    let files = sandbox.tree("root").into_iter();
    let files = files.filter(|(path, _)| {
        !path.starts_with("var/lib/kubekiln/") || path == "var/lib/kubekiln/boot.json"
    });
    files
        .map(|(path, bytes)| (path.clone(), (bytes, sandbox.mode(&format!("root/{path}")))))
        .collect()
}

#[test]
fn each_rollback_undoes_one_more_boot() {
    let sandbox = Sandbox::with_cluster();
    let mut earlier = Vec::new();
    for change in [
        "",
        "--set ENABLE_APISERVER_ADVANCED_AUDIT=true --set APISERVER_EXTRA_SANS=api.example",
        "--set KUBE_PROXY_DISABLE=true --set KUBE_APISERVER_PORT=7443",
        "--set SERVICE_MANAGER=systemd",
    ] {
        sandbox.boot(change).ok();
        sandbox.run(AGAIN).warns(&[": 0 files written"]);
        earlier.push(node(&sandbox));
    }
    let last = earlier.pop().unwrap();
    sandbox
        .run(&format!("{ROLLBACK} --dry-run"))
        .warns(&["would restore /etc/kubernetes/manifests/etcd.yaml", "systemctl stop"]);
    assert!(node(&sandbox) == last);
    while let Some(expected) = earlier.pop() {
        sandbox.run(ROLLBACK).ok();
        let restored = node(&sandbox);
        let differing = Vec::from_iter(
            restored
                .keys()
                .chain(expected.keys())
                .filter(|it| restored.get(*it) != expected.get(*it)),
        );
        assert_eq!(differing, [""; 0]);
        sandbox.run("status --root root").ok();
    }
    sandbox.run(ROLLBACK).fails(&["no previous boot", "kubekiln reset"]);
    assert!(!sandbox.run(AGAIN).warns(&[": 0 files written"]).contains("warning"));
}

#[test]
fn the_next_reboot_does_not_repeat_what_was_rolled_back() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot_with("A: b", "").ok();
    let before = node(&sandbox);
    // This boot also issues a certificate, so repeating it would give the pod another annotation.
    let edit = format!("{VERBOSE}APISERVER_EXTRA_SANS: api.example\n");
    sandbox.write("step", &edit).run(AGAIN).ok();
    sandbox.run(ROLLBACK).warns(&["restart these pods: kube-apiserver"]);
    assert!(sandbox.run("status --root root").ok().contains("was rolled back on request"));
    for kube_env in [
        edit.clone(),
        format!("{edit}MAX_PODS_PER_NODE: 50"),
        edit.replace("--v=5", "--v=5 --event-ttl=2h"),
    ] {
        sandbox.write("step", kube_env);
        sandbox.refuses(
            || sandbox.run(AGAIN),
            "rolled-back",
            &["kube-apiserver.yaml would change as it did"],
        );
    }
    assert!(node(&sandbox) == before);

    sandbox.run(&format!("{AGAIN} --allow rolled-back")).warns(&["kube-apiserver"]);
    assert!(!sandbox.read("root/var/lib/kubekiln/boot.json").contains("rolled-back"));
    sandbox.run(ROLLBACK).ok();
    sandbox.write("step", "APISERVER_EXTRA_ARGS: --v=4").run(AGAIN).ok();
    assert!(!sandbox.run("status --root root").ok().contains("rolled back"));
}

#[test]
fn a_rollback_never_drops_a_key_or_downgrades_etcd() {
    for (first, second, allow, rule) in [
        (encryption("one,identity"), encryption("two,one,identity"), "", "encryption-keys"),
        (String::new(), encryption("one,identity"), "", "encryption-keys"),
        (
            "ETCD_VERSION: 3.5.21".into(),
            "ETCD_VERSION: 3.6.5".into(),
            "--allow etcd-minor",
            "etcd-minor",
        ),
        (String::new(), "SERVICE_CLUSTER_IP_RANGE: 10.96.0.0/11".into(), "", "service-range"),
    ] {
        let sandbox = Sandbox::with_cluster();
        sandbox.without_encryption().boot_with(&format!("A: b\n{first}"), "").ok();
        sandbox.boot_with(&second, allow).ok();
        let said = sandbox.refuses(|| sandbox.run(ROLLBACK), rule, &["cannot go back"]);
        assert!(!said.contains(&key_secret("two")) && !said.contains(&key_secret("one")), "{said}");
        sandbox.run(&format!("{ROLLBACK} --allow {rule}")).ok();
    }
}

#[test]
fn an_upgrade_goes_back_with_its_programs_and_only_their_last_copy_is_kept() {
    let sandbox = Sandbox::with_cluster();
    let kubelet = |version| elf(if cfg!(target_arch = "aarch64") { 183 } else { 62 }, version);
    for version in ["1.32.3", "1.33.4", "1.34.3"] {
        let inputs = format!("-e cluster/kube-env --set KUBERNETES_VERSION={version}");
        sandbox.write("kubelet", kubelet(version));
        sandbox
            .run(&format!("bundle build {inputs} --binary kubelet=kubelet -o {version}.tar.gz"))
            .ok();
        sandbox
            .run(&format!("{MASTER} -b {version}.tar.gz --set KUBERNETES_VERSION={version}"))
            .ok();
    }
    let copies = sandbox.tree("root/var/lib/kubekiln/generations");
    assert_eq!(copies.keys().filter(|path| path.ends_with("/kubelet")).count(), 1);
    std::fs::remove_file(sandbox.path("1.34.3.tar.gz")).unwrap();
    sandbox.run(ROLLBACK).warns(&["restored /opt/bin/kubelet", " kubelet.service"]);
    assert!(node(&sandbox)["opt/bin/kubelet"] == (kubelet("1.33.4"), 0o755));
    assert!(sandbox.run("status --root root").ok().contains("Kubernetes 1.33.4"));
    let before = node(&sandbox);
    sandbox.run(ROLLBACK).fails(&["no intact copy of the previous boot's /opt/bin/kubelet"]);
    assert!(node(&sandbox) == before);
}

#[test]
fn a_certificate_whose_key_was_replaced_since_is_not_restored() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    std::fs::remove_file(sandbox.path("root/etc/kubernetes/pki/apiserver.key")).unwrap();
    sandbox.boot_with(VERBOSE, "").warns(&["apiserver.crt"]);
    sandbox.run(ROLLBACK).ok();
    assert!(!sandbox.boot("").warns(&[]).contains("renewed"));
}

#[test]
fn a_takeover_goes_back_to_the_other_tools_pods() {
    let sandbox = foreign_master("");
    let before = sandbox.tree("root/etc/kubernetes/manifests");
    sandbox.without_encryption().boot("").ok();
    sandbox.run(&format!("{ROLLBACK} --allow token-keys")).ok();
    assert!(sandbox.tree("root/etc/kubernetes/manifests") == before);
    sandbox.boot("--set KUBE_APISERVER_PORT=7443").fails(&["[takeover]"]);
}

#[test]
fn a_node_of_the_first_release_goes_back_to_its_own_files() {
    let sandbox = first_releases_node();
    sandbox.run(ROLLBACK).fails(&["no previous boot"]);
    let before = sandbox.tree("root/etc/kubernetes/manifests");
    sandbox.write("root/srv/keys", sandbox.read("root/srv/keys") + VERBOSE).run(AGAIN).ok();
    sandbox.run(ROLLBACK).ok();
    assert!(sandbox.tree("root/etc/kubernetes/manifests") == before);
}

#[test]
fn the_addons_of_a_boot_that_was_rolled_back_are_not_applied() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot_with("A: b", "").ok();
    sandbox.write("step", "DNS_REPLICAS: 5").run(AGAIN).ok();
    sandbox.run(ROLLBACK).ok();
    let apply = || sandbox.run("apply --root root --again --kubeconfig missing");
    apply().fails(&["[rolled-back]", "addons/coredns/"]);
    sandbox.write("step", "DNS_REPLICAS: 4");
    apply().fails(&["cannot read missing"]);
}

#[test]
fn a_rollback_keeps_later_edits_of_the_machines_files_and_skips_a_repair() {
    const CONFIG: &str = "root/etc/containerd/config.toml";
    const SCHEDULER: &str = "root/etc/kubernetes/manifests/kube-scheduler.yaml";
    let sandbox = Sandbox::with_cluster();
    sandbox.write(CONFIG, "version = 2\n").boot("--set CONFIGURE_RUNTIME=false").ok();
    sandbox.boot_with(VERBOSE, "").ok();
    let (scheduler, config) = (sandbox.read(SCHEDULER), sandbox.read(CONFIG) + "# mine\n");
    sandbox.write(SCHEDULER, "garbage: [").run(AGAIN).warns(&["was edited"]);
    sandbox.write(CONFIG, &config).run(ROLLBACK).warns(&["restart these pods: kube-apiserver\n"]);
    assert_eq!([sandbox.read(SCHEDULER), sandbox.read(CONFIG)], [scheduler, config]);
}
