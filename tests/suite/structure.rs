//! The shape of the source: the order of its layers, and the names of its types.

use std::collections::BTreeMap;
use std::path::Path;

/// Each file under `src/` with its code, less comments and tests.
fn sources() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let source = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_str()?.strip_suffix(".rs")?.to_owned();
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next()?.lines();
        let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//")));
        (!name.contains("tests")).then(|| (name, code.join("\n")))
    };
    files.filter_map(source).collect()
}

fn first_word(text: &str) -> &str {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap()
}

#[test]
fn each_layer_uses_only_those_that_lib_rs_lists_before_it() {
    let sources = sources();
    let layers = Vec::from_iter(sources["lib"].split("mod ").skip(1).map(first_word));
    let rank = |layer: &str| layers.iter().position(|it| *it == layer);
    assert!(rank("diagnostic") == Some(0) && rank("cli") > rank("pipeline"), "{layers:?}");
    for (path, code) in sources.iter().filter(|(path, _)| !["lib", "main"].contains(&path.as_str()))
    {
        let own = rank(first_word(path)).unwrap();
        for used in code.split("crate::").skip(1).map(first_word) {
            assert!(rank(used).is_some_and(|it| it <= own), "src/{path}.rs uses `crate::{used}`");
        }
        let depth = path.trim_end_matches("/mod").split('/').count();
        assert!(
            !code.contains(&"super::".repeat(depth)),
            "src/{path}.rs leaves its layer by `super`"
        );
    }
}

#[test]
fn each_type_has_a_name_of_its_own() {
    let (sources, mut homes) = (sources(), BTreeMap::new());
    for (path, code) in &sources {
        for line in code.lines() {
            let line = ["pub ", "pub(super) ", "pub(crate) "]
                .iter()
                .fold(line, |it, word| it.trim_start_matches(word));
            let name =
                ["struct ", "enum ", "trait ", "type "].iter().find_map(|it| line.strip_prefix(it));
            let Some(name) = name.map(first_word) else { continue };
            assert_eq!(
                homes.insert(name, path),
                None,
                "`{name}` is also declared in src/{path}.rs"
            );
        }
    }
    assert_eq!(homes["NodePlan"], "pipeline/plan");
}
