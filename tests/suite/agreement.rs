//! The commands agree with each other: on chosen inputs, and on seeded random ones.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::common::node::*;
use crate::common::steps::*;
use crate::common::*;

const SHARED: &str = "-e cluster/kube-env -e address -d flatcar --set NODE_NAME=node-1";
const CREATES_UNDER_USR: &str = "spec: {volumes: [{name: ca, hostPath: {path: /usr/share/ca-certificates/extra, type: DirectoryOrCreate}}]}";

fn diff(sandbox: &Sandbox, old: &str, new: &str, arguments: &str) -> Value {
    sandbox.write("old", old).write("new", new);
    sandbox.run(&format!("diff --from old --to new {arguments} --format json")).report()
}

/// The given fields of each entry of a report's list, with spaces between.
fn entries(report: &Value, list: &str, fields: &[&str]) -> BTreeSet<String> {
    let entry = |it: &Value| {
        Vec::from_iter(fields.iter().map(|field| it[field].as_str().unwrap_or("-"))).join(" ")
    };
    items(&report[list]).iter().map(entry).collect()
}

fn set(items: &[&str]) -> BTreeSet<String> {
    items.iter().map(|item| (*item).to_owned()).collect()
}

#[test]
fn diff_shows_the_restart_that_a_changed_file_brings() {
    let sandbox = Sandbox::new();
    let policy = "ADVANCED_AUDIT_POLICY: '{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}'";
    let report =
        diff(&sandbox, "", policy, "-e kube-env --set ENABLE_APISERVER_ADVANCED_AUDIT=true");
    assert_eq!(entries(&report, "pods", &["effect", "name"]), set(&["restart kube-apiserver"]));
}

#[test]
fn diff_shows_a_new_certificate_with_or_without_the_clusters_secrets() {
    let sandbox = Sandbox::with_cluster();
    for secrets in ["", "-e cluster/kube-master-certs"] {
        let report =
            diff(&sandbox, "", "APISERVER_EXTRA_SANS: api.test", &format!("{SHARED} {secrets}"));
        assert_eq!(report["same"], false);
        assert_eq!(
            entries(&report, "credentials", &["effect", "path", "reason"]),
            set(&["renew etc/kubernetes/pki/apiserver.crt is not valid for api.test"])
        );
        assert_eq!(entries(&report, "pods", &["effect", "name"]), set(&["restart kube-apiserver"]));
    }
    for format in ["text", "markdown", "html"] {
        let shown =
            sandbox.run(&format!("diff --from old --to new {SHARED} --format {format}")).stdout;
        assert!(
            shown.contains("apiserver.crt would be renewed") && !shown.contains("No differences")
        );
    }
}

#[test]
fn diff_shows_what_each_node_would_refuse() {
    let sandbox = Sandbox::with_cluster();
    let step = "KUBERNETES_VERSION: 1.36.1\nSERVICE_CLUSTER_IP_RANGE: 10.112.0.0/12\nINSTANCE_PREFIX: prod";
    let report = diff(&sandbox, "", step, "-e cluster/kube-env --all-distros");
    assert_eq!(
        entries(&report, "refusals", &["rule"]),
        set(&["service-range", "skipped-minor", "token-issuer"])
    );
    let issuer = items(&report["refusals"]).iter().find(|it| it["rule"] == "token-issuer").unwrap();
    assert_eq!(entries(issuer, "only_in", &["role"]), set(&["master"]));
    let shown = sandbox.run("diff --from old --to new -e cluster/kube-env").stdout;
    assert!(shown.contains("A boot would be refused: ") && shown.contains("--allow skipped-minor"));

    sandbox.run(&INIT.replace("cluster", "other")).ok();
    let [old, new] =
        ["cluster", "other"].map(|it| sandbox.read(&format!("{it}/kube-master-certs")));
    let refused = entries(&diff(&sandbox, &old, &new, SHARED), "refusals", &["message"]);
    assert!(refused.iter().any(|it| it.starts_with("CA_CERT is not what this node has")));
}

#[test]
fn a_freshly_booted_node_has_no_drift_whatever_its_runtime_had() {
    let sandbox = Sandbox::with_cluster();
    let own = "version = 2\nimports = ['/etc/containerd/conf.d/*.toml']\n[plugins.'io.containerd.grpc.v1.cri']\nmax_concurrent_downloads = 9\n";
    sandbox.write("root/etc/containerd/config.toml", own).boot("").ok();
    assert!(sandbox.read("root/etc/containerd/conf.d/50-kubekiln.toml").contains("max_concurrent"));
    for sides in ["address --to root", "root --to address"] {
        let shown = sandbox
            .run(&format!("diff -e cluster/kube-env -e cluster/kube-master-certs --from {sides}"))
            .ok();
        assert!(shown.ends_with("No differences.\nNo static pod would restart.\n"), "{shown}");
    }
}

