//! Patches with a `target`, which apply to many objects of an addon.

use serde_json::{Value, json};

use crate::common::images::BUILD_APP;
use crate::common::*;

const RENDER: &str = "render -e kube-env -c mine --no-check app";
const PULL_POLICY: &str = "$podSpec:
  initContainers: [{name: '*', imagePullPolicy: Never}]
  containers: [{name: '*', imagePullPolicy: Never}]";

/// An addon with one object in each file.
fn addon() -> Sandbox {
    let pod = |name| json!({"spec": {"containers": [{"name": name, "image": "a:1", "imagePullPolicy": "Always"}]}});
    let mut with_init = pod("web");
    with_init["spec"]["initContainers"] = json!([{"name": "init", "image": "b"}]);
    let sandbox = Sandbox::new();
    for (version, kind, name, spec) in [
        ("apps/v1", "Deployment", "shop-web", json!({"template": with_init})),
        (
            "batch/v1",
            "CronJob",
            "shop-backup",
            json!({"jobTemplate": {"spec": {"template": pod("backup")}}}),
        ),
        ("v1", "Pod", "probe", pod("probe")["spec"].clone()),
        ("example.com/v1", "Widget", "widget", json!({"pools": [pod("worker")]})),
        ("v1", "Service", "shop", json!({"ports": [{"port": 80}]})),
    ] {
        let metadata = json!({"name": name, "labels": {"tier": if name == "probe" { "test" } else { "live" }}});
        let object =
            json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec});
        sandbox.write(&format!("mine/addons/app/{name}.yaml"), object.to_string());
    }
    sandbox
}

fn patch<'a>(sandbox: &'a Sandbox, target: &str, body: &str) -> &'a Sandbox {
    let text = format!("# kubekiln:\n#   target: {target}\n{body}\n");
    sandbox.write("mine/addons/app/all.patch.yaml", text)
}

