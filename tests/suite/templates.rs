//! The template languages.

use crate::common::*;

/// Renders one text file of the given name.
fn render(name: &str, template: &str, settings: &[&str]) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("mine/manifests/files/{name}"), template);
    sandbox.write("mine/manifests/partials/list.tera", "- {{ item }}\n- |\n  two\n");
    sandbox.write("mine/manifests/partials/loop.tera", "{% include 'loop.tera' %}");
    let mut outcome = sandbox.run_with("render t -e kube-env -c mine", settings);
    outcome.stdout = outcome.stdout.lines().skip(2).collect::<Vec<_>>().join("\n");
    outcome
}

fn tera(template: &str) -> Outcome {
    render("t.tera", template, &["EMPTY="])
}

#[test]
fn tags_behave_as_in_tera() {
    for (template, expected) in [
        ("a {{- 1 -}} b {#- c -#} d {%- if true -%} e {%- endif %} f", "a1bde f"),
        ("{% raw %}{{ X }} {% if ' %}{% endraw %}{{ '}}' }}", "{{ X }} {% if ' %}}}"),
        (
            "{% for n in [1, 2, 3] %}{% if n == 1 %}a{% elif n == 2 %}b{% endif %}{{ loop.index }}{% endfor %}",
            "a1b23",
        ),
        ("{% for k, v in {'b': 1, 'a': 2} %}{{ k }}{{ v }}{% else %}none{% endfor %}", "b1a2"),
        (
            "{% set n = 0 %}{% for i in range(end=9) %}{% if i == 3 %}{% break %}{% endif %}{% set_global n = n + i %}{% endfor %}{{ n }}",
            "3",
        ),
        (
            "{{ [x | upper for x in ADMISSION_CONTROL] }} {{ DNS_DOMAIN | safe }}",
            "NODERESTRICTION cluster.local",
        ),
        (
            "{{ 'é' | base64 }} {{ 'a\"' | json }} {{ '::1' | url_host }} {{ release.pause }}",
            "w6k= \"a\\\"\" [::1] 3.10.1",
        ),
    ] {
        assert_eq!(tera(template).ok(), expected, "{template}");
    }
}

#[test]
fn an_undefined_name_is_an_error_in_a_condition_too() {
    for template in [
        "\n{{ DNS_DOMIAN }}",
        "\n{% if DNS_DOMIAN %}{% endif %}",
        "\n{{ 'a' ~ DNS_DOMIAN }}",
        "{% if false %}\n{% elif DNS_DOMIAN == 1 %}{% endif %}",
    ] {
        tera(template).fails(&["t.tera:2", "did you mean `DNS_DOMAIN`?"]);
    }
    tera("{% if false %}{{ distro.selinx }}{% endif %}").fails(&["did you mean `selinux`?"]);
    tera("{{ RUNTIME_CONFIG }}").fails(&["RUNTIME_CONFIG is needed here"]);
    tera("{{ EMPTY | upper }}").fails(&["EMPTY is needed here"]);
}

#[test]
fn a_guard_allows_an_undefined_name() {
    let template = "{{ A | default(value='a') }}{{ EMPTY | default(value='b') }}{% if C is defined and C == 1 %}{{ D }}\
                    {% elif not EMPTY %}c{% elif E %}{% endif %}{{ distro.mine | default(value='d') }}";
    assert_eq!(tera(template).ok(), "abcd");
}

#[test]
fn what_would_defeat_the_protection_is_refused() {
    for (template, cause) in [
        ("{% set a %}x{% endset %}", "not one that templates may use"),
        ("{% filter upper %}x{% endfilter %}", "not one that templates may use"),
        ("{{ __tera_context }}", "every secret"),
        ("{{ 1) ~ (2 }}", "closes nothing"),
    ] {
        tera(template).fails(&["t.tera:1", cause]);
    }
    render("t.yaml.tera", "a: KUBEKILN_HOLE_1_\nb: {{ 1 }}", &[]).fails(&["may not contain"]);
}

