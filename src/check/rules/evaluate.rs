//! Decides whether values meet their rules. Every answer has a third outcome, `None`, for a value
//! that the check cannot know. A rule fails only on a certain answer.

use foldhash::HashSet;

use super::Evaluator;
use super::value::{OptionContent, OptionValue};
use crate::catalog::{
    Clause, Comparand, Comparison, OptionPath, PathRoot, PathStep, Requirement, RuleBody,
};
use crate::diagnostic::Result;
use crate::kube::{Version, go};

/// The value of the enclosing rule, if there is one.
pub type RuleScope<'s, 'a> = Option<&'s OptionValue<'a>>;

impl<'a> Evaluator<'a> {
    /// False if the program would not start in the usual way, as with `--version`.
    pub(super) fn applies(&self) -> bool {
        let is_written = |clause: &&Clause| self.is_written(&clause.subject);
        self.rules.unless.iter().filter(is_written).all(|it| self.holds(it, None) == Some(false))
    }

    pub(super) fn run(&self) -> Result<()> {
        let is_written = |path: &OptionPath| self.is_written(path);
        // Only a program has defaults that are known to be sound. A file may lack what it needs.
        let is_file = !self.rules.kinds.is_empty() && self.rules.config.is_none() || self.depth > 0;
        let mut bodies = Vec::new();
        for rule in self.rules.with_included().flat_map(|set| &set.rules) {
            for subject in &rule.subjects {
                let has_value = is_file || is_written(subject);
                // The items of a default cannot be missing, but the value itself can.
                let may_lack = |body: &RuleBody| {
                    body.when.is_empty()
                        && body.has(|it| matches!(it, Requirement::Required))
                        && subject.steps().all(|step| matches!(step, PathStep::Field(_)))
                };
                let can_fail =
                    |body: &&RuleBody| has_value || may_lack(body) || body.reads(&is_written);
                bodies.clear();
                bodies.extend(
                    rule.bodies.iter().filter(|it| self.is_for_release(it)).filter(can_fail),
                );
                if !bodies.is_empty() {
                    self.apply(subject, &mut bodies.iter().copied(), None)?;
                }
            }
        }
        Ok(())
    }

    fn apply(
        &self,
        subject: &OptionPath,
        bodies: &mut dyn Iterator<Item = &RuleBody>,
        scope: RuleScope<'_, 'a>,
    ) -> Result<()> {
        let mut values = self.values(subject, scope);
        values.retain(|value| value.content != OptionContent::Unknown);
        let has_content = values.iter().any(|value| !value.is_empty());
        let applies_to_empty: fn(&Requirement) -> bool = |it| {
            matches!(it, Requirement::Required | Requirement::Set(_) | Requirement::Written(_))
        };
        for body in
            bodies.filter(|it| has_content || (!values.is_empty() && it.has(applies_to_empty)))
        {
            let known = self.consulted.borrow().len();
            if body.when.iter().all(|it| self.holds(it, scope) == Some(true))
                && body.unless.iter().all(|it| self.holds(it, scope) == Some(false))
            {
                let must_differ = body.has(|it| matches!(it, Requirement::Unique));
                let mut seen = HashSet::default();
                for value in &values {
                    self.apply_to(value, body, scope, !must_differ || seen.insert(value.text()))?;
                }
            }
            self.consulted.borrow_mut().truncate(known);
        }
        Ok(())
    }

    fn is_for_release(&self, body: &RuleBody) -> bool {
        let version = self.start.program.map(|it| it.version).or(self.check.version);
        let version = version.unwrap_or(Version::NEWEST).without_patch();
        body.since.is_none_or(|it| it <= version) && body.until.is_none_or(|it| version <= it)
    }

    /// Reports the first requirement that the value fails. If it fails none, runs the nested rules.
    fn apply_to(
        &self,
        value: &OptionValue<'a>,
        body: &RuleBody,
        scope: RuleScope<'_, 'a>,
        is_first: bool,
    ) -> Result<()> {
        for requirement in &body.requirements {
            let known = self.consulted.borrow().len();
            let is_met = match requirement {
                Requirement::Required | Requirement::Set(_) | Requirement::Written(_) => {
                    self.meets(value, requirement, scope)
                }
                Requirement::Requires(_) | Requirement::Excludes(_) if !value.is_set() => None,
                _ if value.is_empty() => None,
                Requirement::Unique => Some(is_first),
                Requirement::File(rules) => self.file(value, rules.as_ref()).map(|()| None)?,
                Requirement::Document(name, place) => {
                    self.embedded(value, name, place).map(|()| None)?
                }
                Requirement::Schema(kind) => self.typed(value, kind).map(|()| None)?,
                _ => self.meets(value, requirement, scope),
            };
            if is_met == Some(false) {
                self.report(value, requirement, body, scope);
            }
            self.consulted.borrow_mut().truncate(known);
            if is_met == Some(false) {
                return Ok(());
            }
        }
        for rule in body.nested.iter().filter(|_| !value.is_empty()) {
            let bodies = || rule.bodies.iter().filter(|it| self.is_for_release(it));
            rule.subjects.iter().try_for_each(|it| self.apply(it, &mut bodies(), Some(value)))?;
        }
        Ok(())
    }

