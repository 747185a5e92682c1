//! Reads a configuration file as its program would: parses it, checks its API version and kind,
//! checks it against the schema, and then applies its rules.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::locate::FileLocation;
use super::value::{OptionContent, OptionValue};
use super::{Evaluator, FieldSource};
use crate::catalog::{FILE_RULES, FlagRole, OptionPath, RuleSet};
use crate::check::finding::{finding, shown};
use crate::check::{Check, Object};
use crate::diagnostic::{Place, Result, Source, rule};
use crate::kube::mounts::clean;
use crate::kube::{Shape, Version, object};
use crate::model::Node;
use crate::render::parse_config;
use crate::secret;

/// Files may name each other, so the chain has to end somewhere.
const DEEPEST_FILE: usize = 4;

pub struct ConfigDocument<'a> {
    pub node: Cow<'a, Node>,
    /// The rendered object that this is, if any.
    pub object: Option<Object<'a>>,
}

impl<'a> ConfigDocument<'a> {
    pub fn of(object: Object<'a>) -> Self {
        let mut node = Cow::Borrowed(object.node);
        if object.file.origin.secret {
            node.to_mut().walk_mut(&mut |node| node.origin.secret = true);
        }
        Self { node, object: Some(object) }
    }
}

impl Check<'_> {
    /// Checks a document's kind and types. Returns false if the program would not read it at all.
    pub(super) fn decode(
        &self,
        reader: &str,
        rules: &RuleSet,
        document: &ConfigDocument,
    ) -> Result<bool> {
        let node = &*document.node;
        let (api_version, kind) = (object::api_version(node), object::kind(node));
        if rules.kinds.is_empty() {
            return Ok(true);
        }
        let name = format!("{api_version}/{kind}");
        if rules.kinds.contains(&name) && self.schema.kind(api_version, kind) != Shape::Any {
            // The checks of objects have already walked a rendered one.
            if document.object.is_none() {
                self.walk_config(node, self.schema, &name, self.schema_is_exact);
            }
            return Ok(true);
        }
        let version = self.version.unwrap_or(Version::NEWEST);
        let configs = self.context.catalog.config_schema(version)?;
        let is_in_release = |name: &&String| {
            let (api_version, kind) = name.rsplit_once('/').unwrap_or_default();
            let mut schemas = configs.map(|it| it.0).into_iter().chain([self.schema]);
            schemas.any(|schema| schema.kind(api_version, kind) != Shape::Any)
        };
        let mut accepted: Vec<_> = rules.kinds.iter().filter(is_in_release).collect();
        if accepted.is_empty() {
            accepted.extend(&rules.kinds);
        }
        let is_exact = configs.is_some_and(|it| it.1);
        let fits =
            |own: &str, given: &str| own == given || (given.is_empty() && rules.assumes_kind);
        let is_it = |name: &&&String| {
            name.rsplit_once('/').is_some_and(|own| fits(own.0, api_version) && fits(own.1, kind))
        };
        let Some(name) = accepted.iter().find(is_it) else {
            self.wrong_kind(reader, node, &accepted, is_exact);
            return Ok(false);
        };
        if let Some((schema, _)) = configs {
            self.walk_config(
                node,
                schema,
                name,
                is_exact && !rules.ignores_unknown_fields(version),
            );
        }
        Ok(true)
    }

    fn wrong_kind(&self, reader: &str, node: &Node, accepted: &[&String], is_exact: bool) {
        let accepted: Vec<_> = accepted.iter().filter_map(|it| it.rsplit_once('/')).collect();
        let (api_version, kind) = (object::api_version(node), object::kind(node));
        let has_kind = accepted.iter().any(|it| it.1 == kind);
        let (field, text) = if has_kind { ("apiVersion", api_version) } else { ("kind", kind) };
        let blamed = node.get(field).unwrap_or(node);
        let message = match text {
            "" => format!("{reader} needs `{field}` in this file"),
            _ => format!("{reader} cannot read this file with the {field} {}", shown(blamed, text)),
        };
        let best = accepted.iter().find(|it| it.1 == kind).or(accepted.first());
        let (best_version, best_kind) = best.copied().unwrap_or_default();
        // A later release may have promoted the kind from alpha or beta.
        let may_be_newer = !is_exact
            && has_kind
            && ["alpha", "beta"].iter().any(|it| best_version.contains(it))
            && object::group_of(api_version) == object::group_of(best_version)
            && (api_version > best_version || best_version.starts_with(api_version));
        self.add(
            finding(rule::BAD_CONFIG_FILE, blamed, message)
                .hint(format!("use `apiVersion: {best_version}` and `kind: {best_kind}`"))
                .warning_if(may_be_newer),
        );
    }
}

