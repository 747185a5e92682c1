//! containerd, in the namespace that the kubelet uses.

use super::client::Client;
use super::{Needed, Store, transfer};
use crate::bundle::Bundle;
use crate::diagnostic::Result;

const CTR: Client = Client {
    program: "ctr",
    options: &["-n", "k8s.io", "images"],
    advice: "run this as root, while containerd runs; CONTAINERD_ADDRESS names another socket",
};
const PINNED: &str = "io.cri-containerd.pinned=pinned";

pub struct Containerd;

impl Store for Containerd {
    fn lacking<'a>(&self, images: &[&'a Needed]) -> Result<Vec<&'a Needed>> {
        let filters: Vec<_> = images.iter().map(|it| format!("name=={:?}", it.name)).collect();
        let arguments = ["check"].into_iter().chain(filters.iter().map(String::as_str));
        // REF TYPE DIGEST STATUS SIZE UNPACKED
        let table = CTR.ask(&arguments.collect::<Vec<_>>())?;
        let is_whole = |needed: &Needed| {
            matches!(row(&table, &needed.name)[..], [_, _, digest, "complete", .., "true"]
                if digest == needed.image.digest.as_str())
        };
        Ok(images.iter().copied().filter(|image| !is_whole(image)).collect())
    }

    fn load(&self, bundle: Bundle, images: &[&Needed]) -> Result<()> {
        // Without this, releases before 2.0 want every platform that could run here, such as 386.
        let platform = images.first().map(|it| it.variant.platform.to_string()).unwrap_or_default();
        CTR.feed(&["import", "--platform", &platform, "-"], |pipe| {
            transfer::send(bundle, images, pipe)
        })
        .map(drop)
    }

    fn pin(&self, images: &[&Needed]) -> Result<Option<String>> {
        let table = CTR.run(&["ls"])?;
        for Needed { name, .. } in images {
            if !row(&table, name)
                .last()
                .is_some_and(|labels| labels.split(',').any(|it| it == PINNED))
            {
                CTR.run(&["label", name, PINNED])?;
            }
        }
        Ok(None)
    }

    fn advice(&self) -> &'static str {
        "see `ctr -n k8s.io images check`, and containerd's log"
    }
}

fn row<'a>(table: &'a str, name: &str) -> Vec<&'a str> {
    let line = table.lines().find(|line| line.split_whitespace().next() == Some(name));
    line.unwrap_or_default().split_whitespace().collect()
}
