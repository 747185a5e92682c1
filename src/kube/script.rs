//! Splits an `sh -c` script into simple commands, as far as that is possible without a shell. The
//! `command_line` module uses this to find the programs that a script starts.

use crate::format::env::unquoted;

/// Returns the words of each command, with the quotes around a word removed. Parsing stops at
/// syntax that needs a real shell, such as a here-document.
pub fn commands(script: &str) -> Vec<Vec<&str>> {
    let (mut commands, mut words) = (Vec::new(), Vec::new());
    let mut rest = script;
    while let Some(next) = rest.chars().next().filter(|_| !rest.starts_with("<<")) {
        let length = match next {
            '\\' if rest.starts_with("\\\n") => 2,
            ' ' | '\t' | '\r' => 1,
            '#' => rest.find('\n').unwrap_or(rest.len()),
            // The words after a redirection are not treated as flags. They start a new command
            // whose program is the no-op `:`.
            '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')' => {
                if next == '>' && words.last().is_some_and(|last| matches!(*last, "1" | "2")) {
                    words.pop();
                }
                commands.push(std::mem::take(&mut words));
                words.extend(matches!(next, '<' | '>').then_some(":"));
                1
            }
            _ => {
                let Some(length) = word_length(rest) else { break };
                let word = &rest[..length];
                words.push(unquoted(word).unwrap_or(word));
                length
            }
        };
        rest = &rest[length..];
    }
    commands.push(words);
    commands
}

/// The length of the shell word at the start of `text`. `None` if a quote or a `$(` is never
/// closed.
fn word_length(text: &str) -> Option<usize> {
    let (mut closers, mut bytes) = (Vec::new(), text.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match (closers.last().copied(), byte) {
            (Some(closer), _) if byte == closer => _ = closers.pop(),
            (Some(b'\''), _) => {}
            (None, b'\\') if text[at..].starts_with("\\\n") => return Some(at),
            (_, b'\\') => _ = bytes.next(),
            (_, b'(') if text[..at].ends_with('$') => closers.push(b')'),
            (Some(b'"'), _) => {}
            (_, b'\'' | b'"' | b'`') => closers.push(byte),
            (
                None,
                b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')',
            ) => {
                return Some(at);
            }
            _ => {}
        }
    }
    closers.is_empty().then_some(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_split_into_commands() {
        let script = "a \"--b=1 2\" $(c d) \\\n --é\\é 2>&1; # e f\nexec g --h;cat <<i\nj";
        let found: Vec<_> = commands(script).into_iter().filter(|it| it.len() > 1).collect();
        assert_eq!(found, [vec!["a", "--b=1 2", "$(c d)", "--é\\é"], vec!["exec", "g", "--h"]]);
    }
}
