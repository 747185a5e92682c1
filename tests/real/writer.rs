//! The writer where it takes root, or the shell's limits, to test it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::host::*;
use crate::machine::run;

#[test]
fn a_full_disk_changes_nothing() {
    in_box(NEWEST, |host| {
        host.shell("mkdir out; mount -t tmpfs -o size=1m tmpfs out").ok();
        host.kubekiln("render", "-o out").ok();
        // Room for some of the new files, but not for all.
        host.shell(
            "head -c 8192 /dev/zero >out/spare; head -c 2M /dev/zero >out/filler || rm out/spare",
        )
        .ok();
        let before = host.sandbox.tree("out");
        host.kubekiln("render", "-o out --set FEATURE_GATES=ImageVolume=true")
            .fails(&["No space left", "free some space"]);
        assert!(host.sandbox.tree("out") == before);
    });
}

#[test]
fn a_replaced_file_keeps_its_owner_and_many_files_need_few_descriptors() {
    in_box(NEWEST, |host| {
        (0..100).for_each(|n| {
            _ = host.sandbox.write(&format!("mine/manifests/files/{n}.tera"), "{{ NUM_NODES }}")
        });
        let render =
            format!("ulimit -n 32; {} render -e kube-env -c mine -o out", crate::common::KUBEKILN);
        let script = format!(
            "{render}; chown 2004:2005 out/etc/kubernetes/7; {render} --set NUM_NODES=4; stat -c %u:%g out/etc/kubernetes/7"
        );
        assert_eq!(
            (host.shell(&script).ok(), host.sandbox.read("out/etc/kubernetes/7")),
            ("2004:2005\n".into(), "4".into())
        );
    });
}

/// A booted master under `out`, and the command that changes most of its files.
fn booted(host: &Host) -> &'static str {
    host.shell(
        "kubekiln init cluster --set KUBERNETES_VERSION=1.34.3 --set KUBERNETES_MASTER_NAME=192.0.2.10
         for version in old new; do
           (echo '#!/bin/sh'; yes $version | head -c 300K || true) >program
           kubekiln bundle build -e cluster/kube-env --binary kubelet=program -o $version.tar.gz
         done
         kubekiln boot --root out -d flatcar -b old.tar.gz -e cluster/kube-env -e cluster/kube-master-certs
         echo '# edited' >>out/var/lib/kubelet/config.yaml",
    )
    .ok();
    "kubekiln boot --root out -d flatcar -b new.tar.gz -e cluster/kube-env -e cluster/kube-master-certs \
     --set NODE_IP=192.0.2.99 --set CLUSTER_DNS_CORE_DNS=false --set ENABLE_APISERVER_ADVANCED_AUDIT=true"
}

type Tree = BTreeMap<String, Vec<u8>>;

/// Runs `work` while a reader demands that each file of `old` is at all times whole: as it was, or
/// as it is in `new`. An issued certificate differs from run to run, and must only be complete.
fn under_a_reader(root: &Path, old: &Tree, new: &Tree, work: impl FnOnce() + Send) {
    let is_whole = |path: &String, seen: Option<Vec<u8>>| match seen {
        Some(bytes) if path.ends_with(".crt") => bytes.ends_with(b"-----END CERTIFICATE-----\n"),
        Some(bytes) if path.ends_with("record.json") => {
            serde_json::from_slice::<Value>(&bytes).is_ok()
        }
        seen => [old, new].iter().any(|tree| {
            tree.get(path).map(|it| without_hash(it)) == seen.as_deref().map(without_hash)
        }),
    };
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        while !worker.is_finished() {
            for path in old.keys().chain(new.keys()) {
                assert!(is_whole(path, std::fs::read(root.join(path)).ok()), "{path}");
            }
            for entry in root.join("etc/kubernetes/manifests").read_dir().unwrap() {
                let name = entry.unwrap().file_name().into_string().unwrap();
                assert!(name.starts_with('.') || name.ends_with(".yaml"), "{name}");
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    });
}

fn without_hash(bytes: &[u8]) -> Vec<&[u8]> {
    let is_kept = |line: &&[u8]| !line.starts_with(b"    kubekiln/files-hash");
    if bytes.len() > 100_000 {
        vec![bytes]
    } else {
        bytes.split(|byte| *byte == b'\n').filter(is_kept).collect()
    }
}

