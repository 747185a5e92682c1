//! The built-in addons, the example catalog, and what the addon manager needs.

use serde_json::{Value, json};

use crate::common::addons::*;
use crate::common::*;

const MODE: &str = "addonmanager.kubernetes.io/mode";

fn render(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    sandbox.run(&format!("render -e kube-env --strict {arguments}")).objects()
}

fn find<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let fits = |it: &&Value| it["kind"] == kind && it["metadata"]["name"] == name;
    objects.iter().find(fits).unwrap_or_else(|| panic!("no {kind} {name}"))
}

/// Some data of a ConfigMap, read as YAML or JSON.
fn data(objects: &[Value], name: &str, key: &str) -> Value {
    documents(find(objects, "ConfigMap", name)["data"][key].as_str().unwrap()).remove(0)
}

#[test]
fn each_has_a_switch_and_a_row_in_the_manual() {
    let rows = Sandbox::new().run(&format!("list addons {EVERY_ADDON} --format json")).json();
    for row in items(&rows) {
        let name = row["name"].as_str().unwrap();
        assert_eq!(row["reason"] == "its condition holds", name != "coredns", "{row}");
        let start = format!("| `{name}` |");
        let line = include_str!("../../docs/addons.md").lines().find(|it| it.starts_with(&start));
        assert!(
            line.is_some_and(|it| it.contains("| run") || it.contains("| validated")),
            "{name}"
        );
    }
}

#[test]
fn the_detector_keeps_its_profiler_on_loopback_and_the_provisioner_may_run_its_probe() {
    let objects = render(&Sandbox::new(), "node-problem-detector local-path-storage");
    let of_kind = |kind: &str| objects.iter().find(|it| it["kind"] == kind).unwrap();
    let detector = &of_kind("DaemonSet")["spec"]["template"];
    assert_eq!(flag(detector, "address"), Some("127.0.0.1"));
    assert!(!detector.to_string().contains("httpGet"));
    let rules = items(&of_kind("Role")["rules"]);
    let rule = rules.iter().find(|it| it["resources"][0] == "configmaps").unwrap();
    assert!(items(&rule["verbs"]).contains(&"list".into()));
}

#[test]
fn each_is_sound_on_every_distro_and_release() {
    let sandbox = Sandbox::new();
    let distros = sandbox.distros().into_iter().map(|distro| format!("-d {distro}"));
    let releases = (31..=37).map(|minor| format!("--set KUBERNETES_VERSION=1.{minor}.0"));
    for (index, node) in distros.chain(releases).enumerate() {
        let addons = [EVERY_ADDON, TUNED_ADDONS][index % 2];
        for object in render(&sandbox, &format!("addons/ {node} {addons} --set KUBE_PROXY_MODE=")) {
            let name = &object["metadata"]["name"];
            assert!(object["metadata"]["labels"][MODE].is_string(), "{name}");
            assert!(!object["rules"].to_string().contains('*'), "{name}");
            assert!(!object["rules"].to_string().contains("secrets"), "{name}");
            let pod = &object["spec"]["template"]["spec"];
            for container in pod["containers"].as_array().into_iter().flatten() {
                let is_on_loopback = name == "node-problem-detector";
                assert_eq!(container["livenessProbe"].is_object(), !is_on_loopback, "{name}");
                assert!(container["resources"]["requests"]["cpu"].is_string(), "{name}");
                assert!(pod["tolerations"].is_array(), "{name}");
            }
        }
    }
}

#[test]
fn tags_follow_the_release() {
    let images = |version| {
        let list =
            format!("list images -e kube-env {EVERY_ADDON} --set KUBERNETES_VERSION={version}");
        Sandbox::new().run(&list).ok()
    };
    let [old, new] = ["1.31.0", "1.36.0"].map(images);
    assert!(old.contains("metrics-server:v0.8.") && old.contains("detector:v0.8."), "{old}");
    assert!(new.contains("metrics-server:v0.9.") && new.contains("detector:v1.36."), "{new}");
    assert!(new.contains("docker.io/library/busybox:"));
}

