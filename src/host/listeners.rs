//! Finds the ports that programs on the running machine listen on.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::procfs;
use crate::kube::command_line::base_name;

/// The state of a listening socket in the kernel's tables.
const TCP_LISTENS: &str = "0A";
const UDP_IS_UNCONNECTED: &str = "07";

pub struct Listener {
    /// `TCP` or `UDP`.
    pub protocol: &'static str,
    /// `None` means all of the machine's addresses.
    pub address: Option<IpAddr>,
    pub port: u16,
    inode: String,
}

/// The process that holds a port.
pub struct PortOwner {
    pub program: String,
    pub pid: i32,
    pub is_in_pod: bool,
}

pub fn all() -> Vec<Listener> {
    let mut all = Vec::new();
    for (protocol, state) in [("TCP", TCP_LISTENS), ("UDP", UDP_IS_UNCONNECTED)] {
        for family in ["", "6"] {
            let table = format!("/proc/net/{}{family}", protocol.to_ascii_lowercase());
            let table = std::fs::read_to_string(table).unwrap_or_default();
            all.extend(table.lines().filter_map(|line| Listener::parse(line, protocol, state)));
        }
    }
    all
}

impl Listener {
    fn parse(line: &str, protocol: &'static str, wanted_state: &str) -> Option<Self> {
        let [_, local, _, state, _, _, _, _, _, inode, ..] =
            Vec::from_iter(line.split_whitespace())[..]
        else {
            return None;
        };
        let (address, port) = local.split_once(':').filter(|_| state == wanted_state)?;
        // The kernel prints the address as 32-bit words in the machine's byte order.
        let word = |start| u32::from_str_radix(address.get(start..start + 8)?, 16).ok();
        let bytes = Vec::from_iter((0..32).step_by(8).map_while(word).flat_map(u32::to_ne_bytes));
        let address = match <[u8; 4]>::try_from(&bytes[..]) {
            Ok(bytes) => Ipv4Addr::from(bytes).into(),
            Err(_) => Ipv6Addr::from(<[u8; 16]>::try_from(&bytes[..]).ok()?).to_canonical(),
        };
        Some(Self {
            protocol,
            address: Some(address).filter(|it| !it.is_unspecified()),
            port: u16::from_str_radix(port, 16).ok()?,
            inode: inode.into(),
        })
    }

    /// Returns `None` if the process belongs to another user, or to another PID namespace.
    pub fn owner(&self) -> Option<PortOwner> {
        let process = procfs::processes().into_iter().find(|it| it.has_socket(&self.inode))?;
        let program = process.program()?;
        // A server may rewrite its command line, as in `nginx: master process /usr/sbin/nginx`.
        let program = base_name(program.split([' ', ':']).next()?).to_owned();
        let is_in_pod = process.cgroups.contains("kubepods");
        Some(PortOwner { program, pid: process.pid.as_raw_pid(), is_in_pod })
    }
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn a_listening_socket_is_found_with_its_address() {
    let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = socket.local_addr().unwrap().port();
    let found = all().into_iter().find(|it| it.port == port && it.protocol == "TCP").unwrap();
    assert_eq!(found.address, Some(Ipv4Addr::LOCALHOST.into()));
}