#[test]
fn distros_that_differ_only_in_the_order_of_a_map_always_differ() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/distros/a/distro.yaml", "facts: {pairs: [{x: 1, y: 2}]}")
        .write("mine/distros/b/distro.yaml", "facts: {pairs: [{y: 2, x: 1}]}")
        .write(
            "mine/manifests/files/a.txt.tera",
            "{% for key, value in distro.pairs[0] %}{{ key }}{% endfor %}",
        );
    for _ in 0..10 {
        let report = sandbox.run("diff a b -c mine --format json").report();
        assert_eq!(difference(&report, "a.txt")["values"][1]["causes"][0]["name"], "pairs");
    }
}

/// The choices for each setting, the first of which leaves it out. Most steps between them pass.
fn choices() -> Vec<(&'static str, Vec<String>)> {
    let keys = ["one,identity", "two,one,identity"].map(|it| base64(&encryption_config(it)));
    let table: [(&str, &[&str]); 22] = [
        ("KUBERNETES_VERSION", &["1.33.4", "1.35.0", "1.34.1"]),
        ("ETCD_VERSION", &["3.6.4", "3.5.21"]),
        ("ENCRYPTION_PROVIDER_CONFIG", &[&keys[0], &keys[1]]),
        ("SERVICE_MANAGER", &["systemd"]),
        ("APISERVER_EXTRA_SANS", &["a.test", "a.test,b.test"]),
        ("KUBERNETES_MASTER_NAME", &["api.test"]),
        ("KUBE_APISERVER_PORT", &["443"]),
        ("NODE_IP", &["192.0.2.11"]),
        ("ENABLE_APISERVER_ADVANCED_AUDIT", &["true"]),
        (
            "ADVANCED_AUDIT_POLICY",
            &["{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}"],
        ),
        ("ENABLE_ETCD_EVENTS", &["true"]),
        ("ETCD_LISTEN_CLIENT_IP", &["192.0.2.12"]),
        ("KUBE_PROXY_DISABLE", &["true"]),
        ("CLUSTER_IP_RANGE", &["10.244.0.0/15"]),
        ("INSTANCE_PREFIX", &["prod"]),
        ("APISERVER_EXTRA_ARGS", &["--v=3", "--service-account-issuer=https://more.test"]),
        ("SCHEDULER_EXTRA_ARGS", &["--v=3"]),
        ("MAX_PODS_PER_NODE", &["50"]),
        ("KUBELET_CGROUP_DRIVER", &["cgroupfs"]),
        ("DNS_DOMAIN", &["site.test"]),
        ("DNS_REPLICAS", &["1"]),
        ("BOOTSTRAP_TOKEN", &["abcdef.0123456789abcdef"]),
    ];
    let lines = |key, values: &[&str]| {
        Vec::from_iter(
            [String::new()].into_iter().chain(values.iter().map(|it| format!("{key}: '{it}'\n"))),
        )
    };
    table.into_iter().map(|(key, values)| (key, lines(key, values))).collect()
}

/// Two kube-envs that differ in a few settings.
fn random_pair(random: &mut fastrand::Rng) -> [String; 2] {
    let mut pair = [String::new(), String::new()];
    for (_, lines) in choices() {
        let old = if random.u8(..3) == 0 { random.usize(..lines.len()) } else { 0 };
        let new = if random.u8(..4) == 0 { random.usize(..lines.len()) } else { old };
        pair[0] += &lines[old];
        pair[1] += &lines[new];
    }
    pair
}

/// What a boot has done, as `LIST ENTRY` in the terms of a report. The pods and the credentials are
/// told from the files, and the services from what the boot says to run.
fn observed(
    before: &BTreeMap<String, Vec<u8>>,
    after: &BTreeMap<String, Vec<u8>>,
    said: &str,
) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    for path in before.keys().chain(after.keys()).filter(|it| before.get(*it) != after.get(*it)) {
        if let Some(name) = path.strip_prefix("etc/kubernetes/manifests/") {
            let effect = if !before.contains_key(path) {
                "start"
            } else if after.contains_key(path) {
                "restart"
            } else {
                "stop"
            };
            seen.insert(format!("pods {effect} {}", name.trim_end_matches(".yaml")));
        } else if path.starts_with("etc/kubernetes/")
            && [".crt", ".conf"].iter().any(|it| path.ends_with(it))
        {
            // A kubeconfig with no certificate of its own is not reported when it first appears.
            let is_issued = String::from_utf8_lossy(&after[path])
                .contains("client-certificate-data")
                || path.ends_with(".crt");
            seen.extend(
                (before.contains_key(path) || is_issued).then(|| format!("credentials {path}")),
            );
        }
    }
    let commands = said.split_once("now run: ").map_or("", |(_, commands)| commands.trim());
    for words in commands.split(" && ").map(|it| Vec::from_iter(it.split(' '))) {
        if let ["systemctl", verb, units @ ..] = &words[..] {
            seen.extend(units.iter().map(|unit| format!("services {verb} {unit}")));
        }
    }
    seen
}

