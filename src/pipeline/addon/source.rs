//! The `source` of an `addon.yaml`: what `addon add` was given, and what that resolved to.

use std::path::{Path, PathBuf};

use super::description::{line, list};
use super::workspace::Workspace;
use crate::diagnostic::{Diagnostic, Result};
use crate::format::yaml::Field;
use crate::secret;
use crate::sys::fs;

/// The folder of an addon for the files that `addon update` needs. Catalogs and bundles ignore it.
pub const KEPT: &str = ".source/";
pub const SOURCE_FIELDS: [&str; 10] = [
    "helm",
    "kustomize",
    "file",
    "repo",
    "version",
    "plain_http",
    "values",
    "public_values",
    "api_versions",
    "resolved",
];

/// A local path is recorded with a leading `/`, `./` or `../`. Any other text is remote.
#[derive(Clone, Default)]
pub struct AddonSource {
    pub helm: Option<String>,
    pub kustomize: Option<String>,
    pub files: Vec<String>,
    pub repo: Option<String>,
    /// The version or range that was asked for. Without one, the newest version is used.
    pub version: Option<String>,
    pub plain_http: bool,
    /// The copies of the values files, relative to the addon's folder.
    pub values: Vec<String>,
    /// The paths of values that look secret and are not.
    pub public_values: Vec<String>,
    pub api_versions: Vec<String>,
    pub resolved: ResolvedSource,
}

#[derive(Clone, Default)]
pub struct ResolvedSource {
    pub version: Option<String>,
    pub digest: Option<String>,
    pub kubernetes: Option<String>,
}

/// The flags that describe a source. For an update, each one overrides what is recorded.
#[derive(Default, PartialEq)]
pub struct SourceChange {
    pub helm: Option<String>,
    pub kustomize: Option<String>,
    pub files: Vec<String>,
    pub repo: Option<String>,
    pub version: Option<String>,
    pub plain_http: bool,
    pub values: Vec<PathBuf>,
    pub public_values: Vec<String>,
    pub api_versions: Vec<String>,
    pub namespace: Option<String>,
    pub not_secrets: Vec<String>,
}

pub fn is_local(location: &str) -> bool {
    location.starts_with(['/', '.'])
}

impl AddonSource {
    pub fn read(field: Field) -> Result<Self> {
        let fields = field.fields(&SOURCE_FIELDS)?;
        let texts = |name| fields.get(name).map_or(Ok(Vec::new()), |it| it.texts());
        if SOURCE_FIELDS[..3].iter().filter(|name| fields.get(name).is_some()).count() != 1 {
            return field.expected("exactly one of `helm`, `kustomize` and `file`");
        }
        for file in fields.items("values") {
            if !file.text()?.starts_with(KEPT) || !fs::is_plain_relative(file.text()?) {
                return file.expected(&format!("the name of a file in {KEPT}"));
            }
        }
        let mut resolved = ResolvedSource::default();
        if let Some(field) = fields.get("resolved") {
            let fields = field.fields(&["version", "digest", "kubernetes"])?;
            resolved.version = fields.text("version")?;
            resolved.digest = fields.text("digest")?;
            resolved.kubernetes = fields.text("kubernetes")?;
        }
        Ok(Self {
            helm: fields.text("helm")?,
            kustomize: fields.text("kustomize")?,
            files: texts("file")?,
            repo: fields.text("repo")?,
            version: fields.text("version")?,
            plain_http: fields.get("plain_http").map_or(Ok(false), |it| it.boolean())?,
            values: texts("values")?,
            public_values: texts("public_values")?,
            api_versions: texts("api_versions")?,
            resolved,
        })
    }

