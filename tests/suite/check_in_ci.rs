//! `check --all-addons`, and SARIF.

use serde_json::{Value, json};

use crate::common::*;

const BAD_PORT: &str =
    "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {ports: [{prot: 80, port: 80}]}\n";

fn results(outcome: Outcome) -> Vec<Value> {
    let log: Value = serde_json::from_str(&outcome.stdout).unwrap();
    items(&log["runs"][0]["results"]).to_vec()
}

fn location(result: &Value) -> (String, u64) {
    let place = &result["locations"][0]["physicalLocation"];
    let uri = place["artifactLocation"]["uri"].as_str().unwrap();
    (uri.into(), place["region"]["startLine"].as_u64().unwrap())
}

#[test]
fn every_built_in_addon_passes_although_some_exclude_each_other() {
    let sandbox = Sandbox::new();
    sandbox.run("check --all-addons --all-distros --strict").warns(&["more addons"]);
    sandbox.run(&format!("check --all-addons --strict -c {}", addons::EXAMPLE_CATALOG)).ok();
}

#[test]
fn a_mistake_in_an_addon_that_is_off_is_found_only_with_all_addons() {
    let sandbox = Sandbox::new();
    sandbox.write("site/addons/shop/service.yaml", BAD_PORT);
    sandbox.run("check -e kube-env -c site").warns(&["`--all-addons`: shop"]);
    for role in ["true", "false"] {
        let check =
            format!("check -e kube-env -c site --all-addons --set KUBERNETES_MASTER={role}");
        sandbox.run(&check).reports(1, &["[unknown-field]", "only with the addon shop"]);
    }
    let report = sandbox.run("check -c site --all-addons --format json");
    let report: Value = serde_json::from_str(&report.stdout).unwrap();
    let case = json!([{"distro": "generic", "role": "master", "addon": "shop"}]);
    assert_eq!(report["findings"][0]["cases"], case);
}

#[test]
fn an_addon_that_is_off_is_checked_on_each_distro_and_with_example_values() {
    let sandbox = Sandbox::new();
    let map =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {url: '{{ SHOP_URL }}'}\n";
    sandbox
        .write("site/addons/shop/addon.yaml", "settings: {SHOP_URL: {type: url, required: true}}");
    sandbox.write("site/addons/shop/map.yaml.tera", map);
    let check = || sandbox.run("check -c site --all-addons --all-distros");
    check().ok();
    sandbox.write("site/distros/flatcar/addons/shop/service.yaml", BAD_PORT);
    check().reports(1, &["only on coreos, flatcar with the addon shop"]);
    // An addon that is on gets no example values.
    let on = sandbox.run("check -e kube-env -c site --all-addons --set ADDONS=shop");
    on.reports(1, &["SHOP_URL", "[missing-setting]"]);
}

#[test]
fn sarif_points_into_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("größe#1/addons/shop/service.yaml", BAD_PORT);
    for catalog in ["./größe#1".into(), sandbox.path("größe#1").display().to_string()] {
        let outcome = sandbox.run(&format!("check -c {catalog} --all-addons --format sarif"));
        assert_eq!(outcome.code, Some(1));
        let found = results(outcome);
        assert_eq!(location(&found[0]), ("gr%C3%B6%C3%9Fe%231/addons/shop/service.yaml".into(), 4));
        assert_eq!([&found[0]["ruleId"], &found[0]["level"]], ["unknown-field", "error"]);
    }
    assert!(results(sandbox.run("check -e kube-env --format sarif")).is_empty());
}

#[test]
fn a_finding_outside_the_users_files_is_put_on_the_first_input() {
    let sandbox = Sandbox::new();
    let found =
        results(sandbox.run_with("check -e kube-env --format sarif", &["NODE_IP=[a](b){0}"]));
    assert_eq!(location(&found[0]), ("kube-env".into(), 1));
    let text = found[0]["message"]["text"].as_str().unwrap();
    assert!(text.contains(r"\[a\](b){{0}}") && text.contains("at --set"), "{text}");
}

#[test]
fn an_input_that_does_not_load_is_annotated_without_its_secret() {
    let sandbox = Sandbox::new();
    sandbox.write("broken", "A: 'a'\nADMIN_PASSWORD: [canary-canary]\n");
    let outcome = sandbox.run("check -e broken --format sarif");
    assert_eq!(outcome.code, Some(2));
    assert!(outcome.stdout.contains(r#""executionSuccessful": false"#));
    assert!(!outcome.stdout.contains("canary"));
    assert_eq!(location(&results(outcome)[0]), ("broken".into(), 2));
}

#[test]
fn the_example_fleet_is_reviewed_node_by_node() {
    let sandbox = Sandbox::new();
    let bash = |script: &str| {
        let folder = std::path::Path::new(KUBEKILN).parent().unwrap().display();
        let script = format!("PATH={folder}:$PATH; {script}");
        Outcome::of(sandbox.command("bash").args(["-ec", &script]), "")
    };
    let fleet = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/fleet");
    let commit = "git -c user.name=a -c user.email=a@example.invalid commit -qm fleet";
    bash(&format!("cp -r {fleet} .; cd fleet; git init -q; git add -A; {commit}")).ok();

    sandbox.write("fleet/nodes/worker-3.yaml", "NODE_NAME: worker-3\nNODE_IP: 192.0.2.23");
    bash(
        "sed -i s/1Gi/2Gi/ fleet/catalog/*/*; sed -i s/rack=2/rack=3/ fleet/nodes/*; fleet/review",
    )
    .ok();
    assert_eq!(bash("ls fleet/reviewed").ok(), "check.sarif\nmaster-1.md\nold\nworker-2.md\n");
    assert!(sandbox.read("fleet/reviewed/master-1.md").contains("2Gi"));
    assert!(sandbox.read("fleet/reviewed/worker-2.md").contains("rack=3"));

    assert_eq!(bash("sed -i s/requests/reqests/ fleet/catalog/*/*; fleet/review").code, Some(1));
    let patch = "\"catalog/manifests/kube-apiserver.patch.yaml\"";
    assert!(sandbox.read("fleet/reviewed/check.sarif").contains(patch));
}
