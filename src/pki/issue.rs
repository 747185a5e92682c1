//! Makes keys, certificates and tokens.

use std::collections::BTreeSet;
use std::fmt::Display;

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyUsagePurpose,
};
use ring::rand::{SecureRandom, SystemRandom};
use time::{Duration, OffsetDateTime};

use super::certificate::{Certificate, Chain};
use super::key::Key;
use crate::catalog::Usage;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};

/// Clocks in a closed network may be hours apart.
const BACKDATED: Duration = Duration::DAY;
const AUTHORITY_LIFETIME: Duration = Duration::days(3650);

/// What a certificate says.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Subject {
    pub name: String,
    pub group: Option<String>,
    pub usage: Vec<Usage>,
    pub hosts: BTreeSet<String>,
}

pub fn key() -> Result<Key> {
    Key::generate().map_err(|error| failure("a key", error))
}

pub fn authority(name: &str, key: &Key, now: OffsetDateTime) -> Result<Chain> {
    let mut params = params(name, now, now + AUTHORITY_LIFETIME)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages.push(KeyUsagePurpose::KeyCertSign);
    let certificate = params.self_signed(&key.pair).map_err(|error| failure(name, error))?;
    Chain::parse(&certificate.pem()).map_err(|cause| failure(name, cause))
}

pub fn leaf(
    subject: &Subject,
    key: &Key,
    (authority, authority_key): (&Certificate, &Key),
    (now, end): (OffsetDateTime, OffsetDateTime),
) -> Result<Chain> {
    let failed = |error| failure(&format!("the certificate of {}", subject.name), error);
    let mut params = params(&subject.name, now, end)?;
    let hosts = CertificateParams::new(Vec::from_iter(subject.hosts.clone())).map_err(failed)?;
    params.subject_alt_names = hosts.subject_alt_names;
    if let Some(group) = &subject.group {
        params.distinguished_name.push(DnType::OrganizationName, group);
    }
    params.is_ca = IsCa::ExplicitNoCa;
    params.use_authority_key_identifier_extension = true;
    params.extended_key_usages.extend(subject.usage.iter().map(|usage| match usage {
        Usage::Server => ExtendedKeyUsagePurpose::ServerAuth,
        Usage::Client => ExtendedKeyUsagePurpose::ClientAuth,
    }));
    let issuer = Issuer::from_ca_cert_der(&authority.der[..].into(), &authority_key.pair);
    let certificate = params.signed_by(&key.pair, &issuer.map_err(failed)?).map_err(failed)?;
    Chain::parse(&certificate.pem()).map_err(|cause| failure(&subject.name, cause))
}

pub fn bootstrap_token() -> Result<String> {
    // 32 of them, so that each is as likely as the others.
    const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    let text = random::<22>()?.map(|byte| char::from(ALPHABET[usize::from(byte % 32)]));
    Ok(format!("{}.{}", String::from_iter(&text[..6]), String::from_iter(&text[6..])))
}

fn params(name: &str, now: OffsetDateTime, end: OffsetDateTime) -> Result<CertificateParams> {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = (now - BACKDATED, end);
    // rcgen would derive it from the key, which a renewal keeps.
    params.serial_number = Some(random::<16>()?.to_vec().into());
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    Ok(params)
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|error| failure("random numbers", error))?;
    Ok(bytes)
}

fn failure(what: &str, cause: impl Display) -> Diagnostics {
    Diagnostic::error(format!("cannot make {what}: {cause}"))
        .hint("check the names that it is for, and its CA; or give it in the kube-env")
        .into()
}
