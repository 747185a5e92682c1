//! `boot --root --platform`, which prepares the files of a machine of another architecture.

use crate::common::images::*;
use crate::common::node::WORKER;
use crate::common::*;

/// The architecture that this machine is not, with its ELF number; then this machine's.
const ARCHITECTURES: [(&str, u8); 2] = match cfg!(target_arch = "aarch64") {
    true => [("amd64", 62), ("arm64", 183)],
    false => [("arm64", 183), ("amd64", 62)],
};

/// Has `cluster.tar.gz`, built with `arguments` from programs and images for both architectures.
fn with_bundle(arguments: &str) -> Sandbox {
    let (sandbox, mut layout) = (Sandbox::with_cluster(), Layout::default());
    for name in sandbox.run("list images -e cluster/kube-env").ok().lines() {
        let index = layout.index(name);
        layout.name(name, index);
    }
    layout.write(&sandbox, "images");
    sandbox
        .write("foreign", elf(ARCHITECTURES[0].1, "a"))
        .write("native", elf(ARCHITECTURES[1].1, "b"));
    sandbox.run(&format!("bundle build -e cluster/kube-env -o cluster.tar.gz {arguments}")).ok();
    sandbox
}

fn boot(sandbox: &Sandbox, arguments: &str) -> Outcome {
    let platform = ARCHITECTURES[0].0;
    sandbox.run(&format!("{WORKER} -b cluster.tar.gz --platform {platform} {arguments}"))
}

#[test]
fn the_machine_gets_its_own_programs_and_imports_its_images_later() {
    let sandbox = with_bundle(
        "--images images --platform amd64,arm64 --binary kubelet=foreign --binary kubelet=native \
         --binary kubekiln=foreign --binary kubekiln=native",
    );
    // There is no ctr on the PATH, so an import would fail.
    boot(&sandbox, "").warns(&["imports any images itself"]);
    sandbox.run("boot --again --root root").warns(&[": 0 files written"]);
    for program in ["kubelet", "kubekiln"] {
        assert_eq!(sandbox.bytes(&format!("root/opt/bin/{program}")), sandbox.bytes("foreign"));
    }
    assert!(sandbox.read("root/var/lib/kubekiln/boot.json").contains(r#""no_import": false"#));
}

#[test]
fn what_the_machine_could_not_run_is_refused() {
    let sandbox =
        with_bundle(&format!("--platform {} --binary kubelet=native", ARCHITECTURES[1].0));
    boot(&sandbox, "").fails(&["the programs of", "are not for"]);
    let sandbox = with_bundle(&format!("--platform {} --images images", ARCHITECTURES[1].0));
    boot(&sandbox, "").fails(&["build it with `--platform"]);

    // The kubekiln that runs here is of no use to that machine's units.
    sandbox.write("root/usr/bin/kubekiln", sandbox.bytes("native"));
    boot(&sandbox, "--no-import").fails(&["need a kubekiln for"]);
    assert!(!sandbox.path("root/etc/kubernetes").exists());
    sandbox.write("root/usr/bin/kubekiln", sandbox.bytes("foreign"));
    boot(&sandbox, "--no-import").ok();
    let unit = sandbox.read("root/etc/systemd/system/kubekiln.service");
    assert!(unit.contains("ExecStart=/usr/bin/kubekiln "), "{unit}");

    let live = format!("boot --dry-run -e cluster/kube-env --platform {}", ARCHITECTURES[0].0);
    sandbox.run(&live).fails(&["cannot run the programs of", "--root"]);
}
