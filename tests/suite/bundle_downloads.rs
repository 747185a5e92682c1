//! `bundle build --pull-programs`, against a server on loopback, and the release of a bundle's programs.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use crate::common::images::*;
use crate::common::*;

const BUILD: &str = "bundle build --set KUBERNETES_VERSION=1.34.3 -o cluster.tar.gz";
const KUBELET: &str = "/k8s/v1.34.3/bin/linux/amd64/kubelet";

#[derive(Default)]
struct Site {
    files: BTreeMap<String, Vec<u8>>,
    requests: Vec<String>,
    /// The next answer for this path stops halfway.
    breaks: Option<&'static str>,
}

impl Site {
    fn publish(&mut self, path: &str, bytes: Vec<u8>) {
        // Kubernetes publishes the hash alone, and the CNI project the line of `sha256sum`.
        let name = path.rsplit('/').next().filter(|it| it.ends_with(".tgz"));
        let line = digest(&bytes)[7..].to_owned()
            + &name.map(|it| format!("  {it}\n")).unwrap_or_default();
        self.files.extend([(format!("{path}.sha256"), line.into()), (path.into(), bytes)]);
    }
}

fn program(machine: u8, version: &str) -> Vec<u8> {
    elf(machine, &format!("\0v1.36.5 of a library\0\0v{version}\0"))
}

/// Returns the site, and a command line that builds from it.
fn serve() -> (Arc<Mutex<Site>>, String) {
    let mut site = Site::default();
    for (architecture, machine) in [("amd64", 62), ("arm64", 183), ("ppc64le", 21), ("s390x", 22)] {
        for name in ["kubelet", "kubectl"] {
            let bytes = [program(machine, "1.34.3"), name.into()].concat();
            site.publish(&format!("/k8s/v1.34.3/bin/linux/{architecture}/{name}"), bytes);
        }
        let plugins =
            [("./bridge".into(), elf(machine, "bridge")), ("./LICENSE".into(), "text".into())];
        let path = format!("/cni/v1.8.0/cni-plugins-linux-{architecture}-v1.8.0.tgz");
        site.publish(&path, gzip(&tar(&plugins)));
    }
    let (site, listener) = (Arc::new(Mutex::new(site)), TcpListener::bind("127.0.0.1:0").unwrap());
    let (shared, address) = (site.clone(), listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let (path, mut site) = (head[0].split(' ').nth(1).unwrap(), shared.lock().unwrap());
            site.requests.push(path.into());
            let is_cut = site.breaks.take_if(|it| *it == path).is_some();
            let (status, body) = match (path.strip_prefix("/moved"), site.files.get(path)) {
                (Some(target), _) => (format!("302 Found\r\nLocation: {target}"), &[][..]),
                (_, Some(body)) => ("200 OK".into(), &body[..]),
                _ => ("404 Not Found".into(), &[][..]),
            };
            let length = body.len();
            let head = format!(
                "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
            );
            let sent = if is_cut { length / 2 } else { length };
            stream.write_all(&[head.as_bytes(), &body[..sent]].concat()).unwrap();
        }
    });
    let addresses = format!(
        "--set KUBERNETES_DOWNLOAD_URL=http://me:hunter2pass@{address}/k8s/ --set CNI_DOWNLOAD_URL=http://{address}/moved/cni"
    );
    (site, format!("{BUILD} --pull-programs --cache cache {addresses}"))
}

