//! Builds the findings that the rules report. This module sets each finding's severity, masks
//! secrets in it, and points it at the template or kube-env line that caused it.

use super::Check;
use crate::diagnostic::{Diagnostic, Place, Rule, Severity, quoted, rule};
use crate::kube::ObjectId;
use crate::model::Node;
use crate::secret::Mask;
use crate::settings::Provenance;

pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The file path and identity of the object that the finding is about.
    pub object: Option<(String, ObjectId)>,
    /// The offending text: a value, a flag or a path.
    pub offending_text: String,
    /// Where the offending node was written. The diagnostic may point elsewhere, such as at the
    /// kube-env line that supplied the value.
    pub written: Place,
}

/// A finding under construction. Pass it to [`Check::add`] to report it.
#[must_use]
pub(super) struct FindingDraft<'n> {
    rule: Rule,
    node: &'n Node,
    diagnostic: Diagnostic,
    offending_text: Option<String>,
}

pub(super) fn finding<'n>(
    rule: Rule,
    node: &'n Node,
    message: impl Into<String>,
) -> FindingDraft<'n> {
    let diagnostic =
        Diagnostic { severity: rule.severity, ..Diagnostic::error(message).rule(rule) };
    FindingDraft { rule, node, diagnostic, offending_text: None }
}

impl FindingDraft<'_> {
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.hint(hint), ..self }
    }

    pub fn related(self, node: &Node, label: &str) -> Self {
        Self { diagnostic: self.diagnostic.related(node.origin.place.clone(), label), ..self }
    }

    /// Sets the offending part of the node's text. The default is the entire text.
    pub fn about(self, offending_text: &str) -> Self {
        Self { offending_text: Some(offending_text.to_owned()), ..self }
    }

    /// Downgrades the finding to a warning if `is_uncertain`, that is, if it may be a false
    /// positive.
    pub fn warning_if(mut self, is_uncertain: bool) -> Self {
        if is_uncertain {
            self.diagnostic.severity = Severity::Warning;
        }
        self
    }
}

/// Quotes `text`, a part of the node's value, for use in a message. If the node is secret, returns
/// a placeholder instead.
pub(super) fn shown(node: &Node, text: &str) -> String {
    node.origin.shown(text)
}

/// Quotes the node's map key for use in a message. If the key is secret, returns a placeholder
/// instead. In a secret file, a missing colon makes a value into a key, so only a short word is shown.
pub(super) fn shown_key(node: &Node, key: &str) -> String {
    let is_word = key.len() <= 20 && key.bytes().all(|byte| byte.is_ascii_alphabetic());
    if node.origin.secret_key || (node.origin.secret && !is_word) {
        "a secret key".into()
    } else {
        quoted(key)
    }
}

impl Check<'_> {
    /// Records a finding about the current subject, unless its rule is allowed.
    pub(super) fn add(&self, draft: FindingDraft) {
        self.drafts.set(self.drafts.get() + 1);
        let value_rules = [
            rule::MISSING_FIELD,
            rule::BAD_ENUM,
            rule::BAD_QUANTITY,
            rule::BAD_NAME,
            rule::BAD_VALUE,
            rule::MOUNT_WITHOUT_VOLUME,
        ];
        let is_uncertain = self.only_warns.get()
            || (draft.rule.needs_release && self.version.is_none())
            || (self.is_unvalidated.get() && value_rules.contains(&draft.rule));
        let FindingDraft { rule, node, mut diagnostic, offending_text } =
            draft.warning_if(is_uncertain);
        if self.context.allowed.contains(rule.id) {
            return;
        }
        if self.only_warns.get() && rule.severity == Severity::Error {
            diagnostic
                .notes
                .push("this is an error in `kubekiln check`, and in `kubekiln boot`, which starts the program".into());
        }
        let offending_text = offending_text.or_else(|| node.scalar_text()).unwrap_or_default();
        let written = node.origin.place.clone();
        diagnostic =
            match (written.narrowed_to(&offending_text), self.setting_place(node, &offending_text))
            {
                (None, Some(given)) if given != written => {
                    let at = given.narrowed_to(&offending_text).unwrap_or(given);
                    diagnostic.at(at).related(written.clone(), "it is used at")
                }
                (narrow, _) => diagnostic.at(narrow.unwrap_or(written.clone())),
            };
        // Mask secrets by value too, because a secret may also appear literally in a node that is
        // not marked as secret.
        let diagnostic = Mask::new(self.context.settings.given_secrets()).diagnostic(diagnostic);
        self.found.borrow_mut().push(Finding {
            diagnostic,
            object: self.subject.borrow().clone(),
            offending_text,
            written,
        });
    }

    /// The place in the kube-env of the setting that supplied `offending_text` to the node, if any.
    pub(super) fn setting_place(&self, node: &Node, offending_text: &str) -> Option<Place> {
        node.origin.reads.settings().filter(|_| !offending_text.is_empty()).find_map(|key| {
            let (text, place) = match self.context.setting(key) {
                _ if self.context.settings.are_loose() => self.context.settings.as_written(key)?,
                setting => match &setting.provenance {
                    Provenance::Given(place) => (setting.text().ok()??, place.clone()),
                    _ => return None,
                },
            };
            text.contains(offending_text).then_some(place)
        })
    }

    /// Whether `text`, the node's value, contains the example value of an unset setting.
    pub(super) fn has_example(&self, node: &Node, text: &str) -> bool {
        let settings = &self.context.settings;
        let is_in_text = |key: &str| {
            let example = self.context.setting(key).text().ok().flatten();
            example.is_some_and(|it| !it.is_empty() && text.contains(&it))
        };
        settings.has_example_values()
            && node.origin.reads.settings().any(|key| settings.is_example(key) && is_in_text(key))
    }

    /// The release as messages name it, such as `Kubernetes 1.34`.
    pub(super) fn release_name(&self) -> String {
        self.version
            .map_or("today's Kubernetes".into(), |it| format!("Kubernetes {}", it.minor_name()))
    }
}
