//! All that touches a node: its filesystem and its container runtime.

mod plan;
mod record;
mod runtime;
mod shadows;
mod tree;
mod writer;

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
pub use runtime::{Runtime, import};
pub use tree::{is_tree, read as read_tree};
pub use writer::{Report, write, write_loose};

const STATE_DIR: &str = "var/lib/kubekiln";

fn record_path(root: &Path) -> Result<PathBuf> {
    plan::locate(root, &format!("{STATE_DIR}/record.json"))
}
