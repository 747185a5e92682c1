//! Keeps a chart's values files in the catalog, without their secrets. Each secret value becomes a
//! setting, and the kept file names that setting in its place.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ring::rand::{SecureRandom, SystemRandom};

use super::setting::{SecretSetting, setting_name};
use super::source::{AddonSource, KEPT};
use super::workspace::Workspace;
use super::{leaves, objects};
use crate::diagnostic::{Diagnostic, Result, Source, quoted};
use crate::format::env::is_key;
use crate::format::yaml::emit;
use crate::kube::{Schema, object};
use crate::model::{Node, Value};
use crate::secret;
use crate::settings::decode_base64;
use crate::sys::fs;

/// What a kept file has in place of a secret. The setting's name follows.
const REFERENCE: &str = "kubekiln-setting:";

/// Looks up the value that the user has for a setting.
pub type KnownValue<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct ChartValues<'a> {
    addon: &'a str,
    public: Vec<String>,
    known: KnownValue<'a>,
    files: Vec<ValuesFile>,
    pub settings: BTreeMap<String, SecretSetting>,
    /// Whether a secret was taken out of a file in this run.
    pub has_new_secrets: bool,
}

struct ValuesFile {
    /// The text as given. `None` if it holds a secret.
    text: Option<String>,
    documents: Vec<Node>,
}

impl<'a> ChartValues<'a> {
    /// Reads the `given` files, or else the kept ones. Sets the names of the copies in `source`.
    pub fn read(
        addon: &'a str,
        given: &[PathBuf],
        source: &mut AddonSource,
        workspace: &Workspace,
        known: KnownValue<'a>,
    ) -> Result<Self> {
        let mut paths = given.to_vec();
        if given.is_empty() {
            paths.extend(source.values.iter().map(|name| workspace.addon_folder(addon).join(name)));
        } else {
            let others = (2..=given.len()).map(|number| format!("{KEPT}values-{number}.yaml"));
            source.values = [format!("{KEPT}values.yaml")].into_iter().chain(others).collect();
        }
        let mut files = Vec::new();
        for path in paths {
            let (name, bytes) = (path.display().to_string(), fs::read(&path)?);
            let documents = objects::documents(&name, &bytes, &Schema::default())?;
            // Drop the comments if one of them holds a password.
            let mut text = Some(Source::decode(&name, &bytes)?.text().to_owned());
            text.take_if(|text| {
                let mut comments = text.lines().filter_map(|line| Some(line.split_once('#')?.1));
                !given.is_empty() && comments.any(secret::is_secret_value)
            });
            files.push(ValuesFile { text, documents });
        }
        let (public, settings) = (source.public_values.clone(), BTreeMap::new());
        let mut values = Self { addon, public, known, files, settings, has_new_secrets: false };
        values.take(|key, text| {
            let is_password = secret::is_password_name(key) && secret::is_literal(text);
            is_password
                || (secret::is_secret_name(key) && looks_random(text))
                || secret::secret_in(text).is_some()
                || secret::has_address_with_password(text)
        })?;
        Ok(values)
    }

    /// Takes out the values that the chart puts into a Secret, and shows nowhere else.
    pub fn take_secrets_of(&mut self, rendered: &[Node], not_secrets: &[String]) -> Result<()> {
        let (mut hidden, mut shown) = (Vec::new(), String::new());
        for node in rendered {
            let is_secret = object::kind(node) == "Secret"
                && !not_secrets.iter().any(|entry| objects::is_named(entry, node));
            leaves::each_scalar(&mut node.clone(), &mut Vec::new(), &mut |path, leaf| {
                let text = leaf.scalar_text().unwrap_or_default();
                if is_secret
                    && path.first().is_some_and(|it| object::SECRET_FIELDS.contains(&&**it))
                {
                    hidden.extend(decode_base64(&text).and_then(|it| String::from_utf8(it).ok()));
                    hidden.push(text);
                } else {
                    shown.extend([&text, "\n"]);
                }
            });
        }
        self.take(|key, text| {
            let has_secret_name = secret::is_secret_name(key);
            // A short text may be part of a Secret's longer text by chance.
            let is_distinct = text.len() >= if has_secret_name { 6 } else { 16 };
            let is_in = |data: &String| {
                data.trim() == text.trim() || (is_distinct && data.contains(text.trim()))
            };
            let is_shown = if has_secret_name {
                shown.lines().any(|it| it == text)
            } else {
                shown.contains(text)
            };
            let is_number = text.parse::<f64>().is_ok();
            hidden.iter().any(is_in) && !is_shown && (has_secret_name || !is_number)
        })
    }

