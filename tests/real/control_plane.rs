//! Real etcd, API server, controller manager and scheduler, on exactly the rendered command lines.

use crate::common::*;
use crate::host::*;

const ETCDCTL: &str = "etcdctl --cacert /etc/kubernetes/pki/etcd/ca.crt \
    --cert /etc/kubernetes/pki/apiserver-etcd-client.crt --key /etc/kubernetes/pki/apiserver-etcd-client.key";

fn start(host: &Host, address: &str, services: &str, arguments: &str) {
    host.issue_credentials(address, services);
    host.kubekiln("render", &format!("-o / {arguments}")).ok();
    host.start_control_plane();
}

/// Applies the addons, and follows a DNS pod through the controllers to the scheduler's verdict.
fn assert_works(host: &Host) {
    host.shell("kubectl apply --validate=strict -R -f /etc/kubernetes/addons").ok();
    host.until("kubectl -n kube-system get pods -l k8s-app=kube-dns -o yaml | grep 'reason: Unschedulable'");
    host.shell("curl -ksf --noproxy '*' https://127.0.0.1:6443/api/v1/secrets").exits(22, &[]);
}

fn the_example_runs(version: &str) {
    in_box(version, |host| {
        start(host, "192.0.2.10", "10.96.0.0/12", "");
        assert_works(host);
        let aggregation = host.until(
            "kubectl -n kube-system get configmap extension-apiserver-authentication -o yaml",
        );
        assert!(aggregation.contains("front-proxy-client"));
        // etcd wants a certificate of its own CA.
        let anonymous = host.shell("curl -ks --noproxy '*' https://127.0.0.1:2379/version");
        assert!(anonymous.code != Some(0), "{anonymous:?}");
        crate::kube_proxy::assert_works_with_a_nodes_rights(host, version);
    });
}

#[test]
fn the_example_runs_on_1_31() {
    the_example_runs(OLDEST);
}

#[test]
fn the_example_runs_on_1_32() {
    the_example_runs("1.32.3");
}

#[test]
fn the_example_runs_on_1_33() {
    the_example_runs("1.33.4");
}

#[test]
fn the_example_runs_on_1_34() {
    the_example_runs(NEWEST);
}

#[test]
fn the_example_runs_on_etcd_3_5() {
    in_box("1.33.4", |host| {
        host.upgrade_etcd();
        start(host, "192.0.2.10", "10.96.0.0/12", "");
        assert_works(host);
        assert!(host.sandbox.read("etcd.log").contains("3.5.16"));
    });
}

fn every_feature_works(version: &str, emulated: &str) {
    in_box(version, |host| {
        let webhook = "{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}], \
                       clusters: [{name: a, cluster: {server: 'http://127.0.0.1:9'}}]}";
        let more = format!(
            "KUBE_EMULATED_VERSION: '{emulated}'\nEGRESS_VIA_KONNECTIVITY: true\nADVANCED_AUDIT_BACKEND: log,webhook\n\
             ADVANCED_AUDIT_WEBHOOK_CONFIG: {}\nADVANCED_AUDIT_WEBHOOK_INITIAL_BACKOFF: 1s\n",
            base64(webhook)
        );
        let tuning = all_features()
            .lines()
            .filter(|line| line.contains("_LOG_") && line.contains("AUDIT"))
            .collect::<Vec<_>>()
            .join("\n");
        host.sandbox
            .write("features", all_features() + &more + &tuning.replace("_LOG_", "_WEBHOOK_"));
        start(host, "192.0.2.10", "10.96.0.0/12,fd00:10:96::/112", "-e features");
        assert_works(host);

        host.shell("kubectl create secret generic a --from-literal=a=canary").ok();
        let stored = host
            .shell(&format!(
                "{ETCDCTL} --endpoints https://192.0.2.10:2379 get /registry/secrets/default/a"
            ))
            .ok();
        assert!(
            stored.contains("k8s:enc:aescbc:v1:first") && !stored.contains("canary"),
            "{stored}"
        );

        let events = |port| {
            format!(
                "{ETCDCTL} --endpoints https://127.0.0.1:{port} get --prefix --keys-only /registry/events | grep ."
            )
        };
        host.until(&events(4002));
        host.shell(&events(2379)).exits(1, &[]);

        host.until("grep '\"verb\":\"create\".*\"resource\":\"secrets\"' /var/log/kubernetes/audit/audit.log");
        host.shell("grep canary /var/log/kubernetes/audit/audit.log").exits(1, &[]);

        let service = host.shell("kubectl -n kube-system get service kube-dns -o json").json();
        assert_eq!(service["spec"]["ipFamilies"], serde_json::json!(["IPv4", "IPv6"]));
        host.shell("kubectl auth can-i delete nodes --as system:serviceaccount:default:default")
            .ok();
    });
}

