//! Turns a failed requirement into a finding, with a message that is built from the rule itself.

use super::Evaluator;
use super::evaluate::RuleScope;
use super::value::{OptionContent, OptionValue};
use crate::catalog::{Clause, Comparand, Comparison, OptionPath, PathRoot, Requirement, RuleBody};
use crate::check::finding::{FindingDraft, finding, shown};
use crate::diagnostic::{did_you_mean, one_of, rule};

/// A message spells out at most this many allowed values.
const LISTED_VALUES: usize = 4;
/// The same limit for a hint.
const HINTED_VALUES: usize = 20;

impl<'a> Evaluator<'a> {
    pub(super) fn report(
        &self,
        value: &OptionValue<'a>,
        requirement: &Requirement,
        body: &RuleBody,
        scope: RuleScope<'_, 'a>,
    ) {
        let (message, hint) = self.words(value, requirement, body, scope);
        let consulted = self.consulted.borrow();
        // Point at a value that the user wrote, since that is the one to change.
        let mut written =
            [value].into_iter().chain(consulted.iter().rev()).filter(|it| it.is_written);
        let blamed = written.clone().find(|it| self.is_users(it)).or(written.clone().next());
        let blamed = blamed.unwrap_or(value);
        let other = written
            .find(|it| it.node.origin.place != blamed.node.origin.place && self.is_users(it));
        let rule = match requirement {
            _ if let Some(id) = body.id => id,
            Requirement::Required if !value.is_flag() => rule::MISSING_FIELD,
            Requirement::Requires(_) | Requirement::Excludes(_) => rule::CONFLICTING_OPTIONS,
            Requirement::Written(false) if !body.when.is_empty() => rule::CONFLICTING_OPTIONS,
            Requirement::Compare(_, Comparand::Path { .. }) => rule::CONFLICTING_OPTIONS,
            _ if !std::ptr::eq(blamed, value) => rule::CONFLICTING_OPTIONS,
            _ if value.is_flag() => rule::BAD_FLAG_VALUE,
            Requirement::OneOf(_) => rule::BAD_ENUM,
            _ => rule::BAD_VALUE,
        };
        let is_uncertain = consulted.iter().chain([value]).any(|it| it.is_uncertain);
        let draft = finding(rule, blamed.node, message)
            .about(if blamed.is_written { blamed.text() } else { "" })
            .hint(body.hint.clone().unwrap_or(hint))
            .warning_if(body.only_warns || is_uncertain)
            .warning_if(body.only_warns_elsewhere && !self.is_on_the_node());
        let draft = match other {
            Some(other) => draft.related(other.node, &format!("{} is at", other.label())),
            None => draft,
        };
        self.add(draft, blamed);
    }

    /// Reports a finding. One about a unit's flag is a warning wherever the unit's other mistakes are.
    pub(super) fn add(&self, draft: FindingDraft, blamed: &OptionValue) {
        let only_warns = &self.check.only_warns;
        let before = only_warns.replace(self.is_in_lenient_unit() && blamed.is_flag());
        self.check.add(draft);
        only_warns.set(before);
    }

    fn is_in_lenient_unit(&self) -> bool {
        self.start.pod.is_none() && !self.start.files.node.is_like_boot
    }

    fn is_users(&self, value: &OptionValue) -> bool {
        !value.node.origin.place.file().starts_with("built-in:")
            || self.check.setting_place(value.node, value.text()).is_some()
    }

    /// The message and the default hint.
    fn words(
        &self,
        value: &OptionValue<'a>,
        requirement: &Requirement,
        body: &RuleBody,
        scope: RuleScope<'_, 'a>,
    ) -> (String, String) {
        let (program, name) = (self.start.name, value.label());
        let conditions = body.when.iter().filter(|it| it.subject.text() != ".");
        let conditions: Vec<_> = conditions.map(|it| self.clause(it, "is", scope)).collect();
        let joined = |word: &str| match conditions.is_empty() {
            true => String::new(),
            false => format!(" {word} {}", conditions.join(" and ")),
        };
        let (message, hint) = match requirement {
            Requirement::Required if value.is_written => (
                format!("does not accept an empty value as {name}{}", joined("when")),
                "give it a value",
            ),
            Requirement::Required => (format!("needs {name}{}", joined("when")), "give it a value"),
            Requirement::Requires(clause) => {
                let needed = self.clause(clause, "to be", scope);
                let message = format!("needs {needed} when {name} is set{}", joined("and"));
                (message, "set both, or neither")
            }
            Requirement::Excludes(clause) => {
                let excluded = self.clause(clause, "is", scope);
                let message = format!("does not accept {name} when {excluded}{}", joined("and"));
                (message, "remove one of the two")
            }
            Requirement::Unique => {
                let text = shown(value.node, value.text());
                (
                    format!("needs {name} to be unique, but {text} is there twice"),
                    "change or remove one",
                )
            }
            _ => {
                let (wanted, actual) = (self.wanted(requirement, scope), actual(value));
                let message =
                    format!("needs {name} to be {wanted}{}, but it is {actual}", joined("when"));
                (message, "change the value")
            }
        };
        let hint = match requirement {
            Requirement::OneOf(allowed) => {
                let allowed = self.allowed(allowed, scope);
                let typed = if value.node.origin.secret { "" } else { value.text() };
                let names = allowed.iter().map(String::as_str);
                match allowed.len() {
                    0 | 1 => None,
                    2..=HINTED_VALUES => Some(one_of(typed, names)),
                    _ => did_you_mean(typed, names),
                }
            }
            _ => None,
        }
        .unwrap_or(hint.into());
        (format!("{program} {message}"), hint)
    }

