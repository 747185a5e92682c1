//! `addon add` and `addon update`, with the real Helm and kubectl.

use serde_json::Value;

use crate::cluster::*;
use crate::common::*;
use crate::host::*;

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/chart");

/// Stands in for the kubelet and the Job controller. Before it completes a Job, it logs the Job's
/// image and the Deployment's, which shows whether the hook ran before or after the Deployment.
const COMPLETE_JOBS: &str = r#"
export KUBECONFIG=/etc/kubernetes/super-admin.conf
image='{.spec.template.spec.containers[0].image}'
while sleep 0.5; do
  kubectl -n shop get jobs -o jsonpath="{range .items[*]}{.metadata.name} $image {.status.succeeded}{'\n'}{end}" |
    while read -r name own succeeded; do
      [ -z "$succeeded" ] || continue
      server=$(kubectl -n shop get deployment shop --ignore-not-found -o jsonpath="$image")
      echo "$name ${own##*:} server=${server##*:}" >>hooks
      now=$(date -u +%FT%TZ)
      kubectl -n shop patch job "$name" --subresource status -p "status: {startTime: '$now', completionTime: '$now',
        succeeded: 1, conditions: [{type: SuccessCriteriaMet, status: 'True'}, {type: Complete, status: 'True'}]}"
    done
done"#;

#[test]
fn a_chart_is_added_bundled_applied_updated_and_applied_again() {
    with_api_server(|host| {
        host.prefer("helm");
        host.start("jobs", &["bash", "-c", COMPLETE_JOBS], &[]);
        let bundle_and_apply = || {
            host.shell(
                "kubekiln bundle build -c site -e versions --addon shop --strict -o shop.tar.gz
                 kubekiln apply -b shop.tar.gz -e shop.env --timeout 60s",
            )
            .ok()
        };
        let field = |object: &str, path: &str| host.field(&format!("-n shop {object}"), path);
        let secrets = || [field("secret/shop-login", ".data"), field("secret/shop-tls", ".data")];
        host.shell(&format!(
            "cp -r {CHART} chart
             kubekiln addon add shop -c site -e versions --helm chart --namespace shop --secrets shop.env"
        ))
        .ok();
        let patch = "spec: {minReadySeconds: 7}";
        host.sandbox.write("site/addons/shop/deployment-shop.patch.yaml", patch);

        bundle_and_apply();
        assert!(host.has("-n shop widget/first"));
        assert!(!host.has("-n shop job/probe") && !host.has("-n shop job/purge"));
        assert_eq!(field("configmap/shop", ".data.kubernetes"), format!("v{NEWEST}"));
        assert_eq!(
            host.field("validatingwebhookconfiguration/shop", ".webhooks[0].clientConfig.caBundle"),
            field("secret/shop-tls", ".data.ca\\.crt")
        );
        host.until(
            "kubectl -n shop wait --for condition=Complete --timeout 0 job/migrate job/announce",
        );
        let before = secrets();

        let update = "sed -i s/1.0.0/2.0.0/ chart/Chart.yaml; kubekiln addon update shop -c site";
        let diff = host.shell(update).ok();
        assert!(diff.contains("server:2.0.0") && !diff.contains("Secret"), "{diff}");
        bundle_and_apply();
        assert_eq!(secrets(), before);
        assert_eq!(field("deployment/shop", ".spec.minReadySeconds"), "7");
        assert!(field("deployment/shop", "..image").ends_with("server:2.0.0"));
        assert_eq!(
            host.sandbox.read("hooks"),
            "migrate 1.0.0 server=\nannounce 1.0.0 server=1.0.0\n\
             migrate 2.0.0 server=1.0.0\nannounce 2.0.0 server=2.0.0\n"
        );
        let images = host.shell("kubekiln list images -c site -e versions --set ADDONS=shop").ok();
        assert!(images.contains("registry.example/shop/helper:2.0.0"), "{images}");
    });
}

/// A PATH with Helm, kubectl and kubekiln.
fn workstation_path() -> String {
    let own = std::path::Path::new(KUBEKILN).parent().unwrap().display();
    format!("{0}/../helm/bin:{0}/conda/bin:{own}:/usr/bin:/bin", tools(NEWEST).display())
}

#[test]
fn the_guides_that_need_helm_or_stock_tools_work() {
    let pages = guide::pages().into_iter().map(|page| std::fs::read_to_string(page).unwrap());
    let pages = Vec::from_iter(pages.filter(|page| guide::needs_real_tools(page)));
    assert!(pages.iter().any(|page| page.contains("--helm")));
    for page in pages {
        assert!(guide::follow(&page, Some(&workstation_path())) > guide::follow(&page, None));
    }
}

/// Runs a script with those programs.
fn workstation(sandbox: &Sandbox) -> impl Fn(&str) -> Outcome {
    let path = workstation_path();
    move |script| {
        let mut bash = sandbox.command("bash");
        bash.env_clear().env("PATH", &path).env("HOME", sandbox.path("home"));
        Outcome::of(bash.args(["-euo", "pipefail", "-c", script]), "")
    }
}

