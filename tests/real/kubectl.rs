//! YAML and patches mean to kubekiln what they mean to kubectl.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::common::*;
use crate::host::{NEWEST, tools};

struct Kubectl {
    program: std::path::PathBuf,
    sandbox: Sandbox,
}

impl Kubectl {
    fn new() -> Self {
        Self { program: tools(NEWEST).join("conda/bin/kubectl"), sandbox: Sandbox::new() }
    }

    fn patch(&self, kind_of_patch: &str, object: &str, patch: &str) -> Outcome {
        let mut command = self.sandbox.command(&self.program);
        command.env_clear().args([
            "patch",
            "--local",
            "-f",
            "-",
            "-o",
            "json",
            "--type",
            kind_of_patch,
            "-p",
            patch,
        ]);
        Outcome::of(&mut command, object)
    }

    fn read(&self, yaml: &str) -> Value {
        self.patch("merge", &format!("# YAML, not JSON\n{yaml}"), "{}").json()
    }
}

const CUSTOM: &str = "apiVersion: a.test/v1\nkind: A\nmetadata: {name: a}\n";

#[test]
fn a_plain_manifest_means_the_same_after_rendering() {
    let kubectl = Kubectl::new();
    let words = "y Y n N yes No ON off true TRUE tRUE null Null ~ 0644 0o17 0b101 0x1F 0X1f -0x10 1_000 1__0 _1 08 09.5 +1 -0 \
                 1. .5 -.5 1e3 1E+3 1e-7 1.5e300 12:30 1:2:3 2024-01-02 2024-01-02T03:04:05Z 1.2.3 9223372036854775807 = 0x 1e";
    let list: String = words.split(' ').map(|word| format!("  - {word}\n")).collect();
    let manifest = format!(
        "{CUSTOM}words:\n{list}keys: {{on: a, 010: b, 1.50: c, '<<': d, \"y\": e}}\ntagged: [!!str 1, !!int '2', !x 3]\n\
         base: &base {{a: 1, b: 2}}\nmerged: {{a: 0, <<: [*base, {{b: 3, c: 3}}], c: 4}}\n\
         text: [\"\\x41\\u263a\\N\\_\", 'a\n\n  b', \"c\\\n  d\"]\nloose: [\n  \"a\"#b\n]\nsplit: 'c\nd'\nkept: |+\n  a\n\nfolded: >-\n  a\n  b\n\n   c\n{}: long\n",
        format_args!("? {}\n", "k".repeat(1100)),
    );
    let rendered =
        kubectl.sandbox.write("mine/addons/a/a.yaml", &manifest).run("render a -c mine").ok();
    assert_eq!(kubectl.read(&rendered), kubectl.read(&manifest));
}

#[test]
fn kubectl_reads_back_every_interpolated_string() {
    let kubectl = Kubectl::new();
    let template: String =
        (0..200).map(|n| format!("  - {{{{ K{n} }}}}: {{{{ K{n} }}}}\n")).collect();
    kubectl.sandbox.write("mine/addons/a/a.yaml.tera", format!("{CUSTOM}spec:\n{template}"));
    let text = prop_oneof![awkward_text(), "[-+0-9_.:exXoObB]{1,6}"];
    check_property(40, proptest::collection::vec(text, 200), |texts| {
        let values: Value =
            texts.iter().enumerate().map(|(n, text)| (format!("K{n}"), &text[..])).collect();
        let rendered =
            kubectl.sandbox.write("env", values.to_string()).run("render a -c mine -e env").ok();
        assert_eq!(
            kubectl.read(&rendered)["spec"],
            texts.iter().map(|text| json!({text: text})).collect::<Value>()
        );
    });
}

fn deployment() -> Value {
    let container = |name: &str| {
        json!({
            "name": name, "image": "old", "command": ["run", "it"],
            "env": [{"name": "a", "value": "1"}, {"name": "b", "value": "2"}, {"name": "c", "value": "3"}],
            "ports": [{"containerPort": 1, "name": "one"}, {"containerPort": 2}],
            "resources": {"limits": {"cpu": "1", "memory": "1Gi"}},
        })
    };
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "d", "labels": {"a": "1", "b": "2"}, "finalizers": ["a", "b", "c"]},
        "spec": {
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}},
            "template": {"spec": {
                "containers": [container("a"), container("b"), container("c")],
                "tolerations": [{"key": "a"}, {"key": "b"}],
                "volumes": [{"name": "a", "emptyDir": {}}, {"name": "b", "hostPath": {"path": "/b", "type": "File"}}],
            }},
        },
    })
}

