//! The steps from one boot to the next that would lose data or lock clients out, and those that do not.

use std::os::unix::fs::symlink;

use crate::common::node::*;
use crate::common::steps::*;
use crate::common::*;

const UNITS: &str = "SERVICE_MANAGER: systemd\n";
const OLD_ISSUER: &str = "https://kubernetes.io/kubernetes";

fn api_server(flags: &str) -> String {
    format!("APISERVER_EXTRA_ARGS: {flags}\n")
}

/// Boots `start`, and then tries each step as a rule, further settings, and parts of the refusal.
fn assert_refused(start: &str, steps: &[(&str, &str, &[&str])]) -> Sandbox {
    let sandbox = Sandbox::with_cluster();
    sandbox.without_encryption().boot_with(start, "").ok();
    for (rule, step, parts) in steps {
        sandbox.refuses(|| sandbox.boot_with(step, "--no-check"), rule, parts);
    }
    sandbox
}

fn assert_pass(steps: &[&str]) {
    let sandbox = Sandbox::with_cluster();
    sandbox.without_encryption();
    steps.iter().for_each(|step| _ = sandbox.boot_with(step, "").ok());
}

#[test]
fn no_encryption_key_or_provider_is_lost() {
    let rule = "encryption-keys";
    let sandbox = assert_refused(
        &encryption("one,identity"),
        &[
            (rule, "", &["`secrets: aescbc key one, identity` to none", "could no longer read"]),
            (rule, &encryption("two,identity"), &["key one of secrets would be gone"]),
            (rule, &encryption("two:one,identity"), &["key one of secrets would be gone"]),
            (rule, &encryption("one"), &["need the provider `identity`"]),
            (
                rule,
                &(encryption("one,identity") + &api_server("--encryption-provider-config-")),
                &[],
            ),
            (
                rule,
                &(encryption("one,identity")
                    + &api_server("--encryption_provider_config=/etc/kubernetes/encryption/typo")),
                &[],
            ),
        ],
    );
    // Every reboot reads the kube-env again.
    let again = |allow: &str| sandbox.run(&format!("boot --root root --again {allow}"));
    sandbox.write("step", encryption("one:other,identity"));
    let said = sandbox.refuses(|| again(""), rule, &["would get another secret"]);
    assert!(!said.contains(&key_secret("one")) && !said.contains(&key_secret("other")));
    again("--allow encryption-keys").ok();
    sandbox.write("step", "");
    sandbox.refuses(|| again(""), rule, &[]);
}

#[test]
fn encryption_starts_only_if_what_is_stored_stays_readable() {
    assert_refused("", &[("encryption-keys", &encryption("one"), &["provider `identity`"])]);
    let steps = ["one,identity", "one,two,identity", "two,identity,one"].map(encryption);
    assert_pass(&["", &steps[0], &steps[1], &steps[2]]);
}

#[test]
fn etcds_data_stays_where_it_is_on_the_host() {
    for manager in ["", UNITS] {
        let sandbox = Sandbox::with_cluster();
        let patched = |patch: &str| {
            sandbox.write("mine/manifests/etcd.patch.yaml", patch).boot_with(manager, "-c mine")
        };
        patched(ON_MNT).ok();
        sandbox.write("root/mnt/etcd/own.yaml", "data-dir: /var/lib/etcd/new");
        sandbox.refuses(
            || sandbox.boot_with(manager, ""),
            "etcd-data",
            &["`/mnt/etcd` to `/var/lib/etcd`"],
        );
        let mounted = |mounts: &str, volume: &str| {
            format!(
                "spec: {{containers: [{{name: etcd, {mounts}}}], volumes: [{{name: data, hostPath: {{path: {volume}}}}}, {{name: b, hostPath: {{path: /b}}}}]}}"
            )
        };
        for (mounts, volume) in [
            ("volumeMounts: [{mountPath: /var/lib/etcd, subPath: new}]", "/mnt/etcd"),
            ("volumeMounts: [{mountPath: /var/lib/etcd/member, name: b}]", "/mnt/etcd"),
            ("env: [{name: D, value: new}], command: [--data-dir=/var/lib/etcd/$(D)]", "/mnt/etcd"),
            (
                "env: [{name: D, value: a}], volumeMounts: [{mountPath: /var/lib/etcd, subPathExpr: $(D)}]",
                "/mnt/etcd",
            ),
            ("env: [{name: ETCD_CONFIG_FILE, value: /var/lib/etcd/own.yaml}]", "/mnt/etcd"),
            ("command: [--wal-dir=/var/lib/etcd/wal]", "/mnt/etcd"),
            (
                "command: [--data-dir-], env: [{name: ETCD_DATA_DIR, value: /var/lib/etcd/b}]",
                "/mnt/etcd",
            ),
        ] {
            sandbox.refuses(|| patched(&mounted(mounts, volume)), "etcd-data", &[]);
        }
        // Other ways to the same folder.
        symlink("mnt", sandbox.path("root/link")).unwrap();
        for (mounts, volume) in [
            ("command: [--data-dir=/var/lib/etcd/etcd/]", "/mnt"),
            ("volumeMounts: [{mountPath: /var/lib/etcd/backups, name: b}]", "/link/etcd"),
            (
                "command: [--data-dir-], env: [{name: ETCD_DATA_DIR, value: /var/lib/etcd}]",
                "/mnt/etcd",
            ),
        ] {
            patched(&mounted(mounts, volume)).ok();
        }
    }
}

