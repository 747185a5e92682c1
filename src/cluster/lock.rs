//! A Lease, so that one apply runs in a cluster at a time.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use time::OffsetDateTime;

use super::kinds::text;
use super::kubectl::{HOME, Kubectl, says};
use crate::diagnostic::{Diagnostic, Result};

const NAME: &str = "kubekiln-apply";
const RENEWAL: Duration = Duration::from_secs(4);
/// By the clock of whoever waits, since the masters' clocks may not agree.
const LIFETIME: Duration = Duration::from_secs(20);

pub struct Lock<'a> {
    kubectl: &'a Kubectl,
    holder: String,
}

pub fn holding(kubectl: &Kubectl, work: impl FnOnce(&Lock) -> Result<()>) -> Result<()> {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let lock = &Lock { kubectl, holder: format!("{host} since {}", now()) };
    lock.take()?;
    let outcome = std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        // If this fails, so does the renewal that comes before anything is removed.
        _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            while done.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                _ = lock.renew();
            }
        });
        work(lock)
    });
    // One that is not given back runs out.
    _ = lock.set("holderIdentity", "");
    outcome
}

impl Lock<'_> {
    /// Fails if someone else has it by now.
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
            "metadata": {"name": NAME, "namespace": HOME},
            "spec": {
                "holderIdentity": self.holder,
                "leaseDurationSeconds": LIFETIME.as_secs(),
                "renewTime": now(),
            },
        });
        let (mut seen, mut has_said) = ((Json::Null, Instant::now()), false);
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
                    Err(lost) if says(&lost, "(AlreadyExists)") || says(&lost, "(Conflict)") => {}
                    outcome => return outcome.map(drop),
                }
            } else {
                self.kubectl.tell_once(&mut has_said, &format!("the apply that runs on {holder}"));
            }
            if !self.kubectl.pause() {
                return Diagnostic::error("another apply did not finish in time")
                    .hint(format!("`--timeout` waits longer; the Lease {HOME}/{NAME} names it"))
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
