//! Gets an addon's objects from its source. A chart is rendered more than once, because comparing
//! the results is the only way to find out what it generates.

use std::collections::BTreeMap;
use std::process::Command;

use super::helm::{Chart, HelmRelease};
use super::source::{AddonSource, is_local};
use super::values::ChartValues;
use super::workspace::Workspace;
use super::{objects, program};
use crate::diagnostic::Result;
use crate::kube::Schema;
use crate::model::Node;
use crate::secret::Mask;
use crate::sys::{download, fs};

/// The objects of a source, from up to three runs.
pub struct Renders {
    /// The run that becomes the addon. Each secret value of the chart had a random stand-in.
    pub first: Vec<Node>,
    /// A run with other stand-ins. `None` if the source cannot generate anything.
    pub second: Option<Vec<Node>>,
    /// A run with the real secret values, if there are any and all are known. The settings get
    /// their values from it.
    pub real: Option<Vec<Node>>,
    /// The stand-ins of both runs, by the name of their setting.
    pub stand_ins: BTreeMap<String, [String; 2]>,
}

/// Renders a chart. Along the way, `values` learns which of its entries end up in a Secret.
pub fn of_chart(
    chart: &Chart,
    mut release: HelmRelease,
    values: &mut ChartValues,
    not_secrets: &[String],
) -> Result<Renders> {
    let render =
        |release: &HelmRelease, values: &ChartValues, secrets: &BTreeMap<String, String>| {
            chart.render(release, &values.texts(secrets), &Mask::new(secrets.values()))
        };
    let mut given = render(&release, values, &values.real_or_stand_ins()?)?;
    // Helm installs a chart's CRDs first, so its templates see their APIs.
    let known = release.apis.len();
    release.apis.extend(objects::defined_apis(&given));
    if release.apis.len() > known {
        given = render(&release, values, &values.real_or_stand_ins()?)?;
    }
    values.take_secrets_of(&given, not_secrets)?;
    let [one, other] = [values.stand_ins()?, values.stand_ins()?];
    if one.is_empty() {
        let second = Some(render(&release, values, &other)?);
        return Ok(Renders { first: given, second, real: None, stand_ins: BTreeMap::new() });
    }
    let with_stand_ins = |stand_ins| {
        render(&release, values, stand_ins).map_err(|it| it.map(|it| values.blame_stand_ins(it)))
    };
    let (first, second) = (with_stand_ins(&one)?, Some(with_stand_ins(&other)?));
    let pairs = one.into_iter().zip(other.into_values());
    let stand_ins = pairs.map(|((name, one), other)| (name, [one, other])).collect();
    Ok(Renders { first, second, real: values.unknown().is_empty().then_some(given), stand_ins })
}

/// Builds a kustomization or reads files. Also returns the digest of their text. `typed` are the
/// files as the command line gave them, if it did.
pub fn of_manifests(
    source: &AddonSource,
    typed: &[String],
    workspace: &Workspace,
    schema: &Schema,
) -> Result<(Renders, String)> {
    let mut texts = Vec::new();
    if let Some(location) = &source.kustomize {
        let folder = match is_local(location) {
            true => workspace.locate(location, "--kustomize")?,
            false => location.into(),
        };
        let mut kubectl = Command::new("kubectl");
        kubectl.args(["kustomize", "--"]).arg(folder);
        let hint = "name a folder with a kustomization.yaml that `kubectl kustomize` can build";
        texts.push((
            "kustomize's output".to_owned(),
            program::output(&mut kubectl, &Mask::default(), hint)?,
        ));
    }
    for (at, location) in source.files.iter().enumerate() {
        let bytes = match is_local(location) {
            true => fs::read(&workspace.locate(location, "--file")?)?,
            false => download::get(location)?,
        };
        texts.push((workspace.shown(location, typed.get(at).map(String::as_str)), bytes));
    }
    let (mut first, mut all) = (Vec::new(), Vec::new());
    for (name, bytes) in texts {
        let mut own = objects::read(&name, &bytes, schema)?;
        own.retain(|object| !first.contains(object));
        first.extend(own);
        all.extend(bytes);
    }
    let renders = Renders { first, second: None, real: None, stand_ins: BTreeMap::new() };
    Ok((renders, format!("sha256:{}", fs::sha256(&all))))
}