fn predicted(report: &Value) -> BTreeSet<String> {
    let lists = [
        ("pods", &["effect", "name"][..]),
        ("services", &["effect", "name"]),
        ("credentials", &["path"]),
    ];
    let of_list = |(list, fields): (&'static str, _)| {
        entries(report, list, fields).into_iter().map(move |it| format!("{list} {it}"))
    };
    lists.into_iter().flat_map(of_list).collect()
}

fn diff_predicts_boot(seed: u64, secrets: &str) {
    let (mut random, mut refused, mut changed) = (fastrand::Rng::with_seed(seed), 0, 0);
    let role = format!("--set KUBERNETES_MASTER={}", secrets.contains("master"));
    for _ in 0..16 {
        let (sandbox, [old, new]) = (Sandbox::with_cluster(), random_pair(&mut random));
        let inputs = format!("{SHARED} {role} -e cluster/{secrets}");
        let boot = |side: &str| sandbox.run(&format!("boot --root root {inputs} -e {side}"));
        let between_envs = diff(&sandbox, &old, &new, &inputs);
        boot("old").ok();
        let from_tree =
            sandbox.run(&format!("diff --from root --to new {inputs} --format json")).report();
        let (before, outcome) = (sandbox.tree("root"), boot("new"));
        let errors = outcome
            .stderr
            .lines()
            .filter_map(|line| line.strip_prefix("error: ")?.rsplit_once(" ["));
        let rules: BTreeSet<_> =
            errors.map(|(_, rule)| rule.trim_end_matches(']').to_owned()).collect();
        assert_eq!(outcome.code == Some(0), rules.is_empty(), "{outcome:?}");
        let observed = observed(&before, &sandbox.tree("root"), &outcome.stderr);
        for report in [between_envs, from_tree] {
            assert_eq!(entries(&report, "refusals", &["rule"]), rules, "{old}\nto\n{new}");
            if rules.is_empty() {
                assert_eq!(predicted(&report), observed, "{old}\nto\n{new}");
            }
        }
        (refused, changed) =
            (refused + usize::from(!rules.is_empty()), changed + usize::from(!observed.is_empty()));
    }
    assert!(refused >= 2 && changed >= 5, "{refused} refused, and {changed} changed something");
}

#[test]
fn diff_predicts_what_a_masters_boot_does() {
    diff_predicts_boot(1, "kube-master-certs");
}

#[test]
fn diff_predicts_what_a_masters_boot_does_from_another_seed() {
    diff_predicts_boot(2, "kube-master-certs");
}

#[test]
fn diff_predicts_what_a_workers_boot_does() {
    diff_predicts_boot(5, "kube-node-certs");
}

/// Returns whether any distro fails.
fn assert_all_distros_is_every_single_check(sandbox: &Sandbox, inputs: &str) -> bool {
    let all = sandbox.run(&format!("check {inputs} --all-distros --format json"));
    let (mut singles, mut worst) = (BTreeSet::new(), Some(0));
    for distro in sandbox.distros() {
        for is_master in [true, false] {
            let one = sandbox.run(&format!(
                "check {inputs} -d {distro} --set KUBERNETES_MASTER={is_master} --format json"
            ));
            singles.extend(one.findings());
            worst = worst.max(one.code);
        }
    }
    assert_eq!((BTreeSet::from_iter(all.findings()), all.code), (singles, worst));
    worst == Some(1)
}

#[test]
fn a_finding_that_only_warns_on_the_first_distro_fails_all_distros() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/etcd.patch.yaml", CREATES_UNDER_USR);
    sandbox.run("render -e kube-env -c mine -d fedora-coreos").fails(&["[read-only-host-path]"]);
    assert!(assert_all_distros_is_every_single_check(&sandbox, "-e kube-env -c mine"));
    let shown = sandbox.run("check -e kube-env -c mine --all-distros").stdout;
    assert!(
        shown.contains("warning: the volume ca") && shown.contains("error: the volume ca"),
        "{shown}"
    );
}

#[test]
fn all_distros_is_every_single_check_on_random_inputs() {
    let (mut random, mut failures) = (fastrand::Rng::with_seed(4), 0);
    for path in [
        "/var/lib/a",
        "/usr/share/ca-certificates/a",
        "/usr/lib/a",
        "/opt/a",
        "/lib/modules/a",
        "/srv/a",
    ] {
        let (sandbox, [env, _]) = (Sandbox::new(), random_pair(&mut random));
        let [pod, kind] = [["kube-scheduler", "kube-proxy"], ["DirectoryOrCreate", "FileOrCreate"]]
            .map(|it| it[random.usize(..2)]);
        let patch =
            format!("spec: {{volumes: [{{name: a, hostPath: {{path: {path}, type: {kind}}}}}]}}");
        sandbox.write("env", env).write(&format!("mine/manifests/{pod}.patch.yaml"), patch);
        failures += usize::from(assert_all_distros_is_every_single_check(
            &sandbox,
            "-e kube-env -e env -c mine",
        ));
    }
    assert!((1..6).contains(&failures), "{failures}");
}
