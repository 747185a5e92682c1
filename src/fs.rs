//! File access that is bounded, atomic, and stays where it was told to.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, Mode, OFlags, linkat};
use sha2::{Digest, Sha256};
use tempfile::TempPath;

use crate::diagnostic::{Diagnostic, Diagnostics, Result, quoted};

pub const MAX_FILE_SIZE: u64 = 64 << 20;
pub const PUBLIC: u32 = 0o644;
pub const EXECUTABLE: u32 = 0o755;
pub const PRIVATE: u32 = 0o600;
/// The dot hides a file from the kubelet, and the lack of an extension hides it from kubectl.
pub const TEMPORARY_PREFIX: &str = ".kubekiln-";

pub trait IoContext<T> {
    /// Names the step and the path of a failure; `action` completes "cannot ...".
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Diagnostic::io(action, path, &error).into())
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_all(File::open(path).cannot("read", path)?, path)
}

pub fn read_all(input: impl Read, name: &Path) -> Result<Vec<u8>> {
    // Without room to start with, even a small file takes several reads.
    let mut bytes = Vec::with_capacity(8 << 10);
    input.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes).cannot("read", name)?;
    bytes.shrink_to_fit();
    if bytes.len() as u64 > MAX_FILE_SIZE {
        let limit = MAX_FILE_SIZE >> 20;
        return Diagnostic::error(format!("{} is larger than {limit} MiB", name.display()))
            .hint("check that this is the file you meant")
            .into();
    }
    Ok(bytes)
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

/// Whether a path stays inside the folder that it is joined to, and fits on a line of a listing.
pub fn is_plain_relative(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | ".."))
        && !path.contains(|character: char| character.is_control() || character == '\\')
}

/// The name of a file under `root`, if it is a plain one.
pub fn relative_name(root: &Path, file: &Path) -> Result<String> {
    let relative = file.strip_prefix(root).unwrap_or(file).to_str();
    relative.filter(|name| is_plain_relative(name)).map(str::to_owned).ok_or_else(|| {
        Diagnostic::error(format!("the name {} cannot be used", quoted(&file.to_string_lossy())))
            .hint("rename it: UTF-8, with no backslash or control character")
            .into()
    })
}

/// The folder of a path; `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// New contents, on the disk beside their destination. Dropping it leaves no trace.
pub struct Staged {
    temporary: TempPath,
    destination: PathBuf,
}

impl Staged {
    pub fn new(destination: &Path, contents: &[u8], mode: u32) -> Result<Self> {
        Self::write(destination, mode, |mut file| {
            file.write_all(contents).cannot("write", destination)
        })
    }

    pub fn write(
        destination: &Path,
        mode: u32,
        fill: impl FnOnce(&File) -> Result<()>,
    ) -> Result<Self> {
        let unfinished = Unfinished::new(destination)?;
        fill(&unfinished.file)?;
        unfinished.finish(mode)
    }

    pub fn commit(self) -> Result<()> {
        let renamed = self.temporary.persist(&self.destination).map_err(|failure| failure.error);
        renamed.cannot("replace", &self.destination)
    }

    /// Fails where there is a file already.
    pub fn commit_new(self) -> Result<()> {
        let linked = self.temporary.persist_noclobber(&self.destination);
        linked.map_err(|failure| failure.error).cannot("create", &self.destination)
    }
}

/// A file that has no name until it is whole, so that not even a kill leaves a part of it behind.
pub struct Unfinished {
    pub file: File,
    /// Where the filesystem needs one from the start.
    name: Option<TempPath>,
    destination: PathBuf,
}

impl Unfinished {
    pub fn new(destination: &Path) -> Result<Self> {
        let folder = folder_of(destination);
        let (file, name) = match nameless_file(folder) {
            Some(file) => (file, None),
            None => {
                // Opened here, since the library's own errors name the temporary file.
                let named = temporary_names().make_in(folder, |path| {
                    File::options().write(true).create_new(true).mode(PRIVATE).open(path)
                });
                let (file, name) = named.cannot("write", destination)?.into_parts();
                (file, Some(name))
            }
        };
        Ok(Self { file, name, destination: destination.to_owned() })
    }

    pub fn finish(self, mode: u32) -> Result<Staged> {
        let Self { file, name, destination } = self;
        let finish = || {
            if let Ok(old) = destination.symlink_metadata() {
                // A pod that does not run as root may depend on the owner. Only root can keep it.
                _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            }
            file.set_permissions(Permissions::from_mode(mode))?;
            let link = |path: &Path| {
                Ok(linkat(CWD, proc_path(&file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
            };
            // Without this, a power cut after the rename may leave an empty file.
            file.sync_all()?;
            let named = || temporary_names().make_in(folder_of(&destination), link);
            name.map_or_else(|| Ok(named()?.into_temp_path()), Ok)
        };
        Ok(Staged { temporary: finish().cannot("write", &destination)?, destination })
    }
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut names = tempfile::Builder::new();
    names.prefix(TEMPORARY_PREFIX);
    names
}

/// None where the filesystem has no such files, or there is no `/proc` by which to name one later.
fn nameless_file(folder: &Path) -> Option<File> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(PRIVATE)).ok()?.into();
    proc_path(&file).exists().then_some(file)
}

fn proc_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Writes a file so that it is, at every moment, wholly old or wholly new.
pub fn replace(destination: &Path, contents: &[u8], mode: u32) -> Result<()> {
    Staged::new(destination, contents, mode)?.commit()
}

/// The file that a user means by an output path, which may be a symlink but not a device or a pipe.
pub fn output_file(path: &Path) -> Result<PathBuf> {
    if path == "-" || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Diagnostic::error(format!("{} is not a regular file", path.display()))
            .hint("name a file to write")
            .into();
    }
    let file = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // Now, and not after the work.
    let access = rustix::fs::access(folder_of(&file), Access::WRITE_OK);
    access.map_err(io::Error::from).cannot("write", path)?;
    Ok(file)
}

/// Where `relative` leads if `root` is taken for `/`, so that no symlink leads out of it.
pub fn resolve_under(root: &Path, relative: &Path) -> Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut resolved = PathBuf::new();
    let mut remaining = relative.to_owned();
    let mut links = 0;
    loop {
        let mut components = remaining.components();
        let Some(component) = components.next() else { return Ok(root.join(resolved)) };
        let mut rest = components.as_path().to_owned();
        match component {
            Component::RootDir => resolved.clear(),
            Component::ParentDir => _ = resolved.pop(),
            Component::Normal(name) => match fs::read_link(root.join(&resolved).join(name)) {
                Ok(_) if links == MAX_LINKS => return Err(link_loop(&root.join(relative))),
                Ok(target) => (links, rest) = (links + 1, target.join(rest)),
                Err(_) => resolved.push(name),
            },
            Component::CurDir | Component::Prefix(_) => {}
        }
        remaining = rest;
    }
}

fn link_loop(path: &Path) -> Diagnostics {
    Diagnostic::error(format!("the symlinks on the way to {} form a loop", path.display()))
        .hint("remove or mend one of them")
        .into()
}
