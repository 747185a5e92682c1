//! Splits Tera source into text, holes and tags for the compiler. Comments, `raw` blocks and `-`
//! whitespace trimming are resolved here.

use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::sys::bytes::ByteSet;

pub enum Segment {
    Text(Range<usize>),
    Hole(Delimited),
    Tag(Delimited),
}

/// The position of a `{{ }}`, `{% %}` or `{# #}` in the source.
pub struct Delimited {
    pub outer: Range<usize>,
    /// The span without the delimiters and their dashes.
    pub inner: Range<usize>,
    trims_before: bool,
    trims_after: bool,
}

pub fn segments(source: &Arc<Source>, start: usize) -> Result<Vec<Segment>> {
    let text = source.text();
    let mut segments = Vec::with_capacity((text.len() - start).min(1 << 16) / 32);
    let (mut position, mut trims_start, mut follows_raw) = (start, false, false);
    while let Some(open) = next_opening(text, position) {
        let found = delimited(text, open).ok_or_else(|| unclosed(source, open..open + 2))?;
        let is_tag = text[open..].starts_with("{%");
        // If there is no text in between, a `-` also trims inside a `raw` block and past a comment.
        let is_adjacent = position == open;
        if let (true, true, Some(Segment::Text(span))) =
            (is_adjacent && follows_raw, found.trims_before, segments.last_mut())
        {
            span.end = span.start + text[span.clone()].trim_end().len();
        }
        segments.extend(trimmed(text, position..open, trims_start, found.trims_before));
        trims_start &= is_adjacent;
        follows_raw = false;
        if is_tag && text[found.inner.clone()].trim() == "raw" {
            let end = end_of_raw(text, found.outer.end);
            let end = end.ok_or_else(|| unclosed(source, found.outer.clone()))?;
            let body = found.outer.end..end.outer.start;
            let body = trimmed(text, body, trims_start || found.trims_after, end.trims_before);
            follows_raw = body.is_some();
            segments.extend(body);
            (position, trims_start) = (end.outer.end, end.trims_after);
            continue;
        }
        trims_start = found.trims_after || (trims_start && text[open..].starts_with("{#"));
        position = found.outer.end;
        if is_tag {
            segments.push(Segment::Tag(found));
        } else if text[open..].starts_with("{{") {
            segments.push(Segment::Hole(found));
        }
    }
    segments.extend(trimmed(text, position..text.len(), trims_start, false));
    Ok(segments)
}

fn next_opening(text: &str, from: usize) -> Option<usize> {
    let mut braces = memchr::memchr_iter(b'{', &text.as_bytes()[from..]).map(|at| from + at);
    braces.find(|brace| matches!(text.as_bytes().get(brace + 1), Some(b'{' | b'%' | b'#')))
}

fn delimited(text: &str, open: usize) -> Option<Delimited> {
    let bytes = text.as_bytes();
    let trims_before = bytes.get(open + 2) == Some(&b'-');
    let start = open + 2 + usize::from(trims_before);
    let close = match bytes[open + 1] {
        b'#' => start + text[start..].find("#}")?,
        b'%' => outside_strings(bytes, start, b"%}")?,
        _ => outside_strings(bytes, start, b"}}")?,
    };
    let trims_after = close > start && bytes[close - 1] == b'-';
    let inner = start..close - usize::from(trims_after);
    Some(Delimited { outer: open..close + 2, inner, trims_before, trims_after })
}

fn outside_strings(bytes: &[u8], mut position: usize, wanted: &[u8; 2]) -> Option<usize> {
    static QUOTES_AND_CLOSERS: ByteSet = ByteSet::of(b"\"'`%}");
    loop {
        position += QUOTES_AND_CLOSERS.find(bytes.get(position..)?)?;
        position = match bytes.get(position..)? {
            [first, second, ..] if [*first, *second] == *wanted => return Some(position),
            [b'"' | b'\'' | b'`', ..] => end_of_string(bytes, position)?,
            _ => position + 1,
        };
    }
}

/// The offset after the string literal that starts at `open`.
pub fn end_of_string(bytes: &[u8], open: usize) -> Option<usize> {
    let mut position = open + 1;
    while *bytes.get(position)? != bytes[open] {
        position += if bytes[position] == b'\\' { 2 } else { 1 };
    }
    Some(position + 1)
}

fn end_of_raw(text: &str, from: usize) -> Option<Delimited> {
    let openings = text[from..].match_indices("{%").map(|(offset, _)| from + offset);
    openings
        .filter(|open| text[open + 2..].trim_start_matches('-').trim_start().starts_with("endraw"))
        .find_map(|open| {
            delimited(text, open).filter(|tag| text[tag.inner.clone()].trim() == "endraw")
        })
}

fn trimmed(text: &str, mut span: Range<usize>, at_start: bool, at_end: bool) -> Option<Segment> {
    if at_start {
        span.start = span.end - text[span.clone()].trim_start().len();
    }
    if at_end {
        span.end = span.start + text[span.clone()].trim_end().len();
    }
    (!span.is_empty()).then_some(Segment::Text(span))
}

fn unclosed(source: &Arc<Source>, span: Range<usize>) -> Diagnostic {
    Diagnostic::error(format!("this `{}` is never closed", &source.text()[span.clone()]))
        .at(source.place(span))
        .hint("close it and any quote inside it; put literal text between `{% raw %}` and `{% endraw %}`")
}
