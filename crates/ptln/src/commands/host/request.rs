//! The entries of the `ctrl-\` menu that need to know about engines. Each runs in a window of its own.

use ptln_board::Board;
use ptln_engines::interactive;
use ptln_line::Line;
use ptln_memory::{Memory, SERVER_NAME, Writer};
use ptln_mux::{Host, Order, Pane, PaneId, Place, Request};
use ptln_plan::Planner;
use ptln_sessions::Session;
use ptln_tui::{Choice, Screen, Start, choose_engine, choose_start};
use ptln_vocabulary::{Author, Permissions};
use ptln_workspace::{KeepGoing, Launch, Live, Opened, Record, Workspace};

use crate::commands::{board, new};
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::hosting;

const USUAL_TURNS: &str = "10";

/// None if the user cancelled, or nothing was opened.
type Outcome = Result<Option<Opened>, CommandError>;

pub(super) async fn run(
    cx: &Context,
    workspace: &Workspace,
    request: Request,
    pane: PaneId,
) -> CommandResult {
    let host = workspace.running_host().await?;
    let (panes, live) = (host.panes().await?, workspace.live().await?);
    let pane = panes.iter().find(|it| it.id == pane).ok_or(ptln_mux::Error::NoSuchPane)?;
    let mut menu = Menu {
        workspace,
        host: &host,
        screen: hosting::screen(workspace)?,
        pane,
        panes: &panes,
        live: &live,
    };
    let outcome = match request {
        Request::Browse => {
            drop(menu);
            return hosting::browse(cx, workspace).await;
        }
        Request::Board => match menu.board().await {
            Ok(board) => {
                drop(menu);
                return board::screen::show(cx, workspace, &board).await;
            }
            Err(error) => Err(error),
        },
        Request::New => menu.start().await,
        Request::NewBypassing => menu.start_bypassing().await,
        Request::Context => menu.context().await,
        Request::Servers => menu.servers().await,
        Request::Worktree => menu.fork().await,
        Request::KeepGoing => menu.keep_going().await,
        Request::Handoff => menu.hand_off().await,
        Request::Pull => menu.pull().await,
        Request::Quit => workspace.quit().await.map(|_| None).map_err(Into::into),
    };
    match outcome {
        Ok(opened) => {
            drop(menu);
            hosting::enter(cx, workspace, opened.as_slice()).await
        }
        Err(error) if error.is_signal() => Ok(Exit::Done),
        Err(error) => {
            Ok(menu.screen.tell("That did not work", &error.with_hint()).await.map(|()| Exit::Done)?)
        }
    }
}

struct Menu<'a> {
    workspace: &'a Workspace,
    host: &'a Host,
    screen: Screen,
    /// The one that had the keyboard.
    pane: &'a Pane,
    panes: &'a [Pane],
    live: &'a [Live],
}

