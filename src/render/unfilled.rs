//! Warns about placeholders in a plain file, which is not a template and so is never filled in.
//! `FileRenderer` runs this check on plain YAML files and patches.

use crate::catalog::CatalogFile;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::format::env::leading_key;
use crate::settings::{NodeContext, Provenance};

/// Warns only about placeholders whose key is set, because third-party YAML is full of placeholders
/// for other programs.
pub fn find(file: &CatalogFile, context: &NodeContext) -> Result<Diagnostics> {
    let source = file.source()?;
    let (text, mut found) = (source.text(), Diagnostics::default());
    let forms =
        [("${", ["}", ":-"], "envsubst"), ("{{", ["}}", "|"], "tera"), ("$", ["", ""], "envsubst")];
    for (open, closers, syntax) in forms {
        for (start, _) in text.match_indices(open) {
            let inside = text[start + open.len()..].trim_start_matches(' ');
            let key = leading_key(inside);
            let rest = inside[key.len()..].trim_start_matches(' ');
            let Some(closer) = closers.iter().find(|closer| rest.starts_with(**closer)) else {
                continue;
            };
            if key.is_empty() || matches!(context.setting(key).provenance, Provenance::Unset) {
                continue;
            }
            // A bare `$KEY` is just as likely to be a variable in a container's script.
            let is_variable =
                || text.contains(&format!("name: {key}")) || text.contains(&format!("{key}="));
            if open == "$" && (!file.is_loose() || !context.settings.is_given(key) || is_variable())
            {
                continue;
            }
            let how = match file.is_loose() {
                true => format!("pass `--syntax {syntax}`, or end the file's name in `.{syntax}`"),
                false => format!("end the file's name in `.{syntax}`"),
            };
            found.push(
                Diagnostic::warning(format!("the placeholder for {key} is not filled in, because this file is not a template"))
                    .rule(rule::UNFILLED_PLACEHOLDER)
                    .at(source.place(start..text.len() - rest.len() + closer.len()))
                    .hint(format!("to fill in the placeholder, {how}")),
            );
        }
    }
    Ok(found)
}
