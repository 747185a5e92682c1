//! Makes one addon from its source, and plans the changes to its folder.

use std::collections::BTreeMap;

use super::description::{self, Description};
use super::harvest::{self, TargetCluster};
use super::record::{self, GenerationRecord};
use super::secrets_file::SecretsFile;
use super::setting::SecretSetting;
use super::source::is_local;
use super::values::KnownValue;
use super::workspace::Workspace;
use super::{PackagedAddon, Packaging, objects, review};
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::pipeline::inputs::Inputs;
use crate::settings::known;

pub fn addon(
    options: &Packaging,
    name: &str,
    is_new: bool,
    workspace: &mut Workspace,
    secrets: &mut SecretsFile,
) -> Result<PackagedAddon> {
    let mut description = Description::read(workspace, name)?;
    let (old_source, mut warnings) = (description.source.clone(), Diagnostics::default());
    let old_record =
        if is_new { GenerationRecord::default() } else { GenerationRecord::read(workspace, name)? };
    description.change(&options.change, workspace)?;

    let mut inputs = workspace.load(None)?;
    let given = inputs.context().setting(known::KUBERNETES_VERSION).text()?;
    let assumed =
        given.is_none().then(|| assumed_version(&description, &inputs, &mut warnings)).flatten();
    if assumed.is_some() {
        inputs = workspace.load(assumed.as_deref())?;
    }
    let policy = options.policy;
    let old_plan = (!is_new).then(|| review::plan(&inputs, name, policy)).transpose()?;
    let files = old_plan.iter().flat_map(|plan| &plan.rendering.files);
    let required = files.filter(|file| file.template.group.addon() != Some(name));
    let context = inputs.context();
    let cluster = TargetCluster {
        kubernetes: given.or(assumed.clone()),
        schema: context.settings.schema()?,
        apis: objects::defined_apis(required.flat_map(|file| &file.objects)),
    };

    let earlier = Vec::from_iter(old_record.settings.keys().cloned());
    let known = |setting: &str| secrets.value(setting, &inputs.env);
    let harvest =
        harvest::run(options, name, &mut description, &cluster, workspace, &known, &earlier)?;
    let (mut record, texts) = old_record.lay_out(&harvest.objects, workspace, name);
    let edits = old_record.hand_edits(&record, workspace, name)?;
    if !options.force {
        edits.checked()?;
    }
    let fingerprint =
        |it: &SecretSetting| it.fingerprint().filter(|_| !harvest.given.contains(&it.name));
    record.settings.extend(harvest.settings.iter().map(|it| (it.name.clone(), fingerprint(it))));
    let mut notes = Vec::new();
    if is_new {
        description.introduce(harvest.summary.as_deref());
        let is_taken = inputs.catalog.addon_names().contains(name);
        notes.extend(is_taken.then(|| {
            format!("it replaces the addon {name} that the catalog had, with its settings")
        }));
    }
    review_settings(&harvest.settings, [&old_record, &record], &known, &mut notes, &mut warnings);
    let (source, old) = (description.source.clone(), &old_source.resolved);
    let is_remote_chart =
        source.helm.as_ref().is_some_and(|it| !is_local(it)) && source.helm == old_source.helm;
    if is_remote_chart
        && old.version == source.resolved.version
        && old.digest != source.resolved.digest
    {
        let changed =
            Diagnostic::warning("the chart's contents have changed, although its version has not");
        warnings.push(
            changed
                .rule(rule::DOUBTFUL_SOURCE)
                .hint("make sure that its publisher meant to replace it"),
        );
    }
    let (kept, missing): (Vec<_>, Vec<_>) =
        harvest.settings.iter().partition(|it| known(&it.name).is_some());
    let mut unset = Vec::from_iter(missing.iter().map(|it| it.name.clone()));
    let mut saved = Vec::new();
    if secrets.path.is_some() {
        if let Some(unknown) =
            missing.iter().filter(|it| it.value.is_none()).min_by_key(|it| it.is_generated)
        {
            return Diagnostic::error(format!(
                "{} is not set, and the other secrets may depend on it",
                unknown.name
            ))
            .notes([unknown.meaning.clone()])
            .hint("add it to the `--secrets` file, or pass your original files with `--values`")
            .into();
        }
        secrets.add(&missing, &kept)?;
        saved = std::mem::take(&mut unset);
    }
    // The user has been told of the earlier settings.
    unset.retain(|setting| !earlier.contains(setting));

    let stale = old_record.files.keys().chain(&old_source.values).map(|file| (file.clone(), None));
    let mut files = BTreeMap::from_iter(stale);
    let values = source.values.iter().cloned().zip(harvest.values);
    files.extend(texts.into_iter().chain(values).map(|(file, text)| (file, Some(text))));
    // The record is written last, so that an interrupted update can be repeated.
    let last = [
        (description::FILE, description.finish(&earlier, &harvest.settings)?),
        (record::FILE, record.to_text()),
    ];
    let mut changed_files = 0;
    for (file, text) in files.into_iter().chain(last.map(|(file, text)| (file.into(), Some(text))))
    {
        changed_files += usize::from(workspace.set(name, &file, text)?);
    }

    let new_inputs = workspace.load(assumed.as_deref())?;
    let plan = review::plan(&new_inputs, name, policy)?;
    let mut warnings = Policy::without_allowed(warnings, &plan.context);
    warnings.append(review::verdict(
        options,
        name,
        old_plan.as_ref(),
        &plan,
        &harvest.hidden_images,
    )?);
    let versions = [old_source.resolved.version, source.resolved.version];
    let sides = match &versions {
        [Some(old), Some(new)] if old != new => [old, new].map(|it| format!("{name} {it}")),
        _ => ["before", "after"].map(|it| format!("{name} {it}")),
    };
    Ok(PackagedAddon {
        name: name.into(),
        folder: workspace.addon_folder(name),
        diff: old_plan.map(|old| review::compare(sides, [old, plan])).transpose()?,
        warnings: options.policy.judge(warnings)?,
        objects: harvest.objects.len(),
        versions,
        changed_files,
        unset,
        saved,
        notes,
    })
}

