//! Patches, and the two ways in which they depart from kubectl's. The real suite compares the rest.

use serde_json::json;

use crate::common::*;

fn with_flags(flags: &str) -> String {
    format!("spec:\n  containers:\n    - name: kube-scheduler\n      command: [{flags}]\n")
}

#[test]
fn patches_stack_from_shared_to_distro_and_extra_flags_come_last() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "top/manifests/kube-scheduler.patch.yaml",
            with_flags("--b=top, --c=top, --d=top, --e=top"),
        )
        .write(
            "mine/manifests/kube-scheduler.patch.yaml",
            with_flags("--a=mine, --b=mine, --profiling-"),
        )
        .write(
            "mine/distros/flatcar/manifests/kube-scheduler.patch.yaml",
            with_flags("--c=parent, --d=parent"),
        )
        .write(
            "mine/distros/coreos/manifests/kube-scheduler.patch.yaml.tera",
            with_flags("--d={{ NODE_NAME }}"),
        )
        .write("mine/distros/ubuntu/manifests/kube-scheduler.patch.yaml", with_flags("--a=other"));
    let pod = sandbox.run("render kube-scheduler -e kube-env -c mine -c top -d coreos --no-check --set SCHEDULER_EXTRA_ARGS=--e=extra").object();
    assert!(command_of(&pod).ends_with(&[
        "--v=2",
        "--a=mine",
        "--b=top",
        "--c=parent",
        "--d=master-1",
        "--e=extra"
    ]));
    assert_eq!((command_of(&pod)[0], flag(&pod, "profiling")), ("kube-scheduler", None));
}

#[test]
fn a_command_with_more_than_flags_replaces_the_old_one() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/kube-scheduler.patch.yaml", with_flags("other, --v=1"));
    assert_eq!(
        command_of(&sandbox.run("render kube-scheduler -e kube-env -c mine").object()),
        ["other", "--v=1"]
    );
}

#[test]
fn extra_flags_find_their_container_behind_a_sidecar() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/kube-scheduler.patch.yaml",
        "spec: {containers: [{name: side, command: [car]}, {name: kube-scheduler, args: [--a]}]}",
    );
    let pod = sandbox
        .run_with(
            "render kube-scheduler -e kube-env -c mine --no-check",
            &["SCHEDULER_EXTRA_ARGS=--v=7 --b"],
        )
        .object();
    assert_eq!(command_of(&pod), ["car"]);
    let scheduler = &pod["spec"]["containers"][1];
    assert_eq!(
        (items(&scheduler["command"]).last().unwrap(), &scheduler["args"]),
        (&json!("--v=7"), &json!(["--a", "--b"]))
    );
}

#[test]
fn ports_match_by_number_and_protocol() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/addons/kube-dns/service.patch.yaml",
        "spec: {ports: [{port: 53, targetPort: 1053}]}",
    );
    let objects = sandbox.run("render kube-dns -e kube-env -c mine").objects();
    let ports =
        items(&objects.iter().find(|object| object["kind"] == "Service").unwrap()["spec"]["ports"]);
    assert_eq!(
        [&named(ports, "dns")["targetPort"], &named(ports, "dns-tcp")["targetPort"]],
        [53, 1053]
    );
}

#[test]
fn a_kind_with_no_schema_takes_a_json_merge_patch() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/addons/a/a.yaml", "apiVersion: a.test/v1\nkind: A\nspec: {keep: 1, drop: 2, containers: [{name: a}], args: [--a]}")
        .write("mine/addons/a/a.patch.yaml", "spec: {drop: null, containers: [{name: b}], args: [--b], new: {a: null, b: 1}}");
    let expected =
        json!({"keep": 1, "containers": [{"name": "b"}], "args": ["--b"], "new": {"b": 1}});
    assert_eq!(sandbox.run("render a -c mine").object()["spec"], expected);
    sandbox
        .write("mine/addons/a/a.patch.yaml", "spec: {$patch: delete}")
        .run("render a -c mine")
        .fails(&["JSON merge patch"]);
}

#[test]
fn a_patch_names_its_object_where_the_template_has_several() {
    let sandbox = Sandbox::new();
    let patched = |patch: &str| {
        sandbox
            .write("mine/addons/coredns/rbac.patch.yaml", patch)
            .run("render coredns -e kube-env -c mine")
    };
    let objects = patched("kind: ServiceAccount\nautomountServiceAccountToken: true\n---\nkind: ClusterRole\n$patch: delete\n").objects();
    assert_eq!(
        (&objects[0]["automountServiceAccountToken"], &objects[1]["kind"]),
        (&json!(true), &json!("ClusterRoleBinding"))
    );
    patched("metadata: {labels: {a: b}}").fails(&[
        "rbac.patch.yaml:1",
        "several objects",
        "ServiceAccount coredns",
    ]);
    patched("kind: Role").fails(&["matches no object"]);
    patched("- op: add").fails(&["partial object"]);
}

#[test]
fn an_item_without_its_merge_key_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/etcd.patch.yaml", "spec:\n  containers:\n    - image: other\n");
    sandbox.run("render -e kube-env -c mine").fails(&["etcd.patch.yaml:3", "has no `name`"]);
}

#[test]
fn a_patch_can_have_a_condition() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/kube-scheduler.patch.yaml",
        format!("# kubekiln:\n#   when: NUM_NODES > 9\n{}", with_flags("--v=1")),
    );
    let level = |nodes| {
        flag(&sandbox.run_with("render kube-scheduler -e kube-env -c mine", &[nodes]).object(), "v")
            .unwrap()
            .to_owned()
    };
    assert_eq!([level("NUM_NODES=3"), level("NUM_NODES=10")], ["2", "1"]);
}

#[test]
fn flags_find_their_namesakes_in_command_or_args() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "mine/manifests/kube-scheduler.patch.yaml",
            with_flags("--v=5, --profiling-").replace("command", "args"),
        )
        .write(
            "mine/addons/coredns/deployment.patch.yaml",
            "spec: {template: {spec: {containers: [{name: coredns, command: [-quiet]}]}}}",
        );
    let objects = sandbox.run("render kube-scheduler coredns -e kube-env -c mine").objects();
    assert_eq!((flag(&objects[0], "v"), flag(&objects[0], "profiling")), (Some("5"), None));
    let coredns = &objects.last().unwrap()["spec"]["template"]["spec"]["containers"][0];
    assert_eq!((coredns.get("command"), &coredns["args"][1]), (None, &json!("-quiet")));
}

#[test]
fn a_patch_that_misses_its_object_or_container_by_name_warns() {
    let sandbox = Sandbox::new();
    for (patch, cause) in [
        ("metadata: {name: ectd}", "renames"),
        ("spec: {containers: [{name: ectd}]}", "with no image"),
    ] {
        sandbox
            .write("mine/manifests/etcd.patch.yaml", patch)
            .run("render -e kube-env -c mine --no-check")
            .warns(&[cause]);
    }
}
