//! Real runtimes pull through `IMAGE_MIRROR`, from a real registry with TLS and a login.

use serde_json::json;

use crate::common::images::*;
use crate::common::node::INIT;
use crate::common::*;
use crate::host::*;
use crate::machine::*;

const REGISTRY: &str = "192.0.2.10:5000";
const LOGIN: &str = "user:pass:word";
const IMAGES: [&str; 3] = ["docker.io/library/hub:1", "quay.io/a/b:1", "git.example:8443/own:1"];

/// A script that starts the registry in the background, and writes the settings for it to `mirror`.
fn registry_script(sandbox: &Sandbox) -> String {
    let config = json!({
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": sandbox.path("storage")}},
        "http": {"addr": REGISTRY, "tls": {"certificate": "server.crt", "key": "server.key"}},
        "auth": {"htpasswd": {"realm": "test", "path": "users"}},
    });
    sandbox.write("registry.json", config.to_string()).write(
        "login/config.json",
        json!({"auths": {REGISTRY: {"auth": base64(LOGIN)}}}).to_string(),
    );
    format!(
        "PATH=$PATH:$KUBEKILN_TEST_TOOLS/../bookworm/usr/bin
         key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
         openssl req -x509 $key -subj /CN=ca -keyout ca.key -out ca.crt
         openssl req -x509 $key -subj /CN=registry -CA ca.crt -CAkey ca.key -keyout server.key -out server.crt \
           -addext subjectAltName=IP:192.0.2.10 -addext basicConstraints=CA:FALSE
         htpasswd -BbcC4 users user pass:word
         printf '%s\\n' IMAGE_MIRROR={REGISTRY}/all IMAGE_MIRROR_LOGIN={LOGIN} IMAGE_MIRROR_CA=$(base64 -w0 ca.crt) >mirror
         docker-registry serve registry.json </dev/null >registry.log 2>&1 &
         until : </dev/tcp/192.0.2.10/5000; do kill -0 $!; sleep 0.05; done"
    )
}

fn push(bundle: &str) -> String {
    format!("DOCKER_CONFIG=login kubekiln bundle push {bundle} {REGISTRY}/all --registry-ca ca.crt")
}

/// Fills the registry with `IMAGES`, and returns the command that boots this box as a worker.
fn with_images(host: &Host) -> &'static str {
    Layout::of(&IMAGES).write(host.sandbox.with_app(&IMAGES), "images");
    let script =
        format!("kubekiln {INIT}; kubekiln {BUILD_APP} --images images; {}", push("app.tar.gz"));
    host.shell(&format!("{}\n{script}", registry_script(&host.sandbox))).ok();
    "kubekiln boot -d debian -c mine -e cluster/kube-env -e cluster/kube-node-certs -e mirror --no-import"
}

/// Asks CRI to pull an image, as the kubelet does, and returns the answer. `user` is that of a pull secret.
fn cri_pull(host: &Host, image: &str, user: Option<&str>) -> String {
    let field = |tag: u8, bytes: &[u8]| [&[tag, bytes.len() as u8], bytes].concat();
    let login =
        user.map(|user| field(0x12, &[field(0x0a, user.as_bytes()), field(0x12, b"a")].concat()));
    let message = [field(0x0a, &field(0x0a, image.as_bytes())), login.unwrap_or_default()].concat();
    host.sandbox.write("request", [&[0, 0, 0, 0, message.len() as u8], &message[..]].concat());
    host.until(
        "curl -sS -i -m 20 --noproxy '*' --http2-prior-knowledge --unix-socket /run/containerd/containerd.sock \
           -H content-type:application/grpc --data-binary @request -o - http://cri/runtime.v1.ImageService/PullImage \
           | tr -cd '[:print:]' | grep -v 'not initialized'",
    )
}

fn containerd_pulls_from_the_mirror_only(folder: &str) {
    in_box(NEWEST, |host| {
        host.prefer(folder);
        let boot = with_images(host);
        let pulls = |image: &str, user| {
            let answer = cri_pull(host, image, user);
            assert!(answer.contains("sha256:") && answer.contains("grpc-status: 0"), "{answer}");
        };
        let registry = "plugins.'io.containerd.grpc.v1.cri'.registry";
        let older = format!(
            "version = 2\n[{registry}.mirrors.'docker.io']\nendpoint = ['https://old.example']\n\
             [{registry}.configs.'old.example'.tls]\ninsecure_skip_verify = true"
        );
        let default = host.shell("containerd config default").ok();
        for config in ["disabled_plugins = ['cri']", &older, &default] {
            host.stop_servers();
            host.shell_with("mkdir -p /etc/containerd; cat >/etc/containerd/config.toml", config)
                .ok();
            host.shell(boot).ok();
            host.start("containerd", &["containerd"], &[]);
            IMAGES.into_iter().for_each(|image| pulls(image, None));
        }
        pulls("hub:1", Some("of-the-original-registry"));
        pulls(&format!("{REGISTRY}/all/quay.io/a/b:1"), None);
        let absent = cri_pull(host, "quay.io/a/b:2", None);
        assert!(absent.contains("not found"), "{absent}");
        let unlisted = cri_pull(host, "other.example/a:1", None);
        assert!(unlisted.contains("add-the-registry-to-IMAGE_MIRROR_EXTRA_SOURCES"), "{unlisted}");
        // The box has no route out, so an attempt on any other host would have logged a lookup.
        assert!(!host.sandbox.read("containerd.log").contains("dial tcp: lookup"));

        // A registry with a token service ignores the header, and needs the login in the drop-in.
        host.shell("sed -i /^Authorization/d /etc/containerd/mirror.d/quay.io/hosts.toml").ok();
        pulls("quay.io/a/b:1", None);
        host.shell(&format!("{boot} --set IMAGE_MIRROR_EXCEPTIONS=other.example")).ok();
        let direct = cri_pull(host, "other.example/a:1", None);
        assert!(direct.contains("dial tcp: lookup other.example"), "{direct}");

        // Without a login, containerd 2.1 pulls through its transfer service.
        host.stop_servers();
        host.shell(&format!("{boot} --set IMAGE_MIRROR_LOGIN=")).ok();
        host.start("containerd", &["containerd"], &[]);
        let refused = cri_pull(host, "quay.io/a/b:1", None);
        let is_from_mirror =
            ["401 Unauthorized", "no basic auth"].iter().any(|it| refused.contains(it));
        assert!(is_from_mirror, "{refused}");
    });
}

