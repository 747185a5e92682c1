//! Builds and reads bundles. A bundle is one `.tar.gz` for nodes without a network. It holds a
//! catalog, the files rendered from that catalog, programs and images.
//!
//! [`BundleBuilder`] builds a bundle, [`Bundle`] reads and verifies one, and [`BundleStack`] turns the
//! bundles on a command line into catalog layers. A [`Delta`] is the difference between two bundles.
//! docs/bundle-format.md describes the format.

mod archive;
#[cfg(feature = "pull")]
mod blobs;
mod contents;
mod delta;
mod entries;
mod extract;
mod gzip;
mod index;
mod merge;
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

#[cfg(feature = "pull")]
pub use blobs::BlobReader;
pub use delta::{BundleOrDelta, Delta};
pub use extract::extract;
pub use index::{BundleKind, Index};
pub use merge::merge;
pub use pack::{BundleBuilder, Options};
pub use programs::has_program;
pub use reader::{Bundle, Sink};
pub use secrets::entry_matches;
pub use signature::{Signature, Signer, Trust};
pub use stack::{BundleStack, StackedBundle};
pub use tar::Writer as TarWriter;
pub use verify::check_source;
