//! Parses Kubernetes quantities and Go durations, so that they can be validated and compared by
//! value.

/// True for a quantity such as `100m`, `1.5Gi` or `2e3`. Negative quantities are rejected, because
/// no request or limit may be negative.
pub fn is_quantity(text: &str) -> bool {
    const SUFFIXES: [&str; 16] =
        ["", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let is_exponent = |suffix: &str| {
        suffix.strip_prefix(['e', 'E']).is_some_and(|exponent| exponent.parse::<i8>().is_ok())
    };
    after_number(text).is_some_and(|suffix| SUFFIXES.contains(&suffix) || is_exponent(suffix))
}

/// Converts a quantity to billionths, so that `1Gi` equals `1024Mi`. Returns `None` if the result
/// would be inexact or overflow.
pub fn amount(text: &str) -> Option<u128> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let suffix = after_number(text)?;
    let power = |suffixes: &[&str], base: u128| {
        base.checked_pow(suffixes.iter().position(|known| *known == suffix)? as u32)
    };
    let by_exponent = || {
        let exponent: i8 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
        10u128.checked_pow(exponent.checked_add(9)?.try_into().ok()?)
    };
    let unit = power(&DECIMAL, 1000)
        .or_else(|| Some(power(&BINARY, 1024)? * 1_000_000_000))
        .or_else(by_exponent)?;
    let number = &text[..text.len() - suffix.len()];
    let decimals = number.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let scaled = number.replace('.', "").parse::<u128>().ok()?.checked_mul(unit)?;
    let divisor = 10u128.checked_pow(decimals.try_into().ok()?)?;
    scaled.is_multiple_of(divisor).then(|| scaled / divisor)
}

/// True for a Go duration without a sign, such as `90s` or `1h30m`.
pub fn is_duration(text: &str) -> bool {
    seconds(text).is_some()
}

/// Converts a Go duration to seconds.
pub fn seconds(text: &str) -> Option<f64> {
    const UNITS: [(&str, f64); 7] = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("µs", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
    ];
    let (mut rest, mut total) = (text, 0.0);
    while !rest.is_empty() && text != "0" {
        let after = after_number(rest)?;
        let (more, unit) =
            UNITS.iter().find_map(|(name, unit)| Some((after.strip_prefix(name)?, unit)))?;
        total += rest[..rest.len() - after.len()].parse::<f64>().ok()? * unit;
        rest = more;
    }
    (!text.is_empty()).then_some(total)
}

/// The rest of `text` after its leading number. `None` if `text` does not start with a number.
fn after_number(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|next: char| next.is_ascii_digit() || next == '.');
    text[..text.len() - rest.len()].parse::<f64>().ok().map(|_| rest)
}
