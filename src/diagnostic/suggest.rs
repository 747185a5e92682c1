//! Builds "did you mean" hints for misspelt names, such as settings, fields and flags.

/// Returns the known name closest to `name`, if the difference is small enough to be a typo.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Skip long names: computing the edit distance takes quadratic time.
    if name.len() > 256 {
        return None;
    }
    let tolerance = if name.len() < 8 { 1 } else { 2 };
    let name = name.to_ascii_uppercase();
    known
        .into_iter()
        .filter(|candidate| could_be_within(tolerance, &name, candidate))
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_ascii_uppercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Cheaply rules out names that are more than `edits` apart. One edit changes the length by at most
/// one, and the set of letters by at most two. Speed matters because every unknown key in a
/// kube-env is compared with every declared key.
fn could_be_within(edits: usize, left: &str, right: &str) -> bool {
    let letters = |text: &str| text.bytes().fold(0u32, |set, byte| set | 1 << (byte & 31));
    left.len().abs_diff(right.len()) <= edits
        && (letters(left) ^ letters(right)).count_ones() as usize <= 2 * edits
}

pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(name, known).map(|candidate| format!("did you mean `{candidate}`?"))
}

/// Builds a hint that lists the choices, starting with a "did you mean" if one of them is close.
pub fn one_of<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match did_you_mean(name, known.iter().copied()) {
        Some(question) => format!("{question} The choices are {}", known.join(", ")),
        None => format!("the choices are {}", known.join(", ")),
    }
}
