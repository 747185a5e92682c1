//! `kubekiln bundle build`

use std::path::{Path, PathBuf};

use indicatif::HumanBytes;

use super::images::ImageArguments;
use crate::bundle::{Options, Packing, Signer};
use crate::check::Policy;
use crate::cli::arguments::{GateArguments, InputArguments};
use crate::cli::output::{self, count};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::oci::{Gathering, Platform};
use crate::stream::{GZIP, Slice};
use crate::{fs, images};

/// Pack the catalog, what it renders from this kube-env, programs and images, without any secret
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln bundle build -e kube-env --distro flatcar -o cluster.tar.gz
  kubekiln bundle build -e kube-env --pull --binary kubelet=kubelet --sign key -o cluster.tar.gz
  kubekiln bundle build -c my-catalog --addon grafana --images grafana.tar -o grafana.tar.gz")]
pub struct Build {
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    gate: GateArguments,
    /// Make an addon bundle of this addon and what it needs; repeatable
    #[arg(long, value_name = "NAME")]
    addon: Vec<String>,
    #[command(flatten)]
    images: ImageArguments,
    /// What the images and programs are for; repeatable
    #[arg(long, value_name = "OS/ARCH", default_value = "linux/amd64", value_delimiter = ',', value_parser = Platform::of_argument)]
    platform: Vec<Platform>,
    /// Carry a program, or a folder of them, under this name; repeatable
    #[arg(long, value_name = "NAME=PATH", value_parser = named_path)]
    binary: Vec<(String, PathBuf)>,
    /// Sign the bundle with this SSH key
    #[arg(long, value_name = "KEYFILE")]
    sign: Option<PathBuf>,
    /// Pack a catalog although a Secret or a private key is written into it
    #[arg(long)]
    include_literal_secrets: bool,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
}

impl Build {
    /// What takes no time is checked before the images are looked for.
    pub fn run(mut self) -> Result<()> {
        self.platform.sort();
        self.platform.dedup();
        let (mut inputs, policy) = self.gate.load(self.inputs)?;
        inputs.default_to_master()?;
        let options = Options {
            addons: &self.addon,
            include_literal_secrets: self.include_literal_secrets,
            policy,
        };
        let settings = inputs.settings().unchecked(policy.no_check);
        let mut packing = Packing::new(&settings, &inputs.warnings, &options)?;
        let signer = self.sign.as_deref().map(Signer::load).transpose()?;
        let out = fs::output_file(&self.out)?;
        refuse_other_file(&out)?;
        let mut warnings = packing.warnings.clone();
        let mut heed = |found: Diagnostics| {
            warnings.extend(found.iter().filter(|it| Policy::counts(it, &settings)).cloned());
            policy.judge(warnings.clone()).map(drop)
        };
        heed(packing.add_programs(&self.binary, &self.platform)?)?;
        if self.images.has_source() {
            let (names, found) = images::to_bundle(&inputs, &options.names_of_addons())?;
            heed(found)?;
            let mut gathering = Gathering::new(names, &self.platform);
            let gathered = self.images.gather(&mut gathering, &out, &inputs.trust);
            // The warnings may explain the failure.
            gathering.warnings.keep(gathered);
            heed(std::mem::take(&mut gathering.warnings))?;
            packing.add_images(gathering)?;
        }
        let index = packing.write(&out, signer.as_ref())?;

        output::report(&warnings);
        for left_out in &index.left_out {
            let (template, reason) = (&left_out.template, &left_out.reason);
            output::note(&format!("left out of rendered/: {template}, as {reason}"));
        }
        let images = match (index.images.len(), self.images.has_source()) {
            (0, false) => "and no images; `--images PATH` or `--pull` adds them".to_owned(),
            (0, true) => "and no images, as nothing in it names one".to_owned(),
            (number, _) => format!("{}, with {}", HumanBytes(index.size()), count(number, "image")),
        };
        output::note(&format!("{}: {} packed, {images}", self.out.display(), super::files(&index)));
        Ok(())
    }
}

/// A slip of the shell's completion must not cost a cluster its keys.
fn refuse_other_file(out: &Path) -> Result<()> {
    let start = Slice::of_path(out, 2).start(2).unwrap_or_default();
    if start.is_empty()
        || start == GZIP
        || out.extension().is_some_and(|it| it == "gz" || it == "tgz")
    {
        return Ok(());
    }
    Diagnostic::error(format!("{} is there already, and is no bundle", out.display()))
        .hint("give `--out` another name, such as cluster.tar.gz")
        .into()
}

fn named_path(text: &str) -> Result<(String, PathBuf), &'static str> {
    match text.split_once('=') {
        Some((name, path)) if fs::is_plain_relative(name) && !path.is_empty() => {
            Ok((name.to_owned(), path.into()))
        }
        _ => Err("write a name and a path, as in kubelet=./kubelet or cni=/opt/cni/bin"),
    }
}
