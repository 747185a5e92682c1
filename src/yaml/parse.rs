//! Text to a tree of untyped scalars, with aliases expanded.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use libyaml_safer::{EventData as Event, Mark, Parser, ScalarStyle};

use super::quirks::Prepared;
use crate::diagnostic::{Diagnostic, Place, Source};

const MAX_DEPTH: usize = 128;
/// The bytes of memory that aliases may add to one file.
const MAX_ALIAS_WEIGHT: usize = 32 << 20;
const MAX_ANCHOR_WEIGHT: usize = 256 << 20;

#[derive(Clone, Debug)]
pub struct Raw {
    pub value: RawValue,
    /// Byte offsets. A collection's span only marks its start.
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum RawValue {
    /// Unquoted, so its spelling decides its type.
    Plain(String),
    /// Quoted, a block or tagged as a string.
    Text(String),
    List(Vec<Raw>),
    /// Pairs as written: keys may repeat, and `<<` is not merged yet.
    Map(Vec<(Raw, Raw)>),
}

impl Raw {
    pub fn scalar(&self) -> Option<&str> {
        match &self.value {
            RawValue::Plain(text) | RawValue::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether nothing at all was written, as in an empty document or after `key:`.
    pub fn is_blank(&self) -> bool {
        matches!(&self.value, RawValue::Plain(text) if text.is_empty())
    }

    pub fn items(&self) -> &[Raw] {
        match &self.value {
            RawValue::List(items) => items,
            _ => &[],
        }
    }

    pub fn pairs(&self) -> &[(Raw, Raw)] {
        match &self.value {
            RawValue::Map(pairs) => pairs,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Raw> {
        self.pairs().iter().find(|(name, _)| name.scalar() == Some(key)).map(|(_, value)| value)
    }

    /// The memory that the tree takes, and its depth.
    fn measure(&self) -> (usize, usize) {
        let own = (size_of::<Self>() + self.scalar().map_or(0, str::len), 1);
        let children = self.pairs().iter().flat_map(|(key, value)| [key, value]);
        children
            .chain(self.items())
            .map(Raw::measure)
            .fold(own, |(weight, depth), child| (weight + child.0, depth.max(child.1 + 1)))
    }
}

#[derive(Debug)]
pub struct SyntaxError {
    pub cause: String,
    pub offset: usize,
}

impl SyntaxError {
    pub fn at(self, place: Place) -> Diagnostic {
        Diagnostic::error(format!("invalid YAML: {}", self.cause))
            .at(place)
            .hint("check the indentation and the quotes here and on the lines above")
    }

    pub fn in_source(self, source: &Arc<Source>) -> Diagnostic {
        let place = source.place(self.offset..self.offset);
        self.at(place)
    }
}

/// The documents of a stream, less the empty ones.
pub fn parse(text: &str) -> Result<Vec<Raw>, SyntaxError> {
    let prepared = Prepared::new(text);
    // The parser refuses these too, but does not say where they are.
    let is_forbidden = |character: char| {
        character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\u{85}')
    };
    let is_plain =
        text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~' | b'\n'));
    if let Some(offset) = (!is_plain).then(|| prepared.text.find(is_forbidden)).flatten() {
        let cause = "it holds a NUL or another control character".into();
        return Err(SyntaxError { cause, offset: prepared.original_offset(offset) });
    }
    if let Some(defused) = prepared.with_risky_tags_defused() {
        load(&defused, &prepared)?;
    }
    load(&prepared.text, &prepared)
}

fn load(text: &str, prepared: &Prepared) -> Result<Vec<Raw>, SyntaxError> {
    let mut loader = Loader {
        parser: Parser::new(),
        prepared,
        anchors: HashMap::new(),
        alias_weight: 0,
        anchor_weight: 0,
    };
    loader.parser.set_input(text.as_bytes());
    let mut documents = Vec::new();
    loop {
        match loader.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (
                Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. },
                _,
            ) => {}
            (event, span) => {
                let document = loader.node(event, span, 0)?;
                if !document.is_blank() {
                    documents.push(document);
                }
            }
        }
    }
}

struct Loader<'a> {
    parser: Parser<&'a [u8]>,
    prepared: &'a Prepared<'a>,
    anchors: HashMap<String, Raw>,
    alias_weight: usize,
    anchor_weight: usize,
}

impl Loader<'_> {
    fn next(&mut self) -> Result<(Event, Range<usize>), SyntaxError> {
        let offset = |mark: Mark| self.prepared.original_offset(mark.index as usize);
        let mut event = self.parser.parse().map_err(|error| {
            // An open quote or bracket is noticed only far from where it is to be mended.
            let is_unclosed = error.problem().contains("end of stream")
                || error.problem().contains("could not find");
            let mark = error.context_mark().filter(|_| is_unclosed).or(error.problem_mark());
            let cause =
                [error.context(), Some(error.problem())].into_iter().flatten().collect::<Vec<_>>();
            SyntaxError { cause: cause.join(", "), offset: mark.map_or(0, offset) }
        })?;
        // A block scalar that has swallowed the line break which was added at the end.
        if let Event::Scalar { value, style: ScalarStyle::Literal | ScalarStyle::Folded, .. } =
            &mut event.data
            && event.end_mark.index as usize > self.prepared.original_length
            && value.ends_with('\n')
        {
            value.pop();
        }
        Ok((event.data, offset(event.start_mark)..offset(event.end_mark)))
    }

