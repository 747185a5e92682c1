//! Which findings count, and whether they stop a command.

use crate::catalog::Invariant;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity, one_of, quoted, rule};
use crate::settings::{Declarations, NodeContext};

#[derive(Clone, Copy, Default)]
pub struct Policy {
    /// Whether a warning fails too.
    pub strict: bool,
    pub no_check: bool,
}

impl Policy {
    /// Drops the warnings that are allowed. An error that has kept a file from rendering cannot be.
    pub fn without_allowed(found: Diagnostics, context: &NodeContext) -> Diagnostics {
        let counts = |it: &&Diagnostic| {
            it.severity == Severity::Error || !context.allowed.contains(it.rule_id())
        };
        found.iter().filter(counts).cloned().collect()
    }

    /// Fails with all of them, or else returns the warnings.
    pub fn judge(self, mut all: Diagnostics) -> Result<Diagnostics> {
        if self.strict && !all.is_empty() && !all.has_errors() {
            let strict = Diagnostic::error("with --strict, a warning stops the command");
            all.push(strict.hint("mend its cause, or pass `--allow RULE`"));
        }
        all.checked()
    }

    /// Refuses the ids that no rule has. `invariants` is called only if no other rule fits.
    pub fn require_known(
        ids: &[String],
        declarations: &Declarations,
        invariants: impl FnOnce() -> Result<Vec<Invariant>>,
    ) -> Result<()> {
        let declared = declarations.iter().flat_map(|setting| &setting.rules);
        let declared = declared.filter_map(|rule| rule.id.as_deref());
        let mut known: Vec<_> = rule::ALL.iter().map(|rule| rule.id).chain(declared).collect();
        if ids.iter().all(|id| known.contains(&id.as_str())) {
            return Ok(());
        }
        let invariants = invariants()?;
        known.extend(invariants.iter().map(|invariant| invariant.rule.as_str()));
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
