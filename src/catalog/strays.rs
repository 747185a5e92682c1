//! Reports files in a user's catalog folder that cannot have their intended effect, such as a
//! misnamed patch. Where possible, the hint suggests the correct name. The checks run when the
//! catalog is loaded.

use super::layer::FOLDERS;
use super::slot::{is_editor_leftover, manifest_stem, split_syntax, strip_yaml};
use super::{Catalog, CatalogFile, FileFormat, Group, LayerKind, Part, Slot, TemplateId};
use crate::diagnostic::{Diagnostic, Diagnostics, did_you_mean, nearest};
use crate::template::Syntax;

const LAYOUT: &str = "put a pod in manifests/NAME.yaml, an addon in addons/NAME/*.yaml, and a distro in distros/NAME/distro.yaml; keep other files outside the catalog";
const SUBFOLDERS: [&str; 6] = ["files", "partials", "settings", "pki", "invariants", "releases"];
const DOCUMENTS: [&str; 9] = [
    "README",
    "LICENSE",
    "NOTICE",
    "COPYING",
    "CHANGELOG",
    "CONTRIBUTING",
    "AUTHORS",
    "OWNERS",
    "CODEOWNERS",
];

/// Whether a path looks like documentation, which is ignored without a warning.
/// `etcd.patch.yaml.txt` does not count: it is a patch to which an editor has added `.txt`.
pub(super) fn is_documentation(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_prose = ["md", "txt", "rst", "adoc"].iter().any(|it| ending.eq_ignore_ascii_case(it));
    (is_prose && !is_manifest_name(stem) && !stem.ends_with(".patch"))
        || DOCUMENTS.iter().any(|document| stem.eq_ignore_ascii_case(document))
        || matches!(path.split('/').next(), Some("docs" | "doc"))
}

fn is_manifest_name(name: &str) -> bool {
    manifest_stem(split_syntax(&name.to_ascii_lowercase()).0).is_some()
}

/// Warns about files whose path fits no slot. Files in the same unknown folder share one warning.
pub(super) fn warn_of_unused_files(files: &[CatalogFile]) -> Diagnostics {
    let mut found = Diagnostics::default();
    let mut others: Vec<&CatalogFile> = Vec::new();
    for file in files.iter().filter(|file| !is_documentation(&file.path)) {
        match suggested_path(&file.path) {
            _ if let Some(flag) = source_flag(&file.path) => {
                found.push(ignored(file).hint(add_instead(flag)))
            }
            Some(right) => found.push(ignored(file).hint(format!("did you mean `{right}`?"))),
            None => others.push(file),
        }
    }
    let unknown_folder = |file: &CatalogFile| {
        let (top, _) = file.path.split_once('/')?;
        (!FOLDERS.contains(&top)).then(|| top.to_owned())
    };
    let share = |a: &&CatalogFile, b: &&CatalogFile| {
        unknown_folder(a).is_some_and(|it| Some(it) == unknown_folder(b))
    };
    for group in others.chunk_by(share) {
        let folder = unknown_folder(group[0]).filter(|_| group.len() > 1);
        let rest = folder.map(|folder| format!("the same goes for the other files in {folder}/"));
        found.push(ignored(group[0]).notes(rest).hint(LAYOUT));
    }
    found
}

/// The flag of `addon add` that takes the folder of this file.
fn source_flag(path: &str) -> Option<&'static str> {
    match path.rsplit('/').next()? {
        "kustomization.yaml" | "kustomization.yml" | "Kustomization" => Some("--kustomize"),
        "Chart.yaml" => Some("--helm"),
        _ => None,
    }
}

fn add_instead(flag: &str) -> String {
    format!(
        "move its folder out of the catalog, and run `kubekiln addon add NAME -c CATALOG {flag} FOLDER`"
    )
}

fn ignored(file: &CatalogFile) -> Diagnostic {
    Diagnostic::warning(format!("{} does not fit the catalog layout, and is ignored", file.name()))
}

