//! Defines the image flags of `bundle build`, and collects the images from local archives and
//! registries.

use std::path::{Path, PathBuf};

use crate::bundle::oci::{self, ImageCollector, ImageFiles};
use crate::bundle::{self, Trust};
use crate::diagnostic::{Diagnostic, Result, rule};
use crate::sys::fs;

#[derive(clap::Args)]
pub struct ImageArguments {
    /// An OCI layout, an OCI or `docker save` archive, or a folder of them; repeatable, and later
    /// sources win
    #[arg(long, value_name = "PATH")]
    images: Vec<PathBuf>,
    /// Pull the images that --images does not provide from their registries, with Docker's or
    /// Podman's logins
    #[arg(long, group = "downloads")]
    pull: bool,
    /// An extra CA certificate to trust for --pull; repeatable
    #[arg(long, value_name = "FILE", requires = "pull")]
    registry_ca: Vec<PathBuf>,
    /// Pull from this registry without TLS; repeatable
    #[arg(long, value_name = "HOST[:PORT]", requires = "pull")]
    plain_http: Vec<String>,
    /// The folder in which --pull and --pull-programs cache downloads [default: ~/.cache/kubekiln]
    #[arg(long, value_name = "DIR", requires = "downloads")]
    cache: Option<PathBuf>,
}

impl ImageArguments {
    pub fn has_source(&self) -> bool {
        self.pull || !self.images.is_empty()
    }

    /// Collects images from `--images`, and then with `--pull` from registries. Fails if any image
    /// is still missing. `output` is the path of the bundle that is being built.
    pub fn gather(
        &self,
        gathering: &mut ImageCollector,
        output: &Path,
        trust: &Trust,
    ) -> Result<()> {
        let archives = self.images.iter().map(|given| Ok((given, oci::archives(given, output)?)));
        for (given, archives) in archives.collect::<Result<Vec<_>>>()? {
            for path in archives {
                let unusable = match ImageFiles::open(&path, fs::folder_of(output)) {
                    Ok(files) => {
                        bundle::check_source(&files, &path, trust)?;
                        if gathering.add_local(&path, files)? {
                            continue;
                        }
                        Diagnostic::error(format!("{} holds no images", path.display()))
                            .hint("it needs an OCI layout's index.json, or the manifest.json of `docker save`")
                            .into()
                    }
                    Err(failure) => failure,
                };
                if path == *given {
                    return Err(unusable);
                }
                // This archive was found in a folder, which may contain unrelated archives, so only
                // warn.
                gathering
                    .warnings
                    .append(unusable.map(|it| it.into_warning().rule(rule::DOUBTFUL_SOURCE)));
            }
        }
        if self.pull && !gathering.is_complete() {
            self.pull_the_rest(gathering)?;
        }
        gathering.require_all("add them with `--images PATH`, or fetch them with `--pull`")
    }

    pub fn cache(&self) -> Result<PathBuf> {
        let caches =
            std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let caches = caches.or_else(|| Some(std::env::home_dir()?.join(".cache")));
        self.cache.clone().or_else(|| Some(caches?.join("kubekiln"))).ok_or_else(|| {
            Diagnostic::error("there is no home folder in which to cache downloads")
                .hint("name a folder with `--cache DIR`")
                .into()
        })
    }

    #[cfg(feature = "pull")]
    fn pull_the_rest(&self, gathering: &mut ImageCollector) -> Result<()> {
        let access = oci::Access { authorities: &self.registry_ca, plain_http: &self.plain_http };
        oci::pull_missing(gathering, &access, &self.cache()?)
    }

    #[cfg(not(feature = "pull"))]
    fn pull_the_rest(&self, _: &mut ImageCollector) -> Result<()> {
        Diagnostic::error("this kubekiln was built without the `pull` feature")
            .hint("use a build with the default features, or pass the images with `--images PATH`")
            .into()
    }
}
