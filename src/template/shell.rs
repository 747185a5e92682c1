//! Values that land in the script of an `sh -c`, where no structure protects them.

use super::{Tokenized, text_of};
use crate::diagnostic::{Diagnostic, Diagnostics, rule};
use crate::format::yaml::Raw;
use crate::kube::object;

impl Tokenized<'_> {
    /// Warns of each value that the shell would act on. A space does not count: old templates
    /// rely on the shell to split a list of flags.
    pub fn warn_of_shell_syntax(&self, raw: &Raw, found: &mut Diagnostics) {
        if raw.scalar().is_some() {
            return;
        }
        let lists = ["command", "args"].into_iter().filter_map(|key| raw.get(key));
        let words: Vec<_> = lists.flat_map(Raw::items).filter_map(Raw::scalar).collect();
        let holes = object::shell_script(&words).map(|script| self.fill(script).holes);
        for hole in holes.into_iter().flatten() {
            let text = text_of(&hole.value);
            let is_active = text.contains(|next| ";&|<>()$`\\\"'*?[{\n".contains(next))
                || text.split_whitespace().any(|word| word.starts_with(['#', '~']));
            if is_active {
                let keys: Vec<_> = hole.site.carries.settings().collect();
                let value = if keys.is_empty() { "this value".into() } else { keys.join(" or ") };
                found.push(
                    Diagnostic::warning(format!("{value} holds shell syntax, and lands in `sh -c`"))
                        .rule(rule::SHELL_SYNTAX).at(hole.site.place())
                        .hint("the shell will act on it; give the program each flag as a word of `command`"),
                );
            }
        }
        let children = raw.pairs().iter().map(|(_, value)| value).chain(raw.items());
        children.for_each(|child| self.warn_of_shell_syntax(child, found));
    }
}
