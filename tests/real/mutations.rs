//! Random changes to a program's inputs. They come from the program's own flags, help text and
//! types, and from the settings that its template reads, and never from kubekiln's rules.
//!
//! A flag always gets a value of its type, so that most changes get past the flag parser. An
//! address is one that the box has, and a path leads to the right sort of file or to no mount.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::check_objects::pointers;
use crate::common::startup::*;

const MANIFESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/manifests");
const PKI: &str = "/etc/kubernetes/pki";
const NUMBERS: [&str; 9] = ["-1", "0", "0", "1", "2", "31", "101", "2000", "70000"];
const DECIMALS: [&str; 6] = ["-1", "0", "0.01", "0.5", "1.5", "300"];
const DURATIONS: [&str; 8] = ["-5s", "0s", "0s", "50ms", "1s", "20s", "10m", "2000h"];
const ADDRESSES: [&str; 5] = ["0.0.0.0", "127.0.0.1", "192.0.2.10", "::", "fd00::10"];
const RANGES: [&str; 9] = [
    "10.0.0.0/8",
    "10.200.0.0/16",
    "10.200.0.0/26",
    "10.200.0.0",
    "fd00:20::/64",
    "fd00:20::/112",
    "10.200.0.0/16,fd00:20::/56",
    "10.200.0.0/16,fd00:20::/112",
    "10.200.0.0/16,10.201.0.0/16",
];
const URLS: [&str; 6] = [
    "https://127.0.0.1:9443",
    "http://127.0.0.1:9080",
    "https://192.0.2.10:9443/a",
    "127.0.0.1:9443",
    "ftp://127.0.0.1:21",
    "unix:///run/a.sock",
];
const TEXTS: [&str; 14] = [
    "",
    "word",
    "Some_Word!",
    "7",
    "*",
    "a,b",
    "a=b",
    "cpu=100m",
    "memory=1Gi",
    "memory.available<5%",
    "a.example/b",
    "1-3",
    "10Mi",
    "192.0.2.10",
];
/// These print something and exit, or name what the box runs.
const SKIPPED_FLAGS: [&str; 8] =
    ["h", "help", "version", "cleanup", "init-only", "write-config-to", "runonce", "test.*"];
const SKIPPED_SETTINGS: [&str; 8] = [
    "VERSION",
    "_TAG",
    "IMAGE",
    "REGISTRY",
    "REPOSITORY",
    "_ARGS",
    "KUBERNETES_MASTER",
    "SERVICE_MANAGER",
];

pub struct Mutator {
    program: &'static str,
    /// The name and type of each flag.
    flags: Vec<(String, String)>,
    gates: Vec<String>,
    help: String,
    /// The flags of the template.
    given: Vec<String>,
    settings: Vec<String>,
    /// The lines of the release's schemas, by their first word.
    types: BTreeMap<String, String>,
    pub random: Rng,
}

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{MANIFESTS}/{path}")).unwrap_or_default()
}

fn upper_case_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_ascii_uppercase() && it != '_');
    words.filter(|word| word.contains('_') && word.len() > 6)
}