#[test]
fn both_dns_servers_take_stub_domains_and_upstream_resolvers() {
    let sandbox = Sandbox::new();
    let tuned = render(&sandbox, &format!("addons/ {TUNED_ADDONS}"));
    let corefile = find(&tuned, "ConfigMap", "coredns")["data"]["Corefile"].as_str().unwrap();
    for part in [
        "forward . 192.0.2.55 {",
        "\ncorp.example:53 {\n    forward . 192.0.2.53 192.0.2.54\n",
        "\nlab.example:53 {\n    forward . [fd00::53]:5353\n",
    ] {
        assert!(corefile.contains(part), "{corefile}");
    }
    let kube_dns = render(&sandbox, &format!("kube-dns {TUNED_ADDONS} --set ADDONS="));
    assert_eq!(data(&kube_dns, "kube-dns", "upstreamNameservers"), json!(["192.0.2.55"]));
    assert_eq!(
        data(&kube_dns, "kube-dns", "stubDomains"),
        json!({"corp.example": ["192.0.2.53", "192.0.2.54"], "lab.example": ["[fd00::53]:5353"]})
    );
    for (setting, cause) in [
        ("DNS_STUB_DOMAINS=corp.example", "DOMAIN=ADDRESS"),
        ("DNS_STUB_DOMAINS=cluster.local=192.0.2.53", "the cluster's own domain"),
        ("DNS_UPSTREAM_NAMESERVERS=dns.example", "an IP address"),
        ("DNS_UPSTREAM_NAMESERVERS=10.96.0.10:53", "the cluster's DNS itself"),
    ] {
        sandbox.run_with("render -e kube-env", &[setting]).fails(&[cause]);
    }
}

#[test]
fn the_other_parts_follow_the_addons_that_are_on() {
    let sandbox = Sandbox::new();
    for (addons, dns, address) in
        [(EVERY_ADDON, "kube-dns", "10.96.0.10"), (TUNED_ADDONS, "coredns", "169.254.20.10")]
    {
        let objects = render(&sandbox, addons);
        assert_eq!(find(&objects, "Deployment", dns)["spec"].get("replicas"), None);
        let scaler = find(&objects, "Deployment", "dns-autoscaler").to_string();
        assert!(scaler.contains(&format!("--target=Deployment/{dns}")));
        assert_eq!(data(&objects, "dns-autoscaler", "linear")["min"], 2);
        assert_eq!(
            render(&sandbox, &format!("kubelet-config {addons}"))[0]["clusterDNS"][0],
            address
        );
        let network = data(&objects, "flannel", "net-conf.json");
        assert_eq!(network["Network"], "10.244.0.0/16");
        assert_eq!(network["IPv6Network"].is_string(), dns == "coredns");
        let output = &data(&objects, "fluent-bit", "fluent-bit.yaml")["pipeline"]["outputs"][0];
        assert_eq!(output["http_passwd"].is_string(), dns == "coredns");
    }
}

#[test]
fn an_addon_that_is_required_counts_as_much_as_one_that_is_switched_on() {
    let sandbox = Sandbox::new();
    let requires = "when: NODE_IP\nrequires: [coredns, dns-autoscaler, flannel, kube-proxy]";
    sandbox.write("mine/addons/site/addon.yaml", requires);
    let switches = "--set CLUSTER_DNS_CORE_DNS=true --set ENABLE_DNS_HORIZONTAL_AUTOSCALER=true \
        --set ENABLE_FLANNEL=true --set KUBE_PROXY_DAEMONSET=true";
    for role in ["true", "false"] {
        let [required, switched] = ["-c mine", switches].map(|how| {
            let node =
                format!("--set KUBERNETES_MASTER={role} --set KUBERNETES_MASTER_NAME=192.0.2.10");
            sandbox.run(&format!("render -e kube-env {node} {how} -o out")).ok();
            sandbox.tree("out/etc")
        });
        assert!(required == switched);
        let unit = String::from_utf8_lossy(&required["systemd/system/kubelet.service"]);
        assert!(unit.contains("modprobe@br_netfilter"), "{unit}");
    }
    let worker =
        "render -e kube-env --set KUBERNETES_MASTER=false --set KUBERNETES_MASTER_NAME=192.0.2.10";
    assert_eq!(
        sandbox.run(&format!("{worker} --set ADDONS=only-masters-have-it,kube-proxy")).ok(),
        ""
    );
    let no_dns = ["ENABLE_CLUSTER_DNS=false", "ADDONS=dns-autoscaler"];
    sandbox.run_with("render -e kube-env", &no_dns).fails(&["DNS_AUTOSCALER_TARGET"]);
}

