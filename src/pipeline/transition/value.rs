//! Reads an invariant's value from a node and normalizes it, so that `guard` compares values by
//! meaning and not by spelling. This module also decides which changes are harmless.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::path::Path;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::encryption;
use crate::catalog::{Invariant, ValueSource, ValueType};
use crate::diagnostic::Result;
use crate::format::yaml;
use crate::host::{InstalledNode, Process};
use crate::kube::mounts::clean;
use crate::kube::{Version, address, image};
use crate::model::{self, Node};
use crate::pki;
use crate::render::first_document;
use crate::sys::fs;

/// The prefix of a component's name, where that name replaces an endpoint that the component
/// serves.
const LOCAL: &str = "(local) ";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct InvariantValue {
    /// The normalized parts of the value. Empty if the value is not set.
    pub items: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
    /// True for a path migrated from `state.json`, which is the path inside the container and not
    /// on the host.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_as_given: bool,
}

/// Reads values from one side of a transition.
pub(super) struct ValueReader<'a> {
    pub node: &'a InstalledNode<'a>,
    pub wrappers: &'a [String],
    /// Processes that still count as serving their endpoints although their manifest or unit is
    /// damaged, or is missing as during an etcd restore.
    pub moved_aside: Vec<&'a Process>,
}

impl ValueReader<'_> {
    /// Returns the normalized value, or `None` if the node's files do not determine it. `process`
    /// is the process that runs the invariant's program.
    pub fn read(
        &self,
        invariant: &Invariant,
        process: Option<&Process>,
    ) -> Result<Option<Vec<String>>> {
        let source = &invariant.source;
        if source.flag.is_none() && source.variable.is_none() && source.file.is_none() {
            let is_version = invariant.value_type == ValueType::Version;
            return Ok(process.filter(|_| is_version).and_then(version_of).map(|it| vec![it]));
        }
        if let Some((flag, process)) = invariant.only_with_several.as_ref().zip(process)
            && !self.flag(source, process, flag).last().is_some_and(|it| it.contains(','))
        {
            return Ok(Some(Vec::new()));
        }
        // For `Text` and `Path`, an empty flag is a real value. For other types it means unset.
        let keeps_empty = matches!(invariant.value_type, ValueType::Text | ValueType::Path);
        match self.texts(source, process, keeps_empty)? {
            Some(texts) => self.meaning(invariant, process, texts),
            None => Ok(None),
        }
    }

    /// Returns the value exactly as the process receives it, without resolving its mounts.
    pub fn as_given(
        &self,
        invariant: &Invariant,
        process: Option<&Process>,
    ) -> Result<Option<Vec<String>>> {
        Ok(self
            .texts(&invariant.source, process, false)?
            .map(|mut texts| Vec::from_iter(texts.pop())))
    }

    /// Returns the raw values from the first source that applies: the program's config file, a
    /// flag, an environment variable, a fixed file, or the default.
    fn texts(
        &self,
        source: &ValueSource,
        process: Option<&Process>,
        keeps_empty: bool,
    ) -> Result<Option<Vec<String>>> {
        let or_default = |texts: Vec<_>| {
            if texts.is_empty() { Vec::from_iter(source.default.clone()) } else { texts }
        };
        let given = |flag: &Option<String>, variable: &Option<String>, keeps_empty: bool| {
            let flag = flag.as_ref().zip(process).map(|(flag, it)| self.flag(source, it, flag));
            let variable = variable.as_ref().zip(process).and_then(|(name, it)| it.variable(name));
            let flag = flag.filter(|it| it.iter().any(|text| keeps_empty || !text.is_empty()));
            flag.or(variable.filter(|it| !it.is_empty()).map(|it| vec![it.to_owned()]))
        };
        if let Some(path) =
            given(&source.config_flag, &source.config_variable, false).and_then(|mut it| it.pop())
        {
            let field = source.flag.as_deref().unwrap_or_default();
            return Ok(self
                .file(process, &path)?
                .and_then(|text| field_of(text, field))
                .map(or_default));
        }
        if let Some(texts) = given(&source.flag, &source.variable, keeps_empty) {
            return Ok(Some(texts));
        }
        match (&source.file, &source.field) {
            (Some(path), Some(field)) => {
                Ok(self.node.disk.text(path)?.and_then(|it| field_of(it, field)).map(or_default))
            }
            (Some(path), None) if process.is_none() => Ok(Some(vec![format!("/{path}")])),
            _ => Ok(process.map(|_| {
                or_default(given(&source.default_flag, &None, false).unwrap_or_default())
            })),
        }
    }

    /// Returns the value of each occurrence of a flag.
    fn flag(&self, source: &ValueSource, process: &Process, name: &str) -> Vec<String> {
        let line = process.command_line(&source.programs, self.wrappers);
        let flags = line.iter().flat_map(|line| line.named(name));
        flags.map(|flag| flag.value.unwrap_or("true").to_owned()).collect()
    }

    /// Reads a file by the path that the process sees, following the process's mounts.
    fn file(&self, process: Option<&Process>, path: &str) -> Result<Option<String>> {
        let on_host = process.map_or_else(|| Some(clean(path)), |process| process.on_host(path));
        on_host.map_or(Ok(None), |path| self.node.disk.text(&fs::from_root(&path)))
    }

    /// Normalizes raw values, so that values with the same meaning compare equal.
    pub fn meaning(
        &self,
        invariant: &Invariant,
        process: Option<&Process>,
        texts: Vec<String>,
    ) -> Result<Option<Vec<String>>> {
        let Some(last) = texts.last() else { return Ok(Some(Vec::new())) };
        let all = || texts.iter().flat_map(|text| split(text));
        let items = match invariant.value_type {
            ValueType::Text => vec![last.clone()],
            ValueType::Version => vec![last.trim_start_matches('v').to_owned()],
            ValueType::Path => vec![clean(last).display().to_string()],
            ValueType::Items => all().map(str::to_owned).collect(),
            ValueType::Ranges => split(last).map(str::to_owned).collect(),
            ValueType::HostPath => self.host_paths(invariant, process, Path::new(last)),
            ValueType::Endpoints => self.endpoints(invariant, all())?,
            ValueType::EncryptionKeys => {
                return Ok(self.file(process, last)?.and_then(encryption::items));
            }
            ValueType::PublicKeys => {
                let files = texts.iter().map(|path| self.file(process, path));
                let files: Vec<_> = files.filter_map(Result::transpose).collect::<Result<_>>()?;
                let keys = files.iter().flat_map(|text| pki::public_keys_in(text));
                let keys = keys.map(|key| format!("sha256:{}", &fs::sha256(&key)[..16]));
                return Ok((!files.is_empty()).then(|| keys.collect()));
            }
        };
        let canonical_name = |item: String| {
            invariant
                .same_as
                .iter()
                .find(|(alias, _)| *alias == item)
                .map_or(item, |it| it.1.clone())
        };
        Ok(Some(items.into_iter().map(canonical_name).collect()))
    }

    /// Resolves a folder to its path on the host. Also lists each of the invariant's `holds` paths
    /// that another mount or a symlink places outside that folder.
    fn host_paths(
        &self,
        invariant: &Invariant,
        process: Option<&Process>,
        path: &Path,
    ) -> Vec<String> {
        let real = |path: &Path| {
            let on_host = process.map_or_else(|| Some(clean(path)), |it| it.on_host(path));
            on_host.map(|path| self.node.disk.real_path(&path))
        };
        let shown = |real: Option<&Path>| {
            real.map_or("a folder that is not on the host".into(), |it| it.display().to_string())
        };
        let folder = real(path);
        let elsewhere = invariant.holds.iter().filter_map(|part| {
            let own = real(&path.join(part));
            let is_inside = folder.as_ref().is_none_or(|folder| own == Some(folder.join(part)));
            (!is_inside).then(|| format!("{part} in {}", shown(own.as_deref())))
        });
        std::iter::once(shown(folder.as_deref())).chain(elsewhere).collect()
    }

    /// Normalizes endpoints to `HOST:PORT` or `SCOPE#HOST:PORT`. An endpoint that this node serves
    /// is replaced by the name of the serving component. A new address of that component is then no
    /// change, while the same address without the component is a change.
    fn endpoints<'t>(
        &self,
        invariant: &Invariant,
        texts: impl Iterator<Item = &'t str>,
    ) -> Result<Vec<String>> {
        let mut resolved = Vec::new();
        for process in self.node.processes.iter().chain(self.moved_aside.iter().copied()) {
            for source in &invariant.served_by {
                if process.command_line(&source.programs, self.wrappers).is_some() {
                    let urls = self.texts(source, Some(process), false)?.unwrap_or_default();
                    resolved.extend(
                        urls.iter().flat_map(|it| split(it)).map(|url| (endpoint(url), process)),
                    );
                }
            }
        }
        let mut items = Vec::new();
        for text in texts {
            let (scope, urls) = text.split_once('#').unwrap_or(("", text));
            for own in urls
                .split(';')
                .map(endpoint)
                .filter(|_| !invariant.ignore.iter().any(|it| it == scope))
            {
                let server = resolved.iter().find(|(listener, _)| *listener == own);
                let name = server.map_or(own, |(_, it)| format!("{LOCAL}{}", it.component));
                items.push(if scope.is_empty() { name } else { format!("{scope}#{name}") });
            }
        }
        Ok(items)
    }
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Returns a URL's host and port. Loopback addresses become `localhost`. So does the wildcard
/// address, because a listener on all addresses also listens on loopback.
fn endpoint(url: &str) -> String {
    let url = url.trim_end_matches('/').to_ascii_lowercase();
    let Some((host, port)) = address::host_and_port(&url) else { return url };
    let host = host.rsplit('@').next().unwrap_or(host).trim_end_matches('.');
    match host.parse::<IpAddr>() {
        Ok(ip) if ip.is_loopback() || ip.is_unspecified() => format!("localhost:{port}"),
        Ok(ip) => std::net::SocketAddr::new(ip, port).to_string(),
        Err(_) => format!("{host}:{port}"),
    }
}

