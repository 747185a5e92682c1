//! What a stock host lacks: kernel modules, sysctls and open ports. Also the defaults that suit a
//! small host with swap.

use serde_json::{Value, json};

use crate::common::*;

const MODULES: &str = "etc/modules-load.d/kubekiln.conf";
const SYSCTLS: &str = "etc/sysctl.d/zz-kubekiln.conf";
const KERNEL_DROP_IN: &str = "etc/systemd/system/kubelet.service.d/kernel.conf";
const FIREWALL_DROP_IN: &str = "etc/systemd/system/kubelet.service.d/firewall.conf";
const WORKER: &str = "--set KUBERNETES_MASTER=false --set KUBERNETES_MASTER_NAME=192.0.2.10";
const DUAL_STACK: &str = "--set SERVICE_CLUSTER_IP_RANGE=10.96.0.0/12,fd00:96::/112 \
    --set CLUSTER_IP_RANGE=10.244.0.0/16,fd00:244::/56";

/// Renders the files of a boot into `out/`.
fn render(arguments: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let node = "-e kube-env --set KUBEKILN_PATH=/opt/bin/kubekiln";
    sandbox.run(&format!("render {node} {arguments} -o out")).ok();
    sandbox
}

fn file(arguments: &str, path: &str) -> String {
    render(arguments).read(&format!("out/{path}"))
}

#[test]
fn the_modules_follow_the_settings_and_are_loaded_before_the_kubelet() {
    for (arguments, more) in [
        ("", "br_netfilter nf_conntrack"),
        (WORKER, "br_netfilter nf_conntrack"),
        ("--set KUBE_PROXY_DAEMONSET=true", "br_netfilter nf_conntrack"),
        ("-d rhel", "br_netfilter nf_conntrack nf_tables"),
        ("--set KUBE_PROXY_MODE=ipvs", "br_netfilter nf_conntrack ip_vs ip_vs_rr ip_set"),
        ("--set ENABLE_FLANNEL=true", "br_netfilter nf_conntrack vxlan"),
        ("--set ADDONS=flannel --set FLANNEL_BACKEND=host-gw", "br_netfilter nf_conntrack"),
        ("--set KUBE_PROXY_DISABLE=true --set NODE_EXTRA_KERNEL_MODULES=rbd,overlay", "rbd"),
        ("--set NODE_KERNEL_MODULES=overlay,tun", "tun"),
        (
            "--set SANDBOX_RUNTIMES=kata --set HOST_KVM=true",
            "br_netfilter nf_conntrack vhost_net vhost_vsock",
        ),
    ] {
        let sandbox = render(arguments);
        let modules = format!("overlay {more}\n");
        assert_eq!(sandbox.read(&format!("out/{MODULES}")), modules.replace(' ', "\n"));
        let drop_in = sandbox.read(&format!("out/{KERNEL_DROP_IN}"));
        assert!(drop_in.contains(&format!("\nExecStartPre=-/sbin/modprobe -a {modules}")));
    }
}

#[test]
fn the_sysctls_follow_the_ip_families_and_the_user_can_add_to_them() {
    let (bridge, forward) = ("net.bridge.bridge-nf-call-iptables", "net.ipv4.ip_forward = 1\n");
    assert_eq!(file("", SYSCTLS), format!("{bridge} = 1\n{forward}"));
    assert_eq!(file("--set KUBE_PROXY_DISABLE=true", SYSCTLS), forward);
    assert_eq!(
        file(DUAL_STACK, SYSCTLS),
        format!("net.bridge.bridge-nf-call-ip6tables = 1\n{bridge} = 1\n{forward}")
    );
    let extra = format!("--set NODE_EXTRA_SYSCTLS=vm.swappiness=10,{bridge}=0");
    assert_eq!(file(&extra, SYSCTLS), format!("{bridge} = 0\n{forward}vm.swappiness = 10\n"));

    let drop_in = file("", KERNEL_DROP_IN);
    assert!(drop_in.ends_with(&format!("systemd-sysctl /{SYSCTLS}\n")), "{drop_in}");
    assert!(!drop_in.contains("ipv6"));
    assert!(file(DUAL_STACK, KERNEL_DROP_IN).contains("all/forwarding"));
    // A changed drop-in is what makes a boot restart the kubelet.
    assert_ne!(file(&extra, KERNEL_DROP_IN), drop_in);
}

