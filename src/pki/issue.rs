//! Generates keys, certificates and bootstrap tokens. The other `pki` modules decide when a new one
//! is needed.

use std::collections::BTreeSet;
use std::fmt::Display;

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyIdMethod, KeyUsagePurpose, SigningKey,
};
use ring::rand::{SecureRandom, SystemRandom};
use time::{Duration, OffsetDateTime};
use x509_parser::extensions::ParsedExtension;

use super::certificate::{Certificate, Chain};
use super::key::Key;
use super::pem_text;
use crate::catalog::Usage;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};

/// Certificates become valid this long before they are issued, because clocks in an air-gapped
/// network may be hours apart.
const BACKDATED: Duration = Duration::DAY;
const AUTHORITY_LIFETIME: Duration = Duration::days(3650);

/// The name, group, usages and hosts that a certificate is issued for.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct CertificateSubject {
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
    subject: &CertificateSubject,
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
    let unreadable = || failure(&subject.name, "its CA cannot be read");
    let authority = authority.x509().ok_or_else(unreadable)?;
    let identifier = authority.iter_extensions().find_map(|it| match it.parsed_extension() {
        ParsedExtension::SubjectKeyIdentifier(identifier) => Some(identifier.0.to_vec()),
        _ => None,
    });
    params.use_authority_key_identifier_extension = identifier.is_some();
    params.extended_key_usages.extend(subject.usage.iter().map(|usage| match usage {
        Usage::Server => ExtendedKeyUsagePurpose::ServerAuth,
        Usage::Client => ExtendedKeyUsagePurpose::ClientAuth,
    }));
    let mut issuer = CertificateParams::default();
    issuer.key_identifier_method = KeyIdMethod::PreSpecified(identifier.unwrap_or_default());
    let draft =
        params.signed_by(&key.pair, &Issuer::new(issuer, &authority_key.pair)).map_err(failed)?;
    let der = with_issuer(draft.der(), authority.subject().as_raw(), authority_key)
        .ok_or_else(unreadable)?;
    Chain::parse(&pem_text::of_certificate(&der)).map_err(|cause| failure(&subject.name, cause))
}

/// Copies the issuer's name into a certificate byte for byte, and signs it again. rcgen keeps only
/// one value for each attribute of a name, so it cannot write `DC=com,DC=example`.
fn with_issuer(certificate: &[u8], name: &[u8], key: &Key) -> Option<Vec<u8>> {
    const POSITION_OF_ISSUER: usize = 3;
    let split = |der: &[u8]| {
        yasna::parse_der(der, |it| it.collect_sequence_of(|part| part.read_der())).ok()
    };
    let join = |parts: &[Vec<u8>]| {
        yasna::construct_der(|it| {
            it.write_sequence(|all| parts.iter().for_each(|part| all.next().write_der(part)))
        })
    };
    let [signed, algorithm, _] = split(certificate)?.try_into().ok()?;
    let mut fields = split(&signed)?;
    *fields.get_mut(POSITION_OF_ISSUER)? = name.to_vec();
    let signed = join(&fields);
    let signature = key.pair.sign(&signed).ok()?;
    let signature =
        yasna::construct_der(|it| it.write_bitvec_bytes(&signature, signature.len() * 8));
    Some(join(&[signed, algorithm, signature]))
}

pub fn bootstrap_token() -> Result<String> {
    // 32 divides 256, so `byte % 32` picks every character with equal probability.
    const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    let text = random::<22>()?.map(|byte| char::from(ALPHABET[usize::from(byte % 32)]));
    Ok(format!("{}.{}", String::from_iter(&text[..6]), String::from_iter(&text[6..])))
}

fn params(name: &str, now: OffsetDateTime, end: OffsetDateTime) -> Result<CertificateParams> {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = (now - BACKDATED, end);
    // Use a random serial number. rcgen would derive it from the key, which a renewal reuses.
    params.serial_number = Some(random::<16>()?.to_vec().into());
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    Ok(params)
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|error| failure("random numbers", error))?;
    Ok(bytes)
}

fn failure(what: &str, cause: impl Display) -> Diagnostics {
    Diagnostic::error(format!("cannot generate {what}: {cause}"))
        .hint("check the certificate's names and its CA, or provide it in the kube-env")
        .into()
}
