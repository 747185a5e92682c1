//! Calls of kubectl, all within one time limit.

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

pub const MANAGER: &str = "kubekiln";
/// The namespace of the inventories and the lock.
pub const HOME: &str = "kube-system";

const HINTS: Hints = Hints {
    missing: "put it on the PATH, or build the bundle with `--binary kubectl=PATH` and boot that",
    no_access: "check that the API server runs, and that the kubeconfig is this cluster's",
    other: "mend what kubectl names, and run this again",
};

/// How the API server says that a field cannot change.
pub const FIXED: [&str; 3] = ["immutable", "cannot change", "may not change"];
const MAKE_ANEW: &str = "delete that object, and run this again to make it anew";

/// By what kubectl says.
const CLOSER_HINTS: [(&str, &str); 8] = [
    (FIXED[0], MAKE_ANEW),
    (FIXED[1], MAKE_ANEW),
    (FIXED[2], MAKE_ANEW),
    ("already allocated", "if that Service is one that this apply would remove, delete it first"),
    (
        "may not be specified when",
        "remove that field from the object with `kubectl edit`, or delete the object",
    ),
    (
        "no matches for kind",
        "add the CRD of that kind to an addon, or run this again once it is there",
    ),
    ("Apply failed with", "another tool has set that field; `--adopt` overrules it"),
    ("timed out waiting", "see what holds it up with `kubectl describe`; `--timeout` waits longer"),
];

/// Refusals that end by themselves in a cluster that is starting, each with what it waits for.
const PASSING: [(&str, &str); 2] = [
    ("serviceaccount \"default\" not found", "a namespace's default service account"),
    ("failed calling webhook", "an admission webhook"),
];

pub struct Kubectl {
    client: ClientProgram,
    deadline: Instant,
    /// Says what it is waiting for.
    teller: fn(&str),
    /// A unit has no home folder for it.
    _cache: TempDir,
}

pub fn says(failure: &Diagnostics, words: &str) -> bool {
    failure.iter().flat_map(|it| &it.notes).any(|note| note.contains(words))
}

