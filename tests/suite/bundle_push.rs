//! `bundle push`, to a registry on loopback.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::common::images::*;
use crate::common::*;
use crate::mock_registry::*;

const APP: &str = "quay.io/team/app:1";
const REPOSITORY: &str = "site/quay.io/team/app";

fn build(sandbox: &Sandbox, layout: &Layout, names: &[&str], arguments: &str) {
    layout.write(sandbox, "images");
    sandbox.with_app(names).run(&format!("{BUILD_APP} --images images {arguments}")).ok();
}

fn push(sandbox: &Sandbox, registry: &MockRegistry, arguments: &str) -> Outcome {
    sandbox.run(&format!("bundle push app.tar.gz {}/site --plain-http {arguments}", registry.host))
}

/// A layout whose images share a base layer of `base_size` bytes.
fn layout_of(names: &[&str], base_size: usize) -> Layout {
    let mut layout = Layout { base_size, ..Layout::default() };
    for name in names {
        let image = layout.image(name, "amd64");
        layout.name(name, image);
    }
    layout
}

fn bytes_sent(requests: &[Request]) -> usize {
    requests.iter().filter(|it| it.path.contains("/uploads/")).map(|it| it.body.len()).sum()
}

fn only_reads(requests: &[Request]) -> bool {
    requests.iter().all(|it| ["GET", "HEAD"].contains(&&*it.method))
}

fn tagged(registry: &MockRegistry) -> Value {
    serde_json::from_slice(&registry.manifest(REPOSITORY, "1").unwrap()).unwrap()
}

#[test]
fn images_keep_their_digests_and_no_blob_is_sent_twice() {
    let (sandbox, registry) = (Sandbox::new(), MockRegistry::start());
    let names = [APP, "docker.io/library/busybox:latest", "registry.example:5000/a:v2"];
    let layout = layout_of(&names, 2 << 20);
    build(&sandbox, &layout, &[APP, "busybox", names[2]], "");
    push(&sandbox, &registry, "").warns(&["pushed", "3 images in", "site, 2.1"]);
    let places = [
        (REPOSITORY, "1"),
        ("site/docker.io/library/busybox", "latest"),
        ("site/registry.example-5000/a", "v2"),
    ];
    for (entry, (repository, tag)) in layout.entries.iter().zip(places) {
        assert_eq!(entry["digest"], digest(&registry.manifest(repository, tag).unwrap()));
    }
    assert!(bytes_sent(&registry.take_requests()) < 3 << 20);

    push(&sandbox, &registry, "").warns(&["kept", "0 B uploaded"]);
    assert!(only_reads(&registry.take_requests()));

    // The base layer is lost from one repository, and mounted from another.
    let lose_base =
        || registry.store().blobs.retain(|key, it| key.0 != REPOSITORY || it.len() < 9999);
    let all = registry.store().blobs.len();
    lose_base();
    push(&sandbox, &registry, "").ok();
    assert_eq!(bytes_sent(&registry.take_requests()), 0);
    lose_base();
    registry.hook(|it| refusal(403, "DENIED", "").filter(|_| !it.field("mount").is_empty()));
    push(&sandbox, &registry, "").warns(&["site, 2.1"]);
    assert_eq!(registry.store().blobs.len(), all);
}

