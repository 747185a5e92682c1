//! Generates `docs/commands.md` from the clap definition of the command line.

use clap::{Arg, Command, CommandFactory};

use super::{require_current, table};
use crate::cli::{Cli, EXIT_CODES};

/// Returns the visible commands that have no subcommands, each with its full name, such as
/// `bundle build`.
fn leaves(words: &str, command: &Command) -> Vec<(String, Command)> {
    let children = command.get_subcommands().filter(|it| !it.is_hide_set());
    let below = children.flat_map(|it| leaves(format!("{words} {}", it.get_name()).trim(), it));
    if command.has_subcommands() { below.collect() } else { vec![(words.into(), command.clone())] }
}

fn row(argument: &Arg) -> [String; 2] {
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut meaning = argument.get_help().expect("every argument has its help").to_string();
    let values = Vec::from_iter(
        argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())),
    );
    if !values.is_empty() {
        meaning += &format!(": {}", values.join(", "));
    }
    if let ([default], true) = (argument.get_default_values(), argument.get_action().takes_values())
    {
        meaning += &format!(" [default: {}]", default.display());
    }
    [format!("`{short}{argument}`"), meaning]
}

#[test]
fn is_current() {
    let mut top = Cli::command().disable_help_subcommand(true).disable_help_flag(true);
    top.build();
    let commands = leaves("", &top);
    let rows = |command: &Command| Vec::from_iter(command.get_arguments().map(row));
    let all = Vec::from_iter(commands.iter().flat_map(|(_, command)| rows(command)));
    let is_shared = |row: &[String; 2]| {
        row[0].starts_with("`-") && all.iter().filter(|other| *other == row).count() > 2
    };

    let shared =
        indexmap::IndexSet::<_>::from_iter(all.iter().filter(|row| is_shared(row)).cloned());
    let mut page =
        format!("{EXIT_CODES}\n\n## Shared flags\n{}", table(["flag", "meaning"], shared));
    for (words, command) in &commands {
        let (shared, own): (Vec<_>, Vec<_>) = rows(command).into_iter().partition(is_shared);
        page += &format!("\n## `{words}`\n\n{}.\n", command.get_about().unwrap());
        if !own.is_empty() {
            page += &table(["argument", "meaning"], own);
        }
        let long = |[flag, _]: &[String; 2]| {
            format!("`{}`", flag.split([' ', '`']).find(|it| it.starts_with("--")).unwrap())
        };
        if !shared.is_empty() {
            page += &format!(
                "\nShared flags: {}.\n",
                Vec::from_iter(shared.iter().map(long)).join(", ")
            );
        }
        let after = command.get_after_help().unwrap().to_string();
        let examples = after.lines().filter_map(|line| line.strip_prefix("  "));
        page += &format!("\n```sh\n{}\n```\n", Vec::from_iter(examples).join("\n"));
    }
    require_current("commands", "Commands", &page);
}
