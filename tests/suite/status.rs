//! What `status` can tell from a node's files.

use serde_json::Value;

use crate::common::*;
use crate::node_memory::first_releases_node;

const STATUS: &str = "status --root root";

/// The text of a report that must find something wrong.
fn wrong(sandbox: &Sandbox) -> String {
    let (text, json) = (sandbox.run(STATUS), sandbox.run(&format!("{STATUS} --format json")));
    assert_eq!((text.code, json.code), (Some(1), Some(1)), "{text:?}");
    assert_eq!(serde_json::from_str::<Value>(&json.stdout).unwrap()["ok"], false);
    text.stdout
}

#[test]
fn a_booted_node_fits_one_screen_with_every_certificate() {
    let sandbox = Sandbox::with_cluster();
    sandbox.run(STATUS).fails(&["has not been booted"]);
    sandbox.run("bundle build -e cluster/kube-env -o cluster.tar.gz").ok();
    sandbox.boot("-b cluster.tar.gz").ok();
    let (text, json) =
        (sandbox.run(STATUS).ok(), sandbox.run(&format!("{STATUS} --format json")).json());
    assert!(text.lines().count() <= 15, "{text}");
    for part in [
        "node-1, a master on flatcar",
        "Kubernetes 1.34.3, from /",
        "cluster.tar.gz",
        "etcd/peer.crt",
    ] {
        assert!(text.contains(part), "{text}");
    }
    let listed =
        Vec::from_iter(items(&json["certificates"]).iter().map(|it| it["path"].as_str().unwrap()));
    for path in
        sandbox.tree("root").keys().filter(|it| it.ends_with(".crt") || it.ends_with("admin.conf"))
    {
        assert!(listed.contains(&&*format!("/{path}")), "{path}");
    }
}

#[test]
fn drift_and_lost_inputs_are_wrong() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    sandbox.write("root/etc/kubernetes/manifests/etcd.yaml", "edited");
    std::fs::remove_file(sandbox.path("root/etc/kubernetes/pki/sa.key")).unwrap();
    let text = wrong(&sandbox);
    assert!(text.contains("etcd.yaml was edited") && text.contains("sa.key was removed"), "{text}");
    sandbox.boot("").ok();
    sandbox.run(STATUS).ok();
    std::fs::remove_file(sandbox.path("cluster/kube-env")).unwrap();
    let text = wrong(&sandbox);
    assert!(
        text.contains("the next reboot cannot repeat the boot") && text.contains("1.34.3"),
        "{text}"
    );
}

#[test]
fn a_damaged_credential_is_wrong_but_a_rewritten_one_is_not() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    let path = |name: &str| format!("root/etc/kubernetes/{name}");
    for (name, text, problem) in [
        ("pki/apiserver.crt", "junk".into(), "holds no certificate"),
        ("pki/ca.crt", String::new(), "holds no certificate"),
        ("pki/apiserver.key", String::new(), "holds no key"),
        ("pki/sa.pub", "junk".into(), "holds no key"),
        (
            "pki/apiserver.key",
            sandbox.read(&path("pki/etcd/peer.key")),
            "does not match its certificate",
        ),
        ("kubelet.conf", String::new(), "is not a kubeconfig"),
    ] {
        let good = sandbox.read(&path(name));
        let report = wrong(sandbox.write(&path(name), text));
        assert!(report.contains(&format!("{name} {problem}")), "{report}");
        sandbox.write(&path(name), good + "\n").run(STATUS).ok();
    }
}

#[test]
fn inputs_that_the_next_reboot_would_refuse_are_wrong() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    for (line, cause) in [
        ("APISERVER_EXTRA_ARGS: --insecure-port=0", "--insecure-port"),
        ("DNS_DOMAIN: other.local", "other.local"),
    ] {
        let report = wrong(sandbox.write("address", format!("NODE_IP: 192.0.2.10\n{line}")));
        assert!(report.contains("cannot repeat the boot") && report.contains(cause), "{report}");
    }
    sandbox.write("address", "NODE_IP: 192.0.2.10\nNODE_LABELS: a=b").run(STATUS).ok();
}

#[test]
fn an_expired_certificate_is_wrong() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    let mut expired = rcgen::CertificateParams::new(["a".into()]).unwrap();
    expired.not_after = rcgen::date_time_ymd(2020, 1, 2);
    let certificate = expired.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap();
    sandbox.write("root/var/lib/kubelet/pki/kubelet-client-current.pem", certificate.pem());
    let text = wrong(&sandbox);
    assert!(
        text.contains("expired on 2020-01-02") && text.contains("kubelet-client-current.pem"),
        "{text}"
    );
}

#[test]
fn a_node_of_the_first_release_is_described() {
    let json = first_releases_node().run(&format!("{STATUS} --format json")).json();
    assert_eq!(
        (json["role"].as_str(), json["kubernetes"].as_str()),
        (Some("master"), Some("1.34.3"))
    );
}
