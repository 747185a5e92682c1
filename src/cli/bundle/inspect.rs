//! Formats a bundle's index and signer as text or JSON, for `kubekiln bundle inspect`.

use indicatif::HumanBytes;
use serde_json::json;

use crate::bundle::oci::Platform;
use crate::bundle::{Bundle, BundleKind, Signature};
use crate::cli::arguments::OutputFormat;
use crate::cli::output;

pub fn show(bundle: &Bundle, format: OutputFormat) -> String {
    if format == OutputFormat::Text {
        return describe(bundle);
    }
    let mut fields = json!(bundle.index);
    fields["signer"] = json!(bundle.signature);
    format!("{fields:#}\n")
}

pub fn signer(Signature { key_type, fingerprint, trusted }: &Signature) -> String {
    let status = if *trusted { "trusted" } else { "not checked against --trust" };
    format!("{key_type} {fingerprint} ({status})")
}

fn describe(Bundle { index, signature, .. }: &Bundle) -> String {
    let or_none = |text: String| if text.is_empty() { "none".to_owned() } else { text };
    let kind = if index.kind == BundleKind::Whole { "whole" } else { "addon" };
    let rows = [
        ("kind", format!("{kind} bundle, format {}", index.format)),
        ("Kubernetes", or_none(index.kubernetes_version.clone().unwrap_or_default())),
        ("distro", index.distro.clone()),
        ("addons", or_none(index.addons.join(", "))),
        ("images", index.images.len().to_string()),
        ("files", format!("{}, {} unpacked", index.files.len(), HumanBytes(index.size()))),
        ("signer", or_none(signature.as_ref().map(signer).unwrap_or_default())),
    ];
    let left_out =
        index.left_out.iter().map(|out| ("left out", format!("{}: {}", out.template, out.reason)));
    let addons = index.addons_left_out.iter();
    let addons = addons.map(|out| ("left out", format!("the addon {}: {}", out.addon, out.reason)));
    let summary = rows
        .into_iter()
        .chain(addons)
        .chain(left_out)
        .map(|(label, text)| [label.to_owned(), text]);
    let images = index.images.iter().map(|image| {
        let platforms = Platform::list(image.platforms.iter().map(|variant| &variant.platform));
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
