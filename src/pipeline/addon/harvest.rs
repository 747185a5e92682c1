//! Runs an addon's source, and takes the secrets out of its objects and its values.

use std::collections::{BTreeMap, BTreeSet};

use super::description::Description;
use super::helm::{self, Chart, HelmRelease};
use super::hidden_images::{self, HiddenImage};
use super::secrets::SecretExtractor;
use super::setting::SecretSetting;
use super::source::{ResolvedSource, is_local};
use super::values::{ChartValues, KnownValue};
use super::workspace::Workspace;
use super::{Packaging, leaves, objects, upstream};
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::kube::Schema;
use crate::model::Node;

/// What a source gives, with its secrets taken out.
#[derive(Default)]
pub struct Harvest {
    pub objects: Vec<Node>,
    pub settings: Vec<SecretSetting>,
    /// The settings of the chart's values, which the user supplies.
    pub given: Vec<String>,
    /// The text of each kept values file.
    pub values: Vec<String>,
    pub summary: Option<String>,
    pub hidden_images: Vec<HiddenImage>,
}

/// The cluster that an addon is made for.
pub struct TargetCluster<'a> {
    pub kubernetes: Option<String>,
    pub schema: &'a Schema,
    /// The APIs that the required addons add.
    pub apis: Vec<String>,
}

/// Runs the source, and records in `description` what it resolved to.
pub fn run(
    options: &Packaging,
    name: &str,
    description: &mut Description,
    cluster: &TargetCluster,
    workspace: &Workspace,
    known: KnownValue,
    earlier: &[String],
) -> Result<Harvest> {
    let Description { source, namespace, not_secrets, .. } = description;
    let (given, kubernetes) = (&options.change.values, cluster.kubernetes.clone());
    let mut values = ChartValues::read(name, given, source, workspace, known)?;
    let mut harvest = Harvest::default();
    let renders = if let Some(location) = source.helm.clone() {
        let chart = Chart::open(&location, options.change.helm.as_deref(), source, workspace)?;
        let added = cluster.apis.iter().chain(&source.api_versions).cloned();
        let release = HelmRelease {
            name,
            namespace: namespace.as_deref().unwrap_or("default"),
            kubernetes: kubernetes.as_deref().unwrap_or_default(),
            apis: BTreeSet::from_iter(helm::built_in_apis(cluster.schema).chain(added)),
            schema: cluster.schema,
        };
        let renders = upstream::of_chart(&chart, release, &mut values, not_secrets)?;
        // A path always gives the version that is there.
        source.version.take_if(|_| is_local(&location));
        source.resolved =
            ResolvedSource { version: chart.version, digest: Some(chart.digest), kubernetes };
        harvest.summary = chart.summary;
        renders
    } else {
        let (renders, digest) =
            upstream::of_manifests(source, &options.change.files, workspace, cluster.schema)?;
        source.resolved = ResolvedSource { version: None, digest: Some(digest), kubernetes };
        renders
    };
    if renders.first.is_empty() {
        let hint = "check its path or URL, and the values that turn its parts on";
        return Diagnostic::error(format!("the source of {name} gives no objects"))
            .hint(hint)
            .into();
    }
    let is_unmatched =
        |entry: &&String| !renders.first.iter().any(|it| objects::is_named(entry, it));
    if let Some(entry) = options.change.not_secrets.iter().find(is_unmatched) {
        return Diagnostic::error(format!("the source of {name} has no object {}", quoted(entry)))
            .hint("give `--not-secret` an object's NAME or NAMESPACE/NAME")
            .into();
    }
    if values.has_new_secrets && given.is_empty() && options.secrets_file.is_none() {
        return Diagnostic::error(format!("a values file of {name} holds a secret, which must leave the catalog"))
            .notes(values.settings.values().map(|it| it.meaning.clone()))
            .hint("pass `--secrets FILE` to move it there; if it is not secret, pass its path with `--public-value`")
            .into();
    }
    let leaves = leaves::find(&renders, not_secrets)
        .map_err(|failure| failure.map(|it| values.blame_stand_ins(it)))?;
    let has_real_values = values.unknown().is_empty();
    harvest.values = values.texts(&BTreeMap::new());
    harvest.given.extend(values.settings.keys().cloned());
    let images = hidden_images::clear_images(renders.real.as_ref().unwrap_or(&renders.first));
    let extractor = SecretExtractor::new(name, renders, values.settings.into_values().collect());
    (harvest.objects, harvest.settings) = extractor.run(leaves, earlier)?;
    harvest.hidden_images = hidden_images::find(images, &harvest.objects, &harvest.settings);
    // A generated value may have been computed from a stand-in, and must then not be saved.
    harvest
        .settings
        .iter_mut()
        .filter(|it| it.is_generated && !has_real_values)
        .for_each(|it| it.value = None);
    if let Some(namespace) = namespace {
        harvest.objects.extend(objects::missing_namespace(
            namespace,
            &harvest.objects,
            cluster.schema,
        )?);
    }
    Ok(harvest)
}
