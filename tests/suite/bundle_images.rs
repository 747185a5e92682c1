//! Which images a bundle carries, and where it takes them from.

use serde_json::{Value, json};

use crate::common::images::*;
use crate::common::*;

const ONE: &str = "registry.example/one:1";
const TWO: &str = "registry.example/two:2";

fn names(images: &[Value]) -> Vec<&str> {
    images.iter().map(|image| image["name"].as_str().unwrap()).collect()
}

fn build(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.run(&format!("{BUILD_APP} {arguments}"))
}

/// As Docker did before it had OCI layouts; the third layer is a link to the first.
fn docker_save(name: &str, architecture: &str, pack: fn(&[u8]) -> Vec<u8>) -> (Vec<u8>, String) {
    let layers = ["a", name].map(|text| tar(&[("text".into(), text.into())]));
    let ids = [0, 1, 0].map(|number| digest(&layers[number]));
    let config = json!({"architecture": architecture, "os": "linux", "rootfs": {"diff_ids": ids}})
        .to_string();
    let id = digest(config.as_bytes());
    let list = json!([{"Config": format!("{}.json", &id[7..]), "RepoTags": [name], "Layers": ["0/layer.tar", "1/layer.tar", "2/layer.tar"]}]);
    let mut link = tar::Header::new_gnu();
    link.set_entry_type(tar::EntryType::Symlink);
    link.set_size(0);
    let mut links = tar::Builder::new(Vec::new());
    links.append_link(&mut link, "2/layer.tar", "../0/layer.tar").unwrap();
    let files = tar(&[
        ("0/layer.tar".into(), pack(&layers[0])),
        ("./1/layer.tar".into(), pack(&layers[1])),
        (format!("{}.json", &id[7..]), config.into()),
        ("manifest.json".into(), list.to_string().into()),
    ]);
    ([&links.get_ref()[..], &files].concat(), id)
}

#[test]
fn the_images_are_those_of_every_role_distro_and_addon() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/addons/app/addon.yaml", "images: [helper]")
        .write("mine/addons/app/job.yaml.tera", "apiVersion: batch/v1\nkind: Job\nmetadata: {name: a}\nspec: {template: {spec: {restartPolicy: Never, volumes: [{name: v, image: {reference: 'team/data:1'}}],\n  initContainers: [{name: i, image: 'team/init:1', env: [{name: P, value: '{{ APP_PASSWORD }}'}]}],\n  containers: [{name: c, image: 'busybox:1'}]}}}")
        .write("mine/distros/cos/addons/app/job.patch.yaml", "spec: {template: {spec: {containers: [{name: c, image: 'registry.example/cos:1'}]}}}")
        .write("mine/manifests/agent.yaml.tera", "{% if not KUBERNETES_MASTER %}\napiVersion: v1\nkind: Pod\nmetadata: {name: agent}\nspec: {containers: [{name: a, image: 'registry.example/worker:1'}]}\n{% endif %}");
    let inputs = "-c mine --set KUBERNETES_VERSION=1.34.3 --set ADDONS=app";
    let listed = sandbox.run(&format!("list images --all-distros {inputs}")).ok();
    let listed: Vec<_> = listed.lines().collect();
    for name in [
        "docker.io/library/busybox:1",
        "docker.io/library/helper:latest",
        "docker.io/team/data:1",
        "docker.io/team/init:1",
        "registry.example/cos:1",
        "registry.example/worker:1",
        "registry.k8s.io/kube-apiserver:v1.34.3",
        "registry.k8s.io/pause:3.10.1",
    ] {
        assert!(listed.contains(&name), "{name} in {listed:?}");
    }
    let build = format!("bundle build {inputs} -d flatcar -o b.tar.gz");
    sandbox.run(&build).warns(&["and no images"]);
    Layout::of(&[&listed[..], &[ONE]].concat()).write(&sandbox, "all");
    sandbox
        .run(&format!("{build} --images all"))
        .warns(&[&format!("with {} images", listed.len())]);
    assert_eq!(names(&sandbox.images_of("b.tar.gz")), listed);

    let before = sandbox.bytes("b.tar.gz");
    Layout::of(&listed[..1]).write(&sandbox, "few");
    let said = sandbox.run(&format!("{build} --images few")).fails(&listed[1..]);
    assert!(!said.contains(listed[0]) && sandbox.bytes("b.tar.gz") == before);
}

