//! The search for images that no container names, and how a user settles its doubts.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::common::images::*;
use crate::common::node::MASTER;
use crate::common::*;

const LIST: &str = "list images -e kube-env -c mine app";

fn widget(name: &str, spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Widget\nmetadata: {{name: {name}}}\nspec: {spec}\n")
}

/// Checks what is found in each `spec`. In the expected names, a doubtful one ends in `?`.
fn assert_found(cases: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    for (index, (spec, _)) in cases.iter().enumerate() {
        let name = format!("w{index}");
        sandbox.write(&format!("mine/addons/{name}/a.yaml"), widget(&name, spec));
    }
    let names = Vec::from_iter((0..cases.len()).map(|index| format!("w{index}"))).join(" ");
    let rows =
        sandbox.run(&format!("list images -e kube-env -c mine --format json {names}")).json();
    let found = cases.iter().enumerate().map(|(index, (spec, _))| {
        let own = items(&rows).iter().filter(|row| {
            items(&row["found"]).iter().any(|it| it["addon"] == format!("w{index}").as_str())
        });
        let names = own.map(|row| {
            let name = row["image"].as_str().unwrap();
            let name = name.trim_start_matches("docker.io/").trim_start_matches("library/");
            format!("{name}{}", if row["doubtful"] == true { "?" } else { "" })
        });
        (*spec, Vec::from_iter(names).join(" "))
    });
    let wrong = Vec::from_iter(found.zip(cases).filter(|(found, case)| found.1 != case.1));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn whole_references_are_found_wherever_they_are_written() {
    let pinned = format!("a@sha256:{}", "0".repeat(64));
    assert_found(&[
        ("{args: [--solver-image=example.com/a:stable]}", "example.com/a:stable"),
        ("{args: [--reloader=quay.io/a/b:edge]}", "quay.io/a/b:edge"),
        ("{command: [run, --helper-image, 'busybox:1']}", "busybox:1"),
        ("{env: [{name: HELPER_IMAGE, value: 'a/b:c'}]}", "a/b:c"),
        ("{env: [{name: RELATED_IMAGE_DB, value: 'db:16.2'}]}", "db:16.2"),
        (r#"{env: [{name: IMAGES, value: "1.0=a/b:1.0\n2.0=a/b:2.0"}]}"#, "a/b:1.0 a/b:2.0"),
        ("{sidecarImages: 'a:1,b:2'}", "a:1 b:2"),
        ("{images: {proxy: 'a/b:edge'}}", "a/b:edge"),
        ("{annotations: {example.com/proxyImage: 'a/b:c'}}", "a/b:c"),
        ("{plugin: 'a/b:v1.2'}", "a/b:v1.2"),
        ("{mirror: 'host.example:5000/a:1.0'}", "host.example:5000/a:1.0"),
        (&format!("{{any: '{pinned}'}}"), &pinned),
        ("{url: 'docker://quay.io/a/b:1'}", "quay.io/a/b:1"),
        (r#"{pod.yaml: "spec:\n  containers:\n  - image: a:1\n"}"#, "a:1"),
        (r#"{config.json: '{"a": "{\"image\": \"a:2\"}"}'}"#, "a:2"),
        (r#"{config.toml: "[a]\nhelper_image = \"a:3\"\n# image = \"old:1\"\n"}"#, "a:3"),
        (r#"{run.sh: "set -e\nrun --image a:4 ${B:-quay.io/a/b:5}\n"}"#, "a:4 quay.io/a/b:5"),
        (r#"{template: "{{ if .A }}\n- image: a:6\n{{ end }}\n"}"#, "a:6"),
    ]);
}

#[test]
fn split_references_are_joined() {
    let hex = "0".repeat(64);
    assert_found(&[
        ("{image: {repository: a/b, tag: '1'}}", "a/b:1"),
        ("{image: {registry: quay.io, repository: a/b, tag: v1}}", "quay.io/a/b:v1"),
        ("{image: {repository: quay.io/a, name: b, tag: v1}}", "quay.io/a/b:v1"),
        ("{repository: quay.io/a, image: b, version: v1}", "quay.io/a/b:v1"),
        ("{base: a.example/b, parts: {c: {image: d, tag: v1}}}", "a.example/b/d:v1"),
        ("{image: {repository: nginx, tag: '1.27'}}", "nginx:1.27"),
        ("{image: a/b, defaultImageVersion: v3}", "a/b:v3"),
        ("{baseImage: quay.io/a/b, version: v2}", "quay.io/a/b:v2"),
        ("{registry: quay.io, image: 'a/b:3'}", "quay.io/a/b:3"),
        ("{scan.repository: ghcr.io/a/b, scan.tag: '4', db.tag: '5'}", "ghcr.io/a/b:4"),
        ("{env: [{name: A_IMAGE, value: a/b}, {name: A_IMAGE_TAG, value: '6'}]}", "a/b:6"),
        ("{args: [--a-image=a/b, --a-version, '7']}", "a/b:7"),
        (&format!("{{image: a/b, digest: 'sha256:{hex}'}}"), &format!("a/b@sha256:{hex}")),
        (r#"{values: "image:\n  repository: a/b\n  tag: 1.10\n"}"#, "a/b:1.10"),
        (r#"{a.ini: "[a]\nimage=a/b\ntag=8\n[b]\nimage=c/d\ntag=9\n"}"#, "a/b:8 c/d:9"),
    ]);
}

#[test]
fn an_unclear_text_is_doubtful() {
    assert_found(&[
        ("{image: quay.io/a/b}", "quay.io/a/b?"),
        ("{image: helper}", "helper?"),
        ("{source: quay.io/a/b}", "quay.io/a/b?"),
        ("{cache: 'redis:7.2'}", "redis:7.2?"),
        ("{cache: 'a/b:stable'}", "a/b:stable?"),
        ("{chart: 'oci://ghcr.io/a/b:1.0'}", "ghcr.io/a/b:1.0?"),
        ("{args: ['--a=quay.io/a/b:$(TAG)', '--b-image=$(HUB)/c:1']}", "c:1? quay.io/a/b?"),
        ("{repository: a/b, tag: v1.0}", "a/b:v1.0?"),
        ("{global: {hub: a.example, tag: '1'}, proxy: {image: b}}", "a.example/b:1?"),
        ("{registry: a.example, proxy: {image: 'b/c:1'}}", "a.example/b/c:1?"),
        ("{image: helper, tag: v1}", "helper:v1?"),
        ("{rules.oci.ref: 'ghcr.io/a/rules:1'}", "ghcr.io/a/rules:1?"),
    ]);
}

#[test]
fn other_texts_are_left_alone() {
    let specs = [
        "{url: 'https://quay.io/a/b:1', server: 'db.example:5432', tcp: 'default/web:8080'}",
        "{taint: 'example.com/gpu:NoSchedule', label: 'kubernetes.io/arch:amd64'}",
        "{record: 'node:cpu:sum', user: 'system:nodes', range: '10.0.0.0/8:53', at: '12:30'}",
        "{image: logo.png, imagePullPolicy: Always, imagePullSecrets: [{name: a}], useImage: 'true'}",
        "{description: 'Such as quay.io/a/b:1', expr: 'up{image=\"a/b:1.0\"}'}",
        "{repository: 'https://example.com/a.git', tag: v1.0, apiVersion: registry.example.com/v1}",
        "{image: '$(HELPER_IMAGE)', imageService: 'images.example:8080', pattern: {image: '*:1'}}",
        r#"{board.json: '{"schemaVersion": 1, "panels": [{"image": "a/b:1.0"}]}'}"#,
    ];
    assert_found(&specs.map(|spec| (spec, "")));
}

#[test]
fn a_crd_gives_only_its_defaults() {
    let image = json!({"type": "string", "default": "a/b:1", "description": "Or quay.io/c/d:1", "example": "quay.io/e/f:1"});
    let schema = json!({"type": "object", "properties": {"image": image}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {"group": "example.com", "scope": "Cluster", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]},
    });
    let sandbox = Sandbox::new();
    sandbox.write("mine/addons/app/crd.yaml", crd.to_string());
    assert_eq!(sandbox.run(LIST).ok(), "docker.io/a/b:1\n");
}

#[test]
fn json_tells_each_place_and_names_select_addons() {
    let sandbox = Sandbox::new();
    let spec = "\n  config: |\n    size: 1\n    helper:\n      image: a/b:1";
    sandbox.with_app(&["a/b:1"]).write("mine/addons/app/w.yaml", widget("w", spec));
    let found = json!([
        {"place": "mine/addons/app/pod.yaml:1", "addon": "app", "object": "Pod app", "field": "image"},
        {"place": "mine/addons/app/w.yaml:8", "addon": "app", "object": "Widget w", "field": "spec.config.helper.image"},
    ]);
    assert_eq!(
        sandbox.run(&format!("{LIST} --format json")).json(),
        json!([{"image": "docker.io/a/b:1", "doubtful": false, "found": found}])
    );
    sandbox.run("list images -e kube-env ap").fails(&["no template or addon"]);
    sandbox.run("list addons app").fails(&["only `list images` takes names"]);
}

#[test]
fn a_bundle_packs_what_is_clear_and_a_strict_build_stops_until_each_doubt_is_settled() {
    let sandbox = Sandbox::new();
    let spec =
        "{a: quay.io/a/clear:1, b: quay.io/a/untagged, c: 'redis:7.2', d: quay.io/a/windows:1}";
    sandbox.with_app(&["quay.io/a/app:1"]).write("mine/addons/app/w.yaml", widget("w", spec));
    let needed = ["quay.io/a/app:1", "quay.io/a/clear:1", "quay.io/a/untagged:2"];
    Layout::of(&needed).write(&sandbox, "images");
    let build = format!("{BUILD_APP} --images images");
    for line in [BUILD_APP, &build] {
        sandbox.run(&format!("{line} --strict")).fails(&[
            "doubtful-image",
            "w.yaml:4",
            "redis:7.2",
        ]);
    }
    sandbox.run(&build).fails(&["quay.io/a/windows:1 is named at mine/addons/app/w.yaml:4"]);
    let settled = "images: [quay.io/a/untagged:2]\nnot_images: [redis, '*/win*', '*/app:1']";
    sandbox.write("mine/addons/app/addon.yaml", settled).run(&format!("{build} --strict")).ok();
    let packed = sandbox.images_of("app.tar.gz");
    assert_eq!(Vec::from_iter(packed.iter().map(|it| &it["name"])), needed);
}

#[test]
fn another_tag_under_images_does_not_settle_a_doubt() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/addons/app/w.yaml", widget("w", "{cache: 'redis:7.2'}"))
        .write("mine/addons/app/addon.yaml", "images: [redis:7.2.1]");
    sandbox.run(LIST).warns(&["doubtful-image"]);
}

#[test]
fn a_found_image_keeps_its_registry_and_may_be_always_pulled() {
    let sandbox = Sandbox::new();
    let spec = "{image: registry.k8s.io/a:1, imagePullPolicy: Always, b: registry.k8s.io/b}";
    sandbox
        .write("mine/addons/app/w.yaml", widget("w", spec))
        .write("mine/addons/app/addon.yaml", "images: [registry.k8s.io/b:2]");
    let listed = sandbox.run(&format!("{LIST} --set KUBE_ADDON_REGISTRY=mirror.example")).ok();
    assert_eq!(listed, "mirror.example/b:2\nregistry.k8s.io/a:1\nregistry.k8s.io/b:2\n");
    Layout::of(&["registry.k8s.io/a:1", "registry.k8s.io/b:2"]).write(&sandbox, "images");
    sandbox.run(&format!("{BUILD_APP} --images images")).warns(&["always-pulled"]);
}

#[test]
fn an_image_in_a_secret_is_reported_without_its_name() {
    let secret = |data| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": data});
    for manifest in [
        secret(json!({"a": base64("image: quay.io/a/canary:1\n")})).to_string(),
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: quay.io/a/canary:1} }"
            .into(),
        widget("w", "\n  any: {{ APP_PASSWORD }}"),
        widget("w", "\n  image: quay.io/a/b\n  tag: {{ APP_TOKEN }}"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("mine/addons/app/a.yaml.tera", manifest);
        let settings = ["APP_PASSWORD=quay.io/a/canary:1", "APP_TOKEN=canary"];
        let outcome = sandbox.run_with(&format!("{LIST} --format json"), &settings);
        assert_eq!(outcome.stdout, "[]\n");
        let said = outcome.warns(&["doubtful-image", "a secret value", "look up the image's name"]);
        assert!(!said.contains("canary") && !said.contains("this text"), "{said}");
    }
}

#[test]
fn a_bundle_without_the_found_images_still_boots() {
    let sandbox = Sandbox::with_cluster();
    let inputs = "-e cluster/kube-env -c mine --set ADDONS=app";
    let listed =
        sandbox.with_app(&["a/b:1"]).run(&format!("list images --all-distros {inputs}")).ok();
    Layout::of(&Vec::from_iter(listed.lines())).write(&sandbox, "images");
    sandbox.run(&format!("bundle build {inputs} --images images -o old.tar.gz")).ok();
    // A runtime that has no images.
    sandbox.write("bin/ctr", "#!/bin/sh\n");
    std::fs::set_permissions(sandbox.path("bin/ctr"), Permissions::from_mode(0o755)).unwrap();
    let boot = |spec| {
        sandbox.write("more/addons/app/w.yaml", widget("w", spec));
        let line = format!(
            "{MASTER} -b old.tar.gz -c more --set ADDONS=app --dry-run --strict --allow doubtful-host"
        );
        let mut command = sandbox.command(KUBEKILN);
        command.env_clear().env("PATH", sandbox.path("bin")).args(line.split_whitespace());
        Outcome::of(&mut command, "")
    };
    let missing = ["`a/c:1` is in neither the bundle nor the runtime"];
    boot("{image: 'a/c:1'}").warns(&missing);
    boot("{containers: [{image: 'a/c:1'}]}").fails(&missing);
}

#[test]
fn an_image_that_is_written_beside_a_secret_is_public() {
    let sandbox = Sandbox::new();
    let spec = "
  config: |
    token: {{ APP_TOKEN }}
    {{ APP_TOKEN }}: {image: 'quay.io/a/clear:1'}
    helperImage: quay.io/a/helper
    cache: redis:7.2
    proxy: {repository: quay.io/a/split, tag: v2}
    other: {{ APP_PASSWORD }}
    password: canary:1.0
  script: login --password=quay.io/canary:2 {{ APP_TOKEN }}
  inner: {kind: Secret, stringData: {a: 'quay.io/a/canary:3'} }";
    sandbox.write("mine/addons/app/w.yaml.tera", widget("w", spec));
    let settings = ["APP_TOKEN=canary", "APP_PASSWORD=quay.io/a/canary:1"];
    assert_eq!(sandbox.run_with(LIST, &settings).ok(), "quay.io/a/clear:1\n");
    let outcome = sandbox.run_with(&format!("{LIST} --format json"), &settings);
    assert!(!format!("{outcome:?}").contains("canary"), "{outcome:?}");
    outcome.warns(&["`quay.io/a/helper`", "`redis:7.2`", "w.yaml.tera:9", "a secret value"]);
}

#[test]
fn a_found_image_without_a_pull_policy_is_told_to_fix_its_tag() {
    let sandbox = Sandbox::new();
    let spec = "{env: [{name: HELPER_IMAGE, value: 'quay.io/a/b:latest'}]}";
    sandbox.write("mine/addons/app/w.yaml", widget("w", spec));
    Layout::of(&["quay.io/a/b:latest"]).write(&sandbox, "images");
    let outcome = sandbox.run(&format!("{BUILD_APP} --images images"));
    let said = outcome.warns(&["may contact", "fixed tag", "--allow always-pulled"]);
    assert!(!said.contains("imagePullPolicy"), "{said}");
}