/// The Kubernetes version to use if no input gives one: the recorded one, or for a new chart the
/// newest release.
fn assumed_version(
    description: &Description,
    inputs: &Inputs,
    warnings: &mut Diagnostics,
) -> Option<String> {
    description.source.resolved.kubernetes.clone().or_else(|| {
        let newest = description.source.helm.as_ref().and(inputs.catalog.releases().pop())?;
        let key = known::KUBERNETES_VERSION;
        warnings.push(
            Diagnostic::warning(format!(
                "{key} is not set, so the chart is rendered for Kubernetes {newest}"
            ))
            .rule(rule::UNKNOWN_RELEASE)
            .hint(format!("pass your cluster's kube-env with `-e`, or `--set {key}=...`")),
        );
        Some(newest.to_string())
    })
}

/// Reports the settings whose value the user may have to look at.
fn review_settings(
    settings: &[SecretSetting],
    [old, new]: [&GenerationRecord; 2],
    known: KnownValue,
    notes: &mut Vec<String>,
    warnings: &mut Diagnostics,
) {
    for SecretSetting { name, value, meaning, .. } in settings.iter().filter(|it| !it.is_generated)
    {
        let has_changed =
            old.settings.get(name).is_some_and(|it| Some(it) != new.settings.get(name));
        let own = known(name);
        if has_changed && own != *value {
            warnings.push(
                Diagnostic::warning(format!("the source has a new value for {name}, but the cluster gets yours"))
                    .rule(rule::DOUBTFUL_SETTING)
                    .notes([meaning.clone()])
                    .hint("to take the new value, remove yours and update with `--secrets FILE`; if the object is only configuration, pass `--not-secret NAME`"),
            );
        } else if own.is_some() && own != *value {
            notes.push(format!("your {name} differs from the source's value, and is kept"));
        }
    }
    let unused = old.settings.keys().filter(|name| !new.settings.contains_key(*name));
    notes.extend(
        unused.map(|name| format!("{name} is no longer used; remove it from your kube-env")),
    );
}
