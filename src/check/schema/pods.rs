//! Checks the API server's rules for a pod spec that involve more than one field. The schema walk
//! and the workload checks call these methods.

use std::collections::HashSet;

use crate::check::Check;
use crate::check::finding::{finding, shown};
use crate::diagnostic::{did_you_mean, rule};
use crate::kube::forms::LABEL_VALUE;
use crate::kube::{object, quantity};
use crate::model::{Node, Value};

const PROBES: [&str; 3] = ["livenessProbe", "startupProbe", "readinessProbe"];

impl Check<'_> {
    /// Checks a pod's spec. `claims` are a StatefulSet's `volumeClaimTemplates`, which count as
    /// volumes.
    pub(super) fn pod_spec(&self, spec: &Node, claims: &[Node], is_pod: bool) {
        self.unique(object::containers(spec), "name", "containers");
        self.unique(spec.items_at("volumes"), "name", "volumes");
        let declared =
            spec.items_at("volumes").iter().filter_map(|volume| volume.text_at(&["name"]));
        let volumes: HashSet<_> = declared.chain(claims.iter().map(object::name)).collect();
        let mut host_ports = HashSet::new();
        for port in spec.items_at("containers").iter().flat_map(|it| it.items_at("ports")) {
            let number = port.get("hostPort").and_then(Node::as_integer).filter(|it| *it > 0);
            let identity = (number, port.text_at(&["hostIP"]), object::port_protocol(port, "port"));
            if number.is_some() && !host_ports.insert(identity) {
                self.report_invalid(
                    port,
                    "the pod has this `hostPort` twice",
                    "change or remove one",
                );
            }
        }
        for container in object::containers(spec) {
            for name in
                container.items_at("volumeMounts").iter().filter_map(|mount| mount.get("name"))
            {
                if let Some(text) =
                    name.as_str().filter(|text| !text.is_empty() && !volumes.contains(text))
                {
                    let hint = did_you_mean(text, volumes.iter().copied().take(100))
                        .filter(|_| !name.origin.secret);
                    let message = format!("the pod has no volume {} to mount", shown(name, text));
                    let hint = hint.unwrap_or("add the volume, or remove the mount".into());
                    self.add(finding(rule::MOUNT_WITHOUT_VOLUME, name, message).hint(hint));
                }
            }
            for port in
                container.items_at("ports").iter().filter(|_| spec.is_true_at(&["hostNetwork"]))
            {
                let host_port =
                    port.get("hostPort").filter(|port| port.as_integer().is_some_and(|it| it != 0));
                if let Some(host_port) = host_port.filter(|it| {
                    it.as_integer() != port.get("containerPort").and_then(Node::as_integer)
                }) {
                    self.report_invalid(
                        host_port,
                        "on the host's network, `hostPort` must equal `containerPort`",
                        "remove `hostPort`",
                    );
                }
            }
            let image = container
                .get("image")
                .filter(|image| image.as_str().is_some_and(|it| it.trim() != it));
            if let Some(image) = image.filter(|_| is_pod) {
                self.report_invalid(
                    image,
                    "the image name starts or ends with a space",
                    "remove the space",
                );
            }
        }
        for container in
            spec.items_at("initContainers").iter().filter(|it| it.get("restartPolicy").is_none())
        {
            let hooks =
                PROBES.iter().chain(&["lifecycle"]).filter_map(|field| container.get(field));
            for hook in hooks.filter(|hook| hook.value != Value::Null) {
                self.report_invalid(
                    hook,
                    "an init container cannot have probes or hooks",
                    "remove it, or make a sidecar with `restartPolicy: Always`",
                );
            }
        }
        if spec.text_at(&["dnsPolicy"]) == Some("None")
            && spec.at(&["dnsConfig", "nameservers"]).is_none_or(Node::is_empty)
        {
            self.report_missing(spec, "A pod with `dnsPolicy: None`", "dnsConfig.nameservers");
        }
    }

    pub(super) fn container(&self, container: &Node) {
        self.unique(container.items_at("volumeMounts"), "mountPath", "mounts");
        self.unique(container.items_at("ports"), "name", "ports");
        for variable in container.items_at("env") {
            let source = variable.get("valueFrom").filter(|source| !source.is_empty());
            if let Some(source) =
                source.filter(|_| variable.get("value").is_some_and(|it| !it.is_empty()))
            {
                self.report_invalid(
                    source,
                    "a variable cannot have both `value` and `valueFrom`",
                    "remove one",
                );
            }
        }
        for threshold in
            PROBES[..2].iter().filter_map(|probe| container.at(&[probe, "successThreshold"]))
        {
            if threshold.as_integer() > Some(1) {
                self.report_invalid(
                    threshold,
                    "only a readiness probe can have a `successThreshold` above 1",
                    "remove it",
                );
            }
        }
        for mount in
            container.items_at("volumeMounts").iter().filter_map(|it| it.get("mountPropagation"))
        {
            if mount.as_str() == Some("Bidirectional")
                && !container.is_true_at(&["securityContext", "privileged"])
            {
                self.report_invalid(
                    mount,
                    "only a privileged container can use Bidirectional mount propagation",
                    "use HostToContainer",
                );
            }
        }
        let escalation = container.at(&["securityContext", "allowPrivilegeEscalation"]);
        if let Some(escalation) = escalation.filter(|it| it.value == Value::Boolean(false))
            && container.is_true_at(&["securityContext", "privileged"])
        {
            self.report_invalid(
                escalation,
                "a privileged container cannot forbid privilege escalation",
                "remove one of the two",
            );
        }
    }

    pub(super) fn volume(&self, volume: &Node) {
        let mut sources =
            volume.entries().iter().filter(|(_, source)| matches!(source.value, Value::Map(_)));
        if let Some((_, second)) = sources.nth(1) {
            self.report_invalid(
                second,
                "a volume cannot have two sources",
                "remove one; in a patch, set the old one to `null`",
            );
        }
    }

    pub(super) fn toleration(&self, toleration: &Node) {
        let text = |field| toleration.text_at(&[field]).unwrap_or_default();
        if text("operator") == "Exists" && !text("value").is_empty() {
            self.report_invalid(
                toleration,
                "a toleration with `Exists` cannot have a value",
                "remove the value",
            );
        } else if text("operator") != "Exists" && text("key").is_empty() {
            self.report_invalid(
                toleration,
                "a toleration without a key needs `operator: Exists`",
                "add a key, or set `operator: Exists`",
            );
        } else if let Some(value) =
            toleration.get("value").filter(|_| matches!(text("operator"), "" | "Equal"))
        {
            self.form(value, "value", LABEL_VALUE);
        }
        if toleration.get("tolerationSeconds").is_some_and(|it| !it.is_empty())
            && text("effect") != "NoExecute"
        {
            self.report_invalid(
                toleration,
                "`tolerationSeconds` needs `effect: NoExecute`",
                "set that effect, or remove `tolerationSeconds`",
            );
        }
    }

    pub(super) fn resources(&self, resources: &Node) {
        // The API server rounds quantities up to thousandths.
        let amount =
            |node: &Node| Some(quantity::amount(&node.scalar_text()?)?.div_ceil(1_000_000));
        for side in ["requests", "limits"] {
            for (name, node) in resources.get(side).map_or(&[][..], Node::entries) {
                let limit = resources.at(&["limits", name]).and_then(amount);
                let negated =
                    node.scalar_text().and_then(|text| quantity::amount(text.strip_prefix('-')?));
                let problem = match amount(node).zip(limit) {
                    Some((request, limit)) if request > limit => "this request is above its limit",
                    _ if negated > Some(0) => "a request or a limit cannot be negative",
                    _ => continue,
                };
                self.add(finding(rule::BAD_QUANTITY, node, problem).hint("fix the quantity"));
            }
        }
    }

    pub(super) fn claim(&self, claim: &Node) {
        let storage = claim.at(&["resources", "requests", "storage"]);
        let Some(node) = storage.filter(|it| it.value != Value::Null) else {
            return self.report_missing(
                claim,
                "PersistentVolumeClaimSpec",
                "resources.requests.storage",
            );
        };
        if node
            .scalar_text()
            .is_some_and(|it| it.starts_with('-') || quantity::amount(&it) == Some(0))
        {
            self.add(
                finding(rule::BAD_QUANTITY, node, "a claim must request more than 0")
                    .hint("fix the quantity"),
            );
        }
    }

    pub(super) fn requirement(&self, requirement: &Node) {
        match (requirement.text_at(&["operator"]), requirement.items_at("values").is_empty()) {
            (Some("In" | "NotIn" | "Gt" | "Lt"), true) => {
                self.report_missing(requirement, "This operator", "values")
            }
            (Some("Exists" | "DoesNotExist"), false) => {
                self.report_invalid(requirement, "this operator takes no values", "remove them")
            }
            _ => {}
        }
    }

    pub(super) fn profile(&self, profile: &Node) {
        if (profile.text_at(&["type"]) == Some("Localhost"))
            != profile.text_at(&["localhostProfile"]).is_some()
        {
            self.report_invalid(
                profile,
                "`localhostProfile` and `type: Localhost` must be set together",
                "set both, or neither",
            );
        }
    }
}
