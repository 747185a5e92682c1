//! `bundle build --pull`, from registries on loopback that behave as real ones do on a bad day.

use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::common::images::*;
use crate::common::*;
use crate::mock_registry::*;

/// Builds with an empty cache, and with `variables` as the whole environment.
fn pull_with(sandbox: &Sandbox, images: &[String], variables: &[(&str, &str)]) -> Outcome {
    sandbox.with_app(&Vec::from_iter(images.iter().map(String::as_str)));
    _ = std::fs::remove_dir_all(sandbox.path("cache"));
    let host = images[0].split('/').next().unwrap();
    let line = format!("{BUILD_APP} -v --pull --cache cache --plain-http {host}");
    let mut command = sandbox.command(KUBEKILN);
    command.env_clear().env("HOME", sandbox.path("")).env("XDG_RUNTIME_DIR", sandbox.path("run"));
    let outcome = Outcome::of(command.envs(variables.to_vec()).args(line.split(' ')), "");
    assert!(!outcome.stderr.contains("canary"), "{}", outcome.stderr);
    outcome
}

fn pull(sandbox: &Sandbox, images: &[String]) -> Outcome {
    pull_with(sandbox, images, &[])
}

fn with_images(count: usize) -> (Sandbox, MockRegistry, Vec<String>) {
    let registry = MockRegistry::start();
    let images = (0..count).map(|it| registry.with_image(&format!("team/app{it}"))).collect();
    (Sandbox::new(), registry, images)
}

fn login_file(key: &str) -> String {
    json!({"auths": {key: {"auth": base64("user:canary")}}}).to_string()
}

fn ask_for_password(request: &Request) -> Option<Reply> {
    let is_known = request.header("authorization") == format!("Basic {}", base64("user:canary"));
    reply(401, &["WWW-Authenticate: Basic realm=\"test\""], "").filter(|_| !is_known)
}

#[test]
fn a_blocked_host_behind_a_redirect_is_named() {
    let (sandbox, registry, images) = with_images(1);
    let (storage, firewall) = (MockRegistry::start(), "<h1>Blocked by policy</h1>");
    let location = format!("Location: http://{}/x?signature=canary-canary", storage.host);
    registry.hook(move |it| reply(307, &[&location], "").filter(|_| it.is("GET", "/blobs/")));
    let named = format!("{}, to which {} redirects,", storage.host, registry.host);

    storage.hook(move |it| reply(403, &[], format!("{firewall}{}", it.field("signature"))));
    pull(&sandbox, &images).fails(&[&format!("{named} refuses the request: HTTP 403, Blocked by")]);
    storage.hook(|_| reply(0, &[], ""));
    pull(&sandbox, &images).fails(&[&format!("{named} dropped the connection")]);
}

#[test]
fn a_refusal_gives_the_status_and_the_servers_own_words() {
    let (sandbox, registry, images) = with_images(1);
    let page = "<html><style>p {}</style><body>\n<p>Your network\x1b[2J is not allowed</p></html>";
    registry.hook(move |_| reply(403, &[], page));
    let said = pull(&sandbox, &images).fails(&["HTTP 403, Your network", "is not allowed"]);
    assert!(!said.contains("docker login") && !said.contains('\x1b'), "{said}");

    for (status, code, message) in [
        (412, "PROJECTPOLICYVIOLATION", "the image has 3 vulnerabilities"),
        (403, "FORBIDDEN", "the project is closed"),
        (400, "SOMETHING_NEW", "try another way"),
    ] {
        registry.hook(move |_| refusal(status, code, message));
        let said = pull(&sandbox, &images).fails(&[&format!("HTTP {status}, {code}: {message}")]);
        assert!(!said.contains("does not have it"), "{said}");
    }
    registry.hook(|_| reply(200, &[], "<html>Sign in to the guest network</html>"));
    pull(&sandbox, &images).fails(&["it is not a manifest"]);
    registry.hook(|it| reply(302, &[&format!("Location: {}", it.path)], ""));
    pull(&sandbox, &images).fails(&["redirects more than 10 times"]);
    registry.hook(|_| None);
    pull(&sandbox, &[images[0].replace("app0:1", "app0:2")]).fails(&["does not have it"]);
}

