//! The full YAML parser, which builds [`Raw`] trees from the events of a Rust port of libyaml. It
//! handles all text that the quick reader declines, and limits size, depth and alias expansion.

use std::collections::HashMap;
use std::ops::Range;

use libyaml_safer::{EventData as Event, Mark, Parser, ScalarStyle};

use super::quirks::Prepared;
use super::raw::{Raw, RawValue, SyntaxError};

const MAX_DEPTH: usize = 128;
/// The most keys and values that one file may have. Each takes about 150 bytes of memory once it is
/// rendered.
pub const MAX_NODES: usize = 3_000_000;
/// The most bytes of memory that alias expansion may add to one file.
const MAX_ALIAS_WEIGHT: usize = 32 << 20;
/// The most bytes of memory that the stored copies of one file's anchored nodes may take.
const MAX_ANCHOR_WEIGHT: usize = 256 << 20;

pub fn documents(text: &str) -> Result<Vec<Raw<'static>>, SyntaxError> {
    let prepared = Prepared::new(text);
    // libyaml rejects control characters too, but does not report their position.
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

fn load(text: &str, prepared: &Prepared) -> Result<Vec<Raw<'static>>, SyntaxError> {
    let mut loader = Loader {
        parser: Parser::new(),
        prepared,
        anchors: HashMap::new(),
        nodes: 0,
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
    anchors: HashMap<String, Raw<'static>>,
    nodes: usize,
    alias_weight: usize,
    anchor_weight: usize,
}

impl Loader<'_> {
    fn next(&mut self) -> Result<(Event, Range<usize>), SyntaxError> {
        let offset = |mark: Mark| self.prepared.original_offset(mark.index as usize);
        let event = self.parser.parse().map_err(|error| {
            // libyaml notices an unclosed quote or bracket far from the mistake, so point at where
            // it was opened.
            let is_unclosed = error.problem().contains("end of stream")
                || error.problem().contains("could not find");
            let mark = error.context_mark().filter(|_| is_unclosed).or(error.problem_mark());
            let cause =
                [error.context(), Some(error.problem())].into_iter().flatten().collect::<Vec<_>>();
            SyntaxError { cause: cause.join(", "), offset: mark.map_or(0, offset) }
        })?;
        Ok((event.data, offset(event.start_mark)..offset(event.end_mark)))
    }

    fn node(
        &mut self,
        event: Event,
        span: Range<usize>,
        depth: usize,
    ) -> Result<Raw<'static>, SyntaxError> {
        let refuse = |cause: &str| SyntaxError { cause: cause.to_owned(), offset: span.start };
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(refuse(&format!(
                "it has more than {MAX_NODES} keys and values, which is too many for one file"
            )));
        }
        if depth > MAX_DEPTH {
            return Err(refuse(&format!("it nests more than {MAX_DEPTH} levels deep")));
        }
        // An anchor is defined where its node starts, so a nested anchor of the same name comes
        // later and wins.
        if let Event::Scalar { anchor: Some(anchor), .. }
        | Event::SequenceStart { anchor: Some(anchor), .. }
        | Event::MappingStart { anchor: Some(anchor), .. } = &event
        {
            self.anchors.remove(anchor);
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
            // Each level of nested anchors stores another copy of the same content.
            self.anchor_weight += raw.measure().0;
            if self.anchor_weight > MAX_ANCHOR_WEIGHT {
                return Err(SyntaxError {
                    cause: "its anchored values are too large".into(),
                    offset: raw.span.start,
                });
            }
            self.anchors.entry(anchor).or_insert_with(|| raw.clone());
        }
        Ok(raw)
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Raw<'static>>, SyntaxError> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => return Ok(children),
                (event, span) => children.push(self.node(event, span, depth + 1)?),
            }
        }
    }
}

fn scalar(
    text: String,
    style: ScalarStyle,
    tag: Option<&str>,
) -> Result<RawValue<'static>, &'static str> {
    match tag.and_then(|tag| tag.strip_prefix("tag:yaml.org,2002:")) {
        Some("int" | "float" | "bool" | "null" | "merge") => Ok(RawValue::Plain(text.into())),
        Some("binary") => Err("!!binary is not supported; write the value as a string"),
        _ if style == ScalarStyle::Plain && tag.is_none() => Ok(RawValue::Plain(text.into())),
        _ => Ok(RawValue::Text(text.into())),
    }
}
