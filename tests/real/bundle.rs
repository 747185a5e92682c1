//! Bundles under real clocks and umasks, and in the hands of stock tools.

use crate::common::*;
use crate::host::{NEWEST, tools};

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
