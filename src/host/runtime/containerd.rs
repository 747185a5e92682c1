//! Imports images into containerd with `ctr`, in the `k8s.io` namespace that the kubelet uses.

use super::{Needed, RuntimeStore, client, transfer};
use crate::bundle::Bundle;
use crate::diagnostic::Result;
use crate::sys::client::ClientProgram;

const LOST_LAYER: &str = "parent snapshot";
const PINNED: &str = "io.cri-containerd.pinned=pinned";

pub struct Containerd(ClientProgram);

impl Containerd {
    pub fn new(socket: Option<&str>) -> Self {
        let mut ctr = client(
            "ctr",
            &["-n", "k8s.io"],
            "run this as root, while containerd runs; CONTAINERD_ADDRESS names another socket",
        );
        ctr.variables.extend(socket.map(|socket| ("CONTAINERD_ADDRESS", socket.to_owned())));
        Self(ctr)
    }
}

impl RuntimeStore for Containerd {
    fn has(&self, name: &str) -> Result<bool> {
        self.0.run(&["images", "ls", "-q", &format!("name=={name:?}")])?;
        let table = self.0.ask(&["images", "check", &format!("name=={name:?}")])?;
        Ok(matches!(table_row(&table, name)[..], [_, _, _, "complete", ..]))
    }

    fn lacking<'a>(&self, images: &[&'a Needed]) -> Result<Vec<&'a Needed>> {
        let filters: Vec<_> = images.iter().map(|it| format!("name=={:?}", it.name)).collect();
        let arguments = ["images", "check"].into_iter().chain(filters.iter().map(String::as_str));
        // REF TYPE DIGEST STATUS SIZE UNPACKED
        let table = self.0.ask(&arguments.collect::<Vec<_>>())?;
        let is_complete = |needed: &Needed| {
            matches!(table_row(&table, &needed.name)[..], [_, _, digest, "complete", .., "true"]
                if digest == needed.image.digest.as_str())
        };
        Ok(images.iter().copied().filter(|image| !is_complete(image)).collect())
    }

    fn load(&self, bundle: Bundle, images: &[&Needed]) -> Result<()> {
        // Without `--platform`, containerd before 2.0 requires the blobs of every platform that
        // could run here, such as 386.
        let platform = images.first().map(|it| it.variant.platform.to_string()).unwrap_or_default();
        let arguments = ["images", "import", "--platform", &platform, "-"];
        match self.0.feed(&arguments, |pipe| transfer::send(bundle, images, pipe)) {
            // The images were imported but not unpacked: the garbage collector deleted an old
            // image's layer while ctr was building on it. Unpack them again.
            Err(failure)
                if failure.iter().flat_map(|it| &it.notes).any(|it| it.contains(LOST_LAYER)) =>
            {
                let unpack =
                    |it: &&Needed| self.0.run(&["snapshots", "unpack", it.image.digest.as_str()]);
                images.iter().try_for_each(|image| unpack(image).map(drop))
            }
            outcome => outcome.map(drop),
        }
    }

    fn pin(&self, images: &[&Needed]) -> Result<Option<String>> {
        let table = self.0.run(&["images", "ls"])?;
        for Needed { name, .. } in images {
            if !table_row(&table, name)
                .last()
                .is_some_and(|labels| labels.split(',').any(|it| it == PINNED))
            {
                self.0.run(&["images", "label", name, PINNED])?;
            }
        }
        Ok(None)
    }

    fn advice(&self) -> &'static str {
        "see `ctr -n k8s.io images check`, and containerd's log"
    }
}

fn table_row<'a>(table: &'a str, name: &str) -> Vec<&'a str> {
    let line = table.lines().find(|line| line.split_whitespace().next() == Some(name));
    line.unwrap_or_default().split_whitespace().collect()
}