impl<'a> Evaluator<'a> {
    /// Reads the program's own configuration file and its drop-ins, and returns them with the
    /// file's folder. `None` if it has neither. The list is empty if the file cannot be seen.
    pub(super) fn main_config(&self) -> Result<Option<(PathBuf, Vec<ConfigDocument<'a>>)>> {
        let Some(config) = &self.rules.config else { return Ok(None) };
        let value = |flag: &str| self.values(&OptionPath::parse(&format!("--{flag}"))?, None).pop();
        let Some(file) = value(&config.flag) else { return Ok(None) };
        let path = self.path_of(&file);
        let mut documents = match (&file.content, &path) {
            (OptionContent::Unknown, _) => return Ok(Some(Default::default())),
            _ if file.is_empty() => Vec::new(),
            (_, path) => match self.read(&file, path)? {
                Some(document) => vec![document],
                None => return Ok(Some(Default::default())),
            },
        };
        if let Some(folder) = config.drop_ins.as_deref().and_then(value).filter(|it| !it.is_empty())
        {
            for path in self.start.drop_ins(&self.path_of(&folder)) {
                documents.extend(self.read(&folder, &path)?);
            }
        }
        Ok((!documents.is_empty()).then(|| (parent(&path), documents)))
    }

    /// Checks that the file which `value` names can be opened, and applies its rules if it has any.
    pub(super) fn file(
        &self,
        value: &OptionValue<'a>,
        rules: Option<&(String, Place)>,
    ) -> Result<()> {
        let Some((name, place)) = rules else {
            // Without the node's disk, nothing more can be said of an absolute path in a flag that
            // the checks of the host cover.
            let flag = value.name.strip_prefix("--").and_then(|it| self.start.flags.get(it));
            let is_covered = flag.is_some_and(|it| it.role == Some(FlagRole::Reads))
                && value.text().starts_with('/');
            if !is_covered || self.start.files.node.credentials.is_some() {
                self.open(value, &self.path_of(value));
            }
            return Ok(());
        };
        let path = self.path_of(value);
        match self.read(value, &path)? {
            Some(document) => self.apply_file_rules(&document, name, place, parent(&path)),
            None => Ok(()),
        }
    }

    pub(super) fn embedded(
        &self,
        value: &OptionValue<'a>,
        name: &str,
        place: &Place,
    ) -> Result<()> {
        let document = ConfigDocument { node: Cow::Borrowed(value.node), object: None };
        self.apply_file_rules(&document, name, place, self.folder.clone())
    }

    /// Checks a value against the type of a kind, although it has no `kind` of its own.
    pub(super) fn typed(&self, value: &OptionValue<'a>, kind: &str) -> Result<()> {
        let version = self.check.version.unwrap_or(Version::NEWEST);
        if let Some((schema, is_exact)) = self.check.context.catalog.config_schema(version)? {
            let is_strict = is_exact && !self.rules.ignores_unknown_fields(version);
            self.check.walk_config(value.node, schema, kind, is_strict);
        }
        Ok(())
    }

    fn apply_file_rules(
        &self,
        document: &ConfigDocument,
        name: &str,
        place: &Place,
        folder: PathBuf,
    ) -> Result<()> {
        let (check, depth) = (self.check, self.depth + 1);
        let rules = check.context.catalog.required_rule_set(FILE_RULES, name, place.clone())?;
        let subject = check.subject.borrow().clone();
        document.object.into_iter().for_each(|object| check.set_subject(object));
        if depth <= DEEPEST_FILE && check.decode(self.start.name, &rules, document)? {
            let fields = FieldSource::Documents(&[&document.node]);
            Evaluator { folder, depth, ..Evaluator::new(check, self.start, &rules, fields) }
                .run()?;
        }
        check.subject.replace(subject);
        Ok(())
    }

