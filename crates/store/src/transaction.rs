use std::path::PathBuf;

use ptln_vocabulary::{Event, Landing, Run, Task};
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::tables::{events, operations, runs, tasks};
use crate::{Error, board};

/// Rows in one `INSERT`, well within the limit on bound values.
pub(crate) const BATCH: usize = 500;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunFilter {
    pub id_prefix: Option<String>,
    pub repo: Option<PathBuf>,
    pub source: Option<String>,
    pub owned: Option<bool>,
    pub limit: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TaskFilter {
    pub run: Option<String>,
    pub requested: Option<bool>,
    pub has_worktree: Option<bool>,
    /// Whether it waits for the merge train.
    pub landing: Option<bool>,
}

/// Rolled back unless committed.
pub struct Transaction(pub(crate) DatabaseTransaction);

impl Transaction {
    pub async fn commit(self) -> Result<(), Error> {
        Ok(self.0.commit().await?)
    }

    pub async fn run(&self, id: &str) -> Result<Option<Run>, Error> {
        runs::Entity::find_by_id(id).one(&self.0).await?.map(|row| decode(&row.record)).transpose()
    }

    /// Newest first.
    pub async fn runs(&self, filter: RunFilter) -> Result<Vec<Run>, Error> {
        use runs::Column;
        let query = runs::Entity::find()
            .apply_if(filter.id_prefix, |query, start| query.filter(id_starts(Column::Id, start)))
            .apply_if(filter.repo, |query, repo| query.filter(Column::Repo.eq(repo.to_string_lossy())))
            .apply_if(filter.source, |query, source| query.filter(Column::Source.eq(source)))
            .apply_if(filter.owned, |query, owned| query.filter(Column::Owned.eq(owned)))
            .order_by_desc(Column::Created)
            .limit(filter.limit);
        query.all(&self.0).await?.iter().map(|row| decode(&row.record)).collect()
    }

    pub async fn put_run(&self, run: &Run) -> Result<(), Error> {
        use runs::Column;
        let row = runs::Model {
            id: run.id.clone(),
            repo: run.spec.repo.to_string_lossy().into_owned(),
            source: run.spec.source.clone(),
            owned: run.owned,
            created: run.created.timestamp_micros(),
            record: serde_json::to_string(run)?,
        };
        let replace =
            OnConflict::column(Column::Id).update_columns([Column::Owned, Column::Record]).to_owned();
        runs::Entity::insert(row.into_active_model())
            .on_conflict(replace)
            .exec_without_returning(&self.0)
            .await?;
        Ok(())
    }

    pub async fn task(&self, run: &str, index: u32) -> Result<Option<Task>, Error> {
        let row = tasks::Entity::find_by_id((run.to_owned(), index.into())).one(&self.0).await?;
        row.map(|row| decode(&row.record)).transpose()
    }

    /// Each task with its run's id, in worklist order.
    pub async fn tasks(&self, filter: TaskFilter) -> Result<Vec<(String, Task)>, Error> {
        use tasks::Column;
        let query = tasks::Entity::find()
            .apply_if(filter.run, |query, run| query.filter(Column::RunId.eq(run)))
            .apply_if(filter.requested, |query, requested| query.filter(Column::Requested.eq(requested)))
            .apply_if(filter.has_worktree, |query, has| query.filter(Column::HasWorktree.eq(has)))
            .apply_if(filter.landing, |query, landing| query.filter(Column::Landing.eq(landing)))
            .order_by_asc(Column::RunId)
            .order_by_asc(Column::Position);
        query.all(&self.0).await?.into_iter().map(|row| Ok((row.run_id, decode(&row.record)?))).collect()
    }

    pub async fn put_tasks(&self, run: &Run, tasks: &[Task]) -> Result<(), Error> {
        use tasks::Column;
        let updated = chrono::Utc::now().timestamp_micros();
        let row = |task: &Task| {
            let row = tasks::Model {
                run_id: run.id.clone(),
                position: task.index.into(),
                requested: task.request.is_some(),
                has_worktree: task.worktree.is_some(),
                landing: task.landing.as_ref().is_some_and(Landing::is_under_way),
                repo: run.spec.repo.to_string_lossy().into_owned(),
                board_column: task.column().map(|column| column.to_string()),
                place: board::place(task.column(), run.created.timestamp_micros(), updated),
                updated,
                record: serde_json::to_string(task)?,
            };
            Ok(row.into_active_model())
        };
        for batch in tasks.chunks(BATCH) {
            let rows = batch.iter().map(row).collect::<Result<Vec<_>, Error>>()?;
            let replace = OnConflict::columns([Column::RunId, Column::Position])
                .update_columns([Column::Requested, Column::HasWorktree, Column::Landing, Column::Record])
                .update_columns([Column::BoardColumn, Column::Place, Column::Updated])
                .to_owned();
            tasks::Entity::insert_many(rows).on_conflict(replace).exec_without_returning(&self.0).await?;
        }
        Ok(())
    }

    pub async fn delete_task(&self, run: &str, index: u32) -> Result<(), Error> {
        tasks::Entity::delete_by_id((run.to_owned(), index.into())).exec(&self.0).await?;
        Ok(())
    }

    pub async fn append_event(&self, event: &Event) -> Result<(), Error> {
        let row = events::ActiveModel {
            cursor: NotSet,
            run_id: Set(event.subject.clone()),
            position: Set(event.task.map(i64::from)),
            record: Set(serde_json::to_string(event)?),
        };
        events::Entity::insert(row).exec_without_returning(&self.0).await?;
        Ok(())
    }

    /// A run's events after a cursor, each with its own, oldest first.
    pub async fn events(&self, run: &str, task: Option<u32>, after: i64) -> Result<Vec<(i64, Event)>, Error> {
        use events::Column;
        let query = events::Entity::find()
            .filter(Column::RunId.eq(run))
            .filter(Column::Cursor.gt(after))
            .apply_if(task, |query, index| query.filter(Column::Position.eq(i64::from(index))))
            .order_by_asc(Column::Cursor);
        query.all(&self.0).await?.iter().map(|row| Ok((row.cursor, decode(&row.record)?))).collect()
    }

    /// The cursor of the newest event of any run.
    pub async fn last_cursor(&self) -> Result<i64, Error> {
        let newest = events::Entity::find().order_by_desc(events::Column::Cursor).one(&self.0).await?;
        Ok(newest.map_or(0, |row| row.cursor))
    }

    /// What the operation with this id replied, if it has been applied.
    pub async fn reply<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>, Error> {
        operations::Entity::find_by_id(id).one(&self.0).await?.map(|row| decode(&row.reply)).transpose()
    }

    pub async fn put_reply(&self, id: &str, reply: &impl Serialize) -> Result<(), Error> {
        let row = operations::Model { id: id.to_owned(), reply: serde_json::to_string(reply)? };
        operations::Entity::insert(row.into_active_model()).exec_without_returning(&self.0).await?;
        Ok(())
    }
}

/// As a range, which an index can answer.
pub(crate) fn id_starts(column: impl ColumnTrait, start: String) -> Expr {
    column.between(start.clone(), start + "z")
}

pub(crate) fn decode<T: DeserializeOwned>(record: &str) -> Result<T, Error> {
    Ok(serde_json::from_str(record)?)
}
