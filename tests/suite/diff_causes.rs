//! Each difference between distros names its line, and what lies behind it.

use serde_json::{Value, json};

use crate::common::*;

/// The text at `FILE:LINE` of the built-in catalog.
fn line_at(place: &Value) -> String {
    let (file, line) =
        place.as_str().unwrap().trim_start_matches("built-in:").rsplit_once(':').unwrap();
    let text = std::fs::read_to_string(format!("{}/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap().trim().to_owned()
}

fn causes(row: &Value, side: usize) -> Vec<String> {
    let describe = |cause: &Value| {
        format!("{} {}", cause["kind"].as_str().unwrap(), cause["place"].as_str().unwrap())
    };
    items(&row["values"][side]["causes"]).iter().map(describe).collect()
}

#[test]
fn a_fact_is_named_with_its_lines_also_behind_a_derived_setting() {
    let report = Sandbox::new().run("diff flatcar ubuntu --format json").report();
    let row = difference(&report, "command[--flex-volume-plugin-dir]");
    assert_eq!(
        line_at(&row["values"][0]["place"]),
        "- --flex-volume-plugin-dir={{ VOLUME_PLUGIN_DIR }}"
    );
    for cell in items(&row["values"]) {
        let [cause] = items(&cell["causes"]) else { panic!("{cell}") };
        assert_eq!(
            line_at(&cause["place"]),
            format!("volume_plugin_dir: {}", cell["value"].as_str().unwrap())
        );
    }
}

#[test]
fn every_difference_among_the_built_in_distros_has_a_line_and_a_cause() {
    let report = Sandbox::new().run("diff --all-distros --format json").report();
    assert_eq!(
        report["cases"],
        json!([{"distro": null, "role": "master"}, {"distro": null, "role": "worker"}])
    );
    assert!(paths(&report).len() > 30);
    for row in items(&report["differences"]) {
        let cells = items(&row["values"]);
        assert!(
            cells
                .iter()
                .all(|cell| cell["variant"].is_null() || !line_at(&cell["place"]).is_empty()),
            "{row}"
        );
        assert!(cells.iter().any(|cell| !items(&cell["causes"]).is_empty()), "{row}");
    }
}

#[test]
fn the_patch_that_adds_changes_or_removes_is_named_and_no_other() {
    let sandbox = Sandbox::new();
    let patch = |fields: &str| {
        format!("spec:\n  containers:\n    - name: kube-apiserver\n      {fields}\n")
    };
    sandbox
        .write(
            "mine/distros/flatcar/manifests/kube-apiserver.patch.yaml",
            patch("volumeMounts: [{mountPath: /etc/ssl/certs, $patch: delete}]"),
        )
        .write(
            "mine/distros/coreos/manifests/kube-apiserver.patch.yaml",
            patch("command: [--v=4, --new, --profiling-]"),
        )
        .write("mine/manifests/kube-apiserver.patch.yaml", patch("command: [--shared]"));
    let report = sandbox.run("diff generic coreos -c mine --format json").report();
    let file = |distro, line| {
        format!("patch mine/distros/{distro}/manifests/kube-apiserver.patch.yaml{line}")
    };
    for (path, cause) in [
        ("[--v]", file("coreos", ":4")),
        ("[--new]", file("coreos", ":4")),
        ("[--profiling]", file("coreos", "")),
    ] {
        assert_eq!(
            [causes(difference(&report, path), 0), causes(difference(&report, path), 1)],
            [vec![], vec![cause]]
        );
    }
    let never_there = sandbox.run("diff rhel coreos -c mine --format json").report();
    let by_a_fact_alone =
        causes(difference(&never_there, "[kube-apiserver].volumeMounts[/etc/pki/ca-trust]"), 1);
    assert!(by_a_fact_alone.iter().all(|cause| cause.starts_with("fact")), "{by_a_fact_alone:?}");
    let removed = causes(difference(&report, "[kube-apiserver].volumeMounts[/etc/ssl/certs]"), 1);
    assert!(
        removed.contains(&file("flatcar", "")) && !removed.contains(&file("coreos", "")),
        "{removed:?}"
    );
}

#[test]
fn a_replacement_is_named_be_it_of_a_template_or_of_a_partial() {
    let sandbox = Sandbox::new();
    let scheduler = include_str!("../../manifests/kube-scheduler.yaml.tera")
        .replace("- --bind-address=127.0.0.1", "");
    sandbox
        .write("mine/distros/site/distro.yaml", "")
        .write("mine/distros/site/manifests/kube-scheduler.yaml.tera", scheduler)
        .write("mine/distros/site/manifests/partials/ca-mounts.yaml.tera", "");
    let report = sandbox.run("diff generic site -c mine --format json").report();
    assert_eq!(paths(&report).len(), 3);
    for (path, file) in [
        ("[--bind-address]", "kube-scheduler"),
        ("[kube-apiserver].volumeMounts[/etc/ssl/certs]", "partials/ca-mounts"),
    ] {
        let cause = format!("replacement mine/distros/site/manifests/{file}.yaml.tera");
        assert_eq!(
            [causes(difference(&report, path), 0), causes(difference(&report, path), 1)],
            [vec![], vec![cause]]
        );
    }
}

#[test]
fn equal_distros_are_the_same_and_are_grouped() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/distros/site/distro.yaml", "parent: flatcar");
    assert!(sandbox.run("diff flatcar site -c mine").ok().ends_with("No differences.\n"));
    let report = sandbox.run("diff flatcar rhel site -c mine --format json").report();
    assert_eq!(report["groups"], json!([["flatcar", "site"], ["rhel"]]));
}

#[test]
fn a_difference_of_one_role_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/distros/cos/manifests/kube-proxy.patch.yaml",
        "# kubekiln:\n#   when: not KUBERNETES_MASTER\nspec: {hostPID: true}",
    );
    let report = sandbox.run("diff --all-distros -c mine --format json").report();
    assert_eq!(
        difference(&report, "spec.hostPID")["only_in"],
        json!([{"distro": null, "role": "worker"}])
    );
}

