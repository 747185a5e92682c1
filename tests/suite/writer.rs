//! Writing the node's tree.

use std::os::unix::fs::{MetadataExt, symlink};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::common::*;

const RENDER: &str = "render -e kube-env -o out";
const ETCD: &str = "out/etc/kubernetes/manifests/etcd.yaml";

#[test]
fn a_second_render_touches_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(RENDER).warns(&["12 files written"]);
    let stamps = || {
        let stamp = |path: String| {
            sandbox
                .path(&format!("out/{path}"))
                .metadata()
                .map(|file| (file.ino(), file.ctime_nsec()))
                .unwrap()
        };
        sandbox.tree("out").into_keys().map(stamp).collect::<Vec<_>>()
    };
    let before = stamps();
    sandbox.run(RENDER).warns(&["0 files written, 12 unchanged"]);
    assert_eq!(stamps(), before);
}

#[test]
fn a_file_that_read_a_secret_is_private_and_other_files_for_pods_are_not() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/manifests/files/derived.yaml.tera", "a: {{ API_TOKEN | upper }}")
        .write("mine/manifests/files/plain.yaml", "a: b");
    let keys = format!("ENCRYPTION_PROVIDER_CONFIG={}", base64(ENCRYPTION_CONFIG));
    sandbox.run_with(&format!("{RENDER} -c mine"), &[&keys, "API_TOKEN=t"]).ok();
    let mode = |path: &str| {
        sandbox.path(&format!("out/etc/kubernetes/{path}")).metadata().unwrap().mode() & 0o777
    };
    assert_eq!(
        ["encryption/config.yaml", "derived.yaml", "plain.yaml"].map(mode),
        [0o600, 0o600, 0o644]
    );
}

#[test]
fn a_whole_render_removes_its_own_old_files_and_no_others() {
    let sandbox = Sandbox::new();
    sandbox.run(RENDER).ok();
    sandbox.write("out/etc/kubernetes/addons/theirs/a.yaml", "a");
    sandbox.run(&format!("{RENDER} coredns")).warns(&["0 removed"]);
    assert!(sandbox.path(ETCD).exists());
    sandbox.run(&format!("{RENDER} --set CLUSTER_DNS_CORE_DNS=true")).warns(&["4 removed"]);
    assert!(!sandbox.path("out/etc/kubernetes/addons/kube-dns").exists());

    sandbox.run("render -e kube-env -o fresh --set CLUSTER_DNS_CORE_DNS=true").ok();
    sandbox.write("fresh/etc/kubernetes/addons/theirs/a.yaml", "a");
    assert_eq!(sandbox.tree("out"), sandbox.tree("fresh"));
}

#[test]
fn what_someone_else_wrote_is_backed_up_outside_the_static_pod_folder() {
    let sandbox = Sandbox::new();
    sandbox.write(ETCD, "theirs").run(RENDER).warns(&["etcd.yaml was not kubekiln's"]);
    sandbox
        .write(ETCD, "edited")
        .run(&format!("{RENDER} --set KUBERNETES_MASTER=false"))
        .warns(&["was edited"]);
    let mut backups: Vec<_> = sandbox.tree("out/var/lib/kubekiln/backups").into_values().collect();
    backups.sort();
    assert_eq!(backups, [b"edited", b"theirs"]);
    assert!(sandbox.tree("out/etc/kubernetes").into_keys().eq(["manifests/kube-proxy.yaml"]));
}

#[test]
fn a_stray_copy_that_would_shadow_a_pod_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.run(RENDER).ok();
    sandbox
        .write(&format!("{ETCD}.bak"), sandbox.read(ETCD))
        .run(RENDER)
        .warns(&["etcd.yaml.bak names the same pod"]);
}

#[test]
fn a_run_that_fails_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(RENDER).ok();
    let changed = format!("{RENDER} --set NODE_IP=192.0.2.99");
    std::fs::create_dir_all(sandbox.path("out/etc/kubernetes/addons/coredns/50-deployment.yaml"))
        .unwrap();
    sandbox.write("out/etc/kubernetes/audit", "a file where a folder belongs");
    let before = sandbox.tree("out");
    sandbox
        .write("mine/manifests/z.yaml", "{")
        .run(&format!("{changed} -c mine"))
        .fails(&["z.yaml"]);
    sandbox.run(&format!("{changed} --set ADDONS=coredns")).fails(&["is in the way"]);
    sandbox
        .run(&format!("{changed} --set ENABLE_APISERVER_ADVANCED_AUDIT=true"))
        .fails(&["audit/policy.yaml"]);
    assert_eq!(sandbox.tree("out"), before);
}

