//! One of the things being compared.

use std::collections::BTreeMap;

use crate::check::Finding;
use crate::diagnostic::Result;
use crate::render::{RenderedFile, Stored};
use crate::settings::NodeContext;

#[derive(Default)]
pub struct Side<'a> {
    pub files: Vec<RenderedFile>,
    pub findings: Vec<Finding>,
    /// None for files that were read rather than rendered.
    pub context: Option<NodeContext<'a>>,
    /// For files that were read, what is known of how they came to be, by path.
    pub histories: BTreeMap<String, &'static str>,
}

impl Side<'_> {
    /// The `expected` file at a path tells how to read it, and whether it may hold secrets.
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
