//! Building bundles, and rendering from them.

use crate::common::*;

const BUILD: &str = "bundle build -e kube-env -o b.tar.gz";

/// Two catalogs that replace, patch and redeclare at the same paths.
fn with_layers() -> Sandbox {
    let sandbox = Sandbox::new();
    let patch = |flag| format!("spec: {{containers: [{{name: etcd, command: [{flag}]}}]}}");
    sandbox
        .write("one/manifests/etcd.patch.yaml", patch("--one, --both=1"))
        .write("two/manifests/etcd.patch.yaml", patch("--two, --both=2"))
        .write(
            "one/manifests/kube-scheduler.yaml.tera",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a, command: [a]}]}",
        )
        .write(
            "one/manifests/settings/z.yaml",
            "DNS_REPLICAS: {default: 4}\nMAX_PODS_PER_NODE: {default: 40}",
        )
        .write("two/manifests/settings/a.yaml", "DNS_REPLICAS: {default: 5}")
        .write("two/distros/site/distro.yaml", "parent: flatcar");
    sandbox
}

#[test]
fn a_bundle_renders_the_same_bytes_as_its_catalog_on_every_distro_and_role() {
    let sandbox = with_layers();
    sandbox.run(&format!("{BUILD} -c one -c two -d flatcar")).ok();
    for distro in sandbox.distros().into_iter().chain(["site".into()]) {
        for role in [true, false] {
            let render = format!(
                "render manifests/ addons/ -e kube-env -d {distro} --set KUBERNETES_MASTER={role} --set SCHEDULER_EXTRA_ARGS=--v=1"
            );
            assert_eq!(
                sandbox.run(&format!("{render} -b b.tar.gz")).ok(),
                sandbox.run(&format!("{render} -c one -c two")).ok()
            );
        }
    }
}

#[test]
fn a_bundle_of_a_bundle_is_the_same_bundle() {
    let sandbox = with_layers();
    sandbox.run(&format!("{BUILD} -c one -c two -d site")).ok();
    sandbox.run("bundle build -e kube-env -b b.tar.gz -o again.tar.gz").ok();
    assert!(
        std::fs::read(sandbox.path("b.tar.gz")).unwrap()
            == std::fs::read(sandbox.path("again.tar.gz")).unwrap()
    );
}

#[test]
fn a_bundle_supplies_the_version_and_the_distro() {
    let sandbox = Sandbox::new();
    sandbox.run("bundle build --set KUBERNETES_VERSION=v1.33.4 -d rhel -o b.tar.gz").ok();
    let proxy = sandbox.run("render -b b.tar.gz --set KUBERNETES_MASTER_NAME=api").object();
    assert_eq!(proxy["spec"]["containers"][0]["image"], "registry.k8s.io/kube-proxy:v1.33.4");
    assert_eq!(flag(&proxy, "proxy-mode"), Some("nftables"));
    sandbox.run("bundle build -o none.tar.gz").fails(&["KUBERNETES_VERSION"]);
    sandbox.run("render -b b.tar.gz -b b.tar.gz").fails(&["both whole bundles"]);
}

#[test]
fn rendered_holds_what_the_kube_env_allows_and_the_rest_is_listed() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("{BUILD} --set NODE_IP= --set KUBERNETES_MASTER="))
        .warns(&["each node renders at boot: manifests/etcd, as it needs NODE_IP"]);
    let index = sandbox.run("bundle inspect b.tar.gz --format json").json();
    assert!(
        items(&index["left_out"])
            .iter()
            .map(|out| &out["template"])
            .eq(["manifests/etcd", "manifests/kube-apiserver"])
    );
    assert!(sandbox.run("bundle inspect b.tar.gz").ok().contains("kube-dns"));

    sandbox.run("bundle extract b.tar.gz -o unpacked").ok();
    sandbox.run("render -e kube-env -o out").ok();
    let mut expected = sandbox.tree("out/etc/kubernetes");
    expected.retain(|path, _| !path.contains("etcd") && !path.contains("apiserver"));
    assert_eq!(sandbox.tree("unpacked/rendered"), expected);
    sandbox.run("bundle extract b.tar.gz -o unpacked").fails(&["not empty"]);
}

