//! The errors and warnings that all of kubekiln reports. Each is a [`Diagnostic`] with a place, a
//! cause and a hint for the next step. [`Diagnostics`] collects them and is the crate's error type.

mod list;
mod place;
mod quote;
mod report;
pub mod rule;
mod sarif;
mod suggest;

use std::hash::{Hash, Hasher};
use std::path::Path;

pub use list::Diagnostics;
pub use place::{Place, Source};
pub use quote::{printable, quoted};
pub use rule::Rule;
pub use sarif::SarifLog;
pub use suggest::{did_you_mean, nearest, one_of};

pub type Result<T, E = Diagnostics> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        if self == Self::Error { "error" } else { "warning" }
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The id of the rule that the diagnostic belongs to.
    pub rule: Option<String>,
    pub message: String,
    pub place: Option<Place>,
    /// Other places that are involved, each with a label.
    pub related: Vec<(Place, String)>,
    pub notes: Vec<String>,
    pub hint: Option<String>,
    /// The name of a missing setting, if providing that setting would resolve the diagnostic.
    pub missing_setting: Option<String>,
    /// True if the diagnostic is about a patch that matches no object.
    pub lost_patch: bool,
    /// True to print the diagnostic on one line, with no source snippet.
    pub brief: bool,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            place: None,
            related: Vec::new(),
            rule: None,
            notes: Vec::new(),
            hint: None,
            missing_setting: None,
            lost_patch: false,
            brief: false,
        }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::error(message).into_warning()
    }

    /// An error for a failed file operation, worded "cannot ACTION PATH: ERROR".
    pub fn io(action: &str, path: &Path, error: &std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        let hint = match error.kind() {
            NotFound => "check the path",
            PermissionDenied => "check its permissions, or run as a user who has access",
            StorageFull | QuotaExceeded => "free some space and run the command again",
            ReadOnlyFilesystem => "choose a place on a writable filesystem",
            IsADirectory => "a file is needed here, and this is a folder",
            NotADirectory | AlreadyExists => "a folder is needed here, and a file is in the way",
            _ => "fix the cause and run the command again",
        };
        Self::error(format!("cannot {action} {}: {error}", path.display())).hint(hint)
    }

    /// Sets the rule, unless the diagnostic already has one.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.rule.get_or_insert_with(|| rule.id.into());
        self
    }

    /// The rule's id. Without an explicit rule, this is `missing-setting` for a missing setting and
    /// `bad-template` for anything else.
    pub fn rule_id(&self) -> &str {
        match (&self.rule, &self.missing_setting) {
            (Some(id), _) => id,
            (None, Some(_)) => rule::MISSING_SETTING.id,
            (None, None) => rule::BAD_TEMPLATE.id,
        }
    }

    pub fn into_warning(mut self) -> Self {
        self.severity = Severity::Warning;
        self
    }

    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        self.place = place.into();
        self
    }

    pub fn related(mut self, place: Place, label: impl Into<String>) -> Self {
        self.related.push((place, label.into()));
        self
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// The key for deduplication. A missing setting is reported once, however many places need it.
    fn identity(&self) -> (&str, Option<&Place>) {
        match &self.missing_setting {
            Some(name) => (name, None),
            None => (&self.message, self.place.as_ref()),
        }
    }
}

impl PartialEq for Diagnostic {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Diagnostic {}

impl Hash for Diagnostic {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
