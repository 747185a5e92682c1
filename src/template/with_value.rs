//! Adds one name to a [`Scope`], such as the `ITEM` of a header's `for_each`.

use super::{Binding, Scope};
use crate::diagnostic::Diagnostic;
use crate::model::Input;

pub struct WithValue<'a> {
    pub scope: &'a dyn Scope,
    pub input: Input,
    pub binding: Binding,
}

impl Scope for WithValue<'_> {
    fn lookup(&self, input: &Input) -> Binding {
        if *input == self.input { self.binding.clone() } else { self.scope.lookup(input) }
    }

    fn absent(&self, input: &Input) -> Diagnostic {
        self.scope.absent(input)
    }

    fn knows(&self, input: &Input) -> bool {
        *input == self.input || self.scope.knows(input)
    }

    fn literal(&self, text: &str) -> tera::Value {
        self.scope.literal(text)
    }
}
