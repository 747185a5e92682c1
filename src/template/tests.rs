//! What is decided without Tera must be what Tera would decide. Brackets force the long way.

use super::*;

struct Values;

impl Scope for Values {
    fn lookup(&self, input: &Input) -> Binding {
        let (Input::Setting(name) | Input::Fact(name) | Input::Release(name)) = input;
        Binding::from(match name.as_str() {
            "YES" => State::Set(true.into()),
            "NO" => State::Set(false.into()),
            "ZERO" => State::Set(0.into()),
            "ONE" => State::Set(1.into()),
            "EMPTY" => State::Set("".into()),
            "TEXT" => State::Set("1".into()),
            "LIST" => State::Set(vec!["1"].into()),
            "UNSET" => State::Unset,
            _ => State::Absent,
        })
    }

    fn absent(&self, input: &Input) -> Diagnostic {
        Diagnostic::error(format!("{input:?}"))
    }
}

/// Whether it needs Tera, and its text or its errors.
fn expand(code: String) -> (bool, Result<String, Vec<String>>) {
    let source = Arc::new(Source::new("test", code));
    let template = Template::compile(&source, 0..0, Syntax::Tera, &|_| unreachable!()).unwrap();
    let text = template.expand(&Values).and_then(|it| it.text(TextFormat::Plain));
    let messages = |found: Diagnostics| found.iter().map(|it| it.message.clone()).collect();
    (template.program.needs_tera(), text.map_err(messages))
}

#[test]
fn the_shortcuts_agree_with_tera() {
    let names = ["YES", "NO", "ZERO", "ONE", "EMPTY", "TEXT", "LIST", "UNSET", "ABSENT"];
    let terms = ["@", "not @", "@ is defined", "@ is not defined", "@ == \"1\"", "@ != \"1\""];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut pick = |choices: &[&str]| choices[random.usize(..choices.len())].to_owned();
        let mut code = "a{% if <T J T J T> %}{{ <@> }}{% if <T> %}b{% endif %}{% else %}\
            {% if <T J T> %}c{% else %}{{ <@> }}{% endif %}d{% endif %}e"
            .to_owned();
        for (mark, choices) in [("T", &terms[..]), ("J", &["and", "or"])] {
            code =
                code.split(mark).map(str::to_owned).reduce(|a, b| a + &pick(choices) + &b).unwrap();
        }
        let mut name = || pick(&["", "distro."]) + &pick(&names);
        code = code.split('@').map(str::to_owned).reduce(|a, b| a + &name() + &b).unwrap();

        let short = expand(code.replace(['<', '>'], ""));
        let long = expand(code.replace('<', "(").replace('>', ")"));
        assert_eq!((short.0, long.0, short.1), (false, true, long.1), "{code}");
    }
}

#[test]
fn a_variable_is_not_taken_for_its_namesake() {
    let code = "{% for i in [1, 2] %}{{ ONE }}{% set_global ONE = 7 %}{% endfor %}\
        {% set NO = true %}{% if NO %}{{ ONE }}{% endif %}";
    assert_eq!(expand(code.into()).1.unwrap(), "177");
    let code = "{% for i in [] %}{% else %}{% set ONE = 7 %}{% endfor %}{{ ONE }}";
    assert_eq!(expand(code.into()).1.unwrap(), "7");
}

#[test]
fn a_shortcut_hides_no_syntax_error() {
    for code in ["{% if distro.+ is defined %}{% endif %}", "{% if NO %}{{ release.1 }}{% endif %}"]
    {
        assert!(expand(code.into()).1.is_err(), "{code}");
    }
}
