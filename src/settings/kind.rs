//! Defines the types that a setting can be declared with. Each type validates and normalizes a
//! kube-env's text when the setting is resolved.

use std::net::{IpAddr, SocketAddr};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;
use ipnet::IpNet;
use tera::Value;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::diagnostic::one_of;
use crate::kube::{Version, flag_text, image, quantity};

/// A scalar type, such as `port`. It applies to a single value, or to each item of a list or a map.
pub struct SettingKind {
    pub name: &'static str,
    /// The type's description in errors. It completes the phrase "is not ...".
    noun: &'static str,
    pub example: &'static str,
    read: fn(&str) -> Option<Value>,
}

const fn kind(
    name: &'static str,
    noun: &'static str,
    example: &'static str,
    read: fn(&str) -> Option<Value>,
) -> SettingKind {
    SettingKind { name, noun, example, read }
}

pub static KINDS: [SettingKind; 24] = [
    kind("text", "text", "example", |text| Some(text.into())),
    kind("boolean", "a boolean", "true", boolean),
    kind("integer", "a whole number", "10", |text| text.parse::<i64>().ok().map(Value::from)),
    kind("number", "a number", "2.5", |text| {
        text_if_valid(text, text.parse().is_ok_and(f64::is_finite))
    }),
    kind("port", "a port", "6443", |text| {
        text.parse::<u16>().ok().filter(|n| *n > 0).map(Value::from)
    }),
    kind("ip", "an IP address", "192.0.2.10", |text| {
        Some(text.parse::<IpAddr>().ok()?.to_string().into())
    }),
    kind("cidr", "an address range", "10.96.0.0/12", cidr),
    kind("dns-name", "a DNS name", "example.internal", dns_name),
    kind("host", "a host name or an IP address, with no scheme or port", "192.0.2.10", host),
    kind("resolver", "an IP address, with or without a port", "192.0.2.53", |text| {
        resolver(text).map(Value::from)
    }),
    kind("stub-domain", "DOMAIN=ADDRESS", "corp.example=192.0.2.53", stub_domain),
    kind("url", "a URL", "https://192.0.2.10:2379", |text| text_if_valid(text, is_url(text))),
    kind("path", "an absolute path", "/var/lib/example", |text| text_if_valid(text, is_path(text))),
    kind("quantity", "a quantity", "100m", |text| text_if_valid(text, quantity::is_quantity(text))),
    kind("duration", "a duration", "1h30m", |text| {
        text_if_valid(text, quantity::is_duration(text))
    }),
    kind("version", "a version of three numbers", "1.34.3", version),
    kind(
        "repository",
        "a registry or repository, with no scheme or tag",
        "mirror.example/k8s",
        repository,
    ),
    kind("registry", "a registry's host, with no scheme or path", "registry.example", registry),
    kind(
        "certificates",
        "certificates in PEM, plain or in base64",
        "-----BEGIN CERTIFICATE-----...",
        certificates,
    ),
    kind("tag", "an image tag", "v1.2.3", |text| text_if_valid(text, image::is_tag(text))),
    kind("base64", "base64", "ZXhhbXBsZQ==", |text| {
        text_if_valid(text, decode_base64(text).is_some())
    }),
    kind("flags", "a list of flags", "--v=4", |text| {
        text_if_valid(text, flag_text::split(text).is_ok())
    }),
    kind("time", "a time in UTC", "2030-01-31T12:00:00Z", |text| {
        text_if_valid(text, is_time(text))
    }),
    kind(
        "bootstrap-token",
        "6 and 16 lower-case letters or digits, with a dot between",
        "abcdef.0123456789abcdef",
        |text| text_if_valid(text, is_bootstrap_token(text)),
    ),
];

/// Whether a setting holds one value, a list or a map.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Plurality {
    #[default]
    One,
    /// `a,b`
    List,
    /// `a=1,b=2`
    Map,
}

