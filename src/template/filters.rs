//! Defines the filters and tests that kubekiln adds to Tera. docs/templates.md describes them for
//! template authors.

use std::net::{IpAddr, Ipv6Addr};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ipnet::IpNet;
use tera::{Error, Kwargs, State, Tera, TeraResult, Value};

use crate::kube::command_line::Flag;
use crate::kube::{Version, address, flag_text, image, quantity};

pub fn register(tera: &mut Tera) {
    tera.register_filter("base64", base64);
    tera.register_filter("flag", flag);
    tera.register_filter("json", json);
    tera.register_filter("mirror_folder", mirror_folder);
    tera.register_filter("nth_address", nth_address);
    tera.register_filter("prefix_length", prefix_length);
    tera.register_filter("sha256", sha256);
    tera.register_filter("token_id", token_id);
    tera.register_filter("url_host", url_host);
    tera.register_test("at_least", at_least);
    tera.register_test("ipv6", ipv6);
    tera.register_test("within", within);
}

fn base64(text: &str, _: Kwargs, _: &State) -> String {
    BASE64_STANDARD.encode(text)
}

fn sha256(text: &str, _: Kwargs, _: &State) -> String {
    crate::sys::fs::sha256(text.as_bytes())
}

/// The last value of a flag among extra flags. Empty if the flag is not there, or is removed.
fn flag(flags: &str, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let (name, words): (&str, _) = (arguments.must_get("name")?, flag_text::split(flags));
    let words = words.unwrap_or_default();
    let last = words.iter().filter_map(|word| Flag::parse(word)).rfind(|flag| flag.name == name);
    Ok(last.filter(|flag| !flag.removes).map_or("", |flag| flag.value.unwrap_or("true")).into())
}

fn prefix_length(range: &str, _: Kwargs, _: &State) -> TeraResult<u8> {
    Ok(parse_range(range)?.prefix_len())
}

/// Quotes a value for use inside embedded JSON, YAML or TOML, whose structure kubekiln cannot see.
fn json(value: &Value, _: Kwargs, _: &State) -> TeraResult<String> {
    if value.is_undefined() {
        return Err(Error::message("the value is undefined"));
    }
    serde_json::to_string(value).map_err(Error::message)
}

fn mirror_folder(registry: &str, _: Kwargs, _: &State) -> String {
    image::mirror_folder(registry)
}

fn nth_address(range: &str, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let n: u32 = arguments.must_get("n")?;
    let range = parse_range(range)?;
    let address = match range.network() {
        IpAddr::V4(first) => first.to_bits().checked_add(n).map(|bits| IpAddr::V4(bits.into())),
        IpAddr::V6(first) => {
            first.to_bits().checked_add(n.into()).map(|bits| IpAddr::V6(bits.into()))
        }
    };
    match address.filter(|address| range.contains(address)) {
        Some(address) => Ok(address.to_string()),
        None => Err(Error::message(format!("{range} is too small to have an address number {n}"))),
    }
}

/// Returns the ID half of a bootstrap token. The result is treated as public, so neither the result
/// nor the error may contain any other part of the input.
fn token_id(token: &str, _: Kwargs, _: &State) -> TeraResult<String> {
    let halves = token.split_once('.').filter(|(id, secret)| (id.len(), secret.len()) == (6, 16));
    halves
        .map(|(id, _)| id.to_owned())
        .ok_or_else(|| Error::message("the value is not a bootstrap token"))
}

fn url_host(host: &str, _: Kwargs, _: &State) -> String {
    address::url_host(host)
}

fn at_least(value: &str, arguments: Kwargs, _: &State) -> TeraResult<bool> {
    if let Some(least) = arguments.get::<&str>("quantity")? {
        return Ok(
            quantity::amount(value).is_none_or(|amount| Some(amount) >= quantity::amount(least))
        );
    }
    let parse = |text: &str| {
        Version::parse_minor(text)
            .ok_or_else(|| Error::message(format!("`{text}` is not a version")))
    };
    Ok(parse(value)? >= parse(arguments.must_get("version")?)?)
}

/// True for an IPv6 address or CIDR range.
fn ipv6(text: &str, _: Kwargs, _: &State) -> bool {
    text.split('/').next().is_some_and(|address| address.parse::<Ipv6Addr>().is_ok())
}

fn within(address: &str, arguments: Kwargs, _: &State) -> TeraResult<bool> {
    let address: IpAddr = address.parse().map_err(Error::message)?;
    let ranges: Vec<String> = arguments.must_get("ranges")?;
    let ranges: Vec<_> = ranges.iter().map(|range| parse_range(range)).collect::<Result<_, _>>()?;
    Ok(ranges.iter().any(|range| range.contains(&address)))
}

fn parse_range(text: &str) -> TeraResult<IpNet> {
    text.parse().map_err(|_| Error::message(format!("`{text}` is not an address range")))
}
