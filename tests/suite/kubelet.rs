//! The kubelet's configuration and its unit.

use serde_json::json;

use crate::common::node::*;
use crate::common::*;

const UNIT: &str = "render kubelet.service -e kube-env";

fn flags(unit: &str) -> Vec<&str> {
    unit.lines()
        .filter(|line| line.starts_with("  -"))
        .map(|line| line.trim_matches([' ', '\\']))
        .collect()
}

#[test]
fn a_node_setting_beats_the_distros_fact_and_a_patch_sets_any_field() {
    let sandbox = Sandbox::new();
    sandbox
        .write("tuning", KUBELET_SETTINGS)
        .write("mine/manifests/files/kubelet-config.patch.yaml", "cpuManagerPolicy: static");
    let config = |arguments: &str| {
        sandbox
            .run(&format!("render kubelet-config -e kube-env -e tuning -d coreos {arguments}"))
            .object()
    };
    let master = config("-c mine");
    assert_eq!(
        master["registerWithTaints"][1],
        json!({"key": "dedicated", "value": "gpu", "effect": "NoSchedule"})
    );
    assert_eq!(master["evictionHard"]["nodefs.available"], "10%");
    assert_eq!(master["systemReserved"], json!({"cpu": "1"}));
    let worker = config("--set KUBERNETES_MASTER=false --set KUBELET_CGROUP_DRIVER=systemd");
    let fields = |config: &serde_json::Value| {
        json!(["cgroupDriver", "enableDebuggingHandlers", "cpuManagerPolicy"].map(|it| &config[it]))
    };
    assert_eq!(fields(&master), json!(["cgroupfs", false, "static"]));
    assert_eq!(fields(&worker), json!(["systemd", null, null]));
}

#[test]
fn eviction_thresholds_that_are_not_named_keep_their_defaults() {
    let sandbox = Sandbox::new();
    let given = "EVICTION_HARD=memory.available<500Mi,imagefs.available<0%";
    assert_eq!(
        sandbox.run_with("render kubelet-config -e kube-env", &[given]).object()["evictionHard"],
        json!({
            "memory.available": "500Mi", "imagefs.available": "0%",
            "nodefs.available": "10%", "nodefs.inodesFree": "5%", "imagefs.inodesFree": "5%",
        })
    );
    sandbox.write(
        "mine/manifests/files/kubelet-config.patch.yaml",
        "evictionHard: {memory.available: 1Gi}",
    );
    let patched =
        &sandbox.run("render kubelet-config -e kube-env -c mine").object()["evictionHard"];
    assert_eq!([&patched["memory.available"], &patched["nodefs.available"]], ["1Gi", "10%"]);
    let unit = |flag: &str| {
        sandbox
            .run_with(
                "render kubelet.service -e kube-env",
                &[given, &format!("KUBELET_ARGS={flag}")],
            )
            .ok()
    };
    let merged =
        "--eviction-hard=memory.available<1Gi,imagefs.available<0%%,nodefs.available<10%%,";
    assert!(unit("--eviction_hard memory.available<1Gi").contains(merged));
    assert!(unit("--eviction-hard=").contains("--eviction-hard=\n"));
}

#[test]
fn flags_merge_by_name_and_stay_one_word() {
    let arguments = "KUBELET_ARGS=--node_ip=192.0.2.10,fd00::10 --node-labels=b=2,c=3 --provider-id='a $B %i' --v 4";
    let unit = Sandbox::new().run_with(UNIT, &[arguments, "NODE_LABELS=a=1,b=1"]).ok();
    assert_eq!(
        flags(&unit)[2..],
        [
            "--hostname-override=master-1",
            "--node_ip=192.0.2.10,fd00::10",
            "--node-labels=a=1,b=2,c=3",
            r"--provider-id=a\x20$$B\x20%%i",
            "--v=4"
        ]
    );
}

#[test]
fn flags_for_owned_paths_and_for_gce_are_dropped_with_a_warning() {
    let sandbox = Sandbox::new();
    let dropped = "--kubeconfig=/a --cert_dir /b --cloud-provider=gce --image-credential-provider-config=/etc/srv/kubernetes/a";
    let kept = [
        "--config-dir=/c",
        "--cloud-provider=external",
        "--image-credential-provider-config=/etc/a",
        "--image-credential-provider-bin-dir=/opt/a",
    ];
    let outcome = sandbox.run_with(UNIT, &[&format!("KUBELET_ARGS={} {dropped}", kept.join(" "))]);
    let plain = sandbox.run(UNIT).ok();
    assert_eq!(flags(&outcome.stdout), [flags(&plain), kept.into()].concat());
    let said = outcome.warns(&["--cert-dir in KUBELET_ARGS is ignored", "only to GCE"]);
    assert_eq!(said.matches("warning").count(), 4);
}

#[test]
fn what_would_make_the_kubelet_exit_is_found() {
    let sandbox = Sandbox::with_cluster();
    for (setting, cause) in [
        ("KUBELET_ARGS=--max-podz=1", "did you mean `max-pods`"),
        ("KUBELET_ARGS=--max-pods=many", "takes a whole number"),
        ("KUBELET_ARGS=--feature-gates=Nope=true", "unknown-gate"),
        ("NODE_LABELS=node-role.kubernetes.io/worker=yes", "refuses to start with the label"),
        ("NODE_TAINTS=a=b", "valid effect"),
        ("NODE_LABELS=a=b!", "its value must be"),
        ("EVICTION_HARD=memory.avail<1Gi", "not SIGNAL<AMOUNT"),
        ("KUBELET_KUBE_RESERVED=mem=1Gi", "cannot be reserved"),
        ("KUBELET_SHUTDOWN_GRACE_PERIOD=500ms", "in seconds"),
        ("KUBELET_ALLOWED_UNSAFE_SYSCTLS=vm.a", "not namespaced"),
    ] {
        sandbox.run_with(MASTER, &[setting]).fails(&[cause, "--set:1"]);
    }
    sandbox.run_with(MASTER, &["KUBELET_ARGS=--node-labels=a,b="]).ok();
    sandbox
        .run_with("render -e kube-env", &["KUBELET_ARGS=--logtostderr=true"])
        .warns(&["removed-flag"]);
}

#[test]
fn a_render_leaves_someone_elses_unit_alone_and_a_boot_does_not() {
    for folder in ["etc", "usr/lib"] {
        let sandbox = Sandbox::with_cluster();
        let own = "root/etc/systemd/system/kubelet.service";
        sandbox.write(&format!("root/{folder}/systemd/system/kubelet.service"), "theirs");
        sandbox
            .run("render -e kube-env -o root --set NODE_NAME=node-1")
            .warns(&["kubelet.service is left out"]);
        assert!(!sandbox.path(own).exists() || sandbox.read(own) == "theirs");
        sandbox.boot("").ok();
        assert!(sandbox.read(own).contains("ExecStart"));
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/files/a",
        "# kubekiln:\n#   path: etc/systemd/system/kubelet.service\nmine",
    );
    sandbox.run("render -e kube-env -c mine -o out").ok();
    assert_eq!(sandbox.read("out/etc/systemd/system/kubelet.service"), "mine");
}

#[test]
fn its_settings_are_listed_in_groups_with_their_scope() {
    let text = Sandbox::new().run("list settings").ok();
    let groups: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("[kubelet")).collect();
    assert_eq!(groups.concat(), ": lifecycle]: network]: resources]: runtime]: security]: server]");
    assert!(text.contains("NODE_TAINTS  (list of text; node; unset)"));
    assert!(text.contains("MAX_PODS_PER_NODE = 110  (integer; cluster; default)"));
}
