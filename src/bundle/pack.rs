//! Puts a bundle together.

use std::path::{Path, PathBuf};

use super::index::{CATALOG, FORMAT, FileEntry, Index, Kind, LeftOut, RENDERED};
use super::signature::Signer;
use super::{archive, contents, programs, secrets};
use crate::catalog::{CATALOG_FORMAT, Group};
use crate::diagnostic::{Diagnostics, Result};
use crate::fs::{self, Staged};
use crate::kube::object;
use crate::oci::{self, Gathering, Platform};
use crate::render::{RenderedFile, Rendering};
use crate::settings::{Settings, known};
use crate::stream::Slice;
use crate::template::Scope;
use crate::yaml::Input;

pub struct Options<'a> {
    /// With any, the bundle is an addon bundle.
    pub addons: &'a [String],
    pub include_literal_secrets: bool,
}

impl Options<'_> {
    /// As a render is asked for them.
    pub fn names_of_addons(&self) -> Vec<String> {
        self.addons.iter().map(|addon| format!("addons/{addon}")).collect()
    }
}

/// A bundle in the making. Its files stand in the order in which they are added.
pub struct Packing {
    index: Index,
    /// One for each file of the index.
    contents: Vec<Slice>,
    mode: u32,
}

impl Packing {
    /// Starts with the catalog and what it renders. `warnings` gets those about the catalog.
    pub fn new(
        settings: &Settings,
        rendering: &Rendering,
        options: &Options,
        warnings: &mut Diagnostics,
    ) -> Result<Self> {
        let kind = if options.addons.is_empty() { Kind::Whole } else { Kind::Addon };
        let kubernetes_version = settings.get(known::KUBERNETES_VERSION).text()?;
        let (catalog, turns_on) = match kind {
            Kind::Whole if kubernetes_version.is_none() => {
                return settings.absent(&Input::Setting(known::KUBERNETES_VERSION.into())).into();
            }
            Kind::Whole => {
                (contents::flatten(settings.catalog.slots()), settings.catalog.turned_on.clone())
            }
            Kind::Addon => (
                contents::of_addons(settings, &rendering.addons, warnings)?,
                rendering.addons.clone(),
            ),
        };
        if !options.include_literal_secrets {
            secrets::refuse_literal(settings, &catalog)?;
        }

        let mut files: Vec<_> =
            catalog.into_iter().map(|(path, bytes)| (format!("{CATALOG}{path}"), bytes)).collect();
        let left_out = add_rendered(&mut files, rendering, options);
        let packed =
            settings.catalog.addons()?.iter().filter(|it| rendering.addons.contains(&it.name));
        let required: Vec<_> = packed.flat_map(|it| &it.requires).map(|(name, _)| name).collect();
        let also_built_for =
            options.addons.iter().filter(|it| required.contains(it)).cloned().collect();
        let index = Index {
            format: FORMAT,
            catalog_format: CATALOG_FORMAT,
            kind,
            kubernetes_version,
            distro: settings.distro.name.clone(),
            addons: rendering.addons.clone(),
            turns_on,
            also_built_for,
            images: Vec::new(),
            left_out,
            files: Vec::new(),
        };
        let mode = if options.include_literal_secrets { fs::PRIVATE } else { fs::PUBLIC };
        let mut packing = Self { index, contents: Vec::new(), mode };
        files.into_iter().for_each(|(path, bytes)| packing.add_bytes(&path, &bytes));
        Ok(packing)
    }

    /// Returns the warnings.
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

    pub fn add_images(&mut self, gathering: Gathering) -> Result<()> {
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

    /// Whole, or not at all.
    pub fn write(self, output: &Path, signer: Option<&Signer>) -> Result<Index> {
        let fill = |file: &_| archive::write(file, output, &self.index, &self.contents, signer);
        Staged::write(output, self.mode, fill)?.commit()?;
        Ok(self.index)
    }

    fn add_bytes(&mut self, path: &str, bytes: &[u8]) {
        self.add(path.to_owned(), fs::sha256(bytes), Slice::of_bytes(path, bytes));
    }

    fn add(&mut self, path: String, sha256: String, data: Slice) {
        self.index.files.push(FileEntry { path, size: data.size, sha256 });
        self.contents.push(data);
    }
}

/// Adds the static pods and addons that are safe to carry, and returns the others.
fn add_rendered(
    files: &mut Vec<(String, Vec<u8>)>,
    rendering: &Rendering,
    options: &Options,
) -> Vec<LeftOut> {
    let incomplete = rendering.incomplete.iter().map(|(template, missing)| LeftOut {
        template: template.to_string(),
        reason: format!("it needs {}", missing.join(" and ")),
    });
    let mut left_out: Vec<_> = incomplete.collect();
    for file in &rendering.files {
        let path = match (withheld(file, options), &file.template.group) {
            (Some(reason), _) => {
                left_out.push(LeftOut { template: file.template.to_string(), reason });
                continue;
            }
            (None, Group::File | Group::Loose) => continue,
            (None, Group::Pod) if file.objects.is_empty() => continue,
            (None, Group::Pod) => format!("manifests/{}.yaml", file.template.stem),
            (None, Group::Addon(_)) => file.path.trim_start_matches("etc/kubernetes/").to_owned(),
        };
        files.push((format!("{RENDERED}{path}"), file.contents.clone().into_bytes()));
    }
    left_out.sort_by(|a, b| a.template.cmp(&b.template));
    left_out.dedup_by(|a, b| a.template == b.template);
    left_out
}

fn withheld(file: &RenderedFile, options: &Options) -> Option<String> {
    if !file.secrets.is_empty() {
        let secrets: Vec<_> = file.secrets.settings().collect();
        return Some(format!("it reads the secret {}", secrets.join(" and ")));
    }
    // A setting that fills a Secret is a secret, whatever it is called.
    let is_withheld = |secret: &&_| {
        object::is_secret_with_data(secret)
            && (!options.include_literal_secrets || object::secret_data_reads_settings(secret))
    };
    file.objects.iter().find(is_withheld).map(|_| "it holds a Secret".to_owned())
}
