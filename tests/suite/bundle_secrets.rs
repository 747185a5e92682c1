//! No secret goes into a bundle.

use std::io::Read;
use std::os::unix::fs::MetadataExt;

use crate::common::*;

const BUILD: &str = "bundle build -e kube-env -c mine -o b.tar.gz";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n";

fn unpacked(sandbox: &Sandbox) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(sandbox.path("b.tar.gz")).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    text
}

#[test]
fn no_canary_goes_in_plain_or_encoded() {
    let sandbox = Sandbox::new();
    let config_map = |data: &str| format!("apiVersion: v1\nkind: ConfigMap\ndata: {{a: {data}}}\n");
    sandbox
        .write(
            "mine/addons/a/addon.yaml",
            "when: 'true'\nsettings:\n  PIN: {secret: true}\n  DSN: {derive: 'db:{{ PIN }}'}",
        )
        .write("mine/addons/a/encoded.yaml.tera", config_map("{{ DB_PASSWORD | base64 }}"))
        .write("mine/addons/a/derived.yaml.tera", config_map("{{ DSN }}"))
        .write(
            "mine/addons/a/unnamed.yaml.tera",
            format!("{SECRET}stringData: {{a: {{{{ LOGIN }}}}}}"),
        )
        .write("mine/addons/a/later.yaml.tera", config_map("{{ NOT_GIVEN_TOKEN }}"))
        .write("mine/addons/a/kube-env", "CA_KEY: canary-stray")
        .write(
            "mine/manifests/etcd.patch.yaml.tera",
            "metadata: {annotations: {a: {{ API_TOKEN | upper }}}}",
        );
    let keys = base64(ENCRYPTION_CONFIG);
    let settings = [
        "DB_PASSWORD=canary-db",
        "PIN=canary-pin",
        "LOGIN=canary-login",
        "API_TOKEN=canary-api",
        "CA_KEY=canary-ca",
        &format!("ENCRYPTION_PROVIDER_CONFIG={keys}"),
    ];
    sandbox.run_with(&format!("{BUILD} --no-check"), &settings).warns(&[
        "a/encoded, as it reads the secret DB_PASSWORD",
        "a/derived",
        "a/unnamed",
        "a/later",
        "manifests/etcd,",
    ]);
    let text = unpacked(&sandbox);
    assert!(text.contains("rendered/manifests/kube-apiserver.yaml"));
    for canary in ["canary", "CANARY", &base64("canary"), &keys] {
        assert!(!text.contains(canary), "{canary}");
    }
}

#[test]
fn a_secret_written_into_a_catalog_needs_a_flag_in_any_branch_and_for_any_distro() {
    let key = format!("-----BEGIN EC PRIVATE KEY-----\ncanary{}\n", "A".repeat(40));
    let cases: [&[(&str, &str)]; 10] = [
        &[("manifests/files/a.tera", "{{ DB_PASSWORD | default(value='canary') }}")],
        &[("addons/a/s.yaml.envsubst", &format!("{SECRET}data: {{a: '${{LOGIN:-canary}}'}}"))],
        &[(
            "addons/a/s.yaml.tera",
            &format!("{SECRET}stringData: {{a: 'pw=canary host={{{{ DNS_DOMAIN }}}}'}}"),
        )],
        &[("addons/a/s.yaml", &format!("{SECRET}stringData: {{a: canary}}"))],
        &[(
            "addons/a/s.json",
            r#"{"kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", "data": {"a": "canary"}}]}"#,
        )],
        &[(
            "addons/a/s.yaml.tera",
            &format!(
                "{SECRET}data:\n{{% if false %}}\n  a: {{{{ 'canary' | base64 }}}}\n{{% endif %}}"
            ),
        )],
        &[("addons/a/s.yaml", SECRET), ("distros/cos/addons/a/s.patch.yaml", "data: {a: canary}")],
        &[("manifests/files/tls.key", &key)],
        &[("addons/a/addon.yaml", "settings: {ADMIN_PASSWORD: {default: canary}}")],
        &[("manifests/settings/s.yaml", "PIN: {secret: true, derive: canary}")],
    ];
    for files in cases {
        let sandbox = Sandbox::new();
        sandbox.write("on/addons/a/addon.yaml", "when: true");
        files.iter().for_each(|(path, text)| _ = sandbox.write(&format!("mine/{path}"), text));
        let build = format!("{BUILD} -c on --no-check");
        let refusal =
            sandbox.run(&build).fails(&[files.last().unwrap().0, "--include-literal-secrets"]);
        assert!(!refusal.contains("canary") && !sandbox.path("b.tar.gz").exists());
        sandbox.run("bundle build -c mine -e kube-env --addon coredns -o other.tar.gz").ok();
        sandbox.run(&format!("{build} --include-literal-secrets")).ok();
        assert!(unpacked(&sandbox).contains("canary"));
        sandbox.run("bundle extract b.tar.gz -o out").ok();
        assert_eq!(sandbox.path("out/bundle.json").metadata().unwrap().mode() & 0o077, 0);
    }
}

#[test]
fn a_secret_with_no_data_or_a_mention_of_one_needs_no_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/addons/a/s.yaml", format!("{SECRET}data: {{a: ''}}\n---\napiVersion: a.test/v1\nkind: A\nspec: {{ref: {{kind: Secret}}, data: {{a: b}}}}"));
    sandbox.run(BUILD).ok();
}
