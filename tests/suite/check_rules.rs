//! Each rule, with what it must find and what it must let pass.

use crate::common::*;

/// The rules that loose files break on 1.34, as `SEVERITY RULE`.
fn broken(files: &[(&str, &str)], distro: &str) -> String {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, text)| _ = sandbox.write(&format!("in/{name}"), text));
    let are_static = files
        .iter()
        .all(|(name, text)| text.contains("kind: Pod\n") && !name.starts_with("addons/"));
    let mode = if are_static { "--static-pods" } else { "" };
    let line =
        format!("check -f in {mode} -d {distro} --format json --set KUBERNETES_VERSION=1.34.3");
    let without_place = |found: &String| found.rsplit_once(' ').unwrap().0.to_owned();
    sandbox.run(&line).findings().iter().map(without_place).collect::<Vec<_>>().join(", ")
}

/// With more fields for its container and for its spec.
fn pod(container: &str, spec: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec: {{containers: [{{name: a, image: 'etcd:3.4.16', {container}}}], {spec}}}\n"
    )
}

fn mounting(path: &str, kind: &str, container: &str) -> String {
    let volumes = format!("volumes: [{{name: a, hostPath: {{path: {path}, type: '{kind}'}}}}]");
    pod(&format!("volumeMounts: [{{name: a, mountPath: {path}}}], {container}"), &volumes)
}

#[track_caller]
fn assert_broken(distro: &str, cases: &[(String, &str)]) {
    for (text, expected) in cases {
        assert_eq!(broken(&[("a.yaml", text)], distro), *expected, "{text}");
    }
}

#[test]
fn objects_are_held_to_the_schema() {
    let object =
        |head: &str, rest: &str| format!("apiVersion: {head}\nmetadata: {{name: a}}\n{rest}");
    let deployment = |label: &str| {
        let template =
            "template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}";
        object(
            "apps/v1\nkind: Deployment",
            &format!("spec: {{selector: {{matchLabels: {{a: {label}}}}}, {template}}}"),
        )
    };
    let kubelet = |field: &str| {
        format!("apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n{field}")
    };
    assert_broken(
        "generic",
        &[
            (pod("", ""), ""),
            (pod("", "hostNetwrok: true"), "error unknown-field"),
            (pod("env: [{name: A, value: no}]", ""), "error wrong-type"),
            (pod("ports: [{name: a}]", ""), "error missing-field"),
            (pod("imagePullPolicy: always", ""), "error bad-enum"),
            (pod("resources: {limits: {memory: 1GB}}", ""), "error bad-quantity"),
            (pod("", "hostname: A_b"), "error bad-name"),
            (pod("ports: [{containerPort: 70000}]", ""), "error bad-value"),
            (pod("volumeMounts: [{name: a, mountPath: /a}]", ""), "error mount-without-volume"),
            (deployment("b"), ""),
            (deployment("c"), "error selector-mismatch"),
            ([deployment("b"), deployment("b")].join("\n---\n"), "error duplicate-object"),
            (object("policy/v1beta1\nkind: PodDisruptionBudget", ""), "error removed-api"),
            (object("app/v1\nkind: Deployment", ""), "error unknown-kind"),
            (object("example.test/v1\nkind: Deployment", "anything: 1"), ""),
            (kubelet("maxPod: 1"), "error unknown-field"),
            (kubelet("syncFrequency: soon"), "error bad-value"),
            (kubelet("featureGates: {SidecarContainers: false}"), "error locked-gate"),
        ],
    );
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.yaml",
        pod("", "hostNetwrok: true") + "---\n" + &object("batch/v1beta1\nkind: CronJob", ""),
    );
    let said = sandbox.run("check -f a.yaml --allow one-pod-per-file").ok();
    assert!(
        ["warning", "`hostNetwork`?", "Kubernetes 1.25", "use `batch/v1`"]
            .iter()
            .all(|part| said.contains(part)),
        "{said}"
    );
}

