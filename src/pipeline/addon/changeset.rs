//! Writes and removes a set of files as one step. If any part fails, the earlier parts are undone.

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
use crate::sys::fs::{self, IoContext, Staged};

#[derive(Default)]
pub struct Changeset(Vec<FileEdit>);

/// `None` stands for a file that does not exist.
struct FileEdit {
    path: PathBuf,
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
    mode: u32,
}

/// Reads a file that may not exist.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    path.try_exists().cannot("read", path)?.then(|| fs::read(path)).transpose()
}

impl Changeset {
    /// Plans to write a file, or to remove it if `new` is `None`. Returns whether that is a change.
    pub fn set(&mut self, path: PathBuf, new: Option<Vec<u8>>, mode: u32) -> Result<bool> {
        let old = read_if_present(&path)?;
        let differs = old != new;
        // Write through a symlink, instead of replacing it.
        let path = path.canonicalize().ok().filter(|_| new.is_some()).unwrap_or(path);
        self.0.extend(differs.then_some(FileEdit { path, old, new, mode }));
        Ok(differs)
    }

    pub fn commit(&self) -> Result<()> {
        let (mut folders, mut done) = (Vec::new(), 0);
        self.apply(&mut folders, &mut done).map_err(|mut failure| {
            for FileEdit { path, old, mode, .. } in &self.0[..done] {
                failure.keep(match old {
                    Some(old) => fs::replace(path, old, *mode),
                    None => std::fs::remove_file(path).cannot("remove", path),
                });
            }
            folders.iter().rev().for_each(|folder| _ = std::fs::remove_dir(folder));
            failure
        })
    }

    /// Stages every file before it replaces the first, so that a full disk changes nothing.
    fn apply<'a>(&'a self, created: &mut Vec<&'a Path>, done: &mut usize) -> Result<()> {
        let mut staged = Vec::new();
        for FileEdit { path, new, mode, .. } in &self.0 {
            let is_missing = |it: &&Path| !it.as_os_str().is_empty() && !it.exists();
            let missing = Vec::from_iter(path.ancestors().skip(1).take_while(is_missing));
            for folder in missing.into_iter().rev() {
                std::fs::create_dir(folder).cannot("create the folder", folder)?;
                created.push(folder);
            }
            staged.push(new.as_ref().map(|new| Staged::new(path, new, *mode)).transpose()?);
        }
        for (FileEdit { path, .. }, staged) in self.0.iter().zip(staged) {
            log::info!(
                "{} {}",
                if staged.is_some() { "writing" } else { "removing" },
                path.display()
            );
            match staged {
                Some(staged) => staged.commit()?,
                None => std::fs::remove_file(path).cannot("remove", path)?,
            }
            *done += 1;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_undoes_the_earlier_steps() {
        let root = tempfile::tempdir().unwrap();
        let [kept, gone, new] = ["kept", "gone", "a/b/new"].map(|it| root.path().join(it));
        [&kept, &gone].into_iter().for_each(|path| std::fs::write(path, "old").unwrap());
        let mut changes = Changeset::default();
        changes.set(kept.clone(), Some("new".into()), fs::PUBLIC).unwrap();
        changes.set(new, Some("new".into()), fs::PUBLIC).unwrap();
        changes.set(gone.clone(), None, fs::PUBLIC).unwrap();
        std::fs::remove_file(gone).unwrap();
        assert!(changes.commit().is_err());
        assert_eq!(std::fs::read(kept).unwrap(), b"old");
        assert_eq!(root.path().read_dir().unwrap().count(), 1);
    }
}