impl Mutator {
    /// `command` is the program's rendered command line, and `help` its `--help`.
    pub fn new(
        program: &'static str,
        release: (&str, &str),
        command: &[String],
        help: String,
        seed: u64,
    ) -> Self {
        let minor = release.0.rsplit_once('.').unwrap().0;
        let folder = if program == "etcd" { format!("etcd-{}", release.1) } else { minor.into() };
        let table = read(&format!("releases/{folder}/programs.txt"));
        let line = |topic: &str| {
            let found =
                table.lines().find_map(|it| it.strip_prefix(&format!("{program} {topic} ")));
            found.unwrap_or_default().split_whitespace()
        };
        let flags = line("flags").map(|word| word.split_once(':').unwrap());
        let is_skipped = |name: &str| {
            SKIPPED_FLAGS
                .iter()
                .any(|it| it.strip_suffix('*').map_or(*it == name, |it| name.starts_with(it)))
        };
        let templates = match program {
            "etcd" => read("partials/etcd-pod.yaml.tera"),
            "kube-proxy" => read("partials/kube-proxy-spec.yaml.tera"),
            "kubelet" => {
                read("files/kubelet-config.yaml.tera") + &read("files/kubelet.service.tera")
            }
            "kube-apiserver" => {
                read("kube-apiserver.yaml.tera") + &read("partials/audit-flags.yaml.tera")
            }
            _ => {
                read(&format!("{program}.yaml.tera"))
                    + &read("partials/control-plane-flags.yaml.tera")
            }
        };
        let settings = upper_case_words(&templates)
            .filter(|key| !SKIPPED_SETTINGS.iter().any(|it| key.contains(it)));
        let schemas = read(&format!("releases/{minor}/configs.txt"))
            + &read(&format!("releases/{minor}/schema.txt"));
        let types = schemas.lines().filter_map(|line| line.split_once(' '));
        let name_of = |word: &String| Some(word.strip_prefix("--")?.split('=').next()?.to_owned());
        Self {
            program,
            flags: flags
                .filter(|it| !is_skipped(it.0))
                .map(|(name, kind)| (name.into(), kind.into()))
                .collect(),
            gates: line("gates").map(|word| word.split('=').next().unwrap().into()).collect(),
            help,
            given: command.iter().filter_map(name_of).collect(),
            settings: settings.map(str::to_owned).collect(),
            types: types.map(|(name, fields)| (name.into(), fields.into())).collect(),
            random: Rng::with_seed(seed),
        }
    }

    pub fn case(&mut self) -> Case {
        let samples: Vec<_> = SAMPLES.iter().filter(|it| it.1.program == self.program).collect();
        let mut case = Case::default();
        match self.random.u8(0..20) {
            0..8 if !samples.is_empty() => {
                let (name, sample) = self.pick(&samples);
                case.file = Some(name.clone());
                self.edit(&sample.document, &mut case);
                if self.random.u8(0..5) == 0 {
                    case.flags = self.related_flags();
                }
            }
            8..10 => {
                let key = self.pick(&self.settings.clone());
                let pools: [&[&str]; 4] = [&NUMBERS, &DURATIONS, &["true", "false"], &TEXTS];
                let value = match self.random.bool() {
                    true => self.text(&key.to_lowercase().replace('_', "-")),
                    false => self.pick(self.random.clone().choice(pools).unwrap()).into(),
                };
                case.settings.insert(key, value.into());
            }
            10 => case.flags = format!("--{}-", self.pick(&self.given.clone())),
            11 if !self.gates.is_empty() => {
                let gate = self.pick(&self.gates.clone());
                case.flags = format!("--feature-gates={gate}={}", self.random.bool());
            }
            _ => case.flags = self.related_flags(),
        }
        case
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.random.choice(choices).unwrap().clone()
    }

    /// One flag, and half of the time another whose name starts with the same word.
    fn related_flags(&mut self) -> String {
        let first = self.pick(&self.flags.clone());
        let topic = first.0.split('-').next().unwrap().to_owned();
        let related: Vec<_> = self
            .flags
            .iter()
            .filter(|it| it.0.starts_with(&topic) && **it != first)
            .cloned()
            .collect();
        let second = self.random.choice(related).filter(|_| self.random.bool());
        let word =
            |(name, kind): (String, String)| format!("--{name}={}", self.flag_value(&name, &kind));
        Vec::from_iter([first].into_iter().chain(second).map(word)).join(" ")
    }

    fn flag_value(&mut self, name: &str, kind: &str) -> String {
        match kind.split(';').next().unwrap() {
            "boolean" => self.pick(&["true", "false"]),
            "int32" | "int64" => self.pick(&NUMBERS),
            "uint32" | "uint64" => self.pick(&NUMBERS[1..]),
            "number" => self.pick(&DECIMALS),
            "duration" => self.pick(&DURATIONS),
            "quantity" => self.pick(&["0", "1Ki", "3Gi", "-1"]),
            "ip" => self.pick(&ADDRESSES),
            "urls" => self.pick(&URLS[..2]),
            _ => return self.text(name),
        }
        .into()
    }

