//! What a boot learns of its host.

use crate::common::node::*;

use crate::common::*;

const HOST_ENV: &str = "root/var/lib/kubekiln/host-env";

#[test]
fn the_distro_is_found_by_variant_version_name_and_family() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("mine/distros/site/distro.yaml", "{parent: debian, os_release: debian}");
    for (os_release, distro) in [
        ("ID=fedora\nVARIANT_ID=coreos", "fedora-coreos"),
        ("NAME=\"a b\"\r\nID=\"amzn\"\r\nID_LIKE=\"fedora\"\r\nVERSION_ID=2023", "amazon-linux"),
        ("ID=coreos", "coreos"),
        ("ID='rhcos'\nID_LIKE='unheard rhel fedora'\nVARIANT_ID=coreos", "rhel"),
        ("ID=ubuntu\nID_LIKE=debian", "ubuntu"),
        ("ID=debian", "site"),
        ("ID=fedora\nVARIANT_ID=server\nVERSION_ID=43", "rhel"),
        ("ID=rocky\nID_LIKE='rhel centos fedora'\nVERSION_ID=8.10", "rhel-8"),
        ("ID=rocky\nID_LIKE='rhel centos fedora'\nVERSION_ID=9.4", "rhel"),
        ("ID=ol\nID_LIKE=fedora\nVERSION_ID=8.9", "rhel-8"),
        ("ID=ol\nID_LIKE=fedora\nVERSION_ID=10.0", "rhel"),
        ("ID=amzn\nID_LIKE='centos rhel fedora'\nVERSION_ID=2", "amazon-linux-2"),
        ("ID=unheard\nID_LIKE='rhel fedora'\nVERSION_ID=8.6", "rhel-8"),
        ("ID=unheard\nID_LIKE='rhel fedora'\nVERSION_ID=3\nPLATFORM_ID=platform:el8", "rhel-8"),
        ("ID=unheard\nID_LIKE='ubuntu debian'\nVERSION_ID=8", "ubuntu"),
        ("ID=unheard", "generic"),
        ("", "generic"),
    ] {
        let outcome = sandbox.write("root/etc/os-release", os_release).boot("-c mine");
        let said = outcome.warns(&[&format!("is a master on {distro}")]);
        assert_eq!(said.contains("so generic is used"), distro == "generic", "{said}");
        assert_eq!(sandbox.value(HOST_ENV, "HOST_DISTRO"), distro);
    }
    std::fs::remove_file(sandbox.path("root/etc/os-release")).unwrap();
    sandbox.write("root/usr/lib/os-release", "ID=cos").boot("").warns(&["on cos"]);
    sandbox.boot("-d microos").warns(&["on microos"]);
}

#[test]
fn a_node_keeps_its_first_name() {
    let sandbox = Sandbox::with_cluster();
    let boot_as = |name: &str| sandbox.write("root/etc/hostname", name).boot("");
    boot_as("localhost.localdomain").fails(&["cannot be used as a node name", "NODE_NAME"]);
    boot_as("no_name").fails(&["bad value for NODE_NAME"]);
    boot_as("# a comment\nFirst.example\n").warns(&["first.example at"]);
    boot_as("second").warns(&["the node stays first.example", ": 0 files written"]);
    assert!(
        !sandbox
            .boot("--set NODE_NAME=second --allow member-name")
            .warns(&["second at"])
            .contains("warning")
    );
    boot_as("third").warns(&["the node stays second"]);
}

#[test]
fn a_read_only_usr_moves_what_the_distro_would_put_there() {
    let sandbox = Sandbox::with_cluster();
    let under_usr = |arguments: &str| {
        sandbox.boot(&format!("-d ubuntu --set KUBELET_PATH= {arguments}")).ok();
        sandbox.read("root/var/lib/kubelet/config.yaml").contains("/usr/")
            || sandbox.read("root/etc/systemd/system/kubelet.service").contains("/usr/")
    };
    assert!(under_usr("") && !under_usr("--set HOST_READ_ONLY_USR=true"));
}

#[test]
fn a_packaged_kubelet_is_found_and_none_is_reported() {
    let sandbox = Sandbox::with_cluster();
    std::fs::remove_file(sandbox.path("root/opt/bin/kubelet")).unwrap();
    sandbox.boot("").warns(&["there is no kubelet at /opt/bin/kubelet"]);
    assert!(!sandbox.write("root/usr/bin/kubelet", "").run(MASTER).warns(&[]).contains("warning"));
    assert!(
        sandbox
            .read("root/etc/systemd/system/kubelet.service")
            .contains("ExecStart=/usr/bin/kubelet")
    );
}

#[test]
fn the_kubelet_gets_the_file_with_the_real_name_servers() {
    const SYSTEMDS: &str = "/run/systemd/resolve/resolv.conf";
    const MANAGERS: &str = "/run/NetworkManager/no-stub-resolv.conf";
    let real = "nameserver 192.0.2.53\n";
    for (distro, own, other, expected) in [
        ("debian", real, SYSTEMDS, "/etc/resolv.conf"),
        ("debian", "nameserver 127.0.0.53\n", SYSTEMDS, SYSTEMDS),
        ("generic", "# a\r\nnameserver\t127.0.0.53\r\n", "/none", SYSTEMDS),
        ("rhel", "nameserver ::1\nnameserver 192.0.2.53\n", MANAGERS, MANAGERS),
    ] {
        let sandbox = Sandbox::with_cluster();
        sandbox.write("root/etc/resolv.conf", own).write(&format!("root{other}"), real);
        assert!(!sandbox.boot(&format!("-d {distro}")).warns(&[]).contains("resolv"));
        let config = sandbox.read("root/var/lib/kubelet/config.yaml");
        assert!(config.contains(&format!("resolvConf: {expected}\n")), "{distro} {own}");
    }

    // In a disk image, the link leads into an empty /run.
    let sandbox = Sandbox::with_cluster();
    let link = sandbox.path("root/etc/resolv.conf");
    std::os::unix::fs::symlink("../run/systemd/resolve/stub-resolv.conf", link).unwrap();
    sandbox.boot("-d debian").ok();
    assert_eq!(sandbox.value(HOST_ENV, "KUBELET_RESOLV_CONF"), SYSTEMDS);
}

#[test]
fn a_master_is_found_in_masters_by_its_short_name() {
    let listed = |names: [&str; 3]| {
        format!(
            "--set MASTERS={}=192.0.2.21,{}=192.0.2.22,{}=192.0.2.23 --set NODE_IP=",
            names[0], names[1], names[2]
        )
    };
    for (name, masters, member) in [
        ("m2.dc.internal", ["m1", "m2", "m3"], "m2"),
        ("m2", ["m1.dc.internal", "m2.dc.internal", "m3.dc.internal"], "m2.dc.internal"),
    ] {
        let sandbox = Sandbox::with_cluster();
        sandbox
            .boot(&format!("--set NODE_NAME={name} {}", listed(masters)))
            .warns(&["at 192.0.2.22"]);
        let etcd = sandbox.read("root/etc/kubernetes/manifests/etcd.yaml");
        assert!(etcd.contains(&format!("--name=etcd-{member}\n")), "{etcd}");
    }
    let other = format!(
        "--set NODE_NAME=m2.west {} --set NODE_IP=192.0.2.22",
        listed(["m1.east", "m2.east", "m3.east"])
    );
    Sandbox::with_cluster().boot(&other).fails(&["m2.west is not in MASTERS", "NODE_NAME"]);
}
