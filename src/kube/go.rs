//! Parses booleans and integers as Go's flag packages do, so that a flag's value means the same to
//! kubekiln as to the program that receives it.

pub fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// Parses an integer. A prefix of `0x`, `0o`, `0b` or `0` selects the base, and `_` may separate
/// digits.
pub fn integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text).to_ascii_lowercase();
    let (radix, rest) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ if digits.starts_with('0') => (8, &digits[..]),
        _ => (10, &digits[..]),
    };
    let is_well_formed =
        !digits.starts_with('_') && !digits.ends_with('_') && !rest.starts_with(['-', '+']);
    let number =
        i128::from_str_radix(&rest.replace('_', ""), radix).ok().filter(|_| is_well_formed)?;
    Some(if text.starts_with('-') { -number } else { number })
}
