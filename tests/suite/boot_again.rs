//! `boot --again` with a further or a newer bundle.

use serde_json::Value;

use crate::common::*;

const SAVED: &str = "root/var/lib/kubekiln/boot.json";

/// Builds `NAME-VERSION.tar.gz`, which is a whole bundle for the name `cluster`.
fn build(sandbox: &Sandbox, name: &str, version: u8, flags: &str) {
    let map = format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{a: v{version}}}}}"
    );
    sandbox.write(&format!("{name}/addons/{name}/map.yaml"), map);
    sandbox.write(&format!("{name}/addons/{name}/addon.yaml"), "when: true");
    let kind =
        if name == "cluster" { "-e cluster/kube-env".into() } else { format!("--addon {name}") };
    let catalog = format!("catalog-{name}-{version}");
    std::fs::create_dir(sandbox.path(&catalog)).unwrap();
    std::fs::rename(
        sandbox.path(&format!("{name}/addons")),
        sandbox.path(&format!("{catalog}/addons")),
    )
    .unwrap();
    sandbox
        .run(&format!("bundle build {kind} -c {catalog} -o {name}-{version}.tar.gz {flags}"))
        .ok();
}

fn again(sandbox: &Sandbox, flags: &str) -> Outcome {
    sandbox.run(&format!("boot --root root --again {flags}"))
}

fn saved(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(SAVED)).unwrap()
}

fn bundles(sandbox: &Sandbox) -> Vec<String> {
    let name =
        |path: &Value| path.as_str().unwrap().rsplit('/').next().unwrap().replace(".tar.gz", "");
    items(&saved(sandbox)["bundles"]).iter().map(name).collect()
}

fn runs(sandbox: &Sandbox, addon: &str, version: u8) -> bool {
    sandbox
        .read(&format!("root/etc/kubernetes/addons/{addon}/30-map.yaml"))
        .contains(&format!("v{version}\n"))
}

#[test]
fn a_further_bundle_is_added_and_a_newer_one_replaces_its_older_version() {
    let sandbox = Sandbox::with_cluster();
    for (name, version) in [("cluster", 1), ("cluster", 2), ("shop", 1), ("shop", 2), ("wiki", 1)] {
        build(&sandbox, name, version, "");
    }
    sandbox.boot("-b cluster-1.tar.gz").ok();
    again(&sandbox, "-b shop-1.tar.gz -b wiki-1.tar.gz").ok();
    again(&sandbox, "-b ./shop-1.tar.gz").ok();
    assert_eq!(bundles(&sandbox), ["cluster-1", "shop-1", "wiki-1"]);

    let before = sandbox.tree("root");
    again(&sandbox, "-b cluster-2.tar.gz --dry-run")
        .warns(&["cluster-2.tar.gz takes the place of"]);
    again(&sandbox, "-b cluster-1.tar.gz -b cluster-2.tar.gz").fails(&["both whole bundles"]);
    again(&sandbox, "-b cluster-2.tar.gz --renew").fails(&["cannot be used with"]);
    assert!(sandbox.tree("root") == before);

    // The older files need not be there any more.
    for old in ["cluster-1.tar.gz", "shop-1.tar.gz"] {
        std::fs::remove_file(sandbox.path(old)).unwrap();
    }
    again(&sandbox, "-b shop-2.tar.gz").fails(&["cluster-1.tar.gz", "name its new place"]);
    again(&sandbox, "-b shop-2.tar.gz -b cluster-2.tar.gz").ok();
    again(&sandbox, "").ok();
    assert_eq!(bundles(&sandbox), ["cluster-2", "shop-2", "wiki-1"]);
    assert!(runs(&sandbox, "cluster", 2) && runs(&sandbox, "shop", 2) && runs(&sandbox, "wiki", 1));
}

#[test]
fn a_saved_boot_that_names_only_the_files_takes_a_newer_bundle_too() {
    let sandbox = Sandbox::with_cluster();
    for (name, version) in [("cluster", 1), ("cluster", 2), ("shop", 1)] {
        build(&sandbox, name, version, "");
    }
    sandbox.boot("-b shop-1.tar.gz -b cluster-1.tar.gz").ok();
    let mut plain = saved(&sandbox);
    plain.as_object_mut().unwrap().remove("built_for").unwrap();
    sandbox.write(SAVED, plain.to_string());
    again(&sandbox, "-b cluster-2.tar.gz").ok();
    assert_eq!(bundles(&sandbox), ["shop-1", "cluster-2"]);
}

#[test]
fn the_newer_bundle_needs_the_signature_that_the_node_trusts() {
    let sandbox = Sandbox::with_cluster();
    sandbox.key("release", 1);
    build(&sandbox, "cluster", 1, "--sign release");
    build(&sandbox, "cluster", 2, "");
    build(&sandbox, "cluster", 3, "--sign release");
    sandbox.boot("-b cluster-1.tar.gz --trust release.pub").ok();
    again(&sandbox, "-b cluster-2.tar.gz").fails(&["signed"]);
    assert!(runs(&sandbox, "cluster", 1));
    again(&sandbox, "-b cluster-3.tar.gz").ok();
    assert!(runs(&sandbox, "cluster", 3));
}