#[test]
fn a_pinned_index_needs_all_its_platforms_and_platform_all_carries_them() {
    let (sandbox, registry, mut layout) =
        (Sandbox::new(), MockRegistry::start(), Layout::default());
    let mut manifests = Vec::from_iter(["amd64", "386", "arm64"].map(|it| layout.image("app", it)));
    for number in 0..2 {
        let mut windows = layout.image(&format!("windows {number}"), "amd64");
        let mut fields = layout.read(&windows);
        fields["layers"][0] = json!({
            "mediaType": "application/vnd.docker.image.rootfs.foreign.diff.tar.gzip",
            "digest": digest(b"elsewhere"), "size": 9, "urls": ["https://vendor.example/layer"],
        });
        windows = layout.document("oci.image.manifest.v1", fields);
        windows["platform"] =
            json!({"os": "windows", "architecture": "amd64", "os.version": number.to_string()});
        let config = layout.blob("oci.empty.v1+json", b"{}".into());
        let layers = [layout.blob("in-toto+json", vec![number])];
        let mut attestation =
            layout.document("oci.image.manifest.v1", json!({"config": config, "layers": layers}));
        attestation["platform"] = json!({"os": "unknown", "architecture": "unknown"});
        manifests.extend([windows, attestation]);
    }
    let index = layout.document("oci.image.index.v1", json!({"manifests": manifests}));
    layout.name(APP, index.clone());
    let own = index["digest"].as_str().unwrap();
    let pinned = format!("quay.io/team/app@{own}");

    build(&sandbox, &layout, &[&pinned], "");
    push(&sandbox, &registry, "").fails(&[&pinned, "linux/arm64", "--platform all"]);
    assert!(only_reads(&registry.take_requests()));

    build(&sandbox, &layout, &[&pinned, APP], "--platform all");
    push(&sandbox, &registry, "").ok();
    for reference in [own, "1", &own.replace("sha256:", "digest-")] {
        assert_eq!(digest(&registry.manifest(REPOSITORY, reference).unwrap()), own);
    }
    // Now the registry has the other platforms.
    build(&sandbox, &layout, &[&pinned, APP], "");
    push(&sandbox, &registry, "").ok();
    assert_eq!(digest(&registry.manifest(REPOSITORY, "1").unwrap()), own);
}

#[test]
fn a_tag_gains_platforms_and_never_loses_one() {
    let (sandbox, registry, mut layout) =
        (Sandbox::new(), MockRegistry::start(), Layout::default());
    let index = layout.index("app");
    layout.name(APP, index.clone());
    let original = layout.read(&index);
    let [arm64, amd64, _] = items(&original["manifests"]) else { panic!() };
    let push_for = |layout: &Layout, platform| {
        build(&sandbox, layout, &[APP], &format!("--platform {platform}"));
        push(&sandbox, &registry, "")
    };
    push_for(&layout, "amd64").warns(&["a different digest"]);
    assert_eq!(tagged(&registry), layout.read(amd64));
    push_for(&layout, "arm64").warns(&["replaced"]);
    assert_eq!(tagged(&registry)["manifests"], json!([arm64, amd64]));
    push_for(&layout, "amd64").warns(&["kept"]);
    push_for(&layout, "s390x").ok();
    assert_eq!(tagged(&registry), original);

    let newer = layout_of(&[APP], 10);
    push_for(&newer, "amd64").warns(&["replaced"]);
    let now = tagged(&registry);
    assert_eq!(now["manifests"][0]["digest"], newer.entries[0]["digest"]);
    assert_eq!((items(&now["manifests"]).len(), &now["manifests"][1]), (3, arm64));
}

#[test]
fn a_pinned_name_does_not_take_a_tag_from_another_image() {
    let (sandbox, registry) = (Sandbox::new(), MockRegistry::start());
    let [old, new] = [1, 2].map(|size| layout_of(&[APP], size));
    for layout in [&old, &new] {
        let own = layout.entries[0]["digest"].as_str().unwrap();
        build(&sandbox, layout, &[&format!("{APP}@{own}")], "");
        push(&sandbox, &registry, "").ok();
        assert!(registry.manifest(REPOSITORY, own).is_some());
        assert_eq!(tagged(&registry), old.read(&old.entries[0]));
    }
}

#[test]
fn a_damaged_or_untrusted_bundle_stores_no_manifest() {
    let (sandbox, registry) = (Sandbox::new(), MockRegistry::start());
    sandbox.key("release", 1);
    sandbox.key("other", 2);
    build(&sandbox, &layout_of(&[APP], 1 << 20), &[APP], "--sign release");
    push(&sandbox, &registry, "--trust other.pub").fails(&["not a trusted key"]);
    assert!(registry.take_requests().is_empty());

    let whole = sandbox.bytes("app.tar.gz");
    let changed = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    // In the last case, the damaged layer is already in the registry.
    let (layer, checksum) = (whole.len() / 2, whole.len() - 6);
    for damaged in [changed(layer), whole[..layer].to_vec(), changed(checksum), changed(layer)] {
        sandbox.write("app.tar.gz", damaged);
        push(&sandbox, &registry, "--trust release.pub").fails(&["damaged or altered"]);
        assert!(registry.store().manifests.is_empty());
    }
    sandbox.write("app.tar.gz", whole);
    push(&sandbox, &registry, "--trust release.pub").warns(&["signed by"]);
}

