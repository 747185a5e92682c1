//! A blocking wrapper around the async `oci-client` crate, with logins and retries. All of
//! kubekiln's registry requests go through it.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::time::Duration;

use futures_util::StreamExt;
use oci_client::client::{
    BlobResponse, Certificate, CertificateEncoding, ClientConfig, ClientProtocol,
};
use oci_client::errors::OciDistributionError;
use oci_client::secrets::RegistryAuth;
use oci_client::{Reference, RegistryOperation};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::credentials::Credentials;
use super::failure::RegistryFailure;
use super::{Access, credentials};
use crate::bundle::oci::spec::DOCUMENTS;
use crate::bundle::oci::store::Blob;
use crate::bundle::oci::{Digest, ImageName};
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::{self, IoContext};

/// The delays between attempts at one request.
const RETRY_DELAYS: [Duration; 4] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(4),
];

pub struct RegistryClient {
    runtime: tokio::runtime::Runtime,
    inner: oci_client::Client,
    /// Keyed by registry host.
    credentials: HashMap<String, Credentials>,
}

/// A blob download in progress.
pub struct Download<'a> {
    /// The position in the blob of the first chunk. It is zero if the registry cannot resume.
    pub offset: u64,
    pub chunks: Box<dyn Iterator<Item = Result<Vec<u8>, RegistryFailure>> + 'a>,
}

impl RegistryClient {
    pub fn new(access: &Access) -> Result<Self> {
        // oci-client panics if the system has no CA certificates, even when it would not use them.
        if rustls_native_certs::load_native_certs().certs.is_empty() {
            return Diagnostic::error("this machine has no CA certificates, which --pull needs")
                .hint("install ca-certificates, or set SSL_CERT_FILE to a file of CA certificates")
                .into();
        }
        _ = crate::sys::http::crypto_provider().install_default();
        let authorities = access.authorities.iter().map(|path| certificates(path));
        let config = ClientConfig {
            protocol: ClientProtocol::HttpsExcept(access.plain_http.to_vec()),
            extra_root_certificates: authorities.collect::<Result<Vec<_>>>()?.concat(),
            connect_timeout: Some(Duration::from_secs(15)),
            read_timeout: Some(Duration::from_secs(60)),
            user_agent: concat!("kubekiln/", env!("CARGO_PKG_VERSION")),
            ..ClientConfig::default()
        };
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let client = runtime.worker_threads(1).enable_all().build().and_then(|runtime| {
            let inner = config.try_into().map_err(io::Error::other)?;
            Ok(Self { runtime, inner, credentials: HashMap::new() })
        });
        client.cannot("set up", Path::new("the registry client"))
    }

    /// Gets a token for the repository, if the registry requires one.
    pub fn log_in(&mut self, name: &ImageName) -> Result<(), RegistryFailure> {
        let registry = name.registry.clone();
        self.credentials.entry(registry).or_insert_with_key(|it| credentials::of_registry(it));
        self.renew_token(name)
    }

    fn renew_token(&self, name: &ImageName) -> Result<(), RegistryFailure> {
        // oci-client would authenticate by itself, but it would not report a failure.
        let (reference, auth) = (reference(name), self.auth(name));
        let log_in = || self.wait(name, self.inner.auth(&reference, auth, RegistryOperation::Pull));
        match retry(log_in)? {
            // oci-client would panic on a token that is not valid in an HTTP header.
            Some(token) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(self.failure(name, OciDistributionError::RegistryTokenDecodeError(token)))
            }
            _ => Ok(()),
        }
    }

    pub fn manifest(&self, name: &ImageName) -> Result<Blob, RegistryFailure> {
        log::info!("fetching the manifest of {name}");
        let (reference, auth) = (reference(name), self.auth(name));
        let (bytes, _) =
            retry(|| self.wait(name, self.inner.pull_manifest_raw(&reference, auth, &DOCUMENTS)))?;
        if serde_json::from_slice::<serde::de::IgnoredAny>(&bytes).is_err() {
            return Err(self.failure(name, OciDistributionError::GenericError(None)));
        }
        let fetched = Blob::of_bytes(&name.to_string(), bytes.into());
        Ok(Blob { digest: name.digest.clone().unwrap_or(fetched.digest), ..fetched })
    }

    pub fn blob<'a>(
        &'a self,
        name: &'a ImageName,
        digest: &Digest,
        offset: u64,
    ) -> Result<Download<'a>, RegistryFailure> {
        log::info!("fetching {digest} of {name}, from byte {offset}");
        let reference = reference(name);
        let request =
            || self.inner.pull_blob_stream_partial(&reference, digest.as_str(), offset, None);
        let response = match self.runtime.block_on(request()) {
            Err(OciDistributionError::UnauthorizedError { .. }) => {
                self.renew_token(name).and_then(|()| self.wait(name, request()))
            }
            response => response.map_err(|error| self.failure(name, error)),
        };
        let (offset, mut stream) = match response? {
            BlobResponse::Full(stream) => (0, stream),
            BlobResponse::Partial(stream) => (offset, stream),
        };
        let chunks = std::iter::from_fn(move || self.runtime.block_on(stream.next()))
            .map(|chunk| chunk.map(Vec::from).map_err(|error| self.failure(name, error.into())));
        Ok(Download { offset, chunks: Box::new(chunks) })
    }

    fn auth(&self, name: &ImageName) -> &RegistryAuth {
        self.credentials.get(&name.registry).map_or(&RegistryAuth::Anonymous, |found| &found.auth)
    }

    fn wait<T>(
        &self,
        name: &ImageName,
        request: impl Future<Output = Result<T, OciDistributionError>>,
    ) -> Result<T, RegistryFailure> {
        self.runtime.block_on(request).map_err(|error| self.failure(name, error))
    }

    fn failure(&self, name: &ImageName, error: OciDistributionError) -> RegistryFailure {
        let advice = self.credentials.get(&name.registry).map_or("", |found| &found.advice);
        RegistryFailure::new(&name.registry, error, advice)
    }
}

/// Runs `attempt`, and retries transient failures once after each of the `RETRY_DELAYS`.
pub fn retry<T>(
    mut attempt: impl FnMut() -> Result<T, RegistryFailure>,
) -> Result<T, RegistryFailure> {
    for pause in RETRY_DELAYS {
        match attempt() {
            Err(failure) if failure.is_transient => std::thread::sleep(pause),
            outcome => return outcome,
        }
    }
    attempt()
}

fn reference(name: &ImageName) -> Reference {
    let ImageName { registry, path, tag, digest } = name.clone();
    match digest {
        Some(digest) => Reference::with_digest(registry, path, digest.to_string()),
        None => Reference::with_tag(registry, path, tag.unwrap_or_default()),
    }
}

fn certificates(path: &Path) -> Result<Vec<Certificate>> {
    let certificate = |der: CertificateDer| {
        rustls::RootCertStore::empty().add(der.clone()).ok()?;
        Some(Certificate { encoding: CertificateEncoding::Der, data: der.to_vec() })
    };
    let text = fs::read(path)?;
    let all: Option<Vec<_>> =
        CertificateDer::pem_slice_iter(&text).map(|der| certificate(der.ok()?)).collect();
    all.filter(|all| !all.is_empty()).ok_or_else(|| {
        Diagnostic::error(format!("{} is not a file of certificates", path.display()))
            .hint("name the CA's certificate in PEM form, which starts `-----BEGIN CERTIFICATE`")
            .into()
    })
}
