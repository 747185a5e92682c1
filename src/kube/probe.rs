//! Expresses a container's probe as a URL, so that kubekiln can run the probe itself.

use super::{address, object};
use crate::model::Node;

/// Returns the URL that shows whether a container is ready: `http://`, `https://`, or `tcp://` for
/// a plain connection. The readiness probe wins over the liveness probe. Returns `None` if the pod
/// is not on the host's network, or if the probe is of another kind.
pub fn url(spec: &Node, container: &Node, node_address: &str) -> Option<String> {
    let probe = container.get("readinessProbe").or(container.get("livenessProbe"))?;
    let (scheme, action) = match probe.get("httpGet") {
        Some(get) => (get.text_at(&["scheme"]).unwrap_or("http").to_ascii_lowercase(), get),
        None => ("tcp".into(), probe.get("tcpSocket")?),
    };
    // The server may answer differently without the headers.
    if !spec.is_true_at(&["hostNetwork"]) || !action.items_at("httpHeaders").is_empty() {
        return None;
    }
    let port = object::port_number(container, action.get("port")?)?.as_integer()?;
    let host = address::url_host(action.text_at(&["host"]).unwrap_or(node_address));
    let path = action.text_at(&["path"]).unwrap_or_default().trim_start_matches('/');
    Some(format!("{scheme}://{host}:{port}/{path}"))
}

/// True if the container is ready only after a command has succeeded inside it, which only the
/// kubelet can run.
pub fn runs_command(container: &Node) -> bool {
    ["startupProbe", "readinessProbe"].iter().any(|probe| container.at(&[probe, "exec"]).is_some())
}
