//! Runs a compiled template against a scope, and turns Tera's trace into an `Expansion`.

use std::sync::Arc;

use serde_json::Value as Json;
use tera::Context;

use super::errors::output_too_large;
use super::expansion::{Expansion, Piece};
use super::program::MAX_OUTPUT;
use super::{BindingState, Bindings, Scope, Shortcut, Site, SiteKind, Template, envsubst, text_of};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::model::{Input, Reads};
use crate::sys::bytes;

/// The limit on pieces in an expansion. Each piece takes about 100 bytes, however short its text.
const MAX_PIECES: usize = 5_000_000;

impl Template {
    pub fn expand(&self, scope: &dyn Scope) -> Result<Expansion<'_>> {
        let mut bindings: Bindings =
            self.inputs.iter().map(|input| (input.clone(), scope.lookup(input))).collect();
        // A template variable called `token` must not be mistaken for a secret setting, or be given
        // an example value.
        for mention in self.sites.iter().flat_map(|site| &site.mentions) {
            if mention.may_be_variable && !scope.knows(&mention.input) {
                bindings.insert(mention.input.clone(), BindingState::Absent.into());
            }
        }
        let secret_bindings = bindings.iter().filter(|(_, binding)| binding.secret);
        let secret_inputs = secret_bindings.map(|(input, _)| input.clone()).collect();
        let (bindings, found) = (Arc::new(bindings), Diagnostics::default());
        let mut run = Run { template: self, scope, bindings, secret_inputs, found };
        let (trace, failure) = self.program.run(&run.bindings, || run.context());
        let pieces = run.follow(&trace);
        run.diagnose(failure);
        if !run.found.is_empty() {
            return Err(run.found);
        }
        let mentions = pieces.iter().flat_map(|piece| &piece.site.mentions);
        let secrets =
            mentions.filter(|mention| !mention.reveals_nothing).map(|mention| &mention.input);
        let secrets = secrets.filter(|input| run.secret_inputs.has(input)).cloned().collect();
        Ok(Expansion { pieces, secrets })
    }
}

/// The state of one call to [`Template::expand`].
pub struct Run<'a, 's> {
    pub template: &'a Template,
    pub scope: &'s dyn Scope,
    pub bindings: Arc<Bindings>,
    /// The inputs whose bindings are secret.
    secret_inputs: Reads,
    pub found: Diagnostics,
}

