//! Where `check` finds a program's files, what it may not assume, and the rules in a user's catalog.

use crate::common::*;

const POLICY: &str = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules:\n  - level: Metdata\n";
const PROXY: &str = "apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n";
const LOOSE: &str = "--format json --set KUBERNETES_VERSION=1.34.3";

fn pod(container: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec: {{containers: [{{name: a, image: 'a:1', {container}}}]}}\n"
    )
}

#[test]
fn a_finding_points_into_the_file_that_the_flag_names() {
    let sandbox = Sandbox::new();
    let check = |setting: &str| {
        sandbox.run_with("check -e kube-env --set ENABLE_APISERVER_ADVANCED_AUDIT=true", &[setting])
    };
    check(&format!("ADVANCED_AUDIT_POLICY={POLICY}")).reports(
        1,
        &["`rules[0].level`", "ADVANCED_AUDIT_POLICY:4", "did you mean `Metadata`?", "[bad-enum]"],
    );
    // The API server skips an unknown field of this file, so that only warns.
    let stray = POLICY.replace("Metdata", "Metadata\n    user: [a]");
    check(&format!("ADVANCED_AUDIT_POLICY={stray}"))
        .reports(0, &["[unknown-field]", "did you mean `users`?"]);
}

#[test]
fn a_loose_file_is_recognised_by_its_kind() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/policy.yaml", POLICY)
        .write("in/proxy.yaml", format!("{PROXY}mode: userspace\n"));
    assert_eq!(
        sandbox.run(&format!("check -f in {LOOSE}")).findings(),
        ["error bad-enum in/policy.yaml:4", "error bad-enum in/proxy.yaml:3"]
    );
}

#[test]
fn a_file_is_found_in_a_config_map() {
    let sandbox = Sandbox::new();
    let check = |mode: &str| {
        let text = serde_json::json!(format!("{PROXY}mode: {mode}\n"));
        let map = format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: proxy}}\ndata: {{key: {text}}}\n---\n"
        );
        let pod = pod("command: [kube-proxy, --config=/in/file], volumeMounts: [{name: a, mountPath: /in}]")
            .replace("spec: {", "spec: {volumes: [{name: a, configMap: {name: proxy, items: [{key: key, path: file}]}}], ");
        sandbox.write("a.yaml", map + &pod).run(&format!("check -f a.yaml {LOOSE}")).findings()
    };
    assert_eq!(check("nftables"), [""; 0]);
    assert_eq!(check("userspace"), ["error bad-enum a.yaml:4"]);
}

#[test]
fn a_boot_reads_the_nodes_own_file_and_refuses_a_missing_one() {
    let sandbox = Sandbox::with_cluster();
    let path = "etc/kubernetes/pki/policy.yaml";
    let boot = || sandbox.boot(&format!("--set APISERVER_EXTRA_ARGS=--audit-policy-file=/{path}"));
    boot().fails(&["[missing-file]", path]);
    sandbox.write(&format!("root/{path}"), POLICY);
    boot().fails(&["[bad-enum]", "policy.yaml:4"]);
    sandbox.write(&format!("root/{path}"), "rules: [");
    boot().fails(&["[bad-config-file]", "line "]);
    sandbox.write(&format!("root/{path}"), POLICY.replace("Metdata", "Metadata"));
    boot().ok();
}

#[test]
fn a_kubelet_drop_in_overrides_the_file_and_a_flag_overrides_both() {
    let sandbox = Sandbox::new();
    let head = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
    sandbox.write(
        "site/manifests/files/kubelet.d/10-gc.conf",
        format!("{head}imageGCHighThresholdPercent: 70\n"),
    );
    let check = |flags: &str| {
        sandbox.run_with("check -e kube-env -c site", &[&format!("KUBELET_ARGS={flags}")])
    };
    let folder = "--config-dir=/etc/kubernetes/kubelet.d";
    check("").ok();
    check(folder).reports(1, &["`imageGCLowThresholdPercent`", "`80` by default", "10-gc.conf"]);
    check(&format!("{folder} --image-gc-high-threshold=90")).ok();
}

#[test]
fn a_mistake_in_the_kubelets_flags_fails_check_and_only_warns_in_render() {
    let (sandbox, flags) =
        (Sandbox::new(), "-e kube-env --set KUBELET_ARGS=--image-gc-high-threshold=70");
    sandbox.run(&format!("check {flags}")).reports(1, &["[conflicting-options]"]);
    sandbox.run(&format!("render {flags}")).warns(&["[conflicting-options]"]);
}

