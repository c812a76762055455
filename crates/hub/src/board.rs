//! Reading a repository's board, all as of one instant.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use ptln_store::{Among, DraftFilter, ItemFilter, Page, TaskRow};
use ptln_vocabulary::{Column, Draft, Item, RunHead};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Operation, Rule};

/// The ids of a repository's runs that an owner has begun and not ended. Only their locks tell which are live.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListOwnedRuns {
    pub repo: PathBuf,
}

impl Operation for ListOwnedRuns {
    const NAME: &str = "run.owned";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<String>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(cx.transaction.owned_runs(&self.repo).await?)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadBoard {
    pub repo: PathBuf,
    /// The runs that a process owns now.
    pub live: Vec<String>,
    /// The most cards to read of each column.
    pub limits: [u64; 5],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BoardRecords {
    /// For each column in turn.
    pub tasks: Vec<Page<TaskRow>>,
    /// They follow the backlog's tasks, and the drafts follow them.
    pub planned: Page<Item>,
    pub drafts: Page<Draft>,
    pub related: Related,
    /// As [`ListOwnedRuns`] would give them.
    pub owned: Vec<String>,
    pub cursor: i64,
}

/// What some tasks and items refer to, each by its id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Related {
    pub runs: HashMap<String, RunHead>,
    /// What the tasks were promoted from, and what the items are part of.
    pub items: HashMap<String, Item>,
}

impl Operation for ReadBoard {
    const NAME: &str = "board.read";
    const RULE: Rule = Rule::Anyone;
    type Reply = BoardRecords;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let (store, repo, mut related) = (&cx.transaction, &self.repo, Related::default());
        related.add_runs(cx, self.live.iter()).await?;
        let moving = related.runs.values().filter(|run| run.pause.is_none());
        let moving: Vec<_> = moving.map(|run| run.id.clone()).collect();

        let mut tasks = Vec::new();
        for (&column, limit) in Column::ALL.iter().zip(self.limits) {
            let limit = limit.min(i64::MAX.unsigned_abs());
            tasks.push(match column {
                Column::Building => store.tasks_in(repo, column, Among::Only(&moving), limit).await?,
                Column::Blocked => {
                    let mut cut_short =
                        store.tasks_in(repo, Column::Building, Among::AllBut(&moving), limit).await?;
                    let ended = store
                        .tasks_in(repo, column, Among::All, limit - cut_short.first.len() as u64)
                        .await?;
                    cut_short.total += ended.total;
                    cut_short.first.extend(ended.first);
                    cut_short
                }
                _ => store.tasks_in(repo, column, Among::All, limit).await?,
            });
        }
        let room = self.limits[0].min(i64::MAX.unsigned_abs()) - tasks[0].first.len() as u64;
        let (ours, planned) = (Some(repo.clone()), Some(true));
        let filter = ItemFilter { repo: ours.clone(), planned, limit: Some(room), ..ItemFilter::default() };
        let planned = Page { total: store.count_planned(repo).await?, first: store.items(filter).await? };
        let limit = Some(room - planned.first.len() as u64);
        let filter = DraftFilter { repo: ours, limit, ..DraftFilter::default() };
        let drafts = Page { total: store.count_drafts(repo).await?, first: store.drafts(filter).await? };

        related.add(cx, tasks.iter().flat_map(|page| &page.first).collect(), &planned.first).await?;
        let (owned, cursor) = (store.owned_runs(repo).await?, store.last_cursor().await?);
        Ok(BoardRecords { tasks, planned, drafts, related, owned, cursor })
    }
}

/// One task, as [`ReadBoard`] would give it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadCard {
    pub run: String,
    pub index: u32,
}

impl Operation for ReadCard {
    const NAME: &str = "board.card";
    const RULE: Rule = Rule::Anyone;
    type Reply = (TaskRow, Related);

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let row =
            cx.transaction.task_row(&self.run, self.index).await?.ok_or(Error::NoSuchTask(self.index))?;
        let mut related = Related::default();
        related.add(cx, vec![&row], &[]).await?;
        Ok((row, related))
    }
}

impl Related {
    async fn add(&mut self, cx: &Context, rows: Vec<&TaskRow>, items: &[Item]) -> Result<(), Error> {
        self.add_runs(cx, rows.iter().map(|row| &row.run)).await?;
        let promoted = rows.iter().flat_map(|row| &row.task.promotion).map(|it| &it.item);
        let ids: BTreeSet<_> = promoted.chain(items.iter().flat_map(|item| &item.parent)).cloned().collect();
        let items = cx.transaction.items_by_id(&Vec::from_iter(ids)).await?;
        self.items.extend(items.into_iter().map(|item| (item.id.clone(), item)));
        Ok(())
    }

    async fn add_runs(&mut self, cx: &Context, ids: impl Iterator<Item = &String>) -> Result<(), Error> {
        let ids: BTreeSet<_> = ids.filter(|id| !self.runs.contains_key(*id)).cloned().collect();
        let runs = cx.transaction.run_heads(&Vec::from_iter(ids)).await?;
        self.runs.extend(runs.into_iter().map(|run| (run.id.clone(), run)));
        Ok(())
    }
}
