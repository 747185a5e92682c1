//! Defines the catalog's layout by mapping a file's path to its slot, such as "patch of etcd on
//! flatcar". The catalog indexes all files by slot.

use std::fmt;

use super::release_data;
use super::rules::RULE_FOLDERS;
use crate::kube::Version;
use crate::sys::bytes;
use crate::template::Syntax;

/// The role that a file has in the catalog, determined by its path. Files of different layers in
/// the same slot either override each other or are merged.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    /// The distro that the file belongs to. `None` for files that all distros share.
    pub distro: Option<String>,
    pub part: Part,
}

/// The kind of a catalog file: its slot without the distro.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Template(TemplateId),
    Patch(TemplateId),
    Partial {
        addon: Option<String>,
        name: String,
    },
    Addon(String),
    Distro,
    Settings,
    Credentials,
    Invariants,
    FlagRules,
    RetiredKeys,
    /// A data file that applies to all releases, identified by its file name.
    ReleaseData(&'static str),
    Release(Version),
    Schema(Version),
    /// A `programs.txt` table. The string names a separately versioned program, such as etcd, or is
    /// empty for Kubernetes.
    Programs(String, Version),
    ProgramNotes,
    /// A file in `changes/`. The string names the program, as in `Programs`.
    Changes(String),
    History,
    /// A `configs.txt` table.
    ConfigSchema(Version),
    /// A file under `rules/`, identified by its folder and its name.
    Rules(&'static str, String),
}

/// Identifies a template, regardless of its syntax and of the layer that supplies it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TemplateId {
    pub group: Group,
    /// The path within the group, without extensions such as `.yaml` and `.tera`.
    pub stem: String,
}

/// What a template renders: a static pod, another node file, or an addon's manifest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Pod,
    File,
    Addon(String),
    /// A template given with `-f`, outside any catalog.
    Loose,
}

impl Group {
    pub fn addon(&self) -> Option<&str> {
        match self {
            Self::Addon(name) => Some(name),
            _ => None,
        }
    }
}

impl fmt::Display for TemplateId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.group {
            Group::Pod => write!(formatter, "manifests/{}", self.stem),
            Group::File => write!(formatter, "manifests/files/{}", self.stem),
            Group::Addon(addon) => write!(formatter, "addons/{addon}/{}", self.stem),
            Group::Loose => formatter.write_str(&self.stem),
        }
    }
}

impl Part {
    pub fn addon(&self) -> Option<&str> {
        match self {
            Self::Template(id) | Self::Patch(id) => id.group.addon(),
            Self::Partial { addon, .. } => addon.as_deref(),
            Self::Addon(name) => Some(name),
            _ => None,
        }
    }
}