/// Suggests the closest valid catalog path for a path that fits no slot.
fn suggested_path(path: &str) -> Option<String> {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let name = suggested_file_name(name);
    let is_patch = name.contains(".patch.");
    let corrected =
        |folder| nearest(folder, FOLDERS.into_iter().chain(SUBFOLDERS)).unwrap_or(folder);
    let mut folders: Vec<_> =
        folders.split('/').filter(|it| !it.is_empty()).map(corrected).collect();
    match folders[..] {
        _ if is_editor_leftover(path) => return None,
        [] if nearest(&name, ["catalog.yaml"]).is_some() => return Some("catalog.yaml".into()),
        [] if is_manifest_name(&name) && !name.contains("env") => folders.push("manifests"),
        ["distros", _] if name != "distro.yaml" => folders.push("manifests"),
        ["distros"] if let Some(distro) = strip_yaml(&name) => {
            return Some(format!("distros/{distro}/distro.yaml"));
        }
        ["addons"] if let Some(addon) = manifest_stem(split_syntax(&name).0) => {
            return Some(format!("addons/{addon}/{name}"));
        }
        [top, ..] if SUBFOLDERS.contains(&top) => folders.insert(0, "manifests"),
        _ => {}
    }
    let has_slot = |path: &String| Slot::of(path).is_some();
    let nearby = Some(format!("{}/{name}", folders.join("/"))).filter(has_slot);
    nearby.or(Some(format!("manifests/{name}")).filter(|path| is_patch && has_slot(path)))
}

fn suggested_file_name(name: &str) -> String {
    let mut parts: Vec<_> = name.trim_end().split('.').collect();
    for part in parts.iter_mut().skip(1).filter(|part| **part != "yml") {
        *part = nearest(part, ["yaml", "json", "tera", "envsubst", "patch", "txt"]).unwrap_or(part);
    }
    parts.pop_if(|last| *last == "txt");
    let is_unfinished = parts.len() > 1 && parts.last() == Some(&"patch");
    parts.extend(is_unfinished.then_some("yaml"));
    let name = parts.join(".").replace(".patch.tera", ".patch.yaml.tera");
    let name = name.replace(".yaml.patch.yaml", ".patch.yaml").replace(".tera.yaml", ".tera");
    nearest(&name, ["addon.yaml", "distro.yaml"]).map_or(name.clone(), str::to_owned)
}

impl Catalog {
    /// Reports files in catalog folders that have a slot but still cannot work, such as a patch for
    /// a template that does not exist.
    pub fn strays(&self) -> Diagnostics {
        let mut found = Diagnostics::default();
        for (slot, files) in &self.slots {
            for file in files.iter().filter(|file| file.layer_kind() == LayerKind::Folder) {
                found.extend(self.of_unknown_distro(slot, file));
                // A binary file is reported later, if something tries to use it.
                if file.source().is_err() || found.keep(file.header()).is_none() {
                    continue;
                }
                found.extend(match &slot.part {
                    Part::Template(id) => self.empty_template(id, file).or(self.misnamed(id, file)),
                    Part::Patch(id) => self.ineffective_patch(id, file),
                    Part::Partial { name, .. } => self.unused_partial(name, file),
                    Part::Addon(name) => {
                        super::addon::retired_field(file).or(self.misspelled_exclusion(name, file))
                    }
                    Part::Distro if files.len() > 1 && is_empty(file, true) => Some(
                        Diagnostic::error(format!(
                            "{} is empty, and would replace the distro of the same name",
                            file.name()
                        ))
                        .hint("restore its contents, or delete it"),
                    ),
                    _ => None,
                });
            }
        }
        found
    }

    fn of_unknown_distro(&self, slot: &Slot, file: &CatalogFile) -> Option<Diagnostic> {
        let distro =
            slot.distro.as_ref().filter(|it| self.stack(Some(it), Part::Distro).is_empty())?;
        let hint = did_you_mean(distro, self.distro_names())
            .unwrap_or_else(|| format!("add distros/{distro}/distro.yaml"));
        let message = format!("{} is for the distro `{distro}`, which does not exist", file.name());
        Some(Diagnostic::warning(message).hint(hint))
    }

    /// Warns about a likely typo in `excludes`. An addon may exclude an addon from another catalog,
    /// so an unknown name is reported only if it is close to a known one.
    fn misspelled_exclusion(&self, addon: &str, file: &CatalogFile) -> Option<Diagnostic> {
        let known = self.addon_names();
        let excluded = self.addon(addon).ok()?.excludes;
        excluded.iter().filter(|name| !known.contains(name.as_str())).find_map(|name| {
            let hint = did_you_mean(name, known.iter().copied().filter(|it| *it != addon))?;
            let message = format!("{} excludes `{name}`, which is not an addon", file.name());
            Some(Diagnostic::warning(message).hint(hint))
        })
    }