#[test]
fn a_value_that_is_only_known_at_run_time_breaks_no_rule() {
    let sandbox = Sandbox::new();
    let check = |container: &str| {
        sandbox.write("a.yaml", pod(container)).run(&format!("check -f a.yaml {LOOSE}")).findings()
    };
    assert_eq!(
        check("command: [etcd, --heartbeat-interval=500]"),
        ["error conflicting-options a.yaml:4"]
    );
    for container in [
        "command: [etcd, --heartbeat-interval=500, --election-timeout=$(A)]",
        "command: [etcd, --heartbeat-interval=500], env: [{name: ETCD_ELECTION_TIMEOUT, value: '5000'}]",
        "command: [sh, -c, 'exec etcd --heartbeat-interval=500 $MORE']",
        "command: [kube-apiserver, --version]",
    ] {
        assert_eq!(check(container), [""; 0], "{container}");
    }
}

#[test]
fn no_finding_shows_an_encryption_key() {
    let sandbox = Sandbox::new();
    for key in ["canary-canary", "Y2FuYXJ5Y2FuYXJ5"] {
        let config = format!(
            "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\n\
             resources: [{{resources: [secrets], providers: [{{aescbc: {{keys: [{{name: a, secret: {key}}}]}}}}]}}]\n"
        );
        let setting = format!("ENCRYPTION_PROVIDER_CONFIG={}", base64(&config));
        sandbox.write("a.yaml", config);
        for outcome in [
            sandbox.run_with("check -e kube-env", &[&setting]),
            sandbox.run("check -f a.yaml --set KUBERNETES_VERSION=1.34.3"),
        ] {
            assert!(!outcome.reports(1, &["keys[0].secret"]).contains(key));
        }
    }
}

#[test]
fn the_documented_rules_of_a_users_own_program_work() {
    let (sandbox, page) = (Sandbox::new(), include_str!("../../docs/program-rules.md"));
    let rules = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    sandbox.write("site/manifests/releases/rules/programs/gateway.yaml", rules);
    let check = |flags: &str| {
        sandbox.write(
            "site/manifests/gateway.yaml",
            pod(&format!("command: [/bin/gateway, {flags}]")),
        );
        sandbox.run("check -e kube-env -c site --strict")
    };
    let sound = "'--upstream=http://a'";
    check(&format!("{sound}, --workers, '9', --idle-workers=8, --other, word")).ok();
    check("--workers=1").reports(1, &["gateway needs --upstream"]);
    for (flag, message) in [
        ("--retries=0", "needs --retries to be at least `1`, but it is `0`"),
        ("--idle-workers=4", "less than --workers (`4` by default)"),
        ("--tls-cert=/dev/null", "needs --tls-key to be set when --tls-cert is set"),
        ("'--mode=http,grcp'", "did you mean `grpc`?"),
        ("'--mode=http,http'", "`http` is there twice"),
    ] {
        check(&format!("{sound}, {flag}")).reports(1, &[message]);
    }
}

#[test]
fn a_catalog_adds_to_a_built_in_programs_rules() {
    let sandbox = Sandbox::new();
    let rules = "rules:\n  --profiling: {one_of: [false], hint: the site forbids it}\n";
    sandbox.write("site/manifests/releases/rules/programs/kube-apiserver.yaml", rules);
    let flags = "APISERVER_EXTRA_ARGS=--profiling --authorization-mode=Rbac";
    sandbox
        .run_with("check -e kube-env -c site", &[flags])
        .reports(1, &["the site forbids it", "`RBAC`"]);
}

