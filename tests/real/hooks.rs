//! Helm's hooks and `--wait`. No controller runs, so the test sets each status itself.

use crate::cluster::*;
use crate::host::Host;

fn job(name: &str, annotations: &str, tag: &str) -> String {
    format!(
        "--- {{apiVersion: batch/v1, kind: Job, metadata: {{name: {name}, annotations: {{{annotations}}}}}, \
         spec: {{template: {{spec: {{restartPolicy: Never, containers: [{{name: a, image: 'a.test/a:{tag}'}}]}}}}}}}}\n"
    )
}

fn finish(host: &Host, name: &str, succeeds: bool) {
    let (first, last, end) = match succeeds {
        true => ("SuccessCriteriaMet", "Complete", r#""completionTime": "2026-01-01T00:00:01Z","#),
        false => ("FailureTarget", "Failed", ""),
    };
    let status = format!(
        r#"{{"status": {{"startTime": "2026-01-01T00:00:00Z", {end} "conditions": [{{"type": "{first}", "status": "True"}},
            {{"type": "{last}", "status": "True", "reason": "Told"}}]}}}}"#
    );
    host.shell(&format!(
        "kubectl patch job {name} --subresource status --type merge -p '{status}'"
    ))
    .ok();
}

#[test]
fn hooks_run_in_order_once_for_each_change_and_wait_names_the_pod() {
    with_api_server(|host| {
        let write = |tag: &str| {
            let both = "helm.sh/hook: 'pre-install,pre-upgrade'";
            let objects = [
                job("a-second", &format!("{both}, helm.sh/hook-weight: '10'"), tag),
                job(
                    "b-first",
                    &format!(
                        "{both}, helm.sh/hook-weight: '9', helm.sh/hook-delete-policy: hook-succeeded"
                    ),
                    tag,
                ),
                job("test", "helm.sh/hook: test", tag),
                config_map("after, annotations: {helm.sh/hook: post-install}", tag),
                config_map("main", tag),
            ];
            host.sandbox.write("mine/addons/chart/all.yaml", objects.concat());
        };
        let apply = || host.apply("chart network --timeout 1s");
        host.sandbox.write("mine/addons/network/a.yaml", config_map("network", "1"));
        write("1");

        // No pod can run yet. That holds back this addon, and no other.
        let first = apply();
        assert_eq!(
            first.stdout,
            "+ Job default/b-first: pre-install hook\n+ ConfigMap default/network\n"
        );
        first
            .exits(2, &["hook Job default/b-first did not finish in time", "Job test is left out"]);
        finish(host, "b-first", true);
        assert_eq!(apply().stdout, "+ Job default/a-second: pre-install hook\n");
        finish(host, "a-second", true);
        assert_eq!(
            apply().ok(),
            "+ ConfigMap default/after: post-install hook\n+ ConfigMap default/main\n"
        );
        assert_eq!(host.field("jobs", ".items[*].metadata.name"), "a-second");
        assert_eq!(apply().ok(), "");

        write("2");
        assert_eq!(apply().stdout, "+ Job default/b-first: pre-upgrade hook\n");
        finish(host, "b-first", true);
        host.start(
            "upgrade",
            &[
                "bash",
                "-c",
                &format!("kubekiln apply {INPUTS} -c mine chart; echo ended $?; sleep infinity"),
            ],
            &[],
        );
        host.until("grep 'waiting for the pre-upgrade hook Job default/a-second' upgrade.log");
        finish(host, "a-second", false);
        host.until("grep 'ended 2' upgrade.log; grep 'a-second failed: Told' upgrade.log");
        assert_eq!(host.field("configmap main", ".data.a"), "1");
        for name in ["b-first", "a-second"] {
            assert_eq!(apply().stdout, format!("+ Job default/{name}: pre-upgrade hook\n"));
            finish(host, name, true);
        }
        assert_eq!(apply().ok(), "~ ConfigMap default/main: data.a\n");

        a_changed_secret_starts_a_new_run(host);
        objects_are_planned_again_after_the_hooks(host);

        host.apply("coredns").warns(&["Deployment kube-system/coredns is not ready yet"]);
        let stuck = r#"{"status": {"containerStatuses": [{"name": "dns", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]}}"#;
        host.shell(&format!(
            r#"kubectl -n kube-system run dns --image a.test/a -l k8s-app=kube-dns --overrides '{{"spec": {{"serviceAccountName": "coredns"}}}}'
               kubectl -n kube-system patch pod dns --subresource status -p '{stuck}'"#
        ))
        .ok();
        host.apply("coredns --wait --timeout 1s")
            .fails(&["pod dns: container dns: ImagePullBackOff"]);
        let ready = r#"{"status": {"observedGeneration": 9, "replicas": 9, "updatedReplicas": 9, "readyReplicas": 9, "availableReplicas": 9}}"#;
        host.shell(&format!(
            "kubectl -n kube-system patch deployment coredns --subresource status -p '{ready}'"
        ))
        .ok();
        assert!(!host.apply("coredns --wait").warns(&[]).contains("not ready"));
    });
}

