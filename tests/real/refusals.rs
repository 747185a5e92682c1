//! What the API server refuses from a server-side apply, and what `apply` makes of it.

use crate::cluster::*;
use crate::host::Host;

const POD: &str =
    "metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: 'a.test/a:1'}]}";

fn workload(kind: &str, name: &str, more: &str) -> String {
    format!(
        "--- {{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, \
         spec: {{selector: {{matchLabels: {{app: a}}}}, template: {{{POD}}}, {more}}}}}\n"
    )
}

/// One test, since starting an API server takes longer than all of its parts.
#[test]
fn apply_takes_what_kubectl_takes_and_otherwise_changes_nothing() {
    with_api_server(|host| {
        a_refusal_changes_nothing(host);
        a_refused_hook_changes_nothing(host);
        proxies_are_chosen_as_by_kubectl(host);
        defaults_repeats_and_nulls_are_no_obstacle(host);
        a_kind_that_is_down_stops_no_other(host);
        a_credential_plugin_works_and_stays_private(host);
    });
}

fn a_refusal_changes_nothing(host: &Host) {
    let set = workload("StatefulSet", "db", "serviceName: a");
    host.addon("db", &[&config_map("db", "1"), &set])
        .warns(&["default/db is not ready yet: 0 of 1"]);
    let invalid = workload("Deployment", "bad", "replicas: -1, minReadySeconds: -1");
    let unknown =
        "--- {apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}}\n";
    host.addon(
        "db",
        &[&config_map("db", "2"), &set.replace("Name: a", "Name: b"), &invalid, unknown],
    )
    .fails(&[
        "StatefulSet default/db would change in an immutable field: spec.serviceName",
        "spec.replicas: Invalid value",
        "spec.minReadySeconds: Invalid value",
        "no kind PodDisruptionBudget in policy/v1beta1",
    ]);
    assert_eq!(host.field("configmap db", ".data.a"), "1");

    let theirs = workload("StatefulSet", "theirs", "serviceName: a");
    host.shell_with("kubectl create -f -", &theirs.replace("--- ", "---\n")).ok();
    host.sandbox.write("mine/addons/rival/all.yaml", theirs.replace("app: a", "app: b"));
    host.apply("rival --adopt").fails(&["immutable field: spec.selector"]);
    assert!(
        !host.field("statefulset theirs --show-managed-fields", ".metadata").contains("kubekiln")
    );
}

fn a_refused_hook_changes_nothing(host: &Host) {
    let namespace = |level: &str| {
        format!(
            "--- {{apiVersion: v1, kind: Namespace, metadata: {{name: strict, labels: {{pod-security.kubernetes.io/enforce: {level}}}}}}}\n"
        )
    };
    let account = "--- {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: strict}}\n";
    host.addon("strict", &[&namespace("restricted"), account]).ok();
    let hook = "annotations: {helm.sh/hook: post-upgrade}";
    let pod = format!(
        "--- {{apiVersion: v1, kind: Pod, metadata: {{name: a, namespace: strict, {hook}}}, \
         spec: {{containers: [{{name: a, image: 'a.test/a:1'}}]}}}}\n"
    );
    let misspelt = config_map(&format!("misspelt, {hook}"), "1").replace(" data:", " dada:");
    host.addon(
        "strict",
        &[&namespace("restricted"), account, &config_map("early", "1"), &pod, &misspelt],
    )
    .fails(&["violates PodSecurity", "unknown field"]);
    assert!(!host.has("configmap early"));

    // The run itself lifts the restriction.
    host.sandbox.write("mine/addons/strict/all.yaml", namespace("privileged") + account + &pod);
    assert!(host.apply("strict --no-check --dry-run").ok().contains("Pod strict/a"));
}

fn proxies_are_chosen_as_by_kubectl(host: &Host) {
    let apply = |variables: &str, more: &str| {
        host.shell(&format!("{variables} kubekiln apply {INPUTS} db --no-check -c plain --dry-run --timeout 1s {more}"))
    };
    host.sandbox
        .write("plain/catalog.yaml", "format: 1")
        .write("plain/addons/db/a.yaml", config_map("db", "1"));
    let socks = "HTTPS_PROXY=socks5://me:hunter2@127.0.0.1:9";
    apply(&format!("{socks} NO_PROXY=a,,"), "").ok();

    // The CA is read after the proxy is chosen. It is broken, so no run gets as far as connecting.
    let (direct, proxied) = ("is not base64", "HTTPS_PROXY names a SOCKS proxy with a login");
    for (server, variables, message) in [
        ("127.0.0.1", "NO_PROXY=a,", direct),
        ("api.corp.example", "NO_PROXY=a,,corp.example", direct),
        ("api.corp.example", "NO_PROXY=orp.example,.api.corp.example,corp.example:1,", proxied),
        ("[2001:db8::1]", "NO_PROXY=2001:db8:0::1", direct),
        ("[2001:db8::1]", "NO_PROXY= no_proxy=2001:db8::/64", direct),
        ("192.0.2.10", "NO_PROXY= no_proxy= HTTPS_PROXY=me:hunter2@127.0.0.1:9", direct),
    ] {
        host.sandbox.write(
            "far.conf",
            format!(
                "current-context: a\ncontexts: [{{name: a, context: {{cluster: a}}}}]\n\
                 clusters: [{{name: a, cluster: {{server: 'https://{server}:6443', certificate-authority-data: '?'}}}}]"
            ),
        );
        let said =
            apply(&format!("{socks} {variables}"), "--kubeconfig far.conf").fails(&[message]);
        assert!(!said.contains("hunter2"), "{said}");
    }
}

