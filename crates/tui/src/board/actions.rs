//! What the keys do to a card.

use crossterm::event::KeyCode;
use ptln_board::{Card, CardId, Comment, Move};
use ptln_line::Observer;
use ptln_process::CancellationToken;
use ptln_vocabulary::TaskRequest;
use ptln_workspace::Launch;

use super::detail::DetailPage;
use super::tiles::{self, Subject};
use super::view::quoted;
use super::{BoardView, Departure, Halt, Outcome, explain, refuse};
use crate::Choice;
use crate::screen::{Input, Screen};

const HELP: &str = "\
↑ ↓ ← → j k h l  move; also PgUp, PgDn, Home, End and the mouse
Enter            fold a chain, or make the card's usual move
a                every move that it has
d                its criteria, checks, review, cost and live log
s                its builder's session, or its log while that runs
r                its diff: c comments on a line, ctrl-s sends them
o                its pull request, in the browser
m                pick it up: arrows place it, Enter drops it
shift-↑ shift-↓  move it up or down the backlog
e c              edit its title, comment to its builder
n                file work
D                describe a problem, and plan it with an agent
P                promote a task, a feature or an epic
S p i            switch source, pick its project, import a card
g ? q            refresh, these keys, leave; runs carry on";

impl BoardView {
    pub(super) async fn act(&mut self, screen: &mut Screen, input: Input) -> Outcome {
        let key = match input {
            Input::Key(KeyCode::Char(key)) => key,
            Input::Key(KeyCode::Enter) => '\n',
            Input::Control('c') => 'q',
            Input::Shifted(arrow) if self.detail.is_none() => return self.shift(arrow).await,
            _ => return Ok(None),
        };
        match key {
            'q' => return self.quit(screen).await,
            '?' if screen.backdrop.area.width < 72 || screen.backdrop.area.height < 20 => {
                screen.read("Keys", HELP).await?
            }
            '?' => screen.tell("Keys", HELP).await?,
            'g' => {
                if let Some(page) = self.detail.take() {
                    self.detail = Some(DetailPage::open(&self.board, page.card()).await?);
                    self.seen = self.sighting();
                }
                self.refresh().await?;
                self.say("Up to date");
            }
            'n' => self.form.is_open = true,
            'D' => return self.describe(screen).await,
            'P' => return self.promote(screen).await,
            'S' => return self.choose_source(screen).await,
            'p' | 'i' => return refuse("That is for another source's board. S switches to one"),
            '\n' if self.card().is_none() => return self.fold().await,
            'm' if self.detail.is_none() => return self.pick_up(),
            '\n' | 'a' | 'd' | 's' | 'r' | 'o' | 'e' | 'c' => {
                let card = self.subject().await?;
                return self.act_on(screen, card, key).await;
            }
            _ => {}
        }
        Ok(None)
    }

    async fn act_on(&mut self, screen: &mut Screen, card: Card, key: char) -> Outcome {
        match key {
            '\n' => match card.moves.first() {
                Some(&usual) => return self.make(screen, card, usual).await,
                None => return refuse(format!("It is {}, and has no moves", card.state)),
            },
            'a' => return self.choose_move(screen, card).await,
            'r' => return self.open_diff(card).await,
            's' if !card.busy => return self.attach(&card).await,
            'd' | 's' => {
                let mut page = DetailPage::open(&self.board, &card).await?;
                page.is_on_log = key == 's';
                self.detail = Some(page);
                self.seen = self.sighting();
            }
            'o' => return self.open_link(card.pull_request, "It has no pull request"),
            _ => return self.write(screen, &card, key).await,
        }
        Ok(None)
    }

    /// The card in front of the person, or the container whose heading is.
    async fn subject(&self) -> Result<Card, Halt> {
        match (self.card(), self.grid.selected().map(|tile| &tile.subject)) {
            (Some(card), _) => Ok(card.clone()),
            (_, Some(Subject::Heading(group, _))) => match &group.card {
                Some(id) => Ok(self.board.card(id).await?),
                None => refuse("This is a run's heading. Choose one of its cards"),
            },
            _ => refuse("There is no card yet. n files work, and D describes a problem"),
        }
    }

    async fn fold(&mut self) -> Outcome {
        if let Some(key) = self.grid.selected().map(|tile| tile.key.clone())
            && !self.folded.remove(&key)
        {
            self.folded.insert(key);
        }
        self.arrange();
        Ok(self.read_on(false).await.map(|()| None)?)
    }

    async fn quit(&mut self, screen: &mut Screen) -> Outcome {
        let is_unfiled = !self.form.is_blank() && !self.is_filing();
        let question = "What you typed under n has not been filed. Leave anyway?";
        Ok((!is_unfiled || screen.confirm("Leave", question).await?).then_some(Departure::Quit))
    }

    pub(super) fn open_link(&mut self, link: Option<String>, if_none: &str) -> Outcome {
        let Some(link) = link else { return refuse(if_none) };
        ptln_process::open_in_browser(&link).map_err(|error| Halt::Failed(format!("{error}\n{link}")))?;
        self.say(format!("Opened {link}"));
        Ok(None)
    }

    pub(super) async fn choose_move(&mut self, screen: &mut Screen, card: Card) -> Outcome {
        if card.moves.is_empty() {
            return refuse(format!("It is {}, and has no moves", card.state));
        }
        let detail = |chosen| match (chosen, &card.commit) {
            (Move::Accept | Move::Land, Some(commit)) => ptln_git::short(commit),
            _ => "",
        };
        let choices: Vec<_> = card.moves.iter().map(|&it| Choice::new(it.label(), detail(it))).collect();
        match screen.choose(&card.title, &choices).await?.map(|at| card.moves[at]) {
            Some(chosen) => self.make(screen, card, chosen).await,
            None => Ok(None),
        }
    }

