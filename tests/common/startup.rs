//! Changes to the example master's flags, settings and configuration files, on which a program
//! either exits or stays up. `tests/fixtures/startup/` has examples, and the real suite makes more.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Sandbox, items};

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/startup");
/// Each program, and the setting for its extra flags.
pub const PROGRAMS: [(&str, &str); 6] = [
    ("etcd", "ETCD_EXTRA_ARGS"),
    ("kube-apiserver", "APISERVER_EXTRA_ARGS"),
    ("kube-controller-manager", "CONTROLLER_MANAGER_EXTRA_ARGS"),
    ("kube-scheduler", "SCHEDULER_EXTRA_ARGS"),
    ("kube-proxy", "KUBEPROXY_EXTRA_ARGS"),
    ("kubelet", "KUBELET_ARGS"),
];
/// The tested releases of Kubernetes, each with the etcd that is tested beside it.
pub const RELEASES: [(&str, &str); 2] = [("1.31.4", "3.4.16"), ("1.34.3", "3.5.16")];
pub const SITE: &str = "/etc/kubernetes/site";

/// A box has no systemd. The audit log is on so that its flags matter.
const SETTINGS: &str = "KUBELET_CGROUP_DRIVER: cgroupfs\nKUBELET_RESOLV_CONF: /etc/resolv.conf\n\
    ENABLE_APISERVER_ADVANCED_AUDIT: true\n";
const WEBHOOK: &str = "{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
    clusters: [{name: a, cluster: {server: 'https://127.0.0.1:9'}}], users: [{name: a, user: {}}]}";

/// A valid configuration file, and the flags that make its program read it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    pub program: String,
    #[serde(default)]
    flags: String,
    /// The template that the file replaces. Otherwise it becomes `SITE/NAME.yaml`.
    replaces: Option<String>,
    pub document: Value,
}

pub static SAMPLES: LazyLock<BTreeMap<String, Sample>> =
    LazyLock::new(|| read_yaml(&format!("{FIXTURES}/samples.yaml")));

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub flags: String,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub settings: Map<String, Value>,
    /// The name of a sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// New values for the sample, by JSON pointer. `null` removes a value.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub edit: Map<String, Value>,
    pub runs: bool,
    /// The program's first and last minor release that behaves so.
    #[serde(skip_serializing)]
    pub since: Option<String>,
    #[serde(skip_serializing)]
    pub until: Option<String>,
}

fn read_yaml<T: serde::de::DeserializeOwned>(path: &str) -> T {
    yaml_serde::from_str(&std::fs::read_to_string(path).expect(path)).expect(path)
}

/// The examples of a program that hold for its version. `STARTUP_CASES` names another folder.
pub fn examples(program: &str, (kubernetes, etcd): (&str, &str)) -> Vec<Case> {
    let folder = std::env::var("STARTUP_CASES").unwrap_or(FIXTURES.into());
    let minor = if program == "etcd" { etcd } else { kubernetes }.rsplit_once('.').unwrap().0;
    let mut cases: Vec<Case> = read_yaml(&format!("{folder}/{program}.yaml"));
    cases.retain(|it| {
        it.since.as_deref().is_none_or(|since| since <= minor)
            && it.until.as_deref().is_none_or(|until| minor <= until)
    });
    cases
}

/// The programs to test. `STARTUP_PROGRAM` names a single one.
pub fn chosen_programs() -> Vec<&'static str> {
    let chosen = std::env::var("STARTUP_PROGRAM").ok();
    PROGRAMS
        .iter()
        .map(|it| it.0)
        .filter(|it| chosen.as_ref().is_none_or(|own| own == it))
        .collect()
}

