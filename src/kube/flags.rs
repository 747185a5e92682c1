//! Merges flags into a command line by flag name. Patches and the extra flags from settings both go
//! through this module.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::command_line::{Argument, CommandLine, Flag};
use crate::diagnostic::Result;
use crate::format::yaml::Field;
use crate::model::{Node, Value};
use crate::sys::bytes;

/// How a new flag combines with a flag of the same name that is already on the command line.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Join {
    /// The value is a list such as `a=1,b=2`, `a<1,b<2` or `a,b`, whose items are merged by key.
    Items,
    /// The program accepts the flag several times, so both are kept.
    Repeat,
    /// The new flag replaces the old. This is the default, so a catalog lists it only to override
    /// the rule of a lower layer.
    Replace,
}

/// The catalog's rules for which flags are merged or repeated instead of being replaced.
#[derive(Debug, Default)]
pub struct FlagRules {
    joins: HashMap<String, Join>,
    /// For a flag, the flags that its program does not accept beside it. A `*` stands for any text.
    excluded: HashMap<String, Vec<String>>,
}

impl FlagRules {
    /// Adds the rules of one catalog file. They override any rules for the same flags from lower
    /// layers.
    pub fn read(&mut self, file: Field) -> Result<()> {
        let classes =
            [("add_up", Join::Items), ("repeat", Join::Repeat), ("replace", Join::Replace)];
        let fields = file.fields(&["add_up", "repeat", "replace", "excludes"])?;
        for (name, others) in fields.get("excludes").map_or(Ok(Vec::new()), |it| it.entries())? {
            self.excluded.insert(name.text()?.to_owned(), others.texts()?);
        }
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

    /// Merges `flags` into a container's command line, which is its `command` followed by its
    /// `args`. A flag goes into the list that already has a flag of that name, or else into the
    /// `preferred` list.
    pub fn merge_into_container(
        &self,
        fields: &mut Vec<(String, Node)>,
        preferred: &str,
        mut flags: Vec<Node>,
    ) {
        // A `command` that held only flags would replace the image's entrypoint, so flags go into
        // `args` if there is no `command` yet.
        let has_command =
            fields.iter().any(|(name, list)| name == "command" && !list.items().is_empty());
        let (primary, other) = if preferred == "command" && has_command {
            ("command", "args")
        } else {
            ("args", "command")
        };
        if let Some(words) =
            fields.iter_mut().find(|(name, _)| name == other).and_then(|(_, list)| list.items_mut())
        {
            self.drop_excluded(words, &flags);
            let present: HashSet<_> = flag_names(words).collect();
            let is_present =
                |word: &mut Node| flag_of(word).is_some_and(|it| present.contains(&it.name));
            let same_named = flags.extract_if(.., is_present).collect();
            self.merge(words, same_named);
        }
        let Some(origin) = flags.first().map(|flag| flag.origin.clone()) else { return };
        let position = fields.iter().position(|(name, _)| name == primary).unwrap_or_else(|| {
            fields.push((primary.into(), Node { value: Value::Null, origin }));
            fields.len() - 1
        });
        let list = &mut fields[position].1;
        let mut words = list.items_mut().map(std::mem::take).unwrap_or_default();
        self.merge(&mut words, flags);
        list.value = Value::List(words);
    }

    /// Removes the flags of a command line that one of the new `flags` excludes.
    fn drop_excluded(&self, command: &mut Vec<Node>, flags: &[Node]) {
        let added =
            flags.iter().filter_map(flag_of).filter(|it| !it.removes && it.value != Some(""));
        let excluded: Vec<_> =
            added.filter_map(|it| self.excluded.get(&it.name)).flatten().collect();
        if excluded.is_empty() {
            return;
        }
        let words: Vec<_> = command.iter().map(|word| word.as_str().unwrap_or_default()).collect();
        let dropped =
            CommandLine::parse(&words).0.into_iter().filter_map(|argument| match argument {
                Argument::Flag(flag)
                    if excluded.iter().any(|it| bytes::has_pattern(&flag.name, it)) =>
                {
                    Some(flag.words)
                }
                _ => None,
            });
        Vec::from_iter(dropped).into_iter().rev().for_each(|words| _ = command.drain(words));
    }

    /// Merges `flags` into a command line. By default, a flag replaces all flags of the same name,
    /// in place. A flag with a new name is appended, and `--name-` removes a flag.
    pub fn merge(&self, command: &mut Vec<Node>, flags: Vec<Node>) {
        self.drop_excluded(command, &flags);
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
            // A switch takes no separate value, so the word after the old flag is a positional
            // argument and must stay.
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
        // Repeated flags go ahead of the template's, because programs prefer the first occurrence.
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

/// The state of a merge for one flag name: its existing occurrences and its new ones.
#[derive(Default)]
struct FlagMerge {
    /// The existing occurrences that are kept. Each spans one word, or two for `--name value`.
    old: Vec<Range<usize>>,
    new: Vec<Node>,
    /// The index in the command line before which the new flags are inserted. An index past the end
    /// appends them.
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
    fn a_flag_replaces_the_flag_of_the_same_name_in_place() {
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
