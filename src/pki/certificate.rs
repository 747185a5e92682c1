//! Parses X.509 certificates and PEM chains into the fields that the rest of `pki` checks.

use std::collections::BTreeSet;
use std::net::IpAddr;

use time::OffsetDateTime;
use x509_parser::extensions::GeneralName;
use x509_parser::parse_x509_certificate;
use x509_parser::prelude::{AttributeTypeAndValue, X509Certificate};

use super::key::Key;
use super::{pem_text, signature};
use crate::catalog::Usage;

/// The certificates of one file: a leaf and its intermediates, or several CAs. Never empty.
pub struct Chain {
    pub pem: String,
    first: Certificate,
    rest: Vec<Certificate>,
}

pub struct Certificate {
    pub der: Vec<u8>,
    /// The subject's common name (CN).
    pub name: String,
    /// The subject's organizations (O), which Kubernetes treats as groups.
    pub groups: Vec<String>,
    /// The subject alternative names: DNS names in lower case, and IP addresses.
    pub hosts: BTreeSet<String>,
    pub not_before: OffsetDateTime,
    pub not_after: OffsetDateTime,
    usages: Vec<Usage>,
    public_key: Vec<u8>,
}

impl Chain {
    /// Parses a PEM file that has certificates and no private key. The error is a phrase to put
    /// after the name of the file or setting.
    pub fn parse(pem: &str) -> Result<Self, &'static str> {
        if pem.contains("PRIVATE KEY-----") {
            return Err("holds a private key, but must hold only certificates");
        }
        Self::parse_ignoring_key(pem)
    }

    pub fn parse_ignoring_key(pem: &str) -> Result<Self, &'static str> {
        let blocks = pem::parse_many(pem).unwrap_or_default();
        let blocks = blocks.into_iter().filter(|block| block.tag() == "CERTIFICATE");
        let all: Option<Vec<_>> = blocks.map(|it| Certificate::parse(it.into_contents())).collect();
        let mut all = all.ok_or("holds a damaged certificate")?.into_iter();
        let first = all.next().ok_or("holds no certificate in PEM format")?;
        Ok(Self { pem: pem_text::tidy(pem), first, rest: all.collect() })
    }

    pub fn first(&self) -> &Certificate {
        &self.first
    }

    pub fn iter(&self) -> impl Iterator<Item = &Certificate> {
        std::iter::once(&self.first).chain(&self.rest)
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.iter().all(|theirs| self.iter().any(|own| own.der == theirs.der))
    }
}

impl Certificate {
    fn parse(der: Vec<u8>) -> Option<Self> {
        let (_, x509) = parse_x509_certificate(&der).ok()?;
        let text = |part: &AttributeTypeAndValue| part.as_str().ok().map(str::to_owned);
        let alternatives = x509.subject_alternative_name().ok()?;
        let alternatives = alternatives.iter().flat_map(|names| &names.value.general_names);
        Some(Self {
            name: x509.subject().iter_common_name().find_map(text).unwrap_or_default(),
            groups: x509.subject().iter_organization().filter_map(text).collect(),
            hosts: alternatives.filter_map(host).collect(),
            not_before: x509.validity().not_before.to_datetime(),
            not_after: x509.validity().not_after.to_datetime(),
            usages: usages(&x509)?,
            public_key: x509.public_key().subject_public_key.data.to_vec(),
            der: der.clone(),
        })
    }

    pub fn matches_key(&self, key: &Key) -> bool {
        self.public_key == key.public()
    }

    pub fn allows(&self, usage: Usage) -> bool {
        self.usages.contains(&usage)
    }

    /// True if the certificate is valid for `host`, directly or through a wildcard.
    pub fn covers(&self, host: &str) -> bool {
        let parent = host.split_once('.').filter(|_| host.parse::<IpAddr>().is_err());
        self.hosts.contains(host)
            || parent.is_some_and(|(_, parent)| self.hosts.contains(&format!("*.{parent}")))
    }

    /// Says why the certificate is expired or not yet valid at `now`, as a phrase to put after its
    /// name. Returns `None` if it is valid.
    pub fn validity_problem(&self, now: OffsetDateTime) -> Option<String> {
        let (start, end, today) = (self.not_before.date(), self.not_after.date(), now.date());
        if now > self.not_after {
            Some(format!("expired on {end}, and this machine's clock says {today}"))
        } else {
            let early =
                || format!("is valid only from {start}, and this machine's clock says {today}");
            (now < self.not_before).then(early)
        }
    }

    /// True if the certificate is due for renewal, which is in the last third of its lifetime.
    pub fn is_due(&self, now: OffsetDateTime) -> bool {
        (self.not_after - now) * 3 < self.not_after - self.not_before
    }

    pub fn x509(&self) -> Option<X509Certificate<'_>> {
        parse_x509_certificate(&self.der).ok().map(|(_, x509)| x509)
    }

    pub fn is_self_issued(&self) -> bool {
        self.x509().is_some_and(|own| own.issuer().as_raw() == own.subject().as_raw())
    }

    pub fn is_signed_by(&self, issuer: &Self) -> bool {
        self.x509().zip(issuer.x509()).is_some_and(|(own, it)| signature::is_signed_by(&own, &it))
    }
}

fn host(name: &GeneralName) -> Option<String> {
    match *name {
        GeneralName::DNSName(name) => Some(name.to_ascii_lowercase()),
        GeneralName::IPAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            v4.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok().map(|it| it.to_string())
        }
        _ => None,
    }
}

fn usages(x509: &X509Certificate) -> Option<Vec<Usage>> {
    let stated = x509.extended_key_usage().ok()?.map(|it| it.value).filter(|it| !it.any);
    let server = stated.is_none_or(|it| it.server_auth).then_some(Usage::Server);
    let client = stated.is_none_or(|it| it.client_auth).then_some(Usage::Client);
    Some(server.into_iter().chain(client).collect())
}
