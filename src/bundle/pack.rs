//! Assembles a bundle for `bundle build`. [`BundleBuilder`] collects the catalog, the rendered files, the
//! programs and the images, and then writes the archive.

use std::path::{Path, PathBuf};

use super::archive::ArchiveWriter;
use super::index::{
    AddonLeftOut, BundleKind, CATALOG, CHECKSUMS, FORMAT, FileEntry, INDEX, Index, LeftOut,
    RENDERED, SIGNATURE,
};
use super::parts::MAX_CATALOG_SIZE;
use super::secrets::LiteralSecret;
use super::signature::Signer;
use super::{contents, programs, secrets};
use crate::bundle::oci::{self, ImageCollector, Platform};
use crate::catalog::{CATALOG_FORMAT, Group};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::kube;
use crate::model::Input;
use crate::render::{RenderOutput, RenderedFile};
use crate::settings::{NodeContext, known};
use crate::sys::fs::{self, Staged};
use crate::sys::progress;
use crate::sys::stream::Slice;
use crate::template::Scope;

pub struct Options<'a> {
    /// The addons named with `--addon`. If there are any, the result is an addon bundle.
    pub addons: &'a [String],
    pub include_literal_secrets: bool,
}

impl Options<'_> {
    /// The addons as `addons/NAME`, which is the form that a render request uses to select them.
    pub fn names_of_addons(&self) -> Vec<String> {
        self.addons.iter().map(|addon| format!("addons/{addon}")).collect()
    }
}

/// A bundle that is being built. Files appear in the archive in the order in which they are added.
pub struct BundleBuilder {
    index: Index,
    /// The data of each entry of `index.files`, in the same order.
    contents: Vec<Slice>,
    mode: u32,
}

impl BundleBuilder {
    /// Starts a bundle with the catalog and the rendered files. Warnings about the catalog are
    /// added to `warnings`.
    pub fn new(
        context: &NodeContext,
        rendering: &RenderOutput,
        options: &Options,
        warnings: &mut Diagnostics,
    ) -> Result<Self> {
        let kind = if options.addons.is_empty() { BundleKind::Whole } else { BundleKind::Addon };
        let kubernetes_version = context.setting(known::KUBERNETES_VERSION).text()?;
        let (mut catalog, turns_on) = match kind {
            BundleKind::Whole if kubernetes_version.is_none() => {
                return context.absent(&Input::Setting(known::KUBERNETES_VERSION.into())).into();
            }
            BundleKind::Whole => {
                (contents::flatten(context.catalog.slots()), context.catalog.turned_on.clone())
            }
            BundleKind::Addon => (
                contents::of_addons(context, &rendering.addons, warnings)?,
                rendering.addons.clone(),
            ),
        };
        require_readable_size(catalog.values())?;
        let mut addons_left_out = Vec::new();
        if kind == BundleKind::Whole {
            let reason = "the bundle that this one is built from lacks it";
            let earlier = context.catalog.left_out.iter().cloned();
            addons_left_out
                .extend(earlier.map(|addon| AddonLeftOut { addon, reason: reason.into() }));
        }
        if !options.include_literal_secrets {
            let found = secrets::find(context, &catalog, warnings)?;
            let off = addons_to_leave_out(found, rendering)?;
            if !off.is_empty() {
                let names: Vec<_> = off.iter().map(|it| it.addon.as_str()).collect();
                catalog = contents::without_addons(context, &names);
                // A dropped addon keeps its `addon.yaml` if other files need its settings, so
                // search for secrets again.
                let kept = secrets::find(context, &catalog, &mut Diagnostics::default())?;
                Diagnostics::from_iter(kept.into_iter().map(|secret| secret.error)).checked()?;
            }
            addons_left_out.extend(off);
        }

        let mut files: Vec<_> =
            catalog.into_iter().map(|(path, bytes)| (format!("{CATALOG}{path}"), bytes)).collect();
        let left_out = add_rendered(&mut files, rendering);
        require_readable_size(files.iter().map(|(_, bytes)| bytes))?;
        let packed =
            context.catalog.addons()?.iter().filter(|it| rendering.addons.contains(&it.name));
        let required: Vec<_> = packed.flat_map(|it| &it.requires).map(|(name, _)| name).collect();
        let also_built_for =
            options.addons.iter().filter(|it| required.contains(it)).cloned().collect();
        let index = Index {
            format: FORMAT,
            catalog_format: CATALOG_FORMAT,
            kind,
            kubernetes_version,
            distro: context.distro.name.clone(),
            addons: rendering.addons.clone(),
            turns_on,
            also_built_for,
            merges_addon_yaml: true,
            addons_left_out,
            images: Vec::new(),
            left_out,
            files: Vec::new(),
        };
        let mode = if options.include_literal_secrets { fs::PRIVATE } else { fs::PUBLIC };
        let mut packing = Self { index, contents: Vec::new(), mode };
        files.into_iter().for_each(|(path, bytes)| packing.add_bytes(&path, &bytes));
        Ok(packing)
    }

