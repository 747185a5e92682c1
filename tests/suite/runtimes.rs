//! Each runtime's configuration, beside what the node has, and sandboxes.

use serde_json::{Value, json};

use crate::common::*;

const CONFIG: &str = "root/etc/containerd/config.toml";
const DROP_IN: &str = "root/etc/containerd/conf.d/50-kubekiln.toml";
const CRI_O: &str = "root/etc/crio/crio.conf.d/50-kubekiln.conf";
const UNIT: &str = "root/etc/systemd/system/kubelet.service";

fn toml(sandbox: &Sandbox, path: &str) -> Value {
    toml::from_str(&sandbox.read(path)).unwrap()
}

fn cri(sandbox: &Sandbox) -> Value {
    toml(sandbox, DROP_IN)["plugins"]["io.containerd.grpc.v1.cri"].take()
}

#[test]
fn each_runtime_gets_the_pause_image_that_is_listed() {
    for (runtime, file, unit, socket) in [
        ("containerd", DROP_IN, "containerd.service", "containerd.sock"),
        ("cri-o", CRI_O, "crio.service", "crio.sock"),
        (
            "docker",
            "root/etc/systemd/system/cri-docker.service.d/00-kubekiln.conf",
            "cri-docker.service",
            "cri-dockerd.sock",
        ),
    ] {
        let sandbox = Sandbox::with_cluster();
        let settings = format!(
            "--set CONTAINER_RUNTIME={runtime} --set KUBE_ADDON_REGISTRY=mirror.example/k8s"
        );
        sandbox
            .boot(&format!("{settings} --strict"))
            .warns(&[&format!("restart {unit} kubelet.service")]);
        let images = sandbox.run(&format!("list images -e cluster/kube-env {settings}")).ok();
        assert!(
            sandbox.read(file).contains(images.lines().find(|it| it.contains("/pause:")).unwrap())
        );
        assert!(sandbox.read(UNIT).contains(&format!("After=network-online.target {unit}")));
        assert!(sandbox.read("root/var/lib/kubelet/config.yaml").contains(socket));
        assert_eq!(sandbox.path("root/etc/containerd").exists(), runtime == "containerd");
    }
    Sandbox::new()
        .run("render -e kube-env --set CONTAINER_RUNTIME=rkt")
        .fails(&["containerd, cri-o, docker"]);
}

#[test]
fn the_runtime_has_the_kubelets_cgroup_driver() {
    let sandbox = Sandbox::with_cluster();
    for (driver, is_systemd) in [("", true), ("cgroupfs", false)] {
        let render = format!("render -e kube-env --set KUBELET_CGROUP_DRIVER={driver} -o root");
        sandbox.run(&render).ok();
        assert_eq!(
            cri(&sandbox)["containerd"]["runtimes"]["runc"]["options"]["SystemdCgroup"],
            is_systemd
        );
        assert!(!sandbox.path(CONFIG).exists());
        sandbox.run(&format!("{render} --set CONTAINER_RUNTIME=cri-o")).ok();
        assert_eq!(
            toml(&sandbox, CRI_O)["crio"]["runtime"]["cgroup_manager"] == "systemd",
            is_systemd
        );
    }
}

