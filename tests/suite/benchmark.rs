//! The scored checks in sections 1 to 4 of the CIS Kubernetes Benchmark 1.12, on a booted master's files.

use std::os::unix::fs::MetadataExt;

use serde_json::Value;

use crate::common::*;

const API_SERVER: &str = "kube-apiserver";
const CONTROLLERS: &str = "kube-controller-manager";
const SCHEDULER: &str = "kube-scheduler";

/// The check of a file's mode, the check of its owner, and the file.
const PRIVATE_FILES: [(&str, &str, &[&str]); 10] = [
    ("1.1.1", "1.1.2", &["etc/kubernetes/manifests/kube-apiserver.yaml"]),
    ("1.1.3", "1.1.4", &["etc/kubernetes/manifests/kube-controller-manager.yaml"]),
    ("1.1.5", "1.1.6", &["etc/kubernetes/manifests/kube-scheduler.yaml"]),
    ("1.1.7", "1.1.8", &["etc/kubernetes/manifests/etcd.yaml"]),
    ("1.1.13", "1.1.14", &["etc/kubernetes/admin.conf", "etc/kubernetes/super-admin.conf"]),
    ("1.1.15", "1.1.16", &["etc/kubernetes/scheduler.conf"]),
    ("1.1.17", "1.1.18", &["etc/kubernetes/controller-manager.conf"]),
    ("4.1.1", "4.1.2", &["etc/systemd/system/kubelet.service"]),
    ("4.1.5", "4.1.6", &["etc/kubernetes/kubelet.conf"]),
    ("4.1.9", "4.1.10", &["var/lib/kubelet/config.yaml"]),
];

