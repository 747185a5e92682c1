//! The runtime's files for `IMAGE_MIRROR`, and the header field `for_each` that they use.

use serde_json::{Value, json};

use crate::common::images::*;
use crate::common::node::{INIT, WORKER};
use crate::common::*;

const MIRROR: &str = "--set IMAGE_MIRROR=site.example:5000/all";
const FOLDER: &str = "root/etc/containerd/mirror.d";
const CONFIG: &str = "root/etc/containerd/config.toml";
const CRI: &str = "io.containerd.grpc.v1.cri";

fn boot(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.run(&format!("{WORKER} {MIRROR} {arguments}"))
}

fn toml(sandbox: &Sandbox, path: &str) -> Value {
    toml::from_str(&sandbox.read(path)).unwrap()
}

fn hosts(sandbox: &Sandbox, registry: &str) -> Value {
    toml(sandbox, &format!("{FOLDER}/{registry}/hosts.toml"))
}

fn registry_settings(sandbox: &Sandbox) -> Value {
    let mut drop_in = toml(sandbox, "root/etc/containerd/conf.d/50-kubekiln.toml");
    drop_in["plugins"][CRI]["registry"].take()
}

#[test]
fn a_worker_covers_every_registry_that_the_cluster_may_use() {
    let sandbox = Sandbox::with_cluster();
    Layout::of(&["bundled.example/a:1"])
        .write(sandbox.with_app(&["bundled.example/a:1"]), "images");
    sandbox.run(&format!("{BUILD_APP} --images images")).ok();
    // This addon is off, and only a flag names its second image.
    let container =
        "{name: a, image: 'Off.example:8443/a:1', args: [--helper-image=found.example/b:1]}";
    sandbox.write(
        "more/addons/off/pod.yaml",
        format!("{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{containers: [{container}]}}}}"),
    );
    let settings = "--set IMAGE_MIRROR_EXTRA_SOURCES=extra.example --set KUBE_DOCKER_REGISTRY=moved.example/k8s";
    boot(&sandbox, &format!("-b app.tar.gz -c more --no-import {settings}")).ok();
    let server = |registry| hosts(&sandbox, registry)["server"].take();
    for registry in [
        "registry.k8s.io",
        "docker.io",
        "quay.io",
        "bundled.example",
        "found.example",
        "extra.example",
        "moved.example",
    ] {
        assert_eq!(server(registry), format!("https://site.example:5000/v2/all/{registry}"));
    }
    assert_eq!(server("Off.example:8443"), "https://site.example:5000/v2/all/off.example-8443");
    assert_eq!(server("site.example:5000"), "https://site.example:5000/v2");
    assert!(server("_default").as_str().unwrap().starts_with("https://127.0.0.1:0/"));
    assert_eq!(registry_settings(&sandbox), json!({"config_path": "/etc/containerd/mirror.d"}));
    sandbox.run("boot --again --root root").warns(&[": 0 files written"]);

    // containerd would pull directly from a registry whose folder is empty.
    boot(&sandbox, "--set IMAGE_MIRROR_PLAIN_HTTP=true").ok();
    assert!(!sandbox.path(&format!("{FOLDER}/extra.example")).exists());
    assert_eq!(server("quay.io"), "http://site.example:5000/v2/all/quay.io");
}

