//! Loads loose files: templates and patches that are given with `-f`, outside any catalog. They
//! resolve to the same [`ResolvedTemplate`] as catalog files, so the renderer handles both alike.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::folder::walk;
use super::slot::{is_editor_leftover, manifest_stem, split_syntax};
use super::strays::is_documentation;
use super::{CatalogFile, FileFormat, Group, ResolvedTemplate, TemplateId};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Source, did_you_mean};
use crate::format::yaml;
use crate::kube::mounts;
use crate::sys::fs::{self, IoContext};
use crate::template::{Syntax, TextFormat};

const PARTIALS: &str = "partials/";

#[derive(Default)]
pub struct Loose {
    /// The templates in command-line order. A folder's files are sorted by name.
    templates: Vec<(TemplateId, CatalogFile)>,
    /// The patches, keyed by the stem of the template that they apply to.
    patches: BTreeMap<String, Vec<CatalogFile>>,
    partials: Vec<CatalogFile>,
    as_kubelet: bool,
    /// Whether the user has said that all of the files are static pods.
    pub are_static_pods: bool,
    /// The files that were read.
    pub paths: Vec<PathBuf>,
    pub warnings: Diagnostics,
}

impl Loose {
    /// Loads the files and folders in `paths`. `syntax` applies to files whose name does not
    /// indicate a syntax. Paths in `skipped` are ignored when a folder is walked.
    ///
    /// With `as_kubelet`, folders are read as the kubelet reads them: a top-level file that
    /// contains a Pod is loaded whatever its name.
    pub fn load(
        paths: &[PathBuf],
        syntax: Syntax,
        skipped: &[&Path],
        as_kubelet: bool,
    ) -> Result<Self> {
        let skipped: Vec<_> = skipped.iter().filter_map(|path| fs::identity(path)).collect();
        let mut loose = Self { as_kubelet, ..Self::default() };
        for path in paths {
            if path == "-" {
                let bytes = fs::read_all(std::io::stdin(), Path::new("standard input"))?;
                loose.add(CatalogFile::loose("", "stdin.yaml".into(), bytes, syntax));
            } else if path.metadata().cannot("read", path)?.is_dir() {
                loose.add_folder(path, syntax, &skipped)?;
            } else {
                let folder = path.parent().unwrap_or(path);
                let file = loose.read(folder, path, syntax)?;
                loose.add(file);
            }
        }
        let stems: Vec<_> = loose.templates.iter().map(|(id, _)| id.stem.as_str()).collect();
        for (stem, patches) in loose.patches.iter().filter(|(stem, _)| !stems.contains(&&stem[..]))
        {
            let hint = did_you_mean(stem, stems.iter().copied())
                .unwrap_or_else(|| "pass both files, or the folder that contains them".into());
            let stray = format!("{} patches a file that was not given", patches[0].name());
            loose.warnings.push(Diagnostic::warning(stray).hint(hint));
        }
        Ok(loose)
    }

    fn add_folder(&mut self, folder: &Path, syntax: Syntax, skipped: &[(u64, u64)]) -> Result<()> {
        let is_skipped = |path: &Path| fs::identity(path).is_some_and(|it| skipped.contains(&it));
        let known = self.paths.len();
        for path in walk(folder, is_skipped)? {
            let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy();
            let (rendered_name, named_syntax) = split_syntax(&name);
            let is_named = named_syntax != Syntax::Plain || manifest_stem(rendered_name).is_some();
            if self.as_kubelet && !is_named && !name.contains('/') && holds_pod(&path) {
                let file = self.read(folder, &path, syntax)?;
                self.add(file);
            } else if is_editor_leftover(&name) || (!is_named && is_documentation(&name)) {
                continue;
            } else if name.starts_with(PARTIALS) {
                let partial = self.read(folder, &path, syntax)?;
                self.partials.push(partial);
            } else if is_named {
                let file = self.read(folder, &path, syntax)?;
                self.add(file);
            } else {
                let stray = format!(
                    "{} does not have a manifest's extension, and is ignored",
                    path.display()
                );
                let hint = "to render it, pass it directly with `--file`";
                self.warnings.push(Diagnostic::warning(stray).hint(hint));
            }
        }
        if self.paths.len() == known {
            return Diagnostic::error(format!("{} holds no manifest", folder.display()))
                .hint("file names must end in .yaml, .yml, .json, .manifest, .tera or .envsubst")
                .into();
        }
        Ok(())
    }

    fn read(&mut self, folder: &Path, path: &Path, syntax: Syntax) -> Result<CatalogFile> {
        self.paths.push(path.to_owned());
        let prefix = folder.join("").display().to_string();
        Ok(CatalogFile::loose(&prefix, fs::relative_name(folder, path)?, fs::read(path)?, syntax))
    }

    fn add(&mut self, file: CatalogFile) {
        let full_name = file.name();
        let name = split_syntax(&full_name).0;
        let stem = manifest_stem(name).unwrap_or(name);
        match stem.strip_suffix(".patch") {
            Some(target) => self.patches.entry(target.to_owned()).or_default().push(file),
            None => {
                self.templates.push((TemplateId { group: Group::Loose, stem: stem.into() }, file))
            }
        }
    }

    /// An ordinary Pod looks just like a static pod, so only the user or the folder can tell.
    pub fn is_static_pod(&self, id: &TemplateId) -> bool {
        let folder = std::path::absolute(&id.stem).ok().map(|it| mounts::clean(it.join("..")));
        self.are_static_pods || folder.is_some_and(|it| it.ends_with("kubernetes/manifests"))
    }

    pub fn resolved(&self) -> impl Iterator<Item = Result<ResolvedTemplate<'_>>> {
        self.templates.iter().map(|(id, file)| {
            let patches = self.patches.get(&id.stem).into_iter().flatten();
            let mut resolved = ResolvedTemplate {
                id,
                file,
                replaced_by: None,
                patches: patches.map(|patch| (None, patch)).collect(),
                partials: &self.partials,
                header: file.header()?.clone(),
                skipped: None,
            };
            // Values are not escaped in plain text, so a manifest with an unusual name, such as
            // `pod.yaml.in`, must still be treated as YAML.
            let source = file.source()?;
            let is_manifest = source.text().lines().any(|line| line.starts_with("apiVersion:"))
                || source.text().starts_with('{')
                || file.path.split('.').any(|part| matches!(part, "yaml" | "yml" | "manifest"));
            if is_manifest && resolved.format() == FileFormat::Text(TextFormat::Plain) {
                resolved.header.format.get_or_insert(FileFormat::Yaml);
            }
            Ok(resolved)
        })
    }
}

fn holds_pod(path: &Path) -> bool {
    let Ok(source) = fs::read(path).and_then(|bytes| Source::decode("", &bytes)) else {
        return false;
    };
    let first = yaml::parse(source.text()).ok().and_then(|documents| documents.into_iter().next());
    first.is_some_and(|first| first.get("kind").and_then(yaml::Raw::scalar) == Some("Pod"))
}
