//! What a machine says of itself.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::path::Path;

use rustix::fs::{StatVfsMountFlags, statvfs};

use super::Root;
use crate::diagnostic::Result;
use crate::format::env::unquoted;
use crate::sys::fs::Disk;

/// What os-release says that the machine is, the most exact first: `ID/VARIANT_ID`, `ID`, each `ID_LIKE`.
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
    let likes = field("ID_LIKE").unwrap_or_default();
    Ok(variant
        .into_iter()
        .chain(field("ID"))
        .chain(likes.split_whitespace().map(Into::into))
        .collect())
}

/// In lower case, as the kubelet takes it.
pub fn name(root: &Root) -> Result<String> {
    let file = if root.is_live() { None } else { root.text("etc/hostname")? }.unwrap_or_default();
    let stated =
        file.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let kernel = rustix::system::uname();
    Ok(stated.map_or_else(|| kernel.nodename().to_string_lossy(), Into::into).to_ascii_lowercase())
}

/// Those of one family at which another machine could reach this one.
pub fn addresses(is_ipv6: bool) -> Vec<IpAddr> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let usable = interfaces.filter(|it| !it.is_loopback() && !it.is_link_local());
    let mut all: Vec<_> = usable.map(|it| it.ip()).filter(|it| it.is_ipv6() == is_ipv6).collect();
    all.sort();
    all.dedup();
    all
}

/// The address from which the kernel would send to `peer`, or else along the default route.
/// Nothing is sent: connecting a UDP socket only looks the route up.
pub fn source_address(peer: Option<IpAddr>, is_ipv6: bool) -> Option<IpAddr> {
    // The last two are set aside for documentation, so only the default route leads there.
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

/// An x86 processor also says whether it has the extensions; others have no such flag.
pub fn has_kvm(root: &Root) -> bool {
    let opens = |place| std::fs::File::options().read(true).write(true).open(place).is_ok();
    let processors = root.text("proc/cpuinfo").ok().flatten().unwrap_or_default();
    let flags = processors.lines().find(|line| line.starts_with("flags"));
    flags.is_none_or(|flags| flags.split_whitespace().any(|flag| matches!(flag, "vmx" | "svm")))
        && root.place("dev/kvm").is_ok_and(opens)
}

/// Whether systemd has taken the order to restart those of the units that run.
pub fn restart(units: &[String]) -> bool {
    let mut systemctl = std::process::Command::new("systemctl");
    systemctl.args(["try-restart", "--no-block", "--"]).args(units);
    crate::sys::client::log_run(&systemctl);
    systemctl.output().is_ok_and(|it| it.status.success())
}

pub fn is_read_only(root: &Root, folder: &str) -> bool {
    mount_flags(root, folder).contains(StatVfsMountFlags::RDONLY)
}

pub fn is_noexec(root: &Root, folder: &str) -> bool {
    mount_flags(root, folder).contains(StatVfsMountFlags::NOEXEC)
}

/// Of the filesystem that has the folder, or would have it.
fn mount_flags(root: &Root, folder: &str) -> StatVfsMountFlags {
    let place = root.place(folder).unwrap_or_default();
    let status = Path::ancestors(&place).find_map(|folder| statvfs(folder).ok());
    status.map_or(StatVfsMountFlags::empty(), |status| status.f_flag)
}
