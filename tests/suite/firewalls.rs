//! A firewall that blocks the node is reported, with the commands that open it.

use crate::common::node::WORKER;
use crate::common::*;

const PORTS: &str = "--set NODE_OPEN_PORTS=6443/tcp,8472/udp,30000-32767/tcp";

/// The commands in the boot's warning, if it has one.
fn commands(sandbox: &Sandbox) -> Vec<String> {
    let said = sandbox.boot(PORTS).warns(&[]);
    let line = said.lines().find_map(|line| line.split_once("help: run: "));
    assert_eq!(line.is_some(), said.contains("[firewall]"), "{said}");
    line.into_iter().flat_map(|(_, all)| all.split(" && ")).map(Into::into).collect()
}

#[test]
fn ufw_is_read_from_its_files() {
    let sandbox = Sandbox::with_cluster();
    let rules = |tuples: &[&str]| {
        let lines = tuples.iter().map(|tuple| format!("### tuple ### {tuple}\n"));
        commands(sandbox.write("root/etc/ufw/user.rules", String::from_iter(lines)))
    };
    sandbox.write("root/etc/ufw/ufw.conf", "ENABLED=no\n");
    assert_eq!(rules(&[]), [""; 0]);
    sandbox.write("root/etc/ufw/ufw.conf", "ENABLED=yes\n");
    let pods = ["allow from", "route allow from", "route allow to"]
        .map(|it| format!("ufw {it} 10.244.0.0/16"));
    let ports = ["6443/tcp", "8472/udp", "30000:32767/tcp"].map(|it| format!("ufw allow {it}"));
    assert_eq!(rules(&["allow tcp 22 0.0.0.0/0 any 0.0.0.0/0 in"]), [ports.clone(), pods].concat());

    let mut open = vec![
        "allow any any 0.0.0.0/0 any 10.244.0.0/16 in",
        "route:allow any any 0.0.0.0/0 any 10.244.0.0/16 in",
        "route:allow any any 10.244.0.0/16 any 0.0.0.0/0 in",
    ];
    assert_eq!(rules(&open), ports);
    open.extend([
        "allow tcp 80,6443 0.0.0.0/0 any 192.0.2.0/24 in",
        "allow any 8472 0.0.0.0/0 any 0.0.0.0/0 in_eth0",
        "allow tcp 30000:32000 0.0.0.0/0 any 0.0.0.0/0 in",
        "allow tcp 30000:32767 0.0.0.0/0 any 0.0.0.0/0 out",
    ]);
    assert_eq!(rules(&open), ports[2..]);
    open.push("allow tcp 32001:40000 0.0.0.0/0 any 0.0.0.0/0 in");
    assert_eq!(rules(&open), [""; 0]);
    open.insert(0, "deny tcp 6443 0.0.0.0/0 any 0.0.0.0/0 in");
    assert_eq!(rules(&open), ports[..1]);
}

#[test]
fn firewalld_is_read_from_its_zones_and_services() {
    let sandbox = Sandbox::with_cluster();
    let zone = |name: &str, xml: &str| {
        commands(sandbox.write(&format!("root/etc/firewalld/zones/{name}.xml"), xml))
    };
    sandbox
        .write("root/etc/firewalld/firewalld.conf", "DefaultZone=work\n")
        .write(
            "root/usr/lib/firewalld/services/api.xml",
            "<service><port port='6443' protocol='tcp'/></service>",
        )
        .write(
            "root/usr/lib/firewalld/services/all.xml",
            "<service><include service='api'/></service>",
        );
    assert_eq!(zone("work", "<zone/>"), [""; 0]);
    sandbox.write("root/etc/systemd/system/multi-user.target.wants/firewalld.service", "");
    let (pods, reload) = (
        "firewall-cmd --permanent --zone=trusted --add-source=10.244.0.0/16",
        "firewall-cmd --reload",
    );
    let ports = "firewall-cmd --permanent --add-port=8472/udp --add-port=30000-32767/tcp";
    let refusing = "<rule><port port='8472' protocol='udp'/><reject/></rule>";
    assert_eq!(
        zone("work", &format!("<zone><service name='all'/>{refusing}</zone>")),
        [ports, pods, reload]
    );
    let trusted = |more: &str| {
        let ranges = "<source address='10.244.0.0/16'/><source address='10.96.0.0/12'/><interface name='cni0'/>";
        zone("trusted", &format!("<zone target='ACCEPT'>{ranges}{more}</zone>"))
    };
    assert_eq!(trusted(""), [ports, reload]);
    assert_eq!(trusted("<source address='192.0.2.11'/>"), [""; 0]);
}

#[test]
fn a_worker_is_told_of_its_own_ports_only() {
    let sandbox = Sandbox::with_cluster();
    let said = sandbox
        .write("root/etc/ufw/ufw.conf", "ENABLED=yes")
        .run(WORKER)
        .warns(&["ufw allow 10250/tcp"]);
    assert!(!said.contains("6443"), "{said}");
}
