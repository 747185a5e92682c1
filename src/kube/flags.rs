//! Command lines as lists of flags that merge by name.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::command_line::{Argument, CommandLine, Flag};
use crate::diagnostic::Result;
use crate::format::yaml::Field;
use crate::model::{Node, Value};

/// How a flag that is given again joins the first, where it does not simply replace it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Join {
    /// Its value is `a=1,b=2`, `a<1,b<2` or `a,b`, and the items merge by key.
    Items,
    /// The program takes it several times.
    Repeat,
    /// Listed only to take a lower catalog's rule back.
    Replace,
}

#[derive(Debug, Default)]
pub struct FlagRules {
    joins: HashMap<String, Join>,
}

impl FlagRules {
    /// Adds the rules of one file to those of the files beneath it.
    pub fn read(&mut self, file: Field) -> Result<()> {
        let classes =
            [("add_up", Join::Items), ("repeat", Join::Repeat), ("replace", Join::Replace)];
        let fields = file.fields(&classes.map(|(name, _)| name))?;
        for (class, join) in classes {
            for name in fields.items(class) {
                self.joins.insert(name.text()?.to_owned(), join);
            }
        }
        Ok(())
    }

    /// Whether the flag's value is a set of comma-separated items.
    pub fn adds_up(&self, name: &str) -> bool {
        self.joins.get(name) == Some(&Join::Items)
    }

    /// Lays `flags` over the fields of a container, whose command line is its `command` and then
    /// its `args`. Each goes where its namesake is, or else to the `preferred` list.
    pub fn merge_into_container(
        &self,
        fields: &mut Vec<(String, Node)>,
        preferred: &str,
        mut flags: Vec<Node>,
    ) {
        // Flags alone in `command` would take the place of the image's program.
        let has_command =
            fields.iter().any(|(name, list)| name == "command" && !list.items().is_empty());
        let (own, other) = if preferred == "command" && has_command {
            ("command", "args")
        } else {
            ("args", "command")
        };
        if let Some(words) =
            fields.iter_mut().find(|(name, _)| name == other).and_then(|(_, list)| list.items_mut())
        {
            let present: HashSet<_> = flag_names(words).collect();
            let is_present =
                |word: &mut Node| flag_of(word).is_some_and(|it| present.contains(&it.name));
            let namesakes = flags.extract_if(.., is_present).collect();
            self.merge(words, namesakes);
        }
        let Some(origin) = flags.first().map(|flag| flag.origin.clone()) else { return };
        let position = fields.iter().position(|(name, _)| name == own).unwrap_or_else(|| {
            fields.push((own.into(), Node { value: Value::Null, origin }));
            fields.len() - 1
        });
        let list = &mut fields[position].1;
        let mut words = list.items_mut().map(std::mem::take).unwrap_or_default();
        self.merge(&mut words, flags);
        list.value = Value::List(words);
    }

    /// Lays `flags` over a command line. A flag takes the place of its namesakes, a new one goes
    /// at the end, and `--name-` removes.
    pub fn merge(&self, command: &mut Vec<Node>, flags: Vec<Node>) {
        let words: Vec<_> = command.iter().map(|word| word.as_str().unwrap_or_default()).collect();
        let mut merges = HashMap::<String, FlagMerge>::new();
        for argument in CommandLine::parse(&words).0 {
            if let Argument::Flag(flag) = argument {
                merges.entry(flag.name).or_default().old.push(flag.words);
            }
        }
        let mut is_dropped = vec![false; command.len()];
        for (number, word) in flags.into_iter().enumerate() {
            let Some(flag) = flag_of(&word) else { continue };
            let join = self.joins.get(&flag.name).copied().unwrap_or(Join::Replace);
            let (is_switch, removes) = (flag.is_switch(), flag.removes);
            let merge = merges.entry(flag.name).or_default();
            if removes {
                std::mem::take(merge)
                    .old
                    .into_iter()
                    .flatten()
                    .for_each(|it| is_dropped[it] = true);
                continue;
            }
            if merge.new.is_empty() {
                merge.position = merge.old.first().map_or(command.len() + number, |it| it.start);
                merge.adds_up = join == Join::Items;
            }
            // The word after a switch is an argument of its own.
            merge
                .old
                .iter_mut()
                .filter(|_| is_switch && merge.new.is_empty())
                .for_each(|it| it.end = it.start + 1);
            if join == Join::Replace {
                merge.old.drain(..).flatten().for_each(|it| is_dropped[it] = true);
            }
            merge.new.push(word);
        }
        // Repeated flags go ahead of the template's, since programs prefer the first.
        let mut placed = Vec::new();
        for FlagMerge { old, mut new, position, adds_up } in merges.into_values() {
            match (adds_up, old.last()) {
                (true, Some(last)) => {
                    add_items(&mut command[last.end - 1], std::mem::take(&mut new))
                }
                (true, None) => {
                    let more = new.split_off(1);
                    add_items(&mut new[0], more);
                }
                (false, _) => {}
            }
            placed.extend(new.into_iter().map(|word| ((position, false), word)));
        }
        let kept = command.drain(..).enumerate().filter(|(position, _)| !is_dropped[*position]);
        placed.extend(kept.map(|(position, word)| ((position, true), word)));
        placed.sort_by_key(|(place, _)| *place);
        command.extend(placed.into_iter().map(|(_, word)| word));
    }
}

