//! Checks that a flag, a feature gate or an admission plugin exists in a program's release. If the
//! name does not exist, the finding says when it was removed or added. The `flags` module calls
//! this for every such name.

use std::collections::BTreeSet;

use super::command::KnownProgram;
use super::finding::finding;
use super::{Check, Object};
use crate::catalog::{Limits, ProgramChange};
use crate::diagnostic::{Result, Rule, did_you_mean, rule};
use crate::kube::Version;
use crate::model::Node;
use crate::render::RenderedFile;
use crate::settings::NodeContext;

/// A category of names that a program accepts: flags, feature gates or admission plugins.
pub(super) struct Topic {
    /// The keyword that marks this topic's lines in the program tables.
    keyword: &'static str,
    noun: &'static str,
    prefix: &'static str,
    unknown: Rule,
    removed: Rule,
}

pub(super) const FLAGS: Topic = Topic {
    keyword: "flags",
    noun: "flag",
    prefix: "--",
    unknown: rule::UNKNOWN_FLAG,
    removed: rule::REMOVED_FLAG,
};
pub(super) const GATES: Topic = Topic {
    keyword: "gates",
    noun: "feature gate",
    prefix: "",
    unknown: rule::UNKNOWN_GATE,
    removed: rule::REMOVED_GATE,
};
pub(super) const PLUGINS: Topic = Topic {
    keyword: "plugins",
    noun: "admission plugin",
    prefix: "",
    unknown: rule::UNKNOWN_PLUGIN,
    removed: rule::REMOVED_PLUGIN,
};

/// Returns a sentence for each release whose programs these files run, but whose own table of flags
/// the catalog lacks.
pub fn missing_tables(files: &[RenderedFile], context: &NodeContext) -> Result<BTreeSet<String>> {
    let (release, limits) = (context.settings.release()?, Limits::default());
    let (schema, notes) = (context.settings.schema()?, context.catalog.program_notes()?);
    let (check, mut commands) = (Check::new(context, schema, notes, &limits, release), Vec::new());
    for file in files {
        for node in file.objects.iter().chain(&file.pod) {
            commands
                .extend(check.pod(Object { file, node })?.into_iter().flat_map(|it| it.commands));
        }
        commands.extend(
            file.command.as_ref().map(|it| check.command_of_unit(it)).transpose()?.flatten(),
        );
    }
    let programs = commands.iter().map(|command| &command.program);
    let sentence = |program: &KnownProgram| {
        let (release, table) = match program.family() {
            "" => (program.release(), program.table_version.minor_name()),
            _ if program.version == Version::NEWEST => {
                (program.release(), program.table_version.to_string())
            }
            name => (format!("{name} {}", program.version), program.table_version.to_string()),
        };
        format!(
            "there is no flag table for {release}, so its flags were checked only against {table} and the known changes since"
        )
    };
    Ok(programs.filter(|it| !it.is_exact()).map(sentence).collect())
}

impl Check<'_> {
    /// Returns true if the program accepts `name`, or if its table does not cover the topic.
    /// Otherwise reports the name and returns false.
    pub(super) fn check_name(
        &self,
        program: &KnownProgram,
        topic: &Topic,
        name: &str,
        node: &Node,
    ) -> Result<bool> {
        let Some(known) = program.words(topic.keyword) else { return Ok(true) };
        let is_listed = known.get(name).is_some();
        if is_listed && program.is_exact() {
            return Ok(true);
        }
        let all = self.context.catalog.changes(program.family())?;
        let is_in_scope = |it: &&ProgramChange| it.is_about(&program.name, topic.keyword);
        let changes: Vec<_> = all.iter().filter(|it| it.covers(name)).filter(is_in_scope).collect();
        let noted_removal = changes.iter().filter_map(|change| change.removed).find(|removed| {
            *removed <= program.version && (!is_listed || *removed > program.table_version)
        });
        let added = changes.iter().find_map(|change| change.added);
        if noted_removal.is_none()
            && (is_listed || added.is_some_and(|added| added <= program.version))
        {
            return Ok(true);
        }
        let display_name =
            format!("{}{name}", if name.starts_with('-') { "" } else { topic.prefix });
        // The same gate is passed to several programs. Leaving the program out of the message makes
        // those findings identical, so that they are shown once.
        let of_program =
            if topic.prefix.is_empty() { String::new() } else { format!(" of {}", program.name) };
        let (noun, owner) = (topic.noun, &program.owner);
        let when = match noted_removal {
            Some(removed) => Some(format!("in {owner} {}", removed.minor_name())),
            None => self.removal_in_history(program, topic, name)?,
        };
        let draft = if let Some(when) = when {
            let instead = changes.iter().find_map(|change| change.instead.as_deref());
            finding(
                topic.removed,
                node,
                format!("the {noun} {display_name}{of_program} was removed {when}"),
            )
            .hint(instead.unwrap_or("remove it"))
            .warning_if(program.version == Version::NEWEST)
        } else {
            let (is_certain, release) = (program.is_exact() || added.is_some(), program.release());
            let hint = match (added.or(self.first_release_with(program, topic, name)?), is_certain) {
                (Some(added), _) => format!("it was added in {owner} {}", added.minor_name()),
                (None, _) if known.get(name.trim_start_matches('-')).is_some() => "write it with two dashes".into(),
                (None, _) if name.contains(' ') => "write `--name=value`, with no space".into(),
                (None, true) => did_you_mean(name, known.names()).unwrap_or("remove it".into()),
                (None, false) => did_you_mean(name, known.names()).unwrap_or_else(|| {
                    format!("the catalog's newest list is for {owner} {}; docs/releases.md explains how to generate a newer one", program.table_version.minor_name())
                }),
            };
            let subject = match !program.family().is_empty() || of_program.is_empty() {
                true => release,
                false => format!("{} of {release}", program.name),
            };
            // An unknown name may be a piece of the secret itself, so it must not be printed.
            let display_name = if node.origin.secret {
                "with the name given in this secret value"
            } else {
                &display_name
            };
            let verb = if is_certain { "has no" } else { "may have no" };
            finding(topic.unknown, node, format!("{subject} {verb} {noun} {display_name}"))
                .hint(hint)
                .warning_if(!is_certain)
        };
        self.add(draft.about(name));
        Ok(false)
    }

    /// Looks up in the history table when `name` was removed. The text completes the sentence "was
    /// removed ...".
    fn removal_in_history(
        &self,
        program: &KnownProgram,
        topic: &Topic,
        name: &str,
    ) -> Result<Option<String>> {
        let Some(history) = self.context.catalog.history()? else { return Ok(None) };
        let line =
            history.line(&program.name, topic.keyword).or_else(|| history.line("*", topic.keyword));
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

    /// The first later release of Kubernetes in which the program is known to accept `name`.
    fn first_release_with(
        &self,
        program: &KnownProgram,
        topic: &Topic,
        name: &str,
    ) -> Result<Option<Version>> {
        let catalog = self.context.catalog;
        for release in catalog.releases().into_iter().filter(|release| *release > program.version) {
            let Some((version, table)) = catalog.programs("", release)? else { continue };
            if table
                .line(&program.name, topic.keyword)
                .is_some_and(|known| known.get(name).is_some())
            {
                return Ok(Some(version));
            }
        }
        Ok(None)
    }
}
