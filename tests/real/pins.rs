//! Which images a worker's boots import into real runtimes, and which stay pinned.

use crate::common::images::*;
use crate::common::node::{INIT, WORKER};
use crate::host::*;
use crate::import::{configure_storage, start_containerd, start_docker};

/// Boots a worker with three bundles, which name their images after `a.example`, `b.example` and
/// `c.example`. `pin` is a script that pins `$name` from `b.tar.gz` as a user would, and `pinned`
/// prints the names of all pinned images.
fn keeps_the_images_of_two_boots(host: &Host, runtime: &str, pin: &str, pinned: &str) {
    let sandbox = &host.sandbox;
    sandbox.write("address", "").run(INIT).ok();
    let settings = |name| {
        format!(
            "--set KUBE_ADDON_REGISTRY={name}.example --set KUBE_DOCKER_REGISTRY={name}.example"
        )
    };
    let [a, b, c] = ["a", "b", "c"].map(|name| {
        let inputs = format!("-e cluster/kube-env {}", settings(name));
        let all = sandbox.run(&format!("list images {inputs}")).ok();
        Layout::of(&Vec::from_iter(all.lines())).write(sandbox, name);
        sandbox.run(&format!("bundle build {inputs} --images {name} -o {name}.tar.gz")).ok();
        assert!(all.contains("/etcd:") && all.contains("/kube-apiserver:"));
        ["coredns", "kube-proxy", "pause"]
            .map(|it| all.lines().find(|name| name.contains(it)).unwrap().to_owned())
    });
    let boot = |name| {
        let boot = format!(
            "kubekiln {WORKER} -d flatcar -b {name}.tar.gz --set CONTAINER_RUNTIME={runtime}"
        );
        host.shell(&format!("{boot} {}", settings(name)))
    };
    let are_pinned = |groups: &[&[String]]| {
        let names = host.shell(&format!("{pinned} | LC_ALL=C sort -u")).ok();
        assert_eq!(Vec::from_iter(names.lines()), groups.concat());
    };
    assert_eq!(boot("a").warns(&[]).matches("imported ").count(), 3);
    are_pinned(&[&a]);
    host.shell(&format!("name={}\n{pin}", b[0])).ok();
    boot("b").ok();
    host.shell("kubekiln boot --again --root root").warns(&[": 0 files written"]);
    are_pinned(&[&a, &b]);

    // After a rollback, the boot to go back to is the first one again.
    host.shell("kubekiln boot --rollback --root root").ok();
    boot("c").warns(&[&format!("unpinned {}", b[1])]);
    are_pinned(&[&a, &b[..1], &c]);
    boot("b").ok();
    are_pinned(&[&b, &c]);
}

fn containerd_keeps_the_images_of_two_boots(folder: &str) {
    in_box(NEWEST, |host| {
        host.prefer(folder);
        start_containerd(host);
        let pin = "gzip -dc b.tar.gz | ctr -n k8s.io images import --platform linux/amd64 -
                   ctr -n k8s.io images label $name io.cri-containerd.pinned=pinned";
        let pinned = "ctr -n k8s.io images ls | awk '/pinned=pinned/ {print $1}'";
        keeps_the_images_of_two_boots(host, "containerd", pin, pinned);
    });
}

#[test]
fn containerd_1_6_keeps_the_images_of_two_boots() {
    containerd_keeps_the_images_of_two_boots("none");
}

#[test]
fn containerd_2_keeps_the_images_of_two_boots() {
    containerd_keeps_the_images_of_two_boots("forky/usr");
}

#[test]
fn docker_keeps_the_images_of_two_boots() {
    in_box(NEWEST, |host| {
        host.prefer("forky/usr");
        start_docker(host, false);
        let pin =
            "mkdir own; tar -cf - own | docker import - $name; docker create --name own $name none";
        let pinned = "docker inspect -f '{{.Config.Image}}' $(docker ps -aq)";
        keeps_the_images_of_two_boots(host, "docker", pin, pinned);
    });
}

#[test]
fn cri_o_keeps_the_images_of_two_boots() {
    in_box(NEWEST, |host| {
        configure_storage(host);
        let pin = r#"printf '[crio.image]\npinned_images = ["%s"]' $name >/etc/crio/crio.conf.d/10-mine.conf"#;
        let pinned = r#"cut -s -d '"' -f 2 /etc/crio/crio.conf.d/99-kubekiln-pinned.conf"#;
        keeps_the_images_of_two_boots(host, "cri-o", pin, pinned);
    });
}
