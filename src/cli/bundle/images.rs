//! Where `bundle build` takes its images from.

use std::path::{Path, PathBuf};

use crate::bundle::oci::{self, Gathering, ImageFiles};
use crate::bundle::{self, Trust};
use crate::diagnostic::{Diagnostic, Result, rule};
use crate::sys::fs;

#[derive(clap::Args)]
pub struct ImageArguments {
    /// An OCI layout, an OCI or `docker save` archive, or a folder of those; repeatable, and the later wins
    #[arg(long, value_name = "PATH")]
    images: Vec<PathBuf>,
    /// Fetch the images that no --images has from their registries, with Docker's logins
    #[arg(long)]
    pull: bool,
    /// Trust this CA too, for --pull; repeatable
    #[arg(long, value_name = "FILE", requires = "pull")]
    registry_ca: Vec<PathBuf>,
    /// Pull from this registry without TLS; repeatable
    #[arg(long, value_name = "HOST[:PORT]", requires = "pull")]
    plain_http: Vec<String>,
    /// Where --pull keeps what it has fetched [default: ~/.cache/kubekiln]
    #[arg(long, value_name = "DIR", requires = "pull")]
    cache: Option<PathBuf>,
}

impl ImageArguments {
    pub fn has_source(&self) -> bool {
        self.pull || !self.images.is_empty()
    }

    /// Succeeds only with all the images. `output` is the bundle that is being built.
    pub fn gather(&self, gathering: &mut Gathering, output: &Path, trust: &Trust) -> Result<()> {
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
                // A folder may hold other archives too.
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

    #[cfg(feature = "pull")]
    fn pull_the_rest(&self, gathering: &mut Gathering) -> Result<()> {
        let caches =
            std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let caches = caches.or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let Some(cache) = self.cache.clone().or_else(|| Some(caches?.join("kubekiln"))) else {
            return Diagnostic::error("there is no home folder in which to keep what is pulled")
                .hint("name a folder with `--cache DIR`")
                .into();
        };
        let access =
            oci::Access { authorities: &self.registry_ca, plain_http: &self.plain_http, cache };
        oci::Registries::complete(gathering, &access)
    }

    #[cfg(not(feature = "pull"))]
    fn pull_the_rest(&self, _: &mut Gathering) -> Result<()> {
        Diagnostic::error("this kubekiln was built without the `pull` feature")
            .hint("use one with the default features, or bring the images with `--images PATH`")
            .into()
    }
}
