//! Decodes bash's `$'...'` strings and their backslash escapes, for the shell parser.

use super::cursor::Cursor;

/// Decodes one string. The cursor must start just after the opening quote, and ends just after the
/// closing quote. An error is a phrase that completes "the value of KEY has ...".
pub fn unquote(cursor: &mut Cursor) -> Result<String, &'static str> {
    let mut bytes = Vec::new();
    loop {
        bytes.extend(cursor.take_while(|next| !matches!(next, '\'' | '\\')).bytes());
        match cursor.take() {
            Some('\\') => escape(cursor, &mut bytes)?,
            Some(_) => break,
            None => return Err("a quote that is never closed"),
        }
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or("escapes that produce a NUL or invalid UTF-8")
}

fn escape(cursor: &mut Cursor, bytes: &mut Vec<u8>) -> Result<(), &'static str> {
    // Like the shell, this keeps only the low byte of `\777`.
    if let Some(number) = digits(cursor, 8, 3) {
        bytes.push(number as u8);
        return Ok(());
    }
    let Some(letter) = cursor.take() else { return Ok(()) };
    let character = match letter {
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'e' | 'E' => Some('\x1b'),
        'f' => Some('\x0c'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'v' => Some('\x0b'),
        '\\' | '\'' | '"' | '?' => Some(letter),
        'x' if cursor.peek() == Some('{') => return Err("a `\\x{`, which shells read differently"),
        'x' if let Some(number) = digits(cursor, 16, 2) => {
            bytes.push(number as u8);
            return Ok(());
        }
        'u' | 'U' => digits(cursor, 16, if letter == 'u' { 4 } else { 8 })
            .map(|number| char::from_u32(number).ok_or("an invalid Unicode escape"))
            .transpose()?,
        'c' => match cursor.take().filter(char::is_ascii_alphabetic) {
            Some(control) => Some(char::from(control as u8 & 31)),
            None => return Err("a `\\c` without a letter after it"),
        },
        _ => None,
    };
    bytes.extend(character.map_or(format!("\\{letter}"), String::from).bytes());
    Ok(())
}

fn digits(cursor: &mut Cursor, radix: u32, max_digits: usize) -> Option<u32> {
    let rest = cursor.rest();
    let length = rest.chars().take(max_digits).take_while(|digit| digit.is_digit(radix)).count();
    cursor.offset += length;
    u32::from_str_radix(&rest[..length], radix).ok()
}
