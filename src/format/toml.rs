//! Reads and writes TOML. A parsed document keeps its comments and layout for editing. Code that
//! only needs the values works on them as JSON.

use serde_json::{Map, Value as Json};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

/// Parses a document. An error gives the line and the cause. It does not quote the text, which may
/// hold a password.
pub fn parse(text: &str) -> Result<DocumentMut, String> {
    let text = text.trim_start_matches('\u{feff}');
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        let line = before.filter(|byte| *byte == b'\n').count() + 1;
        format!("line {line}: {}", error.message().trim())
    })
}

/// Returns the values of a document. A date becomes a string.
pub fn to_json(document: &DocumentMut) -> Json {
    table_to_json(document.as_table())
}

fn table_to_json(table: &dyn TableLike) -> Json {
    let item_to_json = |item: &Item| match item {
        Item::None => Json::Null,
        Item::Value(value) => value_to_json(value),
        Item::Table(table) => table_to_json(table),
        Item::ArrayOfTables(tables) => tables.iter().map(|it| table_to_json(it)).collect(),
    };
    table.iter().map(|(key, item)| (key, item_to_json(item))).collect()
}

fn value_to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(number) => (*number.value()).into(),
        Value::Float(number) => (*number.value()).into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(date) => date.value().to_string().into(),
        Value::Array(items) => items.iter().map(value_to_json).collect(),
        Value::InlineTable(table) => table_to_json(table),
    }
}

/// Prints a JSON object as a document. Nulls are left out, since TOML has none.
pub fn print(object: &Json) -> String {
    DocumentMut::from(object.as_object().map(to_table).unwrap_or_default()).to_string()
}

fn to_table(object: &Map<String, Json>) -> Table {
    let mut table = Table::new();
    for (key, json) in object {
        let item = json.as_object().map(|it| to_table(it).into());
        table.extend(item.or_else(|| to_value(json).map(Item::Value)).map(|item| (key, item)));
    }
    // A table that holds only other tables needs no header.
    table.set_implicit(!table.is_empty());
    table
}

fn to_value(json: &Json) -> Option<Value> {
    Some(match json {
        Json::Null => return None,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => {
            number.as_i64().map(Value::from).or(number.as_f64().map(Value::from))?
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().filter_map(to_value).collect(),
        Json::Object(object) => to_table(object).into_inline_table().into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printing_keeps_every_value() {
        let text =
            "a = [1, 2.5, 'x\"y']\n[empty]\n[t.'u.v']\nw.x = false\n[[t.list]]\ny = {z = 1}\n";
        let json = to_json(&parse(text).unwrap());
        assert_eq!(json, ::toml::from_str::<Json>(text).unwrap());
        assert_eq!(json, ::toml::from_str::<Json>(&print(&json)).unwrap());
    }

    #[test]
    fn an_error_gives_the_line_without_its_text() {
        let error = parse("a = 1\npassword = canary\n").unwrap_err();
        assert!(error.starts_with("line 2: ") && !error.contains("canary"), "{error}");
    }
}
