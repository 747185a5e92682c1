//! How settings steer the built-in static pods.

use serde_json::{Value, json};

use crate::common::*;

fn pod(name: &str, settings: &[&str]) -> Value {
    Sandbox::new()
        .run_with(&format!("render {name} -e kube-env --allow unknown-gate"), settings)
        .object()
}

fn names(settings: &[&str]) -> Vec<String> {
    let objects = Sandbox::new().run_with("render -e kube-env", settings).objects();
    let pods = objects.iter().filter(|object| object["kind"] == "Pod");
    pods.map(|pod| pod["metadata"]["name"].as_str().unwrap().to_owned()).collect()
}

fn container(pod: &Value) -> &Value {
    &pod["spec"]["containers"][0]
}

#[test]
fn a_worker_as_gke_describes_it_needs_no_other_input() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "gke",
        "CLUSTER_IP_RANGE: 10.8.0.0/14\nDETECT_LOCAL_MODE: NodeCIDR\nDNS_SERVER_IP: 10.12.0.10\n\
         KUBE_DOCKER_REGISTRY: region.registry.example/release\nKUBELET_ARGS: --v=2\n  --max-pods=110\n\
         KUBELET_VERSION: v1.32.1-gke.100\nKUBERNETES_MASTER: \"false\"\nKUBERNETES_MASTER_NAME: 10.0.0.2\nZONE: \"\"\n",
    );
    let outcome = sandbox.run("render -e gke");
    assert_eq!(outcome.stderr, "");
    let proxy = outcome.object();
    assert_eq!(
        container(&proxy)["image"],
        "region.registry.example/release/kube-proxy:v1.32.1-gke.100"
    );
    assert_eq!(flag(&proxy, "master"), Some("https://10.0.0.2:443"));
    assert_eq!(flag(&proxy, "detect-local-mode"), Some("NodeCIDR"));
}

#[test]
fn etcd_is_local_doubled_or_external() {
    assert!(
        names(&["ENABLE_ETCD_EVENTS=true"]).starts_with(&["etcd-events".into(), "etcd".into()])
    );
    let server = pod("kube-apiserver", &["ENABLE_ETCD_EVENTS=true"]);
    assert_eq!(flag(&server, "etcd-servers-overrides"), Some("/events#https://127.0.0.1:4002"));

    let external =
        ["ETCD_SERVERS=https://a.example:2379, https://[fd00::3]:2379", "ENABLE_ETCD_EVENTS=true"];
    assert_eq!(
        names(&external),
        ["kube-apiserver", "kube-controller-manager", "kube-proxy", "kube-scheduler"]
    );
    let server = pod("kube-apiserver", &external);
    assert_eq!(
        flag(&server, "etcd-servers"),
        Some("https://a.example:2379,https://[fd00::3]:2379")
    );
    assert_eq!(flag(&server, "etcd-servers-overrides"), None);
    assert!(flag(&server, "etcd-cafile").is_some());
    assert_eq!(
        flag(&pod("kube-apiserver", &["ETCD_SERVERS=http://a.example:2379"]), "etcd-cafile"),
        None
    );
}

#[test]
fn etcd_flags_and_probes_suit_its_version() {
    for (setting, prefix, live) in [
        ("ETCD_VERSION=3.4.16", "experimental-", "/health?exclude=NOSPACE&serializable=true"),
        ("KUBERNETES_VERSION=1.32.0", "experimental-", "/livez"),
        ("KUBERNETES_VERSION=1.37.0", "", "/livez"),
        ("ETCD_IMAGE=3.7.0-0", "", "/livez"),
    ] {
        let etcd = pod("etcd", &[setting]);
        assert_eq!(
            flag(&etcd, &format!("{prefix}watch-progress-notify-interval")),
            Some("5s"),
            "{setting}"
        );
        assert_eq!(
            command_of(&etcd).join(" ").contains("--experimental"),
            !prefix.is_empty(),
            "{setting}"
        );
        assert_eq!(container(&etcd)["livenessProbe"]["httpGet"]["path"], live);
    }
    let sandbox = Sandbox::new();
    sandbox.run("render -e kube-env --set ETCD_VERSION=3.3.10").fails(&["3.4 to 3.7"]);
    sandbox
        .run("render -e kube-env --set ETCD_VERSION=3.5.9 --set ETCD_IMAGE=3.6.5-0")
        .fails(&["make the two agree"]);
    sandbox
        .run("render -e kube-env --set ETCD_IMAGE=latest")
        .fails(&["ETCD_VERSION", "it was derived"]);
}

