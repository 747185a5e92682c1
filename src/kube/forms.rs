//! The formats that Kubernetes requires of names and other short strings. The catalog's limits and
//! rules assign these formats to fields and flags, and `check` enforces them.

use std::net::IpAddr;

use regex_lite::Regex;

use crate::diagnostic::{Rule, rule};
use crate::kube::{address, cel, go, quantity};

/// A string format, with the rule that is reported when a string does not match it.
#[derive(Clone, Copy)]
pub struct TextForm {
    pub rule: Rule,
    pub fits: fn(&str) -> bool,
    /// Describes the format. The text completes the sentence "it must be ...".
    pub wanted: &'static str,
}

const fn name(fits: fn(&str) -> bool, wanted: &'static str) -> TextForm {
    TextForm { rule: rule::BAD_NAME, fits, wanted }
}

const fn value(fits: fn(&str) -> bool, wanted: &'static str) -> TextForm {
    TextForm { rule: rule::BAD_VALUE, fits, wanted }
}

pub const LABEL: TextForm = name(is_label, "up to 63 lower-case letters, digits and inner dashes");
pub const SUBDOMAIN: TextForm =
    name(is_subdomain, "up to 253 lower-case letters, digits, inner dashes and dots");
pub const SEGMENT: TextForm =
    name(|text| !matches!(text, "." | "..") && !text.contains(['/', '%']), "free of `/` and `%`");
pub const QUALIFIED: TextForm = name(
    is_qualified,
    "up to 63 letters, digits and inner `-`, `_` and `.`, with an optional `a.domain/` prefix",
);
pub const ANY_CASE_QUALIFIED: TextForm =
    name(|text| is_qualified(&text.to_ascii_lowercase()), QUALIFIED.wanted);
pub const LABEL_VALUE: TextForm =
    name(is_label_value, "up to 63 letters, digits and inner `-`, `_` and `.`");
pub const PORT_NAME: TextForm = name(
    is_port_name,
    "up to 15 lower-case letters, digits and single inner dashes, with at least one letter",
);
pub const DATA_KEY: TextForm =
    name(is_data_key, "letters, digits, `-`, `_` and `.`, and not start with `..`");
pub const VARIABLE: TextForm = name(
    |text| text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'='),
    "printable ASCII without `=`",
);
pub const RESOURCE: TextForm =
    name(is_resource, "cpu, memory, ephemeral-storage, hugepages-SIZE, or `a.domain/name`");
pub const HOST: TextForm = name(
    |text| is_subdomain(text.trim_start_matches("*.").trim_end_matches('.')),
    SUBDOMAIN.wanted,
);
pub const IP: TextForm = value(is_ip, "an IP address");
pub const CLUSTER_IP: TextForm =
    value(|text| text == "None" || is_ip(text), "an IP address, or `None`");
pub const CIDR: TextForm = value(
    |text| {
        text.trim().split_once('/').is_some_and(|(ip, bits)| {
            let most = if ip.contains(':') { 128 } else { 32 };
            is_ip(ip) && bits.parse::<u8>().is_ok_and(|bits| bits <= most)
        })
    },
    "an address range, such as 10.96.0.0/12",
);
pub const ABSOLUTE: TextForm = value(|text| text.starts_with('/'), "an absolute path");
pub const NO_PARENT_DIR: TextForm =
    value(|text| text.split('/').all(|part| part != ".."), "a path without `..`");
pub const RELATIVE: TextForm = value(
    |text| !text.starts_with('/') && (NO_PARENT_DIR.fits)(text),
    "a relative path without `..`",
);
pub const PERCENT: TextForm = value(
    |text| text.strip_suffix('%').is_some_and(|it| it.parse::<u32>().is_ok()),
    "a number, or a percentage such as 25%",
);
pub const THRESHOLD: TextForm = TextForm {
    rule: rule::BAD_QUANTITY,
    fits: |text| quantity::is_quantity(text.trim_end_matches('%')),
    wanted: "a quantity such as 100Mi, or a percentage",
};
pub const SCHEDULE: TextForm = value(
    |text| text.starts_with('@') || text.contains("TZ=") || text.split_whitespace().count() == 5,
    "five fields, as in a crontab",
);
pub const POD_FIELD: TextForm =
    value(is_pod_field, "a field of the downward API, such as metadata.name or status.podIP");
pub const CONTAINER_RESOURCE: TextForm = value(
    |text| {
        text.split_once('.')
            .is_some_and(|(side, name)| matches!(side, "limits" | "requests") && is_resource(name))
    },
    "a limit or a request, such as limits.cpu",
);

