//! Evaluates a header's `for_each`, with which one template writes a file for each item of a list.

use indexmap::IndexSet;

use crate::catalog::ITEM_IN_PATH;
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::model::{Input, Reads};
use crate::sys::fs;
use crate::template::{Binding, BindingState, Evaluated, Scope, Snippet, WithValue};

pub struct Item {
    text: String,
    /// The inputs that the list was made from.
    reads: Reads,
}

/// Returns the items of `list`, without repeats. Each is safe to use as a file's name.
pub fn items(list: &Snippet, scope: &dyn Scope) -> Result<Vec<Item>> {
    let Evaluated { text, reads, secret } = list.evaluate(scope)?;
    let refuse = |cause: String, hint| Diagnostic::error(cause).at(list.place().clone()).hint(hint);
    if secret {
        let cause = "`for_each` reads a secret, which would show in the names of files";
        return refuse(cause.into(), "make the list from settings that are not secret").into();
    }
    let texts = text.split(',').map(str::trim).filter(|text| !text.is_empty());
    let item = |text: &str| match fs::is_plain_relative(text) && !text.contains('/') {
        true => Ok(Item { text: text.into(), reads: reads.clone() }),
        false => refuse(
            format!("the item {} cannot be part of a path", quoted(text)),
            "an item of `for_each` must be a plain name, without `/`",
        )
        .into(),
    };
    IndexSet::<_>::from_iter(texts).into_iter().map(item).collect()
}

impl Item {
    /// Puts the item into the `path` of its header.
    pub fn path(&self, pattern: &str) -> String {
        pattern.replace(ITEM_IN_PATH, &self.text)
    }

    /// Returns `scope` with this item as `ITEM`.
    pub fn over<'a>(&self, scope: &'a dyn Scope) -> WithValue<'a> {
        let state = BindingState::Set(self.text.as_str().into());
        let binding = Binding { state, secret: false, via: self.reads.clone() };
        WithValue { scope, input: Input::Setting("ITEM".into()), binding }
    }
}
