//! Applies the catalog's program rules to each command line, and to the configuration files that
//! its flags name. Nothing here knows a particular program. docs/program-rules.md has the format.

mod documents;
mod evaluate;
mod locate;
mod lookup;
mod message;
mod passed;
mod value;

use std::cell::RefCell;
use std::path::PathBuf;

use foldhash::HashMap;

use super::command::{ContainerCommand, GivenFlag, KnownProgram};
use super::{Check, Object, Pod};
use crate::catalog::{FlagRole, Group, PROGRAM_RULES, RuleSet};
use crate::diagnostic::Result;
use crate::kube::programs::Words;
use crate::kube::{Shape, object};
use crate::model::Node;
use documents::ConfigDocument;
pub(super) use locate::FileIndex;
pub use locate::NodeFiles;
pub use passed::PassedRuns;
use value::OptionValue;

/// One start of a program: its command line, and what it can see.
struct ProgramStart<'a> {
    name: &'a str,
    program: Option<&'a KnownProgram>,
    flag_table: Option<Words<'a>>,
    default_table: Option<Words<'a>>,
    /// `None` for a file that no command line names.
    command: Option<&'a ContainerCommand<'a>>,
    /// The last occurrence of each flag.
    flags: HashMap<&'a str, &'a GivenFlag<'a>>,
    /// Whether the program may get further flags, from a variable.
    has_hidden_flags: bool,
    has_gate_flag: bool,
    /// `None` for a systemd unit.
    pod: Option<&'a Pod<'a>>,
    files: &'a FileIndex<'a>,
    /// The maps of feature gates in the program's configuration, lowest first. `None` if that
    /// configuration cannot be seen.
    gate_maps: Option<Vec<&'a Node>>,
    /// Where to report a value that is written nowhere.
    anchor: &'a Node,
}

/// Where the fields of the rules come from.
#[derive(Clone, Copy)]
enum FieldSource<'a> {
    /// The program has no configuration file, so flags supply the fields.
    Flags,
    /// The file is not among those that the check can see.
    Unseen,
    /// A file, and then any files that override it.
    Documents(&'a [&'a Node]),
}

/// Evaluates one set of rules.
struct Evaluator<'a> {
    check: &'a Check<'a>,
    start: &'a ProgramStart<'a>,
    rules: &'a RuleSet,
    fields: FieldSource<'a>,
    /// The folder that a relative path in a field starts from.
    folder: PathBuf,
    /// The number of files that led to this one.
    depth: usize,
    /// The values that the current rule and its enclosing conditions have read.
    consulted: RefCell<Vec<OptionValue<'a>>>,
}

impl Check<'_> {
    /// Applies a program's rules to its command line and its files.
    pub(super) fn program_rules(
        &self,
        command: &ContainerCommand,
        pod: Option<&Pod>,
        files: &FileIndex,
    ) -> Result<()> {
        let name = &command.program.name;
        let Some(rules) = self.context.catalog.rule_set(PROGRAM_RULES, name)? else {
            return Ok(());
        };
        let reads_variables = rules.environment.as_deref().is_some_and(|prefix| {
            let is_flag =
                |it: &Node| it.text_at(&["name"]).is_some_and(|it| it.starts_with(prefix));
            command.container.items_at("env").iter().any(is_flag)
                || !command.container.items_at("envFrom").is_empty()
        });
        let start = ProgramStart {
            name,
            program: Some(&command.program),
            flag_table: command.program.words("flags"),
            default_table: command.program.words("defaults"),
            command: Some(command),
            flags: command.flags.iter().map(|flag| (flag.name.as_str(), flag)).collect(),
            has_hidden_flags: command.has_hidden_flags || reads_variables,
            has_gate_flag: command.values(FlagRole::Gates).next().is_some(),
            pod,
            files,
            gate_maps: Some(Vec::new()),
            anchor: command.container.get("command").unwrap_or(command.container),
        };
        self.unless_passed(&start, command.container, &rules, || {
            let on_flags = Evaluator::new(self, &start, &rules, FieldSource::Flags);
            if !on_flags.applies() {
                return Ok(());
            }
            match on_flags.main_config()? {
                None => on_flags.run(),
                Some((folder, documents)) => self.with_config(&start, &rules, folder, &documents),
            }
        })
    }

    /// Applies rules to the configuration files that no flag has named: loose files, and the
    /// kubelet's file if its unit is not among the rendered files.
    pub(super) fn unclaimed_configs(&self, files: &FileIndex) -> Result<()> {
        for object @ Object { file, node } in files.objects.iter().copied() {
            let (api_version, kind) = (object::api_version(node), object::kind(node));
            let group = object::group_of(api_version).unwrap_or_default();
            let is_in_schema = || self.schema.kind(api_version, kind) != Shape::Any;
            let is_candidate = node.get("spec").is_none()
                && group.contains('.')
                && (file.template.group == Group::Loose
                    || (file.template.group == Group::File && is_in_schema()));
            if !is_candidate || files.is_claimed(node) {
                continue;
            }
            let Some((name, rules)) = self.context.catalog.rule_set_of_kind(group, kind)? else {
                continue;
            };
            let program = self.program(name, "")?;
            let start = ProgramStart {
                name: if program.is_some() { name } else { "the program" },
                program: program.as_ref(),
                flag_table: program.as_ref().and_then(|it| it.words("flags")),
                default_table: program.as_ref().and_then(|it| it.words("defaults")),
                command: None,
                flags: HashMap::default(),
                has_hidden_flags: false,
                has_gate_flag: false,
                pod: None,
                files,
                gate_maps: None,
                anchor: node,
            };
            self.set_subject(object);
            self.with_config(&start, &rules, PathBuf::new(), &[ConfigDocument::of(object)])?;
        }
        Ok(())
    }

    /// Applies the rules of a program that has a configuration file. `documents` is empty if that
    /// file cannot be seen.
    fn with_config(
        &self,
        start: &ProgramStart,
        rules: &RuleSet,
        folder: PathBuf,
        documents: &[ConfigDocument],
    ) -> Result<()> {
        let subject = self.subject.borrow().clone();
        let mut nodes = Vec::new();
        for document in documents.iter().rev() {
            document.object.into_iter().for_each(|object| self.set_subject(object));
            nodes.extend(self.decode(start.name, rules, document)?.then_some(&*document.node));
        }
        nodes.reverse();
        let is_seen = !nodes.is_empty() && nodes.len() == documents.len();
        let gates = rules.config.as_ref().and_then(|config| config.gates.as_deref());
        let gate_maps: Vec<_> = nodes.iter().filter_map(|node| node.get(gates?)).collect();
        if let Some(program) = start.program {
            gate_maps.iter().try_for_each(|gates| self.gate_map(program, gates))?;
        }
        let has_gates = rules.config.is_some() && (is_seen || gates.is_none());
        let start = ProgramStart {
            gate_maps: has_gates.then_some(gate_maps),
            flags: start.flags.clone(),
            ..*start
        };
        let fields = if is_seen { FieldSource::Documents(&nodes) } else { FieldSource::Unseen };
        let outcome = Evaluator { folder, ..Evaluator::new(self, &start, rules, fields) }.run();
        self.subject.replace(subject);
        outcome
    }
}

impl<'a> Evaluator<'a> {
    fn new(
        check: &'a Check<'a>,
        start: &'a ProgramStart<'a>,
        rules: &'a RuleSet,
        fields: FieldSource<'a>,
    ) -> Self {
        let (folder, consulted) = Default::default();
        Self { check, start, rules, fields, folder, depth: 0, consulted }
    }
}
