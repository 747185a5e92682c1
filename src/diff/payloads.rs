//! Compares the images and programs of two sides' bundles by digest, for `diff --from --to`.

use std::collections::BTreeMap;

use super::report::{Cell, DiffReport, Difference, number_variants};
use crate::bundle::Index;
use crate::bundle::oci::Digest;
use crate::diagnostic::Source;
use crate::model::{Node, Value};

/// Starts the title of a row about a bundled image.
pub const IMAGE_PREFIX: &str = "the image ";

/// Adds a row for each program, and each platform of an image, whose digest differs between the
/// bundles.
pub fn with_payloads(mut report: DiffReport, bundles: [&[Index]; 2]) -> DiffReport {
    let mut digests = BTreeMap::<(String, String), [Option<Digest>; 2]>::new();
    let of_side = |side: usize| bundles[side].iter().map(move |index| (side, index));
    for (side, index) in of_side(0).chain(of_side(1)) {
        let mut note =
            |object, path, digest| digests.entry((object, path)).or_default()[side] = Some(digest);
        for image in &index.images {
            for variant in &image.platforms {
                note(
                    format!("{IMAGE_PREFIX}{}", image.name),
                    variant.platform.to_string(),
                    variant.manifest.clone(),
                );
            }
        }
        for (name, file) in index.programs() {
            note(format!("the program {name}"), String::new(), Digest::of_hash(&file.sha256));
        }
    }
    for ((object, path), digests) in digests.into_iter().filter(|(_, [old, new])| old != new) {
        let cell = |((side, variant), digest): ((&String, _), Option<Digest>)| Cell {
            side: side.clone(),
            variant,
            value: digest.map(|digest| Node {
                value: Value::String(digest.to_string()),
                origin: std::sync::Arc::new(Source::new(side, "")).start().into(),
            }),
            ..Cell::default()
        };
        let values =
            report.sides.iter().zip(number_variants(&digests)).zip(digests).map(cell).collect();
        report.differences.push(Difference::without_case(object, path, values));
    }
    report.finished()
}
