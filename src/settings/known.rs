//! The few settings that the code itself reads. All others belong to the catalog alone.

/// Chooses the release data.
pub const KUBERNETES_VERSION: &str = "KUBERNETES_VERSION";
/// Addons are rendered on masters only.
pub const KUBERNETES_MASTER: &str = "KUBERNETES_MASTER";
pub const ADDONS: &str = "ADDONS";
/// Worked out by the code, so that templates can follow the addons that are on.
pub const ENABLED_ADDONS: &str = "ENABLED_ADDONS";
/// With it, addons are rendered as the addon manager needs them, and `apply` stands back.
pub const ENABLE_ADDON_MANAGER: &str = "ENABLE_ADDON_MANAGER";
/// The rules to silence.
pub const KUBEKILN_ALLOW: &str = "KUBEKILN_ALLOW";
/// Takes the place of [`DEFAULT_REGISTRY`] in the images of every addon, third-party ones too.
pub const KUBE_ADDON_REGISTRY: &str = "KUBE_ADDON_REGISTRY";
pub const DEFAULT_REGISTRY: &str = "registry.k8s.io";

/// What `boot` learns of the host, unless it is given.
pub const HOST_DISTRO: &str = "HOST_DISTRO";
pub const HOST_READ_ONLY_USR: &str = "HOST_READ_ONLY_USR";
pub const HOST_KVM: &str = "HOST_KVM";
pub const KUBELET_CGROUP_DRIVER: &str = "KUBELET_CGROUP_DRIVER";
pub const NODE_NAME: &str = "NODE_NAME";
pub const NODE_IP: &str = "NODE_IP";
pub const KUBELET_PATH: &str = "KUBELET_PATH";
pub const KUBEKILN_PATH: &str = "KUBEKILN_PATH";
/// Without any, the host is not asked for KVM.
pub const SANDBOX_RUNTIMES: &str = "SANDBOX_RUNTIMES";
/// The node's address is of the first range's family, and on the way to the master.
pub const SERVICE_CLUSTER_IP_RANGE: &str = "SERVICE_CLUSTER_IP_RANGE";
pub const KUBERNETES_MASTER_NAME: &str = "KUBERNETES_MASTER_NAME";
/// Where `boot` puts a bundle's programs and images.
pub const KUBE_BIN_DIR: &str = "KUBE_BIN_DIR";
pub const CNI_BIN_DIR: &str = "CNI_BIN_DIR";
pub const CONTAINER_RUNTIME: &str = "CONTAINER_RUNTIME";
pub const CONTAINER_RUNTIME_ENDPOINT: &str = "CONTAINER_RUNTIME_ENDPOINT";
pub const CONTAINER_RUNTIME_UNIT: &str = "CONTAINER_RUNTIME_UNIT";
/// For telling whether a boot is a safe step from the last.
pub const ETCD_VERSION: &str = "ETCD_VERSION";
pub const KUBELET_VERSION: &str = "KUBELET_VERSION";
/// For the certificates that `boot` issues.
pub const CERTIFICATE_LIFETIME_DAYS: &str = "CERTIFICATE_LIFETIME_DAYS";
pub const APISERVER_EXTRA_SANS: &str = "APISERVER_EXTRA_SANS";
/// What `init` fills in.
pub const BOOTSTRAP_TOKEN: &str = "BOOTSTRAP_TOKEN";
