//! The tree in which every rendered Kubernetes object is held. Each node records its origin, so
//! that checks can point at the line to fix, and diffs can name the setting that caused a
//! difference.

mod node;
mod origin;

pub use node::{Node, Value};
pub use origin::{Input, Origin, Reads};
