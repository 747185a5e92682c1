//! `diff --from X --to Y`

use serde_json::{Value, json};

use crate::common::*;

fn diff(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("diff {arguments} --format json")).report()
}

fn pods(report: &Value) -> Vec<String> {
    let describe = |pod: &Value| {
        format!("{} {}", pod["effect"].as_str().unwrap(), pod["name"].as_str().unwrap())
    };
    items(&report["pods"]).iter().map(describe).collect()
}

#[test]
fn two_kube_envs_show_the_setting_behind_each_change_and_the_pods_that_it_touches() {
    let sandbox = Sandbox::new();
    sandbox.write("old", "").write(
        "new",
        "ENABLE_ETCD_EVENTS: true\nKUBE_PROXY_DISABLE: true\nSCHEDULER_TEST_ARGS: --profiling-\n",
    );
    let report = diff(&sandbox, "-e kube-env --from old --to new");
    assert_eq!(
        pods(&report),
        [
            "start etcd-events",
            "restart kube-apiserver",
            "stop kube-proxy",
            "restart kube-scheduler"
        ]
    );
    for (path, place) in [
        ("Pod etcd-events", "new:1"),
        ("[--etcd-servers-overrides]", "new:1"),
        ("Pod kube-proxy", "new:2"),
        ("[--profiling]", "new:3"),
    ] {
        let causes = &difference(&report, path)["values"][1]["causes"];
        assert!(items(causes).iter().map(|cause| &cause["place"]).eq([place]), "{path}: {causes}");
    }
    // Without kube-proxy, a boot also needs fewer kernel modules and sysctls.
    let (host, pods): (Vec<_>, Vec<_>) =
        paths(&report).into_iter().partition(|it| it.contains(".conf"));
    assert_eq!(pods.iter().filter(|it| it.starts_with("Pod ")).count(), 4, "{pods:?}");
    assert!(host.iter().any(|it| it.contains("modules-load.d/kubekiln.conf")), "{host:?}");
    assert_eq!(diff(&sandbox, "--from kube-env --to kube-env")["same"], true);
}

#[test]
fn a_change_of_role_is_a_change() {
    let sandbox = Sandbox::new();
    sandbox.write("none", sandbox.read("kube-env").replace("KUBERNETES_MASTER: 'true'", ""));
    assert!(pods(&diff(&sandbox, "--from kube-env --to none")).contains(&"stop etcd".into()));
}

#[test]
fn two_catalogs_are_compared_on_every_distro_in_both_roles_and_in_addons_that_are_off() {
    let sandbox = Sandbox::new();
    for (side, number) in [("old", 1), ("new", 2)] {
        sandbox.write(
            &format!("{side}/addons/a/a.yaml"),
            format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a, generation: {number}}}"),
        );
    }
    sandbox
        .write(
            "new/distros/flatcar/manifests/kube-proxy.patch.yaml",
            "# kubekiln:\n#   when: not KUBERNETES_MASTER\nspec: {hostPID: true}",
        )
        .write("new/distros/site/distro.yaml", "parent: cos\n")
        .write("new/manifests/etcd-events.patch.yaml", "spec: {hostPID: true}");
    let outcome = sandbox.run("diff --from old --to new --format json");
    assert!(
        outcome.stderr.contains("caused no difference: manifests/etcd-events.patch.yaml\n"),
        "{}",
        outcome.stderr
    );
    let report = outcome.report();
    assert_eq!(
        paths(&report),
        ["Pod kube-proxy spec.hostPID", "ConfigMap a metadata.generation", "the distro site "]
    );
    let workers =
        json!([{"distro": "coreos", "role": "worker"}, {"distro": "flatcar", "role": "worker"}]);
    assert_eq!(difference(&report, "hostPID")["only_in"], workers);
    assert_eq!(
        report["pods"],
        json!([{"name": "kube-proxy", "effect": "restart", "only_in": workers}])
    );
    let on_ubuntu = diff(&sandbox, "--from old --to new -d ubuntu");
    assert_eq!(paths(&on_ubuntu), ["ConfigMap a metadata.generation"]);
}