#[test]
fn a_rate_limit_of_twelve_seconds_is_waited_out() {
    std::thread::scope(|scope| {
        for headers in [&[][..], &["Retry-After: 12"]] {
            scope.spawn(move || {
                let ((sandbox, registry, images), start) = (with_images(20), OnceLock::new());
                let refused = Arc::new(Mutex::new(0));
                let count = refused.clone();
                registry.hook(move |_| {
                    let is_limited = start.get_or_init(Instant::now).elapsed().as_secs() < 12;
                    *count.lock().unwrap() += usize::from(is_limited);
                    let body = r#"{"errors": [{"code": "TOO_MANY_REQUEST"}]}"#;
                    reply(429, headers, body).filter(|_| is_limited)
                });
                pull(&sandbox, &images).warns(&["with 20 images"]);
                // Only the requests that were already under way ignore a Retry-After.
                assert!(headers.is_empty() || *refused.lock().unwrap() <= 16);
            });
        }
    });
}

#[test]
fn a_long_rate_limit_is_reported_once_for_the_registry() {
    let (sandbox, registry, images) = with_images(40);
    for header in ["Retry-After: 21600", "Retry-After: Fri, 01 Jan 2100 00:00:00 GMT"] {
        registry.hook(move |_| reply(429, &[header], "quota used up"));
        pull(&sandbox, &images).fails(&["rate-limiting", "quota used up", "again in "]);
        assert!(registry.take_requests().len() <= 16);
    }
}

#[test]
fn a_redirect_gets_its_own_token_and_never_the_login() {
    let (sandbox, backend, _) = with_images(2);
    let front = MockRegistry::start();
    sandbox.write(".docker/config.json", login_file(&front.host));
    let host = backend.host.clone();
    front.hook(move |it| {
        let location = format!("Location: http://{host}{}", it.path.replace("/v2/", "/v2/team/"));
        ask_for_password(it).or(reply(307, &[&location], ""))
    });
    backend.hook(|it| {
        if it.path == "/token" {
            return reply(200, &[], json!({"token": it.field("scope")}).to_string());
        }
        let scope = format!("repository:{}:pull", &it.path[4..13]);
        let challenge = format!("WWW-Authenticate: Bearer realm=\"/token\",scope=\"{scope}\"");
        reply(401, &[&challenge], "")
            .filter(|_| it.header("authorization") != format!("Bearer {scope}"))
    });
    pull(&sandbox, &[0, 1].map(|it| format!("{}/app{it}:1", front.host))).warns(&["with 2 images"]);
    assert!(backend.take_requests().iter().all(|it| !it.header("authorization").contains("Basic")));
}

#[test]
fn an_identity_token_is_exchanged_and_a_token_that_expires_is_renewed() {
    let (sandbox, registry, images) = with_images(1);
    let login = json!({"auth": base64("<token>:"), "identitytoken": "canary+refresh"});
    sandbox.write(".docker/config.json", json!({"auths": {&registry.host: login}}).to_string());
    let serial = Mutex::new(0);
    registry.hook(move |it| {
        let mut serial = serial.lock().unwrap();
        if it.is("POST", "/token") {
            let fields =
                ["grant_type", "refresh_token", "service", "scope"].map(|name| it.field(name));
            assert_eq!(
                fields,
                ["refresh_token", "canary+refresh", "a", "repository:team/app0:pull"]
            );
            return reply(200, &[], json!({"access_token": format!("canary{serial}")}).to_string());
        }
        if it.header("authorization") != format!("Bearer canary{serial}") {
            return reply(401, &["WWW-Authenticate: Bearer realm=\"/token\",service=a"], "");
        }
        *serial += usize::from(it.is("GET", "/manifests/"));
        None
    });
    pull(&sandbox, &images).warns(&["with 1 image"]);
}