    /// Warns about a patch that is empty, or whose template does not exist.
    fn ineffective_patch(&self, id: &TemplateId, file: &CatalogFile) -> Option<Diagnostic> {
        let has_templates = || self.all_template_ids().any(|known| known.group == id.group);
        if self.versions(Part::Template(id.clone())).next().is_some()
            || (file.target().is_some() && has_templates())
        {
            let empty =
                Diagnostic::warning(format!("{} is empty, and changes nothing", file.name()));
            return is_empty(file, true).then(|| empty.hint("restore its contents, or delete it"));
        }
        let siblings = self.all_template_ids().filter(|known| known.group == id.group);
        let elsewhere = || self.all_template_ids().find(|known| known.stem == id.stem);
        let hint = did_you_mean(&id.stem, siblings.map(|known| known.stem.as_str()))
            .or_else(|| Some(format!("did you mean `{}.patch.yaml`?", elsewhere()?)))
            .unwrap_or_else(|| "`kubekiln list templates` shows the available templates".into());
        Some(
            Diagnostic::warning(format!("{} patches {id}, which does not exist", file.name()))
                .hint(hint),
        )
    }

    /// Reports an empty template. A failed command or a full disk can leave an empty file, so it is
    /// an error if the file would remove a pod or override another template.
    fn empty_template(&self, id: &TemplateId, file: &CatalogFile) -> Option<Diagnostic> {
        let header = file.header().ok()?;
        let is_yaml = id.group != Group::File
            || FileFormat::of_destination(split_syntax(&file.path).0) == FileFormat::Yaml;
        let is_off = header.when.as_ref().is_some_and(|when| when.is_always_false());
        if is_off || header.content_from.is_some() || !is_empty(file, is_yaml) {
            return None;
        }
        let removes =
            id.group == Group::Pod || self.versions(Part::Template(id.clone())).nth(1).is_some();
        let hint = "restore its contents, or delete it; to turn it off, give it the two lines `# kubekiln:` and `#   when: false`";
        let empty = Diagnostic::error(format!("{} is empty", file.name())).hint(hint);
        Some(if removes { empty } else { empty.into_warning() })
    }

    /// Warns about an `addon.yaml` or a patch that is misnamed, and is therefore read as a
    /// template.
    fn misnamed(&self, id: &TemplateId, file: &CatalogFile) -> Option<Diagnostic> {
        let (folder, name) = file.path.rsplit_once('/')?;
        let (right, read_as) = match &id.group {
            Group::Addon(_)
                if let Some(flag) = source_flag(name)
                    && (flag == "--helm"
                        || file.contains("kustomize.config")
                        || !file.contains("kind")) =>
            {
                let misread = Diagnostic::warning(format!("{} is read as a manifest", file.name()));
                return Some(misread.hint(add_instead(flag)));
            }
            Group::Addon(addon)
                if nearest(&id.stem, ["addon"]).is_some() && !file.contains("kind") =>
            {
                (format!("addons/{addon}/addon.yaml"), "a manifest, not as the addon's description")
            }
            Group::File if name.to_ascii_lowercase().contains("patch") => {
                let name = name.replace("-patch.", ".patch.").replace("_patch.", ".patch.");
                let right = format!("{folder}/{}", suggested_file_name(&name));
                let Part::Patch(target) = Slot::of(&right)?.part else { return None };
                self.versions(Part::Template(target)).next()?;
                (right, "a node file, not as a patch")
            }
            _ => return None,
        };
        let misread = Diagnostic::warning(format!("{} is read as {read_as}", file.name()));
        Some(misread.hint(format!("did you mean `{right}`?")))
    }

    fn unused_partial(&self, name: &str, file: &CatalogFile) -> Option<Diagnostic> {
        let may_include = |(slot, files): (&Slot, &[CatalogFile])| {
            let is_partial = matches!(slot.part, Part::Partial { .. });
            files.iter().any(|it| (is_partial || it.syntax() == Syntax::Tera) && it.contains(name))
        };
        if is_documentation(name) || self.slots().any(may_include) {
            return None;
        }
        let others = self.slots.keys().filter_map(|slot| match &slot.part {
            Part::Partial { name: other, .. } if other != name => Some(other.as_str()),
            _ => None,
        });
        let hint = did_you_mean(name, others).unwrap_or("include it, or delete it".into());
        Some(Diagnostic::warning(format!("no template includes {}", file.name())).hint(hint))
    }
}

/// Whether a file contains nothing but its header. In YAML, comments, document markers and `null`
/// also count as empty.
fn is_empty(file: &CatalogFile, is_yaml: bool) -> bool {
    let (Ok(source), Ok(header)) = (file.source(), file.header()) else { return false };
    let parts = [&source.text()[..header.span.start], &source.text()[header.span.end..]];
    let is_blank = |line: &str| match line.trim() {
        line if is_yaml => {
            matches!(line, "" | "---" | "..." | "null" | "~") || line.starts_with('#')
        }
        line => line.is_empty(),
    };
    parts.iter().flat_map(|part| part.lines()).all(is_blank)
}
