//! One node of many, for the commands that render several.

use super::{Declarations, NodeContext};
use crate::catalog::{Catalog, Distro};
use crate::format::env::Env;

/// All that one render starts from.
pub struct RenderTarget<'a> {
    pub catalog: &'a Catalog,
    pub declarations: &'a Declarations,
    pub distro: Distro,
    pub env: Env,
    /// The templates and addons to render; none stands for all that the node needs.
    pub names: Option<Vec<String>>,
    /// Whether examples may stand in for the node's own settings.
    pub example_values: bool,
}

impl RenderTarget<'_> {
    pub fn context(&self) -> NodeContext<'_> {
        let context = NodeContext::new(self.catalog, self.declarations, &self.distro, &self.env);
        if self.example_values { context.with_example_values() } else { context }
    }
}
