//! The few requests that a node sends about itself: the server's version, the state of the node and
//! its static pods, and a master's label.

use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::kube::Version;
use crate::pki;
use crate::sys::fs::Disk;
use crate::sys::http::{HttpAccess, HttpAnswer, HttpClient};

const TIMEOUT: Duration = Duration::from_secs(5);
/// A boot goes on if no master answers, so it does not wait long for one.
const VERSION_TIMEOUT: Duration = Duration::from_secs(3);
/// A kubelet may not give this label to its own node.
const CONTROL_PLANE_LABEL: &str = "node-role.kubernetes.io/control-plane";

pub struct ApiServer {
    pub url: String,
    access: HttpAccess,
}

/// What the cluster says about a node.
pub enum NodeCondition {
    /// The server did not answer, or answered with an error. The text says which.
    Unknown(String),
    /// The server rejected the kubeconfig's certificate or token.
    Unauthorized,
    Unregistered,
    /// The node is not Ready, with the kubelet's explanation.
    NotReady(String),
    Ready,
}

impl ApiServer {
    /// Returns `None` if `disk` has no usable kubeconfig at `path`.
    pub fn of_kubeconfig(disk: &dyn Disk, path: &str) -> Option<Self> {
        let text = disk.text(path).ok()??;
        let url = pki::kubeconfig_server(&text)?.trim_end_matches('/').to_owned();
        Some(Self { url, access: pki::kubeconfig_access(&text, disk)? })
    }

    pub fn has_login(&self) -> bool {
        self.access.certificate.is_some() || self.access.token.is_some()
    }

    /// Returns `None` unless a server with a certificate from the cluster's CA answers.
    pub fn version(&self) -> Option<Version> {
        log::info!("asking {} for its version", self.url);
        let url = format!("{}/version", self.url);
        let ask = |access| HttpClient::new(access, VERSION_TIMEOUT).get(&url).ok();
        // The version is public by default, so a rejected token does not hide it.
        let anonymous =
            HttpAccess { authorities: self.access.authorities.clone(), ..HttpAccess::default() };
        let answer = match ask(&self.access)? {
            HttpAnswer { status: 401, .. } => ask(&anonymous)?,
            answer => answer,
        };
        Version::parse(json_of(&answer)["gitVersion"].as_str()?)
    }

    pub fn node(&self, name: &str) -> NodeCondition {
        let answer = match HttpClient::new(&self.access, TIMEOUT).get(&self.node_url(name)) {
            Ok(answer) => answer,
            Err(cause) => return NodeCondition::Unknown(self.no_answer(&cause)),
        };
        let node = json_of(&answer);
        let mut conditions = node["status"]["conditions"].as_array().into_iter().flatten();
        match (answer.status, conditions.find(|it| it["type"] == "Ready")) {
            (200, Some(ready)) if ready["status"] == "True" => NodeCondition::Ready,
            (200, ready) => {
                let message = ready.and_then(|it| it["message"].as_str());
                NodeCondition::NotReady(
                    message.unwrap_or("the kubelet has not reported yet").into(),
                )
            }
            (401, _) => NodeCondition::Unauthorized,
            // A join token is valid, but may not read nodes.
            (403, _) if self.access.token.is_some() => NodeCondition::Unregistered,
            (404, _) => NodeCondition::Unregistered,
            _ => NodeCondition::Unknown(self.refusal(&answer)),
        }
    }

    /// Whether the kubelet reports the container with this id as ready, in the mirror of its static
    /// pod. Returns `None` if the server does not say.
    pub fn is_container_ready(&self, namespace: &str, pod: &str, id: &str) -> Option<bool> {
        let url = format!("{}/api/v1/namespaces/{namespace}/pods/{pod}", self.url);
        let answer = HttpClient::new(&self.access, TIMEOUT).get(&url).ok()?;
        let pod = json_of(&answer);
        let mut containers = pod["status"]["containerStatuses"].as_array().into_iter().flatten();
        let is_it = |it: &&Json| it["containerID"].as_str().is_some_and(|own| own.ends_with(id));
        // A node gets 403 for a pod that does not exist yet.
        matches!(answer.status, 200 | 403 | 404)
            .then(|| containers.find(is_it).is_some_and(|it| it["ready"] == true))
    }

    /// Gives a node the control plane's label. The error says why that failed.
    pub fn label_master(&self, name: &str) -> Result<(), String> {
        let patch = json!({"metadata": {"labels": {CONTROL_PLANE_LABEL: ""}}}).to_string();
        match HttpClient::new(&self.access, TIMEOUT).patch(&self.node_url(name), &patch) {
            Ok(HttpAnswer { status: 200, .. }) => Ok(()),
            Ok(answer) => Err(self.refusal(&answer)),
            Err(cause) => Err(self.no_answer(&cause)),
        }
    }

    fn node_url(&self, name: &str) -> String {
        format!("{}/api/v1/nodes/{name}", self.url)
    }

    fn no_answer(&self, cause: &str) -> String {
        format!("the API server at {} does not answer: {cause}", self.url)
    }

    fn refusal(&self, answer: &HttpAnswer) -> String {
        let message = json_of(answer)["message"].as_str().unwrap_or("no message").to_owned();
        format!("the API server at {} answers {}: {message}", self.url, answer.status)
    }
}

fn json_of(answer: &HttpAnswer) -> Json {
    serde_json::from_str(&answer.body).unwrap_or_default()
}
