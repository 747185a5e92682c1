//! Finds literal secrets in catalog files, so that `bundle build` does not pack them by accident.
//! Every branch of every template is searched, including those that this build does not render.

use std::collections::HashSet;

use super::contents::Contents;
use crate::catalog::{CatalogFile, Group, LayerKind, Part, Slot, TemplateOutline};
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, did_you_mean, quoted, rule};
use crate::kube::secrets::Reason;
use crate::secret;
use crate::settings::{Fallback, NodeContext};

const MAKE_SETTING: &str = "make it a secret setting, which each node gets from its kube-env";
const PACK_ANYWAY: &str = "or pass --include-literal-secrets, and keep the bundle secret";

/// A secret that is written directly in a catalog file.
pub struct LiteralSecret<'a> {
    /// The addon that the file belongs to, if any.
    pub addon: Option<&'a str>,
    pub error: Diagnostic,
}

impl<'a> LiteralSecret<'a> {
    /// `if_harmless` is the part of the hint that explains how to mark the value as not secret. It
    /// is either empty or ends with a semicolon and a space.
    fn new(slot: &'a Slot, message: String, if_harmless: &str) -> Self {
        let hint = format!("{MAKE_SETTING}; {if_harmless}{PACK_ANYWAY}");
        Self { addon: slot.part.addon(), error: Diagnostic::error(message).hint(hint) }
    }
}

/// Finds the literal secrets in the `packed` files. Entries of `not_secrets` that match no object
/// are added to `warnings`.
pub fn find<'a>(
    context: &NodeContext<'a>,
    packed: &Contents,
    warnings: &mut Diagnostics,
) -> Result<Vec<LiteralSecret<'a>>> {
    let packed_bytes: HashSet<&[u8]> = packed.values().map(Vec::as_slice).collect();
    let mut search = SecretSearch { context, found: Vec::new(), owners: Vec::new() };
    for (slot, stack) in context.catalog.slots() {
        for file in stack.iter().filter(|file| file.layer_kind() != LayerKind::BuiltIn) {
            if packed_bytes.contains(&*file.bytes) {
                search.file(slot, file)?;
            }
        }
    }
    search.defaults(packed)?;
    search.facts(&packed_bytes);
    warnings.append(search.unused_exceptions(&packed_bytes)?);
    Ok(search.found)
}

struct SecretSearch<'s, 'a> {
    context: &'s NodeContext<'a>,
    found: Vec<LiteralSecret<'a>>,
    /// The addon, namespace and name of each object that has secret values.
    owners: Vec<(&'a str, String, String)>,
}

impl<'a> SecretSearch<'_, 'a> {
    fn file(&mut self, slot: &'a Slot, file: &CatalogFile) -> Result<()> {
        let (source, header) = (file.source()?, file.header()?);
        let is_searched = header.secret != Some(false);
        let holds = |what: &str| format!("{} holds {what}", file.name());
        let if_harmless = "if it is not a secret, put `secret: false` in the file's header; ";
        let is_node_file = matches!(&slot.part, Part::Template(id) if id.group == Group::File);
        if let Some(what) = secret::secret_in(source.text()).filter(|_| is_searched) {
            self.found.push(LiteralSecret::new(slot, holds(what), ""));
            return Ok(());
        }
        let is_template =
            matches!(slot.part, Part::Template(_) | Part::Patch(_) | Part::Partial { .. });
        let is_marked = header.secret == Some(true) || (is_node_file && header.marks_secret());
        if !is_template {
            return Ok(());
        }
        let outline = match self.context.catalog.outline(slot, file) {
            // A partial may be a fragment that is valid only in the template that includes it.
            Err(_) if matches!(slot.part, Part::Partial { .. }) => return Ok(()),
            outline => outline?,
        };
        let with_defaults = outline.template.inputs_with_defaults();
        if with_defaults.settings().any(|key| self.context.setting(key).binding.secret) {
            self.found.push(LiteralSecret::new(slot, holds("a default for a secret setting"), ""));
        } else if is_marked && self.is_literal(&outline, &outline.text) {
            let what = "text that its header marks as secret with `secret` or `mode`";
            self.found.push(LiteralSecret::new(slot, holds(what), if_harmless));
        } else if is_node_file
            && is_searched
            && let Some(what) = secret::secret_in_file(&file.path, &outline.text)
        {
            self.found.push(LiteralSecret::new(slot, holds(what), if_harmless));
        } else {
            self.objects(slot, file, &outline, is_searched)?;
        }
        Ok(())
    }

