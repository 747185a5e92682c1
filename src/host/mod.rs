//! Reads and changes a node: its filesystem, its kernel and its container runtime.
//!
//! To write files, the pipeline locks a `Root`, computes a `WritePlan` and passes it to `commit`.
//! To preview a write, it reads an `InstalledNode` from the disk and another from an `Overlay`.
//! `Images` loads a bundle's images into the container runtime.

mod batch;
mod generations;
mod installed;
mod loose;
pub mod machine;
mod overlay;
mod plan;
mod process;
mod record;
mod root;
mod runtime;
pub mod runtime_config;
mod services;
mod shadows;
mod stored;
mod tree;
mod writer;

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
pub use installed::InstalledNode;
pub use loose::write as write_loose;
pub use overlay::Overlay;
pub use plan::{Body, Stage, WriteItem, WritePlan};
pub use process::Process;
pub use root::Root;
pub use runtime::{Images, Imported, Runtime};
pub use shadows::{overriding_drop_ins, stray_pods, yield_to_node_files};
pub use stored::StoredJson;
pub use tree::{is_tree, read as read_tree};
pub use writer::{Keep, WriteReport, commit};

/// The folder for kubekiln's own state, relative to the node's root.
pub const STATE_DIR: &str = "var/lib/kubekiln";

fn record_path(root: &Path) -> Result<PathBuf> {
    plan::locate(root, &format!("{STATE_DIR}/record.json"))
}
