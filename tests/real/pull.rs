//! `bundle build --pull` and `bundle push`, with a real registry.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::common::images::*;
use crate::common::*;
use crate::host::*;

const LAYER_SIZE: usize = 4 << 20;

/// Starts a registry on a port. All of them serve the same images.
fn start_registry(host: &Host, port: u16, tls: bool, auth: Value) {
    let mut config = json!({
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": host.sandbox.path("storage")}},
        "http": {"addr": format!("127.0.0.1:{port}")},
        "auth": auth,
    });
    if tls {
        config["http"]["tls"] = json!({"certificate": "server.crt", "key": "server.key"});
    }
    let name = format!("registry-{port}");
    host.sandbox.write(&name, config.to_string());
    host.start(&name, &["docker-registry", "serve", &name], &[]);
    host.until(&format!(": </dev/tcp/127.0.0.1/{port}"));
}

/// An open registry on port 5000, with an index as `team/app:1`, which is returned.
fn with_image(host: &Host) -> Value {
    host.prefer("bookworm/usr");
    start_registry(host, 5000, false, json!({}));
    let mut layout = Layout { base_size: LAYER_SIZE, ..Layout::default() };
    let index = layout.index("app");
    layout.name("app", index.clone());
    layout.write(&host.sandbox, "images");
    host.shell(
        "skopeo copy -q --all --dest-tls-verify=false oci:images:app docker://127.0.0.1:5000/team/app:1
         skopeo copy -q --all --dest-tls-verify=false -f v2s2 oci:images:app docker://127.0.0.1:5000/team/docker:1
         key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
         openssl req -x509 $key -subj /CN=ca -keyout ca.key -out ca.crt
         openssl req -x509 $key -subj /CN=registry -CA ca.crt -CAkey ca.key -keyout server.key -out server.crt \
           -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    )
    .ok();
    index
}

fn pull(host: &Host, images: &[&str], arguments: &str) -> Outcome {
    host.sandbox.with_app(images);
    host.shell(&format!("env -i HOME=$PWD $(command -v kubekiln) {BUILD_APP} --pull {arguments}"))
}

fn push(host: &Host, arguments: &str) -> Outcome {
    host.shell(&format!(
        "env -i HOME=$PWD $(command -v kubekiln) bundle push app.tar.gz {arguments}"
    ))
}

fn log_in(host: &Host, port: u16, password: &str) {
    let auth = base64(&format!("user:{password}"));
    let config = json!({"auths": {format!("127.0.0.1:{port}"): {"auth": auth}}});
    host.sandbox.write(".docker/config.json", config.to_string());
}

/// Answers each request on a port, one to a connection, given the request's head.
fn serve(port: u16, answer: impl Fn(&str) -> Vec<u8> + Send + 'static) {
    let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: String =
                lines.take_while(|line| !line.is_empty()).map(|line| line + "\r\n").collect();
            _ = client.write_all(&answer(&head));
        }
    });
}

fn response(status: &str, body: &str) -> Vec<u8> {
    format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .into()
}

#[test]
fn basic_auth_a_private_ca_and_an_index_of_several_platforms() {
    in_box(NEWEST, |host| {
        let index = with_image(host);
        host.shell("htpasswd -Bbc users user canary").ok();
        start_registry(host, 5001, true, json!({"htpasswd": {"realm": "test", "path": "users"}}));
        let (app, trusting) = ("127.0.0.1:5001/team/app:1", "--registry-ca ca.crt");
        pull(host, &[app], "").fails(&["--registry-ca"]);
        pull(host, &[app], "--registry-ca ca.key").fails(&["not a file of certificates"]);
        pull(host, &[app], trusting).fails(&["refuses access", "docker login 127.0.0.1:5001"]);
        log_in(host, 5001, "wrong-canary");
        assert!(
            !pull(host, &[app], trusting)
                .fails(&["refuses access", "config.json"])
                .contains("canary")
        );
        log_in(host, 5001, "canary");

        let pinned = format!("127.0.0.1:5001/team/app@{}", index["digest"].as_str().unwrap());
        let names = [app, &pinned, "127.0.0.1:5001/team/docker:1"];
        pull(host, &names, &format!("{trusting} --platform amd64,arm64")).ok();
        for image in host.sandbox.images_of("app.tar.gz") {
            let name = image["name"].as_str().unwrap();
            let raw = format!(
                "skopeo inspect --raw --tls-verify=false docker://{}",
                name.replace(":5001", ":5000")
            );
            assert_eq!(image["digest"], digest(host.shell(&raw).ok().as_bytes()));
            assert!(
                items(&image["platforms"])
                    .iter()
                    .map(|it| &it["platform"])
                    .eq(["linux/amd64", "linux/arm64"])
            );
        }
        host.shell("mv app.tar.gz pulled.tar.gz").ok();
        pull(host, &names, "--images pulled.tar.gz --platform amd64,arm64").ok();
        host.shell("cmp app.tar.gz pulled.tar.gz").ok();
        pull(host, &names, &format!("--images pulled.tar.gz {trusting} --platform amd64,s390x"))
            .ok();
        assert_eq!(host.sandbox.images_of("app.tar.gz")[1]["digest"], index["digest"]);

        host.shell("cp ca.crt server.crt; cp ca.key server.key").ok();
        start_registry(host, 5005, true, json!({}));
        pull(host, &["127.0.0.1:5005/team/app:1"], trusting).fails(&["CA:FALSE"]);

        let absent = [
            "127.0.0.1:5001/team/app:2",
            "127.0.0.1:5001/other:1",
            "127.0.0.1:5009/down:1",
            "127.0.0.1:5000/team/app:1",
            "127.0.0.1:5006/moved:1",
        ];
        serve(5006, |_| response("307 Moved\r\nLocation: https://127.0.0.1:5008/v2/", ""));
        let causes = [
            "does not have it",
            "127.0.0.1:5009 cannot be reached",
            "--plain-http 127.0.0.1:5000",
            "127.0.0.1:5008, to which 127.0.0.1:5006 redirects, cannot be reached",
        ];
        pull(host, &absent, &format!("{trusting} --plain-http 127.0.0.1:5006"))
            .fails(&[&absent[..], &causes].concat());
        pull(host, &[app], &format!("{trusting} --platform riscv64"))
            .fails(&["has it for linux/amd64"]);
    });
}