#[test]
fn etcd_members_are_named_after_their_hosts() {
    let etcd = pod("etcd", &["INITIAL_ETCD_CLUSTER=master-1,master-2,fd00::3"]);
    let members = "etcd-master-1=https://master-1:2380,etcd-master-2=https://master-2:2380,etcd-fd00::3=https://[fd00::3]:2380";
    assert_eq!(flag(&etcd, "initial-cluster"), Some(members));
    assert_eq!(flag(&etcd, "initial-advertise-peer-urls"), Some("https://master-1:2380"));
    assert_eq!(
        flag(&pod("etcd", &["INITIAL_ETCD_CLUSTER=192.0.2.10,192.0.2.11"]), "name"),
        Some("etcd-192.0.2.10")
    );
    Sandbox::new()
        .run("render -e kube-env --set INITIAL_ETCD_CLUSTER=a,b,c")
        .fails(&["master-1 is not in"]);
}

#[test]
fn ipv6_addresses_get_brackets_in_urls_and_nowhere_else() {
    let settings = [
        "NODE_IP=fd00::2",
        "ETCD_LISTEN_CLIENT_IP=fd00::2",
        "KUBERNETES_MASTER_NAME=[fd00::2]",
        "SERVICE_CLUSTER_IP_RANGE=fd00:96::/112",
        "CLUSTER_IP_RANGE=",
        "KUBE_APISERVER_HEALTHCHECK_ON_HOST_IP=true",
    ];
    let objects = Sandbox::new().run_with("render -e kube-env", &settings).objects();
    let (etcd, server) = (named(&objects, "etcd"), named(&objects, "kube-apiserver"));
    assert_eq!(
        flag(etcd, "listen-client-urls"),
        Some("https://127.0.0.1:2379,https://[fd00::2]:2379")
    );
    assert_eq!(flag(etcd, "listen-peer-urls"), Some("https://[fd00::2]:2380"));
    assert_eq!(flag(server, "advertise-address"), Some("fd00::2"));
    assert_eq!(container(server)["livenessProbe"]["httpGet"]["host"], "fd00::2");
    assert_eq!(flag(named(&objects, "kube-proxy"), "master"), Some("https://[fd00::2]:6443"));
    assert_eq!(flag(named(&objects, "kube-proxy"), "cluster-cidr"), Some("fd00:10:244::/56"));
    assert_eq!(
        objects.iter().find(|object| object["kind"] == "Service").unwrap()["spec"]["clusterIP"],
        "fd00:96::a"
    );
    Sandbox::new().run("render -e kube-env --set NODE_IP=fd00::2").fails(&["address-families"]);
}

#[test]
fn one_feature_gates_setting_reaches_every_component_but_etcd() {
    let settings =
        ["FEATURE_GATES=A=true, B=false", "SCHEDULER_EXTRA_ARGS=--feature-gates=B=true,C=true"];
    for name in ["kube-apiserver", "kube-controller-manager", "kube-proxy"] {
        assert_eq!(flag(&pod(name, &settings), "feature-gates"), Some("A=true,B=false"));
    }
    assert_eq!(
        flag(&pod("kube-scheduler", &settings), "feature-gates"),
        Some("A=true,B=true,C=true")
    );
    assert_eq!(flag(&pod("etcd", &settings), "feature-gates"), Some("InitialCorruptCheck=true"));
    assert_eq!(pod("kubelet-config", &settings)["featureGates"], json!({"A": true, "B": false}));
}

#[test]
fn extra_flags_merge_by_name_and_keep_every_byte() {
    let extra = r#"APISERVER_TEST_ARGS=--oidc-issuer-url=https://id.example --oidc-client-id=a?b=1&c=\1 --v=5 --profiling- --oidc-username-prefix="a b""#;
    let server =
        pod("kube-apiserver", &[extra, "API_SERVER_TEST_LOG_LEVEL=--v=3", "RUNTIME_CONFIG="]);
    assert_eq!(flag(&server, "oidc-client-id"), Some(r"a?b=1&c=\1"));
    assert_eq!(flag(&server, "oidc-username-prefix"), Some("a b"));
    assert_eq!(flag(&server, "v"), Some("5"));
    assert_eq!((flag(&server, "profiling"), flag(&server, "runtime-config")), (None, None));
}