#[test]
fn one_diff_covers_several_kube_envs_and_a_catalog() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read("kube-env");
    sandbox
        .write("old/kube-env", &cluster)
        .write("old/node", "HOST_DISTRO: flatcar\nSCHEDULER_EXTRA_ARGS: --v=3")
        .write("old/catalog/manifests/etcd.patch.yaml", "spec: {hostPID: true}")
        .write("new/kube-env", cluster + "\nSCHEDULER_EXTRA_ARGS: --v=9\nDNS_REPLICAS: 5")
        .write("new/node", "HOST_DISTRO: flatcar\nSCHEDULER_EXTRA_ARGS: --v=4")
        .write("new/catalog/manifests/etcd.patch.yaml", "spec: {hostIPC: true}");
    let sides = "--from old/kube-env --from old/node --from old/catalog \
                 --to new/kube-env --to new/node --to new/catalog";
    let report = diff(&sandbox, sides);
    assert_eq!(report["sides"][0], "old/kube-env + old/node + old/catalog");
    assert_eq!(report["cases"], json!([{"distro": "flatcar", "role": null}]));
    assert_eq!(pods(&report), ["restart etcd", "restart kube-scheduler"]);
    assert_eq!(difference(&report, "[--v]")["values"][1]["value"], "4");
    assert_eq!(difference(&report, "spec.replicas")["values"][1]["value"], 5);

    // Without a distro, every distro is compared. The kube-envs still decide the role.
    sandbox.write("old/node", "").write("new/node", "KUBERNETES_MASTER: false");
    let report = diff(&sandbox, sides);
    assert!(items(&report["cases"]).len() > 10 && pods(&report).contains(&"stop etcd".into()));

    sandbox.run("render -e kube-env -o tree").ok();
    sandbox
        .run("diff --from tree --from old/catalog --to kube-env")
        .fails(&["cannot share a side"]);
}

#[test]
fn a_whole_catalog_stands_alone_so_that_a_deleted_file_shows() {
    let sandbox = Sandbox::new();
    sandbox.run("bundle build -e kube-env -o b.tar.gz").ok();
    sandbox.run("bundle extract b.tar.gz -o b").ok();
    std::fs::create_dir(sandbox.path("nothing")).unwrap();
    std::fs::remove_file(sandbox.path("b/catalog/manifests/kube-scheduler.yaml.tera")).unwrap();
    assert_eq!(
        paths(&diff(&sandbox, "--from nothing --to b/catalog -d rhel")),
        ["Pod kube-scheduler "]
    );
}

#[test]
fn two_bundles_are_compared_as_built_or_for_a_given_kube_env() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/kube-scheduler.patch.yaml",
        "spec: {containers: [{name: kube-scheduler, command: [--profiling-]}]}",
    );
    sandbox.run("bundle build -e kube-env -o a.tar.gz").ok();
    sandbox.run("bundle build -e kube-env -c mine --set DNS_REPLICAS=5 -o b.tar.gz").ok();
    sandbox.run("bundle build -e kube-env --set KUBERNETES_VERSION=1.34.4 -o c.tar.gz").ok();
    let as_built = diff(&sandbox, "--from a.tar.gz --to b.tar.gz");
    assert_eq!(difference(&as_built, "spec.replicas")["only_in"][0]["role"], "rendered/");
    assert_eq!(difference(&as_built, "[--profiling]")["values"][1]["causes"][0]["kind"], "patch");
    assert_eq!(paths(&diff(&sandbox, "--from a.tar.gz --to b.tar.gz -e kube-env")).len(), 1);
    assert_eq!(pods(&diff(&sandbox, "--from a.tar.gz --to c.tar.gz")).len(), 4);
}

#[test]
fn drift_on_a_node_is_found() {
    let sandbox = Sandbox::new();
    sandbox
        .write("features", all_features())
        .run("render -e kube-env -e features -d cos -o node")
        .ok();
    let drift = || diff(&sandbox, "-e kube-env --from features --to node -d cos");
    assert_eq!(drift()["same"], true);

    let pod = |name| format!("node/etc/kubernetes/manifests/{name}");
    sandbox.write(&pod("etcd.yaml.bak"), sandbox.read(&pod("etcd.yaml")).replace("100m", "1"));
    sandbox.write(
        &pod("kube-proxy.yaml"),
        sandbox.read(&pod("kube-proxy.yaml")).replace("--v=2", "--v=9"),
    );
    sandbox.write(&pod("kube-scheduler.yaml"), "{ broken");
    std::fs::remove_file(sandbox.path("node/var/lib/kubelet/config.yaml")).unwrap();
    let report = drift();
    assert_eq!(pods(&report), ["restart etcd", "restart kube-proxy", "stop kube-scheduler"]);
    for (path, history) in [
        ("[--v]", "was edited"),
        ("etcd.yaml.bak", "was not written"),
        ("kubelet/config.yaml", "was removed"),
    ] {
        assert!(
            difference(&report, path)["values"][1]["causes"][0]["name"]
                .as_str()
                .unwrap()
                .starts_with(history)
        );
    }
    sandbox.run("diff --from node --to node/etc/kubernetes").fails(&["only a part"]);
}