#[test]
fn a_mistake_in_a_rule_is_reported_even_if_its_program_is_absent() {
    for (rules, message) in [
        ("rules: {--a: {mni: 1}}", "did you mean `min`?"),
        ("rules: {a: {min: 1}}", "expected a path"),
        ("rules: {--a.@size: {min: 1}}", "expected a path"),
        ("rules: {--a: {min: soon}}", "expected a number"),
        ("rules: {--a: {pattern: '('}}", "not a regular expression"),
        ("include: [servng]", "did you mean `serving`?"),
        ("format: 2", "use a newer kubekiln"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("site/manifests/releases/rules/programs/gateway.yaml", rules);
        sandbox.run("render -e kube-env -c site").fails(&[message, "gateway.yaml:1"]);
    }
}

#[test]
fn the_built_in_rules_are_well_formed_and_name_only_flags_and_fields_that_exist() {
    let (sandbox, releases) =
        (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/manifests/releases"));
    let (mut tables, mut rules) = (String::new(), Vec::new());
    for entry in walkdir::WalkDir::new(releases)
        .into_iter()
        .map(Result::unwrap)
        .filter(|it| it.file_type().is_file())
    {
        let (path, text) =
            (entry.path().to_str().unwrap(), std::fs::read_to_string(entry.path()).unwrap());
        match path.split_once("/rules/") {
            Some((_, name)) => rules.push((name.to_owned(), text)),
            None => tables += &text,
        }
    }
    let known: std::collections::HashSet<_> =
        tables.split([' ', ':', '=', ',', '[', ']', '\n']).collect();
    for (name, text) in &rules {
        // In a folder, every file and every pattern is read at once.
        sandbox.write(&format!("site/manifests/releases/rules/{name}"), text);
        let lines = text
            .lines()
            .map(|line| line.split(" # ").next().unwrap().split("hint:").next().unwrap());
        for word in lines.flat_map(|line| line.split([' ', ',', '[', ']', '{', '}', ':'])) {
            let flag = word.strip_prefix("--").or(word.strip_prefix("gate."));
            let flag = flag
                .map(|it| it.split('.').next().unwrap())
                .filter(|it| !it.is_empty() && !it.contains(['*', '=']));
            assert!(flag.is_none_or(|it| known.contains(it)), "{name}: {word}");
        }
    }
    assert!(rules.len() > 15);
    sandbox.run("check -e kube-env -c site").ok();
}

#[test]
fn an_old_bundle_gets_the_built_in_rules() {
    let bundle = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.tar.gz");
    let check = format!("check -e kube-env -b {bundle} --allow bundle-version");
    let sandbox = Sandbox::new();
    sandbox.run(&check).ok();
    sandbox
        .run(&format!("{check} --set APISERVER_EXTRA_ARGS=--authorization-mode=RBAC,RBAC"))
        .reports(1, &["twice"]);
}

#[test]
fn a_misspelled_field_does_not_show_an_encryption_key_either() {
    for key in ["secrets: canary", "secret:canary"] {
        let config = format!(
            "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\n\
             resources: [{{resources: [pods], providers: [{{aescbc: {{keys: [{{name: a, {key}}}]}}}}]}}]\n"
        );
        let outcome = Sandbox::new()
            .write("a.yaml", config)
            .run("check -f a.yaml --set KUBERNETES_VERSION=1.34.3");
        assert!(!outcome.reports(1, &["[unknown-field]"]).contains("canary"));
    }
}

#[test]
fn a_scheduler_other_than_the_nodes_own_may_have_further_plugins() {
    let config = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n\
        profiles: [{plugins: {multiPoint: {enabled: [{name: Gangs}], disabled: [{name: PrioritySort}]}}}]\n";
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", config);
    assert_eq!(
        sandbox.run(&format!("check -f a.yaml {LOOSE}")).findings(),
        ["warning unknown-plugin a.yaml:3"]
    );
    let setting = format!("KUBE_SCHEDULER_CONFIG={config}");
    sandbox.run_with("check -e kube-env", &[&setting]).reports(1, &["[unknown-plugin]"]);
    sandbox.run_with("check -e kube-env --allow unknown-plugin", &[&setting]).ok();
}

#[test]
fn the_api_server_must_reach_the_nodes_own_etcd() {
    let check = |setting| Sandbox::new().run_with("check -e kube-env", &[setting]);
    check("ETCD_EXTRA_ARGS=--listen-client-urls=https://0.0.0.0:2379").ok();
    for setting in [
        "ETCD_EXTRA_ARGS=--listen-client-urls=https://192.0.2.10:2379",
        "APISERVER_EXTRA_ARGS=--etcd-servers=http://127.0.0.1:2379",
        "APISERVER_EXTRA_ARGS=--etcd-servers=https://localhost:2380",
    ] {
        check(setting).reports(1, &["[unreachable-etcd]"]);
    }
}
