//! A new cluster's three files.

use std::collections::BTreeSet;

use crate::common::node::*;
use crate::common::*;

fn keys(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let env = sandbox.run(&format!("env -e cluster/{file} --format json")).json();
    env.as_object().unwrap().keys().cloned().collect()
}

#[test]
fn each_file_has_what_its_readers_may_know() {
    let sandbox = Sandbox::new();
    let encryption = format!("ENCRYPTION_PROVIDER_CONFIG={}", base64(ENCRYPTION_CONFIG));
    sandbox
        .run_with(
            INIT,
            &[&encryption, "DNS_DOMAIN=site.test", "MINE=a: 'b\n# c", "portal_net=10.8.0.0/16"],
        )
        .ok();
    let files = ["kube-env", "kube-master-certs", "kube-node-certs"];
    assert_eq!(files.map(|file| sandbox.mode(&format!("cluster/{file}"))), [0o644, 0o600, 0o600]);
    for (key, value) in [
        ("ETCD_VERSION", "3.6.5"),
        ("CLUSTER_DNS_CORE_DNS", "true"),
        ("KUBE_APISERVER_PORT", "6443"),
        ("DNS_DOMAIN", "site.test"),
        ("SERVICE_CLUSTER_IP_RANGE", "10.8.0.0/16"),
        ("MINE", "a: 'b\n# c"),
    ] {
        assert_eq!(sandbox.value("cluster/kube-env", key), value);
    }
    let for_masters = keys(&sandbox, "kube-master-certs");
    assert_eq!(
        for_masters.join(" "),
        "KUBERNETES_MASTER CA_CERT CA_KEY ETCD_CA_CERT ETCD_CA_KEY REQUESTHEADER_CA_CERT REQUESTHEADER_CA_KEY \
         SERVICEACCOUNT_KEY BOOTSTRAP_TOKEN ENCRYPTION_PROVIDER_CONFIG"
    );
    assert!(keys(&sandbox, "kube-env").iter().all(|key| !for_masters.contains(key)));
    let values = for_masters.iter().map(|key| sandbox.value("cluster/kube-master-certs", key));
    assert_eq!(BTreeSet::from_iter(values).len(), for_masters.len());
    assert_eq!(keys(&sandbox, "kube-node-certs"), ["CA_CERT", "BOOTSTRAP_TOKEN"]);
    for key in ["CA_CERT", "BOOTSTRAP_TOKEN"] {
        assert_eq!(
            sandbox.value("cluster/kube-node-certs", key),
            sandbox.value("cluster/kube-master-certs", key)
        );
    }
    sandbox
        .run("check --all-distros --strict -e cluster/kube-env -e cluster/kube-master-certs --allow unknown-setting")
        .ok();
}

#[test]
fn it_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox
        .write("cluster/kube-node-certs", "mine")
        .run(INIT)
        .fails(&["kube-node-certs already exists"]);
    assert_eq!(sandbox.tree("cluster"), [("kube-node-certs".into(), "mine".into())].into());
}

#[test]
fn settings_that_make_no_cluster_write_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .run("init cluster")
        .fails(&["needs KUBERNETES_VERSION", "needs KUBERNETES_MASTER_NAME"]);
    for (setting, cause) in [
        ("KUBERNETES_MASTER=true", "must not set a role"),
        ("CLUSTER_IP_RANGE=10.96.0.0/16", "overlap"),
        ("APISERVER_EXTRA_SANS=https://a", "bad value for APISERVER_EXTRA_SANS"),
        ("BOOTSTRAP_TOKEN=canary-canary", "bad value for BOOTSTRAP_TOKEN"),
        ("CA_CERT=canary-canary", "CA_CERT holds no certificate"),
    ] {
        assert!(!sandbox.run_with(INIT, &[setting]).fails(&[cause]).contains("canary"));
        assert!(!sandbox.path("cluster").exists());
    }
}

#[test]
fn a_given_ca_takes_the_place_of_a_new_one() {
    let sandbox = Sandbox::with_cluster();
    let given = ["CA_CERT", "CA_KEY"]
        .map(|key| format!("{key}={}", sandbox.value("cluster/kube-master-certs", key)));
    sandbox.run_with(&INIT.replace("cluster", "second"), &[&given[0], &given[1]]).ok();
    let is_same = |file, key| {
        sandbox.value(&format!("cluster/{file}"), key)
            == sandbox.value(&format!("second/{file}"), key)
    };
    assert!(is_same("kube-node-certs", "CA_CERT") && is_same("kube-master-certs", "CA_KEY"));
    assert!(
        !is_same("kube-node-certs", "BOOTSTRAP_TOKEN")
            && !is_same("kube-master-certs", "ETCD_CA_KEY")
    );
}

#[test]
fn several_masters_need_no_one_nodes_name() {
    let sandbox = Sandbox::new();
    sandbox.run_with(INIT, &["INITIAL_ETCD_CLUSTER=a,b,c"]).ok();
    sandbox.run("list images -e cluster/kube-env").ok();
}
