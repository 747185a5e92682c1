//! Signing a bundle, and refusing one that a trusted key did not sign.

use crate::bundle_damage::{edit_index, entries, repacked};
use crate::common::images::*;
use crate::common::*;

const IMAGE: &str = "registry.example/one:1";
/// Every way to read the bundle `B`.
const READERS: [&str; 12] = [
    "bundle verify B",
    "bundle inspect B",
    "bundle extract B -o out",
    "render app -b B",
    "check app -b B",
    "list addons -b B",
    "diff flatcar flatcar -b B",
    "diff --from B --to app.tar.gz",
    "diff --from app.tar.gz --to B",
    "bundle build --addon app -b B -o again.tar.gz",
    "bundle build --addon app -c mine --images B -o again.tar.gz",
    "bundle import B",
];

fn with_signed_bundle() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    Layout::of(&[IMAGE]).write(sandbox.with_app(&[IMAGE]), "images");
    let fingerprint = sandbox.key("key", 1);
    sandbox.run(&format!("{BUILD_APP} --images images --sign key")).ok();
    (sandbox, fingerprint)
}

#[test]
fn every_reader_takes_a_trusted_bundle_and_no_other() {
    let (sandbox, _) = with_signed_bundle();
    let stranger = sandbox.key("stranger", 2);
    let build = "bundle build -c mine --addon app --images images";
    sandbox.run(&format!("{build} -o unsigned")).ok();
    sandbox.run(&format!("{build} -o foreign --sign stranger")).ok();
    let mut forged = entries(&sandbox.bytes("app.tar.gz"));
    edit_index(&mut forged, |index| index["distro"] = "cos".into());
    let before = sandbox.write("forged", repacked(&forged)).tree(".");
    let read = |reader: &str, bundle| {
        sandbox.run(&format!("{} --trust key.pub", reader.replace('B', bundle)))
    };
    for reader in READERS {
        for (bundle, cause) in
            [("unsigned", "is not signed"), ("foreign", &stranger[..]), ("forged", "its signature")]
        {
            let outcome = read(reader, bundle);
            assert_eq!(outcome.stdout, "");
            outcome.exits(if reader.contains("verify") { 1 } else { 2 }, &[cause]);
        }
    }
    assert!(sandbox.tree(".") == before);
    sandbox.run("bundle verify forged").exits(1, &["its signature"]);
    // An import would need a runtime.
    READERS[..11].iter().for_each(|reader| _ = read(reader, "app.tar.gz").ok());

    let render = |bundle| {
        let renderer = kubekiln::Renderer::new().env(EXAMPLE).bundle(sandbox.path(bundle));
        renderer.trust(sandbox.path("key.pub")).render().is_ok()
    };
    assert_eq!(["app.tar.gz", "foreign"].map(render), [true, false]);
}

#[test]
fn the_signer_is_shown_with_whether_it_is_trusted() {
    let (sandbox, fingerprint) = with_signed_bundle();
    sandbox.run("bundle verify app.tar.gz").warns(&[&fingerprint, "not checked against --trust"]);
    assert!(sandbox.run("bundle inspect app.tar.gz").ok().contains(&fingerprint));
    sandbox.key("next", 2);
    let keys =
        format!("\u{feff}# Ours\r\n\r\n{}{}", sandbox.read("next.pub"), sandbox.read("key.pub"));
    let shown = sandbox
        .write("keys", keys)
        .run("bundle inspect app.tar.gz --trust keys --format json")
        .json();
    assert_eq!(
        shown["signer"],
        serde_json::json!({"key_type": "ssh-ed25519", "fingerprint": fingerprint, "trusted": true})
    );
}

#[test]
fn a_file_that_is_not_the_key_is_named_but_never_quoted() {
    let (sandbox, _) = with_signed_bundle();
    let said = sandbox
        .run("bundle verify app.tar.gz --trust key")
        .fails(&["key:1 is not an SSH public key"]);
    assert!(sandbox.read("key").lines().all(|line| !said.contains(line)));
    sandbox
        .write("empty", "# none")
        .run("bundle verify app.tar.gz --trust empty")
        .fails(&["holds no key"]);
    sandbox.run(&format!("{BUILD_APP} --sign kube-env")).fails(&["not an SSH key"]);
}

#[test]
fn the_keys_may_come_through_a_pipe() {
    let (sandbox, _) = with_signed_bundle();
    for reader in &READERS[..11] {
        let mut command = sandbox.command(KUBEKILN);
        command.args(reader.replace('B', "app.tar.gz").split(' ')).args(["--trust", "/dev/stdin"]);
        Outcome::of(&mut command, &sandbox.read("key.pub")).ok();
    }
}
