//! Formats the value of a fact or a setting for the summary. A value is masked if it is secret, or
//! if a template turns it into something secret.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use super::subjects::is_opaque;
use crate::model::{Input, Reads};
use crate::secret::{MASK, Mask, has_address_with_password, has_password, is_secret_value};
use crate::settings::NodeContext;
use crate::template::{BindingState, Scope, text_of};

pub struct InputValues<'a> {
    contexts: Vec<&'a NodeContext<'a>>,
    /// The inputs that went into a secret in any case. `None` if secrets are shown.
    behind_secrets: Option<Reads>,
    mask: Mask,
    /// Whether each input that was asked for is masked.
    hidden: RefCell<BTreeMap<Input, bool>>,
}

impl<'a> InputValues<'a> {
    pub fn new(cases: &'a [Case<'a>], show_secrets: bool) -> Self {
        let sides = || cases.iter().flat_map(|case| &case.sides);
        let contexts: Vec<_> = sides().filter_map(|side| side.context.as_ref()).collect();
        let (mut reads, mut seen) = (Reads::default(), BTreeSet::new());
        for file in sides().flat_map(|side| &side.files) {
            if file.origin.secret || !file.secrets.is_empty() {
                let is_all_secret = file.origin.secret || file.objects.is_empty();
                reads = reads.union(if is_all_secret { &file.origin.reads } else { &file.secrets });
            }
            // Sides share the objects of a cached render, so each is searched only once.
            for object in file.objects.iter().filter(|it| seen.insert(std::ptr::from_ref(*it))) {
                let is_opaque = is_opaque(file, object);
                object.walk(&mut |node| {
                    if is_opaque || node.origin.secret || node.origin.secret_key {
                        reads = reads.union(&node.origin.reads);
                    }
                });
            }
        }
        let sources = contexts.iter().flat_map(|it| reads.iter().map(|input| it.lookup(input).via));
        let behind_secrets = sources.fold(reads.clone(), |all, via| all.union(&via));
        let given: BTreeSet<_> =
            contexts.iter().flat_map(|it| it.settings.given_secrets()).collect();
        let mask = Mask::new(given);
        Self {
            contexts,
            behind_secrets: (!show_secrets).then_some(behind_secrets),
            mask,
            hidden: RefCell::default(),
        }
    }

    /// Returns `None` if the input is not set. An input that is secret on one side is masked on
    /// every side, because its other values may be secret too.
    pub fn shown(&self, context: &NodeContext, input: &Input) -> Option<String> {
        let text = text_of(&value(context, input)?);
        let is_secret = |context: &&NodeContext| {
            let Some((behind_secrets, value)) =
                self.behind_secrets.as_ref().zip(value(context, input))
            else {
                return false;
            };
            let text = text_of(&value);
            // A switch may decide whether a secret is written, but it is no part of that secret.
            context.lookup(input).secret
                || (behind_secrets.has(input) && !value.is_boolean())
                || self.mask.finds(&text)
                || is_secret_value(&text)
                || has_password(&text)
                || has_address_with_password(&text)
        };
        let mut hidden = self.hidden.borrow_mut();
        let is_hidden =
            hidden.entry(input.clone()).or_insert_with(|| self.contexts.iter().any(is_secret));
        Some(if *is_hidden { MASK.into() } else { text })
    }
}

fn value(context: &NodeContext, input: &Input) -> Option<serde_json::Value> {
    match context.lookup(input).state {
        BindingState::Set(value) => serde_json::to_value(value).ok(),
        _ => None,
    }
}
