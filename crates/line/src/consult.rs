//! Read-only turns outside any run.
//!
//! The agent sits where a reviewer does: guarded, confined, and in a clean checkout of the base that lasts one turn.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ptln_engines::{Event, Fault, Turn};
use ptln_git::Worktree;
use ptln_vocabulary::{AgentRecord, Engine, Posture, RunOptions, Session, Usage, text};
use tokio::sync::mpsc;

use crate::crew::{Crew, engine_of};
use crate::footing::Footing;
use crate::rig::GateRig;
use crate::shop::{self, Shop};
use crate::workspace::{Role, Station};
use crate::{Error, Line, Observer, Progress, Rehearsal, lock, logs, naming};

const PREFIX: &str = "reading-";
const LOCK: &str = "consultant.lock";
/// Someone is waiting for the reply, so an outage is reported and not sat out.
const MAX_WAIT: Duration = Duration::from_secs(60);

/// An agent that reads one repository and answers. One process at a time can have it for a subject.
pub struct Consultant {
    shop: Shop,
    footing: Footing,
    crew: Crew,
    station: Station,
    /// What counts against `max-tokens` and `max-cost`. Every turn adds to it, even one that fails.
    pub spent: Usage,
    _lock: File,
}

#[derive(Clone, Copy)]
pub struct Consultation<'a> {
    /// All that an agent needs which remembers nothing.
    pub prompt: &'a str,
    /// A conversation to go on with, and what to say in it instead. If it is lost, `prompt` starts another.
    pub sequel: Option<(&'a Session, &'a str)>,
}

#[derive(Clone, Debug)]
pub struct Reply {
    /// With secrets masked, but not yet safe to print.
    pub text: String,
    pub session: Option<Session>,
    pub usage: Usage,
    pub by: AgentRecord,
}

impl Line {
    /// `subject` names its logs and its checkout, so it must be fit for a file's name, as a short id is.
    pub async fn consultant(
        &self,
        dir: &Path,
        subject: &str,
        flags: RunOptions,
        observer: Observer<'_>,
    ) -> Result<Consultant, Error> {
        let label = format!("{PREFIX}{subject}");
        let Rehearsal { shop, footing, .. } = self.rehearsal_as(&label, dir, None, flags, observer).await?;
        let crew = Crew::of_one_reader(&shop.options, &self.settings()?)?;
        let station = station(&shop, label);
        let _lock = lock::try_take(&station.desk.join(LOCK))?.ok_or_else(|| {
            let message = format!("Another process is in a conversation about {subject}");
            Error::refused(message, "Go on there, or leave it and try again")
        })?;
        shop.open()?;
        let consultant = Consultant { shop, footing, crew, station, spent: Usage::default(), _lock };
        consultant.clear_up_after_crashes().await?;
        Ok(consultant)
    }

    /// Where a subject's logs are kept, and whatever else this machine knows of it.
    pub fn consultation_dir(&self, repo: &Path, subject: &str) -> PathBuf {
        shop::desk(&self.home, repo, &format!("{PREFIX}{subject}"))
    }

    /// Whether some process has a consultant on the subject.
    pub fn is_consulting(&self, repo: &Path, subject: &str) -> Result<bool, Error> {
        let desk = self.consultation_dir(repo, subject);
        Ok(desk.exists() && lock::try_take(&desk.join(LOCK))?.is_none())
    }

    /// Deletes the logs of a subject that nobody is being consulted on.
    pub fn forget_consultations(&self, repo: &Path, subject: &str) -> Result<(), Error> {
        let desk = self.consultation_dir(repo, subject);
        match desk.exists() {
            true => {
                Ok(lock::try_take(&desk.join(LOCK))?.map_or(Ok(()), |_held| ptln_git::remove_tree(&desk))?)
            }
            false => Ok(()),
        }
    }
}

fn station(shop: &Shop, label: String) -> Station {
    let desk = shop.desk(&label);
    Station { label, log_dir: desk.clone(), desk, env: Vec::new() }
}

impl Consultant {
    /// `None` for the user's own command.
    pub fn engine(&self) -> Option<Engine> {
        engine_of(&self.crew.builder)
    }

    pub fn options(&self) -> &RunOptions {
        &self.shop.options
    }

