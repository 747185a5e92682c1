//! Parses `WWW-Authenticate`, in which a server says how to log in.

use std::collections::HashMap;

use super::response::RegistryResponse;
use super::url::Url;

#[derive(Clone)]
pub enum Challenge {
    Basic,
    Bearer(TokenService),
}

#[derive(Clone)]
pub struct TokenService {
    pub realm: Url,
    pub service: Option<String>,
    /// The access that the refused request needed.
    pub scopes: Vec<String>,
}

impl Challenge {
    /// If the server offers both, a token is preferred to a password.
    pub fn of(response: &RegistryResponse) -> Option<Self> {
        let headers = response.headers.get_all("WWW-Authenticate");
        let offered = Vec::from_iter(headers.iter().filter_map(|it| it.to_str().ok()));
        let mut schemes = parse(&offered.join(","));
        let bearer = schemes.remove("bearer").and_then(|mut parameters| {
            let scopes = parameters.remove("scope").unwrap_or_default();
            Some(Self::Bearer(TokenService {
                realm: response.url.join(parameters.get("realm")?)?,
                service: parameters.remove("service"),
                scopes: scopes.split_whitespace().map(str::to_owned).collect(),
            }))
        });
        bearer.or(schemes.contains_key("basic").then_some(Self::Basic))
    }
}

/// Returns the parameters of each scheme. The names are in lower case.
fn parse(header: &str) -> HashMap<String, HashMap<String, String>> {
    let (mut schemes, mut scheme) = (HashMap::<_, HashMap<_, _>>::new(), String::new());
    let item = regex_lite::Regex::new(r#"([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?"#);
    for found in item.iter().flat_map(|item| item.captures_iter(header)) {
        let name = found[1].to_ascii_lowercase();
        match found.get(2).or(found.get(3)) {
            Some(value) => {
                let value = value.as_str().replace('\\', "");
                schemes.entry(scheme.clone()).or_default().insert(name, value);
            }
            None => {
                schemes.entry(name.clone()).or_default();
                scheme = name;
            }
        }
    }
    schemes
}

#[cfg(test)]
#[test]
fn a_header_may_offer_several_schemes() {
    let schemes = parse(
        r#"Basic realm="a \"b\", c", BEARER Realm="https://a/t?x=1",service=r.example, scope="repository:a:pull,push""#,
    );
    assert_eq!(schemes["basic"]["realm"], r#"a "b", c"#);
    let bearer = ["realm", "service", "scope"].map(|name| &schemes["bearer"][name]);
    assert_eq!(bearer, ["https://a/t?x=1", "r.example", "repository:a:pull,push"]);
}
