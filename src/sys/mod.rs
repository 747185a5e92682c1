//! The operating system: files, streams, threads, progress bars and subprocesses. Nothing here knows
//! about Kubernetes.

pub mod client;
pub mod fs;
pub mod parallel;
pub mod progress;
pub mod scratch;
pub mod stream;