#[test]
fn a_nodes_own_configuration_is_never_lost() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    let edited = sandbox.read(CONFIG)
        + "[plugins.'io.containerd.grpc.v1.cri'.registry.configs.a.auth]\npassword = 'canary'\n";
    sandbox.write(CONFIG, &edited);
    let shown = sandbox.boot("--dry-run");
    assert!(shown.stdout.contains("50-kubekiln.toml") && !shown.stdout.contains("canary"));
    sandbox.boot("--strict").ok();
    assert_eq!(cri(&sandbox)["registry"]["configs"]["a"]["auth"]["password"], "canary");
    assert_eq!(sandbox.mode(DROP_IN), 0o600);
    sandbox.boot("--set CONFIGURE_RUNTIME=false").ok();
    assert!(!sandbox.path(DROP_IN).exists());
    assert_eq!(sandbox.read(CONFIG), edited);

    let handler = "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.runc]\nruntime_type = 'own'";
    sandbox.write(CONFIG, handler).boot("").ok();
    assert_eq!(
        cri(&sandbox)["containerd"]["runtimes"]["runc"],
        json!({"runtime_type": "own", "options": {"SystemdCgroup": true}})
    );

    let unit = "[Service]\nExecStart=/opt/bin/cri-dockerd --ipv6-dual-stack\n";
    sandbox.write("root/usr/lib/systemd/system/cri-docker.service", unit);
    sandbox.boot("--set CONTAINER_RUNTIME=docker --allow runtime-switch").ok();
    let drop_in = sandbox.read("root/etc/systemd/system/cri-docker.service.d/00-kubekiln.conf");
    assert!(
        drop_in.contains("=/opt/bin/cri-dockerd --ipv6-dual-stack \\\n  --pod-infra"),
        "{drop_in}"
    );
}

#[test]
fn kata_comes_only_where_kvm_is_usable() {
    let kata = "--set SANDBOX_RUNTIMES=kata";
    for (settings, processor, has_device, is_usable) in [
        (kata, "flags : fpu vmx", true, true),
        ("--set CONTAINER_RUNTIME=clear-containers", "Features : fp asimd", true, true),
        (kata, "flags : fpu", true, false),
        (kata, "flags : fpu vmx", false, false),
    ] {
        let sandbox = Sandbox::with_cluster();
        sandbox
            .write("root/proc/cpuinfo", processor)
            .write(if has_device { "root/dev/kvm" } else { "root/dev/null" }, "");
        sandbox.boot("").ok();
        assert!(!sandbox.read("root/var/lib/kubekiln/host-env").contains("KVM"));
        let said = sandbox.boot(&format!("{settings} --set NODE_LABELS=a=b")).warns(&[]);
        assert_eq!(said.contains("no usable KVM, so it cannot run kata"), !is_usable);
        assert_eq!(cri(&sandbox)["containerd"]["runtimes"]["kata"].is_object(), is_usable);
        assert_eq!(
            sandbox.read(UNIT).contains("--node-labels=a=b,sandbox.kubekiln/kata=true\n"),
            is_usable
        );
        let class =
            documents(&sandbox.read("root/etc/kubernetes/addons/runtime-classes/30-classes.yaml"));
        assert_eq!(
            class[0]["scheduling"]["nodeSelector"],
            json!({"sandbox.kubekiln/kata": "true"})
        );
    }
}

#[test]
fn a_catalog_adds_a_sandbox_of_its_own() {
    let sandbox = Sandbox::with_cluster();
    let both = "--set SANDBOX_RUNTIMES=kata,gvisor --set HOST_KVM=true";
    sandbox.boot(both).fails(&["there is no sandbox gvisor", "the choices are kata"]);
    let example = include_str!("../../docs/runtimes.md").split("```yaml\n").nth(1).unwrap();
    sandbox.write("mine/distros/generic/distro.yaml", example.split("```").next().unwrap());
    sandbox
        .boot(&format!("-c mine {both} --set HOST_KVM=false"))
        .warns(&["so it cannot run kata ["]);
    let runtimes = cri(&sandbox)["containerd"]["runtimes"].take();
    assert_eq!(Vec::from_iter(runtimes.as_object().unwrap().keys()), ["gvisor", "runc"]);
    sandbox
        .boot(&format!("-c mine {both} --set CONTAINER_RUNTIME=cri-o --allow runtime-switch"))
        .ok();
    assert_eq!(toml(&sandbox, CRI_O)["crio"]["runtime"]["runtimes"]["kata"]["runtime_type"], "vm");
    sandbox
        .boot(&format!("-c mine {both} --set CONTAINER_RUNTIME=docker --allow runtime-switch"))
        .warns(&["a handler for docker"]);
    assert!(!sandbox.read(UNIT).contains("sandbox"));
}
