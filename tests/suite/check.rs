//! The `check` command, and the same checks in `render`, `bundle build` and `diff`.

use crate::common::*;

const BAD_FLAG: &str = "APISERVER_EXTRA_ARGS=--insecure-port=0";
const NO_PKI_MOUNT: &str = "spec: {containers: [{name: kube-apiserver, volumeMounts: [{mountPath: /etc/kubernetes/pki, $patch: delete}]}]}";

#[test]
fn the_built_in_catalog_is_clean_for_every_distro_role_and_release() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "features",
        all_features() + "KUBE_PROXY_DAEMONSET: 'true'\nEGRESS_VIA_KONNECTIVITY: 'true'\n",
    );
    for minor in 31..=37 {
        for files in ["", "-e kube-env -e features --allow doubtful-setting"] {
            let line = format!(
                "check --all-distros --format json --set KUBERNETES_VERSION=1.{minor}.1 {files}"
            );
            assert_eq!(sandbox.run(&line).findings(), [""; 0], "{line}");
        }
    }
}

#[test]
fn a_finding_shows_its_line_of_the_kube_env() {
    let sandbox = Sandbox::new();
    sandbox.write("more", "ZONE: a\nFEATURE_GATES: AllAlpha=false,CPUManager=true\n");
    let outcome = sandbox.run("check -e kube-env -e more");
    insta::assert_snapshot!(outcome.stdout);
    outcome.exits(1, &["1 error and 0 warnings"]);
    insta::assert_snapshot!(sandbox.run("check -e kube-env -e more --format json").stdout);
}

#[test]
fn nothing_is_written_on_an_error() {
    let sandbox = Sandbox::new();
    for command in ["render -o out", "bundle build -o out"] {
        let line = format!("{command} -e kube-env");
        sandbox.run_with(&line, &[BAD_FLAG]).fails(&[
            "--insecure-port",
            "Kubernetes 1.24",
            "[removed-flag]",
        ]);
        assert!(!sandbox.path("out").exists());
    }
    // What only a node can render is packed too.
    sandbox.write("mine/manifests/kube-apiserver.patch.yaml", NO_PKI_MOUNT);
    sandbox
        .run("bundle build -c mine --set KUBERNETES_VERSION=1.34.3 -o out")
        .fails(&["[unmounted-file]"]);
    sandbox.run("bundle build -c mine --set KUBERNETES_VERSION=1.34.3 -o out --no-check").ok();
}

#[test]
fn a_rule_can_be_allowed_and_a_warning_can_be_made_to_fail() {
    let sandbox = Sandbox::new();
    for way in [
        "--allow removed-flag",
        "--set KUBEKILN_ALLOW=bad-name,removed-flag --allow bad-enum",
        "--no-check",
    ] {
        let outcome = sandbox.run_with(&format!("render -e kube-env {way}"), &[BAD_FLAG]);
        assert!(outcome.stderr.is_empty() && outcome.ok().contains("--insecure-port=0"));
    }
    sandbox
        .run("render -e kube-env --set DNS_SERVER_IP=10.0.0.10")
        .fails(&["[dns-address]", "10.96.0.10"]);
    sandbox.run("render -e kube-env --set DNS_SERVER_IP=10.0.0.10 --allow dns-address").ok();
    sandbox.run("check -e kube-env --allow removed-flags").fails(&["did you mean `removed-flag`?"]);
    sandbox
        .run("render -e kube-env --set KUBEKILN_ALLOW=of-tomorrow")
        .warns(&["no rule `of-tomorrow`"]);
    sandbox.run("render -e kube-env --set NODE_IP=x --allow bad-setting").fails(&["NODE_IP"]);

    let typo = "-e kube-env --set DNS_DOMIAN=a";
    sandbox.run(&format!("check {typo}")).exits(0, &["1 warning"]);
    sandbox.run(&format!("check {typo} --strict")).exits(1, &["1 warning"]);
    sandbox.run(&format!("render {typo} --strict")).fails(&["[unknown-setting]", "--strict"]);
    sandbox.run(&format!("render {typo} --strict --allow unknown-setting")).ok();
}

#[test]
fn one_run_reports_all_and_only_unreadable_input_is_trouble() {
    let sandbox = Sandbox::new();
    sandbox.write("bad", "DNS_REPLICAS: few\nETCD_EXTRA_ARGS: --enable-v2\nADVANCED_AUDIT_LOG_MODE: loud\nNODE_NAME: ''\nETCD_HOSTNAME: a\n");
    let mut found = sandbox.run("check -e kube-env -e bad --format json").findings();
    found.sort();
    assert_eq!(
        found,
        ["error bad-setting bad:1", "error bad-setting bad:3", "error removed-flag bad:2"]
    );
    sandbox.write("bad", "A: 'open").run("check -e bad").fails(&["bad:1"]);
    sandbox.run("check -e kube-env -d absent").fails(&["unknown distro"]);
    assert!(sandbox.run("check --format json").findings()[0].starts_with("error missing-setting"));
}

