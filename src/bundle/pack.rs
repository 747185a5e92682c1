//! Puts a bundle together.

use std::path::Path;

use super::archive::archive;
use super::index::{CATALOG, FORMAT, FileEntry, Index, Kind, LeftOut, RENDERED};
use super::{contents, secrets};
use crate::catalog::{CATALOG_FORMAT, Group};
use crate::check::{self, Policy};
use crate::diagnostic::{Diagnostics, Result};
use crate::fs::{self, IoContext};
use crate::kube::object;
use crate::render::{RenderedFile, Rendering, Request, attempt};
use crate::settings::{Settings, known};
use crate::template::Scope;
use crate::yaml::Input;

pub struct Options<'a> {
    /// With any, the bundle is an addon bundle.
    pub addons: &'a [String],
    pub include_literal_secrets: bool,
    pub policy: Policy,
}

/// Writes the bundle, whole or not at all, and returns its index and the warnings, with those
/// already `said`.
pub fn pack(
    settings: &Settings,
    said: &Diagnostics,
    options: &Options,
    output: &Path,
) -> Result<(Index, Diagnostics)> {
    let kind = if options.addons.is_empty() { Kind::Whole } else { Kind::Addon };
    let names: Vec<String> = match kind {
        Kind::Whole => vec!["manifests/".into(), "addons/".into()],
        Kind::Addon => options.addons.iter().map(|addon| format!("addons/{addon}")).collect(),
    };
    let request = Request { names: &names, leave_out_incomplete: true, memo: None };
    let mut rendering = attempt(settings, &request)?;
    let mut said = options.policy.gather(said, &rendering, settings);
    if !rendering.incomplete.is_empty() && !options.policy.no_check {
        // What only a node can render is in the bundle too, so it is checked for an example node.
        let example = settings.for_example_node();
        said.append(check::diagnostics(&attempt(&example, &request)?.files, &example));
    }
    rendering.warnings = said.checked()?;
    let kubernetes_version = settings.get(known::KUBERNETES_VERSION).text()?;
    let (catalog, turns_on) = match kind {
        Kind::Whole if kubernetes_version.is_none() => {
            return settings.absent(&Input::Setting(known::KUBERNETES_VERSION.into())).into();
        }
        Kind::Whole => {
            (contents::flatten(settings.catalog.slots()), settings.catalog.turned_on.clone())
        }
        Kind::Addon => (
            contents::of_addons(settings, &rendering.addons, &mut rendering.warnings)?,
            rendering.addons.clone(),
        ),
    };
    rendering.warnings = options.policy.judge(rendering.warnings)?;
    if !options.include_literal_secrets {
        secrets::refuse_literal(settings, &catalog)?;
    }

    let mut files: Vec<_> =
        catalog.into_iter().map(|(path, bytes)| (format!("{CATALOG}{path}"), bytes)).collect();
    let left_out = add_rendered(&mut files, &rendering, options);
    let entry = |(path, bytes): &(String, Vec<u8>)| FileEntry {
        path: path.clone(),
        size: bytes.len() as u64,
        sha256: fs::sha256(bytes),
    };
    let index = Index {
        format: FORMAT,
        catalog_format: CATALOG_FORMAT,
        kind,
        kubernetes_version,
        distro: settings.distro.name.clone(),
        addons: rendering.addons,
        turns_on,
        images: Vec::new(),
        left_out,
        files: files.iter().map(entry).collect(),
    };
    fs::replace(
        &fs::output_file(output)?,
        &archive(&index, &files).cannot("pack", output)?,
        mode(options),
    )?;
    Ok((index, rendering.warnings))
}

fn mode(options: &Options) -> u32 {
    if options.include_literal_secrets { fs::PRIVATE } else { fs::PUBLIC }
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
