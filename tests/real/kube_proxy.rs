//! The rendered kube-proxy, as a plain process beside a real API server.

use serde_json::{Value, json};

use crate::common::*;
use crate::host::*;
use crate::machine::FOR_KUBE_PROXY_IN_A_BOX;

const INPUTS: &str = "-e cluster/kube-env -e cluster/kube-master-certs";
const SERVICE: &str =
    "curl -sSf --noproxy '*' -m 2 --cacert /etc/kubernetes/pki/ca.crt https://10.96.0.1/readyz";

/// Starts the API server, and registers the node that kube-proxy looks up.
fn start_cluster(host: &Host) {
    host.shell(&format!(
        "kubekiln init cluster --set KUBERNETES_VERSION={NEWEST} --set KUBERNETES_MASTER_NAME=192.0.2.10 \
           --set ETCD_VERSION={ETCD_VERSION} {FOR_KUBE_PROXY_IN_A_BOX}
         kubekiln boot --root node {INPUTS} --set NODE_NAME=master-1 -d debian --no-import
         cp -a node/etc/kubernetes /etc/"
    ))
    .ok();
    host.start_pod("etcd");
    host.start_pod("kube-apiserver");
    let node = json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": "master-1"},
        "status": {"addresses": [{"type": "InternalIP", "address": "192.0.2.10"}]},
    });
    host.shell_with("kubectl create -f -", &node.to_string()).ok();
    host.until("kubectl get service kubernetes");
}

fn render(host: &Host, mode: &str) -> Value {
    let node = format!("--set NODE_IP=192.0.2.10 --set KUBE_PROXY_MODE={mode}");
    host.sandbox.run(&format!("render kube-proxy {INPUTS} {node}")).object()
}

/// Shadows the program that writes kube-proxy's rules. While the file `broken` exists, it
/// refuses the rules of a sync.
fn make_breakable(host: &Host, program: &str) {
    let real = host.shell(&format!("command -v {program}")).ok();
    let script = format!(
        "#!/bin/bash
         real={real}
         [[ $* =~ -f\\ |--noflush ]] || exec $real \"$@\"
         rules=$(cat)
         if [[ -e broken && $rules == *10.96.0.1* ]]; then echo 'the test broke this sync' >&2; exit 1; fi
         exec $real \"$@\" <<<\"$rules\"\n"
    );
    host.sandbox.write(&format!("shadow/{program}"), script);
    host.shell(&format!("chmod +x shadow/{program}")).ok();
}

/// Runs a worker's kube-proxy with a node's certificate, beside the example master's control plane.
pub fn assert_works_with_a_nodes_rights(host: &Host, version: &str) {
    host.shell(&format!("{TESTBED}/install-netfilter {}", host.tools.display())).ok();
    let bindings = host.kubekiln("render", "bootstrap").ok();
    host.shell_with("kubectl apply -f -", &bindings).ok();
    for name in ["master-1", "other"] {
        let node = json!({
            "apiVersion": "v1", "kind": "Node", "metadata": {"name": name},
            "spec": {"unschedulable": true},
            "status": {"addresses": [{"type": "InternalIP", "address": "192.0.2.10"}]},
        });
        host.shell_with("kubectl create -f -", &node.to_string()).ok();
    }
    let as_node = "kubectl --kubeconfig /etc/kubernetes/kubelet.conf";
    host.until(&format!("{as_node} get node/master-1; {as_node} get endpointslices"));
    // In 1.31, the Node authorizer itself lets a node read all Nodes.
    if version != OLDEST {
        for nodes in ["nodes", "node/other"] {
            host.shell(&format!("{as_node} get {nodes}")).exits(1, &["Forbidden"]);
        }
    }
    let pod = host.kubekiln("render", &format!("kube-proxy {FOR_KUBE_PROXY_IN_A_BOX}")).object();
    let command = command_of(&pod).join(" ").replace("$(NODE_NAME)", "master-1");
    let command = command.replace("kube-proxy.conf", "kubelet.conf");
    host.shell("ip route add 10.96.0.0/12 dev eth0").ok();
    host.start("kube-proxy", &Vec::from_iter(command.split(' ')), &[]);
    host.until(SERVICE);
    host.until("kubectl get events -A | grep 'Starting.*node/master-1'");
    let log = host.sandbox.read("kube-proxy.log");
    assert!(!log.contains("forbidden"), "{log}");
}

#[test]
fn kube_proxy_passes_its_probes_only_once_it_serves_a_service() {
    in_box(NEWEST, |host| {
        host.shell(&format!("{TESTBED}/install-netfilter {}", host.tools.display())).ok();
        start_cluster(host);
        for (mode, program) in [("nftables", "nft"), ("iptables", "iptables-restore")] {
            let pod = render(host, mode);
            let probe = items(&pod["spec"]["containers"][0]["startupProbe"]["exec"]["command"]);
            let probe = Vec::from_iter(probe.iter().map(|word| word.as_str().unwrap())).join(" ");
            let command = command_of(&pod).join(" ").replace("$(NODE_NAME)", "master-1");
            make_breakable(host, program);
            host.sandbox.write("broken", "");
            let start = format!("PATH=$PWD/shadow:$PATH {command} &>{mode}.log & echo $! >pid");
            host.shell(&start).ok();

            host.until(&format!("grep 'the test broke this sync' {mode}.log"));
            // kube-proxy's own endpoints do not notice, which is why the probe is a command.
            host.until(
                "curl -sSf --noproxy '*' http://127.0.0.1:10256/{livez,healthz} --fail-early",
            );
            host.shell(&probe).exits(1, &[]);

            // A new Service triggers a sync.
            host.shell(&format!("rm broken; kubectl create service clusterip {mode} --tcp 80"))
                .ok();
            host.until(&probe);
            // The probe has passed although the box has no route to the Service.
            host.shell(SERVICE).exits(7, &[]);
            host.shell("ip route add 10.96.0.0/12 dev eth0").ok();
            host.until(SERVICE);

            host.shell("kill $(cat pid); ip route delete 10.96.0.0/12").ok();
            host.until("if curl -s --noproxy '*' http://127.0.0.1:10256/livez; then false; fi");
        }
    });
}
