//! A boot on nodes that came with a containerd configuration of their own.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::common::*;

const CONFIG: &str = "root/etc/containerd/config.toml";
const DROP_INS: &str = "root/etc/containerd/conf.d";
const CRI: &str = "io.containerd.grpc.v1.cri";
const IMPORTS: &str = "imports = [\"/etc/containerd/conf.d/*.toml\"]";

fn drop_in(sandbox: &Sandbox, name: &str) -> Value {
    toml::from_str(&sandbox.read(&format!("{DROP_INS}/{name}.toml"))).unwrap()
}

fn cri(sandbox: &Sandbox) -> Value {
    drop_in(sandbox, "50-kubekiln")["plugins"][CRI].take()
}

/// A version 2 file with these CRI settings.
fn with_cri(settings: &str) -> String {
    format!("version = 2\n[plugins.'{CRI}']\n{settings}\n")
}

fn changes_nothing(sandbox: &Sandbox, arguments: &str) {
    let before = sandbox.tree("root");
    let said = sandbox.boot(arguments).warns(&[]);
    assert!(sandbox.tree("root") == before && !said.contains("edited"), "{said}");
}

#[test]
fn config_toml_gets_the_smallest_edit_and_a_backup() {
    for (own, edited) in [
        (
            "# a\ndisabled_plugins = [\"cri\"] # b\n\n#c = 1\n",
            format!("# a\ndisabled_plugins = [] # b\n{IMPORTS}\n\n#c = 1\n"),
        ),
        (
            "version = 2\n\n[debug]\n  level = 'x' # a",
            format!("version = 2\n{IMPORTS}\n\n[debug]\n  level = 'x' # a\n"),
        ),
        ("imports = []\nversion = 3\n", format!("{IMPORTS}\nversion = 3\n")),
        (
            "imports = ['/etc/a*']\n",
            "imports = ['/etc/a*', \"/etc/containerd/conf.d/*.toml\"]\n".into(),
        ),
        ("\u{feff}# a\r\nversion = 2\r\n", format!("# a\r\nversion = 2\r\n{IMPORTS}\r\n")),
        (
            "disabled_plugins = ['cri', 'zfs']\n# a\n[plugins.cri.cni]\nmax_conf_num = 2\n[plugins.opt]\n",
            format!(
                "disabled_plugins = [\"io.containerd.snapshotter.v1.zfs\"]\nversion = 2\n{IMPORTS}\n# a\n\
                 [plugins.\"{CRI}\".cni]\nmax_conf_num = 2\n[plugins.\"io.containerd.internal.v1.opt\"]\n"
            ),
        ),
    ] {
        let sandbox = Sandbox::with_cluster();
        let said = sandbox
            .write(CONFIG, own)
            .boot("--strict")
            .warns(&["edited /etc/containerd/config.toml to"]);
        assert!(!said.contains("warning"), "{said}");
        let text = sandbox.read(CONFIG);
        let (mark, rest) = text.split_once('\n').unwrap();
        assert_eq!(rest, edited);
        let backup = mark.split_whitespace().last().unwrap();
        assert!(said.contains(backup));
        assert_eq!(sandbox.read(&format!("root{backup}")), own);
        changes_nothing(&sandbox, "--strict");
    }
}

#[test]
fn an_edited_file_stays_the_nodes_own() {
    let (sandbox, off) = (Sandbox::with_cluster(), "--set CONFIGURE_RUNTIME=false");
    let own = "disabled_plugins = ['cri']\n";
    sandbox.write(CONFIG, own).boot(off).ok();
    assert_eq!(Vec::from_iter(sandbox.tree("root/etc/containerd").into_values()), [own.as_bytes()]);
    let shown = sandbox.boot("--dry-run");
    assert!(shown.stdout.contains(&format!("+{IMPORTS}")), "{}", shown.stdout);
    shown.warns(&["would edit /etc/containerd/config.toml"]);
    assert_eq!(sandbox.read(CONFIG), own);

    sandbox.boot("").ok();
    let edited = sandbox.read(CONFIG);
    sandbox.boot(off).ok();
    assert_eq!(sandbox.read(CONFIG), edited);
    let by_user = edited + "oom_score = 1\n";
    sandbox.write(CONFIG, &by_user).boot("--strict").ok();
    assert_eq!(sandbox.read(CONFIG), by_user);

    let by_package = with_cri("registry.configs.a.auth.password = 'canary'");
    sandbox.write(CONFIG, &by_package);
    std::fs::set_permissions(sandbox.path(CONFIG), PermissionsExt::from_mode(0o640)).unwrap();
    assert!(!sandbox.boot("--dry-run").ok().contains("canary"));
    let said = sandbox.boot("").warns(&["edited", "restart containerd.service"]);
    assert!(sandbox.read(CONFIG).contains("canary") && !said.contains("warning"), "{said}");
    assert_eq!(sandbox.mode(CONFIG), 0o640);
}

