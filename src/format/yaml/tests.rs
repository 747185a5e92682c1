//! Tests of YAML parsing: spans, limits, and agreement between the quick reader and libyaml.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{Raw, assert_readers_agree, parse};

#[test]
fn spans_are_byte_offsets_after_wide_characters() {
    let text = "# größe\nä: [ü, 'ö', x]\nlast: é y\n";
    let documents = parse(text).unwrap();
    let spanned = |raw: &Raw| &text[raw.span.clone()];
    let items: Vec<_> = documents[0].get("ä").unwrap().items().iter().map(spanned).collect();
    assert_eq!(items, ["ü", "'ö'", "x"]);
    assert_eq!(spanned(documents[0].get("last").unwrap()), "é y");
}

#[test]
fn spans_refer_to_the_original_text_after_json_is_escaped() {
    let text = "{\"a\": \"\u{7f}\\ud83d\\ude00\u{2028}\", \"b\": 12}";
    let document = parse(text).unwrap().remove(0);
    assert_eq!(document.get("a").unwrap().scalar(), Some("\u{7f}😀\u{2028}"));
    assert_eq!(&text[document.get("b").unwrap().span.clone()], "12");
}

#[test]
fn a_block_scalar_may_end_the_text() {
    for (text, value) in [
        ("|\n a", "a\n"),
        ("|\n a\n", "a\n"),
        (">+\n a", "a\n"),
        ("|-\n a", "a"),
        ("\"a\\n\"", "a\n"),
        ("|", ""),
    ] {
        assert_eq!(parse(text).unwrap()[0].scalar(), Some(value), "{text:?}");
    }
}

#[test]
fn a_tag_before_a_comma_is_an_error_and_a_lookalike_is_not() {
    assert_eq!(parse("[!a, b]").unwrap_err().offset, 1);
    assert_eq!(parse("a !b,c").unwrap()[0].scalar(), Some("a !b,c"));
}

#[test]
fn no_text_makes_the_parser_panic() {
    let pieces = "a|: |\n| |>|-|+|[|]|{|}|,|\"|'|\\|#|&a|*a|!|!!|<|%|?|---|\t|\r|é|\u{85}|\u{2028}|1|%TAG |\\ud83d";
    let piece = proptest::sample::select(pieces.split('|').chain(["|"]).collect::<Vec<_>>());
    let config = Config {
        cases: 30_000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&proptest::collection::vec(piece, 0..10), |pieces| {
        let text = pieces.concat();
        prop_assert!(parse(&text).err().is_none_or(|error| error.offset <= text.len()));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn an_alias_bomb_is_refused() {
    let mut text = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..20 {
        let aliases = vec![format!("*a{}", level - 1); 8].join(", ");
        text += &format!("a{level}: &a{level} [{aliases}]\n");
    }
    assert_eq!(parse(&text).unwrap_err().cause, "its aliases expand too far");
}

#[test]
fn deep_nesting_is_refused() {
    assert!(parse(&"- ".repeat(100_000)).unwrap_err().cause.contains("levels deep"));
}

const PIECES: &str = "a|b c|k: |k:|k:\n|- |-|-\n|\n|\n |\n  |\n    | |#| #c|:|?|,|, |[|]|{|}|[a, b]|{a: b}|\"q\"|'q'|\"|'|''|\\|\\n|>\n |>-\n  |---\n|---|...|&|*|!|%|1|é|\u{a0}|\t|k: &a |k: *a\n";

fn piece(random: &mut fastrand::Rng) -> &'static str {
    random.choice(Vec::from_iter(PIECES.split('|').chain(["|\n ", "|-\n  ", "|"]))).unwrap()
}

#[test]
fn the_quick_reader_agrees_with_libyaml_on_random_text() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text =
        || String::from_iter((0..random.usize(1..12)).map(|_| piece(&mut random))) + "\n";
    assert!((0..200_000).filter(|_| assert_readers_agree(&text())).count() > 10_000);
}

#[test]
fn the_quick_reader_agrees_with_libyaml_on_damaged_manifests() {
    let samples = [
        include_str!("../../../tests/real/objects.yaml"),
        include_str!("../../../manifests/settings/dns.yaml"),
        include_str!("../../../examples/flatcar.bu"),
    ];
    let mut random = fastrand::Rng::with_seed(2);
    let mut text = || {
        let lines = Vec::from_iter(random.choice(samples).unwrap().split_inclusive('\n'));
        let mut text =
            String::from_iter(lines.iter().copied().skip(random.usize(..lines.len())).take(8));
        for _ in 0..random.usize(..3) {
            let at = text.floor_char_boundary(random.usize(..=text.len()));
            text.replace_range(
                at..text.ceil_char_boundary(at + random.usize(..3)),
                piece(&mut random),
            );
        }
        text
    };
    assert!((0..30_000).filter(|_| assert_readers_agree(&text())).count() > 5_000);
}

#[test]
fn the_quick_reader_accepts_the_files_that_every_command_reads() {
    for (path, bytes) in crate::catalog::Layer::built_in().files {
        if path.contains("/settings/") || path.ends_with("/addon.yaml") {
            assert!(assert_readers_agree(str::from_utf8(&bytes).unwrap()), "{path}");
        }
    }
}

#[test]
fn the_quick_reader_finds_an_unusual_character_at_any_offset() {
    for offset in 0..1100 {
        let text = |character| format!("a: b{}{character}c\n", "x".repeat(offset));
        assert!(super::quick::documents(&text('µ')).is_some(), "{offset}");
        for character in ['\t', '\u{7f}', '\u{85}', '\u{2028}'] {
            assert!(super::quick::documents(&text(character)).is_none(), "{offset}");
        }
    }
}

#[test]
fn the_quick_reader_takes_the_rules_that_every_render_reads() {
    use std::path::PathBuf;

    for folder in ["programs", "shared"] {
        let folder = format!("{}/manifests/releases/rules/{folder}", env!("CARGO_MANIFEST_DIR"));
        let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let is_slow =
            |path: &PathBuf| !super::assert_readers_agree(&std::fs::read_to_string(path).unwrap());
        assert_eq!(Vec::from_iter(paths.filter(is_slow)), Vec::<PathBuf>::new());
    }
}
