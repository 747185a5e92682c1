//! The `KEY=value` forms, against the programs that define them: bash, and systemd's own parser.

use proptest::prelude::*;
use serde_json::Value;

use crate::common::*;
use crate::host::{NEWEST, TESTBED, tools};

/// The variables `K...` that bash has after sourcing the file, unless it complains.
fn by_bash(sandbox: &Sandbox, file: &str) -> Option<Value> {
    let script = r#"set -eu; . "./$1"; for k in "${!K@}"; do printf '%s\0%s\0' "$k" "${!k}"; done"#;
    let mut bash = sandbox.command("/bin/bash");
    bash.env_clear().envs([("PATH", "/none"), ("LC_ALL", "C.UTF-8")]);
    let outcome = Outcome::of(bash.args(["-c", script, "bash", file]), "");
    let words: Vec<_> = outcome.stdout.split('\0').collect();
    let pairs = words.chunks_exact(2).map(|pair| (pair[0], pair[1]));
    (outcome.code == Some(0) && outcome.stderr.is_empty()).then(|| pairs.collect())
}

fn by_systemd(sandbox: &Sandbox, file: &str) -> Value {
    Outcome::of(sandbox.command(format!("{TESTBED}/systemd-env")).arg(file), "").json()
}

fn lines(pieces: &'static str, starts: &'static [&str]) -> impl Strategy<Value = String> {
    let piece = proptest::sample::select(pieces.split('|').collect::<Vec<_>>());
    let line = (proptest::sample::select(starts), proptest::collection::vec(piece, 0..5));
    proptest::collection::vec(line, 1..4).prop_map(|lines| {
        let line =
            |(n, (start, pieces)): (_, (_, Vec<_>))| format!("{start}K{n}={}\n", pieces.concat());
        lines.into_iter().enumerate().map(line).collect()
    })
}

#[test]
fn bash_and_systemd_read_back_what_env_prints() {
    let (sandbox, _) = (Sandbox::new(), tools(NEWEST));
    check_property(60, proptest::collection::vec(awkward_text(), 25), |texts| {
        let values = numbered(texts.iter().map(|text| text.replace(['\0', '\u{feff}'], "")));
        sandbox.write("json", values.to_string());
        for format in ["shell", "systemd"] {
            sandbox.write(format, sandbox.run(&format!("env -e json --format {format}")).ok());
            assert_eq!(by_bash(&sandbox, format).as_ref(), Some(&values));
        }
        assert_eq!(by_systemd(&sandbox, "systemd"), values);
    });
}

#[test]
fn what_bash_writes_is_read() {
    let sandbox = Sandbox::new();
    check_property(60, proptest::collection::vec(awkward_text(), 10), |texts| {
        let texts: Vec<_> = texts.iter().map(|text| text.replace('\0', "")).collect();
        for dump in
            ["declare -p $k", r#"printf 'export %s=%q\n' $k "$v""#, r#"echo "readonly $k=${v@Q}""#]
        {
            let script = format!(r#"n=0; for v; do k=K$((n++)); declare -r "$k=$v"; {dump}; done"#);
            let mut bash = sandbox.command("/bin/bash");
            sandbox.write(
                "env",
                Outcome::of(bash.args(["-c", &script, "bash"]).args(&texts), "").ok(),
            );
            assert_eq!(
                sandbox.run("env -e env --format json").json(),
                numbered(texts.clone()),
                "{dump}"
            );
        }
    });
}

#[test]
fn the_shell_form_is_read_as_bash_reads_it_or_refused() {
    let (sandbox, read) = (Sandbox::new(), std::cell::Cell::new(0));
    let pieces = "a|b/c|é|=|:|,|*|{|}|!|#| #|~| |;|\\\n|\\|\\ |\\'|'|\"|'a b'|'\n'|'\\'|''|\"a 'b\"|\"\\\"\\a\\\n\"|\
                  $|$K0|${K0}|\"$K0\"|\"${K1}x\"|${K9:-d e}|${K0:-}|$'\\n\\''|$'\\x41\\101\\u00e9\\q'| K7=";
    check_property(
        1500,
        lines(pieces, &["", "", "readonly ", "export ", "  declare -r "]),
        |text| {
            let ours =
                sandbox.write("env", &text).run("env -e env --env-format shell --format json");
            if ours.code == Some(0) {
                read.set(read.get() + 1);
                let is_repeated = ours.stderr.contains("set twice");
                let theirs = by_bash(&sandbox, "env");
                // Unlike bash, kubekiln lets the last of two `readonly` win.
                assert!(
                    (theirs.is_none() && is_repeated) || theirs == Some(ours.json()),
                    "{text:?} {theirs:?}"
                );
            } else {
                ours.fails(&["env:"]);
            }
        },
    );
    assert!(read.get() > 500, "only {} were read", read.get());
}

#[test]
fn the_systemd_form_is_read_as_systemd_reads_it() {
    let (sandbox, _, read) = (Sandbox::new(), tools(NEWEST), std::cell::Cell::new(0));
    let pieces = "a|b c|é|=|#| #|;| |\t|\\\n|\\a|\\ |\\\\|'|\"|'a b'|'\n'|'\\'|\"a 'b\"|\"\\\"\\a\\$\\\n\"|$K0|`|\n# c|\n; c";
    check_property(600, lines(pieces, &["", " ", "\t"]), |text| {
        let ours = sandbox.write("env", &text).run("env -e env --env-format systemd --format json");
        if ours.code == Some(0) {
            read.set(read.get() + 1);
            assert_eq!(ours.json(), by_systemd(&sandbox, "env"), "{text:?}");
        } else {
            ours.fails(&["never closed"]);
        }
    });
    assert!(read.get() > 400, "only {} were read", read.get());
}