#[test]
fn a_plain_render_does_not_prepare_the_host() {
    let sandbox = Sandbox::new();
    sandbox.run("render -e kube-env -d cos -o out").ok();
    let tree = sandbox.tree("out");
    for path in [MODULES, SYSCTLS, KERNEL_DROP_IN, FIREWALL_DROP_IN] {
        assert!(!tree.contains_key(path), "{path}");
    }
}

#[test]
fn cos_opens_the_ports_of_the_nodes_role_and_settings() {
    let node_ports = "tcp/30000:32767 udp/30000:32767";
    let worker = |more: &str| format!("{WORKER} {more}");
    for (arguments, expected) in [
        (String::new(), format!("tcp/6443 tcp/2380 tcp/10250 {node_ports}")),
        (
            "--set ETCD_LISTEN_CLIENT_IP=0.0.0.0 --set ENABLE_ETCD_EVENTS=true".into(),
            format!("tcp/6443 tcp/2379:2380 tcp/2382 tcp/4002 tcp/10250 {node_ports}"),
        ),
        (
            "--set ETCD_SERVERS=https://192.0.2.20:2379 --set KUBE_APISERVER_PORT=443".into(),
            format!("tcp/443 tcp/10250 {node_ports}"),
        ),
        (worker("--set ENABLE_FLANNEL=true"), format!("tcp/10250 udp/8472 {node_ports}")),
        (worker("--set KUBELET_PORT=10251"), format!("tcp/10251 {node_ports}")),
        (
            worker("--set APISERVER_EXTRA_ARGS=--service_node_port_range=20000-20100"),
            "tcp/10250 tcp/20000:20100 udp/20000:20100".into(),
        ),
        (worker("--set NODE_OPEN_PORTS=179/tcp"), "tcp/179".into()),
    ] {
        let drop_in = file(&format!("-d cos {arguments}"), FIREWALL_DROP_IN);
        let rules = drop_in.lines().filter_map(|line| line.split_once(" -p "));
        let ports = rules.map(|(_, rule)| rule.replace(" --dport ", "/").replace(" -j ACCEPT", ""));
        assert_eq!(Vec::from_iter(ports).join(" "), expected);
    }
    assert!(!render("-d debian").tree("out").contains_key(FIREWALL_DROP_IN));
}

#[test]
fn a_malformed_port_or_sysctl_is_refused() {
    for (setting, cause) in [
        ("NODE_OPEN_PORTS=6443", "is not PORT/PROTOCOL"),
        ("NODE_OPEN_PORTS=6443/tpc", "is not PORT/PROTOCOL"),
        ("NODE_OPEN_PORTS=1:2/tcp", "is not PORT/PROTOCOL"),
        ("NODE_OPEN_PORTS=1-2-3/tcp", "is not PORT/PROTOCOL"),
        ("NODE_EXTRA_SYSCTLS=vm.a=1\nvm.b=2", "line break"),
        ("NODE_EXTRA_KERNEL_MODULES=rbd nbd", "not a module's name"),
        ("NODE_KERNEL_MODULES=-r", "not a module's name"),
    ] {
        let settings = ["KUBEKILN_PATH=/opt/bin/kubekiln", setting];
        Sandbox::new().run_with("render -e kube-env -d cos -o out", &settings).fails(&[cause]);
    }
}

#[test]
fn the_kubelet_accepts_swap_unless_the_user_forbids_it() {
    let fails_on_swap = |settings: &[&str]| {
        let config = Sandbox::new().run_with("render kubelet-config -e kube-env", settings);
        config.object()["failSwapOn"].clone()
    };
    assert_eq!(fails_on_swap(&[]), false);
    assert_eq!(fails_on_swap(&["KUBELET_FAIL_SWAP_ON=true"]), true);
}