    /// Adds the programs given with `--binary`, and returns any warnings.
    pub fn add_programs(
        &mut self,
        given: &[(String, PathBuf)],
        platforms: &[Platform],
    ) -> Result<Diagnostics> {
        let mut warnings = Diagnostics::default();
        for (path, data) in programs::collect(given, platforms, &mut warnings)? {
            self.add(path, data.sha256()?, data);
        }
        Ok(warnings)
    }

    pub fn add_images(&mut self, gathering: ImageCollector) -> Result<()> {
        let (images, blobs) = gathering.finish()?;
        if images.is_empty() {
            return Ok(());
        }
        self.add_bytes(oci::LAYOUT_FILE, oci::LAYOUT);
        for blob in blobs {
            self.add(blob.digest.path(), blob.digest.hex().to_owned(), blob.data);
        }
        self.add_bytes(oci::LAYOUT_INDEX, &oci::layout_index(&images));
        self.index.images = images;
        Ok(())
    }

    /// Writes the bundle atomically, so a failure never leaves a partial file at `output`.
    pub fn write(self, output: &Path, signer: Option<&Signer>) -> Result<Index> {
        let json = self.index.to_json();
        if json.len() as u64 > fs::MAX_FILE_SIZE {
            let limit = fs::MAX_FILE_SIZE >> 20;
            return Diagnostic::error(format!(
                "the bundle's {INDEX} would be larger than {limit} MiB"
            ))
            .hint("split its images and files among several addon bundles")
            .into();
        }
        let signature = signer.map(|signer| signer.sign(json.as_bytes())).transpose()?;
        let texts = [
            (INDEX, Some(json)),
            (SIGNATURE, signature),
            (CHECKSUMS, Some(self.index.checksums())),
        ];
        let fill = |file: &_| {
            let mut archive = ArchiveWriter::new(file, output)?;
            for (path, text) in texts.iter().filter_map(|(path, text)| Some((path, text.as_ref()?)))
            {
                archive.add_text(path, text.as_bytes())?;
            }
            let bar = progress::bar("packing", self.index.size());
            for (listed, data) in self.index.files.iter().zip(&self.contents) {
                archive.add(listed, data, &bar)?;
            }
            archive.finish()
        };
        Staged::write(output, self.mode, fill)?.commit()?;
        Ok(self.index)
    }

    fn add_bytes(&mut self, path: &str, bytes: &[u8]) {
        self.add(path.to_owned(), fs::sha256(bytes), Slice::of_bytes(path, bytes));
    }

    fn add(&mut self, path: String, sha256: String, data: Slice) {
        log::info!("packing {path}");
        self.index.files.push(FileEntry { path, size: data.size, sha256 });
        self.contents.push(data);
    }
}

