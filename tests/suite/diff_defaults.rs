//! Two spellings of one meaning are equal: a default and an absent value, `data` and `stringData`.

use serde_json::{Value, json};

use crate::common::*;

fn between_addons(old: &str, new: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("old/addons/a/a.yaml", old).write("new/addons/a/a.yaml", new);
    sandbox.run("diff --from old --to new -d generic --format json").report()
}

fn between_settings(old: &str, new: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("old", old).write("new", new);
    sandbox.run("diff -e kube-env --from old --to new --format json").report()
}

#[test]
fn a_default_that_one_side_spells_out_is_no_difference() {
    let [full, short] = with_and_without_defaults();
    for report in [between_addons(&full, &short), between_addons(&short, &full)] {
        assert_eq!((paths(&report), &report["summary"]["rollouts"]), (vec![], &json!([])));
    }
}

#[test]
fn any_other_value_is_a_difference() {
    let [full, short] = with_and_without_defaults();
    let changed = full
        .replace("periodSeconds: 10", "periodSeconds: 20")
        .replace("targetPort: 80", "targetPort: 81")
        .replace("Policy: IfNotPresent", "Policy: Always")
        .replace("maxSurge: 25%", "maxSurge: 2")
        .replace("  paused: false", "  replicas: 1");
    for (old, period) in [(&full, json!(10)), (&short, Value::Null)] {
        let report = between_addons(old, &changed);
        assert_eq!(paths(&report).len(), 5, "{:?}", paths(&report));
        assert_eq!(difference(&report, "periodSeconds")["values"][0]["value"], period);
    }
}

#[test]
fn a_flag_at_its_default_is_no_difference_but_its_pod_restarts() {
    let flags = "APISERVER_EXTRA_ARGS: --event-ttl=60m --audit-log-compress=false --min-request-timeout=1800";
    for report in [between_settings("", flags), between_settings(flags, "")] {
        assert_eq!(paths(&report), [""; 0]);
        assert_eq!(report["summary"]["restarts"], json!(["kube-apiserver"]));
    }
    assert_eq!(paths(&between_settings("", "KUBELET_PORT: 10250")), [""; 0]);
}

#[test]
fn a_flag_counts_wherever_its_default_is_not_certain() {
    let default = "APISERVER_EXTRA_ARGS: --event-ttl=1h";
    for (old, new, flag) in [
        ("", "APISERVER_EXTRA_ARGS: --event-ttl=2h", "[--event-ttl]"),
        // The catalog has no table of this release's flags.
        (default, "KUBERNETES_VERSION: 1.99.0", "[--event-ttl]"),
        (
            "APISERVER_EXTRA_ARGS: --anonymous-auth-",
            "APISERVER_EXTRA_ARGS: --anonymous-auth",
            "[--anonymous-auth]",
        ),
        // The flag overrides the configuration file.
        (
            "SCHEDULER_EXTRA_ARGS: --config=/a",
            "SCHEDULER_EXTRA_ARGS: --config=/a --leader-elect-retry-period=2s",
            "retry-period]",
        ),
    ] {
        difference(&between_settings(old, new), flag);
    }
}

#[test]
fn distros_that_differ_only_in_a_default_are_equal_in_a_matrix() {
    let sandbox = Sandbox::new();
    for (distro, seconds, ttl) in [("a", 30, "1h"), ("b", 60, "2h")] {
        let container = format!("{{name: kube-apiserver, command: [--event-ttl={ttl}]}}");
        sandbox.write(&format!("mine/distros/{distro}/distro.yaml"), "").write(
            &format!("mine/distros/{distro}/manifests/kube-apiserver.patch.yaml"),
            format!(
                "spec: {{terminationGracePeriodSeconds: {seconds}, containers: [{container}]}}"
            ),
        );
    }
    let report = sandbox.run("diff generic a b -c mine --format json").report();
    assert_eq!((paths(&report).len(), &report["groups"]), (2, &json!([["generic", "a"], ["b"]])));
}

#[test]
fn string_data_is_data() {
    let secret =
        |fields: &str| format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, {fields}}}");
    let old = secret(&format!("data: {{a: {}, b: {}}}", base64("canary"), base64("two")));
    for same in
        ["stringData: {a: canary, b: two}", "stringData: {a: canary}, data: {a: eA==, b: dHdv}"]
    {
        assert_eq!(between_addons(&old, &secret(same))["same"], true);
    }
    let report = between_addons(&old, &secret("stringData: {a: canary2, b: two}"));
    assert_eq!(paths(&report), ["Secret s data.a"]);
    assert!(!report.to_string().contains("canary") && !report.to_string().contains("Y2FuYXJ5"));
}
