//! What counts as secret, and that every command treats it so. `canary.rs` searches for leaks at large.

use crate::common::node::INIT;
use crate::common::*;

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nMIGHAgEAcanary\n-----END PRIVATE KEY-----\n";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: shop}\n";
const BUILD: &str = "bundle build -e kube-env -c mine -o b.tar.gz";

fn is_secret(sandbox: &Sandbox, arguments: &str, key: &str) -> bool {
    let rows = sandbox.run(&format!("list settings -e kube-env {arguments} --format json")).json();
    let row = named(items(&rows), key);
    assert_eq!(row["secret"] == true, row["value"] == "(secret)", "{row}");
    row["secret"] == true
}

#[test]
fn a_setting_is_secret_by_its_name_or_content_for_every_command() {
    let names =
        ["PGPASSWORD", "DB_PASS", "APIKEY", "dbPassword", "DB_PASSWORD_B64", "SECRET_KEY_BASE"];
    let by_content = [("TLS_PEM", KEY), ("DATABASE_URL", "postgres://a:canary@db/a")];
    for (key, value) in names.map(|key| (key, "canary")).into_iter().chain(by_content) {
        let (sandbox, setting) = (Sandbox::new(), format!("{key}={value}"));
        sandbox.write("more", serde_json::json!({key: value}).to_string());
        assert!(is_secret(&sandbox, "-e more", key), "{key}");
        sandbox.run_with(INIT, &[&setting]).ok();
        assert!(!sandbox.read("cluster/kube-env").contains("canary"), "{key}");
        assert_eq!(sandbox.value("cluster/kube-master-certs", key), value);
        sandbox.write(
            "mine/manifests/etcd.patch.yaml.tera",
            format!("metadata: {{annotations: {{a: {{{{ {key} }}}} }}}}"),
        );
        sandbox
            .run(&format!("{BUILD} -e more"))
            .warns(&[&format!("manifests/etcd, as it reads the secret {key}")]);
        sandbox.run("render -e kube-env -e more -c mine -o out").ok();
        assert_eq!(sandbox.mode("out/etc/kubernetes/manifests/etcd.yaml"), 0o600);
    }
}

#[test]
fn a_setting_that_flows_into_a_secret_is_secret_unless_it_is_public_anyway() {
    let sandbox = Sandbox::new();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: {{ APP }} }\n{% set a = VIA_VARIABLE %}\nstringData:\n  \
        a: {{ a }}\n  b: {{ DERIVED }}\n  c: {{ APP }}{{ DNS_DOMAIN }}{{ PORT }}{{ HARMLESS }}\n  \
        {% if SWITCH %}d: {{ IN_BRANCH }}{% endif %}\n  {% include \"more\" %}\n";
    sandbox
        .write("mine/addons/a/s.yaml.tera", secret)
        .write("mine/addons/a/partials/more", "e: {{ IN_PARTIAL }}\n")
        .write("mine/addons/a/s.patch.yaml.envsubst", "data: {f: '${IN_PATCH}'}")
        .write("mine/addons/a/addon.yaml", "settings: {DERIVED: {derive: '{{ SOURCE }}'}, PORT: {type: port}, HARMLESS: {secret: false}}");
    let secrets = ["VIA_VARIABLE", "DERIVED", "SOURCE", "IN_BRANCH", "IN_PARTIAL", "IN_PATCH"];
    let public = ["APP", "DNS_DOMAIN", "PORT", "HARMLESS", "SWITCH"];
    let given = secrets.iter().chain(&public).filter(|key| **key != "DNS_DOMAIN");
    sandbox.write("more", String::from_iter(given.map(|key| format!("{key}: 80\n"))));
    for key in secrets.iter().chain(&public) {
        assert_eq!(is_secret(&sandbox, "-e more -c mine", key), secrets.contains(key), "{key}");
    }
}

#[test]
fn the_built_in_catalog_declares_each_setting_that_flows_into_a_secret() {
    let sandbox = Sandbox::new();
    sandbox.run("bundle build -e kube-env -o b.tar.gz").ok();
    // A bundle's templates are searched for such flows, and the built-in ones are not.
    let secrets = |inputs: &str| {
        let rows = sandbox.run(&format!("list settings {inputs} --format json")).json();
        Vec::from_iter(
            items(&rows).iter().filter(|it| it["secret"] == true).map(|it| it["name"].clone()),
        )
    };
    assert_eq!(secrets("-b b.tar.gz"), secrets(""));
}