#[test]
fn every_form_of_a_layout_gives_the_same_bundle() {
    let (sandbox, layout) = (Sandbox::new(), Layout::of(&[ONE, TWO]));
    layout.write(sandbox.with_app(&[ONE, TWO]), "folder");
    build(&sandbox, "--images folder").ok();
    let expected = sandbox.bytes("app.tar.gz");
    let mut reversed = layout.files();
    reversed.reverse();
    sandbox
        .write("plain", tar(&layout.files()))
        .write("zipped", gzip(&tar(&reversed)))
        .write("several/1.tar", tar(&Layout::of(&[ONE]).files()))
        .write("several/README", "not an archive")
        .write("earlier.tar.gz", &expected);
    Layout::of(&[TWO]).write(&sandbox, "several/two");
    for source in
        ["plain", "zipped", "several", "earlier.tar.gz", "several/two --images several/1.tar"]
    {
        assert!(!build(&sandbox, &format!("--images {source}")).warns(&[]).contains("warning"));
        assert!(sandbox.bytes("app.tar.gz") == expected, "{source}");
    }

    sandbox.run("bundle extract app.tar.gz -o out").ok();
    let mut blobs = sandbox.tree("out");
    blobs.retain(|path, _| path.starts_with("blobs/"));
    assert!(blobs == layout.blobs);
    let shown = sandbox.run("bundle inspect app.tar.gz").ok();
    assert!(
        shown.contains(ONE)
            && shown.contains(&layout.entries[0]["digest"].as_str().unwrap()[7..19])
    );
}

#[test]
fn a_saved_image_keeps_its_id() {
    let sandbox = Sandbox::new();
    sandbox.with_app(&["docker.io/library/short:1"]);
    for (name, pack) in
        [("short:1", <[u8]>::to_vec as fn(&[u8]) -> Vec<u8>), ("short-amd64:1", gzip)]
    {
        let (archive, id) = docker_save(name, "amd64", pack);
        build(sandbox.write("saved", gzip(&archive)), "--images saved").ok();
        let variant = &sandbox.images_of("app.tar.gz")[0]["platforms"][0];
        assert_eq!(variant["config"], id);
        assert_eq!(variant["layers"][2], digest(&pack(&tar(&[("text".into(), "a".into())]))));
    }
}

#[test]
fn an_index_keeps_its_digest_and_only_the_platforms_asked_for() {
    let (sandbox, mut layout) = (Sandbox::new(), Layout { as_docker: true, ..Layout::default() });
    let index = layout.index("a");
    layout.name(ONE, index.clone());
    layout.write(sandbox.with_app(&[ONE]), "all");
    build(&sandbox, "--images all --platform linux/arm64/v8 --platform x86_64").ok();
    let image = &sandbox.images_of("app.tar.gz")[0];
    assert_eq!((&image["digest"], &image["media_type"]), (&index["digest"], &index["mediaType"]));
    sandbox.run("bundle extract app.tar.gz -o out").ok();
    let is_there =
        |manifest: &Value| sandbox.path("out").join(blob_path(&manifest["digest"])).exists();
    assert!(items(&layout.read(&index)["manifests"]).iter().map(is_there).eq([true, true, false]));

    build(&sandbox, "--images all --platform riscv64")
        .fails(&["for linux/riscv64; all has it for linux/amd64, linux/arm64, linux/s390x"]);
    build(&sandbox, "--images out --platform s390x").fails(&["in out, the blob sha256:"]);
    build(&sandbox, "--images all --platform linux/amd46").fails(&["one of amd64"]);
}

#[test]
fn platforms_from_different_archives_get_an_index_of_their_own() {
    let sandbox = Sandbox::new();
    for architecture in ["amd64", "arm64"] {
        sandbox.write(&format!("saved/{architecture}"), docker_save(ONE, architecture, gzip).0);
    }
    build(sandbox.with_app(&[ONE]), "--images saved --platform amd64,arm64").ok();
    sandbox.run("bundle extract app.tar.gz -o out").ok();
    let root = blob_path(&sandbox.images_of("app.tar.gz")[0]["digest"]);
    let index: Value = serde_json::from_slice(&sandbox.bytes(&format!("out/{root}"))).unwrap();
    assert!(
        items(&index["manifests"])
            .iter()
            .map(|it| &it["platform"]["architecture"])
            .eq(["amd64", "arm64"])
    );
}

