//! Selects the catalog files that go into a bundle's `catalog/` folder, and their paths there.
//! `BundleBuilder::new` takes either the entire catalog or the files that some addons need.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::{ADDON_FIELDS, CatalogFile, Header, LayerKind, Part, Slot, UNDER};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::format::yaml::Field;
use crate::model::{Input, Reads};
use crate::settings::NodeContext;
use crate::template::Snippet;

/// File contents, keyed by path under `catalog/`.
pub type Contents = BTreeMap<String, Vec<u8>>;

/// Flattens the catalog's layers into one tree. If several layers supply the same file, the top
/// layer's version keeps its path, and the others go to `under/DEPTH/`. The lower versions are
/// still needed, because patches stack and headers are inherited.
pub fn flatten<'a>(slots: impl Iterator<Item = (&'a Slot, &'a [CatalogFile])>) -> Contents {
    let mut contents = Contents::new();
    for (_, stack) in slots {
        for (depth, level) in stack.chunk_by(|a, b| a.level == b.level).rev().enumerate() {
            let under = if depth == 0 { String::new() } else { format!("{UNDER}/{depth}/") };
            contents.extend(
                level.iter().map(|file| (format!("{under}{}", file.path), file.bytes.to_vec())),
            );
        }
    }
    contents
}

/// Flattens the catalog without the user-supplied files of `addons`. Their built-in files stay. An
/// `addon.yaml` also stays if it declares a setting that the rest of the catalog mentions.
pub fn without_addons(context: &NodeContext, addons: &[&str]) -> Contents {
    let is_dropped = |slot: &Slot| slot.part.addon().is_some_and(|name| addons.contains(&name));
    let rest = context.catalog.slots().filter(|(slot, _)| !is_dropped(slot));
    let rest: Vec<_> = rest.flat_map(|(_, files)| files).collect();
    let is_needed = |addon: &str| {
        let mut own = context.settings.declarations.iter().filter(|it| it.topic == addon);
        own.any(|declared| rest.iter().any(|file| file.contains(&declared.name)))
    };
    flatten(context.catalog.slots().map(|(slot, files)| match &slot.part {
        Part::Addon(name) if is_needed(name) => (slot, files),
        _ if is_dropped(slot) => {
            (slot, &files[..files.partition_point(|it| it.layer_kind() == LayerKind::BuiltIn)])
        }
        _ => (slot, files),
    }))
}

/// Collects the files of `addons`, with the partials and declarations that they use from outside
/// their folders. Layering the result on another catalog changes nothing else in that catalog.
pub fn of_addons(
    context: &NodeContext,
    addons: &[String],
    warnings: &mut Diagnostics,
) -> Result<Contents> {
    let mut contents = Contents::new();
    for addon in addons {
        let slots = || context.catalog.slots().filter(|(slot, _)| slot.part.addon() == Some(addon));
        contents.extend(flatten(slots()));
        let (partials, reads) = dependencies(context, addon, slots())?;
        for (slot, stack) in
            context.catalog.slots().filter(|(slot, _)| partials.contains(&slot.part))
        {
            let (Part::Partial { addon: None, name }, Some(file)) = (&slot.part, stack.last())
            else {
                continue;
            };
            let distro =
                slot.distro.as_ref().map(|distro| format!("distros/{distro}/")).unwrap_or_default();
            contents.insert(format!("{distro}addons/{addon}/partials/{name}"), file.bytes.to_vec());
        }
        warnings.append(warn_about_custom_facts(context, addon, &reads));
        for (index, text) in declarations(context, addons, reads)?.into_iter().enumerate() {
            contents
                .insert(format!("manifests/settings/{addon}-{index:02}.yaml"), text.into_bytes());
        }
    }
    Ok(contents)
}

