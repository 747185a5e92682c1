//! What editors and code scanning read: the JSON Schemas, and SARIF.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::*;
use crate::host::{NEWEST, TESTBED, tools};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn sarif_is_valid_by_its_public_schema() {
    let sandbox = Sandbox::new();
    let service =
        "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{prot: 1}]}}";
    sandbox.write("my site/addons/a/one.yaml", service);
    sandbox.write("my site/addons/a/two.yaml", service.replace('1', "2").replace("v2", "v1"));
    sandbox.write("broken", "A: [1]");
    let validate = "import json, sys, jsonschema
schema = json.load(open(sys.argv[1], encoding='utf-8-sig'))
jsonschema.validate(json.load(sys.stdin), schema, format_checker=jsonschema.FormatChecker())";
    let cases: [(&[&str], _); 4] = [
        (&["-e", "kube-env"], 0),
        (&["-c", "my site", "--all-addons", "--all-distros"], 1),
        (&["-e", "kube-env", "--set", "APISERVER_EXTRA_ARGS=--insecure-port=0"], 1),
        (&["-e", "broken"], 2),
    ];
    for (arguments, code) in cases {
        let mut check = sandbox.command(KUBEKILN);
        let log = Outcome::of(check.args(["check", "--format", "sarif"]).args(arguments), "");
        assert_eq!((log.code, log.stdout.contains("ruleId")), (Some(code), code != 0));
        let is_valid = |log: &str| {
            let mut python = sandbox.command(tools(NEWEST).join("../python/bin/python"));
            let schema = tools(NEWEST).join("../npm/sarif-schema.json");
            Outcome::of(python.args(["-c", validate]).arg(schema), log)
        };
        is_valid(&log.stdout).ok();
        if code == 2 {
            is_valid(&log.stdout.replace("\"error\"", "\"fatal\"")).exits(1, &["ValidationError"]);
        }
    }
}

#[test]
fn the_yaml_language_server_checks_completes_and_explains() {
    let sandbox = Sandbox::with_cluster();
    for kind in ["kube-env", "addon", "distro"] {
        let schema = sandbox.run(&format!("schema {kind} -c {}", addons::EXAMPLE_CATALOG)).ok();
        sandbox.write(&format!("{kind}.json"), schema);
    }
    let file = |kind: &str, text: &str| {
        json!(format!("# yaml-language-server: $schema={kind}.json\n{text}"))
    };
    let mut right = vec![
        file("kube-env", &sandbox.read("kube-env")),
        file("kube-env", &sandbox.read("cluster/kube-env")),
        file("kube-env", "KUBERNETES_MASTER: 'Yes'\nKUBE_PROXY_MODE: ''\nOTHER_TOOLS_KEY: 1"),
    ];
    for entry in
        walkdir::WalkDir::new(ROOT).into_iter().filter_entry(|it| it.file_name() != "target")
    {
        let path = entry.unwrap().into_path();
        let is_fixture = path.starts_with(Path::new(ROOT).join("tests"));
        if let (Some(kind @ ("addon" | "distro")), false) =
            (path.file_name().and_then(|it| it.to_str()?.strip_suffix(".yaml")), is_fixture)
        {
            right.push(file(kind, &std::fs::read_to_string(&path).unwrap()));
        }
    }
    assert!(right.len() > 25);
    let wrong = [
        file("kube-env", "KUBERNETES_MASTER: maybe"),
        file("kube-env", "ENABLE_GRAFANA: maybe"),
        file("kube-env", "SERVICE_MANAGER: runit"),
        file("kube-env", "ADDONS: [a, b]"),
        file("addon", "require: [a]"),
        file("addon", "settings: {A: {type: interger}}"),
        file("addon", "settings: {A: {refuse: [{when: A}]}}"),
        file("distro", "facts: {selinux: enforcing}"),
        file("distro", "parents: flatcar"),
    ];
    let questions =
        [file("kube-env", "SERVICE_MANAGER: "), file("distro", "facts:\n  resolv_conf: ")];
    let mut client = sandbox.command("unshare");
    client.args(["--net", "python3", &format!("{TESTBED}/language_client.py")]);
    client.arg(tools(NEWEST).join("../npm/node_modules/.bin/yaml-language-server"));
    let files = [&right[..], &wrong, &questions].concat();
    let answers: Value = Outcome::of(&mut client, &json!(files).to_string()).json();
    for (number, (text, answer)) in files.iter().zip(items(&answers)).enumerate() {
        let is_wrong = (right.len()..right.len() + wrong.len()).contains(&number);
        assert_eq!(!items(&answer["problems"]).is_empty(), is_wrong, "{text}\n{answer}");
    }
    let [.., setting, fact] = items(&answers) else { panic!("{answers}") };
    assert!(items(&setting["completions"]).contains(&json!("systemd")), "{setting}");
    assert!(fact["hover"].as_str().unwrap().contains("stub resolver"), "{fact}");
}
