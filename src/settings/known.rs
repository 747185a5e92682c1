//! Names the few settings that the Rust code reads directly. All other settings are used only by
//! the catalog.

/// Selects the release data.
pub const KUBERNETES_VERSION: &str = "KUBERNETES_VERSION";
/// Whether the node is a master. Addons are rendered on masters only.
pub const KUBERNETES_MASTER: &str = "KUBERNETES_MASTER";
pub const ADDONS: &str = "ADDONS";
/// Computed by kubekiln, so that templates can depend on which addons are on.
pub const ENABLED_ADDONS: &str = "ENABLED_ADDONS";
/// When true, addons are rendered for the addon manager, and `apply` leaves them to it.
pub const ENABLE_ADDON_MANAGER: &str = "ENABLE_ADDON_MANAGER";
/// The rules to silence.
pub const KUBEKILN_ALLOW: &str = "KUBEKILN_ALLOW";
/// Replaces [`DEFAULT_REGISTRY`] in the images of every addon, including third-party addons.
pub const KUBE_ADDON_REGISTRY: &str = "KUBE_ADDON_REGISTRY";
pub const DEFAULT_REGISTRY: &str = "registry.k8s.io";
/// With a mirror, a node can pull the images that its bundle lacks.
pub const IMAGE_MIRROR: &str = "IMAGE_MIRROR";
/// With this setting and the next three, `boot` asks the mirror for the node's images.
#[cfg(feature = "pull")]
pub const IMAGE_MIRROR_CA: &str = "IMAGE_MIRROR_CA";
#[cfg(feature = "pull")]
pub const IMAGE_MIRROR_LOGIN: &str = "IMAGE_MIRROR_LOGIN";
#[cfg(feature = "pull")]
pub const IMAGE_MIRROR_PLAIN_HTTP: &str = "IMAGE_MIRROR_PLAIN_HTTP";
#[cfg(feature = "pull")]
pub const IMAGE_MIRROR_SOURCES: &str = "IMAGE_MIRROR_SOURCES";
/// Computed by kubekiln, so that the mirror covers the registry of every known image.
pub const CATALOG_REGISTRIES: &str = "CATALOG_REGISTRIES";
/// The registries for which a node keeps its own containerd files.
pub const IMAGE_MIRROR_EXCEPTIONS: &str = "IMAGE_MIRROR_EXCEPTIONS";

/// `boot` detects this setting and the rest of this group from the host, unless they are given.
pub const HOST_DISTRO: &str = "HOST_DISTRO";
pub const HOST_READ_ONLY_USR: &str = "HOST_READ_ONLY_USR";
pub const HOST_KVM: &str = "HOST_KVM";
pub const HOST_STUB_RESOLVER: &str = "HOST_STUB_RESOLVER";
pub const KUBELET_RESOLV_CONF: &str = "KUBELET_RESOLV_CONF";
pub const KUBELET_CGROUP_DRIVER: &str = "KUBELET_CGROUP_DRIVER";
pub const NODE_NAME: &str = "NODE_NAME";
pub const NODE_IP: &str = "NODE_IP";
pub const KUBELET_PATH: &str = "KUBELET_PATH";
pub const KUBEKILN_PATH: &str = "KUBEKILN_PATH";
/// If this list is empty, `boot` does not probe the host for KVM.
pub const SANDBOX_RUNTIMES: &str = "SANDBOX_RUNTIMES";
/// `boot` detects a node address in the same IP family as the first range. For a new node, it
/// prefers the address on the route to [`KUBERNETES_MASTER_NAME`].
pub const SERVICE_CLUSTER_IP_RANGE: &str = "SERVICE_CLUSTER_IP_RANGE";
pub const KUBERNETES_MASTER_NAME: &str = "KUBERNETES_MASTER_NAME";
/// This setting and the next four determine where `boot` installs a bundle's programs and images.
pub const KUBE_BIN_DIR: &str = "KUBE_BIN_DIR";
pub const CNI_BIN_DIR: &str = "CNI_BIN_DIR";
pub const CONFIGURE_RUNTIME: &str = "CONFIGURE_RUNTIME";
pub const CONTAINER_RUNTIME: &str = "CONTAINER_RUNTIME";
pub const CONTAINER_RUNTIME_ENDPOINT: &str = "CONTAINER_RUNTIME_ENDPOINT";
pub const CONTAINER_RUNTIME_UNIT: &str = "CONTAINER_RUNTIME_UNIT";
/// This setting and the next are used to check that a version change since the last boot is safe.
pub const ETCD_VERSION: &str = "ETCD_VERSION";
pub const KUBELET_VERSION: &str = "KUBELET_VERSION";
/// This setting and the next apply to the certificates that `boot` issues.
pub const CERTIFICATE_LIFETIME_DAYS: &str = "CERTIFICATE_LIFETIME_DAYS";
pub const APISERVER_EXTRA_SANS: &str = "APISERVER_EXTRA_SANS";
/// `init` generates this setting and the next.
pub const BOOTSTRAP_TOKEN: &str = "BOOTSTRAP_TOKEN";
pub const ENCRYPTION_PROVIDER_CONFIG: &str = "ENCRYPTION_PROVIDER_CONFIG";
/// `token` prints this setting beside a new token.
pub const CA_CERT: &str = "CA_CERT";
/// `boot` reports a firewall that blocks these ports, or the pods in the next setting's ranges.
pub const NODE_OPEN_PORTS: &str = "NODE_OPEN_PORTS";
pub const CLUSTER_IP_RANGE: &str = "CLUSTER_IP_RANGE";