#[test]
fn command_lines_are_read_as_their_programs_read_them() {
    let running = |words: &str| pod(&format!("command: [{words}]"), "");
    assert_broken(
        "generic",
        &[
            (
                running(
                    "/usr/local/bin/kube-apiserver, --secure_port, '1', -v=2, --apiserver-count=3, --profiling",
                ),
                "",
            ),
            (running("kube-apiserver, --v=$(LEVEL), --api-audiences=a, --api-audiences=b"), ""),
            (running("kube-apiserver, --v=1, --v=2"), "warning repeated-flag"),
            (running("kube-apiserver, --profiling, 'false'"), "error bad-flag-value"),
            (running("kube-apiserver, --event-ttl"), "error bad-flag-value"),
            (running("kube-apiserver, -profiling=false"), "error unknown-flag"),
            (
                running("kube-apiserver, --enable-admission-plugins=SecurityContextDeny"),
                "error removed-plugin",
            ),
            (
                running("kube-apiserver, --disable-admission-plugins=Nothing"),
                "error unknown-plugin",
            ),
            (running("kube-scheduler, '--feature-gates=kube:NodeSwap=false'"), "error locked-gate"),
            (
                running(
                    "kube-scheduler, '--feature-gates=NodeSwap=false', '--emulated-version=1.33'",
                ),
                "",
            ),
            (running("/go-runner, --log-file=/a, kube-scheduler, --port=0"), "error removed-flag"),
            (
                running("sh, -c, 'exec kube-proxy --v=$V --logtostderr 1>>/a --other'"),
                "error removed-flag",
            ),
            (running("etcd, -name=a, --feature-gates=A=true"), "error unknown-flag"),
            (
                running(
                    "sh, -c, 'find /var/lib/kubelet -name a; pkill kube-apiserver -HUP # etcd --a'",
                ),
                "",
            ),
            (running("sh, -c, 'A=1 exec etcd --name $(hostname -s) --wal-dir a; echo --b'"), ""),
            (
                running("sh, -c, 'ls kubelet -l; kube-scheduler $MORE \"--port=0\";'"),
                "error removed-flag",
            ),
            (running("kube-apiserver, profiling=false"), "error bad-flag-value"),
            (running("kube-apiserver --profiling=false"), "error bad-flag-value"),
            (running("kube-controller-manager, --cloud-provider=aws"), "error bad-flag-value"),
            (running("etcd, grpc-proxy, --anything"), ""),
            (running("other, --anything, etcd, --anything"), ""),
            (running("etcd, --experimental-corrupt-check-time=1h").replace("3.4.16", "3.6.0"), ""),
            (
                running("etcd, --experimental-corrupt-check-time=1h").replace("3.4.16", "3.7.0-0"),
                "error removed-flag",
            ),
        ],
    );
}

#[test]
fn static_pods_are_held_to_what_the_kubelet_does() {
    let plain = pod("", "");
    assert_broken(
        "generic",
        &[
            (
                format!("{plain}---\n{}", plain.replace("{name: a}", "{name: b}")),
                "error one-pod-per-file",
            ),
            (pod("", "serviceAccountName: a"), "error static-pod-reference"),
            (pod("envFrom: [{secretRef: {name: a}}]", ""), "error static-pod-reference"),
            (pod("", "volumes: [{name: a, configMap: {name: a}}]"), "error static-pod-reference"),
        ],
    );
    assert_eq!(broken(&[("addons/a.yaml", &pod("", "serviceAccountName: a"))], "generic"), "");
    assert_eq!(
        broken(&[("a.yaml", &plain), ("a.yaml.bak", &plain)], "generic"),
        "error duplicate-pod"
    );
    let etcd = pod(
        "command: [etcd, '--listen-client-urls=http://127.0.0.1:2379', '--advertise-client-urls=http://127.0.0.1:2379']",
        "hostNetwork: true",
    );
    for (port, expected) in
        [("", "error host-port-clash"), ("protocol: UDP", ""), ("hostIP: 192.0.2.1", "")]
    {
        let other = pod(&format!("ports: [{{containerPort: 1, hostPort: 2379, {port}}}]"), "")
            .replace("{name: a}", "{name: b}");
        assert_eq!(broken(&[("a.yaml", &etcd), ("b.yaml", &other)], "generic"), expected);
    }
}

