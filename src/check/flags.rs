//! Checks flags, their values and feature gates against the catalog's tables of what each program
//! accepts in the target release.

use std::net::IpAddr;

use foldhash::{HashMap, HashMapExt};

use super::Check;
use super::command::{ContainerCommand, GivenFlag, KnownProgram, Word};
use super::finding::{finding, shown};
use super::lifetime::{FLAGS, GATES, PLUGINS};
use crate::catalog::FlagRole;
use crate::diagnostic::{Result, one_of, rule};
use crate::kube::{Version, address, forms, go, node_label, quantity};
use crate::model::{Node, Value};

impl Check<'_> {
    pub(super) fn flags(&self, command: &ContainerCommand) -> Result<()> {
        let program = &command.program;
        for stray in &command.strays {
            let message = format!(
                "{} takes no argument, but gets {}",
                program.name,
                shown(stray.node, stray.text)
            );
            let hint = "each flag must be a separate item that starts with `--`; a switch takes its value after `=`";
            self.add(finding(rule::BAD_FLAG_VALUE, stray.node, message).hint(hint));
        }
        // With `--emulated-version`, the program acts as an older release, in which a gate may not
        // be locked yet.
        let enforces_locks = command.values(FlagRole::Emulates).next().is_none();
        let mut seen: HashMap<&str, &GivenFlag> = HashMap::with_capacity(command.flags.len());
        for flag in &command.flags {
            // A flag has details if it was found in the program's table.
            let is_accepted = flag.details.is_some() && program.is_exact();
            if !is_accepted && !self.check_name(program, &FLAGS, &flag.name, flag.word.node)? {
                continue;
            }
            let details = flag.details.as_deref().unwrap_or("text;list");
            if let Some(first) =
                seen.insert(&flag.name, flag).filter(|_| !details.contains(";list"))
            {
                self.add(
                    finding(
                        rule::REPEATED_FLAG,
                        flag.word.node,
                        format!("--{} is given twice, and the last wins", flag.name),
                    )
                    .related(first.word.node, "first given at")
                    .about(&flag.name)
                    .hint("remove one of the two"),
                );
            }
            if flag.lacks_value {
                let lack = finding(
                    rule::BAD_FLAG_VALUE,
                    flag.word.node,
                    format!("--{} needs a value", flag.name),
                );
                self.add(lack.about(&flag.name).hint("write `--name=value`"));
            }
            let Some(value) = flag.value else { continue };
            if let Err(wanted) = fits(details.split(';').next().unwrap_or_default(), value.text) {
                self.bad_value(flag, value, wanted, "fix the value");
            }
            value.items().try_for_each(|item| self.item(program, flag, item, enforces_locks))?;
        }
        Ok(())
    }

    /// Checks one comma-separated item of a flag's value.
    fn item(
        &self,
        program: &KnownProgram,
        flag: &GivenFlag,
        item: Word,
        enforces_locks: bool,
    ) -> Result<()> {
        match flag.role {
            Some(FlagRole::Plugins) => {
                _ = self.check_name(program, &PLUGINS, item.text, item.node)?
            }
            Some(FlagRole::Gates) => {
                let pair = item.text.trim_start_matches("kube:").split_once('=');
                match pair.and_then(|(name, value)| Some((name.trim(), go::boolean(value.trim())?)))
                {
                    Some((name, value)) => {
                        self.gate(program, name, enforces_locks.then_some(value), item.node)?
                    }
                    None => {
                        self.bad_value(flag, item, "`Name=true` or `Name=false`", "fix that item")
                    }
                }
            }
            Some(FlagRole::NodeLabels) => self.node_label(item),
            _ => {}
        }
        let values = self.notes.values.get(&flag.name);
        if let Some(values) = values.filter(|values| values.iter().all(|value| value != item.text))
        {
            let typed = if item.node.origin.secret { "" } else { item.text };
            self.bad_value(
                flag,
                item,
                "one of a fixed set of values",
                &one_of(typed, values.iter().map(String::as_str)),
            );
        }
        Ok(())
    }

    fn node_label(&self, label: Word) {
        let (key, value) = label.text.split_once('=').unwrap_or((label.text, ""));
        let hint = if !(forms::QUALIFIED.fits)(key) {
            format!("its name must be {}", forms::QUALIFIED.wanted)
        } else if !value.is_empty() && !(forms::LABEL_VALUE.fits)(value) {
            format!("its value must be {}", forms::LABEL_VALUE.wanted)
        } else if !node_label::is_allowed(key) {
            "use a domain of your own, or `kubectl label node` once the node has joined".into()
        } else {
            return;
        };
        let message =
            format!("the kubelet refuses to start with the label {}", shown(label.node, key));
        self.add(finding(rule::BAD_FLAG_VALUE, label.node, message).about(label.text).hint(hint));
    }

    fn gate(
        &self,
        program: &KnownProgram,
        name: &str,
        value: Option<bool>,
        node: &Node,
    ) -> Result<()> {
        let mut lock =
            program.words("gates").and_then(|gates| gates.get(name)?.parse::<bool>().ok());
        if !program.is_exact() && program.version != Version::NEWEST {
            let changes = self.context.catalog.changes(program.family())?;
            let changes =
                changes.iter().filter(|it| it.is_about(&program.name, "gates") && it.covers(name));
            let mut locks = changes.filter_map(|it| it.lock).filter(|it| it.0 <= program.version);
            lock = locks.next().map(|it| it.1).or(lock);
        }
        if self.check_name(program, &GATES, name, node)?
            && let Some((lock, _)) = lock.zip(value).filter(|(lock, value)| lock != value)
        {
            let message =
                format!("in {}, the feature gate {name} is locked to {lock}", program.release());
            self.add(finding(rule::LOCKED_GATE, node, message).about(name).hint("remove it"));
        }
        Ok(())
    }

    /// Checks the feature gates in a configuration file.
    pub(super) fn gate_map(&self, program: &KnownProgram, gates: &Node) -> Result<()> {
        gates.entries().iter().try_for_each(|(name, node)| {
            let value = if let Value::Boolean(value) = node.value { Some(value) } else { None };
            self.gate(program, name, value, node)
        })
    }

    fn bad_value(&self, flag: &GivenFlag, value: Word, wanted: &str, hint: &str) {
        let message =
            format!("--{} takes {wanted}, but gets {}", flag.name, shown(value.node, value.text));
        self.add(finding(rule::BAD_FLAG_VALUE, value.node, message).about(value.text).hint(hint));
    }
}

