//! Reading a board through indexes, so that it costs what is shown and not what is stored.

use std::path::Path;

use chrono::{DateTime, Utc};
use ptln_vocabulary::{Column, RunHead, Task};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select};
use serde::{Deserialize, Serialize};

use crate::tables::{drafts, items, runs, tasks};
use crate::transaction::{BATCH, decode};
use crate::{Error, Transaction};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskRow {
    pub run: String,
    pub task: Task,
    pub updated: DateTime<Utc>,
}

/// Which runs' tasks count.
#[derive(Clone, Copy, Debug)]
pub enum Among<'a> {
    All,
    Only(&'a [String]),
    AllBut(&'a [String]),
}

/// The first few of something, and how many there are in all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Page<T> {
    pub total: u64,
    pub first: Vec<T>,
}

impl Transaction {
    /// The tasks whose [`Task::column`] is `column`, in the board's order.
    pub async fn tasks_in(
        &self,
        repo: &Path,
        column: Column,
        among: Among<'_>,
        limit: u64,
    ) -> Result<Page<TaskRow>, Error> {
        use tasks::Column::{BoardColumn, Place, Position, Repo, RunId};
        let of_runs = match among {
            Among::All | Among::AllBut([]) => None,
            Among::Only([]) => return Ok(Page { total: 0, first: Vec::new() }),
            Among::Only(runs) => Some(RunId.is_in(runs)),
            Among::AllBut(runs) => Some(RunId.is_not_in(runs)),
        };
        let query = tasks::Entity::find()
            .filter(Repo.eq(repo.to_string_lossy()))
            .filter(BoardColumn.eq(column.word()))
            .apply_if(of_runs, QueryFilter::filter);
        let first = query.clone().order_by_asc(Place).order_by_asc(RunId).order_by_asc(Position).limit(limit);
        let first: Vec<_> = first.all(&self.0).await?.into_iter().map(task_row).collect::<Result<_, _>>()?;
        let total = if (first.len() as u64) < limit { first.len() as u64 } else { self.count(query).await? };
        Ok(Page { total, first })
    }

    pub async fn task_row(&self, run: &str, index: u32) -> Result<Option<TaskRow>, Error> {
        tasks::Entity::find_by_id((run.to_owned(), index.into()))
            .one(&self.0)
            .await?
            .map(task_row)
            .transpose()
    }

    pub async fn count_planned(&self, repo: &Path) -> Result<u64, Error> {
        let of_repo = items::Entity::find().filter(items::Column::Repo.eq(repo.to_string_lossy()));
        self.count(of_repo.filter(items::Column::Planned.eq(true))).await
    }

    pub async fn count_drafts(&self, repo: &Path) -> Result<u64, Error> {
        self.count(drafts::Entity::find().filter(drafts::Column::Repo.eq(repo.to_string_lossy()))).await
    }

    /// The ids of the repository's runs that an owner has begun and not ended, in order.
    pub async fn owned_runs(&self, repo: &Path) -> Result<Vec<String>, Error> {
        use runs::Column::{Id, Owned, Repo};
        let query = runs::Entity::find().filter(Owned.eq(true)).filter(Repo.eq(repo.to_string_lossy()));
        Ok(query.order_by_asc(Id).select_only().column(Id).into_tuple().all(&self.0).await?)
    }

    pub async fn run_heads(&self, ids: &[String]) -> Result<Vec<RunHead>, Error> {
        self.records::<runs::Entity, _>(runs::Column::Id, runs::Column::Record, ids).await
    }

    /// Those of `ids` that exist, in no order.
    pub async fn items_by_id(&self, ids: &[String]) -> Result<Vec<ptln_vocabulary::Item>, Error> {
        self.records::<items::Entity, _>(items::Column::Id, items::Column::Record, ids).await
    }

    async fn records<E: EntityTrait, T: serde::de::DeserializeOwned>(
        &self,
        id: E::Column,
        record: E::Column,
        ids: &[String],
    ) -> Result<Vec<T>, Error> {
        let mut all = Vec::new();
        for batch in ids.chunks(BATCH) {
            let query = E::find().filter(id.is_in(batch)).select_only().column(record);
            for record in query.into_tuple::<String>().all(&self.0).await? {
                all.push(decode(&record)?);
            }
        }
        Ok(all)
    }

    async fn count<E: EntityTrait>(&self, query: Select<E>) -> Result<u64, Error> {
        let query = query.select_only().expr(sea_orm::sea_query::Expr::cust("COUNT(*)"));
        Ok(query.into_tuple::<i64>().one(&self.0).await?.unwrap_or(0).unsigned_abs())
    }
}

fn task_row(row: tasks::Model) -> Result<TaskRow, Error> {
    let updated = DateTime::from_timestamp_micros(row.updated).unwrap_or_default();
    Ok(TaskRow { task: decode(&row.record)?, run: row.run_id, updated })
}

/// What orders a column, lowest first. Work to come keeps its run's order, and otherwise the latest is on top.
pub(crate) fn place(column: Option<Column>, run_created: i64, updated: i64) -> i64 {
    match column {
        Some(Column::Backlog | Column::Building) => run_created,
        _ => -updated,
    }
}
