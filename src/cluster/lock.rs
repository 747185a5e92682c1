//! Locks a cluster with a Lease, so that only one apply runs at a time even with several masters.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use time::OffsetDateTime;

use super::kinds::text;
use super::kubectl::{Kubectl, STATE_NAMESPACE, mentions};
use crate::diagnostic::{Diagnostic, Result};

const NAME: &str = "kubekiln-apply";
const RENEWAL_INTERVAL: Duration = Duration::from_secs(4);
/// A Lease expires if it is not renewed for this long. The waiting run measures the time on its own
/// clock, because the masters' clocks may disagree.
const LIFETIME: Duration = Duration::from_secs(20);

pub struct Lock<'a> {
    kubectl: &'a Kubectl,
    holder: String,
}

/// Runs `work` while holding the lock. A background thread renews the Lease.
pub fn holding(kubectl: &Kubectl, work: impl FnOnce(&Lock) -> Result<()>) -> Result<()> {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let lock = &Lock { kubectl, holder: format!("{host} since {}", now()) };
    lock.take()?;
    let outcome = std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        // Errors here can be ignored: `work` renews the Lease itself before it deletes anything,
        // and fails if the lock was lost.
        _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            while done.recv_timeout(RENEWAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                _ = lock.renew();
            }
        });
        work(lock)
    });
    // If the release fails, the Lease expires by itself.
    _ = lock.set("holderIdentity", "");
    outcome
}

impl Lock<'_> {
    /// Renews the Lease. Fails if another run has taken it.
    pub fn renew(&self) -> Result<()> {
        self.set("renewTime", &now()).map_err(|failure| {
            Diagnostic::error("this apply has lost its lock on the cluster")
                .notes(failure.iter().flat_map(|it| it.notes.clone()))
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
        let (mut seen, mut announced) = ((Json::Null, Instant::now()), false);
        loop {
            let lease = self.kubectl.get(&[&own])?.into_values().next().unwrap_or_default();
            let (holder, version) =
                (text(&lease["spec"]["holderIdentity"]), &lease["metadata"]["resourceVersion"]);
            if seen.0 != *version {
                seen = (version.clone(), Instant::now());
            }
            if holder.is_empty() || seen.1.elapsed() > LIFETIME {
                own["metadata"]["resourceVersion"] = version.clone();
                let verb = if lease.is_null() { "create" } else { "replace" };
                match self.kubectl.call(&[verb], &[&own]) {
                    Err(lost)
                        if mentions(&lost, "(AlreadyExists)") || mentions(&lost, "(Conflict)") => {}
                    outcome => return outcome.map(drop),
                }
            } else {
                self.kubectl
                    .announce_wait_once(&mut announced, &format!("the apply running on {holder}"));
            }
            if !self.kubectl.pause() {
                return Diagnostic::error("another apply did not finish in time")
                    .hint(format!("`--timeout` waits longer; the Lease {STATE_NAMESPACE}/{NAME} names the holder"))
                    .into();
            }
        }
    }

    fn set(&self, field: &str, value: &str) -> Result<()> {
        let patch = json!([
            {"op": "test", "path": "/spec/holderIdentity", "value": self.holder},
            {"op": "add", "path": format!("/spec/{field}"), "value": value},
        ]);
        self.kubectl.patch(&format!("leases.coordination.k8s.io/{NAME}"), &patch)
    }
}

fn now() -> String {
    let now = OffsetDateTime::now_utc();
    let (hour, minute, second, micros) = now.to_hms_micro();
    format!("{}T{hour:02}:{minute:02}:{second:02}.{micros:06}Z", now.date())
}