#[derive(Clone)]
pub struct Type {
    pub plurality: Plurality,
    pub kind: &'static SettingKind,
    /// The allowed values. If empty, any value of the kind is allowed.
    pub values: Vec<String>,
    pub min: Option<i64>,
    pub max: Option<i64>,
}

/// The reason that a text does not parse as a type.
pub struct Mismatch {
    /// The offending part of the text.
    pub part: String,
    /// The problem, worded to complete the phrase "PART is ...".
    pub cause: String,
    pub hint: Option<String>,
}

impl Default for Type {
    fn default() -> Self {
        Self {
            plurality: Plurality::One,
            kind: &KINDS[0],
            values: Vec::new(),
            min: None,
            max: None,
        }
    }
}

impl Type {
    pub fn name(&self) -> String {
        let item =
            if self.values.is_empty() { self.kind.name.into() } else { self.values.join("|") };
        match self.plurality {
            Plurality::One => item,
            Plurality::List => format!("list of {item}"),
            Plurality::Map => format!("map of {item}"),
        }
    }

    pub fn example(&self) -> String {
        let item = self.values.first().map_or(self.kind.example, String::as_str);
        if self.plurality == Plurality::Map { format!("Name={item}") } else { item.to_owned() }
    }

    /// Parses a setting's text. Returns `None` if the result is empty, such as `,` for a list.
    pub fn read(&self, text: &str) -> Result<Option<Value>, Mismatch> {
        let is_free_text = self.kind.name == "text" && self.values.is_empty();
        let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
        let value: Value = match self.plurality {
            Plurality::One if is_free_text => text.into(),
            Plurality::One if text.trim().is_empty() => return Ok(None),
            Plurality::One => self.item(text.trim())?,
            Plurality::List => {
                items.map(|item| self.item(item)).collect::<Result<Vec<_>, _>>()?.into()
            }
            Plurality::Map => {
                items.map(|item| self.pair(item)).collect::<Result<IndexMap<_, _>, _>>()?.into()
            }
        };
        Ok((value.len() != Some(0)).then_some(value))
    }

    fn pair(&self, text: &str) -> Result<(String, Value), Mismatch> {
        match text.split_once('=') {
            Some((key, value)) if !key.trim().is_empty() => {
                Ok((key.trim().to_owned(), self.item(value.trim())?))
            }
            _ => Err(Mismatch { part: text.into(), cause: "not `name=value`".into(), hint: None }),
        }
    }

    fn item(&self, text: &str) -> Result<Value, Mismatch> {
        let mismatch = |cause: String, hint| Mismatch { part: text.to_owned(), cause, hint };
        if !self.values.is_empty() && !self.values.iter().any(|allowed| allowed == text) {
            let hint = one_of(text, self.values.iter().map(String::as_str));
            return Err(mismatch("not one of the allowed values".into(), Some(hint)));
        }
        let value = (self.kind.read)(text).ok_or_else(|| {
            let detail = flag_text::split(text).err().filter(|_| self.kind.name == "flags");
            let detail = detail.map(|detail| format!(": {detail}")).unwrap_or_default();
            let hint = (self.kind.name == "boolean").then(|| "write `true` or `false`".into());
            mismatch(format!("not {}{detail}", self.kind.noun), hint)
        })?;
        match (value.as_i64(), self.min, self.max) {
            (Some(n), Some(min), _) if n < min => Err(mismatch(format!("less than {min}"), None)),
            (Some(n), _, Some(max)) if n > max => Err(mismatch(format!("more than {max}"), None)),
            _ => Ok(value),
        }
    }
}

/// Decodes base64. Whitespace is ignored, because the `base64` command wraps its output.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.split_ascii_whitespace().collect::<String>()).ok()
}

fn text_if_valid(text: &str, is_valid: bool) -> Option<Value> {
    is_valid.then(|| text.into())
}

fn boolean(text: &str) -> Option<Value> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true.into()),
        "false" | "no" | "off" | "0" => Some(false.into()),
        _ => None,
    }
}

