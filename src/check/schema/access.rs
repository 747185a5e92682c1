//! Checks the API server's rules for an RBAC role, a role binding or a Secret that involve more
//! than one field. The schema walk calls these methods.

use crate::check::Check;
use crate::kube::forms::SUBDOMAIN;
use crate::kube::object::SECRET_FIELDS;
use crate::model::Node;

impl Check<'_> {
    pub(super) fn policy_rule(&self, rule: &Node) {
        let is_for_urls = !rule.items_at("nonResourceURLs").is_empty();
        for field in ["apiGroups", "resources"] {
            match (rule.items_at(field).is_empty(), is_for_urls) {
                (true, false) => self.report_missing(rule, "A rule for resources", field),
                (false, true) => self.report_invalid(
                    rule,
                    "a rule cannot be for both resources and URLs",
                    "split it in two",
                ),
                _ => {}
            }
        }
    }

    pub(super) fn secret(&self, secret: &Node) {
        let keys: &[_] = match secret.text_at(&["type"]) {
            Some("kubernetes.io/tls") => &["tls.crt", "tls.key"],
            Some("kubernetes.io/dockerconfigjson") => &[".dockerconfigjson"],
            _ => &[],
        };
        let lacks =
            |key: &&&str| SECRET_FIELDS.iter().all(|field| secret.at(&[field, key]).is_none());
        keys.iter()
            .filter(lacks)
            .for_each(|key| self.report_missing(secret, "This type of Secret", key));
    }

    pub(super) fn binding(&self, binding: &Node, kind: &str) {
        let is_cluster_wide = kind == "ClusterRoleBinding";
        let role = binding.at(&["roleRef", "kind"]).filter(|role| role.as_str() == Some("Role"));
        if let Some(role) = role.filter(|_| is_cluster_wide) {
            self.report_invalid(
                role,
                "a ClusterRoleBinding cannot refer to a Role",
                "use a RoleBinding, or refer to a ClusterRole",
            );
        }
        for subject in binding.items_at("subjects") {
            let is_account = subject.text_at(&["kind"]) == Some("ServiceAccount");
            if is_account && is_cluster_wide && subject.get("namespace").is_none_or(Node::is_empty)
            {
                self.report_missing(
                    subject,
                    "A ServiceAccount in a ClusterRoleBinding",
                    "namespace",
                );
            }
            if let Some(name) = subject.get("name").filter(|_| is_account) {
                self.form(name, "name", SUBDOMAIN);
            }
            let own_group = if is_account { "" } else { "rbac.authorization.k8s.io" };
            let group = subject
                .get("apiGroup")
                .filter(|it| it.as_str().is_some_and(|it| !["", own_group].contains(&it)));
            if let Some(group) = group {
                self.report_invalid(
                    group,
                    "this `apiGroup` does not match the subject's `kind`",
                    "remove `apiGroup`",
                );
            }
        }
    }
}