    /// Replaces each value for which `is_secret(key, text)` holds with a reference to a setting.
    fn take(&mut self, is_secret: impl Fn(&str, &str) -> bool) -> Result<()> {
        let mut conflict = None;
        for ValuesFile { text: original, documents } in &mut self.files {
            let mut visit = |path: &[String], variable: Option<&str>, leaf: &mut Node| {
                let Some(text) = leaf.scalar_text().filter(|it| !it.trim().is_empty()) else {
                    return;
                };
                let (dotted, key) = (path.join("."), path.last().map_or("", String::as_str));
                let meaning = format!("The chart's value `{dotted}`.");
                if let Some(name) = text.strip_prefix(REFERENCE).filter(|it| is_key(it)) {
                    let setting = || SecretSetting::given(name, meaning, (self.known)(name));
                    self.settings.entry(name.into()).or_insert_with(setting);
                } else if !self.public.contains(&dotted)
                    && is_secret(variable.unwrap_or(key), &text)
                {
                    let words = path.iter().map(String::as_str).chain(variable);
                    let name = setting_name(self.addon, words, |it| self.settings.contains_key(it));
                    if (self.known)(&name).is_some_and(|known| known != text) {
                        conflict = Some((dotted, name.clone()));
                    }
                    leaf.value = Value::String(format!("{REFERENCE}{name}"));
                    self.settings
                        .insert(name.clone(), SecretSetting::given(&name, meaning, Some(text)));
                    (*original, self.has_new_secrets) = (None, true);
                }
            };
            for document in documents {
                let whole = document.clone();
                leaves::each_scalar(document, &mut Vec::new(), &mut |path, leaf| {
                    // An environment variable is written as `name: X`, then `value: Y`.
                    let parent = path.split_last().filter(|(key, _)| *key == "value");
                    let variable = parent
                        .and_then(|(_, parent)| leaves::at(&whole, parent)?.text_at(&["name"]));
                    visit(path, variable, leaf);
                });
            }
        }
        let Some((path, name)) = conflict else { return Ok(()) };
        Diagnostic::error(format!(
            "the value {} differs from the setting {name}, which holds it",
            quoted(&path)
        ))
        .hint(format!("change {name} in your kube-env too, or remove it there"))
        .into()
    }

    /// The settings whose real value is not known in this run.
    pub fn unknown(&self) -> Vec<&str> {
        self.settings.values().filter(|it| it.value.is_none()).map(|it| it.name.as_str()).collect()
    }

    /// A new random text for each setting. It is also valid base64, which some charts require.
    pub fn stand_ins(&self) -> Result<BTreeMap<String, String>> {
        let stand_in = |name: &String| {
            let mut bytes = [0; 15];
            SystemRandom::new().fill(&mut bytes).map_err(|_| {
                Diagnostic::error("this machine gives no random numbers").hint("check /dev/urandom")
            })?;
            Ok((name.clone(), format!("zz{}", fs::hex(&bytes))))
        };
        self.settings.keys().map(stand_in).collect()
    }

    pub fn real_or_stand_ins(&self) -> Result<BTreeMap<String, String>> {
        let mut all = self.stand_ins()?;
        all.extend(
            self.settings.values().filter_map(|it| Some((it.name.clone(), it.value.clone()?))),
        );
        Ok(all)
    }

    /// Explains a failure that the stand-ins may have caused.
    pub fn blame_stand_ins(&self, failure: Diagnostic) -> Diagnostic {
        if self.settings.is_empty() {
            return failure;
        }
        let note = |it: &SecretSetting| {
            format!("{} It was taken as a secret, and replaced with random text.", it.meaning)
        };
        let hint = "if a value is not secret, pass its path with `--public-value`; otherwise let the chart use an existing Secret";
        failure.notes(self.settings.values().map(note)).hint(hint)
    }

    /// The text of each file, with `secrets` in place of the references that it names.
    pub fn texts(&self, secrets: &BTreeMap<String, String>) -> Vec<String> {
        let text = |file: &ValuesFile| {
            let mut documents = file.documents.clone();
            for document in &mut documents {
                document.walk_mut(&mut |node| {
                    let name = node.as_str().and_then(|it| it.strip_prefix(REFERENCE));
                    if let Some(secret) = name.and_then(|name| secrets.get(name)) {
                        node.value = Value::String(secret.clone());
                    }
                });
            }
            let unchanged = file.text.clone().filter(|_| documents == file.documents);
            unchanged.unwrap_or_else(|| emit(&documents))
        };
        self.files.iter().map(text).collect()
    }
}

/// Tells a key from the name of a Secret, which a value called `secret` may also be.
fn looks_random(text: &str) -> bool {
    let has = |word: &str, test: fn(char) -> bool| word.contains(test);
    let mut words = text.split(|it: char| !it.is_ascii_alphanumeric());
    words.any(|it| it.len() >= 16 && has(it, char::is_numeric) && has(it, char::is_alphabetic))
}
