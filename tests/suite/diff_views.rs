//! The formats of a diff. The real suite has a browser, a Markdown renderer and a terminal.

use crate::common::*;

#[test]
fn snapshots() {
    let sandbox = Sandbox::new();
    let pod = |flag| {
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: p}}\nspec:\n  containers:\n    - name: c\n      args: [{flag}]\n"
        )
    };
    sandbox
        .write("mine/manifests/p.yaml.tera", pod("--size={{ distro.size }}"))
        .write("mine/distros/generic/distro.yaml", "facts: {size: 1}")
        .write("mine/distros/a/distro.yaml", "facts: {size: 2}")
        .write("mine/distros/b/distro.yaml", "parent: a")
        .write("mine/distros/c/distro.yaml", "")
        .write("mine/distros/c/manifests/p.patch.yaml", "spec: {hostPID: true}");
    for (name, sides) in [("pair", "a c"), ("matrix", "generic a b c")] {
        for format in ["text", "markdown", "json"] {
            insta::assert_snapshot!(
                format!("{name}-{format}"),
                sandbox.run(&format!("diff {sides} -c mine --format {format}")).stdout
            );
        }
    }
}

#[test]
fn a_matrix_fits_in_100_columns() {
    for outcome in [
        Sandbox::new().run("diff --all-distros"),
        with_hostile_distros().run("diff --all-distros -c mine"),
    ] {
        assert_eq!(outcome.code, Some(1));
        assert_eq!(outcome.stdout.lines().find(|line| line.chars().count() > 100), None);
    }
}

#[test]
fn one_changed_flag_is_one_line() {
    let sandbox = Sandbox::new();
    let text = sandbox
        .write("new", "SCHEDULER_EXTRA_ARGS: --v=4")
        .run("diff -e kube-env --from kube-env --to new")
        .stdout;
    assert!(text.lines().filter(|line| line.contains("--v:")).eq(["    ~ --v: 2 -> 4"]), "{text}");
    assert!(text.contains("\n1 difference.\nStatic pods that would restart: kube-scheduler.\n"));
}

#[test]
fn no_escape_code_reaches_a_pipe() {
    for format in ["text", "markdown", "html", "json"] {
        let shown =
            with_hostile_distros().run(&format!("diff a b -c mine --format {format}")).stdout;
        assert!(shown.contains("[2J") && !shown.contains('\u{1b}'), "{shown}");
    }
}
