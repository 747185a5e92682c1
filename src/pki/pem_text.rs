//! Writes PEM text that Kubernetes can read. Go's parser skips a block unless its BEGIN and END
//! markers are each on their own line.

use pem::{EncodeConfig, LineEnding};

/// Returns `text` unchanged if Go can read all its blocks. Otherwise re-encodes the blocks.
pub fn tidy(text: &str) -> String {
    let is_marker = |line: &str| {
        (line.starts_with("-----BEGIN ") || line.starts_with("-----END "))
            && line.trim_end().ends_with("-----")
            && line.matches("-----").count() == 2
    };
    match pem::parse_many(text) {
        Ok(blocks) if text.lines().any(|line| line.contains("-----") && !is_marker(line)) => {
            encode(&blocks)
        }
        _ => text.to_owned(),
    }
}

pub fn of_certificate(der: &[u8]) -> String {
    encode(&[pem::Pem::new("CERTIFICATE", der)])
}

fn encode(blocks: &[pem::Pem]) -> String {
    let config = EncodeConfig::new().set_line_ending(LineEnding::LF);
    blocks.iter().map(|block| pem::encode_config(block, config)).collect()
}
