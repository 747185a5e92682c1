//! `bundle import`, into real runtimes.

use std::io::Read;

use serde_json::Value;

use crate::common::images::*;
use crate::common::node::{INIT, WORKER};
use crate::host::*;

const PLAIN: &str = "registry.example/plain:1";
const INDEXED: &str = "docker.io/library/indexed:1";

/// Builds `app.tar.gz`, whose images say `text`. Returns them: an index, an OCI manifest, and if
/// `pinned` one that is named by its digest.
fn build(host: &Host, text: &str, pinned: bool) -> Vec<Value> {
    let mut layout = Layout { base_size: 6 << 20, ..Layout::default() };
    let plain = layout.image(&format!("plain {text}"), "amd64");
    layout.name(PLAIN, plain);
    layout.as_docker = true;
    let index = layout.index(text);
    layout.name(INDEXED, index);
    let by_digest = format!(
        "registry.example/pinned:1@{}",
        layout.index_of("pinned", &["386", "amd64"])["digest"].as_str().unwrap()
    );
    let names = [PLAIN, "indexed:1", &by_digest];
    layout.write(host.sandbox.with_app(&names[..2 + usize::from(pinned)]), "images");
    host.sandbox.run(&format!("{BUILD_APP} --images images")).ok();
    host.sandbox.images_of("app.tar.gz")
}

/// Copies of `app.tar.gz` with a wrong byte in the large layer, which may then end there, and
/// without the last bytes of all.
fn damage(host: &Host) -> [&'static str; 3] {
    let bytes = host.sandbox.bytes("app.tar.gz");
    let mut unpacked = Vec::new();
    flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut unpacked).unwrap();
    unpacked[1 << 20] ^= 1;
    host.sandbox
        .write("flipped", gzip(&unpacked))
        .write("flipped-and-cut", gzip(&unpacked[..5 << 20]))
        .write("cut", &bytes[..bytes.len() - 4]);
    ["flipped", "cut", "flipped-and-cut"]
}

/// `state` prints what the names stand for.
fn imports_once_and_only_what_is_whole(
    host: &Host,
    runtime: &str,
    pinned: bool,
    state: &str,
) -> Vec<Value> {
    let import =
        |file: &str| host.shell(&format!("kubekiln bundle import {file} --runtime {runtime}"));
    let count = build(host, "old", pinned).len();
    // A runtime must not resume a layer from the wrong bytes that it was left with.
    import(damage(host)[2]).fails(&["cut short"]);
    import("app.tar.gz").warns(&[&format!("{count} images imported, 0 already")]);
    import("app.tar.gz").warns(&[&format!("0 images imported, {count} already")]);
    let before = host.shell(state).ok();
    let images = build(host, "new", pinned);
    for file in damage(host) {
        import(file).fails(&["damaged or altered"]);
        assert_eq!(host.shell(state).ok(), before);
    }
    import("<(cat app.tar.gz)").warns(&["2 images imported"]);
    assert_ne!(host.shell(state).ok(), before);
    a_boot_counts_on_what_it_has(host, runtime);
    images
}

fn a_boot_counts_on_what_it_has(host: &Host, runtime: &str) {
    let sandbox = &host.sandbox;
    sandbox.run(INIT).ok();
    let own = sandbox.run("list images -e cluster/kube-env").ok();
    Layout::of(&Vec::from_iter(own.lines())).write(sandbox, "own");
    sandbox.run("bundle build -e cluster/kube-env --images own -o cluster.tar.gz").ok();
    let boot = |image: &str| {
        let pod = format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{containers: [{{name: a, image: '{image}'}}]}}}}"
        );
        sandbox.write("more/manifests/a.yaml", pod);
        host.shell(&format!(
            "kubekiln {WORKER} -b cluster.tar.gz -c more -d flatcar --set CONTAINER_RUNTIME={runtime} \
             --allow doubtful-host --strict --dry-run"
        ))
    };
    sandbox.write("address", "");
    boot("indexed:1").ok();
    boot("indexed:2").fails(&["`indexed:2` is in neither the bundle nor the runtime"]);
}

pub fn start_containerd(host: &Host) {
    host.start("containerd", &["containerd"], &[]);
    host.until("ctr version");
}

