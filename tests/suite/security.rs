//! The defaults that keep a new cluster's secrets, files and join token safe.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use crate::common::node::*;
use crate::common::*;

const KEYS: &str = "etc/kubernetes/encryption/config.yaml";

/// The name and the secret of each key on a master, in order.
fn keys(sandbox: &Sandbox, root: &str) -> Vec<(String, String)> {
    let config = documents(&sandbox.read(&format!("{root}/{KEYS}"))).remove(0);
    let providers = items(&config["resources"][0]["providers"]).iter();
    let text = |it: &serde_json::Value| it.as_str().unwrap().to_owned();
    let keys = providers.flat_map(|it| items(&it["secretbox"]["keys"]));
    keys.map(|it| (text(&it["name"]), text(&it["secret"]))).collect()
}

#[test]
fn each_cluster_has_its_own_key_and_no_bundle_holds_it_or_the_token() {
    let [sandbox, other] = [(); 2].map(|()| Sandbox::with_cluster());
    sandbox.boot("").ok();
    other.boot("").ok();
    assert_ne!(keys(&sandbox, "root"), keys(&other, "root"));

    sandbox.run("bundle build -e cluster/kube-env -e cluster/kube-master-certs -o b.tar.gz").ok();
    let packed = Outcome::of(sandbox.command("gzip").args(["-dc", "b.tar.gz"]), "").ok();
    assert!(packed.contains("--encryption-provider-config=/etc"));
    let value = |key| sandbox.value("cluster/kube-master-certs", key);
    let token = value("BOOTSTRAP_TOKEN").split_off(7);
    let key = keys(&sandbox, "root").remove(0).1;
    for secret in [base64(&token), token, key, value("ENCRYPTION_PROVIDER_CONFIG")] {
        assert!(!packed.contains(&secret));
    }
}

#[test]
fn through_a_rotation_each_of_three_masters_can_read_what_the_others_write() {
    let sandbox = Sandbox::new();
    sandbox.run_with(INIT, &["MASTERS=m0=192.0.2.10,m1=192.0.2.11,m2=192.0.2.12"]).ok();
    let masters = ["m0", "m1", "m2"];
    let inputs = "-d flatcar -e cluster/kube-env -e cluster/kube-master-certs";
    for name in masters {
        sandbox.run(&format!("boot --root {name} {inputs} --set NODE_NAME={name}")).ok();
    }
    let boot = |name: &str, more: &str| sandbox.run(&format!("boot --root {name} --again {more}"));
    for (providers, allow) in [
        (&["key1", "key2", "identity"][..], ""),
        (&["key2", "key1", "identity"], ""),
        (&["key2", "identity"], "--allow encryption-keys"),
    ] {
        sandbox.order_providers(providers);
        for name in masters {
            if !allow.is_empty() {
                boot(name, "").fails(&["key key1 of secrets would be gone"]);
            }
            boot(name, allow).warns(&["restart these pods: kube-apiserver\n"]);
            let all = masters.map(|it| keys(&sandbox, it));
            assert!(all.iter().all(|writer| all.iter().all(|reader| reader.contains(&writer[0]))));
        }
    }
    assert_eq!(keys(&sandbox, "m2")[0].0, "key2");
}

#[test]
fn an_older_cluster_turns_encryption_on_in_two_boots() {
    let sandbox = Sandbox::with_cluster();
    let certs = sandbox.read("cluster/kube-master-certs");
    sandbox.without_encryption().boot("").ok();
    sandbox.write("cluster/kube-master-certs", certs);
    for providers in [["identity", "key1"], ["key1", "identity"]] {
        sandbox.order_providers(&providers);
        sandbox.boot("").warns(&["restart these pods: kube-apiserver\n"]);
    }
}

#[test]
fn init_adds_the_secret_files_to_a_gitignore() {
    for (old, new) in [
        (None, "/kube-master-certs\n/kube-node-certs\n"),
        (Some("*.tar.gz"), "*.tar.gz\n/kube-master-certs\n/kube-node-certs\n"),
        (Some("kube-node-certs\r\n"), "kube-node-certs\r\n/kube-master-certs\n"),
    ] {
        let sandbox = Sandbox::new();
        old.map(|text| sandbox.write("cluster/.gitignore", text));
        sandbox.run(INIT).ok();
        assert_eq!(sandbox.read("cluster/.gitignore"), new);
    }
    let sandbox = Sandbox::new();
    sandbox.write("cluster/.gitignore/a", "").run(INIT).fails(&[".gitignore"]);
    assert_eq!(sandbox.tree("cluster").len(), 1);
}

