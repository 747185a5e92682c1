//! Parsers and helpers for Kubernetes' own formats: schemas, patches, command lines, versions and
//! image names. Rendering, checks, diffs and `boot` all build on this module.

pub mod address;
mod cel;
pub mod command_line;
pub mod flag_text;
pub mod flags;
pub mod forms;
pub mod go;
pub mod image;
pub mod image_search;
mod item_key;
pub mod mounts;
pub mod node_label;
pub mod object;
mod object_id;
pub mod patch;
pub mod probe;
pub mod programs;
pub mod quantity;
mod schema;
mod script;
pub mod secrets;
mod version;

pub use object_id::{ObjectId, duplicates};
pub use schema::{Declared, ListMerge, Schema, Shape};
pub use version::Version;
