//! `render --file`: templates as people have them, outside any catalog.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::common::*;

const RENDER: &str = "render -f old --syntax envsubst";

const CONTROLLER: &str = "\
apiVersion: extensions/v1beta1
kind: Deployment
metadata:
  name: dns
  labels: {version: $VERSION}
spec:
  replicas: ${DNS_REPLICAS}
  template:
    spec:
      containers:
      - name: dns
        image: dns:${TAG:-1.10}
        env:
        - {name: PORT, value: ${PORT}}
        - {name: KEPT, value: '$(POD_NAME) $$(POD_NAME) $${PORT} __PILLAR__X__'}
        ports:
        - containerPort: ${PORT}
        command:
        - /bin/sh
        - -c
        - /dns --domain=${DNS_DOMAIN}
          --port=$PORT ${ARGS}
          1>>/var/log/dns.log 2>&1
";

fn with_controller() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old/dns/rc.yaml", CONTROLLER);
    sandbox
        .write("env", "VERSION: 010\nDNS_REPLICAS: 2\nPORT: 53\nDNS_DOMAIN: Not_Valid\nARGS: ''\n");
    sandbox
}

/// The `value` of a ConfigMap that has `template` there.
fn filled(template: &str, settings: &[&str]) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write(
        "old/a.yaml",
        format!("apiVersion: v1\nkind: ConfigMap\ndata:\n  value: {template}\n"),
    );
    sandbox.run_with(RENDER, settings).object()["data"]["value"].clone()
}

#[test]
fn a_template_of_2016_renders_with_no_version_and_the_right_types() {
    let outcome = with_controller().run(&format!("{RENDER} -e env"));
    assert_eq!(outcome.stderr.matches("warning:").count(), 1);
    assert!(outcome.stderr.contains("[removed-api]"));
    let object = outcome.object();
    assert_eq!(object["metadata"]["labels"]["version"], "010");
    assert_eq!(object["spec"]["replicas"], 2);
    let expected = json!({
        "name": "dns",
        "image": "dns:1.10",
        "env": [
            {"name": "PORT", "value": "53"},
            {"name": "KEPT", "value": "$(POD_NAME) $$(POD_NAME) ${PORT} __PILLAR__X__"},
        ],
        "ports": [{"containerPort": 53}],
        "command": ["/bin/sh", "-c", "/dns --domain=Not_Valid --port=53  1>>/var/log/dns.log 2>&1"],
    });
    assert_eq!(object["spec"]["template"]["spec"]["containers"][0], expected);
}

#[test]
fn an_old_version_only_warns() {
    let line = format!("{RENDER} -e env --set KUBERNETES_VERSION=1.3.0");
    with_controller().run(&line).warns(&["no data for Kubernetes 1.3"]);
}

#[test]
fn a_value_is_never_syntax_and_never_expanded_again() {
    let digest = format!("3.6.6-0@sha256:{}", "ab".repeat(32));
    for value in [
        &digest,
        "--url=https://id.example/a?b=1&c=\\1",
        "${ZONE}",
        "*,-ipam",
        "a #b: c",
        "no",
        "3.10",
    ] {
        assert_eq!(filled("${X}", &[&format!("X={value}"), "ZONE=z"]), value);
    }
    assert_eq!(
        filled("$CA_KEY $if$distro", &["ETCD_CA_KEY=a", "CA_KEY=b", "if=c", "distro=d"]),
        "b cd"
    );
    assert_eq!(filled("${SERVICE_CLUSTER_IP_RANGE}", &["PORTAL_NET=10.0.0.0/8"]), "10.0.0.0/8");
    assert_eq!(filled("${X:-\"a b\"}$PORT", &["PORT=1", "port=2"]), "a b1");
    assert_eq!(filled("${DNS_DOMAIN:-a}${X:-b}", &["X="]), "ab");
}

