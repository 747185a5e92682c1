//! Decides which labels a kubelet may set on its own node with `--node-labels`.

const WELL_KNOWN: [&str; 10] = [
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];

/// Whether the kubelet accepts this label key. The kubelet exits at startup if it is given a key
/// that it does not accept.
pub fn is_allowed(key: &str) -> bool {
    let domain = key.split_once('/').map(|(domain, _)| format!(".{domain}")).unwrap_or_default();
    let is_under = |parents: [&str; 2]| parents.iter().any(|parent| domain.ends_with(parent));
    !is_under([".kubernetes.io", ".k8s.io"])
        || is_under([".kubelet.kubernetes.io", ".node.kubernetes.io"])
        || WELL_KNOWN.contains(&key)
}
