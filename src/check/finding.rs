//! What a rule has found, and whose line is to blame for it.

use super::Check;
use crate::diagnostic::{Diagnostic, Place, Rule, Severity, quoted, rule};
use crate::kube::ObjectId;
use crate::model::Node;
use crate::secret::Mask;
use crate::settings::Provenance;

pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The object that it is about, and the path of that object's file.
    pub object: Option<(String, ObjectId)>,
    /// The text that it is about: a value, a flag or a path.
    pub clue: String,
    /// Where the node that it is about was written, whichever line is to blame.
    pub written: Place,
}

/// A finding on its way to [`Check::add`].
#[must_use]
pub(super) struct FindingDraft<'n> {
    rule: Rule,
    node: &'n Node,
    diagnostic: Diagnostic,
    clue: Option<String>,
}

pub(super) fn finding<'n>(
    rule: Rule,
    node: &'n Node,
    message: impl Into<String>,
) -> FindingDraft<'n> {
    let diagnostic =
        Diagnostic { severity: rule.severity, ..Diagnostic::error(message).rule(rule) };
    FindingDraft { rule, node, diagnostic, clue: None }
}

impl FindingDraft<'_> {
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.hint(hint), ..self }
    }

    pub fn related(self, node: &Node, label: &str) -> Self {
        Self { diagnostic: self.diagnostic.related(node.origin.place.clone(), label), ..self }
    }

    /// The part of the node's text that is wrong, if not all of it.
    pub fn about(self, clue: &str) -> Self {
        Self { clue: Some(clue.to_owned()), ..self }
    }

    /// Makes it a warning, where there is a chance that all is well.
    pub fn unsure(mut self, is_unsure: bool) -> Self {
        if is_unsure {
            self.diagnostic.severity = Severity::Warning;
        }
        self
    }
}

/// A part of a node's text, as a message may show it.
pub(super) fn shown(node: &Node, text: &str) -> String {
    node.origin.shown(text)
}

/// The key that a node stands under, as a message may show it.
pub(super) fn shown_key(node: &Node, key: &str) -> String {
    if node.origin.secret_key { "a secret key".into() } else { quoted(key) }
}

impl Check<'_> {
    pub(super) fn add(&self, draft: FindingDraft) {
        let is_of_values = [
            rule::MISSING_FIELD,
            rule::BAD_ENUM,
            rule::BAD_QUANTITY,
            rule::BAD_NAME,
            rule::BAD_VALUE,
            rule::MOUNT_WITHOUT_VOLUME,
        ];
        let is_unsure = self.only_warns.get()
            || (draft.rule.needs_release && self.version.is_none())
            || (self.subject_is_unvalidated.get() && is_of_values.contains(&draft.rule));
        let FindingDraft { rule, node, mut diagnostic, clue } = draft.unsure(is_unsure);
        if self.context.allowed.contains(rule.id) {
            return;
        }
        if self.only_warns.get() && rule.severity == Severity::Error {
            diagnostic
                .notes
                .push("for `kubekiln boot`, which starts the program, this may be an error".into());
        }
        let clue = clue.or_else(|| node.scalar_text()).unwrap_or_default();
        let written = node.origin.place.clone();
        diagnostic = match (written.narrowed_to(&clue), self.giver(node, &clue)) {
            (None, Some(given)) if given != written => {
                let at = given.narrowed_to(&clue).unwrap_or(given);
                diagnostic.at(at).related(written.clone(), "it is used at")
            }
            (narrow, _) => diagnostic.at(narrow.unwrap_or(written.clone())),
        };
        // A secret may also have been written out by hand.
        let diagnostic = Mask::new(self.context.settings.given_secrets()).diagnostic(diagnostic);
        self.found.borrow_mut().push(Finding {
            diagnostic,
            object: self.subject.borrow().clone(),
            clue,
            written,
        });
    }

    /// The line of the kube-env that the clue came from.
    pub(super) fn giver(&self, node: &Node, clue: &str) -> Option<Place> {
        node.origin.reads.settings().filter(|_| !clue.is_empty()).find_map(|key| {
            let (text, place) = match self.context.setting(key) {
                _ if self.context.settings.are_loose() => self.context.settings.as_written(key)?,
                setting => match &setting.provenance {
                    Provenance::Given(place) => (setting.text().ok()??, place.clone()),
                    _ => return None,
                },
            };
            text.contains(clue).then_some(place)
        })
    }

    /// Whether an example stands in for a setting that the node has read.
    pub(super) fn is_example(&self, node: &Node) -> bool {
        !self.context.settings.are_loose()
            && node.origin.reads.settings().any(|key| self.context.settings.is_example(key))
    }

    /// `Kubernetes 1.34`
    pub(super) fn release_name(&self) -> String {
        self.version
            .map_or("today's Kubernetes".into(), |it| format!("Kubernetes {}", it.minor_name()))
    }
}