fn cidr(text: &str) -> Option<Value> {
    // `ipnet` accepts leading zeros, as in `010.0.0.0`, which are ambiguous in Kubernetes. `IpAddr`
    // rejects them.
    text.split_once('/')?.0.parse::<IpAddr>().ok()?;
    Some(text.parse::<IpNet>().ok()?.to_string().into())
}

fn dns_name(text: &str) -> Option<Value> {
    let name = text.strip_suffix('.').unwrap_or(text);
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && !label.starts_with('-')
            && !label.ends_with('-')
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    text_if_valid(name, name.len() <= 253 && name.split('.').all(is_label))
}

fn host(text: &str) -> Option<Value> {
    let bare = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text);
    match bare.parse::<IpAddr>() {
        Ok(address) => Some(address.to_string().into()),
        // A mistyped address, such as 10.0.0.256, is not a name.
        Err(_) if text.contains('.') && text.bytes().all(|b| b.is_ascii_digit() || b == b'.') => {
            None
        }
        Err(_) => dns_name(text),
    }
}

/// Normalizes a DNS server's address. Port 53 is dropped, so that each server has one canonical
/// form.
fn resolver(text: &str) -> Option<String> {
    let with_port = text.parse().map(|address: IpAddr| SocketAddr::new(address, 53));
    let socket = with_port.or_else(|_| text.parse()).ok().filter(|it| it.port() > 0)?;
    Some(if socket.port() == 53 { socket.ip().to_string() } else { socket.to_string() })
}

fn stub_domain(text: &str) -> Option<Value> {
    let (domain, address) = text.split_once('=')?;
    let domain = dns_name(&domain.trim().to_ascii_lowercase())?;
    Some(format!("{}={}", domain.as_str()?, resolver(address.trim())?).into())
}

fn is_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once("://") else { return false };
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let host_and_port = authority.rsplit('@').next().unwrap_or_default();
    let after_host = host_and_port.rsplit(']').next().unwrap_or_default();
    !scheme.is_empty()
        && scheme.bytes().all(|byte| byte.is_ascii_lowercase())
        && !rest.is_empty()
        && !text.contains(|character: char| character.is_whitespace() || character.is_control())
        && after_host.split_once(':').is_none_or(|(_, port)| port.parse::<u16>().is_ok())
}

fn is_path(text: &str) -> bool {
    text.starts_with('/')
        && !text.contains(char::is_control)
        && !text.split('/').any(|part| part == "..")
}

fn is_time(text: &str) -> bool {
    OffsetDateTime::parse(text, &Rfc3339).is_ok() && text.contains('T') && text.ends_with('Z')
}

fn is_bootstrap_token(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'.';
    text.split('.').map(str::len).eq([6, 16]) && text.bytes().all(is_plain)
}

fn version(text: &str) -> Option<Value> {
    text_if_valid(text.strip_prefix('v').unwrap_or(text), Version::parse(text).is_some())
}

fn repository(text: &str) -> Option<Value> {
    let text = text.strip_suffix('/').unwrap_or(text);
    text_if_valid(text, image::is_repository(text))
}

/// A registry's host and port, as an image's full name starts with them.
fn registry(text: &str) -> Option<Value> {
    let full = image::fully_qualified(&format!("{text}/a/b"));
    let is_valid = image::is_repository(text)
        && text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '[')
        && full.split('/').next() == Some(text);
    text_if_valid(text, is_valid)
}

/// Rewrites the certificates in the form that Go reads. Any other block, such as a key, is refused.
fn certificates(text: &str) -> Option<Value> {
    let blocks = pem::parse_many(decode_base64(text).unwrap_or_else(|| text.into())).ok()?;
    let is_certificate = |block: &pem::Pem| {
        block.tag() == "CERTIFICATE"
            && x509_parser::parse_x509_certificate(block.contents()).is_ok()
    };
    let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    let text = String::from_iter(blocks.iter().map(|block| pem::encode_config(block, config)));
    text_if_valid(&text, !blocks.is_empty() && blocks.iter().all(is_certificate))
}
