//! Types, defaults, aliases and secrecy of settings.

use serde_json::Value;

use crate::common::*;

fn setting(sandbox: &Sandbox, arguments: &str, name: &str) -> Value {
    named(items(&sandbox.run(&format!("list settings --format json {arguments}")).json()), name)
        .clone()
}

#[test]
fn one_run_reports_every_bad_value_with_file_line_key_and_hint() {
    let bad = [
        ("CLUSTER_IP_RANGE", "10.244.0.0/33"),
        ("NODE_IP", "10.0.0.300"),
        ("KUBE_PROXY_MODE", "iptable"),
        ("ALLOCATE_NODE_CIDRS", "maybe"),
        ("DNS_MEMORY_LIMIT", "170MB"),
        ("KUBE_APISERVER_PORT", "65536"),
        ("DNS_DOMAIN", "a b"),
        ("FEATURE_GATES", "A=true,B"),
        ("CLUSTER_SIGNING_DURATION", "1y"),
        ("MAX_PODS_PER_NODE", "0"),
        ("KUBERNETES_MASTER_NAME", "https://api.example"),
        ("KUBE_DOCKER_REGISTRY", "https://mirror.example"),
        ("SCHEDULER_TEST_ARGS", "--v=2 stray"),
        ("SERVICE_CLUSTER_IP_RANGE", "10.0.0.0/16,10.1.0.0/16"),
        ("KUBERNETES_VERSION", "1.34"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("bad", bad.map(|(key, value)| format!("{key}: '{value}'\n")).concat());
    let report = sandbox.run("render -e kube-env -e bad -o out").fails(&[]);
    let errors: Vec<_> = report.trim_end().split("\n\n").collect();
    assert_eq!(errors.len(), bad.len(), "{report}");
    for (index, (key, _)) in bad.iter().enumerate() {
        let error =
            errors.iter().find(|error| error.starts_with(&format!("error: bad value for {key}:")));
        let error = error.unwrap_or_else(|| panic!("{key} in {report}"));
        assert!(
            error.contains(&format!("bad:{}:", index + 1)) && error.contains("help:"),
            "{error}"
        );
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn an_error_shows_its_line_but_not_the_comment() {
    let sandbox = Sandbox::new();
    sandbox.write("bad", "A: 1\nNODE_IP: 10.0.0.300 # the token was canary\n");
    insta::assert_snapshot!(sandbox.run("render -e kube-env -e bad").fails(&[]));
}

#[test]
fn a_bad_value_that_nothing_needs_only_warns() {
    let arguments =
        "render -e kube-env --set KUBERNETES_MASTER=false --set ETCD_QUOTA_BACKEND_BYTES=lots";
    Sandbox::new().run(arguments).warns(&["warning: bad value for ETCD_QUOTA_BACKEND_BYTES"]);
}

#[test]
fn only_what_is_really_missing_is_asked_for() {
    let report = Sandbox::new().run("render --set KUBERNETES_MASTER=true").fails(&[]);
    let mut asked: Vec<_> =
        report.lines().filter_map(|line| line.strip_prefix("error: ")?.split(' ').next()).collect();
    asked.sort();
    assert_eq!(asked, ["KUBERNETES_VERSION", "NODE_IP", "NODE_NAME"]);
}

#[test]
fn the_dns_address_is_the_tenth_of_the_service_range_and_must_be_in_it() {
    let sandbox = Sandbox::new();
    let row = setting(
        &sandbox,
        "--set SERVICE_CLUSTER_IP_RANGE=172.20.4.0/22,fd00::/112",
        "DNS_SERVER_IP",
    );
    assert_eq!((&row["value"], &row["origin"]), (&"172.20.4.10".into(), &"derived".into()));
    let render = |setting| sandbox.run_with("render -e kube-env", &[setting]);
    render("DNS_SERVER_IP=10.0.0.10").fails(&[
        "DNS_SERVER_IP",
        "SERVICE_CLUSTER_IP_RANGE",
        "use 10.96.0.10",
    ]);
    render("DNS_SERVER_IP=10.96.0.1").fails(&["the API server's own address"]);
    render("SERVICE_CLUSTER_IP_RANGE=10.0.0.0/29").fails(&["too small"]);
}

#[test]
fn releases_outside_the_catalog_are_refused_or_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.run("render -e kube-env --set KUBERNETES_VERSION=1.30.3").fails(&["1.31 to 1.37"]);
    sandbox
        .run("render -e kube-env --set KUBERNETES_VERSION=1.40.0")
        .warns(&["the data for 1.37 is used"]);
}

#[test]
fn an_alias_in_a_later_input_wins() {
    let sandbox = Sandbox::new();
    sandbox.write("old", "PORTAL_NET: 10.1.0.0/16\n");
    let row = setting(&sandbox, "-e kube-env -e old", "SERVICE_CLUSTER_IP_RANGE");
    assert_eq!((&row["value"], &row["place"]), (&"10.1.0.0/16".into(), &"old:1".into()));
    sandbox.write("both", "PORTAL_NET: 10.1.0.0/16\nSERVICE_CLUSTER_IP_RANGE: 10.2.0.0/16\n");
    assert_eq!(setting(&sandbox, "-e both", "SERVICE_CLUSTER_IP_RANGE")["value"], "10.2.0.0/16");
    sandbox.run("render -e kube-env -e both").warns(&["PORTAL_NET is ignored"]);
}

#[test]
fn a_near_miss_warns_unless_a_template_reads_it() {
    let sandbox = Sandbox::new();
    let arguments = "render -e kube-env --set DNS_DOMIAN=a --set ZONE=b";
    assert!(!sandbox.run(arguments).warns(&["did you mean `DNS_DOMAIN`?"]).contains("ZONE"));
    sandbox.write("mine/manifests/files/note.tera", "{{ DNS_DOMIAN }}");
    assert_eq!(sandbox.run(&format!("{arguments} -c mine")).warns(&[]), "");
}

#[test]
fn secrets_are_masked_in_lists_and_never_reach_messages() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "env",
            r#"{"ENCRYPTION_PROVIDER_CONFIG": "canary!", "NODE_IP": "x", "DB_PASSWORD": "canary"}"#,
        )
        .write(
            "mine/manifests/settings/mine.yaml",
            "DSN: {derive: 'db:{{ DB_PASSWORD }}'}\nPIN: {type: port, derive: '{{ DSN }}'}",
        )
        .write(
            "mine/manifests/files/a.tera",
            "{% set loud = DB_PASSWORD | upper %}{{ loud | int }}",
        )
        .write("mine/manifests/files/b.tera", "{{ PIN }}")
        .write(
            "mine/manifests/c.yaml.tera",
            "apiVersion: v1\nkind: Pod\nspec: {priority: {{ DSN }}}",
        )
        .write("mine/manifests/files/d.yaml.tera", "{{ DSN }}: 1\n{{ DSN }}: 2\n");
    let report = sandbox.run("render -e kube-env -e env -c mine").fails(&[
        "not base64",
        "withheld",
        "PIN",
        "an integer",
        "given twice",
    ]);
    let listing = sandbox.run("list settings -e env -c mine");
    assert!(!(report + &listing.stdout + &listing.stderr).to_lowercase().contains("canary"));
    assert_eq!(setting(&sandbox, "-e env -c mine --show-secrets", "DSN")["value"], "db:canary");
}

#[test]
fn a_catalog_can_change_one_field_of_a_declaration() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/settings/a.yaml",
        "DNS_REPLICAS: {default: 5}\nKUBE_DNS_VERSION: {default: 1.10}\n",
    );
    let row = setting(&sandbox, "-c mine", "DNS_REPLICAS");
    assert_eq!((&row["value"], &row["type"]), (&"5".into(), &"integer".into()));
    assert_eq!(setting(&sandbox, "-c mine", "KUBE_DNS_VERSION")["value"], "1.10");
}