#[test]
fn a_flag_counts_in_every_spelling_as_a_pod_and_as_a_unit() {
    for (old, new) in [("", ""), (UNITS, UNITS), ("", UNITS), (UNITS, "")] {
        let step = |line: &str| format!("{new}{line}");
        assert_refused(
            old,
            &[
                (
                    "etcd-data",
                    &step("ETCD_EXTRA_ARGS: -data-dir=/var/lib/etcd/new"),
                    &["/var/lib/etcd/new"],
                ),
                ("etcd-data", &step("ETCD_EXTRA_ARGS: --data-dir /var/lib/etcd/new"), &[]),
                (
                    "service-range",
                    &step(&api_server("--service_cluster_ip_range=10.96.0.0/16")),
                    &[],
                ),
                (
                    "etcd-prefix",
                    &step(&api_server("--etcd_prefix /other")),
                    &["`/registry` to `/other`"],
                ),
                ("etcd-prefix", &step(&api_server("--etcd-prefix=")), &["`/registry` to `/`"]),
                ("skipped-minor", &step("KUBERNETES_VERSION: 1.36.1"), &["`1.34.3` to `1.36.1`"]),
            ],
        )
        .boot_with(&step(&api_server("--etcd-prefix=registry/")), "")
        .ok();
    }
}

#[test]
fn the_api_server_keeps_its_store() {
    let (rule, external) =
        ("etcd-servers", "ETCD_SERVERS: https://192.0.2.20:2379,https://192.0.2.21:2379");
    assert_refused(
        external,
        &[
            (rule, "", &["192.0.2.20:2379", "(local) etcd"]),
            (rule, "ETCD_SERVERS: https://192.0.2.20:2479", &[]),
        ],
    );
    assert_refused(
        "",
        &[
            (rule, external, &["without the cluster's objects"]),
            // The flag stays the same, but nothing would serve that address.
            (rule, "ETCD_SERVERS: https://127.0.0.1:2379", &[]),
            (
                rule,
                &format!(
                    "ENABLE_ETCD_EVENTS: true\n{}",
                    api_server("--etcd-servers=https://127.0.0.1:4002")
                ),
                &["etcd-events"],
            ),
            (
                rule,
                "ETCD_SERVERS_OVERRIDES: /secrets#https://192.0.2.20:2379",
                &["/secrets#192.0.2.20:2379"],
            ),
        ],
    );
    assert_pass(&[external, "ETCD_SERVERS: https://192.0.2.22:2379,https://192.0.2.21:2379/"]);
    assert_pass(&[
        "",
        "ENABLE_ETCD_EVENTS: true",
        &api_server("--etcd-servers=https://localhost:2379"),
    ]);
}

#[test]
fn existing_tokens_stay_valid() {
    let rule = "token-issuer";
    let other_key =
        "--service-account-key-file- --service-account-key-file=/etc/kubernetes/pki/ca.crt";
    assert_refused(
        "",
        &[
            (rule, "INSTANCE_PREFIX: prod", &[OLD_ISSUER, "https://kubernetes.io/prod", "401"]),
            (rule, "CLUSTER_NAME: prod", &[]),
            (rule, &api_server("--api-audiences=other"), &["audience"]),
            ("token-keys", &api_server(other_key), &[]),
        ],
    );
    let both = format!(
        "INSTANCE_PREFIX: prod\n{}",
        api_server(&format!("--service-account-issuer={OLD_ISSUER}"))
    );
    assert_pass(&["", &api_server("--service-account-key-file=/etc/kubernetes/pki/sa.key"), &both]);
    assert_refused(&both, &[(rule, "INSTANCE_PREFIX: prod", &[])]);
}