    fn node(&mut self, event: Event, span: Range<usize>, depth: usize) -> Result<Raw, SyntaxError> {
        let refuse = |cause: &str| SyntaxError { cause: cause.to_owned(), offset: span.start };
        if depth > MAX_DEPTH {
            return Err(refuse(&format!("it nests more than {MAX_DEPTH} levels deep")));
        }
        let (value, anchor) = match event {
            Event::Scalar { value, style, anchor, tag, .. } => {
                (scalar(value, style, tag.as_deref()).map_err(refuse)?, anchor)
            }
            Event::SequenceStart { anchor, .. } => (RawValue::List(self.children(depth)?), anchor),
            Event::MappingStart { anchor, .. } => {
                let mut children = self.children(depth)?.into_iter();
                let mut pairs = Vec::with_capacity(children.len() / 2);
                while let (Some(key), Some(value)) = (children.next(), children.next()) {
                    pairs.push((key, value));
                }
                (RawValue::Map(pairs), anchor)
            }
            Event::Alias { anchor } => {
                let target = self
                    .anchors
                    .get(&anchor)
                    .ok_or_else(|| refuse("this alias has no anchor before it"))?;
                let (weight, height) = target.measure();
                self.alias_weight += weight;
                if self.alias_weight > MAX_ALIAS_WEIGHT || depth + height > MAX_DEPTH {
                    return Err(refuse("its aliases expand too far"));
                }
                return Ok(target.clone());
            }
            _ => return Err(refuse("it ends too early")),
        };
        let raw = Raw { value, span };
        if let Some(anchor) = anchor {
            // Anchors inside each other copy the same text again and again.
            self.anchor_weight += raw.measure().0;
            if self.anchor_weight > MAX_ANCHOR_WEIGHT {
                return Err(SyntaxError {
                    cause: "its anchors hold too much".into(),
                    offset: raw.span.start,
                });
            }
            self.anchors.insert(anchor, raw.clone());
        }
        Ok(raw)
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Raw>, SyntaxError> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => return Ok(children),
                (event, span) => children.push(self.node(event, span, depth + 1)?),
            }
        }
    }
}

fn scalar(text: String, style: ScalarStyle, tag: Option<&str>) -> Result<RawValue, &'static str> {
    match tag.and_then(|tag| tag.strip_prefix("tag:yaml.org,2002:")) {
        Some("int" | "float" | "bool" | "null" | "merge") => Ok(RawValue::Plain(text)),
        Some("binary") => Err("!!binary is not supported; write the value as a string"),
        _ if style == ScalarStyle::Plain && tag.is_none() => Ok(RawValue::Plain(text)),
        _ => Ok(RawValue::Text(text)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_are_byte_offsets_after_wide_characters() {
        let text = "# größe\nä: [ü, 'ö', x]\nlast: é y\n";
        let documents = parse(text).unwrap();
        let spanned = |raw: &Raw| &text[raw.span.clone()];
        let items: Vec<_> = documents[0].get("ä").unwrap().items().iter().map(spanned).collect();
        assert_eq!(items, ["ü", "'ö'", "x"]);
        assert_eq!(spanned(documents[0].get("last").unwrap()), "é y");
    }

    #[test]
    fn spans_fit_the_original_of_json_that_had_to_be_respelt() {
        let text = "{\"a\": \"\u{7f}\\ud83d\\ude00\u{2028}\", \"b\": 12}";
        let document = parse(text).unwrap().remove(0);
        assert_eq!(document.get("a").unwrap().scalar(), Some("\u{7f}😀\u{2028}"));
        assert_eq!(&text[document.get("b").unwrap().span.clone()], "12");
    }

    #[test]
    fn a_block_scalar_may_end_the_text() {
        for (text, value) in
            [("|\n a", "a"), ("|\n a\n", "a\n"), (">+\n a", "a"), ("\"a\\n\"", "a\n"), ("|", "")]
        {
            assert_eq!(parse(text).unwrap()[0].scalar(), Some(value), "{text:?}");
        }
    }

    #[test]
    fn a_tag_before_a_comma_is_an_error_and_a_lookalike_is_not() {
        assert_eq!(parse("[!a, b]").unwrap_err().offset, 1);
        assert_eq!(parse("a !b,c").unwrap()[0].scalar(), Some("a !b,c"));
    }

    #[test]
    fn no_text_makes_the_parser_panic() {
        use proptest::prelude::*;
        use proptest::test_runner::{Config, RngSeed, TestRunner};
        let pieces = "a|: |\n| |>|-|+|[|]|{|}|,|\"|'|\\|#|&a|*a|!|!!|<|%|?|---|\t|\r|é|\u{85}|\u{2028}|1|%TAG |\\ud83d";
        let piece = proptest::sample::select(pieces.split('|').chain(["|"]).collect::<Vec<_>>());
        let config = Config {
            cases: 30_000,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..Config::default()
        };
        let outcome =
            TestRunner::new(config).run(&proptest::collection::vec(piece, 0..10), |pieces| {
                let text = pieces.concat();
                prop_assert!(parse(&text).err().is_none_or(|error| error.offset <= text.len()));
                Ok(())
            });
        outcome.unwrap();
    }

    #[test]
    fn an_alias_bomb_is_refused() {
        let mut text = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
        for level in 1..20 {
            let aliases = vec![format!("*a{}", level - 1); 8].join(", ");
            text += &format!("a{level}: &a{level} [{aliases}]\n");
        }
        assert_eq!(parse(&text).unwrap_err().cause, "its aliases expand too far");
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(parse(&"- ".repeat(100_000)).unwrap_err().cause.contains("levels deep"));
    }
}
