//! Generates private keys, and parses them from the formats that kubeadm and OpenSSL write.

use rcgen::KeyPair;
use yasna::models::ObjectIdentifier;

const RSA: &[u64] = &[1, 2, 840, 113549, 1, 1, 1];
const ELLIPTIC: &[u64] = &[1, 2, 840, 10045, 2, 1];
const P256: &[u64] = &[1, 2, 840, 10045, 3, 1, 7];
const P384: &[u64] = &[1, 3, 132, 0, 34];

pub struct Key {
    pub pair: KeyPair,
    /// The key's original PEM text, so that writing it back does not change its format.
    pub pem: String,
}

impl Key {
    pub fn generate() -> Result<Self, rcgen::Error> {
        KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
            .map(|pair| Self { pem: pair.serialize_pem(), pair })
    }

    /// Parses the first private key in `pem`. The error is a phrase to put after the name of the
    /// file or setting.
    pub fn parse(pem: &str) -> Result<Self, &'static str> {
        let blocks = pem::parse_many(pem).unwrap_or_default();
        let block = blocks.iter().find(|block| block.tag().ends_with("PRIVATE KEY"));
        let block = block.ok_or("holds no private key in PEM format")?;
        if block.tag().starts_with("ENCRYPTED") || block.headers().get("Proc-Type").is_some() {
            return Err("is encrypted");
        }
        let der = block.contents();
        let candidates = match block.tag() {
            "RSA PRIVATE KEY" => vec![pkcs8(der, RSA, None)],
            "EC PRIVATE KEY" => {
                vec![pkcs8(der, ELLIPTIC, Some(P256)), pkcs8(der, ELLIPTIC, Some(P384))]
            }
            _ => vec![der.to_vec()],
        };
        let pair = candidates.into_iter().find_map(|der| KeyPair::try_from(der).ok());
        let pair = pair
            .ok_or("is not a supported key: RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519")?;
        Ok(Self { pair, pem: super::pem_text::tidy(pem) })
    }

    /// Like [`Self::parse`], but rejects keys that cannot sign service account tokens.
    pub fn parse_for_tokens(pem: &str) -> Result<Self, &'static str> {
        let key = Self::parse(pem)?;
        match key.pair.algorithm() == &rcgen::PKCS_ED25519 {
            true => {
                Err("is an Ed25519 key, but the API server signs tokens only with RSA or ECDSA")
            }
            false => Ok(key),
        }
    }

    pub fn public(&self) -> &[u8] {
        self.pair.public_key_raw()
    }

    /// True if `pem`, a file of public keys or certificates, contains this key's public key.
    pub fn is_listed_in(&self, pem: &str) -> bool {
        let blocks = pem::parse_many(pem).unwrap_or_default();
        blocks.iter().any(|block| memchr::memmem::find(block.contents(), self.public()).is_some())
    }
}

/// Wraps a PKCS #1 or SEC1 key in PKCS #8, the only format that rcgen reads.
fn pkcs8(key: &[u8], algorithm: &[u64], curve: Option<&[u64]>) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_sequence(|info| {
            info.next().write_u8(0);
            info.next().write_sequence(|identifier| {
                identifier.next().write_oid(&ObjectIdentifier::from_slice(algorithm));
                match curve {
                    Some(curve) => {
                        identifier.next().write_oid(&ObjectIdentifier::from_slice(curve))
                    }
                    None => identifier.next().write_null(),
                }
            });
            info.next().write_bytes(key);
        });
    })
}