#[test]
fn a_link_is_followed_unless_it_leads_into_the_operating_system() {
    for (target, stays_a_link) in [("srv/containerd.toml", true), ("usr/share/own.toml", false)] {
        let (sandbox, place) = (Sandbox::with_cluster(), format!("root/{target}"));
        sandbox.write(&place, "oom_score = 1\n").write(&format!("{DROP_INS}/README"), "");
        symlink(format!("../../{target}"), sandbox.path(CONFIG)).unwrap();
        assert!(!sandbox.boot("--strict").warns(&["edited", target]).contains("warning"));
        assert!(sandbox.read(CONFIG).ends_with(&format!("oom_score = 1\n{IMPORTS}\n")));
        assert_eq!(sandbox.path(CONFIG).is_symlink(), stays_a_link);
        assert_eq!(sandbox.read(&place).contains(IMPORTS), stays_a_link);
        changes_nothing(&sandbox, "");
        sandbox.write(CONFIG, "oom_score = 2\n").boot("").warns(&["restart containerd.service"]);
    }
}

#[test]
fn a_file_that_cannot_work_stops_the_boot() {
    let late = with_cri("max_concurrent_downloads = 9");
    for (name, text, cause) in [
        ("config.toml", "\nversion = ", "config.toml is not valid TOML: line 2"),
        ("config.toml", "imports = 'a'", "needs a list of strings in `imports`"),
        (
            "config.toml",
            "imports = ['gone.toml']",
            "imports /etc/containerd/gone.toml, which is not",
        ),
        ("conf.d/10-a.toml", "[a", "10-a.toml is not valid TOML"),
        ("conf.d/10-a.toml", "\u{feff}version = 2", "byte order mark"),
        ("conf.d/10-a.toml", "disabled_plugins = ['cri']", "10-a.toml turns CRI off"),
        ("conf.d/10-a.toml", "[plugins.cri]", "the plugin name `cri` of config version 1"),
        ("conf.d/99-own.toml", "version = 3", "99-own.toml has config version 3"),
        ("conf.d/zzz.toml", &late, "reads /etc/containerd/conf.d/zzz.toml after"),
    ] {
        let sandbox = Sandbox::with_cluster();
        let before = sandbox.write(&format!("root/etc/containerd/{name}"), text).tree("root");
        sandbox.boot("").fails(&[cause, "runtime-config"]);
        assert!(sandbox.tree("root") == before, "{cause}");
        sandbox.boot("--strict --allow runtime-config").ok();
    }
}

#[test]
fn kubekilns_settings_come_after_every_drop_in() {
    let sandbox = Sandbox::with_cluster();
    let crun = "containerd.runtimes.crun.runtime_type = 'io.containerd.runc.v2'";
    let late = format!("{DROP_INS}/99-gpu.toml");
    sandbox.write(&late, with_cri(&format!("sandbox_image = 'old'\n{crun}")));
    let header = "# kubekiln:\n#   path: etc/containerd/conf.d/10-mine.toml\n";
    sandbox.write(
        "mine/manifests/files/mine.toml",
        header.to_owned() + &with_cri("stats_collect_period = 7"),
    );
    sandbox.boot("-c mine --dry-run").ok();
    sandbox.boot("-c mine --strict").ok();
    let last = &drop_in(&sandbox, "zz-kubekiln")["plugins"][CRI];
    assert_eq!(last["sandbox_image"], "registry.k8s.io/pause:3.10.1");
    assert_eq!(last["containerd"]["runtimes"]["crun"]["options"]["SystemdCgroup"], true);
    assert_eq!(last["stats_collect_period"], 7);
    changes_nothing(&sandbox, "-c mine");

    std::fs::remove_file(sandbox.path(&late)).unwrap();
    sandbox.boot("").ok();
    assert_eq!(sandbox.tree(DROP_INS).len(), 1);
    assert_eq!(cri(&sandbox)["stats_collect_period"], Value::Null);
}

