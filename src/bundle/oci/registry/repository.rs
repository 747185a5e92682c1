//! The requests of the OCI distribution API for one repository, apart from blob uploads.

use ureq::http::Method;

use super::failure::{Attempt, RegistryFailure};
use super::response::RegistryResponse;
use super::session::{RegistrySession, RequestPurpose};
use super::transport::RegistryRequest;
use crate::bundle::oci::Digest;
use crate::bundle::oci::spec::{DOCUMENTS, Document};
use crate::bundle::oci::store::{Blob, MAX_DOCUMENT_SIZE};
use crate::diagnostic::Result;

#[derive(Clone, Copy)]
pub struct Repository<'a> {
    pub session: &'a RegistrySession,
    pub registry: &'a str,
    pub path: &'a str,
    pub is_for_pushing: bool,
}

impl Repository<'_> {
    /// Fetches an index or a manifest, by its tag or digest.
    pub fn manifest(&self, reference: &str) -> Result<Blob> {
        self.retry(|| self.read_manifest(found(self.get_manifest(reference)?)?, reference))
    }

    pub fn manifest_if_present(&self, reference: &str) -> Result<Option<Blob>> {
        self.retry(|| match present(self.get_manifest(reference)?)? {
            Some(response) => self.read_manifest(response, reference).map(Some),
            None => Ok(None),
        })
    }

    pub fn has_manifest(&self, digest: &Digest) -> Result<bool> {
        self.has(&self.manifest_request(Method::HEAD, digest.as_str()))
    }

    pub fn has_blob(&self, digest: &Digest) -> Result<bool> {
        self.has(&self.request(Method::HEAD, &format!("blobs/{digest}")))
    }

    /// Starts a download. Returns the position of the body's first byte, which is zero if the
    /// registry cannot resume.
    pub fn blob(&self, digest: &Digest, offset: u64) -> Attempt<(u64, RegistryResponse)> {
        log::info!("fetching {digest} of {}/{}, from byte {offset}", self.registry, self.path);
        let mut request = self.request(Method::GET, &format!("blobs/{digest}"));
        request.headers.extend((offset > 0).then(|| ("Range", format!("bytes={offset}-"))));
        let purpose = RequestPurpose { is_blob_download: true, ..self.purpose() };
        let response = self.session.send(&purpose, request)?;
        match response.status {
            416 if offset > 0 => self.blob(digest, 0),
            206 => Ok((offset, response)),
            _ => Ok((0, found(response)?)),
        }
    }

    /// Stores an index or a manifest under its digest or a tag.
    pub fn put_manifest(&self, reference: &str, document: &Blob) -> Result<()> {
        log::info!("storing the manifest {reference} in {}/{}", self.registry, self.path);
        let request = self
            .request(Method::PUT, &format!("manifests/{reference}"))
            .body(document.parse::<Document>()?.media_type(), document.data.clone());
        self.retry(|| {
            let mut response = self.send(request.clone())?.success()?;
            response.discard_body();
            match response.header("Docker-Content-Digest") {
                Some(stored) if stored != document.digest.as_str() => Err(RegistryFailure::new(
                    format!("{} changed the digest of {}", self.registry, document.digest),
                    "use a registry that stores manifests as they are",
                )),
                _ if response.status != 201 => {
                    Err(response.invalid("it did not create the manifest"))
                }
                _ => Ok(()),
            }
        })
    }

    pub fn retry<T>(&self, attempt: impl FnMut() -> Attempt<T>) -> Result<T> {
        self.session.transport.retry(attempt)
    }

    pub fn request(&self, method: Method, path: &str) -> RegistryRequest {
        let url = self.session.origin_of(self.registry).at(format!("/v2/{}/{path}", self.path));
        RegistryRequest::new(method, url, self.registry.to_owned())
    }

    pub fn send(&self, request: RegistryRequest) -> Attempt<RegistryResponse> {
        self.session.send(&self.purpose(), request)
    }

    pub fn purpose(&self) -> RequestPurpose<'_> {
        let actions = if self.is_for_pushing { "pull,push" } else { "pull" };
        RequestPurpose {
            registry: self.registry,
            repository: self.path,
            scopes: vec![format!("repository:{}:{actions}", self.path)],
            is_blob_download: false,
        }
    }

    fn has(&self, request: &RegistryRequest) -> Result<bool> {
        self.retry(|| Ok(present(self.send(request.clone())?)?.is_some()))
    }

    fn manifest_request(&self, method: Method, reference: &str) -> RegistryRequest {
        self.request(method, &format!("manifests/{reference}"))
            .header("Accept", DOCUMENTS.join(", "))
    }

    pub fn get_manifest(&self, reference: &str) -> Attempt<RegistryResponse> {
        log::info!("fetching the manifest {reference} of {}/{}", self.registry, self.path);
        self.send(self.manifest_request(Method::GET, reference))
    }

    fn read_manifest(&self, mut response: RegistryResponse, reference: &str) -> Attempt<Blob> {
        let bytes = response.read(MAX_DOCUMENT_SIZE)?;
        if serde_json::from_slice::<serde::de::IgnoredAny>(&bytes).is_err() {
            return Err(response.invalid("it is not a manifest"));
        }
        let pinned = Digest::try_from(reference.to_owned()).ok();
        let separator = if pinned.is_some() { '@' } else { ':' };
        let name = format!("{}/{}{separator}{reference}", self.registry, self.path);
        let blob = Blob::of_bytes(&name, bytes);
        let stated = response.header("Docker-Content-Digest").map(str::to_owned);
        match pinned.or_else(|| stated?.try_into().ok()) {
            // Docker's schema 1 has a digest of another kind. The caller reports that format.
            Some(digest) if digest != blob.digest && !is_schema_1(&blob) => {
                Err(response.invalid("the manifest does not match its digest"))
            }
            _ => Ok(blob),
        }
    }
}

fn is_schema_1(manifest: &Blob) -> bool {
    manifest.parse::<Document>().is_ok_and(|it| it.schema_version == 1)
}

fn found(response: RegistryResponse) -> Attempt<RegistryResponse> {
    match response.status {
        404 => Err(response.failure("does not have it", "check the name and the tag")),
        _ => response.success(),
    }
}

fn present(mut response: RegistryResponse) -> Attempt<Option<RegistryResponse>> {
    if response.status != 404 {
        return response.success().map(Some);
    }
    response.discard_body();
    Ok(None)
}
