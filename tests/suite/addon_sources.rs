//! `addon add` and `addon update`, with files as the source. tests/real/charts.rs has Helm and kustomize.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::common::*;

const RELEASE: &str = "
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: shop.config}, data: {a: old, b: '{{ NODE_NAME }} {% x'}}
--- {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: canary-canary}, data: {key: /w==}}
--- {apiVersion: v1, kind: Secret, metadata: {name: rules}, stringData: {a: plain}}
--- {apiVersion: v1, kind: Pod, metadata: {name: probe, annotations: {helm.sh/hook: test}}}
---
apiVersion: v1
kind: Pod
metadata: {name: shop}
spec: {containers: [{name: a, image: 'a:1', args: [--password=canary-flag]}]}
";
const CONFIG: &str = "site/addons/shop/configmap-shop-config.yaml.tera";

fn added() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("release.yaml", RELEASE);
    sandbox.run("addon add shop -c site --file release.yaml -n shop --not-secret rules").warns(&[
        "5 objects",
        "SHOP_LOGIN_PASSWORD",
        "addon update shop -c site --secrets FILE",
    ]);
    sandbox
}

#[test]
fn fixed_secrets_become_settings_and_the_objects_keep_their_meaning() {
    let sandbox = added();
    assert!(
        sandbox.tree("site").values().all(|it| !String::from_utf8_lossy(it).contains("canary"))
    );
    sandbox.run("bundle build -c site --addon shop --strict -o shop.tar.gz").ok();
    sandbox.run("addon update -c site --secrets site/shop.env").fails(&["inside the catalog"]);
    sandbox.write("shop.env", "SHOP_LOGIN_KEY: /g==");
    sandbox
        .run("addon update -c site --secrets shop.env")
        .warns(&["up to date", "SHOP_LOGIN_KEY differs"]);
    sandbox.run("check -c site -e kube-env -e shop.env --set ADDONS=shop --strict").ok();

    let objects = sandbox.run("render shop -b shop.tar.gz -e kube-env -e shop.env").objects();
    assert_eq!([&objects[0]["kind"], &objects[0]["metadata"]["name"]], ["Namespace", "shop"]);
    let login = named(&objects, "login");
    assert_eq!(
        [&login["stringData"]["password"], &login["data"]["key"]],
        ["canary-canary", "/g=="]
    );
    assert_eq!(login["metadata"]["namespace"], "shop");
    assert_eq!(named(&objects, "rules")["stringData"]["a"], "plain");
    assert_eq!(named(&objects, "shop.config")["data"]["b"], "{{ NODE_NAME }} {% x");
    assert_eq!(objects[4]["spec"]["containers"][0]["args"][0], "--password=canary-flag");
}

#[test]
fn an_update_shows_a_masked_diff_and_keeps_what_the_user_wrote() {
    let sandbox = added();
    let description =
        sandbox.read("site/addons/shop/addon.yaml") + "  # Mine.\n  SHOP_SIZE: {default: 010}\n";
    sandbox
        .write("site/addons/shop/addon.yaml", description)
        .write("site/addons/shop/configmap-shop-config.patch.yaml", "data: {c: mine}")
        .write(
            "release.yaml",
            RELEASE.replace("old", "new").replace("plain", "canary").replace("key:", "seed:"),
        );
    let before = sandbox.tree("site");
    let diff = sandbox.run("addon update shop -c site --dry-run").ok();
    assert!(diff.contains("new") && diff.contains("rules") && !diff.contains("canary"), "{diff}");
    assert_eq!(sandbox.tree("site"), before);
    sandbox
        .run("addon update shop -c site --secrets shop.env")
        .warns(&["SHOP_LOGIN_KEY is no longer used"]);
    let description = sandbox.read("site/addons/shop/addon.yaml");
    assert!(description.contains("  # Mine.\n  SHOP_SIZE: {default: 010}\n  SHOP_LOGIN_SEED:"));
    assert!(!description.contains("SHOP_LOGIN_KEY"));
    let objects = sandbox.run("render shop -c site -e shop.env").objects();
    let data = &named(&objects, "shop.config")["data"];
    assert_eq!([&data["a"], &data["c"]], ["new", "mine"]);
}

