//! `bundle delta` and `bundle merge`.

use crate::bundle_damage::{entries, repacked};
use crate::common::images::*;
use crate::common::*;

const LAYER_SIZE: usize = 300_000;
const MERGE: &str = "bundle merge update.tar.gz --base old.tar.gz -o merged.tar.gz";

/// Builds a signed bundle. Each image has the layers that its letters name.
fn build(sandbox: &Sandbox, name: &str, images: &[&str], tool: &str) {
    let (mut layout, mut names) = (Layout::default(), Vec::new());
    for (number, letters) in images.iter().enumerate() {
        let mut layer = |letter: u8| {
            let mut bytes = vec![0; LAYER_SIZE];
            fastrand::Rng::with_seed(letter.into()).fill(&mut bytes);
            layout.blob("oci.image.layer.v1.tar+gzip", gzip(&bytes))
        };
        let layers = Vec::from_iter(letters.bytes().map(&mut layer));
        let config =
            format!(r#"{{"architecture": "amd64", "os": "linux", "author": "{letters}"}}"#);
        let config = layout.blob("oci.image.config.v1+json", config.into());
        let manifest = serde_json::json!({"config": config, "layers": layers});
        let manifest = layout.document("oci.image.manifest.v1", manifest);
        names.push(format!("app-{number}:{letters}"));
        layout.name(&names[number], manifest);
    }
    sandbox.key("key", 1);
    sandbox
        .with_app(&Vec::from_iter(names.iter().map(String::as_str)))
        .write("tool", elf(62, tool));
    layout.write(sandbox, &format!("{name}-images"));
    let programs = "--binary tool=tool --binary twin=tool --sign key";
    sandbox.run(&format!("{BUILD_APP} --images {name}-images {programs}")).ok();
    std::fs::rename(sandbox.path("app.tar.gz"), sandbox.path(&format!("{name}.tar.gz"))).unwrap();
}

fn with_delta(old: &[&str], new: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    build(&sandbox, "old", old, "same");
    build(&sandbox, "new", new, "same");
    sandbox.run("bundle delta new.tar.gz --base old.tar.gz -o update.tar.gz --trust key.pub").ok();
    sandbox
}

#[test]
fn a_merge_gives_the_new_bundles_bytes_in_whatever_order_the_layers_come() {
    for (old, new, new_layers) in [
        (&["ab", "cd"][..], &["ab", "ce"][..], 1),
        (&["ab", "cd", "ef"], &["fe", "dc", "ba"], 0),
        (&["a", "b", "cd"], &["da", "bx", "cy"], 2),
        (&["ab"], &["ab"], 0),
        (&["ab"], &["cd"], 2),
    ] {
        let sandbox = with_delta(old, new);
        let delta = sandbox.bytes("update.tar.gz");
        assert_eq!(delta.len() / LAYER_SIZE, new_layers, "{old:?} to {new:?}");
        let carried = entries(&delta);
        assert_eq!(carried[0].0, "delta.json");
        assert!(carried.iter().all(|(path, _)| !path.starts_with("bin/")));
        let before = sandbox.tree("").len();
        sandbox.run(&format!("{MERGE} --trust key.pub")).warns(&["verified", "(trusted)"]);
        assert!(sandbox.bytes("merged.tar.gz") == sandbox.bytes("new.tar.gz"), "{old:?} {new:?}");
        assert_eq!(sandbox.tree("").len(), before + 1);
    }
}

#[test]
fn a_changed_program_is_carried_and_a_merge_may_replace_its_base() {
    let sandbox = with_delta(&["a"], &["a"]);
    build(&sandbox, "new", &["a"], "newer");
    // The base need not have this kubekiln's bytes.
    sandbox.write("old.tar.gz", repacked(&entries(&sandbox.bytes("old.tar.gz"))));
    sandbox.run("bundle delta new.tar.gz --base old.tar.gz -o update.tar.gz").ok();
    sandbox.run("bundle merge update.tar.gz --base old.tar.gz -o old.tar.gz").ok();
    assert!(sandbox.bytes("old.tar.gz") == sandbox.bytes("new.tar.gz"));
}

#[test]
fn a_delta_names_its_base_and_is_no_bundle() {
    let sandbox = with_delta(&["a"], &["b"]);
    let id = |file: &str| sandbox.run(&format!("bundle inspect {file} --format json")).json();
    let (old, new, delta) = (id("old.tar.gz"), id("new.tar.gz"), id("update.tar.gz"));
    assert_eq!((&delta["delta"]["base"]["id"], &delta["id"]), (&old["id"], &new["id"]));
    let [old, new] = [&old, &new].map(|it| it["id"].as_str().unwrap());
    assert_eq!(old, digest(&entries(&sandbox.bytes("old.tar.gz"))[0].1));
    sandbox.run("bundle verify update.tar.gz --trust key.pub").warns(&["of a delta verified"]);

    let before = sandbox.tree("");
    for command in [
        "boot --root node -e kube-env -b",
        "render -e kube-env -b",
        "bundle extract -o out",
        "bundle import",
        "bundle delta -o other.tar.gz --base old.tar.gz",
    ] {
        sandbox.run(&format!("{command} update.tar.gz")).fails(&[
            "is a delta",
            old,
            "kubekiln bundle merge update.tar.gz",
        ]);
    }
    let wrong = MERGE.replace("--base old", "--base new");
    sandbox.run(&wrong).fails(&[
        "new.tar.gz is not the base of update.tar.gz",
        "old.tar.gz",
        old,
        new,
    ]);
    sandbox.run(&MERGE.replace("update", "new")).fails(&["is a bundle, not a delta"]);
    for out in ["old.tar.gz", "new.tar.gz", "kube-env"] {
        sandbox.run(&format!("bundle delta new.tar.gz --base old.tar.gz -o {out}")).fails(&[out]);
    }
    assert!(sandbox.tree("") == before);
}

#[test]
fn a_merge_of_anything_cut_or_changed_fails_and_leaves_no_file() {
    let sandbox = with_delta(&["ab"], &["ba", "c"]);
    sandbox.key("other", 2);
    let (delta, base, before) =
        (sandbox.bytes("update.tar.gz"), sandbox.bytes("old.tar.gz"), sandbox.tree(""));
    let flipped = |bytes: &[u8], at: usize| {
        let mut bytes = bytes.to_vec();
        bytes[at] ^= 0x10;
        bytes
    };
    // The first ten bytes are gzip's header, which says nothing about the contents.
    let places =
        (10..3000).step_by(157).chain([delta.len() / 2]).chain(delta.len() - 12..delta.len());
    for at in places {
        for damaged in [flipped(&delta, at), delta[..at].to_vec()] {
            let outcome = sandbox.write("update.tar.gz", damaged).run(MERGE);
            assert!(!outcome.stderr.contains("not the base"), "at {at}: {}", outcome.stderr);
            outcome.fails(&["update.tar.gz"]);
        }
    }
    type Alteration = fn(&mut Files);
    let alterations: [(Alteration, &str); 5] = [
        (|all| all.iter_mut().max_by_key(|it| it.1.len()).unwrap().1[99] ^= 1, "SHA-256"),
        (|all| _ = all.pop(), "ends before"),
        (|all| all[1].1.push(b' '), "signature"),
        (|all| all.push(("extra".into(), Vec::new())), "does not list"),
        (|all| all[0].1 = br#"{"format": 2}"#.into(), "delta format 2"),
    ];
    for (alter, cause) in alterations {
        let mut all = entries(&delta);
        alter(&mut all);
        sandbox.write("update.tar.gz", repacked(&all)).run(MERGE).fails(&[cause]);
        sandbox.run("bundle verify update.tar.gz").exits(1, &[cause]);
    }
    sandbox.write("update.tar.gz", &delta);
    sandbox.run(&format!("{MERGE} --trust other.pub")).fails(&["not a trusted key"]);
    for damaged in [flipped(&base, base.len() / 4), base[..base.len() * 3 / 4].to_vec()] {
        sandbox.write("old.tar.gz", damaged).run(MERGE).fails(&["old.tar.gz is damaged"]);
    }
    assert!(sandbox.write("old.tar.gz", &base).tree("") == before);
}
