//! Finds the permissions that the new side of a role or a binding grants and the old side did not,
//! for the summary.

use indexmap::{IndexMap, IndexSet};

use crate::format::yaml::flow;
use crate::kube::object;
use crate::model::Node;

const GROUP: &str = "rbac.authorization.k8s.io";

/// Describes each new grant. Returns nothing for an object that is not a role or a binding.
pub fn widened(old: Option<&Node>, new: &Node) -> Vec<String> {
    if object::group_of(object::api_version(new)) != Some(GROUP) {
        return Vec::new();
    }
    // In another namespace, the same rules reach other objects.
    let old = old.filter(|old| object::namespace(old) == object::namespace(new));
    [new_rules(old, new), new_aggregation(old, new), new_subjects(old, new)].concat()
}

fn texts<'a>(rule: &'a Node, field: &str) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    rule.items_at(field).iter().filter_map(Node::as_str)
}

/// Something that a rule applies to.
#[derive(Clone, Copy)]
enum RuleTarget<'a> {
    Resource { group: &'a str, resource: &'a str, name: Option<&'a str> },
    Url(&'a str),
}

impl<'a> RuleTarget<'a> {
    fn all_of(rule: &'a Node) -> Vec<Self> {
        let mut names: Vec<_> = texts(rule, "resourceNames").map(Some).collect();
        names.extend(names.is_empty().then_some(None));
        let mut all: Vec<_> = texts(rule, "nonResourceURLs").map(Self::Url).collect();
        for group in texts(rule, "apiGroups") {
            for resource in texts(rule, "resources") {
                all.extend(names.iter().map(|&name| Self::Resource { group, resource, name }));
            }
        }
        all
    }

    fn is_allowed_by(self, rule: &Node, verb: &str) -> bool {
        let lists = |field, wanted| texts(rule, field).any(|it| it == "*" || it == wanted);
        lists("verbs", verb)
            && match self {
                Self::Url(url) => texts(rule, "nonResourceURLs").any(|it| {
                    it == url || it.strip_suffix('*').is_some_and(|start| url.starts_with(start))
                }),
                Self::Resource { group, resource, name } => {
                    let of_any = resource.split_once('/').map(|(_, part)| format!("*/{part}"));
                    let mut names = texts(rule, "resourceNames").peekable();
                    lists("apiGroups", group)
                        && (lists("resources", resource)
                            || texts(rule, "resources").any(|it| Some(it) == of_any.as_deref()))
                        && (names.peek().is_none() || names.any(|it| Some(it) == name))
                }
            }
    }

    /// Names the target as kubectl does, as in `deployments.apps/scale`.
    fn label(self) -> String {
        let (group, resource, name) = match self {
            Self::Url(url) => return url.into(),
            Self::Resource { group, resource, name } => (group, resource, name),
        };
        let (resource, part) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
        let dot = if group.is_empty() { "" } else { "." };
        let named = name.map(|name| format!(" named {name}")).unwrap_or_default();
        format!("{resource}{dot}{group}{part}{named}")
    }
}

fn new_rules(old: Option<&Node>, new: &Node) -> Vec<String> {
    let before = old.map_or(&[][..], |old| old.items_at("rules"));
    let mut verbs = IndexMap::<String, IndexSet<&str>>::new();
    for rule in new.items_at("rules").iter().filter(|rule| !before.contains(rule)) {
        for target in RuleTarget::all_of(rule) {
            let is_new = |verb: &&str| !before.iter().any(|old| target.is_allowed_by(old, verb));
            verbs.entry(target.label()).or_default().extend(texts(rule, "verbs").filter(is_new));
        }
    }
    let mut targets = IndexMap::<String, Vec<String>>::new();
    for (target, verbs) in verbs.into_iter().filter(|(_, verbs)| !verbs.is_empty()) {
        targets.entry(Vec::from_iter(verbs).join(", ")).or_default().push(target);
    }
    targets.iter().map(|(verbs, targets)| format!("{verbs} on {}", targets.join(", "))).collect()
}

/// A ClusterRole also gains rules through its selectors, and passes its own on through its labels.
fn new_aggregation(old: Option<&Node>, new: &Node) -> Vec<String> {
    let links = |role: &Node| {
        let selectors = role.at(&["aggregationRule", "clusterRoleSelectors"]);
        let selectors = selectors.map_or(&[][..], Node::items).iter();
        let labels = role.at(&["metadata", "labels"]).map_or(&[][..], Node::entries).iter();
        let labels = labels.filter(|(_, value)| value.as_str() == Some("true"));
        let receivers = labels.filter_map(|(key, _)| Some(key.split_once("/aggregate-to-")?.1));
        selectors
            .map(|it| format!("the rules of the roles that match {}", flow(it)))
            .chain(receivers.map(|role| format!("adds its rules to the role {role}")))
            .collect::<Vec<_>>()
    };
    let before = old.map(links).unwrap_or_default();
    links(new).into_iter().filter(|it| !before.contains(it)).collect()
}

fn new_subjects(old: Option<&Node>, new: &Node) -> Vec<String> {
    let label = |node: &Node| {
        let field = |name| node.text_at(&[name]).unwrap_or_default();
        let slash = if field("namespace").is_empty() { "" } else { "/" };
        format!("{} {}{slash}{}", field("kind"), field("namespace"), field("name"))
    };
    let Some(role) = new.get("roleRef").map(label) else { return Vec::new() };
    let old = old.filter(|old| old.get("roleRef").map(label).as_ref() == Some(&role));
    let before: Vec<_> = old.iter().flat_map(|old| old.items_at("subjects")).map(label).collect();
    let added = new.items_at("subjects").iter().map(label).filter(|it| !before.contains(it));
    added.map(|subject| format!("{role} to {subject}")).collect()
}
