//! `apply`, against the real API server.

use crate::cluster::*;
use crate::common::node::INIT;
use crate::host::*;

#[test]
fn it_waits_for_the_api_server_and_applies_in_order() {
    in_box(NEWEST, |host| {
        let apply = |arguments: &str| host.shell(&format!("kubekiln apply {INPUTS} {arguments}"));
        host.shell(&format!("kubekiln {INIT}")).ok();
        apply("").fails(&["super-admin.conf", "a master that has booted"]);
        host.shell(&format!("kubekiln boot -d flatcar {INPUTS}")).ok();
        apply("--timeout 1s").fails(&["did not become ready", "refused"]);

        host.start("apply", &["bash", "-c", "kubekiln apply --again; sleep infinity"], &[]);
        host.until("grep 'waiting for the API server' apply.log");
        host.start_control_plane();
        host.until("grep '2 addons: 14 objects created' apply.log");
        host.shell("kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes").ok();
        let managers = "kubectl -n kube-system get deployment coredns --show-managed-fields -o jsonpath='{.metadata.managedFields[0]}'";
        assert!(host.shell(managers).ok().contains(r#""manager":"kubekiln","operation":"Apply""#));
        assert_eq!(apply("").ok(), "");

        host.sandbox.write("mine/addons/widgets/all.yaml", WIDGETS);
        let change = "-c mine --set ADDONS=widgets --set DNS_REPLICAS=3";
        let plan = apply(&format!("{change} --dry-run")).ok();
        assert_eq!(
            plan,
            "+ Namespace widgets\n+ CustomResourceDefinition widgets.example.test\n\
             ~ Deployment kube-system/coredns: spec.replicas\n+ Widget widgets/a\n"
        );
        host.shell("kubectl get namespace widgets").exits(1, &["NotFound"]);
        assert_eq!(apply(change).ok(), plan);
        host.shell("kubectl -n widgets get widget a").ok();

        host.shell("kubectl -n kube-system scale deployment coredns --replicas 9").ok();
        assert_eq!(apply(change).ok(), "~ Deployment kube-system/coredns: spec.replicas\n");

        let leaky = "{apiVersion: v1, kind: Service, metadata: {name: a, namespace: default}, spec: {clusterIP: {{ A_TOKEN }}, ports: [{port: 1}]}}";
        host.sandbox.write("mine/addons/leaky/a.yaml.tera", leaky);
        assert!(
            !apply("-c mine leaky --no-check --set 'A_TOKEN=canary\"<canary'")
                .fails(&["Invalid value"])
                .contains("canary")
        );
    });
}

#[test]
fn a_token_can_only_ask_for_a_certificate_and_can_be_rotated_or_expire() {
    with_api_server(|host| {
        let (old, new) = ("abcdef.0000000000000000", "abcdef.1111111111111111");
        let apply = |token: &str, more: &str| {
            host.shell(&format!(
                "kubekiln apply {INPUTS} bootstrap --set BOOTSTRAP_TOKEN={token} {more}"
            ))
            .ok()
        };
        let can = |token: &str, what: &str| {
            format!(
                "kubectl --kubeconfig /dev/null -s https://192.0.2.10:6443 --certificate-authority /etc/kubernetes/pki/ca.crt --token {token} auth can-i {what}"
            )
        };
        apply(old, "");
        host.until(&can(old, "create certificatesigningrequests"));
        assert_eq!(host.shell(&can(old, "list nodes")).stdout, "no\n");
        assert!(!apply(new, "").contains("1111"));
        host.until(&can(new, "create certificatesigningrequests"));
        apply(new, "--set BOOTSTRAP_TOKEN_EXPIRATION=2020-01-01T00:00:00Z");
        for token in [old, new] {
            host.until(&format!("({} || true) 2>&1 | grep Unauthorized", can(token, "list nodes")));
        }
        let rotated = apply("ghijkl.2222222222222222", "");
        assert!(rotated.contains("- Secret kube-system/bootstrap-token-abcdef"), "{rotated}");
    });
}
