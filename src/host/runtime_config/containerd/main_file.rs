//! Plans containerd's `config.toml`. kubekiln writes its own if the node has none, and otherwise
//! edits the node's file as little as possible.

use std::sync::Arc;

use super::files::{self, BYTE_ORDER_MARK, ConfigFile};
use super::{CniFolders, ConfigEdit, edit, mirror};
use crate::catalog::RuntimePaths;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Source, rule};
use crate::model::Origin;
use crate::render::RenderedFile;
use crate::secret;
use crate::sys::fs::{self, Disk};

/// `config.toml` as containerd will read it.
pub struct MainFile {
    pub config: ConfigFile,
    old: String,
    new: String,
    changes: Vec<String>,
}

impl MainFile {
    /// `planned` is the node with the rendered `files` on it. Returns `None` if it has no
    /// `config.toml`.
    pub fn new(
        planned: &dyn Disk,
        paths: &RuntimePaths,
        files: &[RenderedFile],
        boot: Option<&CniFolders>,
    ) -> Result<Option<Self>> {
        let path = &paths.containerd_config;
        let Some(bytes) = planned.read(path)? else { return Ok(None) };
        let (old, mut document) = files::parse(path, &bytes)?;
        let (before, pattern) = (ConfigFile::new(path, &document), paths.drop_in_pattern());
        let drop_ins = before.expand(planned, &pattern);
        if files.iter().any(|file| file.is_seed) {
            // kubekiln's own file takes the version of the distro's file, which it imports.
            let imports =
                ConfigFile::new(path, &document).with_imports(planned, &mut Diagnostics::default());
            let distro_files = imports.iter().filter(|file| !drop_ins.contains(&file.path));
            if let Some(version) =
                distro_files.map(ConfigFile::version).max().filter(|it| *it > before.version())
            {
                edit::set_version(&mut document, version);
                document.remove("plugins");
            }
        }
        // containerd 1.6 looks for a relative pattern in its working folder.
        let reliable = before.list("imports").filter(|it| it.starts_with('/') || !it.contains('*'));
        let imported = Vec::from_iter(reliable.flat_map(|import| before.expand(planned, import)));
        let lacks_import =
            files.iter().any(|it| drop_ins.contains(&it.path) && !imported.contains(&it.path));
        let lists_folder =
            before.version() < 3 && boot.is_some_and(|it| it.adds_standard_folder(planned, paths));
        let changes = [
            old.starts_with(BYTE_ORDER_MARK).then(|| "remove the byte order mark".into()),
            edit::enable_cri(&mut document),
            edit::leave_version_1(&mut document, paths),
            lacks_import.then(|| edit::add_import(&mut document, &pattern)).flatten(),
            lists_folder.then(|| edit::list_cni_folder(&mut document)).flatten(),
            edit::suspend_own_mirrors(&mut document, mirror::is_among(files, paths)),
        ];
        Ok(Some(Self {
            config: ConfigFile::new(path, &document),
            old: old.to_owned(),
            new: document.to_string(),
            changes: changes.into_iter().flatten().collect(),
        }))
    }

    /// Puts the new text among `files`. Returns the edit if the file is the node's own. Unless
    /// `may_edit` is true, such a file stays as it is, with a warning.
    pub fn add_to(
        &self,
        files: &mut Vec<RenderedFile>,
        disk: &dyn Disk,
        paths: &RuntimePaths,
        may_edit: bool,
        problems: &mut Diagnostics,
    ) -> Option<ConfigEdit> {
        let config = &paths.containerd_config;
        if let Some(rendered) = files.iter_mut().find(|file| file.path == *config) {
            if rendered.is_seed || !self.changes.is_empty() {
                rendered.contents = self.new.clone().into();
            }
            return None;
        }
        if self.changes.is_empty() {
            return None;
        }
        if !may_edit {
            let warning = Diagnostic::warning(format!(
                "/{config} keeps containerd from using kubekiln's settings"
            ));
            let hint = format!(
                "edit it to {}; `kubekiln boot` does that for you",
                self.changes.join(", and to ")
            );
            problems.push(warning.rule(rule::DOUBTFUL_HOST).hint(hint));
            return None;
        }
        let edit = ConfigEdit::new(disk, paths, &self.old, self.changes.clone());
        let (text, mode) =
            (edit.text(&self.old, &self.new), disk.mode(config).unwrap_or(fs::PUBLIC));
        let secret = mode & 0o004 == 0 || secret::may_contain_secret(config, &text);
        let source = Arc::new(Source::new(format!("/{config}"), text.clone()).confidential());
        let mut file = files.iter().find(|file| file.path == paths.containerd_drop_in)?.clone();
        file.template.stem = edit.path.clone();
        files.push(RenderedFile {
            path: edit.path.clone(),
            mode,
            contents: text.into(),
            yields: false,
            secrets: Default::default(),
            is_seed: true,
            origin: Origin { secret, ..source.start().into() },
            ..file
        });
        Some(edit)
    }
}