#[test]
fn a_node_file_that_is_a_secret_is_private_masked_and_not_packed() {
    let login = |field: &str| {
        format!("apiVersion: v1\nkind: Config\nusers:\n- name: a\n  user:\n    {field}: canary\n")
    };
    let encryption = ENCRYPTION_CONFIG.replace("secret: Y2Fu", "secret: canary");
    for (name, text) in [
        ("tls.key", KEY.to_owned()),
        ("webhook.conf", login("token")),
        ("webhook.yaml", login("client-key-data")),
        ("keys.yaml", encryption),
        ("tokens.csv", "# kubekiln:\n#   mode: 0600\ncanary,admin,1\n".into()),
        ("known_tokens.csv", "canary,admin,1\n".into()),
        ("cloud.conf", "[Global]\npassword=canary\n".into()),
        ("hosts.toml", "authorization = \"Basic canary\"\n".into()),
        ("proxy.conf", "Environment=HTTPS_PROXY=http://a:canary@proxy:3128\n".into()),
        ("exec.conf", "env:\n- name: AWS_SECRET_ACCESS_KEY\n  value: canary\n".into()),
        ("licence", "# kubekiln:\n#   secret: true\ncanary\n".into()),
    ] {
        let sandbox = Sandbox::new();
        let path = format!("manifests/files/{name}");
        sandbox.write(&format!("mine/{path}"), &text);
        sandbox.write(&format!("mine/distros/cos/{path}"), text.replace("canary", "canary2"));
        sandbox.run("render -e kube-env -c mine -o out").ok();
        assert_eq!(sandbox.mode(&format!("out/etc/kubernetes/{name}")), 0o600, "{name}");
        sandbox.run(BUILD).fails(&[&path, "--include-literal-secrets"]);
        for view in ["", "--templates"] {
            let diff = |flags: &str| {
                sandbox.run(&format!("diff generic cos -e kube-env -c mine {view} {flags}")).stdout
            };
            assert!(
                diff("").contains(name.trim_end_matches(".yaml")) && !diff("").contains("canary"),
                "{}",
                diff("")
            );
            assert!(diff("--show-secrets").contains("canary2"));
        }
    }
}

#[test]
fn a_header_can_say_that_a_private_file_is_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/manifests/files/job",
        "# kubekiln:\n#   mode: 0700\n#   secret: false\ntrue\n",
    );
    sandbox.write(
        "mine/manifests/files/login.tera",
        "# kubekiln:\n#   mode: 0600\nuser:{{ A_TOKEN }}\n",
    );
    sandbox.run(BUILD).ok();
}

#[test]
fn masking_hides_a_secrets_values_and_their_copies_but_no_name() {
    let sandbox = Sandbox::new();
    let secret = |password: &str| {
        let copy = serde_json::json!({"kind": "Secret", "stringData": {"password": password}});
        let annotation = format!("kubectl.kubernetes.io/last-applied-configuration: '{copy}'");
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: shop, annotations: {{{annotation}}}}}\nstringData: {{password: {password}}}\n"
        )
    };
    for (side, password) in [("old", "canary1"), ("new", "canary2")] {
        sandbox.write(&format!("{side}/addons/a/addon.yaml"), "when: true");
        sandbox.write(&format!("{side}/addons/a/s.yaml"), secret(password));
    }
    for format in ["text", "json", "markdown", "html"] {
        let said =
            sandbox.run(&format!("diff --from old --to new -e kube-env --format {format}")).stdout;
        assert!(
            said.contains("Secret shop")
                && said.contains("last-applied")
                && !said.contains("canary"),
            "{said}"
        );
    }
    // From a private file on a node, and with the public half of a token in the name.
    sandbox.run("render -e kube-env -c old -o out").ok();
    let said = sandbox
        .run("diff --from out --to kube-env --set BOOTSTRAP_TOKEN=abcdef.canary0123456789")
        .stdout;
    assert!(
        said.contains("Secret shop") && said.contains("Secret bootstrap-token-abcdef"),
        "{said}"
    );
    assert!(!said.contains("canary"), "{said}");
}

#[test]
fn a_secret_in_the_wrong_place_is_not_quoted() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/settings/a.yaml", "PIN: {secret: true}");
    for (first, second) in [
        ("NUM_NODES=3", "DB_PASSWORD=canary"),
        ("NUM_NODES='3'", "PIN='canary'"),
        ("DNS_DOMAIN=a.b", "dbPassword=canary"),
        ("export KUBELET_PORT=1", "CA_KEY=canary=="),
        ("NUM_NODES: 3", "DB_PASSWORD: canary"),
        ("NUM_NODES: |\n  3", "PIN: canary"),
    ] {
        sandbox.write("joined", format!("{first}{second}\n"));
        for command in ["render", "check", "list settings"] {
            let outcome = sandbox.run(&format!("{command} -e kube-env -e joined -c mine"));
            assert!(format!("{outcome:?}").contains("joined:1"), "{outcome:?}");
            assert!(!format!("{outcome:?}").contains("canary"), "{outcome:?}");
        }
    }
    for command in ["render", "check", "boot", "init a", "bundle build -o a", "diff"] {
        for words in [
            "--set PIN canary",
            "--set DB_PASSWORD= canary",
            "--set DB_PASSWORD=two canary",
            "--set DB_PASSWORD:canary=",
            "-e DB_PASSWORD=canary",
            "DB_PASSWORD=canary",
        ] {
            let said = sandbox.run(&format!("{command} {words}")).fails(&[]);
            assert!(!said.contains("canary"), "{command} {words}: {said}");
        }
    }
}