/// Checks that `text` is a valid value of the flag type `kind`. The error describes the expected
/// value.
fn fits(kind: &str, text: &str) -> Result<(), &'static str> {
    let is_within =
        |least: i128, most: i128| go::integer(text).is_some_and(|it| (least..=most).contains(&it));
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (is_fitting, wanted) = match kind {
        "boolean" => (go::boolean(text).is_some(), "`true` or `false`"),
        "int32" => (is_within(i32::MIN.into(), i32::MAX.into()), "a whole number of 32 bits"),
        "int64" => (is_within(i64::MIN.into(), i64::MAX.into()), "a whole number"),
        "uint32" => (is_within(0, u32::MAX.into()), "a whole number of 0 or more"),
        "uint64" => (is_within(0, u64::MAX.into()), "a whole number of 0 or more"),
        "number" => (text.parse::<f64>().is_ok(), "a number"),
        "duration" => (quantity::is_duration(unsigned), "a duration, such as 90s"),
        "quantity" => (quantity::is_quantity(unsigned), "a quantity, such as 64Mi"),
        "ip" => (text.is_empty() || text.trim().parse::<IpAddr>().is_ok(), "an IP address"),
        "urls" => (
            text.is_empty() || text.split(',').all(address::is_etcd_url),
            "URLs with a port and no path",
        ),
        _ => (true, ""),
    };
    if is_fitting { Ok(()) } else { Err(wanted) }
}
