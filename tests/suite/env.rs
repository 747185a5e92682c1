//! Reading kube-env files.

use serde_json::json;

use crate::common::*;

#[test]
fn values_stay_text_in_every_style() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "env",
        "\u{feff}# a comment\nA: no\nB: 3.10\nC: 010\nD: ~\nE:\nF: 'it''s C:\\x'  \nG: \"true\"\n\
         ARGS: --v=2\n  --max-pods=110\nEMPTY_BLOCK: |\n\nBLOCK: |\n  a: 'b'\n  c\nZONE: a",
    );
    let expected = json!({
        "A": "no", "B": "3.10", "C": "010", "D": "~", "E": "", "F": "it's C:\\x", "G": "true",
        "ARGS": "--v=2 --max-pods=110", "EMPTY_BLOCK": "", "BLOCK": "a: 'b'\nc\n", "ZONE": "a",
    });
    assert_eq!(sandbox.run("env -e env --format json").json(), expected);
}

#[test]
fn later_inputs_win_and_set_beats_them_all() {
    let sandbox = Sandbox::new();
    sandbox.write("first", "A: 1\nB: 1\nC: 1\nD: 1\n");
    let mut command = sandbox.command(KUBEKILN);
    command.args("env --set C=x=3 -e first -e - --format json".split(' '));
    let merged = Outcome::of(&mut command, "B: 2\nC: 2\nD: ''\n").json();
    assert_eq!(merged, json!({"A": "1", "B": "2", "C": "x=3", "D": ""}));
}

#[test]
fn a_repeated_key_warns_with_both_lines() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.write("env", "A_TOKEN: first\nB: 1\nA_TOKEN: second\n").run("env -e env");
    assert_eq!(outcome.stdout, "A_TOKEN: second\nB: \"1\"\n");
    let warning = outcome.warns(&["env:3", "env:1"]);
    assert!(!warning.contains("second"), "{warning}");
}

#[test]
fn what_is_not_a_kube_env_is_refused_without_being_quoted() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("A: 1\nCA_KEY: 'canary\nB: 'x'\n", "env:"),
        ("A: 1\nCA_KEY=canary\nB: 2\n", "`KEY=value`, among YAML lines"),
        ("A=1\nCA_KEY: canary\n", "YAML, among `KEY=value` lines"),
        ("canary", "it has no keys"),
        ("A:\n  nested: canary\n", "the value of A is a list or a map"),
        ("canary-key: 1\n", "not a valid key"),
        ("A: canary\0", "NUL"),
    ] {
        let message = sandbox.write("env", text).run("env -e env").fails(&[cause, "help:"]);
        assert!(!message.contains("canary"), "{message}");
    }
    sandbox.write("env", b"A: \xff").run("env -e env").fails(&["not UTF-8"]);
    sandbox.run("env -e absent").fails(&["cannot read absent"]);
    assert!(!sandbox.run("env --set canary").fails(&["has no `=`"]).contains("canary"));
}

#[test]
fn printed_yaml_reads_back_as_the_same_values() {
    let sandbox = Sandbox::new();
    check_property(40, proptest::collection::vec(awkward_text(), 25), |texts| {
        let values = numbered(texts);
        let printed = sandbox.write("json", values.to_string()).run("env -e json").ok();
        assert_eq!(documents(&printed)[0], values);
        assert_eq!(sandbox.write("yaml", printed).run("env -e yaml --format json").json(), values);
    });
}
