//! The credentials of a boot. The real suite holds them to OpenSSL, kubeadm and a moving clock.

use std::os::unix::fs::PermissionsExt;

use crate::common::node::*;
use crate::common::*;

const PKI: &str = "root/etc/kubernetes/pki";

fn file_as(sandbox: &Sandbox, key: &str, file: &str) -> String {
    format!("{key}={}", base64(&sandbox.read(&format!("{PKI}/{file}"))))
}

#[test]
fn a_worker_gets_no_key_and_a_way_to_join() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("--set KUBERNETES_MASTER=false").ok();
    assert!(sandbox.tree(PKI).into_keys().eq(["ca.crt"]));
    let path = "root/etc/kubernetes/bootstrap-kubelet.conf";
    let kubeconfig = &documents(&sandbox.read(path))[0];
    assert_eq!(
        kubeconfig["users"][0]["user"]["token"],
        sandbox.value("cluster/kube-node-certs", "BOOTSTRAP_TOKEN")
    );
    assert_eq!(kubeconfig["clusters"][0]["cluster"]["server"], "https://192.0.2.10:6443");
    assert_eq!(sandbox.mode(path), 0o600);

    let without_token = format!("{WORKER} --set BOOTSTRAP_TOKEN=");
    sandbox.run(&without_token).fails(&["this node cannot join"]);
    sandbox.write("root/etc/kubernetes/kubelet.conf", "the kubelet's own").run(&without_token).ok();
}

#[test]
fn all_are_private_unless_a_group_has_been_let_in() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    assert!(sandbox.tree(PKI).keys().all(|file| sandbox.mode(&format!("{PKI}/{file}")) == 0o600));
    let [certificate, key] = ["crt", "key"].map(|ending| format!("{PKI}/apiserver.{ending}"));
    for (file, mode) in [(&certificate, 0o640), (&key, 0o644)] {
        std::fs::set_permissions(sandbox.path(file), PermissionsExt::from_mode(mode)).unwrap();
    }
    sandbox.boot("--set APISERVER_EXTRA_SANS=a").warns(&["renewed"]);
    assert_eq!([sandbox.mode(&certificate), sandbox.mode(&key)], [0o640, 0o600]);
}

#[test]
fn a_certificate_is_issued_again_when_its_names_change_or_it_is_damaged() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("--set APISERVER_EXTRA_SANS=a.example").ok();
    let key = sandbox.read(&format!("{PKI}/apiserver.key"));
    let said = sandbox.boot("").warns(&["pki/apiserver.crt: the old one is for other hosts"]);
    assert_eq!(
        (said.matches("renewed").count(), sandbox.read(&format!("{PKI}/apiserver.key"))),
        (1, key)
    );
    sandbox
        .boot("--set NODE_NAME=other --allow member-name")
        .warns(&["kubelet.conf: the old one is for another name", "etcd/peer.crt"]);
    sandbox.write(&format!("{PKI}/front-proxy-client.key"), "damaged");
    sandbox
        .run("boot --root root --again --renew")
        .warns(&["the old one has no key", "was edited"]);
    sandbox.write("address", "NODE_IP: 192.0.2.10\nNUM_NODES: 600");
    assert_eq!(
        sandbox.run("boot --root root --again --renew").warns(&[]),
        "no certificate is due\n"
    );
}

#[test]
fn a_ca_on_the_disk_is_never_replaced() {
    let sandbox = Sandbox::with_cluster();
    let without_secrets =
        "boot --root root -e cluster/kube-env -e address --set KUBERNETES_MASTER=true";
    sandbox.run(without_secrets).fails(&["no /etc/kubernetes/pki/ca.crt", "kubekiln init"]);
    sandbox.without_encryption().boot("").ok();
    let before = sandbox.tree(PKI);
    sandbox.run(&INIT.replace("cluster", "other")).ok();
    sandbox.boot("-e other/kube-master-certs").fails(&[
        "CA_CERT is not what this node has",
        "ETCD_CA_CERT is not",
        "SERVICEACCOUNT_KEY is not",
        "other/kube-master-certs:3",
    ]);
    sandbox.run(without_secrets).ok();
    assert_eq!(sandbox.tree(PKI), before);
    sandbox
        .write(&format!("{PKI}/ca.key"), "damaged")
        .boot("")
        .fails(&["pki/ca.key holds no private key"]);
}

#[test]
fn a_lone_master_makes_the_lesser_authorities_that_it_lacks() {
    let sandbox = Sandbox::with_cluster();
    let lacking = "--set ETCD_CA_CERT= --set ETCD_CA_KEY= --set SERVICEACCOUNT_KEY=";
    sandbox
        .boot(&format!("{lacking} --set INITIAL_ETCD_CLUSTER=node-1,b,c"))
        .fails(&["ETCD_CA_CERT is not set"]);
    sandbox
        .boot(lacking)
        .warns(&["etcd/ca.crt is neither on the disk", "sa.key is neither on the disk"]);
    assert!(!sandbox.boot(lacking).warns(&[": 0 files written"]).contains("warning"));
}

