//! Defines the flags of `kubekiln bundle delta` and `bundle merge`, and reports what they wrote.

use std::path::PathBuf;

use indicatif::HumanBytes;

use crate::cli::arguments::TrustArguments;
use crate::cli::output::{self, count};
use crate::diagnostic::Result;
use crate::pipeline::delta;
use crate::sys::fs::IoContext;

/// Write an update that has only the files which an earlier bundle lacks
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  kubekiln bundle delta june.tar.gz --base may.tar.gz -o update.tar.gz"
)]
pub struct DeltaCommand {
    /// The new bundle
    new: PathBuf,
    /// The bundle that the site already has
    #[arg(long, value_name = "OLD")]
    base: PathBuf,
    #[command(flatten)]
    trust: TrustArguments,
    /// The delta to write
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
}

/// Rebuild the new bundle from a delta and its base; the signature stays valid
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubekiln bundle merge update.tar.gz --base may.tar.gz --trust release.pub -o june.tar.gz")]
pub struct MergeCommand {
    /// The delta
    delta: PathBuf,
    /// The bundle that the delta was made from
    #[arg(long, value_name = "OLD")]
    base: PathBuf,
    #[command(flatten)]
    trust: TrustArguments,
    /// The bundle to write
    #[arg(short, long, value_name = "NEW")]
    out: PathBuf,
}

impl DeltaCommand {
    pub fn run(self) -> Result<()> {
        let (carried, all) = delta::write(&self.new, &self.base, &self.out, &self.trust.load()?)?;
        let size = HumanBytes(self.out.metadata().cannot("read", &self.out)?.len());
        let (out, new, base) = (self.out.display(), self.new.display(), self.base.display());
        let all = count(all, "file");
        output::note(&format!(
            "{out}: {size}, with {carried} of the {all} of {new}; {base} has the rest"
        ));
        Ok(())
    }
}

impl MergeCommand {
    pub fn run(self) -> Result<()> {
        let (index, signature) =
            delta::merge(&self.delta, &self.base, &self.out, &self.trust.load()?)?;
        let (files, signer) = (super::files(&index), super::signed_by(signature.as_ref()));
        output::note(&format!("{}: {files} merged and verified{signer}", self.out.display()));
        Ok(())
    }
}
