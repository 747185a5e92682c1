//! The summary that every view opens with, and the size of the Markdown view.

use serde_json::{Value, json};

use crate::common::*;

const SIDES: &str = "diff --from old --to new -d generic";

fn summary(sandbox: &Sandbox, command: &str) -> Value {
    sandbox.run(&format!("{command} --format json")).report()["summary"].take()
}

fn rbac(kind: &str, fields: &str) -> String {
    format!(
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: {kind}\nmetadata: {{name: a}}\n{fields}\n"
    )
}

fn deployment(name: &str, image: &str) -> String {
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\n\
         spec: {{template: {{spec: {{containers: [{{name: a, image: '{image}'}}]}}}}}}\n"
    )
}

#[test]
fn distros_are_summed_up_by_cause_with_the_real_values() {
    let sandbox = Sandbox::new();
    let summary = summary(&sandbox, "diff flatcar coreos rhel");
    let cause = items(&summary["causes"]).iter().find(|it| it["name"] == "cgroup_driver").unwrap();
    assert_eq!(
        cause["values"],
        json!([{"value": "systemd", "sides": ["flatcar", "rhel"]}, {"value": "cgroupfs", "sides": ["coreos"]}])
    );
    let text = sandbox.run("diff --all-distros").stdout;
    let (top, details) = text.split_once("\n=== ").unwrap();
    assert!(top.lines().any(|line| line.split_whitespace().eq(["cgroupfs", "coreos"])), "{top}");
    assert_eq!(details.matches("the fact selinux").count(), 1, "{details}");
    assert!(details.contains("the same in Pod kube-apiserver, "), "{details}");
}

#[test]
fn an_upgrade_opens_with_what_a_reviewer_needs() {
    let sandbox = Sandbox::new();
    let role = |verbs| {
        rbac(
            "ClusterRole",
            &format!("rules: [{{apiGroups: [''], resources: [pods], verbs: [{verbs}]}}]"),
        )
    };
    sandbox
        .write(
            "old/addons/a/a.yaml",
            role("get") + &deployment("kept", "a:1") + &deployment("gone", "b:1"),
        )
        .write(
            "new/addons/a/a.yaml",
            role("get, delete") + &deployment("kept", "a:2") + &deployment("come", "c:1"),
        )
        .write("upgrade", "KUBERNETES_VERSION: 1.36.1");
    let command = format!("{SIDES} -e kube-env --to upgrade");
    let found = summary(&sandbox, &command);
    assert_eq!(found["rbac"], json!([{"object": "ClusterRole a", "grants": ["delete on pods"]}]));
    assert_eq!(
        [&found["added"], &found["removed"], &found["rollouts"]],
        [&json!(["Deployment come"]), &json!(["Deployment gone"]), &json!(["Deployment kept"])]
    );
    for (old, new) in
        [(json!("a:1"), json!("a:2")), (json!("b:1"), json!(null)), (json!(null), json!("c:1"))]
    {
        assert!(items(&found["images"]).contains(&json!({"old": old, "new": new})), "{found}");
    }
    for (format, details) in [("text", "\n=== "), ("markdown", "\n### "), ("html", "<main")] {
        let shown = sandbox.run(&format!("{command} --format {format}")).stdout;
        let top = shown.split_once(details).unwrap().0.replace("&gt;", ">");
        for part in [
            "skipped-minor",
            "would restart",
            "a:1 -> 2",
            "pause:",
            "delete on pods",
            "Deployment come",
            "1.34.3 -> 1.36.1",
        ] {
            assert!(top.contains(part), "{part} is not in {top}");
        }
    }
}

#[test]
fn only_access_that_is_new_counts_as_widened() {
    let rule =
        |fields: &str| rbac("ClusterRole", &format!("rules: [{{apiGroups: [apps], {fields}}}]"));
    let binding = |role: &str, users: &str| {
        let subjects = users.chars().map(|user| format!("{{kind: User, name: {user}}}"));
        let subjects = subjects.collect::<Vec<_>>().join(", ");
        rbac(
            "ClusterRoleBinding",
            &format!("roleRef: {{kind: ClusterRole, name: {role}}}\nsubjects: [{subjects}]"),
        )
    };
    let (any, named) =
        ("resources: [a], verbs: [get]", "resources: [a], resourceNames: [x], verbs: [get]");
    let urls = |urls: &str| {
        rbac("ClusterRole", &format!("rules: [{{nonResourceURLs: [{urls}], verbs: [get]}}]"))
    };
    for (old, new, grants) in [
        (rule("resources: ['*'], verbs: ['*']"), rule(any), json!(null)),
        (rule(any), rule("resources: ['*'], verbs: [get]"), json!(["get on *.apps"])),
        (rule(any), rule(named), json!(null)),
        (rule(named), rule(any), json!(["get on a.apps"])),
        (
            rule("resources: ['*/scale'], verbs: [get]"),
            rule("resources: [a/scale, a/status], verbs: [get]"),
            json!(["get on a.apps/status"]),
        ),
        (urls("/a/*"), urls("/a/b, /c"), json!(["get on /c"])),
        (binding("view", "ab"), binding("view", "bc"), json!(["ClusterRole view to User c"])),
        (binding("view", "a"), binding("admin", "a"), json!(["ClusterRole admin to User a"])),
        (binding("view", "ab"), binding("view", "a"), json!(null)),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("old/addons/a/a.yaml", &old).write("new/addons/a/a.yaml", &new);
        assert_eq!(summary(&sandbox, SIDES)["rbac"][0]["grants"], grants, "{old}{new}");
    }
}

