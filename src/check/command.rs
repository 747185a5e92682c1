//! A container's command line, read as its program reads it.

use super::Check;
use crate::catalog::FlagRole;
use crate::diagnostic::Result;
use crate::kube::command_line::{Argument, CommandLine, KnownFlags, ProgramCall, base_name};
use crate::kube::programs::{ProgramTable, Words};
use crate::kube::{Version, image, object};
use crate::model::Node;

pub(super) struct KnownProgram {
    pub name: String,
    /// `Kubernetes`, or the program's own name.
    pub owner: String,
    pub version: Version,
    pub table: ProgramTable,
    pub table_version: Version,
}

pub(super) struct ContainerCommand<'a> {
    pub container: &'a Node,
    pub program: KnownProgram,
    pub flags: Vec<GivenFlag<'a>>,
    /// The words that are neither a flag nor its value.
    pub strays: Vec<Word<'a>>,
}

pub(super) struct GivenFlag<'a> {
    pub word: Word<'a>,
    pub name: String,
    /// The table's `TYPE;MARK...`; none for an unknown flag.
    pub details: Option<String>,
    pub role: Option<FlagRole>,
    /// None for a switch, for a value that is filled in later, and for one that is missing.
    pub value: Option<Word<'a>>,
    pub lacks_value: bool,
}

/// A text, and the node that it is all or a part of.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub node: &'a Node,
    pub text: &'a str,
}

impl KnownProgram {
    pub fn words(&self, what: &str) -> Option<Words<'_>> {
        self.table.line(&self.name, what)
    }

    /// Its name if it has releases of its own, and otherwise empty.
    pub fn family(&self) -> &str {
        if self.owner == self.name { &self.name } else { "" }
    }

    /// Whether it takes one dash for two, and has subcommands.
    fn is_go_style(&self) -> bool {
        self.words("syntax").and_then(|words| words.get("go")).is_some()
    }

    /// Whether its table is of this very release. etcd gains flags in patch releases.
    pub fn is_exact(&self) -> bool {
        self.table_version.without_patch() == self.version.without_patch()
            && (self.family().is_empty() || self.table_version >= self.version)
    }

    /// `Kubernetes 1.34`, `etcd 3.6`
    pub fn release(&self) -> String {
        match self.version {
            Version::NEWEST => format!("today's {}", self.owner),
            version => format!("{} {}", self.owner, version.minor_name()),
        }
    }
}

impl<'a> ContainerCommand<'a> {
    pub fn values(&self, role: FlagRole) -> impl Iterator<Item = (&GivenFlag<'a>, Word<'a>)> {
        let flags = self.flags.iter().filter(move |flag| flag.role == Some(role));
        flags.filter_map(|flag| Some((flag, flag.value?)))
    }
}

impl<'a> Word<'a> {
    /// The parts between its commas.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let texts = self.text.split(',').map(str::trim).filter(|text| !text.is_empty());
        texts.map(move |text| Self { text, ..self })
    }
}

impl<'a> Check<'a> {
    /// None if the catalog has no table for it.
    pub(super) fn program(&self, name: &str, image: &str) -> Result<Option<KnownProgram>> {
        let catalog = self.context.catalog;
        let (owner, version) = if catalog.has_own_releases(name) {
            // An image of another name need not be tagged with this program's version.
            let tag = image::tag_of(image).filter(|_| image.contains(name));
            (name, tag.and_then(Version::parse).unwrap_or(Version::NEWEST))
        } else {
            ("", self.version.unwrap_or(Version::NEWEST))
        };
        let Some((table_version, table)) = catalog.programs(owner, version)? else {
            return Ok(None);
        };
        let owner = if owner.is_empty() { "Kubernetes" } else { owner }.to_owned();
        let program = KnownProgram { name: name.to_owned(), owner, version, table, table_version };
        Ok(program.words("flags").is_some().then_some(program))
    }

    pub(super) fn command(&self, container: &'a Node) -> Result<Option<ContainerCommand<'a>>> {
        let nodes = object::command_line(container);
        let words: Vec<_> =
            nodes.filter_map(|node| Some(Word { node, text: node.as_str()? })).collect();
        let texts: Vec<_> = words.iter().map(|word| word.text).collect();
        let image = container.text_at(&["image"]).unwrap_or_default();
        for call in ProgramCall::find_all(&texts, &self.notes.wrappers) {
            let Some(program) = self.program(call.program(), image)? else { continue };
            let word = |&(position, text): &(usize, &'a str)| Word { text, ..words[position] };
            let line: Vec<_> = call.words.iter().map(word).collect();
            let [first, rest @ ..] = &line[..] else { continue };
            let has_subcommand = program.is_go_style()
                && rest
                    .first()
                    .is_some_and(|it| !it.text.starts_with(['-', '$']) && !it.text.contains('='));
            if !has_subcommand {
                let mut command = self.parse(container, program, rest, call.is_in_script);
                command.strays.extend(first.text.contains(' ').then_some(*first));
                return Ok(Some(command));
            }
        }
        Ok(None)
    }

    /// As lenient as for a script, since systemd fills in variables and specifiers.
    pub(super) fn command_of_unit(&self, line: &'a Node) -> Result<Option<ContainerCommand<'a>>> {
        let words =
            line.items().iter().filter_map(|node| Some(Word { node, text: node.as_str()? }));
        let words: Vec<_> = words.collect();
        let [first, rest @ ..] = &words[..] else { return Ok(None) };
        let program = self.program(base_name(first.text), "")?;
        Ok(program.map(|program| self.parse(line, program, rest, true)))
    }

    fn parse(
        &self,
        container: &'a Node,
        program: KnownProgram,
        words: &[Word<'a>],
        is_script: bool,
    ) -> ContainerCommand<'a> {
        let known = KnownFlags {
            flags: program.words("flags").unwrap_or_default(),
            shorthands: program.words("shorthands").unwrap_or_default(),
            is_go_style: program.is_go_style(),
        };
        let is_filled_later = |word: &Word| {
            word.text.contains("$(")
                || (is_script && word.text.contains(['$', '`', '\'', '"', '\\', '%']))
        };
        let words: Vec<_> = words.iter().copied().filter(|word| word.text != "--").collect();
        let texts: Vec<_> = words.iter().map(|word| word.text).collect();
        let (mut flags, mut strays) = (Vec::new(), Vec::new());
        for argument in CommandLine::parse_known(&texts, known).0 {
            match argument {
                Argument::Positional(position) => {
                    let is_stray = |it: &Word| !it.text.is_empty() && !is_filled_later(it);
                    strays.extend(Some(words[position]).filter(|it| !is_script && is_stray(it)));
                }
                Argument::Flag(flag) if flag.name.contains(['$', '`', '\'', '"']) => {}
                Argument::Flag(flag) => flags.push(GivenFlag {
                    word: words[flag.words.start],
                    details: known.flags.get(&flag.name).map(str::to_owned),
                    role: self.notes.role(&flag.name),
                    value: flag
                        .value
                        .map(|text| Word { text, ..words[flag.last_word()] })
                        .filter(|value| !is_filled_later(value)),
                    lacks_value: flag.lacks_value && !is_script,
                    name: flag.name,
                }),
            }
        }
        ContainerCommand { container, program, flags, strays }
    }
}
