//! Which addons are on, and how their files are laid out.

use crate::common::*;

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n")
}

fn sources(outcome: Outcome) -> Vec<String> {
    outcome
        .ok()
        .lines()
        .filter_map(|line| line.strip_prefix("# Source: etc/kubernetes/addons/"))
        .map(str::to_owned)
        .collect()
}

fn addons(outcome: Outcome) -> Vec<String> {
    let mut names: Vec<_> =
        sources(outcome).iter().map(|path| path.split('/').next().unwrap().to_owned()).collect();
    names.dedup();
    names
}

#[test]
fn there_is_one_dns_addon_at_a_time() {
    let sandbox = Sandbox::new();
    let on = |arguments| addons(sandbox.run(&format!("render -e kube-env {arguments}")));
    assert_eq!(on(""), ["kube-dns"]);
    assert_eq!(on("--set CLUSTER_DNS_CORE_DNS=true"), ["coredns"]);
    assert_eq!(on("--set ADDONS=coredns"), ["coredns"]);
    assert_eq!(on("coredns addons/"), ["coredns"]);
    assert_eq!(on("--set ENABLE_CLUSTER_DNS=false"), [""; 0]);
    assert_eq!(on("--set KUBERNETES_MASTER=false"), [""; 0]);
    assert_eq!(on("--set ENABLE_CLUSTER_DNS=false kube-dns"), ["kube-dns"]);
    sandbox.run("render -e kube-env --set ADDONS=coredns,kube-dns").fails(&["exclude each other"]);
}

#[test]
fn both_dns_addons_stand_behind_the_same_service() {
    let sandbox = Sandbox::new();
    let [kube_dns, coredns] = ["kube-dns", "coredns"]
        .map(|addon| sandbox.run(&format!("render {addon} -e kube-env")).objects());
    let of_kind = |objects: &[serde_json::Value], kind| {
        objects.iter().find(|object| object["kind"] == kind).unwrap().clone()
    };
    let service = of_kind(&kube_dns, "Service");
    assert_eq!(service, of_kind(&coredns, "Service"));
    assert_eq!(service["spec"]["clusterIP"], "10.96.0.10");
    for (objects, containers) in [(&kube_dns, 3), (&coredns, 1)] {
        let template = &of_kind(objects, "Deployment")["spec"]["template"];
        assert_eq!(template["metadata"]["labels"], service["spec"]["selector"]);
        assert_eq!(items(&template["spec"]["containers"]).len(), containers);
        assert!(objects.iter().all(|object| {
            object["metadata"]["labels"]["addonmanager.kubernetes.io/mode"].is_string()
        }));
    }
}

#[test]
fn a_dropped_folder_is_off_until_named_and_pulls_in_what_it_requires() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/addons/a/a.yaml", config_map("a"))
        .write("mine/addons/b/b.yaml", config_map("b"));
    sandbox.write("mine/addons/a/addon.yaml", "requires: b");
    assert_eq!(addons(sandbox.run("render -e kube-env -c mine")), ["kube-dns"]);
    assert_eq!(
        addons(sandbox.run("render -e kube-env -c mine --set ADDONS=a")),
        ["a", "b", "kube-dns"]
    );
    let rows = sandbox.run("list addons -c mine --set ADDONS=a --format json").json();
    assert_eq!(named(items(&rows), "b")["reason"], "required by a");

    sandbox.run("render -e kube-env --set ADDONS=cordns").fails(&["did you mean `coredns`?"]);
    sandbox
        .write("mine/addons/b/addon.yaml", "requires: a")
        .run("render a -c mine")
        .fails(&["a needs b needs a"]);
}

#[test]
fn names_sort_in_the_order_to_apply_them() {
    let sandbox = Sandbox::new();
    let all = "{apiVersion: a.test/v1, kind: Widget}\n---\n---\napiVersion: v1\nkind: List\nitems:\n\
               - {apiVersion: apps/v1, kind: Deployment}\n- {apiVersion: v1, kind: Namespace}\n";
    sandbox.write("mine/addons/a/all.yaml", all);
    sandbox.write(
        "mine/addons/a/z/crd.json",
        r#"{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}"#,
    );
    assert_eq!(
        sources(sandbox.run("render a -c mine")),
        ["a/00-all.yaml", "a/10-z-crd.yaml", "a/50-all.yaml", "a/70-all.yaml"]
    );
}

#[test]
fn third_party_images_follow_the_addon_registry_and_are_listed() {
    let sandbox = Sandbox::new();
    let job = "apiVersion: batch/v1\nkind: Job\nspec: {template: {spec: {initContainers: [{image: busybox}], containers: [{image: 'registry.k8s.io/a:1'}, {image: 'registry.k8s.io.example/b:1'}]}}}";
    sandbox
        .write("mine/addons/a/job.yaml", job)
        .write("mine/addons/a/addon.yaml", "images: [tools/helper]");
    let images = sandbox.run("list images -e kube-env -c mine --set ADDONS=a --set KUBE_ADDON_REGISTRY=mirror.example").ok();
    for image in [
        "docker.io/library/busybox:latest",
        "docker.io/tools/helper:latest",
        "mirror.example/a:1",
        "registry.k8s.io.example/b:1",
    ] {
        assert!(images.lines().any(|line| line == image), "{image} in {images}");
    }
}

#[test]
fn a_third_party_folder_is_read_as_kubectl_reads_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "mine/addons/a/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
        )
        .write(
            "mine/addons/a/a.yaml",
            "apiVersion: a.test/v1\nkind: AllowList\nitems: [\n  \"a\"#b\n]\ntext: 'c\nd'",
        )
        .write(
            "mine/addons/a/b.json",
            r#"{"apiVersion": "a.test/v1", "kind": "B", "text": "\\ud83d\ud83d\ude00"}"#,
        );
    let outcome = sandbox.run("render a -c mine");
    assert!(outcome.stderr.contains("kustomization.yaml does not fit the catalog layout"));
    let objects = outcome.objects();
    assert_eq!(
        [&objects[0]["items"][0], &objects[0]["text"], &objects[1]["text"]],
        ["a", "c d", "\\ud83d😀"]
    );
}