fn names(objects: &[Value], is_wanted: impl Fn(&Value) -> bool) -> String {
    let wanted = objects.iter().filter(|it| is_wanted(it));
    let mut names = Vec::from_iter(wanted.map(|it| it["metadata"]["name"].as_str().unwrap()));
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn one_patch_sets_the_pull_policy_of_every_container_and_nothing_else() {
    let sandbox = addon();
    let sidecar = "spec: {containers: [{name: sidecar, image: c, imagePullPolicy: Always}]}";
    sandbox.write("mine/addons/app/probe.patch.yaml", sidecar);
    let before = json!(sandbox.run(RENDER).objects()).to_string();
    let expected = before
        .replace("Always", "Never")
        .replace(r#""image":"b""#, r#""image":"b","imagePullPolicy":"Never""#);
    let after = patch(&sandbox, "{}", PULL_POLICY).run(&format!("{RENDER} --strict")).objects();
    assert_eq!(json!(after), serde_json::from_str::<Value>(&expected).unwrap());
}

#[test]
fn a_target_selects_by_kind_name_and_labels() {
    let sandbox = addon();
    for (target, expected) in [
        ("{kind: Service}", "shop"),
        ("{kind: [Pod, Widget]}", "probe widget"),
        ("{name: shop-*}", "shop-backup shop-web"),
        ("{name: '*o*b*', labels: {tier: test}}", "probe"),
    ] {
        patch(&sandbox, target, "metadata: {annotations: {seen: yes}}");
        let objects = sandbox.run(RENDER).objects();
        assert_eq!(names(&objects, |it| it["metadata"]["annotations"]["seen"] == "yes"), expected);
    }
}

#[test]
fn a_wildcard_container_works_at_its_own_path_and_adds_nothing() {
    let sandbox = addon();
    let body = "spec: {template: {spec: {containers: [{name: 'w*', args: [--v=2]}]}}}";
    let objects = patch(&sandbox, "{}", body).run(RENDER).objects();
    assert_eq!(names(&objects, |it| it["spec"]["template"].is_object()), "shop-web");
    let containers = &named(&objects, "shop-web")["spec"]["template"]["spec"]["containers"];
    assert_eq!((items(containers).len(), &containers[0]["args"]), (1, &json!(["--v=2"])));
}

#[test]
fn a_patch_may_delete_whole_files_of_objects() {
    let sandbox = addon();
    patch(&sandbox, "{labels: {tier: live}}", "$patch: delete");
    assert_eq!(names(&sandbox.run(&format!("{RENDER} --strict")).objects(), |_| true), "probe");
}

#[test]
fn a_patch_that_matches_nothing_is_reported_unless_it_is_off() {
    let sandbox = addon();
    for (target, body) in [
        ("{kind: Deploymnet}", PULL_POLICY),
        ("{kind: Service}", PULL_POLICY),
        ("{}", "$podSpec: {containers: [{name: 'x*', tty: true}]}"),
    ] {
        let outcome = patch(&sandbox, target, body).run(&format!("{RENDER} --strict"));
        outcome.fails(&["lost-patch", "matches nothing", "all.patch.yaml:2"]);
    }
    patch(&sandbox, "{kind: Job}\n#   when: false", PULL_POLICY);
    sandbox.run(&format!("{RENDER} --strict")).ok();
}

#[test]
fn mistakes_are_refused() {
    let sandbox = addon();
    for (target, body, cause) in [
        ("", PULL_POLICY, "`{}` for every object"),
        ("{kind: []}", PULL_POLICY, "expected a value"),
        ("{kinds: Pod}", PULL_POLICY, "unknown field"),
        ("{}", "metadata: {name: a}", "cannot have a `kind` or a `metadata.name`"),
        ("{}", "- {op: remove, path: /spec}", "partial object"),
        ("{}", "$podSpec: 1", "partial object"),
    ] {
        patch(&sandbox, target, body).run(RENDER).fails(&[cause]);
    }
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/etcd.patch.yaml", "# kubekiln:\n#   target: {}\nspec: {}");
    sandbox.run("render -e kube-env -c mine").fails(&["only a patch in an addon"]);
}

#[test]
fn a_bundle_carries_the_patch_but_not_a_secret_in_it() {
    let sandbox = addon();
    let from_folder = patch(&sandbox, "{}", PULL_POLICY).run(RENDER).ok();
    sandbox.run(&format!("{BUILD_APP} --no-check")).ok();
    assert_eq!(sandbox.run("render -e kube-env -b app.tar.gz --no-check app").ok(), from_folder);
    sandbox.write("mine/addons/app/s.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: s}");
    patch(&sandbox, "{name: s}", "stringData: {a: canary}");
    let said = sandbox.run(&format!("{BUILD_APP} --no-check")).fails(&["all.patch.yaml"]);
    assert!(!said.contains("canary"), "{said}");
}

#[test]
fn a_distro_s_patch_changes_only_that_distro() {
    let sandbox = addon();
    let text =
        "# kubekiln:\n#   target: {kind: Pod}\n$podSpec: {containers: [{name: '*', image: 'c:2'}]}";
    sandbox.write("mine/distros/flatcar/addons/app/image.patch.yaml", text);
    let list = |more| sandbox.run(&format!("list images -e kube-env -c mine app {more}")).ok();
    assert!(list("--all-distros").contains("library/c:2"));
    let differences = sandbox.run("diff --templates debian flatcar -c mine").stdout;
    assert!(differences.contains("image.patch.yaml"), "{differences}");
    assert!(!sandbox.run(&format!("{RENDER} -d debian")).ok().contains("c:2"));
}

#[test]
fn each_container_pattern_must_match_in_some_file() {
    let sandbox = addon();
    let strict = format!("{RENDER} --strict");
    let body = "$podSpec: {containers: [{name: 'we*', tty: true}, {name: 'back*', tty: true}]}";
    patch(&sandbox, "{}", body).run(&strict).ok();
    patch(&sandbox, "{kind: Pod}", PULL_POLICY).run(&strict).ok();
    for (target, lost) in [
        ("{}", "$podSpec: {containers: [{name: 'x*', tty: true}, {name: '*', tty: true}]}"),
        ("{}", "$podSpec: {containers: [{name: x, $patch: delete}]}"),
        ("{}", "spec: {containers: [{name: 'x*', tty: true}]}"),
        ("{kind: Service}", "$podSpec: {initContainers: [{name: 'x*', tty: true}]}"),
    ] {
        patch(&sandbox, target, &format!("metadata: {{labels: {{a: b}} }}\n{lost}"));
        sandbox.run(&strict).fails(&["lost-patch", "matches no container", "all.patch.yaml:4"]);
    }
}
