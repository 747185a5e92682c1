//! Kube-envs, catalogs and random values that several tests start from.

use serde_json::Value;

use super::Sandbox;

/// A kube-env with the keys `K0`, `K1` and so on.
pub fn numbered(values: impl IntoIterator<Item = String>) -> Value {
    values.into_iter().enumerate().map(|(n, value)| (format!("K{n}"), value)).collect()
}

pub fn base64(text: &str) -> String {
    base64::Engine::encode(&base64::prelude::BASE64_STANDARD, text)
}

/// Runs a property from a fixed seed, so that every run tries the same cases.
pub fn check_property<S: proptest::strategy::Strategy>(
    cases: u32,
    strategy: S,
    property: impl Fn(S::Value),
) {
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        property(value);
        Ok(())
    });
    outcome.unwrap();
}

/// Text that is made to upset YAML, templates and shells.
pub fn awkward_text() -> impl proptest::strategy::Strategy<Value = String> {
    use proptest::prelude::*;
    const PIECES: &[&str] = &[
        "no",
        "y",
        "On",
        "true",
        "null",
        "~",
        "010",
        "0x1F",
        "0b11",
        "1_000",
        "1.10",
        "1e3",
        ".5",
        ".inf",
        "12:30",
        "2024-01-02",
        "=",
        "<<",
        "-",
        "--",
        "---",
        "...",
        "?",
        ":",
        ": ",
        " #",
        "#",
        ",",
        "[",
        "]",
        "{",
        "}",
        "*",
        "&",
        "!",
        "|",
        ">",
        "%",
        "@",
        "`",
        "'",
        "\"",
        "\\",
        "\\n",
        " ",
        "\t",
        "\n",
        "\r\n",
        "\n\n",
        "\n---\n",
        "\n  ",
        "{{ X }}",
        "{% if %}",
        "{#",
        "${X}",
        "$(X)",
        "$$",
        "KUBEKILN_HOLE_1_",
        "\u{85}",
        "\u{a0}",
        "\u{2028}",
        "\u{feff}",
        "\u{1b}",
        "\u{7f}",
        "é",
        "😀",
        "a",
        "k: v",
    ];
    let piece = prop_oneof![
        8 => proptest::sample::select(PIECES).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    proptest::collection::vec(piece, 1..6).prop_map(|pieces| pieces.concat())
}

pub const ENCRYPTION_CONFIG: &str = "\
apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers:
      - aescbc: {keys: [{name: first, secret: Y2FuYXJ5LWNhbmFyeS1jYW5hcnktY2FuYXJ5LTAwMDA=}]}
      - identity: {}
";

/// A kube-env to lay over the example, with every optional feature on that needs no other server.
pub fn all_features() -> String {
    let encryption = base64(ENCRYPTION_CONFIG);
    format!(
        "\
ENABLE_ETCD_EVENTS: 'true'
CLUSTER_DNS_CORE_DNS: 'true'
SERVICE_CLUSTER_IP_RANGE: '10.96.0.0/12,fd00:10:96::/112'
CLUSTER_IP_RANGE: '10.244.0.0/16,fd00:10:244::/56'
ENCRYPTION_PROVIDER_CONFIG: '{encryption}'
ENABLE_APISERVER_ADVANCED_AUDIT: 'true'
ADVANCED_AUDIT_LOG_MODE: batch
ADVANCED_AUDIT_LOG_BUFFER_SIZE: 5000
ADVANCED_AUDIT_LOG_MAX_BATCH_SIZE: 10
ADVANCED_AUDIT_LOG_MAX_BATCH_WAIT: 1s
ADVANCED_AUDIT_LOG_THROTTLE_QPS: 20.5
ADVANCED_AUDIT_LOG_THROTTLE_BURST: 30
ADVANCED_AUDIT_TRUNCATING_BACKEND: 'true'
ENABLE_LEGACY_ABAC: 'true'
FEATURE_GATES: 'RotateKubeletServerCertificate=true,ContextualLogging=false'
TLS_CIPHER_SUITES: 'TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256'
ADMISSION_CONTROL: 'NodeRestriction,AlwaysPullImages'
RUNTIME_CONFIG: 'api/alpha=false'
NUM_NODES: 600
STORAGE_BACKEND: etcd3
STORAGE_MEDIA_TYPE: application/vnd.kubernetes.protobuf
ETCD_COMPACTION_INTERVAL_SEC: 150
ETCD_LISTEN_CLIENT_IP: 192.0.2.10
ETCD_EXTRA_ARGS: '--heartbeat-interval 150'
ENABLE_GARBAGE_COLLECTOR: 'true'
KUBE_APISERVER_REQUEST_TIMEOUT: 300
KUBE_APISERVER_REQUEST_TIMEOUT_SEC: 90
KUBE_APISERVER_GODEBUG: 'gctrace=0'
KUBE_APISERVER_HEALTHCHECK_ON_HOST_IP: 'true'
APISERVER_EXTRA_ARGS: '--event-ttl=2h --feature-gates=APIResponseCompression=false'
API_SERVER_TEST_LOG_LEVEL: '--v=1'
TERMINATED_POD_GC_THRESHOLD: 100
CLUSTER_SIGNING_DURATION: 720h
CLOUD_PROVIDER_FLAG: external
DETECT_LOCAL_MODE: ClusterCIDR
KUBE_SCHEDULER_CONFIG: |
  apiVersion: kubescheduler.config.k8s.io/v1
  kind: KubeSchedulerConfiguration
  percentageOfNodesToScore: 40
"
    )
}

/// Text that would be markup, a script, or an order to a terminal, if it were not escaped.
pub const HOSTILE: &str =
    "</pre></code></td><img src=x onerror=document.title=1>\"'\\| ``` *a* [b](c) \u{1b}[2J";

/// Three distros in `mine` that differ in a file whose name, keys and values are all hostile.
pub fn with_hostile_distros() -> Sandbox {
    let sandbox = Sandbox::new();
    for (distro, text) in [
        ("a", HOSTILE.to_owned()),
        ("b", format!("one\n```\n{HOSTILE}\n")),
        ("<b>c", "plain".into()),
    ] {
        sandbox.write(&format!("mine/distros/{distro}/distro.yaml"), "");
        let file = serde_json::json!({HOSTILE: text, "list": [{"name": text}]});
        sandbox.write(
            &format!("mine/distros/{distro}/manifests/files/<img src=x>|`.json"),
            file.to_string(),
        );
    }
    sandbox
}