#[test]
fn an_unset_key_is_an_error_and_nothing_is_written() {
    let sandbox = with_controller();
    sandbox.write("old/z.yaml", "a: 1\nb: ${DNS_DOMIAN}\nc: $PORT_X\n");
    let said = ["old/z.yaml:2", "DNS_DOMIAN is not set", "`DNS_DOMAIN`", "old/z.yaml:3", "PORT_X"];
    sandbox.run(&format!("{RENDER} -e env -o out")).fails(&said);
    assert!(!sandbox.path("out").exists());
    let line = format!("{RENDER} -e env --set DNS_REPLICAS=two");
    sandbox.run(&line).fails(&["rc.yaml:7", "expects an integer"]);
}

#[test]
fn shell_syntax_in_a_script_warns_without_showing_the_value() {
    let sandbox = with_controller();
    let line = format!("{RENDER} -e env --allow removed-api");
    assert_eq!(sandbox.run_with(&line, &["ARGS=--a=1 --b=x#y", "VERSION=a;b"]).warns(&[]), "");
    for value in ["a; canary", "$(canary)", "'canary", "canary?b=1&c", "x #canary"] {
        let outcome = sandbox.run_with(&line, &[&format!("ARGS={value}")]);
        assert!(outcome.stdout.contains("canary"));
        assert!(!outcome.warns(&["ARGS holds shell syntax", "rc.yaml:22"]).contains("canary"));
    }
}

#[test]
fn a_plain_file_keeps_its_bytes_and_warns_of_placeholders_for_keys_that_are_set() {
    let sandbox = Sandbox::new();
    let text = "# mine\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: ${NODE_NAME} ${OTHER}\n  b: '{{ NODE_IP }} {{ .Other }}'\n";
    sandbox.write("mine/addons/a/a.yaml", text);
    let outcome = sandbox.run("render -e kube-env -f mine/addons/a/a.yaml");
    assert_eq!(outcome.stdout, format!("---\n# Source: a.yaml\n{text}"));
    let said = outcome.warns(&["a.yaml:6", "--syntax envsubst", "a.yaml:7", "`.tera`"]);
    assert_eq!(said.matches("warning:").count(), 2);
    sandbox
        .run("render -e kube-env -c mine a")
        .warns(&["NODE_NAME is not filled in", "`.envsubst`"]);
}

