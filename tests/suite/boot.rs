//! What a boot writes, and what it says.

use std::os::unix::fs::{MetadataExt, symlink};

use crate::common::images::*;
use crate::common::node::*;
use crate::common::*;

const MANIFESTS: &str = "root/etc/kubernetes/manifests";

fn stamps(sandbox: &Sandbox) -> Vec<(String, u64, i64)> {
    let stamp = |path: String| {
        let file = sandbox.path(&format!("root/{path}")).metadata().unwrap();
        (path, file.ino(), file.ctime_nsec())
    };
    sandbox.tree("root").into_keys().map(stamp).collect()
}

#[test]
fn a_second_boot_changes_no_file_however_it_is_started() {
    let sandbox = Sandbox::with_cluster();
    let said = sandbox.boot("--set NUM_NODES=4").warns(&[
        "node-1 at 192.0.2.10 is a master on flatcar",
        "issued 13 certificates",
        "now run: systemctl daemon-reload && systemctl restart containerd.service kubelet.service && kubekiln apply --again\n",
    ]);
    assert!(!said.contains("warning"), "{said}");
    let before = stamps(&sandbox);
    for outcome in [sandbox.boot("--set NUM_NODES=4"), sandbox.run("boot --root root --again")] {
        assert_eq!(outcome.warns(&[": 0 files written"]).lines().count(), 2);
    }
    assert_eq!(stamps(&sandbox), before);
}

#[test]
fn again_reads_files_anew_and_remembers_what_was_piped() {
    let sandbox = Sandbox::with_cluster();
    sandbox.run("boot --root root --again").fails(&["cannot repeat the last boot"]);
    let secrets = sandbox.read("cluster/kube-node-certs");
    let mut piped = sandbox.command(KUBEKILN);
    Outcome::of(piped.args(WORKER.replace("cluster/kube-node-certs", "-").split(' ')), &secrets)
        .ok();
    assert_eq!(sandbox.mode("root/var/lib/kubekiln/boot.json"), 0o600);
    sandbox.write("address", "NODE_IP: 192.0.2.11");
    let mut elsewhere = sandbox.command(KUBEKILN);
    elsewhere.current_dir(sandbox.path("root")).args(["boot", "--again", "--root", "."]);
    Outcome::of(&mut elsewhere, "")
        .warns(&["at 192.0.2.11 is a worker", "restart kubelet.service"]);
}

