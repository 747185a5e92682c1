//! Warns about values that are interpolated into an `sh -c` script, where YAML structure cannot
//! protect them from the shell. `render` runs this check on every template and patch.

use super::{Tokenized, text_of};
use crate::diagnostic::{Diagnostic, Diagnostics, rule};
use crate::format::yaml::Raw;
use crate::kube::object;

impl Tokenized<'_> {
    /// Warns about each interpolated value that contains shell syntax. Spaces are allowed, because
    /// old templates rely on the shell to split a list of flags.
    pub fn warn_about_shell_syntax(&self, raw: &Raw, found: &mut Diagnostics) {
        if raw.scalar().is_some() {
            return;
        }
        let lists = ["command", "args"].into_iter().filter_map(|key| raw.get(key));
        let words: Vec<_> = lists.flat_map(Raw::items).filter_map(Raw::scalar).collect();
        let holes = object::shell_script(&words).map(|script| self.fill(script).holes);
        for hole in holes.into_iter().flatten() {
            let text = text_of(&hole.value);
            let has_shell_syntax = text.contains(|next| ";&|<>()$`\\\"'*?[{\n".contains(next))
                || text.split_whitespace().any(|word| word.starts_with(['#', '~']));
            if has_shell_syntax {
                let keys: Vec<_> = hole.site.carries.settings().collect();
                let value = if keys.is_empty() { "this value".into() } else { keys.join(" or ") };
                found.push(
                    Diagnostic::warning(format!("{value} holds shell syntax and is used in `sh -c`"))
                        .rule(rule::SHELL_SYNTAX).at(hole.site.place())
                        .hint("the shell will interpret it; pass each flag as a separate item of `command`"),
                );
            }
        }
        let children = raw.pairs().iter().map(|(_, value)| value).chain(raw.items());
        children.for_each(|child| self.warn_about_shell_syntax(child, found));
    }
}
