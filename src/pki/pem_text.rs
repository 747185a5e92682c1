//! PEM as Go reads it. Go skips a block whose markers do not each have a line of their own.

use pem::{EncodeConfig, LineEnding};

/// The same text if Go reads all its blocks, and otherwise those blocks written afresh.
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