impl<'a> Run<'a, '_> {
    fn context(&self) -> Context {
        let mut context = Context::new();
        let (mut distro, mut release) = (tera::Map::new(), tera::Map::new());
        for (input, binding) in self.bindings.iter() {
            let BindingState::Set(value) = &binding.state else { continue };
            match input {
                Input::Setting(name) => context.insert_value(name.to_string(), value.clone()),
                Input::Fact(name) => _ = distro.insert(name.to_string().into(), value.clone()),
                Input::Release(name) => _ = release.insert(name.to_string().into(), value.clone()),
            }
        }
        context.insert_value("distro", distro.into());
        context.insert_value("release", release.into());
        context
    }

    /// Turns the trace into pieces, and checks the inputs of each site that was reached.
    fn follow(&mut self, trace: &str) -> Vec<Piece<'a>> {
        let sites = &self.template.sites;
        let mut visited: Vec<Option<Reads>> = vec![None; sites.len()];
        let (mut pieces, mut path) = (Vec::with_capacity(sites.len()), Vec::new());
        let (mut text_length, mut value_length) = (0, 0);
        let mut lines = bytes::split(trace, b'\n').filter(|line| !line.is_empty());
        loop {
            if path.is_empty()
                && let Some(Ok(reported)) = lines.next().map(str::parse)
            {
                self.trace_from(reported, &mut path);
            }
            let Some(number) = path.pop() else { break };
            let Some(site) = sites.get(number).filter(|_| !self.found.is_full()) else { break };
            let is_first_visit = visited[number].is_none();
            let reads = visited[number].get_or_insert_with(|| self.visit(site)).clone();
            let mut value = Json::Null;
            if site.kind == SiteKind::Hole {
                let Some(found) = self.value(site, &mut lines) else { break };
                value = found;
                value_length += value.as_str().map_or_else(|| text_of(&value).len(), str::len);
                if value.is_null() && !self.report_missing_inputs(site) {
                    let nothing =
                        Diagnostic::error("this expression has no value").at(site.place());
                    self.found.push(nothing.hint("guard it with `default`, or with an `if`"));
                }
            }
            // A tag prints nothing, so only its first visit needs a piece to record what it reads.
            if site.kind == SiteKind::Tag && !is_first_visit {
                continue;
            }
            text_length += if site.kind == SiteKind::Hole { 0 } else { site.span.len() };
            if value_length > MAX_OUTPUT || (text_length > MAX_OUTPUT && !is_first_visit) {
                self.found.push(output_too_large().at(site.place()));
                break;
            }
            if pieces.len() == MAX_PIECES {
                let message =
                    format!("the template prints more than {MAX_PIECES} pieces of text and values");
                self.found
                    .push(Diagnostic::error(message).at(site.place()).hint("check its loops"));
                break;
            }
            pieces.push(Piece { site, value, reads, secret: self.carries_secret(site) });
        }
        pieces
    }

    /// Pushes the site `next` onto `path`. If it is a shortcut `if`, also pushes the sites of the
    /// branch that is taken. `path` is a stack, so the sites are stored in reverse order.
    fn trace_from(&self, mut next: usize, path: &mut Vec<usize>) {
        let shortcut = |number: usize| self.template.sites.get(number)?.shortcut.as_ref();
        let Some(Shortcut::Branch { end, .. }) = shortcut(next) else { return path.push(next) };
        while next < *end {
            path.extend((!matches!(shortcut(next), Some(Shortcut::Jump(_)))).then_some(next));
            next = match shortcut(next) {
                Some(Shortcut::Jump(site)) => *site,
                Some(Shortcut::Branch { condition, otherwise, .. })
                    if !condition.holds(|input| &self.bindings[input].state) =>
                {
                    *otherwise
                }
                _ => next + 1,
            };
        }
        path.reverse();
    }

    /// The value of a hole. Returns `None` if the trace ends before the value.
    fn value<'t>(&self, hole: &Site, trace: &mut impl Iterator<Item = &'t str>) -> Option<Json> {
        let (Some(shortcut), [name]) = (&hole.shortcut, &hole.mentions[..]) else {
            return Some(serde_json::from_str(trace.next()?).unwrap_or_default());
        };
        let value = match (shortcut, &self.bindings[&name.input].state) {
            (Shortcut::Placeholder, state) => {
                serde_json::to_value(envsubst::value(hole, state, self.scope))
            }
            (_, BindingState::Set(value)) => serde_json::to_value(value),
            _ => Ok(Json::Null),
        };
        Some(value.unwrap_or_default())
    }

    /// Reports the invalid or absent inputs that a site names. Returns every input that the site
    /// depends on, including the sources of derived settings.
    pub fn visit(&mut self, site: &Site) -> Reads {
        for mention in &site.mentions {
            if self.found.is_full() {
                break;
            }
            let place = || site.source.place(mention.span.clone());
            match &self.bindings[&mention.input].state {
                // If a derivation is missing a setting, point at the template that needs the
                // derived value. That place is easier to understand.
                BindingState::Invalid(diagnostics) => {
                    diagnostics.iter().cloned().for_each(|found| {
                        self.found.push(if found.missing_setting.is_some() {
                            found.at(place())
                        } else {
                            found
                        });
                    })
                }
                BindingState::Absent if !mention.guarded && !mention.may_be_variable => {
                    self.found.push(self.scope.absent(&mention.input).at(place()));
                }
                _ => {}
            }
        }
        let sources = site.reads.iter().map(|input| &self.bindings[input].via);
        sources.filter(|via| !via.is_empty()).fold(site.reads.clone(), |all, via| all.union(via))
    }

    pub fn carries_secret(&self, site: &Site) -> bool {
        site.carries.iter().any(|input| self.secret_inputs.has(input))
    }
}
