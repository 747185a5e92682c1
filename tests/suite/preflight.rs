//! What a boot cannot fix on its host stops it before any write.

use crate::common::images::elf;
use crate::common::*;

const MODULES: &str = "root/lib/modules/6.1.0-9-amd64";

impl Sandbox {
    /// Boots, which must be refused under a rule, say `parts`, and write nothing.
    #[track_caller]
    fn stops(&self, arguments: &str, rule: &str, parts: &[&str]) {
        let before = self.tree("root");
        self.boot(arguments).fails(&[&[&format!("[{rule}]")[..]], parts].concat());
        assert!(self.tree("root") == before);
    }
}

#[test]
fn cgroup_v1_stops_a_kubelet_that_would_refuse_it() {
    let with_v1 = || {
        let sandbox = Sandbox::with_cluster();
        sandbox.write("root/sys/fs/cgroup/memory/tasks", "");
        sandbox
    };
    let newer = "--set KUBERNETES_VERSION=1.35.1";
    with_v1().stops(newer, "unsupported-host", &["needs cgroup v2, but this host uses cgroup v1"]);
    for passes in [
        "",
        &format!("{newer} --set KUBELET_ARGS=--fail-cgroupv1=false"),
        &format!("{newer} --set KUBELET_VERSION=1.34.3"),
        &format!("{newer} -d coreos"),
        &format!("{newer} --allow unsupported-host"),
    ] {
        with_v1().boot(passes).ok();
    }
    with_v1().write("root/sys/fs/cgroup/cgroup.controllers", "cpu").boot(newer).ok();
}

#[test]
fn an_old_kernel_stops_the_proxy_mode_that_it_lacks() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("root/lib/modules/4.18.0-553.el8_10.x86_64/vmlinuz", "");
    sandbox.stops(
        "-d rhel",
        "unsupported-host",
        &["Linux 5.13 or later", "has 4.18.0", "KUBE_PROXY_MODE=iptables"],
    );
    sandbox.boot("-d rhel-8").ok();
    sandbox.write("root/lib/modules/5.14.0-1.el9.x86_64/vmlinuz", "").boot("-d rhel").ok();
}

#[test]
fn swap_stops_only_a_kubelet_that_was_told_to_refuse_it() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("root/etc/fstab", "/dev/vda1 / ext4 defaults 0 1\n/dev/vda2 none swap sw 0 0\n");
    sandbox.stops(
        "--set KUBELET_FAIL_SWAP_ON=true",
        "unsupported-host",
        &["swap to be off", "swapoff -a"],
    );
    sandbox.boot("").ok();
    sandbox
        .write("root/etc/fstab", "#/dev/vda2 none swap sw 0 0\n")
        .boot("--set KUBELET_FAIL_SWAP_ON=true")
        .ok();
}

#[test]
fn a_module_must_be_installed_or_built_in_and_not_turned_off() {
    let sandbox = Sandbox::with_cluster();
    sandbox
        .write(
            &format!("{MODULES}/modules.dep"),
            "kernel/fs/overlayfs/overlay.ko.xz:\nkernel/net/a.ko: kernel/net/br_netfilter.ko\n",
        )
        .write(&format!("{MODULES}/modules.builtin"), "kernel/net/netfilter/nf_conntrack.ko\n");
    sandbox.stops(
        "",
        "missing-module",
        &["module br_netfilter", "the kernel 6.1.0-9-amd64 does not have"],
    );
    sandbox.write(
        &format!("{MODULES}/modules.builtin"),
        "kernel/nf_conntrack.ko\nkernel/br-netfilter.ko\n",
    );
    sandbox.write("root/etc/modprobe.d/hardening.conf", "install overlay /bin/false\n");
    sandbox.stops(
        "",
        "missing-module",
        &["module overlay", "/etc/modprobe.d/hardening.conf turns off"],
    );
    sandbox
        .write("root/etc/modprobe.d/hardening.conf", "install cramfs /bin/false\n")
        .boot("")
        .ok();
    sandbox.stops("--set KUBE_PROXY_MODE=ipvs", "missing-module", &["module ip_vs"]);
}

#[test]
fn the_pod_network_needs_its_plugins_in_the_bundle_or_on_the_host() {
    let sandbox = Sandbox::with_cluster();
    let machine = if cfg!(target_arch = "aarch64") { 183 } else { 62 };
    let build = |plugins: &[&str]| {
        plugins
            .iter()
            .for_each(|name| _ = sandbox.write(&format!("cni/{name}"), elf(machine, name)));
        sandbox.run("bundle build -e cluster/kube-env --binary cni=cni -o b.tar.gz").ok();
    };
    let flannel = "-b b.tar.gz --set ENABLE_FLANNEL=true";
    build(&["bridge", "loopback"]);
    sandbox.stops(
        flannel,
        "missing-cni-plugin",
        &["flannel needs", "/opt/cni/bin: host-local, portmap"],
    );
    let own = r#"{"plugins": [{"type": "bridge", "ipam": {"type": "static"}}]}"#;
    sandbox.write("root/etc/cni/net.d/10-own.conflist", own);
    sandbox.stops(
        "-b b.tar.gz",
        "missing-cni-plugin",
        &["/etc/cni/net.d/10-own.conflist", ": static"],
    );
    build(&["host-local", "static"]);
    assert!(
        !sandbox.write("root/opt/cni/bin/portmap", "").boot(flannel).warns(&[]).contains("CNI")
    );
}

#[test]
fn a_resolver_on_loopback_stops_the_boot_unless_dns_has_other_servers() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("root/etc/resolv.conf", "nameserver 127.0.0.1\n");
    sandbox.stops(
        "-d debian",
        "resolver-loop",
        &["/etc/resolv.conf names 127.0.0.1", "DNS_UPSTREAM_NAMESERVERS"],
    );
    sandbox.boot("-d debian --set DNS_UPSTREAM_NAMESERVERS=192.0.2.53").ok();
}

#[test]
fn a_catalog_declares_a_need_of_its_own() {
    let sandbox = Sandbox::with_cluster();
    let need = "needs: [{for: the storage driver, when: KUBERNETES_MASTER, kernel: '6.8', hint: use the newer image}]";
    sandbox
        .write("mine/manifests/releases/hosts.yaml", need)
        .write(&format!("{MODULES}/vmlinuz"), "");
    sandbox.stops(
        "-c mine",
        "unsupported-host",
        &["the storage driver needs Linux 6.8", "use the newer image"],
    );
    sandbox.write("mine/manifests/releases/hosts.yaml", need.replace("kernel", "kernl"));
    sandbox.boot("-c mine").fails(&["hosts.yaml:1", "`kernel`"]);
}

#[test]
fn only_the_running_machine_can_be_started() {
    let sandbox = Sandbox::with_cluster();
    let before = sandbox.tree("root");
    sandbox.boot("--start").fails(&["`--root` names another machine's files"]);
    assert!(sandbox.tree("root") == before);
}
