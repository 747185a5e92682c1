//! Which findings count, and whether they stop a command.

use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity, one_of, quoted, rule};
use crate::render::Rendering;
use crate::settings::{Declarations, Settings};

#[derive(Clone, Copy, Default)]
pub struct Policy {
    /// Whether a warning fails too.
    pub strict: bool,
    pub no_check: bool,
}

impl Policy {
    /// What loading has `said`, what rendering has, and what the rules find, less what is allowed.
    pub fn gather(
        self,
        said: &Diagnostics,
        rendering: &Rendering,
        settings: &Settings,
    ) -> Diagnostics {
        let counts = |found: &&Diagnostic| Self::counts(found, settings);
        let mut all: Diagnostics =
            said.iter().chain(rendering.warnings.iter()).filter(counts).cloned().collect();
        if !self.no_check {
            all.append(super::diagnostics(&rendering.files, settings));
        }
        all
    }

    /// An error that has kept a file from rendering cannot be allowed.
    pub fn counts(found: &Diagnostic, settings: &Settings) -> bool {
        found.severity == Severity::Error || !settings.allows(found.rule_id())
    }

    /// Fails with all of them, or else returns the warnings.
    pub fn judge(self, mut all: Diagnostics) -> Result<Diagnostics> {
        if self.strict && !all.is_empty() && !all.has_errors() {
            let strict = Diagnostic::error("with --strict, a warning stops the command");
            all.push(strict.hint("mend its cause, or pass `--allow RULE`"));
        }
        all.checked()
    }

    /// Refuses the ids that no rule has.
    pub fn require_known(ids: &[String], declarations: &Declarations) -> Result<()> {
        let declared = declarations.iter().flat_map(|setting| &setting.rules);
        let declared = declared.filter_map(|rule| rule.id.as_deref());
        let mut known: Vec<_> = rule::ALL.iter().map(|rule| rule.id).chain(declared).collect();
        known.sort_unstable();
        known.dedup();
        match ids.iter().find(|id| !known.contains(&id.as_str())) {
            Some(id) => Diagnostic::error(format!("there is no rule {}", quoted(id)))
                .hint(one_of(id, known))
                .into(),
            None => Ok(()),
        }
    }
}
