//! Parses command lines into flags and positional arguments. Merging, checks, diffs and the guards
//! of `boot` all use this parser, so they agree on what a flag is.

use std::ops::Range;

use super::programs::Words;
use super::{object, script};

/// The flags and the other words of one command, in their order.
pub struct CommandLine<'t>(pub Vec<Argument<'t>>);

pub enum Argument<'t> {
    Flag(Flag<'t>),
    /// The position of a word that is neither a flag nor a flag's value.
    Positional(usize),
}

pub struct Flag<'t> {
    /// The flag's name without leading dashes. Each `_` becomes `-`, as in Kubernetes' own
    /// programs.
    pub name: String,
    pub value: Option<&'t str>,
    /// The positions of the flag's words: one word for `--name=value`, and two for `--name value`.
    pub words: Range<usize>,
    /// True for `--name-`, with which a patch or an extra flag removes a flag.
    pub removes: bool,
    /// True if the flag needs a value but is the last word of the command line.
    pub lacks_value: bool,
}

/// What the catalog's table says about one program's flags.
#[derive(Clone, Copy)]
pub struct KnownFlags<'a> {
    pub flags: Words<'a>,
    pub shorthands: Words<'a>,
    /// Whether the program uses Go's standard flag syntax, in which `-name` equals `--name` and `_`
    /// does not equal `-`.
    pub is_go_style: bool,
}

impl<'t> CommandLine<'t> {
    /// Parses the words of an unknown program. If a flag has no `=`, the next word is taken as its
    /// value, unless that word is a flag too.
    pub fn parse(words: &[&'t str]) -> Self {
        Self::read(words, None)
    }

    /// Parses the words exactly as the program that `known` describes would.
    pub fn parse_known(words: &[&'t str], known: KnownFlags) -> Self {
        Self::read(words, Some(known))
    }

    fn read(words: &[&'t str], known: Option<KnownFlags>) -> Self {
        let flag_of = |word| known.map_or_else(|| Flag::parse(word), |known| known.flag(word));
        let (mut arguments, mut position) = (Vec::new(), 0);
        while let Some(word) = words.get(position).copied() {
            let Some(mut flag) = flag_of(word) else {
                arguments.push(Argument::Positional(position));
                position += 1;
                continue;
            };
            let next = words.get(position + 1).copied();
            let needs_value = flag.value.is_none()
                && match known.and_then(|known| known.flags.get(&flag.name)) {
                    Some(details) => {
                        !details.starts_with("boolean") && !details.contains(";switch")
                    }
                    None => {
                        !flag.removes && next.is_some_and(|it| it != "--" && flag_of(it).is_none())
                    }
                };
            if needs_value {
                (flag.value, flag.lacks_value) = (next, next.is_none());
            }
            flag.words = position..position + 1 + usize::from(needs_value && next.is_some());
            position = flag.words.end;
            arguments.push(Argument::Flag(flag));
        }
        Self(arguments)
    }

    /// Each occurrence of the flag with this name.
    pub fn named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Flag<'t>> {
        self.0.iter().filter_map(move |argument| match argument {
            Argument::Flag(flag) if flag.name == name => Some(flag),
            _ => None,
        })
    }
}

impl<'t> Flag<'t> {
    /// Parses a single word. Returns `None` if the word is not a flag.
    pub fn parse(word: &'t str) -> Option<Self> {
        let (name, value) = name_and_value(word)?;
        let removed = name.strip_suffix('-').filter(|_| value.is_none());
        let name = removed.unwrap_or(name);
        let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        is_name.then(|| Self {
            removes: removed.is_some(),
            ..Self::new(name.replace('_', "-"), value)
        })
    }

    fn new(name: String, value: Option<&'t str>) -> Self {
        Self { name, value, words: 0..1, removes: false, lacks_value: false }
    }

    /// True for `--name`, `--name=true` and `--name=false`.
    pub fn is_switch(&self) -> bool {
        !self.removes && matches!(self.value, None | Some("true" | "false"))
    }

    /// The position of the word that holds the value.
    pub fn last_word(&self) -> usize {
        self.words.end - 1
    }
}

impl KnownFlags<'_> {
    /// Parses a single word as this program does. Unless the program is Go-style, a word with one
    /// dash must be a shorthand. Otherwise its name keeps the dash, so that it matches no known
    /// flag.
    fn flag<'t>(&self, word: &'t str) -> Option<Flag<'t>> {
        let (name, value) = name_and_value(word)?;
        if self.is_go_style {
            return Some(Flag::new(name.to_owned(), value));
        } else if word.starts_with("--") {
            return Some(Flag::new(name.replace('_', "-"), value));
        }
        let shorthand = word[1..]
            .split_at_checked(1)
            .and_then(|(letter, rest)| Some((self.shorthands.get(letter)?.to_owned(), rest)));
        Some(match shorthand {
            Some((long, "")) => Flag::new(long, None),
            Some((long, rest)) => Flag::new(long, Some(rest.strip_prefix('=').unwrap_or(rest))),
            None => Flag::new(format!("-{name}"), value),
        })
    }
}