    pub fn rules(&self) -> &ptln_gate::Rules {
        &self.footing.rules
    }

    pub fn log_dir(&self) -> &Path {
        &self.station.log_dir
    }

    /// The paths of the files that the agent is given.
    pub async fn files(&self) -> Result<Vec<String>, Error> {
        let mut files = self.shop.repo.list(&self.footing.commit, &[]).await?;
        files.sort();
        files.dedup();
        let folders: HashSet<_> =
            files.iter().filter_map(|it| Some(it.split_once('/')?.0.to_owned())).collect();
        files.retain(|it| !folders.contains(it));
        Ok(files)
    }

    /// The masked text of one of those, for an agent that cannot open it. Nothing if it is not text.
    pub async fn read(&self, path: &str) -> Option<String> {
        let (_, bytes) = self.shop.repo.read_files(&self.footing.commit, &[path]).await.ok()?.pop()?;
        text::decode(&bytes).ok().map(|text| self.footing.mask.apply(&text))
    }

    /// Takes one turn, and reports [`Progress::Activity`] and [`Progress::Spent`] meanwhile.
    pub async fn ask(&mut self, asked: Consultation<'_>, observer: Observer<'_>) -> Result<Reply, Error> {
        self.overspent(self.spent).map_or(Ok(()), Err)?;
        let say = |step: &str| observer.notice(step);
        let mut rig = GateRig::new(&self.shop, &self.footing, self.station.clone(), &say);
        // Engines keep their conversations by folder, so it has to be the same one each time.
        rig.folder.clone_from(&self.station.label);
        let by = self.crew.record(&self.crew.builder, &self.shop.launcher).await;
        let mut reply = Reply { text: String::new(), session: None, usage: Usage::default(), by };
        let outcome = async {
            let (tree, _) = rig.check_out(&self.footing.commit).await?;
            if let Some((session, prompt)) = asked.sequel.filter(|it| Some(it.0.engine) == self.engine()) {
                match self.take_turn(tree, prompt, Some(session), &mut reply, observer).await? {
                    Err(Fault::SessionLost) => {}
                    outcome => return Ok(outcome),
                }
            }
            self.take_turn(tree, asked.prompt, None, &mut reply, observer).await
        };
        let outcome = outcome.await;
        let released =
            if observer.stop.is_cancelled() { self.drop_checkout().await } else { rig.release().await };
        self.spent += reply.usage;
        let text = outcome?.map_err(|fault| self.explain(fault, observer))?;
        let (options, is_priced) = (self.options(), reply.usage.cost_usd.is_some_and(|cost| cost > 0.0));
        if options.max_tokens().is_some() && reply.usage.tokens() == 0
            || options.max_cost().is_some() && !is_priced
        {
            observer.notice(&format!(
                "{} did not report what that turn spent, so the budget misses it",
                reply.by
            ));
        }
        released.map(|()| Reply { text: self.footing.mask.apply(&text), ..reply })
    }

    async fn take_turn(
        &self,
        tree: &Worktree<'_>,
        prompt: &str,
        resume: Option<&Session>,
        reply: &mut Reply,
        observer: Observer<'_>,
    ) -> Result<Result<String, Fault>, Error> {
        let (options, mask, scratch) =
            (self.options(), &self.footing.mask, self.station.engine_scratch(Role::Gate));
        let launcher = match self.engine() {
            Some(_) => self.shop.confined_to(tree, &scratch).await?,
            None => self.shop.launcher.clone(),
        };
        let cut_short = observer.stop.child_token();
        let launcher = launcher.cancelled_by(cut_short.clone());
        let (mut log, log_path) = logs::start(self.log_dir(), "turn", mask)?;
        let turn = Turn {
            agent: &self.crew.builder,
            posture: Posture::ReadOnly,
            prompt,
            dir: tree.path(),
            scratch: &scratch,
            raw_log: &log_path.with_extension(logs::RAW),
            mask,
            env: &[],
            servers: &[],
            resume,
            timeout: options.timeout(),
            stall_timeout: self.engine().map(|_| options.stall_timeout()).or(options.stall_timeout),
            max_wait: options.max_wait().min(MAX_WAIT),
            max_cost_usd: options.max_cost().map(|cap| cap - self.spent.cost_usd.unwrap_or_default()),
        };
        reply.session = resume.cloned();
        let (sender, mut events) = mpsc::channel(1);
        let follow = async {
            while let Some(event) = events.recv().await {
                if let Some(line) = logs::line_of(&event) {
                    log.write(line.as_bytes());
                    observer.watcher.see(Progress::Activity(0, text::tail(&mask.apply(&line), 400)));
                }
                match event {
                    Event::Session(session) => reply.session = Some(session),
                    Event::Model(model) => reply.by.model = Some(model),
                    Event::Usage(usage) => {
                        reply.usage += usage;
                        let mut total = self.spent;
                        total += reply.usage;
                        observer.watcher.see(Progress::Spent(total));
                        self.overspent(total).inspect(|_| cut_short.cancel());
                    }
                    _ => {}
                }
            }
        };
        Ok(tokio::join!(ptln_engines::run_turn(&launcher, turn, sender), follow).0)
    }

