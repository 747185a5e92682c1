//! What a node keeps for later: earlier files, trusted keys, and what it has to renew.

use crate::common::steps::*;
use crate::common::*;

const STATE: &str = "root/var/lib/kubekiln";
const RENEW: &str = "boot --root root --again --renew";

fn remove(sandbox: &Sandbox, path: &str) {
    std::fs::remove_file(sandbox.path(path)).unwrap();
}

#[test]
fn a_replaced_or_removed_file_is_kept_privately_outside_the_static_pod_folder() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot_with(&encryption("one"), "").ok();
    assert!(!sandbox.path(&format!("{STATE}/generations")).exists());
    let before = sandbox.tree("root");
    sandbox.boot_with("KUBE_PROXY_DISABLE: true", "--allow encryption-keys").ok();
    let (after, folder) = (sandbox.tree("root"), format!("{STATE}/generations/000001"));
    let mut gone = before.clone();
    gone.retain(|path, bytes| after.get(path) != Some(bytes) && !path.ends_with("record.json"));
    assert!(
        ["encryption/config.yaml", "manifests/kube-proxy.yaml", "manifests/kube-apiserver.yaml"]
            .iter()
            .all(|path| gone.contains_key(&format!("etc/kubernetes/{path}")))
    );
    let mut kept = sandbox.tree(&folder);
    assert!(kept.keys().all(|path| sandbox.mode(&format!("{folder}/{path}")) == 0o600));
    let listing: serde_json::Value =
        serde_json::from_slice(&kept.remove("generation.json").unwrap()).unwrap();
    assert!(kept == gone);
    assert_eq!(listing["files"]["etc/kubernetes/manifests/kube-proxy.yaml"]["mode"], "0600");
}

#[test]
fn generations_are_bounded_but_the_last_copy_of_a_key_stays() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("mine/manifests/files/seal.tera", "{{ SEAL_KEY }}");
    let boot = |lines: &str| sandbox.boot_with(lines, "-c mine --allow encryption-keys").ok();
    boot(&(encryption("one") + "SEAL_KEY: first-seal"));
    for number in 0..12 {
        boot(&format!(
            "{}SEAL_KEY: later\nAPISERVER_EXTRA_SANS: a{number}.test",
            encryption("two")
        ));
    }
    let generations = sandbox.path(&format!("{STATE}/generations")).read_dir().unwrap();
    assert_eq!(generations.count(), 10);
    let retired = sandbox.tree(&format!("{STATE}/retired-keys"));
    assert!(
        retired.keys().all(|path| sandbox.mode(&format!("{STATE}/retired-keys/{path}")) == 0o600)
    );
    let retired: Vec<_> = retired.into_values().map(|it| String::from_utf8(it).unwrap()).collect();
    assert_eq!(retired, [encryption_config("one"), "first-seal".into()]);
}

#[test]
fn a_folder_of_output_keeps_only_keys() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", encryption("one")).run("render -e kube-env -e keys -o out").ok();
    sandbox.run("render -e kube-env -o out --allow encryption-keys").ok();
    let kept = sandbox.tree("out/var/lib/kubekiln/generations/000001");
    assert!(kept.keys().eq(["etc/kubernetes/encryption/config.yaml", "generation.json"]));
}

#[test]
fn a_loose_render_keeps_someone_elses_file_and_not_its_own() {
    let sandbox = Sandbox::new();
    let render = |value: &str| {
        sandbox.write(
            "t/a.yaml",
            format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {value}}}}}"),
        );
        sandbox.run("render -f t --out o")
    };
    let backups =
        || Vec::from_iter(sandbox.tree("o/.kubekiln/backups").into_values().map(|it| it.len()));
    sandbox.write("o/a.yaml", "theirs");
    render("a").warns(&["o/a.yaml was not kubekiln's; it is kept as o/.kubekiln/backups/a.yaml."]);
    assert!(!render("b").warns(&["1 file written"]).contains("warning"));
    assert_eq!(backups(), ["theirs".len()]);
    sandbox.write("o/a.yaml", "edited by hand");
    render("b").warns(&["was edited after"]);
    assert_eq!(backups().len(), 2);
}

