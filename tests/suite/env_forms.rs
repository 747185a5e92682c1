//! The forms of a kube-env, and telling them apart.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::common::*;

fn read(contents: impl AsRef<[u8]>, arguments: &str) -> Outcome {
    Sandbox::new().write("env", contents).run(&format!("env -e env --format json {arguments}"))
}

#[track_caller]
fn quietly(contents: impl AsRef<[u8]>, arguments: &str) -> Value {
    let outcome = read(contents, arguments);
    assert_eq!(outcome.stderr, "");
    outcome.json()
}

#[test]
fn every_form_reads_the_same_however_it_was_saved() {
    let expected = json!({"A": "1.10", "B": "it's größe", "C": "", "D": "--v=2 --x=a,b"});
    let forms = [
        "A: 1.10\nB: 'it''s größe'\nC:\nD: --v=2\n  --x=a,b\n",
        "---\n# pasted\n    A: \"1.10\"\n    B: >-\n      it's\n      größe\n    C: ''\n    D: --v=2 --x=a,b\n...\n",
        "\tA:\t1.10\n\tB: it's größe\n\tC: ''\n\tD: --v=2 --x=a,b\n",
        "{\n\t\"A\": 1.10,\n\t\"B\": \"it's gr\\u00f6ße\",\n\t\"C\": \"\",\n\t\"D\": \"--v=2 --x=a,b\"\n}\n",
        "#!/bin/bash\nset -eu\nreadonly A=1.10\nexport B='it'\"'\"'s größe' # why\n\tdeclare -r C=\nD=$'--v=2\\x20--x=a,b'\n",
        "; a unit reads this\nA = 1.10\nB=it's größe\nC=\nD=--v=2 --x=a,b\n",
        "# dotenv\nexport A=\"1.10\"\nB=\"it's größe\"\nC=''\nD=--v=2 --x=a,b\n",
    ];
    for text in forms {
        let windows = text.replace('\n', "\r\n");
        let utf16 = |unit: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{windows}").encode_utf16().flat_map(unit).collect::<Vec<_>>()
        };
        let padded = text.lines().map(|line| match line.trim() {
            "it's" | "größe" => format!("{line}\n"),
            _ => format!("{line}  \n"),
        });
        for bytes in [
            text.into(),
            text.trim_end().into(),
            format!("\u{feff}{windows}").into(),
            padded.collect::<String>().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            assert_eq!(quietly(&bytes, ""), expected, "{:?}", String::from_utf8_lossy(&bytes));
        }
    }
}

#[test]
fn a_key_set_earlier_expands_once_and_by_its_whole_name() {
    let text = "readonly ETCD_CA_KEY=a CA_KEY=b\nHOME_DIR='/$x'\nP=\"${HOME_DIR}/$CA_KEY\n\\$1\"\nP=$P${NONE:-!}\n";
    let expected = json!({"ETCD_CA_KEY": "a", "CA_KEY": "b", "HOME_DIR": "/$x", "P": "/$x/b\n$1!"});
    assert_eq!(quietly(text, ""), expected);
    read("DNS_DOMAIN=a\nB=$DNS_DOMIAN\n", "").fails(&["env:2", "$DNS_DOMIAN", "`DNS_DOMAIN`"]);
    read("A=1\nB=$A_X\n", "").fails(&["env:2", "not set before it"]);
    read("A=$HOME\n", "").fails(&["process environment"]);
}

#[test]
fn nothing_is_ever_run() {
    let sandbox = Sandbox::new();
    for line in [
        "B=$(touch ran)",
        "B=\"a `touch ran`\"",
        "B=a b $(touch ran)",
        "readonly B=${A:-$(touch ran)}",
        "readonly B=1; touch ran",
        "readonly B=<(touch ran)",
        "B=$((1+1))",
        "source other",
    ] {
        sandbox.write("env", format!("A=1\n{line}\n")).run("env -e env").fails(&["env:2", "help:"]);
    }
    assert!(!sandbox.path("ran").exists());
    assert_eq!(quietly("A='$(a) `b`'", "")["A"], "$(a) `b`");
}

#[test]
fn where_the_forms_differ_the_user_is_asked() {
    for (text, shell, systemd, dotenv) in [
        ("A=a'b'", "ab", "a'b'", "a'b'"),
        ("A=C:\\temp", "C:temp", "C:temp", "C:\\temp"),
        ("A=\"a\\nb\"", "a\\nb", "a\\nb", "a\nb"),
        ("A=1 B=2", "1", "1 B=2", "1 B=2"),
        ("A=a\\.b\nexport B=1", "a.b", "a.b", "a\\.b"),
        ("A=1;", "1", "1;", "1;"),
    ] {
        read(text, "").fails(&["env:1", "the value of A", "--env-format"]);
        for (form, value) in [("shell", shell), ("systemd", systemd), ("dotenv", dotenv)] {
            assert_eq!(read(text, &format!("--env-format {form}")).json()["A"], value, "{form}");
        }
    }
    let commented = read("A=a b # why\n", "");
    assert!(commented.stderr.contains("starts a comment"), "{commented:?}");
    assert_eq!(commented.json()["A"], "a b");
    assert_eq!(quietly("A=$b # c", "--env-format systemd")["A"], "$b # c");
    read("readonly A=a b\n", "").fails(&["has a space", "single quotes"]);
}

