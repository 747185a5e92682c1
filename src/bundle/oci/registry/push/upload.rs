//! Puts one blob into one repository, by a mount from another repository or by an upload.

use ureq::http::Method;

use crate::bundle::oci::registry::failure::Attempt;
use crate::bundle::oci::registry::repository::Repository;
use crate::bundle::oci::registry::response::RegistryResponse;
use crate::bundle::oci::registry::transfer::TransferProgress;
use crate::bundle::oci::registry::transport::{LARGE_BODY, RegistryRequest};
use crate::bundle::oci::registry::url::Url;
use crate::bundle::oci::store::Blob;
use crate::diagnostic::Result;
use crate::sys::stream::Slice;

pub struct BlobUpload<'a> {
    pub repository: Repository<'a>,
    pub blob: &'a Blob,
    /// A repository of the same registry that has the blob.
    pub mount_from: Option<&'a str>,
    pub progress: &'a TransferProgress,
}

impl BlobUpload<'_> {
    /// Returns true if the blob was uploaded, and false if it was mounted.
    pub fn run(&self) -> Result<bool> {
        // The upload that the last attempt left unfinished, and the most that any attempt has stored.
        let (mut unfinished, mut furthest) = (None, 0);
        self.repository.retry(|| {
            let mut resumed = unfinished.take().and_then(|location| self.status(location));
            loop {
                let (location, offset) = match resumed {
                    Some(resumed) => resumed,
                    None => match self.start()? {
                        Some(location) => (location, 0),
                        None => return Ok(false),
                    },
                };
                furthest = furthest.max(offset);
                let failure = match self.send_from(location.clone(), offset) {
                    Ok(()) => return Ok(true),
                    Err(failure) if failure.is_transient => failure,
                    // Some registries report an upload's position, but cannot continue from it.
                    Err(failure) if offset > 0 => return Err(failure.transient()),
                    Err(failure) => return Err(failure),
                };
                // Reconnect any number of times, as long as each attempt makes progress.
                resumed = self.status(location.clone()).filter(|(_, offset)| *offset > furthest);
                if resumed.is_none() {
                    unfinished = Some(location);
                    return Err(failure);
                }
            }
        })
    }

    /// Opens an upload and returns its address, or returns `None` if the blob was mounted.
    fn start(&self) -> Attempt<Option<Url>> {
        let Self { repository, blob, .. } = self;
        let request = with_data(repository.request(Method::POST, "blobs/uploads/"), nothing());
        if let Some(from) = self.mount_from {
            log::info!("mounting {} from {from} in {}", blob.digest, repository.path);
            let mut purpose = repository.purpose();
            purpose.scopes.push(format!("repository:{from}:pull"));
            let url = request.url.with_query(&[("mount", blob.digest.as_str()), ("from", from)]);
            // A registry that cannot mount either opens an upload or refuses.
            match repository.session.send(&purpose, RegistryRequest { url, ..request.clone() }) {
                Ok(response) if response.status == 201 => return Ok(None),
                Ok(response) if response.status == 202 => return next_location(response).map(Some),
                _ => {}
            }
        }
        next_location(repository.send(request)?).map(Some)
    }

    /// Asks how much of a broken upload the registry has stored. Returns the address and the offset
    /// at which to continue.
    fn status(&self, location: Url) -> Option<(Url, u64)> {
        if self.blob.data.size <= LARGE_BODY {
            return None;
        }
        let response = self.repository.send(self.request(Method::GET, location.clone())).ok()?;
        let last = response.header("Range")?.rsplit_once('-')?.1.parse::<u64>().ok()?;
        // An empty upload has the range `0-0` too.
        (response.status == 204 && (1..self.blob.data.size).contains(&last))
            .then(|| (response.location().unwrap_or(location), last + 1))
    }

    fn send_from(&self, mut location: Url, offset: u64) -> Attempt<()> {
        let Blob { digest, data } = self.blob;
        log::info!("uploading {digest} to {}, from byte {offset}", self.repository.path);
        let counted = |request, data| RegistryRequest {
            progress: Some(self.progress.clone()),
            ..with_data(request, data)
        };
        // A small blob travels with the request that ends the upload, which saves a round trip.
        let is_small = data.size <= LARGE_BODY;
        let rest = data.part("the rest", offset, data.size - offset);
        if let Some(rest) = rest.filter(|rest| !is_small && rest.size > 0) {
            let mut request = counted(self.request(Method::PATCH, location), rest);
            let range = || ("Content-Range", format!("{offset}-{}", data.size - 1));
            request.headers.extend((offset > 0).then(range));
            location = next_location(self.repository.send(request)?)?;
        }
        let request =
            self.request(Method::PUT, location.with_query(&[("digest", digest.as_str())]));
        let request = counted(request, if is_small { data.clone() } else { nothing() });
        let mut response = self.repository.send(request)?.success()?;
        response.discard_body();
        if response.status != 201 {
            return Err(response.invalid("it did not create the blob"));
        }
        Ok(())
    }

    fn request(&self, method: Method, url: Url) -> RegistryRequest {
        RegistryRequest::new(method, url, self.repository.registry.to_owned())
    }
}

fn with_data(request: RegistryRequest, data: Slice) -> RegistryRequest {
    request.body("application/octet-stream", data)
}

fn nothing() -> Slice {
    Slice::of_bytes("an empty body", [])
}

fn next_location(response: RegistryResponse) -> Attempt<Url> {
    let mut response = response.success()?;
    response.discard_body();
    response.location()
}
