//! `reset` undoes a boot, and keeps the data and the keys unless it is told otherwise.

use crate::common::images::elf;
use crate::common::node::WORKER;
use crate::common::steps::*;
use crate::common::*;
use crate::node_memory::first_releases_node;

const RESET: &str = "reset --root root";
const DATABASE: &str = "root/var/lib/etcd/member/snap/db";

fn paths(sandbox: &Sandbox) -> Vec<String> {
    sandbox.tree("root").into_keys().collect()
}

#[test]
fn a_reset_keeps_the_data_the_keys_and_their_guards() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot_with(&encryption("one"), "").ok();
    sandbox.write(DATABASE, "data").write("root/etc/kubernetes/manifests/own.yaml", "");
    let before = sandbox.tree("root");
    sandbox
        .run(&format!("{RESET} --dry-run"))
        .warns(&["would remove /etc/kubernetes/manifests/etcd.yaml"]);
    assert!(sandbox.tree("root") == before);

    sandbox.run(RESET).warns(&["kept etcd's data in /var/lib/etcd", "--delete-data"]);
    let after = sandbox.tree("root");
    for (path, contents) in &before {
        let must_stay = [".key", "/db", "admin.conf", "encryption/config.yaml", "own.yaml"]
            .iter()
            .any(|it| path.ends_with(it));
        let must_go = ["/manifests/", "/addons/", "etc/systemd/", "etc/containerd/", "boot.json"]
            .iter()
            .any(|it| path.contains(it));
        assert!(
            if must_stay {
                after.get(path) == Some(contents)
            } else {
                !must_go || !after.contains_key(path)
            },
            "{path}"
        );
    }
    sandbox.run("status --root root").fails(&["has not been booted"]);
    sandbox.run("boot --root root --again").fails(&["cannot repeat"]);
    sandbox.run("boot --root root --rollback").fails(&["no previous boot"]);
    sandbox.run(RESET).warns(&["removed 0 files"]);

    sandbox.refuses(|| sandbox.boot_with(&encryption("two"), ""), "encryption-keys", &[]);
    let moved = format!("{}ETCD_EXTRA_ARGS: --data-dir=/var/lib/etcd/b", encryption("one"));
    sandbox.refuses(|| sandbox.boot_with(&moved, ""), "etcd-data", &[]);
    assert!(!sandbox.boot_with(&encryption("one"), "").warns(&[]).contains("certificate"));
}

#[test]
fn with_delete_data_the_machine_is_as_it_was() {
    for (boot, resets) in
        [("--set ENABLE_ETCD_EVENTS=true", 1), ("--set SERVICE_MANAGER=systemd", 2)]
    {
        let sandbox = Sandbox::with_cluster();
        let stock = paths(&sandbox);
        sandbox.boot_with(&encryption("one"), boot).ok();
        sandbox.write(DATABASE, "data").write("root/var/lib/kubelet/pki/kubelet.key", "key");
        if resets == 2 {
            sandbox.run(RESET).ok();
        }
        sandbox
            .run(&format!("{RESET} --delete-data"))
            .warns(&["deleted etcd's data in /var/lib/etcd"]);
        assert_eq!(paths(&sandbox), stock);
        sandbox.run(RESET).warns(&["has written nothing here"]);
        sandbox.run(WORKER).ok();
    }
}

#[test]
fn in_a_shared_folder_only_etcds_own_data_is_deleted() {
    let sandbox = Sandbox::with_cluster();
    sandbox
        .write("mine/manifests/etcd.patch.yaml", ON_MNT.replace("/mnt/etcd", "/srv"))
        .boot("-c mine")
        .ok();
    sandbox
        .write("root/srv/member/wal/0.wal", "")
        .write("root/srv/photos/a", "")
        .write(DATABASE, "another etcd's");
    sandbox.run(&format!("{RESET} --delete-data")).warns(&["deleted etcd's data in /srv/member"]);
    assert!(sandbox.tree("root/srv").keys().eq(["photos/a"]) && sandbox.path(DATABASE).exists());
}

#[test]
fn a_node_of_the_first_release_is_reset() {
    let sandbox = first_releases_node();
    sandbox.write("root/mnt/etcd/member/snap/db", "data");
    sandbox.run(RESET).warns(&["kept etcd's data in /mnt/etcd"]);
    sandbox.run(&format!("{RESET} --delete-data")).warns(&["deleted etcd's data in /mnt/etcd"]);
    assert!(
        paths(&sandbox)
            .iter()
            .all(|path| !path.contains("kubernetes/") && !path.contains("member"))
    );
}

#[test]
fn the_machines_own_programs_units_and_runtime_configuration_come_back() {
    let sandbox = Sandbox::with_cluster();
    let plugin = |text| elf(if cfg!(target_arch = "aarch64") { 183 } else { 62 }, text);
    sandbox
        .write("root/opt/cni/bin/bridge", plugin("own"))
        .write("root/opt/cni/bin/portmap", plugin("same"))
        .write("root/etc/systemd/system/kubelet.service", "[Service]\nExecStart=/own\n")
        .write("root/etc/containerd/config.toml", "disabled_plugins = ['cri']\n");
    for (name, text) in [("bridge", "bundled"), ("portmap", "same"), ("loopback", "new")] {
        sandbox.write(&format!("cni/{name}"), plugin(text));
    }
    let stock = sandbox.tree("root");
    sandbox.run("bundle build -e cluster/kube-env --binary cni=cni -o b.tar.gz").ok();
    sandbox.boot("-b b.tar.gz").ok();
    sandbox.boot("-b b.tar.gz --set KUBELET_ARGS=--v=3").ok();
    sandbox
        .run(&format!("{RESET} --delete-data"))
        .warns(&["restored the machine's own /opt/cni/bin/bridge"]);
    assert_eq!(paths(&sandbox), Vec::from_iter(stock.keys().cloned()));
    assert!(sandbox.tree("root") == stock);
}