#[test]
fn symlinks_never_lead_out_of_the_tree() {
    let sandbox = Sandbox::new();
    sandbox.write("outside/file", "precious").write("out/var/lib/kubelet/other", "");
    symlink(sandbox.path("outside"), sandbox.path("out/etc")).unwrap();
    symlink("../../../../outside/file", sandbox.path("out/var/lib/kubelet/config.yaml")).unwrap();
    sandbox.run(RENDER).ok();
    assert_eq!(sandbox.tree("outside"), [("file".into(), "precious".into())].into());
    assert!(
        sandbox
            .path(&format!(
                "out{}/kubernetes/manifests/etcd.yaml",
                sandbox.path("outside").display()
            ))
            .exists()
    );
}

#[test]
fn a_record_that_is_damaged_or_from_the_future_stops_the_write() {
    let sandbox = Sandbox::new();
    for (record, cause) in [
        (r#"{"format": 2}"#, "newer kubekiln"),
        (r#"{"format": 1, "files": {"../kube-env": []}}"#, "not a path in the tree"),
        ("{", "damaged"),
    ] {
        sandbox.write("out/var/lib/kubekiln/record.json", record).run(RENDER).fails(&[cause]);
        assert!(!sandbox.path(ETCD).exists() && sandbox.path("kube-env").exists());
    }
}

#[test]
fn a_record_of_format_1_is_read_also_when_its_write_was_cut_short() {
    let sandbox = Sandbox::new();
    let [old, new] = [
        "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4",
        "11507a0e2f5e69d5dfa40a62a1bd7b6ee57e6bcd85c67c9b8431b36fff21c437",
    ];
    let record = format!(
        r#"{{"format": 1, "files": {{"etc/a": ["{new}", "{old}"], "etc/b": ["{new}", "{old}"]}}}}"#
    );
    let lasting = format!(r#"{{"format": 1, "files": {{}}, "lasting": {{"etc/key": ["{old}"]}}}}"#);
    sandbox.write("booted/var/lib/kubekiln/record.json", lasting).write("booted/etc/key", "old");
    sandbox.run("render -e kube-env -o booted").warns(&["0 removed"]);
    assert!(sandbox.read("booted/var/lib/kubekiln/record.json").contains("etc/key"));
    sandbox
        .write("out/var/lib/kubekiln/record.json", record)
        .write("out/etc/a", "old")
        .write("out/etc/b", "new");
    sandbox.write("out/etc/kubernetes/manifests/.kubekiln-x1y2z3", "half");
    assert!(!sandbox.run(RENDER).warns(&["2 removed"]).contains("warning"));
    sandbox.run("render -e kube-env -o fresh").ok();
    assert_eq!(sandbox.tree("out"), sandbox.tree("fresh"));
}

#[test]
fn a_reader_sees_only_whole_files_while_two_renders_compete() {
    let sandbox = Sandbox::new();
    let render =
        |last: u8| sandbox.run(&format!("{RENDER} --set NODE_IP=192.0.2.{last}")).warns(&[]);
    let versions = [1, 2].map(|last| (render(last), sandbox.read(ETCD)).1);
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                assert!(versions.contains(&sandbox.read(ETCD)));
                for entry in sandbox.path("out/etc/kubernetes/manifests").read_dir().unwrap() {
                    let name = entry.unwrap().file_name().into_string().unwrap();
                    assert!(name.starts_with('.') || name.ends_with(".yaml"), "{name}");
                }
            }
        });
        let writers = [1, 2]
            .map(|last| scope.spawn(move || (0..10).map(|_| render(last)).collect::<String>()));
        let reports = writers.map(|writer| writer.join());
        done.store(true, Ordering::Relaxed);
        assert!(reports.into_iter().all(|report| !report.unwrap().contains("warning")));
    });
}
