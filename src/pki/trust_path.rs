//! Builds the path from a leaf certificate to its CA, and explains why Go or OpenSSL would reject
//! it. Given, stored and newly issued certificates are all checked this way.

use std::net::IpAddr;

use time::OffsetDateTime;
use x509_parser::extensions::{GeneralName, GeneralSubtree, ParsedExtension};
use x509_parser::prelude::X509Certificate;

use super::certificate::{Certificate, Chain};
use super::signature;
use crate::catalog::Usage;
use crate::diagnostic::quoted;

/// A leaf certificate followed by its issuers, as far up as they are known.
pub struct TrustPath<'a> {
    links: Vec<&'a Certificate>,
    /// The index of the first link that is in the CA's file.
    trusted: usize,
}

impl<'a> TrustPath<'a> {
    /// Builds the path for the first certificate of `chain`. Returns `None` unless it leads to one
    /// of the `authorities`, directly or through the intermediates in `chain`.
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

    /// Says what is wrong with the leaf or an intermediate below the trusted CA, as a phrase to put
    /// after the leaf's name.
    pub fn chain_problem(&self, now: OffsetDateTime) -> Option<String> {
        self.links[..self.trusted].iter().enumerate().find_map(|(position, link)| {
            let is_weak = link.x509().is_some_and(|it| signature::uses_sha1(&it));
            let weak = is_weak.then(|| "is signed with SHA-1, which Kubernetes refuses".to_owned());
            let problem =
                weak.or_else(|| rejected_by_go(link)).or_else(|| link.validity_problem(now))?;
            Some(if position == 0 {
                problem
            } else {
                format!("has the intermediate {}, which {problem}", quoted(&link.name))
            })
        })
    }

    /// Says why one of the issuers is not allowed to sign the leaf, as a sentence that names the
    /// issuer.
    pub fn issuer_problem(&self, usages: &[Usage]) -> Option<String> {
        self.links.iter().enumerate().skip(1).find_map(|(position, issuer)| {
            let x509 = issuer.x509()?;
            let max_path_length =
                x509.basic_constraints().ok()?.and_then(|it| it.value.path_len_constraint);
            let problem = if let Some(problem) = cannot_issue(issuer) {
                problem
            } else if max_path_length.is_some_and(|most| position - 1 > most as usize) {
                "has more CAs below it than its path length allows".into()
            } else if let Some(usage) = usages.iter().find(|usage| !issuer.allows(**usage)) {
                let name = if *usage == Usage::Server { "serverAuth" } else { "clientAuth" };
                format!("lacks {name} in its extended key usage")
            } else {
                let refused = self.links[0].hosts.iter().filter(|host| !permits(&x509, host));
                let refused = Vec::from_iter(refused.map(String::as_str)).join(", ");
                (!refused.is_empty())
                    .then(|| format!("has name constraints that forbid {refused}"))?
            };
            Some(format!("the CA {} {problem}", quoted(&issuer.name)))
        })
    }
}

/// Says why `certificate` cannot act as a CA, as a phrase to put after its name.
pub fn cannot_issue(certificate: &Certificate) -> Option<String> {
    let x509 = certificate.x509()?;
    let may_sign = x509.key_usage().ok()?.is_none_or(|usage| usage.value.key_cert_sign());
    // An X.509 version 1 certificate has no extensions, so it cannot be marked as a CA.
    if !x509.is_ca() && x509.version().0 != 0 {
        Some("is not the certificate of a CA".into())
    } else if !may_sign {
        Some("lacks keyCertSign in its key usage".into())
    } else {
        rejected_by_go(certificate)
    }
}

/// Says why Go rejects `certificate` for any use, as a phrase to put after its name.
fn rejected_by_go(certificate: &Certificate) -> Option<String> {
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

/// Whether `host` matches a name constraint. Returns `None` if the constraint is for another kind
/// of name.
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
