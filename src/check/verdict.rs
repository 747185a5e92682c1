//! Applies `--allow` and `--strict` to diagnostics. The pipeline uses this to decide whether a
//! command stops.

use crate::catalog::Invariant;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity, one_of, quoted, rule};
use crate::settings::{Declarations, NodeContext};

#[derive(Clone, Copy, Default)]
pub struct Policy {
    /// Whether warnings fail the command too.
    pub strict: bool,
    pub no_check: bool,
    /// Whether to judge the inputs as a boot would: a mistake in a unit's flags is an error, and a key
    /// that nothing reads gets a warning.
    pub is_like_boot: bool,
}

impl Policy {
    /// Drops the warnings of allowed rules. Errors stay, because an error that kept a file from
    /// rendering cannot be allowed.
    pub fn without_allowed(found: Diagnostics, context: &NodeContext) -> Diagnostics {
        let counts = |it: &&Diagnostic| {
            it.severity == Severity::Error || !context.allowed.contains(it.rule_id())
        };
        found.iter().filter(counts).cloned().collect()
    }

    /// Fails with all the diagnostics if any is an error, or in strict mode if there are any at
    /// all. Otherwise returns the warnings.
    pub fn judge(self, mut all: Diagnostics) -> Result<Diagnostics> {
        if self.strict && !all.is_empty() && !all.has_errors() {
            let strict = Diagnostic::error("with --strict, a warning stops the command");
            all.push(strict.hint("fix its cause, or pass `--allow RULE`"));
        }
        all.checked()
    }

    /// Fails if any of `ids` is not the id of a rule. `invariants` is called only if some id
    /// matches neither a built-in rule nor a setting's rule.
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
