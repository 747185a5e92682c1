//! Rejects headers that are almost right, when a catalog folder's file or a loose file is read.
//! Such a header would otherwise be treated as an ordinary comment. A file that should be private
//! or turned off would then be written, and be world-readable.

use std::ops::Range;
use std::sync::Arc;

use super::header::{FIELDS, FIRST_LINE};
use super::{Group, Header, Part};
use crate::diagnostic::{Diagnostic, Result, Source, nearest};
use crate::format::env::leading_key;

const COMMENT_SIGNS: [char; 6] = ['#', '/', ';', '{', '-', '*'];

/// Fails if the file has a malformed header, or a header field that has no effect in this kind of
/// file. `part` is the kind of file, or `None` for a loose template.
pub(super) fn refuse(source: &Arc<Source>, header: &Header, part: Option<&Part>) -> Result<()> {
    if let Some((span, message)) = misread_line(source.text(), &header.span) {
        let hint = format!(
            "write one header at the top of the file: `{FIRST_LINE}` alone on a line, directly followed by lines such as `#   when: false`, each starting with `#` and at least two spaces"
        );
        return Diagnostic::error(message).at(source.place(span)).hint(hint).into();
    }
    let is_addon_patch = matches!(part, Some(Part::Patch(id)) if id.group.addon().is_some());
    if let Some(target) = header.target.as_ref().filter(|_| !is_addon_patch) {
        return Diagnostic::error("only a patch in an addon can have a `target`")
            .at(target.place.clone())
            .hint("remove it, or name the file addons/ADDON/NAME.patch.yaml")
            .into();
    }
    let (noun, has_effect): (_, fn(&str) -> bool) = match part {
        Some(Part::Template(id)) => match id.group {
            Group::Addon(_) => {
                ("an addon's manifest", |it| !matches!(it, "path" | "unit_when" | "for_each"))
            }
            Group::File => ("a file that is not a static pod", |it| it != "unit_when"),
            Group::Pod => ("a static pod", |it| it != "for_each"),
            Group::Loose => return Ok(()),
        },
        Some(Part::Patch(_)) => {
            ("a patch", |it| matches!(it, "when" | "summary" | "secret" | "target"))
        }
        Some(_) => ("a file that is neither a template nor a patch", |it| it == "summary"),
        None => return Ok(()),
    };
    match header.given.iter().find(|(field, _)| !has_effect(field)) {
        Some((field, place)) => {
            Diagnostic::error(format!("`{field}` has no effect in the header of {noun}"))
                .at(place.clone())
                .hint("remove it, or move it to the template that it is meant for")
                .into()
        }
        None => Ok(()),
    }
}

/// Finds the first line outside `header` that looks like part of a header. Returns the line's span
/// and an error message.
fn misread_line(text: &str, header: &Range<usize>) -> Option<(Range<usize>, &'static str)> {
    let (mut start, mut is_at_top) = (0, true);
    for line in text.split_inclusive('\n') {
        let span = start..start + line.trim_end().len();
        start += line.len();
        if header.contains(&span.start) || !(is_at_top || line.starts_with('#')) {
            continue;
        }
        let is_comment = line.trim_start().starts_with(COMMENT_SIGNS) || line.trim().is_empty();
        if opens_header(uncommented(line), &text[start..], is_comment) {
            let is_second = !header.is_empty();
            return Some((
                span,
                if is_second {
                    "this header is the second one in the file"
                } else {
                    "this header is malformed"
                },
            ));
        }
        is_at_top &= is_comment && !line.trim_start().starts_with("- ");
        if is_at_top
            && !header.is_empty()
            && span.start >= header.end
            && is_field(uncommented(line))
        {
            return Some((span, "this header field is cut off from its header"));
        }
    }
    None
}

/// Whether `line` looks like an attempt at the `# kubekiln:` line. `following` is the rest of the
/// file.
fn opens_header(line: &str, following: &str, is_comment: bool) -> bool {
    let word = leading_key(line);
    if !(7..=9).contains(&word.len()) || nearest(word, ["kubekiln"]).is_none() {
        return false;
    }
    let rest = line[word.len()..].trim();
    let after_colon = rest.trim_start_matches([':', '=']).trim_start();
    let next_line = following.lines().find(|line| !uncommented(line).is_empty());
    let is_below = |line: &&str| line.starts_with(COMMENT_SIGNS) || line.starts_with([' ', '\t']);
    let next_line = next_line.filter(is_below).map(uncommented);
    let is_bare = after_colon.is_empty() || after_colon.starts_with('#');
    (is_comment && rest.starts_with(':') && is_bare)
        || is_field(after_colon.trim_start_matches(['{', ' ', '"']))
        || ((is_bare || rest.starts_with(':')) && next_line.is_some_and(is_field))
}

fn uncommented(line: &str) -> &str {
    line.trim_start_matches(|it: char| it.is_whitespace() || COMMENT_SIGNS.contains(&it)).trim_end()
}

fn is_field(line: &str) -> bool {
    let name = leading_key(line);
    line[name.len()..].trim_start_matches([' ', '"']).starts_with([':', '='])
        && name != "Summary"
        && FIELDS.iter().any(|field| field.eq_ignore_ascii_case(name))
}
