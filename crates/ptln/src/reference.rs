//! Generates `docs/cli.md` from the command's own definition, and fails when that page is stale.

use clap::{Arg, Command, CommandFactory};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/cli.md");

#[test]
fn the_cli_reference_is_current() {
    let mut root = crate::Cli::command().disable_help_subcommand(true);
    root.build();
    let mut page = "# Commands\n\nGenerated from the code by `cargo xtask docs`. Every command takes `--help`, and `--json` \
                    to print [one JSON document](scripting.md).\n"
        .to_owned();
    root.get_subcommands().filter(|it| !it.is_hide_set()).for_each(|command| describe(command, &mut page));
    if std::env::var_os("PTLN_WRITE_DOCS").is_some() {
        fs_err::write(PAGE, &page).unwrap();
    }
    assert!(fs_err::read_to_string(PAGE).unwrap() == page, "docs/cli.md is stale: run `cargo xtask docs`");
}

fn describe(command: &Command, page: &mut String) {
    let name = command.get_bin_name().unwrap();
    let about = command.get_long_about().or(command.get_about()).unwrap();
    let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
    *page +=
        &format!("\n{} {name}\n\n{about}\n\n```text\n{usage}\n```\n", "#".repeat(name.split(' ').count()));
    let listed = |arg: &&Arg| !arg.is_hide_set() && !["help", "json"].contains(&arg.get_id().as_str());
    let rows: String = command.get_arguments().filter(listed).map(row).collect();
    if !rows.is_empty() {
        *page += &format!("\n| Argument | Meaning |\n|---|---|\n{rows}");
    }
    command.get_subcommands().filter(|it| !it.is_hide_set()).for_each(|command| describe(command, page));
}

fn row(arg: &Arg) -> String {
    let short = arg.get_short().map(|letter| format!("`-{letter}`, ")).unwrap_or_default();
    let aliases: String =
        arg.get_visible_aliases().into_iter().flatten().map(|alias| format!(", `--{alias}`")).collect();
    let help = arg.get_help().unwrap_or_else(|| panic!("`{arg}` has no help"));
    let mut help = help.to_string().replace('|', "\\|");
    let values: Vec<_> = arg.get_possible_values().into_iter().filter(|value| !value.is_hide_set()).collect();
    if !values.is_empty() && !arg.is_hide_possible_values_set() {
        help += &format!(
            " [one of: {}]",
            values.iter().map(|value| value.get_name()).collect::<Vec<_>>().join(", ")
        );
    }
    format!("| {short}`{arg}`{aliases} | {help} |\n")
}
