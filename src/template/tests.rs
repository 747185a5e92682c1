//! Checks that a template means the same in kubekiln as in Tera, by giving the same code to both.

mod generator;

use super::*;

struct Values;

impl Scope for Values {
    fn lookup(&self, input: &Input) -> Binding {
        let (Input::Setting(name) | Input::Fact(name) | Input::Release(name)) = input;
        Binding::from(match &**name {
            "YES" => BindingState::Set(true.into()),
            "NO" => BindingState::Set(false.into()),
            "ZERO" => BindingState::Set(0.into()),
            "ONE" => BindingState::Set(1.into()),
            "EMPTY" => BindingState::Set("".into()),
            "TEXT" => BindingState::Set("1".into()),
            "LIST" => BindingState::Set(vec!["1"].into()),
            "MAP" => BindingState::Set(generator::map()),
            "PASSWORD" => {
                let state = BindingState::Set(generator::CANARY.into());
                return Binding { secret: true, ..state.into() };
            }
            "UNSET" => BindingState::Unset,
            _ => BindingState::Absent,
        })
    }

    fn absent(&self, input: &Input) -> Diagnostic {
        Diagnostic::error(format!("{input:?}"))
    }
}

/// Returns whether the template needs Tera, and its output or its error messages.
fn expand(code: String) -> (bool, Result<String, Vec<String>>) {
    let source = Arc::new(Source::new("test", code));
    let template = Template::compile(&source, 0..0, Syntax::Tera, &|_| unreachable!());
    let needs_tera = template.as_ref().is_ok_and(|it| it.program.needs_tera());
    let text = template.and_then(|it| it.expand(&Values)?.text(TextFormat::Plain));
    let messages = |found: Diagnostics| found.iter().map(|it| it.message.clone()).collect();
    (needs_tera, text.map_err(messages))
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
fn a_variable_shadows_the_setting_of_the_same_name() {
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

/// The output of plain Tera, or `None` if it fails.
fn in_tera(code: &str) -> Option<String> {
    let mut context = tera::Context::new();
    for name in generator::SETTINGS {
        if let BindingState::Set(value) = Values.lookup(&Input::Setting(name.into())).state {
            context.insert_value(name, value);
        }
    }
    tera::Tera::one_off(code, &context, false).ok()
}

#[test]
fn random_templates_match_tera_and_keep_track_of_secrets() {
    let (mut generator, mut rendered) = (generator::Generator::new(1), 0);
    for _ in 0..6000 {
        let code = generator.template();
        let source = Arc::new(Source::new("test", code.clone()));
        let template = Template::compile(&source, 0..0, Syntax::Tera, &|_| unreachable!());
        let expansion = template.as_ref().map_err(Clone::clone).and_then(|it| it.expand(&Values));
        let text = expansion.as_ref().ok().map(|it| it.text(TextFormat::Plain).unwrap());
        assert_eq!(text, in_tera(&code), "{code}\n{:?}", expansion.as_ref().err());
        rendered += usize::from(text.is_some());
        for piece in expansion.iter().flat_map(|expansion| &expansion.pieces) {
            let shows_secret = text_of(&piece.value).to_lowercase().contains(generator::CANARY);
            assert!(piece.secret || !shows_secret, "{code}");
        }
    }
    assert!(rendered > 3000, "{rendered}");
}

#[test]
fn a_name_means_the_setting_until_a_set_has_run() {
    for (code, text) in [
        ("{% if false %}{% set ONE = 7 %}{% endif %}{{ ONE }}", "1"),
        ("{% if NO %}{% set YES = 0 %}{% endif %}{% if YES %}a{% endif %}", "a"),
        ("{% if NO %}{% set ONE = 7 %}{% else %}{{ ONE | default(value=2) }}{% endif %}", "1"),
        ("{{ MAP.for ~ ONE }}{{ [ONE for ONE in [ONE + 1]] | first }}", "f12"),
        (
            "{% set release = MAP %}{{ release.if }}{% for distro in LIST %}{{ distro }}{% endfor %}",
            "i1",
        ),
        ("{{ distro['ONE'] }}{{ distro?.ONE }}", "11"),
    ] {
        assert_eq!(expand(code.into()).1.unwrap(), text, "{code}");
    }
}

#[test]
fn a_second_run_sees_a_map_whose_keys_have_changed_order() {
    struct OneMap([&'static str; 2]);
    impl Scope for OneMap {
        fn lookup(&self, _: &Input) -> Binding {
            let map = tera::Map::from_iter(self.0.map(|key| (key.into(), 1.into())));
            BindingState::Set(map.into()).into()
        }

        fn absent(&self, _: &Input) -> Diagnostic {
            Diagnostic::error("absent")
        }
    }
    let source = Arc::new(Source::new("a", "{% for key, _ in M %}{{ key }}{% endfor %}"));
    let template = Template::compile(&source, 0..0, Syntax::Tera, &|_| unreachable!()).unwrap();
    let text = |keys| template.expand(&OneMap(keys)).unwrap().text(TextFormat::Plain).unwrap();
    assert_eq!([text(["x", "y"]), text(["y", "x"])], ["xy", "yx"]);
}
