//! Verifies a certificate's signature for `trust_path`, with the algorithms that Go accepts.

use x509_parser::oid_registry as oid;
use x509_parser::prelude::X509Certificate;

use crate::sys::ecdsa::{Ecdsa, EcdsaCurve, EcdsaHash};

pub fn is_signed_by(certificate: &X509Certificate, issuer: &X509Certificate) -> bool {
    certificate.issuer().as_raw() == issuer.subject().as_raw()
        && (certificate.verify_signature(Some(issuer.public_key())).is_ok()
            || has_ecdsa_signature(certificate, issuer).is_some())
}

/// True if the certificate is signed with SHA-1. Go rejects that on any certificate that is not
/// itself a trusted CA.
pub fn uses_sha1(certificate: &X509Certificate) -> bool {
    [oid::OID_PKCS1_SHA1WITHRSA, oid::OID_SHA1_WITH_RSA]
        .contains(&certificate.signature_algorithm.algorithm)
}

/// Verifies an ECDSA signature without `ring`, which supports neither SHA-512 with ECDSA nor the
/// P-521 curve. Returns `Some` if the signature is valid.
fn has_ecdsa_signature(certificate: &X509Certificate, issuer: &X509Certificate) -> Option<()> {
    let signed = certificate.tbs_certificate.as_ref();
    let hash = match &certificate.signature_algorithm.algorithm {
        it if *it == oid::OID_SIG_ECDSA_WITH_SHA256 => EcdsaHash::Sha256,
        it if *it == oid::OID_SIG_ECDSA_WITH_SHA384 => EcdsaHash::Sha384,
        it if *it == oid::OID_SIG_ECDSA_WITH_SHA512 => EcdsaHash::Sha512,
        _ => return None,
    };
    let (key, signature) = (issuer.public_key(), &certificate.signature_value.data);
    let curve = match key.algorithm.parameters.as_ref()?.as_oid().ok()? {
        it if it == oid::OID_EC_P256 => EcdsaCurve::P256,
        it if it == oid::OID_NIST_EC_P384 => EcdsaCurve::P384,
        it if it == oid::OID_NIST_EC_P521 => EcdsaCurve::P521,
        _ => return None,
    };
    Ecdsa(curve, hash).verifies(&key.subject_public_key.data, signed, signature).then_some(())
}
