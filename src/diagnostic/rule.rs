//! The rules that findings are filed under. Their ids are an interface; docs/rules.md is made from them.

use super::Severity::{self, Error, Warning};

#[derive(Clone, Copy, PartialEq)]
pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    /// Whether it only warns where the Kubernetes version is not known.
    pub needs_release: bool,
}

macro_rules! rules {
    ($($topic:literal {
        $(#[doc = $finds:literal] $name:ident $id:literal $severity:ident $needs_release:literal;)*
    })*) => {
        $($(pub const $name: Rule = Rule { id: $id, severity: $severity, needs_release: $needs_release };)*)*
        pub const ALL: &[Rule] = &[$($($name,)*)*];
        /// Each rule with what it finds.
        #[cfg(test)]
        pub const TOPICS: &[(&str, &[(Rule, &str)])] = &[$(($topic, &[$(($name, $finds)),*])),*];
    };
}

rules! {
    "Objects" {
        /// a kind or API version that the release lacks; other groups are custom resources
        UNKNOWN_KIND "unknown-kind" Error true;
        /// an API version that is gone, with its successor
        REMOVED_API "removed-api" Error true;
        /// a field that the type lacks, with the nearest name
        UNKNOWN_FIELD "unknown-field" Error true;
        /// a value of another type, such as a number or `no` where a string is wanted
        WRONG_TYPE "wrong-type" Error true;
        /// a field that the API server needs
        MISSING_FIELD "missing-field" Error true;
        /// a value that is not among its field's choices
        BAD_ENUM "bad-enum" Error true;
        /// a quantity that is misspelt or negative, or a request above its limit
        BAD_QUANTITY "bad-quantity" Error true;
        /// a name that an object, a label, a port or a key cannot have
        BAD_NAME "bad-name" Error true;
        /// a number out of range, or fields that contradict each other
        BAD_VALUE "bad-value" Error true;
        /// a selector that misses its own pod template
        SELECTOR_MISMATCH "selector-mismatch" Error true;
        /// a mount that names no volume of its pod
        MOUNT_WITHOUT_VOLUME "mount-without-volume" Error false;
        /// two objects of one kind, namespace and name
        DUPLICATE_OBJECT "duplicate-object" Error false;
    }
    "Command lines" {
        /// a flag that the program lacks; hidden flags and `_` for `-` pass, as in the program
        UNKNOWN_FLAG "unknown-flag" Error true;
        /// a flag that is gone, with the release and what replaces it
        REMOVED_FLAG "removed-flag" Error true;
        /// a flag that is given twice, unless the program takes it several times
        REPEATED_FLAG "repeated-flag" Warning true;
        /// a value of the wrong type, a missing one, or a stray word
        BAD_FLAG_VALUE "bad-flag-value" Error true;
        /// a feature gate that the release lacks, in `--feature-gates` or the kubelet's `featureGates`
        UNKNOWN_GATE "unknown-gate" Error true;
        /// a feature gate that is gone
        REMOVED_GATE "removed-gate" Error true;
        /// a feature gate against its lock, unless an older release is emulated
        LOCKED_GATE "locked-gate" Error true;
        /// an admission plugin that the release lacks
        UNKNOWN_PLUGIN "unknown-plugin" Error true;
        /// an admission plugin that is gone
        REMOVED_PLUGIN "removed-plugin" Error true;
    }
    "Static pods" {
        /// a file with anything but one Pod
        ONE_POD_PER_FILE "one-pod-per-file" Error true;
        /// a ConfigMap, a Secret, a service account or a claim
        STATIC_POD_REFERENCE "static-pod-reference" Error true;
        /// two files for one pod, such as `etcd.yaml.bak`
        DUPLICATE_POD "duplicate-pod" Error false;
        /// a port that is used twice, among those declared and those that the kubelet and known programs listen on
        HOST_PORT_CLASH "host-port-clash" Error false;
    }
    "The host" {
        /// a hostPath that would need creating on a read-only filesystem, by `read_only_usr`, `read_only_root`, `writable_dirs`, `shipped_paths`
        READ_ONLY_HOST_PATH "read-only-host-path" Error false;
        /// a program on a noexec path; for a folder of volume drivers, a warning, by `noexec_dirs`, `executable_dirs`
        NOEXEC_PATH "noexec-path" Error false;
        /// a mount of the CA folder without the folder that its links lead into, by `ca_links`
        DANGLING_CA_LINKS "dangling-ca-links" Error false;
        /// a confined container with a hostPath, by `selinux`
        SELINUX_HOST_PATH "selinux-host-path" Warning false;
        /// a file that a known program's flag names and no mount provides; for what it can do without or create in the container, a warning
        UNMOUNTED_FILE "unmounted-file" Error false;
    }
    "The cluster" {
        /// a Service address outside the service range, or the API server's own; on a worker, a warning
        DNS_ADDRESS "dns-address" Error false;
        /// address ranges of pods and Services that overlap
        OVERLAPPING_RANGES "overlapping-ranges" Error false;
        /// an API server or pods without the family of the Services' first range; lesser mismatches warn
        ADDRESS_FAMILIES "address-families" Error false;
        /// a kubelet's `resolvConf` or a Corefile that leads to loopback
        RESOLVER_LOOP "resolver-loop" Error false;
        /// an even number of etcd members
        EVEN_ETCD_MEMBERS "even-etcd-members" Warning false;
    }
    "A bundle's images and programs" {
        /// a container with `imagePullPolicy: Always`, or with the tag `latest` and no policy, which cannot start offline
        ALWAYS_PULLED "always-pulled" Warning false;
        /// two images under one name, an archive in a folder that gives no images, or a program that one platform lacks
        DOUBTFUL_SOURCE "doubtful-source" Warning false;
    }
    "A boot or an apply" {
        /// an image that is in neither a bundle with images nor the runtime
        MISSING_IMAGE "missing-image" Error false;
        /// a change of issuer, port, service range or data folder in a pod or unit that kubekiln did not write
        TAKEOVER "takeover" Error false;
        /// a unit of `SERVICE_MANAGER=systemd` whose program is not there; under `--root`, a warning
        MISSING_PROGRAM "missing-program" Error false;
        /// such a unit whose user or group is not there
        MISSING_ACCOUNT "missing-account" Error false;
        /// a unit's program of another minor release than the boot is for
        WRONG_PROGRAM "wrong-program" Error false;
        /// an apply for an older Kubernetes version than the cluster's addons are for
        OLDER_RELEASE "older-release" Error false;
        /// an unknown distro, a new host name, no kubelet, a missing hostPath, or a stray pod or drop-in that would run instead
        DOUBTFUL_HOST "doubtful-host" Warning false;
        /// a credential that is near its end and cannot be renewed, is for an unexpected name, has names that a renewal drops, had to be made up, or is a key on a worker
        DOUBTFUL_CREDENTIAL "doubtful-credential" Warning false;
    }
    "A step from the last boot" {
        /// a kubelet of a newer minor release than `KUBERNETES_VERSION`, or more than three behind
        KUBELET_SKEW "kubelet-skew" Error false;
        /// a `KUBERNETES_VERSION` that is not the whole bundle's; `render` and `apply` only warn
        BUNDLE_VERSION "bundle-version" Error false;
        /// inputs that name no role, on a node that is a master
        ROLE_CHANGE "role-change" Error false;
        /// a bundle that none of the keys that the node remembers has signed; allowing it forgets them
        DROP_TRUST "drop-trust" Error false;
    }
    "Inputs" {
        /// a value that its declaration refuses; `render` only warns if the node does not need it
        BAD_SETTING "bad-setting" Error false;
        /// a setting that is needed and not set
        MISSING_SETTING "missing-setting" Error false;
        /// a near miss of a declared key
        UNKNOWN_SETTING "unknown-setting" Warning false;
        /// a key, a value or a flag that asks for something gone, and is ignored
        RETIRED_SETTING "retired-setting" Warning false;
        /// a value that a declaration warns of
        DOUBTFUL_SETTING "doubtful-setting" Warning false;
        /// a key given twice, or a line that can be read in two ways
        KUBE_ENV_SYNTAX "kube-env-syntax" Warning false;
        /// a release newer than the catalog's; one that is too old is an error
        UNKNOWN_RELEASE "unknown-release" Warning false;
        /// whatever else keeps a file from rendering
        BAD_TEMPLATE "bad-template" Error false;
        /// a patch that renames an object, or adds a container with no image
        LOST_PATCH "lost-patch" Warning false;
        /// shell syntax in a value that lands in `sh -c`
        SHELL_SYNTAX "shell-syntax" Warning false;
        /// a `$(NAME)` or a `$$` in a setting, where Kubernetes may expand it
        EXPANDED_VALUE "expanded-value" Warning false;
        /// a placeholder for a key that is set, in a file that is taken as it is
        UNFILLED_PLACEHOLDER "unfilled-placeholder" Warning false;
        /// an object that the addon manager can only create
        OVERSIZED_OBJECT "oversized-object" Warning false;
        /// a file, or an entry of one, that can have no effect
        STRAY_FILE "stray-file" Warning false;
    }
}
