//! Reads the catalog's data about the programs that pods run: the flags that they accept, what the
//! flags mean, and when each was added or removed. `check` uses this to validate command lines.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use super::{Catalog, Part};
use crate::diagnostic::{Diagnostic, Result, one_of, quoted};
use crate::format::yaml::Field;
use crate::kube::Version;
use crate::kube::programs::ProgramTable;
use crate::sys::bytes;

/// How a program uses a flag's value, such as a file to read or an address to bind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FlagRole {
    Reads,
    Writes,
    Runs,
    Gates,
    Plugins,
    Emulates,
    Binds,
    Port,
    Listens,
    /// Like `Listens`, for the URLs that a flag with the role `Connects` has to match.
    Serves,
    Connects,
    /// The flag needs none of the checks that the other roles bring.
    Plain,
    ServiceRanges,
    PodRanges,
    Members,
    NodeLabels,
}

const ROLES: [(&str, FlagRole); 17] = [
    ("reads", FlagRole::Reads),
    ("writes", FlagRole::Writes),
    ("runs", FlagRole::Runs),
    ("gates", FlagRole::Gates),
    ("plugins", FlagRole::Plugins),
    ("emulates", FlagRole::Emulates),
    ("binds", FlagRole::Binds),
    ("port", FlagRole::Port),
    ("listens", FlagRole::Listens),
    ("serves", FlagRole::Serves),
    ("connects", FlagRole::Connects),
    ("advertises", FlagRole::Plain),
    ("plain", FlagRole::Plain),
    ("service-ranges", FlagRole::ServiceRanges),
    ("pod-ranges", FlagRole::PodRanges),
    ("members", FlagRole::Members),
    ("node-labels", FlagRole::NodeLabels),
];

/// The merged `manifests/releases/programs.yaml` files. The built-in file explains the fields.
#[derive(Default)]
pub struct ProgramNotes {
    pub wrappers: Vec<String>,
    pub in_containers: Vec<String>,
    /// The `lasting` list: flags that must be kept when a boot takes over another tool's pod.
    pub persistent: Vec<String>,
    pub values: HashMap<String, Vec<String>>,
    pub default_ports: HashMap<String, Vec<i128>>,
    pub probed: HashMap<String, ProbedListener>,
    roles: Vec<(String, FlagRole)>,
}

/// The names of the flags that decide where and how a program answers its probes.
pub struct ProbedListener {
    /// Its value is an address, an address with a port, or a list of URLs.
    pub address: String,
    pub port: Option<String>,
    /// Like `port`, for a flag that counts only if `address` is given without a port.
    pub port_beside_address: Option<String>,
    /// If this flag is false, the program refuses the kubelet's HTTP probes.
    pub anonymous: Option<String>,
}

/// An entry in `manifests/releases/changes/`. It says when some flags or other names were added or
/// removed, and what to use instead.
pub struct ProgramChange {
    /// The program and the category of the names, such as `kube-apiserver flags`. Lines of a
    /// [`ProgramTable`] start the same way.
    pub scope: String,
    names: Vec<String>,
    pub added: Option<Version>,
    pub removed: Option<Version>,
    pub instead: Option<String>,
    /// The release since which a gate is locked, and the value that it is locked to.
    pub lock: Option<(Version, bool)>,
}

impl ProgramNotes {
    pub fn role(&self, flag: &str) -> Option<FlagRole> {
        self.roles.iter().rfind(|(name, _)| bytes::has_pattern(flag, name)).map(|(_, role)| *role)
    }

    fn read(&mut self, file: Field) -> Result<()> {
        for (key, field) in file
            .fields(&[
                "wrappers",
                "in_containers",
                "lasting",
                "default_ports",
                "roles",
                "values",
                "probed",
            ])?
            .iter()
        {
            match key {
                "wrappers" => self.wrappers.extend(field.texts()?),
                "in_containers" => self.in_containers.extend(field.texts()?),
                "lasting" => self.persistent.extend(field.texts()?),
                "default_ports" => {
                    for (program, ports) in field.entries()? {
                        let port = |port: &Field| {
                            port.text()?.parse().or_else(|_| port.expected("a port"))
                        };
                        let ports = ports.items().iter().map(port).collect::<Result<_>>()?;
                        self.default_ports.insert(program.text()?.into(), ports);
                    }
                }
                "probed" => {
                    for (program, flags) in field.entries()? {
                        let flags = flags.fields(&[
                            "address",
                            "port",
                            "port_beside_address",
                            "anonymous",
                        ])?;
                        let listener = ProbedListener {
                            address: flags.require("address")?.text()?.into(),
                            port: flags.text("port")?,
                            port_beside_address: flags.text("port_beside_address")?,
                            anonymous: flags.text("anonymous")?,
                        };
                        self.probed.insert(program.text()?.into(), listener);
                    }
                }
                "roles" => {
                    field.entries()?.into_iter().try_for_each(|role| self.read_role(role))?
                }
                _ => {
                    for (flag, values) in field.entries()? {
                        self.values.entry(flag.text()?.into()).or_default().extend(values.texts()?);
                    }
                }
            }
        }
        Ok(())
    }

