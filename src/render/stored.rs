//! Reads back a file that was rendered earlier, from a node, a folder or a bundle, so that it can
//! be compared with a new render.

use std::sync::Arc;

use super::{ADDON_DIR, RenderedFile, STATIC_POD_DIR, objects};
use crate::catalog::{FileFormat, Group, TemplateId};
use crate::diagnostic::{Diagnostics, Result, Source};
use crate::kube::{Schema, secrets};
use crate::model::{Node, Origin, Reads};
use crate::secret;
use crate::sys::fs;
use crate::template::{NoInputs, Template};

/// A previously rendered file that has not been parsed yet.
pub struct Stored {
    /// Relative to the node's root.
    pub path: String,
    /// The file's name in messages.
    pub name: String,
    pub bytes: Vec<u8>,
    pub mode: u32,
    pub may_hold_secrets: bool,
}

/// Parses the first document of a YAML or JSON text as Kubernetes would. Returns `None` if the text
/// does not parse.
pub fn first_document(text: String) -> Option<Node> {
    let (path, name) = (String::new(), String::new());
    let stored =
        Stored { path, name, bytes: text.into(), mode: fs::PUBLIC, may_hold_secrets: false };
    stored.parse(Some(true), &Schema::default()).objects.first().cloned()
}

/// Parses the first document of a program's configuration file.
pub fn parse_config(source: Source) -> Result<Option<Node>> {
    let template = Template::literal(Arc::new(source));
    let (expansion, warnings) = (template.expand(&NoInputs)?, &mut Diagnostics::default());
    let documents = objects::read(&expansion, &Schema::default(), &Group::File, true, warnings)?;
    Ok(documents.into_iter().next())
}

impl Stored {
    /// Converts the file to a [`RenderedFile`]. `as_objects` says whether to parse it as YAML, and
    /// with `None` the path decides. A file that does not parse is kept as text, so that it shows
    /// up as a difference and not as an error.
    pub fn parse(self, as_objects: Option<bool>, schema: &Schema) -> RenderedFile {
        let Self { path, name, bytes, mode, may_hold_secrets } = self;
        let addon = path
            .strip_prefix(ADDON_DIR)
            .and_then(|rest| rest.strip_prefix('/'))
            .map(|rest| rest.split('/').next().unwrap_or(rest));
        let group = match addon {
            Some(addon) => Group::Addon(addon.to_owned()),
            None if path.rsplit_once('/').is_some_and(|(folder, _)| folder == STATIC_POD_DIR) => {
                Group::Pod
            }
            None => Group::File,
        };
        let contents = String::from_utf8(bytes).unwrap_or_else(|binary| {
            format!("binary, with the SHA-256 {}", fs::sha256(binary.as_bytes()))
        });
        let source = Arc::new(Source::new(
            name,
            encoding_rs::UTF_8.decode(contents.as_bytes()).0.into_owned(),
        ));
        let is_yaml = group != Group::File
            || !matches!(FileFormat::of_destination(&path), FileFormat::Text(_));
        let template = Template::literal(Arc::clone(&source));
        let read = || {
            let expansion = template.expand(&NoInputs).ok()?;
            objects::read(&expansion, schema, &group, false, &mut Diagnostics::default()).ok()
        };
        let mut objects = as_objects.unwrap_or(is_yaml).then(read).flatten().unwrap_or_default();
        objects.iter_mut().for_each(|object| _ = secrets::mark(object));
        let secret = may_hold_secrets
            || (objects.is_empty() && secret::may_contain_secret(&path, &contents))
            || (group == Group::File && secret::is_secret_value(&contents));
        RenderedFile {
            template: TemplateId { group, stem: path.clone() },
            origin: Origin { secret, ..source.start().into() },
            path,
            mode,
            is_hardened: mode & 0o004 == 0 && !may_hold_secrets,
            contents: contents.into(),
            objects: objects.into(),
            is_seed: false,
            is_loose_static_pod: false,
            pod: None,
            command: None,
            yields: false,
            secrets: Reads::default(),
            removals: Vec::new(),
            misses: Vec::new(),
            warnings: Diagnostics::default(),
        }
    }
}