#[test]
fn a_broken_upload_continues_where_it_stopped() {
    const SIZE: usize = 4 << 20;
    let sandbox = Sandbox::new();
    build(&sandbox, &layout_of(&[APP], SIZE), &[APP], "");
    // More cuts than a request has retries.
    let registry = MockRegistry::start();
    let behind = registry.clone();
    registry.hook(move |it| {
        let body = it.body.get(..SIZE / 8).filter(|_| it.method == "PATCH")?.to_vec();
        behind.answer(&Request { body, ..it.clone() });
        reply(0, &[], "")
    });
    push(&sandbox, &registry, "").ok();
    assert_eq!(registry.store().uploads.len(), 3);
    assert!(registry.manifest(REPOSITORY, "1").is_some());

    // A registry that cannot continue an upload gets the blob again.
    let (registry, is_first) = (MockRegistry::start(), Mutex::new(true));
    registry.hook(move |it| match &*it.method {
        "PATCH" => reply(0, &[], "").filter(|_| std::mem::take(&mut *is_first.lock().unwrap())),
        _ => refusal(404, "BLOB_UPLOAD_INVALID", "").filter(|_| it.is("GET", "/uploads/")),
    });
    push(&sandbox, &registry, "").ok();
    assert_eq!(registry.store().uploads.len(), 4);
}

#[test]
fn a_refused_push_moves_no_tag_and_the_next_one_sends_only_the_rest() {
    let (sandbox, registry) = (Sandbox::new(), MockRegistry::start());
    build(&sandbox, &layout_of(&[APP], 2 << 20), &[APP], "");
    registry.hook(|it| {
        refusal(403, "DENIED", "over the quota")
            .filter(|_| it.is("PUT", "/uploads/") && !it.body.is_empty() && it.body[0] != b'{')
    });
    push(&sandbox, &registry, "").fails(&["HTTP 403, DENIED: over the quota", REPOSITORY]);
    assert!(registry.store().manifests.is_empty());
    registry.hook(|_| None);
    registry.take_requests();
    push(&sandbox, &registry, "").ok();
    assert!((1..9999).contains(&bytes_sent(&registry.take_requests())));
}

#[test]
fn wrong_arguments_are_explained() {
    let (sandbox, registry) = (Sandbox::new(), MockRegistry::start());
    sandbox.with_app(&[APP]).run(BUILD_APP).ok();
    push(&sandbox, &registry, "").fails(&["has no images"]);
    std::fs::rename(sandbox.path("app.tar.gz"), sandbox.path("old.tar.gz")).unwrap();
    let own = format!("{}/team/app:1", registry.host);
    build(&sandbox, &layout_of(&[&own], 1), &[&own], "");
    push(&sandbox, &registry, "").warns(&[&format!("nodes pull {own} by that name")]);

    let host = &registry.host;
    for (destination, hint) in [
        (format!("https://{host}"), "leave out the scheme"),
        (format!("user:canary@{host}"), "leave out the login"),
        (format!("{host}/Site"), "lower case"),
        (format!("{host}/site:1"), "HOST[:PORT][/PREFIX]"),
        (format!("{host}/a/../b"), "HOST[:PORT][/PREFIX]"),
    ] {
        let said = sandbox.run(&format!("bundle push app.tar.gz {destination}")).fails(&[hint]);
        assert!(!said.contains("canary"));
    }
    sandbox.run("bundle delta app.tar.gz --base old.tar.gz -o update.tar.gz").ok();
    sandbox.run(&format!("bundle push update.tar.gz {host}")).fails(&["bundle merge"]);
}
