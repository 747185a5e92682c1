//! Finds the syntax errors in a CEL expression that need no parser: an open quote, unbalanced
//! brackets, a missing operand, or two operands with no operator between them.

pub fn is_well_formed(expression: &str) -> bool {
    let (mut rest, mut closers, mut needs_operand) = (expression.trim_start(), Vec::new(), true);
    // A bracket may close right after it opens, or after a comma.
    let mut may_close = false;
    while let Some(first) = rest.chars().next() {
        let word_length = rest.find(|it: char| !it.is_alphanumeric() && it != '_');
        let (word, after_word) = rest.split_at(word_length.unwrap_or(rest.len()));
        let (length, is_operand) = match first {
            '/' if rest.starts_with("//") => {
                rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
                continue;
            }
            _ if word.len() <= 2 && after_word.starts_with(['"', '\'', '`']) && word != "in" => {
                let Some(length) = quoted_length(after_word, word.contains(['r', 'R'])) else {
                    return false;
                };
                (word.len() + length, true)
            }
            _ if !word.is_empty() => (word.len(), word != "in"),
            _ => (first.len_utf8(), false),
        };
        let is_in_place = match first {
            _ if is_operand => needs_operand,
            '(' | '[' | '{' => {
                closers.push(match first {
                    '(' => ')',
                    '[' => ']',
                    _ => '}',
                });
                true
            }
            ')' | ']' | '}' => closers.pop() == Some(first) && (may_close || !needs_operand),
            '=' => !needs_operand && rest.starts_with("=="),
            '&' | '|' => !needs_operand && rest[1..].starts_with(first),
            '!' | '-' | '.' | '?' => true,
            _ => !needs_operand && (word == "in" || "+*/%<>:,".contains(first)),
        };
        if !is_in_place {
            return false;
        }
        let is_pair = ["==", "!=", "<=", ">=", "&&", "||"].iter().any(|it| rest.starts_with(it));
        needs_operand = !is_operand && !matches!(first, ')' | ']' | '}');
        may_close = matches!(first, '(' | '[' | '{' | ',');
        rest = rest[if is_pair { 2 } else { length }..].trim_start();
    }
    closers.is_empty() && !needs_operand
}

/// The length of the string at the start of `text`, with its quotes.
fn quoted_length(text: &str, is_raw: bool) -> Option<usize> {
    let quote = ["\"\"\"", "'''"].into_iter().find(|it| text.starts_with(it)).unwrap_or(&text[..1]);
    let mut characters = text.char_indices().skip(quote.len());
    while let Some((position, character)) = characters.next() {
        if text[position..].starts_with(quote) {
            return Some(position + quote.len());
        } else if character == '\\' && !is_raw {
            characters.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sound_expressions_pass_and_broken_ones_do_not() {
        for sound in [
            "claims.?groups.orValue([]).all(g, !g.startsWith('system:')) // a comment",
            "'a' in request.groups && -1.5e-3 <= size([1, 2,]) ? r'\\' : \"\\\"\"",
            "{'a': b\"1\"}['a'] != '''it's''' || claims.`a-b` == f()",
        ] {
            assert!(is_well_formed(sound), "{sound}");
        }
        for broken in
            ["", "a b", "a = 1", "a & b", "a +", "(a", "a]", "'a", "a == == b", "a # b", "(a +)"]
        {
            assert!(!is_well_formed(broken), "{broken}");
        }
    }
}
