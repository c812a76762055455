//! What the keys do to the selected session.

use std::path::PathBuf;

use crossterm::event::KeyCode;
use ptln_git::Repo;
use ptln_mux::Place;
use ptln_process::Launcher;
use ptln_sessions::{Mark, Session};
use ptln_vocabulary::{Theme, text};
use ptln_workspace::{Error, Launch, Opened};

use super::list::key;
use super::{Browser, Leaving};
use crate::screen::{Interruption, Screen};
use crate::starting::choose_permissions;
use crate::style::MATCH;
use crate::transcript::{self, Cut};
use crate::{Start, choose_start, choose_successor};

/// How much of the end of a transcript can be read here.
const READING_BYTES: usize = 2 << 20;

const HELP: &str = "\
↑ ↓ j k    move; also PgUp, PgDn, g, G and the mouse
Enter      resume, or switch to it if it is open
/          search titles, and everything that was said or printed
Tab        leave the search box and keep its results
→ v        read the transcript
d          what is uncommitted in its directory
n          new session or shell, here
h          hand it off to another engine
o          open it in the background
Space m    mark some, and open them all
w          go to the open sessions, or bring back the last set
p r x      pin, rename, archive
a          also show archived, automated and sub-agent sessions
s t R      sort, theme, refresh
q Esc      quit; open sessions keep running

In a session, ctrl-\\ opens the menu.";

/// A failure is shown and the browser stays; an interruption ends it.
enum Halt {
    Cancelled,
    Failed(Error),
    Interrupted(Interruption),
}

