//! Parses booleans, numbers and base64 as Go programs do, so that a value means the same to
//! kubekiln as to the program that receives it.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::quantity;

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

/// Parses anything that a rule can compare: an integer, a decimal, a duration in seconds, a
/// quantity, or a percentage.
pub fn number(text: &str) -> Option<f64> {
    // Most values are plain decimal numbers.
    if let Ok(whole) = text.parse::<u32>()
        && (text.len() == 1 || !text.starts_with(['0', '+']))
    {
        return Some(whole.into());
    }
    let size = text.strip_prefix(['-', '+']).unwrap_or(text).trim_end_matches('%');
    let size = (integer(size).map(|it| it as f64))
        .or_else(|| size.parse().ok().filter(|it: &f64| it.is_finite()))
        .or_else(|| quantity::seconds(size))
        .or_else(|| Some(quantity::amount(size)? as f64 / 1e9))?;
    Some(if text.starts_with('-') { -size } else { size })
}

/// Decodes base64 as Go does, which skips line breaks and accepts stray trailing bits.
pub fn base64(text: &str) -> Option<Vec<u8>> {
    const DECODER: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    DECODER.decode(text.replace(['\r', '\n'], "")).ok()
}