#[test]
fn a_masters_api_server_stops_before_etcd_and_does_not_wait_for_watches() {
    let pod_hook = "etc/systemd/system/kubelet.service.d/shutdown.conf";
    let unit_order = "etc/systemd/system/kube-apiserver.service.d/order.conf";
    assert!(file("", pod_hook).contains("\nExecStopPost="));
    for (runtime, scopes) in
        [("containerd", "cri-containerd"), ("cri-o", "crio"), ("docker", "docker")]
    {
        let path = format!("etc/systemd/system/{scopes}-.scope.d/kubekiln.conf");
        let drop_in = file(&format!("--set CONTAINER_RUNTIME={runtime}"), &path);
        assert!(drop_in.ends_with("\nBefore=kubelet.service\n"));
    }
    let units = render("--set SERVICE_MANAGER=systemd");
    assert!(units.read(&format!("out/{unit_order}")).contains("\nAfter=etcd.service"));
    assert!(!units.tree("out").contains_key(pod_hook));
    let worker = render(WORKER).tree("out");
    assert!(!worker.contains_key(pod_hook) && !worker.contains_key(unit_order));
    let server = Sandbox::new().run("render kube-apiserver -e kube-env").object();
    assert_eq!(flag(&server, "shutdown-send-retry-after"), Some("true"));
}

fn requested_millicores(object: &Value) -> u64 {
    let spec = object.pointer("/spec/template/spec").unwrap_or(&object["spec"]);
    let request = |container: &Value| {
        let cpu = container["resources"]["requests"]["cpu"].as_str().unwrap();
        cpu.strip_suffix('m').unwrap().parse::<u64>().unwrap()
    };
    let replicas = object["spec"]["replicas"].as_u64().unwrap_or(1);
    replicas * items(&spec["containers"]).iter().map(request).sum::<u64>()
}

#[test]
fn a_master_with_flannel_and_either_dns_addon_fits_on_one_cpu() {
    for dns in ["CLUSTER_DNS_CORE_DNS=true", "CLUSTER_DNS_CORE_DNS=false"] {
        let settings = [dns, "ENABLE_FLANNEL=true"];
        let objects = Sandbox::new().run_with("render -e kube-env", &settings).objects();
        let requests = objects.iter().map(requested_millicores).filter(|it| *it > 0);
        let requests = Vec::from_iter(requests);
        assert_eq!(requests.len(), 7, "five static pods, flannel and DNS");
        assert!(requests.iter().sum::<u64>() <= 1000, "{dns}: {requests:?}");
    }
}

#[test]
fn kube_proxy_has_not_started_until_the_rules_of_its_mode_exist() {
    let probe = |arguments: &str| {
        let pod = Sandbox::new().run(&format!("render kube-proxy -e kube-env {arguments}"));
        pod.object()["spec"]["containers"][0]["startupProbe"].clone()
    };
    let ipv6 = "--set CLUSTER_IP_RANGE=fd00:244::/56 --set SERVICE_CLUSTER_IP_RANGE=fd00:96::/112";
    for (mode, family, program, word) in [
        ("iptables", "", "iptables", "KUBE-MARK-MASQ"),
        ("iptables", ipv6, "ip6tables", "KUBE-MARK-MASQ"),
        ("ipvs", "", "iptables", "KUBE-CLUSTER-IP"),
        ("ipvs", ipv6, "ip6tables", "KUBE-6-CLUSTER-IP"),
        ("nftables", "", "nft", "ip"),
        ("nftables", ipv6, "nft", "ip6"),
    ] {
        let probe = probe(&format!("--set KUBE_PROXY_MODE={mode} {family}"));
        let command = items(&probe["exec"]["command"]);
        assert!(command[0] == program && command.contains(&json!(word)), "{probe}");
    }
    // These flags may choose another mode, whose rules the probe would never find.
    for flag in ["--proxy-mode=nftables", "--proxy_mode=ipvs", "--config=/etc/kube-proxy.yaml"] {
        let probe = probe(&format!("--set KUBEPROXY_EXTRA_ARGS={flag} --no-check"));
        assert_eq!(probe["httpGet"]["path"], "/livez");
    }
    assert!(probe("--set KUBEPROXY_EXTRA_ARGS=--config-sync-period=5m")["exec"].is_object());
}
