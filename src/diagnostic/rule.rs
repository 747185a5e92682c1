//! The built-in rules that diagnostics belong to. Users pass rule ids to `--allow`, so the ids must
//! stay stable. docs/rules.md is generated from the one-line descriptions below.

use super::Severity::{self, Error, Warning};

#[derive(Clone, Copy, PartialEq)]
pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    /// Whether the rule's errors become warnings when the Kubernetes version is unknown.
    pub needs_release: bool,
}

macro_rules! rules {
    ($($topic:literal {
        $(#[doc = $finds:literal] $name:ident $id:literal $severity:ident $needs_release:literal;)*
    })*) => {
        $($(pub const $name: Rule = Rule { id: $id, severity: $severity, needs_release: $needs_release };)*)*
        pub const ALL: &[Rule] = &[$($($name,)*)*];
        /// The rules and their descriptions, grouped by topic.
        pub const TOPICS: &[(&str, &[(Rule, &str)])] = &[$(($topic, &[$(($name, $finds)),*])),*];
    };
}

rules! {
    "Objects" {
        /// a kind or API version that the release does not have; kinds in other API groups count as custom resources
        UNKNOWN_KIND "unknown-kind" Error true;
        /// an API version that has been removed; the message names its successor
        REMOVED_API "removed-api" Error true;
        /// a field that the type does not have; the message suggests the closest name
        UNKNOWN_FIELD "unknown-field" Error true;
        /// a value of the wrong type, such as a number or `no` where a string is expected
        WRONG_TYPE "wrong-type" Error true;
        /// a missing field that the API server requires
        MISSING_FIELD "missing-field" Error true;
        /// a value that is not one of the field's allowed values
        BAD_ENUM "bad-enum" Error true;
        /// a malformed or negative quantity, or a request above its limit
        BAD_QUANTITY "bad-quantity" Error true;
        /// an invalid name for an object, a label, a port or a key
        BAD_NAME "bad-name" Error true;
        /// a number out of range, or fields that contradict each other
        BAD_VALUE "bad-value" Error true;
        /// a selector that does not match its own pod template
        SELECTOR_MISMATCH "selector-mismatch" Error true;
        /// a mount of a volume that the pod does not define
        MOUNT_WITHOUT_VOLUME "mount-without-volume" Error false;
        /// two objects with the same kind, namespace and name; identical copies in several files of an addon count as one, as do identical Namespaces
        DUPLICATE_OBJECT "duplicate-object" Error false;
    }
    "Command lines" {
        /// a flag that the program does not have; like the program, the check accepts hidden flags and `_` for `-`
        UNKNOWN_FLAG "unknown-flag" Error true;
        /// a flag that has been removed; the message names the release, and the replacement if one is known
        REMOVED_FLAG "removed-flag" Error true;
        /// a flag that is given twice, unless the flag is repeatable
        REPEATED_FLAG "repeated-flag" Warning true;
        /// a flag value that is missing, of the wrong type or refused by its program, or a stray argument
        BAD_FLAG_VALUE "bad-flag-value" Error true;
        /// a feature gate that the release does not have, in `--feature-gates` or a configuration file's `featureGates`
        UNKNOWN_GATE "unknown-gate" Error true;
        /// a feature gate that has been removed
        REMOVED_GATE "removed-gate" Error true;
        /// a locked feature gate that is set to the other value, unless an older release is emulated
        LOCKED_GATE "locked-gate" Error true;
        /// an admission or scheduler plugin that the release does not have
        UNKNOWN_PLUGIN "unknown-plugin" Error true;
        /// an admission plugin that has been removed
        REMOVED_PLUGIN "removed-plugin" Error true;
    }
    "What a program needs to start" {
        /// flags or fields that require or exclude each other, or whose values do not fit together
        CONFLICTING_OPTIONS "conflicting-options" Error true;
        /// a configuration file that is not YAML, or has an API version or a kind that its program does not read
        BAD_CONFIG_FILE "bad-config-file" Error true;
        /// in a boot, a file that a program opens and that the node will not have
        MISSING_FILE "missing-file" Error false;
    }
    "Static pods" {
        /// a static pod file that does not contain exactly one Pod and nothing else
        ONE_POD_PER_FILE "one-pod-per-file" Error true;
        /// a static pod that refers to a ConfigMap, a Secret, a service account or a claim
        STATIC_POD_REFERENCE "static-pod-reference" Error true;
        /// two files that define the same pod, such as `etcd.yaml` and `etcd.yaml.bak`
        DUPLICATE_POD "duplicate-pod" Error false;
        /// a host port that is used twice; this covers declared ports and those that the kubelet and known programs listen on
        HOST_PORT_CLASH "host-port-clash" Error false;
    }
    "The host" {
        /// a hostPath that would have to be created on a read-only filesystem (facts: `read_only_usr`, `read_only_root`, `writable_dirs`, `shipped_paths`)
        READ_ONLY_HOST_PATH "read-only-host-path" Error false;
        /// a program on a noexec path; only a warning for a folder of volume drivers (facts: `noexec_dirs`, `executable_dirs`)
        NOEXEC_PATH "noexec-path" Error false;
        /// a mount of the CA folder without a mount of the folder that its symlinks point to (fact: `ca_links`)
        DANGLING_CA_LINKS "dangling-ca-links" Error false;
        /// a container that SELinux confines and that mounts a hostPath (fact: `selinux`)
        SELINUX_HOST_PATH "selinux-host-path" Warning false;
        /// a file that a known program's flag names but no mount provides; only a warning if the program can run without the file or create it in the container
        UNMOUNTED_FILE "unmounted-file" Error false;
    }
    "The cluster" {
        /// a Service address that is outside the service range or belongs to the API server; only a warning on a worker
        DNS_ADDRESS "dns-address" Error false;
        /// pod and Service address ranges that overlap
        OVERLAPPING_RANGES "overlapping-ranges" Error false;
        /// an API server or pods without an address in the IP family of the first service range; smaller mismatches only warn
        ADDRESS_FAMILIES "address-families" Error false;
        /// a kubelet's `resolvConf` or a Corefile that sends DNS queries to a loopback address; `boot` also reads the host's file
        RESOLVER_LOOP "resolver-loop" Error false;
        /// an API server that connects to a loopback URL on which the node's etcd does not listen
        UNREACHABLE_ETCD "unreachable-etcd" Error false;
        /// an even number of etcd members
        EVEN_ETCD_MEMBERS "even-etcd-members" Warning false;
    }
    "A bundle's images and programs" {
        /// a container with `imagePullPolicy: Always`, or with the tag `latest` and no policy, which cannot start offline
        ALWAYS_PULLED "always-pulled" Warning false;
        /// a text in an addon that may be an image, and that neither `images` nor `not_images` settles
        DOUBTFUL_IMAGE "doubtful-image" Warning false;
        /// two different images with the same name, an archive in an `--images` folder that provides no images, a program that is missing for one platform, or a chart that changed without a new version
        DOUBTFUL_SOURCE "doubtful-source" Warning false;
    }
    "A boot or an apply" {
        /// an image that is neither in the container runtime nor in a bundle, when the bundles carry images; or one that IMAGE_MIRROR lacks or refuses. Only a warning for an image that no container names and `images` does not list, and for a mirror that does not answer
        MISSING_IMAGE "missing-image" Error false;
        /// a change to the issuer, port, service range or data folder of a pod or unit that kubekiln did not write
        TAKEOVER "takeover" Error false;
        /// with `SERVICE_MANAGER=systemd`, a unit whose program is missing, which is only a warning with `--root`; with `--start`, a missing kubelet or runtime
        MISSING_PROGRAM "missing-program" Error false;
        /// with `SERVICE_MANAGER=systemd`, a unit whose user or group does not exist
        MISSING_ACCOUNT "missing-account" Error false;
        /// a unit whose program is from a different minor release than the one being booted; in `bundle build`, such a program for the bundle
        WRONG_PROGRAM "wrong-program" Error false;
        /// an apply for an older Kubernetes version than the one that the cluster's addons were applied for
        OLDER_RELEASE "older-release" Error false;
        /// a file of containerd's configuration that would keep it from starting, or that would undo the settings that the kubelet needs
        RUNTIME_CONFIG "runtime-config" Error false;
        /// an unknown distro, a changed host name, a missing kubelet or hostPath, or a stray pod or drop-in that would override kubekiln's
        DOUBTFUL_HOST "doubtful-host" Warning false;
        /// a credential that expires soon and cannot be renewed, is for an unexpected name, has names that a renewal would drop, had to be generated, or is a key that a worker should not have
        DOUBTFUL_CREDENTIAL "doubtful-credential" Warning false;
    }
    "A boot's preflight" {
        /// a kernel, a container runtime, a cgroup version or swap that the node's programs do not support
        UNSUPPORTED_HOST "unsupported-host" Error false;
        /// a kernel module that the node needs, and that is not installed or is turned off
        MISSING_MODULE "missing-module" Error false;
        /// a CNI plugin that the pod network needs, and that is in neither the bundle nor `CNI_BIN_DIR`; only a warning with `--root` and no bundle
        MISSING_CNI_PLUGIN "missing-cni-plugin" Error false;
        /// a port that the kubelet, a static pod or a unit needs, and that another program listens on
        PORT_IN_USE "port-in-use" Error false;
        /// a worker of a newer minor release than the master that answers, or a master more than one release ahead
        AHEAD_OF_MASTER "ahead-of-master" Error false;
        /// a master that would start an etcd of its own, although another master answers at `KUBERNETES_MASTER_NAME`
        SECOND_MASTER "second-master" Error false;
        /// firewalld or ufw is on, and blocks a port in `NODE_OPEN_PORTS` or the traffic of pods
        FIREWALL "firewall" Warning false;
    }
    "A step from the last boot" {
        /// a `boot --again`, an `apply --again` or an unwatched boot that would repeat a boot that was rolled back
        ROLLED_BACK "rolled-back" Error false;
        /// a kubelet from a newer minor release than `KUBERNETES_VERSION`, or more than three releases older
        KUBELET_SKEW "kubelet-skew" Error false;
        /// a `KUBERNETES_VERSION` that differs from the version that the whole bundle was built for; `render` and `apply` only warn
        BUNDLE_VERSION "bundle-version" Error false;
        /// inputs that name no role, and so would turn a master into a worker
        ROLE_CHANGE "role-change" Error false;
        /// a bundle that is not signed by any key that the node remembers; allowing this rule makes the node forget those keys
        DROP_TRUST "drop-trust" Error false;
    }
    "Inputs" {
        /// a value that the setting's declaration rejects; `render` only warns if the node does not need the setting
        BAD_SETTING "bad-setting" Error false;
        /// a required setting that is not set
        MISSING_SETTING "missing-setting" Error false;
        /// a key that nothing reads; a misspelled key gets a suggestion
        UNKNOWN_SETTING "unknown-setting" Warning false;
        /// a key, a value or a flag that is ignored because its feature has been removed
        RETIRED_SETTING "retired-setting" Warning false;
        /// a value that the setting's declaration warns about
        DOUBTFUL_SETTING "doubtful-setting" Warning false;
        /// a key that is given twice, or an ambiguous line
        KUBE_ENV_SYNTAX "kube-env-syntax" Warning false;
        /// a release newer than any that the catalog knows; a release that is too old is an error
        UNKNOWN_RELEASE "unknown-release" Warning false;
        /// any other problem that keeps a file from rendering
        BAD_TEMPLATE "bad-template" Error false;
        /// a patch that renames an object, adds a container with no image, or has a `target` or a container pattern that matches nothing
        LOST_PATCH "lost-patch" Warning false;
        /// shell syntax in a value that ends up in `sh -c`
        SHELL_SYNTAX "shell-syntax" Warning false;
        /// a `$(NAME)` or a `$$` in a setting, where Kubernetes may expand it
        EXPANDED_VALUE "expanded-value" Warning false;
        /// a placeholder for a key that is set, in a file that is not treated as a template
        UNFILLED_PLACEHOLDER "unfilled-placeholder" Warning false;
        /// an object that the addon manager can create but that is too large for it to update
        OVERSIZED_OBJECT "oversized-object" Warning false;
        /// a file, or an entry in a file, that can have no effect
        STRAY_FILE "stray-file" Warning false;
    }
}