#[test]
fn containerd_1_6() {
    containerd_pulls_from_the_mirror_only("none");
}

#[test]
fn containerd_1_7() {
    containerd_pulls_from_the_mirror_only("trixie/usr");
}

#[test]
fn containerd_2() {
    containerd_pulls_from_the_mirror_only("forky/usr");
}

/// skopeo reads registries.conf.d, certs.d and the login with the same library as CRI-O.
#[test]
fn skopeo_follows_the_files_for_cri_o() {
    in_box(NEWEST, |host| {
        let boot = with_images(host);
        host.shell(&format!(
            "{boot} --set CONTAINER_RUNTIME=cri-o --set IMAGE_MIRROR_EXCEPTIONS=own.example.com"
        ))
        .ok();
        let config: serde_json::Value =
            toml::from_str(&host.shell("cat /etc/crio/crio.conf.d/50-kubekiln.conf").ok()).unwrap();
        let login = &config["crio"]["image"]["global_auth_file"];
        let inspect = |image: &str| {
            host.shell(&format!("skopeo inspect --raw --authfile {login} docker://{image}"))
        };
        for image in host.sandbox.images_of("app.tar.gz") {
            assert_eq!(
                digest(inspect(image["name"].as_str().unwrap()).ok().as_bytes()),
                image["digest"]
            );
        }
        let failure = |image| inspect(image).stderr;
        assert!(failure("quay.io/a/b:2").contains("manifest unknown"));
        assert!(failure("other.example.com/a:1").contains("is blocked"));
        assert!(failure("own.example.com/a:1").contains("lookup own.example.com"));
    });
}

#[test]
fn a_master_comes_up_from_a_bundle_without_images() {
    on_bridge(|sandbox| {
        let master = Machine::start(sandbox, "master-1", "192.0.2.10");
        master.shell(&registry_script(sandbox)).ok();
        let script = format!(
            "kubekiln {INIT} --set ETCD_VERSION={ETCD_VERSION} {FOR_A_BOX} {FOR_KUBE_PROXY_IN_A_BOX}
             mkdir cni; cp {0}/debian/usr/lib/cni/{{ptp,host-local,loopback}} cni/
             {TESTBED}/images {0} images $(kubekiln list images -e cluster/kube-env)
             kubekiln bundle build -e cluster/kube-env --images images -o images.tar.gz
             kubekiln bundle build -e cluster/kube-env -o cluster.tar.gz --binary cni=cni --binary kubelet=$(command -v kubelet)",
            tools(NEWEST).display()
        );
        run(sandbox, &script).ok();
        let boot = "kubekiln boot -b cluster.tar.gz -e cluster/kube-env -e cluster/kube-master-certs -e mirror --strict --start";
        master.shell(boot).fails(&["kube-apiserver:v1.34.3 is not in the mirror", "bundle push"]);
        master.shell(&push("images.tar.gz")).ok();
        let said = master
            .shell(&format!("{boot} --set IMAGE_MIRROR_LOGIN=user:canary"))
            .fails(&["refuses access"]);
        assert!(!said.contains("canary") && !said.contains(&base64("user:canary")));
        let untrusted = boot.replace("--start", "--dry-run --set IMAGE_MIRROR_CA=");
        master.shell(&untrusted).warns(&["cannot check the mirror's images", "certificate"]);
        master.shell("test ! -e /etc/kubernetes/manifests").ok();
        assert!(!master.shell(boot).warns(&["master-1 is up\n"]).contains("imported"));
        for image in sandbox.images_of("images.tar.gz") {
            let name = image["name"].as_str().unwrap();
            master
                .until(&format!("ctr -n k8s.io images ls name=={name} | grep {}", image["digest"]));
        }
        // The node has all its images now, but its next pull would fail.
        let wrong_login = format!("{boot} --set IMAGE_MIRROR_LOGIN=user:wrong");
        master.shell(&wrong_login).fails(&["refuses access"]);
    });
}
