//! `diff --templates`

use serde_json::Value;

use crate::common::*;

const SCHEDULER: &str = include_str!("../../manifests/kube-scheduler.yaml.tera");

fn report(files: &[(&str, &str)]) -> Value {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(path, text)| _ = sandbox.write(&format!("mine/{path}"), text));
    sandbox.run("diff --templates flatcar coreos ubuntu -c mine --format json").report()
}

fn findings(files: &[(&str, &str)]) -> Vec<String> {
    let describe = |found: &Value| {
        ["kind", "place", "message"].map(|field| found[field].as_str().unwrap()).join(" ")
    };
    items(&report(files)["findings"]).iter().map(describe).collect()
}

#[test]
fn the_built_in_catalog_has_no_bad_override() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.run("diff --templates --format json").report()["findings"],
        serde_json::json!([])
    );
    assert!(
        sandbox
            .run("diff --templates flatcar ubuntu")
            .ok()
            .contains("built-in:manifests/etcd.yaml.tera")
    );
}

#[test]
fn it_shows_each_layer_and_the_text_of_a_replacement() {
    let report = report(&[(
        "distros/flatcar/manifests/kube-scheduler.yaml.tera",
        &SCHEDULER.replace("64Mi", "65Mi"),
    )]);
    let layers = |path| {
        items(&difference(&report, path)["values"])
            .iter()
            .map(|cell| cell["value"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(layers("manifests/ kube-scheduler"), ["flatcar", "flatcar", "shared"]);
    assert_eq!(layers("manifests/ etcd"), ["shared"; 3]);
    assert_eq!(layers("kubelet-config, patch"), [Value::Null, "coreos".into(), Value::Null]);
    let lines = &difference(&report, "manifests/ kube-scheduler")["values"][0]["lines"];
    assert!(items(lines).contains(&"+          memory: 65Mi".into()), "{lines}");
    assert_eq!(report["findings"], serde_json::json!([]));
}

#[test]
fn an_override_that_changes_nothing_is_reported() {
    let reformatted = SCHEDULER.replace("kind: Pod", "# the same\nkind: 'Pod'");
    for (path, text) in [
        ("distros/flatcar/manifests/kube-scheduler.yaml.tera", &reformatted[..]),
        ("distros/ubuntu/manifests/etcd-events.patch.yaml", "spec: {hostNetwork: true}"),
        ("distros/ubuntu/distro.yaml", "facts: {selinux: false}"),
        (
            "manifests/partials/probes.yaml.tera",
            include_str!("../../manifests/partials/probes.yaml.tera"),
        ),
    ] {
        let found = findings(&[(path, text)]);
        assert!(
            found.len() == 1 && found[0].starts_with(&format!("no-effect mine/{path}")),
            "{found:?}"
        );
    }
    // This one changes nothing on Flatcar, but does on its child.
    assert_eq!(
        findings(&[(
            "distros/flatcar/manifests/files/kubelet-config.patch.yaml",
            "cgroupDriver: systemd"
        )]),
        [""; 0]
    );
}

#[test]
fn a_patch_that_has_lost_its_target_is_reported() {
    for (path, text, cause) in [
        ("manifests/gone.patch.yaml", "a: b", "no template manifests/gone"),
        ("distros/gone/manifests/etcd.patch.yaml", "a: b", "its distro does not exist"),
        ("addons/coredns/rbac.patch.yaml", "kind: Role", "matches no object"),
        (
            "manifests/etcd.patch.yaml",
            "spec: {containers: [{name: old-name, args: [--a]}]}",
            "no container has this name",
        ),
        (
            "manifests/etcd.patch.yaml",
            "spec: {containers: [{name: etcd, command: [--gone-]}]}",
            "the flag that it removes",
        ),
        (
            "manifests/etcd.patch.yaml",
            "spec: {volumes: [{name: gone, $patch: delete}]}",
            "the item that it deletes",
        ),
    ] {
        let found = findings(&[(path, text)]);
        assert!(
            found.len() == 1
                && found[0].starts_with(&format!("lost-target mine/{path}"))
                && found[0].contains(cause),
            "{found:?}"
        );
    }
}

#[test]
fn a_replacement_that_lacks_what_the_shared_template_renders_is_reported() {
    let old_copy = SCHEDULER.replace("- --bind-address=127.0.0.1", "- --mine");
    let found = findings(&[("distros/flatcar/manifests/kube-scheduler.yaml.tera", &old_copy)]);
    assert!(
        found.len() == 1
            && found[0].starts_with("stale")
            && found[0].contains("command[--bind-address], which built-in:"),
        "{found:?}"
    );
}

#[test]
fn so_is_a_stale_partial_or_embedded_file() {
    let partial = include_str!("../../manifests/partials/probes.yaml.tera")
        .replace("  failureThreshold: 8\n", "");
    let corefile =
        include_str!("../../addons/coredns/config.yaml.tera").replace("        loop\n", "");
    for (path, text, lacking) in [
        (
            "distros/coreos/manifests/partials/probes.yaml.tera",
            partial,
            "livenessProbe.failureThreshold",
        ),
        ("addons/coredns/config.yaml.tera", corefile, "lines of ConfigMap coredns data.Corefile"),
    ] {
        let found = findings(&[(path, &text)]);
        assert!(
            !found.is_empty()
                && found.iter().all(|found| found.starts_with("stale") && found.contains(lacking)),
            "{found:?}"
        );
    }
}