#[test]
fn given_credentials_are_checked_and_never_shown() {
    let source = Sandbox::with_cluster();
    source.boot("").ok();
    let sandbox = Sandbox::with_cluster();
    sandbox.write("cluster/kube-master-certs", source.read("cluster/kube-master-certs"));
    let pair = |name: &str| {
        vec![
            file_as(&source, "MASTER_CERT", &format!("{name}.crt")),
            file_as(&source, "MASTER_KEY", &format!("{name}.key")),
        ]
    };
    let with = |more: String| [pair("apiserver"), vec![more]].concat();
    let boot = |settings: &[String]| {
        sandbox.run_with(MASTER, &Vec::from_iter(settings.iter().map(String::as_str)))
    };
    for (settings, cause) in [
        (with(file_as(&source, "MASTER_KEY", "sa.key")), "MASTER_CERT does not match its key"),
        (with("APISERVER_EXTRA_SANS=a.example".into()), "MASTER_CERT is not valid for a.example"),
        (with("MASTER_KEY=".into()), "MASTER_CERT is set without its key"),
        (with(file_as(&source, "MASTER_CERT", "sa.key")), "MASTER_CERT holds a private key"),
        (with("MASTER_KEY=LS0tLS1 and no more".into()), "MASTER_KEY holds no private key"),
        (pair("etcd/server"), "MASTER_CERT was not issued by the CA"),
        (vec![file_as(&source, "CA_KEY", "sa.key")], "CA_KEY is not the key of CA_CERT"),
        (vec!["CA_KEY=".into()], "CA_KEY is not set"),
        (
            pair("apiserver").iter().map(|it| it.replace("MASTER_", "CA_")).collect(),
            "CA_CERT is not the certificate of a CA",
        ),
        (vec!["ETCD_CA_KEY=".into()], "there is no CA key to issue a new one"),
    ] {
        assert!(!boot(&settings).fails(&[cause]).contains("LS0tLS1"));
        assert!(!sandbox.path("root/etc/kubernetes").exists());
    }
    let pem = source.read(&format!("{PKI}/apiserver.crt"));
    boot(&with(format!("MASTER_CERT={pem}"))).warns(&["issued 12 certificates"]);
    assert_eq!(sandbox.read(&format!("{PKI}/apiserver.crt")), pem);
}

#[test]
fn a_catalog_adds_credentials_of_its_own() {
    let sandbox = Sandbox::with_cluster();
    let declare = |text: &str| sandbox.write("mine/manifests/pki/mine.yaml", text).boot("-c mine");
    declare("backup: {path: etc/backup/client, issuer: etcd-ac, name: a}")
        .fails(&["mine.yaml:1", "an authority as its `issuer`"]);
    declare("backup: {path: etc/backup/client, issuer: etcd-ca, name: a}\nadmin: {when: 'false'}")
        .ok();
    assert!(sandbox.tree("root/etc/backup").into_keys().eq(["client.crt", "client.key"]));
    assert!(!sandbox.path("root/etc/kubernetes/admin.conf").exists());
}

#[test]
fn a_bad_value_that_only_a_credential_needs_stops_the_boot_but_no_renewal() {
    let sandbox = Sandbox::with_cluster();
    sandbox
        .boot("--set CERTIFICATE_LIFETIME_DAYS=1")
        .fails(&["error: bad value for CERTIFICATE_LIFETIME_DAYS"]);
    sandbox
        .run(&format!("{WORKER} --set BOOTSTRAP_TOKEN=a"))
        .fails(&["error: bad value for BOOTSTRAP_TOKEN"]);
    sandbox.boot("").ok();
    sandbox.write("address", "NODE_IP: 192.0.2.10\nAPISERVER_EXTRA_SANS: a:1");
    sandbox.run("boot --root root --again").fails(&["error: bad value for APISERVER_EXTRA_SANS"]);
    sandbox.run("boot --root root --again --renew").warns(&["no certificate is due"]);
}

#[test]
fn a_renewal_changes_nothing_but_credentials_and_hashes() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    let before = sandbox.tree("root/etc");
    std::fs::remove_file(sandbox.path("root/etc/kubernetes/scheduler.conf")).unwrap();
    sandbox.write(
        "address",
        "NODE_IP: 192.0.2.10\nKUBERNETES_VERSION: 1.35.0\nSCHEDULER_EXTRA_ARGS: --nope\nKUBERNETES_MASTER_NAME: 127.0.0.1",
    );
    sandbox
        .run("boot --root root --again --renew")
        .warns(&["restart these pods: kube-scheduler\n"]);
    let changed =
        sandbox.tree("root/etc").into_iter().filter(|(path, bytes)| before[path] != *bytes);
    assert!(
        changed
            .map(|(path, _)| path)
            .eq(["kubernetes/manifests/kube-scheduler.yaml", "kubernetes/scheduler.conf"])
    );
    sandbox.write("address", "NODE_IP: 192.0.2.10").boot("").warns(&[": 0 files written"]);
}

#[test]
fn a_worker_that_has_joined_follows_the_master_to_a_new_name() {
    let sandbox = Sandbox::with_cluster();
    let (path, own) = (
        "root/etc/kubernetes/kubelet.conf",
        "clusters: [{cluster: {server: 'https://192.0.2.10:6443'}}]",
    );
    sandbox.write(path, own).run(WORKER).ok();
    assert_eq!(sandbox.read(path), own);
    sandbox
        .run(&format!("{WORKER} --set KUBERNETES_MASTER_NAME=api.example"))
        .warns(&["restart kubelet.service"]);
    assert_eq!(sandbox.read(path), own.replace("192.0.2.10", "api.example"));
}

#[test]
fn a_pod_that_mounts_all_keys_keeps_its_hash_on_a_second_boot() {
    let sandbox = Sandbox::with_cluster();
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {volumes: [{name: a, hostPath: {path: /etc/kubernetes/pki}}], \
               containers: [{name: a, image: a:1, volumeMounts: [{name: a, mountPath: /keys}]}]}}";
    sandbox.write("mine/manifests/a.yaml", pod).boot("-c mine").ok();
    assert!(sandbox.read("root/etc/kubernetes/manifests/a.yaml").contains("files-hash"));
    sandbox.boot("-c mine").warns(&[": 0 files written"]);
}
