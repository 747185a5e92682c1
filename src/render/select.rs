//! Selects the templates and addons to render, from the names that the user gave and the node's
//! settings.

use std::collections::BTreeMap;

use crate::catalog::{Addon, Group, ResolvedTemplate, TemplateId};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, one_of, quoted};
use crate::settings::{NodeContext, enabled_addons, known, named_addons};

pub struct Selection<'a> {
    /// The selected templates. The value is true if the template was requested by name.
    pub templates: BTreeMap<&'a TemplateId, bool>,
    pub addons: Vec<&'a Addon>,
}

/// Resolves `names` to templates and addons, and fails if a name is unknown or ambiguous. An
/// invalid setting is reported in `found` instead, and the templates that it would select are
/// skipped.
pub fn select<'a>(
    context: &NodeContext<'a>,
    names: &[String],
    found: &mut Diagnostics,
) -> Result<Selection<'a>> {
    let all = context.catalog.templates(context.distro);
    let (manifests, of_addons): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|id| id.group.addon().is_none());
    let mut templates = BTreeMap::new();
    let (mut addon_names, mut all_addons) = (Vec::new(), false);
    if names.is_empty() {
        let role = context.setting(known::KUBERNETES_MASTER);
        all_addons = found.keep(role.value()).flatten().is_some_and(tera::Value::is_truthy);
        templates.extend(manifests.iter().map(|id| (*id, false)));
    }
    for name in names {
        match name.trim_end_matches('/') {
            "addons" => all_addons = true,
            "manifests" => {
                manifests.iter().for_each(|id| _ = templates.entry(*id).or_insert(false))
            }
            name => match find(name, &manifests, context)? {
                Some(id) => _ = templates.insert(id, true),
                None => addon_names.push(name.strip_prefix("addons/").unwrap_or(name)),
            },
        }
    }
    let addons = match (all_addons, addon_names.is_empty()) {
        (true, _) => enabled_addons(&context.settings, &addon_names),
        (false, false) => named_addons(&context.settings, &addon_names),
        (false, true) => Ok(Vec::new()),
    };
    let addons = found.keep(addons).unwrap_or_default();
    addons.iter().for_each(|(addon, why)| log::info!("the addon {} is on: {why}", addon.name));
    let addons: Vec<_> = addons.into_iter().map(|(addon, _)| addon).collect();
    let is_on = |id: &&TemplateId| addons.iter().any(|addon| id.group.addon() == Some(&addon.name));
    templates.extend(of_addons.into_iter().filter(is_on).map(|id| (id, false)));
    Ok(Selection { templates, addons })
}

/// Finds the template called `name`. Returns `None` if the name refers to an addon.
fn find<'a>(
    name: &str,
    manifests: &[&'a TemplateId],
    context: &NodeContext,
) -> Result<Option<&'a TemplateId>> {
    let addons = context.catalog.addon_names();
    let is_addon = addons.contains(name.strip_prefix("addons/").unwrap_or(name));
    let stem = name.strip_prefix("manifests/").unwrap_or(name);
    let template = manifests.iter().copied().find(|id| id.stem == stem || id.to_string() == name);
    match (template, is_addon) {
        // If a template and an addon share the name, choose the one that this kube-env enables.
        (Some(id), true) => {
            let addon_is_on =
                enabled_addons(&context.settings, &[])?.iter().any(|(addon, _)| addon.name == name);
            match (is_on(&context.catalog.resolve(id, context.distro)?, context)?, addon_is_on) {
                (true, false) => Ok(Some(id)),
                (false, true) => Ok(None),
                _ => Diagnostic::error(format!("{name} is both a template and an addon"))
                    .hint(format!("write `manifests/{name}` or `addons/{name}`"))
                    .into(),
            }
        }
        (Some(_), false) | (None, true) => Ok(template),
        (None, false) => {
            let stems = manifests.iter().filter(|_| !name.starts_with("addons/"));
            let mut known: Vec<_> = stems.map(|id| id.stem.as_str()).chain(addons).collect();
            known.sort_unstable();
            known.dedup();
            let last = name.rsplit('/').next().unwrap_or(name);
            let is_a_path = (name.contains('/')
                && !name.starts_with("addons/")
                && !name.starts_with("manifests/"))
                || name.ends_with("env");
            let hint = match known.iter().find(|it| it.strip_prefix("kube-") == Some(last)) {
                _ if is_a_path => "a kube-env goes after `-e`, a loose file after `-f`, and the output after `--out`".into(),
                Some(meant) => format!("did you mean `{meant}`?"),
                None => one_of(last, known),
            };
            Diagnostic::error(format!("there is no template or addon {}", quoted(name)))
                .hint(hint)
                .into()
        }
    }
}

pub fn is_on(resolved: &ResolvedTemplate, context: &NodeContext) -> Result<bool> {
    resolved.header.when.as_ref().map_or(Ok(true), |when| when.holds(context))
}

/// The error for a template that was requested by name although its `when` condition is false.
pub fn disabled_template_error(resolved: &ResolvedTemplate) -> Diagnostics {
    let condition = resolved.header.when.as_ref();
    let inputs = condition.and_then(|when| when.inputs().ok()).unwrap_or_default();
    let deciding = inputs.settings().collect::<Vec<_>>().join(", ");
    let kind = if resolved.id.group == Group::Pod { "static pod" } else { "file" };
    Diagnostic::error(format!("with these settings, the node has no {kind} {}", resolved.id.stem))
        .at(condition.map(|when| when.place().clone()))
        .hint(format!(
            "that depends on {deciding}; `--set KEY=VALUE` changes a setting for one run"
        ))
        .into()
}
