//! Imports images into containerd with `ctr`, in the `k8s.io` namespace that the kubelet uses.

use std::collections::BTreeSet;

use super::{Needed, RuntimeStore, client, transfer};
use crate::bundle::Bundle;
use crate::diagnostic::Result;
use crate::host::runtime_config::ImageSettings;
use crate::sys::client::ClientProgram;

const LOST_LAYER: &str = "parent snapshot";
const PINNED: &str = "io.cri-containerd.pinned=pinned";
/// Marks a pin that kubekiln has set, and may therefore remove.
const OWN_PIN: &str = "kubekiln=pin";
const SNAPSHOTTER_VARIABLE: &str = "CONTAINERD_SNAPSHOTTER";

pub struct Containerd {
    ctr: ClientProgram,
    /// The snapshotter that CRI uses, unless it is the default.
    snapshotter: Option<String>,
    discards_layers: bool,
}

impl Containerd {
    pub fn new(socket: Option<&str>, settings: ImageSettings) -> Self {
        let mut ctr = client(
            "ctr",
            &["-n", "k8s.io"],
            "run this as root, while containerd runs; CONTAINERD_ADDRESS names another socket",
        );
        let chosen = std::env::var(SNAPSHOTTER_VARIABLE).ok().filter(|name| !name.is_empty());
        let snapshotter = chosen.or(settings.snapshotter).filter(|name| name != "overlayfs");
        ctr.variables.extend(socket.map(|socket| ("CONTAINERD_ADDRESS", socket.to_owned())));
        ctr.variables.extend(snapshotter.clone().map(|name| (SNAPSHOTTER_VARIABLE, name)));
        Self { ctr, snapshotter, discards_layers: settings.discards_layers }
    }

    /// False if the running containerd lacks the snapshotter, because it has not read the new
    /// configuration yet. CRI then unpacks each image when a container first needs it.
    fn can_unpack(&self) -> Result<bool> {
        let Some(name) = &self.snapshotter else { return Ok(true) };
        // TYPE ID PLATFORMS STATUS
        let table = self.ctr.run(&["plugins", "ls"])?;
        let mut rows = table.lines().map(|line| Vec::from_iter(line.split_whitespace()));
        Ok(rows.any(
            |row| matches!(row[..], ["io.containerd.snapshotter.v1", id, .., "ok"] if id == name),
        ))
    }

    fn unpack(&self, images: &[&Needed]) -> Result<()> {
        let unpack = |it: &Needed| self.ctr.run(&["snapshots", "unpack", it.image.digest.as_str()]);
        images.iter().try_for_each(|image| unpack(image).map(drop))
    }
}

impl RuntimeStore for Containerd {
    fn has(&self, name: &str) -> Result<bool> {
        self.ctr.run(&["images", "ls", "-q", &format!("name=={name:?}")])?;
        let table = self.ctr.ask(&["images", "check", &format!("name=={name:?}")])?;
        // An unpacked image runs without its compressed layers.
        Ok(matches!(
            table_row(&table, name)[..],
            [_, _, _, "complete", ..] | [_, _, _, "incomplete", .., "true"]
        ))
    }

    fn lacking<'a>(&self, images: &[&'a Needed]) -> Result<Vec<&'a Needed>> {
        let filters: Vec<_> = images.iter().map(|it| format!("name=={:?}", it.name)).collect();
        let arguments = ["images", "check"].into_iter().chain(filters.iter().map(String::as_str));
        let can_unpack = self.can_unpack()?;
        // REF TYPE DIGEST STATUS SIZE UNPACKED
        let table = self.ctr.ask(&arguments.collect::<Vec<_>>())?;
        let is_present = |needed: &Needed| match table_row(&table, &needed.name)[..] {
            [_, _, digest, ..] if digest != needed.image.digest.as_str() => false,
            [_, _, _, "complete", .., unpacked] => unpacked == "true" || !can_unpack,
            [_, _, _, "incomplete", .., "true"] => self.discards_layers,
            _ => false,
        };
        Ok(images.iter().copied().filter(|image| !is_present(image)).collect())
    }

    fn load(&self, bundle: Bundle, images: &[&Needed]) -> Result<()> {
        // Without `--platform`, containerd before 2.0 requires the blobs of every platform that
        // could run here, such as 386.
        let platform = images.first().map(|it| it.variant.platform.to_string()).unwrap_or_default();
        let mut arguments = vec!["images", "import", "--platform", &platform];
        // During an import, containerd 2 unpacks only into the snapshotters that its transfer
        // service lists. A separate step can unpack into any snapshotter.
        let unpacks_later = self.snapshotter.is_some();
        arguments.extend(unpacks_later.then_some("--no-unpack"));
        arguments.push("-");
        match self.ctr.feed(&arguments, |pipe| transfer::send(bundle, images, pipe)) {
            Ok(_) if unpacks_later && self.can_unpack()? => self.unpack(images),
            // The images were imported but not unpacked: the garbage collector deleted an old
            // image's layer while ctr was building on it. Unpack them again.
            Err(failure)
                if failure.iter().flat_map(|it| &it.notes).any(|it| it.contains(LOST_LAYER)) =>
            {
                self.unpack(images)
            }
            outcome => outcome.map(drop),
        }
    }

    fn pin(&self, images: &[&Needed], loaded: &[&Needed]) -> Result<Option<String>> {
        let table = self.ctr.run(&["images", "ls"])?;
        for Needed { name, .. } in images {
            // CRI pins the pause image as soon as it is imported, and never unpins it.
            if !has_label(&table, name, PINNED) || loaded.iter().any(|it| it.name == *name) {
                self.ctr.run(&["images", "label", name, PINNED, OWN_PIN])?;
            }
        }
        Ok(None)
    }

    fn unpin(&self, names: &BTreeSet<String>) -> Result<Vec<String>> {
        let table = self.ctr.run(&["images", "ls"])?;
        let own = Vec::from_iter(names.iter().filter(|it| has_label(&table, it, OWN_PIN)).cloned());
        let digest = |name: &str| table_row(&table, name).get(2).copied();
        let pinned = table.lines().filter_map(|line| line.split_whitespace().next());
        let pinned = Vec::from_iter(pinned.filter(|name| has_label(&table, name, PINNED)));
        for name in &own {
            // CRI gives the pause image a second name, its id, and pins that name too.
            let same = pinned.iter().copied().filter(|other| digest(other) == digest(name));
            let (ids, names): (Vec<_>, Vec<_>) = same.partition(|it| it.starts_with("sha256:"));
            let is_last = names.iter().all(|other| own.iter().any(|it| it == other));
            for name in ids.into_iter().filter(|_| is_last).chain([name.as_str()]) {
                // An empty value removes a label.
                self.ctr.run(&[
                    "images",
                    "label",
                    name,
                    "io.cri-containerd.pinned=",
                    "kubekiln=",
                ])?;
            }
        }
        Ok(own)
    }

    fn advice(&self) -> &'static str {
        "see `ctr -n k8s.io images check`, and containerd's log"
    }
}

fn table_row<'a>(table: &'a str, name: &str) -> Vec<&'a str> {
    let line = table.lines().find(|line| line.split_whitespace().next() == Some(name));
    line.unwrap_or_default().split_whitespace().collect()
}

/// `table` is the output of `ctr images ls`, whose last column has the labels.
fn has_label(table: &str, name: &str, label: &str) -> bool {
    table_row(table, name).last().is_some_and(|labels| labels.split(',').any(|it| it == label))
}
