//! A file means to kubekiln what it means to the program that it is for.

use std::process::Command;

use serde_json::json;

use crate::common::*;

const CUSTOM: &str = "apiVersion: a.test/v1\nkind: Cluster\n";

#[test]
fn a_last_line_and_a_repeated_anchor_are_read_as_by_kubectl() {
    let sandbox = Sandbox::new();
    let read = |body: &str| {
        sandbox.write("a.yaml", format!("{CUSTOM}metadata: {{name: a}}\n{body}"));
        sandbox.write("a.patch.yaml", "z: 1").run("render -f a.yaml -f a.patch.yaml").object()
    };
    assert_eq!(read("k: |\n  x")["k"], "x\n");
    assert_eq!(read("k: >\n  x\n  y")["k"], "x y\n");
    assert_eq!(read("a: &p\n  b: &p 1\nc: *p\n")["c"], 1);
    assert_eq!(read("a: &p [&p x]\nb: *p\nc: &p 2\nd: *p\n")["b"], "x");
}

#[test]
fn a_script_runs_with_whichever_line_ends_it_was_saved() {
    let script = "#!/bin/sh\n# kubekiln:\n#   mode: 0755\nif true; then\n  echo @\nfi\n";
    for (name, value) in [("a.tera", "{{ NUM_NODES }}"), ("a.envsubst", "$NUM_NODES"), ("a", "3")] {
        for line_end in ["\r\n", "\r"] {
            let sandbox = Sandbox::new();
            sandbox.write(
                &format!("mine/manifests/files/{name}"),
                script.replace('@', value).replace('\n', line_end),
            );
            sandbox.run("render -e kube-env -c mine -o out").ok();
            let written = sandbox.path("out/etc/kubernetes/a");
            assert_eq!(Outcome::of(&mut Command::new(written), "").ok(), "3\n");
        }
    }
}

/// What the kubelet makes of a text that refers to no variable.
fn as_the_container_gets(text: &serde_json::Value) -> String {
    text.as_str().unwrap().replace("$$", "$")
}

#[test]
fn a_container_gets_a_settings_dollar_signs() {
    let sandbox = Sandbox::new();
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a, annotations: {a: {{ A }} }}\nspec:\n  containers:\n  \
        - name: a\n    image: a\n    command: {{ [A] }}\n    args: ['{{ A }}{{ A }}', '$$(OWN)']\n    \
        env: [{name: A, value: {{ A }} }]\n    livenessProbe: {exec: {command: [{{ A }}]}}\n";
    sandbox.write("mine/manifests/a.yaml.tera", pod);
    for value in ["ab$$cd", "$", "a$b$$$", "$$(HOME)"] {
        let pod = sandbox
            .run_with("render a -e kube-env -c mine --strict", &[&format!("A={value}")])
            .object();
        let container = &pod["spec"]["containers"][0];
        for path in ["/command/0", "/env/0/value", "/livenessProbe/exec/command/0"] {
            assert_eq!(as_the_container_gets(container.pointer(path).unwrap()), value, "{path}");
        }
        assert_eq!(as_the_container_gets(&container["args"][0]), value.repeat(2));
        assert_eq!(
            [&container["args"][1], &pod["metadata"]["annotations"]["a"]],
            ["$$(OWN)", value]
        );
    }
}

#[test]
fn dollar_signs_that_may_be_meant_for_kubernetes_are_kept_with_a_warning() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "mine/manifests/etcd.patch.yaml.tera",
            "spec: {containers: [{name: etcd, env: [{name: A, value: {{ A }} }]}]}",
        )
        .write(
            "mine/addons/a/a.yaml.tera",
            format!("{CUSTOM}metadata: {{name: a}}\nspec: {{env: [{{value: {{{{ A }}}} }}]}}"),
        );
    for (name, setting, kept) in [
        ("etcd -c mine", "A=$(POD_IP):80", "$(POD_IP):80"),
        ("a -c mine", "A=a$$b", "a$$b"),
        ("kube-apiserver", "APISERVER_EXTRA_ARGS=--etcd-prefix=a$$b", "=a$$b"),
    ] {
        let outcome = sandbox.run_with(&format!("render {name} -e kube-env"), &[setting]);
        assert!(outcome.stdout.contains(kept), "{outcome:?}");
        outcome.warns(&["[expanded-value]"]);
    }
}

#[test]
fn scope_comes_from_the_catalog_or_the_definition_and_not_from_a_kinds_name() {
    let sandbox = Sandbox::new();
    let check = |api_version: &str, kind: &str, scope: Option<&str>| {
        let object = |namespace| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "db", "namespace": namespace}});
        let definition = scope.map(|scope| {
            let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]);
            json!({
                "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "things.a.test"},
                "spec": {"group": "a.test", "scope": scope, "names": {"kind": kind, "plural": "things"}, "versions": versions},
            })
        });
        let documents = [object("a"), object("b")].into_iter().chain(definition);
        sandbox.write(
            "mine/addons/a/a.yaml",
            String::from_iter(documents.map(|it| format!("--- {it}\n"))),
        );
        sandbox.run("render a -e kube-env -c mine")
    };
    for kind in ["Cluster", "ClusterPolicy", "GatewayClass", "Node"] {
        check("a.test/v1", kind, None).ok();
        check("a.test/v1", kind, Some("Namespaced")).ok();
    }
    check("a.test/v1", "Widget", Some("Cluster")).fails(&["[duplicate-object]"]);
    check("rbac.authorization.k8s.io/v1", "ClusterRole", None).fails(&["[duplicate-object]"]);
}