#[test]
fn host_paths_are_compared_by_component() {
    let created = |path| mounting(path, "DirectoryOrCreate", "");
    assert_broken(
        "flatcar",
        &[
            (created("/usr/libexec/kubernetes"), "error read-only-host-path"),
            (
                mounting("/var/../lib/a", "FileOrCreate", "").replace("path: /var/..", "path: "),
                "error read-only-host-path",
            ),
            (mounting("/usr/a", "", ""), "error read-only-host-path"),
            (mounting("/usr/a", "Directory", ""), ""),
            (created("/usr/share/ca-certificates/"), ""),
            (created("/lib/modules"), ""),
            (created("/usrdata"), ""),
            (mounting("/bin/sh", "", ""), ""),
            (created("/usr/lib/systemd/system"), "warning read-only-host-path"),
            (created("/usr/a").replace("volumes:", "os: {name: windows}, volumes:"), ""),
            (pod("command: [etcd, --data-dir=/tmp/a]", ""), "warning unmounted-file"),
            (created("/etc/ssl/certs"), "error dangling-ca-links"),
            (
                mounting(
                    "/pki",
                    "Directory",
                    "command: [etcd, --cert-file=/pki/a, --key-file=relative]",
                ),
                "",
            ),
            (
                mounting("/pki", "Directory", "command: [etcd, --cert-file=/pki2/a]"),
                "error unmounted-file",
            ),
            (
                mounting("/pki", "Directory", "command: [etcd, --cert-file=/pki/../a]"),
                "error unmounted-file",
            ),
            (
                mounting("/pki", "File", "command: [etcd, --cert-file=/pki/a]"),
                "error unmounted-file",
            ),
            (pod("command: [kube-apiserver, --audit-log-path=/a]", ""), "warning unmounted-file"),
        ],
    );
    assert_broken(
        "ubuntu",
        &[(created("/usr/libexec/kubernetes"), ""), (created("/etc/ssl/certs"), "")],
    );
    assert_broken(
        "cos",
        &[
            (created("/srv/a"), "error read-only-host-path"),
            (mounting("/var/lib/a", "Directory", "command: [/var/lib/a/run]"), "error noexec-path"),
            (
                mounting(
                    "/home/kubernetes/bin",
                    "Directory",
                    "command: [/home/kubernetes/bin/run]",
                ),
                "",
            ),
        ],
    );
    assert_eq!(
        broken(&[("a.service.tera", "[Service]\nExecStart=-/var/a --b\n")], "cos"),
        "error noexec-path"
    );
    let unconfined = mounting("/var/a", "", "securityContext: {seLinuxOptions: {type: spc_t}}");
    assert_broken("rhel", &[(created("/var/a"), "warning selinux-host-path"), (unconfined, "")]);
}

#[test]
fn the_parts_of_a_cluster_must_agree() {
    let sandbox = Sandbox::new();
    sandbox.write("stub/manifests/files/kubelet-config.patch.yaml", "resolvConf: /etc/resolv.conf");
    sandbox.write("moved/addons/kube-dns/service.patch.yaml", "spec: {clusterIP: 10.96.0.1}");
    sandbox.write(
        "loop/addons/coredns/config.patch.yaml",
        "data: {Corefile: \". {\\n forward . 127.0.0.53\\n}\"}",
    );
    for (arguments, expected) in [
        ("--set DNS_SERVER_IP=10.0.0.10", "error dns-address --set:1"),
        ("-c moved", "error dns-address moved/addons/kube-dns/service.patch.yaml:1"),
        ("--set CLUSTER_IP_RANGE=10.100.0.0/16", "error overlapping-ranges --set:1"),
        ("--set CLUSTER_IP_RANGE=10.0.0.0/8", "error overlapping-ranges --set:1"),
        ("--set CLUSTER_IP_RANGE=10.112.0.0/16", ""),
        ("--set CLUSTER_IP_RANGE=fd00::/56", "error address-families --set:1"),
        ("--set NODE_IP=fd00::2", "error address-families --set:1"),
        ("--set INITIAL_ETCD_CLUSTER=master-1,b", "warning even-etcd-members --set:1"),
        ("--set INITIAL_ETCD_CLUSTER=master-1,b,c", ""),
        ("--set KUBE_APISERVER_PORT=2379", "error host-port-clash --set:1"),
        (
            "-c stub -d ubuntu",
            "error resolver-loop stub/manifests/files/kubelet-config.patch.yaml:1",
        ),
        ("--set KUBE_APISERVER_PORT=10250", "error host-port-clash --set:1"),
        ("--set KUBE_APISERVER_PORT=10259", "error host-port-clash --set:1"),
        (
            "--set KUBERNETES_MASTER=false --set KUBERNETES_MASTER_NAME=a --set DNS_SERVER_IP=10.0.0.10",
            "warning dns-address --set:1",
        ),
        ("-c stub -d debian", ""),
        (
            "-c loop --set CLUSTER_DNS_CORE_DNS=true",
            "error resolver-loop loop/addons/coredns/config.patch.yaml:1",
        ),
    ] {
        let found = sandbox.run(&format!("check -e kube-env --format json {arguments}")).findings();
        assert_eq!(found.join(", "), expected, "{arguments}");
    }
}

#[test]
fn a_custom_resource_is_held_to_a_definition_in_the_same_rendering() {
    let objects = include_str!("../real/objects.yaml");
    let [definition, resource] = [0, 1].map(|number| objects.split("---\n").nth(number).unwrap());
    for (from, to, expected) in [
        ("", "", ""),
        ("heat: 900", "haet: 900", "error unknown-field, error missing-field"),
        ("heat: 900", "heat: hot", "error wrong-type"),
        ("fuel: wood", "fuel: coal", "error bad-enum"),
        ("example.test/v1", "example.test/v2", "error unknown-kind"),
    ] {
        let resource = resource.replace(from, to);
        assert_eq!(broken(&[("a.yaml", definition), ("b.yaml", &resource)], "generic"), expected);
        assert_eq!(broken(&[("b.yaml", &resource)], "generic"), "");
    }
}
