//! Helpers for working with the operating system: files, streams, threads, progress bars and
//! subprocesses. Nothing in this module knows about Kubernetes.

pub mod bytes;
pub mod client;
pub mod download;
pub mod ecdsa;
pub mod fs;
pub mod http;
pub mod parallel;
pub mod progress;
pub mod scratch;
pub mod stream;