#[test]
fn files_that_only_share_the_name_are_named() {
    read("CloudProvider: aws\nConfigServer:\n  servers: [a]\n", "").fails(&["kops' kube_env.yaml"]);
    read("apiVersion: v1\nmetadata: {name: a}\n", "").fails(&["a Kubernetes object"]);
}

#[test]
fn a_copy_of_a_secret_is_secret() {
    let sandbox = Sandbox::new();
    for text in ["A_TOKEN=canary\nNUM_NODES=x$A_TOKEN\n", "A_TOKEN: &t canary\nNUM_NODES: *t\n"] {
        let outcome = sandbox.write("env", text).run("list settings -e env");
        assert!(outcome.stderr.contains("bad value for NUM_NODES"), "{outcome:?}");
        assert!(!format!("{outcome:?}").contains("canary"), "{outcome:?}");
    }
}

#[test]
fn a_slip_does_not_bring_a_secret_into_view() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("DNS_DOMAIN=a\\\nA_TOKEN=canary\n", "continues into the line of A_TOKEN"),
        ("A_TOKEN=canary\nADDONS=$A_TOKEN\n", "holds a secret"),
        ("CA_KEY=YWJj\nZcanaryAAA==\n", "rest of the base64"),
    ] {
        let said = sandbox.write("env", text).run("render -e kube-env -e env").fails(&[cause]);
        assert!(!said.contains("canary"), "{said}");
    }
}

#[test]
fn what_yaml_takes_for_syntax_is_not_lost_in_silence() {
    read("A: !b\n", "").warns(&["A's value", "single quotes"]);
    read("A: &b\n", "").warns(&["A's value"]);
    read("A:1\nB:2\n", "").fails(&["a space after the colon"]);
    assert_eq!(quietly(r#"{"A": null, "B": "null"}"#, ""), json!({"A": "", "B": "null"}));
}

#[test]
fn every_printed_form_reads_back_as_the_same_values() {
    let sandbox = Sandbox::new();
    check_property(30, proptest::collection::vec(awkward_text(), 25), |texts| {
        let values = numbered(texts.iter().map(|text| text.replace(['\0', '\u{feff}'], "")));
        sandbox.write("json", values.to_string());
        for format in ["shell", "systemd"] {
            sandbox.write("printed", sandbox.run(&format!("env -e json --format {format}")).ok());
            for told in [String::new(), format!("--env-format {format}")] {
                let line = format!("env -e printed --format json {told}");
                assert_eq!(sandbox.run(&line).json(), values, "{format} {told}");
            }
        }
    });
    sandbox
        .write("json", r#"{"A": "\u0000"}"#)
        .run("env -e json --format shell")
        .fails(&["A holds"]);
}

#[test]
fn no_text_upsets_a_reader_or_gets_a_secret_quoted() {
    let sandbox = Sandbox::new();
    let pieces = "A_KEY=,A_KEY: ,readonly ,export ,declare -,set ,B=,+=,\n,\n,\r, ,\t,',\",\\,$,${,},$',:-,\
                  #,;,é,\\u,\\x,\\c,`,|,&a ,*a,[,{,A_KEY,canary";
    let piece = proptest::sample::select(pieces.split(',').collect::<Vec<_>>());
    let form = proptest::sample::select(vec!["", "yaml", "shell", "systemd", "dotenv"]);
    let start = prop_oneof![Just("A_KEY=canary"), Just("A_KEY: canary"), Just("A_KEY='canary")];
    check_property(
        500,
        (start, proptest::collection::vec(piece, 0..8), form),
        |(start, rest, form)| {
            // On a line of its own, the word would be a key, and keys are not secret.
            let rest = rest.concat().replace("canary", "=canary");
            sandbox.write("env", format!("{start}{rest}"));
            let told = if form.is_empty() { String::new() } else { format!("--env-format {form}") };
            let outcome = sandbox.run(&format!("env -e env {told}"));
            assert!(matches!(outcome.code, Some(0 | 2)), "{outcome:?}");
            assert!(!outcome.stderr.contains("canary"), "{outcome:?}");
        },
    );
}