/// Returns the partials that an addon's files include, and the inputs that they read.
fn dependencies<'a>(
    context: &NodeContext,
    addon: &str,
    slots: impl Iterator<Item = (&'a Slot, &'a [CatalogFile])>,
) -> Result<(BTreeSet<Part>, Reads)> {
    let catalog = context.catalog;
    let (used, mut reads) = (RefCell::new(BTreeSet::new()), Reads::default());
    let mut snippets: Vec<Snippet> = catalog.addon(addon).map(|addon| addon.images)?;
    for (slot, stack) in
        slots.filter(|(slot, _)| matches!(slot.part, Part::Template(_) | Part::Patch(_)))
    {
        let own_distro = slot.distro.as_ref().and_then(|name| catalog.distro(name).ok());
        let partials = |name: &str| {
            let (part, file) = catalog.partial(
                name,
                Some(addon),
                own_distro.as_ref().unwrap_or(context.distro),
                None,
            )?;
            used.borrow_mut().insert(part);
            file.source()
        };
        for file in stack {
            let Header { when, extra_flags, content_from, images, for_each, .. } =
                file.header()?.clone();
            reads = reads.union(&file.template(&partials)?.inputs());
            reads = reads
                .union(&Reads::of_settings(extra_flags.into_iter().flatten().chain(content_from)));
            snippets.extend(when.into_iter().chain(for_each).chain(images.into_iter().flatten()));
        }
    }
    for snippet in snippets {
        reads = reads.union(&snippet.inputs()?);
    }
    Ok((used.into_inner(), reads))
}

/// Warns about each fact that the addon reads and the base catalog does not define. An addon bundle
/// cannot carry a `distro.yaml`, because that file would replace the node's.
fn warn_about_custom_facts(context: &NodeContext, addon: &str, reads: &Reads) -> Diagnostics {
    let mut warnings = Diagnostics::default();
    let base = context.catalog.base_facts();
    for input in reads.iter() {
        if let Input::Fact(name) = input
            && !base.iter().any(|fact| **fact == **name)
        {
            let message =
                format!("{addon} reads the fact `{name}`, which an addon bundle cannot carry");
            warnings.push(
                Diagnostic::warning(message)
                    .hint("define that fact in the catalog that the bundle is used with"),
            );
        }
    }
    warnings
}

/// Returns the text of the settings files that an addon bundle must carry. They declare the
/// settings in `reads`, and the settings that those are derived from.
///
/// Two kinds of declaration are skipped. Those of the `packed` addons are already in the bundle,
/// and those of the base layer are left to the node's catalog.
fn declarations(context: &NodeContext, packed: &[String], reads: Reads) -> Result<Vec<String>> {
    let mut wanted = BTreeSet::new();
    let mut pending: Vec<String> = reads.settings().map(str::to_owned).collect();
    while let Some(key) = pending.pop() {
        if let Some(declaration) = context.settings.declarations.get(&key)
            && wanted.insert(declaration.name.clone())
        {
            pending.extend(declaration.inputs()?.settings().map(str::to_owned));
        }
    }
    let files = context.catalog.settings_files();
    let (base, own) = files.split_at(files.partition_point(|file| file.level == files[0].level));
    for file in base {
        Field::read(&file.source()?, |declared| {
            wanted.retain(|key| declared.raw.get(key).is_none());
            Ok(())
        })?;
    }
    let extract = |declared: Field| {
        let mut kept = serde_json::Map::new();
        for (key, fields) in declared.entries()? {
            if wanted.contains(key.text()?) {
                kept.insert(key.text()?.to_owned(), fields.to_json()?);
            }
        }
        Ok((!kept.is_empty()).then(|| format!("{:#}\n", serde_json::Value::Object(kept))))
    };
    let mut texts = Vec::new();
    for other in context
        .catalog
        .addon_names()
        .into_iter()
        .filter(|name| !packed.iter().any(|own| own == name))
    {
        for file in context.catalog.addon_files(other) {
            texts.extend(Field::read(&file.source()?, |file| {
                file.fields(&ADDON_FIELDS)?.get("settings").map_or(Ok(None), extract)
            })?);
        }
    }
    for file in own {
        texts.extend(Field::read(&file.source()?, extract)?);
    }
    Ok(texts)
}
