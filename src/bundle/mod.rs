//! The bundle: one `.tar.gz` with a catalog, what it renders, programs and images.
//! docs/bundle-format.md has the format.

mod archive;
mod contents;
mod extract;
mod gzip;
mod index;
pub mod oci;
mod pack;
mod parts;
mod programs;
mod reader;
mod secrets;
mod signature;
mod stack;
mod tar;
mod verify;

pub use extract::extract;
pub use index::{BundleKind, Index};
pub use pack::{Options, Packing};
pub use reader::{Bundle, Sink};
pub use signature::{Signature, Signer, Trust};
pub use stack::{BundleStack, StackedBundle};
pub use tar::Writer as TarWriter;
pub use verify::check_source;
