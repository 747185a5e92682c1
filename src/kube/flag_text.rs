//! Splits a setting that holds extra flags into separate flags, which rendering then merges into a
//! command line.

use super::command_line::{Argument, CommandLine};

/// Splits a setting such as `--a=1 --b 2 --c="x y"` into `--a=1`, `--b=2` and `--c=x y`.
///
/// The rules are simpler than a shell's. A backslash is always literal. So is a quote in the middle
/// of a word or a value.
pub fn split(text: &str) -> Result<Vec<String>, &'static str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_ascii_start());
    while !rest.is_empty() {
        let (word, after) = next_word(rest)?;
        words.push(word);
        rest = after.trim_ascii_start();
    }
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let joined = |argument: Argument| match argument {
        Argument::Flag(flag) => Ok(words[flag.words].join("=")),
        Argument::Positional(_) => Err("it has a word that is neither a flag nor a flag's value"),
    };
    CommandLine::parse(&words).0.into_iter().map(joined).collect()
}

fn next_word(text: &str) -> Result<(String, &str), &'static str> {
    let is_space = |character: char| character.is_ascii_whitespace();
    let end = text.find(is_space).unwrap_or(text.len());
    let value_start = match text[..end].find('=') {
        Some(equals) if text.starts_with('-') => equals + 1,
        _ => 0,
    };
    let (name, value) = text.split_at(value_start);
    let Some(quote) = value.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
        return Ok((text[..end].to_owned(), &text[end..]));
    };
    let inside = &value[1..];
    let ends_word = |at: &usize| inside[at + 1..].chars().next().is_none_or(is_space);
    let close = inside.match_indices(quote).map(|(at, _)| at).find(ends_word);
    let close = close.ok_or("it has a quote that is never closed")?;
    Ok((format!("{name}{}", &inside[..close]), &inside[close + 1..]))
}

#[cfg(test)]
#[test]
fn splitting_keeps_every_byte_of_a_value() {
    let flags = split(r#" --url=https://a/?b=1&c=\1 --n -5 --p="a b" '--q=it s' --r=it's "#);
    assert_eq!(
        flags.unwrap(),
        [r"--url=https://a/?b=1&c=\1", "--n=-5", "--p=a b", "--q=it s", "--r=it's"]
    );
    assert!(split("--a=1 stray").is_err());
    assert!(split("--a='open").is_err());
}
