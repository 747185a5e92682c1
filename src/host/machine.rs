//! Queries the machine for its OS, host name, addresses, KVM support and mount flags. `boot` uses
//! the answers to fill in unset settings.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::path::Path;

use rustix::fs::{StatVfsMountFlags, statvfs};

use super::Root;
use crate::diagnostic::Result;
use crate::format::env::unquoted;
use crate::kube::Version;
use crate::sys::client::log_run;
use crate::sys::fs::Disk;

/// The OS identifiers in os-release, most specific first: `ID/VARIANT_ID`, `ID@VERSION_ID`,
/// `ID@MAJOR`, `ID`, `PLATFORM_ID`, and then each entry of `ID_LIKE`, with and without `@MAJOR`.
pub fn os_ids(root: &Root) -> Result<Vec<String>> {
    let bytes =
        root.read("etc/os-release")?.or(root.read("usr/lib/os-release")?).unwrap_or_default();
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let field = |name: &str| {
        let mut lines = text.lines().rev().map(str::trim);
        let value = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix('='))?;
        Some(unquoted(value).unwrap_or(value).to_ascii_lowercase()).filter(|it| !it.is_empty())
    };
    let variant =
        field("ID").zip(field("VARIANT_ID")).map(|(id, variant)| format!("{id}/{variant}"));
    let version = field("VERSION_ID");
    let major = version.as_ref().and_then(|it| it.split('.').next()).map(str::to_owned);
    let at = |id: &str, version: &Option<String>| Some(format!("{id}@{}", version.as_ref()?));
    let mut ids = Vec::from_iter(variant);
    if let Some(id) = field("ID") {
        ids.extend([at(&id, &version), at(&id, &major), Some(id)].into_iter().flatten());
    }
    ids.extend(field("PLATFORM_ID"));
    for like in field("ID_LIKE").unwrap_or_default().split_whitespace() {
        ids.extend(at(like, &major).into_iter().chain([like.to_owned()]));
    }
    ids.dedup();
    Ok(ids)
}

/// The host name, in lower case as the kubelet uses it. For a root that is not the running machine,
/// `etc/hostname` takes precedence over the kernel's name.
pub fn name(root: &Root) -> Result<String> {
    let file = if root.is_live() { None } else { root.text("etc/hostname")? }.unwrap_or_default();
    let stated =
        file.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let kernel = rustix::system::uname();
    Ok(stated.map_or_else(|| kernel.nodename().to_string_lossy(), Into::into).to_ascii_lowercase())
}

/// This machine's IPv4 or IPv6 addresses, without loopback and link-local addresses.
pub fn addresses(is_ipv6: bool) -> Vec<IpAddr> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let usable = interfaces.filter(|it| !it.is_loopback() && !it.is_link_local());
    let mut all: Vec<_> = usable.map(|it| it.ip()).filter(|it| it.is_ipv6() == is_ipv6).collect();
    all.sort();
    all.dedup();
    all
}

/// The name of the interface that has `address`.
pub fn interface_with(address: IpAddr) -> Option<String> {
    if_addrs::get_if_addrs().ok()?.into_iter().find(|it| it.ip() == address).map(|it| it.name)
}

/// The source address that the kernel would use to reach `peer`, or for the default route if there
/// is no peer. Nothing is sent: connecting a UDP socket only looks up the route.
pub fn source_address(peer: Option<IpAddr>, is_ipv6: bool) -> Option<IpAddr> {
    // The `far` addresses are reserved for documentation, so only the default route matches them.
    let (any, far): (IpAddr, IpAddr) = match is_ipv6 {
        true => (
            Ipv6Addr::UNSPECIFIED.into(),
            Ipv6Addr::new(0x2001, 0xdb8, 0xffff, 0, 0, 0, 0, 1).into(),
        ),
        false => (Ipv4Addr::UNSPECIFIED.into(), Ipv4Addr::new(203, 0, 113, 254).into()),
    };
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect((peer.unwrap_or(far), 9)).ok()?;
    Some(socket.local_addr().ok()?.ip())
}

/// True if `/dev/kvm` can be opened. On x86, the CPU must also have the `vmx` or `svm` flag. Other
/// architectures have no such flag.
pub fn has_kvm(root: &Root) -> bool {
    let opens = |place| std::fs::File::options().read(true).write(true).open(place).is_ok();
    let processors = root.text("proc/cpuinfo").ok().flatten().unwrap_or_default();
    let flags = processors.lines().find(|line| line.starts_with("flags"));
    flags.is_none_or(|flags| flags.split_whitespace().any(|flag| matches!(flag, "vmx" | "svm")))
        && root.place("dev/kvm").is_ok_and(opens)
}

pub fn is_read_only(root: &Root, folder: &str) -> bool {
    mount_flags(root, folder).contains(StatVfsMountFlags::RDONLY)
}

pub fn is_noexec(root: &Root, folder: &str) -> bool {
    mount_flags(root, folder).contains(StatVfsMountFlags::NOEXEC)
}

/// The mount flags of the filesystem that contains `folder`, or would if the folder existed.
fn mount_flags(root: &Root, folder: &str) -> StatVfsMountFlags {
    let place = root.place(folder).unwrap_or_default();
    let status = Path::ancestors(&place).find_map(|folder| statvfs(folder).ok());
    status.map_or(StatVfsMountFlags::empty(), |status| status.f_flag)
}

/// The addresses of the name servers in a resolv.conf. Returns `None` if the file does not exist.
pub fn name_servers(root: &Root, path: &str) -> Option<Vec<IpAddr>> {
    let text = root.text(path).ok()??;
    let address = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        ["nameserver", address, ..] => address.split('%').next()?.parse().ok(),
        _ => None,
    };
    Some(text.lines().filter_map(address).collect())
}

/// The first version number that `program --version` prints.
pub fn version_of_program(program: &str) -> Option<Version> {
    let mut command = std::process::Command::new(program);
    log_run(command.arg("--version"));
    let printed = String::from_utf8_lossy(&command.output().ok()?.stdout).into_owned();
    printed.split_whitespace().find_map(Version::parse_start)
}
