//! Bundles under real clocks and umasks, and in the hands of stock tools.

use crate::common::images::*;
use crate::common::*;
use crate::host::{NEWEST, OLDEST, tools};

fn bash(sandbox: &Sandbox, script: &str) -> Outcome {
    let mut bash = sandbox.command("bash");
    Outcome::of(bash.args(["-euo", "pipefail", "-c", script]).env("KUBEKILN", KUBEKILN), "")
}

#[test]
fn a_bundle_is_reproducible_and_stock_tools_read_it() {
    tools(NEWEST);
    let sandbox = Sandbox::new();
    let long_name = "a-long-name-".repeat(12);
    sandbox.write("secrets", all_features() + "CA_KEY: canary\nDB_PASSWORD: canary\n");
    let build = |folder: &str, umask: &str, date: &str, order: &str| {
        let script = format!(
            "umask {umask}; mkdir -p {folder}/mine/addons/a; cp kube-env secrets {folder}; cd {folder}
             for name in {order}; do echo \"{{apiVersion: v1, kind: ConfigMap, metadata: {{generateName: a-}}}}\" >mine/addons/a/$name.yaml; done
             echo '{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, data: {{a: {{{{ DB_PASSWORD | base64 }}}} }}}}' >mine/addons/a/s.yaml.tera
             touch -d '{date}' mine/addons/a/*
             faketime '{date}' \"$KUBEKILN\" bundle build -e kube-env -e secrets -c $PWD/mine --set ADDONS=a -d flatcar -o b.tar.gz"
        );
        bash(&sandbox, &script).ok();
    };
    build("one", "022", "2001-02-03", &format!("é b {long_name}"));
    build("two/deeper", "077", "2033-04-05", &format!("{long_name} b é"));
    bash(&sandbox, "cmp one/b.tar.gz two/deeper/b.tar.gz").ok();

    let checked = bash(
        &sandbox,
        "mkdir stock; cd stock; tar xzf ../one/b.tar.gz; sha256sum --strict -c SHA256SUMS",
    )
    .ok();
    assert_eq!(checked.lines().count() + 2, sandbox.tree("stock").len());
    sandbox.run("bundle extract one/b.tar.gz -o ours").ok();
    assert!(sandbox.tree("stock") == sandbox.tree("ours"));
    bash(
        &sandbox,
        &format!(
            "grep -r -e canary -e {} -e {} stock",
            base64("canary"),
            base64(ENCRYPTION_CONFIG)
        ),
    )
    .exits(1, &[]);

    let render = |arguments| {
        sandbox
            .run(&format!(
                "render manifests/ addons/ a -e kube-env -e secrets -d ubuntu {arguments}"
            ))
            .ok()
    };
    assert_eq!(render("-b one/b.tar.gz"), render("-c one/mine"));
}

const IMAGES: [&str; 2] = ["registry.example/one:1", "registry.example/two:2"];

/// With an index, and a program that takes several rounds of the compressor's threads.
fn with_sources() -> Sandbox {
    let (sandbox, mut layout) = (Sandbox::new(), Layout::of(&IMAGES[..1]));
    layout.base_size = 3 << 20;
    let index = layout.index("two");
    layout.name(IMAGES[1], index);
    layout.write(sandbox.with_app(&IMAGES), "images");
    std::fs::copy(tools(NEWEST).join("conda/bin/coredns"), sandbox.path("coredns")).unwrap();
    sandbox
}

#[test]
fn one_and_two_threads_give_the_same_bytes_and_stock_tools_take_them() {
    let sandbox = with_sources();
    let build =
        format!("$KUBEKILN {BUILD_APP} --images images --binary coredns=coredns --sign key");
    let script = format!(
        "ssh-keygen -q -t ed25519 -N '' -f key
         [ $(nproc) -ge 2 ]
         one=$(taskset -cp $$ | grep -o '[0-9]*$')
         taskset -c $one {build}; mv app.tar.gz one.tar.gz; {build}; cmp one.tar.gz app.tar.gz
         gzip -t app.tar.gz; mkdir stock; cd stock; tar xzf ../app.tar.gz
         sha256sum --strict --quiet -c SHA256SUMS
         bin/amd64/coredns -version"
    );
    assert!(bash(&sandbox, &script).ok().starts_with("CoreDNS"));
    let newer = tools(NEWEST).join("../skopeo/bin/skopeo");
    for skopeo in ["skopeo", newer.to_str().unwrap()] {
        for image in sandbox.images_of("app.tar.gz") {
            let source = format!("oci-archive:app.tar.gz:{}", image["name"].as_str().unwrap());
            let seen = bash(&sandbox, &format!("{skopeo} inspect {source}")).json();
            assert_eq!(
                (&seen["Digest"], &seen["Layers"]),
                (&image["digest"], &image["platforms"][0]["layers"])
            );
        }
    }
}

#[test]
fn what_skopeo_writes_is_a_source() {
    let (sandbox, name) = (with_sources(), IMAGES[1]);
    sandbox.with_app(&[name]).run(&format!("{BUILD_APP} --images images")).ok();
    let id = || sandbox.images_of("app.tar.gz")[0]["platforms"][0]["config"].clone();
    let expected = id();
    for form in ["oci", "oci-archive", "docker-archive"] {
        bash(&sandbox, &format!("skopeo copy -q oci:images:{name} {form}:{form}:{name}")).ok();
        sandbox.run(&format!("{BUILD_APP} --images {form}")).ok();
        // Docker's form has a configuration of its own.
        let config = format!("skopeo inspect --raw --config {form}:{form}");
        assert_eq!(id(), digest(bash(&sandbox, &config).ok().as_bytes()));
    }
    bash(&sandbox, &format!("$KUBEKILN {BUILD_APP} --images <(cat oci-archive)")).ok();
    assert_eq!(id(), expected);
}

#[test]
fn ssh_keygen_and_kubekiln_check_each_others_signatures() {
    tools(NEWEST);
    let sandbox = Sandbox::new();
    sandbox.with_app(&IMAGES).write("askpass", "#!/bin/sh\necho passphrase");
    // Kubekiln signs with the first four by itself, and has ssh-keygen do the others.
    for (kind, path) in [
        ("ed25519 -N ''", "/none"),
        ("ecdsa -N ''", "/none"),
        ("ecdsa -b 521 -N ''", "/none"),
        ("rsa -b 2048 -N ''", "/none"),
        ("ed25519 -N passphrase", "$PATH"),
        ("rsa -b 2048 -m PEM -N ''", "$PATH"),
    ] {
        let script = format!(
            "rm -f key*; ssh-keygen -q -f key -t {kind}; chmod +x askpass
             export SSH_ASKPASS=$PWD/askpass SSH_ASKPASS_REQUIRE=force
             for copy in first second; do PATH={path} $KUBEKILN {BUILD_APP} --sign key; cp app.tar.gz $copy; done
             cmp first second
             $KUBEKILN bundle verify app.tar.gz --trust key.pub 2>&1 | grep -F \"$(ssh-keygen -lf key.pub | cut -d' ' -f2)\"
             tar xzf app.tar.gz bundle.json bundle.json.sig
             ssh-keygen -Y verify -f <(echo builder $(cat key.pub)) -I builder -n kubekiln -s bundle.json.sig <bundle.json"
        );
        assert!(bash(&sandbox, &script).ok().contains("Good \"kubekiln\" signature"));
    }
    bash(&sandbox, &format!("rm key; $KUBEKILN {BUILD_APP} --sign key.pub"))
        .fails(&["cannot sign with key.pub"]);
}

#[test]
fn an_entry_of_over_8_gib_works_and_an_interrupted_build_leaves_nothing() {
    tools(NEWEST);
    let sandbox = Sandbox::new();
    sandbox.with_app(&IMAGES).write("app.tar.gz", "old").write("large", elf(62, ""));
    let build = format!("$KUBEKILN {BUILD_APP} --binary large=large");
    let script = format!(
        "truncate -s 2G large; before=$(ls -A)
         {build} & pid=$!
         until [ $(awk '/^wchar/ {{print $2}}' /proc/$pid/io) -gt 0 ]; do sleep 0.1; done
         kill -9 $pid; wait $pid || [ $? = 137 ]
         [ \"$(ls -A)\" = \"$before\" ]; [ $(cat app.tar.gz) = old ]
         truncate -s 8200M large; {build}; $KUBEKILN bundle verify app.tar.gz
         head -c 100000 app.tar.gz | tar tvz 2>/dev/null || true"
    );
    assert!(bash(&sandbox, &script).ok().contains(&format!(" {} ", 8200u64 << 20)));
}

#[test]
fn a_terminal_shows_the_rate_and_the_time_left() {
    let sandbox = with_sources();
    for command in [&format!("{BUILD_APP} --images images"), "bundle verify app.tar.gz"] {
        let shown =
            bash(&sandbox, &format!("TERM=xterm script -qec '$KUBEKILN {command}' /dev/null")).ok();
        assert!(shown.contains("B/s, ") && shown.contains(" left"), "{shown}");
    }
}

#[test]
fn real_programs_tell_their_release_without_being_run() {
    let sandbox = Sandbox::new();
    for version in [OLDEST, NEWEST] {
        for name in ["kubelet", "kubectl"] {
            let script = format!(
                "install -m 644 {}/conda/bin/{name} .
                 $KUBEKILN bundle build --set KUBERNETES_VERSION=1.33.4 --binary {name}={name} -o b.tar.gz",
                tools(version).display()
            );
            bash(&sandbox, &script).fails(&[&format!("{name} is version {version}")]);
        }
    }
}

#[test]
fn the_cyclonedx_library_validates_the_bill_of_materials() {
    let (sandbox, mut layout) = (Sandbox::new(), Layout::of(&["localhost:5000/team/b:2"]));
    let index = layout.index("a");
    let pinned = format!("quay.io/a/a@{}", index["digest"].as_str().unwrap());
    layout.name(&pinned, index.clone());
    layout.write(sandbox.with_app(&[&pinned, "localhost:5000/team/b:2"]), "images");
    let source = "{helm: app, repo: 'https://charts.example/x', resolved: {version: 1.2.3, digest: 'sha256:12'}}";
    sandbox.write("mine/addons/app/addon.yaml", format!("requires: [plain]\nsource: {source}"));
    let plain = "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}";
    sandbox.write("mine/addons/plain/all.yaml", plain).write("tool", elf(62, "a"));
    sandbox.run(&format!("{BUILD_APP} --images images --binary tool=tool")).ok();
    sandbox.run("bundle build -e kube-env -o whole.tar.gz").ok();

    let bill = |bundle: &str| {
        let inspect = format!("bundle inspect {bundle} --format cyclonedx");
        let outcome = sandbox.run(&inspect);
        assert!(outcome.stderr.contains("does not look inside images"), "{}", outcome.stderr);
        let text = outcome.ok();
        sandbox.write("bom.json", &text);
        let validate = "import json
from cyclonedx.model.bom import Bom
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
text = open('bom.json').read()
error = JsonStrictValidator(SchemaVersion.V1_6).validate_str(text)
assert error is None, error
assert Bom.from_json(json.loads(text)).validate()";
        let python = tools(NEWEST).join("../python/bin/python");
        Outcome::of(sandbox.command(python).args(["-c", validate]), "").ok();
        serde_json::from_str::<serde_json::Value>(&text).unwrap()
    };
    let (app, whole) = (bill("app.tar.gz"), bill("whole.tar.gz"));
    let component = |bill: &serde_json::Value, reference: &str| {
        items(&bill["components"]).iter().find(|it| it["bom-ref"] == reference).unwrap().clone()
    };
    let hash =
        |it: serde_json::Value| format!("sha256:{}", it["hashes"][0]["content"].as_str().unwrap());
    assert_eq!(items(&app["components"]).len(), 5);
    assert_eq!(hash(component(&app, &format!("image:{pinned}"))), index["digest"]);
    assert_eq!(hash(component(&app, "program:amd64/tool")), digest(&elf(62, "a")));
    let chart = component(&app, "addon:app");
    assert_eq!(chart["version"], "1.2.3");
    assert_eq!(chart["externalReferences"][0]["url"], "https://charts.example/x");
    assert_eq!(component(&app, "addon:plain")["properties"][1]["value"], "catalog");
    let scopes =
        ["addon:kube-dns", "addon:dashboard"].map(|it| component(&whole, it)["scope"].clone());
    assert_eq!(scopes, ["required", "optional"]);
}
