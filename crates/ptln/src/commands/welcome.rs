use ptln_engines::interactive;
use ptln_mux::Host;
use ptln_sessions::Filter;
use ptln_vocabulary::{Engine, text};
use serde_json::json;

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::hosting;
use crate::ui::{self, BOLD, DIM, GOOD, HINT, PLAIN, paint};

const TOUR: &[(&str, &str)] = &[
    ("ptln", "find, search and resume any session; `?` lists the keys"),
    ("ptln new", "start one here; in it, ctrl-\\ opens the menu"),
    ("ptln handoff ID --to ENGINE", "carry a conversation to another engine"),
    ("ptln demo", "watch three tasks get built, verified and landed"),
    ("ptln work \"<task>\"", "get one task built on a verified branch"),
    ("ptln memory add decision \"…\"", "tell every later session what was settled"),
];

pub(super) async fn run(cx: &Context) -> CommandResult {
    let workspace = cx.workspace()?;
    let (installed, sessions) =
        (workspace.engines(&cx.dir()?)?, workspace.catalog()?.list(&Filter::default())?.items);
    let host = hosting::host_name(Host::choose(workspace.site()).await?.kind());
    let count = |engine: Engine| sessions.iter().filter(|session| session.engine == engine).count();
    let json = || {
        let engine = |&engine: &Engine| json!({"engine": engine, "installed": installed.contains(&engine), "sessions": count(engine)});
        json!({"engines": Engine::ALL.iter().map(engine).collect::<Vec<_>>(), "host": host})
    };
    let engine_row = |&engine: &Engine| {
        let standing = if installed.contains(&engine) { (GOOD, "installed") } else { (DIM, "not installed") };
        let sessions =
            Some(count(engine)).filter(|&count| count > 0).map(|count| text::count(count, "session"));
        let row = [(PLAIN, format!("  {}", interactive::title(engine))), (standing.0, standing.1.to_owned())];
        row.into_iter().chain(sessions.map(|sessions| (PLAIN, sessions))).collect()
    };
    let tour_row =
        |&(command, what): &(&str, &str)| vec![(HINT, format!("  {command}")), (PLAIN, what.to_owned())];
    cx.ui.report(json, || {
        format!(
            "{} keeps your AI coding sessions in one place, and takes tasks to verified branches.\n\
             It needs no account, and only reads your engines' files.\n\n{}\n{}\n{}\n{}",
            paint(BOLD, "ptln"),
            paint(BOLD, "On this machine"),
            ui::table(&Engine::ALL.iter().map(engine_row).collect::<Vec<_>>()),
            paint(BOLD, "Try"),
            ui::table(&TOUR.iter().map(tour_row).collect::<Vec<_>>()),
        )
    });
    Ok(Exit::Done)
}