/// All the words of one flag name, in the command line and among the flags that are laid over it.
#[derive(Default)]
struct FlagMerge {
    /// The occurrences in the command line that stay: one word each, or two for `--name value`.
    old: Vec<Range<usize>>,
    new: Vec<Node>,
    /// The word of the command line that the new ones go before. Past its end, they are appended.
    position: usize,
    adds_up: bool,
}

/// Reads one word of a command line as a flag.
pub fn flag_of(word: &Node) -> Option<Flag<'_>> {
    Flag::parse(word.as_str()?)
}

pub fn flag_names(words: &[Node]) -> impl Iterator<Item = String> {
    words.iter().filter_map(|word| Some(flag_of(word)?.name))
}

pub fn are_all_flags(words: &[Node]) -> bool {
    !words.is_empty() && words.iter().all(|word| flag_of(word).is_some())
}

/// Merges the items of the `additions` into `word`, which is `--name=ITEMS` or just `ITEMS`.
fn add_items(word: &mut Node, additions: Vec<Node>) {
    fn split(word: &Node) -> (&str, impl Iterator<Item = &str>) {
        let text = word.as_str().unwrap_or_default();
        let name = if text.starts_with('-') { text.split('=').next().unwrap_or(text) } else { "" };
        let items = text[name.len()..].strip_prefix('=').unwrap_or(&text[name.len()..]);
        (name, items.split(',').filter(|item| !item.is_empty()))
    }
    if additions.is_empty() {
        return;
    }
    let key = |item: &str| item.split(['=', '<']).next().unwrap_or(item).trim().to_owned();
    let (name, old) = split(word);
    let mut items: Vec<_> = old.collect();
    let mut positions: HashMap<_, _> =
        items.iter().map(|item| key(item)).zip(0..items.len()).rev().collect();
    for item in additions.iter().flat_map(|addition| split(addition).1) {
        let position = *positions.entry(key(item)).or_insert(items.len());
        match items.get_mut(position) {
            Some(known) => *known = item,
            None => items.push(item),
        }
    }
    let equals = if name.is_empty() { "" } else { "=" };
    let value = Value::String(format!("{name}{equals}{}", items.join(",")));
    for mut addition in additions {
        addition.origin.absorb(&word.origin);
        *word = addition;
    }
    word.value = value;
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::diagnostic::Source;

    fn merged(command: &str, flags: &str) -> String {
        let source = Arc::new(Source::new("rules", "add_up: [gates]\nrepeat: [key]"));
        let mut rules = FlagRules::default();
        Field::read(&source, |file| rules.read(file)).unwrap();
        let words = |text: &str| -> Vec<Node> {
            let node = |word: &str| Node {
                value: Value::String(word.into()),
                origin: source.start().into(),
            };
            text.split(' ').map(node).collect()
        };
        let mut command = words(command);
        rules.merge(&mut command, words(flags));
        command.iter().filter_map(Node::as_str).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_flag_replaces_its_namesake_in_place() {
        assert_eq!(merged("x --a-b=1 --v=2", "--c --a_b=3 -v=4"), "x --a_b=3 -v=4 --c");
        assert_eq!(merged("x --s=1 --t --s=2", "--s=3 --s=4"), "x --s=3 --s=4 --t");
    }

    #[test]
    fn a_value_in_its_own_word_goes_with_its_flag() {
        assert_eq!(
            merged("x --port 1 --dry file", "--port=2 --dry=false"),
            "x --port=2 --dry=false file"
        );
        assert_eq!(merged("x --gates A=true", "--gates=B=true"), "x --gates A=true,B=true");
    }

    #[test]
    fn a_trailing_dash_removes() {
        assert_eq!(merged("x --a=1 --b=2- --a=3", "--a- --absent-"), "x --b=2-");
        assert_eq!(merged("x --key=1", "--key- --key=2"), "x --key=2");
    }

    #[test]
    fn some_flags_add_up_or_repeat() {
        assert_eq!(
            merged("x --gates=A=true,B=true", "--gates=A=false,C=true"),
            "x --gates=A=false,B=true,C=true"
        );
        assert_eq!(merged("x --key=1", "--key=2 --key=3"), "x --key=2 --key=3 --key=1");
    }
}
