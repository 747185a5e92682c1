//! Defines the flags of `kubekiln bundle push`, and reports where each image is now.

use std::path::PathBuf;

use super::BundleArguments;
use crate::diagnostic::Result;

/// Check a bundle and copy its images to a registry
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubekiln bundle push cluster.tar.gz registry.example/mirror --trust release.pub")]
pub struct PushCommand {
    #[command(flatten)]
    bundle: BundleArguments,
    /// The registry; quay.io/a/b:1 becomes HOST/PREFIX/quay.io/a/b:1
    #[arg(value_name = "HOST[/PREFIX]")]
    destination: String,
    /// An extra CA certificate to trust; repeatable
    #[arg(long, value_name = "FILE")]
    registry_ca: Vec<PathBuf>,
    /// Contact this host without TLS, or the registry if no host follows; repeatable
    #[arg(long, value_name = "HOST[:PORT]", num_args = 0..=1, default_missing_value = "")]
    plain_http: Vec<String>,
}

impl PushCommand {
    #[cfg(feature = "pull")]
    pub fn run(mut self) -> Result<()> {
        use crate::bundle::oci::{Access, PushDestination, TagChange};
        use crate::cli::output::{self, count};

        let destination = PushDestination::parse(&self.destination)?;
        for host in self.plain_http.iter_mut().filter(|host| host.is_empty()) {
            host.clone_from(&destination.registry);
        }
        let access = Access { authorities: &self.registry_ca, plain_http: &self.plain_http };
        let bundle = self.bundle.open()?;
        let signer = super::signed_by(bundle.signature.as_ref());
        let report = crate::pipeline::push::run(bundle, &destination, &access)?;
        for image in &report.images {
            let verb = match image.change {
                TagChange::Created => "pushed",
                TagChange::Moved => "replaced",
                TagChange::Unchanged => "kept",
            };
            let remark = match image.has_own_digest {
                true => "",
                false => " (a different digest, for the platforms that the registry has)",
            };
            output::note(&format!("{verb} {}{remark}", image.name));
        }
        output::report(&report.warnings);
        let (images, uploaded) = (count(report.images.len(), "image"), report.uploaded);
        output::note(&format!(
            "{}: {images} in {}, {} uploaded{signer}",
            self.bundle.file.display(),
            self.destination,
            indicatif::HumanBytes(uploaded)
        ));
        Ok(())
    }

    #[cfg(not(feature = "pull"))]
    pub fn run(self) -> Result<()> {
        crate::diagnostic::Diagnostic::error("this kubekiln was built without the `pull` feature")
            .hint("use a build with the default features")
            .into()
    }
}
