//! Generates `docs/settings.md` from the setting declarations of the built-in catalog.

use super::{require_current, table};
use crate::pipeline::inputs::Sources;
use crate::settings::{Declaration, Fallback};

fn row(setting: &&Declaration) -> [String; 4] {
    let default = match &setting.fallback {
        Fallback::Default(text, _) => format!("`{text}`"),
        _ => String::new(),
    };
    let marks = [
        (" Required.", setting.required),
        (" Per node.", setting.per_node),
        (" Secret.", setting.secret),
    ];
    let mut meaning = setting.meaning.replace('*', "\\*");
    meaning.extend(marks.into_iter().filter(|(_, holds)| *holds).map(|(mark, _)| mark));
    meaning.extend(setting.aliases.iter().map(|alias| format!(" Also `{alias}`.")));
    [format!("`{}`", setting.name), setting.value_type.name().replace('|', ", "), default, meaning]
}

#[test]
fn is_current() {
    let declarations = Sources::default().load().unwrap().declarations;
    let title =
        |it: &&Declaration| it.group.iter().fold(it.topic.clone(), |a, b| format!("{a}: {b}"));
    let mut settings = Vec::from_iter(declarations.iter());
    settings.sort_by_key(|it| (&it.topic, &it.group));
    let mut page = "[The kube-env](kube-env.md) explains the types.\n".to_owned();
    for topic in settings.chunk_by(|a, b| title(a) == title(b)) {
        let rows = table(["key", "type", "default", "meaning"], topic.iter().map(row));
        page += &format!("\n## {}\n{rows}", title(&topic[0]));
    }
    require_current("settings", "Settings", &page);
}