#[test]
fn podmans_logins_are_read() {
    let (_, registry, images) = with_images(1);
    registry.hook(ask_for_password);
    let (host, team) = (&registry.host, format!("{}/team", registry.host));
    for (file, key) in [
        ("run/containers/auth.json", host),
        (".config/containers/auth.json", &team),
        ("mine.json", host),
    ] {
        let (sandbox, variables) = (Sandbox::new(), [("REGISTRY_AUTH_FILE", "mine.json")]);
        sandbox.write(".docker/config.json", login_file("other.example"));
        sandbox.write(file, login_file(&format!("{host}/tea")));
        pull_with(&sandbox, &images, &variables).fails(&["refuses access", "docker login"]);
        sandbox.write(file, format!("\u{feff}{}", login_file(key)));
        pull_with(&sandbox, &images, &variables).warns(&["with 1 image"]);
    }
}

#[test]
fn a_server_that_repeats_the_login_does_not_get_it_printed() {
    let (sandbox, registry, images) = with_images(1);
    sandbox.write(".docker/config.json", login_file(&registry.host));
    registry.hook(|it| {
        let echo = format!("no user:canary, no {}", it.header("authorization"));
        ask_for_password(it).or(refusal(403, "DENIED", &echo))
    });
    pull(&sandbox, &images).fails(&["refuses access", "no user:***, no Basic ***", "config.json"]);
}

#[test]
fn a_proxy_is_used_unless_no_proxy_covers_the_registry() {
    let ((sandbox, registry, images), proxy) = (with_images(1), MockRegistry::start());
    let behind = registry.clone();
    proxy.hook(move |it| {
        let path = it.path.strip_prefix(&format!("http://{}", behind.host)).unwrap().into();
        behind.answer(&Request { path, ..it.clone() })
    });
    let address = format!("http://{}", proxy.host);
    pull_with(&sandbox, &images, &[("http_proxy", &address)]).ok();
    assert!(registry.take_requests().is_empty() && !proxy.take_requests().is_empty());
    pull_with(&sandbox, &images, &[("HTTP_PROXY", &address), ("NO_PROXY", "127.0.0.0/8")]).ok();
    pull_with(&sandbox, &images, &[("HTTPS_PROXY", &address)]).ok();
    let socks = ("ALL_PROXY", &*format!("socks5://user:canary@{}", proxy.host));
    pull_with(&sandbox, &images, &[socks])
        .fails(&["ALL_PROXY is not the address of an HTTP proxy"]);
    pull_with(&sandbox, &images, &[socks, ("no_proxy", "127.0.0.1")]).ok();
    assert!(proxy.take_requests().is_empty());
}

#[test]
fn manifests_are_looked_up_several_at_a_time() {
    let (sandbox, registry, images) = with_images(8);
    let (arrived, changed) = (Mutex::new(0), Condvar::new());
    registry.hook(move |_| {
        let mut arrived = arrived.lock().unwrap();
        *arrived += 1;
        changed.notify_all();
        let waited = changed.wait_timeout_while(arrived, Duration::from_secs(20), |it| *it < 8);
        refusal(400, "ALONE", "").filter(|_| waited.unwrap().1.timed_out())
    });
    pull(&sandbox, &images).warns(&["with 8 images"]);
}

#[test]
fn platform_all_pulls_what_a_local_source_has_only_in_part() {
    let (sandbox, registry, images) = with_images(1);
    pull(&sandbox, &images).ok();
    std::fs::rename(sandbox.path("app.tar.gz"), sandbox.path("amd64.tar.gz")).unwrap();
    let build = format!("{BUILD_APP} --images amd64.tar.gz --platform all");
    sandbox.run(&build).fails(&["for all its platforms", "is missing"]);
    sandbox.run(&format!("{build} --pull --cache cache --plain-http {}", registry.host)).ok();
    let image = &sandbox.images_of("app.tar.gz")[0];
    assert_eq!(image["digest"], digest(&registry.manifest("team/app0", "1").unwrap()));
    assert_eq!(items(&image["platforms"]).len(), 3);
}
