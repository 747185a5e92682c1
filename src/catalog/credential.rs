//! Reads `manifests/pki/`, which declares the certificates, keys and kubeconfigs that `pki` checks
//! or issues for a node. Declarations with the same name are merged field by field.

use std::sync::Arc;

use indexmap::IndexMap;

use super::header::destination;
use super::{Catalog, Part};
use crate::diagnostic::{Diagnostic, Place, Result, Source, one_of, quoted};
use crate::format::yaml::Field;
use crate::template::Snippet;

const FIELDS: [&str; 20] = [
    "kind",
    "when",
    "path",
    "issuer",
    "name",
    "group",
    "usage",
    "hosts",
    "optional_hosts",
    "certificate_from",
    "key_from",
    "given_names",
    "needs_key",
    "made_if_missing",
    "signing_flags",
    "server",
    "token_from",
    "client_file",
    "superseded_by",
    "renewed_in",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum CredentialKind {
    Authority,
    KeyPair,
    #[default]
    Certificate,
    Kubeconfig,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Usage {
    Server,
    Client,
}

/// The declaration of one credential. `docs/credentials.md` explains the fields.
#[derive(Default)]
pub struct Credential {
    pub id: String,
    pub place: Option<Place>,
    pub kind: CredentialKind,
    pub when: Option<Snippet>,
    pub path: String,
    pub issuer: String,
    pub name: Option<Snippet>,
    pub group: Option<Snippet>,
    pub usage: Vec<Usage>,
    pub hosts: Option<Snippet>,
    pub optional_hosts: Option<Snippet>,
    pub certificate_from: Vec<String>,
    pub key_from: Vec<String>,
    pub given_names: Vec<String>,
    pub needs_key: Option<Snippet>,
    pub made_if_missing: Option<Snippet>,
    pub signing_flags: Vec<String>,
    pub server: Option<Snippet>,
    pub token_from: Option<String>,
    pub client_file: Option<String>,
    pub superseded_by: Option<String>,
    pub renewed_in: Option<String>,
}

impl Catalog {
    pub fn credentials(&self) -> Result<Vec<Credential>> {
        let mut all = IndexMap::<String, Credential>::new();
        for file in self.stack(None, Part::Credentials) {
            Field::read(&file.source()?, |declared| {
                declared.entries()?.into_iter().try_for_each(|(key, fields)| {
                    let id = key.text()?.to_owned();
                    let (place, usage) = (Some(key.place()), vec![Usage::Client]);
                    let new = Credential { id: id.clone(), place, usage, ..Credential::default() };
                    all.entry(id).or_insert(new).read(fields)
                })
            })?;
        }
        if self.stack(None, Part::Credentials).iter().all(|file| !file.contains("signing_flags")) {
            add_signing_flags(&mut all)?;
        }
        all.values().try_for_each(|credential| credential.require_fields(&all))?;
        Ok(all.into_values().collect())
    }
}

/// Copies `signing_flags` from the built-in declarations. An older bundle may lack the field, but
/// its controller manager still needs the flags.
fn add_signing_flags(all: &mut IndexMap<String, Credential>) -> Result<()> {
    const BUILT_IN: &str = include_str!("../../manifests/pki/authorities.yaml");
    Field::read(
        &Arc::new(Source::new("built-in:manifests/pki/authorities.yaml", BUILT_IN)),
        |file| {
            for (id, fields) in file.entries()? {
                let flags = fields.fields(&FIELDS)?.get("signing_flags");
                if let Some((credential, flags)) = all.get_mut(id.text()?).zip(flags) {
                    credential.signing_flags = flags.texts()?;
                }
            }
            Ok(())
        },
    )
}

impl Credential {
    /// True for leaf certificates and kubeconfigs.
    pub fn is_leaf(&self) -> bool {
        matches!(self.kind, CredentialKind::Certificate | CredentialKind::Kubeconfig)
    }

    fn read(&mut self, declared: Field) -> Result<()> {
        use CredentialKind::*;
        const KINDS: [(&str, CredentialKind); 4] = [
            ("authority", Authority),
            ("key-pair", KeyPair),
            ("certificate", Certificate),
            ("kubeconfig", Kubeconfig),
        ];
        const USAGES: [(&str, Usage); 2] = [("server", Usage::Server), ("client", Usage::Client)];
        for (key, field) in declared.fields(&FIELDS)?.iter() {
            let (text, condition) = (|| Snippet::text(field), || Snippet::condition(field));
            match key {
                "kind" => self.kind = choice(field, &KINDS)?,
                "when" => self.when = Some(condition()?),
                "path" => self.path = destination(field)?,
                "issuer" => self.issuer = field.text()?.into(),
                "name" => self.name = Some(text()?),
                "group" => self.group = Some(text()?),
                "usage" => {
                    let usages = field.items().into_iter().map(|item| choice(item, &USAGES));
                    self.usage = usages.collect::<Result<_>>()?;
                }
                "hosts" => self.hosts = Some(text()?),
                "optional_hosts" => self.optional_hosts = Some(text()?),
                "certificate_from" => self.certificate_from = field.texts()?,
                "key_from" => self.key_from = field.texts()?,
                "given_names" => self.given_names = field.texts()?,
                "needs_key" => self.needs_key = Some(condition()?),
                "made_if_missing" => self.made_if_missing = Some(condition()?),
                "signing_flags" => self.signing_flags = field.texts()?,
                "server" => self.server = Some(text()?),
                "token_from" => self.token_from = Some(field.text()?.into()),
                "client_file" => self.client_file = Some(field.text()?.into()),
                "renewed_in" => self.renewed_in = Some(destination(field)?),
                _ => self.superseded_by = Some(destination(field)?),
            }
        }
        Ok(())
    }

    fn require_fields(&self, all: &IndexMap<String, Self>) -> Result<()> {
        let is_authority = |issuer: &Self| issuer.kind == CredentialKind::Authority;
        let lacks = [
            (self.path.is_empty(), "a `path`"),
            (self.name.is_none() && self.kind != CredentialKind::KeyPair, "a `name`"),
            (self.server.is_none() && self.kind == CredentialKind::Kubeconfig, "a `server`"),
            (
                self.is_leaf() && !all.get(&self.issuer).is_some_and(is_authority),
                "an authority as its `issuer`",
            ),
        ];
        let Some((_, what)) = lacks.into_iter().find(|(lacks, _)| *lacks) else { return Ok(()) };
        Diagnostic::error(format!("the credential {} is incomplete", quoted(&self.id)))
            .at(self.place.clone())
            .hint(format!("give it {what}"))
            .into()
    }
}

/// Reads a field that must be one of the names in `choices`, and returns the matching value.
pub(super) fn choice<T: Copy>(field: Field, choices: &[(&str, T)]) -> Result<T> {
    let text = field.text()?;
    choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice).ok_or_else(|| {
        let unknown = Diagnostic::error(format!("unknown value {}", quoted(text)));
        unknown.at(field.place()).hint(one_of(text, choices.iter().map(|(name, _)| *name))).into()
    })
}