#[test]
fn a_stored_invocation_of_format_1_is_read() {
    let sandbox = Sandbox::with_cluster();
    std::fs::rename(sandbox.path("cluster"), sandbox.path("root/srv")).unwrap();
    let stored = r#"{"format": 1, "env": ["/srv/kube-env", "/srv/kube-node-certs", {"name": "a pipe", "text": "NODE_NAME: piped"}],
        "env_format": "yaml", "set": [["NODE_IP", "192.0.2.7"]], "distro": "cos", "catalogs": [], "bundles": [],
        "trust": [], "allow": [], "no_check": false, "no_import": true}"#;
    let again = |text: &str| {
        sandbox.write("root/var/lib/kubekiln/boot.json", text).run("boot --root root --again")
    };
    again(stored).warns(&["piped at 192.0.2.7 is a worker on cos"]);
    again(r#"{"format": 2}"#).fails(&["newer kubekiln"]);
    assert!(!again(r#"{"format": 1, "set": "canary"}"#).fails(&["is damaged"]).contains("canary"));
}

#[test]
fn only_what_reads_a_changed_file_restarts() {
    let sandbox = Sandbox::with_cluster();
    let features = "ENABLE_APISERVER_ADVANCED_AUDIT: true\nNODE_IP: 192.0.2.10\n";
    sandbox
        .write("address", features)
        .write("mine/manifests/files/proxy/a.cfg.tera", "{{ NUM_NODES }}")
        .write("mine/manifests/proxy.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: proxy}, spec: {volumes: [{name: a, hostPath: {path: /etc/kubernetes/proxy}}], \
                containers: [{name: a, image: a:1, volumeMounts: [{name: a, mountPath: /config}]}]}}");
    sandbox.write("root/etc/kubernetes/pki/oidc.crt", "the first");
    let mut settings = vec![
        "APISERVER_EXTRA_ARGS=--oidc-issuer-url=https://id.example --oidc-client-id=a --oidc-ca-file=/etc/kubernetes/pki/oidc.crt",
    ];
    let boot =
        |settings: &[&str]| sandbox.run_with(&format!("{MASTER} -c mine"), settings).warns(&[]);
    boot(&settings);
    for (setting, last_line) in [
        (
            "ADVANCED_AUDIT_POLICY={apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}",
            "restart these pods: kube-apiserver",
        ),
        ("APISERVER_EXTRA_SANS=api.example", "restart these pods: kube-apiserver"),
        ("NUM_NODES=4", "restart these pods: proxy"),
        ("MAX_PODS_PER_NODE=50", "now run: systemctl restart kubelet.service"),
        (
            "KUBELET_ARGS=--v=4",
            "now run: systemctl daemon-reload && systemctl restart kubelet.service",
        ),
        ("DNS_REPLICAS=1", "now run: kubekiln apply --again"),
    ] {
        settings.push(setting);
        let said = boot(&settings);
        assert!(said.ends_with(&format!("{last_line}\n")), "{setting}: {said}");
        assert_eq!(
            said.contains("restart these pods"),
            last_line.contains("restart these pods"),
            "{setting}: {said}"
        );
    }
    sandbox.write("root/etc/kubernetes/pki/oidc.crt", "someone else's");
    assert!(boot(&settings).ends_with("restart these pods: kube-apiserver\n"));
}

#[test]
fn a_dry_run_shows_the_change_and_no_secret() {
    let sandbox = Sandbox::with_cluster();
    let before = stamps(&sandbox);
    let first = sandbox.boot("--dry-run");
    let token = sandbox.value("cluster/kube-node-certs", "BOOTSTRAP_TOKEN");
    for secret in [&token[7..], &base64(&token[7..]), "PRIVATE", "LS0tLS1"] {
        assert!(!first.stdout.contains(secret) && !first.stderr.contains(secret));
    }
    first.warns(&["would issue 13 certificates"]);
    assert_eq!(stamps(&sandbox), before);

    sandbox.boot("").ok();
    sandbox.write(
        &format!("{MANIFESTS}/theirs.yaml"),
        "{apiVersion: v1, kind: Pod, metadata: {name: theirs}}",
    );
    assert!(sandbox.boot("--dry-run").ok().contains("No differences"));
    let before = stamps(&sandbox);
    let shown = sandbox.boot("--dry-run --set SCHEDULER_EXTRA_ARGS=--v=5").ok();
    assert!(
        shown.contains("--v: 2 -> 5") && shown.contains("would restart: kube-scheduler."),
        "{shown}"
    );
    assert_eq!(stamps(&sandbox), before);
}

#[test]
fn render_repeats_a_boot_from_what_it_recorded_and_spares_its_credentials() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    let inputs =
        "-e root/var/lib/kubekiln/host-env -e cluster/kube-env -e cluster/kube-master-certs";
    sandbox.run(&format!("diff --from root --to address {inputs}")).ok();
    let before = sandbox.current_files();
    sandbox.run("render -e kube-env -o root").fails(&["was set up by `kubekiln boot`"]);
    sandbox.run(&format!("render {inputs} -e address -o root")).warns(&["0 removed"]);
    assert!(sandbox.current_files().keys().eq(before.keys()));
    assert!(!sandbox.boot("").warns(&["5 files written"]).contains("warning"));
    assert_eq!(sandbox.current_files(), before);
}

#[test]
fn programs_go_where_the_distro_can_run_them() {
    let sandbox = Sandbox::with_cluster();
    let machine = if cfg!(target_arch = "aarch64") { 183 } else { 62 };
    let platform = if machine == 62 { "amd64" } else { "arm64" };
    sandbox.write("kubelet", elf(machine, "k")).write("plugins/bridge", elf(machine, "b"));
    let build = "bundle build -e cluster/kube-env -o b.tar.gz --binary kubelet=kubelet --platform";
    sandbox.run(&format!("{build} {platform} --binary cni=plugins --binary kubekiln=kubelet")).ok();
    for (distro, programs, plugins) in [
        ("flatcar", "opt/bin", "opt/cni/bin"),
        ("fedora-coreos", "usr/local/bin", "opt/cni/bin"),
        ("cos", "home/kubernetes/bin", "home/kubernetes/bin"),
    ] {
        sandbox
            .boot(&format!("-b b.tar.gz -d {distro}"))
            .warns(&[&format!("installed /{programs}/kubelet")]);
        assert_eq!(sandbox.bytes(&format!("root/{programs}/kubelet")), elf(machine, "k"));
        assert_eq!(sandbox.mode(&format!("root/{plugins}/bridge")), 0o755);
        for program in ["kubelet", "kubekiln"] {
            let unit = sandbox.read(&format!("root/etc/systemd/system/{program}.service"));
            assert!(unit.contains(&format!("ExecStart=/{programs}/{program} ")), "{unit}");
        }
    }
    assert_eq!(sandbox.tree("root/var/lib/kubekiln/backups/opt/bin").len(), 1);

    sandbox.write("kubelet", elf(machine, "newer")).run(&format!("{build} {platform}")).ok();
    let said = sandbox.boot("-b b.tar.gz -d cos").warns(&["restart kubelet.service"]);
    assert!(!said.contains("warning") && sandbox.path("root/home/kubernetes/bin/bridge").exists());
    sandbox.write("kubelet", elf(22, "s390x")).run(&format!("{build} s390x")).ok();
    sandbox.boot("-b b.tar.gz").fails(&["the programs of b.tar.gz are not for linux/"]);
}

#[test]
fn a_bundle_with_images_needs_the_runtime_before_any_write() {
    let sandbox = Sandbox::with_cluster();
    let images = sandbox.run("list images -e cluster/kube-env").ok();
    Layout::of(&Vec::from_iter(images.lines())).write(&sandbox, "images");
    sandbox.run("bundle build -e cluster/kube-env --images images -o b.tar.gz").ok();
    let before = stamps(&sandbox);
    let mut without_ctr = sandbox.command(KUBEKILN);
    without_ctr
        .env("PATH", sandbox.path("images"))
        .args(MASTER.split(' '))
        .args(["-b", "b.tar.gz"]);
    assert_eq!(Outcome::of(&mut without_ctr, "").code, Some(2));
    assert_eq!(stamps(&sandbox), before);
    Outcome::of(without_ctr.arg("--no-import"), "").warns(&["files written"]);
}

#[test]
fn a_bundle_from_before_boot_says_so() {
    let bundle = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.tar.gz");
    Sandbox::with_cluster()
        .boot(&format!("-b {bundle}"))
        .fails(&["older than `boot`", "build it again"]);
}

#[test]
fn what_would_take_the_place_of_its_files_is_reported() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    let pod = format!("{MANIFESTS}/kube-apiserver.yaml");
    sandbox.write(&format!("{pod}.bak"), sandbox.read(&pod)).write(&pod, "edited").write(
        "root/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf",
        "[Service]\nExecStart=\nExecStart=/a",
    );
    let strays =
        ["kube-apiserver.yaml.bak names the same pod", "10-kubeadm.conf replaces the command"];
    sandbox.boot("--strict").fails(&strays);
    sandbox.write("root/etc/systemd/system/kubelet.service.d/10-kubeadm.conf", "");
    assert!(!sandbox.boot("").warns(&[strays[0], "was edited after"]).contains(strays[1]));
    assert!(sandbox.tree("root/var/lib/kubekiln/backups").into_values().eq([b"edited"]));
}

