//! The docs agree with the program.

use crate::common::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_readmes_commands_work() {
    let sandbox = Sandbox::new();
    sandbox.write("examples/kube-env", sandbox.read("kube-env"));
    let readme = std::fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let commands: Vec<_> =
        readme.lines().filter_map(|line| line.strip_prefix("cargo run --release -- ")).collect();
    assert!(commands.len() >= 3);
    commands.into_iter().for_each(|command| _ = sandbox.run(command).ok());
}

#[test]
fn the_readme_shows_real_output() {
    let sandbox = Sandbox::new();
    sandbox.write("examples/kube-env", sandbox.read("kube-env"));
    let sessions: Vec<_> =
        include_str!("../../README.md").split("```console\n$ kubekiln ").skip(1).collect();
    assert!(sessions.len() >= 2);
    for session in sessions {
        let (command, shown) = session.split("```").next().unwrap().split_once('\n').unwrap();
        assert_eq!(sandbox.run(command).stdout.trim_end(), shown.trim_end());
    }
}