#[test]
fn the_nodes_own_settings_return_when_the_mirror_goes() {
    let sandbox = Sandbox::with_cluster();
    let registry = format!("plugins.'{CRI}'.registry");
    let config = format!(
        "version = 2\n[{registry}.mirrors.'docker.io'] # ours\nendpoint = ['https://old.example']\n\
         [{registry}.configs.'old.example'.tls]\ninsecure_skip_verify = true\n"
    );
    sandbox
        .write(CONFIG, config)
        .write("root/etc/containerd/certs.d/docker.io/hosts.toml", "server = 'https://old.example'")
        .write("root/etc/containerd/certs.d/own.example_5000_/hosts.toml", "ca = 'own.crt'")
        .write("root/etc/containerd/certs.d/own.example_5000_/own.crt", "theirs");
    sandbox.run(WORKER).ok();
    let before = sandbox.tree("root/etc/containerd");
    let old_settings = registry_settings(&sandbox);

    boot(&sandbox, "").warns(&["settings for own.example:5000", "rename `registry.mirrors`"]);
    let settings = registry_settings(&sandbox);
    assert!(settings["mirrors"].is_null() && settings["configs"]["old.example"]["tls"].is_null());
    boot(&sandbox, "--set IMAGE_MIRROR_EXCEPTIONS=own.example:5000,quay.io --strict").ok();
    assert_eq!(hosts(&sandbox, "own.example:5000"), json!({"ca": "own.crt"}));
    assert_eq!(sandbox.read(&format!("{FOLDER}/own.example:5000/own.crt")), "theirs");
    assert_eq!(hosts(&sandbox, "quay.io"), json!({"host": {}}));

    sandbox.run(WORKER).warns(&["restart containerd.service"]);
    let after = sandbox.tree("root/etc/containerd");
    assert!(before.keys().eq(after.keys()), "{:?}", after.keys());
    assert!(before.iter().all(|(path, old)| !path.starts_with("certs.d") || after[path] == *old));
    assert_eq!(registry_settings(&sandbox), old_settings);
    assert!(sandbox.read(CONFIG).contains(".mirrors.'docker.io'] # ours"));

    let drop_in =
        format!("version = 2\n[{registry}.mirrors.'a.example']\nendpoint = ['https://b.example']");
    sandbox.write("root/etc/containerd/conf.d/10-own.toml", drop_in);
    boot(&sandbox, "").fails(&["10-own.toml sets `registry.mirrors`"]);
}

#[test]
fn the_login_reaches_every_node_and_stays_secret() {
    let (sandbox, encoded) = (Sandbox::with_cluster(), base64("user:canary"));
    let init = INIT.replace("init cluster", "init new");
    sandbox.run(&format!("{init} {MIRROR} --set IMAGE_MIRROR_LOGIN=user:canary")).ok();
    assert!(!sandbox.read("new/kube-env").contains("canary"));
    for (runtime, file) in [
        ("containerd", "root/etc/containerd/conf.d/50-kubekiln.toml"),
        ("cri-o", "root/etc/crio/kubekiln-auth.json"),
    ] {
        let boot = format!(
            "boot -v --root {runtime}/root -d debian -e new/kube-env -e new/kube-node-certs -e address \
             --set NODE_NAME=a --set CONTAINER_RUNTIME={runtime}"
        );
        let build = format!(
            "bundle build -e new/kube-env -e new/kube-node-certs --set CONTAINER_RUNTIME={runtime} -o a.tar.gz"
        );
        let extract = format!("bundle extract a.tar.gz -o {runtime}/extracted");
        for line in [format!("{boot} --dry-run"), boot, build, extract] {
            let outcome = sandbox.run(&line);
            let said = format!("{}{}", outcome.stdout, outcome.stderr);
            assert!(
                outcome.code == Some(0) && !said.contains("canary") && !said.contains(&encoded),
                "{said}"
            );
        }
        assert!(sandbox.read(&format!("{runtime}/{file}")).contains(&encoded));
        for (path, bytes) in sandbox.tree(runtime) {
            let is_private =
                path.starts_with("root") && sandbox.mode(&format!("{runtime}/{path}")) == 0o600;
            assert!(is_private || !String::from_utf8_lossy(&bytes).contains(&encoded), "{path}");
        }
    }
}

#[test]
fn the_ca_is_written_as_go_reads_it() {
    let sandbox = Sandbox::with_cluster();
    let encoded = sandbox.value("cluster/kube-node-certs", "CA_CERT");
    boot(&sandbox, &format!("--set IMAGE_MIRROR_CA={encoded}")).ok();
    let pem = sandbox.read(&format!("{FOLDER}/ca.crt"));
    assert_eq!(pem, sandbox.read("root/etc/kubernetes/pki/ca.crt"));
    assert_eq!(hosts(&sandbox, "quay.io")["ca"], "/etc/containerd/mirror.d/ca.crt");
    for form in [pem.replace('\n', "\r\n"), pem.replace('\n', " ")] {
        let setting = format!("IMAGE_MIRROR_CA={form}");
        sandbox.run_with(&format!("{WORKER} {MIRROR}"), &[&setting]).ok();
        assert_eq!(sandbox.read(&format!("{FOLDER}/ca.crt")), pem);
    }
    let key = sandbox.value("cluster/kube-master-certs", "CA_KEY");
    assert!(
        !boot(&sandbox, &format!("--set IMAGE_MIRROR_CA={key}"))
            .fails(&["not certificates"])
            .contains(&key[40..80])
    );
}

