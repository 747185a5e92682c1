//! One file of a catalog layer, or a loose file. Its text, header and schema are parsed on first
//! use and then cached.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::slot::split_syntax;
use super::{Header, LayerKind, Slot, header_mistakes};
use crate::diagnostic::{Place, Result, Source};
use crate::kube::Schema;
use crate::secret;
use crate::template::{Partials, Syntax, Template};

#[derive(Clone)]
pub struct CatalogFile {
    /// The path within the layer, which determines the file's slot.
    pub path: String,
    pub bytes: Cow<'static, [u8]>,
    /// The position of the file's layer in the stack, counted from the bottom.
    pub level: usize,
    layer: Arc<(LayerKind, String)>,
    source: OnceLock<Arc<Source>>,
    /// Boxed, because most files never have their header read.
    header: OnceLock<Result<Box<Header>>>,
    schema: OnceLock<Result<Arc<Schema>>>,
}

impl CatalogFile {
    pub(super) fn new(
        layer: Arc<(LayerKind, String)>,
        level: usize,
        path: String,
        bytes: Cow<'static, [u8]>,
    ) -> Self {
        Self {
            path,
            bytes,
            level,
            layer,
            source: OnceLock::new(),
            header: OnceLock::new(),
            schema: OnceLock::new(),
        }
    }

    pub(super) fn loose(prefix: &str, path: String, bytes: Vec<u8>, syntax: Syntax) -> Self {
        Self::new(Arc::new((LayerKind::Loose(syntax), prefix.to_owned())), 0, path, bytes.into())
    }

    /// Whether `other` is the same file, by layer and path. Both must come from the same catalog.
    pub fn is(&self, other: Option<&Self>) -> bool {
        other.is_some_and(|other| (other.level, &other.path) == (self.level, &self.path))
    }

    pub fn is_loose(&self) -> bool {
        matches!(self.layer_kind(), LayerKind::Loose(_))
    }

    /// Returns the name that messages use for the file: the layer's prefix, then the path.
    pub fn name(&self) -> String {
        [self.layer.1.as_str(), &self.path].concat()
    }

    pub fn layer_kind(&self) -> LayerKind {
        self.layer.0
    }

    /// Whether `place` points into this file.
    pub fn holds(&self, place: &Place) -> bool {
        self.source.get().is_some_and(|source| place.is_in(source))
    }

    pub fn syntax(&self) -> Syntax {
        match (split_syntax(&self.path).1, self.layer_kind()) {
            (Syntax::Plain, LayerKind::Loose(syntax)) | (syntax, _) => syntax,
        }
    }

    /// Returns the file's own header, without the fields that it inherits from files that it
    /// replaces.
    pub fn header(&self) -> Result<&Header> {
        self.header
            .get_or_init(|| self.read_header().map(Box::new))
            .as_deref()
            .map_err(Clone::clone)
    }

    /// Parses the header. Only files from folders and loose files are also checked for likely
    /// mistakes. A bundle's files were checked when it was built, and stricter checks must not stop
    /// it from opening.
    fn read_header(&self) -> Result<Header> {
        let source = self.source()?;
        let header = Header::read(&source)?;
        let path = match self.layer_kind() {
            LayerKind::Folder => self.path.clone(),
            LayerKind::Loose(_) if self.path.contains(".patch.") => {
                format!("manifests/files/{}", self.path)
            }
            LayerKind::Loose(_) => String::new(),
            _ => return Ok(header),
        };
        header_mistakes::refuse(&source, &header, Slot::of(&path).map(|slot| slot.part).as_ref())?;
        Ok(header)
    }

    /// Whether the file contains `text`. Always false for a binary file.
    pub fn contains(&self, text: &str) -> bool {
        self.source().is_ok_and(|source| source.text().contains(text))
    }

    /// Whether the file contains `name` as a whole word.
    pub fn mentions(&self, name: &str) -> bool {
        self.source().is_ok_and(|it| it.place(0..it.text().len()).narrowed_to(name).is_some())
    }

    pub(super) fn schema(&self) -> Result<&Arc<Schema>> {
        let read = || Schema::of(&*self.source()?).map(Arc::new);
        self.schema.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    /// Compiles the file as a template, using `partials` to resolve its includes.
    pub fn template(&self, partials: Partials) -> Result<Template> {
        Template::compile(&self.source()?, self.header()?.span.clone(), self.syntax(), partials)
    }

    pub fn source(&self) -> Result<Arc<Source>> {
        if let Some(source) = self.source.get() {
            return Ok(Arc::clone(source));
        }
        let mut source = match self.bytes {
            Cow::Borrowed(bytes) => Source::decode_static(self.name(), bytes)?,
            Cow::Owned(ref bytes) => Source::decode(&self.name(), bytes)?,
        };
        if self.layer_kind() != LayerKind::BuiltIn {
            source = source.with_line_feeds().confidential_if(may_hold_secrets);
        }
        Ok(Arc::clone(self.source.get_or_init(|| Arc::new(source.in_catalog()))))
    }
}

fn may_hold_secrets(source: &Source) -> bool {
    let (path, text) = (source.name(), source.text());
    let header = Header::read(&Arc::new(Source::new("", text.to_owned())));
    header.is_ok_and(|header| header.marks_secret()) || secret::may_contain_secret(path, text)
}
