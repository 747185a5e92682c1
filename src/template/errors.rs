//! Turns the failure of a template run into diagnostics that name the input at fault.

use super::program::{MAX_OUTPUT, TeraFailure};
use super::run::Run;
use super::{BindingState, Site};
use crate::diagnostic::Diagnostic;
use crate::model::{Input, Reads};

impl Run<'_, '_> {
    /// Reports the missing inputs of a site that evaluated to an undefined value. Returns false if
    /// the run still has no error that explains the undefined value.
    pub fn report_missing_inputs(&mut self, site: &Site) -> bool {
        let is_guarded =
            |input: &&Input| site.mentions.iter().any(|m| m.input == **input && m.guarded);
        let state = |input: &Input| &self.bindings[input].state;
        let named: Reads = site.mentions.iter().map(|mention| mention.input.clone()).collect();
        let inputs = site.carries.union(&named);
        let suspects = || inputs.iter().filter(|input| !is_guarded(input));
        // In `A or B`, if B is invalid and has been reported, do not also report the optional A.
        let is_reported =
            |input| matches!(state(input), BindingState::Invalid(_) | BindingState::Absent);
        if !self.found.is_empty() && suspects().any(is_reported) {
            return true;
        }
        let is_missing = |input: &&Input| match self.bindings[*input].state {
            BindingState::Unset => true,
            BindingState::Absent => self.scope.knows(input),
            _ => false,
        };
        for input in suspects().filter(is_missing) {
            self.found.push(self.scope.absent(input).at(site.place()));
        }
        !self.found.is_empty()
    }

    /// Adds the errors that following the trace does not find: Tera's own failure, unknown facts in
    /// any branch, and invalid values.
    pub fn diagnose(&mut self, failure: Option<TeraFailure>) {
        let sites = &self.template.sites;
        if let Some(TeraFailure { site, message }) = failure {
            let site = site.and_then(|site| sites.get(site));
            site.into_iter().for_each(|site| _ = self.visit(site));
            let is_undefined = message.contains("undefined") || message.contains("not defined");
            match site {
                Some(site) if is_undefined && self.report_missing_inputs(site) => {}
                Some(_) if !self.found.is_empty() => {}
                Some(site) => {
                    self.found.push(expression_error(site, &message, self.carries_secret(site)))
                }
                None => self
                    .found
                    .push(output_too_large().at(sites.first().map(|site| site.source.start()))),
            }
            // Tera stopped early, but a single run should report every missing input.
            sites.iter().filter(|site| !site.conditional).for_each(|site| _ = self.visit(site));
        }
        // A misspelled fact is wrong for every kube-env, so report it even in a skipped branch.
        for site in sites {
            for mention in site.mentions.iter().filter(|it| !it.guarded && !it.may_be_variable) {
                if matches!(mention.input, Input::Fact(_))
                    && matches!(self.bindings[&mention.input].state, BindingState::Absent)
                {
                    let place = site.source.place(mention.span.clone());
                    self.found.push(self.scope.absent(&mention.input).at(place));
                }
            }
        }
        // One invalid value may have caused the branches that read other invalid values to be
        // skipped, so report all of them.
        if self.found.only_missing_settings().is_none() {
            for binding in self.bindings.values() {
                if let BindingState::Invalid(diagnostics) = &binding.state {
                    let bad = diagnostics.iter().filter(|found| found.missing_setting.is_none());
                    bad.for_each(|diagnostic| self.found.push(diagnostic.clone()));
                }
            }
        }
    }
}

fn expression_error(site: &Site, message: &str, secret: bool) -> Diagnostic {
    let cause = if secret { "it reads a secret, so the details are withheld" } else { message };
    Diagnostic::error(format!("this expression failed: {cause}"))
        .at(site.place())
        .hint("check it against docs/templates.md, and check the settings that it reads")
}

pub fn output_too_large() -> Diagnostic {
    Diagnostic::error(format!("the template renders to more than {} MiB", MAX_OUTPUT >> 20))
        .hint("check its loops and aliases, and the size of the values that they repeat")
}
