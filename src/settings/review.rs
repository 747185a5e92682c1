//! Reviews the kube-env after rendering, and warns about problems that did not stop the render,
//! such as misspelled or retired keys.

use std::cell::LazyCell;

use super::{Settings, known};
use crate::catalog::LayerKind;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, nearest, rule};
use crate::format::env::Entry;
use crate::kube::command_line::Flag;
use crate::sys::bytes;

impl Settings<'_> {
    /// Returns warnings about invalid values that nothing needed, likely typos, retired keys and
    /// overridden aliases. Call this after rendering, so that undeclared keys that a template reads
    /// are not reported.
    pub fn review(&self) -> Diagnostics {
        let mut found = Diagnostics::default();
        let declared: Vec<_> = self.declarations.keys().collect();
        let retired = LazyCell::new(|| self.catalog.retired_keys());
        for (key, entry) in self.env.iter().filter(|(_, entry)| !entry.value.is_empty()) {
            let Some(declaration) = self.declarations.given_by(key) else {
                let upper = key.to_ascii_uppercase();
                if [key, &upper].iter().any(|key| self.resolved.borrow().contains_key(*key)) {
                    continue;
                }
                match retired.as_ref().map(|retired| retired.get(&upper)) {
                    Err(failure) => found.append(failure.clone().map(Diagnostic::into_warning)),
                    Ok(Some(_)) if is_off(&entry.value) => {}
                    Ok(Some(advice)) => found.push(ignored(key, advice, entry)),
                    Ok(None) => found.extend(typo_warning(key, entry, &declared)),
                }
                continue;
            };
            if let Err(failure) = self.get(&declaration.name).value() {
                let bad = failure.iter().filter(|bad| bad.missing_setting.is_none());
                bad.for_each(|bad| found.push(bad.clone().into_warning()));
            }
            if let Some((winner, winning)) = self.entry(declaration)
                && winning.rank == entry.rank
                && winning.value != entry.value
            {
                found.push(
                    Diagnostic::warning(format!(
                        "{key} is ignored: it is another name for {winner}"
                    ))
                    .rule(rule::DOUBTFUL_SETTING)
                    .at(entry.place.clone())
                    .related(winning.place.clone(), "which is set at")
                    .hint("keep one of the two"),
                );
            }
        }
        found.append(self.warnings());
        found
    }

    /// Returns a warning for each key that no setting declares and no file mentions, unless
    /// [`Self::review`] reports it, or it belongs to another program that reads the kube-env.
    pub fn unread_keys(&self) -> Result<Vec<Diagnostic>> {
        let is_undeclared = |(key, entry): &(&str, &Entry)| {
            !entry.value.is_empty()
                && *key != known::KUBEKILN_ALLOW
                && self.declarations.given_by(key).is_none()
                && !self.resolved.borrow().contains_key(&key.to_ascii_uppercase())
                && !self.resolved.borrow().contains_key(*key)
        };
        let mut unread: Vec<_> = self.env.iter().filter(is_undeclared).collect();
        if unread.is_empty() {
            return Ok(Vec::new());
        }
        let (retired, foreign) = (self.catalog.retired_keys()?, self.catalog.foreign_keys()?);
        let declared: Vec<_> = self.declarations.keys().collect();
        // A template may read the key on another kind of node, and a later line may expand it.
        let files = self.catalog.slots().flat_map(|(_, files)| files);
        let own_files: Vec<_> = files.filter(|it| it.layer_kind() != LayerKind::BuiltIn).collect();
        let is_expanded = |key: &str| {
            let uses = [format!("${key}"), format!("${{{key}")];
            self.env.iter().any(|(_, entry)| uses.iter().any(|it| entry.place.file_contains(it)))
        };
        unread.retain(|(key, entry)| {
            !foreign.iter().any(|pattern| bytes::has_pattern(key, pattern))
                && !retired.contains_key(&key.to_ascii_uppercase())
                && typo_warning(key, entry, &declared).is_none()
                && !own_files.iter().any(|file| file.mentions(key))
                && !is_expanded(key)
        });
        let warning = |(key, entry): (&str, &Entry)| {
            Diagnostic::warning(format!("{key} has no effect: no setting or template reads it"))
                .rule(rule::UNKNOWN_SETTING)
                .at(entry.place.clone())
                .hint("remove it, or find the right name with `kubekiln list settings`")
        };
        Ok(unread.into_iter().map(warning).collect())
    }

    /// Returns a warning if `word`, one of the flags in the setting `key`, is retired. A retired
    /// entry is either `--name`, which matches any value, or `--name=PREFIX`.
    pub fn retired_flag_warning(&self, key: &str, word: &str) -> Option<Diagnostic> {
        let declaration = self.declarations.get(key)?;
        let flag = Flag::parse(word).filter(|it| !it.removes)?;
        let flag = format!("--{}={}", flag.name, flag.value.unwrap_or_default());
        let (pattern, advice) = declaration.retired.iter().find(|(pattern, _)| {
            let rest = flag.strip_prefix(pattern.as_str());
            rest.is_some_and(|rest| pattern.contains('=') || rest.starts_with('='))
        })?;
        let (given_as, entry) = self.entry(declaration)?;
        let name = pattern.split('=').next().unwrap_or(pattern);
        Some(ignored(&format!("{name} in {given_as}"), advice, entry))
    }

    /// Returns the warnings about the settings that have been read so far.
    pub fn warnings(&self) -> Diagnostics {
        // Sort the warnings, because their order depends on how the threads ran.
        let mut all: Vec<_> = self.warnings.borrow().iter().cloned().collect();
        all.sort_by(|a, b| a.message.cmp(&b.message));
        all.into_iter().collect()
    }
}

/// Builds the warning for a retired key, value or flag.
pub(super) fn ignored(what: &str, advice: &str, entry: &Entry) -> Diagnostic {
    let warning = Diagnostic::warning(format!("{what} is ignored: {advice}"));
    Diagnostic { brief: true, ..warning.rule(rule::RETIRED_SETTING).at(entry.place.clone()) }
}

fn is_off(value: &str) -> bool {
    ["false", "no", "off", "0", "none"].iter().any(|off| value.trim().eq_ignore_ascii_case(off))
}

fn typo_warning(key: &str, entry: &Entry, declared: &[&str]) -> Option<Diagnostic> {
    let meant = nearest(key, declared.iter().copied())?;
    let unknown = Diagnostic::warning(format!("{key} is not a known setting"));
    Some(
        unknown
            .rule(rule::UNKNOWN_SETTING)
            .at(entry.place.clone())
            .hint(format!("did you mean `{meant}`?")),
    )
}