#[test]
fn it_needs_no_node_settings_and_exits_2_for_trouble() {
    let sandbox = Sandbox::new();
    let report = sandbox
        .write("cluster", "KUBERNETES_VERSION: 1.33.0")
        .run("diff debian rhel -e cluster --format json")
        .report();
    difference(&report, "Pod etcd spec.securityContext.seLinuxOptions");
    sandbox.run("diff flatcar ubunto").fails(&["coreos, cos, debian"]);
    sandbox.run("diff flatcar").fails(&["two distros"]);
    sandbox.run("diff flatcar ubuntu --set DNS_REPLICAS=x").fails(&["DNS_REPLICAS"]);
    sandbox.run("diff --from kube-env --to absent").fails(&["cannot read absent"]);
}

#[test]
fn a_shared_patch_with_a_condition_is_named_with_the_fact_that_turned_it_on() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/etcd.patch.yaml",
        "# kubekiln:\n#   when: distro.selinux\nspec: {hostPID: true}",
    );
    let report = sandbox.run("diff debian rhel -c mine --format json").report();
    let found = causes(difference(&report, "hostPID"), 1);
    assert!(
        found.len() == 2 && found[0].starts_with("fact") && found[1].starts_with("patch mine/"),
        "{found:?}"
    );
}

/// The distros of one diff share the results of the program rules. `check` of one distro shares nothing.
#[test]
fn a_rule_that_passes_on_other_distros_still_fails_where_its_inputs_differ() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p, namespace: default}\nspec:\n  \
        volumes: [{name: v, hostPath: {path: /etc/kubernetes, type: Directory}}]\n  containers:\n    \
        - {name: p, image: 'p:1', command: [prog, '--size={{ distro.size }}', --list=/conf/list.yaml],\n       \
        volumeMounts: [{name: v, mountPath: '{{ distro.mount }}'}]}\n";
    let rules = "format: 1\nrules:\n  --size: {max: setting.LARGEST}\n  --list: {file: list}\n";
    for fact in ["size: 6", "largest: 0", "mount: /other", "entries: 0"] {
        let sandbox = Sandbox::new();
        sandbox
            .write("mine/manifests/p.yaml.tera", pod)
            .write("mine/manifests/files/list.yaml.tera", "entries: {{ distro.entries }}")
            .write(
                "mine/manifests/settings/p.yaml",
                "LARGEST: {type: integer, derive: '{{ distro.largest }}'}",
            )
            .write("mine/manifests/releases/rules/programs/prog.yaml", rules)
            .write(
                "mine/manifests/releases/rules/files/list.yaml",
                "format: 1\nrules:\n  .entries: {min: 1}\n",
            )
            .write(
                "mine/distros/generic/distro.yaml",
                "facts: {size: 1, largest: 5, mount: /conf, entries: 1}",
            )
            .write("mine/distros/odd/distro.yaml", format!("facts: {{{fact}}}"));
        sandbox.run("check -e kube-env -c mine -d generic").ok();
        assert_eq!(sandbox.run("check -e kube-env -c mine -d odd").code, Some(1), "{fact}");
        let shown = sandbox.run("diff generic debian ubuntu rhel odd -c mine").stdout;
        assert!(shown.contains("error on odd: "), "{fact}: {shown}");
    }
}

#[test]
fn a_mistake_that_all_distros_share_is_found_on_each_and_so_is_no_difference() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/kube-scheduler.patch.yaml",
        "spec: {hostNetwork: 7, containers: [{name: kube-scheduler, command: [--kube-api-burst=-1]}]}",
    );
    sandbox.run("check -e kube-env -c mine").exits(1, &["2 errors"]);
    let shown = sandbox.run("diff generic debian ubuntu flatcar -c mine").stdout;
    assert!(shown.contains("ca_dirs") && !shown.contains("error on"), "{shown}");
}
