//! What `check` must not mistake for a problem, and what it must say about its own limits.

use crate::common::*;

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n\
    spec: {containers: [{name: a, image: 'a:1'}], volumes: [{name: a, configMap: {name: a}}]}\n";
const SERVICE: &str =
    "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {ports: [{port: 80}]}\n";
const LOOSE: &str = "--set KUBERNETES_VERSION=1.34.3";

#[test]
fn a_loose_pod_is_static_only_where_its_folder_or_the_user_says_so() {
    let (sandbox, text) = (Sandbox::new(), format!("{POD}---\n{SERVICE}"));
    sandbox.write("app/a.yaml", &text).write("etc/kubernetes/manifests/a.yaml", &text);
    sandbox.run(&format!("check -f app {LOOSE} --strict")).ok();
    let rules = ["[static-pod-reference]", "[one-pod-per-file]"];
    sandbox.run(&format!("check -f app {LOOSE} --static-pods")).reports(1, &rules);
    let mut inside = sandbox.command(KUBEKILN);
    inside.current_dir(sandbox.path("etc/kubernetes/manifests")).args(["check", "-f", "."]);
    Outcome::of(inside.args(LOOSE.split(' ')), "").reports(1, &rules);
}

#[test]
fn identical_copies_in_one_addon_are_one_object() {
    let sandbox = Sandbox::new();
    sandbox.write("site/addons/a/one.yaml", SERVICE).write("site/addons/a/two.yaml", SERVICE);
    let check = || sandbox.run("check -e kube-env -c site --set ADDONS=a --strict");
    check().ok();
    sandbox.write("site/addons/a/two.yaml", SERVICE.replace("80", "81"));
    check().reports(1, &["[duplicate-object]"]);
}

#[test]
fn a_release_without_a_flag_table_is_named_and_its_removals_are_errors() {
    let sandbox = Sandbox::new();
    let check = |version: &str, setting: &str| {
        sandbox.run_with(
            &format!("check -e kube-env --set KUBERNETES_VERSION={version} --strict"),
            &[setting],
        )
    };
    let note = "there is no flag table for Kubernetes 1.37";
    check("1.37.0", "FEATURE_GATES=").warns(&[note]);
    assert!(!check("1.33.4", "FEATURE_GATES=").warns(&[]).contains("flag table for Kubernetes"));
    let report =
        sandbox.run("check -e kube-env --set KUBERNETES_VERSION=1.37.0 --format json").json();
    assert!(report["notes"].to_string().contains(note));
    for setting in [
        "KUBELET_ARGS=--containerd=/run/a.sock",
        "FEATURE_GATES=AnyVolumeDataSource=true",
        "FEATURE_GATES=PreventStaticPodAPIReferences=true",
    ] {
        check("1.36.0", setting).ok();
        check("1.37.0", setting).reports(1, &["was removed in Kubernetes 1.37"]);
    }
    check("1.34.3", "FEATURE_GATES=InPlacePodVerticalScaling=false").ok();
    check("1.35.0", "FEATURE_GATES=InPlacePodVerticalScaling=false").reports(1, &["[locked-gate]"]);
}

#[test]
fn an_image_that_is_always_pulled_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("site/addons/a/pod.yaml", POD.replace("a:1", "a:latest"));
    let check = "check -e kube-env -c site --set ADDONS=a --format json";
    assert_eq!(sandbox.run(check).findings(), ["warning always-pulled site/addons/a/pod.yaml:4"]);
    assert_eq!(sandbox.run(&format!("{check} --allow always-pulled")).findings(), [""; 0]);
}

#[test]
fn a_key_that_nothing_reads_gets_a_warning() {
    let sandbox = Sandbox::with_cluster();
    sandbox
        .write("more", "ENABLE_AUDIT=true\nPOD_CIDR=10.1.0.0/16\nPROJECT_ID=a\nSALT_TAR_URL=b\nSITE=c\nNET=10.244\nCLUSTER_IP_RANGE=$NET.0.0/16\n")
        .write("site/addons/off/map.yaml.tera", SERVICE.replace("name: a", "name: {{ SITE }} "));
    let found = sandbox.run("check -e kube-env -e more -c site --format json").findings();
    assert_eq!(found, ["warning unknown-setting more:1", "warning unknown-setting more:2"]);
    sandbox.boot("--set ENABLE_AUDIT=true").warns(&["ENABLE_AUDIT has no effect"]);
}

#[test]
fn a_request_with_an_exponent_is_compared_with_its_limit_in_any_pod_spec() {
    let sandbox = Sandbox::new();
    let check = |request: &str, mounts: &str| {
        let resources =
            format!("resources: {{requests: {{memory: '{request}'}}, limits: {{memory: 1Mi}}}}");
        let template = format!(
            "template: {{spec: {{containers: [{{name: a, image: a, {resources}, {mounts}}}]}}}}"
        );
        sandbox.write(
            "a.yaml",
            format!("apiVersion: v1\nkind: PodTemplate\nmetadata: {{name: a}}\n{template}\n"),
        );
        sandbox.run(&format!("check -f a.yaml {LOOSE} --format json")).findings()
    };
    assert_eq!(check("129e3", ""), [""; 0]);
    assert_eq!(check("129e6", ""), ["error bad-quantity a.yaml:4"]);
    assert_eq!(
        check("1", "volumeMounts: [{name: a, mountPath: /a}]"),
        ["error mount-without-volume a.yaml:4"]
    );
}
