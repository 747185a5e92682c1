//! Imports images into CRI-O. CRI-O has no import command, so this uses skopeo, which shares its
//! storage.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Needed, RuntimeStore, client};
use crate::bundle::oci::Digest;
use crate::bundle::{Bundle, Sink};
use crate::catalog::RuntimePaths;
use crate::diagnostic::{Diagnostic, Result};
use crate::format::toml;
use crate::sys::client::ClientProgram;
use crate::sys::fs::{self, IoContext};
use crate::sys::scratch::Scratch;

pub struct CriO(ClientProgram, RuntimePaths);

impl CriO {
    pub fn new(paths: RuntimePaths) -> Self {
        let hint = "run this as root; /etc/containers/policy.json must accept the `dir` transport";
        Self(client("skopeo", &[], hint), paths)
    }

    /// Rewrites kubekiln's list of pins, if `change` or the user's own pins make it differ. Returns
    /// the names that left the list, or `None` if the list stays as it is.
    fn edit_pins(&self, change: impl FnOnce(&mut BTreeSet<String>)) -> Result<Option<Vec<String>>> {
        let RuntimePaths { cri_o_config, cri_o_drop_ins, cri_o_pins, .. } = &self.1;
        let [config, folder, own] =
            [cri_o_config, cri_o_drop_ins, cri_o_pins].map(|it| Path::new("/").join(it));
        std::fs::create_dir_all(&folder).cannot("create the folder", &folder)?;
        let drop_ins = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
        let files = [config.clone()].into_iter().chain(drop_ins.map(|entry| entry.into_path()));
        // CRI-O uses only the last `pinned_images` list, so our drop-in repeats the user's pins.
        let (mut user_pins, mut last) = (BTreeSet::new(), config);
        for file in files.filter(|file| file.is_file() && *file != own) {
            if let Some(list) = pinned_in(&file)? {
                (user_pins, last) = (list, file);
            }
        }
        let old_pins =
            if own.exists() { pinned_in(&own)?.unwrap_or_default() } else { BTreeSet::new() };
        let mut all = old_pins.clone();
        change(&mut all);
        all.extend(user_pins.iter().cloned());
        if last.starts_with(&folder) && last > own && all != user_pins {
            return Diagnostic::error(format!(
                "{} would override the pinned images in {}",
                last.display(),
                own.display()
            ))
            .hint("rename the first file so that it sorts before the second, and run this again")
            .into();
        }
        if all == old_pins {
            return Ok(None);
        }
        let lines: String =
            all.iter().map(|name| format!("  {},\n", serde_json::json!(name))).collect();
        let text = format!("# Written by kubekiln.\n[crio.image]\npinned_images = [\n{lines}]\n");
        fs::replace(&own, text.as_bytes(), fs::PUBLIC)?;
        Ok(Some(old_pins.difference(&all).cloned().collect()))
    }
}

impl RuntimeStore for CriO {
    fn has(&self, name: &str) -> Result<bool> {
        Ok(!self.0.ask(&["inspect", "--raw", &format!("containers-storage:{name}")])?.is_empty())
    }

    fn lacking<'a>(&self, images: &[&'a Needed]) -> Result<Vec<&'a Needed>> {
        let mut lacking = Vec::new();
        for needed in images {
            let config =
                self.0.ask(&["inspect", "--raw", "--config", &storage_reference(needed)])?;
            if Digest::of(config.as_bytes()) != needed.variant.config {
                lacking.push(*needed);
            }
        }
        Ok(lacking)
    }

    /// skopeo cannot read a stream, so the images are extracted to a temporary folder. The folder
    /// uses the `dir` transport, because `oci` rejects Docker's media types in older skopeo
    /// releases.
    fn load(&self, bundle: Bundle, images: &[&Needed]) -> Result<()> {
        // Default to /var/tmp, because /tmp is often in memory.
        let temp_dir = std::env::var_os("TMPDIR").map_or("/var/tmp".into(), PathBuf::from);
        let folder = Scratch::new(&temp_dir, 0o700)?;
        let wanted = Needed::paths(images);
        bundle.read_all("importing", &mut Blobs { folder: folder.path(), wanted })?;
        for (number, needed) in images.iter().enumerate() {
            let own = folder.path().join(number.to_string());
            write_dir_transport(needed, folder.path(), &own).cannot("write in", &own)?;
            self.0.run(&[
                "copy",
                "--quiet",
                &format!("dir:{}", own.display()),
                &storage_reference(needed),
            ])?;
        }
        Ok(())
    }

    fn pin(&self, images: &[&Needed], _: &[&Needed]) -> Result<Option<String>> {
        let edited = self.edit_pins(|pins| pins.extend(images.iter().map(|it| it.name.clone())))?;
        let own = &self.1.cri_o_pins;
        Ok(edited.map(|_| format!("run `systemctl reload crio`, so that CRI-O reads /{own}")))
    }

    fn unpin(&self, names: &BTreeSet<String>) -> Result<Vec<String>> {
        Ok(self.edit_pins(|pins| pins.retain(|name| !names.contains(name)))?.unwrap_or_default())
    }

    fn advice(&self) -> &'static str {
        "see `skopeo inspect containers-storage:NAME`"
    }
}

fn storage_reference(image: &Needed) -> String {
    format!("containers-storage:{}", image.name)
}

struct Blobs<'a> {
    folder: &'a Path,
    wanted: HashSet<String>,
}

impl Sink for Blobs<'_> {
    fn create(&mut self, path: &str, _: u64) -> Result<Box<dyn Write + '_>> {
        let Some(hex) = path.strip_prefix(Digest::FOLDER).filter(|_| self.wanted.contains(path))
        else {
            return Ok(Box::new(io::sink()));
        };
        Ok(Box::new(File::create(self.folder.join(hex)).cannot("write in", self.folder)?))
    }
}

/// Creates `folder` in the layout of skopeo's `dir` transport, with hard links into `blobs`.
fn write_dir_transport(
    Needed { image, variant, .. }: &Needed,
    blobs: &Path,
    folder: &Path,
) -> io::Result<()> {
    std::fs::create_dir(folder)?;
    std::fs::write(folder.join("version"), "Directory Transport Version: 1.1\n")?;
    let data = variant.blobs().map(|blob| (blob, blob.hex().to_owned()));
    let documents = variant.documents().map(|blob| (blob, format!("{}.manifest.json", blob.hex())));
    let links: BTreeSet<_> =
        data.chain(documents).chain([(&image.digest, "manifest.json".into())]).collect();
    links
        .iter()
        .try_for_each(|(blob, name)| std::fs::hard_link(blobs.join(blob.hex()), folder.join(name)))
}

fn pinned_in(file: &Path) -> Result<Option<BTreeSet<String>>> {
    let invalid = |cause: &str| {
        Diagnostic::error(format!("{} is not valid: {cause}", file.display()))
            .hint("fix the file; CRI-O cannot read it either")
    };
    let text = String::from_utf8_lossy(&fs::read(file)?).into_owned();
    let config = toml::to_json(&toml::parse(&text).map_err(|cause| invalid(&cause))?);
    let pins = Option::deserialize(&config["crio"]["image"]["pinned_images"]);
    Ok(pins.map_err(|_| invalid("pinned_images is not a list of strings"))?)
}