#[test]
fn a_private_pod_is_masked_only_while_it_holds_a_secret() {
    let sandbox = Sandbox::with_cluster();
    let patch = "spec: {containers: [{name: etcd, env: [{name: A, value: {{ A_TOKEN }}}]}]}";
    sandbox.write("mine/manifests/etcd.patch.yaml.tera", patch);
    let preview = || sandbox.boot("--dry-run --set ETCD_QUOTA_BACKEND_BYTES=5000000000").ok();
    sandbox.boot("").ok();
    assert!(preview().contains("4294967296"));
    sandbox.boot("-c mine --set A_TOKEN=canary-canary").ok();
    assert!(!preview().contains("canary"));
    sandbox.run("boot --root root --rollback").ok();
    assert!(preview().contains("4294967296"));
}

#[test]
fn the_default_key_does_not_mask_the_word_secrets() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    sandbox
        .boot("--set ETCD_SERVERS_OVERRIDES=/secrets#https://192.0.2.20:2379")
        .fails(&["to `/secrets#192.0.2.20:2379`"]);
}

#[test]
fn what_a_pod_of_another_user_needs_stays_readable() {
    let sandbox = Sandbox::with_cluster();
    let data = "root/var/lib/etcd";
    sandbox.write(&format!("{data}/member/wal/a"), "");
    for (before, after) in [(0o755, 0o700), (0o770, 0o770)] {
        set_permissions(sandbox.path(data), Permissions::from_mode(before)).unwrap();
        sandbox.boot("--set ETCD_RUNASGROUP=2006").ok();
        assert_eq!(sandbox.mode(data), after);
    }
    assert_eq!(sandbox.mode("root/etc/kubernetes/audit/policy.yaml"), 0o644);
}

#[test]
fn the_refusal_of_an_etcd_upgrade_names_the_patch_release_that_comes_first() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("--set ETCD_VERSION=3.5.24").ok();
    let named = |version: &str| {
        let said = sandbox.boot(&format!("--set ETCD_VERSION={version}")).fails(&["[etcd-minor]"]);
        ["3.5.32 or later before 3.6", "3.6.11 or later before 3.7"].map(|it| said.contains(it))
    };
    assert_eq!(["3.4.16", "3.6.5", "3.7.0"].map(named), [[false; 2], [true, false], [true; 2]]);
    sandbox.boot("--allow etcd-minor").ok();
    assert_eq!(["3.5.32", "3.7.0"].map(named), [[false; 2], [false, true]]);
}

#[test]
fn a_token_that_cannot_be_made_or_cannot_expire_is_reported() {
    let sandbox = Sandbox::with_cluster();
    sandbox.run(WORKER).ok();
    sandbox.run("token --root root").fails(&["is not a master"]);
    sandbox.run("token --root root --ttl 1d").fails(&["expected a duration"]);
    let check = "check --strict -e cluster/kube-env -e cluster/kube-master-certs -e address --set NODE_NAME=a";
    sandbox.run_with(check, &["BOOTSTRAP_TOKEN_TTL=soon"]).reports(1, &["not a duration"]);
    let manager = "ENABLE_ADDON_MANAGER=true";
    sandbox.run_with(check, &[manager]).reports(1, &["the join token will not expire"]);
    sandbox.run_with(check, &[manager, "BOOTSTRAP_TOKEN_TTL=0"]).ok();
}

#[test]
fn a_typo_in_the_encryption_config_does_not_print_its_key() {
    let (sandbox, key) = (Sandbox::with_cluster(), base64("canary-canary-canary-canary-1234"));
    sandbox.boot("").ok();
    for entry in [
        "{name: key1, secret KEY}",
        "{name: key1, KEY}",
        "{name: KEY}",
        "{name: KEY, secret: key1}",
        "{name: key1, secret: [KEY]}",
        "KEY",
    ] {
        let config = format!(
            "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\nresources:\n\
             - {{resources: [secrets], providers: [{{secretbox: {{keys: [{entry}]}}}}, {{identity: {{}}}}]}}"
        );
        let config = base64(&config.replace("KEY", &key));
        sandbox.write("typo", format!("ENCRYPTION_PROVIDER_CONFIG: {config}"));
        for command in
            [format!("{MASTER} -e typo"), "check -e kube-env -e typo --format sarif".into()]
        {
            let outcome = sandbox.run(&command);
            let said = format!("{}{}", outcome.stdout, outcome.stderr);
            assert!(outcome.code != Some(0) && !said.contains(&key[..20]), "{entry}: {said}");
        }
    }
}