#[test]
fn a_folder_has_the_file_kinds_of_a_catalog_and_out_keeps_their_names() {
    let sandbox = Sandbox::new();
    let pod = "{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"spec\": {\"priority\": ${N}}}";
    sandbox.write("old/env.yaml", "N: 7\nA_TOKEN: canary\n").write("old/a/pod.json", pod);
    sandbox.write("old/a/pod.patch.yaml", "spec: {hostname: $N}");
    sandbox
        .write("old/b.yaml.tera", "{% include 'p' %}")
        .write("old/partials/p", "b: {{ A_TOKEN }}\n");
    sandbox.write("old/c.service.envsubst", "[Service]\nUser=$N\n");
    sandbox.write("old/off.yaml", "# kubekiln:\n#   when: KUBERNETES_MASTER\na: b\n");
    sandbox.write("old/README.md", "$X").write("old/run.sh", "$X").write("old/out/mine", "kept");
    let line = format!("{RENDER} -e old/env.yaml -o old/out");
    sandbox.run(&line).warns(&["run.sh does not have a manifest's extension", "3 files written"]);
    sandbox.run(&line).warns(&["0 files written, 3 unchanged"]);

    let names: Vec<_> = sandbox.tree("old/out").into_keys().collect();
    assert_eq!(names, ["a/pod.json", "b.yaml", "c.service", "mine"]);
    let pod: Value = serde_json::from_str(&sandbox.read("old/out/a/pod.json")).unwrap();
    assert_eq!(pod["spec"], json!({"priority": 7, "hostname": "7"}));
    assert_eq!(sandbox.read("old/out/b.yaml"), "b: canary\n");
    assert_eq!(
        sandbox.path("old/out/b.yaml").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn out_never_replaces_an_input_or_writes_two_files_at_one_path() {
    let sandbox = with_controller();
    sandbox.run(&format!("{RENDER} -e env -o old")).fails(&["would replace", "rc.yaml"]);
    assert_eq!(sandbox.read("old/dns/rc.yaml"), CONTROLLER);
    sandbox.write("new/dns/rc.yaml", "a: b\n");
    assert_eq!(sandbox.run(&format!("{RENDER} -f new -e env")).objects().len(), 2);
    sandbox
        .run(&format!("{RENDER} -f new -e env -o out"))
        .fails(&["both need the path dns/rc.yaml"]);
    sandbox.write("empty/a.txt", "").run("render -f empty").fails(&["holds no manifest"]);
    sandbox.run("render -f absent").fails(&["cannot read absent"]);
    sandbox.run("render -f - -e -").fails(&["named twice"]);
}

#[test]
fn a_manifest_is_protected_whatever_its_name() {
    let sandbox = Sandbox::new();
    let template = "apiVersion: example.com/v1\nkind: A\nspec: {a: $A, count: $N, text: '$N'}\n";
    let expected = json!({"a": "x, y: z", "count": 3, "text": "3"});
    for name in ["pod", "pod.yaml.in", "-"] {
        let mut command = sandbox.write(name, template).command(KUBEKILN);
        command.args(["render", "-f", name, "--syntax=envsubst", "--set=A=x, y: z", "--set=N=3"]);
        assert_eq!(Outcome::of(&mut command, template).object()["spec"], expected);
    }
}

#[test]
fn in_a_catalog_a_placeholder_has_its_default_and_may_be_given_empty() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/files/a.envsubst", "$DNS_DOMAIN <$RUNTIME_CONFIG>");
    let line = "render a -e kube-env -c mine";
    assert!(sandbox.run_with(line, &["RUNTIME_CONFIG="]).ok().ends_with("cluster.local <>\n"));
    sandbox.run(line).fails(&["RUNTIME_CONFIG is needed here"]);
}

#[test]
fn no_text_upsets_the_placeholder_reader() {
    let sandbox = Sandbox::new();
    let pieces: Vec<_> = "$|$$|${|}|:-|A|_|1|(|)|é|\n|: |'|\"|\\|&a |*a|[|#".split('|').collect();
    let text = proptest::collection::vec(proptest::sample::select(pieces), 0..9);
    check_property(300, text, |pieces| {
        let outcome = sandbox.write("old/a.yaml", pieces.concat()).run_with(RENDER, &["A=x"]);
        assert!(outcome.code == Some(0) || outcome.fails(&["a.yaml:"]).contains("help:"));
    });
}

#[test]
fn a_secret_that_is_set_in_a_loops_else_stays_out_of_messages() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.tera",
        "{% for x in [] %}{% else %}{% set a = MY_PASSWORD %}{% endfor %}{{ a | int }}",
    );
    let said = sandbox.run("render -f a.tera --set MY_PASSWORD=example-word").fails(&["withheld"]);
    assert!(!said.contains("example-word"));
}

#[test]
fn threads_do_not_decide_which_setting_is_refused() {
    let sandbox = Sandbox::new();
    let rule = "{type: integer, refuse: {when: LOW > HIGH, because: crossed, hint: swap}}";
    sandbox.write("mine/manifests/settings/a.yaml", format!("LOW: {rule}\nHIGH: {rule}"));
    for number in 10..70 {
        let text = if number < 40 { "{{ 1 }}" } else { ["{{ LOW }}", "{{ HIGH }}"][number % 2] };
        sandbox.write(&format!("old/{number}.tera"), text);
    }
    for _ in 0..10 {
        let said =
            sandbox.run("render -f old -c mine --set LOW=5 --set HIGH=1").fails(&["for HIGH"]);
        assert!(!said.contains("for LOW"), "{said}");
    }
}
