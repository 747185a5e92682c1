//! Rendering adapts to a user's flags and settings, so that the programs start and stay up.

use serde_json::{Value, json};

use crate::common::*;

fn render(name: &str, settings: &[&str]) -> Value {
    Sandbox::new().run_with(&format!("render {name} -e kube-env"), settings).object()
}

/// `HOST:PORT` of each probe that makes a request of this kind.
fn probed(pod: &Value, kind: &str) -> Vec<String> {
    let probes = ["startupProbe", "livenessProbe", "readinessProbe"]
        .map(|it| &pod["spec"]["containers"][0][it][kind]);
    let target = |it: &&Value| Some(format!("{}:{}", it["host"].as_str()?, it["port"]));
    let mut targets: Vec<_> = probes.iter().filter_map(target).collect();
    targets.dedup();
    targets
}

#[test]
fn probes_follow_a_changed_port_or_address() {
    for (name, setting, target) in [
        ("kube-apiserver", "APISERVER_EXTRA_ARGS=--secure-port 8443", "127.0.0.1:8443"),
        ("kube-apiserver", "APISERVER_EXTRA_ARGS=--bind_address=192.0.2.10", "192.0.2.10:6443"),
        (
            "kube-controller-manager",
            "CONTROLLER_MANAGER_EXTRA_ARGS=--bind-address=0.0.0.0",
            "127.0.0.1:10257",
        ),
        (
            "kube-scheduler",
            "SCHEDULER_EXTRA_ARGS=--bind-address=::1 --secure-port=9000",
            "::1:9000",
        ),
        (
            "kube-proxy",
            "KUBEPROXY_EXTRA_ARGS=--healthz-bind-address=192.0.2.10:9000",
            "192.0.2.10:9000",
        ),
        ("etcd", "ETCD_EXTRA_ARGS=--listen-metrics-urls=http://0.0.0.0:9000", "127.0.0.1:9000"),
        (
            "etcd",
            "ETCD_EXTRA_ARGS=--listen-metrics-urls=https://127.0.0.1:9001,http://[::1]:9000",
            "::1:9000",
        ),
    ] {
        assert_eq!(probed(&render(name, &[setting]), "httpGet"), [target], "{setting}");
    }
}

#[test]
fn probes_follow_a_patch_unless_it_sets_them_itself() {
    let sandbox = Sandbox::new();
    let run = |probe: &str| {
        let patch = format!(
            "spec: {{containers: [{{name: kube-scheduler, command: [--secure-port=9000], {probe}}}]}}"
        );
        sandbox
            .write("site/manifests/kube-scheduler.patch.yaml", patch)
            .run("render kube-scheduler -e kube-env -c site")
    };
    assert_eq!(probed(&run("").object(), "httpGet"), ["127.0.0.1:9000"]);
    run("livenessProbe: {httpGet: {port: 9001}}").fails(&[
        "livenessProbe",
        "9001",
        "keep killing the pod",
    ]);
}

#[test]
fn without_anonymous_requests_the_api_servers_probes_only_connect() {
    let pod = render("kube-apiserver", &["APISERVER_EXTRA_ARGS=--anonymous-auth=false"]);
    assert_eq!(
        (probed(&pod, "httpGet"), probed(&pod, "tcpSocket")),
        (vec![], vec!["127.0.0.1:6443".to_owned()])
    );
}

#[test]
fn the_masters_own_components_follow_the_api_servers_port() {
    let sandbox = Sandbox::with_cluster();
    sandbox
        .boot("--set APISERVER_EXTRA_ARGS=--secure-port=8443")
        .warns(&["KUBE_APISERVER_PORT", "load balancer"]);
    assert!(sandbox.read("root/etc/kubernetes/scheduler.conf").contains(":8443"));
    assert!(sandbox.read("root/etc/kubernetes/admin.conf").contains(":6443"));
}

#[test]
fn the_node_mask_fits_the_pod_range() {
    let masks = |ranges: &str, extra: &str| {
        let services =
            if ranges.contains(':') { "10.96.0.0/12,fd00:96::/112" } else { "10.96.0.0/12" };
        let settings = [
            format!("CLUSTER_IP_RANGE={ranges}"),
            format!("SERVICE_CLUSTER_IP_RANGE={services}"),
            format!("CONTROLLER_MANAGER_EXTRA_ARGS={extra}"),
        ];
        let pod = render("kube-controller-manager", &settings.each_ref().map(String::as_str));
        let masks =
            command_of(&pod).into_iter().filter_map(|it| it.strip_prefix("--node-cidr-mask-size"));
        Vec::from_iter(masks).join(" ")
    };
    assert_eq!(masks("10.244.0.0/24,fd00:1::/48", ""), "");
    assert_eq!(masks("10.244.0.0/25,fd00:1::/40", ""), "-ipv4=27 -ipv6=56");
    assert_eq!(masks("10.244.0.0/16,fd00:1::/104", ""), "-ipv6=112");
    assert_eq!(masks("10.244.0.0/25", "--node-cidr-mask-size=26"), "=26");
}

#[test]
fn the_templates_flag_gives_way_but_a_users_own_does_not() {
    let file = "--authorization-config=/etc/kubernetes/pki/authorizers.yaml";
    let pod = render("kube-apiserver", &[&format!("APISERVER_EXTRA_ARGS={file}")]);
    assert_eq!(flag(&pod, "authorization-mode"), None);
    let both = format!("APISERVER_EXTRA_ARGS={file} --authorization-mode=RBAC");
    Sandbox::new()
        .run_with("check -e kube-env", &[&both])
        .reports(1, &["--authorization-mode", "[conflicting-options]"]);
}

#[test]
fn each_config_setting_brings_its_file_its_flag_and_its_mount() {
    let sandbox = Sandbox::new();
    let names = [
        ("authentication", "authentication-config"),
        ("authorization", "authorization-config"),
        ("admission", "admission-control-config-file"),
    ];
    let text = |name: &str| {
        startup::SAMPLES[name].document.to_string().replace("/site/", "/authorization/")
    };
    let settings =
        names.map(|(name, _)| format!("APISERVER_{}_CONFIG={}", name.to_uppercase(), text(name)));
    sandbox
        .run_with("render -e kube-env -o root --strict", &settings.each_ref().map(String::as_str))
        .ok();
    let pod = &documents(&sandbox.read("root/etc/kubernetes/manifests/kube-apiserver.yaml"))[0];
    for (name, flag_name) in names {
        let folder = format!("/etc/kubernetes/{name}");
        assert_eq!(flag(pod, flag_name), Some(&*format!("{folder}/config.yaml")));
        assert_eq!(sandbox.read(&format!("root{folder}/config.yaml")).trim(), text(name));
        let mount = json!({"name": name, "mountPath": folder, "readOnly": true});
        assert!(items(&pod["spec"]["containers"][0]["volumeMounts"]).contains(&mount));
    }
    assert_eq!(flag(pod, "authorization-mode"), None);
    sandbox
        .run_with("check -e kube-env", &[&settings[1], "ENABLE_LEGACY_ABAC=true"])
        .reports(1, &["ENABLE_LEGACY_ABAC off"]);
}
