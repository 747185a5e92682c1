//! Each limit refuses what is past it, and says so.

use crate::common::*;

fn tera(template: &str) -> Outcome {
    Sandbox::new().write("a.yaml.tera", template).run("render -f a.yaml.tera")
}

#[test]
fn a_file_may_not_be_endless() {
    let sandbox = Sandbox::new();
    sandbox.run("env -e /dev/zero").fails(&["larger than 64 MiB"]);
    sandbox.run("render -f /dev/zero").fails(&["larger than 64 MiB"]);
}

#[test]
fn a_kube_env_may_not_nest_or_double_itself_without_end() {
    let sandbox = Sandbox::new();
    sandbox
        .write("env", format!("A: {}", "[".repeat(100_000)))
        .run("env -e env")
        .fails(&["128 levels"]);
    sandbox
        .write("env", format!("A=aa\n{}", "A=$A$A\n".repeat(64)))
        .run("env -e env")
        .fails(&["32 MiB"]);
}

#[test]
fn loops_and_values_may_not_run_away() {
    let turns = |body: &str| {
        format!("{{% set_global a = 'ab' %}}{{% for n in range(end=200) %}}{body}{{% endfor %}}")
    };
    let many = "{% set many = range(end=100000) %}";
    for (template, cause) in [
        (
            format!("{many}{{% for a in many %}}{{% for b in many %}}{{% endfor %}}{{% endfor %}}"),
            "1000000 iterations",
        ),
        (
            format!("{many}{{{{ [a for a in many if [b for b in many if b < 0]] }}}}"),
            "1000000 iterations",
        ),
        (turns("{% set_global a = a ~ a %}"), "past 64 MiB"),
        (turns("{% set_global a = [a] %}"), "128 levels"),
        (turns("{% set_global a = a | replace(from='', to=a) %}"), "past 64 MiB"),
        (format!("{many}{{{{ many | join(sep=many | join) }}}}"), "past 64 MiB"),
        (format!("{many}{{% set a = many | join %}}{{{{ [a ~ b for b in many] }}}}"), "512 MiB"),
    ] {
        tera(&template).fails(&["a.yaml.tera:1", cause]);
    }
    tera(&format!("{{% if false %}}{}", "{% elif false %}".repeat(251))).fails(&["250 `elif`"]);
    let fields =
        "{% set r = [{'for': 1}, {'for': 1}] %}a: {{ [x.for for x in r | unique if x.for or 0] }}";
    assert_eq!(tera(fields).object()["a"], serde_json::json!([1]));
    let modest = "a: {{ [n * 2 for n in range(end=1000) if n > 997] | join(sep='-') | replace(from='9', to='') }}";
    assert_eq!(tera(modest).object()["a"], "16-18");
}

#[test]
fn a_value_may_not_be_repeated_without_end() {
    let sandbox = Sandbox::new();
    sandbox.write("env", format!("A={}", "a".repeat(1 << 20)));
    for template in ["- $A\n".repeat(100), format!("- &a $A\n{}", "- *a\n".repeat(100))] {
        sandbox.write("a.yaml", template);
        sandbox.run("render -e env -f a.yaml --syntax envsubst").fails(&["more than 64 MiB"]);
    }
}

#[test]
fn long_lists_of_flags_and_patch_entries_are_merged() {
    let sandbox = Sandbox::new();
    let flags = format!("APISERVER_EXTRA_ARGS={}--v=7", "--v=1 ".repeat(2000));
    assert!(
        sandbox.run_with("render kube-apiserver -e kube-env", &[&flags]).ok().contains("--v=7")
    );
    let variables = String::from_iter((0..12_000).map(|n| format!("{{name: V{n}, value: a}},")));
    let patch = format!("spec: {{containers: [{{name: etcd, env: [{variables}]}}]}}");
    sandbox.write("mine/manifests/etcd.patch.yaml", patch);
    assert_eq!(
        sandbox.run("render etcd -e kube-env -c mine").ok().matches("name: V").count(),
        12_000
    );
}

#[test]
fn a_yaml_file_has_a_limit_on_its_nodes() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", format!("a: [{}1]", "1,".repeat(3_100_000)));
    sandbox.run("render -f a.yaml").fails(&["a.yaml:1", "3000000"]);
}

#[test]
fn a_million_small_pieces_of_output_are_within_the_limits() {
    // A loop of up to 1,000 turns has no time limit, so a busy machine cannot fail this.
    let template =
        format!("{{% for a in range(end=999) %}}{}{{% endfor %}}", "x{# #}".repeat(1000));
    let rendered = Sandbox::new().write("a.txt.tera", template).run("render -f a.txt.tera").ok();
    assert!(rendered.contains(&"x".repeat(999_000)));
}
