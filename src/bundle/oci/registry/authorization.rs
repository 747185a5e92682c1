//! Turns a login into an `Authorization` header, either directly or through a token service.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use docker_credential::DockerCredential::{IdentityToken, UsernamePassword};
use serde_json::Value;
use ureq::http::Method;

use super::challenge::TokenService;
use super::credentials::RegistryLogin;
use super::failure::Attempt;
use super::response::RegistryResponse;
use super::transport::RegistryRequest;
use super::url;
use crate::sys::stream::Slice;

pub fn token_request(
    service: &TokenService,
    scopes: &[String],
    login: &RegistryLogin,
    server: String,
) -> RegistryRequest {
    let mut fields = Vec::from_iter(service.service.as_deref().map(|it| ("service", it)));
    if let Some(IdentityToken(token)) = &login.credential {
        let scope = scopes.join(" ");
        fields.extend([("grant_type", "refresh_token"), ("client_id", "kubekiln")]);
        fields.extend([("scope", &*scope), ("refresh_token", token)]);
        let form = Slice::of_bytes("a form", url::form(&fields).into_bytes());
        let request = RegistryRequest::new(Method::POST, service.realm.clone(), server)
            .body("application/x-www-form-urlencoded", form);
        return RegistryRequest { secrets: vec![token.clone()], ..request };
    }
    fields.extend(scopes.iter().map(|scope| ("scope", scope.as_str())));
    let request = RegistryRequest::new(Method::GET, service.realm.with_query(&fields), server);
    match basic(login) {
        Some(it) => {
            RegistryRequest { secrets: secrets_in(&it), ..request }.header("Authorization", it)
        }
        None => request,
    }
}

/// Returns the header, and the time at which to renew it.
pub fn read_token(mut response: RegistryResponse) -> Attempt<(String, Instant)> {
    let json: Value = serde_json::from_slice(&response.read(1 << 20)?).unwrap_or_default();
    let is_valid = |it: &&str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_graphic());
    let token = ["token", "access_token"].iter().find_map(|it| json[it].as_str().filter(is_valid));
    let token = token.ok_or_else(|| response.invalid("it has no token"))?;
    // The protocol's default is a minute. Renew early, so that no upload starts with a dying token.
    let lifetime = Duration::from_secs(json["expires_in"].as_u64().unwrap_or(60).min(3600));
    Ok((format!("Bearer {token}"), Instant::now() + lifetime * 3 / 4))
}

pub fn basic(login: &RegistryLogin) -> Option<String> {
    let UsernamePassword(user, password) = login.credential.as_ref()? else { return None };
    Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
}

/// The token or the encoded login in an `Authorization` header, and the password within it.
pub fn secrets_in(header: &str) -> Vec<String> {
    let decoded = header.strip_prefix("Basic ").and_then(|it| BASE64_STANDARD.decode(it).ok());
    let login = String::from_utf8(decoded.unwrap_or_default()).unwrap_or_default();
    let parts = [header.split_once(' '), login.split_once(':')];
    parts.into_iter().flatten().map(|(_, secret)| secret.to_owned()).collect()
}