#[test]
fn every_feature_works_on_1_31() {
    every_feature_works(OLDEST, "1.31");
}

#[test]
fn every_feature_works_on_1_34() {
    every_feature_works(NEWEST, "1.33");
}

#[test]
fn an_ipv6_cluster_runs() {
    in_box(NEWEST, |host| {
        let settings = "NODE_IP: 'fd00::10'\nETCD_LISTEN_CLIENT_IP: '::'\nKUBERNETES_MASTER_NAME: 'fd00::10'\n\
                        SERVICE_CLUSTER_IP_RANGE: 'fd00:96::/112'\nCLUSTER_IP_RANGE: ''\nINITIAL_ETCD_CLUSTER: 'fd00::10'";
        host.sandbox.write("ipv6", settings);
        start(host, "fd00::10", "fd00:96::/112", "-e ipv6");
        assert_works(host);
        host.shell("kubectl create -f - <<< '{\"apiVersion\": \"v1\", \"kind\": \"Node\", \"metadata\": {\"name\": \"a\"}}'").ok();
        host.until("kubectl get node a -o yaml | grep 'podCIDR: fd00:10:244:'");
    });
}

#[test]
fn an_external_etcd_is_used() {
    in_box(NEWEST, |host| {
        host.issue_credentials("192.0.2.10", "10.96.0.0/12");
        host.kubekiln("render", "-o / --set ETCD_LISTEN_CLIENT_IP=192.0.2.10").ok();
        host.start_pod("etcd");
        host.kubekiln(
            "render",
            "-o / --set ETCD_SERVERS=https://192.0.2.10:2379 --allow etcd-servers",
        )
        .warns(&["1 removed"]);
        host.start_control_plane();
        assert_works(host);
    });
}

#[test]
fn real_coredns_answers_with_the_addons_corefile_and_rights() {
    in_box(NEWEST, |host| {
        start(
            host,
            "192.0.2.10",
            "10.96.0.0/12",
            "--set CLUSTER_DNS_CORE_DNS=true --set DNS_DOMAIN=site.test",
        );
        host.shell(
            "kubectl apply -R -f /etc/kubernetes/addons
             account=/run/secrets/kubernetes.io/serviceaccount; mkdir -p $account
             cp /etc/kubernetes/pki/ca.crt $account; kubectl -n kube-system create token coredns >$account/token
             kubectl -n kube-system get configmap coredns -o jsonpath='{.data.Corefile}' >Corefile",
        )
        .ok();
        let in_cluster =
            [("KUBERNETES_SERVICE_HOST", "192.0.2.10"), ("KUBERNETES_SERVICE_PORT", "6443")];
        host.start("coredns", &["coredns", "-conf=Corefile"], &in_cluster);
        host.until(
            "curl -sf --noproxy '*' http://127.0.0.1:8181/ready http://127.0.0.1:8080/health",
        );
        let busybox = host.tools.join("debian/bin/busybox");
        let answer = host.until(&format!(
            "{} nslookup -type=a kube-dns.kube-system.svc.site.test 127.0.0.1",
            busybox.display()
        ));
        assert!(answer.contains("10.96.0.10"), "{answer}");
        assert!(!host.sandbox.read("coredns.log").contains("forbidden"));
    });
}
