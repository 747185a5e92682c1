//! The writer where it takes root, or the shell's limits, to test it.

use crate::host::*;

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
        host.kubekiln("render", "-o out --set FEATURE_GATES=AllBeta=true")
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
