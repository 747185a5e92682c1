//! Joins an expansion into YAML text with a marker token in each hole, so that it can be parsed
//! before any value is inserted. It also maps positions in that text back to the template.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;

use super::dollars::{self, Dollars};
use super::errors::output_too_large;
use super::expansion::{Expansion, Piece};
use super::program::MAX_OUTPUT;
use super::{SiteKind, text_of};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::format::yaml::{Raw, parse};
use crate::model::Origin;
use crate::sys::bytes;

/// The prefix of a hole's token, which continues with the piece's index and `_`. The token needs no
/// quoting in any YAML context. After a backslash it is an invalid escape, so it cannot silently
/// turn into other text.
const TOKEN: &str = "KUBEKILN_HOLE_";
static TOKENS: LazyLock<Finder> = LazyLock::new(|| Finder::new(TOKEN));

/// The YAML text of an [`Expansion`], with a token in place of each value.
pub struct Tokenized<'a> {
    text: String,
    pieces: &'a [Piece<'a>],
    /// Sorted by their position in `text`.
    stretches: Vec<Stretch>,
    /// The index of the stretch that was last looked up. The next lookup is likely to match it too.
    recent: Cell<usize>,
    has_holes: bool,
    /// The total size in bytes of the scalars that have been filled so far.
    filled: Cell<usize>,
}

/// A part of the text that is either one token or a contiguous part of one source file.
struct Stretch {
    start: usize,
    source_start: usize,
    piece: usize,
}

impl<'a> Tokenized<'a> {
    /// Returns `None` if the template produced no output.
    pub fn new(expansion: &'a Expansion<'a>) -> Result<Option<Self>> {
        let pieces = &expansion.pieces;
        let has_holes = pieces.iter().any(|piece| piece.site.kind == SiteKind::Hole);
        let mut text = String::with_capacity(pieces.iter().map(|it| it.site.span.len() + 8).sum());
        let mut stretches = Vec::with_capacity(pieces.len());
        for (index, piece) in pieces.iter().enumerate() {
            let mut mark = |start, source_start| {
                stretches.push(Stretch { start, source_start, piece: index });
            };
            let start = text.len();
            if piece.site.kind == SiteKind::Hole {
                mark(start, piece.site.span.start);
                text.extend([TOKEN, itoa::Buffer::new().format(index), "_"]);
                continue;
            }
            piece.site.write_text(&mut text, mark);
            if has_holes && TOKENS.find(&text.as_bytes()[start..]).is_some() {
                return Diagnostic::error(format!("a template may not contain `{TOKEN}`"))
                    .at(piece.site.place())
                    .hint("that word is reserved by kubekiln; choose another")
                    .into();
            }
        }
        let (recent, filled) = Default::default();
        Ok((!stretches.is_empty()).then_some(Self {
            text,
            pieces,
            stretches,
            recent,
            has_holes,
            filled,
        }))
    }

    pub fn documents(&self) -> Result<Vec<Raw<'_>>> {
        parse(&self.text).map_err(|error| {
            let place = self.place(&(error.offset..error.offset));
            error.at(place).into()
        })
    }

    pub fn place(&self, span: &Range<usize>) -> Place {
        self.origin(span).place
    }

    /// The origin of a span of the text: its place in the template, and the inputs that caused it
    /// to be output.
    pub(super) fn origin(&self, span: &Range<usize>) -> Origin {
        let first = self.stretch_at(span.start);
        let Piece { site, reads, .. } = &self.pieces[first.piece];
        let start = match site.kind {
            SiteKind::Hole => site.span.start,
            _ => first.source_start + span.start.saturating_sub(first.start),
        };
        let last = self.stretch_at(span.end.saturating_sub(1).max(span.start));
        let last_site = self.pieces[last.piece].site;
        let end = match last_site.kind {
            _ if !Arc::ptr_eq(&last_site.source, &site.source) => site.span.end,
            SiteKind::Hole => last_site.span.end,
            _ => last.source_start + span.end.saturating_sub(last.start),
        };
        Origin { reads: reads.clone(), ..site.source.place(start..end).into() }
    }

    fn stretch_at(&self, offset: usize) -> &Stretch {
        let is_before = |stretch: &Stretch| stretch.start <= offset;
        let is_recent = match &self.stretches[self.recent.get()..] {
            [own, next, ..] => is_before(own) && !is_before(next),
            _ => false,
        };
        if !is_recent {
            self.recent.set(self.stretches.partition_point(is_before).saturating_sub(1));
        }
        &self.stretches[self.recent.get()]
    }

    /// Fills the holes of a scalar in one pass, so that a value is never searched for tokens.
    pub(super) fn fill(&self, scalar: &str) -> Filled<'a> {
        self.fill_for(scalar, Dollars::Kept)
    }

    pub(super) fn fill_for(&self, scalar: &str, dollars: Dollars) -> Filled<'a> {
        let text = String::with_capacity(scalar.len());
        let mut filled = Filled { text, holes: Vec::new(), is_one_hole: false };
        let mut rest = scalar;
        while let Some((before, hole, after)) = self.next_hole(rest) {
            filled.is_one_hole = filled.holes.is_empty() && before.is_empty() && after.is_empty();
            filled.text.push_str(before);
            let value = text_of(&hole.value);
            match dollars == Dollars::Expanded && hole.site.needs_escaping() {
                true => filled.text.push_str(&dollars::escaped(&value, !after.is_empty())),
                false => filled.text.push_str(&value),
            }
            filled.holes.push(hole);
            rest = after;
        }
        filled.text.push_str(rest);
        filled
    }

    /// Adds a filled scalar to the output size and checks the limit. The check during the run is
    /// not enough, because a YAML alias can repeat a hole.
    pub(super) fn count(&self, filled: &Filled, origin: &Origin) -> Result<()> {
        self.filled.update(|sum| sum + filled.text.len());
        if self.filled.get() > MAX_OUTPUT {
            output_too_large().at(origin.place.clone()).into()
        } else {
            Ok(())
        }
    }

    pub(super) fn has_hole(&self, scalar: &str) -> bool {
        self.has_holes && scalar.len() > TOKEN.len() && self.next_hole(scalar).is_some()
    }

    fn next_hole<'t>(&self, text: &'t str) -> Option<(&'t str, &'a Piece<'a>, &'t str)> {
        let (before, rest) = self
            .has_holes
            .then(|| TOKENS.find(text.as_bytes()))?
            .map(|at| (&text[..at], &text[at + TOKEN.len()..]))?;
        let (number, after) = bytes::cut(rest, b'_')?;
        Some((before, self.pieces.get(number.parse::<usize>().ok()?)?, after))
    }

    /// The text at a path of keys, with its holes filled.
    pub fn text_at(&self, document: &Raw, path: &[&str]) -> Option<String> {
        let scalar = path.iter().try_fold(document, |raw, key| raw.get(key))?.scalar()?;
        Some(self.fill(scalar).text)
    }
}

/// A scalar whose tokens have been replaced with values.
pub(super) struct Filled<'a> {
    pub text: String,
    pub holes: Vec<&'a Piece<'a>>,
    /// True if the scalar consists of a single hole and no other text.
    pub is_one_hole: bool,
}
