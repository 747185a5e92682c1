//! Checks that a workload, such as a Deployment or a Job, is consistent with its pod template. The
//! schema walk calls these methods.

use crate::check::Check;
use crate::check::finding::finding;
use crate::diagnostic::rule;
use crate::kube::object;
use crate::model::Node;

impl Check<'_> {
    pub(super) fn workload(&self, workload: &Node) {
        let kind = object::kind(workload);
        let spec = workload.get("spec").unwrap_or(workload);
        let Some(pod) = object::pod_spec(workload) else {
            // A missing pod spec is reported elsewhere, except where it is not validated.
            if kind == "StatefulSet" && spec.get("selector").is_some() {
                self.selector(spec, kind);
            }
            return;
        };
        let claims = spec.items_at("volumeClaimTemplates");
        self.in_template(kind, || self.pod_spec(pod, claims, kind == "Pod"));
        let policy = pod.get("restartPolicy");
        match (kind, policy.and_then(Node::as_str).filter(|policy| !policy.is_empty())) {
            ("Pod" | "PodTemplate", _) => {}
            ("Job" | "CronJob", None | Some("Always")) => {
                self.report_invalid(
                    policy.unwrap_or(pod),
                    "the pods of a job cannot have `restartPolicy: Always`, which is the default",
                    "set `restartPolicy` to Never or OnFailure",
                );
            }
            ("Job" | "CronJob", _) => {}
            (_, policy_text) => {
                if let Some(policy) =
                    policy.filter(|_| matches!(policy_text, Some("Never" | "OnFailure")))
                {
                    self.report_invalid(
                        policy,
                        format!("the pods of a {kind} must have `restartPolicy: Always`"),
                        "remove `restartPolicy`",
                    );
                }
                self.selector(spec, kind);
            }
        }
        let strategy = spec.get("strategy").filter(|it| it.text_at(&["type"]) == Some("Recreate"));
        if let Some(rolling) =
            strategy.and_then(|it| it.get("rollingUpdate")).filter(|it| !it.is_empty())
        {
            self.report_invalid(
                rolling,
                "`rollingUpdate` cannot be used with `type: Recreate`",
                "remove it; in a patch, set it to `null`",
            );
        }
    }

    /// Checks that a workload has a selector, and that the selector matches its own pod template.
    fn selector(&self, spec: &Node, kind: &str) {
        let labels = spec.at(&["template", "metadata", "labels"]);
        let label = |key: &str| labels?.get(key).map(|value| value.as_str().unwrap_or_default());
        // A ReplicationController's selector is a plain map, and defaults to the template's labels.
        let is_plain = kind == "ReplicationController";
        let selector = spec.get("selector");
        let pairs = if is_plain { selector } else { spec.at(&["selector", "matchLabels"]) };
        let pairs = pairs.map_or(&[][..], Node::entries);
        let expressions =
            selector.map_or(&[][..], |selector| selector.items_at("matchExpressions"));
        if pairs.is_empty()
            && expressions.is_empty()
            && (!is_plain || labels.is_none_or(Node::is_empty))
        {
            return self.report_missing(
                selector.unwrap_or(spec),
                kind,
                if is_plain { "selector" } else { "selector.matchLabels" },
            );
        }
        let unmet_pairs = pairs
            .iter()
            .filter(|(key, value)| label(key) != Some(value.as_str().unwrap_or_default()));
        let is_unmet = |expression: &&Node| {
            let value = label(expression.text_at(&["key"]).unwrap_or_default());
            let is_listed = expression
                .items_at("values")
                .iter()
                .any(|it| value.is_some() && it.as_str() == value);
            match expression.text_at(&["operator"]) {
                Some("In") => !is_listed,
                Some("NotIn") => is_listed,
                Some("Exists") => value.is_none(),
                Some("DoesNotExist") => value.is_some(),
                _ => false,
            }
        };
        for node in unmet_pairs.map(|(_, value)| value).chain(expressions.iter().filter(is_unmet)) {
            self.add(
                finding(
                    rule::SELECTOR_MISMATCH,
                    node,
                    format!("this selector does not match the {kind}'s own pod template"),
                )
                .related(labels.or(spec.get("template")).unwrap_or(spec), "the template's labels")
                .hint("give the template the labels that the selector asks for"),
            );
        }
    }
}
