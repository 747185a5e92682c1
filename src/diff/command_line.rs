//! Normalises a container's command line for `meaning`. Flags are compared by name, in any order,
//! and all other words by position.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::meaning::{Meaning, MeaningForm, Step};
use crate::format::yaml::flow;
use crate::kube::command_line::{Argument, CommandLine, Flag};
use crate::kube::flags::FlagRules;
use crate::model::{Node, Value};

/// All values of one flag, or all positional words.
struct FlagGroup {
    step: Step,
    values: Vec<Node>,
    /// True if the value is a set of comma-separated items, such as feature gates.
    adds_up: bool,
}

pub fn meaning<'a>(line: &'a Node, rules: &FlagRules) -> Meaning<'a> {
    let mut groups: IndexMap<String, FlagGroup> = IndexMap::new();
    let mut add = |step: Step, adds_up, value| {
        groups
            .entry(step.name.clone())
            .or_insert(FlagGroup { step, values: Vec::new(), adds_up })
            .values
            .push(value);
    };
    // Flags after a `--` belong to another program, so their names get a prefix.
    let mut section = String::new();
    let (mut negated, mut scripts) = (false, 0);
    let words = line.items();
    for (position, flag) in compared_arguments(words) {
        let word = &words[position];
        let text = word.as_str().unwrap_or_default();
        let Some(flag) = flag else {
            section.push_str(if text == "--" { "-- " } else { "" });
            negated = text == "!";
            let mut word = word.clone();
            if text.contains('\n') {
                scripts += 1;
                let name = format!("(script {scripts})");
                add(Step::fixed(&name), false, word.clone());
                word.value = Value::String(name);
            }
            add(Step::fixed("(positional)"), false, word);
            continue;
        };
        let mut value = word.clone();
        value.value = Value::String(flag.value.unwrap_or("true").to_owned());
        value.origin.absorb(&words[flag.last_word()].origin);
        let written = text.split('=').next().unwrap_or(text);
        let negation = if std::mem::take(&mut negated) { "! " } else { "" };
        let name = format!("{section}{negation}--{}", written.trim_start_matches('-'));
        let step = Step { fixed: is_conventional(text), ..Step::fixed(name) };
        add(step, rules.adds_up(&flag.name), value);
    }
    let children =
        groups.into_values().map(|group| (group.step, of_values(group.values, group.adds_up)));
    Meaning::branch(line, MeaningForm::Named { children: children.collect(), ordered: false })
}

/// Returns the position of each argument. An argument that is compared by name, and not by
/// position, comes with its parsed flag.
fn compared_arguments(words: &[Node]) -> Vec<(usize, Option<Flag<'_>>)> {
    let texts: Vec<_> = words.iter().map(|word| word.as_str().unwrap_or_default()).collect();
    let mut arguments = Vec::new();
    for argument in CommandLine::parse(&texts).0 {
        let flag = match argument {
            Argument::Flag(flag) => flag,
            Argument::Positional(position) => {
                arguments.push((position, None));
                continue;
            }
        };
        let (first, last) = (flag.words.start, flag.last_word());
        let has_equals = flag.value.is_some() && first == last;
        // Only the program knows whether a short option such as `-r` takes a value, so short
        // options are compared by position. So is a secret, unless it looks like `--name=value`: a
        // secret may happen to start with a dash, and flag names are not masked.
        let is_named = match words[first].origin.secret {
            true => is_conventional(texts[first]) && has_equals,
            false => !flag.removes && (texts[first].starts_with("--") || has_equals),
        };
        // In `--switch false`, `false` is a separate argument. Go programs do not read it as the
        // flag's value.
        let is_separate = matches!(words[last].as_str(), None | Some("true" | "false" | "!"));
        if !is_named {
            arguments.extend(flag.words.map(|position| (position, None)));
        } else if is_separate {
            let switch = Flag { value: None, words: first..last, ..flag };
            arguments.extend([(first, Some(switch)), (last, None)]);
        } else {
            arguments.push((first, Some(flag)));
        }
    }
    arguments
}

/// True if a flag has the conventional form: two dashes and a lower-case name.
fn is_conventional(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or(word);
    name.starts_with("--") && !name.contains(char::is_uppercase)
}

/// Combines all values of one flag into a leaf. With `adds_up`, the comma-separated items are
/// sorted by key for the comparison.
fn of_values<'a>(mut values: Vec<Node>, adds_up: bool) -> Meaning<'a> {
    let canonical = |value: &Node| match value.as_str().filter(|_| adds_up) {
        Some(text) => {
            let mut items: Vec<_> = text.split(',').collect();
            items.sort_by_key(|item| item.split('=').next());
            format!("{items:?}")
        }
        None => value.as_str().map_or_else(|| flow(value), |text| format!("{}:{text}", text.len())),
    };
    let canonical = values.iter().map(canonical).collect::<Vec<_>>().join("\n");
    let node = match values.len() {
        1 => values.remove(0),
        _ => Node { origin: values[0].origin.clone(), value: Value::List(values) },
    };
    Meaning::leaf(Cow::Owned(node), &canonical)
}