fn containerd(folder: &str, version: &str) {
    in_box(NEWEST, |host| {
        host.prefer(folder);
        start_containerd(host);
        assert_eq!(host.shell("ctr version | grep Version:").ok().matches(version).count(), 2);
        let state = "ctr -n k8s.io images check | grep -v ^sha256: | awk '{print $1, $3, $4}'";
        let images = imports_once_and_only_what_is_whole(host, "containerd", true, state);
        for image in &images {
            let name = image["name"].as_str().unwrap().replace(":1@", "@");
            let row = host.shell(&format!("ctr -n k8s.io images ls name=={name}")).ok();
            assert!(
                row.contains(image["digest"].as_str().unwrap()) && row.contains("pinned=pinned"),
                "{row}"
            );
        }
        let text = format!(
            "mkdir mounted; ctr -n k8s.io images mount {INDEXED} mounted >&2; cat mounted/text; umount mounted"
        );
        assert_eq!(host.shell(&text).ok(), "new amd64");

        let layer = images[0]["platforms"][0]["layers"][1].as_str().unwrap();
        host.shell(&format!("ctr -n k8s.io content rm {layer}; kubekiln bundle import app.tar.gz"))
            .warns(&["1 image imported"]);

        host.shell("gzip -dc app.tar.gz | ctr -n stock images import --platform linux/amd64 -")
            .ok();
        assert_eq!(host.shell("ctr -n stock images check").ok().matches(" complete ").count(), 3);

        // As most images on Docker Hub are. ctr cannot even check another platform's.
        let mut layout = Layout::default();
        let index = layout.index_of("hub", &["amd64", "386", "arm64"]);
        layout.name(INDEXED, index);
        layout.write(host.sandbox.with_app(&[INDEXED]), "images");
        let script = format!(
            "kubekiln {BUILD_APP} --images images --platform arm64
             gzip -dc app.tar.gz | ctr -n k8s.io images import --platform linux/arm64 -
             kubekiln {BUILD_APP} --images images
             gzip -dc app.tar.gz | ctr -n stock images import -"
        );
        host.shell(&script).ok();
        host.shell("kubekiln bundle import app.tar.gz").warns(&["1 image imported"]);
        // With every platform, the index keeps its digest, and the node still loads only its own.
        host.sandbox.run(&format!("{BUILD_APP} --images images --platform all")).ok();
        host.shell("kubekiln bundle import app.tar.gz").warns(&["1 image imported"]);
        host.shell("kubekiln bundle import app.tar.gz").warns(&["0 images imported"]);

        follows_the_image_settings_of_cri(host);
    });
}

/// The running containerd has read neither of these files, as on a node's first boot.
fn follows_the_image_settings_of_cri(host: &Host) {
    let configure = |options: &str| {
        let config =
            format!("version = 2\n[plugins.'io.containerd.grpc.v1.cri'.containerd]\n{options}");
        host.shell_with("mkdir -p /etc/containerd; cat >/etc/containerd/config.toml", &config).ok();
    };
    let import = || host.shell("kubekiln bundle import app.tar.gz");
    let check = |snapshotter: &str, name: &str| {
        host.shell(&format!("ctr -n k8s.io images check --snapshotter {snapshotter} name=={name}"))
            .ok()
    };
    let mut layout = Layout::default();
    let image = layout.image("native", "amd64");
    layout.name(PLAIN, image);
    layout.write(host.sandbox.with_app(&[PLAIN]), "images");
    host.sandbox.run(&format!("{BUILD_APP} --images images")).ok();

    configure("snapshotter = 'not-loaded-yet'");
    import().warns(&["1 image imported"]);
    import().warns(&["0 images imported"]);
    configure("snapshotter = 'native'\ndiscard_unpacked_layers = true");
    import().warns(&["1 image imported"]);
    assert!(check("native", PLAIN).contains("true") && check("overlayfs", PLAIN).contains("false"));

    let layer = host.sandbox.images_of("app.tar.gz")[0]["platforms"][0]["layers"][1].take();
    host.shell(&format!("ctr -n k8s.io content rm {layer}")).ok();
    assert!(check("native", PLAIN).contains("incomplete"));
    import().warns(&["0 images imported"]);

    // A boot goes by the configuration that it is about to write.
    let pod = format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{containers: [{{name: a, image: '{PLAIN}'}}]}}}}"
    );
    let drop_in = "# kubekiln:\n#   path: etc/containerd/conf.d/10-native.toml\nversion = 2\n\
                   [plugins.'io.containerd.grpc.v1.cri'.containerd]\nsnapshotter = 'native'\n";
    host.sandbox
        .write("more/manifests/a.yaml", pod)
        .write("more/manifests/files/native.toml", drop_in);
    configure("");
    let boot = || host.shell(&format!("kubekiln {WORKER} -b cluster.tar.gz -c more -d flatcar"));
    boot().warns(&["imported registry.k8s.io/pause"]);
    assert!(check("native", "registry.k8s.io/pause:3.10.1").contains("true"));
    assert!(!boot().warns(&[]).contains("imported"));
}

#[test]
fn containerd_1_6() {
    containerd("none", " 1.6.");
}

#[test]
fn containerd_1_7() {
    containerd("trixie/usr", " 1.7.");
}

#[test]
fn containerd_2() {
    containerd("forky/usr", " 2.");
}

/// The race itself cannot be timed, so a wrapper stops the real ctr where it would have lost.
#[test]
fn an_import_that_loses_a_layer_to_the_collector_is_finished() {
    in_box(NEWEST, |host| {
        start_containerd(host);
        build(host, "old", true);
        let wrapper = "#!/bin/bash\n[ $4 = import ] || exec $CTR \"$@\"\n\
                       $CTR ${@:1:4} --no-unpack ${@:5}; echo 'ctr: parent snapshot a does not exist' >&2; exit 1";
        host.sandbox.write("bin/ctr", wrapper);
        host.shell("chmod +x bin/ctr; CTR=$(command -v ctr) PATH=bin:$PATH kubekiln bundle import app.tar.gz")
            .warns(&["3 images imported"]);
    });
}

