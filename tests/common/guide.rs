//! Follows a page of the manual as a reader would. CONTRIBUTING.md has the rules for a page.

use std::path::{Path, PathBuf};

use super::{KUBEKILN, Outcome, Sandbox};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// What no test of the manual has. Such a block is only parsed.
const UNAVAILABLE: [&str; 4] = ["a node", "a cluster", "a network", "a checkout"];
/// What only the real suite has.
const REAL_TOOLS: [&str; 2] = ["Helm", "stock tools"];

/// The programs that a block may run. Any other could change the machine that runs the tests.
const PROGRAMS: &str = "base64 cat cd chmod cmp cp diff echo grep gzip head ls mkdir mv printf \
                        rm sed sha256sum sort tail tar touch tr umask wc";
/// The programs that a block may run too, but only in the real suite.
const STOCK_TOOLS: &str = "git jq my-fleet/review ssh-keygen";
/// The commands of kubekiln that touch only the files that they are given.
const OFFLINE: &str = "addon check completions diff env init list render schema \
                       bundle-build bundle-delta bundle-extract bundle-inspect bundle-merge bundle-verify";
/// The commands for which that holds only with `--root`.
const OFFLINE_WITH_ROOT: &str = "boot reset status";

/// Leaves out the flags that download, and accepts the exit code with which `diff` reports a difference.
const PRELUDE: &str = r#"kubekiln() {
  local word words=()
  for word; do [[ $word == --pull || $word == --pull-programs ]] || words+=("$word"); done
  "$KUBEKILN" "${words[@]}" || [[ $? == 1 && $1 == diff ]]
}"#;

/// Every page of the manual.
pub fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|it| it.unwrap().path());
    let top = ["README.md", "CONTRIBUTING.md", "SECURITY.md", "CHANGELOG.md"];
    docs.chain(top.map(|name| Path::new(ROOT).join(name))).collect()
}

/// A fenced block, with the comments above it.
#[derive(Default)]
struct Block {
    language: String,
    text: String,
    needs: Option<String>,
    given: Vec<String>,
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut all, mut block, mut lines) = (Vec::new(), Block::default(), page.lines());
    while let Some(line) = lines.next() {
        let comment = |start| line.trim().strip_prefix(start)?.strip_suffix(" -->").map(Into::into);
        block.needs = comment("<!-- needs: ").or(block.needs);
        block.given.extend(comment("<!-- given: "));
        let Some(language) = line.trim_start().strip_prefix("```") else { continue };
        let indent = line.len() - line.trim_start().len();
        for line in lines.by_ref().take_while(|line| line.trim() != "```") {
            block.text += &format!("{}\n", line.get(indent..).unwrap_or_default());
        }
        block.language = language.into();
        all.push(std::mem::take(&mut block));
    }
    all
}

impl Block {
    /// Each script of the block, with the output that the page shows for it.
    fn steps(&self) -> Vec<(String, Option<String>)> {
        let text = self.text.replace("\\\n", "");
        let step = |step: &str| {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            (command.into(), Some(shown.into()))
        };
        match self.language.as_str() {
            "sh" | "bash" | "shell" => vec![(text, None)],
            "console" => format!("\n{text}").split("\n$ ").skip(1).map(step).collect(),
            _ => {
                let is_command = text.starts_with("kubekiln ") || text.starts_with("$ ");
                assert!(!is_command || self.language == "toml", "use `sh` or `console`:\n{text}");
                Vec::new()
            }
        }
    }

    /// The path in a first line such as `# site/addons/shop/addon.yaml`.
    fn file(&self) -> Option<&str> {
        let path = self.text.lines().next()?.strip_prefix("# ")?;
        let is_path = !path.contains([' ', ':']) && !path.starts_with(['/', '.']);
        (self.language == "yaml" && is_path).then_some(path)
    }
}

/// The words of each simple command in a script, without comments and here-documents.
fn commands(script: &str) -> Vec<Vec<String>> {
    let (mut all, mut lines) = (Vec::new(), script.lines());
    while let Some(line) = lines.next() {
        if line.contains("<<'EOF'") || line.contains("<<EOF") {
            lines.find(|line| *line == "EOF");
        }
        let (mut words, mut quote) = (vec![String::new()], None);
        for character in line.replace("$(", ";").chars().chain([';']) {
            let word = words.last_mut().unwrap();
            match character {
                '\'' | '"' if quote.is_none() => quote = Some(character),
                _ if quote == Some(character) => quote = None,
                _ if quote.is_some() => word.push(character),
                ' ' => words.push(String::new()),
                '&' if word.ends_with('>') => word.push(character),
                '#' if !word.is_empty() => word.push(character),
                ';' | '|' | '&' | '#' => {
                    words.retain(|word| !word.is_empty());
                    all.push(std::mem::replace(&mut words, vec![String::new()]));
                    if character == '#' {
                        break;
                    }
                }
                _ => word.push(character),
            }
        }
    }
    all.retain(|words| !words.is_empty());
    all
}

fn has(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|it| it == name)
}