#[test]
fn a_charts_secrets_stay_out_of_the_catalog_and_a_clone_can_update_it() {
    let sandbox = Sandbox::new();
    let shell = workstation(&sandbox);
    sandbox.write("mine.yaml", "replicas: 3\ndatabase: {password: canary-canary}");
    shell(&format!(
        "helm package {CHART}
         kubekiln addon add shop -c site -e kube-env --helm shop-1.0.0.tgz --values mine.yaml --secrets shop.env --strict"
    ))
    .warns(&["SHOP_DATABASE_PASSWORD", "SHOP_LOGIN_PASSWORD", "SHOP_TLS_TLS_KEY"]);
    let catalog = sandbox.tree("site");
    shell("grep -r -e canary -e Y2FuYXJ5 -e LS0tLS1CRUdJT site").exits(1, &[]);

    let render = "kubekiln render shop -c site -e kube-env -e shop.env --strict";
    let objects = shell(render).objects();
    let of_kind =
        |all: &[Value], kind: &str| all.iter().find(|it| it["kind"] == kind).unwrap().clone();
    let values = documents(&sandbox.read("shop.env")).remove(0);
    let (login, config) = (named(&objects, "shop-login"), of_kind(&objects, "ConfigMap"));
    let [password, salt] =
        ["SHOP_LOGIN_PASSWORD", "SHOP_CONFIG"].map(|it| values[it].as_str().unwrap());
    assert_eq!(login["stringData"]["url"], format!("postgres://shop:{password}@db/{{{{shop}}}}"));
    assert_eq!(login["data"]["database"], "Y2FuYXJ5LWNhbmFyeQ==");
    assert_eq!(config["data"]["config"], format!("version = 1.0.0\nsalt = \"{salt}\"\n"));
    assert_eq!(config["data"]["text"], "{{ NODE_NAME }} {% endraw %} {# ${DNS_DOMAIN} {{{");
    assert_eq!(config["data"]["budgets"], "true");
    let rotated = shell(&format!("{render} --set SHOP_LOGIN_PASSWORD=another")).objects();
    assert_ne!(of_kind(&rotated, "Deployment"), of_kind(&objects, "Deployment"));

    let clone = "rm mine.yaml; mv site clone; kubekiln addon update -c clone";
    shell(clone).warns(&["up to date"]);
    shell("kubekiln addon update -c clone --version 2.0.0").fails(&["is version 1.0.0"]);
    sandbox.write("broken.yaml", "database: 1");
    shell("kubekiln addon update -c clone --values broken.yaml")
        .fails(&["`helm template` failed", "user"]);
    shell("sed -i /TLS_KEY/d shop.env; kubekiln addon update -c clone --secrets shop.env")
        .fails(&["would not match", "SHOP_TLS_CA_CRT"]);
    assert_eq!(sandbox.tree("clone"), catalog);
}

#[test]
fn random_names_become_fixed_and_an_escaped_secret_is_refused() {
    let sandbox = Sandbox::new();
    let shell = workstation(&sandbox);
    let template = "{{ $name := print `run-` (randAlphaNum 8 | lower) }}
{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ $name }}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {account: {{ $name }}, url: 'db?p={{ urlquery .Values.password }}'}}";
    sandbox
        .write("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}")
        .write("chart/templates/all.yaml", template)
        .write("odd.yaml", "password: canary&canary")
        .write("plain.yaml", "password: canary");
    let add = "kubekiln addon add a -c site -e kube-env --helm chart --values";
    assert!(!shell(&format!("{add} odd.yaml")).fails(&["escapes", "data.url"]).contains("canary"));
    shell(&format!("{add} plain.yaml; kubekiln addon update -c site")).warns(&["up to date"]);
    let objects = sandbox.run("render a -c site --set A_PASSWORD=other").objects();
    assert_eq!(objects[1]["data"]["account"], objects[0]["metadata"]["name"]);
    assert_eq!(objects[1]["data"]["url"], "db?p=other");
}

#[test]
fn a_patch_follows_a_kustomizations_generated_names() {
    let sandbox = Sandbox::new();
    let shell = workstation(&sandbox);
    sandbox
        .write("base/kustomization.yaml", "configMapGenerator: [{name: shop, literals: [a=old]}]");
    shell("kubekiln addon add shop -c site --kustomize base").ok();
    sandbox.write("site/addons/shop/configmap-shop.patch.yaml", "data: {b: mine}");
    shell("sed -i s/old/new/ base/kustomization.yaml; kubekiln addon update -c site").ok();
    let data = &sandbox.run("render shop -c site").object()["data"];
    assert_eq!([&data["a"], &data["b"]], ["new", "mine"]);
}

#[test]
fn a_chart_without_its_dependencies_gets_a_hint() {
    let sandbox = Sandbox::new();
    let chart =
        "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: b, version: 1.0.0}]}";
    sandbox.write("chart/Chart.yaml", chart);
    workstation(&sandbox)("kubekiln addon add a -c site -e kube-env --helm chart")
        .fails(&["fetch the chart's dependencies with `helm dependency build`"]);
}
