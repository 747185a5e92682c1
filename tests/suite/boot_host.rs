//! What a boot learns of its host.

use crate::common::node::*;

use crate::common::*;

const HOST_ENV: &str = "root/var/lib/kubekiln/host-env";

#[test]
fn the_distro_is_found_by_variant_then_id_then_likeness() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("mine/distros/site/distro.yaml", "{parent: debian, os_release: debian}");
    for (os_release, distro) in [
        ("ID=fedora\nVARIANT_ID=coreos", "fedora-coreos"),
        ("NAME=\"a b\"\r\nID=\"amzn\"\r\nID_LIKE=\"fedora\"\r\nVERSION_ID=2023", "amazon-linux"),
        ("ID=coreos", "coreos"),
        ("ID='rhcos'\nID_LIKE='unheard rhel fedora'\nVARIANT_ID=coreos", "rhel"),
        ("ID=ubuntu\nID_LIKE=debian", "ubuntu"),
        ("ID=debian", "site"),
        ("ID=fedora\nVARIANT_ID=server", "generic"),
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