#[test]
fn fluent_bit_takes_a_private_ca() {
    let with = |ca: &str| {
        Sandbox::new()
            .run_with("render -e kube-env logging", &[&format!("LOGGING_ELASTICSEARCH_CA={ca}")])
    };
    let pem = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n";
    let objects = with(pem).objects();
    assert_eq!(find(&objects, "ConfigMap", "fluent-bit")["data"]["ca.crt"], pem);
    let output = &data(&objects, "fluent-bit", "fluent-bit.yaml")["pipeline"]["outputs"][0];
    assert_eq!(output["tls.ca_file"], "/etc/fluent-bit/ca.crt");
    with("/etc/ca.pem").fails(&["not its path"]);
}

#[test]
fn the_example_catalog_has_an_addon_a_distro_and_a_patch() {
    let sandbox = Sandbox::new();
    let site = format!("-c {EXAMPLE_CATALOG} -d site-linux");
    let objects =
        render(&sandbox, &format!("{site} {GRAFANA} --set ADDONS=coredns,local-path-storage"));
    assert_eq!(find(&objects, "Secret", "grafana")["metadata"]["namespace"], "monitoring");
    assert_eq!(find(&objects, "Namespace", "monitoring")["metadata"].get("namespace"), None);
    assert_eq!(
        data(&objects, "grafana-sources", "prometheus.yaml")["datasources"][0]["url"],
        "http://prometheus:9090"
    );
    let coredns =
        &find(&objects, "Deployment", "coredns")["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(coredns["resources"]["requests"], json!({"cpu": "250m", "memory": "70Mi"}));
    let paths = &data(&objects, "local-path-config", "config.json")["nodePathMap"][0]["paths"];
    assert_eq!(paths[0], "/mnt/data/local-path-storage/volumes");

    sandbox.run(&format!("bundle build {site} {GRAFANA} --addon grafana -o grafana.tar.gz")).ok();
    sandbox.run("render -b grafana.tar.gz grafana").fails(&["GRAFANA_ADMIN_PASSWORD"]);
    assert_eq!(render(&sandbox, &format!("-b grafana.tar.gz grafana {GRAFANA}")).len(), 5);
}

#[test]
fn the_addon_manager_gets_a_mode_and_a_namespace_for_every_object() {
    let sandbox = Sandbox::new();
    let objects = "--- {apiVersion: v1, kind: Namespace, metadata: {name: a}}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: b, labels: null}}
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
--- {apiVersion: a.test/v1, kind: ClusterPolicy, metadata: {name: d, namespace: a, labels: {addonmanager.kubernetes.io/mode: EnsureExists}}}";
    sandbox.write("mine/addons/a/all.yaml", objects);
    assert_eq!(render(&sandbox, "a -c mine"), documents(objects));
    let managed = "a -c mine --set ENABLE_ADDON_MANAGER=true";
    let supplied =
        |it: &Value| json!([it["metadata"]["labels"][MODE], it["metadata"]["namespace"]]);
    assert_eq!(
        Value::from_iter(render(&sandbox, managed).iter().map(supplied)),
        json!([
            ["EnsureExists", null],
            ["Reconcile", null],
            ["Reconcile", "default"],
            ["EnsureExists", "a"]
        ])
    );
    let large = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"a": "x".repeat(300_000)}});
    sandbox.write("mine/addons/a/all.yaml", large.to_string());
    let outcome = sandbox.run(&format!("render {managed}"));
    assert!(outcome.stdout.contains("mode: EnsureExists"));
    outcome.warns(&["oversized-object"]);
}

#[test]
fn apply_needs_no_cluster_to_refuse_or_to_stand_back() {
    let sandbox = Sandbox::new();
    sandbox.run("apply --root . --prune").fails(&["nothing says which addons"]);
    sandbox.run("apply --root . -e kube-env --prune=kube-dns").fails(&["kube-dns is on"]);
    sandbox
        .run("apply --root . -e kube-env --set ENABLE_ADDON_MANAGER=true")
        .warns(&["nothing is applied"]);
}
