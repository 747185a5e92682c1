//! [`Diagnostics`] collects errors and warnings, so that a command can keep going after a failure
//! and report all the problems at once.

use std::fmt::Display;

use indexmap::IndexSet;

use super::{Diagnostic, Place, Result, Severity};

/// Diagnostics in the order found. Duplicates are dropped, such as one error from several
/// templates.
///
/// The set is boxed to keep every [`Result`] small, and is `None` while it would be empty.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(Option<Box<IndexSet<Diagnostic>>>);

impl Diagnostics {
    /// Adds a diagnostic unless it is a duplicate. An error replaces an equal warning: a bad value
    /// may only warn where it is unused, and then turn out to be needed elsewhere.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let all = self.0.get_or_insert_default();
        let was_warning =
            || all.get(&diagnostic).is_some_and(|it| it.severity == Severity::Warning);
        if diagnostic.severity == Severity::Error && was_warning() {
            all.replace(diagnostic);
        } else {
            all.insert(diagnostic);
        }
    }

    pub fn append(&mut self, other: Self) {
        self.extend(other.into_each());
    }

    pub fn map(self, change: impl FnMut(Diagnostic) -> Diagnostic) -> Self {
        self.into_each().map(change).collect()
    }

    fn into_each(self) -> impl Iterator<Item = Diagnostic> {
        self.0.into_iter().flat_map(|all| *all)
    }

    /// Returns the value of `result`, or records its failure so that the caller can keep going.
    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|failure| self.append(failure)).ok()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.as_deref().map(IndexSet::iter).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |all| all.len())
    }

    pub fn has_errors(&self) -> bool {
        self.iter().any(|found| found.severity == Severity::Error)
    }

    /// Returns `Err` with all the diagnostics if any is an error, and otherwise `Ok` with the
    /// warnings.
    pub fn checked(self) -> Result<Self> {
        if self.has_errors() { Err(self) } else { Ok(self) }
    }

    /// Sets `place` on the diagnostics that have no place.
    pub fn or_at(self, place: &Place) -> Self {
        self.map(|found| if found.place.is_none() { found.at(place.clone()) } else { found })
    }

    /// Moves the diagnostics that point into `file` to `place`. This is for internal sources, which
    /// the user cannot open.
    pub fn moved(self, file: &str, place: &Place) -> Self {
        self.map(|found| match &found.place {
            Some(old) if old.file() == file => found.at(place.clone()),
            _ => found,
        })
    }

    /// Returns the names of the missing settings, or `None` if there is any other kind of
    /// diagnostic.
    pub fn only_missing_settings(&self) -> Option<Vec<String>> {
        self.iter().map(|found| found.missing_setting.clone()).collect()
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::from_iter([diagnostic])
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        let mut all = Self::default();
        all.extend(diagnostics);
        all
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}

impl<T> From<Diagnostic> for Result<T> {
    fn from(diagnostic: Diagnostic) -> Self {
        Err(diagnostic.into())
    }
}

impl Display for Diagnostics {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.report(false))
    }
}
