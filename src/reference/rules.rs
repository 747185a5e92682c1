//! Generates `docs/rules.md` from the built-in rules and from the invariants and rules that the
//! catalog declares.

use super::{require_current, table};
use crate::catalog::Invariant;
use crate::diagnostic::rule;
use crate::pipeline::inputs::{Inputs, Sources};

#[test]
fn is_current() {
    let mut page = "[Checks](checks.md) says when they run, how to allow one, and where an error only warns.\n".to_owned();
    let titles = ["rule", "severity", "finds"];
    for (topic, rules) in rule::TOPICS {
        let row = |(rule, finds): &(rule::Rule, &str)| {
            [format!("`{}`", rule.id), rule.severity.name().into(), finds.trim().into()]
        };
        page += &format!("\n## {topic}\n{}", table(titles, rules.iter().map(row)));
    }
    let Inputs { declarations, catalog, .. } = Sources::default().load().unwrap();
    let invariant = |it: Invariant| [format!("`{}`", it.rule), it.what, it.loses];
    page += "\n## What must not change between boots\n\nThe catalog declares these as [invariants](upgrades.md#what-a-boot-refuses). All are errors.\n";
    page += &table(
        ["rule", "guards", "because"],
        catalog.invariants(&[]).unwrap().into_iter().map(invariant),
    );
    let declared = declarations.iter().flat_map(|setting| {
        setting.rules.iter().filter_map(|declared| {
            let id = declared.id.as_ref()?;
            let setting = format!("[`{}`](settings.md)", setting.name);
            Some([format!("`{id}`"), declared.severity.name().into(), setting])
        })
    });
    page += "\n## Declared by the catalog\n";
    page += &table(["rule", "severity", "setting"], indexmap::IndexSet::<_>::from_iter(declared));
    require_current("rules", "Check rules", &page);
}
