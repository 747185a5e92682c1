//! Plants secrets of every kind in every kind of input, runs every command in every format, and
//! searches all that they print, pack or leave readable.

use std::io::Read;

use serde_json::json;

use crate::common::node::MASTER;
use crate::common::*;

const NAMES: [&str; 8] = [
    "PGPASSWORD",
    "DB_PASS",
    "APIKEY",
    "dbPassword",
    "DB_PASSWORD_B64",
    "SECRET_KEY_BASE",
    "GITHUB_TOKEN",
    "SENTRY_DSN",
];
/// Each takes a canary at its `@`.
const CONTENTS: [&str; 4] = [
    "-----BEGIN PRIVATE KEY-----\n@\n-----END PRIVATE KEY-----\n",
    "apiVersion: v1\nkind: Config\nusers:\n- name: a\n  user:\n    token: @\n",
    "apiVersion: v1\nkind: Config\nusers: [{name: a, user: {client-key-data: @}}]\n",
    "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\nresources: [{resources: [secrets], providers: [{aescbc: {keys: [{name: a, secret: @}]}}]}]\n",
];

struct Canaries {
    sandbox: Sandbox,
    random: fastrand::Rng,
    /// Each canary, and the three texts that it can become inside base64.
    planted: Vec<String>,
}

fn object(kind: &str, name: &str, fields: serde_json::Value) -> String {
    let mut object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}});
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    yaml_serde::to_string(&object).unwrap()
}

impl Canaries {
    fn fill(&mut self, form: &str) -> String {
        let canary = String::from_iter((0..24).map(|_| self.random.lowercase()));
        let encoded = (0..3).map(|shift| base64(&canary[shift..][..21]));
        self.planted.extend(encoded.chain([canary.clone(), canary.to_uppercase()]));
        form.replacen('@', &canary, 1)
    }

    /// A kube-env in a random form, and a catalog that puts its values in every kind of place.
    fn plant_settings(&mut self, side: &str) {
        let mut settings: Vec<(String, String)> = Vec::new();
        for key in NAMES.into_iter().chain(["PIN", "LOGIN"]) {
            settings.push((key.into(), self.fill("@")));
        }
        for (number, form) in CONTENTS.into_iter().chain(["postgres://a:@@db/a"]).enumerate() {
            settings.push((format!("PLAIN_{number}"), self.fill(form)));
            settings.extend(
                (number < 4).then(|| (format!("ENCODED_{number}"), base64(&self.fill(form)))),
            );
        }
        let form = self.random.choice(["#: \"@\"", "export #='@'", "#='@'"]).unwrap();
        let line = |(key, value): &(String, String)| {
            let value = if form.contains('"') { value.replace('\n', "\\n") } else { value.clone() };
            form.replace('#', key).replacen('@', &value, 1) + "\n"
        };
        self.sandbox.write(&format!("in/{side}.env"), String::from_iter(settings.iter().map(line)));

        let hole = |key: &str| format!("{{{{ {key} }}}}");
        let mut places = vec![
            (
                "addons/a/addon.yaml".to_owned(),
                "when: true\nsettings: {PIN: {secret: true}}".to_owned(),
            ),
            (
                "addons/a/login.yaml.tera".into(),
                object("Secret", "login", json!({"stringData": {"a": hole("LOGIN")}})),
            ),
        ];
        for (number, (key, _)) in settings.iter().enumerate() {
            let value = hole(&format!(
                "{key}{}",
                self.random.choice(["", " | base64", " | upper"]).unwrap()
            ));
            let name = format!("n{number}");
            let container = json!({"name": "a", "image": "a:1", "env": [{"name": "A", "value": value}], "args": [value]});
            places.push(match self.random.usize(..4) {
                0 => (format!("manifests/files/{name}.conf.tera"), format!("a = {value}\n")),
                1 => (
                    format!("manifests/{name}.yaml.tera"),
                    object("Pod", &name, json!({"spec": {"containers": [container]}})),
                ),
                2 => (
                    format!("addons/a/{name}.yaml.envsubst"),
                    object("ConfigMap", &name, json!({"data": {"a": format!("${{{key}}}")}})),
                ),
                _ => (
                    format!("addons/a/{name}.yaml.tera"),
                    object("Secret", &name, json!({"stringData": {"a": value}})),
                ),
            });
        }
        for (path, text) in places.into_iter().filter(|_| side == "old") {
            self.sandbox.write(&format!("in/templates/{path}"), text);
        }
    }

