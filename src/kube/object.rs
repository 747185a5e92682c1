//! Accessors and rules that apply to Kubernetes objects in general, such as an object's name, its
//! containers and the order in which kinds are applied. Rendering, checks, diffs and `apply` share
//! them.

use super::{ListMerge, Shape};
use crate::diagnostic::quoted;
use crate::model::{Node, Value};
use crate::sys::bytes;

/// The label that tells the addon manager how to manage an object. `apply` honors it too.
pub const MODE_LABEL: &str = "addonmanager.kubernetes.io/mode";
/// The value of [`MODE_LABEL`] for an object that is created if missing, but never updated.
pub const CREATE_ONCE: &str = "EnsureExists";
/// The [`apply_rank`] of custom resources.
pub const CUSTOM_RANK: u8 = 70;

pub fn kind(object: &Node) -> &str {
    object.text_at(&["kind"]).unwrap_or_default()
}

pub fn api_version(object: &Node) -> &str {
    object.text_at(&["apiVersion"]).unwrap_or_default()
}

/// The group of an API version, such as `apps` for `apps/v1`. `None` for the core group.
pub fn group_of(api_version: &str) -> Option<&str> {
    api_version.split_once('/').map(|(group, _)| group)
}

pub fn name(object: &Node) -> &str {
    object.text_at(&["metadata", "name"]).unwrap_or_default()
}

pub fn namespace(object: &Node) -> Option<&str> {
    object.text_at(&["metadata", "namespace"])
}

pub fn is_container(shape: Shape) -> bool {
    matches!(shape, Shape::Object { name, .. } if name.ends_with("Container"))
}

pub fn is_command_line(parent: Shape, field: &str) -> bool {
    is_container(parent) && matches!(field, "command" | "args")
}

/// The protocol of a list item whose merge `key` is a port number, since such an item is identified
/// by both. `None` for any other merge key.
pub fn port_protocol<'a>(item: &'a Node, key: &str) -> Option<&'a str> {
    matches!(key, "port" | "containerPort").then(|| item.text_at(&["protocol"]).unwrap_or("TCP"))
}

/// Whether the order of a list's items is significant. The order is assumed to matter unless the
/// list is known to be a set.
pub fn order_matters(list: Shape, field: &str) -> bool {
    const SETS: [&str; 18] = [
        "accessModes",
        "add",
        "apiGroups",
        "drop",
        "matchExpressions",
        "matchFields",
        "nodeSelectorTerms",
        "nonResourceURLs",
        "policyTypes",
        "preferredDuringSchedulingIgnoredDuringExecution",
        "requiredDuringSchedulingIgnoredDuringExecution",
        "resourceNames",
        "resources",
        "subjects",
        "supplementalGroups",
        "tolerations",
        "values",
        "verbs",
    ];
    match list {
        Shape::List(items, ListMerge::Replace) => items != "PolicyRule" && !SETS.contains(&field),
        Shape::List(..) => field == "initContainers",
        _ => true,
    }
}

/// Whether two objects are equal, ignoring the order of keys and any null fields.
pub fn equal_when_decoded(left: &Node, right: &Node) -> bool {
    let count =
        |node: &Node| node.entries().iter().filter(|(_, value)| value.value != Value::Null).count();
    match (&left.value, &right.value) {
        (Value::Map(entries), Value::Map(_)) => {
            let mut given = entries.iter().filter(|(_, value)| value.value != Value::Null);
            count(left) == count(right)
                && given.all(|(key, value)| {
                    right.get(key).is_some_and(|other| equal_when_decoded(value, other))
                })
        }
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal_when_decoded(a, b))
        }
        _ => left == right,
    }
}

/// The fields of a Secret that hold its contents.
pub const SECRET_FIELDS: [&str; 2] = ["data", "stringData"];

/// The position of a kind in the order of applying. Objects of a lower rank go first, because those
/// of a higher rank need them in order to be created or to work.
pub fn apply_rank(kind: &str, shape: Shape) -> u8 {
    match kind {
        "Namespace" => 0,
        "CustomResourceDefinition" => 10,
        _ if matches!(shape, Shape::Any) => CUSTOM_RANK,
        "ServiceAccount" | "ClusterRole" | "Role" | "ClusterRoleBinding" | "RoleBinding" => 20,
        "Service" => 40,
        "CronJob"
        | "DaemonSet"
        | "Deployment"
        | "Job"
        | "Pod"
        | "ReplicaSet"
        | "ReplicationController"
        | "StatefulSet" => 50,
        "APIService" | "HorizontalPodAutoscaler" | "Ingress" | "PodDisruptionBudget" => 60,
        // Webhooks go last. A webhook whose server is not up yet would reject the objects that are
        // applied after it.
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => 80,
        _ => 30,
    }
}

/// Calls `visit` on each container, wherever in the object its pod spec is.
pub fn visit_containers(object: &mut Node, visit: &mut impl FnMut(&mut Node)) {
    object.walk_mut(&mut |node| {
        for list in ["initContainers", "containers"] {
            node.get_mut(list)
                .and_then(Node::items_mut)
                .into_iter()
                .flatten()
                .for_each(&mut *visit);
        }
    });
}

pub fn is_shell(program: &str) -> bool {
    matches!(bytes::last_part(program, b'/'), "sh" | "bash" | "ash" | "dash")
}

/// The script of a command line that runs `sh -c SCRIPT`.
pub fn shell_script<'a>(words: &[&'a str]) -> Option<&'a str> {
    let mut rest = words.iter().skip_while(|word| !is_shell(word));
    rest.find(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'))?;
    rest.find(|word| !word.starts_with('-') && **word != "pipefail").copied()
}

/// The spec of a pod, or of a workload's pod template.
pub fn pod_spec(object: &Node) -> Option<&Node> {
    object.at(match kind(object) {
        "Pod" => &["spec"],
        "PodTemplate" => &["template", "spec"],
        "CronJob" => &["spec", "jobTemplate", "spec", "template", "spec"],
        _ => &["spec", "template", "spec"],
    })
}

pub fn containers(pod_spec: &Node) -> impl Iterator<Item = &Node> {
    pod_spec.items_at("initContainers").iter().chain(pod_spec.items_at("containers"))
}

/// The node that holds the number of a probe's `port`, which may be the name of a container's port.
pub fn port_number<'a>(container: &'a Node, port: &'a Node) -> Option<&'a Node> {
    let Some(name) = port.as_str() else { return Some(port) };
    let mut ports = container.items_at("ports").iter();
    ports.find(|it| it.text_at(&["name"]) == Some(name))?.get("containerPort")
}

/// The words of `command`, and then those of `args`.
pub fn command_line(container: &Node) -> impl DoubleEndedIterator<Item = &Node> {
    container.items_at("command").iter().chain(container.items_at("args"))
}

/// Checks that a file's objects are a single Pod. If not, returns the first offending object and a
/// description of it for a message. An empty file passes.
pub fn not_one_pod(objects: &[Node]) -> Option<(&Node, String)> {
    match objects {
        [first, ..] if kind(first) != "Pod" => Some((first, format!("a {}", quoted(kind(first))))),
        [_, second, ..] => Some((second, "a second object".into())),
        _ => None,
    }
}

/// Whether deleting an object of this kind loses data that no template can recreate.
pub fn holds_data(kind: &str) -> bool {
    matches!(kind, "Namespace" | "PersistentVolume" | "PersistentVolumeClaim")
}