    /// The lines of the `source` entry.
    pub fn lines(&self) -> Vec<String> {
        let text = |key, value: &Option<String>| value.as_ref().map(|value| line(key, value));
        let ResolvedSource { version, digest, kubernetes } = &self.resolved;
        let lines = [
            text("  helm", &self.helm),
            text("  kustomize", &self.kustomize),
            match &self.files[..] {
                [file] => Some(line("  file", file)),
                files => list("  file", files),
            },
            text("  repo", &self.repo),
            text("  version", &self.version),
            self.plain_http.then(|| "  plain_http: true".into()),
            list("  values", &self.values),
            list("  public_values", &self.public_values),
            list("  api_versions", &self.api_versions),
            Some("  resolved:".into()),
            text("    version", version),
            text("    digest", digest),
            text("    kubernetes", kubernetes),
        ];
        std::iter::once("source:".into()).chain(lines.into_iter().flatten()).collect()
    }

    /// Applies the command's flags, except for the values files.
    pub fn changed(mut self, change: &SourceChange, workspace: &Workspace) -> Result<Self> {
        let remote = change.helm.iter().chain(&change.kustomize).chain(&change.files);
        remote.chain(&change.repo).try_for_each(|it| refuse_login(it))?;
        let location = |given: &String| match given.contains("://") {
            true => Ok(given.clone()),
            false => workspace.recorded_path(Path::new(given)),
        };
        let chart = |given: &String| {
            // `REPOSITORY/CHART` names a repository that the user has added to Helm.
            let has_alias = given.matches('/').count() == 1
                && !(is_local(given) || given.ends_with(".tgz") || Path::new(given).exists());
            if has_alias || change.repo.is_some() { Ok(given.clone()) } else { location(given) }
        };
        if change.helm.is_some() || change.kustomize.is_some() || !change.files.is_empty() {
            let kept = if change.helm.is_some() { self.clone() } else { Self::default() };
            self = Self {
                helm: change.helm.as_ref().map(chart).transpose()?,
                kustomize: change.kustomize.as_ref().map(location).transpose()?,
                files: change.files.iter().map(location).collect::<Result<_>>()?,
                repo: None,
                version: None,
                plain_http: false,
                resolved: self.resolved,
                ..kept
            };
        }
        self.repo = change.repo.clone().or(self.repo);
        self.version = change.version.clone().or(self.version);
        self.plain_http |= change.plain_http;
        add_new(&mut self.public_values, &change.public_values);
        add_new(&mut self.api_versions, &change.api_versions);
        let for_charts = [
            ("--repo", change.repo.is_some()),
            ("--version", change.version.is_some()),
            ("--plain-http", change.plain_http),
            ("--values", !change.values.is_empty()),
            ("--public-value", !change.public_values.is_empty()),
            ("--api-versions", !change.api_versions.is_empty()),
        ];
        match for_charts.iter().find(|(_, is_given)| *is_given && self.helm.is_none()) {
            Some((flag, _)) => Diagnostic::error(format!("{flag} is only for a Helm chart"))
                .hint("leave it out; to move to another release, name it with `--file` or `--kustomize`")
                .into(),
            None => Ok(self),
        }
    }
}

pub fn add_new(all: &mut Vec<String>, more: &[String]) {
    more.iter().for_each(|it| all.extend((!all.contains(it)).then(|| it.clone())));
}

/// Refuses a URL with credentials, because it would be recorded in the catalog.
fn refuse_login(location: &str) -> Result<()> {
    let Some((scheme, rest)) = location.split_once("://") else { return Ok(()) };
    let has_user = scheme != "ssh" && rest.split('/').next().is_some_and(|it| it.contains('@'));
    let query = rest.split_once('?').map_or("", |(_, query)| query);
    let is_secret = |name: &str| {
        let lower = name.to_ascii_lowercase();
        secret::is_secret_name(name) || lower == "sig" || lower.ends_with("signature")
    };
    let mut names = query.split('&').filter_map(|it| Some(it.split_once('=')?.0));
    if has_user || secret::has_address_with_password(location) || names.any(is_secret) {
        return Diagnostic::error("the URL holds a login, which would be written to addon.yaml")
            .hint("log in with `helm repo add` or `helm registry login`, or download the file and name your copy")
            .into();
    }
    Ok(())
}