#[test]
fn address_ranges_may_only_grow_and_the_domain_stays() {
    let start = "SERVICE_CLUSTER_IP_RANGE: 10.97.0.0/16\n";
    let step = |line: &str| format!("{start}{line}");
    assert_refused(
        start,
        &[
            (
                "pod-range",
                &step("CLUSTER_IP_RANGE: 10.32.0.0/16"),
                &["`10.244.0.0/16` to `10.32.0.0/16`"],
            ),
            ("pod-range", &step("CLUSTER_IP_RANGE: 10.244.0.0/17"), &[]),
            // It holds the old range, but the API server's own Service would move.
            (
                "service-range",
                "SERVICE_CLUSTER_IP_RANGE: 10.96.0.0/12",
                &["starts at the same address"],
            ),
            ("dns-domain", &step("DNS_DOMAIN: site.test"), &["`cluster.local` to `site.test`"]),
            ("dns-domain", &step("KUBELET_ARGS: --cluster-domain=site.test"), &[]),
        ],
    );
    assert_pass(&[
        "SERVICE_CLUSTER_IP_RANGE: 10.96.0.0/16",
        "CLUSTER_IP_RANGE: 10.240.0.0/12\nCONTAINER_RUNTIME: clear-containers",
        "SERVICE_CLUSTER_IP_RANGE: 10.96.0.0/12,fd00:96::/112\nCLUSTER_IP_RANGE: 10.240.0.0/12,fd00:244::/56",
    ]);
}

#[test]
fn a_worker_is_guarded_too() {
    let sandbox = Sandbox::with_cluster();
    let worker =
        |settings: &str| sandbox.run(&format!("{WORKER} --set KUBE_PROXY_DISABLE=true {settings}"));
    worker("").ok();
    sandbox.refuses(|| worker("--set KUBERNETES_VERSION=1.36.1"), "skipped-minor", &[]);
    sandbox.refuses(|| worker("--set DNS_DOMAIN=site.test"), "dns-domain", &[]);
    worker("--set ETCD_VERSION=3.4.16 --set INSTANCE_PREFIX=prod").ok();
}

#[test]
fn the_pods_count_and_not_the_notes_of_a_boot_that_was_killed() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot_with("KUBERNETES_VERSION: 1.32.3", "").ok();
    let old_pods = sandbox.tree("root/etc/kubernetes/manifests");
    sandbox.boot_with("KUBERNETES_VERSION: 1.33.4", "").ok();
    for names in [&["kube-scheduler.yaml"][..], &["kube-apiserver.yaml", "kube-proxy.yaml"]] {
        for name in names {
            sandbox.write(&format!("root/etc/kubernetes/manifests/{name}"), &old_pods[*name]);
        }
        sandbox.refuses(|| sandbox.boot(""), "skipped-minor", &["`1.32.3` to `1.34.3`"]);
    }
    sandbox.boot_with("KUBERNETES_VERSION: 1.33.4", "").ok();
}

#[test]
fn a_node_remembers_what_its_files_no_longer_show() {
    let (sandbox, keys) = (Sandbox::with_cluster(), encryption("one"));
    sandbox.boot_with(&keys, "").ok();
    std::fs::remove_dir_all(sandbox.path("root/etc/kubernetes")).unwrap();
    sandbox.refuses(|| sandbox.boot(""), "encryption-keys", &["key one"]);
    sandbox.boot_with(&keys, "").ok();
    sandbox.boot_with("KUBERNETES_MASTER: false", "").ok();
    sandbox.refuses(|| sandbox.boot(""), "encryption-keys", &["key one"]);
    sandbox.boot_with(&keys, "").ok();
}

#[test]
fn a_pod_that_was_moved_aside_comes_back_as_it_was() {
    let (sandbox, keys) = (Sandbox::with_cluster(), encryption("one"));
    sandbox.boot_with(&keys, "").ok();
    let remove = |path: &str| std::fs::remove_file(sandbox.path(&format!("root/{path}"))).unwrap();
    remove("etc/kubernetes/manifests/etcd.yaml");
    sandbox.run("boot --root root --again").warns(&["restart these pods: etcd\n"]);
    // Without its notes too, the node still has the file of keys.
    remove("etc/kubernetes/manifests/kube-apiserver.yaml");
    remove("var/lib/kubekiln/invariants.json");
    sandbox.refuses(|| sandbox.boot(""), "encryption-keys", &["key one"]);
}

#[test]
fn a_bundle_is_booted_at_its_own_release() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    for version in ["1.34.4", "1.35.0"] {
        sandbox.run(&format!("bundle build --set KUBERNETES_VERSION={version} -o b.tar.gz")).ok();
        sandbox.refuses(|| sandbox.boot("-b b.tar.gz"), "bundle-version", &[version, "1.34.3"]);
    }
    let inputs = "-b b.tar.gz -e cluster/kube-env";
    sandbox.run(&format!("render {inputs}")).warns(&["[bundle-version]"]);
    assert_eq!(
        sandbox.run(&format!("check {inputs} --format json")).findings(),
        ["error bundle-version cluster/kube-env:5"]
    );
    sandbox.boot("-b b.tar.gz --allow bundle-version").ok();
    sandbox.run("boot --root root --again").warns(&[": 0 files written"]);
    sandbox.boot("-b b.tar.gz --set KUBERNETES_VERSION=v1.35.0").ok();
}

