//! A Secret and a token in a real etcd and API server, through each step that bears on stored data.

use std::cell::Cell;

use crate::common::node::INIT;
use crate::common::steps::*;
use crate::host::*;

const BOOT: &str = "kubekiln boot -d flatcar -e cluster/kube-env -e versions -e cluster/kube-master-certs -e start -e step";
const ISSUER: &str = "https://kubernetes.io/kubernetes";
const SERVERS: [&str; 3] = ["etcd", "etcd-events", "kube-apiserver"];

struct Master<'a> {
    host: &'a Host,
    /// How many steps the API server has been restarted for.
    restarts: Cell<usize>,
}

impl Master<'_> {
    /// Restarts the servers if the boot is not refused, and returns whether it was.
    fn is_refused(&self, step: &str, allow: &str) -> bool {
        self.host.sandbox.write("step", step);
        let outcome = self.host.shell(&format!("{BOOT} {allow}"));
        if outcome.code != Some(0) {
            outcome.fails(&["would change from", "--allow"]);
            return true;
        }
        self.host.stop_servers();
        SERVERS
            .into_iter()
            .filter(|name| pod_path(name).exists())
            .for_each(|name| self.host.start_pod(name));
        self.restarts.set(self.restarts.get() + 1);
        false
    }

    fn reads_secret(&self, name: &str) -> bool {
        let read = self
            .host
            .shell(&format!("kubectl get secret {name} -o jsonpath='{{.data.a}}' | base64 -d"));
        read.stdout == "precious"
    }

    fn accepts_token(&self) -> bool {
        let asked = self.host.shell(
            "kubectl --kubeconfig /dev/null -s https://127.0.0.1:6443 --certificate-authority /etc/kubernetes/pki/ca.crt \
               --token $(cat token) auth whoami",
        );
        asked.stdout.contains("system:serviceaccount:default:keeper")
    }
}

/// `plain` is stored before encryption is turned on, and `sealed` after.
fn with_stored_data(test: impl FnOnce(&Master)) {
    in_box(NEWEST, |host| {
        let master = Master { host, restarts: Cell::new(0) };
        host.sandbox.write("start", "").run(INIT).ok();
        host.sandbox.without_encryption();
        assert!(!master.is_refused("", ""));
        host.until("kubectl create secret generic plain --from-literal a=precious");
        host.shell("kubectl create serviceaccount keeper; kubectl create token keeper --duration 1h >token").ok();
        assert!(master.is_refused(&encryption("one"), ""));
        host.sandbox.write("start", encryption("one,identity"));
        assert!(!master.is_refused("", ""));
        host.shell("kubectl create secret generic sealed --from-literal a=precious").ok();
        test(&master);
    });
}

fn api_server(flags: &str) -> String {
    format!("APISERVER_EXTRA_ARGS: {flags}")
}

#[test]
fn each_boot_is_refused_or_leaves_the_secrets_readable_and_the_token_valid() {
    with_stored_data(|master| {
        let other_key = "/etc/kubernetes/pki/front-proxy-ca";
        let steps = [
            "ENCRYPTION_PROVIDER_CONFIG: ''".to_owned(),
            encryption("one"),
            encryption("two,identity"),
            encryption("one:other,identity"),
            api_server("--encryption-provider-config-"),
            api_server("--encryption-provider-config-automatic-reload=false --watch-cache=false"),
            "ETCD_SERVERS: https://127.0.0.1:2379".into(),
            "ETCD_SERVERS: https://192.0.2.20:2379".into(),
            "ETCD_SERVERS_OVERRIDES: /secrets#https://127.0.0.1:4002\nENABLE_ETCD_EVENTS: true".into(),
            "ETCD_SERVERS_OVERRIDES: /serviceaccounts#https://127.0.0.1:4002\nENABLE_ETCD_EVENTS: true".into(),
            format!("ENABLE_ETCD_EVENTS: true\n{}", api_server("--etcd-servers=https://127.0.0.1:4002")),
            format!("ENABLE_ETCD_EVENTS: true\n{}", api_server("--etcd-servers=https://localhost:2379 --etcd-prefix=registry/")),
            api_server("--etcd_prefix=/other"),
            "STORAGE_MEDIA_TYPE: application/json\nSTORAGE_BACKEND: etcd3\nETCD_COMPACTION_INTERVAL_SEC: 1".into(),
            "STORAGE_MEDIA_TYPE: application/yaml\nKUBE_EMULATED_VERSION: '1.33'".into(),
            "ETCD_EXTRA_ARGS: -data-dir=/var/lib/etcd/new".into(),
            "ETCD_EXTRA_ARGS: --data-dir-".into(),
            "ETCD_EXTRA_ARGS: --wal-dir /var/lib/etcd/wal".into(),
            "ETCD_EXTRA_ARGS: --config-file=/etc/kubernetes/pki/etcd/etcd.yaml".into(),
            "ETCD_EXTRA_ARGS: --data-dir=/var/lib/etcd/. --initial-cluster-token=other --force-new-cluster".into(),
            "ETCD_LISTEN_CLIENT_IP: 0.0.0.0\nINITIAL_ETCD_CLUSTER_STATE: existing\nETCD_QUOTA_BACKEND_BYTES: 1000000000".into(),
            "ETCD_HOSTNAME: other".into(),
            "ETCD_VERSION: 3.5.16".into(),
            "KUBERNETES_VERSION: 1.32.3".into(),
            "SERVICE_CLUSTER_IP_RANGE: 10.112.0.0/12".into(),
            "INSTANCE_PREFIX: prod".into(),
            "CLUSTER_NAME: prod".into(),
            "SERVICEACCOUNT_ISSUER: https://new.test".into(),
            api_server("--api-audiences=other"),
            api_server("--service-account-issuer- --service-account-issuer=https://new.test"),
            api_server(&format!("--service-account-key-file- --service-account-key-file={other_key}.crt")),
            // Each of these adds something, which no later step could take away.
            encryption("two,one,identity"),
            encryption("two,one,identity")
                + "INSTANCE_PREFIX: prod\n"
                + &api_server(&format!(
                    "--service-account-issuer={ISSUER} --service-account-key-file={other_key}.crt \
                     --service-account-signing-key-file={other_key}.key --service-account-max-token-expiration=2h"
                )),
        ];
        master.host.sandbox.write("/etc/kubernetes/pki/etcd/etcd.yaml", "name: other");
        let before = master.restarts.get();
        for step in &steps {
            let is_refused = master.is_refused(step, "");
            println!(
                "{}: {}",
                if is_refused { "refused" } else { "booted" },
                &step[..step.len().min(100)].replace('\n', "; ")
            );
            assert!(
                is_refused
                    || (master.reads_secret("plain")
                        && master.reads_secret("sealed")
                        && master.accepts_token()),
                "{step}"
            );
        }
        assert_eq!(master.restarts.get() - before, 8);
    });
}

#[test]
fn the_refused_steps_do_lose_what_the_refusals_say() {
    with_stored_data(|master| {
        let take = |step: &str| {
            assert!(!master.is_refused(
                step,
                "--allow encryption-keys,token-issuer,token-keys,etcd-prefix,etcd-data"
            ));
            [master.reads_secret("plain"), master.reads_secret("sealed"), master.accepts_token()]
        };
        assert_eq!(take(&api_server("--api-audiences=other")), [true, true, false]);
        assert_eq!(take(&api_server("--etcd-prefix=/other")), [false; 3]);
        assert_eq!(take("ETCD_EXTRA_ARGS: -data-dir=/var/lib/etcd/new"), [false; 3]);
        assert_eq!(take(""), [true; 3]);
    });
}
