//! Follows a certificate up to its CA, and tells why Go or OpenSSL would refuse it on the way.

use std::net::IpAddr;

use time::OffsetDateTime;
use x509_parser::extensions::{GeneralName, GeneralSubtree, ParsedExtension};
use x509_parser::prelude::X509Certificate;

use super::certificate::{Certificate, Chain};
use super::signature;
use crate::catalog::Usage;
use crate::diagnostic::quoted;

/// A leaf, and then each issuer, as far as they are known.
pub struct TrustPath<'a> {
    links: Vec<&'a Certificate>,
    /// The position of the first link that is in the CA's file.
    trusted: usize,
}

impl<'a> TrustPath<'a> {
    /// None unless the first of `chain` comes from one of the `authorities`, perhaps by way of the rest.
    pub fn of(chain: &'a Chain, authorities: &'a Chain) -> Option<Self> {
        let (mut links, mut trusted) = (vec![chain.first()], None);
        while let Some(link) = links.last().filter(|it| trusted.is_none() || !it.is_self_issued()) {
            let issuer_in = |file: &'a Chain| {
                let unused =
                    file.iter().filter(|it| links[1..].iter().all(|used| used.der != it.der));
                unused.filter(|it| link.is_signed_by(it)).max_by_key(|it| it.not_after)
            };
            let known = issuer_in(authorities);
            trusted = trusted.or(known.map(|_| links.len()));
            let Some(issuer) = known.or_else(|| issuer_in(chain)) else { break };
            links.push(issuer);
        }
        Some(Self { links, trusted: trusted? })
    }

    /// What is wrong with the certificates below the trusted CA. It completes "the certificate ...".
    pub fn flaw_of_chain(&self, now: OffsetDateTime) -> Option<String> {
        self.links[..self.trusted].iter().enumerate().find_map(|(position, link)| {
            let is_weak = link.x509().is_some_and(|it| signature::uses_sha1(&it));
            let weak = is_weak.then(|| "is signed with SHA-1, which Kubernetes refuses".to_owned());
            let flaw = weak.or_else(|| unreadable(link)).or_else(|| link.untimely(now))?;
            Some(if position == 0 {
                flaw
            } else {
                format!("has the intermediate {}, which {flaw}", quoted(&link.name))
            })
        })
    }

    /// Why an issuer may not vouch for the leaf, as a sentence that names that issuer.
    pub fn flaw_of_issuers(&self, usages: &[Usage]) -> Option<String> {
        self.links.iter().enumerate().skip(1).find_map(|(position, issuer)| {
            let x509 = issuer.x509()?;
            let most_below =
                x509.basic_constraints().ok()?.and_then(|it| it.value.path_len_constraint);
            let flaw = if let Some(flaw) = cannot_issue(issuer) {
                flaw
            } else if most_below.is_some_and(|most| position - 1 > most as usize) {
                "allows fewer CAs below it, by its path length".into()
            } else if let Some(usage) = usages.iter().find(|usage| !issuer.allows(**usage)) {
                let name = if *usage == Usage::Server { "serverAuth" } else { "clientAuth" };
                format!("lacks {name} in its extended key usage")
            } else {
                let refused = self.links[0].hosts.iter().filter(|host| !permits(&x509, host));
                let refused = Vec::from_iter(refused.map(String::as_str)).join(", ");
                (!refused.is_empty())
                    .then(|| format!("has name constraints that forbid {refused}"))?
            };
            Some(format!("the CA {} {flaw}", quoted(&issuer.name)))
        })
    }
}

/// Why nothing that it signs would be accepted. It completes "the certificate ...".
pub fn cannot_issue(certificate: &Certificate) -> Option<String> {
    let x509 = certificate.x509()?;
    let may_sign = x509.key_usage().ok()?.is_none_or(|usage| usage.value.key_cert_sign());
    // Version 1 has no extensions in which to say so.
    if !x509.is_ca() && x509.version().0 != 0 {
        Some("is not the certificate of a CA".into())
    } else if !may_sign {
        Some("lacks keyCertSign in its key usage".into())
    } else {
        unreadable(certificate)
    }
}

/// Why Go refuses it whatever it is used for. It completes "the certificate ...".
fn unreadable(certificate: &Certificate) -> Option<String> {
    let x509 = certificate.x509()?;
    if x509.raw_serial().first().is_some_and(|byte| *byte >= 0x80) {
        return Some("has a negative serial number, which Kubernetes refuses".into());
    }
    let is_understood = |extension: &ParsedExtension| match extension {
        ParsedExtension::NameConstraints(constraints) => {
            let subtrees = [&constraints.permitted_subtrees, &constraints.excluded_subtrees];
            subtrees.into_iter().flatten().flatten().all(|subtree| {
                use GeneralName::*;
                matches!(subtree.base, DNSName(_) | IPAddress(_) | RFC822Name(_) | URI(_))
            })
        }
        ParsedExtension::BasicConstraints(_)
        | ParsedExtension::CRLDistributionPoints(_)
        | ParsedExtension::CertificatePolicies(_)
        | ParsedExtension::ExtendedKeyUsage(_)
        | ParsedExtension::InhibitAnyPolicy(_)
        | ParsedExtension::KeyUsage(_)
        | ParsedExtension::PolicyConstraints(_)
        | ParsedExtension::PolicyMappings(_)
        | ParsedExtension::SubjectAlternativeName(_) => true,
        _ => false,
    };
    let unknown =
        x509.iter_extensions().find(|it| it.critical && !is_understood(it.parsed_extension()))?;
    Some(format!("has the critical extension {}, which Kubernetes cannot handle", unknown.oid))
}

/// Whether an issuer's name constraints allow a DNS name or an address.
fn permits(issuer: &X509Certificate, host: &str) -> bool {
    let Ok(Some(constraints)) = issuer.name_constraints() else { return true };
    let verdicts = |subtrees: &Option<Vec<GeneralSubtree>>| -> Vec<bool> {
        subtrees.iter().flatten().filter_map(|subtree| covers(&subtree.base, host)).collect()
    };
    let permitted = verdicts(&constraints.value.permitted_subtrees);
    (permitted.is_empty() || permitted.contains(&true))
        && !verdicts(&constraints.value.excluded_subtrees).contains(&true)
}

/// None for a constraint on another kind of name.
fn covers(constraint: &GeneralName, host: &str) -> Option<bool> {
    match (constraint, host.parse::<IpAddr>()) {
        (GeneralName::DNSName(domain), Err(_)) => {
            let rest = host.strip_suffix(&domain.to_ascii_lowercase());
            let is_open = domain.is_empty() || domain.starts_with('.');
            Some(rest.is_some_and(|rest| is_open || rest.is_empty() || rest.ends_with('.')))
        }
        (GeneralName::IPAddress(range), Ok(address)) => {
            let address = match address {
                IpAddr::V4(address) => address.octets().to_vec(),
                IpAddr::V6(address) => address.octets().to_vec(),
            };
            let (network, mask) = range.split_at(range.len() / 2);
            let mut bytes = address.iter().zip(network).zip(mask);
            Some(network.len() == address.len() && bytes.all(|((a, b), mask)| (a ^ b) & mask == 0))
        }
        _ => None,
    }
}
