//! The root folder of a node's files, which is `/` on a running node. `Root` implements `Disk` for
//! the real filesystem, and can hold a lock that keeps other kubekiln runs from writing.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::batch::make_folder;
use super::plan::locate;
use super::record::Record;
use crate::diagnostic::Result;
use crate::sys::fs::{self, Disk, IoContext};
use crate::sys::stream::Slice;

pub struct Root {
    pub path: PathBuf,
    pub(super) record: Record,
    /// A cache of SHA-256 hashes by path on disk, so that a large program is hashed only once.
    hashes: RefCell<HashMap<PathBuf, String>>,
    lock: Option<File>,
}

impl Root {
    /// Creates the folder and locks it. If another run holds the lock, calls `waiting` and blocks.
    pub fn lock(path: &Path, waiting: impl FnOnce()) -> Result<Self> {
        Self::lock_with_record(path, waiting, || Record::load(&super::record_path(path)?))
    }

    pub(super) fn lock_with_record(
        path: &Path,
        waiting: impl FnOnce(),
        record: impl FnOnce() -> Result<Record>,
    ) -> Result<Self> {
        make_folder(path)?;
        let lock = File::open(path).cannot("open", path)?;
        if lock.try_lock().is_err() {
            waiting();
            lock.lock().cannot("lock", path)?;
        }
        Ok(Self::new(path, record()?, Some(lock)))
    }

    /// Lets other runs write. This `Root` must not be written to afterwards.
    pub fn unlock(&self) {
        self.lock.iter().for_each(|lock| _ = lock.unlock());
    }

    /// Opens the folder without locking it, for reading only.
    pub fn unlocked(path: &Path) -> Result<Self> {
        Ok(Self::new(path, Record::load(&super::record_path(path)?)?, None))
    }

    /// Opens the folder for reading without its record, which only root may read.
    pub(super) fn without_record(path: &Path) -> Self {
        Self::new(path, Record::default(), None)
    }

    fn new(path: &Path, record: Record, lock: Option<File>) -> Self {
        Self { path: path.to_owned(), record, hashes: RefCell::default(), lock }
    }

    /// Resolves a path on the node to a path on disk under this root. The leading slash is
    /// optional.
    pub fn place(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        fs::resolve_under(&self.path, path.as_ref())
    }

    pub fn has(&self, path: impl AsRef<Path>) -> bool {
        self.place(path).is_ok_and(|place| place.exists())
    }

    /// The path on disk and the size of the file at `path`. Returns `None` if it is not a regular
    /// file.
    fn regular_file(&self, path: &str) -> Result<Option<(PathBuf, u64)>> {
        let place = self.place(path)?;
        let metadata = match place.metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            other => other.cannot("read", &place)?,
        };
        Ok(metadata.is_file().then_some((place, metadata.len())))
    }

    pub(super) fn hash_of(&self, place: &Path, size: u64) -> Result<String> {
        if let Some(hash) = self.hashes.borrow().get(place) {
            return Ok(hash.clone());
        }
        let hash = Slice::of_path(place, size).sha256()?;
        self.hashes.borrow_mut().insert(place.to_owned(), hash.clone());
        Ok(hash)
    }

    /// True if the last write was interrupted, which leaves two hashes for a file in the record.
    pub fn is_unfinished(&self) -> bool {
        self.record
            .files
            .values()
            .chain(self.record.persistent.values())
            .any(|hashes| hashes.len() > 1)
    }

    /// The paths of the credentials, programs and state that kubekiln has written.
    pub fn persistent_paths(&self) -> Vec<&str> {
        self.record.persistent.keys().map(String::as_str).collect()
    }

    /// True if `path` is a program that a boot installed.
    pub fn is_program(&self, path: &str) -> bool {
        self.record.persistent.contains_key(path)
            && self.mode(path).is_some_and(|it| it & 0o100 != 0)
    }

    /// True if this root is the running machine's `/`, and not a disk image or a copy.
    pub fn is_live(&self) -> bool {
        self.path.canonicalize().is_ok_and(|path| path == *"/")
    }
}

impl Disk for Root {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.regular_file(path)?.map(|(place, _)| fs::read(&place)).transpose()
    }

    fn sha256(&self, path: &str) -> Result<Option<String>> {
        self.regular_file(path)?.map(|(place, size)| self.hash_of(&place, size)).transpose()
    }

    fn mode(&self, path: &str) -> Option<u32> {
        Some(self.place(path).ok()?.metadata().ok()?.permissions().mode() & 0o777)
    }

    fn paths_in(&self, folder: &str) -> Vec<String> {
        let entries = self.place(folder).ok().and_then(|place| place.read_dir().ok());
        let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut paths: Vec<_> =
            names.map(|name| fs::from_root(&Path::new(folder).join(name))).collect();
        paths.sort();
        paths
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        let place = self.place(path).unwrap_or_else(|_| path.to_owned());
        Path::new("/").join(place.strip_prefix(&self.path).unwrap_or(&place))
    }

    fn recorded_hashes(&self, path: &str) -> Vec<&str> {
        self.record.hashes(path).map(String::as_str).collect()
    }

    fn rendered_paths(&self) -> Vec<&str> {
        self.record.files.keys().map(String::as_str).collect()
    }

    fn is_hardened(&self, path: &str) -> bool {
        self.record.hardened.contains(path)
    }

    fn is_own(&self, path: &str, contents: &str) -> bool {
        let is_link = locate(&self.path, path).is_ok_and(|place| place.is_symlink());
        !is_link && self.record.wrote(path, &fs::sha256(contents.as_bytes()))
    }
}
