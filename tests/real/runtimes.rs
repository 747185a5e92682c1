//! Three generations of containerd run with what a boot writes, from each stock configuration.

use serde_json::{Value, json};

use crate::cluster::INPUTS;
use crate::common::Outcome;
use crate::common::node::INIT;
use crate::host::*;

const CRI: &str = "plugins.'io.containerd.grpc.v1.cri'";
/// A setting of the node's own, which must survive.
const OWN: &str = "selinux_category_range = 1717";

/// Calls a method of CRI's RuntimeService, and prints the answer and its headers. `$2` is a protobuf
/// message with gRPC's framing.
const CALL: &str = r#"call() {
  printf "$2" | curl -sS -i -m 20 --noproxy '*' --http2-prior-knowledge --unix-socket /run/containerd/containerd.sock \
    -H content-type:application/grpc --data-binary @- -o - "http://cri/runtime.v1.RuntimeService/$1" | tr -cd '[:print:]'
}"#;
const VERBOSE: &str = r"\0\0\0\0\x02\x08\x01";
/// A pod named `a` on the host's network.
const POD: &str =
    r"\0\0\0\0\x15\x0a\x13\x0a\x09\x0a\x01a\x12\x01a\x1a\x01a\x42\x06\x12\x04\x0a\x02\x08\x02";

fn boot(host: &Host, root: &str, arguments: &str) -> Outcome {
    host.shell(&format!(
        "kubekiln boot --root {root} -d debian {INPUTS} --set KUBE_ADDON_REGISTRY=mirror.example {arguments}"
    ))
}