impl From<Interruption> for Halt {
    fn from(interruption: Interruption) -> Self {
        Self::Interrupted(interruption)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Browser<'_> {
    pub(super) async fn act(
        &mut self,
        screen: &mut Screen,
        code: KeyCode,
    ) -> Result<Option<Leaving>, Interruption> {
        match self.try_act(screen, code).await {
            Ok(opened) => return Ok(opened.map(Leaving::ToHost)),
            Err(Halt::Cancelled) => {}
            Err(Halt::Failed(error)) => screen.tell("That did not work", &error.with_hint()).await?,
            Err(Halt::Interrupted(interruption)) => return Err(interruption),
        }
        Ok(None)
    }

    async fn try_act(&mut self, screen: &mut Screen, code: KeyCode) -> Result<Option<Vec<Opened>>, Halt> {
        let letter = match code {
            KeyCode::Enter if self.list.sessions.is_empty() => {
                if self.can_return() {
                    'w'
                } else {
                    'n'
                }
            }
            KeyCode::Enter => '\n',
            KeyCode::Right => 'v',
            KeyCode::Char(letter) => letter,
            _ => return Ok(None),
        };
        match (letter, self.list.selected().cloned()) {
            ('n', _) => return Ok(Some(vec![self.start(screen).await?])),
            ('w', _) if self.workspace.host().await?.is_some() => return Ok(Some(Vec::new())),
            ('w', _) => return Ok(Some(self.restore(screen).await?)),
            ('m', _) if self.list.marked.is_empty() => {
                self.notice = Some("Mark sessions with Space first".to_owned())
            }
            ('m', _) => return Ok(Some(self.open_marked(screen).await?)),
            ('\n', Some(session)) => return Ok(Some(vec![self.resume(screen, session).await?])),
            ('h', Some(session)) => return Ok(Some(vec![self.hand_off(screen, session).await?])),
            ('o', Some(session)) => self.open_behind(screen, session).await?,
            ('v', Some(session)) => self.read(screen, &session).await?,
            ('d', Some(session)) => show_diff(screen, &session).await?,
            (' ', Some(session)) => {
                if !self.list.marked.remove(&key(&session)) {
                    self.list.marked.insert(key(&session));
                }
                self.list.select(self.list.at + 1);
            }
            ('p', Some(session)) => self.mark(&session, Mark::Pin(!session.pinned))?,
            ('x', Some(session)) => {
                self.mark(&session, Mark::Archive(!session.archived))?;
                self.notice = (!session.archived)
                    .then(|| "Archived. `a` shows it again; its transcript is untouched".to_owned());
            }
            ('r', Some(session)) => {
                let name =
                    screen.ask("Rename", "With no name, it gets its own title back.", &session.title).await?;
                self.mark(
                    &session,
                    Mark::Rename(Some(name.ok_or(Halt::Cancelled)?).filter(|it| !it.is_empty())),
                )?;
            }
            ('a', _) => {
                self.shows_all = !self.shows_all;
                self.workers.list.send(self.shows_all).ok();
                self.search();
            }
            ('R', _) => {
                self.detail = None;
                self.workers.list.send(self.shows_all).ok();
            }
            ('s', _) => {
                self.list.sort = self.list.sort.next();
                self.list.select_first();
                self.list.arrange(self.workspace, self.query.text());
            }
            ('t', _) => {
                screen.theme = Theme::ALL[(screen.theme as usize + 1) % Theme::ALL.len()];
                self.workspace
                    .home()
                    .settings()
                    .set(None, "sessions.theme", screen.theme.word())
                    .map_err(Error::from)?;
                self.notice = Some(format!("Theme: {}", screen.theme));
            }
            ('?', _) => {
                screen
                    .read(
                        "Keys",
                        &[HELP.to_owned()]
                            .iter()
                            .chain(&self.problems)
                            .cloned()
                            .collect::<Vec<_>>()
                            .join("\n\n"),
                    )
                    .await?
            }
            _ => {}
        }
        Ok(None)
    }

    /// Whether there are open or saved sessions to go to.
    pub(super) fn can_return(&self) -> bool {
        self.has_host || self.saved > 0
    }

    /// The list is made again at once, so that the next key acts on what the user sees.
    fn mark(&mut self, session: &Session, mark: Mark) -> Result<(), Error> {
        let mut catalog = self.workspace.catalog()?;
        catalog.mark(session, mark)?;
        let filter = ptln_sessions::Filter { all: self.shows_all, ..Default::default() };
        // A list that was begun before the mark may still arrive.
        self.workers.list.send(self.shows_all).ok();
        self.list.select(self.list.at);
        self.list.sessions = catalog.list(&filter)?.items;
        self.list.arrange(self.workspace, self.query.text());
        Ok(())
    }

    async fn start(&self, screen: &mut Screen) -> Result<Opened, Halt> {
        let (workspace, dir) = (self.workspace, std::env::current_dir().map_err(Error::from)?);
        Ok(match choose_start(screen, &workspace.engines(&dir)?, &dir).await?.ok_or(Halt::Cancelled)? {
            Start::Engine(engine) => workspace.open(Launch::new(engine, dir).into()).await?,
            Start::Shell => workspace.open_shell(&dir, Place::Window).await?,
        })
    }

    async fn restore(&self, screen: &mut Screen) -> Result<Vec<Opened>, Halt> {
        let restored = self.workspace.restore().await?;
        tell_failures(screen, &restored.failures).await?;
        self.workspace.host().await?.ok_or(Halt::Cancelled)?;
        Ok(restored.opened)
    }

    async fn resume(&mut self, screen: &mut Screen, session: Session) -> Result<Opened, Halt> {
        let (session, mut launch) = self.locate(screen, session).await?;
        self.workspace.installed(launch.engine)?;
        if !self.workspace.live().await?.iter().any(|live| live.is(&session)) {
            let title = format!("Resume {}", session.title);
            launch = choose_permissions(screen, &title, launch).await?.ok_or(Halt::Cancelled)?;
        }
        Ok(self.workspace.open(launch.into()).await?)
    }

    /// Asks where a session is to run, if its directory is gone.
    async fn locate(&mut self, screen: &mut Screen, mut session: Session) -> Result<(Session, Launch), Halt> {
        loop {
            let message = match Launch::resuming(&session) {
                Err(Error::NoDirectory { message, .. }) => message,
                launch => return Ok((session, launch?)),
            };
            let guess = session.project.clone().filter(|dir| dir.is_dir()).or(std::env::current_dir().ok());
            let guess = guess.map(|dir| dir.display().to_string()).unwrap_or_default();
            let typed = screen
                .ask("Where should it run?", &format!("{message}."), &guess)
                .await?
                .ok_or(Halt::Cancelled)?;
            let dir = match typed.strip_prefix("~/").zip(std::env::home_dir()) {
                Some((rest, home)) => home.join(rest),
                None => PathBuf::from(typed),
            };
            self.mark(&session, Mark::MoveTo(dir))?;
            session = self
                .list
                .sessions
                .iter()
                .find(|it| key(it) == key(&session))
                .cloned()
                .ok_or(Halt::Cancelled)?;
        }
    }

    async fn open_behind(&mut self, screen: &mut Screen, session: Session) -> Result<(), Halt> {
        let (_, launch) = self.locate(screen, session).await?;
        let opened = self.workspace.open_behind(launch.into()).await?;
        self.notice =
            Some(opened.notices.into_iter().next().unwrap_or("It is open; `w` goes there".to_owned()));
        Ok(())
    }

    async fn open_marked(&mut self, screen: &mut Screen) -> Result<Vec<Opened>, Halt> {
        let (mut opened, mut failures) = (Vec::new(), Vec::new());
        for session in self.list.sessions.iter().filter(|session| self.list.marked.contains(&key(session))) {
            match async { self.workspace.open(Launch::resuming(session)?.into()).await }.await {
                Ok(one) => opened.push(one),
                Err(error) => failures.push(error),
            }
        }
        tell_failures(screen, &failures).await?;
        Some(opened).filter(|opened| !opened.is_empty()).ok_or(Halt::Cancelled)
    }

    async fn hand_off(&mut self, screen: &mut Screen, session: Session) -> Result<Opened, Halt> {
        let (session, Launch { dir, .. }) = self.locate(screen, session).await?;
        let engine = choose_successor(screen, self.workspace.engines(&dir)?, &session)
            .await?
            .ok_or(Halt::Cancelled)?;
        Ok(self.workspace.hand_off(&session, Launch::new(engine, dir)).await?)
    }

    async fn read(&self, screen: &mut Screen, session: &Session) -> Result<(), Halt> {
        let (entries, words) =
            (session.tail(READING_BYTES).map_err(Error::from)?, crate::text::words(self.query.text()));
        let lay_out = |width| {
            let lines = transcript::lay_out(
                &entries,
                width,
                &Cut { max_lines: usize::MAX, max_output_lines: 6 },
                &words,
            );
            let found = lines.iter().position(|line| line.spans.iter().any(|span| span.style == MATCH));
            (lines, found.map_or(usize::MAX, |at| at.saturating_sub(3)))
        };
        Ok(screen.page(&session.title, lay_out).await?)
    }
}

async fn tell_failures(screen: &mut Screen, failures: &[Error]) -> Result<(), Interruption> {
    if failures.is_empty() {
        return Ok(());
    }
    let reasons: Vec<_> = failures.iter().map(Error::with_hint).collect();
    screen
        .tell(
            &format!("{} could not be opened", text::count(reasons.len(), "session")),
            &reasons.join("\n\n"),
        )
        .await
}

async fn show_diff(screen: &mut Screen, session: &Session) -> Result<(), Halt> {
    let dir = Launch::resuming(session)?.dir;
    let patch = async { Repo::discover(Launcher::direct(), &dir).await?.uncommitted_patch().await };
    let title = format!("Uncommitted in {}", ptln_config::tilde(&dir));
    Ok(match patch.await {
        Ok(patch) if patch.is_empty() => screen.tell(&title, "Nothing.").await,
        Ok(patch) => screen.read_diff(&title, &patch).await,
        Err(error) => screen.tell(&title, &error.to_string()).await,
    }?)
}
