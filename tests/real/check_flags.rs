//! `check` against the real programs' flag parsers, over seeded flags and feature gates.

use fastrand::Rng;
use serde_json::json;

use crate::common::*;
use crate::host::*;
use crate::score::*;

const PROGRAMS: [&str; 5] =
    ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubelet"];
const VALUES: [&str; 16] = [
    "true",
    "False",
    "yes",
    "0",
    "7",
    "-3",
    "0x10",
    "5000000000",
    "1.5",
    "90s",
    "1h5",
    "64Mi",
    "192.0.2.1",
    "a=b",
    "word",
    "https://192.0.2.1:2379",
];
/// The programs look at these values only after their flags have been parsed, and this test stops them before.
const JUDGED_LATER: [&str; 13] = [
    "cloud-provider",
    "admission-control",
    "authorization-mode",
    "cluster-cidr",
    "disable-admission-plugins",
    "enable-admission-plugins",
    "feature-gates",
    "initial-cluster-state",
    "proxy-mode",
    "secure-port",
    "service-cluster-ip-range",
    "storage-backend",
    "version",
];

/// The names on a line of every table, so also those that a release has lost or does not have yet.
fn names(program: &str, what: &str) -> Vec<String> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/manifests/releases");
    let tables = walkdir::WalkDir::new(folder)
        .into_iter()
        .filter_map(|it| std::fs::read_to_string(it.ok()?.path()).ok());
    let of_table = |table: String| {
        let lines = table.lines().filter_map(|line| {
            line.strip_prefix(program)
                .or(line.strip_prefix('*'))?
                .strip_prefix(&format!(" {what} "))
        });
        lines
            .flat_map(|line| line.split(' '))
            .map(|word| word.split([':', '=']).next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let mut names: Vec<_> = tables
        .flat_map(of_table)
        .filter(|name| !JUDGED_LATER.contains(&&name[..]) && !["h", "help"].contains(&&name[..]))
        .collect();
    names.sort();
    names
}

fn slip(name: &str, random: &mut Rng) -> String {
    match random.u8(0..10) {
        0 => format!("{name}x"),
        1 => name.replace('-', "_"),
        _ => name.to_owned(),
    }
}

fn flag_words(names: &[String], random: &mut Rng) -> Vec<String> {
    let (name, value) =
        (slip(random.choice(names).unwrap(), random), random.choice(VALUES).unwrap());
    match random.u8(0..12) {
        0 => vec![format!("--{name}"), value.to_owned()],
        1 => vec![format!("-{name}={value}")],
        _ => vec![format!("--{name}={value}")],
    }
}

/// Each case is a command line. `refuses` runs the real program on it.
fn score(
    host: &Host,
    image: &str,
    cases: &[Vec<String>],
    refuses: impl Fn(&[String]) -> bool,
) -> Score {
    let folder = format!("addons/{}", fastrand::u64(..));
    for (number, command) in cases.iter().enumerate() {
        // With `--version`, `check` too looks only at what the parser would refuse.
        let command = [&command[..1], &["--version".into()], &command[1..]].concat();
        let containers = json!([{"name": "a", "image": image, "command": command}]);
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("a{number}")}, "spec": {"containers": containers}});
        host.sandbox.write(&format!("{folder}/{number}.json"), pod.to_string());
    }
    let refused =
        refused_files(&host.sandbox.run(&format!("check -f {folder} -e versions --format json")));
    let mut score = Score::default();
    for (number, command) in cases.iter().enumerate() {
        score.add(
            !refuses(command),
            !refused.contains(&format!("{folder}/{number}.json")),
            command.join(" "),
        );
    }
    score
}

/// Whether the program minds its command line, to which `stop` adds a mistake that it finds later.
fn minds(host: &Host, program: &str, words: &[String], stop: &str, signs: &[&str]) -> bool {
    let mut command = host.sandbox.command("timeout");
    let outcome = Outcome::of(command.args(["20", program]).args(words).arg(stop), "");
    assert_ne!(outcome.code, Some(124), "{program} {words:?} has started");
    signs.iter().any(|sign| outcome.stderr.contains(sign) || outcome.stdout.contains(sign))
}

fn check_agrees_with_the_programs(version: &str) {
    in_box(version, |host| {
        let random = &mut Rng::with_seed(7);
        let known =
            PROGRAMS.map(|program| (program, names(program, "flags"), names(program, "gates")));
        let refuses = |command: &[String]| {
            let signs = [
                "unknown flag",
                "unknown shorthand",
                "invalid argument",
                "unknown command",
                "not take any arguments",
                "unrecognized feature gate",
                "is locked to",
                "invalid value of",
                "missing bool value",
                "invalid node labels",
            ];
            minds(host, &command[0], &command[1..], "--logging-format=none", &signs)
        };
        let flags = known.iter().cycle().take(200).map(|(program, flags, _)| {
            [vec![program.to_string()], flag_words(flags, random)].concat()
        });
        score(host, "a", &flags.collect::<Vec<_>>(), refuses).assert_good(
            &format!("flags, {version}"),
            40,
            90,
        );
        let gates = known.iter().cycle().take(150).map(|(program, _, gates)| {
            let (name, value) = (
                slip(random.choice(gates).unwrap(), random),
                random.choice(["true", "false", "true", "false", "1", "on"]).unwrap(),
            );
            vec![program.to_string(), format!("--feature-gates={name}={value}")]
        });
        score(host, "a", &gates.collect::<Vec<_>>(), refuses).assert_good(
            &format!("gates, {version}"),
            40,
            90,
        );
    });
}

#[test]
fn check_agrees_with_the_oldest_programs() {
    check_agrees_with_the_programs(OLDEST);
}

#[test]
fn check_agrees_with_the_newest_programs() {
    check_agrees_with_the_programs(NEWEST);
}

#[test]
fn check_agrees_with_etcd() {
    in_box(NEWEST, |host| {
        for version in ["3.4.16", "3.5.16"] {
            let (random, flags) = (&mut Rng::with_seed(7), names("etcd", "flags"));
            let cases: Vec<_> = (0..200)
                .map(|_| [vec!["etcd".into()], flag_words(&flags, random)].concat())
                .collect();
            let refuses = |command: &[String]| {
                !minds(host, "etcd", &command[1..], "--stop-here", &["not defined: -stop-here"])
            };
            score(host, &format!("etcd:{version}-0"), &cases, refuses).assert_good(
                &format!("flags, etcd {version}"),
                40,
                90,
            );
            host.upgrade_etcd();
        }
    });
}

#[test]
fn the_generator_gives_the_committed_table() {
    in_box(NEWEST, |host| {
        let root = env!("CARGO_MANIFEST_DIR");
        let made = host
            .shell(&format!(
                "python3 -B {root}/scripts/release_data/programs.py $(command -v kube-proxy)"
            ))
            .ok();
        let committed = include_str!("../../manifests/releases/1.34/programs.txt");
        let own = committed
            .lines()
            .filter(|line| line.starts_with("kube-proxy ") || line.starts_with("kubekiln-"));
        assert_eq!(made.lines().collect::<Vec<_>>(), own.collect::<Vec<_>>());
    });
}

#[test]
fn the_generator_gives_the_committed_schema_of_a_configuration_file() {
    in_box(NEWEST, |host| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/release_data/configs.py");
        let made = host.shell(&format!("python3 -B {script} $(command -v kube-proxy)")).ok();
        let committed = include_str!("../../manifests/releases/1.34/configs.txt");
        assert!(made.contains("nodePortAddresses:[]string"), "{made}");
        assert!(made.lines().all(|line| committed.lines().any(|it| it == line)), "{made}");
    });
}
