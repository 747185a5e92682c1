//! The programs in a bundle.

use std::os::unix::fs::PermissionsExt;

use crate::common::images::*;
use crate::common::*;

fn with_programs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .with_app(&["a:1"])
        .write("amd", elf(62, "a"))
        .write("arm", elf(183, "b"))
        .write("plugins/bridge", elf(62, "c"))
        .write("plugins/LICENSE", "text")
        .write("script", "#!/bin/sh");
    sandbox
}

#[test]
fn programs_are_filed_by_their_architecture_and_extracted_executable() {
    let sandbox = with_programs();
    let programs =
        "--binary kubelet=arm --binary cni=plugins --binary kubelet=amd --binary hook=script";
    sandbox
        .run(&format!("{BUILD_APP} --platform amd64,arm64 {programs}"))
        .warns(&["no cni/bridge for arm64"]);
    sandbox.run("bundle extract app.tar.gz -o out").ok();
    let sources = [
        ("amd64/cni/bridge", "plugins/bridge"),
        ("amd64/hook", "script"),
        ("amd64/kubelet", "amd"),
        ("arm64/hook", "script"),
        ("arm64/kubelet", "arm"),
    ];
    assert_eq!(
        sandbox.tree("out/bin"),
        sources.map(|(path, source)| (path.into(), sandbox.bytes(source))).into()
    );
    assert_ne!(
        sandbox.path("out/bin/amd64/kubelet").metadata().unwrap().permissions().mode() & 0o100,
        0
    );
    assert!(sandbox.run("bundle inspect app.tar.gz").ok().contains("amd64/cni/bridge"));
}

#[test]
fn what_could_not_run_on_the_node_is_refused() {
    let sandbox = with_programs();
    for (binary, cause) in [
        ("a=arm", "is for arm64, not linux/amd64"),
        ("a=kube-env", "neither a Linux program"),
        ("a=mine", "neither a Linux program"),
        ("a=absent", "cannot read absent"),
        ("a=amd --binary a=script", "is taken"),
        ("a=amd --binary a=plugins", "is taken"),
        ("../a=amd", "a name and a path"),
        ("amd", "a name and a path"),
    ] {
        sandbox.run(&format!("{BUILD_APP} --binary {binary}")).fails(&[cause]);
    }
    assert!(!sandbox.path("app.tar.gz").exists());
}