    /// A value for a flag of type text, or for the field or setting that has a flag's name.
    fn text(&mut self, name: &str) -> String {
        let ends = |suffixes: &[&str]| suffixes.iter().any(|it| name.ends_with(it));
        let has = |parts: &[&str]| parts.iter().any(|it| name.contains(it));
        if ends(&["file", "config", "certificate", "authority", "-key", "manifest"])
            && name != "runtime-config"
        {
            return self.path(name);
        }
        let of_its_sort: &[&str] = match () {
            _ if ends(&["dir", "path"]) => {
                return self.pick(&["", "word", "/var/lib/other"]).into();
            }
            _ if has(&["cidr", "ip-range", "addresses"]) => &RANGES,
            _ if has(&["url", "server", "endpoint", "issuer", "uri", "master"]) => &URLS,
            _ if has(&["address", "-ip"]) => {
                &["127.0.0.1", "192.0.2.10:9090", "0.0.0.0:9090", "[::]:9090", ":9090"]
            }
            _ => &[],
        };
        let from_help = self.words_in_help(name);
        let text: String = match self.random.u8(0..10) {
            0..7 if !of_its_sort.is_empty() => self.pick(of_its_sort).into(),
            0..7 if !from_help.is_empty() => self.pick(&from_help),
            _ => return self.pick(&TEXTS).into(),
        };
        if self.random.u8(0..5) == 0 { self.slip(&text) } else { text }
    }

    /// A unit sees the whole host, so `check` cannot know that the kubelet lacks an absolute path.
    fn path(&mut self, name: &str) -> String {
        let fitting = match () {
            _ if name.contains("webhook-config") => Some(format!("{SITE}/webhook.conf")),
            _ if name.contains("token-auth") => Some(format!("{SITE}/users.csv")),
            _ if self.given.iter().any(|it| it == name) || name.contains("config") => None,
            _ if name.contains("key") => Some(format!("{PKI}/{}ca.key", self.own_folder())),
            _ if name.contains("cert") || name.contains("ca-file") => {
                Some(format!("{PKI}/{}ca.crt", self.own_folder()))
            }
            _ => None,
        };
        match (self.random.u8(0..5), fitting) {
            (0..3, Some(path)) => path,
            (3, _) if self.program != "kubelet" => "/srv/none".into(),
            (0 | 1 | 4, _) => "word".into(),
            _ => String::new(),
        }
    }

    fn own_folder(&self) -> &str {
        if self.program == "etcd" { "etcd/" } else { "" }
    }

    /// The words of a flag's help that may be values: those in quotes or lists, or in mixed case.
    fn words_in_help(&self, name: &str) -> Vec<String> {
        let Some((_, rest)) = self.help.split_once(&format!(" --{name} ")) else {
            return Vec::new();
        };
        let usage = rest
            .split("\n  ")
            .enumerate()
            .take_while(|(index, line)| *index == 0 || !line.trim_start().starts_with('-'));
        let usage = String::from_iter(usage.map(|it| it.1).flat_map(|line| [line, " "]));
        let usage = usage.split("(DEPRECATED").next().unwrap();
        let is_value = |word: &&str| {
            word.contains(['\'', '"', ',', '|', '='])
                || word.chars().skip(1).any(|it| it.is_ascii_uppercase())
        };
        let trimmed = usage.split_whitespace().filter(is_value).flat_map(|it| it.split('|'));
        let trimmed = trimmed.map(|it| it.trim_matches(|it: char| !it.is_ascii_alphanumeric()));
        trimmed
            .filter(|it| !it.is_empty() && !it.contains(['\'', '"', '$', '(', '\\']))
            .map(str::to_owned)
            .collect()
    }

    fn slip(&mut self, text: &str) -> String {
        self.pick(&[
            text.to_lowercase(),
            text.to_uppercase(),
            format!("{text}x"),
            format!("{text},{text}"),
            format!("-{text}"),
        ])
    }