    /// Describes a clause, as in "--v is at least 1".
    fn clause(&self, clause: &Clause, verb: &str, scope: RuleScope<'_, 'a>) -> String {
        let wanted = self.all_wanted(&clause.requirements, scope);
        let wanted = match (clause.subject.root(), wanted.as_str()) {
            (PathRoot::Gate(_), "set" | "`true`") => "on",
            (PathRoot::Gate(_), "unset" | "`false`") => "off",
            (_, wanted) => wanted,
        };
        format!("{} {verb} {wanted}", self.label(&clause.subject, scope))
    }

    fn label(&self, path: &OptionPath, scope: RuleScope<'_, 'a>) -> String {
        let first = self.values(path, scope).into_iter().next();
        let whole = path.text().split(".*").next().and_then(|it| it.split(".@").next());
        let whole = whole.unwrap_or_default().trim_start_matches(['$', '.']);
        match first {
            Some(value) if value.is_flag() || !path.text().contains(".*") => value.label(),
            _ if whole.starts_with("--") => format!("an item of {whole}"),
            _ => format!(
                "an item of `{}`",
                path.text().trim_start_matches(['$', '.']).replace(".*", "[]")
            ),
        }
    }

    fn all_wanted(&self, all: &[Requirement], scope: RuleScope<'_, 'a>) -> String {
        Vec::from_iter(all.iter().map(|it| self.wanted(it, scope))).join(" and ")
    }

    /// Completes the sentence "it must be ...".
    fn wanted(&self, requirement: &Requirement, scope: RuleScope<'_, 'a>) -> String {
        match requirement {
            Requirement::Set(false) | Requirement::Written(false) => "unset".into(),
            Requirement::OneOf(list) => self.choices(list, scope),
            Requirement::NoneOf(list) => format!("other than {}", self.choices(list, scope)),
            Requirement::Not(all) => format!("other than {}", self.all_wanted(all, scope)),
            Requirement::AnyOf(choices) => {
                Vec::from_iter(choices.iter().map(|it| self.all_wanted(it, scope))).join(", or ")
            }
            Requirement::Form(form) => form.wanted.into(),
            Requirement::Pattern(pattern) => pattern.wanted.clone(),
            Requirement::Compare(comparison, bound) => {
                let relation = match comparison {
                    Comparison::Min => "at least",
                    Comparison::Max => "at most",
                    Comparison::Above => "more than",
                    Comparison::Below => "less than",
                };
                format!("{relation} {}", self.comparand(bound, scope))
            }
            _ => "set".into(),
        }
    }

    fn choices(&self, list: &[Comparand], scope: RuleScope<'_, 'a>) -> String {
        let is_table = |it: &Comparand| matches!(it, Comparand::Path { path, .. } if matches!(path.root(), PathRoot::Table(_)));
        if list.iter().any(is_table) {
            return "one that this release has".into();
        } else if list.len() > LISTED_VALUES {
            return "one of a fixed set of values".into();
        }
        Vec::from_iter(list.iter().map(|it| self.comparand(it, scope))).join(" or ")
    }

    fn comparand(&self, comparand: &Comparand, scope: RuleScope<'_, 'a>) -> String {
        let (path, factor, offset) = match comparand {
            Comparand::Literal(text) => return format!("`{text}`"),
            Comparand::Path { path, factor, offset } => (path, *factor, *offset),
        };
        let times = if factor == 1.0 { String::new() } else { format!("{factor} times ") };
        let plus = match offset {
            0.0 => String::new(),
            ..0.0 => format!(" minus {}", -offset),
            _ => format!(" plus {offset}"),
        };
        let mut values = self.values(path, scope);
        values.dedup_by(|left, right| left.text() == right.text());
        let current = match &values[..] {
            [only] => format!(" ({})", actual(only)),
            _ => String::new(),
        };
        format!("{times}{}{current}{plus}", self.label(path, scope))
    }

    /// The allowed values that a hint may show.
    fn allowed(&self, list: &[Comparand], scope: RuleScope<'_, 'a>) -> Vec<String> {
        let texts = |comparand: &Comparand| match comparand {
            Comparand::Literal(text) => vec![text.clone()],
            Comparand::Path { path, .. } => {
                let public =
                    self.values(path, scope).into_iter().filter(|it| !it.node.origin.secret);
                public.filter(|it| !it.is_empty()).map(|it| it.text().to_owned()).collect()
            }
        };
        let mut all: Vec<_> = list.iter().flat_map(texts).collect();
        all.dedup();
        all
    }
}

/// Completes the sentence "it is ...".
fn actual(value: &OptionValue) -> String {
    let is_measure = ["number", "length"].iter().any(|it| value.derivation.contains(it));
    match &value.content {
        OptionContent::Collection => "set".into(),
        _ if value.is_empty() => "unset".into(),
        _ if is_measure => value.text().into(),
        _ if !value.is_written && !value.name.contains("setting") => {
            format!("`{}` by default", value.text())
        }
        _ if !value.is_written => format!("`{}`", value.text()),
        _ => shown(value.node, value.text()),
    }
}
