//! A bundle that is damaged, altered or foreign is refused, and leaves nothing behind.

use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::images::*;
use crate::common::*;

/// One with every kind of entry.
fn with_bundle() -> (Sandbox, Vec<u8>) {
    let (sandbox, mut layout) = (Sandbox::new(), Layout { base_size: 2000, ..Layout::default() });
    let image = layout.index("a");
    layout.name("a:1", image);
    layout.write(sandbox.with_app(&["a:1"]).write("tool", elf(62, "a")), "images");
    let long = "long".repeat(30);
    sandbox.run(&format!("{BUILD_APP} --images images --binary {long}=tool")).ok();
    let bytes = sandbox.bytes("app.tar.gz");
    (sandbox, bytes)
}

pub fn entries(bundle: &[u8]) -> Files {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(bundle));
    let read = |entry: std::io::Result<tar::Entry<_>>| {
        let (mut entry, mut bytes) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.path().unwrap().display().to_string(), bytes)
    };
    archive.entries().unwrap().map(read).collect()
}

/// Some names stand for other kinds of entry.
pub fn repacked(entries: &Files) -> Vec<u8> {
    let mut archive =
        tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    for (path, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(if path == "setuid" { 0o4755 } else { 0o644 });
        header.set_entry_type(match &path[..] {
            "symlink" => tar::EntryType::Symlink,
            "link" => tar::EntryType::Link,
            "device" => tar::EntryType::Char,
            "pax" => tar::EntryType::XHeader,
            _ => tar::EntryType::Regular,
        });
        archive.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

pub fn edit_index(entries: &mut Files, edit: fn(&mut Value)) {
    let mut index = serde_json::from_slice(&entries[0].1).unwrap();
    edit(&mut index);
    entries[0].1 = index.to_string().into();
}

#[test]
fn each_kind_of_alteration_is_refused() {
    let (sandbox, bytes) = with_bundle();
    sandbox.write("same.tar.gz", repacked(&entries(&bytes))).run("bundle verify same.tar.gz").ok();
    type Alteration = fn(&mut Files);
    let cases: [(Alteration, &str); 19] = [
        (|entries| entries[2].1[0] ^= 1, "SHA-256"),
        (|entries| entries[1].1[0] ^= 1, "SHA256SUMS"),
        (|entries| entries[2].1.push(0), "size"),
        (|entries| _ = entries.pop(), "ends before"),
        (|entries| entries.push(("extra".into(), Vec::new())), "does not list `extra`"),
        (|entries| entries.insert(2, ("link".into(), Vec::new())), "not a plain file"),
        (|entries| entries.insert(2, ("symlink".into(), Vec::new())), "not a plain file"),
        (|entries| entries.insert(2, ("device".into(), Vec::new())), "not a plain file"),
        (|entries| entries.insert(2, ("pax".into(), Vec::new())), "not a plain file"),
        (|entries| entries.insert(2, ("setuid".into(), Vec::new())), "not a plain file"),
        (|entries| entries.insert(2, entries[2].clone()), "belongs"),
        (|entries| entries.push(entries[0].clone()), "does not list `bundle.json`"),
        (|entries| entries.last_mut().unwrap().1[9] ^= 1, "`index.json` does not have"),
        (
            |entries| edit_index(entries, |index| index["files"][1] = index["files"][0].clone()),
            "twice",
        ),
        (
            |entries| edit_index(entries, |index| index["images"][0]["name"] = json!("--a.b/c")),
            "not an image name",
        ),
        (
            |entries| {
                edit_index(entries, |index| {
                    index["images"][0]["platforms"][0]["config"] = json!(digest(b""))
                })
            },
            "does not list all of the image",
        ),
        (|entries| _ = entries.remove(0), "not a kubekiln bundle"),
        (|entries| edit_index(entries, |index| index["format"] = json!(2)), "upgrade kubekiln"),
        (
            |entries| edit_index(entries, |index| index["files"][0]["path"] = json!("../x")),
            "outside its folder",
        ),
    ];
    for (alter, cause) in cases {
        let mut entries = entries(&bytes);
        alter(&mut entries);
        let before = sandbox.write("bad.tar.gz", repacked(&entries)).tree(".");
        sandbox.run("bundle verify bad.tar.gz").exits(1, &[cause]);
        sandbox.run("bundle extract bad.tar.gz -o out").fails(&[cause]);
        assert!(sandbox.tree(".") == before && !sandbox.path("out").exists());
    }
    sandbox.run("bundle verify absent.tar.gz").fails(&["cannot read"]);
    sandbox.run("bundle verify kube-env").exits(1, &["not a kubekiln bundle"]);
}

#[test]
fn a_flipped_byte_or_a_cut_is_refused_or_yields_the_original() {
    let (sandbox, _) = with_bundle();
    sandbox.key("key", 1);
    sandbox.run(&format!("{BUILD_APP} --images images --binary tool=tool --sign key")).ok();
    sandbox.run("bundle extract app.tar.gz -o original").ok();
    let render = || sandbox.run("render app -b app.tar.gz");
    let (bytes, rendered, original) =
        (sandbox.bytes("app.tar.gz"), render().ok(), sandbox.tree("original"));
    let unpacked = tar(&entries(&bytes));
    let mut random = fastrand::Rng::with_seed(7);
    let mut damage = |bytes: &[u8]| {
        let (offset, mut flipped) = (random.usize(..bytes.len()), bytes.to_vec());
        flipped[offset] ^= random.u8(1..);
        [flipped, bytes[..offset].to_vec()]
    };
    let mut refused = 0;
    for _ in 0..100 {
        // Under a good gzip sum too, which would otherwise catch nearly all.
        for damaged in damage(&bytes).into_iter().chain(damage(&unpacked).map(|it| gzip(&it))) {
            let before = sandbox.write("app.tar.gz", damaged).tree(".");
            let outcome = render();
            assert!(outcome.code == Some(2) || outcome.stdout == rendered, "{outcome:?}");
            let outcome = sandbox.run("bundle extract app.tar.gz -o out");
            if outcome.code == Some(0) {
                assert!(sandbox.tree("out") == original);
                std::fs::remove_dir_all(sandbox.path("out")).unwrap();
            } else {
                outcome.fails(&["help:"]);
                refused += 1;
            }
            assert!(sandbox.tree(".") == before && !sandbox.path("out").exists());
        }
    }
    assert!(refused > 300, "{refused}");
}

#[test]
fn what_a_killed_extract_has_left_goes_with_the_next() {
    let (sandbox, bytes) = with_bundle();
    let mut extract = sandbox.command(KUBEKILN);
    extract.args(["bundle", "extract", "/dev/stdin", "-o", "out"]).stdin(Stdio::piped());
    std::fs::create_dir(sandbox.path("out")).unwrap();
    let mut extract = extract.spawn().unwrap();
    extract.stdin.as_mut().unwrap().write_all(&bytes[..bytes.len() - 4]).unwrap();
    while !sandbox.tree("out").keys().any(|path| path.ends_with("index.json")) {
        assert_eq!(extract.try_wait().unwrap(), None);
    }
    extract.kill().unwrap();
    extract.wait().unwrap();
    sandbox.run("bundle extract app.tar.gz -o out").ok();
    assert!(sandbox.tree("out") == entries(&bytes).into_iter().collect());
}
