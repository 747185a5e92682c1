//! Loads a bundle's images into a container runtime, using the runtime's command-line client. Both
//! `boot` and `bundle import` do this through `Images`.

mod containerd;
mod cri_o;
mod docker;
mod transfer;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use super::runtime_config::ImageSettings;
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

/// An image from a bundle, with the variant for this machine's platform.
struct Needed {
    /// The image's name in the form that the runtime uses.
    name: String,
    image: Image,
    variant: Variant,
}

impl Needed {
    /// The paths of these images' blobs inside the bundle.
    fn paths(images: &[&Self]) -> HashSet<String> {
        images.iter().flat_map(|image| image.variant.blobs()).map(Digest::path).collect()
    }
}

/// The image store of one container runtime.
trait RuntimeStore {
    /// True if the store has an image with this name, whatever its digest.
    fn has(&self, name: &str) -> Result<bool>;
    /// Returns the images that are missing from the store, incomplete, or have another digest
    /// there.
    fn lacking<'a>(&self, images: &[&'a Needed]) -> Result<Vec<&'a Needed>>;
    /// Imports the images. No image name in the store changes until the entire bundle is verified.
    fn load(&self, bundle: Bundle, images: &[&Needed]) -> Result<()>;
    /// Protects the images from garbage collection. Returns a step that the user must still take,
    /// if there is one.
    /// `loaded` are those that were just imported.
    fn pin(&self, images: &[&Needed], loaded: &[&Needed]) -> Result<Option<String>>;
    /// Removes kubekiln's pins from the images with these names. Returns the names that had one.
    fn unpin(&self, names: &BTreeSet<String>) -> Result<Vec<String>>;
    /// The hint to show if an image is still missing after it was loaded.
    fn advice(&self) -> &'static str;
    /// Asks the runtime for its cgroup driver. Returns `None` if the runtime does not answer, or if
    /// kubekiln configures its driver.
    fn cgroup_driver(&self) -> Option<String> {
        None
    }
}

/// The result of importing a bundle's images.
pub struct Imported {
    pub loaded: Vec<ImageName>,
    /// The number of images that the runtime already had.
    pub skipped: usize,
    /// A step that the user must still take, such as reloading the runtime.
    pub next_step: Option<String>,
}

/// The image store of a container runtime on this machine.
pub struct Images(Box<dyn RuntimeStore>);

impl Images {
    /// `socket` overrides containerd's default socket, and `settings` are containerd's too. The
    /// other runtimes ignore both.
    pub fn of(
        runtime: Runtime,
        socket: Option<&str>,
        paths: RuntimePaths,
        settings: ImageSettings,
    ) -> Self {
        Self(match runtime {
            Runtime::Containerd => Box::new(containerd::Containerd::new(socket, settings)),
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

    /// Imports and pins the bundle's images, except those in `left_out`.
    pub fn import(&self, bundle: Bundle, left_out: &BTreeSet<ImageName>) -> Result<Imported> {
        import(bundle, left_out, &*self.0)
    }

    /// Removes kubekiln's pins from the images that the runtime knows by these `names`, so that the
    /// kubelet may delete them. Returns the names that had such a pin.
    pub fn unpin(&self, names: &BTreeSet<String>) -> Result<Vec<String>> {
        self.0.unpin(names)
    }

    /// Fails unless the bundle at `path` has each of its `images` for `platform`.
    pub fn require_platform(images: &[Image], path: &Path, platform: &Platform) -> Result<()> {
        for_platform(images, path, platform).map(drop)
    }
}

fn client(program: &str, options: &[&str], no_access: &'static str) -> ClientProgram {
    let missing = "put it on the PATH, or choose the node's runtime with `--runtime` (for a boot, set CONTAINER_RUNTIME)";
    ClientProgram {
        program: program.into(),
        options: options.iter().map(|option| (*option).into()).collect(),
        variables: Vec::new(),
        hints: Hints { missing, no_access, other: "the runtime's log may say more" },
    }
}

fn import(
    bundle: Bundle,
    left_out: &BTreeSet<ImageName>,
    store: &dyn RuntimeStore,
) -> Result<Imported> {
    if bundle.index.images.is_empty() {
        return Diagnostic::error(format!("the bundle {} has no images", bundle.path().display()))
            .hint("build it with `--images PATH` or `--pull`")
            .into();
    }
    let mut needed = for_platform(&bundle.index.images, bundle.path(), &Platform::of_host())?;
    needed.retain(|it| !left_out.contains(&it.image.name));
    // Remove duplicates: the runtime has one name for references that differ only in their tag and
    // share a digest.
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
    let next_step = store.pin(&present, &lacking)?;
    if !failed.is_empty() {
        return Diagnostic::error("these images are missing or incomplete after the import")
            .notes(failed)
            .hint(store.advice())
            .into();
    }
    let loaded: Vec<_> = lacking.iter().map(|needed| needed.image.name.clone()).collect();
    Ok(Imported { skipped: all.len() - loaded.len(), loaded, next_step })
}

fn for_platform(images: &[Image], path: &Path, host: &Platform) -> Result<Vec<Needed>> {
    let path = path.display();
    let needed = |image: &Image| {
        let fitting = image
            .platforms
            .iter()
            .filter(|it| it.platform.is_linux() && it.platform.architecture == host.architecture);
        let Some(variant) = fitting.min_by_key(|it| it.platform != *host) else {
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
    images.iter().map(needed).collect()
}