#[test]
fn a_failed_build_keeps_the_old_bundle() {
    let sandbox = Sandbox::new();
    let before = sandbox.write("b.tar.gz", "old").tree(".");
    sandbox.run(&format!("{BUILD} --set DNS_REPLICAS=many")).fails(&["DNS_REPLICAS"]);
    assert_eq!(sandbox.tree("."), before);
}

#[test]
fn an_addon_bundle_carries_what_the_addon_needs_and_changes_nothing_else() {
    let sandbox = Sandbox::new();
    let config_map =
        |name: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n");
    sandbox
        .write("mine/addons/app/addon.yaml", "requires: base")
        .write("mine/addons/app/a.yaml.tera", config_map("app") + "data:\n  {% include 'probes.yaml.tera' %}")
        .write("mine/addons/base/b.yaml", config_map("base"))
        .write("mine/addons/other/c.yaml", config_map("other"))
        .write("mine/distros/flatcar/addons/app/a.patch.yaml", "data: {distro: flatcar}")
        .write("mine/manifests/partials/probes.yaml.tera", "url: {{ APP_URL }}")
        .write("mine/manifests/settings/s.yaml", "APP_URL: {derive: 'http://{{ APP_HOST }}'}\nAPP_HOST: {default: 010, required: true}\nDNS_REPLICAS: {default: 9}");
    sandbox.run("bundle build -c mine --addon app -o app.tar.gz").ok();
    assert_eq!(
        sandbox.run("bundle inspect app.tar.gz --format json").json()["addons"],
        serde_json::json!(["app", "base"])
    );

    sandbox.run(BUILD).ok();
    let objects = sandbox.run("render -e kube-env -b app.tar.gz -b b.tar.gz -d flatcar").objects();
    assert_eq!(
        named(&objects, "app")["data"],
        serde_json::json!({"url": "http://010", "distro": "flatcar"})
    );
    let others: Vec<_> = objects
        .iter()
        .filter(|object| !["app", "base"].iter().any(|name| object["metadata"]["name"] == *name))
        .cloned()
        .collect();
    assert_eq!(
        (others.len() + 2, others),
        (objects.len(), sandbox.run("render -e kube-env -d flatcar").objects())
    );
}

#[test]
fn an_addon_bundle_takes_the_place_of_the_addon_beneath_and_of_its_rival() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine/addons/coredns/extra.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}",
    );
    sandbox.run(&format!("{BUILD} -c mine")).ok();
    sandbox.run("bundle build -e kube-env --addon coredns -o dns.tar.gz").ok();
    assert_eq!(
        sandbox.run("render -e kube-env -b b.tar.gz -b dns.tar.gz").ok(),
        sandbox.run("render -e kube-env --set ADDONS=coredns").ok()
    );
}

/// The fixtures are never rebuilt: they stand for the bundles that users already have. The whole
/// one has two catalogs whose patches stack.
#[test]
fn bundles_of_format_1_open_and_render_as_they_did() {
    let sandbox = Sandbox::new();
    sandbox.write("whole.tar.gz", include_bytes!("../fixtures/format-1.tar.gz"));
    sandbox.write("addon.tar.gz", include_bytes!("../fixtures/format-1-addon.tar.gz"));
    let node = ["KUBERNETES_MASTER=true", "NODE_NAME=master-1", "NODE_IP=192.0.2.10"];
    sandbox.run_with("render -b whole.tar.gz -b addon.tar.gz -o out", &node).ok();
    let mut expected = std::collections::BTreeMap::new();
    for name in ["whole", "addon"] {
        sandbox.run(&format!("bundle extract {name}.tar.gz -o {name}")).ok();
        expected.extend(sandbox.tree(&format!("{name}/rendered")));
    }
    assert_eq!(sandbox.tree("out/etc/kubernetes"), expected);
    assert!(
        sandbox.run("render -e kube-env -b addon.tar.gz").ok().contains("hello, cluster.local")
    );
}

