//! Generates random Tera templates for the tests that compare kubekiln with Tera. They have
//! variables, scopes, loops, and fields that look like keywords.
//!
//! The templates use only the features on which kubekiln and Tera agree: every name is declared,
//! and no hole prints a list, a map or `none`.

use indexmap::IndexMap;

/// The value of the secret setting `PASSWORD`, which the tests look for in the output.
pub const CANARY: &str = "canary";
pub const SETTINGS: [&str; 9] =
    ["YES", "NO", "ZERO", "ONE", "EMPTY", "TEXT", "LIST", "MAP", "PASSWORD"];
/// The variable names that templates assign to. Each is also a setting, so a use may mean either.
const NAMES: [&str; 6] = ["ONE", "TEXT", "EMPTY", "NO", "UNSET", "PASSWORD"];
const FIELDS: [&str; 9] = ["for", "if", "in", "is", "and", "else", "default", "loop", "ONE"];

pub fn map() -> tera::Value {
    IndexMap::<String, String>::from_iter(FIELDS.map(|it| (it.into(), it[..1].into()))).into()
}

pub struct Generator(fastrand::Rng);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn template(&mut self) -> String {
        self.body(3, false)
    }

    fn body(&mut self, depth: usize, in_loop: bool) -> String {
        (0..self.0.usize(1..5)).map(|_| self.statement(depth, in_loop)).collect()
    }

    fn statement(&mut self, depth: usize, in_loop: bool) -> String {
        let mut forms = vec![
            " a ",
            "\n",
            "{{< S >}}",
            "{{< N >}}",
            "{{ N | default(value='d') }}",
            "{%< set N = S >%}",
            "{%< set_global N = S >%}",
            "{#< N >#}",
            "{%< raw >%} {{ r }} {%< endraw >%}",
        ];
        if depth > 0 {
            forms.extend([
                "{%< if C >%}B{%< endif >%}",
                "{% if C %}B{% else %}B{% endif %}",
                "{% if C %}B{% elif C %}B{% else %}B{% endif %}",
                "{%< for N in L >%}R{%< endfor >%}",
                "{% for N in L %}R{% else %}B{% endfor %}",
                "{% for N, N in {'k': S, 'l': S } %}R{% endfor %}",
                "{% for for in L %}{{ for ~ S }}{% endfor %}",
            ]);
        }
        if in_loop {
            forms.extend([
                "{{ loop.index }}",
                "{% if C %}{% break %}{% endif %}",
                "{% if C %}{% continue %}{% endif %}",
            ]);
        }
        self.fill(&forms, depth, in_loop)
    }

    /// Picks a random form and expands its marker letters: `B` is a body, `R` a loop body, `C` a
    /// condition, `L` a list, `S` a scalar, `N` a name, `F` a field and `M` the map. `<` and `>`
    /// become a dash or nothing.
    fn fill(&mut self, forms: &[&str], depth: usize, in_loop: bool) -> String {
        let (form, deeper) = (forms[self.0.usize(..forms.len())], depth.saturating_sub(1));
        let mut part = |mark| match mark {
            'B' => self.body(deeper, in_loop),
            'R' => self.body(deeper, true),
            'C' => self.condition(deeper),
            'L' => self.list(deeper),
            'S' => self.scalar(deeper),
            'N' => NAMES[self.0.usize(..NAMES.len())].into(),
            'F' => FIELDS[self.0.usize(..FIELDS.len())].into(),
            'M' => "MAP".into(),
            '<' | '>' => if self.0.bool() { "-" } else { "" }.into(),
            other => other.to_string(),
        };
        form.chars().map(&mut part).collect()
    }

    fn scalar(&mut self, depth: usize) -> String {
        let forms = [
            "N",
            "'s'",
            "7",
            "M.F",
            "M?.F",
            "M['F']",
            "M.F ~ N",
            "(N | default(value=S))",
            "(S if C else S)",
            "(S ~ S)",
            "(S | str | upper)",
            "(L | join(sep=M.F))",
            "(L | length)",
            "(N or S)",
        ];
        self.fill(if depth == 0 { &forms[..7] } else { &forms }, depth, false)
    }

    fn list(&mut self, depth: usize) -> String {
        let forms = [
            "[]",
            "[1, 2]",
            "range(end=2)",
            "[S, S]",
            "[S for N in L]",
            "[M.F ~ N for N in L if C]",
            "[S for N, N in M]",
            "[S, S][1:]",
        ];
        self.fill(if depth == 0 { &forms[..3] } else { &forms }, depth, false)
    }

    fn condition(&mut self, depth: usize) -> String {
        let forms = [
            "N",
            "not N",
            "false",
            "N is defined",
            "N == \"1\"",
            "M.F is defined",
            "C and C",
            "C or C",
            "S in L",
            "S not in L",
            "not (C)",
        ];
        self.fill(if depth == 0 { &forms[..6] } else { &forms }, depth, false)
    }
}
