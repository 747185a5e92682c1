//! The few settings that the code itself reads. All others belong to the catalog alone.

/// Chooses the release data.
pub const KUBERNETES_VERSION: &str = "KUBERNETES_VERSION";
/// Addons are rendered on masters only.
pub const KUBERNETES_MASTER: &str = "KUBERNETES_MASTER";
pub const ADDONS: &str = "ADDONS";
/// The rules to silence.
pub const KUBEKILN_ALLOW: &str = "KUBEKILN_ALLOW";
/// Takes the place of [`DEFAULT_REGISTRY`] in the images of every addon, third-party ones too.
pub const KUBE_ADDON_REGISTRY: &str = "KUBE_ADDON_REGISTRY";
pub const DEFAULT_REGISTRY: &str = "registry.k8s.io";

/// Whether a key is secret unless it is declared otherwise.
pub fn sounds_secret(key: &str) -> bool {
    let key = key.to_ascii_uppercase();
    let last_word = key.rsplit('_').next().unwrap_or_default();
    matches!(last_word, "KEY" | "TOKEN" | "PASSWORD" | "SECRET") || key == "TOKEN_BODY"
}
