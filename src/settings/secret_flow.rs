//! Finds the settings that some branch of a template puts into a Secret, a secret file or a
//! password field. [`Declarations::load`] marks these settings as secret.

use std::collections::BTreeSet;

use super::{Declarations, Fallback};
use crate::catalog::{Catalog, CatalogFile, LayerKind, Part, Slot, TemplateOutline};
use crate::kube::secrets::Reason;
use crate::secret::password_values;
use crate::template::Syntax;

/// Returns the settings that flow into a secret, by their declared names rather than their aliases.
/// A file that does not compile is skipped, because rendering reports that error.
pub fn settings_in_secrets(catalog: &Catalog, declarations: &Declarations) -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    for (slot, file) in templates(catalog) {
        let is_secret_file = file.header().is_ok_and(|header| header.secret == Some(true));
        if !is_secret_file && !fills_in_password(file) && !catalog.may_make_secret(slot, file) {
            continue;
        }
        let Ok(outline) = catalog.outline(slot, file) else { continue };
        for value in outline.secret_values().iter().filter(|it| it.reason == Reason::SecretData) {
            keys.extend(outline.settings_in(&value.text));
        }
        keys.extend(password_values(&outline.text).flat_map(|value| outline.settings_in(value)));
        if is_secret_file && !TemplateOutline::has_own_text(&outline.text) {
            keys.extend(outline.settings_in(&outline.text));
        }
    }
    let mut keys = with_their_sources(keys, declarations);
    if keys.is_empty() {
        return keys;
    }
    // A setting that is used in an object's name or namespace is public, even if a Secret also
    // contains it.
    for (slot, file) in templates(catalog) {
        if keys.iter().any(|key| file.contains(key))
            && let Ok(outline) = catalog.outline(slot, file)
        {
            let public = with_their_sources(names_in(&outline), declarations);
            keys.retain(|key| !public.contains(key));
        }
    }
    keys
}

fn fills_in_password(file: &CatalogFile) -> bool {
    file.source().is_ok_and(|it| password_values(it.text()).any(|it| it.starts_with(['{', '$'])))
}

/// Returns the templates and patches to scan. Built-in files are left out, because all their
/// settings are declared.
fn templates(catalog: &Catalog) -> impl Iterator<Item = (&Slot, &CatalogFile)> {
    let slots =
        catalog.slots().filter(|(slot, _)| matches!(slot.part, Part::Template(_) | Part::Patch(_)));
    let files = slots.flat_map(|(slot, files)| files.iter().map(move |file| (slot, file)));
    files.filter(|(_, file)| {
        file.layer_kind() != LayerKind::BuiltIn && file.syntax() != Syntax::Plain
    })
}

/// Returns the settings that flow into the name or the namespace of an object.
fn names_in(outline: &TemplateOutline) -> BTreeSet<String> {
    let names = outline.objects.iter().flat_map(|object| {
        ["name", "namespace"].into_iter().filter_map(|field| object.text_at(&["metadata", field]))
    });
    names.flat_map(|name| outline.settings_in(name)).collect()
}

/// Returns `keys` and the settings that they are derived from. Leaves out the settings that stay
/// public even if a template puts them into a Secret: core cluster settings, settings with an
/// explicit `secret` field, enums, URLs and integers that have a default, addresses and ports.
fn with_their_sources(keys: BTreeSet<String>, declarations: &Declarations) -> BTreeSet<String> {
    let (mut pending, mut found) = (Vec::from_iter(keys), BTreeSet::new());
    while let Some(key) = pending.pop() {
        let Some(declared) = declarations.get(&key) else {
            found.insert(key);
            continue;
        };
        if !declared.is_core_setting
            && declared.declared_secret.is_none()
            && declared.value_type.values.is_empty()
            && match declared.value_type.kind.name {
                "text" | "base64" => true,
                "url" | "integer" => !matches!(declared.fallback, Fallback::Default(..)),
                _ => false,
            }
            && found.insert(declared.name.clone())
            && let Fallback::Derive(snippet) = &declared.fallback
        {
            let sources = snippet.printed_inputs().unwrap_or_default();
            pending.extend(sources.settings().map(str::to_owned));
        }
    }
    found
}