#[test]
fn each_platforms_programs_are_fetched_once_and_a_given_one_wins() {
    let (sandbox, (site, build)) = (Sandbox::new(), serve());
    site.lock().unwrap().breaks = Some(KUBELET);
    let outcome = sandbox.run(&format!("-v {build} --platform amd64,arm64 --strict"));
    assert!(outcome.stderr.contains("downloading") && !outcome.stderr.contains("hunter2pass"));
    outcome.ok();
    sandbox.run("bundle extract cluster.tar.gz -o out").ok();
    let programs = sandbox.tree("out/bin");
    let names = ["amd64", "arm64"]
        .map(|it| ["cni/bridge", "kubectl", "kubelet"].map(|name| format!("{it}/{name}")));
    assert_eq!(Vec::from_iter(programs.keys().cloned()), names.concat());
    assert_eq!(programs["amd64/kubelet"], site.lock().unwrap().files[KUBELET]);
    assert_eq!(programs["arm64/cni/bridge"], elf(183, "bridge"));

    // Only the damaged entry of the cache is fetched again.
    let (first, cached) = (sandbox.bytes("cluster.tar.gz"), digest(&programs["amd64/kubelet"]));
    sandbox.write(&format!("cache/programs/{}", &cached[7..]), "damaged");
    site.lock().unwrap().requests.clear();
    sandbox.run(&format!("{build} --platform amd64,arm64")).ok();
    assert!(sandbox.bytes("cluster.tar.gz") == first);
    let mut requests = std::mem::take(&mut site.lock().unwrap().requests);
    requests.retain(|it| !it.ends_with(".sha256"));
    assert_eq!(requests, [KUBELET]);

    sandbox
        .write("own", program(62, "1.34.1"))
        .run(&format!("{build} --platform amd64,arm64 --binary kubelet=own --strict"))
        .ok();
    sandbox.run("bundle extract cluster.tar.gz -o again").ok();
    assert_eq!(sandbox.bytes("again/bin/amd64/kubelet"), sandbox.bytes("own"));
    assert_eq!(sandbox.bytes("again/bin/arm64/kubelet"), programs["arm64/kubelet"]);
}

#[test]
fn a_download_that_is_missing_altered_or_of_another_release_stops_the_build() {
    type Fault = fn(&mut Site);
    let faults: [(Fault, &[&str]); 5] = [
        (|site| site.files.get_mut(KUBELET).unwrap().push(0), &[KUBELET, "published checksum"]),
        (|site| _ = site.files.remove(KUBELET), &[KUBELET, "status 404"]),
        (
            |site| site.files.retain(|it, _| it.contains("cni")),
            &["status 404", "KUBERNETES_DOWNLOAD_URL"],
        ),
        (
            |site| _ = site.files.insert(format!("{KUBELET}.sha256"), "<html>Log in</html>".into()),
            &["does not give the SHA-256 of kubelet"],
        ),
        (
            |site| site.publish(KUBELET, program(62, "1.33.4")),
            &["kubelet is version 1.33.4", "1.34.3"],
        ),
    ];
    for (fault, parts) in faults {
        let (sandbox, (site, build)) = (Sandbox::new(), serve());
        fault(&mut site.lock().unwrap());
        let outcome = sandbox.run(&build);
        assert!(!outcome.stderr.contains("hunter2pass"), "{}", outcome.stderr);
        outcome.fails(parts);
        assert!(!sandbox.path("cluster.tar.gz").exists());
    }
}

#[test]
fn a_given_program_of_another_release_stops_the_build_on_any_platform() {
    let sandbox = Sandbox::new();
    // The version lies across the border between two reads.
    let padded = [elf(183, &" ".repeat((256 << 10) - 24)), b"\0v1.35.0-rc.1\0".into()].concat();
    sandbox.write("arm", padded).write("etcd", "#!/bin/sh\necho etcd Version: 3.4.16");
    std::fs::set_permissions(sandbox.path("etcd"), PermissionsExt::from_mode(0o755)).unwrap();
    for (flags, wrong) in [
        ("--platform arm64 --binary kubectl=arm", "kubectl is version 1.35.0"),
        ("--binary etcd=etcd", "etcd is version 3.4.16, but the bundle's ETCD_VERSION is 3.6"),
    ] {
        sandbox.run(&format!("{BUILD} {flags}")).fails(&[wrong]);
        sandbox.run(&format!("{BUILD} {flags} --allow wrong-program")).ok();
    }
    sandbox.run(&format!("{BUILD} --binary etcd=etcd --set ETCD_VERSION=3.4.37")).ok();
    sandbox.run(&format!("{BUILD} --platform arm64 --binary own-tool=arm")).ok();
}

#[test]
fn platform_all_fetches_the_programs_of_the_catalogs_architectures() {
    let (sandbox, (_, build)) = (Sandbox::new(), serve());
    sandbox.run(&format!("{build} --platform all --strict")).ok();
    sandbox.run("bundle extract cluster.tar.gz -o out").ok();
    let kubelets = sandbox.tree("out/bin").into_keys().filter(|it| it.ends_with("/kubelet"));
    assert!(kubelets.eq(["amd64", "arm64", "ppc64le", "s390x"].map(|it| format!("{it}/kubelet"))));
    sandbox.run(&format!("{build} --platform all,riscv64")).fails(&["riscv64", "status 404"]);
}
