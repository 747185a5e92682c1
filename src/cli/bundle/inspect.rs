//! Prints a bundle's index and signer, or its bill of materials, for `kubekiln bundle inspect`.

use indicatif::HumanBytes;
use serde_json::json;

use crate::bundle::oci::Platform;
use crate::bundle::{Bundle, BundleKind, BundleOrDelta, Signature};
use crate::cli::output;
use crate::diagnostic::{Diagnostic, Result};
use crate::pipeline::bill_of_materials;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum InspectFormat {
    #[default]
    Text,
    Json,
    /// A bill of materials; it names each image, but does not look inside images
    Cyclonedx,
}

pub fn show(opened: BundleOrDelta, format: InspectFormat) -> Result<()> {
    let bundle = opened.bundle();
    let delta = if let BundleOrDelta::Delta(it) = &opened { Some(&it.description) } else { None };
    match format {
        InspectFormat::Text => {
            let delta = delta.map(|it| format!("A delta from {}, to this bundle:\n\n", it.base));
            output::print(&(delta.unwrap_or_default() + &describe(bundle)))
        }
        InspectFormat::Json => {
            let mut fields = json!(bundle.index);
            fields["id"] = json!(bundle.id());
            fields["signer"] = json!(bundle.signature);
            delta.into_iter().for_each(|it| fields["delta"] = json!(it));
            output::print(&format!("{fields:#}\n"))
        }
        InspectFormat::Cyclonedx => {
            let name = bundle.path().display().to_string();
            let BundleOrDelta::Bundle(bundle) = opened else {
                return Diagnostic::error(format!(
                    "{name} is a delta, which lacks the addons' sources"
                ))
                .hint("inspect the bundle that `kubekiln bundle merge` makes from it")
                .into();
            };
            output::print(&format!("{:#}\n", bill_of_materials::cyclonedx(bundle)?))?;
            output::note(bill_of_materials::SCOPE);
            Ok(())
        }
    }
}

pub fn signer(Signature { key_type, fingerprint, trusted }: &Signature) -> String {
    let status = if *trusted { "trusted" } else { "not checked against --trust" };
    format!("{key_type} {fingerprint} ({status})")
}

fn describe(bundle @ Bundle { index, signature, .. }: &Bundle) -> String {
    let or_none = |text: String| if text.is_empty() { "none".to_owned() } else { text };
    let kind = if index.kind == BundleKind::Whole { "whole" } else { "addon" };
    let rows = [
        ("kind", format!("{kind} bundle, format {}", index.format)),
        ("id", bundle.id().to_string()),
        ("Kubernetes", or_none(index.kubernetes_version.clone().unwrap_or_default())),
        ("distro", index.distro.clone()),
        ("addons", or_none(index.addons.join(", "))),
        ("images", index.images.len().to_string()),
        ("files", format!("{}, {} unpacked", index.files.len(), HumanBytes(index.size()))),
        ("signer", or_none(signature.as_ref().map(signer).unwrap_or_default())),
    ];
    let left_out = index.left_out.iter().map(|out| {
        ("template", format!("{} is rendered at boot, as {}", out.template, out.reason))
    });
    let addons = index.addons_left_out.iter();
    let addons = addons.map(|out| ("left out", format!("the addon {}: {}", out.addon, out.reason)));
    let summary = rows
        .into_iter()
        .chain(addons)
        .chain(left_out)
        .map(|(label, text)| [label.to_owned(), text]);
    let images = index.images.iter().map(|image| {
        let platforms = image.platforms.iter().map(|variant| &variant.platform);
        let platforms = Platform::list(platforms.filter(|it| !it.is_attestation()));
        let digest = image.digest.hex()[..12].to_owned();
        [image.name.to_string(), digest, HumanBytes(image.size).to_string(), platforms]
    });
    let programs =
        index.programs().map(|(name, file)| [name.to_owned(), HumanBytes(file.size).to_string()]);
    output::table(summary)
        + &section(["IMAGE", "DIGEST", "SIZE", "PLATFORMS"], images.collect())
        + &section(["PROGRAM", "SIZE"], programs.collect())
}

fn section<const N: usize>(titles: [&str; N], rows: Vec<[String; N]>) -> String {
    if rows.is_empty() { String::new() } else { format!("\n{}", output::titled(titles, rows)) }
}
