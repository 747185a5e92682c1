//! Each way to get kubekiln gives a program that needs nothing of the checkout.

use std::process::Command;
use std::sync::Mutex;

use crate::common::*;
use crate::machine::run;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
/// Not Cargo's usual folder, whose program the other tests are running.
const BUILDS: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/install");
/// Both tests build in that folder, with the same flags, so that the dependencies are compiled once.
static BUILDING: Mutex<()> = Mutex::new(());
const RENDER: &str = "render -e kube-env -d flatcar";

#[test]
fn cargo_installs_it_from_a_repository_and_from_the_crates_folder() {
    let sandbox = Sandbox::new();
    let script = format!(
        "export CARGO_TARGET_DIR={BUILDS} CARGO_PROFILE_DEV_DEBUG=0 CARGO_INCREMENTAL=0
         export RUSTFLAGS=-Ctarget-feature=+crt-static CARGO_BUILD_TARGET=$(rustc --print host-tuple)
         git init -q copy
         git -C {PROJECT} ls-files -z | tar -C {PROJECT} --null -cT - | tar -C copy -x
         git -C copy add -A
         git -C copy -c user.name=test -c user.email=test@example.invalid commit -qm test
         install() {{ cargo install -q --locked --debug --root $@; }}
         (cd copy; cargo package -q --locked --no-verify)
         install git --git file://$PWD/copy
         tar xzf {BUILDS}/package/kubekiln-{version}.crate
         install crate --path kubekiln-{version}
         rm -rf copy kubekiln-{version}",
        version = env!("CARGO_PKG_VERSION")
    );
    let building = BUILDING.lock();
    run(&sandbox, &script).ok();
    drop(building);
    for way in ["git", "crate"] {
        assert_eq!(
            run(&sandbox, &format!("{way}/bin/kubekiln {RENDER}")).ok(),
            sandbox.run(RENDER).ok()
        );
    }
}

#[test]
fn the_release_runs_in_an_empty_chroot_and_has_its_manual_and_units() {
    let sandbox = Sandbox::new();
    let mut release = Command::new(format!("{PROJECT}/scripts/release"));
    // An optimised build would take a third of CI's time.
    release.envs([
        ("PROFILE", "dev"),
        ("CARGO_PROFILE_DEV_DEBUG", "0"),
        ("CARGO_INCREMENTAL", "0"),
    ]);
    let building = BUILDING.lock();
    Outcome::of(release.env("CARGO_TARGET_DIR", BUILDS).arg(sandbox.path("dist")), "").ok();
    drop(building);

    let alone =
        "(cd dist; sha256sum --quiet -c SHA256SUMS); mkdir empty; cp dist/kubekiln kube-env empty/";
    run(&sandbox, alone).ok();
    let in_chroot =
        |line: &str| run(&sandbox, &format!("unshare --net chroot empty /kubekiln {line}")).ok();
    assert_eq!(in_chroot(RENDER), sandbox.run(RENDER).ok());
    in_chroot("init c --set KUBERNETES_VERSION=1.34.3 --set KUBERNETES_MASTER_NAME=192.0.2.10");
    in_chroot("bundle build -e c/kube-env -o cluster.tar.gz");
    in_chroot(
        "boot -b cluster.tar.gz -e c/kube-env -e c/kube-master-certs \
         --set NODE_NAME=a --set NODE_IP=192.0.2.10 --set KUBEKILN_PATH=/kubekiln",
    );
    assert!(sandbox.read("empty/etc/kubernetes/pki/apiserver.crt").contains("CERTIFICATE"));

    let installed = |script: &str| {
        let install = "mount -t tmpfs tmpfs /usr/local; tar -C /usr/local --strip-components=1 -xf dist/*.tar.gz";
        let mut unshare = sandbox.command("unshare");
        unshare.args(["--mount", "bash", "-ec", &format!("{install}; {script}")]);
        let outcome = Outcome::of(unshare.env("PATH", "/usr/local/bin:/usr/bin:/bin"), "");
        assert_eq!(outcome.stderr, "");
        outcome.ok()
    };
    let page =
        installed("mandoc -Werror -Tascii /usr/local/share/man/man1/kubekiln-bundle-build.1");
    assert!(page.contains("kubekiln bundle build -e kube-env --distro flatcar"), "{page}");
    let completed = installed(
        ". /usr/local/share/bash-completion/completions/kubekiln; COMP_WORDS=(kubekiln bundle ve) COMP_CWORD=2
         _kubekiln kubekiln ve bundle; echo $COMPREPLY",
    );
    assert_eq!(completed, "verify\n");
    let units = installed("cd /usr/local/lib/systemd/system; systemd-analyze verify *; ls");
    assert_eq!(units.lines().count(), 5, "{units}");
}
