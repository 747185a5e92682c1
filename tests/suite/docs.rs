//! The docs agree with the program.

use std::path::{Path, PathBuf};

use crate::common::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(page: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(page)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let docs =
        std::fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.chain([Path::new(ROOT).join("README.md")]).collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Runs a page's blocks in order, and returns how many commands they have.
fn follow(page: &str) -> usize {
    let sandbox = Sandbox::new();
    sandbox.write("examples/kube-env", sandbox.read("kube-env"));
    // The real suite installs it, and this is the test.
    let prelude = format!(
        "kubekiln() {{ {KUBEKILN} \"$@\"; }}
         cargo() {{ case $* in 'install --locked --path .' | test) ;; *) [ \"${{*:1:3}}\" = 'run --release --' ] && kubekiln \"${{@:4}}\" ;; esac; }}"
    );
    let bash = |script: String| {
        let mut bash = sandbox.command("bash");
        Outcome::of(bash.args(["-euo", "pipefail", "-c", &format!("{prelude}\n{script}")]), "")
    };
    let mut commands = 0;
    for (language, block) in blocks(&read(page)) {
        if language == "sh" {
            bash(block.into()).ok();
            commands += block.lines().count();
            continue;
        }
        assert_eq!(language, "console");
        for step in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let said = bash(format!("exec 2>&1; {command}")).stdout;
            assert_eq!(said.trim_end(), shown.trim_end(), "{command}");
            commands += 1;
        }
    }
    commands
}

#[test]
fn the_readmes_commands_work_and_print_what_it_shows() {
    assert!(follow("README.md") >= 8);
}

#[test]
fn so_do_those_of_the_first_guides() {
    assert!(follow("docs/getting-started.md") >= 10);
    assert!(follow("docs/migrating.md") >= 3);
}

#[test]
fn the_commands_of_all_other_pages_parse() {
    let (sandbox, mut commands) = (Sandbox::new(), 0);
    for page in pages().iter().map(read).map(|page| page.replace("\\\n", "")) {
        let scripts = blocks(&page).filter(|(language, _)| *language == "sh");
        let lines = scripts.flat_map(|(_, block)| block.lines());
        for line in lines.filter_map(|line| line.strip_prefix("kubekiln ")) {
            sandbox.parses(line.split(['#', '>', '|']).next().unwrap());
            commands += 1;
        }
    }
    assert!(commands > 50, "{commands}");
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
        assert!(page.ends_with("README.md") || read("README.md").contains(&listed), "{listed}");
    }
}
