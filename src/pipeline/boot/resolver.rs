//! Finds the file that lists the host's real name servers. The cluster's DNS forwards to the servers
//! in the kubelet's resolv.conf, and inside a pod a loopback address would lead back to itself.

use std::net::IpAddr;
use std::path::Path;

use crate::catalog::{Distro, HostRules};
use crate::host::{Root, machine};
use crate::sys::fs::Disk;

/// Returns the file to use in place of the distro's. Returns `None` if the distro's file will do,
/// or if the host has no better one.
pub fn replacement(root: &Root, distro: &Distro, rules: &HostRules) -> Option<String> {
    let usual = distro.text("resolv_conf")?;
    let is_usable = |file: &str| {
        machine::name_servers(root, file).is_some_and(|all| !all.iter().any(IpAddr::is_loopback))
    };
    let (servers, target) = (machine::name_servers(root, usual), root.real_path(Path::new(usual)));
    let stub = rules.resolvers.iter().find(|resolver| {
        resolver.stub_file.as_ref().is_some_and(|file| target == Path::new(file))
            || servers.iter().flatten().any(|server| Some(*server) == resolver.stub)
    });
    // The distro's file may be one that a disk image gets only when it starts.
    let is_pending = servers.is_none() && stub.is_none() && !root.is_live();
    if is_usable(usual) || is_pending {
        return None;
    }
    let existing = rules.resolvers.iter().find(|resolver| is_usable(&resolver.file));
    existing.or(stub.filter(|_| !root.is_live())).map(|resolver| resolver.file.clone())
}
