//! Requests that are carried out in the background, by a worker that outlives whoever made them.
//!
//! The request is in the hub before its worker starts, so a worker that dies loses nothing.

use std::collections::BTreeSet;
use std::time::Duration;

use ptln_hub::{LastCursor, Operation, RequestRun};
use ptln_vocabulary::{Run, RunRequest, RunStatus, Sequel, Task};
use tokio::sync::oneshot;

use crate::owner::Scope;
use crate::{Error, Line, Observer, worklist};

/// A lock's release cannot be watched for, and another owner may keep it for hours.
const OWNER_POLL: Duration = Duration::from_millis(100);

/// What a worker may spend on. It sees to requests that cost nothing in any case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Errand {
    Housekeeping,
    Task(u32),
    Tasks(Vec<u32>),
    /// The task, and then those that wait for it.
    Onward(u32),
    WholeRun,
}

/// A process that was started in the background. Dropping this leaves it running.
pub struct Worker(oneshot::Receiver<bool>);

impl Worker {
    pub async fn exit(self) {
        self.0.await.ok();
    }
}

impl Line {
    /// Starts a worker for `errand`. Unless it has to wait for another owner, it has the run when this returns.
    pub async fn send(&self, run: &Run, errand: Errand) -> Result<Worker, Error> {
        let (tasks, onward) = match errand {
            Errand::Housekeeping => (Vec::new(), false),
            Errand::Task(index) => (vec![index], false),
            Errand::Tasks(indices) => (indices, false),
            Errand::Onward(index) => (vec![index], true),
            Errand::WholeRun => (Vec::new(), true),
        };
        let tasks: Vec<_> = tasks.iter().map(|index| format!("--task={index}")).collect();
        let flags = tasks.iter().map(String::as_str).chain(onward.then_some("--onward"));
        self.start_worker(&run.id, &["runs", "serve", &run.id].into_iter().chain(flags).collect::<Vec<_>>())
            .await
    }

    /// Runs ourselves with `args`, and waits until the run has an owner.
    pub(crate) async fn start_worker(&self, run_id: &str, args: &[&str]) -> Result<Worker, Error> {
        self.hub.actor().require_person()?;
        let run_dir = self.home.run_dir(run_id);
        fs_err::create_dir_all(&run_dir)?;
        let (log, before) = (run_dir.join("owner.txt"), self.view(self.run(run_id).await?));
        let (mut child, (ended, mut exit)) = (ptln_process::detach_self(args, &log)?, oneshot::channel());
        // A board lives long, and would collect dead children.
        std::thread::spawn(move || ended.send(child.wait().is_ok_and(|status| status.success())));
        loop {
            let succeeded = exit.try_recv().ok();
            if before.live || succeeded == Some(true) || self.run(run_id).await?.updated != before.run.updated
            {
                return Ok(Worker(exit));
            }
            if succeeded.is_some() {
                let hint = format!("See {}", log.display());
                return Err(Error::refused("The run could not be started in the background", hint));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// What a worker does: it becomes the run's owner, unless another leaves it nothing to do.
    pub async fn serve(&self, run: &Run, errand: Errand, observer: Observer<'_>) -> Result<(), Error> {
        let (mut cursor, tasks) = (self.hub.call(LastCursor).await?, self.tasks(run).await?);
        let wanted = match errand {
            Errand::Housekeeping => BTreeSet::new(),
            Errand::Task(index) => BTreeSet::from([index]),
            Errand::Tasks(ref indices) => indices.iter().copied().collect(),
            Errand::Onward(index) => {
                worklist::dependents(run, &tasks, index).into_iter().chain([index]).collect()
            }
            Errand::WholeRun => tasks.iter().map(|task| task.index).collect(),
        };
        let is_due =
            |task: &Task| task.request.is_some() || (wanted.contains(&task.index) && !task.has_ended());
        let mut due: Vec<_> = tasks.iter().filter(|task| is_due(task)).map(|task| task.index).collect();
        // The train may take these too, and send one back to its builder.
        let landing = tasks.iter().filter(|task| task.sequel() == Some(Sequel::Land) && !task.has_landed());
        let mut scope = match errand {
            Errand::WholeRun => Scope::Worklist { max: None },
            _ => Scope::Tasks(landing.map(|task| task.index).chain(wanted.iter().copied()).collect()),
        };
        drop(tasks);

        while !self.own(&run.id, scope.clone(), None, observer).await? {
            if observer.stop.run_until_cancelled(tokio::time::sleep(OWNER_POLL)).await.is_none() {
                break;
            }
            while let Some(&index) = due.last()
                && !is_due(&self.task(run, index).await?)
            {
                due.pop();
            }
            let (events, now) = (self.events(run, None, cursor).await?, self.run(&run.id).await?);
            cursor = events.last().map_or(cursor, |(at, _)| *at);
            let is_stopping = now.request == Some(RunRequest::Stop);
            // A stop that was asked for after this errand goes for it too.
            if (is_stopping || now.status == RunStatus::Killed)
                && events.iter().any(|(_, event)| event.operation == RequestRun::NAME)
            {
                scope = Scope::Tasks(Vec::new());
            }
            if due.is_empty() && !is_stopping {
                break;
            }
        }
        Ok(())
    }
}