#[test]
fn a_render_into_a_tree_is_guarded_as_a_boot_is() {
    let sandbox = Sandbox::new();
    let render = |arguments: &str| sandbox.run(&format!("render -o root {arguments}"));
    sandbox
        .write("keys", encryption("one"))
        .write("roleless", sandbox.read("kube-env").replace("KUBERNETES_MASTER: 'true'", ""));
    render("-e kube-env -e keys").ok();
    sandbox.refuses(|| render("-e roleless -e keys"), "role-change", &["would make it a worker"]);
    sandbox.refuses(|| render("-e kube-env"), "encryption-keys", &[]);
    sandbox.refuses(|| render("-e kube-env kube-apiserver"), "encryption-keys", &[]);
    render("-e roleless kubelet-config").ok();
    render("-e kube-env --set KUBERNETES_MASTER=false").ok();
    sandbox.refuses(|| render("-e kube-env"), "encryption-keys", &[]);

    // A folder of output has no pods that could skip a release. A tree with credentials has.
    render("-e kube-env -e keys --set KUBERNETES_VERSION=1.31.4").ok();
    sandbox.write("root/etc/kubernetes/pki/ca.crt", "");
    sandbox.refuses(|| render("-e kube-env -e keys"), "skipped-minor", &[]);
    sandbox.run("render -o new/folder").fails(&["KUBERNETES_VERSION"]);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn a_catalog_guards_a_component_of_its_own_even_once_it_is_left_out() {
    let sandbox = Sandbox::with_cluster();
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: store}, spec: {volumes: [{name: a, hostPath: {path: '{{ STORE_DIR }}'}}], \
        containers: [{name: store, image: 'store:16.2', env: [{name: DATA, value: /data}, {name: SEAL, value: '{{ STORE_KEY }}'}], \
        volumeMounts: [{name: a, mountPath: /data}]}]}}";
    let declared = "
        store-data: {program: store, variable: DATA, type: host-path, loses: the store would start empty}
        store-seal: {program: store, variable: SEAL, loses: nothing could be read}
        store-file: {file: etc/kubernetes/store.yaml, field: seal.key, loses: nothing could be read}
        zone: {what: the zone, setting: ZONE, loses: volumes would be out of reach}";
    sandbox
        .write("pod/manifests/store.yaml.tera", pod)
        .write("mine/manifests/invariants/a.yaml", declared);
    sandbox.write("pod/manifests/files/store.yaml.tera", "seal: {key: {{ STORE_KEY }} }");
    let boot = |arguments: &str| {
        sandbox.boot_with(
            "STORE_DIR: /srv/a\nSTORE_KEY: canary-1\nZONE: a",
            &format!("-c pod {arguments}"),
        )
    };
    boot("-c mine").ok();
    let parts = ["`/srv/a` to `/srv/b`", "the store would start empty"];
    sandbox.refuses(|| boot("-c mine --set STORE_DIR=/srv/b"), "store-data", &parts);
    sandbox.refuses(|| boot("-c mine --set ZONE=b"), "zone", &["set ZONE back to its old value"]);
    assert!(
        !sandbox
            .refuses(|| boot("-c mine --set STORE_KEY=canary-2"), "store-seal", &["[store-file]"])
            .contains("canary")
    );
    sandbox.refuses(|| boot("--set STORE_DIR=/srv/b"), "store-data", &parts);
    boot("--set STORE_DIR=/srv/b --allow store-data").ok();
    sandbox.run("boot --root root --again").warns(&[": 0 files written"]);

    sandbox.write("mine/manifests/invariants/a.yaml", "a: {program: stoer, flag: b, loses: c}");
    boot("-c mine --set STORE_DIR=/srv/b --dry-run").warns(&["guards nothing here", "stoer"]);
    for (declared, cause) in [
        ("a: {program: store, loses: b}", "its `flag` or `variable`"),
        ("a: {setting: ZONE}", "a `loses`"),
        ("a: {setting: ZONE, loses: b, type: hostpath}", "did you mean `host-path`?"),
        ("format: 2", "does not use format 1"),
    ] {
        sandbox.write("mine/manifests/invariants/a.yaml", declared);
        boot("-c mine").fails(&[cause, "a.yaml:1"]);
        sandbox.run("check -e kube-env -c mine").exits(1, &[]);
    }
}
