//! Imports images into Docker, which may use its classic image store or containerd's.

use std::collections::BTreeSet;

use super::{Needed, RuntimeStore, client, transfer};
use crate::bundle::Bundle;
use crate::diagnostic::Result;
use crate::sys::client::ClientProgram;
use crate::sys::fs;

pub struct Docker(ClientProgram);

impl Docker {
    pub fn new() -> Self {
        Self(client(
            "docker",
            &[],
            "run this as root, while Docker runs; DOCKER_HOST names another socket",
        ))
    }

    /// The id of each container that pins an image, with the image's name.
    fn pins(&self) -> Result<Vec<(String, String)>> {
        let ids = self.0.run(&["ps", "--all", "--quiet", "--filter=label=kubekiln=pin"])?;
        if ids.trim().is_empty() {
            return Ok(Vec::new());
        }
        let inspect = ["container", "inspect", "--format={{.Id}} {{.Config.Image}}"];
        let rows = self.0.run(&Vec::from_iter(inspect.into_iter().chain(ids.lines())))?;
        let rows = rows.lines().filter_map(|row| row.split_once(' '));
        Ok(rows.map(|(id, image)| (id.into(), image.into())).collect())
    }
}

impl RuntimeStore for Docker {
    fn has(&self, name: &str) -> Result<bool> {
        // Check the daemon first, so that a stopped daemon is not mistaken for a missing image.
        self.0.run(&["version"])?;
        Ok(!self.0.ask(&["image", "inspect", "--format={{.Id}}", name])?.trim().is_empty())
    }

    fn cgroup_driver(&self) -> Option<String> {
        let output = self.0.ask(&["info", "--format={{.CgroupDriver}}"]).ok()?;
        matches!(output.trim(), "systemd" | "cgroupfs").then(|| output.trim().to_owned())
    }

    fn lacking<'a>(&self, images: &[&'a Needed]) -> Result<Vec<&'a Needed>> {
        let mut lacking = Vec::new();
        for needed in images {
            let Needed { name, image, variant } = needed;
            let seen =
                self.0.ask(&["image", "inspect", "--format={{.Id}} {{.Architecture}}", name])?;
            // The classic store identifies an image by its config digest. containerd's store uses
            // the index digest and may hold only another platform, so check the architecture too.
            let is_there = seen.starts_with(variant.config.as_str())
                || seen.trim() == format!("{} {}", image.digest, variant.platform.architecture);
            lacking.extend((!is_there).then_some(*needed));
        }
        Ok(lacking)
    }

    fn load(&self, bundle: Bundle, images: &[&Needed]) -> Result<()> {
        self.0.feed(&["load"], |pipe| transfer::send(bundle, images, pipe)).map(drop)
    }

    /// Docker cannot pin images, but it keeps any image that a container uses. So this creates a
    /// container for each image and never starts it.
    fn pin(&self, images: &[&Needed], _: &[&Needed]) -> Result<Option<String>> {
        for Needed { name, image, .. } in images {
            let hash = fs::sha256(format!("{name} {}", image.digest).as_bytes());
            let container = format!("kubekiln-pin-{}", &hash[..12]);
            if self
                .0
                .ask(&["container", "inspect", "--format={{.Id}}", &container])?
                .trim()
                .is_empty()
            {
                // If the tag has moved, its earlier image can no longer be used.
                self.unpin(&BTreeSet::from([name.clone()]))?;
                let options = ["--name", &container, "--label=kubekiln=pin", "--network=none"];
                self.0.run(
                    &[&["create", "--pull=never"], &options[..], &[name, "never-run"]].concat(),
                )?;
            }
        }
        Ok(None)
    }

    fn unpin(&self, names: &BTreeSet<String>) -> Result<Vec<String>> {
        let pins = self.pins()?.into_iter().filter(|(_, image)| names.contains(image));
        pins.map(|(id, image)| self.0.run(&["rm", "--volumes", &id]).map(|_| image)).collect()
    }

    fn advice(&self) -> &'static str {
        "Docker's classic store cannot load an image that is named by digest: use a tag, or switch Docker to the containerd store"
    }
}
