//! All that touches a node's filesystem.

mod plan;
mod record;
mod shadows;
mod tree;
mod writer;

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
pub use tree::{is_tree, read as read_tree};
pub use writer::{Report, write, write_loose};

const STATE_DIR: &str = "var/lib/kubekiln";

fn record_path(root: &Path) -> Result<PathBuf> {
    plan::locate(root, &format!("{STATE_DIR}/record.json"))
}
