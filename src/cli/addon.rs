//! Implements `kubekiln addon add` and `kubekiln addon update`, which run `pipeline::addon` and
//! print what changed.

use std::path::PathBuf;

use super::arguments::{GateArguments, InputArguments};
use super::output::{self, count};
use crate::diagnostic::Result;
use crate::diff::view::{self, ViewFormat};
use crate::pipeline::addon::{PackagedAddon, Packaging, SourceChange};

/// Turn a Helm chart, a kustomization or a release's YAML into an addon, and keep it up to date
#[derive(clap::Subcommand)]
#[command(after_help = "\
Examples:
  kubekiln addon add shop -c site -e kube-env --helm ./chart --namespace shop
  kubekiln addon update shop -c site")]
pub enum AddonAction {
    /// Write a source's objects into the last -c folder as plain manifests, and record the source
    #[command(after_help = "\
Examples:
  kubekiln addon add shop -c site -e kube-env --helm ./chart --values shop.yaml --secrets shop.env
  kubekiln addon add shop -c site -e kube-env --helm shop --repo https://charts.example --version 1.2.0
  kubekiln addon add shop -c site --kustomize overlays/site
  kubekiln addon add shop -c site --file https://shop.example/v1.2.0/install.yaml --namespace shop")]
    #[command(mut_group("source", |group| group.required(true)))]
    Add {
        /// The addon's name, which is also the name of the Helm release
        name: String,
        #[command(flatten)]
        arguments: AddonArguments,
    },
    /// Make an addon again from its source, and show what changed; flags override the recorded source
    #[command(after_help = "\
Examples:
  kubekiln addon update -c site
  kubekiln addon update shop -c site --version 1.3.0 --dry-run")]
    Update {
        /// The addon [default: every addon with a source in the last -c folder]
        name: Option<String>,
        /// Discard hand edits to generated files, and accept patches that no longer apply
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        arguments: AddonArguments,
    },
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").args(["helm", "kustomize", "file"]))]
pub struct AddonArguments {
    /// A chart: a folder, a .tgz, an oci:// reference, REPOSITORY/NAME, or a name in --repo
    #[arg(long, value_name = "CHART")]
    helm: Option<String>,
    /// A folder with a kustomization.yaml
    #[arg(long, value_name = "DIR")]
    kustomize: Option<String>,
    /// A file of manifests; repeatable
    #[arg(long, value_name = "PATH-OR-URL")]
    file: Vec<String>,
    /// The namespace for objects that name none; the addon creates it
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// The URL of the chart's repository
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
    /// The chart's version, or a range of versions [default: the recorded one, or else the newest]
    #[arg(long, value_name = "VERSION")]
    version: Option<String>,
    /// Reach the chart's registry without TLS
    #[arg(long)]
    plain_http: bool,
    /// A values file for the chart, of which the addon keeps a copy without secrets; repeatable
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// An API that CRDs add to the cluster, for a chart that looks for it; repeatable
    #[arg(long, value_name = "GROUP/VERSION[/KIND]", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// A kube-env file outside the catalog, to which missing values of secret settings are added
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// An object whose fixed data is only configuration, and stays in the catalog; repeatable
    #[arg(long, value_name = "NAME")]
    not_secret: Vec<String>,
    /// A value of the chart, such as `auth.user`, that is not secret; repeatable
    #[arg(long, value_name = "PATH")]
    public_value: Vec<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    gate: GateArguments,
}

impl AddonAction {
    pub fn run(self) -> Result<()> {
        let (packaged, options) = match self {
            Self::Add { name, arguments } => {
                let options = arguments.packaging(false)?;
                (options.add(&name)?, options)
            }
            Self::Update { name, force, arguments } => {
                let options = arguments.packaging(force)?;
                (options.update(name.as_deref())?, options)
            }
        };
        packaged.iter().try_for_each(|addon| print(addon, &options))
    }
}

impl AddonArguments {
    fn packaging(self, force: bool) -> Result<Packaging> {
        let (sources, policy) = self.gate.sources(self.inputs)?;
        let change = SourceChange {
            helm: self.helm,
            kustomize: self.kustomize,
            files: self.file,
            repo: self.repo,
            version: self.version,
            plain_http: self.plain_http,
            values: self.values,
            public_values: self.public_value,
            api_versions: self.api_versions,
            namespace: self.namespace,
            not_secrets: self.not_secret,
        };
        Ok(Packaging {
            sources,
            policy,
            change,
            secrets_file: self.secrets,
            force,
            dry_run: self.dry_run,
        })
    }
}

fn print(addon: &PackagedAddon, options: &Packaging) -> Result<()> {
    let PackagedAddon { name, versions, unset, saved, .. } = addon;
    if let Some(diff) = addon.diff.as_ref().filter(|diff| !diff.same) {
        output::print_coloured(&view::show(diff, ViewFormat::Text))?;
    }
    output::report(&addon.warnings);
    let version = match versions {
        [Some(old), Some(new)] if old != new => format!("version {old} to {new}, "),
        [_, Some(new)] => format!("version {new}, "),
        _ => String::new(),
    };
    let tense = if options.dry_run { "would be " } else { "" };
    let changes = match addon.changed_files {
        0 => "up to date".into(),
        number => format!("{} {tense}changed", count(number, "file")),
    };
    let (folder, objects) = (addon.folder.display(), count(addon.objects, "object"));
    output::note(&format!("{folder}: {version}{objects}, {changes}"));
    addon.notes.iter().for_each(|note| output::note(note));
    if let Some(file) = options.secrets_file.as_ref().filter(|_| !saved.is_empty()) {
        let file = file.display();
        output::note(&format!("{tense}added to {file}: {}", saved.join(", ")));
        output::note(&format!(
            "keep that file out of git, and give it to the masters with `-e {file}`"
        ));
    }
    if let Some(file) = options.secrets_file.as_ref().filter(|it| saved.is_empty() && !it.exists())
    {
        let file = file.display();
        output::note(&format!(
            "there are no secrets to save, so {file} is not written and needs no `-e`"
        ));
    }
    if !unset.is_empty() {
        let catalogs = options.sources.catalogs.iter().map(|it| format!(" -c {}", it.display()));
        let values = options.change.values.iter().map(|it| format!(" --values {}", it.display()));
        let flags = String::from_iter(catalogs.chain(values));
        output::note(&format!(
            "the masters' kube-env needs these secret settings: {}",
            unset.join(", ")
        ));
        output::note(&format!(
            "unless you have values for them, run: kubekiln addon update {name}{flags} --secrets FILE"
        ));
    }
    if addon.diff.is_none() {
        output::note(&format!(
            "to ship the addon, build it with `bundle build -c CATALOG --addon {name}`; or add {name} to ADDONS in the kube-env, and build the cluster's bundle with `-c CATALOG`"
        ));
    }
    Ok(())
}