/// Writes what all cases share: the settings, and a catalog that mounts `SITE` into each pod.
pub fn prepare(sandbox: &Sandbox, (kubernetes, etcd): (&str, &str)) {
    sandbox.write(
        "shared",
        format!("KUBERNETES_VERSION: {kubernetes}\nETCD_VERSION: {etcd}\n{SETTINGS}"),
    );
    for (program, _) in &PROGRAMS[..5] {
        let patch = format!(
            "spec:
               containers: [{{name: {program}, volumeMounts: [{{name: site, mountPath: {SITE}}}]}}]
               volumes: [{{name: site, hostPath: {{path: {SITE}, type: Directory}}}}]"
        );
        sandbox.write(&format!("site/manifests/{program}.patch.yaml"), patch);
    }
    sandbox
        .write("site/manifests/files/site/webhook.conf", WEBHOOK)
        .write("site/manifests/files/site/users.csv", "word,a,a\n");
}

impl Case {
    /// Writes the case's inputs into `folder`, and returns the arguments that name them.
    pub fn write(&self, sandbox: &Sandbox, program: &str, folder: &str) -> String {
        let (mut settings, mut flags) = (self.settings.clone(), self.flags.clone());
        let mut arguments = format!("-e kube-env -e shared -e {folder}/kube-env -c site");
        if let Some(name) = &self.file {
            let sample = &SAMPLES[name];
            let mut document = sample.document.clone();
            self.edit.iter().for_each(|(pointer, value)| set(&mut document, pointer, value));
            let template = sample.replaces.clone().unwrap_or(format!("site/{name}"));
            let path = format!("{folder}/catalog/manifests/files/{template}.yaml");
            sandbox.write(&path, format!("{document:#}\n"));
            flags =
                format!("{} {flags}", sample.flags.replace("FILE", &format!("{SITE}/{name}.yaml")));
            arguments += &format!(" -c {folder}/catalog");
        }
        let key = PROGRAMS.iter().find(|it| it.0 == program).unwrap().1;
        settings.entry(key).or_insert(flags.into());
        let line = |(key, value): (&String, &Value)| format!("{key}: {value}\n");
        sandbox.write(&format!("{folder}/kube-env"), String::from_iter(settings.iter().map(line)));
        arguments
    }

    /// The case as a line of an examples file.
    pub fn line(&self) -> String {
        format!("- {}", serde_json::to_string(self).unwrap())
    }
}

/// Sets a value, and makes any missing maps on the way to it.
fn set(document: &mut Value, pointer: &str, value: &Value) {
    let steps: Vec<_> = pointer.split('/').skip(1).map(|it| it.replace("~1", "/")).collect();
    let Some((last, parents)) = steps.split_last() else { return document.clone_from(value) };
    let parent = parents.iter().fold(document, |parent, step| child(parent, step));
    match (parent, value) {
        (Value::Array(list), Value::Null) => _ = list.remove(last.parse().unwrap()),
        (Value::Object(map), Value::Null) => _ = map.shift_remove(last),
        (parent, _) => child(parent, last).clone_from(value),
    }
}

fn child<'a>(parent: &'a mut Value, step: &str) -> &'a mut Value {
    let Some(index) = step.parse::<usize>().ok().filter(|_| !parent.is_object()) else {
        return &mut parent[step];
    };
    let mut list = items(parent).to_vec();
    list.resize(list.len().max(index + 1), Value::Null);
    *parent = list.into();
    &mut parent[index]
}

/// The errors of `check`, each as `RULE: MESSAGE`. It leaves out those about a cluster that cannot
/// work although the program runs.
pub fn errors_of_check(sandbox: &Sandbox, program: &str, arguments: &str) -> Vec<String> {
    let outcome = sandbox.run(&format!("check {arguments} --format json"));
    let report: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let errors = items(&report["findings"]).iter().filter(|it| it["severity"] == "error");
    let text = |it: &Value, key: &str| it[key].as_str().unwrap().to_owned();
    let mut others = vec![
        "overlapping-ranges",
        "dns-address",
        "resolver-loop",
        "address-families: Services have",
    ];
    if program == "etcd" {
        // etcd reads a revocation list only for a connection, which then fails.
        others.extend([
            "unreachable-etcd",
            "unmounted-file: --peer-crl",
            "unmounted-file: --client-crl",
        ]);
    }
    let errors = errors.map(|it| format!("{}: {}", text(it, "rule"), text(it, "message")));
    errors.filter(|error| !others.iter().any(|it| error.starts_with(it))).collect()
}
