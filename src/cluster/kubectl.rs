//! Runs kubectl for the rest of `cluster`. All calls and retries share one deadline, which
//! `--timeout` sets.

use std::borrow::Borrow;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use tempfile::TempDir;

use super::kinds::Live;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::kube::ObjectId;
use crate::sys::client::{ClientProgram, Hints};
use crate::sys::fs::IoContext;

/// kubekiln's field manager name for server-side apply.
pub const MANAGER: &str = "kubekiln";
/// The namespace of the inventories and the lock.
pub const STATE_NAMESPACE: &str = "kube-system";

const HINTS: Hints = Hints {
    missing: "put it on the PATH, or build the bundle with `--binary kubectl=PATH` and boot that",
    no_access: "check that the API server runs, and that the kubeconfig is this cluster's",
    other: "fix the error that kubectl reports, and run this again",
};

/// The phrases with which the API server rejects a change to an immutable field.
pub const IMMUTABLE_FIELD_ERRORS: [&str; 3] = ["immutable", "cannot change", "may not change"];
const RECREATE_HINT: &str = "delete that object, and run this again to recreate it";

/// Phrases in kubectl's error output, each with the hint to show for it.
const SPECIFIC_HINTS: [(&str, &str); 8] = [
    (IMMUTABLE_FIELD_ERRORS[0], RECREATE_HINT),
    (IMMUTABLE_FIELD_ERRORS[1], RECREATE_HINT),
    (IMMUTABLE_FIELD_ERRORS[2], RECREATE_HINT),
    ("already allocated", "if that Service is one that this apply would remove, delete it first"),
    (
        "may not be specified when",
        "remove that field from the object with `kubectl edit`, or delete the object",
    ),
    (
        "no matches for kind",
        "add the CRD of that kind to an addon, or run this again once it is there",
    ),
    ("Apply failed with", "another tool has set that field; `--adopt` overrides it"),
    (
        "timed out waiting",
        "see what is blocking it with `kubectl describe`; `--timeout` waits longer",
    ),
];

/// Transient errors of a starting cluster, which are retried. Each has a description of what the
/// apply is waiting for.
const TRANSIENT_ERRORS: [(&str, &str); 2] = [
    ("serviceaccount \"default\" not found", "a namespace's default service account"),
    ("failed calling webhook", "an admission webhook"),
];

pub struct Kubectl {
    client: ClientProgram,
    start: Instant,
    deadline: Instant,
    /// Shows the user a message about what the apply is waiting for.
    notify: fn(&str),
    /// A folder for kubectl's cache, because a systemd unit has no home folder.
    _cache: TempDir,
}

/// True if kubectl's error output in `failure` contains `words`.
pub fn mentions(failure: &Diagnostics, words: &str) -> bool {
    failure.iter().flat_map(|it| &it.notes).any(|note| note.contains(words))
}

impl Kubectl {
    pub fn new(
        program: &Path,
        kubeconfig: &Path,
        timeout: Duration,
        notify: fn(&str),
    ) -> Result<Self> {
        std::fs::File::open(kubeconfig).cannot("read", kubeconfig).map_err(|failure| {
            failure.map(|it| {
                it.hint("run this as root on a master that has booted, or name another file with `--kubeconfig`")
            })
        })?;
        let cache = tempfile::tempdir().cannot("write in", &std::env::temp_dir())?;
        let client = ClientProgram {
            program: program.display().to_string(),
            options: vec![format!("--kubeconfig={}", kubeconfig.display())],
            // Ignore the user's kuberc, whose default flags are not meant for these calls.
            variables: vec![
                ("KUBERC", "off".into()),
                ("KUBECACHEDIR", cache.path().display().to_string()),
            ],
            hints: HINTS,
        };
        let start = Instant::now();
        Ok(Self { client, start, deadline: start + timeout, notify, _cache: cache })
    }

    pub fn await_api_server(&self) -> Result<()> {
        self.client.run(&["version", "--client"])?;
        let mut announced = false;
        loop {
            let ask = |path| self.client.run(&["get", "--raw", path, "--request-timeout=5s"]);
            // A new cluster reports ready shortly before kube-system exists.
            let answer = ask("/readyz").and_then(|_| ask("/api/v1/namespaces/kube-system"));
            let Err(failure) = answer else { return Ok(()) };
            self.announce_wait_once(&mut announced, "the API server");
            if !self.pause() {
                return Diagnostic::error("the API server did not become ready in time")
                    .notes(failure.iter().flat_map(|it| it.notes.last().cloned()))
                    .hint("see `journalctl -u kubelet`, and the pods' logs in /var/log/pods; `--timeout` waits longer")
                    .into();
            }
        }
    }

    pub(super) fn announce_wait_once(&self, announced: &mut bool, awaited: &str) {
        if !std::mem::replace(announced, true) {
            (self.notify)(&format!("waiting for {awaited}"));
        }
    }

    /// Sleeps briefly before a retry. Returns false, without sleeping, if that would pass the
    /// deadline. The pause grows as time passes, because each retry starts kubectl, which takes CPU
    /// time from a small master's API server.
    pub(super) fn pause(&self) -> bool {
        const SHORTEST: Duration = Duration::from_millis(500);
        const LONGEST: Duration = Duration::from_secs(5);
        let left = self.deadline.saturating_duration_since(Instant::now());
        let pause = (self.start.elapsed() / 8).clamp(SHORTEST, LONGEST).min(left);
        (left >= SHORTEST).then(|| std::thread::sleep(pause)).is_some()
    }

