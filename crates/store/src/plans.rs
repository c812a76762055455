//! Work items and drafts.

use std::path::PathBuf;

use ptln_vocabulary::{Draft, Item, Source};
use sea_orm::sea_query::{LikeExpr, OnConflict};
use sea_orm::{
    ColumnTrait, EntityTrait, IntoActiveModel, Iterable, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};
use serde::{Deserialize, Serialize};

use crate::tables::{drafts, items};
use crate::transaction::{BATCH, decode, id_starts};
use crate::{Error, Transaction};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ItemFilter {
    pub id_prefix: Option<String>,
    pub ids: Option<Vec<String>>,
    pub repo: Option<PathBuf>,
    pub root: Option<String>,
    pub planned: Option<bool>,
    pub source: Option<Source>,
    /// Each must be somewhere in its title, document, targets or criteria, in any case.
    pub words: Vec<String>,
    pub limit: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DraftFilter {
    pub id_prefix: Option<String>,
    pub repo: Option<PathBuf>,
    pub source: Option<Source>,
    pub limit: Option<u64>,
}

impl Transaction {
    pub async fn item(&self, id: &str) -> Result<Option<Item>, Error> {
        items::Entity::find_by_id(id).one(&self.0).await?.map(|row| decode(&row.record)).transpose()
    }

    /// In the backlog's order.
    pub async fn items(&self, filter: ItemFilter) -> Result<Vec<Item>, Error> {
        use items::Column;
        let query = items::Entity::find()
            .apply_if(filter.id_prefix, |query, start| query.filter(id_starts(Column::Id, start)))
            .apply_if(filter.ids, |query, ids| query.filter(Column::Id.is_in(ids)))
            .apply_if(filter.repo, |query, repo| query.filter(Column::Repo.eq(repo.to_string_lossy())))
            .apply_if(filter.root, |query, root| query.filter(Column::Root.eq(root)))
            .apply_if(filter.planned, |query, planned| query.filter(Column::Planned.eq(planned)))
            .apply_if(filter.source, |query, source| query.filter(Column::Source.eq(key_of(&source))));
        let query =
            filter.words.iter().fold(query, |query, word| query.filter(Column::Words.like(within(word))));
        let query = query.order_by_asc(Column::Rank).limit(filter.limit).select_only().column(Column::Record);
        query.into_tuple::<String>().all(&self.0).await?.iter().map(|record| decode(record)).collect()
    }

    /// The id of each of a repository's items, with its title and then its targets, one a line.
    pub async fn gists(&self, repo: &std::path::Path) -> Result<Vec<(String, String)>, Error> {
        use items::Column;
        let query = items::Entity::find().filter(Column::Repo.eq(repo.to_string_lossy()));
        Ok(query.select_only().columns([Column::Id, Column::Gist]).into_tuple().all(&self.0).await?)
    }

    pub async fn last_rank(&self) -> Result<i64, Error> {
        let last = items::Entity::find().order_by_desc(items::Column::Rank).one(&self.0).await?;
        Ok(last.map_or(0, |row| row.rank))
    }

    pub async fn put_items(&self, all: &[Item]) -> Result<(), Error> {
        let row = |item: &Item| {
            let gist = [std::slice::from_ref(&item.title), &item.targets].concat().join("\n");
            let criteria: Vec<_> = item.criteria.iter().map(|criterion| criterion.text.as_str()).collect();
            let row = items::Model {
                id: item.id.clone(),
                repo: item.repo.to_string_lossy().into_owned(),
                source: item.source().map(key_of),
                root: item.root.clone(),
                rank: item.rank,
                planned: item.is_planned(),
                words: format!("{gist}\n{}\n{}", item.document, criteria.join("\n")).to_lowercase(),
                gist,
                record: serde_json::to_string(item)?,
            };
            Ok(row.into_active_model())
        };
        for batch in all.chunks(BATCH) {
            let rows = batch.iter().map(row).collect::<Result<Vec<_>, Error>>()?;
            let replace =
                OnConflict::column(items::Column::Id).update_columns(items::Column::iter()).to_owned();
            items::Entity::insert_many(rows).on_conflict(replace).exec_without_returning(&self.0).await?;
        }
        Ok(())
    }

    pub async fn delete_item(&self, id: &str) -> Result<(), Error> {
        Ok(items::Entity::delete_by_id(id).exec(&self.0).await.map(drop)?)
    }

    pub async fn draft(&self, id: &str) -> Result<Option<Draft>, Error> {
        drafts::Entity::find_by_id(id).one(&self.0).await?.map(|row| decode(&row.record)).transpose()
    }

    /// The last to be changed comes first.
    pub async fn drafts(&self, filter: DraftFilter) -> Result<Vec<Draft>, Error> {
        use drafts::Column;
        let query = drafts::Entity::find()
            .apply_if(filter.id_prefix, |query, start| query.filter(id_starts(Column::Id, start)))
            .apply_if(filter.repo, |query, repo| query.filter(Column::Repo.eq(repo.to_string_lossy())))
            .apply_if(filter.source, |query, source| query.filter(Column::Source.eq(key_of(&source))))
            .order_by_desc(Column::Updated)
            .limit(filter.limit);
        query.all(&self.0).await?.iter().map(|row| decode(&row.record)).collect()
    }

    pub async fn put_draft(&self, draft: &Draft) -> Result<(), Error> {
        let row = drafts::Model {
            id: draft.id.clone(),
            repo: draft.repo.to_string_lossy().into_owned(),
            source: draft.background.source.as_ref().map(key_of),
            updated: draft.updated.timestamp_micros(),
            record: serde_json::to_string(draft)?,
        };
        let replace =
            OnConflict::column(drafts::Column::Id).update_columns(drafts::Column::iter()).to_owned();
        let insert = drafts::Entity::insert(row.into_active_model()).on_conflict(replace);
        Ok(insert.exec_without_returning(&self.0).await.map(drop)?)
    }

    pub async fn delete_draft(&self, id: &str) -> Result<(), Error> {
        Ok(drafts::Entity::delete_by_id(id).exec(&self.0).await.map(drop)?)
    }
}

fn key_of(source: &Source) -> String {
    format!("{}\n{}", source.tool.to_lowercase(), source.id)
}

/// A pattern for any text that has `word` in it, whatever signs are in that.
fn within(word: &str) -> LikeExpr {
    let literal = word.to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_");
    LikeExpr::new(format!("%{literal}%")).escape('!')
}
