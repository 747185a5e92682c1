//! Verifies the ECDSA signatures that Go accepts and `ring` does not: those with SHA-512, and those
//! on the P-521 curve.

use std::sync::LazyLock;

use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rustls::SignatureScheme;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use sha2::{Digest, Sha256, Sha384, Sha512};

#[derive(Clone, Copy, Debug)]
pub enum EcdsaCurve {
    P256,
    P384,
    P521,
}

#[derive(Clone, Copy, Debug)]
pub enum EcdsaHash {
    Sha256,
    Sha384,
    Sha512,
}

#[derive(Debug)]
pub struct Ecdsa(pub EcdsaCurve, pub EcdsaHash);

/// TLS 1.3 uses only the first of a scheme's algorithms.
static WITH_SHA512: [&dyn SignatureVerificationAlgorithm; 3] = [
    &Ecdsa(EcdsaCurve::P521, EcdsaHash::Sha512),
    &Ecdsa(EcdsaCurve::P384, EcdsaHash::Sha512),
    &Ecdsa(EcdsaCurve::P256, EcdsaHash::Sha512),
];
static WITH_SHORTER_HASH: [&dyn SignatureVerificationAlgorithm; 2] =
    [&Ecdsa(EcdsaCurve::P521, EcdsaHash::Sha384), &Ecdsa(EcdsaCurve::P521, EcdsaHash::Sha256)];

/// The signature algorithms of `ring`, and those that it lacks.
pub static TLS_ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
    let ring = super::http::ring_provider().signature_verification_algorithms;
    let scheme = (SignatureScheme::ECDSA_NISTP521_SHA512, &WITH_SHA512[..]);
    WebPkiSupportedAlgorithms {
        all: [ring.all, &WITH_SHA512, &WITH_SHORTER_HASH].concat().leak(),
        mapping: [ring.mapping, &[scheme]].concat().leak(),
    }
});

impl Ecdsa {
    /// `key` is a SEC 1 point, and `signature` is in DER.
    pub fn verifies(&self, key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        let hash = match self.1 {
            EcdsaHash::Sha256 => Sha256::digest(message).to_vec(),
            EcdsaHash::Sha384 => Sha384::digest(message).to_vec(),
            EcdsaHash::Sha512 => Sha512::digest(message).to_vec(),
        };
        macro_rules! verify {
            ($curve:ident) => {
                $curve::ecdsa::VerifyingKey::from_sec1_bytes(key).and_then(|key| {
                    key.verify_prehash(&hash, &$curve::ecdsa::Signature::from_der(signature)?)
                })
            };
        }
        match self.0 {
            EcdsaCurve::P256 => verify!(p256).is_ok(),
            EcdsaCurve::P384 => verify!(p384).is_ok(),
            EcdsaCurve::P521 => verify!(p521).is_ok(),
        }
    }
}

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        self.verifies(key, message, signature).then_some(()).ok_or(InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        match self.0 {
            EcdsaCurve::P256 => alg_id::ECDSA_P256,
            EcdsaCurve::P384 => alg_id::ECDSA_P384,
            EcdsaCurve::P521 => alg_id::ECDSA_P521,
        }
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self.1 {
            EcdsaHash::Sha256 => alg_id::ECDSA_SHA256,
            EcdsaHash::Sha384 => alg_id::ECDSA_SHA384,
            EcdsaHash::Sha512 => alg_id::ECDSA_SHA512,
        }
    }
}