fn a_changed_secret_starts_a_new_run(host: &Host) {
    let both = "helm.sh/hook: 'pre-install,pre-upgrade'";
    let secret = |metadata: &str, data: &str| {
        format!(
            "--- {{apiVersion: v1, kind: Secret, metadata: {{name: {metadata}}}, stringData: {{{data}}}}}\n"
        )
    };
    let apply = |hook: &str, plain: &str| {
        let hook = secret(&format!("login, annotations: {{{both}}}"), hook);
        let objects = [hook, job("migrate", both, "1"), secret("plain", plain)];
        host.sandbox.write("mine/addons/vault/all.yaml", objects.concat());
        host.apply("vault --timeout 1s")
    };
    let started = |event: &str| {
        format!("+ Secret default/login: {event} hook\n+ Job default/migrate: {event} hook\n")
    };
    assert_eq!(apply("a: wrong", "a: one").stdout, started("pre-install"));
    assert_eq!(apply("a: right, b: extra", "a: one").stdout, started("pre-install"));
    finish(host, "migrate", true);
    assert_eq!(apply("a: right, b: extra", "a: one").ok(), "+ Secret default/plain\n");

    assert_eq!(apply("a: right", "a: one").stdout, started("pre-upgrade"));
    assert_eq!(host.field("secret login", ".data"), r#"{"a":"cmlnaHQ="}"#);
    finish(host, "migrate", true);
    assert_eq!(apply("a: right", "a: one").ok(), "");

    // This run ends before it reaches the finished Job of the last upgrade.
    host.shell(r#"kubectl patch secret login -p '{"metadata": {"finalizers": ["a.test/a"]}}'"#)
        .ok();
    apply("a: right", "a: two").exits(2, &["still being deleted"]);
    host.shell(r#"kubectl patch secret login -p '{"metadata": {"finalizers": null}}'"#).ok();
    assert_eq!(apply("a: right", "a: two").stdout, started("pre-upgrade"));
    finish(host, "migrate", true);
    assert_eq!(apply("a: right", "a: two").ok(), "~ Secret default/plain: data.a\n");
    assert_eq!(apply("a: right", "a: two").ok(), "");
}

fn objects_are_planned_again_after_the_hooks(host: &Host) {
    let kept = [config_map("gone", "1"), config_map("held, finalizers: [a.test/a]", "1")].concat();
    host.addon("late", &[&kept]).ok();
    let once = config_map("once, labels: {addonmanager.kubernetes.io/mode: EnsureExists}", "1");
    let objects = [kept, once, job("prepare", "helm.sh/hook: pre-upgrade", "1")];
    host.sandbox.write("mine/addons/late/all.yaml", objects.concat());
    let script = format!("kubekiln apply {INPUTS} -c mine late; echo ended $?; sleep infinity");
    host.start("late", &["bash", "-c", &script], &[]);
    host.until("grep 'waiting for the pre-upgrade hook' late.log");
    host.shell("kubectl delete configmap gone held --wait=false; kubectl create configmap once --from-literal a=hook").ok();
    finish(host, "prepare", true);
    host.until("grep 'waiting for the old object to go' late.log");
    host.shell(r#"kubectl patch configmap held -p '{"metadata": {"finalizers": null}}'"#).ok();
    host.until("grep 'ended 0' late.log");
    assert_eq!(host.field("configmap gone held once", ".items[*].data.a"), "1 1 hook");
}