    /// Looks up values that a rule depends on, and remembers them for its message.
    fn consult(&self, path: &OptionPath, scope: RuleScope<'_, 'a>) -> Vec<OptionValue<'a>> {
        let values = self.values(path, scope);
        let notable = values.iter().find(|it| it.is_written || it.is_uncertain);
        self.consulted.borrow_mut().extend(notable.cloned());
        values
    }

    fn holds(&self, clause: &Clause, scope: RuleScope<'_, 'a>) -> Option<bool> {
        let values = self.consult(&clause.subject, scope);
        any(values.iter().map(|value| self.meets_all(value, &clause.requirements, scope)))
    }

    fn meets_all(
        &self,
        value: &OptionValue<'a>,
        requirements: &[Requirement],
        scope: RuleScope<'_, 'a>,
    ) -> Option<bool> {
        all(requirements.iter().map(|it| self.meets(value, it, scope)))
    }

    fn meets(
        &self,
        value: &OptionValue<'a>,
        requirement: &Requirement,
        scope: RuleScope<'_, 'a>,
    ) -> Option<bool> {
        let text = value.text();
        let is_among = |list: &[Comparand]| any(list.iter().map(|it| self.equals(text, it, scope)));
        match requirement {
            _ if value.content == OptionContent::Unknown => None,
            Requirement::Required => Some(!value.is_empty()),
            Requirement::Set(wanted) => Some(value.is_set() == *wanted),
            Requirement::Written(wanted) => Some(value.is_written == *wanted),
            Requirement::Requires(clause) => self.holds(clause, scope),
            Requirement::Excludes(clause) => self.holds(clause, scope).map(|it| !it),
            Requirement::Not(all) => self.meets_all(value, all, scope).map(|it| !it),
            Requirement::AnyOf(choices) => {
                any(choices.iter().map(|choice| self.meets_all(value, choice, scope)))
            }
            // The schema reports a list or a map that should be a scalar.
            _ if value.content == OptionContent::Collection => None,
            Requirement::OneOf(list) => is_among(list),
            Requirement::NoneOf(list) => is_among(list).map(|it| !it),
            Requirement::Form(form) => Some((form.fits)(text)),
            Requirement::Pattern(pattern) => pattern.matches(text),
            Requirement::Compare(..) if text.is_empty() => Some(false),
            Requirement::Compare(comparison, bound) => {
                let number = go::number(text)?;
                all(self.bounds(bound, scope).into_iter().map(|bound| {
                    bound.map(|bound| match comparison {
                        Comparison::Min => number >= bound,
                        Comparison::Max => number <= bound,
                        Comparison::Above => number > bound,
                        Comparison::Below => number < bound,
                    })
                }))
            }
            _ => None,
        }
    }

    fn equals(&self, text: &str, other: &Comparand, scope: RuleScope<'_, 'a>) -> Option<bool> {
        match other {
            Comparand::Literal(literal) => Some(is_same(text, literal)),
            // A table is long, so search it without making a value of each name.
            Comparand::Path { path, .. }
                if let PathRoot::Table(line) = path.root()
                    && path.steps().next().is_none()
                    && self.start.program.and_then(|it| it.words(line)?.get(text)).is_some() =>
            {
                Some(true)
            }
            Comparand::Path { path, .. } => any(self.consult(path, scope).iter().map(|other| {
                (other.content != OptionContent::Unknown).then(|| is_same(text, other.text()))
            })),
        }
    }

    fn bounds(&self, bound: &Comparand, scope: RuleScope<'_, 'a>) -> Vec<Option<f64>> {
        match bound {
            Comparand::Literal(text) => vec![go::number(text)],
            Comparand::Path { path, factor, offset } => {
                let scaled = |it: &OptionValue| Some(go::number(it.text())? * factor + offset);
                self.consult(path, scope).iter().map(scaled).collect()
            }
        }
    }
}

/// Numbers are compared by value, so that `60s` equals `1m`.
fn is_same(left: &str, right: &str) -> bool {
    let is_numeric = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
    left == right
        || (is_numeric(left)
            && is_numeric(right)
            && go::number(left).is_some_and(|it| go::number(right) == Some(it)))
}

fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut outcome = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => outcome = None,
        }
    }
    outcome
}

fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    any(answers.map(|answer| answer.map(|it| !it))).map(|it| !it)
}
