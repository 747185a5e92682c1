//! The registry client, for `bundle build --pull` and `bundle push`.
//!
//! `pull` and `push` use a `Repository`, which knows the distribution API. Below it,
//! `RegistrySession` handles redirects and logins, and `Transport` handles TLS, proxies and retries.

mod authorization;
mod cache;
mod challenge;
mod credentials;
mod failure;
mod mirror;
mod proxy;
mod pull;
mod push;
mod repository;
mod response;
mod session;
mod transfer;
mod transport;
mod url;
mod workers;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use mirror::{MirrorAccess, MirrorAnswer, MirrorClient};
pub use pull::pull_missing;
pub use push::{PushDestination, PushPlan, PushReport, TagChange};

/// The limit for small requests, which mostly wait for the network.
const REQUESTS_AT_ONCE: usize = 16;
const TRANSFERS_AT_ONCE: usize = 8;

/// The options for connecting to registries.
pub struct Access<'a> {
    /// Files of CA certificates to trust in addition to the system's.
    pub authorities: &'a [PathBuf],
    /// The hosts to contact over plain HTTP.
    pub plain_http: &'a [String],
}

/// Ignores poisoning, because a thread's panic ends the command anyway.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
