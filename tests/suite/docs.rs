//! The docs agree with the program.

use std::panic::catch_unwind;
use std::path::Path;

use crate::common::guide::{ROOT, follow, pages};

fn read(page: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(page)).unwrap()
}

#[test]
fn the_commands_of_every_page_work_and_print_what_it_shows() {
    let (mut commands, mut failed) = (0, Vec::new());
    for page in pages() {
        match catch_unwind(|| follow(&read(&page), None)) {
            Ok(count) => commands += count,
            Err(_) => failed.push(page),
        }
    }
    assert!(failed.is_empty(), "{failed:?}");
    assert!(commands > 70, "only {commands} commands ran");
}

#[test]
fn a_page_with_a_mistake_fails() {
    assert_eq!(follow("```console\n$ kubekiln list distros\n...\n```", None), 1);
    for (page, message) in [
        ("```sh\nkubekiln render -e missing\n```", "exited with Some(1)"),
        ("```console\n$ kubekiln list distros\n...\nplan9\n```", "and printed"),
        ("```sh\nkubekiln status\n```", "must have a `<!-- needs"),
        ("<!-- needs: a node -->\n```sh\nkubekiln status --colour\n```", "--colour"),
        ("<!-- needs: a node -->\n```sh\nkubekiln list distros\n```", "does not need a node"),
        ("<!-- needs: luck -->\n```sh\nkubekiln status\n```", "`luck` is none of"),
        ("```text\nkubekiln list distros\n```", "use `sh` or `console`"),
        ("```yaml\n# values.yaml\na: b\n```", "no later command uses"),
        ("```yaml\n# manifests/etcd.patch.yaml\nspek: {}\n```", "unknown-field"),
    ] {
        let panic = catch_unwind(|| follow(page, None)).expect_err(page);
        let said = panic.downcast_ref::<String>().unwrap();
        assert!(said.contains(message), "{page}\n{said}");
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    for page in pages() {
        let text = read(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_part =
                || read(&target).lines().any(|it| it.starts_with('#') && anchor(it) == part);
            assert!(target.exists() && (part.is_empty() || has_part()), "{link} in {page:?}");
        }
        let listed = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(
            page.parent() == Some(Path::new(ROOT)) || read("README.md").contains(&listed),
            "{listed}"
        );
    }
}