#[test]
fn kubekilns_own_file_takes_the_version_of_the_distros() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write("root/usr/share/containerd/config.toml", "version = 3").boot("--strict").ok();
    assert!(sandbox.read(CONFIG).contains("\nversion = 3\n"));
    assert_eq!(drop_in(&sandbox, "50-kubekiln")["version"], 3);
    changes_nothing(&sandbox, "");
}

#[test]
fn containerd_searches_the_folder_that_has_the_plugins() {
    let (package, standard) = ("/usr/lib/cni", "/opt/cni/bin");
    let (bundle, off) = ("-b plugins.tar.gz", "--set CONFIGURE_RUNTIME=false");
    let both = ["usr/lib/cni/loopback", "opt/cni/bin/loopback"];
    let sandbox = Sandbox::with_cluster();
    sandbox.write("plugins/bridge", "#!/bin/sh\n");
    sandbox.run("bundle build -e cluster/kube-env --binary cni=plugins -o plugins.tar.gz").ok();
    let packed = sandbox.bytes("plugins.tar.gz");
    for (plugins, network, arguments, folder) in [
        (&[][..], "", "", standard),
        (&["usr/lib/cni/loopback"], "", "", package),
        (&["usr/libexec/cni/loopback"], "", "", "/usr/libexec/cni"),
        (&["usr/lib/cni/loopback", "opt/cni/bin/flannel"], "", "", package),
        (&["usr/lib/cni/loopback"], "", bundle, standard),
        (&["usr/lib/cni/loopback"], "", "--set CNI_BIN_DIR=/data", "/data"),
        (&both, "", "", standard),
        (&[both[0], both[1], "usr/lib/cni/ptp"], "ptp", "", package),
        (&[both[0], "opt/cni/bin/calico"], "calico", "", standard),
        (&both, "", off, package),
    ] {
        let sandbox = Sandbox::with_cluster();
        sandbox
            .write(CONFIG, with_cri("cni.bin_dir = '/usr/lib/cni'"))
            .write("plugins.tar.gz", &packed);
        plugins.iter().for_each(|path| _ = sandbox.write(&format!("root/{path}"), ""));
        let list = json!({"plugins": [{"type": network}]}).to_string();
        sandbox.write(
            if network.is_empty() { "unused" } else { "root/etc/cni/net.d/1.conflist" },
            list,
        );
        sandbox.boot(arguments).ok();
        if arguments != off {
            assert_eq!(cri(&sandbox)["cni"]["bin_dir"], folder, "{plugins:?} {arguments}");
        }
        let detected = sandbox.read("root/var/lib/kubekiln/host-env");
        assert_eq!(detected.contains(folder), folder.starts_with("/usr"), "{detected}");
        assert_eq!(sandbox.path("root/opt/cni/bin/bridge").exists(), arguments == bundle);
        changes_nothing(&sandbox, arguments);
    }
}

#[test]
fn a_folder_of_networks_is_kept_while_it_is_in_use() {
    let sandbox = Sandbox::with_cluster();
    sandbox.write(CONFIG, with_cri("cni.conf_dir = '/srv/net'")).boot("").ok();
    assert_eq!(cri(&sandbox)["cni"]["conf_dir"], "/etc/cni/net.d");
    sandbox.write("root/srv/net/a.conf", r#"{"type": "ptp"}"#).boot("").ok();
    assert_eq!(cri(&sandbox)["cni"]["conf_dir"], "/srv/net");
}

#[test]
fn a_bundle_of_the_first_release_gets_the_same_edit() {
    let sandbox = Sandbox::with_cluster();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1-yields.tar.gz");
    sandbox.write(CONFIG, with_cri("cni.bin_dir = '/usr/lib/cni'"));
    sandbox.boot(&format!("-b {fixture}")).warns(&["edited /etc/containerd/config.toml"]);
    assert_eq!(cri(&sandbox)["cni"]["bin_dir"], "/opt/cni/bin");
    changes_nothing(&sandbox, &format!("-b {fixture}"));
}
