//! Extracts the keys from PEM files and kubeconfigs. Generations use this to avoid deleting a
//! private key, and transitions use it to compare public keys.

use x509_parser::parse_x509_certificate;
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo};

use super::key::Key;
use super::kubeconfig;

/// The private keys in a PEM file or a kubeconfig. Returns `None` for any other format.
pub fn private_keys_in(text: &str) -> Option<Vec<Vec<u8>>> {
    let embedded = kubeconfig::embedded(text).map(|(_, key)| key);
    let pem = embedded.as_deref().unwrap_or(text);
    let blocks =
        pem::parse_many(pem).ok().filter(|_| pem.trim_start().starts_with("-----BEGIN"))?;
    let keys = blocks.into_iter().filter(|block| block.tag().ends_with("PRIVATE KEY"));
    Some(keys.map(pem::Pem::into_contents).collect())
}

/// The public keys of a PEM file that holds public keys, private keys or certificates.
pub fn public_keys_in(text: &str) -> Vec<Vec<u8>> {
    let public_key = |block: pem::Pem| {
        let der = block.contents();
        Some(match block.tag() {
            "RSA PUBLIC KEY" => der.to_vec(),
            "PUBLIC KEY" => {
                SubjectPublicKeyInfo::from_der(der).ok()?.1.subject_public_key.data.to_vec()
            }
            "CERTIFICATE" => {
                parse_x509_certificate(der).ok()?.1.public_key().subject_public_key.data.to_vec()
            }
            _ => Key::parse(&pem::encode(&block)).ok()?.public().to_vec(),
        })
    };
    pem::parse_many(text).unwrap_or_default().into_iter().filter_map(public_key).collect()
}