/// Returns the values at a dotted path in a YAML or JSON file, or `None` if the file does not
/// parse.
fn field_of(text: String, path: &str) -> Option<Vec<String>> {
    let document = first_document(text)?;
    let text = |node: &Node| match node.value {
        model::Value::Null | model::Value::List(_) => None,
        _ => node.scalar_text().or_else(|| Some(yaml::flow(node))),
    };
    let field = document.at(&Vec::from_iter(path.split('.')));
    Some(
        field
            .into_iter()
            .flat_map(|it| std::iter::once(it).chain(it.items()))
            .filter_map(text)
            .collect(),
    )
}

/// Returns the tag of the process's image, if the tag is a version.
pub(super) fn version_of(process: &Process) -> Option<String> {
    let tag = image::tag_of(process.image.as_ref()?)?;
    Version::parse_minor(tag).map(|_| tag.trim_start_matches('v').to_owned())
}

/// Returns how many minor releases `to` is ahead of `from`, or 0 if either does not parse.
pub(super) fn minors_between(from: &str, to: &str) -> i64 {
    let number = |text| {
        Version::parse_minor(text).map(|it| i64::from(it.major) * 1000 + i64::from(it.minor))
    };
    number(to).zip(number(from)).map_or(0, |(to, from)| to - from)
}

