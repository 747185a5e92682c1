//! Preprocesses text for libyaml. This works around two inputs on which libyaml panics, and
//! rewrites the parts of JSON that are not valid YAML 1.1.

use std::borrow::Cow;

/// The text to pass to libyaml, with a mapping back to offsets in the original.
pub struct Prepared<'a> {
    pub text: Cow<'a, str>,
    original_length: usize,
    /// For each replacement, the offset just after it in `text` and in the original.
    shifts: Vec<(usize, usize)>,
}

impl<'a> Prepared<'a> {
    pub fn new(original: &'a str) -> Self {
        let mut prepared =
            Self { text: original.into(), original_length: original.len(), shifts: Vec::new() };
        let has_odd_parts = || {
            original.contains("\\ud") || original.contains("\\uD") || original.contains(is_special)
        };
        let is_json = || serde_json::from_str::<serde::de::IgnoredAny>(original).is_ok();
        if original.trim_start().starts_with('{') && has_odd_parts() && is_json() {
            prepared.escape_json(original);
        }
        // Add a final newline, as kubectl does. libyaml panics on a block scalar that ends without
        // one.
        if !prepared.text.ends_with('\n') {
            prepared.text.to_mut().push('\n');
        }
        prepared
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        let before = &self.shifts[..self.shifts.partition_point(|(own, _)| *own <= offset)];
        let (own, original) = before.last().copied().unwrap_or_default();
        (offset - own + original).min(self.original_length)
    }

    /// Rewrites special characters and surrogate pairs as YAML's `\U` escapes.
    fn escape_json(&mut self, json: &str) {
        let (mut out, mut rest) = (String::new(), json);
        while let Some(first) = rest.chars().next() {
            let (to_escape, length) = match surrogate_pair(rest) {
                Some(character) => (Some(character), 12),
                None if first == '\\' => (None, 2),
                None => (is_special(first).then_some(first), first.len_utf8()),
            };
            let (taken, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
            match to_escape {
                Some(character) => {
                    out.push_str(&format!("\\U{:08X}", u32::from(character)));
                    self.shifts.push((out.len(), json.len() - after.len()));
                }
                None => out.push_str(taken),
            }
            rest = after;
        }
        self.text = out.into();
    }

    /// libyaml panics on a tag that is directly followed by a comma, as in `[!a, b]`. This returns
    /// a copy of the text for a trial parse, with `@` in place of each `!` that might start such a
    /// tag. An `@` is an error only at the start of a token, so only a real tag fails the trial.
    /// Returns `None` if there is no such `!`.
    pub fn with_risky_tags_defused(&self) -> Option<String> {
        let mut defused: Option<String> = None;
        let mut word_end = 0;
        for (start, _) in self.text.match_indices('!') {
            if start < word_end {
                continue;
            }
            let word = self.text[start..].split([' ', '\t', '\n']).next().unwrap_or_default();
            if let Some((risky, _)) = word.rsplit_once(',') {
                let text = defused.get_or_insert_with(|| self.text.to_string());
                text.replace_range(start..start + risky.len(), &risky.replace('!', "@"));
            }
            word_end = start + word.len();
        }
        defused
    }
}

/// True for characters that a JSON string may contain, but that YAML treats as line breaks or as
/// unprintable.
fn is_special(character: char) -> bool {
    matches!(
        character,
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
    )
}

fn surrogate_pair(json: &str) -> Option<char> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let character = char::decode_utf16([unit(0)?, unit(6)?]).next()?.ok()?;
    (character.len_utf16() == 2).then_some(character)
}
