//! Stands where `ptln` does: `ptln-test-caller <site's folder> <what to do>`.

#![allow(clippy::print_stdout, clippy::print_stderr)]

use std::ffi::OsString;
use std::process::ExitCode;

use ptln_mux::{Error, Host, Label, Order, PaneId, Place, Program, Site, run_callback};
use ptln_process::Launcher;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let argv: Vec<_> = std::env::args_os().collect();
    let (command, args) = argv.split_at(2);
    let site = Site { dir: command[1].clone().into(), command: command.into(), launcher: Launcher::direct() };
    run(site, args).await.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn run(site: Site, args: &[OsString]) -> Result<(), Error> {
    let words: Vec<_> = args.iter().filter_map(|arg| arg.to_str()).collect();
    match words[..] {
        ["attach"] => Host::choose(&site).await?.attach().await,
        ["open", name, script] => open(&Host::choose(&site).await?, name, script).await,
        ["request", "quit", _] => Host::choose(&site).await?.order(Order::Quit).await,
        ["request", request, pane] => {
            let (dir, opener) = (std::env::current_dir()?, std::env::var("OPENER").unwrap_or_default());
            let folder = dir.file_name().unwrap_or_default().display();
            println!("asked for {request} by pane {pane} in {folder}, opener {opener}.");
            converse(&Host::choose(&site).await?).await
        }
        _ => run_callback(site, args).await,
    }
}

/// A dialog that takes one line: `open`, a pane to focus, or nothing.
async fn converse(host: &Host) -> Result<(), Error> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    match line.trim().parse() {
        Ok(pane) => host.order(Order::Focus(PaneId(pane))).await,
        Err(_) if line.trim() == "open" => open(host, "opened", "echo from the dialog; exec cat").await,
        Err(_) => Ok(()),
    }
}

async fn open(host: &Host, name: &str, script: &str) -> Result<(), Error> {
    let program = Program {
        argv: ["sh", "-c", script].map(OsString::from).into(),
        dir: std::env::current_dir()?,
        environment: std::env::vars_os().collect(),
        tag: None,
        is_shell: false,
        label: Label { name: name.into(), ..Label::default() },
    };
    host.open(program, Place::Window).await.map(drop)
}