    fn objects(
        &mut self,
        slot: &'a Slot,
        file: &CatalogFile,
        outline: &TemplateOutline,
        is_searched: bool,
    ) -> Result<()> {
        let addon = slot.part.addon().map(|name| self.context.catalog.addon(name)).transpose()?;
        let exceptions = addon.map(|addon| addon.not_secrets).unwrap_or_default();
        for value in outline.secret_values() {
            let (namespace, name) = value.owner.clone().unwrap_or_default();
            self.owners
                .extend(slot.part.addon().map(|addon| (addon, namespace.clone(), name.clone())));
            let is_excepted =
                exceptions.iter().any(|(entry, _)| entry_matches(entry, &namespace, &name));
            let is_named = !name.is_empty() && outline.settings_in(&name).is_empty();
            let shown = if is_named { format!(" {}", quoted(&name)) } else { String::new() };
            let what = match value.reason {
                Reason::SecretData if !is_excepted => {
                    format!("a Secret{shown} whose data is written out")
                }
                Reason::Password if !is_excepted && is_searched => {
                    format!("an object{shown} with a password written out")
                }
                Reason::Holds(what) if is_searched => what.to_owned(),
                _ => continue,
            };
            let is_content = matches!(value.reason, Reason::Holds(_));
            if is_content || value.owner.is_none() || self.is_literal(outline, &value.text) {
                let if_harmless = match slot.part.addon().filter(|_| is_named && !is_content) {
                    Some(addon) => format!(
                        "if it is only configuration, add{shown} to `not_secrets` in addons/{addon}/addon.yaml; "
                    ),
                    None if value.reason == Reason::Password => {
                        "if it is not a secret, put `secret: false` in the file's header; ".into()
                    }
                    None => String::new(),
                };
                self.found.push(LiteralSecret::new(
                    slot,
                    format!("{} holds {what}", file.name()),
                    &if_harmless,
                ));
            }
        }
        Ok(())
    }

    /// Whether a secret value is a literal: it contains fixed text and reads no secret setting. If
    /// the value does read a secret setting, the fixed text around that setting is assumed
    /// harmless.
    fn is_literal(&self, outline: &TemplateOutline, text: &str) -> bool {
        let is_secret_itself = |key: &str| {
            self.context.setting(key).binding.secret
                && !self.context.settings.declarations.is_secret_by_flow(key)
        };
        let is_secret = |key: &String| {
            is_secret_itself(key)
                || self.context.setting(key).binding.via.settings().any(is_secret_itself)
        };
        TemplateOutline::has_own_text(text) && !outline.settings_in(text).iter().any(is_secret)
    }

    /// Finds secrets in the defaults of packed setting declarations.
    fn defaults(&mut self, packed: &Contents) -> Result<()> {
        let declaring = packed
            .iter()
            .filter(|(path, _)| path.contains("/settings/") || path.ends_with("/addon.yaml"));
        for declaration in self.context.settings.declarations.iter() {
            let (text, place) = match &declaration.fallback {
                Fallback::Default(text, place)
                    if declaration.secret || secret::is_secret_value(text) =>
                {
                    (text.as_str(), place)
                }
                Fallback::Derive(snippet) if declaration.secret && snippet.inputs()?.is_empty() => {
                    (snippet.code(), snippet.place())
                }
                _ => continue,
            };
            let name = &declaration.name;
            if !text.is_empty()
                && declaring.clone().any(|(_, it)| String::from_utf8_lossy(it).contains(name))
            {
                let message = format!("the secret setting {name} has a default, at {place}");
                self.add_at(
                    place,
                    message,
                    "if it is not a secret, declare it with `secret: false`; ",
                );
            }
        }
        Ok(())
    }

    /// Finds secret facts in packed distro files.
    fn facts(&mut self, packed: &HashSet<&[u8]>) {
        let catalog = self.context.catalog;
        for distro in catalog.distro_names().filter_map(|name| catalog.distro(name).ok()) {
            for (name, fact) in distro.facts.iter().filter(|(_, fact)| fact.secret) {
                if catalog
                    .file_at(&fact.place)
                    .is_some_and(|(_, file)| packed.contains(&*file.bytes))
                {
                    self.add_at(
                        &fact.place,
                        format!("the fact `{name}` is a secret, at {}", fact.place),
                        "",
                    );
                }
            }
        }
    }

    fn add_at(&mut self, place: &Place, message: String, if_harmless: &str) {
        let mut slots = self.context.catalog.slots();
        let slot = slots.find(|(_, files)| files.iter().any(|file| file.holds(place)));
        self.found.extend(slot.map(|(slot, _)| LiteralSecret::new(slot, message, if_harmless)));
    }

    /// Warns about each entry of `not_secrets` that matches no object.
    fn unused_exceptions(&self, packed: &HashSet<&[u8]>) -> Result<Diagnostics> {
        let (catalog, mut found) = (self.context.catalog, Diagnostics::default());
        for addon in catalog.addons()? {
            let owners = self.owners.iter().filter(|(own, ..)| *own == addon.name);
            let is_packed =
                catalog.addon_files(&addon.name).iter().any(|it| packed.contains(&*it.bytes));
            for (entry, place) in addon.not_secrets.iter().filter(|_| is_packed) {
                if !owners.clone().any(|(_, namespace, name)| entry_matches(entry, namespace, name))
                {
                    let hint = did_you_mean(entry, owners.clone().map(|(.., name)| name.as_str()));
                    let message = format!(
                        "the addon {} has no Secret {} with data",
                        addon.name,
                        quoted(entry)
                    );
                    let unused =
                        Diagnostic::warning(message).rule(rule::STRAY_FILE).at(place.clone());
                    found.push(unused.hint(hint.unwrap_or("remove it from `not_secrets`".into())));
                }
            }
        }
        Ok(found)
    }
}

/// Whether an entry of `not_secrets` (`NAME` or `NAMESPACE/NAME`) matches an object. An object that
/// leaves its namespace to the addon is matched by name alone.
pub fn entry_matches(entry: &str, namespace: &str, name: &str) -> bool {
    let (wanted_namespace, wanted_name) = entry.split_once('/').unwrap_or((namespace, entry));
    wanted_name == name
        && !name.is_empty()
        && (namespace.is_empty() || wanted_namespace == namespace)
}
