//! Loads a bundle's images into a container runtime, through the runtime's own client.

mod containerd;
mod cri_o;
mod docker;
mod transfer;

use std::collections::{BTreeMap, HashSet};

use crate::bundle::Bundle;
use crate::bundle::oci::{Digest, Image, ImageName, Platform, Variant};
use crate::catalog::RuntimePaths;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::client::{ClientProgram, Hints};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Runtime {
    /// Through `ctr`
    #[default]
    Containerd,
    /// Through `skopeo`
    CriO,
    /// Through `docker`
    Docker,
}

/// An image, as this machine needs it.
struct Needed {
    /// What the runtime calls it.
    name: String,
    image: Image,
    variant: Variant,
}

impl Needed {
    /// Where a bundle has the blobs of these.
    fn paths(images: &[&Self]) -> HashSet<String> {
        images.iter().flat_map(|image| image.variant.blobs()).map(Digest::path).collect()
    }
}

trait RuntimeStore {
    /// Whether it has an image of that name, whichever one.
    fn has(&self, name: &str) -> Result<bool>;
    /// Those that it does not have, complete and under the same digest.
    fn lacking<'a>(&self, images: &[&'a Needed]) -> Result<Vec<&'a Needed>>;
    /// No name changes before all of the bundle has been checked.
    fn load(&self, bundle: Bundle, images: &[&Needed]) -> Result<()>;
    /// Keeps them from garbage collection. Returns what the user has yet to do.
    fn pin(&self, images: &[&Needed]) -> Result<Option<String>>;
    /// Why an image may be lacking after it has been loaded.
    fn advice(&self) -> &'static str;
    /// Of a runtime whose driver kubekiln does not set, if it answers.
    fn cgroup_driver(&self) -> Option<String> {
        None
    }
}

pub struct Imported {
    pub loaded: Vec<ImageName>,
    /// How many the runtime had already.
    pub skipped: usize,
    pub next_step: Option<String>,
}

/// The images of a runtime on this machine.
pub struct Images(Box<dyn RuntimeStore>);

impl Images {
    /// `socket` is containerd's, if it is not the usual one.
    pub fn of(runtime: Runtime, socket: Option<&str>, paths: RuntimePaths) -> Self {
        Self(match runtime {
            Runtime::Containerd => Box::new(containerd::Containerd::new(socket)),
            Runtime::CriO => Box::new(cri_o::CriO::new(paths)),
            Runtime::Docker => Box::new(docker::Docker::new()),
        })
    }

    pub fn has(&self, name: &ImageName) -> Result<bool> {
        self.0.has(&name.for_runtime())
    }

    pub fn cgroup_driver(&self) -> Option<String> {
        self.0.cgroup_driver()
    }

    pub fn import(&self, bundle: Bundle) -> Result<Imported> {
        import(bundle, &*self.0)
    }
}

fn client(program: &str, options: &[&str], no_access: &'static str) -> ClientProgram {
    let missing = "put it on the PATH, or name the node's runtime: with `--runtime`, or for a boot in CONTAINER_RUNTIME";
    ClientProgram {
        program: program.into(),
        options: options.iter().map(|option| (*option).into()).collect(),
        variables: Vec::new(),
        hints: Hints { missing, no_access, other: "the runtime's log may say more" },
    }
}

fn import(bundle: Bundle, store: &dyn RuntimeStore) -> Result<Imported> {
    let needed = for_this_machine(&bundle)?;
    // Two tags beside one digest are one name to a runtime.
    let all: BTreeMap<_, _> = needed.iter().map(|image| (&image.name, image)).collect();
    let all: Vec<_> = all.into_values().collect();
    let lacking = store.lacking(&all)?;
    log::info!("the runtime lacks {} of the {} images of the bundle", lacking.len(), all.len());
    let mut failed = Vec::new();
    if !lacking.is_empty() {
        store.load(bundle, &lacking)?;
        failed = store.lacking(&lacking)?.into_iter().map(|image| image.name.clone()).collect();
    }
    let present: Vec<_> =
        all.iter().copied().filter(|image| !failed.contains(&image.name)).collect();
    let next_step = store.pin(&present)?;
    if !failed.is_empty() {
        return Diagnostic::error("the runtime took the images, but does not have these whole")
            .notes(failed)
            .hint(store.advice())
            .into();
    }
    let loaded: Vec<_> = lacking.iter().map(|needed| needed.image.name.clone()).collect();
    Ok(Imported { skipped: all.len() - loaded.len(), loaded, next_step })
}

fn for_this_machine(bundle: &Bundle) -> Result<Vec<Needed>> {
    let (host, path) = (Platform::of_host(), bundle.path().display());
    if bundle.index.images.is_empty() {
        return Diagnostic::error(format!("the bundle {path} has no images"))
            .hint("build it with `--images PATH` or `--pull`")
            .into();
    }
    let needed = |image: &Image| {
        let fitting =
            image.platforms.iter().filter(|it| it.platform.architecture == host.architecture);
        let Some(variant) = fitting.min_by_key(|it| it.platform != host) else {
            let has = Platform::list(image.platforms.iter().map(|variant| &variant.platform));
            return Diagnostic::error(format!(
                "the bundle {path} is for {has}, and this is {host}"
            ))
            .hint(format!("build it with `--platform {host}`"))
            .into();
        };
        Ok(Needed {
            name: image.name.for_runtime(),
            image: image.clone(),
            variant: variant.clone(),
        })
    };
    bundle.index.images.iter().map(needed).collect()
}
