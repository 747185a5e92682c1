//! Moves a container's probes along when a patch or an extra flag moves the listener that they test.
//! Otherwise the kubelet would kill a healthy program again and again.

use std::net::IpAddr;

use crate::catalog::{ProbedListener, ProgramNotes};
use crate::kube::command_line::{CommandLine, ProgramCall};
use crate::kube::{address, go, object};
use crate::model::{Node, Origin, Value};

const PROBES: [&str; 3] = ["startupProbe", "livenessProbe", "readinessProbe"];

/// How the probes have to change. Each new node has the origin of the flag that caused it.
#[derive(Default)]
pub struct ProbeMove {
    host: Option<Node>,
    port: Option<Node>,
    /// The flag because of which the program refuses HTTP probes.
    refusal: Option<Origin>,
}

impl ProbeMove {
    /// Compares a container as its template wrote it with the finished container.
    pub fn between(template: &Node, finished: &Node, notes: &ProgramNotes) -> Self {
        let calls = ProgramCall::find_all(&texts(finished), &notes.wrappers);
        let listener = calls.iter().find_map(|call| notes.probed.get(call.program()));
        let Some(ProbedListener { address, port, port_beside_address, anonymous }) = listener
        else {
            return Self::default();
        };
        let changed = |name: Option<&String>| {
            let (text, node) = flag(finished, name?)?;
            (flag(template, name?).map(|it| it.0) != Some(text)).then_some((text, &node.origin))
        };
        let node = |value, origin: &Origin| Node { value, origin: origin.clone() };
        let number = |text: &str, origin| {
            Some(node(
                Value::Integer(go::integer(text).filter(|it| (1..=65535).contains(it))?),
                origin,
            ))
        };
        let mut change = Self {
            port: changed(port.as_ref()).and_then(|(text, origin)| number(text, origin)),
            refusal: changed(anonymous.as_ref())
                .filter(|it| go::boolean(it.0) == Some(false))
                .map(|it| it.1.clone()),
            host: None,
        };
        // A probe has no client certificate, so it cannot use a listener with TLS among the URLs.
        let is_plain = |it: &&str| it.starts_with("http://") || !it.contains("://");
        if let Some((text, origin)) = changed(Some(address))
            && let Some(listener) = text.split(',').find(is_plain)
        {
            let (host, port) = address::split_authority(listener);
            let is_specific = host.parse::<IpAddr>().is_ok_and(|it| !it.is_unspecified());
            change.host = is_specific.then(|| node(Value::String(host.into()), origin));
            let port = port.map(|text| (text, origin)).or(changed(port_beside_address.as_ref()));
            change.port = port.and_then(|(text, origin)| number(text, origin)).or(change.port);
        }
        change
    }

    /// The flag that makes a change necessary. `None` if the probes can stay.
    pub fn cause(&self) -> Option<Origin> {
        let moved = self.port.as_ref().or(self.host.as_ref()).map(|it| &it.origin);
        moved.or(self.refusal.as_ref()).cloned()
    }

    /// Changes only the values that are still the template's, since a patch knows better.
    pub fn apply(&self, template: &Node, container: &mut Node) {
        for name in PROBES {
            let Some(old) = template.at(&[name, "httpGet"]) else { continue };
            let Some(probe) = container.get_mut(name) else { continue };
            let Some(request) = probe.get_mut("httpGet") else { continue };
            let is_unpatched = request == old;
            for (field, new) in [("host", &self.host), ("port", &self.port)] {
                if let Some(new) = new.as_ref().filter(|it| Some(*it) != old.get(field))
                    && request.get(field) == old.get(field)
                    && let Some(value) = request.entry(field)
                {
                    *value = new.clone();
                }
            }
            if let Some(origin) = self.refusal.as_ref().filter(|_| is_unpatched)
                && let Some(mut target) = probe.remove("httpGet")
                && let Some(connection) = probe.entry("tcpSocket")
            {
                ["scheme", "path", "httpHeaders"].iter().for_each(|field| _ = target.remove(field));
                *connection = Node { value: target.value, origin: origin.clone() };
            }
        }
    }
}

fn texts(container: &Node) -> Vec<&str> {
    object::command_line(container).map(|it| it.as_str().unwrap_or_default()).collect()
}

/// The last value of a flag, and the word that holds it.
fn flag<'a>(container: &'a Node, name: &str) -> Option<(&'a str, &'a Node)> {
    let line = CommandLine::parse(&texts(container));
    let last = line.named(name).last()?;
    Some((last.value?, object::command_line(container).nth(last.last_word())?))
}
