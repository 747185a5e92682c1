//! The addresses that registries name in redirects, upload sessions and token challenges.

use ureq::http::Uri;

/// An HTTP or HTTPS address. It has no `Display`, because its query may hold a token.
#[derive(Clone)]
pub struct Url {
    pub origin: UrlOrigin,
    /// The path and the query.
    path: String,
}

/// The scheme, host and port. Credentials belong to one origin.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct UrlOrigin {
    pub is_secure: bool,
    /// In lower case, and with a port unless that is the scheme's default.
    pub host: String,
}

impl UrlOrigin {
    pub fn new(is_secure: bool, host: &str) -> Self {
        let host = host.strip_suffix(if is_secure { ":443" } else { ":80" }).unwrap_or(host);
        Self { is_secure, host: host.to_ascii_lowercase() }
    }

    pub fn at(&self, path: String) -> Url {
        Url { origin: self.clone(), path }
    }

    /// The host without its port or brackets.
    pub fn host_name(&self) -> &str {
        match self.host.strip_prefix('[') {
            Some(address) => address.split(']').next(),
            None => self.host.split(':').next(),
        }
        .unwrap_or_default()
    }
}

impl Url {
    /// Resolves the value of a `Location` header, or a token service's address.
    pub fn join(&self, reference: &str) -> Option<Self> {
        let reference = reference.split('#').next()?;
        let path = self.path.split('?').next()?;
        let has_scheme = reference.split(['/', '?']).next()?.ends_with(':');
        let whole = match reference.as_bytes() {
            _ if has_scheme => reference.to_owned(),
            [b'/', b'/', ..] => format!("{}:{reference}", self.scheme()),
            [b'/', ..] => self.origin.at(reference.into()).text(),
            [b'?', ..] => self.origin.at(format!("{path}{reference}")).text(),
            _ => self.origin.at(format!("{}/{reference}", path.rsplit_once('/')?.0)).text(),
        };
        let uri: Uri = whole.parse().ok()?;
        let scheme = uri.scheme_str().filter(|it| ["http", "https"].contains(it))?;
        let host = uri.authority().map(|it| it.as_str()).filter(|it| !it.contains('@'))?;
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        Some(UrlOrigin::new(scheme == "https", host).at(format!("{}{query}", uri.path())))
    }

    pub fn with_query(&self, pairs: &[(&str, &str)]) -> Self {
        let separator = if self.path.contains('?') { '&' } else { '?' };
        self.origin.at(format!("{}{separator}{}", self.path, form(pairs)))
    }

    /// The values in the query that may be signatures or tokens, both as sent and decoded.
    pub fn secrets(&self) -> Vec<String> {
        let query = self.path.split_once('?').unwrap_or_default().1;
        let sent = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.1.to_owned()));
        let decoded = form_urlencoded::parse(query.as_bytes()).map(|(_, value)| value.into_owned());
        sent.chain(decoded).filter(|value| value.len() >= 12).collect()
    }

    pub fn text(&self) -> String {
        format!("{}://{}{}", self.scheme(), self.origin.host, self.path)
    }

    fn scheme(&self) -> &str {
        if self.origin.is_secure { "https" } else { "http" }
    }
}

/// Encodes a query, or the body of a form.
pub fn form(pairs: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

#[cfg(test)]
#[test]
fn a_location_is_resolved_against_the_request() {
    let base = UrlOrigin::new(true, "r.example").at("/v2/a/blobs/uploads/?mount=1".into());
    for (location, expected) in [
        ("HTTPS://R.example:443/x?y=1#z", Some("https://r.example/x?y=1")),
        ("http://r.example:443", Some("http://r.example:443/")),
        ("//cdn.example/x", Some("https://cdn.example/x")),
        ("/x?next=https://a/b", Some("https://r.example/x?next=https://a/b")),
        ("1234?state=a", Some("https://r.example/v2/a/blobs/uploads/1234?state=a")),
        ("https://r.example@other.example/", None),
        ("file:///x", None),
        ("/a b", None),
    ] {
        assert_eq!(base.join(location).map(|it| it.text()).as_deref(), expected, "{location}");
    }
}