    fn overspent(&self, spent: Usage) -> Option<Error> {
        let options = self.options();
        let flag = if options.max_tokens().is_some_and(|cap| spent.tokens() >= cap) {
            "--max-tokens"
        } else {
            options.max_cost().zip(spent.cost_usd).filter(|(cap, cost)| cost >= cap).map(|_| "--max-cost")?
        };
        Some(budget_spent(spent, flag))
    }

    fn explain(&self, fault: Fault, observer: Observer<'_>) -> Error {
        let logs = format!("Its output is in {}", self.log_dir().display());
        let hint = match fault {
            _ if observer.stop.is_cancelled() => return ptln_process::Error::Cancelled.into(),
            Fault::Cancelled | Fault::CostLimit => {
                return self.overspent(self.spent).unwrap_or_else(|| budget_spent(self.spent, "--max-cost"));
            }
            Fault::RateLimited { resets_at: Some(time), .. } => {
                format!(
                    "Try again after {}, or name another --engine",
                    time.with_timezone(&chrono::Local).format("%H:%M")
                )
            }
            Fault::RateLimited { .. } | Fault::Unavailable(_) => {
                "Try again later, or name another --engine".into()
            }
            Fault::Entitlement(_) | Fault::Incompatible(_) => "`ptln doctor` checks the engines".into(),
            Fault::TimedOut => format!("Allow it longer with --timeout. {logs}"),
            Fault::Stalled | Fault::SessionLost | Fault::Failed(_) => logs,
        };
        let said = fault.to_string().replace("; `ptln runs logs` has its output", "");
        Error::Unanswered {
            message: format!("The agent gave no reply: {}", self.footing.mask.apply(&said)),
            hint,
        }
    }

    /// Nothing can be started under a launcher that has been cancelled.
    async fn drop_checkout(&self) -> Result<(), Error> {
        let repo = self.shop.repo.clone().launched_by(ptln_process::Launcher::direct());
        match repo.find_claimed(&naming::gate_claim(&self.station.label)).await? {
            Some(tree) => Ok(tree.delete().await?),
            None => Ok(()),
        }
    }

    /// Ends what killed consultants of this repository left running, and removes their checkouts.
    async fn clear_up_after_crashes(&self) -> Result<(), Error> {
        let claims = self.shop.repo.worktrees().filter_map(|tree| tree.claimant());
        let subjects = claims.filter_map(|it| Some(it.strip_prefix(&naming::gate_claim(PREFIX))?.to_owned()));
        for subject in subjects.filter(|it| !it.contains('/')).collect::<Vec<_>>() {
            let left = station(&self.shop, format!("{PREFIX}{subject}"));
            let held = lock::try_take(&left.desk.join(LOCK))?;
            if held.is_some() || left.label == self.station.label {
                let scope = left.desk.clone();
                let ended = tokio::task::spawn_blocking(move || ptln_process::end_strays(&scope));
                ended.await.map_err(std::io::Error::other)?;
                GateRig::clear_away(&self.shop, &self.footing, &left).await?;
            }
        }
        Ok(())
    }
}

fn budget_spent(spent: Usage, flag: &str) -> Error {
    let message = format!("The budget is spent ({})", spent.describe().unwrap_or_default());
    Error::refused(message, format!("Raise {flag} to go on"))
}