#[test]
fn secrets_are_masked_in_every_format_but_still_show_as_changed() {
    let sandbox = Sandbox::new();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: 't-{{ A_TOKEN }}'}\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: {{ LOGIN }}}";
    let patch = "metadata: {annotations: {'{{ A_TOKEN }}': a}}\nspec: {containers: [{name: etcd, env: [{name: {{ A_TOKEN }}}], args: [run, '-{{ A_TOKEN }}', '--t={{ A_TOKEN | upper }}']}]}";
    sandbox
        .write("mine/addons/kube-dns/s.yaml.tera", secret)
        .write("mine/manifests/etcd.patch.yaml.tera", patch)
        .write("mine/manifests/files/a.conf.tera", "one\ntoken {{ A_TOKEN }}\n");
    for side in ["old", "new"] {
        let keys = base64(&ENCRYPTION_CONFIG.replace("first", &format!("canary-{side}")));
        sandbox.write(
            side,
            format!(
                "A_TOKEN: canary-{side}\nLOGIN: canary-{side}\nENCRYPTION_PROVIDER_CONFIG: {keys}\n"
            ),
        );
        sandbox
            .run(&format!("render -e kube-env -e {side} -c mine -o {side}-tree --no-check"))
            .ok();
    }
    for sides in ["old --to new", "old-tree --to new", "old-tree --to new-tree"] {
        let arguments = format!("-e kube-env -c mine --from {sides}");
        for format in ["text", "json", "markdown", "html"] {
            let outcome = sandbox.run(&format!("diff {arguments} --format {format}"));
            assert!(
                outcome.code == Some(1)
                    && !format!("{outcome:?}").to_lowercase().contains("canary"),
                "{}",
                outcome.stdout
            );
        }
        let report = diff(&sandbox, &arguments);
        for path in ["Secret s stringData.a", "etc/kubernetes/a.conf"] {
            assert!(
                items(&difference(&report, path)["values"])
                    .iter()
                    .all(|cell| cell["value"] == "(secret)")
            );
        }
        assert_eq!(
            difference(&diff(&sandbox, &format!("{arguments} --show-secrets")), "args[--t]")["values"]
                [1]["value"],
            "CANARY-NEW"
        );
    }
}

#[test]
fn a_pod_that_leaves_the_kubelets_folder_would_stop() {
    let sandbox = Sandbox::new();
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\n";
    sandbox
        .write("old/manifests/p.yaml", pod)
        .write("new/manifests/p.yaml", format!("# kubekiln:\n#   path: etc/off/p.yaml\n{pod}"));
    let report = diff(&sandbox, "--from old --to new -d cos");
    assert_eq!(
        (paths(&report), pods(&report)),
        (vec!["Pod p [(path)]".into()], vec!["stop p".into()])
    );
}

#[test]
fn a_change_that_this_kube_env_does_not_bring_out_is_warned_of() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("old")).unwrap();
    sandbox.write("new/manifests/partials/audit-flags.yaml.tera", "- --audit-policy-file=/mine");
    sandbox.write("new/manifests/settings/s.yaml", "ADVANCED_AUDIT_BACKEND: {default: webhook}");
    sandbox
        .run("diff --from old --to new -d cos")
        .warns(&["partials/audit-flags.yaml.tera, manifests/settings/s.yaml"]);
}

#[test]
fn a_setting_that_gives_a_whole_file_is_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("new", "ADVANCED_AUDIT_POLICY: '{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}'");
    let report = diff(
        &sandbox,
        "-e kube-env --from kube-env --to new --set ENABLE_APISERVER_ADVANCED_AUDIT=true",
    );
    assert!(
        items(&difference(&report, "omitStages")["values"][1]["causes"])
            .iter()
            .any(|cause| cause["name"] == "ADVANCED_AUDIT_POLICY")
    );
}

#[test]
fn a_secret_stays_masked_in_a_copy_and_in_a_file_that_has_lost_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/etcd.patch.yaml.tera",
        "metadata: {annotations: {a: {{ A_TOKEN }}}}",
    );
    sandbox.write(
        "env",
        format!("A_TOKEN: canary\nENCRYPTION_PROVIDER_CONFIG: {}", base64(ENCRYPTION_CONFIG)),
    );
    sandbox.run("render -e kube-env -e env -c mine -o node").ok();
    let etcd = sandbox.read("node/etc/kubernetes/manifests/etcd.yaml");
    sandbox.write("node/etc/kubernetes/manifests/etcd.bak", etcd);
    let keys = sandbox.path("node/etc/kubernetes/encryption/config.yaml");
    std::fs::set_permissions(keys, std::fs::Permissions::from_mode(0o644)).unwrap();
    sandbox
        .write("mine/manifests/files/a.pem", "-----BEGIN PRIVATE KEY-----\ncanary2\n")
        .write("mine/manifests/files/b", "# kubekiln:\n#   mode: 0600\nCanary3");
    let report = diff(
        &sandbox,
        "-e kube-env -c mine --from node --to env --set ENCRYPTION_PROVIDER_CONFIG=",
    );
    for path in ["etcd.bak", "encryption/config.yaml", "a.pem", "kubernetes/b"] {
        assert!(paths(&report).iter().any(|found| found.contains(path)), "{path}");
    }
    assert!(
        !report.to_string().contains("anary") && !report.to_string().contains("Y2FuYXJ5"),
        "{report:#}"
    );
}
