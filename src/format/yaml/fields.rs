//! Reads the catalog's own YAML files, such as settings and `addon.yaml`, field by field. Unlike
//! serde, this keeps each value's original text and its place, for error messages.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Raw, RawValue, parse, resolve};
use crate::diagnostic::{Diagnostic, Place, Result, Source, one_of, quoted};
use crate::model::Value;

/// Up to this many keys, a linear search finds a duplicate faster than a hash table.
const LINEAR_SEARCH_LIMIT: usize = 16;

/// A YAML value together with its source file, so that errors can point at it.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub raw: &'a Raw<'a>,
    source: &'a Arc<Source>,
}

impl<'a> Field<'a> {
    /// Parses a file that has a single YAML document, and passes the document to `read`.
    pub fn read<T>(source: &Arc<Source>, read: impl FnOnce(Field) -> Result<T>) -> Result<T> {
        Self::read_view(source, source.text(), read)
    }

    /// Like [`Field::read`], but parses `view` instead of the file's text. Byte offsets in `view`
    /// must match those in the file.
    pub fn read_view<T>(
        source: &Arc<Source>,
        view: &str,
        read: impl FnOnce(Field) -> Result<T>,
    ) -> Result<T> {
        let documents = parse(view).map_err(|error| error.in_source(source))?;
        let blank = Raw { value: RawValue::Plain("".into()), span: 0..0 };
        if let Some(second) = documents.get(1) {
            return Diagnostic::error("this file has more than one YAML document")
                .at(source.place(second.span.clone()))
                .hint("remove the `---` above")
                .into();
        }
        read(Field { raw: documents.first().unwrap_or(&blank), source })
    }

    pub fn place(&self) -> Place {
        self.source.place(self.raw.span.clone())
    }

    /// Fails with an "expected ..." error that points at this value.
    pub fn expected<T>(&self, what: &str) -> Result<T> {
        Diagnostic::error(format!("expected {what}"))
            .at(self.place())
            .hint(format!("write {what} here; quote text that starts with `{{`, `[` or a quote"))
            .into()
    }

    pub fn text(&self) -> Result<&'a str> {
        self.raw.scalar().map_or_else(|| self.expected("text"), Ok)
    }

    /// The null, boolean or number that an unquoted scalar denotes. Returns `None` for strings and
    /// collections.
    pub fn typed(&self) -> Option<Value> {
        match &self.raw.value {
            RawValue::Plain(text) => resolve(text),
            _ => None,
        }
    }

    pub fn boolean(&self) -> Result<bool> {
        match resolve(self.text()?) {
            Some(Value::Boolean(boolean)) => Ok(boolean),
            _ => self.expected("`true` or `false`"),
        }
    }

    /// The items of a list. A single value counts as a list of one, and a blank as an empty list.
    pub fn items(&self) -> Vec<Field<'a>> {
        self.each_item().collect()
    }

    fn each_item(self) -> impl ExactSizeIterator<Item = Field<'a>> {
        let items = match &self.raw.value {
            RawValue::List(items) => items.as_slice(),
            _ if self.raw.is_blank() => &[],
            _ => std::slice::from_ref(self.raw),
        };
        items.iter().map(move |raw| Field { raw, ..self })
    }

    pub fn texts(&self) -> Result<Vec<String>> {
        let mut texts = Vec::with_capacity(self.each_item().len());
        for item in self.each_item() {
            texts.push(item.text()?.to_owned());
        }
        Ok(texts)
    }

    /// The keys and values of a map. A duplicate key is an error.
    pub fn entries(&self) -> Result<Vec<(Field<'a>, Field<'a>)>> {
        let field = |raw| Field { raw, ..*self };
        Ok(self.checked_pairs()?.iter().map(|(key, value)| (field(key), field(value))).collect())
    }

    /// The pairs of a map. Fails unless the value is a map or blank, and its keys are unique texts.
    fn checked_pairs(&self) -> Result<&'a [(Raw<'a>, Raw<'a>)]> {
        if !self.raw.is_blank() && !matches!(self.raw.value, RawValue::Map(_)) {
            return self.expected("`name: value` lines");
        }
        let (pairs, mut seen) = (self.raw.pairs(), HashSet::default());
        for (index, (key, _)) in pairs.iter().enumerate() {
            let key = Field { raw: key, ..*self };
            let name = key.text()?;
            let is_repeated = match pairs.len() <= LINEAR_SEARCH_LIMIT {
                true => pairs[..index].iter().any(|(earlier, _)| earlier.scalar() == Some(name)),
                false => !seen.insert(name),
            };
            if is_repeated {
                return Diagnostic::error(format!("{} is given twice", quoted(name)))
                    .at(key.place())
                    .hint("remove one of them")
                    .into();
            }
        }
        Ok(pairs)
    }

    /// Reads a map whose values are all scalars.
    pub fn text_pairs(&self) -> Result<Vec<(String, String)>> {
        let pair = |(key, value): (Field, Field)| Ok((key.text()?.into(), value.text()?.into()));
        self.entries()?.into_iter().map(pair).collect()
    }

    /// Converts the value to JSON, with every scalar as a string.
    pub fn to_json(self) -> Result<serde_json::Value> {
        match (&self.raw.value, self.raw.scalar()) {
            (_, Some(text)) => Ok(text.into()),
            (RawValue::List(_), _) => self.items().into_iter().map(Field::to_json).collect(),
            _ => self
                .entries()?
                .into_iter()
                .map(|(key, value)| Ok((key.text()?, value.to_json()?)))
                .collect(),
        }
    }

    /// Reads a map, and rejects any key that is not in `known`.
    pub fn fields(&self, known: &[&str]) -> Result<Fields<'a>> {
        for (key, _) in self.checked_pairs()? {
            let key = Field { raw: key, ..*self };
            let name = key.text()?;
            if !known.contains(&name) {
                return Diagnostic::error(format!("unknown field {}", quoted(name)))
                    .at(key.place())
                    .hint(one_of(name, known.iter().copied()))
                    .into();
            }
        }
        Ok(Fields(*self))
    }
}

/// A map whose keys [`Field::fields`] has checked.
pub struct Fields<'a>(Field<'a>);

impl<'a> Fields<'a> {
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        let source = self.0.source;
        let pairs = self.0.raw.pairs().iter();
        pairs.filter_map(move |(key, raw)| Some((key.scalar()?, Field { raw, source })))
    }

    pub fn get(&self, name: &str) -> Option<Field<'a>> {
        self.0.raw.get(name).map(|raw| Field { raw, ..self.0 })
    }

    pub fn require(&self, name: &str) -> Result<Field<'a>> {
        self.get(name).ok_or_else(|| {
            let missing = Diagnostic::error(format!("the field `{name}` is missing"));
            missing.at(self.0.place()).hint(format!("add a line `{name}: ...`")).into()
        })
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.get(name).map(|field| Ok(field.text()?.to_owned())).transpose()
    }

    pub fn items(&self, name: &str) -> Vec<Field<'a>> {
        self.get(name).map(|field| field.items()).unwrap_or_default()
    }
}
