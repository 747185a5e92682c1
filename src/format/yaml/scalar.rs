//! Decides whether an unquoted scalar is null, a boolean, a number or a string, as Kubernetes does.
//! The printer uses the same rules to decide which strings need quotes.

use std::borrow::Cow;

use crate::model::Value;

/// The value that Kubernetes reads from an unquoted scalar, or `None` if it reads a string.
pub fn resolve(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "true" | "True" | "TRUE" => Some(Value::Boolean(true)),
        "false" | "False" | "FALSE" => Some(Value::Boolean(false)),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(Value::Float(f64::INFINITY)),
        "-.inf" | "-.Inf" | "-.INF" => Some(Value::Float(f64::NEG_INFINITY)),
        ".nan" | ".NaN" | ".NAN" => Some(Value::Float(f64::NAN)),
        _ if text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            number(text)
        }
        _ => boolean_word(text).map(Value::Boolean),
    }
}

/// True for the words besides `true` and `false` that YAML 1.1 reads as booleans, such as `no`.
pub fn is_boolean_word(text: &str) -> bool {
    boolean_word(text).is_some()
}

fn boolean_word(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

fn number(text: &str) -> Option<Value> {
    if text.starts_with("--") || text.starts_with("._") {
        return None;
    }
    let has_underscore = text.bytes().any(|byte| byte == b'_');
    let text: Cow<str> = if has_underscore { text.replace('_', "").into() } else { text.into() };
    integer(&text).map(Value::Integer).or_else(|| {
        let is_numeric = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
        let float = text.parse::<f64>().ok().filter(|float| is_numeric && float.is_finite())?;
        Some(Value::Float(float))
    })
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (value >= i128::from(i64::MIN)).then_some(value)
}

/// Whether Kubernetes or another common YAML parser would read the unquoted text as something other
/// than a string, such as a base-60 number or a date.
pub(super) fn is_ambiguous(text: &str) -> bool {
    if resolve(text).is_some() || matches!(text, "=" | "<<") {
        return true;
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || "._".contains(first)) {
        return false;
    }
    let bytes = unsigned.as_bytes();
    let numeric = bytes.iter().all(|byte| byte.is_ascii_digit() || b"_.:eE+-".contains(byte))
        && unsigned.matches('.').count() <= 1;
    let has_radix = matches!(bytes, [b'0', b'x' | b'X' | b'o' | b'O' | b'b' | b'B', ..]);
    let is_date = bytes.get(4) == Some(&b'-') && bytes[..4].iter().all(u8::is_ascii_digit);
    numeric || has_radix || is_date
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_follow_yaml_1_1() {
        for (text, number) in [("0644", 420), ("0o17", 15), ("0X1F", 31), ("-1_000", -1000)] {
            assert_eq!(resolve(text), Some(Value::Integer(number)), "{text}");
        }
        assert_eq!(resolve("08"), Some(Value::Float(8.0)));
        assert_eq!(resolve("1e3"), Some(Value::Float(1000.0)));
    }

    #[test]
    fn near_numbers_are_strings() {
        for text in ["1.2.3", "100m", "12:30", "2024-01-02", "0x", "+inf", "--1", "1e999", "."] {
            assert_eq!(resolve(text), None, "{text}");
        }
    }
}