#[test]
fn a_secret_that_is_only_configuration_is_allowed_by_its_name() {
    let sandbox = Sandbox::new();
    let other = SECRET.replace("shop", "other");
    sandbox
        .write(
            "mine/addons/a/s.yaml",
            format!("{SECRET}stringData: {{a: b}}\n---\n{other}stringData: {{a: b}}"),
        )
        .write("mine/addons/a/addon.yaml", "when: true\nnot_secrets: [shop]");
    let refusal =
        sandbox.run(BUILD).fails(&["add `other` to `not_secrets` in addons/a/addon.yaml"]);
    assert!(!refusal.contains("`shop`"));

    sandbox
        .write("mine/addons/a/addon.yaml", "when: true\nnot_secrets: [shop, default/other, shops]");
    sandbox.run(BUILD).warns(&["has no Secret `shops`"]);
    sandbox.run("bundle extract b.tar.gz -o out").ok();
    assert!(sandbox.read("out/rendered/addons/a/30-s.yaml").contains("name: other"));
    assert_eq!(sandbox.mode("b.tar.gz"), 0o644);

    sandbox.write("mine/addons/a/s.yaml", format!("{SECRET}data: {{a: {}}}", base64(KEY)));
    sandbox.run(BUILD).fails(&["holds a private key"]);
}

#[test]
fn an_addon_that_is_off_and_holds_a_secret_is_left_out_of_the_bundle() {
    let sandbox = Sandbox::new();
    for addon in ["shop", "metrics-server"] {
        sandbox.write(
            &format!("mine/addons/{addon}/s.yaml"),
            format!("{SECRET}stringData: {{a: canary}}"),
        );
    }
    sandbox
        .run(&format!("{BUILD} --strict"))
        .warns(&["left out of the bundle: the addon shop, as it is off"]);
    sandbox.run("bundle extract b.tar.gz -o out").ok();
    assert!(
        sandbox
            .tree("out")
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains("canary"))
    );
    assert!(sandbox.run("bundle inspect b.tar.gz").ok().contains("the addon shop"));

    let render =
        |arguments: &str| sandbox.run(&format!("render -e kube-env -b b.tar.gz {arguments}"));
    render("").ok();
    render("--set ADDONS=shop").fails(&["the addon shop is on", "its bundle lacks it"]);
    render("--set ENABLE_METRICS_SERVER=true").fails(&["the addon metrics-server is on"]);
    assert!(render("--set ADDONS=shop -c mine").ok().contains("canary"));
    sandbox
        .run(&format!("{BUILD} --set ADDONS=shop"))
        .fails(&["addons/shop/s.yaml holds a Secret"]);
}

#[test]
fn a_password_in_an_object_is_private_masked_and_not_packed() {
    for field in [
        "args: [--password=canary]",
        "args: [--password, canary]",
        "env: [{name: DATABASE_URL, value: 'postgres://a:canary@db/x'}]",
        "httpHeaders: [{name: Authorization, value: Bearer canary}]",
        "password: canary",
    ] {
        let sandbox = Sandbox::new();
        let object = format!(
            "{{apiVersion: example.com/v1, kind: Shop, metadata: {{name: a}}, spec: {{{field}}}}}"
        );
        sandbox
            .write("mine/addons/a/shop.yaml", object)
            .write("mine/addons/a/addon.yaml", "when: true");
        sandbox.write("empty/addons/README.md", "");
        let diff = sandbox.run("diff -e kube-env -d debian --from empty --to mine").stdout;
        assert!(diff.contains("Shop") && !diff.contains("canary"), "{diff}");
        sandbox.run(BUILD).fails(&["shop.yaml", "password", "not_secrets"]);
        sandbox.write("mine/addons/a/addon.yaml", "{when: true, not_secrets: [a]}").run(BUILD).ok();
    }
}

#[test]
fn a_setting_that_stands_where_a_password_belongs_is_secret() {
    for (path, text) in [
        ("files/w.conf.tera", "users:\n- user:\n    token: {{ FOO }}\n"),
        ("files/w.tera", "# kubekiln:\n#   secret: true\n{{ FOO }}\n"),
        (
            "etcd.patch.yaml.tera",
            "spec:\n  containers:\n  - name: etcd\n    env:\n    - name: DB_PASSWORD\n      value: {{ FOO }}\n",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("mine/manifests/{path}"), text);
        assert!(is_secret(&sandbox, "-c mine --set FOO=canary", "FOO"), "{path}");
        sandbox.run_with(BUILD, &["FOO=canary"]).warns(&["as it reads the secret FOO"]);
    }
}