/// True if the command needs no node and no network, and stays in the current folder.
fn is_self_contained(words: &[String]) -> bool {
    // A word that starts with `/^` is a pattern for sed.
    let leaves_folder = |word: &String| {
        word.trim_start_matches(['<', '>']).starts_with(['/', '~']) && !word.starts_with("/^")
    };
    if words.iter().any(|word| leaves_folder(word) && !word.ends_with("/dev/null")) {
        return false;
    }
    match Vec::from_iter(words.iter().map(String::as_str)).as_slice() {
        ["kubekiln", "addon", rest @ ..] => !rest.iter().any(|word| word.contains("://")),
        ["kubekiln", "bundle", name, ..] => has(OFFLINE, &format!("bundle-{name}")),
        ["kubekiln", name, rest @ ..] if has(OFFLINE_WITH_ROOT, name) => rest.contains(&"--root"),
        ["kubekiln", name, ..] => has(OFFLINE, name),
        other => has(PROGRAMS, other[0]) || has(STOCK_TOOLS, other[0]),
    }
}

/// Compares a command's output with the page, where a line of `...` stands for any lines.
fn is_shown(said: &[&str], shown: &[&str]) -> bool {
    match shown {
        [] => said.is_empty(),
        ["...", rest @ ..] => (0..=said.len()).any(|skipped| is_shown(&said[skipped..], rest)),
        [line, rest @ ..] => said.first() == Some(line) && is_shown(&said[1..], rest),
    }
}

fn run(sandbox: &Sandbox, tools: Option<&str>, script: &str, shown: Option<&str>) {
    for words in commands(script) {
        assert!(is_self_contained(&words), "{words:?} must have a `<!-- needs: ... -->` above it");
        let is_there = tools.is_some() || !has(STOCK_TOOLS, &words[0]);
        assert!(is_there, "{words:?} must have `<!-- needs: stock tools -->` above it");
    }
    let path = tools.map_or_else(|| std::env::var("PATH").unwrap(), Into::into);
    let mut bash = sandbox.command("bash");
    bash.env_clear().env("PATH", path).env("HOME", sandbox.path("")).env("KUBEKILN", KUBEKILN);
    bash.args(["-euo", "pipefail", "-c", &format!("{PRELUDE}\nexec 2>&1\n{script}")]);
    let Outcome { code, stdout, .. } = Outcome::of(&mut bash, "");
    let lines = |text| Vec::from_iter(str::trim_end(text).lines().map(str::trim_end));
    let is_right = match shown {
        Some(shown) => {
            let shows_failure = shown.contains("error") || shown.contains("WRONG");
            is_shown(&lines(&stdout), &lines(shown)) && (code == Some(0) || shows_failure)
        }
        None => code == Some(0),
    };
    assert!(is_right, "{script}\nexited with {code:?}, and printed:\n{stdout}");
}

/// True if a block of the page needs a tool that only the real suite has.
pub fn needs_real_tools(page: &str) -> bool {
    blocks(page).iter().any(|it| it.needs.as_deref().is_some_and(|it| REAL_TOOLS.contains(&it)))
}

/// Parses every kubekiln command of a page, and runs the blocks that can run. `tools` is a PATH with
/// the real suite's tools. Returns the number of commands that ran.
pub fn follow(page: &str, tools: Option<&str>) -> usize {
    let sandbox = Sandbox::new();
    Outcome::of(sandbox.command("cp").args(["-r", &format!("{ROOT}/examples"), "."]), "").ok();
    let (blocks, mut count) = (blocks(page), 0);
    let mut can_run = !page.contains("\n<!-- Generated by ");
    for (index, block) in blocks.iter().enumerate() {
        let steps = block.steps();
        let all = Vec::from_iter(steps.iter().flat_map(|(script, _)| commands(script)));
        for words in &all {
            let Some(start) = words.iter().take(2).position(|it| it == "kubekiln") else {
                continue;
            };
            let arguments = words[start + 1..].iter().take_while(|it| !it.starts_with(['<', '>']));
            sandbox.parses(&Vec::from_iter(arguments.map(|it| it.replace(' ', "_"))).join(" "));
        }
        match block.needs.as_deref() {
            Some(need) if REAL_TOOLS.contains(&need) => can_run &= tools.is_some(),
            Some(need) => {
                assert!(UNAVAILABLE.contains(&need), "`{need}` is none of {UNAVAILABLE:?}");
                let pulls = need == "a network" && block.text.contains("--pull");
                let could_run = !pulls && all.iter().all(|words| is_self_contained(words));
                assert!(!could_run, "this block does not need {need}:\n{}", block.text);
                continue;
            }
            None => {}
        }
        if let Some(file) = block.file() {
            save(&sandbox, file, &block.text, &blocks[index + 1..]);
        }
        if can_run {
            block.given.iter().for_each(|script| run(&sandbox, tools, script, None));
            steps.iter().for_each(|(script, shown)| run(&sandbox, tools, script, shown.as_deref()));
            count += all.len();
        }
    }
    count
}

/// Saves a file that the page shows, and makes sure that something reads it.
fn save(sandbox: &Sandbox, file: &str, text: &str, later: &[Block]) {
    let top = file.split('/').next().unwrap();
    if ["manifests", "addons", "distros"].contains(&top) {
        sandbox.write(&format!("shown-catalog/{file}"), text);
        sandbox.run("check -e kube-env -c shown-catalog --strict").ok();
        return;
    }
    let steps = later.iter().flat_map(Block::steps);
    let mut words = steps.flat_map(|(script, _)| commands(&script)).flatten();
    let is_used = words.any(|word| [file, top].contains(&word.trim_end_matches('/')));
    assert!(is_used, "no later command uses {file}");
    sandbox.write(file, text);
}