#[test]
fn an_update_that_would_lose_an_edit_or_a_patch_needs_force() {
    let edited = added();
    edited.write(CONFIG, edited.read(CONFIG).replace("old", "mine"));
    let deleted = added();
    std::fs::remove_file(deleted.path(CONFIG)).unwrap();
    let renamed = added();
    renamed
        .write("site/addons/shop/configmap-shop-config.patch.yaml", "data: {c: mine}")
        .write("release.yaml", RELEASE.replace("shop.config", "other"));
    for (sandbox, said) in
        [(edited, "edited by hand"), (deleted, "deleted by hand"), (renamed, "no longer applies")]
    {
        let before = sandbox.tree("site");
        sandbox.run("addon update -c site").fails(&[said, "configmap-shop-config"]);
        assert_eq!(sandbox.tree("site"), before);
        sandbox.run("addon update -c site --force").ok();
        sandbox.run("addon update -c site").warns(&["up to date"]);
    }
}

#[test]
fn a_failure_leaves_no_trace() {
    let sandbox = Sandbox::new();
    sandbox
        .write("release.yaml", RELEASE)
        .write("empty.yaml", "# Nothing.")
        .write("page.html", "<html>canary</html>")
        .write("invalid.yaml", RELEASE.replace("containers", "kontainers"));
    let before = sandbox.tree("");
    for (arguments, said) in [
        ("shop --file missing.yaml", "cannot read"),
        ("shop --file empty.yaml", "gives no objects"),
        ("shop --file page.html", "not a Kubernetes object"),
        ("shop --file invalid.yaml -e kube-env", "nothing was written"),
        ("shop --file https://me:canary@127.0.0.1:1/a.yaml", "holds a login"),
        ("shop --file release.yaml --version 1", "only for a Helm chart"),
        ("shop --file release.yaml --set replicas=2", "--values"),
        ("shop --file release.yaml --not-secret other", "no object"),
        ("shop --file release.yaml -n A", "cannot be a namespace"),
        ("../shop --file release.yaml", "cannot be an addon's name"),
    ] {
        let said = sandbox
            .run(&format!("addon add {arguments} -c site --secrets shop.env"))
            .fails(&[said]);
        assert!(!said.contains("canary"), "{said}");
    }
    for (flag, program) in [("--helm", "helm"), ("--kustomize", "kubectl")] {
        let mut command = sandbox.command(KUBEKILN);
        command
            .env("PATH", sandbox.path(""))
            .args(["addon", "add", "shop", "-c", "site", flag, "."]);
        Outcome::of(&mut command, "").fails(&[&format!("cannot run {program}"), "install"]);
    }
    assert!(sandbox.tree("") == before && !sandbox.path("site").exists());
}

#[test]
fn a_url_is_followed_and_recorded_with_its_digest() {
    let (sandbox, listener) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/latest.yaml", listener.local_addr().unwrap());
    let answers =
        [("302 Found\r\nLocation: /1.yaml", ""), ("200 OK", RELEASE), ("404 Not Found", "")];
    std::thread::spawn(move || {
        for (status, body) in answers {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            let length = body.len();
            write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}"
            )
            .unwrap();
        }
    });
    sandbox.run(&format!("addon add shop -c site --file {url}")).ok();
    let before = sandbox.tree("site");
    let source = &documents(&sandbox.read("site/addons/shop/addon.yaml"))[0]["source"];
    let digest = Outcome::of(&mut sandbox.command("sha256sum"), RELEASE).ok();
    assert_eq!(source["file"], url);
    assert_eq!(source["resolved"]["digest"], format!("sha256:{}", &digest[..64]));
    sandbox.run("addon update -c site").fails(&["cannot download", "404"]);
    assert_eq!(sandbox.tree("site"), before);
}