#[test]
fn a_signed_bundle_of_format_1_gives_its_images_and_programs() {
    let sandbox = Sandbox::new();
    sandbox.write("old.tar.gz", include_bytes!("../fixtures/format-1-images.tar.gz"));
    sandbox.write("key.pub", include_bytes!("../fixtures/format-1-images.pub"));
    sandbox.run("bundle extract old.tar.gz --trust key.pub -o out").ok();
    assert_eq!(sandbox.read("out/bin/arm64/hello"), "#!/bin/sh\necho hello\n");
    let images = sandbox.images_of("old.tar.gz");
    assert_eq!(images[0]["name"], "registry.example/app:1");
    sandbox.run("bundle build --addon app -b old.tar.gz --images old.tar.gz --platform amd64,arm64 -o new.tar.gz").ok();
    assert_eq!(sandbox.images_of("new.tar.gz"), images);
}

#[test]
fn an_addon_bundle_brings_other_addons_declarations_but_not_the_clusters() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/addons/app/a.yaml.tera", "apiVersion: v1\nkind: ConfigMap\ndata: {a: '{{ DB_PORT }} {{ DNS_REPLICAS }} {{ distro.rack | default(value=0) }}'}")
        .write("mine/addons/db/addon.yaml", "settings: {DB_PORT: {default: 5432}}")
        .write("mine/manifests/settings/s.yaml", "DNS_REPLICAS: {default: 7}");
    sandbox.run("bundle build -c mine --addon app -o app.tar.gz").warns(&["the fact `rack`"]);
    assert_eq!(sandbox.run("render app -b app.tar.gz").object()["data"]["a"], "5432 2 0");
}

#[test]
fn the_output_may_be_a_symlink_but_nothing_else_that_is_not_a_file() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("real.tar.gz", sandbox.write("real.tar.gz", "").path("b.tar.gz"))
        .unwrap();
    sandbox.run(BUILD).ok();
    sandbox.run("bundle verify real.tar.gz").ok();
    let _socket = std::os::unix::net::UnixListener::bind(sandbox.path("socket")).unwrap();
    for output in ["socket", "-"] {
        sandbox
            .run(&format!("bundle build -e kube-env -o {output}"))
            .fails(&["not a regular file"]);
    }
}

#[test]
fn the_bundle_that_was_built_for_an_addon_wins_over_one_that_only_embeds_it() {
    let sandbox = Sandbox::new();
    let object =
        |name: &str| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}");
    sandbox
        .write("mine/addons/shop/addon.yaml", "requires: lib")
        .write("mine/addons/shop/a.yaml", object("shop"));
    sandbox.write("mine/addons/lib/a.yaml.tera", object("'lib-{{ LIB_EDITION }}'"));
    for (edition, addons, name) in
        [("v1", "shop", "shop"), ("v2", "lib", "lib"), ("v3", "lib --addon shop", "both")]
    {
        sandbox.write(
            "mine/manifests/settings/lib.yaml",
            format!("LIB_EDITION: {{default: {edition}}}"),
        );
        sandbox.run(&format!("bundle build -c mine --addon {addons} -o {name}.tgz")).ok();
    }
    for (first, second, lib) in [
        ("lib", "shop", "lib-v2"),
        ("shop", "lib", "lib-v2"),
        ("lib", "both", "lib-v3"),
        ("both", "shop", "lib-v3"),
    ] {
        let objects = sandbox
            .run(&format!("render -e kube-env -b {first}.tgz -b {second}.tgz shop"))
            .objects();
        assert!(
            objects.iter().map(|it| &it["metadata"]["name"]).eq([lib, "shop"]),
            "{first} {second}: {objects:?}"
        );
    }
}
