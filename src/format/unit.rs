//! Reads settings and command lines from systemd units. Rendering uses this to merge extra flags
//! into `ExecStart=`, and `boot` uses it to inspect the units on a node.

use std::ops::Range;
use std::path::Path;

/// The folders in which systemd looks for units, relative to the node's root.
pub const FOLDERS: [&str; 4] =
    ["etc/systemd/system", "run/systemd/system", "usr/lib/systemd/system", "lib/systemd/system"];

/// The key under which a unit that was made from a pod keeps the URL of the pod's probe. systemd
/// ignores keys that start with `X-`.
pub const PROBE_KEY: &str = "X-Probe";

/// Whether a path, relative to the node's root, is in one of systemd's unit folders.
pub fn is_path(path: &str) -> bool {
    FOLDERS.iter().any(|folder| Path::new(path).starts_with(folder))
}

/// The byte range of the value of the last `ExecStart=`, including its continuation lines.
pub fn start_command(unit: &str) -> Option<Range<usize>> {
    let value_start = |(at, key): (usize, &str)| {
        let starts_line = unit[..at].trim_end_matches([' ', '\t']).ends_with('\n');
        let value = unit[at + key.len()..].trim_start_matches([' ', '\t']).strip_prefix('=')?;
        starts_line.then_some(unit.len() - value.len())
    };
    let start = unit.rmatch_indices("ExecStart").find_map(value_start)?;
    let mut length = 0;
    for line in unit[start..].split_inclusive('\n') {
        let text = line.trim_end();
        if !text.ends_with('\\') && (length == 0 || !is_comment(text)) {
            return Some(start..start + length + text.len());
        }
        length += line.len();
    }
    Some(start..unit.len())
}

/// Splits a command line into words, keeping their quotes and escapes.
pub fn words(command: &str) -> Vec<String> {
    let lines = command.lines().filter(|line| !is_comment(line));
    let lines: Vec<_> = lines.map(|line| line.trim_end().trim_end_matches('\\')).collect();
    let (mut words, mut quote, mut is_escaped) = (vec![String::new()], None, false);
    for character in lines.join(" ").chars() {
        match character {
            _ if is_escaped => {}
            ' ' | '\t' if quote.is_none() => {
                words.push(String::new());
                continue;
            }
            '"' | '\'' if quote.is_none() => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
        words.last_mut().into_iter().for_each(|word| word.push(character));
    }
    words.retain(|word| !word.is_empty());
    words
}

/// All `key=value` pairs of a unit, regardless of section.
pub fn settings(unit: &str) -> Vec<(String, String)> {
    let lines = unit.lines().filter(|line| !is_comment(line)).map(str::trim);
    let joined = Vec::from_iter(lines).join("\n").replace("\\\n", " ");
    let pairs = joined.lines().filter_map(|line| line.split_once('='));
    pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())).collect()
}

/// Splits a value into words as the program receives them: quotes and escapes are removed, and `%%`
/// becomes `%`.
pub fn unescaped_words(value: &str) -> Vec<String> {
    let unescaped = |word: &String| {
        let (mut text, mut quote, mut rest) = (String::new(), None, word.chars());
        while let Some(character) = rest.next() {
            match character {
                '\\' => text.extend(match rest.next() {
                    Some('x') => {
                        let digits = String::from_iter(rest.by_ref().take(2));
                        u8::from_str_radix(&digits, 16).ok().map(char::from)
                    }
                    other => other,
                }),
                '"' | '\'' if quote.is_none() => quote = Some(character),
                _ if quote == Some(character) => quote = None,
                _ => text.push(character),
            }
        }
        text.replace("%%", "%")
    };
    words(value).iter().map(unescaped).collect()
}

/// Writes a word of a command as a container's command line would have it: without quotes and
/// escapes, and with `$(VARIABLE)` for a value that systemd expands.
pub fn as_container_word(word: &str) -> String {
    let text = unescaped_words(word).concat();
    if !word.replace("%%", "").replace("$$", "").contains(['%', '$']) {
        return text.replace("$$", "$");
    }
    let name = text.split_inclusive('=').next().filter(|it| !it.contains(['%', '$']));
    format!("{}$(VARIABLE)", name.unwrap_or_default())
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', ';'])
}

#[cfg(test)]
#[test]
fn the_last_command_is_read_across_its_lines() {
    let unit = "[Service]\nExecStart=\nExecStart=/a \"b \\\" c\" \\\n# why\n  --d=$E\nType=exec\n";
    assert_eq!(words(&unit[start_command(unit).unwrap()]), ["/a", r#""b \" c""#, "--d=$E"]);
    assert_eq!(start_command("[Service]\n#ExecStart=/a"), None);
}

#[cfg(test)]
#[test]
fn a_value_is_read_as_its_program_gets_it() {
    let unit = "[Service]\r\nExecStart = /a 'b c' \\\r\n# why\r\n --d=\"e f\" g\\x20h%%\r\n";
    let [(key, value)] = &settings(unit)[..] else { panic!() };
    assert_eq!(key, "ExecStart");
    assert_eq!(unescaped_words(value), ["/a", "b c", "--d=e f", "g h%"]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_command_is_found_with_any_spacing_that_systemd_accepts() {
        for line in ["ExecStart=/a b", "\tExecStart=/a b", "  ExecStart = /a b"] {
            let unit = format!("[Service]\n{line}\n# ExecStart=/c\nExecStartPost=/d\n");
            assert_eq!(words(&unit[start_command(&unit).unwrap()]), ["/a", "b"], "{line}");
        }
    }

    #[test]
    fn only_what_systemd_expands_is_unknown() {
        let words = [r#""--a=b 5%% $$""#, "--a=%H", "$ARGS"].map(as_container_word);
        assert_eq!(words, ["--a=b 5% $", "--a=$(VARIABLE)", "$(VARIABLE)"]);
    }

    #[test]
    fn a_file_beside_a_unit_folder_is_no_unit() {
        assert!(is_path("etc/systemd/system/a.service") && !is_path("etc/systemd/system.conf"));
    }
}
