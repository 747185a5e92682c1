//! Escapes and shortens text from users, so that messages can show it safely.

/// Formats a user's text for a message: in backticks, on one line, and cut to 80 characters.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    match text.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("`{}...`", printable(&text[..cut])),
        None => format!("`{}`", printable(text)),
    }
}

/// Escapes control characters and bidirectional overrides, which could manipulate a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_text {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