#[test]
fn an_index_that_would_mislead_a_runtime_gives_way_to_its_manifest() {
    let (sandbox, mut layout) = (Sandbox::new(), Layout::default());
    let [own, second, narrow] =
        [("a", "amd64"), ("b", "amd64"), ("a", "386")].map(|(text, arch)| layout.image(text, arch));
    let mut index =
        |manifests| layout.document("oci.image.index.v1", json!({"manifests": manifests}));
    let inner = index(json!([own]));
    let indexes = [json!([own, second]), json!([narrow, own]), json!([inner])].map(index);
    for (number, index) in indexes.iter().enumerate() {
        layout.name(&format!("a:{number}"), index.clone());
    }
    layout.entries.push(json!({"mediaType": "other", "digest": "sha512:00", "size": 1}));
    layout.write(sandbox.with_app(&["a:0", "a:1", "a:2"]), "all");
    build(&sandbox, "--images all").ok();
    assert!(sandbox.images_of("app.tar.gz").iter().map(|it| &it["digest"]).eq([&own["digest"]; 3]));

    let pinned = |number: usize| {
        sandbox.with_app(&[&format!("a@{}", indexes[number]["digest"].as_str().unwrap())])
    };
    build(pinned(0), "--images all").fails(&["several manifests for one platform"]);
    build(pinned(1), "--images all").ok();
    assert_eq!(sandbox.images_of("app.tar.gz")[0]["digest"], indexes[1]["digest"]);
}

#[test]
fn a_bundle_that_serves_as_a_source_is_held_to_its_index() {
    let sandbox = Sandbox::new();
    Layout::of(&[ONE, TWO]).write(sandbox.with_app(&[ONE, TWO]), "all");
    build(&sandbox, "--images all").ok();
    sandbox.run("bundle extract app.tar.gz -o out").ok();
    sandbox.key("key", 1);
    build(&sandbox, "--images out --trust key.pub").fails(&["out is not signed"]);
    let swapped =
        sandbox.read("out/index.json").replace(ONE, "?").replace(TWO, ONE).replace('?', TWO);
    build(sandbox.write("out/index.json", swapped), "--images out")
        .fails(&["its index.json does not match"]);
}

#[test]
fn other_archives_in_a_folder_only_warn() {
    let sandbox = Sandbox::new();
    sandbox
        .with_app(&[ONE])
        .write("all/log.gz", &gzip(b"text")[..12])
        .write("all/dir/manifest.json", "{}");
    build(&sandbox, "--images all").fails(&[
        "all/dir holds no images",
        "cannot unpack all/log.gz",
        "required images cannot be found",
    ]);
    Layout::of(&[ONE]).write(&sandbox, "all/one");
    build(&sandbox, "--images all").warns(&["doubtful-source", "with 1 image"]);
}

#[test]
fn a_digest_is_kept_and_checked() {
    let (sandbox, layout) = (Sandbox::new(), Layout::of(&[ONE, TWO]));
    layout.write(&sandbox, "all");
    let of_two = layout.entries[1]["digest"].as_str().unwrap();
    build(sandbox.with_app(&[&format!("{ONE}@{of_two}")]), "--images all").ok();
    sandbox.run("bundle extract app.tar.gz -o out").ok();
    let entry =
        &serde_json::from_slice::<Value>(&sandbox.bytes("out/index.json")).unwrap()["manifests"][0];
    assert_eq!(entry["digest"], of_two);
    assert_eq!(
        entry["annotations"]["io.containerd.image.name"],
        format!("registry.example/one@{of_two}")
    );
    let converted = format!("{ONE}@{}", digest(b""));
    Layout::of(&[&converted]).write(sandbox.with_app(&[&converted]), "all");
    build(&sandbox, "--images all").fails(&["1 of the 1 required images", "with another digest"]);
}

#[test]
fn a_damaged_source_stops_the_build_and_leaves_the_old_bundle() {
    let (sandbox, layout) = (Sandbox::new(), Layout::of(&[ONE]));
    sandbox.with_app(&[ONE]).write("app.tar.gz", "old");
    let mut sources = Vec::new();
    for path in layout.blobs.keys() {
        let changes: [fn(&mut Vec<u8>); 2] = [|bytes| bytes[20] ^= 1, |bytes| bytes.push(b' ')];
        for change in changes {
            let mut damaged = layout.clone();
            change(damaged.blobs.get_mut(path).unwrap());
            sources.push((tar(&damaged.files()), path.as_str()));
        }
    }
    let whole = tar(&layout.files());
    sources.extend([
        (whole[..600].to_vec(), "it is cut short"),
        (gzip(&whole)[..300].to_vec(), "cannot unpack source"),
        (b"\x28\xb5\x2f\xfd".to_vec(), "compressed with zstd"),
        (tar(&[("other".into(), Vec::new())]), "holds no images"),
        (Vec::new(), "holds no images"),
        (tar(&[("manifest.json".into(), "[{".into())]), "source:manifest.json is damaged"),
    ]);
    for (bytes, cause) in sources {
        let before = sandbox.write("source", bytes).tree(".");
        build(&sandbox, "--images source").fails(&[cause, "help:"]);
        assert!(sandbox.tree(".") == before);
    }
    sandbox
        .run("bundle build -c mine --addon app --images absent -o no/app")
        .fails(&["cannot write no/app"]);
    build(&sandbox, "--images absent").fails(&["cannot read absent"]);
    build(&sandbox, "--images mine").fails(&["holds no image archive"]);
}