/// The tree as it is, and as the `change` would leave it.
fn old_and_new(host: &Host, change: &str) -> (Tree, Tree) {
    host.shell(&format!(
        "cp -a out old; cp -a out new; {}",
        change.replace("--root out", "--root new")
    ))
    .ok();
    (host.sandbox.tree("old"), host.sandbox.tree("new"))
}

#[test]
fn a_boot_that_is_killed_at_any_step_leaves_whole_files_and_the_next_finishes() {
    in_box(NEWEST, |host| {
        let change = booted(host);
        let (old, new) = old_and_new(host, change);
        let (root, sandbox, mut kills) = (host.sandbox.path("out"), &host.sandbox, 0);
        // Every call by which the tree changes, but for writes into files that have no name yet.
        for call in ["mkdir", "linkat", "rename,renameat,renameat2", "unlink,unlinkat", "rmdir"] {
            for count in 1.. {
                host.shell("rm -r out; cp -a old out").ok();
                let mut was_killed = false;
                under_a_reader(&root, &old, &new, || {
                    let strace = format!(
                        "strace -qq -o /dev/null -e trace={call} -e inject={call}:signal=KILL:when={count}"
                    );
                    was_killed = run(sandbox, &format!("{strace} {change}")).code != Some(0);
                    let said = run(sandbox, change).warns(&[]);
                    assert!(!said.contains("was not kubekiln's"), "{call} {count}: {said}");
                });
                let finished = sandbox.tree("out");
                assert!(finished.keys().eq(new.keys()), "{call} {count}: {:#?}", finished.keys());
                for (path, bytes) in finished
                    .iter()
                    .filter(|(path, _)| !path.ends_with(".crt") && !path.ends_with("record.json"))
                {
                    assert!(
                        without_hash(bytes) == without_hash(&new[path]),
                        "{call} {count}: {path}"
                    );
                }
                if !was_killed {
                    break;
                }
                kills += 1;
            }
        }
        println!("{kills} kills");
        assert!(kills > 40);
    });
}

#[test]
fn no_kill_of_an_upgrade_lets_the_next_boot_skip_a_release() {
    in_box(NEWEST, |host| {
        let boot = |version: &str| {
            format!(
                "kubekiln boot --root out -d flatcar -e cluster/kube-env -e cluster/kube-master-certs --set KUBERNETES_VERSION={version}"
            )
        };
        host.shell(&format!(
            "kubekiln {}; {}; cp -a out old",
            crate::common::node::INIT,
            boot("1.32.3")
        ))
        .ok();
        let (calls, mut refusals) = ("rename,renameat,renameat2", 0);
        for count in 1.. {
            let strace = format!(
                "strace -qq -o /dev/null -e trace={calls} -e inject={calls}:signal=KILL:when={count}"
            );
            let was_killed =
                host.shell(&format!("rm -r out; cp -a old out; {strace} {}", boot("1.33.4"))).code
                    != Some(0);
            if host.shell("grep -r v1.32.3 out/etc/kubernetes/manifests").code == Some(0) {
                host.shell(&boot("1.34.3")).fails(&["[skipped-minor]"]);
                refusals += 1;
            } else {
                host.shell(&boot("1.34.3")).ok();
            }
            if !was_killed {
                break;
            }
        }
        assert!(refusals > 10, "{refusals}");
    });
}

#[test]
fn a_boot_on_a_full_disk_changes_nothing_until_there_is_room() {
    in_box(NEWEST, |host| {
        host.shell("mkdir out; mount -t tmpfs -o size=2m tmpfs out").ok();
        let change = booted(host);
        let (old, new) = old_and_new(host, change);
        let (sandbox, mut failures) = (&host.sandbox, 0);
        host.shell("head -c 3M /dev/zero >out/filler").exits(1, &["No space left"]);
        under_a_reader(&sandbox.path("out"), &old, &new, || {
            // Ever more room, so that the disk fills at ever later files.
            for room in std::iter::once("290K").chain(std::iter::repeat("12K")) {
                let outcome = run(sandbox, change);
                if outcome.code == Some(0) {
                    break;
                }
                outcome.fails(&["No space left", "free some space"]);
                let mut tree = sandbox.tree("out");
                tree.remove("filler");
                assert!(tree == old);
                run(sandbox, &format!("truncate -s -{room} out/filler")).ok();
                failures += 1;
            }
        });
        assert!(failures > 5, "{failures}");
        host.shell(change).warns(&[": 0 files written"]);
    });
}