fn defaults_repeats_and_nulls_are_no_obstacle(host: &Host) {
    let with_env = |env: &str| {
        workload("Deployment", "twice", "").replace("name: a,", &format!("name: a, env: [{env}],"))
    };
    let job = |tag: &str| {
        let pod = POD.replace(":1'}]", &format!(":{tag}'}}], restartPolicy: Never"));
        format!(
            "--- {{apiVersion: batch/v1, kind: Job, metadata: {{name: once}}, spec: {{template: {{{pod}}}}}}}\n"
        )
    };
    let widgets = WIDGETS
        .replace("{type: object}", "{type: object, properties: {spec: {type: object, properties: {size: {type: integer}, note: {type: string, nullable: true}}}}}")
        .replace("namespace: widgets}", "namespace: widgets}, spec: {size: null, note: null}");
    let all = |deployment: &str, set: &str, env: &str, tag: &str| {
        let (web, set) =
            (workload("Deployment", "web", deployment), workload("StatefulSet", "set", set));
        host.addon("odd", &[&web, &set, &with_env(env), &job(tag), &widgets])
    };
    let env = || host.field("deployment twice", ".spec.template.spec.containers[0].env[*].value");
    let twice = "{name: A, value: z}, {name: A, value: a}, {name: A, value: '$(A)b'}";
    all("", "", twice, "1").warns(&["the API server warns", "hides previous definition"]);
    assert_eq!(
        (env(), host.field("-n widgets widget a", ".spec")),
        ("z a $(A)b".into(), r#"{"note":null}"#.into())
    );
    assert_eq!(all("", "", twice, "1").ok(), "");

    let changed = || {
        all(
            "strategy: {type: Recreate}",
            "updateStrategy: {type: OnDelete}",
            "{name: B, value: c}",
            "2",
        )
        .ok()
    };
    assert!(changed().contains("~ Job default/once: replaced\n"));
    assert_eq!(
        (env(), host.field("deployment web", ".spec.strategy")),
        ("c".into(), r#"{"type":"Recreate"}"#.into())
    );
    assert_eq!(changed(), "");
    all("", "", twice, "2").ok();
    assert_eq!(
        (env(), host.field("deployment web", ".spec.strategy.type")),
        ("z a $(A)b".into(), "RollingUpdate".into())
    );
}

fn a_kind_that_is_down_stops_no_other(host: &Host) {
    let version = |name: &str| {
        format!(
            "{{name: {name}, served: true, storage: {}, schema: {{openAPIV3Schema: {{type: object}}}}}}",
            name == "v1"
        )
    };
    let definition = format!(
        "--- {{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: gears.down.test}}, \
         spec: {{group: down.test, scope: Cluster, names: {{kind: Gear, plural: gears}}, versions: [{}, {}]}}}}\n",
        version("v1"),
        version("v2")
    );
    let gear = "--- {apiVersion: down.test/v1, kind: Gear, metadata: {name: a}}\n";
    host.addon("down", &[&definition, gear, &config_map("down", "1")]).ok();
    let webhook = r#"{"spec": {"conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:9"}}}}}"#;
    host.shell(&format!("kubectl patch crd gears.down.test --type merge -p '{webhook}'")).ok();
    host.until("! kubectl get gears.v2.down.test a");
    assert_eq!(
        host.addon("down", &[&definition, gear, &config_map("down", "2")]).ok(),
        "~ ConfigMap default/down: data.a\n"
    );

    // The inventory lists an object of an aggregated API that does not answer.
    let inventory = "-n kube-system configmap kubekiln-addon-down";
    let service = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.far.test}, spec: {group: far.test, \
        version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: none}}}";
    host.shell_with("kubectl create -f -", &format!("---\n{service}")).ok();
    host.shell(&format!(
        r#"kubectl patch {inventory} -p '{{"data": {{"objects": "[\"far.test/Far//a\"]"}}}}'"#
    ))
    .ok();
    host.apply("down").warns(&["Far a stays until a later apply can read it"]);
    assert!(host.field(inventory, ".data.objects").contains("far.test"));
    host.shell("kubectl delete apiservice v1.far.test").ok();
    host.until(&format!(
        "kubekiln apply {INPUTS} -c mine down; ! kubectl get {inventory} -o yaml | grep far.test"
    ));
}

fn a_credential_plugin_works_and_stays_private(host: &Host) {
    host.shell(
        "kubectl create serviceaccount robot
         kubectl create clusterrolebinding robot --clusterrole cluster-admin --serviceaccount default:robot
         cp $KUBECONFIG plugin.conf; kubectl create token robot >token; export KUBECONFIG=plugin.conf
         kubectl config set-credentials robot --exec-command sh --exec-arg plugin.sh --exec-api-version client.authentication.k8s.io/v1beta1
         kubectl config set-context --current --user robot",
    )
    .ok();
    let token = host.sandbox.read("token");
    let plugin = format!(
        r#"echo '{{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {{"token": "{}"}}}}'"#,
        token.trim()
    );
    host.sandbox
        .write("plugin.sh", &plugin)
        .write("mine/addons/robot/a.yaml", config_map("robot", "1"));
    assert_eq!(host.apply("robot --kubeconfig plugin.conf").ok(), "+ ConfigMap default/robot\n");
    host.sandbox.write("plugin.sh", plugin + "; exit 1");
    assert!(
        !host
            .apply("robot --kubeconfig plugin.conf")
            .fails(&["credential plugin failed"])
            .contains(token.trim())
    );
}