#[test]
fn all_distros_says_where_a_finding_applies() {
    let sandbox = Sandbox::new();
    let patch =
        "spec: {volumes: [{name: tools, hostPath: {path: /usr/tools, type: DirectoryOrCreate}}]}";
    sandbox.write("mine/manifests/etcd.patch.yaml", patch);
    let outcome = sandbox.run("check --all-distros -c mine");
    assert!(
        outcome.stdout.contains("only on coreos, cos, fedora-coreos, flatcar, microos as a master"),
        "{outcome:?}"
    );
    outcome.exits(1, &["1 error", "24 nodes"]);
}

#[test]
fn a_release_without_a_flag_list_is_sure_only_of_removals() {
    let sandbox = Sandbox::new();
    let check = |version: &str, setting: &str| {
        let line = format!("check -e kube-env --format json --set KUBERNETES_VERSION={version}");
        sandbox.run_with(&line, &[setting]).findings().join(", ").replace(" --set:1", "")
    };
    for (version, setting, expected) in [
        ("1.34.3", "APISERVER_EXTRA_ARGS=--of-tomorrow", "error unknown-flag"),
        ("1.35.0", "APISERVER_EXTRA_ARGS=--of-tomorrow", "warning unknown-flag"),
        ("1.35.0", BAD_FLAG, "error removed-flag"),
        ("1.32.0", "APISERVER_EXTRA_ARGS=--cloud-provider=external", ""),
        ("1.33.0", "APISERVER_EXTRA_ARGS=--cloud-provider=external", "error removed-flag"),
        ("1.34.3", "FEATURE_GATES=PodIndexLabel=true", ""),
        ("1.35.0", "FEATURE_GATES=PodIndexLabel=true", "error removed-gate"),
        (
            "1.40.0",
            "FEATURE_GATES=OfTomorrow=true",
            "warning unknown-release, warning unknown-gate",
        ),
    ] {
        assert_eq!(check(version, setting), expected, "{version} {setting}");
    }
    let table = "kubekiln-programs 1\nkube-scheduler flags v:uint32\n";
    sandbox.write("mine/manifests/releases/1.35/programs.txt", table);
    let line = "render kube-scheduler -e kube-env -c mine --set KUBERNETES_VERSION=1.35.0";
    sandbox.run(line).fails(&["kube-scheduler of Kubernetes 1.35 has no flag --kubeconfig"]);
}

#[test]
fn no_finding_shows_a_secret() {
    let sandbox = Sandbox::new();
    let patch = "metadata: {labels: {'{{ A_TOKEN }}': '{{ A_TOKEN }}'}}\nspec:\n  dnsPolicy: {{ A_TOKEN }}\n  {{ A_TOKEN }}: 1\n  \
                 containers: [{name: kube-apiserver, volumeMounts: [{name: {{ A_TOKEN }}, mountPath: /a}], command: [\
                 '--v={{ A_TOKEN }}', '--{{ A_TOKEN }}', '--oidc-ca-file=/{{ A_TOKEN }}', '--feature-gates={{ A_TOKEN }}']}]";
    sandbox.write("mine/manifests/kube-apiserver.patch.yaml.tera", patch);
    for format in ["text", "json"] {
        let outcome = sandbox.run_with(
            &format!("check -e kube-env -c mine --format {format}"),
            &["A_TOKEN=canary=true"],
        );
        assert!(!format!("{outcome:?}").contains("canary"), "{outcome:?}");
        assert!(outcome.stdout.matches("secret").count() >= 8, "{outcome:?}");
    }
}

#[test]
fn a_diff_shows_a_finding_of_one_side_beside_its_difference() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/distros/site/distro.yaml", "parent: flatcar");
    sandbox.write("mine/distros/site/manifests/kube-apiserver.patch.yaml", NO_PKI_MOUNT);
    // What both sides have is no difference.
    let report = sandbox.run_with("diff flatcar site -c mine --format json", &[BAD_FLAG]).report();
    let checks = items(&difference(&report, "volumeMounts[/etc/kubernetes/pki]")["checks"]);
    assert!(
        checks.iter().all(|found| found["side"] == "site" && found["rule"] == "unmounted-file")
    );
    assert!(items(&report["checks"]).is_empty());
    for format in ["text", "markdown", "html"] {
        let shown = sandbox.run(&format!("diff flatcar site -c mine --format {format}")).stdout;
        assert!(shown.contains("error on site: --client-ca-file needs"), "{shown}");
    }
    let patch = "spec: {volumes: [{name: a, hostPath: {path: /usr/a}}]}";
    sandbox.write("both/manifests/etcd.patch.yaml", patch);
    let report = sandbox.run("diff generic flatcar -c both --format json").report();
    assert_eq!(report["checks"][0]["rule"], "read-only-host-path");
}

#[test]
fn the_library_refuses_what_the_command_refuses() {
    let renderer = kubekiln::Renderer::new().env(EXAMPLE).set("FEATURE_GATES", "Nothing=true");
    assert!(renderer.render().unwrap_err().to_string().contains("[unknown-gate]"));
    let allowed = renderer.set("KUBEKILN_ALLOW", "unknown-gate").set("DNS_DOMAN", "a");
    let warnings = Vec::from_iter(allowed.render().unwrap().warnings());
    assert!(matches!(&warnings[..], [only] if only.contains("[unknown-setting]")), "{warnings:?}");
}