    /// The output of `kubectl api-resources`. That command fails while any aggregated API is down,
    /// but it still lists the other kinds, so its partial output is accepted.
    pub(super) fn resources(&self) -> Result<String> {
        let arguments = ["api-resources", "--no-headers", &self.limit("request-timeout")];
        match self.client.ask(&arguments)? {
            table if table.contains(" ConfigMap\n") => Ok(table),
            _ => self.client.run(&arguments),
        }
    }

    /// Fetches the live versions of `objects`. Objects that do not exist are left out.
    pub(super) fn get(&self, objects: &[impl Borrow<Json>]) -> Result<Live> {
        self.call(&["get", "--ignore-not-found", "--show-managed-fields"], objects)
    }

    /// Like `get`, but ignores errors. If the cluster does not serve one API version, the objects
    /// of the other versions are still returned.
    pub(super) fn get_best_effort(&self, objects: &[Json]) -> Live {
        let versions = objects.chunk_by(|one, other| one["apiVersion"] == other["apiVersion"]);
        self.get(objects).unwrap_or_else(|_| {
            versions.flat_map(|run| self.get(run).unwrap_or_default()).collect()
        })
    }

    pub(super) fn list(&self, resource: &str, selector: &str) -> Result<Vec<Json>> {
        let limit = self.limit("request-timeout");
        parse(&self.client.run(&[
            "get",
            resource,
            "-n",
            STATE_NAMESPACE,
            "-l",
            selector,
            "-ojson",
            &limit,
        ])?)
    }

    pub(super) fn patch(&self, name: &str, patch: &Json) -> Result<()> {
        let (patch, limit) = (format!("--patch={patch}"), "--request-timeout=5s");
        self.client
            .run(&["patch", name, "-n", STATE_NAMESPACE, "--type=json", &patch, limit])
            .map(drop)
    }

    pub(super) fn apply(&self, objects: &[Json], force: bool, dry_run: bool) -> Result<Live> {
        let mode = if dry_run { "--dry-run=server" } else { "--dry-run=none" };
        let force = format!("--force-conflicts={force}");
        let mut announced = false;
        loop {
            let arguments = ["apply", "--server-side", "--field-manager", MANAGER, mode, &force];
            let failure = match self.call(&arguments, objects) {
                Err(failure) if !dry_run => failure,
                outcome => return outcome,
            };
            match TRANSIENT_ERRORS.iter().find(|(words, _)| mentions(&failure, words)) {
                Some((_, what)) if self.pause() => self.announce_wait_once(&mut announced, what),
                _ => return Err(failure),
            }
        }
    }

    pub(super) fn delete(&self, objects: &[Json], wait: bool) -> Result<()> {
        let (wait, limit) = (format!("--wait={wait}"), self.limit("timeout"));
        self.feed(&["delete", "--ignore-not-found", &wait, &limit], objects).map(drop)
    }

    /// Polls until `is_pending` is false for all `objects`. On timeout, returns an object that is
    /// still pending. `awaited` describes the first pending object for the "waiting for" message.
    ///
    /// `kubectl wait` is not used, because it fails on an object that has no conditions yet.
    pub(super) fn await_all(
        &self,
        objects: &[impl Borrow<Json>],
        is_pending: impl Fn(&Json) -> bool,
        awaited: impl Fn(&ObjectId) -> String,
    ) -> Result<Option<(ObjectId, Json)>> {
        let mut announced = false;
        loop {
            let pending = self.get(objects)?.into_iter().find(|(_, live)| is_pending(live));
            let Some((id, _)) = &pending else { return Ok(None) };
            self.announce_wait_once(&mut announced, &awaited(id));
            if !self.pause() {
                return Ok(pending);
            }
        }
    }

    /// Passes `objects` to kubectl on stdin, and returns the objects that kubectl prints.
    pub(super) fn call(&self, arguments: &[&str], objects: &[impl Borrow<Json>]) -> Result<Live> {
        let printed = parse(&self.feed(&[arguments, &["--output=json"]].concat(), objects)?)?;
        Ok(printed.into_iter().map(|object| (ObjectId::of_json(&object), object)).collect())
    }

    fn feed(&self, arguments: &[&str], objects: &[impl Borrow<Json>]) -> Result<String> {
        if objects.is_empty() {
            return Ok(String::new());
        }
        let input: String = objects.iter().map(|it| format!("{}\n", it.borrow())).collect();
        let limit = self.limit("request-timeout");
        let printed = self.client.feed(&[arguments, &["--filename=-", &limit]].concat(), |pipe| {
            pipe.write_all(input.as_bytes()).cannot("write to", Path::new(&self.client.program))
        });
        printed.map_err(|failure| {
            match SPECIFIC_HINTS.iter().find(|(words, _)| mentions(&failure, words)) {
                Some((_, hint)) => failure.map(|it| it.hint(*hint)),
                None => failure,
            }
        })
    }

    /// Formats a timeout flag with the time left until the deadline. The minimum is 10 seconds, so
    /// that a call to a healthy server can still succeed.
    fn limit(&self, flag: &str) -> String {
        let left = self.deadline.saturating_duration_since(Instant::now());
        format!("--{flag}={}s", left.as_secs().max(10))
    }
}

fn parse(printed: &str) -> Result<Vec<Json>> {
    let mut all = Vec::new();
    for document in serde_json::Deserializer::from_str(printed).into_iter::<Json>() {
        let mut document = document.map_err(|_| {
            Diagnostic::error("kubectl printed something other than JSON")
                .hint("check that the kubectl in KUBE_BIN_DIR or on the PATH is the real one")
        })?;
        match (document["kind"] == "List", document.get_mut("items")) {
            (true, Some(Json::Array(items))) => all.append(items),
            _ => all.push(document),
        }
    }
    Ok(all)
}