#[test]
fn trusted_keys_last_until_they_are_replaced_or_dropped() {
    let sandbox = Sandbox::with_cluster();
    let first = sandbox.key("first", 1);
    sandbox.key("second", 2);
    for (name, sign) in [("unsigned", ""), ("first", "--sign first"), ("second", "--sign second")] {
        sandbox.run(&format!("bundle build -e cluster/kube-env {sign} -o {name}.tgz")).ok();
    }
    sandbox.without_encryption().boot("-b first.tgz --trust first.pub").ok();
    sandbox.refuses(|| sandbox.boot("-b unsigned.tgz"), "drop-trust", &["is not signed", &first]);
    // Neither a boot with no bundle nor the loss of the key's file makes the node forget.
    remove(&sandbox, "first.pub");
    sandbox.run("boot --root root --again").ok();
    sandbox.boot("").ok();
    sandbox.refuses(
        || sandbox.boot("-b second.tgz --set KUBEKILN_ALLOW=drop-trust"),
        "drop-trust",
        &[],
    );
    sandbox.refuses(|| sandbox.run("apply --root root -b unsigned.tgz"), "drop-trust", &[]);
    sandbox.refuses(|| sandbox.run("render -o root -b unsigned.tgz"), "drop-trust", &[]);
    let report = sandbox
        .run("diff --from root --to unsigned.tgz -e cluster/kube-env -e address --format json")
        .report();
    assert_eq!(report["refusals"][0]["rule"], "drop-trust");
    sandbox.boot("-b first.tgz").ok();

    sandbox.boot("-b second.tgz --trust second.pub").ok();
    sandbox.refuses(|| sandbox.boot("-b first.tgz"), "drop-trust", &[]);
    sandbox.run("boot --root root --again --allow drop-trust").ok();
    sandbox.boot("-b unsigned.tgz").ok();
}

#[test]
fn a_renewal_needs_none_of_the_boots_inputs() {
    let sandbox = Sandbox::with_cluster();
    sandbox.key("key", 1);
    sandbox
        .write("mine/manifests/pki/a.yaml", "backup: {path: etc/backup, issuer: etcd-ca, name: a}");
    sandbox.run("bundle build -e cluster/kube-env -c mine --sign key -o b.tgz").ok();
    let boot = || sandbox.boot_with("APISERVER_EXTRA_SANS: api.test", "-b b.tgz --trust key.pub");
    boot().ok();
    let inputs = ["b.tgz", "key.pub", "cluster", "step"];
    let rename =
        |from: &str, to: &str| std::fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    inputs.iter().for_each(|name| rename(name, &format!("{name}.gone")));
    sandbox.run(RENEW).warns(&["no certificate is due"]);
    for path in
        ["etc/backup.crt", "etc/kubernetes/pki/apiserver.crt", "etc/kubernetes/scheduler.conf"]
    {
        remove(&sandbox, &format!("root/{path}"));
    }
    sandbox
        .run(RENEW)
        .warns(&["issued 3 certificates", "restart these pods: kube-apiserver, kube-scheduler\n"]);
    inputs.iter().for_each(|name| rename(&format!("{name}.gone"), name));
    boot().warns(&[": 0 files written"]);
}

