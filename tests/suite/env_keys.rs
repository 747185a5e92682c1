//! Keys as people have them: spelt loosely, from 2016, or meant for another role.

use crate::common::*;

const WORKER: &str = "KUBERNETES_VERSION=1.34.3\nKUBERNETES_MASTER_NAME=192.0.2.10\n";

#[test]
fn loose_spellings_render_as_the_clean_ones() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "clean",
        "ENABLE_ETCD_EVENTS: 'true'\nDNS_DOMAIN: a.example\nFEATURE_GATES: ImageVolume=true,AllAlpha=false\n",
    );
    let clean = sandbox.run("render -e kube-env -e clean").ok();
    assert!(clean.contains("a.example") && clean.contains("etcd-events"));
    for truth in ["True", "yes", "ON", "1"] {
        let text = format!(
            "enable_etcd_events={truth}\nDns_Domain=a.example \nfeature_gates=ImageVolume={truth}, AllAlpha=no\n"
        );
        let outcome = sandbox.write("loose", text).run("render -e kube-env -e loose");
        assert_eq!((outcome.stderr.as_str(), &outcome.stdout), ("", &clean));
    }
    sandbox.write("both", "dns_domain: a\nDNS_DOMAIN: b\n");
    sandbox.run("render -e kube-env -e both").warns(&["dns_domain is ignored", "both:2"]);
}

#[test]
fn a_repeated_harmless_key_shows_both_lines() {
    let sandbox = Sandbox::new();
    sandbox.write("env", "readonly DNS_DOMAIN=first\nreadonly DNS_DOMAIN=second\n");
    sandbox.run("env -e env").warns(&["DNS_DOMAIN=first", "DNS_DOMAIN=second", "env:1", "env:2"]);
}

#[test]
fn the_keys_of_2016_keep_their_meaning() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "old",
        "PORTAL_NET=10.7.0.0/16\nDNS_REPLICAS=5\nKUBERNETES_CONTAINER_RUNTIME=docker\n\
         ADMISSION_CONTROL=NamespaceLifecycle,PersistentVolumeLabel,ResourceQuota\n\
         KUBE_APISERVER_DOCKER_TAG=t1\nKUBE_CONTROLLER_MANAGER_DOCKER_TAG=t2\nKUBE_SCHEDULER_DOCKER_TAG=t3\n",
    );
    let outcome = sandbox.run("render -e kube-env -e old manifests/ addons/");
    for part in [
        "--service-cluster-ip-range=10.7.0.0/16",
        "replicas: 5",
        "cri-dockerd.sock",
        "--enable-admission-plugins=NamespaceLifecycle,ResourceQuota\n",
        "kube-apiserver:t1",
        "kube-controller-manager:t2",
        "kube-scheduler:t3",
    ] {
        assert!(outcome.stdout.contains(part), "{part}: {}", outcome.stderr);
    }
    outcome.warns(&["old:4: PersistentVolumeLabel in ADMISSION_CONTROL is ignored"]);
    let guard = ["ADMISSION_CONTROL=LimitRanger,SecurityContextDeny"];
    sandbox.run_with("render -e kube-env", &guard).fails(&["Pod Security admission"]);
    sandbox
        .run_with("render -e kube-env", &["KUBE_ADDON_REGISTRY=k8s.gcr.io"])
        .warns(&["registry.k8s.io"]);
}

#[test]
fn a_key_that_asks_for_something_gone_gets_one_line() {
    let sandbox = Sandbox::new();
    let plain = sandbox.write("worker", WORKER).run("render -e worker manifests/").ok();
    sandbox.write(
        "old",
        "ENABLE_CLUSTER_MONITORING: influxdb\nENABLE_CLUSTER_UI: 'false'\nENABLE_L7_LOADBALANCING: none\n\
         KUBE_PASSWORD: canary\nKUBERNETES_CONTAINER_RUNTIME: rkt\nZONE: a\n",
    );
    let outcome = sandbox.run("render -e worker -e old manifests/");
    assert_eq!(outcome.stdout, plain);
    let said = outcome.warns(&[
        "old:1: ENABLE_CLUSTER_MONITORING",
        "ENABLE_METRICS_SERVER",
        "old:4",
        "old:5: rkt",
        "containerd",
    ]);
    assert!(said.trim().lines().count() == 3 && !said.contains("canary"), "{said}");

    sandbox.write("mine/manifests/files/a.tera", "{{ ENABLE_CLUSTER_MONITORING }}");
    assert!(!sandbox.run("render -e worker -e old -c mine").warns(&[]).contains("Heapster"));
}

#[test]
fn a_bad_value_stops_a_worker_only_if_the_worker_uses_that_key() {
    let sandbox = Sandbox::new();
    let plain = sandbox.write("worker", WORKER).run("render -e worker manifests/").ok();
    let rows = sandbox.run("list settings --format json").json();
    let is_for_masters = |name: &str| {
        [
            "MASTER_SCHEDULABLE",
            "MASTER_ADVERTISE_ADDRESS",
            "NUM_NODES",
            "DNS_REPLICAS",
            "ADDONS",
            "CLUSTER_DNS_CORE_DNS",
        ]
        .contains(&name)
    };
    let garbage: Vec<_> = items(&rows)
        .iter()
        .map(|row| (row["name"].as_str().unwrap(), row["topic"].as_str().unwrap()))
        .filter(|(name, topic)| {
            ["apiserver", "audit", "etcd", "controller-manager", "scheduler", "kube-dns", "coredns"]
                .contains(topic)
                || is_for_masters(name)
        })
        .map(|(name, _)| format!("{name}=\"gar bage"))
        .collect();
    assert!(garbage.len() > 60);
    let garbage: Vec<_> = garbage.iter().map(String::as_str).collect();
    assert_eq!(sandbox.run_with("render -e worker manifests/", &garbage).ok(), plain);
    sandbox.run_with("render -e worker", &garbage).warns(&["bad value for ETCD_SERVERS"]);
    sandbox.run_with("render -e kube-env", &["ETCD_SERVERS=x"]).fails(&["ETCD_SERVERS"]);
    sandbox.run_with("render -e worker", &["KUBE_PROXY_DISABLE=x"]).fails(&["KUBE_PROXY_DISABLE"]);
}