#[test]
fn a_runtime_that_is_not_there_is_named() {
    in_box(NEWEST, |host| {
        host.prefer("forky/usr");
        build(host, "old", false);
        host.shell("kubekiln bundle import app.tar.gz")
            .fails(&["ctr -n k8s.io", "while containerd runs"]);
        host.sandbox.write("empty/file", "");
        host.shell("program=$(command -v kubekiln); PATH=empty $program bundle import app.tar.gz")
            .fails(&["cannot run ctr", "--runtime"]);
    });
}

pub fn start_docker(host: &Host, has_containerd_store: bool) {
    start_containerd(host);
    let daemon = "dockerd --containerd=/run/containerd/containerd.sock --iptables=false --ip6tables=false --bridge=none --config-file=daemon.json";
    let config = serde_json::json!({"features": {"containerd-snapshotter": has_containerd_store}});
    host.sandbox.write("daemon.json", config.to_string());
    host.start("dockerd", &daemon.split(' ').collect::<Vec<_>>(), &[]);
    host.until("docker info");
}

fn docker(folder: &str, has_containerd_store: bool) {
    in_box(NEWEST, |host| {
        host.prefer(folder);
        start_docker(host, has_containerd_store);
        let state = format!("docker image inspect -f '{{{{.Id}}}}' {PLAIN} {INDEXED}");
        imports_once_and_only_what_is_whole(host, "docker", has_containerd_store, &state);
        let before = host.shell(&state).ok();
        host.shell(&format!("docker rmi {PLAIN}")).exits(1, &["conflict"]);
        assert_eq!(host.shell(&format!("docker image prune -af >&2; {state}")).ok(), before);
        let text = format!("docker export $(docker create {INDEXED} none) | tar xO text");
        assert_eq!(host.shell(&text).ok(), "new amd64");

        host.sandbox.with_app(&[PLAIN, INDEXED]);
        let again = format!(
            "docker save {PLAIN} indexed:1 | gzip >saved; kubekiln {BUILD_APP} --images saved"
        );
        host.shell(&format!("{again}; kubekiln bundle import app.tar.gz --runtime docker"))
            .warns(&["0 images imported"]);

        if has_containerd_store {
            build(host, "other platform first", false);
            let script = format!(
                "mv app.tar.gz amd64; kubekiln {BUILD_APP} --images images --platform arm64; docker load <app.tar.gz"
            );
            host.sandbox.with_app(&[INDEXED]);
            host.shell(&script).ok();
            host.shell("kubekiln bundle import amd64 --runtime docker")
                .warns(&["2 images imported"]);
        } else {
            build(host, "new", true);
            host.shell("kubekiln bundle import app.tar.gz --runtime docker")
                .fails(&["pinned@sha256", "classic store"]);
        }
    });
}

#[test]
fn docker_20() {
    docker("bookworm/usr", false);
}

#[test]
fn docker_28_with_the_classic_store() {
    docker("forky/usr", false);
}

#[test]
fn docker_28_with_containerds_store() {
    docker("forky/usr", true);
}

pub fn configure_storage(host: &Host) {
    let storage =
        "[storage]\ndriver = 'overlay'\nrunroot = '/run/storage'\ngraphroot = '/var/lib/storage'";
    host.shell_with("cat >/etc/containers/storage.conf", storage).ok();
}

fn cri_o_storage(folder: &str) {
    in_box(NEWEST, |host| {
        host.prefer(folder);
        configure_storage(host);
        let users = "[crio.image]\npinned_images = ['mine/*']";
        host.shell_with(
            "mkdir -p /etc/crio/crio.conf.d; cat >/etc/crio/crio.conf.d/10-mine.conf",
            users,
        )
        .ok();
        let state = format!(
            "for name in {PLAIN} {INDEXED}; do skopeo inspect --raw containers-storage:$name; done"
        );
        let images = imports_once_and_only_what_is_whole(host, "cri-o", true, &state);
        let pins = host.shell("cat /etc/crio/crio.conf.d/99-kubekiln-pinned.conf").ok();
        let pins: Value = toml::from_str(&pins).unwrap();
        let by_digest =
            format!("registry.example/pinned@{}", images[1]["digest"].as_str().unwrap());
        assert_eq!(
            pins["crio"]["image"]["pinned_images"],
            serde_json::json!([INDEXED, "mine/*", by_digest, PLAIN])
        );
        assert_eq!(
            host.shell("cat /var/lib/storage/overlay/*/diff/text | grep -c 'new amd64'").ok(),
            "1\n"
        );

        host.shell("cd /etc/crio/crio.conf.d; mv 10-mine.conf mine.conf").ok();
        host.shell("kubekiln bundle import app.tar.gz --runtime cri-o")
            .fails(&["mine.conf would override"]);
    });
}

#[test]
fn cri_o_storage_through_skopeo_1_9() {
    cri_o_storage("none");
}

#[test]
fn cri_o_storage_through_a_new_skopeo() {
    cri_o_storage("skopeo");
}