const BASE64: TextForm = value(|text| go::base64(text).is_some(), "base64");
const BOOLEAN: TextForm = value(|text| go::boolean(text).is_some(), "`true` or `false`");
const DURATION: TextForm = value(
    |text| quantity::is_duration(text.trim_start_matches(['-', '+'])),
    "a duration, such as 90s",
);
const INTEGER: TextForm = value(|text| text.parse::<i64>().is_ok(), "a whole number");
const QUANTITY: TextForm = value(
    |text| quantity::is_quantity(text.trim_start_matches(['-', '+'])),
    "a quantity, such as 64Mi",
);
const REGEX: TextForm = value(
    // The library lacks Unicode classes and `\Q`, which Go has.
    |text| ["\\p", "\\P", "\\Q"].iter().any(|it| text.contains(it)) || Regex::new(text).is_ok(),
    "a regular expression",
);
const HOST_PORT: TextForm =
    value(address::is_host_and_port, "a host and a port, such as 127.0.0.1:80");
const URL: TextForm = value(address::is_url, "a URL, such as https://example.com");
const EXPRESSION: TextForm =
    value(cel::is_well_formed, "a CEL expression, with each quote, bracket and operator completed");

pub const SERVICE_NAME: TextForm = name(
    |text| is_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase()),
    "up to 63 lower-case letters, digits and inner dashes, starting with a letter",
);
const WEBHOOK_NAME: TextForm = name(
    |text| is_subdomain(text) && text.split('.').count() > 2,
    "a domain name of at least three parts, such as check.example.com",
);
pub const CRON_JOB_NAME: TextForm = name(
    |text| text.len() <= 52 && is_subdomain(text),
    "up to 52 lower-case letters, digits, inner dashes and dots",
);

/// Every format, under the name by which the catalog refers to it.
pub const BY_NAME: &[(&str, TextForm)] = &[
    ("absolute", ABSOLUTE),
    ("any-case-qualified", ANY_CASE_QUALIFIED),
    ("base64", BASE64),
    ("boolean", BOOLEAN),
    ("cel", EXPRESSION),
    ("cidr", CIDR),
    ("cluster-ip", CLUSTER_IP),
    ("container-resource", CONTAINER_RESOURCE),
    ("cron-job-name", CRON_JOB_NAME),
    ("data-key", DATA_KEY),
    ("duration", DURATION),
    ("host", HOST),
    ("host-port", HOST_PORT),
    ("integer", INTEGER),
    ("ip", IP),
    ("label", LABEL),
    ("label-value", LABEL_VALUE),
    ("no-way-up", NO_PARENT_DIR),
    ("percent", PERCENT),
    ("pod-field", POD_FIELD),
    ("port-name", PORT_NAME),
    ("qualified", QUALIFIED),
    ("quantity", QUANTITY),
    ("regex", REGEX),
    ("relative", RELATIVE),
    ("resource", RESOURCE),
    ("schedule", SCHEDULE),
    ("segment", SEGMENT),
    ("service-name", SERVICE_NAME),
    ("subdomain", SUBDOMAIN),
    ("threshold", THRESHOLD),
    ("url", URL),
    ("variable", VARIABLE),
    ("webhook-name", WEBHOOK_NAME),
];

/// Whether `text` consists of letters and digits, with the `inner` characters allowed anywhere but
/// at its ends.
fn is_word(text: &str, is_letter: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let is_end = |byte: &u8| is_letter(byte) || byte.is_ascii_digit();
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_end)
        && bytes.last().is_some_and(is_end)
        && bytes.iter().all(|byte| is_end(byte) || inner.contains(byte))
}

fn is_label(text: &str) -> bool {
    text.len() <= 63 && is_word(text, u8::is_ascii_lowercase, b"-")
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|part| is_word(part, u8::is_ascii_lowercase, b"-"))
}

fn is_label_value(text: &str) -> bool {
    text.len() <= 63 && is_word(text, u8::is_ascii_alphabetic, b"-_.")
}

fn is_qualified(text: &str) -> bool {
    text.split_once('/')
        .map_or(is_label_value(text), |(domain, name)| is_subdomain(domain) && is_label_value(name))
}

fn is_port_name(text: &str) -> bool {
    text.len() <= 15 && is_label(text) && !text.contains("--") && text.contains(char::is_alphabetic)
}

fn is_data_key(text: &str) -> bool {
    (1..=253).contains(&text.len())
        && text != "."
        && !text.starts_with("..")
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

fn is_resource(text: &str) -> bool {
    matches!(text, "cpu" | "memory" | "ephemeral-storage")
        || text.starts_with("hugepages-")
        || (text.contains('/') && is_qualified(text))
}

/// Also accepts IPv4 addresses with leading zeros, because the API server still does.
fn is_ip(text: &str) -> bool {
    let is_byte = |part: &str| part.parse::<u8>().is_ok();
    text.parse::<IpAddr>().is_ok() || (text.split('.').count() == 4 && text.split('.').all(is_byte))
}

fn is_pod_field(text: &str) -> bool {
    match text.split_once('.') {
        Some(("metadata", rest)) => {
            matches!(
                rest.split('[').next(),
                Some("name" | "namespace" | "uid" | "labels" | "annotations")
            )
        }
        Some(("spec", rest)) => matches!(rest, "nodeName" | "serviceAccountName" | "host"),
        Some(("status", rest)) => matches!(rest, "hostIP" | "hostIPs" | "podIP" | "podIPs"),
        _ => false,
    }
}