impl Slot {
    /// Returns the slot for a path, or `None` if the path does not fit the catalog layout.
    pub fn of(path: &str) -> Option<Self> {
        let parts: Vec<&str> = bytes::split(path, b'/').collect();
        let (distro, part) = match parts[..] {
            _ if is_editor_leftover(path) => return None,
            ["distros", distro, "distro.yaml"] => (Some(distro), Part::Distro),
            ["distros", distro, ref rest @ ..] => (Some(distro), overridable(rest)?),
            ["addons", addon, "addon.yaml"] => (None, Part::Addon(addon.to_owned())),
            ["manifests", "settings", file] => (None, strip_yaml(file).map(|_| Part::Settings)?),
            ["manifests", "pki", file] => (None, strip_yaml(file).map(|_| Part::Credentials)?),
            ["manifests", "invariants", file] => {
                (None, strip_yaml(file).map(|_| Part::Invariants)?)
            }
            ["manifests", "releases", "flags.yaml"] => (None, Part::FlagRules),
            ["manifests", "releases", "retired-keys.yaml"] => (None, Part::RetiredKeys),
            ["manifests", "releases", file]
                if let Some((name, _)) = release_data::ALL.iter().find(|it| it.0 == file) =>
            {
                (None, Part::ReleaseData(name))
            }
            ["manifests", "releases", "programs.yaml"] => (None, Part::ProgramNotes),
            ["manifests", "releases", "changes", "kubernetes.yaml"] => {
                (None, Part::Changes(String::new()))
            }
            ["manifests", "releases", "changes", file] => {
                (None, Part::Changes(strip_yaml(file)?.to_owned()))
            }
            ["manifests", "releases", "history.txt"] => (None, Part::History),
            ["manifests", "releases", "rules", folder, file] => {
                let folder = RULE_FOLDERS.into_iter().find(|it| *it == folder)?;
                (None, Part::Rules(folder, strip_yaml(file)?.to_owned()))
            }
            ["manifests", "releases", folder, "programs.txt"] => {
                let (owner, version) = folder.rsplit_once('-').unwrap_or(("", folder));
                (None, Part::Programs(owner.to_owned(), Version::parse_minor(version)?))
            }
            ["manifests", "releases", minor, file] => match (Version::parse_minor(minor)?, file) {
                (version, "release.yaml") => (None, Part::Release(version.without_patch())),
                (version, "schema.txt") => (None, Part::Schema(version.without_patch())),
                (version, "configs.txt") => (None, Part::ConfigSchema(version.without_patch())),
                _ => return None,
            },
            _ => (None, overridable(&parts)?),
        };
        Some(Self { distro: distro.map(str::to_owned), part })
    }
}

/// Parses the path of a template, a patch or a partial. These are the files that a distro can
/// override.
fn overridable(parts: &[&str]) -> Option<Part> {
    let partial = |addon: Option<&str>, rest: &[&str]| {
        Some(Part::Partial { addon: addon.map(str::to_owned), name: rest.join("/") })
    };
    let (group, rest) = match parts {
        ["manifests", "partials", rest @ ..] => return partial(None, rest),
        ["addons", addon, "partials", rest @ ..] => return partial(Some(addon), rest),
        ["addons", _, "addon.yaml"] | ["addons", .., "kustomization.yaml"] => return None,
        ["manifests", "files", rest @ ..] => (Group::File, rest),
        ["manifests", _] => (Group::Pod, &parts[1..]),
        ["addons", addon, rest @ ..] => (Group::Addon((*addon).to_owned()), rest),
        _ => return None,
    };
    let path = rest.join("/");
    let (name, _) = split_syntax(&path);
    let manifest = strip_yaml(name).or_else(|| name.strip_suffix(".json"));
    let id = |stem: &str| TemplateId { group: group.clone(), stem: stem.to_owned() };
    match (manifest.and_then(|stem| stem.strip_suffix(".patch")), &group) {
        _ if name.is_empty() => None,
        (Some(stem), _) => Some(Part::Patch(id(stem))),
        (None, Group::File) => Some(Part::Template(id(strip_yaml(name).unwrap_or(name)))),
        (None, _) => Some(Part::Template(id(manifest_stem(name)?))),
    }
}

/// Strips a `.tera` or `.envsubst` suffix. Returns the rendered file's name and the template's
/// syntax.
pub fn split_syntax(path: &str) -> (&str, Syntax) {
    let with = |suffix, syntax| path.strip_suffix(suffix).map(|name| (name, syntax));
    with(".tera", Syntax::Tera)
        .or(with(".envsubst", Syntax::Envsubst))
        .unwrap_or((path, Syntax::Plain))
}

pub fn strip_yaml(name: &str) -> Option<&str> {
    name.strip_suffix(".yaml").or_else(|| name.strip_suffix(".yml"))
}

pub fn manifest_stem(name: &str) -> Option<&str> {
    [".yaml", ".yml", ".json", ".manifest"].iter().find_map(|suffix| name.strip_suffix(suffix))
}

pub fn is_editor_leftover(path: &str) -> bool {
    ["~", ".bak", ".orig", ".rej", ".swp"].iter().any(|suffix| path.ends_with(suffix))
}
