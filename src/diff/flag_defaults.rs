//! Recognises a flag that is set to its program's default, so that `rows` can treat the flag as
//! absent. Wherever the default is not certain, the flag still counts as a difference.

use super::meaning::Step;
use super::subjects::DiffSubject;
use super::walk::Sides;
use crate::catalog::{Catalog, Defaults, PROGRAM_RULES};
use crate::kube::command_line::{Flag, ProgramCall};
use crate::kube::{Version, go, image, object, quantity};
use crate::model::Node;

pub struct FlagDefaults<'a> {
    pub catalog: &'a Catalog,
    pub defaults: &'a Defaults,
}

impl FlagDefaults<'_> {
    /// If `path` leads to a flag that some sides omit, drops each value that those sides get by
    /// default. The omitting side's release decides, because defaults change between releases.
    pub fn drop_implied<'m, 'a>(
        &self,
        subject: &DiffSubject,
        path: &[Step],
        sides: &Sides<'m, 'a>,
    ) -> Sides<'m, 'a> {
        let mut kept = sides.clone();
        let [.., name, list, last] = path else { return kept };
        let is_command_line = matches!(&list.name[..], "command" | "args");
        let Some(flag) = Flag::parse(&last.name).filter(|_| is_command_line) else { return kept };
        let container = |side: usize| {
            let spec = object::pod_spec(&subject.instances[side].as_ref()?.node)?;
            object::containers(spec).find(|it| it.text_at(&["name"]) == Some(&name.name))
        };
        let omitting = (0..sides.len()).filter(|side| sides[*side].is_none()).filter_map(container);
        let implied: Option<Vec<_>> = omitting.map(|it| self.implied(it, &flag.name)).collect();
        let Some(implied) = implied.filter(|it| !it.is_empty()) else { return kept };
        for value in &mut kept {
            let text = value.and_then(|it| it.node.as_str().filter(|_| !it.node.origin.secret));
            if text.is_some_and(|text| implied.iter().all(|default| default.equals(text))) {
                *value = None;
            }
        }
        kept
    }

    /// Returns the value that a flag certainly has in a container that omits the flag.
    fn implied(&self, container: &Node, flag: &str) -> Option<ImpliedValue> {
        let words: Vec<_> =
            object::command_line(container).map(Node::as_str).collect::<Option<_>>()?;
        let has_flag =
            |name: &str| words.iter().filter_map(|it| Flag::parse(it)).any(|it| it.name == name);
        let may_hide_flags = |word: &&str| word.contains('$') && !word.starts_with('-');
        if self.defaults.always_compared.iter().any(|it| it == flag)
            || has_flag(flag)
            || words.iter().any(may_hide_flags)
        {
            return None;
        }
        let calls = ProgramCall::find_all(&words, &self.catalog.program_notes().ok()?.wrappers);
        let program = calls.first().filter(|call| !call.is_in_script)?.program();

        // A configuration file or a variable may set the option in place of the flag.
        let rules = self.catalog.rule_set(PROGRAM_RULES, program).ok()??;
        let reads_variables = rules.environment.as_deref().is_some_and(|prefix| {
            let mut names = container.items_at("env").iter().filter_map(|it| it.text_at(&["name"]));
            names.any(|it| it.starts_with(prefix)) || !container.items_at("envFrom").is_empty()
        });
        if reads_variables || rules.config.as_ref().is_some_and(|it| has_flag(&it.flag)) {
            return None;
        }

        let image = container.text_at(&["image"]).filter(|image| image.contains(program))?;
        let version = Version::parse(image::tag_of(image)?)?;
        let owner = if self.catalog.has_own_releases(program) { program } else { "" };
        let (release, table) = self.catalog.programs(owner, version).ok()??;
        if release.without_patch() != version.without_patch() {
            return None;
        }
        let kind = table.line(program, "flags")?.get(flag)?.split(';').next()?;
        // The table leaves out Go's zero values, and has `?` for a default that is not known.
        let text = match (table.line(program, "defaults")?.get(flag), kind) {
            (Some("?"), _) | (None, "text" | "ip" | "urls") => return None,
            (Some(text), _) => text,
            (None, _) => "0",
        };
        Some(ImpliedValue { kind: kind.into(), text: text.into() })
    }
}

struct ImpliedValue {
    /// The flag's type in the program's table.
    kind: String,
    text: String,
}

impl ImpliedValue {
    fn equals(&self, written: &str) -> bool {
        let read = |text: &str| match &self.kind[..] {
            "boolean" => go::boolean(text).map(f64::from),
            "duration" => quantity::seconds(text),
            "number" => text.parse().ok(),
            kind if kind.contains("int") => go::integer(text).map(|it| it as f64),
            _ => None,
        };
        written == self.text || read(written).is_some_and(|it| Some(it) == read(&self.text))
    }
}
