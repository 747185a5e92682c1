//! Implements `bundle push`. The bundle is read once, and no tag moves until all of it has been
//! checked.

use crate::bundle::oci::{Access, PushDestination, PushPlan, PushReport};
use crate::bundle::{BlobReader, Bundle};
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::progress;

pub fn run(bundle: Bundle, destination: &PushDestination, access: &Access) -> Result<PushReport> {
    let images = bundle.index.images.clone();
    if images.is_empty() {
        return Diagnostic::error(format!("the bundle {} has no images", bundle.path().display()))
            .hint("build it with `--images PATH` or `--pull`")
            .into();
    }
    let bar = progress::bar("pushing", bundle.index.size());
    let mut reader = BlobReader::new(bundle, &bar)?;
    let early = reader.through_documents()?;
    let plan = PushPlan::new(&images, &early, destination, access)?;

    let (needed, others): (Vec<_>, _) = early.into_iter().partition(|it| plan.needs(&it.digest));
    bar.inc(others.iter().map(|blob| blob.data.size).sum());
    let later = std::iter::from_fn(|| reader.next_wanted(|it| plan.needs(it)).transpose());
    plan.upload(needed.into_iter().map(Ok).chain(later), &bar)?;
    reader.finish()?;
    plan.publish()
}
