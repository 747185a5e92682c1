//! Implements `kubekiln list settings`, which shows each setting's value, type, origin and meaning.

use serde::Serialize;

use crate::cli::output;
use crate::diagnostic::printable;
use crate::pipeline::inputs::Inputs;
use crate::secret::MASK;
use crate::settings::{Declaration, Fallback, NodeContext, Provenance};

#[derive(Serialize)]
pub struct SettingRow {
    name: String,
    value: Option<String>,
    /// `given`, `derived`, `default`, `unset` or `invalid`
    origin: &'static str,
    /// Where the value was set, as `FILE:LINE`. `None` unless the user gave the value.
    place: Option<String>,
    r#type: String,
    /// `None` for a key that no catalog declares.
    topic: Option<String>,
    group: Option<String>,
    scope: &'static str,
    secret: bool,
    required: bool,
    default: Option<String>,
    aliases: Vec<String>,
    meaning: String,
}

pub fn list(inputs: &Inputs, show_secrets: bool) -> Vec<SettingRow> {
    let context = inputs.context();
    output::report(&context.settings.review());
    let undeclared =
        inputs.env.iter().filter(|(key, _)| inputs.declarations.given_by(key).is_none());
    let undeclared: Vec<_> = undeclared.map(|(key, _)| Declaration::new(key, "")).collect();
    let mut rows: Vec<_> = inputs
        .declarations
        .iter()
        .chain(&undeclared)
        .map(|known| row(&context, known, show_secrets))
        .collect();
    rows.sort_by_key(|row| (row.topic.is_none(), row.topic.clone(), row.group.clone()));
    rows
}

fn row(context: &NodeContext, declaration: &Declaration, show_secrets: bool) -> SettingRow {
    let setting = context.setting(&declaration.name);
    let secret = setting.binding.secret;
    let masked = |text: String| if secret && !show_secrets { MASK.to_owned() } else { text };
    let text = setting.text();
    let origin = match (&text, &setting.provenance) {
        (Err(failure), _) if failure.only_missing_settings().is_none() => "invalid",
        (Err(_), _) | (_, Provenance::Unset) => "unset",
        (_, Provenance::Given(_)) => "given",
        (_, Provenance::Derived(_)) => "derived",
        (_, Provenance::Default(_)) => "default",
    };
    SettingRow {
        name: declaration.name.clone(),
        value: text.ok().flatten().map(masked),
        origin,
        place: match &setting.provenance {
            Provenance::Given(place) => Some(place.to_string()),
            _ => None,
        },
        r#type: declaration.value_type.name(),
        topic: Some(declaration.topic.clone()).filter(|topic| !topic.is_empty()),
        group: declaration.group.clone(),
        scope: if declaration.per_node { "node" } else { "cluster" },
        secret,
        required: declaration.required,
        default: match &declaration.fallback {
            Fallback::Default(text, _) => Some(masked(text.clone())),
            _ => None,
        },
        aliases: declaration.aliases.clone(),
        meaning: declaration.meaning.clone(),
    }
}

pub fn text(rows: &[SettingRow]) -> String {
    let mut lines = Vec::new();
    for topic in rows.chunk_by(|a, b| (&a.topic, &a.group) == (&b.topic, &b.group)) {
        let group = topic[0].group.as_ref().map(|group| format!(": {group}")).unwrap_or_default();
        lines.push(format!("[{}{group}]", topic[0].topic.as_deref().unwrap_or("undeclared")));
        for row in topic {
            let value = row.value.as_ref().map(|value| format!(" = {value}")).unwrap_or_default();
            let origin = match (row.origin, &row.place) {
                ("given", Some(place)) => place.clone(),
                (origin, Some(place)) => format!("{origin} at {place}"),
                (origin, None) => origin.to_owned(),
            };
            lines.push(format!("{}{value}  ({}; {}; {origin})", row.name, row.r#type, row.scope));
            lines.extend((!row.meaning.is_empty()).then(|| format!("    {}", row.meaning)));
            lines.extend(
                (!row.aliases.is_empty()).then(|| format!("    Also {}.", row.aliases.join(", "))),
            );
        }
        lines.push(String::new());
    }
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}
