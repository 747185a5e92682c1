//! What all commands have in common.

use std::process::Stdio;

use crate::common::*;

#[test]
fn usage_errors_exit_2_and_help_exits_0() {
    let sandbox = Sandbox::new();
    sandbox.run("").fails(&["Start with", "kubekiln init"]);
    sandbox.run("render --distr x").fails(&["--distro"]);
}

#[test]
fn each_help_has_an_example_that_parses() {
    let sandbox = Sandbox::new();
    let (mut pending, mut examples) = (vec![String::new()], 0);
    while let Some(command) = pending.pop() {
        let help = sandbox.run(&format!("{command} --help")).ok();
        let listed = help.split("Commands:\n").skip(1).flat_map(|rest| rest.split("\n\n").next());
        let names = listed
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        pending.extend(
            names.filter(|it| !["", "help"].contains(it)).map(|it| format!("{command} {it}")),
        );

        assert!(help.contains(&format!("\n  kubekiln{command} ")), "{help}");
        for example in help.lines().filter_map(|line| line.strip_prefix("  kubekiln ")) {
            sandbox.parses(example.split(" >").next().unwrap());
            examples += 1;
        }
    }
    assert!(examples > 30, "{examples}");
}

#[test]
fn the_stream_has_each_file_under_its_path() {
    let sandbox = Sandbox::new();
    sandbox.run("render -e kube-env -o out").ok();
    let stream = sandbox.run("render -e kube-env").ok();
    let files = stream
        .split("---\n# Source: etc/kubernetes/")
        .skip(1)
        .map(|part| part.split_once('\n').unwrap());
    assert_eq!(
        sandbox.tree("out/etc/kubernetes"),
        files.map(|(path, text)| (path.into(), text.into())).collect()
    );
}

#[test]
fn a_name_that_is_unknown_or_off_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.run("render kube-apiservr -e kube-env").fails(&["did you mean `kube-apiserver`?"]);
    sandbox.run("render etcd-events -e kube-env").fails(&["ENABLE_ETCD_EVENTS"]);
}

#[test]
fn a_first_try_is_told_what_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.run("render").fails(&["pass a kube-env with `-e FILE`", "kubekiln init"]);
    sandbox.run("render kube-env").fails(&["a kube-env goes after `-e`"]);
    sandbox.run("list").fails(&["settings, templates", "Examples:"]);
    sandbox.run("render -e kube-env apiserver").fails(&["did you mean `kube-apiserver`?"]);
    sandbox.run("render -e kube-env -o yaml").fails(&["leave it out to print YAML"]);
    sandbox.run("diff kube-env kube-env").fails(&["`--from` and `--to`"]);
    sandbox.run("bundle build -e kube-env -o cluster.tar.gz").ok();
    for flag in ["-e", "-c"] {
        sandbox.run(&format!("render {flag} cluster.tar.gz")).fails(&["a bundle", "with `-b`"]);
    }
    sandbox.write("old.yaml", "a: $DNS_DOMAIN\nb: NODE_IP=1; echo $NODE_IP");
    let said = sandbox
        .run("render -e kube-env -f old.yaml")
        .warns(&["DNS_DOMAIN is not filled in", "--syntax envsubst"]);
    assert!(!said.contains("NODE_IP is not filled in"), "{said}");
}

#[test]
fn check_says_what_it_has_left_out() {
    let sandbox = Sandbox::new();
    sandbox
        .run("check -e kube-env --set KUBERNETES_MASTER=")
        .warns(&["a worker on generic", "--all-distros"]);
    sandbox
        .write("mine/addons/app/a.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: a}}");
    sandbox.run("check --all-distros -c mine").warns(&["or pass `--all-addons`: app\n"]);
    assert!(
        !sandbox.run("check --all-distros -c mine --set ADDONS=app").warns(&[]).contains("off")
    );
}

#[test]
fn a_bundle_does_not_replace_another_kind_of_file() {
    let sandbox = Sandbox::new();
    sandbox.run("bundle build -e kube-env -o kube-env").fails(&["is not a bundle"]);
    assert!(sandbox.read("kube-env").contains("KUBERNETES_VERSION"));
    (0..2).for_each(|_| _ = sandbox.run("bundle build -e kube-env -o bundle").ok());
}

#[test]
fn a_diff_against_a_booted_tree_knows_what_the_boot_learnt() {
    let sandbox = Sandbox::new();
    sandbox
        .run("init c --set KUBERNETES_VERSION=1.34.3 --set KUBERNETES_MASTER_NAME=192.0.2.10")
        .ok();
    let node = "-e c/kube-node-certs --set NODE_IP=192.0.2.11";
    sandbox.run(&format!("boot -e c/kube-env {node} --set NODE_NAME=a -d flatcar --root n")).ok();
    sandbox.run(&format!("diff --from n --to c/kube-env {node}")).ok();
}

#[test]
fn a_closed_pipe_is_silent() {
    let sandbox = Sandbox::new();
    sandbox.run("bundle build -e kube-env -o cluster.tar.gz").ok();
    for (line, code) in [
        ("render -e kube-env", 0),
        ("env -e kube-env", 0),
        ("list settings", 0),
        ("check -e kube-env --format json", 0),
        ("diff flatcar ubuntu", 1),
        ("bundle inspect cluster.tar.gz", 0),
        ("completions bash", 0),
        ("--help", 0),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = sandbox.command(KUBEKILN);
        let output =
            command.args(line.split(' ')).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(code), &b""[..]), "{line}");
    }
}

#[test]
fn a_value_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    let settings = ["NODE_IP=\u{1b}[2J\u{9b}x", "ZONE=\u{1b}[2J"];
    let listing = sandbox.run_with("list settings", &settings);
    let all = sandbox.run_with("render -e kube-env", &settings).fails(&["NODE_IP"])
        + &listing.stdout
        + &listing.stderr;
    assert!(!all.contains(['\u{1b}', '\u{9b}']), "{all:?}");
}

#[test]
fn the_log_tells_each_step_and_file_of_a_boot_and_is_off_by_default() {
    let sandbox = Sandbox::new();
    sandbox.run(node::INIT).ok();
    let boot = "boot -e cluster/kube-env -e cluster/kube-master-certs -d debian --root root --set NODE_NAME=m --set NODE_IP=192.0.2.10";
    sandbox.write("root/etc/hostname", "m\n");
    let log = sandbox.run(&format!("-v {boot}")).stderr;
    for step in [
        "reading the kube-env cluster/kube-env",
        "rendering manifests/etcd",
        "skipping",
        "checking",
        "manifests/etcd.yaml",
    ] {
        assert!(log.contains(step), "{step} is not in {log}");
    }
    assert!(!sandbox.run(boot).stderr.contains("rendering"));
}

#[test]
fn the_rows_of_each_listing_keep_their_json_fields() {
    let sandbox = Sandbox::new();
    let fields = |what: &str| {
        let rows = sandbox.run(&format!("list {what} -e kube-env --format json")).json();
        let keys = items(&rows)[0].as_object().unwrap().keys();
        format!("{what}: {}", Vec::from_iter(keys.map(String::as_str)).join(" "))
    };
    assert_eq!(
        ["addons", "distros", "settings", "templates"].map(fields),
        [
            "addons: name enabled reason file requires excludes summary",
            "distros: name parent file summary os_release facts",
            "settings: name value origin place type topic group scope secret required default aliases meaning",
            "templates: name summary path layer file patches facts"
        ]
    );
}
