//! Checks single values against the marks in the schema, such as enums, and against the API
//! server's limits from the catalog. The schema walk calls these methods for each field.

use crate::catalog::Limit;
use crate::check::Check;
use crate::check::finding::{finding, shown, shown_key};
use crate::diagnostic::{one_of, rule};
use crate::kube::forms::{LABEL_VALUE, TextForm};
use crate::kube::{Declared, go, quantity};
use crate::model::{Node, Value};

impl Check<'_> {
    /// Checks a value against its field's marks in the schema: an enum, an integer's size, base64 or a
    /// duration.
    pub(super) fn marks(&self, node: &Node, field: &str, declared: Declared) {
        // Fast path: most fields have only a type and no marks.
        if declared.marks.bytes().all(|byte| byte != b';') && !declared.marks.ends_with("bytes") {
            return;
        }
        for mark in declared.marks.split(';') {
            match (mark, mark.strip_prefix("enum=")) {
                (_, Some(values)) => {
                    node.items().iter().for_each(|item| self.filled(item, field));
                    let is_uncertain = !self.schema_is_exact || self.schema.has_borrowed_types();
                    self.check_enum(
                        node,
                        field,
                        &values.split('|').collect::<Vec<_>>(),
                        is_uncertain,
                    );
                }
                ("int32", _) => {
                    self.limit(node, field, &Limit::Within(i32::MIN.into(), i32::MAX.into()))
                }
                ("uint32", _) => self.limit(node, field, &Limit::Within(0, u32::MAX.into())),
                ("uint64", _) => self.limit(node, field, &Limit::Within(0, i64::MAX)),
                ("bytes" | "{}bytes", _) => {
                    let values = node.entries().iter().map(|(_, value)| value).chain([node]);
                    for value in values.filter(|value| {
                        value.as_str().is_some_and(|text| go::base64(text).is_none())
                    }) {
                        self.report_invalid(
                            value,
                            format!("`{field}` expects base64 here"),
                            "encode it; a Secret takes plain text in `stringData`",
                        );
                    }
                }
                ("duration", _)
                    if node.as_str().is_some_and(|text| {
                        !quantity::is_duration(text.trim_start_matches(['-', '+']))
                    }) =>
                {
                    self.report_invalid(
                        node,
                        format!("`{field}` must be a duration"),
                        "write a value such as 90s or 1h30m",
                    );
                }
                _ => {}
            }
        }
    }

    /// Reports a string, or each string of a list, that is not one of `values`.
    pub(super) fn check_enum(&self, node: &Node, field: &str, values: &[&str], is_uncertain: bool) {
        for item in node.items().iter().chain([node]) {
            if let Some(text) =
                item.as_str().filter(|text| !text.is_empty() && !values.contains(text))
            {
                let hint =
                    one_of(if item.origin.secret { "" } else { text }, values.iter().copied());
                let message = format!("`{field}` cannot be {}", shown(item, text));
                self.add(
                    finding(rule::BAD_ENUM, item, message).hint(hint).warning_if(is_uncertain),
                );
            }
        }
    }

    pub(super) fn limit(&self, node: &Node, field: &str, limit: &Limit) {
        let items = node.items().iter().chain([node]);
        match *limit {
            Limit::Format(form) => {
                // An empty label value is valid, and an empty `clusterIPs` item means none.
                if form.wanted != LABEL_VALUE.wanted && field != "clusterIPs" {
                    node.items().iter().for_each(|item| self.filled(item, field));
                }
                items.for_each(|item| self.form(item, field, form))
            }
            Limit::Filled if node.as_str().is_some() => self.filled(node, field),
            Limit::Filled => {}
            Limit::Values(form) => {
                node.entries().iter().for_each(|(_, value)| self.form(value, "this value", form))
            }
            Limit::Among(ref values) => {
                let values = Vec::from_iter(values.iter().map(String::as_str));
                self.check_enum(node, field, &values, !self.schema_is_exact)
            }
            Limit::Within(least, most) => {
                let is_outside = |item: &&Node| {
                    item.as_integer().is_some_and(|it| it < least.into() || it > most.into())
                };
                for item in items.filter(is_outside) {
                    let number = shown(item, &item.scalar_text().unwrap_or_default());
                    self.report_invalid(
                        item,
                        format!("`{field}` cannot be {number}"),
                        &format!("it must be from {least} to {most}"),
                    );
                }
            }
            Limit::Keys(form) => {
                for (key, value) in node.entries().iter().filter(|(key, _)| !(form.fits)(key)) {
                    let message =
                        format!("{} is not a valid key of `{field}`", shown_key(value, key));
                    self.add(
                        finding(form.rule, value, message)
                            .about(key)
                            .hint(format!("it must be {}", form.wanted)),
                    );
                }
            }
        }
    }

    fn filled(&self, node: &Node, field: &str) {
        if node.value == Value::Null || node.as_str() == Some("") {
            self.report_invalid(
                node,
                format!("`{field}` cannot have an empty value"),
                "fill it in, or remove it",
            );
        }
    }

    /// Reports a non-empty string that does not match `form`. `what` is a field name or a phrase
    /// for the message.
    pub(super) fn form(&self, node: &Node, what: &str, form: TextForm) {
        if let Some(text) = node.as_str().filter(|text| !text.is_empty() && !(form.fits)(text)) {
            let what = if what.contains(' ') { what.to_owned() } else { format!("`{what}`") };
            let message = format!("{what} cannot be {}", shown(node, text));
            self.add(finding(form.rule, node, message).hint(format!("it must be {}", form.wanted)));
        }
    }

    pub(super) fn quantity(&self, node: &Node) {
        let Some(text) = node.as_str() else { return };
        if !quantity::is_quantity(text.trim().trim_start_matches(['-', '+'])) {
            let message = format!("{} is not a quantity", shown(node, text));
            // The API server cannot even decode this, wherever it is.
            let was_unvalidated = self.is_unvalidated.replace(false);
            self.add(
                finding(rule::BAD_QUANTITY, node, message)
                    .hint("write a value such as 100m, 0.5, 64Mi or 1G"),
            );
            self.is_unvalidated.set(was_unvalidated);
        }
    }
}