#[test]
fn symlinks_never_lead_a_boot_out_of_its_root() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("outside/ca.key", "precious").write("root/etc/kubernetes/other", "");
    symlink(sandbox.path("outside"), sandbox.path("root/etc/kubernetes/pki")).unwrap();
    symlink("../outside", sandbox.path("root/var")).unwrap();
    symlink("../../../outside/ca.key", sandbox.path("root/etc/kubernetes/admin.conf")).unwrap();
    sandbox.boot("").ok();
    sandbox.boot("").warns(&[": 0 files written"]);
    assert_eq!(sandbox.tree("outside"), [("ca.key".into(), "precious".into())].into());
}

#[test]
fn boots_at_once_take_turns() {
    let sandbox = Sandbox::with_cluster();
    let reports = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| sandbox.boot("").warns(&[])))
            .map(|boot| boot.join().unwrap())
    });
    assert_eq!(reports.iter().filter(|said| said.contains("issued")).count(), 1, "{reports:#?}");
    assert_eq!(reports.iter().filter(|said| said.contains(": 0 files written")).count(), 3);
}

#[test]
fn a_master_becomes_a_worker_only_when_told_to() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    sandbox.run(WORKER).fails(&["would make it a worker"]);
    let said = sandbox.run(&format!("{WORKER} --set KUBERNETES_MASTER=false")).warns(&[
        "will stop these pods: etcd, kube-apiserver, kube-controller-manager, kube-scheduler",
        "pki/ca.key is on a node that does not need it",
    ]);
    assert!(!said.contains("kubekiln apply"));
}

#[test]
fn a_masked_unit_stays_masked_and_another_link_is_reported() {
    let sandbox = Sandbox::with_cluster();
    sandbox.boot("").ok();
    let [timer, service] = ["kubekiln-renew.timer", "kubelet.service"]
        .map(|unit| sandbox.path(&format!("root/etc/systemd/system/{unit}")));
    for (unit, target) in [(&timer, "/dev/null"), (&service, "/srv/mine")] {
        std::fs::remove_file(unit).unwrap();
        symlink(target, unit).unwrap();
    }
    sandbox.boot("").warns(&["kubelet.service was a link to /srv/mine"]);
    sandbox.boot("").warns(&[": 0 files written"]);
    assert!(timer.is_symlink() && !service.is_symlink());
}
