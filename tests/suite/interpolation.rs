//! A value ends up as exactly that text in exactly that place, whatever it holds.

use kubekiln::{Renderer, Rendering};
use serde_json::{Value, json};

use crate::common::*;

fn object(rendering: &Rendering, suffix: &str) -> Value {
    documents(rendering.files().find(|file| file.path().ends_with(suffix)).unwrap().contents())
        .remove(0)
}

/// Puts `text` wherever a rendering has `marker`.
fn substituted(value: &Value, marker: &str, text: &str) -> Value {
    match value {
        Value::String(string) => string.replace(marker, text).into(),
        Value::Array(items) => items.iter().map(|item| substituted(item, marker, text)).collect(),
        Value::Object(map) => {
            map.iter().map(|(key, item)| (key.clone(), substituted(item, marker, text))).collect()
        }
        other => other.clone(),
    }
}

#[test]
fn any_string_in_a_built_in_text_setting_comes_back_in_its_place_and_changes_nothing_else() {
    let render = |text: &str| {
        let keys = [
            "INSTANCE_PREFIX",
            "KUBE_APISERVER_GODEBUG",
            "KUBE_EMULATED_VERSION",
            "SERVICEACCOUNT_ISSUER",
        ];
        let allowed = Renderer::new().env(EXAMPLE).set("KUBEKILN_ALLOW", "bad-flag-value");
        let renderer = keys.iter().fold(allowed, |renderer, key| renderer.set(*key, text));
        Value::from_iter(
            renderer
                .render()
                .unwrap()
                .files()
                .filter(|file| file.path().ends_with(".yaml"))
                .flat_map(|file| documents(file.contents())),
        )
    };
    let reference = render("MARKER");
    assert_eq!(reference.to_string().matches("MARKER").count(), 7);
    check_property(150, awkward_text(), |text| {
        // All of these places are in containers, where the kubelet makes one `$` of two.
        assert_eq!(substituted(&render(&text), "$$", "$"), substituted(&reference, "MARKER", &text))
    });
}

const EVERY_PLACE: &str = r#"
apiVersion: example.test/v1
kind: Places
plain: {{ X }}
joined: a{{ X }}b {{ X }}
single: '{{ X }}'
double: "{{ X }}"
flow: [{{ X }}, {k: {{ X }}}]
list:
  - {{ X }}
  - - {{ X }}
keys:
  {{ X }}: value
block: |
  first
    {{ X }}
folded: >-
  a
  {{ X }}
# {{ X }}
last: end
"#;

#[test]
fn any_string_survives_every_kind_of_place_in_both_syntaxes() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/files/tera.yaml.tera", EVERY_PLACE);
    sandbox.write("mine/manifests/files/json.json.tera", EVERY_PLACE);
    sandbox
        .write("mine/manifests/files/shell.yaml.envsubst", EVERY_PLACE.replace("{{ X }}", "${X}"));
    let renderer = Renderer::new()
        .env(EXAMPLE)
        .set("KUBERNETES_MASTER", "false")
        .catalog(sandbox.path("mine"));
    check_property(600, awkward_text(), |x| {
        let rendering = renderer.clone().set("X", &x).render().unwrap();
        let expected = json!({
            "apiVersion": "example.test/v1", "kind": "Places", "plain": x, "joined": format!("a{x}b {x}"),
            "single": x, "double": x, "flow": [x, {"k": x}], "list": [x, [x]], "keys": {&x: "value"},
            "block": format!("first\n  {x}\n"), "folded": format!("a {x}"), "last": "end",
        });
        assert_eq!(object(&rendering, "/tera.yaml"), expected);
        assert_eq!(object(&rendering, "/shell.yaml"), expected);
        let json = rendering.files().find(|file| file.path().ends_with("/json.json")).unwrap();
        assert_eq!(serde_json::from_str::<Value>(json.contents()).unwrap(), expected);
    });
}

#[test]
fn any_string_survives_in_toml() {
    let sandbox = Sandbox::new();
    let template = "# it's\nbare = {{ X }}\nquoted = \"a\\\"{{ X }}\"\nlong = \"\"\"-{{ X }}\"\"\"\n[t.{{ X }}]\nn = {{ MAX_PODS_PER_NODE }}\n";
    sandbox.write("mine/manifests/files/a.toml.tera", template);
    let renderer = Renderer::new()
        .env(EXAMPLE)
        .set("KUBERNETES_MASTER", "false")
        .catalog(sandbox.path("mine"));
    check_property(200, awkward_text(), |x| {
        let rendering = renderer.clone().set("X", &x).render().unwrap();
        let text =
            rendering.files().find(|file| file.path().ends_with("/a.toml")).unwrap().contents();
        let expected = json!({"bare": x, "quoted": format!("a\"{x}"), "long": format!("-{x}"), "t": {&x: {"n": 110}}});
        assert_eq!(toml::from_str::<Value>(text).unwrap(), expected);
    });
}

#[test]
fn values_are_escaped_for_systemd() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/files/a.service.tera",
        "Description={{ A }}\nEnvironment=B={{ B }}\nExecStart=/bin/x \\\n  --b={{ B }}\n",
    );
    let render =
        |a| sandbox.run_with("render a.service -e kube-env -c mine", &[a, "B=$1 \"%n\"\n"]);
    insta::assert_snapshot!(render("A=100% on").ok());
    render("A=x\nExecStart=/bin/evil").fails(&["a.service.tera:1", "break the line"]);
}

#[test]
fn the_schema_decides_a_values_type() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/a.yaml.tera",
        r#"
apiVersion: v1
kind: Pod
metadata: {name: a, labels: {count: {{ DNS_REPLICAS }}, word: {{ WORD }}, flag: {{ ENABLE_CLUSTER_DNS }}, literal: no}}
spec:
  hostNetwork: {{ WORD }}
  hostPID: yes
  priority: "{{ NUMBER }}"
  containers:
    - args: {{ RUN_CONTROLLERS }}
      workingDir: {{ RUN_CONTROLLERS }}
      livenessProbe: {httpGet: {port: {{ NUMBER }}}}
      readinessProbe: {httpGet: {port: {{ WORD }}}}
      resources: {limits: {cpu: {{ NUMBER }}}}
  volumes: [{emptyDir: {}, downwardAPI: {defaultMode: 0644}, projected: {defaultMode: {{ MODE }}}}]
"#,
    );
    let outcome = sandbox.run(
        "render a -e kube-env -c mine --no-check --set WORD=no --set NUMBER=10 --set MODE=0600",
    );
    insta::assert_snapshot!(outcome.ok());
    let wrong =
        sandbox.run("render a -e kube-env -c mine --set WORD=no --set NUMBER=ten --set MODE=0600");
    wrong.fails(&["a.yaml.tera:8", "expects an integer", "check NUMBER"]);
}

#[test]
fn a_custom_resource_takes_the_settings_own_types_except_in_its_metadata() {
    let sandbox = Sandbox::new();
    let template = "apiVersion: a.test/v1\nkind: A\nmetadata: {labels: {count: {{ DNS_REPLICAS }}}}\nspec: [{{ DNS_REPLICAS }}, '{{ DNS_REPLICAS }}', {{ N }}, {{ N | int }}]";
    let object = sandbox
        .write("mine/addons/a/a.yaml.tera", template)
        .run("render a -c mine --set N=3")
        .object();
    assert_eq!(
        (&object["metadata"]["labels"]["count"], &object["spec"]),
        (&json!("2"), &json!([2, "2", "3", 3]))
    );
}
