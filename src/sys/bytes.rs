//! Searches short texts for ASCII bytes. On a word or two, a plain loop is quicker than `memchr`
//! and the standard library's searches, which take longer to set up than to run.

/// Like [`str::split_once`]. `separator` must be ASCII.
pub fn cut(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// Whether `text` equals `pattern`, in which each `*` stands for any text.
pub fn has_pattern(text: &str, pattern: &str) -> bool {
    // Most patterns in a list already differ in their first byte.
    if pattern.bytes().next().is_some_and(|it| it != b'*' && text.bytes().next() != Some(it)) {
        return false;
    }
    let Some((start, rest)) = cut(pattern, b'*') else { return text == pattern };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let find_all = |inner| {
        split(middle, b'*').try_fold(inner, |rest: &str, part| Some(rest.split_once(part)?.1))
    };
    inner.and_then(find_all).is_some()
}

/// Like [`str::split`]. `separator` must be ASCII.
pub fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let last = rest.take()?;
        let Some((part, after)) = cut(last, separator) else { return Some(last) };
        rest = Some(after);
        Some(part)
    })
}

/// The text after the last `separator`, or all of it if there is none. `separator` must be ASCII.
pub fn last_part(text: &str, separator: u8) -> &str {
    text.bytes().rposition(|byte| byte == separator).map_or(text, |at| &text[at + 1..])
}

/// A set of bytes that is built at compile time.
pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const fn of(members: &[u8]) -> Self {
        Self([false; 256]).and(members)
    }

    /// The ASCII letters and digits, and `others`.
    pub const fn alphanumeric_and(others: &[u8]) -> Self {
        Self::of(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789").and(others)
    }

    const fn and(mut self, mut members: &[u8]) -> Self {
        while let [first, rest @ ..] = members {
            self.0[*first as usize] = true;
            members = rest;
        }
        self
    }

    /// The offset of the first byte that is in the set.
    pub fn find(&self, bytes: &[u8]) -> Option<usize> {
        bytes.iter().position(|byte| self.0[usize::from(*byte)])
    }

    /// The length of the longest prefix whose bytes are all in the set.
    pub fn prefix_length(&self, bytes: &[u8]) -> usize {
        bytes.iter().position(|byte| !self.0[usize::from(*byte)]).unwrap_or(bytes.len())
    }
}

#[cfg(test)]
#[test]
fn splitting_agrees_with_the_standard_library() {
    for text in ["", "/", "a", "a/", "/a", "a//µ/b"] {
        assert_eq!(cut(text, b'/'), text.split_once('/'));
        assert!(split(text, b'/').eq(text.split('/')), "{text}");
        assert_eq!(Some(last_part(text, b'/')), text.rsplit('/').next());
    }
}

#[cfg(test)]
#[test]
fn a_pattern_may_have_several_wildcards() {
    for pattern in ["*", "a*", "*c", "a*b*c", "*b*", "a**c", "a-b-c"] {
        assert!(has_pattern("a-b-c", pattern), "{pattern}");
    }
    for pattern in ["", "a", "b*", "*b", "a*c*c", "*b*b*", "a-b*b-c"] {
        assert!(!has_pattern("a-b-c", pattern), "{pattern}");
    }
}