/// Fails if the files exceed the size limit that readers enforce.
fn require_readable_size<'a>(files: impl Iterator<Item = &'a Vec<u8>>) -> Result<()> {
    let size: u64 = files.map(|bytes| bytes.len() as u64).sum();
    if size <= MAX_CATALOG_SIZE {
        return Ok(());
    }
    let (size, limit) = (size.div_ceil(1 << 20), MAX_CATALOG_SIZE >> 20);
    Diagnostic::error(format!("the catalog and its rendered files take {size} MiB, but a bundle holds at most {limit} MiB of them"))
        .hint("move large addons into separate bundles with `--addon`, and pack programs with `--binary`")
        .into()
}

/// Returns the addons to leave out because they are turned off and contain a literal secret. A
/// literal secret anywhere else is an error.
fn addons_to_leave_out(
    found: Vec<LiteralSecret>,
    rendering: &RenderOutput,
) -> Result<Vec<AddonLeftOut>> {
    let (mut off, mut errors) = (Vec::<AddonLeftOut>::new(), Diagnostics::default());
    for LiteralSecret { addon, error } in found {
        match addon.filter(|name| rendering.addons.iter().all(|on| on != name)) {
            Some(addon) if off.iter().any(|known| known.addon == addon) => {}
            Some(addon) => {
                let reason = "it is off, and a secret is written into it".into();
                off.push(AddonLeftOut { addon: addon.into(), reason });
            }
            None => errors.push(error),
        }
    }
    errors.checked().map(|_| off)
}

/// Adds the rendered static pods and addons to `files`. Returns the templates that were left out
/// because they lack settings or contain secrets.
fn add_rendered(files: &mut Vec<(String, Vec<u8>)>, rendering: &RenderOutput) -> Vec<LeftOut> {
    let incomplete = rendering.incomplete.iter().map(|(template, missing)| LeftOut {
        template: template.to_string(),
        reason: format!("it needs {}", missing.join(" and ")),
    });
    let mut left_out: Vec<_> = incomplete.collect();
    for file in &rendering.files {
        let path = match (reason_to_withhold(file), &file.template.group) {
            (Some(reason), _) => {
                left_out.push(LeftOut { template: file.template.to_string(), reason });
                continue;
            }
            (None, Group::File | Group::Loose) => continue,
            (None, Group::Pod) if file.objects.is_empty() => continue,
            (None, Group::Pod) => format!("manifests/{}.yaml", file.template.stem),
            (None, Group::Addon(_)) => file.path.trim_start_matches("etc/kubernetes/").to_owned(),
        };
        files.push((format!("{RENDERED}{path}"), file.contents.as_bytes().to_vec()));
    }
    left_out.sort_by(|a, b| a.template.cmp(&b.template));
    left_out.dedup_by(|a, b| a.template == b.template);
    left_out
}

/// Explains why a rendered file is too secret to bundle, or returns `None` if the file is safe.
fn reason_to_withhold(file: &RenderedFile) -> Option<String> {
    if !file.secrets.is_empty() {
        let secrets: Vec<_> = file.secrets.settings().collect();
        return Some(format!("it reads the secret {}", secrets.join(" and ")));
    }
    // The catalog was already searched for literal secrets. But a setting that is not marked as
    // secret can still supply a secret value, such as a Secret's data.
    let mut holds_secret = file.origin.secret;
    let has_secret_mode = file.mode & 0o004 == 0 && !file.is_hardened;
    for mut object in file.objects.iter().filter(|_| has_secret_mode).cloned() {
        kube::secrets::visit(&mut object, &mut |value, _| {
            holds_secret |= !value.origin.reads.is_empty()
        });
    }
    holds_secret.then(|| "it holds a secret".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_refuses_more_catalog_than_a_reader_would_open() {
        let mebibyte = vec![0; 1 << 20];
        assert!(require_readable_size(std::iter::repeat_n(&mebibyte, 512)).is_ok());
        let refusal = require_readable_size(std::iter::repeat_n(&mebibyte, 540)).unwrap_err();
        assert!(refusal.report(false).contains("take 540 MiB"));
    }
}