#[test]
fn a_mirror_that_could_not_work_is_refused() {
    let sandbox = Sandbox::with_cluster();
    for (setting, cause) in [
        ("CONTAINER_RUNTIME=docker", "Docker can mirror only docker.io"),
        ("CONFIGURE_RUNTIME=false", "would not use the mirror"),
        ("IMAGE_MIRROR=https://site.example", "no scheme"),
        ("IMAGE_MIRROR=site/all", "no dot and no port"),
        ("IMAGE_MIRROR_CA=/etc/ca.crt", "not certificates"),
        ("IMAGE_MIRROR_LOGIN=user", "USER:PASSWORD"),
        ("IMAGE_MIRROR_EXTRA_SOURCES=quay.io/team", "no scheme or path"),
        ("IMAGE_MIRROR_EXCEPTIONS=..", "not a registry's host"),
    ] {
        boot(&sandbox, &format!("--set {setting}")).fails(&[cause]);
    }
    assert!(!sandbox.path("root/etc/containerd").exists());
}

#[test]
fn with_a_mirror_nothing_warns_of_images_that_will_be_pulled() {
    let sandbox = Sandbox::with_cluster();
    sandbox.with_app(&["busybox"]);
    let check = "check -e kube-env -c mine --set ADDONS=app --strict";
    sandbox.run(check).reports(1, &["always-pulled"]);
    sandbox.run(&format!("{check} {MIRROR}")).ok();
    let build = format!("bundle build -e cluster/kube-env {MIRROR} --strict -o cluster.tar.gz");
    sandbox.run(&build).warns(&["the nodes pull them from IMAGE_MIRROR"]);
    boot(&sandbox, "-b cluster.tar.gz --strict").ok();
}

#[test]
fn for_each_writes_a_file_for_each_item() {
    let sandbox = Sandbox::new();
    let render = |header: &str, names: &str| {
        let template =
            format!("# kubekiln:\n#   {}\nname={{{{ ITEM }}}}\n", header.replace('\n', "\n#   "));
        sandbox.write("mine/manifests/files/each.txt.tera", template);
        sandbox.run(&format!(
            "render -e kube-env -c mine -o out each.txt --set NAMES={names} --set MY_TOKEN=a"
        ))
    };
    let header = "for_each: '{{ NAMES }}'\npath: etc/each/{{ ITEM }}.txt";
    render(header, "a,b,a").ok();
    let files = ["a", "b"].map(|name| (format!("{name}.txt"), format!("name={name}\n").into()));
    assert_eq!(sandbox.tree("out/etc/each"), files.into());
    render(header, "a,../b").fails(&["cannot be part of a path"]);
    render(&header.replace("NAMES", "MY_TOKEN"), "a").fails(&["reads a secret"]);
    render("for_each: a\npath: etc/a", "a").fails(&["the same path"]);
    render("path: etc/{{ ITEM }}", "a").fails(&["not a valid path"]);
}

#[test]
fn the_nodes_own_trust_in_the_mirror_is_not_dropped() {
    for (name, text) in [
        ("ca.crt", "theirs"),
        ("hosts.toml", "[host.'https://site.example:5000']\n  ca = '/etc/site.pem'"),
        ("hosts.toml", "skip_verify = true"),
        ("hosts.toml", "server = 'http://site.example:5000'"),
    ] {
        let sandbox = Sandbox::with_cluster();
        sandbox.write(&format!("root/etc/containerd/certs.d/site.example:5000/{name}"), text);
        boot(&sandbox, "").fails(&["certs.d/site.example:5000", "IMAGE_MIRROR_CA"]);
        let authority = sandbox.value("cluster/kube-node-certs", "CA_CERT");
        boot(&sandbox, &format!("--set IMAGE_MIRROR_CA={authority}")).ok();
    }
}

#[test]
fn a_bundle_that_cannot_set_up_the_mirror_is_refused() {
    let sandbox = crate::node_memory::first_releases_node();
    let added = format!("{}\nIMAGE_MIRROR: site.example\n", sandbox.read("root/srv/keys"));
    sandbox.write("root/srv/keys", added);
    sandbox.run("boot --again --root root").fails(&["older than IMAGE_MIRROR"]);
}