/// Starts containerd from the files under `root`, and checks the pause image, the cgroup driver and
/// the folders of CNI plugins that it uses. Returns the running CRI plugin's configuration.
fn runs_with(host: &Host, root: &str, cni_folders: &[&str]) -> Value {
    // The pod fails at once for want of a resolver, and the error names the pause image.
    let said = host.shell(&format!(
        "{CALL}
         : >/etc/resolv.conf; mkdir -p /etc/containerd; mount --bind {root}/etc/containerd /etc/containerd
         containerd >{root}.log 2>&1 & pid=$!
         trap 'kill $pid; wait $pid || true; umount /etc/containerd; cat {root}.log >&2' EXIT
         for _ in $(seq 500); do call Status '{VERBOSE}' >status && grep -q PluginDirs status && break; kill -0 $pid; sleep 0.02; done
         cat status; call RunPodSandbox '{POD}'"
    ))
    .ok();
    let object = |start: &str| {
        let text =
            &said[said.find(start).unwrap_or_else(|| panic!("{root}: no {start} in {said}"))..];
        serde_json::Deserializer::from_str(text).into_iter::<Value>().next().unwrap().unwrap()
    };
    let config = object(r#"{"containerd":"#);
    assert!(said.contains("mirror.example/pause:3.10.1"), "{root}: {said}");
    assert_eq!(
        config["containerd"]["runtimes"]["runc"]["options"]["SystemdCgroup"], true,
        "{root}"
    );
    assert_eq!(object(r#"{"PluginDirs":"#)["PluginDirs"], json!(cni_folders), "{root}");
    config
}

fn containerd_runs_from_each_configuration(generation: Option<&str>) {
    in_box(NEWEST, |host| {
        generation.into_iter().for_each(|folder| host.prefer(folder));
        host.shell(&format!("kubekiln {INIT}")).ok();
        let is_version_2 = host.shell("containerd --version").ok().contains(" 2.");
        let write = |root: &str, name: &str, text: &str| {
            host.sandbox.write(&format!("{root}/etc/containerd/{name}"), text);
        };
        let debian = host
            .shell("cat $(dirname $(command -v containerd))/../../etc/containerd/config.toml")
            .ok();
        let default = host.shell("containerd config default").ok();
        let default = default.replace("selinux_category_range = 1024", OWN);
        let standard = ["/opt/cni/bin"];
        // Debian's containerd 2 lists both folders by default.
        let of_default =
            if is_version_2 { &["/opt/cni/bin", "/usr/lib/cni"][..] } else { &standard };

        host.sandbox.write("bare/dev/kvm", "").write("bare/proc/cpuinfo", "flags\t: fpu svm\n");
        boot(host, "bare", "--set SANDBOX_RUNTIMES=kata --set CNI_BIN_DIR=/data/cni").ok();
        let handlers = &runs_with(host, "bare", &["/data/cni"])["containerd"]["runtimes"];
        assert_eq!(handlers["kata"]["runtimeType"], "io.containerd.kata.v2");

        write("docker", "config.toml", "disabled_plugins = [\"cri\"]\n");
        boot(host, "docker", "--set SANDBOX_RUNTIMES=kata").warns(&["edited", "no usable KVM"]);
        assert!(runs_with(host, "docker", &standard)["containerd"]["runtimes"]["kata"].is_null());

        write("default", "config.toml", &default);
        let oldest = format!(
            "\u{feff}disabled_plugins = ['zfs']\r\n[plugins.cri]\r\nsystemd_cgroup = true\r\n{OWN}\r\n"
        );
        write("oldest", "config.toml", &oldest);
        write("late", "config.toml", &debian);
        let runc = "containerd.runtimes.runc = {runtime_type = 'io.containerd.runc.v2', options.SystemdCgroup = false}";
        write(
            "late",
            "conf.d/99-own.toml",
            &format!("version = 2\n[{CRI}]\n{OWN}\nsandbox_image = 'old'\n{runc}"),
        );
        for (root, folders) in [("default", of_default), ("oldest", &standard), ("late", &standard)]
        {
            boot(host, root, "").warns(&["edited"]);
            assert_eq!(runs_with(host, root, folders)["selinuxCategoryRange"], 1717, "{root}");
        }

        // A drop-in of the user's catalog, which has version 2 whatever the node's version is.
        let header = "# kubekiln:\n#   path: etc/containerd/conf.d/60-mine.toml";
        let mine = format!(
            "{header}\nversion = 2\n[{CRI}]\ndevice_ownership_from_security_context = true\n"
        );
        host.sandbox.write("mine/manifests/files/mine.toml", mine);
        write("catalog", "config.toml", &default);
        boot(host, "catalog", "-c mine").ok();
        let config = runs_with(host, "catalog", of_default);
        assert_eq!(config["device_ownership_from_security_context"], true);
        assert_eq!(config["selinuxCategoryRange"], 1717);

        // Debian with its own package of plugins, and without a bundle.
        write("debian", "config.toml", &debian);
        host.sandbox.write("debian/usr/lib/cni/loopback", "");
        host.shell("install -D $(command -v containerd) debian/usr/bin/containerd").ok();
        boot(host, "debian", "").warns(&["edited"]);
        runs_with(
            host,
            "debian",
            &["/usr/lib/cni", "/opt/cni/bin"][..1 + usize::from(is_version_2)],
        );
        assert!(!boot(host, "debian", "").warns(&[]).contains("containerd"));

        if is_version_2 {
            let own = "[plugins.'io.containerd.cri.v1.runtime']\ncontainerd.runtimes.runc.options.SystemdCgroup = false";
            write("mixed", "config.toml", &format!("version = 2\n{own}\n{OWN}"));
            write("newest", "config.toml", &format!("version = 3\n{own}\n{OWN}"));
            write("default", "conf.d/99-own.toml", &format!("version = 3\n{own}"));
            for (root, folders) in
                [("mixed", &standard[..]), ("newest", &standard), ("default", of_default)]
            {
                boot(host, root, "").ok();
                assert_eq!(runs_with(host, root, folders)["selinuxCategoryRange"], 1717, "{root}");
            }
            write("late", "conf.d/99-version.toml", "version = 3");
            boot(host, "late", "").fails(&["99-version.toml has config version 3"]);
            boot(host, "late", "--allow runtime-config").ok();
            assert_eq!(runs_with(host, "late", &standard)["selinuxCategoryRange"], 1717);
        }
    });
}

#[test]
fn containerd_1_6_runs_from_each_configuration() {
    containerd_runs_from_each_configuration(None);
}

#[test]
fn containerd_1_7_runs_from_each_configuration() {
    containerd_runs_from_each_configuration(Some("trixie/usr"));
}

#[test]
fn containerd_2_runs_from_each_configuration() {
    containerd_runs_from_each_configuration(Some("forky/usr"));
}
