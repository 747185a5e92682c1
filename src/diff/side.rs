//! Defines `Side`, one input to a comparison: a set of files that were rendered or read from a tree
//! or a bundle. `pipeline::diff` builds the sides.

use std::collections::BTreeMap;

use crate::check::Finding;
use crate::diagnostic::Result;
use crate::render::{ImageUse, RenderedFile, Stored};
use crate::settings::NodeContext;

#[derive(Default)]
pub struct Side<'a> {
    pub files: Vec<RenderedFile>,
    pub findings: Vec<Finding>,
    /// The images that are needed although no container names them, such as the pause image.
    pub declared_images: Vec<ImageUse>,
    /// The context that the files were rendered in. `None` if they were read instead of rendered.
    pub context: Option<NodeContext<'a>>,
    /// For files read from a tree: what is known of each file's history, by path. The text
    /// completes "the file ...", as in "was removed after kubekiln wrote it".
    pub drift_notes: BTreeMap<String, &'static str>,
}

impl Side<'_> {
    /// Builds a side from stored files. The `expected` file at the same path determines whether a
    /// stored file is parsed as objects, and whether it may contain secrets.
    pub fn stored(
        files: Vec<Stored>,
        expected: &[RenderedFile],
        context: &NodeContext,
    ) -> Result<Self> {
        let schema = context.settings.schema()?;
        let parse = |mut file: Stored| {
            let expected = expected.iter().find(|expected| expected.path == file.path);
            file.may_hold_secrets |= expected
                .is_some_and(|expected| expected.origin.secret || !expected.secrets.is_empty());
            file.parse(expected.map(|expected| !expected.objects.is_empty()), schema)
        };
        Ok(Self { files: files.into_iter().map(parse).collect(), ..Self::default() })
    }
}
