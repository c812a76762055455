//! Worked examples. Their pages are large, and so are kept apart.

use ptln_vocabulary::Example;
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, Iterable, QueryFilter, QueryOrder};

use crate::tables::{example_pages, examples};
use crate::transaction::{BATCH, decode};
use crate::{Error, Transaction};

impl Transaction {
    /// Those of `ids` that have one, in no order.
    pub async fn examples(&self, ids: &[String]) -> Result<Vec<Example>, Error> {
        let mut rows = Vec::new();
        for batch in ids.chunks(BATCH) {
            rows.extend(
                examples::Entity::find().filter(examples::Column::Id.is_in(batch)).all(&self.0).await?,
            );
        }
        rows.iter().map(|row| decode(&row.record)).collect()
    }

    /// The last to be given a version comes first.
    pub async fn all_examples(&self) -> Result<Vec<Example>, Error> {
        let rows = examples::Entity::find().order_by_desc(examples::Column::Updated).all(&self.0).await?;
        rows.iter().map(|row| decode(&row.record)).collect()
    }

    pub async fn put_example(&self, example: &Example) -> Result<(), Error> {
        let row = examples::Model {
            id: example.id.clone(),
            updated: example.versions.last().map_or(0, |version| version.created.timestamp_micros()),
            record: serde_json::to_string(example)?,
        };
        let replace =
            OnConflict::column(examples::Column::Id).update_columns(examples::Column::iter()).to_owned();
        let insert = examples::Entity::insert(row.into_active_model()).on_conflict(replace);
        Ok(insert.exec_without_returning(&self.0).await.map(drop)?)
    }

    pub async fn example_page(&self, id: &str, version: u32) -> Result<Option<String>, Error> {
        let row = example_pages::Entity::find_by_id((id.to_owned(), i64::from(version))).one(&self.0).await?;
        Ok(row.map(|row| row.html))
    }

    pub async fn put_example_page(&self, id: &str, version: u32, html: String) -> Result<(), Error> {
        let row = example_pages::Model { example: id.to_owned(), version: version.into(), html };
        let insert = example_pages::Entity::insert(row.into_active_model());
        Ok(insert.exec_without_returning(&self.0).await.map(drop)?)
    }

    pub async fn delete_example(&self, id: &str) -> Result<(), Error> {
        let pages = example_pages::Entity::delete_many().filter(example_pages::Column::Example.eq(id));
        pages.exec(&self.0).await?;
        Ok(examples::Entity::delete_by_id(id).exec(&self.0).await.map(drop)?)
    }
}
