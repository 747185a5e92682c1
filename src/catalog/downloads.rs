//! Reads `manifests/releases/downloads.yaml`, which says where a bundle's programs come from, and
//! which release each must have.

use std::collections::BTreeMap;

use super::Catalog;
use super::release_data::DOWNLOADS;
use crate::diagnostic::Result;
use crate::sys::fs;
use crate::template::Snippet;

/// The merged files. The built-in file explains the fields.
#[derive(Default)]
pub struct Downloads {
    pub programs: BTreeMap<String, ProgramDownload>,
    pub architectures: Vec<String>,
    /// For each program, the setting that gives its release.
    pub releases: BTreeMap<String, String>,
}

pub struct ProgramDownload {
    pub url: Snippet,
    pub checksum: Snippet,
    pub is_archive: bool,
}

impl Catalog {
    pub fn downloads(&self) -> Result<Downloads> {
        let mut all = Downloads::default();
        self.read_release_data(DOWNLOADS, |file| {
            for (key, field) in file.fields(&["programs", "architectures", "releases"])?.iter() {
                match key {
                    "architectures" => all.architectures = field.texts()?,
                    "releases" => all.releases.extend(field.text_pairs()?),
                    _ => {
                        for (name, program) in field.entries()? {
                            if !fs::is_plain_relative(name.text()?) {
                                return name.expected("a program's name, such as crictl");
                            }
                            let fields = program.fields(&["url", "checksum", "archive"])?;
                            let archive = fields.get("archive").map(|it| it.boolean());
                            let download = ProgramDownload {
                                url: Snippet::text(fields.require("url")?)?,
                                checksum: Snippet::text(fields.require("checksum")?)?,
                                is_archive: archive.transpose()?.unwrap_or_default(),
                            };
                            all.programs.insert(name.text()?.into(), download);
                        }
                    }
                }
            }
            Ok(())
        })?;
        Ok(all)
    }
}
