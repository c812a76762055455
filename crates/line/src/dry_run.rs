use std::hash::{DefaultHasher, Hash, Hasher};

use ptln_git::Head;
use ptln_process::Launcher;
use ptln_vocabulary::{GateCode, LaneKind, text};

use crate::doctor::{Examination, Ready};
use crate::lock::RunLock;
use crate::naming::Yard;
use crate::workspace::{Role, Workspace};
use crate::{Diagnosis, Error, Line, Observer, Order, worklist};

const TASKS_LISTED: usize = 30;

impl Line {
    /// Tries all that `order` needs short of a model: logins, set-up and the checks on the base.
    pub async fn dry_run(&self, order: Order, observer: Observer<'_>) -> Result<Vec<Diagnosis>, Error> {
        self.hub.actor().require_person()?;
        worklist::validate(&order.tasks)?;
        let mut exam = Examination::default();
        let listed = order
            .tasks
            .iter()
            .zip(1..=TASKS_LISTED)
            .map(|(task, n)| format!("\n{n}. {}", text::headline(task, 80)));
        exam.pass("worklist", text::count(order.tasks.len(), "task") + &listed.collect::<String>());
        let ready = exam.all(&self.home, &order.dir, order.base.as_deref(), order.options.clone()).await;
        exam.slow_checks().await;
        if let Some(ready) = ready {
            if let Err(error) = order.check_branches(&ready).await {
                exam.fail("branch", error);
            }
            if let Err(error) = self.rehearse(ready, &mut exam, observer).await {
                exam.fail("worktree", error);
            }
        }
        Ok(exam.diagnoses)
    }

    async fn rehearse(
        &self,
        ready: Ready,
        exam: &mut Examination,
        observer: Observer<'_>,
    ) -> Result<(), Error> {
        // One name for each repository, so that the next dry run clears up after one that was killed.
        let mut hasher = DefaultHasher::new();
        ready.repo.identity().hash(&mut hasher);
        let name = format!("dry-run-{:08x}", hasher.finish() as u32);
        let log_dir = self.home.run_dir(&name);
        let Some(_lock) = RunLock::take(&log_dir).await? else {
            return Err(Error::refused(
                "Another dry run is under way in this repository",
                "Wait for it to end",
            ));
        };
        crate::logs::list(&log_dir, crate::logs::READABLE).iter().try_for_each(fs_err::remove_file)?;

        let launcher = Launcher::guarded(&log_dir).cancelled_by(observer.stop.clone());
        let repo = ready.repo.launched_by(launcher.clone());
        let path = Yard::new(&self.home, repo.identity(), &ready.options)?.path(&name);
        if let Some(left_over) = repo.find_worktree(&path, &name).await? {
            left_over.delete().await?;
        }
        let tree = repo.add_worktree(&path, &name, Head::Detached(&ready.footing.commit)).await?;
        let workspace = Workspace {
            tree: &tree,
            footing: &ready.footing,
            home: &self.home,
            launcher: &launcher,
            checkout: repo.checkout(),
            log_dir: log_dir.clone(),
            role: Role::Gate,
            env: Vec::new(),
            timeout: ready.options.timeout(),
        };
        let starting = |name: &str| observer.notice(&format!("Running {name} on the base"));
        let lanes = workspace.run_checks(&ready.footing.commit, starting).await;
        tree.delete().await?;
        let lanes = lanes?;

        if ready.footing.rules.setup.is_some() && lanes.iter().all(|lane| lane.kind != LaneKind::Setup) {
            exam.pass("setup", "succeeds on the base".to_owned());
        }
        for lane in lanes {
            let name = if lane.kind == LaneKind::Check { format!("check {}", lane.name) } else { lane.name };
            if lane.code == GateCode::Ok {
                exam.pass(&name, "passes on the base".to_owned());
            } else {
                let fix = format!(
                    "Mend it, unless that is what the tasks are for. The logs are in {}",
                    log_dir.display()
                );
                exam.fail(&name, Error::refused(format!("On the base, it {}", lane.detail), fix));
            }
        }
        Ok(())
    }
}
