//! Fetches the programs of `bundle build --pull-programs` into a cache, where each download is
//! named after its published SHA-256.

use std::fs::File;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use sha2::{Digest as _, Sha256};

use crate::bundle::has_program;
use crate::bundle::oci::Digest;
use crate::catalog::ProgramDownload;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::Input;
use crate::settings::NodeContext;
use crate::sys::download::{self, without_login};
use crate::sys::fs::{self, IoContext, UnfinishedFile};
use crate::sys::progress;
use crate::sys::scratch::Scratch;
use crate::sys::stream::{CHUNK, Slice};
use crate::template::{BindingState, Scope, WithValue};

pub struct PulledPrograms {
    /// The name and path of each program or folder of programs, as `--binary` gives them.
    pub programs: Vec<(String, PathBuf)>,
    /// Holds the unpacked archives.
    _scratch: Scratch,
}

/// Fetches each program that the catalog declares and that `given` lacks for an architecture.
pub fn pull(
    context: &NodeContext,
    architectures: &[String],
    given: &[(String, PathBuf)],
    cache: &Path,
) -> Result<PulledPrograms> {
    let cache = cache.join("programs");
    std::fs::create_dir_all(&cache).cannot("create the folder", &cache)?;
    let (scratch, mut programs) = (Scratch::new(&cache, 0o700)?, Vec::new());
    let declared = context.catalog.downloads()?.programs;
    // Look up every checksum first, so that a wrong version or address fails before any long download.
    let mut wanted = Vec::new();
    for (name, program) in &declared {
        for architecture in architectures {
            if has_program(given, name, architecture)? {
                continue;
            }
            let binding = BindingState::Set(architecture.as_str().into()).into();
            let scope = WithValue { scope: context, input: Input::Setting(ARCH.into()), binding };
            let (url, digest) = locate(program, &scope)?;
            wanted.push((name, program, architecture, url, digest));
        }
    }
    for (name, program, architecture, url, digest) in wanted {
        let mut path = cache.join(digest.hex());
        let is_cached = path.metadata().is_ok_and(|it| {
            Slice::of_path(&path, it.len()).sha256().is_ok_and(|it| it == digest.hex())
        });
        if !is_cached {
            fetch(&url, &digest, &path)?;
        }
        if program.is_archive {
            let folder = scratch.path().join(architecture).join(name);
            unpack(&path, &folder).cannot("unpack", without_login(&url).as_ref())?;
            path = folder;
        }
        programs.push((name.clone(), path));
    }
    Ok(PulledPrograms { programs, _scratch: scratch })
}

/// Returns a download's address and its published digest.
fn locate(program: &ProgramDownload, scope: &dyn Scope) -> Result<(String, Digest)> {
    let (url, list) = (program.url.evaluate(scope)?, program.checksum.evaluate(scope)?);
    let settings = Vec::from_iter(list.reads.settings().filter(|it| *it != ARCH)).join(" and ");
    let hint = format!("the address comes from {settings}; or give the program with `--binary`");
    // A setting may end with a slash.
    let [url, list] = [url, list].map(|it| match it.text.split_once("://") {
        Some((scheme, rest)) => format!("{scheme}://{}", rest.replace("//", "/")),
        None => it.text,
    });
    let text = download::get(&list).map_err(|failure| failure.map(|it| it.hint(&hint)))?;
    let file = url.rsplit('/').next().unwrap_or_default();
    let digest_in = |line: &str| {
        let mut words = line.split_whitespace();
        let digest = Digest::try_from(format!("sha256:{}", words.next()?.to_lowercase())).ok()?;
        words.next().is_none_or(|it| it.rsplit(['/', '*']).next() == Some(file)).then_some(digest)
    };
    let Some(digest) = String::from_utf8_lossy(&text).lines().find_map(digest_in) else {
        let missing = format!("{} does not give the SHA-256 of {file}", without_login(&list));
        return Diagnostic::error(missing).hint(hint).into();
    };
    Ok((url, digest))
}

fn fetch(url: &str, digest: &Digest, path: &Path) -> Result<()> {
    download::stream(url, |body, size| {
        let bar = progress::bar("downloading", size.unwrap_or_default());
        let mut copy = match UnfinishedFile::new(path) {
            Ok(copy) => copy,
            Err(failure) => return Ok(Err(failure)),
        };
        let (mut hash, mut chunk) = (Sha256::new(), vec![0; CHUNK]);
        while let length @ 1.. = body.read(&mut chunk)? {
            hash.update(&chunk[..length]);
            bar.inc(length as u64);
            if let Err(failure) = copy.file.write_all(&chunk[..length]).cannot("write", path) {
                return Ok(Err(failure));
            }
        }
        let actual = fs::hex(&hash.finalize());
        if actual != digest.hex() {
            let url = without_login(url);
            return Ok(Diagnostic::error(format!("{url} does not have its published checksum"))
                .notes([format!("published: {digest}"), format!("downloaded: sha256:{actual}")])
                .hint("try again; if it stays so, the server or a proxy has a damaged or altered copy")
                .into());
        }
        Ok(copy.finish(fs::EXECUTABLE).and_then(fs::Staged::commit))
    })
}

/// Unpacks the regular files at the top of a `.tar.gz`.
fn unpack(archive: &Path, folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for entry in tar::Archive::new(MultiGzDecoder::new(File::open(archive)?)).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        let parts = Vec::from_iter(path.components().filter(|it| *it != Component::CurDir));
        if let [Component::Normal(name)] = parts[..]
            && entry.header().entry_type().is_file()
        {
            std::io::copy(&mut entry, &mut File::create(folder.join(name))?)?;
        }
    }
    Ok(())
}

const ARCH: &str = "ARCH";