    fn read_role(&mut self, (key, flags): (Field, Field)) -> Result<()> {
        let name = key.text()?;
        let Some((_, role)) = ROLES.into_iter().find(|(known, _)| *known == name) else {
            let unknown = Diagnostic::error(format!("unknown role {}", quoted(name)));
            return unknown.at(key.place()).hint(one_of(name, ROLES.map(|(name, _)| name))).into();
        };
        self.roles.extend(flags.texts()?.into_iter().map(|flag| (flag, role)));
        Ok(())
    }
}

impl ProgramChange {
    pub fn is_about(&self, program: &str, topic: &str) -> bool {
        let scope = self.scope.split_once(' ');
        scope.is_some_and(|(own, own_topic)| own_topic == topic && (own == "*" || own == program))
    }

    pub fn covers(&self, name: &str) -> bool {
        self.names.iter().any(|own| bytes::has_pattern(name, own))
    }

    fn read(scope: &str, entry: Field) -> Result<Self> {
        let fields = entry.fields(&["names", "added", "removed", "instead", "since", "locked"])?;
        let version = |name| {
            let parse = |field: Field| match Version::parse_minor(field.text()?) {
                Some(version) => Ok(version),
                None => field.expected("a release, such as \"1.35\""),
            };
            fields.get(name).map(parse).transpose()
        };
        Ok(Self {
            scope: scope.to_owned(),
            names: fields.require("names")?.texts()?,
            added: version("added")?,
            removed: version("removed")?,
            instead: fields.text("instead")?,
            lock: version("since")?.zip(fields.get("locked").map(|it| it.boolean()).transpose()?),
        })
    }
}

impl Catalog {
    pub fn program_notes(&self) -> Result<&ProgramNotes> {
        let load = || {
            let mut notes = ProgramNotes::default();
            for file in self.stack(None, Part::ProgramNotes) {
                Field::read(&file.source()?, |field| notes.read(field))?;
            }
            Ok(notes)
        };
        self.program_notes.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    /// Returns the changes for `owner`, topmost layer first. `owner` has the same meaning as in
    /// [`Catalog::programs`].
    pub fn changes(&self, owner: &str) -> Result<Arc<[ProgramChange]>> {
        let mut cache = self.changes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache.get(owner) {
            return Ok(Arc::clone(known));
        }
        let mut changes = Vec::new();
        for file in self.stack(None, Part::Changes(owner.to_owned())).iter().rev() {
            Field::read(&file.source()?, |field| {
                for (scope, entries) in field.entries()? {
                    for entry in entries.items() {
                        changes.push(ProgramChange::read(scope.text()?, entry)?);
                    }
                }
                Ok(())
            })?;
        }
        Ok(Arc::clone(cache.entry(owner.to_owned()).or_insert(changes.into())))
    }

    /// Returns the table in `history.txt`, which lists what the programs accepted in earlier
    /// releases.
    pub fn history(&self) -> Result<Option<ProgramTable>> {
        let source = self.top_source(None, Part::History)?;
        source.map(|source| ProgramTable::new(source, "kubekiln-history 1")).transpose()
    }

    /// Returns the newest program table whose minor release is at most `version`, along with the
    /// table's version. `owner` is a program that is versioned separately, such as etcd, or is
    /// empty for Kubernetes.
    pub fn programs(
        &self,
        owner: &str,
        version: Version,
    ) -> Result<Option<(Version, ProgramTable)>> {
        let newest = self.slots.iter().rev().find_map(|(slot, files)| match &slot.part {
            Part::Programs(own, of) if own == owner && of.without_patch() <= version => {
                Some((*of, files.last()?))
            }
            _ => None,
        });
        let Some((of, file)) = newest else { return Ok(None) };
        Ok(Some((of, ProgramTable::new(file.source()?, "kubekiln-programs 1")?)))
    }

    /// Whether the program is versioned separately from Kubernetes, as etcd is.
    pub fn has_own_releases(&self, program: &str) -> bool {
        let is_its = |part: &Part| matches!(part, Part::Programs(own, _) if own == program);
        !program.is_empty() && self.slots.keys().any(|slot| is_its(&slot.part))
    }
}
