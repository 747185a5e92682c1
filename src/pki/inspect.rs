//! Extracts the keys and expiry dates from PEM files and kubeconfigs. Generations use this to avoid
//! deleting a private key, transitions to compare public keys, and `status` to list certificates.

use time::{Date, Duration, OffsetDateTime};
use x509_parser::parse_x509_certificate;
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo};

use super::certificate::Chain;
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

/// When a certificate expires, and whether that is a problem now.
pub struct Expiry {
    pub date: Date,
    /// A phrase to put after the certificate's name.
    pub problem: Option<String>,
}

/// The expiry of the first certificate in a PEM file or a kubeconfig.
pub fn expiry_in(text: &str) -> Option<Expiry> {
    let pem = kubeconfig::embedded(text).map_or(text.to_owned(), |(certificate, _)| certificate);
    let chain = Chain::parse_ignoring_key(&pem).ok()?;
    let (certificate, now) = (chain.first(), OffsetDateTime::now_utc());
    // kubekiln and the kubelet both renew before the last tenth of the lifetime.
    let margin =
        ((certificate.not_after - certificate.not_before) / 10_i32).min(Duration::days(30));
    let date = certificate.not_after.date();
    let is_overdue = certificate.not_after - now < margin;
    let overdue = || is_overdue.then(|| format!("expires on {date}, and has not been renewed"));
    Some(Expiry { date, problem: certificate.validity_problem(now).or_else(overdue) })
}

/// False if `text` holds a certificate that has expired, or that does not belong to `key`.
pub fn is_usable(text: &str, key: Option<&str>) -> bool {
    let pem = kubeconfig::embedded(text).map_or(text.to_owned(), |(certificate, _)| certificate);
    let Ok(chain) = Chain::parse_ignoring_key(&pem) else { return true };
    OffsetDateTime::now_utc() < chain.first().not_after
        && key.and_then(|it| Key::parse(it).ok()).is_none_or(|it| chain.first().matches_key(&it))
}

/// Says why a credential's file cannot work, as a phrase to put after its name. The file's ending
/// tells what it should hold. `read` returns the text of a file.
pub fn damage(path: &str, read: impl Fn(&str) -> Option<String>) -> Option<&'static str> {
    let ((stem, ending), text) = (path.rsplit_once('.')?, read(path).unwrap_or_default());
    match ending {
        "crt" if Chain::parse_ignoring_key(&text).is_err() => Some("holds no certificate"),
        "key" | "pub" if public_keys_in(&text).is_empty() => Some("holds no key"),
        "crt" | "key" => {
            let chain = Chain::parse_ignoring_key(&read(&format!("{stem}.crt"))?).ok()?;
            let key = Key::parse(&read(&format!("{stem}.key"))?).ok()?;
            let mismatch = if ending == "crt" {
                "does not match its key"
            } else {
                "does not match its certificate"
            };
            (!chain.first().matches_key(&key)).then_some(mismatch)
        }
        "conf" if path.starts_with("etc/kubernetes/") && kubeconfig::server(&text).is_none() => {
            Some("is not a kubeconfig")
        }
        _ => None,
    }
}
