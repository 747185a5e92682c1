//! Rebuilds a bundle from a delta and its base. `bundle.json` and its signature are copied
//! unchanged, and every file is checked against them, so the base itself need not be trusted.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::archive::ArchiveWriter;
use super::delta::{Delta, DeltaBase};
use super::index::{CHECKSUMS, FileEntry};
use super::reader::FileCursor;
use super::{Bundle, Index, Trust};
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::sys::fs::{self, IoContext, Staged};
use crate::sys::progress;
use crate::sys::scratch::Scratch;
use crate::sys::stream::Slice;

/// Writes the bundle to `output`, which may be the base's own path.
pub fn merge(delta: Delta, base: &Path, output: &Path) -> Result<Index> {
    let Delta { description, bundle: Bundle { index, head, mut entries, .. } } = delta;
    let open_base = || Bundle::open(base, &Trust::default());
    let mut old = open_base()?;
    if old.id() != description.base.id {
        let wrong = format!("{} is not the base of {}", base.display(), entries.path.display());
        // A changed byte in the delta may look like a wrong base.
        entries.drain()?;
        return Diagnostic::error(wrong)
            .notes([format!("the delta needs {}", description.base)])
            .notes([format!("this bundle is {}", DeltaBase::of(&old))])
            .hint("give that bundle as `--base`, or make a delta from this one; `bundle inspect` shows a bundle's id")
            .into();
    }
    let positions = old.index.files.iter().enumerate().rev();
    let positions: HashMap<_, _> = positions.map(|(at, file)| (file.contents(), at)).collect();
    let carried = description.carried();
    let source = |file: &FileEntry| match positions.get(&file.contents()) {
        _ if carried.contains(&*file.path) => Ok(None),
        Some(position) => Ok(Some(*position)),
        None => Err(entries.damaged(format!("neither it nor its base has {}", quoted(&file.path)))),
    };
    // For each file, its position in the base, or `None` if the delta carries it.
    let sources = index.files.iter().map(source).collect::<Result<Vec<_>>>()?;

    // The base can only be read forwards. The files that the new bundle needs in another order are
    // set aside in a first pass.
    let streamed = largest_ordered_subset(&sources, &index.files);
    let others = sources.iter().enumerate().filter(|(number, _)| !streamed.contains(number));
    let mut others = Vec::from_iter(others.filter_map(|(_, position)| *position));
    others.sort_unstable();
    others.dedup();
    let scratch = Scratch::new(fs::folder_of(output), 0o700)?;
    let copy_of = |position: usize| scratch.path().join(position.to_string());
    if !others.is_empty() {
        let mut first_pass = FileCursor::new(old)?;
        for position in others {
            let mut copy = File::create(copy_of(position)).cannot("write", output)?;
            first_pass.read(position, |chunk| copy.write_all(chunk).cannot("write", output))?;
        }
        old = open_base()?;
        if old.id() != description.base.id {
            let changed = format!("{} changed while it was being read", base.display());
            return Diagnostic::error(changed).hint("run the command again").into();
        }
    }

    let is_private = entries.is_private || old.entries.is_private;
    let fill = |file: &_| {
        let mut archive = ArchiveWriter::new(file, output)?;
        head.iter().try_for_each(|(path, text)| archive.add_text(path, text))?;
        archive.add_text(CHECKSUMS, index.checksums().as_bytes())?;
        let (bar, mut old) = (progress::bar("merging", index.size()), FileCursor::new(old)?);
        for (number, (listed, source)) in index.files.iter().zip(sources).enumerate() {
            if let Some(position) = source.filter(|_| !streamed.contains(&number)) {
                archive.add(listed, &Slice::of_path(&copy_of(position), listed.size), &bar)?;
                continue;
            }
            let write = progress::counting(&bar, archive.start(&listed.path, listed.size)?);
            match source {
                Some(position) => old.read(position, write)?,
                None => entries.read(listed, write)?,
            }
        }
        entries.finish()?;
        archive.finish()
    };
    Staged::write(output, if is_private { fs::PRIVATE } else { fs::PUBLIC }, fill)?.commit()?;
    Ok(index)
}

/// Chooses files whose positions in the base increase, with as many bytes as possible. Returns
/// their numbers.
fn largest_ordered_subset(positions: &[Option<usize>], files: &[FileEntry]) -> HashSet<usize> {
    // By last position: a subset's size and last file. The sizes increase with the positions.
    let mut best = BTreeMap::<usize, (u64, usize)>::new();
    let mut previous = vec![None; files.len()];
    for (number, (position, file)) in positions.iter().zip(files).enumerate() {
        let Some(position) = *position else { continue };
        let before = best.range(..position).next_back().map(|(_, subset)| *subset);
        let size = before.map_or(0, |(size, _)| size).saturating_add(file.size.max(1));
        if best.get(&position).is_some_and(|(other, _)| *other >= size) {
            continue;
        }
        while let Some((&beaten, _)) = best.range(position..).next().filter(|it| it.1.0 <= size) {
            best.remove(&beaten);
        }
        previous[number] = before.map(|(_, last)| last);
        best.insert(position, (size, number));
    }
    let last = best.values().next_back().map(|(_, last)| *last);
    std::iter::successors(last, |number| previous[*number]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smaller_files_are_the_ones_set_aside() {
        let streamed = |files: &[(usize, u64)]| {
            let entry = |size| FileEntry { path: String::new(), size, sha256: String::new() };
            let (positions, files): (Vec<_>, Vec<_>) =
                files.iter().map(|(position, size)| (Some(*position), entry(*size))).unzip();
            let mut numbers = Vec::from_iter(largest_ordered_subset(&positions, &files));
            numbers.sort();
            numbers
        };
        assert_eq!(streamed(&[(3, 5), (0, 5), (1, 5), (2, 5)]), [1, 2, 3]);
        assert_eq!(streamed(&[(1, 5), (2, 5), (3, 5), (0, 5)]), [0, 1, 2]);
        assert_eq!(streamed(&[(3, 50), (0, 5), (1, 5), (4, 5)]), [0, 3]);
        assert_eq!(streamed(&[(0, 5), (0, 5), (1, 0)]), [0, 2]);
    }
}