/// Whether everything that relies on the `old` value still works with the `new` value.
pub(super) fn is_harmless(invariant: &Invariant, old: &[String], new: &[String]) -> bool {
    match invariant.value_type {
        _ if old == new => true,
        ValueType::Text | ValueType::Path | ValueType::HostPath => false,
        ValueType::Items | ValueType::PublicKeys => old.iter().all(|item| new.contains(item)),
        ValueType::EncryptionKeys => encryption::losses(old, new).is_empty(),
        ValueType::Version => old
            .iter()
            .zip(new)
            .all(|(old, new)| minors_between(old, new).abs() <= i64::from(invariant.minor_steps)),
        // Compare by position, because the first range decides the primary address family.
        ValueType::Ranges => {
            let holds =
                |(old, new): (&String, &String)| match (old.parse::<IpNet>(), new.parse::<IpNet>())
                {
                    (Ok(old), Ok(new)) => {
                        new.contains(&old)
                            && (!invariant.fixed_start || new.network() == old.network())
                    }
                    _ => old == new,
                };
            old.len() <= new.len() && old.iter().zip(new).all(holds)
        }
        // Two lists that share an endpoint refer to the same cluster.
        ValueType::Endpoints => {
            let (old, new) = (by_scope(old), by_scope(new));
            old.keys().eq(new.keys())
                && old.values().zip(new.values()).all(|(old, new)| !old.is_disjoint(new))
        }
    }
}

fn by_scope(items: &[String]) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    for (scope, endpoint) in items.iter().map(|it| it.split_once('#').unwrap_or(("", it))) {
        all.entry(scope).or_default().insert(endpoint);
    }
    all
}
