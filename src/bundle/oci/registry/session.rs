//! Follows redirects and answers login challenges. This file alone decides where credentials go: a
//! login is sent only to its own registry and to that registry's token service.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ureq::http::Method;

use super::authorization::{basic, read_token, secrets_in, token_request};
use super::challenge::{Challenge, TokenService};
use super::credentials::{LoginFiles, RegistryLogin};
use super::failure::{Attempt, RegistryFailure};
use super::response::RegistryResponse;
use super::transport::{RegistryRequest, Transport};
use super::url::UrlOrigin;
use super::{Access, locked};
use crate::diagnostic::Result;

const MAX_REDIRECTS: usize = 10;

/// What a request is for.
pub struct RequestPurpose<'a> {
    pub registry: &'a str,
    pub repository: &'a str,
    /// The access to ask a token service for, such as `repository:a/b:pull`.
    pub scopes: Vec<String>,
    /// Whether a digest protects the response, which may then come over plain HTTP.
    pub is_blob_download: bool,
}

pub struct RegistrySession {
    pub transport: Transport,
    plain_http: Vec<UrlOrigin>,
    logins: LoginFiles,
    /// How each server last asked for a login.
    challenges: Mutex<HashMap<UrlOrigin, Challenge>>,
    /// A slot stays locked while its token is fetched, so that other threads wait for that token.
    tokens: Mutex<HashMap<TokenKey, TokenSlot>>,
}

/// The server that takes a token, the registry that the request began at, and the scopes.
type TokenKey = (UrlOrigin, String, Vec<String>);
/// An `Authorization` header, and when to renew it.
type TokenSlot = Arc<Mutex<Option<(String, Instant)>>>;

impl RegistrySession {
    pub fn new(access: &Access, idle_limit: Duration) -> Result<Self> {
        let transport = Transport::new(access.authorities, idle_limit)?;
        Ok(Self::with(transport, access.plain_http, LoginFiles::read()))
    }

    pub fn with(transport: Transport, plain_http: &[String], logins: LoginFiles) -> Self {
        Self {
            transport,
            plain_http: plain_http.iter().map(|host| UrlOrigin::new(false, host)).collect(),
            logins,
            challenges: Mutex::default(),
            tokens: Mutex::default(),
        }
    }

    pub fn origin_of(&self, registry: &str) -> UrlOrigin {
        let is_secure = !self.plain_http.contains(&UrlOrigin::new(false, registry));
        let host = if registry == "docker.io" { "registry-1.docker.io" } else { registry };
        UrlOrigin::new(is_secure, host)
    }

    /// Sends a request, and returns the response of the last server that it is redirected to.
    pub fn send(
        &self,
        purpose: &RequestPurpose,
        mut request: RegistryRequest,
    ) -> Attempt<RegistryResponse> {
        let (registry, home) = (purpose.registry, self.origin_of(purpose.registry));
        for _ in 0..=MAX_REDIRECTS {
            let origin = &mut request.url.origin;
            // A registry behind a proxy that ends TLS often names itself with `http://`.
            if origin.host == home.host {
                origin.is_secure |= home.is_secure;
            }
            request.server = match *origin == home {
                true => registry.to_owned(),
                false => format!("{}, to which {registry} redirects,", origin.host),
            };
            if !purpose.is_blob_download {
                self.require_tls(&request, registry)?;
            }
            let mut response = self.send_with_login(purpose, &request)?;
            if !response.is_redirect() {
                return Ok(response);
            }
            request.url = response.location()?;
            response.discard_body();
        }
        Err(endless_redirects(registry))
    }

    /// Refuses plain HTTP, unless the user has allowed it for this server or for the registry.
    fn require_tls(&self, request: &RegistryRequest, registry: &str) -> Attempt<()> {
        let origin = &request.url.origin;
        if origin.is_secure
            || self.plain_http.contains(origin)
            || !self.origin_of(registry).is_secure
        {
            return Ok(());
        }
        let hint = format!("if that is intended, pass `--plain-http {}`", origin.host);
        Err(RegistryFailure::new(format!("{} does not use TLS", request.server), &hint))
    }