/// A map with some of the given fields.
fn some_of(fields: Vec<(&'static str, BoxedStrategy<Value>)>) -> BoxedStrategy<Value> {
    let optional = |(key, value): (&'static str, BoxedStrategy<Value>)| {
        proptest::option::of(value.prop_map(move |value| (key, value)))
    };
    fields
        .into_iter()
        .map(optional)
        .collect::<Vec<_>>()
        .prop_map(|fields| fields.into_iter().flatten().collect())
        .boxed()
}

fn one_of(choices: Value) -> BoxedStrategy<Value> {
    select(items(&choices).to_vec()).boxed()
}

/// Changes to a list that merges by `key`: old and new items in any order, some of them deleted.
fn changes(key: &'static str, names: Value, item: BoxedStrategy<Value>) -> BoxedStrategy<Value> {
    let names = subsequence(items(&names).to_vec(), 1..=3).prop_shuffle();
    let item = prop_oneof![4 => item, 1 => Just(json!({"$patch": "delete"}))];
    let list = (names, proptest::collection::vec(item, 3), proptest::bool::weighted(0.1));
    let build = move |(names, bodies, replaces): (Vec<Value>, Vec<Value>, bool)| {
        let named = names.into_iter().zip(bodies).map(|(name, mut body)| {
            body[key] = name;
            body
        });
        named.chain(replaces.then(|| json!({"$patch": "replace"}))).collect()
    };
    list.prop_map(build).boxed()
}

fn patches() -> BoxedStrategy<Value> {
    let names = || json!(["a", "b", "c", "x", "z"]);
    let container = some_of(vec![
        ("image", one_of(json!(["new", null]))),
        ("command", one_of(json!([["other", "--a"], [], null]))),
        ("env", changes("name", names(), one_of(json!([{"value": "9"}, {"value": null}, {}])))),
        (
            "ports",
            changes(
                "containerPort",
                json!([1, 2, 3]),
                one_of(json!([{"name": "new"}, {"hostPort": 9}])),
            ),
        ),
        (
            "resources",
            one_of(
                json!([{"limits": {"cpu": null}}, {"requests": {"cpu": "2"}}, {"$patch": "replace", "claims": []}, {"$patch": "delete"}]),
            ),
        ),
    ]);
    let volume = one_of(
        json!([{"hostPath": {"path": "/new"}}, {"$retainKeys": ["name", "configMap"], "configMap": {"name": "m"}}]),
    );
    let pod = some_of(vec![
        ("containers", changes("name", names(), container)),
        ("volumes", changes("name", json!(["a", "b", "x"]), volume)),
        ("tolerations", one_of(json!([[{"key": "c"}], null]))),
        ("nodeSelector", one_of(json!([{"a": "1", "b": null}, {"$patch": "delete"}]))),
    ]);
    let metadata = one_of(json!([
        {"labels": {"a": null, "c": "3"}}, {"labels": {"$patch": "replace", "z": "1"}}, {"finalizers": ["x", "c", "a"]},
        {"$deleteFromPrimitiveList/finalizers": ["b"]}, {"$setElementOrder/finalizers": ["c", "x", "a"], "finalizers": ["x"]},
    ]));
    let strategy = one_of(
        json!([{"$retainKeys": ["type"], "type": "Recreate"}, {"rollingUpdate": {"maxUnavailable": "10%"}}]),
    );
    let spec = (pod, strategy)
        .prop_map(|(pod, strategy)| json!({"strategy": strategy, "template": {"spec": pod}}));
    (metadata, spec)
        .prop_map(|(metadata, spec)| json!({"metadata": metadata, "spec": spec}))
        .boxed()
}

/// Where kubectl has nothing to merge with, it copies the patch as it is, nulls and directives too.
/// The API server ignores or refuses those, so such a result has no meaning to compare.
fn has_leftovers(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.iter().any(has_leftovers),
        Value::Object(map) => {
            map.iter().any(|(key, value)| key.starts_with('$') || has_leftovers(value))
        }
        _ => false,
    }
}

#[test]
fn strategic_merge_patches_agree_with_kubectl() {
    let kubectl = Kubectl::new();
    let (target, compared) = (deployment().to_string(), std::cell::Cell::new(0));
    kubectl.sandbox.write("mine/addons/a/a.json", &target);
    check_property(400, patches(), |patch| {
        let ours = kubectl
            .sandbox
            .write("mine/addons/a/a.patch.json", patch.to_string())
            .run("render a -c mine")
            .object();
        let theirs = kubectl.patch("strategic", &target, &patch.to_string()).json();
        assert!(!has_leftovers(&ours), "{ours}");
        if !has_leftovers(&theirs) {
            assert_eq!(ours, theirs, "{patch}");
            compared.set(compared.get() + 1);
        }
    });
    println!("compared {} patches", compared.get());
    assert!(compared.get() >= 250);
}

#[test]
fn json_merge_patches_agree_with_kubectl() {
    let kubectl = Kubectl::new();
    let leaf = one_of(json!([null, 1, "a", [1], [{"name": "a"}]]));
    let tree = leaf.prop_recursive(3, 12, 3, |inner| {
        some_of(["a", "b", "args"].map(|key| (key, inner.clone())).into())
    });
    let target = json!({"apiVersion": "a.test/v1", "kind": "A", "metadata": {"name": "a"}, "spec": {"a": {"a": 1, "b": [2]}, "b": 3, "args": {}}});
    kubectl.sandbox.write("mine/addons/a/a.json", target.to_string());
    check_property(60, tree, |spec| {
        let patch = json!({"spec": spec}).to_string();
        let ours = kubectl
            .sandbox
            .write("mine/addons/a/a.patch.json", &patch)
            .run("render a -c mine")
            .object();
        assert_eq!(ours, kubectl.patch("merge", &target.to_string(), &patch).json(), "{patch}");
    });
}

#[test]
fn a_last_line_and_a_repeated_anchor_mean_the_same_after_rendering() {
    let kubectl = Kubectl::new();
    for body in
        ["k: |\n  x", "k: >+\n  x\n  y", "a: &p\n  b: &p 1\nc: *p\n", "a: &p [&p x]\nb: *p\n"]
    {
        let manifest = format!("{CUSTOM}{body}");
        let rendered =
            kubectl.sandbox.write("mine/addons/a/a.yaml", &manifest).run("render a -c mine").ok();
        assert_eq!(kubectl.read(&rendered), kubectl.read(&manifest), "{body}");
    }
}
