//! Finds the known program in the command line of a container or a systemd unit, and parses the
//! flags as that program would. The checks of flags, ports, files and address ranges work on the
//! result.

use super::Check;
use crate::catalog::{FlagRole, PROGRAM_RULES};
use crate::diagnostic::Result;
use crate::kube::command_line::{Argument, CommandLine, KnownFlags, ProgramCall, base_name};
use crate::kube::programs::{ProgramTable, Words};
use crate::kube::{Version, image, object};
use crate::model::Node;

/// A program for which the catalog has a table of flags, or rules.
pub(super) struct KnownProgram {
    pub name: String,
    /// The project whose releases the program follows: `Kubernetes`, or the program's own name.
    pub owner: String,
    pub version: Version,
    /// `None` for a program that has only rules.
    pub table: Option<ProgramTable>,
    pub table_version: Version,
}

pub(super) struct ContainerCommand<'a> {
    pub container: &'a Node,
    pub program: KnownProgram,
    pub flags: Vec<GivenFlag<'a>>,
    /// The words that are neither a flag nor a flag's value.
    pub strays: Vec<Word<'a>>,
    /// Whether a variable may expand to further flags.
    pub has_hidden_flags: bool,
}

pub(super) struct GivenFlag<'a> {
    pub word: Word<'a>,
    pub name: String,
    /// The flag's entry in the program table, as `TYPE;MARK...`. `None` for an unknown flag.
    pub details: Option<String>,
    pub role: Option<FlagRole>,
    /// `None` for a switch, for a missing value, and for a value that is only expanded at run time.
    pub value: Option<Word<'a>>,
    pub lacks_value: bool,
    /// True for a switch that is written without a value.
    pub is_bare: bool,
}

/// A piece of a command line, and the node that contains it. The piece may be the node's entire
/// text.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub node: &'a Node,
    pub text: &'a str,
}

impl KnownProgram {
    pub fn words(&self, topic: &str) -> Option<Words<'_>> {
        self.table.as_ref()?.line(&self.name, topic)
    }

    /// The program's name if it has its own releases, as etcd does. Empty for a Kubernetes
    /// component.
    pub fn family(&self) -> &str {
        if self.owner == self.name { &self.name } else { "" }
    }

    /// Whether the program uses Go's standard flag syntax, in which `-name` equals `--name`. Such a
    /// program may also have subcommands.
    fn is_go_style(&self) -> bool {
        self.words("syntax").and_then(|words| words.get("go")).is_some()
    }

    /// Whether the table describes the program's exact release. For a program with its own releases
    /// the patch version counts too, because etcd gains flags in patch releases.
    pub fn is_exact(&self) -> bool {
        self.table_version.without_patch() == self.version.without_patch()
            && (self.family().is_empty() || self.table_version >= self.version)
    }

    /// The release as messages name it, such as `Kubernetes 1.34` or `etcd 3.6`.
    pub fn release(&self) -> String {
        match self.version {
            Version::NEWEST => format!("today's {}", self.owner),
            version => format!("{} {}", self.owner, version.minor_name()),
        }
    }
}

impl<'a> ContainerCommand<'a> {
    /// The flags that have this role and a known value, each with its value.
    pub fn values(&self, role: FlagRole) -> impl Iterator<Item = (&GivenFlag<'a>, Word<'a>)> {
        let flags = self.flags.iter().filter(move |flag| flag.role == Some(role));
        flags.filter_map(|flag| Some((flag, flag.value?)))
    }
}

impl<'a> Word<'a> {
    /// Splits the word at commas, and skips empty items.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let texts = self.text.split(',').map(str::trim).filter(|text| !text.is_empty());
        texts.map(move |text| Self { text, ..self })
    }
}

impl<'a> Check<'a> {
    /// Looks up a program and determines its version. `None` if the catalog does not know the
    /// program.
    pub(super) fn program(&self, name: &str, image: &str) -> Result<Option<KnownProgram>> {
        let catalog = self.context.catalog;
        let (owner, version) = if catalog.has_own_releases(name) {
            // Trust the tag only if the image is named after the program. Another image's tag need
            // not be the program's version.
            let tag = image::tag_of(image).filter(|_| image.contains(name));
            (name, tag.and_then(Version::parse).unwrap_or(Version::NEWEST))
        } else {
            ("", self.version.unwrap_or(Version::NEWEST))
        };
        let table =
            catalog.programs(owner, version)?.filter(|it| it.1.line(name, "flags").is_some());
        if table.is_none() && catalog.rule_set(PROGRAM_RULES, name)?.is_none() {
            return Ok(None);
        }
        let (table_version, table) = table.map_or((version, None), |it| (it.0, Some(it.1)));
        let owner = if owner.is_empty() { "Kubernetes" } else { owner }.to_owned();
        Ok(Some(KnownProgram { name: name.to_owned(), owner, version, table, table_version }))
    }

    /// Parses the first call of a known program in a container's command line. Calls of subcommands
    /// are skipped.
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

    /// Parses the command line of a systemd unit.
    pub(super) fn command_of_unit(&self, line: &'a Node) -> Result<Option<ContainerCommand<'a>>> {
        let words =
            line.items().iter().filter_map(|node| Some(Word { node, text: node.as_str()? }));
        let words: Vec<_> = words.collect();
        let [first, rest @ ..] = &words[..] else { return Ok(None) };
        let program = self.program(base_name(first.text), "")?;
        Ok(program.map(|program| self.parse(line, program, rest, false)))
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
        let is_expanded_later = |word: &Word| {
            word.text.contains("$(")
                || (is_script && word.text.contains(['$', '`', '\'', '"', '\\']))
        };
        let words: Vec<_> = words.iter().copied().filter(|word| word.text != "--").collect();
        let texts: Vec<_> = words.iter().map(|word| word.text).collect();
        let (mut flags, mut strays) = (Vec::new(), Vec::new());
        let has_table = program.table.is_some();
        let line = if has_table {
            CommandLine::parse_known(&texts, known)
        } else {
            CommandLine::parse(&texts)
        };
        let mut has_hidden_flags = false;
        for argument in line.0 {
            match argument {
                Argument::Positional(position) => {
                    let is_stray =
                        |it: &Word| has_table && !it.text.is_empty() && !is_expanded_later(it);
                    has_hidden_flags |= is_expanded_later(&words[position]);
                    strays.extend(Some(words[position]).filter(|it| !is_script && is_stray(it)));
                }
                Argument::Flag(flag) if flag.name.contains(['$', '`', '\'', '"']) => {
                    has_hidden_flags = true
                }
                Argument::Flag(flag) => flags.push(GivenFlag {
                    word: words[flag.words.start],
                    details: known.flags.get(&flag.name).map(str::to_owned),
                    role: self.notes.role(&flag.name).filter(|_| has_table),
                    value: flag
                        .value
                        .map(|text| Word { text, ..words[flag.last_word()] })
                        .filter(|value| !is_expanded_later(value)),
                    lacks_value: flag.lacks_value && !is_script,
                    is_bare: flag.value.is_none() && !flag.lacks_value,
                    name: flag.name,
                }),
            }
        }
        ContainerCommand { container, program, flags, strays, has_hidden_flags }
    }
}
