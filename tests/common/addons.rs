//! Arguments that turn addons on.

pub const EXAMPLE_CATALOG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/catalog");
pub const GRAFANA: &str = "--set ENABLE_GRAFANA=true --set GRAFANA_ADMIN_PASSWORD=canary-canary \
    --set GRAFANA_PROMETHEUS_URL=http://prometheus:9090";

/// By their switches; all but CoreDNS.
pub const EVERY_ADDON: &str = "--set ENABLE_BOOTSTRAP_ADDON=true --set ENABLE_CLUSTER_UI=true --set ENABLE_ETCD_SNAPSHOTS=true \
    --set ENABLE_DNS_HORIZONTAL_AUTOSCALER=true --set ENABLE_FLANNEL=true --set KUBE_PROXY_DAEMONSET=true \
    --set ENABLE_LOCAL_PATH_STORAGE=true --set ENABLE_NODE_LOGGING=true --set ENABLE_METRICS_SERVER=true \
    --set ENABLE_NODELOCAL_DNS=true --set ENABLE_NODE_PROBLEM_DETECTOR=daemonset --set SANDBOX_RUNTIMES=kata";

/// Those that have optional parts, with them.
pub const TUNED_ADDONS: &str = "--set ADDONS=coredns,dns-autoscaler,flannel,logging,node-local-dns \
    --set DNS_STUB_DOMAINS=corp.example=192.0.2.53,lab.example=[fd00::53]:5353,corp.example=192.0.2.54 \
    --set DNS_UPSTREAM_NAMESERVERS=192.0.2.55 --set KUBE_PROXY_MODE=ipvs --set FLANNEL_BACKEND=wireguard \
    --set SERVICE_CLUSTER_IP_RANGE=10.96.0.0/12,fd00:10:96::/112 --set CLUSTER_IP_RANGE= \
    --set LOGGING_ELASTICSEARCH_USER=logs --set LOGGING_ELASTICSEARCH_PASSWORD=canary-canary \
    --set ENABLE_ADDON_MANAGER=true";
