//! Describes a bundle as a CycloneDX 1.6 document. The document has no time and no serial number,
//! so the same bundle always gives the same text.

use serde_json::{Value as Json, json};

use super::addon::AddonSource;
use crate::bundle::oci::{Digest, Image};
use crate::bundle::{Bundle, Index};
use crate::catalog::{ADDON_FIELDS, Catalog};
use crate::diagnostic::Result;
use crate::format::yaml::Field;

pub const SCOPE: &str = "This list names the images, programs and addons of the bundle. It does not look inside images or programs; to list their packages, run a scanner on them.";

pub fn cyclonedx(bundle: Bundle) -> Result<Json> {
    let (id, name) = (bundle.id(), bundle.path().file_name().unwrap_or_default().to_owned());
    let signer = bundle.signature.as_ref().map(|it| it.fingerprint.clone());
    let (index, layer) = bundle.layer()?;
    let mut catalog = Catalog::default();
    catalog.push(layer)?;

    let mut components = Vec::from_iter(index.images.iter().map(image));
    components.extend(index.programs().map(|(path, file)| {
        let (architecture, name) = path.split_once('/').unwrap_or(("", path));
        json!({
            "type": "application", "bom-ref": format!("program:{path}"), "name": name,
            "hashes": sha256(&file.sha256),
            "properties": properties([("kind", Some("program")), ("architecture", Some(architecture))]),
        })
    }));
    for name in catalog.addon_names() {
        components.push(addon(name, &catalog, &index)?);
    }
    let references = Vec::from_iter(components.iter().map(|it| it["bom-ref"].clone()));
    Ok(json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "tools": {"components": [
                {"type": "application", "name": "kubekiln", "version": env!("CARGO_PKG_VERSION")},
            ]},
            "component": {
                "type": "platform", "bom-ref": "bundle", "name": name.display().to_string(),
                "description": SCOPE,
                "properties": properties([
                    ("id", Some(id.as_str())),
                    ("kubernetes-version", index.kubernetes_version.as_deref()),
                    ("signer", signer.as_deref()),
                ]),
            },
        },
        "components": components,
        "dependencies": [{"ref": "bundle", "dependsOn": references}],
        "compositions": [{"aggregate": "incomplete", "assemblies": references}],
    }))
}

/// An image by its root digest, with a nested component for the manifest of each platform.
fn image(image: &Image) -> Json {
    let name = &image.name;
    let repository = format!("{}/{}", name.registry, name.path);
    let component = |digest: &Digest, architecture: Option<&str>| {
        let last_part = name.path.rsplit('/').next().unwrap_or_default();
        let architecture = architecture.map(|it| format!("arch={it}&")).unwrap_or_default();
        let tag = name.tag.as_ref().map(|it| format!("&tag={it}")).unwrap_or_default();
        let purl =
            format!("pkg:oci/{last_part}@{digest}?{architecture}repository_url={repository}{tag}");
        json!({
            "type": "container", "name": repository, "purl": purl, "hashes": sha256(digest.hex()),
            "version": name.tag.as_deref().unwrap_or(digest.as_str()),
        })
    };
    let platforms = image.platforms.iter().map(|variant| {
        let mut nested = component(&variant.manifest, Some(&variant.platform.architecture));
        nested["properties"] = properties([("platform", Some(&*variant.platform.to_string()))]);
        nested
    });
    let mut whole = component(&image.digest, None);
    whole["bom-ref"] = json!(format!("image:{name}"));
    whole["properties"] = properties([("kind", Some("image"))]);
    whole["components"] = platforms.collect();
    whole
}

/// An addon is `required` if it was on at the build, and `optional` if a node could turn it on.
fn addon(name: &str, catalog: &Catalog, index: &Index) -> Result<Json> {
    let mut recorded = None;
    for file in catalog.addon_files(name) {
        let source = |file: Field| {
            file.fields(&ADDON_FIELDS)?.get("source").map(AddonSource::read).transpose()
        };
        recorded = Field::read(&file.source()?, source)?.or(recorded);
    }
    let source = recorded.unwrap_or_default();
    let mut locations = Vec::from_iter(source.helm.as_deref().map(|it| ("helm", it)));
    locations.extend(source.kustomize.as_deref().map(|it| ("kustomize", it)));
    locations.extend(source.files.iter().map(|it| ("file", it.as_str())));
    let tool = locations.first().map_or("catalog", |(tool, _)| tool);
    locations.extend(source.repo.as_deref().map(|it| ("repo", it)));
    let facts = [("kind", Some("addon")), ("source", Some(tool))].into_iter();
    let facts = facts.chain(locations.iter().map(|(key, location)| (*key, Some(*location))));
    let is_on = index.addons.iter().any(|it| it == name);
    let mut component = json!({
        "type": "application", "bom-ref": format!("addon:{name}"), "name": name,
        "scope": if is_on { "required" } else { "optional" },
        "properties": properties(facts.chain([("digest", source.resolved.digest.as_deref())])),
    });
    source.resolved.version.iter().for_each(|it| component["version"] = json!(it));
    let is_url = |text: &&str| text.contains("://") && text.parse::<http::Uri>().is_ok();
    let urls = locations.iter().map(|(_, location)| *location).filter(is_url);
    let urls = Vec::from_iter(urls.map(|url| json!({"type": "distribution", "url": url})));
    if !urls.is_empty() {
        component["externalReferences"] = json!(urls);
    }
    Ok(component)
}

fn sha256(hex: &str) -> Json {
    json!([{"alg": "SHA-256", "content": hex}])
}

fn properties<'a>(all: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Json {
    let property = |(name, value): (&str, Option<&str>)| {
        Some(json!({"name": format!("kubekiln:{name}"), "value": value?}))
    };
    all.into_iter().filter_map(property).collect()
}
