//! Locks a cluster with a Lease, so that only one apply runs at a time even with several masters.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use time::OffsetDateTime;

use super::client::{ClusterClient, STATE_NAMESPACE};
use super::kinds::text;
use super::request::ApiRequest;
use crate::diagnostic::{Diagnostic, Result};

const NAME: &str = "kubekiln-apply";
const RENEWAL_INTERVAL: Duration = Duration::from_secs(4);
/// A Lease expires if it is not renewed for this long. The waiting run measures the time on its own
/// clock, because the masters' clocks may disagree.
const LIFETIME: Duration = Duration::from_secs(20);

pub struct Lock<'a> {
    client: &'a ClusterClient,
    holder: String,
}

/// Runs `work` while holding the lock. A background thread renews the Lease.
pub fn holding<T>(client: &ClusterClient, work: impl FnOnce(&Lock) -> Result<T>) -> Result<T> {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let lock = &Lock { client, holder: format!("{host} since {}", now()) };
    lock.take()?;
    let outcome = std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        // Errors here can be ignored: `work` renews the Lease itself before it deletes anything,
        // and fails if the lock was lost.
        _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            while done.recv_timeout(RENEWAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                _ = client.send_once(&lock.set("renewTime", &now()));
            }
        });
        work(lock)
    });
    // If the release fails, the Lease expires by itself.
    _ = client.send_once(&lock.set("holderIdentity", ""));
    outcome
}

impl Lock<'_> {
    /// Renews the Lease. Fails if another run has taken it.
    pub fn renew(&self) -> Result<()> {
        self.client.send(&self.set("renewTime", &now())).map(drop).map_err(|failure| {
            Diagnostic::error("this apply has lost its lock on the cluster")
                .notes([failure.message])
                .hint("run it again")
                .into()
        })
    }

    fn take(&self) -> Result<()> {
        let mut own = json!({
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": NAME, "namespace": STATE_NAMESPACE},
            "spec": {
                "holderIdentity": self.holder,
                "leaseDurationSeconds": LIFETIME.as_secs(),
                "renewTime": now(),
            },
        });
        let (since, mut seen) = (Instant::now(), (Json::Null, Instant::now()));
        loop {
            let lease = match self.client.send(&ApiRequest::get(&path())) {
                Err(failure) if failure.is_missing() => Json::Null,
                answer => answer.map_err(|it| it.cannot("read the cluster's lock"))?,
            };
            let (holder, version) =
                (text(&lease["spec"]["holderIdentity"]), &lease["metadata"]["resourceVersion"]);
            if seen.0 != *version {
                seen = (version.clone(), Instant::now());
            }
            if holder.is_empty() || holder == self.holder || seen.1.elapsed() > LIFETIME {
                own["metadata"]["resourceVersion"] = version.clone();
                let request = match lease.is_null() {
                    true => ApiRequest::create(&collection(), &own),
                    false => ApiRequest::update(&path(), &own),
                };
                match self.client.send(&request) {
                    Ok(_) => return Ok(()),
                    Err(lost) if lost.is_conflict() => {}
                    Err(failure) => return failure.cannot("lock the cluster").into(),
                }
            } else {
                self.client.announce(&format!("the apply running on {holder}"));
            }
            if !self.client.pause(since) {
                return Diagnostic::error("another apply did not finish in time")
                    .hint(format!("`--timeout` waits longer; the Lease {STATE_NAMESPACE}/{NAME} names the holder"))
                    .into();
            }
        }
    }

    fn set(&self, field: &str, value: &str) -> ApiRequest {
        let patch = json!([
            {"op": "test", "path": "/spec/holderIdentity", "value": self.holder},
            {"op": "add", "path": format!("/spec/{field}"), "value": value},
        ]);
        ApiRequest::patch(&path(), &patch)
    }
}

fn collection() -> String {
    format!("/apis/coordination.k8s.io/v1/namespaces/{STATE_NAMESPACE}/leases")
}

fn path() -> String {
    format!("{}/{NAME}", collection())
}

fn now() -> String {
    let now = OffsetDateTime::now_utc();
    let (hour, minute, second, micros) = now.to_hms_micro();
    format!("{}T{hour:02}:{minute:02}:{second:02}.{micros:06}Z", now.date())
}
