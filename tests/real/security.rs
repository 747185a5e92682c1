//! The defaults of a cluster from `init`, on one real control plane.

use crate::cluster::INPUTS;
use crate::common::node::INIT;
use crate::common::*;
use crate::host::*;

const OLD_BINDING: &str = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, \
    metadata: {name: 'kubekiln:static-kube-proxy'}, \
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:node-proxier'}, \
    subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:nodes'}]}";

fn an_apply_takes_the_old_binding_away_from_nodes(host: &Host) {
    let list_nodes = "kubectl get nodes --as system:node:worker-1 --as-group system:nodes";
    host.sandbox.write("mine/addons/bootstrap/old.yaml", OLD_BINDING);
    host.apply("").ok();
    host.until(list_nodes);
    assert_eq!(
        host.shell("kubekiln apply --again").ok(),
        "- ClusterRoleBinding kubekiln:static-kube-proxy\n"
    );
    host.until(&format!("({list_nodes} || true) 2>&1 | grep Forbidden"));
}

fn await_token(host: &Host, token: &str, answer: &str) {
    host.until(&format!(
        "(kubectl --kubeconfig /dev/null -s https://192.0.2.10:6443 --certificate-authority /etc/kubernetes/pki/ca.crt \
            --token {token} auth can-i create certificatesigningrequests || true) 2>&1 | grep {answer}"
    ));
}

fn hours_left(host: &Host, token: &str) -> i64 {
    let end = host.field(&secret_of(token), ".data.expiration");
    let seconds = format!("echo $(($(date +%s -d $(base64 -d <<<{end})) - $(date +%s)))");
    (host.shell(&seconds).ok().trim().parse::<i64>().unwrap() + 1800) / 3600
}

fn secret_of(token: &str) -> String {
    format!("-n kube-system secret/bootstrap-token-{}", &token[..6])
}

fn the_token_expires_and_stays_expired(host: &Host) {
    let apply = |clock: &str, more: &str| {
        host.shell(&format!("faketime -f {clock} kubekiln apply {INPUTS} bootstrap {more}"))
    };
    let token = host.sandbox.value("cluster/kube-node-certs", "BOOTSTRAP_TOKEN");
    await_token(host, &token, "yes");
    assert_eq!(apply("+23h", "").ok(), "");
    assert_eq!(hours_left(host, &token), 24);
    apply("+23h", "--set BOOTSTRAP_TOKEN_TTL=48h").ok();
    assert_eq!(hours_left(host, &token), 48);
    apply("+25h", "").warns(&["expired at", "1 removed"]);
    await_token(host, &token, "Unauthorized");

    // A new secret under the same id gets a lifetime of its own. Kubernetes deletes this one.
    let brief = format!("{}.0123456789abcdef", &token[..6]);
    let with_brief = |ttl| {
        apply("+0h", &format!("--set BOOTSTRAP_TOKEN={brief} --set BOOTSTRAP_TOKEN_TTL={ttl}"))
    };
    with_brief("3s").warns(&["1 object created"]);
    host.until(&format!("kubectl wait --for=delete {} --timeout=5s", secret_of(&brief)));
    for ttl in ["3s", ""] {
        with_brief(ttl).warns(&["expired at", "0 objects created"]);
    }
    await_token(host, &brief, "Unauthorized");
    with_brief("0").ok();
    await_token(host, &brief, "yes");

    host.shell("kubekiln token --ttl 2h >new-certs").warns(&["expires at"]);
    let new = host.sandbox.value("new-certs", "BOOTSTRAP_TOKEN");
    host.shell("kubekiln apply --again --prune").ok();
    await_token(host, &new, "yes");
    assert_eq!(hours_left(host, &new), 2);
}

fn secrets_are_encrypted_and_outlive_a_rotation(host: &Host) {
    host.shell(
        "kubectl create secret generic a --from-literal a=canary-secret
         kubectl create configmap a --from-literal a=canary-plain",
    )
    .ok();
    let audit = "/var/log/kubernetes/audit";
    host.shell("grep -r canary-plain /var/lib/etcd").ok();
    host.until(&format!(
        "grep -r '\"verb\":\"create\".*\"resource\":\"secrets\".*\"name\":\"a\"' {audit}"
    ));
    let encoded = base64("canary-secret");
    host.shell(&format!("grep -r -e canary-secret -e {encoded} /var/lib/etcd {audit}"))
        .exits(1, &[]);

    let all = || host.field("secrets --all-namespaces", ".items[*].data");
    let before = all();
    assert!(before.contains(&encoded));
    let step = |providers: &[&str], allow: &str| {
        host.sandbox.order_providers(providers);
        host.shell(&format!("kubekiln boot --again {allow}")).ok();
        host.stop_servers();
        ["etcd", "kube-apiserver"].into_iter().for_each(|name| host.start_pod(name));
        assert_eq!(all(), before);
    };
    step(&["key2", "key1", "identity"], "");
    let [rewrite] = manual::commands("security.md", "Rotating the key");
    host.shell(&rewrite).ok();
    step(&["key2", "identity"], "--allow encryption-keys");
}

#[test]
fn a_new_cluster_is_secure_by_default() {
    in_box(NEWEST, |host| {
        host.shell(&format!("kubekiln {INIT}; kubekiln boot -d flatcar {INPUTS}")).ok();
        host.start_control_plane();
        host.shell("kubekiln token").fails(&["lacks the addon `bootstrap`"]);
        an_apply_takes_the_old_binding_away_from_nodes(host);
        the_token_expires_and_stays_expired(host);
        secrets_are_encrypted_and_outlive_a_rotation(host);
    });
}
