//! Fetches a chart and renders it with the user's `helm`. Helm never contacts a cluster for this.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use super::source::{AddonSource, is_local};
use super::workspace::Workspace;
use super::{objects, program};
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::kube::Schema;
use crate::model::Node;
use crate::secret::Mask;
use crate::sys::fs::{self, IoContext};
use crate::sys::scratch::Scratch;

/// A chart on this machine. A remote chart is pulled once, so that every render sees the same one.
pub struct Chart {
    pub version: Option<String>,
    pub summary: Option<String>,
    pub digest: String,
    path: PathBuf,
    /// A private folder for the pulled chart, and for values files with their secrets.
    scratch: Scratch,
}

/// What Helm is told about the release and its cluster.
pub struct HelmRelease<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub kubernetes: &'a str,
    pub apis: BTreeSet<String>,
    pub schema: &'a Schema,
}

impl Chart {
    /// `typed` is the location as the command line gave it, if it did.
    pub fn open(
        location: &str,
        typed: Option<&str>,
        source: &AddonSource,
        workspace: &Workspace,
    ) -> Result<Self> {
        let scratch = Scratch::new(&std::env::temp_dir(), 0o700)?;
        let path = match is_local(location) && source.repo.is_none() {
            true => workspace.locate(location, "--helm")?,
            false => pull(location, source, scratch.path())?,
        };
        let mut show = Command::new("helm");
        let hint = "name a chart: a folder with a Chart.yaml, or a .tgz file";
        let shown =
            program::output(show.args(["show", "chart"]).arg(&path), &Mask::default(), hint)?;
        let about = objects::documents("Chart.yaml", &shown, &Schema::default())?;
        let field = |name| about.first()?.get(name)?.scalar_text();
        let (version, summary) = (field("version"), field("description"));
        // Helm ignores `--version` for a path or the URL of an archive.
        let is_fixed =
            source.repo.is_none() && (is_local(location) || location.starts_with("http"));
        if let (true, Some(wanted), Some(actual)) = (is_fixed, &source.version, &version)
            && wanted.trim_start_matches('v') != actual.trim_start_matches('v')
        {
            let location = workspace.shown(location, typed);
            let message =
                format!("{location} is version {actual} of its chart, and not {}", quoted(wanted));
            return Diagnostic::error(message)
                .hint("name the chart of that version with `--helm`")
                .into();
        }
        Ok(Self { version, summary, digest: digest(&path)?, path, scratch })
    }

    /// Renders the chart with the texts of its values files. `mask` hides their secrets in errors.
    pub fn render(
        &self,
        release: &HelmRelease,
        values: &[String],
        mask: &Mask,
    ) -> Result<Vec<Node>> {
        let mut helm = Command::new("helm");
        helm.args(["template", release.name]).arg(&self.path).arg("--include-crds");
        helm.args(["--namespace", release.namespace, "--kube-version", release.kubernetes]);
        let apis = Vec::from_iter(release.apis.iter().map(String::as_str));
        helm.args(apis.chunks(100).map(|some| format!("--api-versions={}", some.join(","))));
        for (index, text) in values.iter().enumerate() {
            let path = self.scratch.path().join(format!("values-{}.yaml", index + 1));
            std::fs::write(&path, text).cannot("write", &path)?;
            helm.arg("--values").arg(path);
        }
        let hint = "fix the chart or its values; if it needs an API that a CRD adds, pass `--api-versions`";
        let explain = |failure: Diagnostic| match failure
            .notes
            .iter()
            .any(|it| it.contains("missing in charts/"))
        {
            true => failure
                .hint("fetch the chart's dependencies with `helm dependency build` in its folder"),
            false => failure,
        };
        let output = program::output(&mut helm, mask, hint).map_err(|it| it.map(explain))?;
        objects::read("Helm's output", &output, release.schema)
    }
}

/// The APIs that a cluster serves by default, as `GROUP/VERSION` and `GROUP/VERSION/KIND`. Alpha and
/// beta versions are off by default.
pub fn built_in_apis(schema: &Schema) -> impl Iterator<Item = String> {
    let is_stable = |api: &str| {
        let version = api.rsplit('/').next().unwrap_or(api);
        !version.contains("alpha") && !version.contains("beta")
    };
    let served = schema.kinds().filter(move |(api, _)| is_stable(api) && !api.contains(".config."));
    served.flat_map(|(api, kind)| [api.to_owned(), format!("{api}/{kind}")])
}

fn pull(chart: &str, source: &AddonSource, folder: &Path) -> Result<PathBuf> {
    let mut helm = Command::new("helm");
    helm.args(["pull", "--destination"]).arg(folder);
    helm.args(source.repo.iter().map(|repo| format!("--repo={repo}")));
    helm.args(source.version.iter().map(|version| format!("--version={version}")));
    helm.args(source.plain_http.then_some("--plain-http")).args(["--", chart]);
    let hint =
        "check the chart's name, repository and version; a local chart must exist at its path";
    program::output(&mut helm, &Mask::default(), hint)?;
    let pulled = folder.read_dir().cannot("read", folder)?.flatten().next();
    let missing = || Diagnostic::error(format!("`helm pull` left no file for {chart}")).hint(hint);
    Ok(pulled.ok_or_else(missing)?.path())
}

/// The digest of an archive, or of the names and contents of a folder's files.
fn digest(chart: &Path) -> Result<String> {
    if !chart.is_dir() {
        return Ok(format!("sha256:{}", fs::sha256(&fs::read(chart)?)));
    }
    let walk = walkdir::WalkDir::new(chart).follow_links(true).sort_by_file_name().into_iter();
    let visible = walk
        .filter_entry(|it| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b"."));
    let mut hash = Sha256::new();
    for file in visible.flatten().filter(|it| it.file_type().is_file()) {
        let name = file.path().strip_prefix(chart).unwrap_or(file.path()).display();
        hash.update(format!("{}  {name}\n", fs::sha256(&fs::read(file.path())?)));
    }
    Ok(format!("sha256:{}", fs::hex(&hash.finalize())))
}