#[test]
fn a_token_service_and_a_credential_helper() {
    in_box(NEWEST, |host| {
        with_image(host);
        host.shell("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=issuer -keyout issuer.key -out issuer.crt").ok();
        let certificate = host.shell("openssl x509 -in issuer.crt -outform der | base64 -w0").ok();
        let access = json!([
            {"type": "repository", "name": "team/app", "actions": ["pull"]},
            {"type": "repository", "name": "site/127.0.0.1-5002/team/app", "actions": ["pull", "push"]},
        ]);
        let parts = [
            json!({"alg": "RS256", "typ": "JWT", "x5c": [certificate]}),
            json!({"iss": "issuer", "aud": "registry", "sub": "user", "exp": u32::MAX, "access": access}),
        ];
        let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature = host
            .shell_with(
                "openssl dgst -sha256 -sign issuer.key | basenc --base64url -w0 | tr -d =",
                &signed,
            )
            .ok();
        let was_asked = AtomicBool::new(false);
        serve(5003, move |head| match head.contains(&base64("user:canary")) {
            true if !was_asked.swap(true, Ordering::Relaxed) => {
                response("503 Busy", "Service Unavailable")
            }
            true => {
                response("200 OK", &json!({"token": format!("{signed}.{signature}")}).to_string())
            }
            false => response("401 Unauthorized", ""),
        });
        let token = json!({"realm": "http://127.0.0.1:5003/token", "service": "registry", "issuer": "issuer", "rootcertbundle": "issuer.crt"});
        start_registry(host, 5002, true, json!({"token": token}));

        let app = "127.0.0.1:5002/team/app:1";
        pull(host, &[app], "--registry-ca ca.crt").fails(&["refuses access"]);
        host.sandbox.write(".docker/config.json", r#"{"credsStore": "test"}"#);
        let helper =
            "#!/bin/sh\nread -r server\necho '{\"Username\": \"user\", \"Secret\": \"canary\"}'";
        host.shell_with("install /dev/stdin /usr/bin/docker-credential-test", helper).ok();
        pull(host, &[app], "--registry-ca ca.crt").fails(&["token service", "does not use TLS"]);
        let access = "--registry-ca ca.crt --plain-http 127.0.0.1:5003";
        pull(host, &[app], access).warns(&["with 1 image"]);
        push(host, &format!("127.0.0.1:5002/site {access}")).warns(&["1 image in"]);
        push(host, &format!("127.0.0.1:5002/other {access}")).fails(&["refuses access"]);
        pull(host, &["127.0.0.1:5002/team/docker:1"], access).fails(&["refuses access"]);
    });
}

#[derive(Default)]
struct Line {
    /// How much of each answer gets through.
    most: usize,
    /// How many more answers do, before only errors come.
    answers_left: usize,
    errors_first: usize,
    carried: usize,
}

#[test]
fn a_broken_pull_resumes_and_a_damaged_cache_heals() {
    in_box(NEWEST, |host| {
        with_image(host);
        let line = Arc::new(Mutex::new(Line::default()));
        let shared = Arc::clone(&line);
        serve(5004, move |head| {
            let line = &mut *shared.lock().unwrap();
            if line.errors_first > 0 || line.answers_left == 0 {
                line.errors_first = line.errors_first.saturating_sub(1);
                return response("503 Service Unavailable", "");
            }
            let (mut registry, mut answer) =
                (TcpStream::connect("127.0.0.1:5000").unwrap(), Vec::new());
            registry.write_all(format!("{head}Connection: close\r\n\r\n").as_bytes()).unwrap();
            registry.take(line.most as u64).read_to_end(&mut answer).unwrap();
            line.answers_left -= usize::from(answer.len() == line.most);
            line.carried += answer.len();
            answer
        });
        let pull = |answers_left, errors_first| {
            *line.lock().unwrap() =
                Line { most: LAYER_SIZE / 8, answers_left, errors_first, carried: 0 };
            let outcome = pull(host, &["127.0.0.1:5004/team/app:1"], "--plain-http 127.0.0.1:5004");
            (outcome, line.lock().unwrap().carried)
        };
        host.sandbox.write(".docker/config.json", "");
        pull(6, 0).0.fails(&[
            "HTTP 503",
            "of 127.0.0.1:5004/team/app:1",
            "the transfer will resume",
        ]);
        assert!(!host.sandbox.path("app.tar.gz").exists());
        let (outcome, carried) = pull(100, 2);
        outcome.ok();
        assert!((LAYER_SIZE / 4..LAYER_SIZE / 2).contains(&carried), "{carried}");
        let expected = host.sandbox.bytes("app.tar.gz");
        let (outcome, carried) = pull(100, 0);
        assert!(outcome.code == Some(0) && carried < 10_000);

        host.shell("for blob in .cache/kubekiln/blobs/sha256/*; do echo damage 1<>$blob; done")
            .ok();
        pull(100, 0).0.ok();
        assert!(host.sandbox.bytes("app.tar.gz") == expected);
    });
}

/// Forwards a port to the registry on `target`, and cuts the first connection that sends `most` bytes.
fn forward_with_one_cut(port: u16, target: u16, most: u64) -> Arc<AtomicBool> {
    let (listener, has_cut) = (TcpListener::bind(("127.0.0.1", port)).unwrap(), Arc::default());
    let shared: Arc<AtomicBool> = Arc::clone(&has_cut);
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (server, has_cut) =
                (TcpStream::connect(("127.0.0.1", target)).unwrap(), shared.clone());
            std::thread::spawn(move || {
                std::thread::scope(|scope| {
                    scope.spawn(|| std::io::copy(&mut &server, &mut &client));
                    let sent = std::io::copy(&mut (&client).take(most), &mut &server);
                    if sent.is_ok_and(|it| it == most) && has_cut.swap(true, Ordering::Relaxed) {
                        _ = std::io::copy(&mut &client, &mut &server);
                    }
                    _ = [&server, &client].map(|it| it.shutdown(Shutdown::Both));
                })
            });
        }
    });
    has_cut
}