#[test]
fn mistakes_are_reported_at_their_line_of_the_template() {
    for (template, cause) in [
        ("\n\n{{ 1 + }}", "expression"),
        ("\n\n{{ 1 | uper }}", "Unknown filter `uper`"),
        ("\n\n{% if true %}", "never closed"),
        ("\n\n{{ 'open }}", "never closed"),
        ("{% if true %}\n\n{% endfor %}", "does not match"),
        ("\n\n{{ throw(message='no way') }}", "no way"),
        ("\n\n{% include 'lst.tera' %}", "did you mean `list.tera`?"),
    ] {
        tera(template).fails(&["t.tera:3", cause]);
    }
    let yaml = "{% for n in range(end=20) %}\nk{{ n }}: {{ X }}\n{% endfor %}\nbad: a: b\n";
    render("t.yaml.tera", yaml, &["X=1\n2\n3"]).fails(&["t.yaml.tera:4:", "invalid YAML"]);
    render("t.yaml.tera", "a: 1\n{{ X }}: 2\n", &["X=a"]).fails(&["t.yaml.tera:2:", "given twice"]);
}

#[test]
fn runaway_templates_are_stopped() {
    tera("{% include 'loop.tera' %}").fails(&["never ends"]);
    let text = "x".repeat(100_000);
    tera(&format!("{{% for n in range(end=100000) %}}{text}{{% endfor %}}")).fails(&["64 MiB"]);
}

#[test]
fn an_include_is_indented_as_its_tag_is() {
    let template =
        "{% set item = 'one' %}\na:\n  b:\n    {% include 'partials/list.tera' %}\n  c: 1\n";
    assert_eq!(
        render("t.yaml.tera", template, &[]).ok(),
        "a:\n  b:\n  - one\n  - |\n    two\n  c: 1"
    );
}

#[test]
fn envsubst_fills_keys_once_and_leaves_kubernetes_its_own() {
    let template = "$A ${A}x ${B:-a \"b\\} $(POD) $$(POD) $${A} $$A $1 $";
    assert_eq!(
        render("t.envsubst", template, &["A=${A}"]).ok(),
        "${A} ${A}x a \"b\\ $(POD) $$(POD) ${A} $A $1 $"
    );
    render("t.envsubst", "\n$DNS_DOMAIN_X", &[]).fails(&["t.envsubst:2", "DNS_DOMAIN_X"]);
    render("t.envsubst", "${A%%.*}", &[]).fails(&["without a shell"]);
}

#[test]
fn no_template_text_makes_kubekiln_panic() {
    let sandbox = Sandbox::new();
    let pieces = [
        "{{",
        "}}",
        "{%",
        "%}",
        "{#",
        "#}",
        "-",
        " ",
        "\n",
        "if ",
        "for x in ",
        "endif",
        "else",
        "raw",
        "endraw",
        "set a = ",
        "DNS_DOMAIN",
        "distro",
        ".",
        "'",
        "\"",
        "\\",
        "(",
        ")",
        "[",
        "]",
        "|",
        "é",
        ": ",
        "&a ",
        "*a",
        "<<",
        "# kubekiln:\n#  ",
        "${",
        "$",
    ];
    let text = proptest::collection::vec(proptest::sample::select(pieces.to_vec()), 0..14);
    let renderer = kubekiln::Renderer::new()
        .env(EXAMPLE)
        .set("KUBERNETES_MASTER", "false")
        .catalog(sandbox.path("mine"));
    check_property(500, text, |pieces| {
        sandbox.write("mine/manifests/files/a.yaml.tera", pieces.concat());
        sandbox.write("mine/manifests/files/b.toml.envsubst", pieces.concat());
        if let Err(error) = renderer.render() {
            assert!(error.to_string().contains("mine/manifests/files/"), "{error}");
        }
    });
}