    /// Asks first if the move loses something, or if the card is not as the person last saw it.
    pub(super) async fn make(&mut self, screen: &mut Screen, card: Card, chosen: Move) -> Outcome {
        let (key, name) = (tiles::key(&card), quoted(&card.title));
        if self.jobs.doing(&key).is_some() {
            return Ok(None);
        }
        let is_surprise = self.card() == Some(&card) && self.seen != self.sighting();
        let surprise = is_surprise.then(|| {
            let facts = [vec![card.state.clone()], ptln_board::render::facts(&card)].concat().join(" · ");
            format!("The card under the cursor has changed. It is now {name}: {facts}.\n\n")
        });
        let is_asked = matches!(chosen, Move::Approve | Move::Plan);
        let question =
            card.question(chosen).or((is_surprise && !is_asked).then(|| format!("{}?", chosen.label())));
        if let Some(question) = question
            && !screen.confirm(chosen.label(), &(surprise.unwrap_or_default() + &question)).await?
        {
            return Ok(None);
        }
        if is_surprise {
            self.seen = self.sighting();
        }
        match (chosen, &card.id) {
            (Move::Plan, CardId::Draft(id)) => return Ok(Some(Departure::Plan(id.clone()))),
            (Move::Approve, _) => self.look_up_commands(card),
            _ => {
                let doing = match chosen {
                    Move::Start => format!("Trying the commands of {name} on the base"),
                    _ => format!("{}: {name}", chosen.label()),
                };
                self.undertake(
                    key,
                    doing,
                    async move |board, to| board.make(&card, chosen, to).await,
                    Self::say,
                );
                self.diff = None;
            }
        }
        Ok(None)
    }

    /// The question is not put under someone who has typed on, since their next key could answer it.
    fn look_up_commands(&mut self, card: Card) {
        let (key, keys_pressed) = (tiles::key(&card), self.keys_pressed);
        let doing = format!("Looking up the commands of {}", quoted(&card.title));
        let then = move |view: &mut Self, (card, commands): (Card, Vec<String>)| match view.keys_pressed {
            now if now == keys_pressed => view.approval = Some((card, commands)),
            _ => view.report(format!(
                "{} is not approved: its commands have to be read first",
                quoted(&card.title)
            )),
        };
        self.undertake(
            key,
            doing,
            async move |board, to| board.commands(&card, to).await.map(|it| (card, it)),
            then,
        );
    }

    pub(super) async fn approve(
        &mut self,
        screen: &mut Screen,
        card: Card,
        commands: Vec<String>,
    ) -> Outcome {
        let (name, listed) = (quoted(&card.title), ptln_plan::render::commands(&commands));
        let question =
            format!("{name} has commands that you did not write:\n\n{listed}\nLet this machine run them?");
        if commands.is_empty() || screen.confirm("Approve", &question).await? {
            let (key, doing) = (tiles::key(&card), format!("Trying the commands of {name} on the base"));
            self.undertake(
                key,
                doing,
                async move |board, to| board.approve(&card, &commands, to).await,
                Self::say,
            );
        }
        Ok(None)
    }

    /// A title under `e`, and otherwise a comment. What is refused is offered again.
    async fn write(&mut self, screen: &mut Screen, card: &Card, key: char) -> Outcome {
        let (title, mut about, mut text) = match key {
            'e' => ("Title", format!("Of card {}", card.id), card.title.clone()),
            _ => ("Comment", format!("To the builder of {}", quoted(&card.title)), String::new()),
        };
        let initial = text.clone();
        while let Some(typed) = screen.ask(title, &about, &text).await?.filter(|typed| *typed != initial) {
            let observer = Observer { watcher: &(), stop: &CancellationToken::new() };
            let said = match key {
                'e' => self.board.retitle(card, &typed, observer).await.map(|()| "Renamed".to_owned()),
                _ => self.board.comment(card, vec![Comment { text: typed.clone(), line: None }]).await,
            };
            match said {
                Ok(said) => {
                    self.say(said);
                    break;
                }
                Err(error) => (about, text) = (explain(&error), typed),
            }
        }
        Ok(None)
    }

    /// Resumes the builder's conversation in its worktree, which is made again if it has gone.
    async fn attach(&mut self, card: &Card) -> Outcome {
        self.workspace.require_person("open a session").await?;
        let CardId::Task { run, index } = &card.id else {
            return refuse("It has not started, so it has no session");
        };
        let line = self.board.planner().line();
        let run = line.run(run).await?;
        let mut task = line.task(&run, *index).await?;
        let Some(session) = task.session.clone() else {
            return refuse(format!(
                "No engine has a session of it. `ptln runs open {}` gives a shell there",
                card.id
            ));
        };
        if !task.has_ended() && line.view(run.clone()).live {
            return refuse("Its run may take it up again at any moment. Cancel the run first");
        } else if task.has_ended() {
            let observer = Observer { watcher: &(), stop: &CancellationToken::new() };
            task = line.request(&run, &[*index], TaskRequest::RestoreWorktree, observer).await?.remove(0);
        }
        let Some(dir) = task.worktree else { return refuse("It has no worktree") };
        let (id, name) = (Some(session.id), Some(card.title.clone()));
        let launch = Launch { id, name, has_history: true, ..Launch::new(session.engine, dir) };
        let mut opened = self.workspace.open(launch.into()).await?;
        opened.notices.push(format!("What you change here counts after `ptln runs regate {}`", card.id));
        Ok(Some(Departure::ToHost(Box::new(opened))))
    }
}