    /// Sends the request to one server, and once more if that server asks for a login.
    fn send_with_login(
        &self,
        purpose: &RequestPurpose,
        request: &RegistryRequest,
    ) -> Attempt<RegistryResponse> {
        let origin = &request.url.origin;
        let send = |authorization: Option<String>| {
            let mut request = request.clone();
            request.secrets.extend(authorization.iter().flat_map(|it| secrets_in(it)));
            request.headers.extend(authorization.map(|it| ("Authorization", it)));
            self.transport.send(&request)
        };
        let known = locked(&self.challenges).get(origin).cloned();
        let first = match &known {
            Some(challenge) => self.authorization(purpose, origin, challenge, None)?,
            None => None,
        };
        let mut response = send(first.clone())?;
        let challenge = Challenge::of(&response).filter(|_| response.status == 401);
        if let Some(challenge) = &challenge {
            locked(&self.challenges).insert(origin.clone(), challenge.clone());
            let refused = Some(first.as_deref().unwrap_or_default());
            let second = self.authorization(purpose, origin, challenge, refused)?;
            if second.is_some() && second != first {
                response.discard_body();
                response = send(second)?;
            }
        }
        if matches!(response.status, 401 | 403) && known.or(challenge).is_some() {
            response.login_advice = Some(self.login(purpose, origin).advice.clone());
        }
        Ok(response)
    }

    /// The login to use with `origin`. Any server but the registry itself gets none.
    fn login(&self, purpose: &RequestPurpose, origin: &UrlOrigin) -> Arc<RegistryLogin> {
        if *origin == self.origin_of(purpose.registry) {
            return self.logins.login_for(purpose.registry, purpose.repository);
        }
        let host = &origin.host;
        let advice = format!("no login follows a redirect; name {host} as the registry instead");
        Arc::new(RegistryLogin { credential: None, advice })
    }

    /// The `Authorization` header that answers a challenge. `refused` is the header, perhaps empty, to
    /// which the server has just replied with that challenge. It is `None` for a remembered challenge.
    fn authorization(
        &self,
        purpose: &RequestPurpose,
        origin: &UrlOrigin,
        challenge: &Challenge,
        refused: Option<&str>,
    ) -> Attempt<Option<String>> {
        let login = self.login(purpose, origin);
        let Challenge::Bearer(service) = challenge else { return Ok(basic(&login)) };
        let key = (origin.clone(), purpose.registry.to_owned(), purpose.scopes.clone());
        let slot = Arc::clone(locked(&self.tokens).entry(key).or_default());
        let mut slot = locked(&slot);
        slot.take_if(|(header, renew)| Some(&**header) == refused || *renew <= Instant::now());
        // Another server has its own names for repositories, which only its challenge gives.
        let is_home = *origin == self.origin_of(purpose.registry);
        let mut scopes = if is_home { purpose.scopes.clone() } else { Vec::new() };
        scopes.extend(service.scopes.iter().filter(|_| refused.is_some()).cloned());
        scopes.dedup();
        if slot.is_none() && (is_home || refused.is_some()) {
            *slot = Some(self.fetch_token(purpose.registry, service, &scopes, &login)?);
        }
        Ok(slot.as_ref().map(|(header, _)| header.clone()))
    }

    fn fetch_token(
        &self,
        registry: &str,
        service: &TokenService,
        scopes: &[String],
        login: &RegistryLogin,
    ) -> Attempt<(String, Instant)> {
        let server = |host: &str| format!("{host}, the token service of {registry},");
        let realm = &service.realm;
        let mut request = token_request(service, scopes, login, server(&realm.origin.host));
        if login.credential.is_some() {
            self.require_tls(&request, registry)?;
        }
        log::info!("asking {} for a token for {}", realm.origin.host, scopes.join(" "));
        for _ in 0..=MAX_REDIRECTS {
            let mut response = self.transport.send(&request)?;
            if !response.is_redirect() {
                response.login_advice = Some(login.advice.clone());
                return read_token(response.success()?);
            }
            let url = response.location()?;
            if url.origin != realm.origin {
                request = RegistryRequest::new(Method::GET, url.clone(), server(&url.origin.host));
            }
            request.url = url;
        }
        Err(endless_redirects(&server(&realm.origin.host)))
    }
}

fn endless_redirects(server: &str) -> RegistryFailure {
    let message = format!("{server} redirects more than {MAX_REDIRECTS} times");
    RegistryFailure::new(message, "check the proxy in front of the registry")
}
