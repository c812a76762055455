//! The board at a terminal, which it hands over for an interview or a session and then takes back.

use ptln_board::Board;
use ptln_process::Launcher;
use ptln_tui::{BoardView, Departure};
use ptln_workspace::Workspace;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::hosting;

pub(in crate::commands) async fn show(cx: &Context, workspace: &Workspace, board: &Board) -> CommandResult {
    let mut view = BoardView::new(board.clone(), workspace.clone());
    loop {
        let departure = view.show(&mut hosting::screen(workspace)?).await??;
        let outcome = match departure {
            Departure::Quit => return Ok(Exit::Done),
            Departure::Describe(idea) => interview(cx, board, ["--", &idea]).await,
            Departure::Plan(draft) => interview(cx, board, ["--resume", &draft]).await,
            Departure::ToHost(opened) => hosting::enter(cx, workspace, &[*opened]).await.map(drop),
        };
        if let Err(error) = outcome {
            view.report(error.with_hint());
        }
    }
}

/// In a process of its own, so that Ctrl-C ends the interview and not the board.
async fn interview(cx: &Context, board: &Board, args: [&str; 2]) -> Result<(), CommandError> {
    let (planner, ptln) = (board.planner(), ptln_process::installed_executable()?);
    let command = Launcher::direct().foreground_command(ptln).arg("plan").args(args).dir(planner.dir());
    let code = command.env("PARTYLINE_HOME", planner.line().home().root()).attend().await?;
    if code != Exit::Done as i32 && code < Exit::Interrupted as i32 {
        // The board would cover what went wrong.
        cx.ui.prompt("Press Enter to go back to the board ");
        cx.read_line().await?;
    }
    Ok(())
}
