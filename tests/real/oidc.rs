//! The guide to OIDC, with the real API server.

use crate::cluster::INPUTS;
use crate::common::node::INIT;
use crate::host::*;

const GUIDE: &str = include_str!("../../docs/oidc.md");
const PROVIDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real/testbed/oidc-provider");

/// The text of the guide's block that contains `part`.
fn block(part: &str) -> &'static str {
    let block = GUIDE.split("```").skip(1).step_by(2).find(|block| block.contains(part)).unwrap();
    block.split_once('\n').unwrap().1
}

#[test]
fn a_user_signs_in_as_the_guide_says() {
    in_box(NEWEST, |host| {
        host.start("provider", &[PROVIDER, "kubernetes", "other"], &[]);
        host.until("curl -sf --cacert provider.crt https://127.0.0.1:8443/keys");
        let authority = host.shell("sed 's/^/          /' provider.crt").ok();
        let issuer =
            format!("https://127.0.0.1:8443\n        certificateAuthority: |\n{authority}");
        host.sandbox.write("oidc.env", block("jwt:").replace("https://id.example.com", &issuer));
        host.shell(&format!(
            "kubekiln {INIT}; cat oidc.env >>cluster/kube-env; kubekiln boot -d flatcar {INPUTS}"
        ))
        .ok();
        ["etcd", "kube-apiserver"].into_iter().for_each(|name| host.start_pod(name));
        host.shell("kubekiln apply --again bootstrap").ok();

        let (grant, sign_in) = block("auth whoami").split_once('\n').unwrap();
        let with_token = |audience: &str| format!("ID_TOKEN=$(cat {audience}.token)\n{sign_in}");
        let user = host.until(&with_token("kubernetes"));
        assert!(user.contains("oidc:alice") && user.contains("oidc:admins"), "{user}");
        host.shell(&with_token("other")).exits(1, &["Unauthorized"]);
        host.until("grep 'expected audience' kube-apiserver.log");

        let read_secrets = with_token("kubernetes").replace("auth whoami", "get secrets");
        host.shell(&read_secrets).exits(1, &["Forbidden"]);
        host.until(grant);
        host.until(&read_secrets);
    });
}
