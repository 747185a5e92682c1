//! Implements `kubekiln bundle build`, which writes a bundle through `pipeline::bundle` and reports
//! what was packed or left out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indicatif::HumanBytes;

use super::images::ImageArguments;
use crate::bundle::Options;
use crate::bundle::oci::{ImageCollector, Platform, PlatformChoice};
use crate::cli::arguments::{GateArguments, InputArguments};
use crate::cli::output::{self, count};
use crate::diagnostic::Result;
use crate::pipeline::bundle::BundleBuild;
use crate::pipeline::images::has_mirror;
use crate::sys::fs;

/// Pack the catalog, the files rendered from this kube-env, programs and images; secrets are left
/// out
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("downloads").multiple(true))]
#[command(after_help = "\
Examples:
  kubekiln bundle build -e kube-env --distro flatcar -o cluster.tar.gz
  kubekiln bundle build -e kube-env --pull --pull-programs --sign key -o cluster.tar.gz
  kubekiln bundle build -c my-catalog --addon grafana --images grafana.tar -o grafana.tar.gz")]
pub struct Build {
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    gate: GateArguments,
    /// Build an addon bundle with this addon and its dependencies; repeatable
    #[arg(long, value_name = "NAME")]
    addon: Vec<String>,
    #[command(flatten)]
    images: ImageArguments,
    /// The platform of the images and programs, or `all`; repeatable
    #[arg(long, value_name = "OS/ARCH", default_value = "linux/amd64", value_delimiter = ',', value_parser = PlatformArgument::parse)]
    platform: Vec<PlatformArgument>,
    /// Include a program, or a folder of programs, under this name; repeatable
    #[arg(long, value_name = "NAME=PATH", value_parser = named_path)]
    binary: Vec<(String, PathBuf)>,
    /// Download the kubelet, kubectl and the CNI plugins, unless --binary gives them
    #[arg(long, group = "downloads")]
    pull_programs: bool,
    /// Sign the bundle with this SSH key
    #[arg(long, value_name = "KEYFILE")]
    sign: Option<PathBuf>,
    /// Pack the catalog even if its files contain a literal Secret or private key
    #[arg(long)]
    include_literal_secrets: bool,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
}

/// One `--platform`. `None` stands for `all`.
#[derive(Clone)]
struct PlatformArgument(Option<Platform>);

impl PlatformArgument {
    fn parse(text: &str) -> Result<Self, String> {
        (text != "all").then(|| Platform::parse_argument(text)).transpose().map(Self)
    }
}

impl Build {
    pub fn run(self) -> Result<()> {
        let named = BTreeSet::from_iter(self.platform.iter().filter_map(|it| it.0.clone()));
        let all = self.platform.iter().any(|it| it.0.is_none());
        let platforms = PlatformChoice { named: Vec::from_iter(named), all };
        let (sources, policy) = self.gate.sources(self.inputs)?;
        let mut inputs = sources.load()?;
        inputs.default_to_master()?;
        let gather = |gathering: &mut ImageCollector, out: &Path| {
            self.images.gather(gathering, out, &inputs.trust)
        };
        let program_cache = self.pull_programs.then(|| self.images.cache()).transpose()?;
        let build = BundleBuild {
            options: Options {
                addons: &self.addon,
                include_literal_secrets: self.include_literal_secrets,
            },
            policy,
            programs: &self.binary,
            program_cache: program_cache.as_deref(),
            platforms: &platforms,
            gather: self.images.has_source().then_some(&gather),
            signing_key: self.sign.as_deref(),
            out: &self.out,
        };
        let (index, warnings) = build.run(&inputs)?;
        output::report(&warnings);
        for left_out in &index.addons_left_out {
            let (addon, reason) = (&left_out.addon, &left_out.reason);
            output::note(&format!("left out of the bundle: the addon {addon}, as {reason}"));
        }
        for left_out in &index.left_out {
            let (template, reason) = (&left_out.template, &left_out.reason);
            output::note(&format!(
                "packed as a template that each node renders at boot: {template}, as {reason}"
            ));
        }
        let images = match (index.images.len(), self.images.has_source()) {
            (0, false) if has_mirror(&inputs.context()) => {
                "and no images; the nodes pull them from IMAGE_MIRROR".to_owned()
            }
            (0, false) => "and no images; `--images PATH` or `--pull` adds them".to_owned(),
            (0, true) => "and no images, as nothing in the bundle refers to an image".to_owned(),
            (number, _) => format!("{}, with {}", HumanBytes(index.size()), count(number, "image")),
        };
        output::note(&format!("{}: {} packed, {images}", self.out.display(), super::files(&index)));
        Ok(())
    }
}

fn named_path(text: &str) -> Result<(String, PathBuf), &'static str> {
    match text.split_once('=') {
        Some((name, path)) if fs::is_plain_relative(name) && !path.is_empty() => {
            Ok((name.to_owned(), path.into()))
        }
        _ => Err("write a name and a path, as in kubelet=./kubelet or cni=/opt/cni/bin"),
    }
}
