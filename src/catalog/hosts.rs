//! Reads `manifests/releases/hosts.yaml`, which says what a node needs of its host. That file
//! explains the fields, and a boot's preflight checks them.

use std::net::IpAddr;

use super::Catalog;
use super::release_data::HOSTS;
use crate::diagnostic::Result;
use crate::format::yaml::Field;
use crate::kube::Version;
use crate::template::Snippet;

const FEATURES: [&str; 6] = ["kernel", "program", "cgroups", "swap", "cni_plugins", "name_servers"];
const CONDITIONS: [&str; 5] = ["for", "hint", "when", "since", "unless_kubelet_turns_off"];

#[derive(Default)]
pub struct HostRules {
    pub resolvers: Vec<ResolverFile>,
    pub needs: Vec<HostNeed>,
}

pub struct ResolverFile {
    pub file: String,
    pub stub: Option<IpAddr>,
    pub stub_file: Option<String>,
}

pub struct HostNeed {
    /// Who needs the features, as messages name it.
    pub subject: String,
    pub features: Vec<HostFeature>,
    pub hint: String,
    pub when: Option<Snippet>,
    pub since: Option<Version>,
    /// The kubelet's flag, and its field of the same meaning.
    pub unless_kubelet_turns_off: Option<(String, String)>,
}

pub enum HostFeature {
    /// The oldest kernel that will do.
    Kernel(Version),
    /// A program on the host, and its oldest version that will do.
    Program(String, Version),
    Cgroups(u8),
    Swap(bool),
    CniPlugins(Vec<String>),
    /// The kubelet's resolv.conf must list name servers that pods can reach.
    NameServers,
}

impl Catalog {
    pub fn host_rules(&self) -> Result<HostRules> {
        let mut rules = HostRules::default();
        self.read_release_data(HOSTS, |file| {
            for (section, entries) in file.fields(&["resolvers", "needs"])?.iter() {
                for entry in entries.items() {
                    match section {
                        "resolvers" => rules.resolvers.push(resolver(entry)?),
                        _ => rules.needs.push(need(entry)?),
                    }
                }
            }
            Ok(())
        })?;
        Ok(rules)
    }
}

fn resolver(entry: Field) -> Result<ResolverFile> {
    let fields = entry.fields(&["file", "stub", "stub_file"])?;
    let address = |field: Field| field.text()?.parse().or_else(|_| field.expected("an IP address"));
    Ok(ResolverFile {
        file: fields.require("file")?.text()?.into(),
        stub: fields.get("stub").map(address).transpose()?,
        stub_file: fields.text("stub_file")?,
    })
}

fn need(entry: Field) -> Result<HostNeed> {
    let names = [&CONDITIONS[..], &FEATURES].concat();
    let (fields, mut features) = (entry.fields(&names)?, Vec::new());
    for (key, field) in fields.iter() {
        match key {
            "kernel" => features.push(HostFeature::Kernel(version(field)?)),
            "program" => {
                for (name, oldest) in field.entries()? {
                    features.push(HostFeature::Program(name.text()?.into(), version(oldest)?));
                }
            }
            "cgroups" => features.push(match field.text()? {
                "1" => HostFeature::Cgroups(1),
                "2" => HostFeature::Cgroups(2),
                _ => return field.expected("1 or 2"),
            }),
            "swap" => features.push(HostFeature::Swap(field.boolean()?)),
            "cni_plugins" => features.push(HostFeature::CniPlugins(field.texts()?)),
            "name_servers" => features.extend(field.boolean()?.then_some(HostFeature::NameServers)),
            _ => {}
        }
    }
    let switch = |field: Field| -> Result<(String, String)> {
        let fields = field.fields(&["flag", "field"])?;
        Ok((fields.require("flag")?.text()?.into(), fields.require("field")?.text()?.into()))
    };
    Ok(HostNeed {
        subject: fields.require("for")?.text()?.into(),
        features,
        hint: fields.require("hint")?.text()?.into(),
        when: fields.get("when").map(Snippet::condition).transpose()?,
        since: fields.get("since").map(version).transpose()?,
        unless_kubelet_turns_off: fields.get("unless_kubelet_turns_off").map(switch).transpose()?,
    })
}

fn version(field: Field) -> Result<Version> {
    Version::parse_minor(field.text()?)
        .map_or_else(|| field.expected("a version, such as 5.13"), Ok)
}
