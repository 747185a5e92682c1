//! Sends requests to the API server through the `kube` crate, for the rest of `cluster`. All
//! requests and waits share one deadline, which `--timeout` sets.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use indexmap::IndexSet;
use serde_json::Value as Json;
use tokio::runtime::Runtime;

use super::failure::{ApiFailure, ApiResult};
use super::kubeconfig;
use super::request::ApiRequest;
use crate::diagnostic::{Diagnostic, Result};

/// The namespace of the inventories and the lock.
pub const STATE_NAMESPACE: &str = "kube-system";
/// How many requests are in flight at once.
const CONCURRENCY: usize = 12;
/// The time limit of a request that must not hold up the run.
const BRIEF: Duration = Duration::from_secs(5);

pub struct ClusterClient {
    client: kube::Client,
    runtime: Runtime,
    deadline: Instant,
    /// Shows the user a message about what the apply is waiting for.
    notify: fn(&str),
    announced: Mutex<IndexSet<String>>,
    warnings: Mutex<IndexSet<String>>,
}

impl ClusterClient {
    pub fn new(
        kubeconfig: &Path,
        allows_proxy: bool,
        timeout: Duration,
        notify: fn(&str),
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime =
            runtime.map_err(|error| Diagnostic::io("connect with", kubeconfig, &error))?;
        let client = runtime.block_on(kubeconfig::client(kubeconfig, allows_proxy))?;
        let (announced, warnings) = Default::default();
        Ok(Self {
            client,
            runtime,
            deadline: Instant::now() + timeout,
            notify,
            announced,
            warnings,
        })
    }

    pub fn await_api_server(&self) -> Result<()> {
        let since = Instant::now();
        loop {
            let ask = |path: &str| self.send_once(&ApiRequest::get(path));
            // A new cluster reports ready shortly before kube-system exists.
            let answer = ask("/readyz").and_then(|_| ask("/api/v1/namespaces/kube-system"));
            let Err(failure) = answer else { return Ok(()) };
            self.announce("the API server");
            if !self.pause(since) {
                let hint = match failure.code {
                    401 | 403 => "check that the kubeconfig is this cluster's, and has not expired",
                    _ => {
                        "see `journalctl -u kubelet`, and the pods' logs in /var/log/pods; `--timeout` waits longer"
                    }
                };
                let causes = failure.message.lines().filter(|it| !it.starts_with("[+]"));
                return Diagnostic::error("the API server did not become ready in time")
                    .notes(causes.map(str::to_owned))
                    .hint(hint)
                    .into();
            }
        }
    }

    /// Tells the user what the apply is waiting for, once for each subject.
    pub(super) fn announce(&self, awaited: &str) {
        if self.announced.lock().unwrap_or_else(PoisonError::into_inner).insert(awaited.into()) {
            (self.notify)(&format!("waiting for {awaited}"));
        }
    }

    /// Sleeps before the next try of a wait that began at `since`. The pause grows with the wait.
    /// Returns false once the deadline has passed.
    pub(super) fn pause(&self, since: Instant) -> bool {
        let pause = (since.elapsed() / 4).clamp(Duration::from_millis(25), Duration::from_secs(2));
        let left = self.time_left();
        std::thread::sleep(pause.min(left));
        !left.is_zero()
    }

    /// Returns the warnings that the server has sent about objects since the last call.
    pub(super) fn take_warnings(&self) -> IndexSet<String> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Sends a request. It is repeated until the deadline while the server is unreachable or busy.
    pub(super) fn send(&self, request: &ApiRequest) -> ApiResult {
        self.runtime.block_on(self.persist(request))
    }

    /// Like `send`, for several requests at once. The answers are in the order of the requests.
    pub(super) fn send_all(&self, requests: &[ApiRequest]) -> Vec<ApiResult> {
        let answers = stream::iter(requests).map(|it| self.persist(it)).buffered(CONCURRENCY);
        self.runtime.block_on(answers.collect())
    }

    /// Sends a request once, with a short time limit.
    pub(super) fn send_once(&self, request: &ApiRequest) -> ApiResult {
        self.runtime.block_on(self.attempt(request, BRIEF))
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    async fn persist(&self, request: &ApiRequest) -> ApiResult {
        let mut pause = Duration::from_millis(100);
        loop {
            // A request to a healthy server can still succeed after the deadline. The server itself
            // gives up after a minute.
            let limit = self.time_left().clamp(2 * BRIEF, Duration::from_secs(70));
            match self.attempt(request, limit).await {
                Err(failure) if failure.is_momentary() && self.time_left() > pause => {
                    log::info!("the API server is unreachable or busy; trying again");
                    tokio::time::sleep(pause).await;
                    pause = (2 * pause).min(BRIEF);
                }
                answer => return answer,
            }
        }
    }

    async fn attempt(&self, request: &ApiRequest, limit: Duration) -> ApiResult {
        let answer = tokio::time::timeout(limit, self.exchange(request)).await;
        answer.unwrap_or_else(|_| {
            Err(ApiFailure::unanswered(format!("no answer in {} seconds", limit.as_secs())))
        })
    }

    async fn exchange(&self, request: &ApiRequest) -> ApiResult {
        let broken = |error: kube::Error| ApiFailure::unanswered(kubeconfig::describe(&error));
        let (head, body) = self.client.send(request.to_http()?).await.map_err(broken)?.into_parts();
        let body = body.collect().await.map_err(broken)?.to_bytes();
        if !head.status.is_success() {
            return Err(ApiFailure::of_answer(head.status.as_u16(), &body));
        }
        if let Some(subject) = &request.subject {
            let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
            for header in head.headers.get_all(http::header::WARNING) {
                let header = String::from_utf8_lossy(header.as_bytes());
                let quoted = header.trim_start_matches("299 - ");
                let text = serde_json::from_str::<String>(quoted).unwrap_or(quoted.into());
                warnings.insert(format!("{subject}: the API server warns: {text}"));
            }
        }
        match serde_json::from_slice(&body) {
            Ok(json) => Ok(json),
            Err(_) if *body == *b"ok" => Ok(Json::Null),
            Err(_) => Err(ApiFailure::local("the answer is not JSON")),
        }
    }
}