#[test]
fn two_addons_can_share_a_namespace_and_a_built_in_addon_is_replaced() {
    let sandbox = Sandbox::new();
    for name in ["shop", "dashboard"] {
        sandbox.write(
            name,
            format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}"),
        );
        sandbox.run(&format!("addon add {name} -c site --file {name} -n shared")).ok();
    }
    assert_eq!(sandbox.run("render shop dashboard -c site --strict").objects().len(), 4);
    sandbox.run("addon add shop -c site --file shop").fails(&["already exists"]);
}

#[test]
fn a_stray_kustomization_or_chart_gets_a_hint() {
    for (file, flag) in [
        ("kustomization.yaml", "--kustomize"),
        ("kustomization.yml", "--kustomize"),
        ("Chart.yaml", "--helm"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("site/addons/shop/{file}"), "resources: []");
        sandbox.run("list addons -c site").warns(&["kubekiln addon add", flag]);
    }
}

#[test]
fn an_update_stops_when_a_container_pattern_no_longer_matches() {
    let sandbox = added();
    let patch = "# kubekiln:\n#   target: {kind: Pod}\nmetadata: {labels: {a: b}}\n$podSpec: {containers: [{name: 'a*', tty: true}]}";
    sandbox.write("site/addons/shop/all.patch.yaml", patch).run("addon update -c site").ok();
    sandbox.write("release.yaml", RELEASE.replace("name: a,", "name: b,"));
    sandbox.run("addon update -c site").fails(&["`a*` matches no container", "no longer applies"]);
}

#[test]
fn an_image_that_moves_into_a_setting_is_reported_until_it_is_settled() {
    let config = "helperImage: quay.io/a/canary:1\n";
    for data in
        [format!("stringData: {{a: {config:?}}}"), format!("data: {{a: {}}}", base64(config))]
    {
        let sandbox = Sandbox::new();
        sandbox.write(
            "a.yaml",
            format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\n{data}"),
        );
        let add = "addon add shop -c site -e kube-env --file a.yaml --secrets shop.env";
        let said = sandbox.run(add).warns(&["doubtful-image", "Secret s", "setting SHOP_S_A"]);
        assert!(!said.contains("canary"), "{said}");
        let catalog = sandbox.tree("site");
        assert!(catalog.values().all(|it| !String::from_utf8_lossy(it).contains("canary")));
        let description = sandbox.read("site/addons/shop/addon.yaml");
        let update = |more| {
            sandbox.write("site/addons/shop/addon.yaml", format!("{description}{more}"));
            sandbox.run("addon update -c site --strict")
        };
        update("images: [quay.io/a/canary:0]").fails(&["doubtful-image"]);
        update("images: [quay.io/a/canary:1]").ok();
        update("not_images: [quay.io/a/canary]").ok();
    }
}

#[test]
fn the_image_warnings_of_a_bundle_are_given() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", RELEASE.replace("a:1", "a:latest").replace("old", "'redis:7.2'"));
    let (add, rules) =
        ("addon add shop -c site --file a.yaml", ["doubtful-image", "always-pulled"]);
    let said = sandbox.run(&format!("{add} --strict")).fails(&rules);
    assert!(said.contains("without `--strict`") && !sandbox.path("site").exists(), "{said}");
    sandbox.run(add).warns(&rules);
    sandbox.run("addon update -c site --strict").fails(&rules);
    sandbox.run("addon update -c site --strict --allow doubtful-image --allow always-pulled").ok();
}

#[test]
fn an_error_names_a_file_by_a_path_from_the_current_folder() {
    let sandbox = added();
    sandbox.write("release.yaml", "a: 'b' c");
    let said =
        sandbox.run("addon add other -c site --file release.yaml").fails(&["release.yaml:1"]);
    assert!(!said.contains("../"), "{said}");
    sandbox.run("addon update -c site").fails(&["site/../release.yaml:1"]);
}
