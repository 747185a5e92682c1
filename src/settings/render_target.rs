//! Defines [`RenderTarget`], which owns the distro and the kube-env that a [`NodeContext`] borrows.
//! Commands that render several nodes keep one target for each.

use super::{Declarations, NodeContext, known};
use crate::catalog::{Catalog, Distro};
use crate::diagnostic::Result;
use crate::format::env::Env;

/// The inputs for rendering one node.
pub struct RenderTarget<'a> {
    pub catalog: &'a Catalog,
    pub declarations: &'a Declarations,
    pub distro: Distro,
    pub env: Env,
    /// The templates and addons to render. `None` means everything that the node needs.
    pub names: Option<Vec<String>>,
    /// Whether missing required settings, such as the node's name, take their example values.
    pub example_values: bool,
}

impl RenderTarget<'_> {
    /// Turns on the templates that only a boot renders, by giving `KUBEKILN_PATH` a placeholder.
    pub fn include_boot_files(&mut self) -> Result<()> {
        if self.env.get(known::KUBEKILN_PATH).is_none() {
            self.env.set(known::KUBEKILN_PATH, "/kubekiln", "a boot")?;
        }
        Ok(())
    }

    pub fn context(&self) -> NodeContext<'_> {
        let context = NodeContext::new(self.catalog, self.declarations, &self.distro, &self.env);
        if self.example_values { context.with_example_values() } else { context }
    }
}