fn name_and_value(word: &str) -> Option<(&str, Option<&str>)> {
    let body = word.strip_prefix("--").or(word.strip_prefix('-')).filter(|it| !it.is_empty())?;
    Some(body.split_once('=').map_or((body, None), |(name, value)| (name, Some(value))))
}

/// One program invocation in the command line of a container or a systemd unit.
pub struct ProgramCall<'t> {
    /// The program, followed by its arguments. Each is paired with the position of the command-line
    /// word that it came from.
    pub words: Vec<(usize, &'t str)>,
    pub is_in_script: bool,
}

impl<'t> ProgramCall<'t> {
    /// Finds the programs that `words` start: directly, through `wrappers` such as `env`, or in an
    /// `sh -c` script.
    pub fn find_all(words: &[&'t str], wrappers: &[String]) -> Vec<Self> {
        let script = object::shell_script(words);
        let lines: Vec<Vec<_>> = match words.iter().position(|word| Some(*word) == script) {
            Some(position) => script::commands(words[position])
                .into_iter()
                .map(|line| line.into_iter().map(|word| (position, word)).collect())
                .collect(),
            None => vec![words.iter().copied().enumerate().collect()],
        };
        // A wrapper's own options and variables come before the program too.
        let precedes_program = |(_, word): &(usize, &str)| {
            wrappers.iter().any(|wrapper| wrapper == base_name(word))
                || word.starts_with('-')
                || (word.contains('=') && !word.contains(' '))
        };
        let call = |line: Vec<_>| Self {
            words: line.into_iter().skip_while(precedes_program).collect(),
            is_in_script: script.is_some(),
        };
        lines.into_iter().map(call).filter(|call| !call.words.is_empty()).collect()
    }

    /// The program's file name, without any flags that were written into the same word.
    pub fn program(&self) -> &'t str {
        base_name(self.words[0].1.split(' ').next().unwrap_or_default())
    }
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Replaces `$(NAME)` and `$$` in a container's word, as the kubelet does.
pub fn expand_variables<'v>(text: &str, value_of: impl Fn(&str) -> Option<&'v str>) -> String {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        let reference = after.strip_prefix('(').and_then(|it| it.split_once(')'));
        let known = reference.and_then(|(name, after)| Some((value_of(name)?, after)));
        let value;
        (value, rest) = known.unwrap_or(("$", after.strip_prefix('$').unwrap_or(after)));
        done.extend([before, value]);
    }
    done + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_flag_has_one_name() {
        let words = ["etcd", "-data-dir=/a", "--data_dir", "/b", "--on", "--data-dir", "-5", "x"];
        let line = CommandLine::parse(&words);
        let values: Vec<_> = line.named("data-dir").map(|flag| flag.value).collect();
        assert_eq!(values, [Some("/a"), Some("/b"), Some("-5")]);
        assert!(line.named("on").all(Flag::is_switch));
        assert!(matches!(line.0[..], [Argument::Positional(0), .., Argument::Positional(7)]));
    }

    #[test]
    fn a_program_is_found_behind_wrappers_and_in_a_script() {
        let programs = |words: &[&'static str]| -> Vec<_> {
            let calls = ProgramCall::find_all(words, &["env".into(), "exec".into()]);
            calls.iter().map(|call| (call.program(), call.words.len())).collect()
        };
        assert_eq!(programs(&["/usr/bin/env", "-i", "A=b", "/bin/etcd", "--a"]), [("etcd", 2)]);
        assert_eq!(programs(&["sh", "-c", "cd /; exec etcd --a b"]), [("cd", 2), ("etcd", 3)]);
    }
}
