//! Defines the result of running a template: pieces of text and values that have not been joined
//! yet. YAML is joined by `Tokenized`, and other formats by `Expansion::text`.

use serde_json::Value as Json;

use super::escape::Escaper;
use super::{Site, SiteKind, TextFormat};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::Reads;

/// The text and values that a template produced, in output order.
pub struct Expansion<'a> {
    pub(super) pieces: Vec<Piece<'a>>,
    /// The secret settings whose values were read.
    pub secrets: Reads,
}

/// One visit to a site during a run.
pub(super) struct Piece<'a> {
    pub site: &'a Site,
    /// The value of a hole. It is null for text and tags.
    pub value: Json,
    pub reads: Reads,
    pub secret: bool,
}

impl Expansion<'_> {
    pub fn reads(&self) -> Reads {
        self.pieces.iter().flat_map(|piece| piece.reads.iter().cloned()).collect()
    }

    /// Joins the pieces of a file that is not YAML.
    pub fn text(&self, format: TextFormat) -> Result<String> {
        let mut out = String::new();
        let mut escaper = Escaper::new(format);
        for piece in &self.pieces {
            if piece.site.kind == SiteKind::Hole {
                let escaped = escaper.escape(&out, &piece.value).map_err(|cause| {
                    Diagnostic::error(format!("this value cannot be written here: {cause}"))
                        .at(piece.site.place())
                        .hint("change the value, or put it where the format can escape it")
                })?;
                out.push_str(&escaped);
            } else {
                piece.site.write_text(&mut out, |_, _| {});
            }
        }
        Ok(out)
    }
}

impl Site {
    /// Appends the site's text to `out`, indented for any enclosing includes. Calls `mark` for each
    /// contiguous stretch, with its offset in `out` and its offset in the source.
    pub fn write_text(&self, out: &mut String, mut mark: impl FnMut(usize, usize)) {
        let SiteKind::Text(indent) = self.kind else { return };
        let mut offset = self.span.start;
        let text = &self.source.text()[self.span.clone()];
        if indent == 0 && !text.is_empty() {
            mark(out.len(), offset);
            return out.push_str(text);
        }
        for stretch in text.split_inclusive('\n') {
            let is_empty_line = stretch.starts_with(['\r', '\n']);
            if out.ends_with('\n') && !is_empty_line {
                out.extend(std::iter::repeat_n(' ', indent));
            }
            mark(out.len(), offset);
            out.push_str(stretch);
            offset += stretch.len();
        }
    }
}

/// Formats a value in kube-env syntax: a list as `a,b`, and a map as `a=1,b=2`.
pub fn text_of(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(","),
        Json::Object(entries) => {
            let pairs = entries.iter().map(|(key, value)| format!("{key}={}", text_of(value)));
            pairs.collect::<Vec<_>>().join(",")
        }
        Json::Bool(_) | Json::Number(_) => value.to_string(),
    }
}