    /// Changes a value of the sample, or sets one of the fields that its type has.
    fn edit(&mut self, document: &Value, case: &mut Case) {
        let kind = format!(
            "@{}/{}",
            document["apiVersion"].as_str().unwrap(),
            document["kind"].as_str().unwrap()
        );
        if let Some(name) = self.types.get(&kind).cloned().filter(|_| self.random.bool()) {
            let (pointer, value) = self.new_field(document, &name);
            case.edit.insert(pointer, value);
            return;
        }
        let mut all = vec!["/apiVersion".to_owned()];
        pointers(document, String::new(), &mut all);
        let pointer = self.pick(&all);
        let (old, (parent, step)) =
            (document.pointer(&pointer).unwrap(), pointer.rsplit_once('/').unwrap());
        let new = match (self.random.u8(0..10), old) {
            (0 | 1, _) => Value::Null,
            (2, _) => {
                let siblings = document.pointer(parent).unwrap().as_array();
                let copy = siblings.map_or(format!("{step}x"), |it| it.len().to_string());
                case.edit.insert(format!("{parent}/{copy}"), old.clone());
                if siblings.is_some() { old.clone() } else { Value::Null }
            }
            (3, _) => self.pick(&[json!("word"), json!(7), json!([]), json!({}), json!([old])]),
            (_, Value::String(text)) if step == "apiVersion" => {
                let version = self.pick(&["v1", "v1beta1", "v1alpha1", "v1beta3", "v2"]);
                json!(format!("{}/{version}", text.split('/').next().unwrap()))
            }
            (_, Value::String(text)) if text.starts_with('/') && text.contains('.') => {
                json!(self.pick(&["", "word"][..if self.program == "kubelet" { 1 } else { 2 }]))
            }
            (4..7, Value::String(text)) => json!(self.slip(text)),
            (_, Value::String(text))
                if text.ends_with(['s', 'm']) && text.starts_with(char::is_numeric) =>
            {
                json!(self.pick(&DURATIONS))
            }
            (_, Value::String(_)) => self.value(step, "string"),
            (_, Value::Number(_)) => self.value(step, "integer"),
            (_, Value::Bool(truth)) => json!(!truth),
            _ => Value::Null,
        };
        case.edit.insert(pointer, new);
    }

    /// Walks down from the type `name` through random fields, as far as a scalar.
    fn new_field(&mut self, document: &Value, name: &str) -> (String, Value) {
        let (mut pointer, mut kind, mut field) = (String::new(), name.to_owned(), String::new());
        loop {
            if let Some(item) = kind.strip_prefix("[]") {
                let length =
                    document.pointer(&pointer).and_then(Value::as_array).map_or(0, Vec::len);
                (pointer, kind) =
                    (format!("{pointer}/{}", self.random.usize(0..length.max(1))), item.into());
            } else if let Some(value) = kind.strip_prefix("{}") {
                let key = self.pick(&["cpu", "memory", "memory.available", "word"]);
                (pointer, kind) = (format!("{pointer}/{key}"), value.into());
            } else if let Some(fields) = self.types.get(&kind) {
                let all = fields.split(' ').filter_map(|it| it.split_once(':'));
                let all = all.filter(|it| !matches!(it.0, "apiVersion" | "kind" | "metadata"));
                let all: Vec<_> =
                    all.map(|(name, kind)| (name.to_owned(), kind.to_owned())).collect();
                let Some(chosen) = self.random.choice(all) else { return (pointer, json!({})) };
                (field, kind) = chosen;
                pointer = format!("{pointer}/{field}");
            } else {
                return (pointer, self.value(&field, &kind));
            }
        }
    }

    fn value(&mut self, field: &str, kind: &str) -> Value {
        let mut name = String::new();
        for (letter, before) in field.chars().zip(" ".chars().chain(field.chars())) {
            name.extend((letter.is_uppercase() && before.is_lowercase()).then_some('-'));
            name.push(letter.to_ascii_lowercase());
        }
        match kind.split(';').next().unwrap() {
            _ if kind.contains("duration") => json!(self.pick(&DURATIONS)),
            "boolean" => json!(self.random.bool()),
            "integer" | "int-or-string" | "quantity" => self.pick(&NUMBERS).parse().unwrap(),
            "number" => self.pick(&DECIMALS).parse().unwrap(),
            // The kubelet would look for it beside its configuration, on the host.
            _ => match self.text(&name) {
                path if self.program == "kubelet" && name.ends_with("file") && path == "word" => {
                    json!("")
                }
                text => json!(text),
            },
        }
    }
}