impl<'a> Menu<'a> {
    fn record_of(&self, pane: &Pane) -> Option<&'a Record> {
        self.live.iter().filter_map(Live::record).find(|record| pane.tag.as_ref() == Some(&record.key))
    }

    fn record(&self) -> Result<&'a Record, CommandError> {
        self.record_of(self.pane)
            .ok_or_else(|| CommandError::usage("This pane has no engine's session", "Switch to one first"))
    }

    fn dir(&self) -> &'a std::path::Path {
        self.record_of(self.pane).map_or(&self.pane.dir, |record| &record.launch.dir)
    }

    /// What has been said in the pane's session, if anything has.
    fn conversation(&self) -> Result<Option<Session>, CommandError> {
        let launch =
            self.record_of(self.pane).map(|record| &record.launch).filter(|launch| launch.has_history);
        Ok(launch.map(|launch| self.workspace.session_of(launch)).transpose()?.flatten())
    }

    async fn start(&mut self) -> Outcome {
        let dir = self.dir();
        Ok(match choose_start(&mut self.screen, &self.workspace.engines(dir)?, dir).await? {
            Some(Start::Engine(engine)) => {
                Some(self.workspace.open(Launch::new(engine, dir.to_owned()).into()).await?)
            }
            Some(Start::Shell) => Some(self.workspace.open_shell(dir, Place::Window).await?),
            None => None,
        })
    }

    async fn start_bypassing(&mut self) -> Outcome {
        let mut engines = self.workspace.engines(self.dir())?;
        engines.retain(|&engine| interactive::permissions(engine).contains(&Permissions::Bypass));
        let title = "New session that never asks, and can run anything as you";
        let Some(engine) = choose_engine(&mut self.screen, title, &engines).await? else { return Ok(None) };
        let launch =
            Launch { permissions: Permissions::Bypass, ..Launch::new(engine, self.dir().to_owned()) };
        Ok(Some(self.workspace.open(launch.into()).await?))
    }

    async fn board(&self) -> Result<Board, CommandError> {
        // An agent can run this callback too.
        let author =
            if self.workspace.require_person("").await.is_ok() { Author::Person } else { Author::Agent };
        let line = Line::open(self.workspace.home().clone()).await?;
        Ok(Board::new(Planner::open(line, self.dir(), author).await?))
    }

    async fn context(&mut self) -> Outcome {
        let thread = self.record_of(self.pane).and_then(|record| record.launch.thread.clone());
        let mut memory = Memory::open(self.dir(), thread, Writer::Person).await?;
        let (standing, brief) = (memory.standing()?, memory.brief(None, &[])?.text);
        let nothing = "Agents record facts with their `remember` tool, and you with `ptln memory add`.";
        self.screen
            .read(&format!("Memory: {standing}"), if brief.is_empty() { nothing } else { &brief })
            .await?;
        Ok(None)
    }

    async fn servers(&mut self) -> Outcome {
        let Record { launch, has_server, .. } = self.record()?;
        let mut servers =
            interactive::equipment(&self.workspace.site().launcher, launch.engine, &launch.dir).servers;
        if *has_server {
            servers.retain(|name| name != SERVER_NAME);
            servers.insert(0, format!("{SERVER_NAME} (ptln: memory, and other sessions)"));
        }
        let list = if servers.is_empty() { "None.".to_owned() } else { servers.join("\n") };
        self.screen.tell(&format!("MCP servers of {}", interactive::title(launch.engine)), &list).await?;
        Ok(None)
    }

    async fn fork(&mut self) -> Outcome {
        let about = "Name its branch. Uncommitted work is copied, and this session stays as it is.";
        let Some(branch) = self.screen.ask("Fork to a worktree", about, "").await? else { return Ok(None) };
        let conversation = self.conversation()?;
        let dir = new::worktree(self.workspace, self.dir(), &branch, true).await?;
        let mut launch = self.record_of(self.pane).map(|it| Launch {
            dir: dir.clone(),
            id: None,
            has_history: false,
            name: Some(branch),
            home: None,
            ..it.launch.clone()
        });
        let notice = launch.as_mut().and_then(Launch::drop_unrepeatable_arguments);
        let mut opened = match (launch, conversation) {
            (Some(launch), Some(session)) => self.workspace.hand_off(&session, launch).await?,
            (Some(launch), None) => self.workspace.open(launch.into()).await?,
            (None, _) => self.workspace.open_shell(&dir, Place::Window).await?,
        };
        opened.notices.extend(notice);
        Ok(Some(opened))
    }

    async fn keep_going(&mut self) -> Outcome {
        let record = self.record()?;
        let (engine, now) = (record.launch.engine, record.keep_going.as_ref());
        KeepGoing::new(engine, 1, None)?;
        let standing = now.map(|now| format!(" Now: {now}.")).unwrap_or_default();
        let about = format!(
            "How many times may it be sent back to work when it ends a turn? 0 turns this off.{standing}"
        );
        let Some(turns) = self.screen.ask("Keep going", &about, USUAL_TURNS).await? else { return Ok(None) };
        let turns = turns
            .parse()
            .map_err(|_| CommandError::usage(format!("`{turns}` is not a number of turns"), "Try 10"))?;
        let mut keep_going = None;
        if turns > 0 {
            let (about, goal) = (
                "It stops sooner if it finds this true. It may be left empty.",
                now.and_then(|it| it.goal.as_deref()),
            );
            let Some(goal) = self.screen.ask("Until", about, goal.unwrap_or_default()).await? else {
                return Ok(None);
            };
            keep_going = Some(KeepGoing::new(engine, turns, Some(goal))?);
        }
        Ok(self.workspace.set_keep_going(record, keep_going).await.map(|()| None)?)
    }

    async fn hand_off(&mut self) -> Outcome {
        let launch = &self.record()?.launch;
        let nothing =
            || CommandError::usage("Nothing has been said in this session", "Start another with ctrl-\\ n");
        let session = self.conversation()?.ok_or_else(nothing)?;
        let Some(engine) =
            ptln_tui::choose_successor(&mut self.screen, self.workspace.engines(&launch.dir)?, &session)
                .await?
        else {
            return Ok(None);
        };
        Ok(Some(self.workspace.hand_off(&session, Launch::new(engine, launch.dir.clone())).await?))
    }

    async fn pull(&mut self) -> Outcome {
        let others: Vec<_> =
            self.panes.iter().filter(|it| it.window != self.pane.window && !it.is_dialog).collect();
        if others.is_empty() {
            return Err(CommandError::usage(
                "No other window is open",
                "Open one with ctrl-\\ n or ctrl-\\ o",
            ));
        }
        let describe = |pane: &&Pane| {
            Choice::new(
                self.record_of(pane).map_or("shell".to_owned(), Record::name),
                ptln_config::tilde(&pane.dir),
            )
        };
        let choices: Vec<_> = others.iter().map(describe).collect();
        if let Some(at) = self.screen.choose("Pull into this window", &choices).await? {
            self.host.order(Order::Join { pane: others[at].id, beside: self.pane.id }).await?;
            self.host.order(Order::Focus(others[at].id)).await?;
        }
        Ok(None)
    }
}