#[test]
fn a_push_with_tls_and_a_login_keeps_the_digests() {
    in_box(NEWEST, |host| {
        let index = with_image(host);
        host.shell("htpasswd -Bbc users user canary; mkdir certs; cp ca.crt certs").ok();
        start_registry(host, 5001, true, json!({"htpasswd": {"realm": "test", "path": "users"}}));
        let has_cut = forward_with_one_cut(5007, 5001, LAYER_SIZE as u64 / 2);
        let pinned = format!("127.0.0.1:5000/team/app@{}", index["digest"].as_str().unwrap());
        let names = ["127.0.0.1:5000/team/app:1", "127.0.0.1:5000/team/docker:1", &pinned];
        let build = |names: &[&str], platform: &str| {
            pull(host, names, &format!("--plain-http 127.0.0.1:5000 --platform {platform}")).ok()
        };
        let to =
            |prefix: &str| push(host, &format!("127.0.0.1:5007/{prefix} --registry-ca ca.crt"));
        let skopeo = |arguments: String| {
            host.shell(&format!("skopeo {arguments}").replace("SITE", "docker://127.0.0.1:5001"))
                .ok()
        };
        let copy = "copy -q --src-cert-dir certs --src-creds user:canary";

        build(&names, "amd64");
        push(host, "127.0.0.1:5007/all").fails(&["--registry-ca"]);
        to("all").fails(&["refuses access", "docker login 127.0.0.1:5007"]);
        log_in(host, 5007, "canary");
        to("all").fails(&[&pinned, "linux/arm64, linux/s390x", "--platform all"]);
        host.shell("test ! -e storage/docker/registry/v2/repositories/all").ok();

        build(&names, "all");
        // The two repositories share a layer of 4 MiB.
        to("all").warns(&["3 images in", "all, 4.2"]);
        assert!(has_cut.load(Ordering::Relaxed));
        to("all").warns(&["kept", "0 B uploaded"]);
        for image in host.sandbox.images_of("app.tar.gz") {
            let name = image["name"].as_str().unwrap().replace(":5000", "-5000");
            // skopeo checks each blob against its digest.
            skopeo(format!("{copy} --all --preserve-digests SITE/all/{name} dir:copy"));
            assert_eq!(image["digest"], digest(&host.sandbox.bytes("copy/manifest.json")));
        }

        for platform in ["amd64", "arm64"] {
            build(&names[..2], platform);
            to("some").warns(&["a different digest"]);
        }
        for (name, platform) in [("app", "amd64"), ("app", "arm64"), ("docker", "amd64")] {
            let image = format!("SITE/some/127.0.0.1-5000/team/{name}:1");
            skopeo(format!("--override-arch {platform} {copy} {image} dir:copy"));
            let config: Value =
                serde_json::from_str(&skopeo("inspect --config dir:copy".into())).unwrap();
            assert_eq!(config["architecture"], platform);
        }
    });
}