    /// Files with secrets written into them, by their paths in a catalog.
    fn literal_files(&mut self) -> Vec<(String, String)> {
        let copy = json!({"kind": "Secret", "data": {"a": base64(&self.fill("@"))}}).to_string();
        let annotated = json!({"name": "copy", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": copy}});
        let container = json!({"name": "a", "image": "a:1", "env": [{"name": "dbPassword", "value": self.fill("@")}]});
        let mut files = vec![
            (
                "manifests/files/tokens.csv".to_owned(),
                self.fill("# kubekiln:\n#   mode: 0600\n@,admin,1\n"),
            ),
            (
                "manifests/files/pw.tera".into(),
                self.fill("{{ OTHER_PASSWORD | default(value='@') }}\n"),
            ),
            ("manifests/settings/a.yaml".into(), self.fill("ADMIN_PASS: {default: @}\n")),
            (
                "manifests/shop.yaml".into(),
                object("Pod", "shop", json!({"spec": {"containers": [container]}})),
            ),
            (
                "addons/a/data.yaml".into(),
                object("Secret", "data", json!({"data": {"a": base64(&self.fill("@"))}})),
            ),
            ("addons/a/copy.yaml".into(), object("Secret", "copy", json!({"metadata": annotated}))),
        ];
        for (number, form) in CONTENTS.into_iter().enumerate() {
            let ending = ["conf", "yaml"][number % 2];
            files.push((format!("manifests/files/f{number}.{ending}"), self.fill(form)));
            let data = json!({"data": {"a": self.fill(form), "b": base64(&self.fill(form))}});
            files.push((
                format!("addons/a/c{number}.yaml"),
                object("ConfigMap", &format!("c{number}"), data),
            ));
        }
        files
    }

    #[track_caller]
    fn search(&self, text: &str, place: &str) {
        let found = self.planted.iter().find_map(|canary| text.find(canary));
        assert!(
            found.is_none(),
            "{place}: {}",
            &text[text.floor_char_boundary(found.unwrap_or(0).saturating_sub(600))..]
        );
    }

    /// `render` and `env` print secrets by design, but only as their data.
    #[track_caller]
    fn run(&self, line: &str) -> Option<i32> {
        let Outcome { code, stdout, stderr } = self.sandbox.run(&format!("-v {line}"));
        self.search(&stderr, line);
        if !line.starts_with("render") && !line.starts_with("env") {
            self.search(&stdout, line);
        }
        code
    }

    fn search_readable_files(&self) {
        let files = self.sandbox.tree("").into_iter();
        for (path, bytes) in files
            .filter(|(path, _)| !path.starts_with("in/") && self.sandbox.mode(path) & 0o044 != 0)
        {
            let mut unpacked = Vec::new();
            let is_packed =
                flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut unpacked).is_ok();
            self.search(
                &String::from_utf8_lossy(if is_packed { &unpacked } else { &bytes }),
                &path,
            );
        }
    }
}

fn no_secret_leaks(seed: u64) {
    let (sandbox, random) = (Sandbox::with_cluster(), fastrand::Rng::with_seed(seed));
    let mut test = Canaries { sandbox, random, planted: Vec::new() };
    for side in ["old", "new"] {
        test.plant_settings(side);
        for (path, text) in test.literal_files() {
            test.sandbox.write(&format!("in/{side}/{path}"), text);
        }
        let distro = test.fill("facts: {registry_password: @}");
        test.sandbox.write(&format!("in/{side}/distros/{side}/distro.yaml"), distro);
    }
    for (path, text) in
        test.literal_files().into_iter().filter(|(path, _)| !path.contains("/settings/"))
    {
        test.sandbox.write(&format!("in/old/distros/cos/{path}"), text);
    }
    let set = test.fill("--set SMTP_PASS=@");
    let [old, new] =
        ["old", "new"].map(|side| format!("-e in/{side}.env -c in/templates -c in/{side} {set}"));
    let clean = format!("-e kube-env -e in/old.env -c in/templates {set}");

    for line in [
        format!("{} {set}", node::INIT.replace("cluster", "other")),
        format!("render -e kube-env {old} -o out"),
        format!("render -e kube-env {new} -o out"),
        "render -f in/templates/addons/a/login.yaml.tera -f in/old/manifests/files/f0.conf -e in/old.env -o loose".into(),
        format!("{MASTER} {old}"),
        format!("{MASTER} {new} --dry-run"),
        format!("{MASTER} {new}"),
        "boot --root root --again --renew".into(),
        format!("bundle build {clean} -o clean.tar.gz"),
        format!("bundle build {clean} --addon a -o addon.tar.gz"),
        format!("bundle build -e kube-env {old} --include-literal-secrets -o private.tar.gz"),
        "bundle extract private.tar.gz -o unpacked".into(),
        "bundle verify private.tar.gz".into(),
        "env -e in/old.env".into(),
    ] {
        assert_eq!(test.run(&line), Some(0), "{:?}", test.sandbox.run(&line));
    }
    for format in ["text", "json"] {
        for command in [
            "check",
            "check --all-distros",
            "list settings",
            "list templates",
            "list addons",
            "list distros",
            "list images",
        ] {
            assert_eq!(
                test.run(&format!("{command} -e kube-env {old} --format {format}")),
                Some(0),
                "{command}"
            );
        }
        assert_eq!(test.run(&format!("bundle inspect private.tar.gz --format {format}")), Some(0));
    }
    for format in ["text", "json", "markdown", "html"] {
        for sides in [
            format!("generic cos -e kube-env {old}"),
            format!("generic cos --templates -e kube-env {old}"),
            "--from in/old.env --to in/new.env -e kube-env -c in/templates".into(),
            format!("--from in/old --to in/new {clean} -d generic"),
            "--from clean.tar.gz --to private.tar.gz -e kube-env -e in/old.env".into(),
            format!("--from out --to kube-env {old}"),
            "--from out --to kube-env".into(),
            "--from out --to root".into(),
        ] {
            assert_eq!(test.run(&format!("diff {sides} --format {format}")), Some(1), "{sides}");
        }
    }
    assert_eq!(
        test.run(&format!("apply -e kube-env {old} --root root --kubeconfig nowhere")),
        Some(2)
    );

    // Each literal secret stops a build by itself, and no error quotes it, wherever its file is damaged.
    for (number, (path, text)) in test.literal_files().into_iter().enumerate() {
        let inputs = format!("{clean} -c in/one{number}");
        test.sandbox.write(&format!("in/one{number}/{path}"), &text);
        assert_eq!(test.run(&format!("bundle build {inputs} -o never.tar.gz")), Some(2), "{path}");
        let damage = |line: &str| {
            let has_canary = test.planted.iter().any(|canary| line.contains(canary));
            format!("{line}{}\n", if has_canary { ": ] {{ \"" } else { "" })
        };
        test.sandbox
            .write(&format!("in/one{number}/{path}"), String::from_iter(text.lines().map(damage)));
        test.run(&format!("check {inputs}"));
    }
    test.search_readable_files();
    assert!(
        test.planted
            .iter()
            .any(|it| test.sandbox.read("out/etc/kubernetes/tokens.csv").contains(it))
    );
}

#[test]
fn no_secret_leaks_from_any_command() {
    (1..=2).for_each(no_secret_leaks);
}