    fn path_of(&self, value: &OptionValue) -> PathBuf {
        let working = self.start.command.and_then(|it| it.container.text_at(&["workingDir"]));
        let base = if value.is_flag() { Path::new(working.unwrap_or("/")) } else { &self.folder };
        clean(base.join(value.text()))
    }

    /// Locates a file, and reports it if the program will not find it.
    fn open(&self, value: &OptionValue<'a>, path: &Path) -> FileLocation<'a> {
        let (location, text) = (self.start.locate(path), value.text());
        let notes = self.check.notes;
        // The checks of the host report this kind of flag.
        let is_reported = || {
            text.starts_with('/')
                && value.name.strip_prefix("--").and_then(|it| notes.role(it))
                    == Some(FlagRole::Reads)
        };
        let is_in_image = || notes.in_containers.iter().any(|known| path.starts_with(known));
        let (rule, problem, hint) = match &location {
            _ if !value.is_written => return location,
            FileLocation::Unmounted if !is_reported() && !is_in_image() => (
                rule::UNMOUNTED_FILE,
                "no mount provides".into(),
                "write an absolute path under one of the pod's mounts, or add a mount",
            ),
            FileLocation::Missing(on_host) if !is_in_image() => (
                rule::MISSING_FILE,
                match on_host == path {
                    true => "this node does not have".into(),
                    false => format!(
                        "this node does not have at {}",
                        shown(value.node, &on_host.to_string_lossy())
                    ),
                },
                "put the file on the node first, or add it to a catalog's manifests/files/",
            ),
            FileLocation::Unknown
                if self.start.pod.is_none() && value.is_flag() && !text.contains('/') =>
            {
                (rule::BAD_FLAG_VALUE, "has no folder".into(), "write an absolute path")
            }
            _ => return location,
        };
        let message =
            format!("{} needs {}, which {problem}", value.label(), shown(value.node, text));
        self.add(finding(rule, value.node, message).about(text).hint(hint), value);
        location
    }

    /// Reads the first document of a file. `None` if the file cannot be seen, or is reported.
    fn read(&self, value: &OptionValue<'a>, path: &Path) -> Result<Option<ConfigDocument<'a>>> {
        let (source, origin) = match self.open(value, path) {
            FileLocation::Rendered(file) => match file.objects.first() {
                Some(node) => {
                    self.start.files.claim(node);
                    return Ok(Some(ConfigDocument::of(Object { file, node })));
                }
                None => {
                    let mut origin = file.origin.clone();
                    origin.secret |= !file.secrets.is_empty();
                    (Ok(Source::new(file.path.clone(), file.contents.to_string())), Some(origin))
                }
            },
            FileLocation::Entry(node) => {
                let text = node.as_str().unwrap_or_default().to_owned();
                (Ok(Source::new(path.display().to_string(), text)), Some(node.origin.clone()))
            }
            FileLocation::OnDisk(disk, path) => match disk.read(&path) {
                Ok(Some(bytes)) => (Source::decode(&format!("/{path}"), &bytes), None),
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        let is_secret = origin.as_ref().is_some_and(|it| it.secret)
            || source.as_ref().is_ok_and(|it| secret::may_contain_secret(it.name(), it.text()));
        let cause = match source
            .and_then(|it| parse_config(if is_secret { it.confidential() } else { it }))
        {
            Ok(Some(mut node)) => {
                node.walk_mut(&mut |node| {
                    origin.iter().for_each(|origin| node.origin = origin.clone());
                    node.origin.secret |= is_secret;
                });
                return Ok(Some(ConfigDocument { node: Cow::Owned(node), object: None }));
            }
            Ok(None) => "it is empty".into(),
            Err(failure) => {
                let first = failure.iter().next();
                let line = first
                    .and_then(|it| it.place.as_ref())
                    .map(|it| format!("line {}: ", it.line()));
                let cause = first.filter(|_| !is_secret).map_or("it is not YAML", |it| &it.message);
                line.unwrap_or_default() + cause
            }
        };
        let file = shown(value.node, &path.to_string_lossy());
        let message = format!("{} cannot read {file}: {cause}", self.start.name);
        let draft = finding(rule::BAD_CONFIG_FILE, value.node, message).about(value.text());
        self.check.add(draft.hint("write one YAML document there"));
        Ok(None)
    }
}

fn parent(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).into()
}