#[test]
fn the_summary_masks_a_value_that_is_secret_or_becomes_secret() {
    let sandbox = Sandbox::new();
    let patch = "spec: {containers: [{name: etcd, image: 'a:{{ A_TOKEN }}', env: [{name: DB_PASSWORD, value: '{{ WORD | upper }}'}]}]}";
    let binding =
        "roleRef: {kind: ClusterRole, name: a}\nsubjects: [{kind: User, name: '{{ A_TOKEN }}'}]";
    sandbox
        .write("mine/manifests/etcd.patch.yaml.tera", patch)
        .write("mine/addons/kube-dns/a.yaml.tera", rbac("ClusterRoleBinding", binding));
    for side in ["old", "new"] {
        let flags = format!("SCHEDULER_EXTRA_ARGS: --db-password=canary3{side}");
        sandbox.write(side, format!("A_TOKEN: canary1{side}\nWORD: canary2{side}\n{flags}"));
    }
    let command = format!("{SIDES} -e kube-env -c mine");
    for format in ["text", "markdown", "html", "json"] {
        let shown = sandbox.run(&format!("{command} --format {format}")).stdout;
        assert!(shown.contains("WORD") && !shown.to_lowercase().contains("canary"), "{shown}");
    }
    let shown = summary(&sandbox, &format!("{command} --show-secrets")).to_string();
    assert!(
        ["a:canary1new", "User canary1new", "canary2new", "canary3new"]
            .iter()
            .all(|it| shown.contains(it))
    );
}

#[test]
fn markdown_folds_and_then_cuts_the_least_important_parts() {
    for (definitions, fields, is_cut) in [(20, 40, false), (900, 1, true)] {
        let sandbox = Sandbox::new();
        for side in ["old", "new"] {
            let definition = |number| {
                let field = |field| {
                    (
                        format!("f{field}"),
                        json!({"description": format!("{side} é{number} ").repeat(12)}),
                    )
                };
                let schema = json!({"properties": Value::from_iter((0..fields).map(field))});
                let object = json!({
                    "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
                    "metadata": {"name": format!("things{number}.example.com")},
                    "spec": {"versions": [{"name": "v1", "schema": {"openAPIV3Schema": schema}}]},
                });
                format!("---\n{object}\n")
            };
            sandbox
                .write(
                    &format!("{side}/addons/a/a.yaml"),
                    String::from_iter((0..definitions).map(definition)),
                )
                .write(&format!("{side}/addons/a/z.yaml"), deployment("z", &format!("a:{side}")));
        }
        let shown = sandbox.run(&format!("{SIDES} --format markdown")).stdout;
        assert!((50_000..=65_536).contains(&shown.len()), "{}", shown.len());
        assert!(
            shown.find("image: a:old -> a:new").unwrap()
                < shown.find("#### `CustomResource").unwrap()
        );
        assert_eq!(shown.contains("> - Cut: "), is_cut);
        assert_eq!(shown.matches("<details>").count(), shown.matches("</details>").count());

        // Every difference is either shown, or counted in the note.
        let counted = |title| {
            shown
                .split_once(title)
                .map_or(0, |(_, rest)| rest.split(' ').next().unwrap().parse().unwrap())
        };
        let omitted: usize = counted("> - Folded to one line: ") + counted("> - Cut: ");
        assert_eq!(shown.matches(" description: ").count() + omitted, definitions * fields);
    }
}

#[test]
fn markdown_fits_even_if_the_summary_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/distros/a/distro.yaml", "");
    for number in 0..300 {
        sandbox.write(&format!("mine/distros/a/manifests/files/{number}{}", "|".repeat(100)), "a");
    }
    let shown = sandbox.run("diff generic a cos -c mine --format markdown").stdout;
    assert!(shown.len() <= 65_536 && shown.contains("The summary was cut here"), "{}", shown.len());
}