#[derive(Clone, Copy)]
enum Expected {
    Set,
    Unset,
    Is(&'static str),
    UnsetOr(&'static str),
    /// The flag is a list with this item.
    Has(&'static str),
    /// The flag is unset, or a list without this item.
    Lacks(&'static str),
    AtLeast(u32),
}
use Expected::*;

/// Each check, with a program and its flags.
const FLAGS: [(&str, &str, &[&str], Expected); 37] = [
    ("1.2.2", API_SERVER, &["token-auth-file"], Unset),
    ("1.2.4", API_SERVER, &["kubelet-client-certificate", "kubelet-client-key"], Set),
    ("1.2.5", API_SERVER, &["kubelet-certificate-authority"], Set),
    ("1.2.6", API_SERVER, &["authorization-mode"], Lacks("AlwaysAllow")),
    ("1.2.7", API_SERVER, &["authorization-mode"], Has("Node")),
    ("1.2.8", API_SERVER, &["authorization-mode"], Has("RBAC")),
    ("1.2.10", API_SERVER, &["enable-admission-plugins"], Lacks("AlwaysAdmit")),
    ("1.2.12", API_SERVER, &["disable-admission-plugins"], Lacks("ServiceAccount")),
    ("1.2.13", API_SERVER, &["disable-admission-plugins"], Lacks("NamespaceLifecycle")),
    ("1.2.14", API_SERVER, &["enable-admission-plugins"], Has("NodeRestriction")),
    ("1.2.15", API_SERVER, &["profiling"], Is("false")),
    ("1.2.16", API_SERVER, &["audit-log-path"], Set),
    ("1.2.17", API_SERVER, &["audit-log-maxage"], AtLeast(30)),
    ("1.2.18", API_SERVER, &["audit-log-maxbackup"], AtLeast(10)),
    ("1.2.19", API_SERVER, &["audit-log-maxsize"], AtLeast(100)),
    ("1.2.21", API_SERVER, &["service-account-lookup"], UnsetOr("true")),
    ("1.2.22", API_SERVER, &["service-account-key-file"], Set),
    ("1.2.23", API_SERVER, &["etcd-certfile", "etcd-keyfile"], Set),
    ("1.2.24", API_SERVER, &["tls-cert-file", "tls-private-key-file"], Set),
    ("1.2.25", API_SERVER, &["client-ca-file"], Set),
    ("1.2.26", API_SERVER, &["etcd-cafile"], Set),
    ("1.2.30", API_SERVER, &["service-account-extend-token-expiration"], Is("false")),
    ("1.3.2", CONTROLLERS, &["profiling"], Is("false")),
    ("1.3.3", CONTROLLERS, &["use-service-account-credentials"], Is("true")),
    ("1.3.4", CONTROLLERS, &["service-account-private-key-file"], Set),
    ("1.3.5", CONTROLLERS, &["root-ca-file"], Set),
    ("1.3.6", CONTROLLERS, &["feature-gates"], Lacks("RotateKubeletServerCertificate=false")),
    ("1.3.7", CONTROLLERS, &["bind-address"], Is("127.0.0.1")),
    ("1.4.1", SCHEDULER, &["profiling"], Is("false")),
    ("1.4.2", SCHEDULER, &["bind-address"], Is("127.0.0.1")),
    ("2.1", "etcd", &["cert-file", "key-file"], Set),
    ("2.2", "etcd", &["client-cert-auth"], Is("true")),
    ("2.3", "etcd", &["auto-tls"], UnsetOr("false")),
    ("2.4", "etcd", &["peer-cert-file", "peer-key-file"], Set),
    ("2.5", "etcd", &["peer-client-cert-auth"], Is("true")),
    ("2.6", "etcd", &["peer-auto-tls"], UnsetOr("false")),
    ("4.3.1", "kube-proxy", &["metrics-bind-address"], UnsetOr("127.0.0.1:10249")),
];

/// Each check, with a field of the kubelet's configuration and the flag that would override it.
const KUBELET: [(&str, &str, &str, Expected); 5] = [
    ("4.2.1", "/authentication/anonymous/enabled", "--anonymous-auth", Is("false")),
    ("4.2.2", "/authorization/mode", "--authorization-mode", Is("Webhook")),
    ("4.2.3", "/authentication/x509/clientCAFile", "--client-ca-file", Set),
    ("4.2.6", "/makeIPTablesUtilChains", "--make-iptables-util-chains", UnsetOr("true")),
    ("4.2.10", "/rotateCertificates", "--rotate-certificates", UnsetOr("true")),
];

impl Expected {
    fn holds(self, value: Option<&str>) -> bool {
        let has = |item| value.is_some_and(|list| list.split(',').any(|it| it == item));
        match self {
            Set => value.is_some(),
            Unset => value.is_none(),
            Is(wanted) => value == Some(wanted),
            UnsetOr(wanted) => value.is_none_or(|it| it == wanted),
            Has(item) => has(item),
            Lacks(item) => !has(item),
            AtLeast(least) => value.and_then(|it| it.parse().ok()) >= Some(least),
        }
    }
}

/// The checks that the master in `root/` fails.
fn failures(sandbox: &Sandbox) -> Vec<&'static str> {
    let read = |path: &str| sandbox.read(&format!("root/{path}"));
    let pod = |name| documents(&read(&format!("etc/kubernetes/manifests/{name}.yaml"))).remove(0);
    let mode = |path: &str| sandbox.mode(&format!("root/{path}"));
    // The user who runs the test stands for root.
    let owner = |path: &str| sandbox.path(path).metadata().map(|it| (it.uid(), it.gid())).unwrap();
    let is_roots = |path: &str| owner(&format!("root/{path}")) == owner("");
    let mut results = Vec::new();
    for (of_mode, of_owner, paths) in PRIVATE_FILES {
        results.push((of_mode, paths.iter().all(|it| mode(it) & !0o600 == 0)));
        results.push((of_owner, paths.iter().all(|it| is_roots(it))));
    }
    let (etcd, pki) = (pod("etcd"), "etc/kubernetes/pki");
    let data = flag(&etcd, "data-dir").unwrap();
    let keys = sandbox.tree(&format!("root/{pki}"));
    results.push(("1.1.11", mode(data) & !0o700 == 0));
    results.push(("1.1.12", !is_roots(data)));
    results
        .push(("1.1.19", is_roots(pki) && keys.keys().all(|it| is_roots(&format!("{pki}/{it}")))));
    for (id, program, names, expected) in FLAGS {
        results.push((id, names.iter().all(|name| expected.holds(flag(&pod(program), name)))));
    }
    let config = documents(&read("var/lib/kubelet/config.yaml")).remove(0);
    let unit = read("etc/systemd/system/kubelet.service");
    for (id, field, flag, expected) in KUBELET {
        let text = |it: &Value| it.as_str().map_or(it.to_string(), Into::into);
        let value = config.pointer(field).map(text);
        results.push((id, expected.holds(value.as_deref()) && !unit.contains(flag)));
    }
    assert_eq!(results.len(), 65);
    results.into_iter().filter(|(_, passes)| !passes).map(|(id, _)| id).collect()
}

#[test]
fn a_new_master_fails_only_the_two_checks_that_the_manual_explains() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    let page = manual::page("security.md");
    let rows = page.split_once("## The CIS benchmark").unwrap().1.lines();
    let ids = rows.filter_map(|row| row.strip_prefix("| ")?.split(' ').next());
    let explained = Vec::from_iter(ids.filter(|id| id.contains('.')));
    assert_eq!(failures(&sandbox), explained);
    assert_eq!(explained.len(), 2);
}

#[test]
fn a_weaker_master_fails_more() {
    let sandbox = Sandbox::with_cluster();
    let weaker = "ENABLE_APISERVER_ADVANCED_AUDIT: ''\nEXTEND_SERVICEACCOUNT_TOKEN_EXPIRATION: ''\n\
                  ETCD_EXTRA_ARGS: --auto-tls=true\nKUBELET_ARGS: --anonymous-auth=true\n";
    sandbox.boot_with(weaker, "").ok();
    assert_eq!(
        failures(&sandbox).join(" "),
        "1.1.12 1.2.5 1.2.16 1.2.17 1.2.18 1.2.19 1.2.30 2.3 4.2.1"
    );
}