#[test]
fn a_near_miss_is_explained() {
    let (sandbox, mut layout) = (Sandbox::new(), Layout::of(&["mirror.example/one:0", "latest"]));
    let config = layout.blob("cncf.helm.config.v1+json", "{}".into());
    let chart = layout.document("oci.image.manifest.v1", json!({"config": config, "layers": []}));
    layout.name(TWO, chart);
    layout.write(sandbox.with_app(&[ONE, TWO]), "all");
    build(&sandbox, "--images all").fails(&[
        "all has mirror.example/one:0",
        "not a container image",
        "with no full name (1 in all)",
    ]);
}

#[test]
fn of_two_images_under_one_name_the_later_wins_with_a_warning() {
    let (sandbox, mut newer) = (Sandbox::new(), Layout::default());
    let image = newer.image("newer", "amd64");
    newer.name(ONE, image.clone());
    newer.write(sandbox.with_app(&[ONE]), "newer");
    Layout::of(&[ONE]).write(&sandbox, "older");
    let both = "--images older --images newer";
    build(&sandbox, both).warns(&["older and newer have different images"]);
    assert_eq!(sandbox.images_of("app.tar.gz")[0]["digest"], image["digest"]);
    build(&sandbox, &format!("{both} --strict")).fails(&["--strict"]);
    build(&sandbox, &format!("{both} --strict --allow doubtful-source")).ok();
}

#[test]
fn a_name_that_cannot_serve_offline_is_reported_where_it_stands() {
    let sandbox = Sandbox::new();
    Layout::of(&["busybox:latest"]).write(&sandbox, "all");
    build(sandbox.with_app(&["busybox"]), "--images all").warns(&[
        "always-pulled",
        "pod.yaml:1",
        "IfNotPresent",
    ]);
    build(sandbox.with_app(&["Not/Valid"]), "--images all")
        .fails(&["not an image name", "pod.yaml:1"]);
    sandbox.with_app(&["busybox"]).write(
        "mine/addons/app/addon.yaml",
        "images: ['a:{{ APP_TAG }}']\nsettings: {APP_TAG: {required: true, secret: true}}",
    );
    build(&sandbox, "--images all").fails(&["APP_TAG"]);
    let said = build(&sandbox, "--images all --set APP_TAG=canary").fails(&["holds a secret"]);
    assert!(!said.contains("canary"));
}

#[test]
fn the_small_parts_are_read_without_the_layers() {
    let (sandbox, mut layout) =
        (Sandbox::new(), Layout { base_size: 3 << 20, ..Layout::default() });
    let image = layout.image("a", "amd64");
    layout.name(ONE, image);
    layout.write(sandbox.with_app(&[ONE]), "all");
    assert_eq!(build(&sandbox, "--images all").warns(&[]).lines().count(), 1);
    assert_eq!(sandbox.run("bundle verify app.tar.gz").warns(&[]).lines().count(), 1);
    sandbox.write("start.tar.gz", &sandbox.bytes("app.tar.gz")[..8192]);
    assert_eq!(names(&sandbox.images_of("start.tar.gz")), [ONE]);
    assert_eq!(sandbox.run("render app -b start.tar.gz").object()["kind"], "Pod");
    sandbox.run("bundle verify start.tar.gz").exits(1, &["cut short"]);
}

#[test]
fn diff_compares_the_images_and_programs_of_two_bundles() {
    let (sandbox, mut layout) = (Sandbox::new(), Layout::of(&[TWO]));
    Layout::of(&[ONE, TWO]).write(sandbox.with_app(&[ONE, TWO]), "old");
    let rebuilt = layout.image("rebuilt", "amd64");
    layout.name(ONE, rebuilt.clone());
    layout.write(sandbox.write("tool", "#!/bin/sh"), "new");
    for (side, more) in [("old", ""), ("new", "--binary tool=tool")] {
        sandbox
            .run(&format!("bundle build -c mine --addon app --images {side} {more} -o {side}.tgz"))
            .ok();
    }
    let report = sandbox.run("diff --from old.tgz --to new.tgz --format json").report();
    assert_eq!(
        paths(&report),
        [format!("the image {ONE} linux/amd64"), "the program amd64/tool ".into()]
    );
    assert_eq!(difference(&report, "linux/amd64")["values"][1]["value"], rebuilt["digest"]);
    for format in ["text", "markdown", "html"] {
        let shown =
            sandbox.run(&format!("diff --from old.tgz --to new.tgz --format {format}")).stdout;
        assert!(shown.contains(rebuilt["digest"].as_str().unwrap()), "{shown}");
    }
    sandbox.run("diff --from new.tgz --to new.tgz").ok();
}