#[test]
fn bad_declarations_are_refused_at_their_line() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("A:\n  defualt: 1\n", "did you mean `default`?"),
        ("A:\n  type: bolean\n", "did you mean `boolean`?"),
        ("A:\n  derive: '{{ DNS_DOMAIN }}'\nDNS_DOMAIN: {derive: '{{ A }}'}\n", "never ends"),
        ("KUBERNETES_VERSION:\n  derive: '{{ release.etcd }}'\n", "never ends"),
    ] {
        sandbox.write("mine/manifests/settings/a.yaml", text);
        sandbox
            .run("render -e kube-env -c mine --set DNS_DOMAIN= --set KUBERNETES_VERSION=")
            .fails(&["a.yaml:", cause]);
    }
}

#[test]
fn the_process_environment_is_not_a_source() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(KUBEKILN);
    command.args(["render", "-e", "kube-env"]).env("DNS_REPLICAS", "9");
    assert_eq!(Outcome::of(&mut command, "").ok(), sandbox.run("render -e kube-env").ok());
}

#[test]
fn values_that_would_break_the_cluster_are_refused_or_warned_of() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("render -e kube-env --set DNS_MEMORY_LIMIT=0.5Gi").warns(&[]), "");
    for (setting, code, cause) in [
        ("DNS_MEMORY_LIMIT=50Mi", 2, "below the 70Mi"),
        ("DNS_SERVER_IP=10.96.0.0", 2, "network address"),
        ("NODE_IP=0.0.0.0", 2, "cannot reach"),
        ("ENCRYPTION_PROVIDER_CONFIG=aGVsbG8=", 2, "not a YAML object"),
        ("ADMISSION_CONTROL=PodSecurity", 0, "NodeRestriction"),
        ("APISERVER_TEST_ARGS=--anonymous-auth=false", 0, "probes"),
        ("RUN_CONTROLLERS=*,-node-ipam-controller", 0, "no range"),
        ("ETCD_RUNASUSER=2006", 0, "/var/lib/etcd"),
    ] {
        sandbox.run_with("render -e kube-env", &[setting]).exits(code, &[cause]);
    }
}
