//! Reads the user's extra flags from the settings that a template's header names. `FileRenderer`
//! then merges them into a container's command line or a unit's `ExecStart=`.

use super::draft::FileDraft;
use crate::catalog::ResolvedTemplate;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::format::unit;
use crate::kube::flags::FlagRules;
use crate::kube::{flag_text, object};
use crate::model::{Node, Origin, Reads, Value};
use crate::settings::NodeContext;
use crate::template::unit_word;

#[derive(Default)]
pub struct ExtraFlags {
    /// One list of flags for each setting. Later lists override earlier ones.
    lists: Vec<Vec<Node>>,
    pub secrets: Reads,
    pub warnings: Diagnostics,
}

pub fn read(context: &NodeContext, keys: &[String]) -> Result<ExtraFlags> {
    let (mut extra, mut found) = (ExtraFlags::default(), Diagnostics::default());
    for key in keys {
        let setting = context.setting(key);
        let (Some(text), Some(place)) =
            (found.keep(setting.text()).flatten(), setting.provenance.place())
        else {
            continue;
        };
        let own = Reads::of_settings([key]);
        let secret = setting.binding.secret;
        let origin =
            Origin { reads: own.union(&setting.binding.via), secret, ..place.clone().into() };
        let node = |flag| Node { value: Value::String(flag), origin: origin.clone() };
        match flag_text::split(&text) {
            Ok(mut words) => {
                words.retain(|word| {
                    let dropped = context.settings.retired_flag_warning(key, word);
                    extra.warnings.extend(dropped.clone());
                    dropped.is_none()
                });
                extra.lists.push(words.into_iter().map(node).collect());
            }
            Err(cause) => found.push(
                Diagnostic::error(format!("bad value for {key}: {cause}"))
                    .at(place.clone())
                    .hint("write flags as in `--name=value --other`"),
            ),
        }
        if secret {
            extra.secrets = extra.secrets.union(&own);
        }
    }
    found.checked().map(|_| extra)
}

/// The first container of the first pod or pod template.
pub fn first_container(objects: &mut [Node]) -> Option<&Node> {
    objects.iter_mut().find_map(containers)?.first()
}

/// The container that has the same name as `original`.
pub fn same_container<'a>(
    objects: &'a mut [Node],
    original: Option<&Node>,
) -> Option<&'a mut Node> {
    let name = original.and_then(|it| it.text_at(&["name"]));
    let mut all = objects.iter_mut().filter_map(containers).flatten();
    all.find(|container| container.text_at(&["name"]) == name)
}

fn containers(object: &mut Node) -> Option<&mut Vec<Node>> {
    let spec = object.get_mut("spec")?;
    let is_template = spec.get("template").is_some();
    let spec = if is_template { spec.get_mut("template")?.get_mut("spec")? } else { spec };
    spec.get_mut("containers")?.items_mut()
}

impl ExtraFlags {
    /// The combined origin of all the flags, or `None` if there are no flags.
    pub fn origin(&self) -> Option<Origin> {
        let origins = self.lists.iter().flatten().map(|flag| flag.origin.clone());
        origins.reduce(|all, origin| Origin { reads: all.reads.union(&origin.reads), ..all })
    }

    /// Warns about flags that contain `$$`. Kubernetes reads that as an escaped `$`, which would
    /// change a pasted password.
    pub fn warn_about_dollars(&self, found: &mut Diagnostics) {
        for flag in self.lists.iter().flatten() {
            let text = flag.as_str().unwrap_or_default().replace("$$$$", "").replace("$$(", "");
            if text.contains("$$") {
                let warning =
                    Diagnostic::warning("Kubernetes turns the `$$` in this flag into `$`");
                let warning = warning.rule(rule::EXPANDED_VALUE).at(flag.origin.place.clone());
                found.push(warning.hint("for two dollar signs, write `$$$$`"));
            }
        }
    }

    /// Merges the flags into the command line of the container that was `original` before the patches.
    pub fn merge(
        self,
        objects: &mut [Node],
        original: Option<&Node>,
        rules: &FlagRules,
        resolved: &ResolvedTemplate,
    ) -> Result<()> {
        let Some(first) = self.lists.iter().flatten().next() else { return Ok(()) };
        let container = same_container(objects, original);
        let Some(container) = container.filter(|container| !runs_a_shell(container)) else {
            return Diagnostic::error(format!(
                "{} has no command line to add these flags to",
                resolved.id
            ))
            .at(first.origin.place.clone())
            .related(resolved.file.source()?.start(), "the template")
            .hint("keep its first container, and run the program there without `sh -c`")
            .into();
        };
        let preferred = if container.get("args").is_some() { "args" } else { "command" };
        if let Value::Map(fields) = &mut container.value {
            self.lists
                .into_iter()
                .for_each(|flags| rules.merge_into_container(fields, preferred, flags));
        }
        Ok(())
    }

    /// Merges the flags into a systemd unit's `ExecStart=`.
    pub fn merge_into_unit(
        self,
        draft: &mut FileDraft,
        rules: &FlagRules,
        resolved: &ResolvedTemplate,
    ) -> Result<()> {
        let (start, added) = (resolved.file.source()?.start(), self.origin());
        let Some((span, text)) =
            draft.text.as_mut().and_then(|it| Some((unit::start_command(it)?, it)))
        else {
            return self.merge(&mut [], None, rules, resolved);
        };
        let secret = !draft.secrets.is_empty();
        let origin = Origin { reads: draft.reads.clone(), secret, ..start.into() };
        let node = |value| Node { value, origin: origin.clone() };
        let words = unit::words(&text[span.clone()]).into_iter();
        let mut words: Vec<_> = words.map(|word| node(Value::String(word))).collect();
        for flags in self.lists {
            rules.merge(&mut words, flags.into_iter().map(escaped).collect::<Result<_>>()?);
        }
        if let Some(added) = added {
            let lines: Vec<_> = words.iter().filter_map(Node::as_str).collect();
            text.replace_range(span, &lines.join(" \\\n  "));
            draft.reads = draft.reads.union(&added.reads);
        }
        for word in &mut words {
            if let Value::String(text) = &mut word.value
                && text.contains(['%', '$', '"', '\'', '\\'])
            {
                *text = unit::as_container_word(text);
            }
        }
        draft.command = Some(node(Value::List(words)));
        Ok(())
    }
}

fn escaped(flag: Node) -> Result<Node> {
    match unit_word(flag.as_str().unwrap_or_default()) {
        Ok(word) => Ok(Node { value: Value::String(word), ..flag }),
        Err(cause) => Diagnostic::error(format!("a flag cannot be written to a unit: {cause}"))
            .at(flag.origin.place)
            .hint("change the value")
            .into(),
    }
}

/// True if the container's command is a shell. Extra flags would then go to the shell, and never
/// reach the program.
fn runs_a_shell(container: &Node) -> bool {
    let program = container.get("command").and_then(|command| command.items().first()?.as_str());
    program.is_some_and(object::is_shell)
}
