//! Starting filed work: a task, or a container's tasks in their order, as one run.

use ptln_line::{Observer, Order, Rehearsal};
use ptln_vocabulary::{Author, Item, MergePolicy, Run, RunKind, RunOptions, short_id, text};

use crate::items::containers_of;
use crate::{Assessment, Error, Planner, render};

/// Tasks that need not wait for each other are built this many at a time, unless the options say otherwise.
const USUAL_WORKERS: usize = 4;

/// How to start.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub base: Option<String>,
    /// Only what was asked for, to go over the settings.
    pub options: RunOptions,
}

#[derive(Clone, Debug)]
pub struct Promoted {
    pub run: Run,
    /// In the run's order.
    pub tasks: Vec<Item>,
    pub warnings: Vec<String>,
}

impl Planner {
    /// Files a run of what waits under `item`, if the gate lets it through, and starts a worker that outlives us.
    pub async fn promote(
        &self,
        item: &Item,
        start: Start,
        observer: Observer<'_>,
    ) -> Result<Promoted, Error> {
        let promoted = self.queue(item, start, observer).await?;
        self.line.detach(&promoted.run.id, None).await?;
        Ok(Promoted { run: self.line.run(&promoted.run.id).await?, ..promoted })
    }

    /// As [`Planner::promote`], for a caller that will own the run itself.
    pub async fn queue(&self, item: &Item, start: Start, observer: Observer<'_>) -> Result<Promoted, Error> {
        self.require_latitude(&start)?;
        let base =
            self.line.rehearsal(&self.dir, start.base.as_deref(), start.options.clone(), observer).await?;
        if let Some(file) = self.doubtful_rules(&base) {
            let message =
                format!("{file} is not committed, so only a person may start work that it would govern");
            return Err(Error::refused(message, "Nothing has started. Commit it to the base branch"));
        }
        let mut tree = self.tree_of(item).await?;
        // They have been approved by way of another item, and its score should no longer say otherwise.
        if item.with_parts(&tree).iter().flat_map(|part| &part.unproven).any(|it| self.is_approved(it)) {
            self.prove(item, observer).await?;
            tree = self.tree_of(item).await?;
        }
        let item = tree.iter().find(|it| it.id == item.id).unwrap_or(item);
        if !item.with_parts(&tree).iter().any(|part| part.is_planned()) {
            let state = if item.with_parts(&tree).iter().any(|it| it.build.is_some()) {
                "has been promoted already"
            } else {
                "has no tasks"
            };
            return Err(Error::refused(
                format!("{} {state}", item.name()),
                "`ptln board` shows all the work",
            ));
        }
        let mut lineup = self.line_up(item, &tree, &base).await?;
        let found = self
            .gate(
                lineup.for_the_gate(),
                lineup.repeated_proof().into_iter().collect(),
                Some((&base, observer)),
            )
            .await?;
        require_pass(item, &found)?;
        let mut warnings = [std::mem::take(&mut lineup.warnings), found.warnings].concat();

        let joined = lineup.earlier.run.clone();
        let in_force = joined.as_ref().map(|run| start.options.clone().over(run.options.clone()));
        let is_reviewed = in_force.as_ref().unwrap_or(base.options()).review != Some(false);
        let examples =
            self.hold_to_marks(&mut lineup.tasks, &mut lineup.containers, &tree, is_reviewed).await?;
        let mut criteria = lineup.deal_criteria(&tree);
        if !is_reviewed && criteria.iter().any(|it| it.command.is_none()) {
            criteria.retain(|criterion| criterion.command.is_some());
            warnings.push(
                "With no reviewer, the criteria that have no command are yours to judge on accepting"
                    .to_owned(),
            );
        }
        let brief = |task: &Item| {
            render::brief(task, &containers_of(task, &lineup.containers), is_reviewed)
                + examples.get(&task.id).map_or("", String::as_str)
        };
        let mut order = Order {
            kind: RunKind::Plan,
            dir: self.dir.clone(),
            source: item.id.clone(),
            title: text::headline(&item.title, 80),
            tasks: lineup.tasks.iter().map(brief).collect(),
            promotions: lineup.promotions(),
            base: start.base,
            chain: None,
            name: None,
            no_commit: false,
            globals: None,
            thread: item.thread.clone(),
            criteria,
            check_policies: Vec::new(),
            options: start.options,
        };
        let run = match joined {
            Some(run) => self.line.extend(&run, order, observer).await.map(|()| run.id)?,
            None => {
                fill_in(&mut order.options, &base, lineup.tasks.len());
                self.line.file(order, false, observer).await?.run
            }
        };
        Ok(Promoted { run: self.line.run(&run).await?, tasks: lineup.tasks, warnings })
    }

    /// An agent starts work as the settings have it, and may only choose whether it goes to a pull request.
    fn require_latitude(&self, Start { options, .. }: &Start) -> Result<(), Error> {
        let set = self.line.settings()?.run_options(&self.repo).merge_policy;
        let merge_policy = options.merge_policy.filter(|&it| it != MergePolicy::Auto || set == Some(it));
        if self.author == Author::Person || *options == (RunOptions { merge_policy, ..RunOptions::default() })
        {
            return Ok(());
        }
        let message = "Only a person may have work merge by itself, or set a run's options";
        Err(Error::refused(message, "Nothing has started. Promote it with no options"))
    }
}

fn require_pass(item: &Item, found: &Assessment) -> Result<(), Error> {
    let (name, id) = (item.name(), short_id(&item.id));
    if !found.passes() {
        let hint =
            format!("Nothing has started. `ptln plan show {id}` reads it, and `ptln plan edit` changes it");
        return Err(Error::refused(found.refusal(&format!("{name} cannot start")), hint));
    }
    if !found.unproven.is_empty() {
        let commands = render::commands(&found.unproven);
        let message = format!("Nobody has approved what {name} runs:\n{commands}Nothing has started");
        return Err(Error::refused(message, format!("The machine's owner can run `ptln plan approve {id}`")));
    }
    Ok(())
}

/// Where there is a forge, work goes to a draft pull request, which accepting readies.
fn fill_in(asked: &mut RunOptions, base: &Rehearsal, width: usize) {
    let options = base.options();
    if options.merge_policy.is_none() && !options.lands() && base.has_forge() {
        asked.merge_policy = Some(MergePolicy::Pr);
    }
    if asked.merge_policy.or(options.merge_policy) == Some(MergePolicy::Pr) && options.draft.is_none() {
        asked.draft = Some(true);
    }
    asked.workers = options.workers.or(Some(width.min(USUAL_WORKERS)));
}
