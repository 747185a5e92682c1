//! A boot on a node whose pods or units another tool has written.

use crate::common::steps::*;
use crate::common::*;

const PODS: &str = "root/etc/kubernetes/manifests";
const UNITS: &str = "root/etc/systemd/system";
/// The flags in which a foreign API server agrees with the kube-env from `init`.
const AGREEING: &str = "--secure-port=6443 --service-cluster-ip-range=10.96.0.0/12 --service-account-issuer=https://kubernetes.io/kubernetes";

/// It mounts /srv at /mounted.
fn pod(name: &str, tag: &str, command: &[&str]) -> String {
    let container = serde_json::json!({
        "name": name, "image": format!("{name}:{tag}"), "command": command,
        "volumeMounts": [{"name": "a", "mountPath": "/mounted"}, {"name": "b", "mountPath": "/var/lib/etcd"}],
    });
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, namespace: kube-system}}\nspec: {{containers: [{container}], \
         volumes: [{{name: a, hostPath: {{path: /srv}}}}, {{name: b, hostPath: {{path: /var/lib/etcd}}}}]}}"
    )
}

/// A master whose API server has these further flags, and whose etcd has a name of its own.
pub fn foreign_master(flags: &str) -> Sandbox {
    let sandbox = Sandbox::with_cluster();
    let api_server =
        format!("kube-apiserver {AGREEING} --etcd-servers=https://127.0.0.1:2379 {flags}");
    let etcd = [
        "etcd",
        "--name=node-1",
        "--data-dir",
        "/var/lib/etcd",
        "--listen-client-urls=https://127.0.0.1:2379",
    ];
    sandbox
        .write(
            &format!("{PODS}/kube-apiserver.yaml"),
            pod("kube-apiserver", "v1.34.1", &Vec::from_iter(api_server.split_whitespace())),
        )
        .write(&format!("{PODS}/etcd.yaml"), pod("etcd", "3.6.4-0", &etcd));
    sandbox
}

#[test]
fn a_master_that_agrees_is_taken_over_with_no_flag() {
    foreign_master("").boot("").warns(&["was not kubekiln's"]);
}

#[test]
fn its_encryption_keys_must_come_along() {
    let sandbox = foreign_master("--encryption-provider-config /mounted/keys.yaml");
    sandbox.write("root/srv/keys.yaml", encryption_config("theirs,identity"));
    let parts = [
        "--encryption-provider-config",
        "key theirs",
        "/etc/kubernetes/manifests/kube-apiserver.yaml",
    ];
    sandbox.refuses(|| sandbox.boot("--allow takeover"), "encryption-keys", &parts);
    sandbox.boot_with(&encryption("theirs,identity"), "").ok();
}

#[test]
fn its_external_etcd_stays_in_use() {
    let (sandbox, path) = (foreign_master(""), format!("{PODS}/kube-apiserver.yaml"));
    sandbox.write(&path, sandbox.read(&path).replace("127.0.0.1", "192.0.2.20"));
    std::fs::remove_file(sandbox.path(&format!("{PODS}/etcd.yaml"))).unwrap();
    sandbox.refuses(|| sandbox.boot(""), "etcd-servers", &["--etcd-servers", "192.0.2.20:2379"]);
    sandbox.boot_with("ETCD_SERVERS: https://192.0.2.20:2379", "").ok();
}

#[test]
fn takeover_allows_its_four_flags_for_one_boot() {
    let sandbox = foreign_master("--secure_port 8443 --service-account-issuer=https://theirs");
    sandbox.refuses(
        || sandbox.boot(""),
        "takeover",
        &["`8443` to `6443`", "set KUBE_APISERVER_PORT", "https://theirs"],
    );
    sandbox.refuses(
        || sandbox.boot("--allow takeover --set ETCD_VERSION=3.5.21"),
        "etcd-minor",
        &[],
    );
    sandbox.boot("--allow takeover").ok();
    assert!(!sandbox.read("root/var/lib/kubekiln/boot.json").contains("takeover"));
}

#[test]
fn a_pod_is_found_under_any_name_and_in_a_script() {
    let sandbox = Sandbox::with_cluster();
    let script = "[ -d /mounted ] && exec /usr/local/bin/etcd --data-dir /mounted/data 1>>/var/log/etcd.log 2>&1";
    sandbox.write(
        &format!("{PODS}/store.manifest"),
        pod("etcd-server", "3.6.4", &["/bin/sh", "-c", script]),
    );
    sandbox.refuses(
        || sandbox.boot(""),
        "takeover",
        &["`/srv/data` to `/var/lib/etcd`", "store.manifest"],
    );
}

#[test]
fn a_unit_is_read_with_its_variables_drop_ins_and_configuration_file() {
    let unit = |lines: &str| format!("[Service]\r\n{lines}\r\n");
    for files in [
        vec![("etcd.service", unit("ExecStart=/bin/etcd \\\n  --data-dir '/srv/etcd'"))],
        vec![("etcd.service", unit("EnvironmentFile=-/etc/etcd.env\nExecStart=/bin/etcd"))],
        vec![(
            "etcd.service",
            unit("ExecStart=/bin/etcd --config-file=/etc/etcd.yaml --data-dir=/var/lib/etcd"),
        )],
        vec![
            ("store.service", unit("ExecStart=/bin/etcd --data-dir=/var/lib/etcd")),
            (
                "store.service.d/a.conf",
                unit(
                    "Environment=\"ARGS=--name a --data-dir=/srv/etcd\"\nExecStart=\nExecStart=/bin/etcd $ARGS",
                ),
            ),
        ],
        vec![("multi-user.target.wants/etcd.service", String::new())],
    ] {
        let sandbox = Sandbox::with_cluster();
        sandbox
            .write("root/etc/etcd.env", "# theirs\nETCD_DATA_DIR=\"/srv/etcd\"\n")
            .write("root/etc/etcd.yaml", "data-dir: /srv/etcd")
            .write(
                "root/usr/lib/systemd/system/etcd.service",
                unit("Environment=D=/srv\nExecStart=/bin/etcd --data-dir=${D}/etcd"),
            );
        // A unit that a package has only installed does not run.
        sandbox.boot("--dry-run").ok();
        files.iter().for_each(|(name, text)| _ = sandbox.write(&format!("{UNITS}/{name}"), text));
        sandbox.refuses(|| sandbox.boot(""), "takeover", &["`/srv/etcd` to `/var/lib/etcd`"]);
    }
}

#[test]
fn it_does_not_become_a_worker_for_lack_of_a_role() {
    let sandbox = foreign_master("");
    sandbox.refuses(|| sandbox.run(node::WORKER), "role-change", &[]);
}
