//! The real API server and kubelet accept everything that each distro renders.

use std::cell::RefCell;
use std::collections::HashSet;

use crate::common::addons::*;
use crate::common::node::*;
use crate::common::*;
use crate::host::*;

const VARIANTS: [&str; 5] = [
    "",
    EVERY_ADDON,
    TUNED_ADDONS,
    "-e features --set BOOTSTRAP_TOKEN=abcdef.0123456789abcdef --set BOOTSTRAP_TOKEN_EXPIRATION=2099-01-01T00:00:00Z",
    "--set KUBE_PROXY_DAEMONSET=true --set KUBE_API_SERVER_RUNASUSER=2004 --set KUBE_PKI_READERS_GROUP=2005 \
     --set ETCD_RUNASUSER=2006 --set ETCD_RUNASGROUP=2006 --set EGRESS_VIA_KONNECTIVITY=true",
];

fn the_api_server_accepts_every_object(version: &str) {
    in_box(version, |host| {
        host.sandbox.write("features", all_features());
        host.issue_credentials("192.0.2.10", "10.96.0.0/12");
        host.kubekiln("render", "-o / --set SERVICE_CLUSTER_IP_RANGE=10.96.0.0/12,fd00:10:96::/112 --set CLUSTER_IP_RANGE=").ok();
        host.start_control_plane();
        let dry_run = |yaml: &str| {
            host.shell_with("kubectl create --dry-run=server --validate=strict --warnings-as-errors -o name -f -", yaml)
        };
        // Most files are the same on every distro.
        let tried = RefCell::new(HashSet::new());
        let accepts = |arguments: &str| {
            let yaml = host.kubekiln("render", arguments).ok();
            let files = yaml.split("---\n# Source: ").skip(1).map(|file| format!("---\n# {file}"));
            let (namespaces, others): (Vec<_>, Vec<_>) = files
                .filter(|file| tried.borrow_mut().insert(file.clone()))
                .partition(|file| file.contains("\nkind: Namespace\n"));
            for namespace in namespaces {
                host.shell_with("kubectl create --validate=strict -f -", &namespace).ok();
            }
            if let Some(new) = Some(others.concat()).filter(|new| !new.is_empty()) {
                assert_eq!(
                    dry_run(&new).ok().lines().count(),
                    documents(&new).len(),
                    "{arguments}"
                );
            }
        };
        for distro in host.sandbox.distros() {
            VARIANTS.iter().for_each(|variant| accepts(&format!("-d {distro} {variant}")));
        }
        accepts(&format!("-c {EXAMPLE_CATALOG} -d site-linux {GRAFANA} --set ADDONS=coredns"));
        let misspelt = host.kubekiln("render", "etcd").ok().replace("hostNetwork", "hostNetwrok");
        dry_run(&misspelt).exits(1, &["unknown field"]);
    });
}

#[test]
fn the_oldest_api_server_accepts_every_object() {
    the_api_server_accepts_every_object(OLDEST);
}

#[test]
fn the_newest_api_server_accepts_every_object() {
    the_api_server_accepts_every_object(NEWEST);
}

fn the_kubelet_accepts_every_configuration(version: &str) {
    in_box(version, |host| {
        host.sandbox.write("features", all_features());
        host.issue_credentials("192.0.2.10", "10.96.0.0/12");
        host.sandbox.write("tuning", KUBELET_SETTINGS);
        // With no runtime to talk to, a kubelet stops just after it has accepted its configuration.
        let accepts = |config: String| {
            host.sandbox.write("config.yaml", config);
            let unit = host.kubekiln("render", "kubelet.service -e tuning").ok();
            let flags: Vec<_> = unit
                .split_whitespace()
                .filter(|word| word.starts_with("--") && word.contains('='))
                .collect();
            let log = host
                .shell(&format!("timeout 60 kubelet {} --config config.yaml", flags.join(" ")))
                .stderr;
            log.contains("validate service connection") && !log.contains("lenient")
        };
        for distro in host.sandbox.distros() {
            assert!(
                accepts(
                    host.kubekiln(
                        "render",
                        &format!("kubelet-config -e features -e tuning -d {distro}")
                    )
                    .ok()
                ),
                "{distro}"
            );
        }
        assert!(!accepts(
            host.kubekiln("render", "kubelet-config").ok().replace("maxPods", "maxPod")
        ));
    });
}

#[test]
fn the_oldest_kubelet_accepts_every_configuration() {
    the_kubelet_accepts_every_configuration(OLDEST);
}

#[test]
fn the_newest_kubelet_accepts_every_configuration() {
    the_kubelet_accepts_every_configuration(NEWEST);
}

#[test]
fn systemd_accepts_every_distros_units() {
    in_box(NEWEST, |host| {
        host.shell("kubekiln init cluster --set KUBERNETES_VERSION=1.34.3 --set KUBERNETES_MASTER_NAME=192.0.2.10").ok();
        host.shell("ln -s $(dirname $(command -v kubelet)) /opt/programs").ok();
        let verify = "systemd-analyze verify --recursive-errors=no --man=no $(find root/etc/systemd/system -maxdepth 1 -type f)";
        for distro in host.sandbox.distros() {
            for (secrets, manager) in
                [("master", "static-pod"), ("master", "systemd"), ("node", "systemd")]
            {
                let outcome = host.shell(&format!(
                    "rm -rf root; kubekiln boot --root root -d {distro} -e cluster/kube-env -e cluster/kube-{secrets}-certs \
                       --set KUBE_BIN_DIR=/opt/programs --set SERVICE_MANAGER={manager} --set \"KUBELET_ARGS=--provider-id='a b%c\\$d;'\" 2>/dev/null
                     {verify}"
                ));
                // systemd remarks on the mode 0600, which the CIS benchmark asks for.
                let said = outcome.warns(&[]);
                let is_about_mode = |line: &str| line.contains("is marked world-inaccessible");
                assert!(said.lines().all(is_about_mode), "{distro}: {said}");
            }
        }
        host.shell(&format!(
            "echo Restrat=no >>root/etc/systemd/system/kubekiln.service; {verify}"
        ))
        .exits(1, &["Restrat"]);
    });
}

#[test]
fn a_schema_table_made_from_the_running_programs_agrees_with_the_committed_one() {
    in_box(NEWEST, |host| {
        host.issue_credentials("192.0.2.10", "10.96.0.0/12");
        host.kubekiln("render", "-o /").ok();
        ["etcd", "kube-apiserver"].into_iter().for_each(|name| host.start_pod(name));
        let root = env!("CARGO_MANIFEST_DIR");
        let generate = format!(
            "python3 -B {root}/scripts/release_data/schema.py openapi.json $(command -v kubelet)"
        );
        let table = host.until(&format!("kubectl get --raw /openapi/v2 >openapi.json; {generate}"));
        let committed = include_str!("../../manifests/releases/1.34/schema.txt");
        for start in
            ["@v1/Pod ", "PodSpec ", "Container ", "ServicePort ", "kubelet.KubeletConfiguration "]
        {
            let line = |table: &str| {
                table.lines().find(|line| line.starts_with(start)).unwrap().to_owned()
            };
            assert_eq!(line(&table), line(committed));
        }
    });
}
