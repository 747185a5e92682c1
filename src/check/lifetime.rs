//! Whether a program has a flag, a gate or an admission plugin at its release, and since when not.

use super::Check;
use super::command::KnownProgram;
use super::finding::finding;
use crate::catalog::ProgramChange;
use crate::diagnostic::{Result, Rule, did_you_mean, rule};
use crate::kube::Version;
use crate::model::Node;

pub(super) struct Topic {
    /// The word for its lines in the tables.
    what: &'static str,
    noun: &'static str,
    prefix: &'static str,
    unknown: Rule,
    removed: Rule,
}

pub(super) const FLAGS: Topic = Topic {
    what: "flags",
    noun: "flag",
    prefix: "--",
    unknown: rule::UNKNOWN_FLAG,
    removed: rule::REMOVED_FLAG,
};
pub(super) const GATES: Topic = Topic {
    what: "gates",
    noun: "feature gate",
    prefix: "",
    unknown: rule::UNKNOWN_GATE,
    removed: rule::REMOVED_GATE,
};
pub(super) const PLUGINS: Topic = Topic {
    what: "plugins",
    noun: "admission plugin",
    prefix: "",
    unknown: rule::UNKNOWN_PLUGIN,
    removed: rule::REMOVED_PLUGIN,
};

impl Check<'_> {
    /// Reports a name that the program does not have, and says whether all is well.
    pub(super) fn has(
        &self,
        program: &KnownProgram,
        topic: &Topic,
        name: &str,
        node: &Node,
    ) -> Result<bool> {
        let Some(known) = program.words(topic.what) else { return Ok(true) };
        let is_listed = known.get(name).is_some();
        if is_listed && program.is_exact() {
            return Ok(true);
        }
        let all = self.context.catalog.changes(program.family())?;
        let is_in_scope = |change: &&ProgramChange| {
            let scope = change.scope.split_once(' ');
            scope.is_some_and(|(whose, what)| {
                what == topic.what && (whose == "*" || whose == program.name)
            })
        };
        let changes: Vec<_> = all.iter().filter(|it| it.covers(name)).filter(is_in_scope).collect();
        let noted = changes.iter().filter_map(|change| change.removed).find(|removed| {
            *removed <= program.version && (!is_listed || *removed > program.table_version)
        });
        let added = changes.iter().find_map(|change| change.added);
        if noted.is_none() && (is_listed || added.is_some_and(|added| added <= program.version)) {
            return Ok(true);
        }
        let spelt = format!("{}{name}", if name.starts_with('-') { "" } else { topic.prefix });
        // A gate goes to several programs, and one finding is enough.
        let whose =
            if topic.prefix.is_empty() { String::new() } else { format!(" of {}", program.name) };
        let (noun, owner) = (topic.noun, &program.owner);
        let when = match noted {
            Some(removed) => Some(format!("in {owner} {}", removed.minor_name())),
            None => self.removal_in_history(program, topic, name)?,
        };
        let draft = if let Some(when) = when {
            let instead = changes.iter().find_map(|change| change.instead.as_deref());
            finding(topic.removed, node, format!("the {noun} {spelt}{whose} was removed {when}"))
                .hint(instead.unwrap_or("remove it"))
                .unsure(program.version == Version::NEWEST)
        } else {
            let (is_sure, release) = (program.is_exact() || added.is_some(), program.release());
            let hint = match (added.or(self.arrival(program, topic, name)?), is_sure) {
                (Some(added), _) => format!("it came with {owner} {}", added.minor_name()),
                (None, _) if known.get(name.trim_start_matches('-')).is_some() => "write it with two dashes".into(),
                (None, _) if name.contains(' ') => "write `--name=value`, with no space".into(),
                (None, true) => did_you_mean(name, known.names()).unwrap_or("remove it".into()),
                (None, false) => did_you_mean(name, known.names()).unwrap_or_else(|| {
                    format!("the newest list at hand is of {owner} {}; docs/releases.md tells how to make one", program.table_version.minor_name())
                }),
            };
            let subject = match !program.family().is_empty() || whose.is_empty() {
                true => release,
                false => format!("{} of {release}", program.name),
            };
            // A name that no program has may be a piece of the secret itself.
            let spelt = if node.origin.secret { "that this secret value names" } else { &spelt };
            let verb = if is_sure { "has no" } else { "may have no" };
            finding(topic.unknown, node, format!("{subject} {verb} {noun} {spelt}"))
                .hint(hint)
                .unsure(!is_sure)
        };
        self.add(draft.about(name));
        Ok(false)
    }

    /// Completes "was removed ...".
    fn removal_in_history(
        &self,
        program: &KnownProgram,
        topic: &Topic,
        name: &str,
    ) -> Result<Option<String>> {
        let Some(history) = self.context.catalog.history()? else { return Ok(None) };
        let line =
            history.line(&program.name, topic.what).or_else(|| history.line("*", topic.what));
        let dates = line.and_then(|line| line.get(name)?.split_once(';'));
        let dates = dates
            .and_then(|(last, gone)| Version::parse_minor(last).zip(Version::parse_minor(gone)));
        Ok(dates.filter(|(_, gone)| *gone <= program.version).map(|(last, gone)| {
            let next = Version { minor: last.minor.saturating_add(1), ..last };
            let (owner, [from, to]) = (&program.owner, [next, gone].map(Version::minor_name));
            if next == gone {
                format!("in {owner} {to}")
            } else {
                format!("between {owner} {from} and {to}")
            }
        }))
    }

    /// The first later release of Kubernetes that is known to have it.
    fn arrival(
        &self,
        program: &KnownProgram,
        topic: &Topic,
        name: &str,
    ) -> Result<Option<Version>> {
        let catalog = self.context.catalog;
        for release in catalog.releases().into_iter().filter(|release| *release > program.version) {
            let Some((version, table)) = catalog.programs("", release)? else { continue };
            if table.line(&program.name, topic.what).is_some_and(|known| known.get(name).is_some())
            {
                return Ok(Some(version));
            }
        }
        Ok(None)
    }
}
