//! Describes the requests that an apply sends.

use http::Method;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use kube::client::Body;
use serde_json::{Value as Json, json};

use super::failure::ApiFailure;
use crate::kube::ObjectId;

/// kubekiln's field manager name.
pub const MANAGER: &str = "kubekiln";
const JSON: &str = "application/json";

pub struct ApiRequest {
    method: Method,
    /// The path, with its query.
    path: String,
    accept: &'static str,
    content_type: &'static str,
    body: String,
    /// The object that the server's warnings are about. Without it, they are dropped.
    pub subject: Option<ObjectId>,
}

impl ApiRequest {
    pub fn get(path: &str) -> Self {
        let (method, path, body) = (Method::GET, path.to_owned(), String::new());
        Self { method, path, accept: JSON, content_type: JSON, body, subject: None }
    }

    /// Asks for all kinds of all groups under `path` in one answer.
    pub fn discover(path: &str) -> Self {
        let accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                      application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList";
        Self { accept, ..Self::get(path) }
    }

    /// A server-side apply. With `force`, it takes over fields that other managers have set.
    pub fn apply(path: &str, object: &Json, force: bool) -> Self {
        Self::write(Method::PATCH, path, "application/apply-patch+yaml", object)
            .with("force", &force.to_string())
    }

    pub fn create(collection: &str, object: &Json) -> Self {
        Self::write(Method::POST, collection, JSON, object)
    }

    pub fn update(path: &str, object: &Json) -> Self {
        Self::write(Method::PUT, path, JSON, object)
    }

    /// A JSON patch if `patch` is a list of operations, and otherwise a JSON merge patch.
    pub fn patch(path: &str, patch: &Json) -> Self {
        let content_type = match patch {
            Json::Array(_) => "application/json-patch+json",
            _ => "application/merge-patch+json",
        };
        Self::write(Method::PATCH, path, content_type, patch)
    }

    /// Deletes an object and its dependents. By default, the server would keep a Job's pods.
    pub fn delete(path: &str) -> Self {
        let body = json!({"propagationPolicy": "Background"}).to_string();
        Self { method: Method::DELETE, body, ..Self::get(path) }
    }

    fn write(method: Method, path: &str, content_type: &'static str, body: &Json) -> Self {
        Self { method, content_type, body: body.to_string(), ..Self::get(path) }
            .with("fieldManager", MANAGER)
            .with("fieldValidation", "Strict")
    }

    /// Adds a parameter to the query.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        let separator = if self.path.contains('?') { '&' } else { '?' };
        self.path += &format!("{separator}{name}={}", escaped(value));
        self
    }

    pub fn dry_run(self) -> Self {
        self.with("dryRun", "All")
    }

    pub fn about(self, id: &ObjectId) -> Self {
        Self { subject: Some(id.clone()), ..self }
    }

    pub fn to_http(&self) -> Result<http::Request<Body>, ApiFailure> {
        http::Request::builder()
            .method(self.method.clone())
            .uri(self.path.as_str())
            .header(ACCEPT, self.accept)
            .header(CONTENT_TYPE, self.content_type)
            .header(USER_AGENT, concat!("kubekiln/", env!("CARGO_PKG_VERSION")))
            .body(Body::from(self.body.clone().into_bytes()))
            .map_err(|error| ApiFailure::local(&error.to_string()))
    }
}

/// Percent-encodes one segment of a path, or one value of a query.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for byte in text.bytes() {
        match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            true => escaped.push(byte.into()),
            false => escaped += &format!("%{byte:02X}"),
        }
    }
    escaped
}