/// `format-1-node.tar.gz` is a master that the first release booted from a signed bundle, which
/// puts etcd's data on /mnt/etcd. Its secrets were taken out, and this makes new ones.
pub fn first_releases_node() -> Sandbox {
    let (sandbox, donor) = (Sandbox::new(), Sandbox::with_cluster());
    let archive =
        flate2::read::GzDecoder::new(&include_bytes!("../fixtures/format-1-node.tar.gz")[..]);
    tar::Archive::new(archive).unpack(sandbox.path("root")).unwrap();
    donor.boot_with(&encryption("one,identity"), "--set BOOTSTRAP_TOKEN_TTL=").ok();
    sandbox
        .write("root/srv/kube-master-certs", donor.read("cluster/kube-master-certs"))
        .write("root/srv/keys", donor.read("step"));
    let record = |sandbox: &Sandbox| -> serde_json::Value {
        serde_json::from_str(&sandbox.read(&format!("{STATE}/record.json"))).unwrap()
    };
    let (mut old, new) = (record(&sandbox), record(&donor));
    for table in ["files", "lasting"] {
        for (path, hashes) in old[table].as_object_mut().unwrap() {
            let place = sandbox.path(&format!("root/{path}"));
            if !place.exists() {
                std::fs::create_dir_all(place.parent().unwrap()).unwrap();
                std::fs::copy(donor.path(&format!("root/{path}")), place).unwrap();
                *hashes = new[table][path].clone();
            }
        }
    }
    sandbox.write(&format!("{STATE}/record.json"), old.to_string());
    sandbox
}

#[test]
fn the_first_releases_node_is_guarded_on_the_first_run_and_boots_again() {
    let sandbox = first_releases_node();
    let again = || sandbox.run("boot --root root --again");
    let keys = sandbox.read("root/srv/keys");
    for (rule, lines) in [
        ("encryption-keys", encryption("two,identity")),
        ("token-issuer", format!("{keys}INSTANCE_PREFIX: prod")),
        ("etcd-servers", format!("{keys}ETCD_SERVERS: https://192.0.2.20:2379")),
        ("runtime-switch", format!("{keys}CONTAINER_RUNTIME: cri-o")),
    ] {
        sandbox.write("root/srv/keys", lines).refuses(again, rule, &[]);
    }
    sandbox.write("root/srv/keys", keys).run("bundle build -e root/srv/kube-env -o new.tgz").ok();
    let boot = "boot --root root -e root/srv/kube-env -e root/srv/kube-master-certs -e root/srv/keys --set NODE_IP=192.0.2.10";
    sandbox.refuses(|| sandbox.run(boot), "etcd-data", &["/mnt/etcd"]);
    sandbox.refuses(|| sandbox.run(&format!("{boot} -b new.tgz")), "drop-trust", &[]);

    // Only the pods' hashes follow the new secrets.
    let without_hashes = || {
        let mut files = sandbox.tree("root/etc");
        for bytes in files.values_mut() {
            let text = String::from_utf8(bytes.clone()).unwrap();
            *bytes = String::from_iter(text.lines().filter(|it| !it.contains("files-hash"))).into();
        }
        files
    };
    let before = without_hashes();
    assert!(!again().warns(&[]).contains("warning"));
    assert!(without_hashes() == before);
    again().warns(&[": 0 files written"]);
}

#[test]
fn the_first_releases_node_renews_without_its_bundle() {
    let sandbox = first_releases_node();
    remove(&sandbox, "root/srv/cluster.tar.gz");
    remove(&sandbox, "root/etc/kubernetes/pki/apiserver.crt");
    sandbox.run(RENEW).warns(&["cluster.tar.gz", "issued 1 certificate"]);
}

#[test]
fn the_first_releases_node_boots_again_after_it_has_forgotten_etc() {
    let sandbox = first_releases_node();
    std::fs::remove_dir_all(sandbox.path("root/etc/kubernetes")).unwrap();
    let keys = sandbox.read("root/srv/keys");
    sandbox.write("root/srv/keys", format!("{keys}ETCD_EXTRA_ARGS: --data-dir=/var/lib/etcd/new"));
    sandbox.refuses(|| sandbox.run("boot --root root --again"), "etcd-data", &[]);
    sandbox.write("root/srv/keys", keys).run("boot --root root --again").ok();
}