impl Kubectl {
    pub fn new(
        program: &Path,
        kubeconfig: &Path,
        timeout: Duration,
        teller: fn(&str),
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
            // A user's defaults for kubectl's flags are not meant for these calls.
            variables: vec![
                ("KUBERC", "off".into()),
                ("KUBECACHEDIR", cache.path().display().to_string()),
            ],
            hints: HINTS,
        };
        Ok(Self { client, deadline: Instant::now() + timeout, teller, _cache: cache })
    }

    pub fn await_api_server(&self) -> Result<()> {
        self.client.run(&["version", "--client"])?;
        let mut has_said = false;
        loop {
            let ask = |path| self.client.run(&["get", "--raw", path, "--request-timeout=5s"]);
            // A new cluster is ready a moment before it has that namespace.
            let answer = ask("/readyz").and_then(|_| ask("/api/v1/namespaces/kube-system"));
            let Err(failure) = answer else { return Ok(()) };
            self.tell_once(&mut has_said, "the API server");
            if !self.pause() {
                return Diagnostic::error("the API server did not turn ready in time")
                    .notes(failure.iter().flat_map(|it| it.notes.last().cloned()))
                    .hint("see `journalctl -u kubelet`, and the pods' logs in /var/log/pods; `--timeout` waits longer")
                    .into();
            }
        }
    }

    pub(super) fn tell_once(&self, has_said: &mut bool, awaited: &str) {
        if !std::mem::replace(has_said, true) {
            (self.teller)(&format!("waiting for {awaited}"));
        }
    }

    /// Waits a moment, unless the time is up.
    pub(super) fn pause(&self) -> bool {
        const PAUSE: Duration = Duration::from_millis(500);
        (Instant::now() + PAUSE <= self.deadline).then(|| std::thread::sleep(PAUSE)).is_some()
    }

    /// The table of kinds. kubectl fails while any aggregated API is down, but lists the others.
    pub(super) fn resources(&self) -> Result<String> {
        let arguments = ["api-resources", "--no-headers", &self.limit("request-timeout")];
        match self.client.ask(&arguments)? {
            table if table.contains(" ConfigMap\n") => Ok(table),
            _ => self.client.run(&arguments),
        }
    }

    /// Those that exist.
    pub(super) fn get(&self, objects: &[impl Borrow<Json>]) -> Result<Live> {
        self.call(&["get", "--ignore-not-found", "--show-managed-fields"], objects)
    }

    /// One kind that the cluster lacks does not hide the objects of the others.
    pub(super) fn get_what_it_can(&self, objects: &[Json]) -> Live {
        let versions = objects.chunk_by(|one, other| one["apiVersion"] == other["apiVersion"]);
        self.get(objects).unwrap_or_else(|_| {
            versions.flat_map(|run| self.get(run).unwrap_or_default()).collect()
        })
    }

    pub(super) fn list(&self, resource: &str, selector: &str) -> Result<Vec<Json>> {
        let limit = self.limit("request-timeout");
        parse(&self.client.run(&["get", resource, "-n", HOME, "-l", selector, "-ojson", &limit])?)
    }

    pub(super) fn patch(&self, name: &str, patch: &Json) -> Result<()> {
        let (patch, limit) = (format!("--patch={patch}"), "--request-timeout=5s");
        self.client.run(&["patch", name, "-n", HOME, "--type=json", &patch, limit]).map(drop)
    }

    pub(super) fn apply(&self, objects: &[Json], force: bool, dry_run: bool) -> Result<Live> {
        let mode = if dry_run { "--dry-run=server" } else { "--dry-run=none" };
        let force = format!("--force-conflicts={force}");
        let mut has_said = false;
        loop {
            let arguments = ["apply", "--server-side", "--field-manager", MANAGER, mode, &force];
            let failure = match self.call(&arguments, objects) {
                Err(failure) if !dry_run => failure,
                outcome => return outcome,
            };
            match PASSING.iter().find(|(words, _)| says(&failure, words)) {
                Some((_, what)) if self.pause() => self.tell_once(&mut has_said, what),
                _ => return Err(failure),
            }
        }
    }

    pub(super) fn delete(&self, objects: &[Json], wait: bool) -> Result<()> {
        let (wait, limit) = (format!("--wait={wait}"), self.limit("timeout"));
        self.feed(&["delete", "--ignore-not-found", &wait, &limit], objects).map(drop)
    }

    /// Returns one that still `is_pending` when the time is up. The first is said to be `awaited`.
    /// `kubectl wait` will not do, since it fails on an object that has no conditions yet.
    pub(super) fn await_all(
        &self,
        objects: &[impl Borrow<Json>],
        is_pending: impl Fn(&Json) -> bool,
        awaited: impl Fn(&ObjectId) -> String,
    ) -> Result<Option<(ObjectId, Json)>> {
        let mut has_said = false;
        loop {
            let pending = self.get(objects)?.into_iter().find(|(_, live)| is_pending(live));
            let Some((id, _)) = &pending else { return Ok(None) };
            self.tell_once(&mut has_said, &awaited(id));
            if !self.pause() {
                return Ok(pending);
            }
        }
    }

    /// Sends the objects, and returns those that it prints.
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
            match CLOSER_HINTS.iter().find(|(words, _)| says(&failure, words)) {
                Some((_, hint)) => failure.map(|it| it.hint(*hint)),
                None => failure,
            }
        })
    }

    /// The time that is left, but never so little that a call to a ready server is bound to fail.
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
                .hint("check which program that is")
        })?;
        match (document["kind"] == "List", document.get_mut("items")) {
            (true, Some(Json::Array(items))) => all.append(items),
            _ => all.push(document),
        }
    }
    Ok(all)
}