#[test]
fn registries_can_be_redirected() {
    let digest = format!("3.6.6-0@sha256:{}", "ab".repeat(32));
    let settings = [
        "KUBE_DOCKER_REGISTRY=core.example:5000/",
        "KUBE_ADDON_REGISTRY=more.example/k8s",
        &format!("ETCD_IMAGE={digest}"),
        "KUBERNETES_VERSION=v1.34.3+site.1",
    ];
    let images = Sandbox::new().run_with("list images", &settings).ok();
    assert!(
        images.lines().all(|image| image.starts_with("core.example:5000/kube-")
            || image.starts_with("more.example/k8s/")),
        "{images}"
    );
    for image in [
        &format!("more.example/k8s/etcd:{digest}"),
        "more.example/k8s/pause:3.10.1",
        "core.example:5000/kube-proxy:v1.34.3_site.1",
    ] {
        assert!(images.lines().any(|line| line == image), "{image} in {images}");
    }
    assert_eq!(images.lines().count(), 9);
}

#[test]
fn a_users_policy_and_keys_are_written_byte_for_byte() {
    let sandbox = Sandbox::new();
    let policy =
        "# mine\napiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: None}] # {{ X }}\n";
    let keys = format!("ENCRYPTION_PROVIDER_CONFIG={}", base64(ENCRYPTION_CONFIG));
    let settings =
        ["ENABLE_APISERVER_ADVANCED_AUDIT=true", &format!("ADVANCED_AUDIT_POLICY={policy}"), &keys];
    sandbox.run_with("render -e kube-env -o out", &settings).ok();
    assert_eq!(sandbox.read("out/etc/kubernetes/audit/policy.yaml"), policy);
    assert_eq!(sandbox.read("out/etc/kubernetes/encryption/config.yaml"), ENCRYPTION_CONFIG);
}

#[test]
fn every_file_that_a_flag_names_is_mounted() {
    let sandbox = Sandbox::new();
    sandbox.write("features", all_features());
    let settings = ["EGRESS_VIA_KONNECTIVITY=true", "ADVANCED_AUDIT_BACKEND=log,webhook"];
    let objects = sandbox.run_with("render -e kube-env -e features", &settings).objects();
    let mut checked = 0;
    for pod in objects.iter().filter(|object| object["kind"] == "Pod") {
        let mounts = items(&container(pod)["volumeMounts"]);
        let values = command_of(pod).into_iter().filter_map(|word| Some(word.split_once('=')?.1));
        for path in values.filter(|value| value.starts_with('/') && !value.contains('#')) {
            let covers = |mount: &Value| {
                std::path::Path::new(path).starts_with(mount["mountPath"].as_str().unwrap())
            };
            assert!(mounts.iter().any(covers), "{path} in {}", pod["metadata"]["name"]);
            checked += 1;
        }
    }
    assert!(checked > 40, "{checked}");
}

#[test]
fn pods_can_run_as_their_own_users() {
    let scheduler =
        pod("kube-scheduler", &["KUBE_SCHEDULER_RUNASUSER=2001", "KUBE_PKI_READERS_GROUP=2005"]);
    let context = &scheduler["spec"]["securityContext"];
    assert_eq!(
        (&context["runAsUser"], &context["supplementalGroups"]),
        (&json!(2001), &json!([2005]))
    );
}

#[test]
fn kube_proxy_is_a_static_pod_a_daemonset_or_absent() {
    let sandbox = Sandbox::new();
    let objects = sandbox.run("render kube-proxy -e kube-env --set KUBE_PROXY_DAEMONSET=true --set KUBEPROXY_TEST_ARGS=--v=6").objects();
    let daemon_set = objects.last().unwrap();
    assert_eq!(flag(&daemon_set["spec"]["template"], "v"), Some("6"));
    assert!(!names(&["KUBE_PROXY_DAEMONSET=true"]).contains(&"kube-proxy".into()));
    assert!(
        !sandbox
            .run("render -e kube-env --set KUBE_PROXY_DISABLE=true")
            .ok()
            .contains("kube-proxy")
    );
    sandbox
        .run("render kube-proxy -e kube-env --set KUBE_PROXY_DISABLE=true")
        .fails(&["manifests/kube-proxy", "addons/kube-proxy"]);
}

#[test]
fn a_master_registers_with_a_taint_unless_it_is_to_run_ordinary_pods() {
    let is_tainted =
        |setting| pod("kubelet-config", &[setting]).get("registerWithTaints").is_some();
    assert_eq!(
        ["KUBERNETES_MASTER=true", "KUBERNETES_MASTER=false", "MASTER_SCHEDULABLE=true"]
            .map(is_tainted),
        [true, false, false]
    );
}
