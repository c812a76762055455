//! Each run's receipts, as the very lines that are exported.

use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder};

use crate::tables::receipts::{Column, Entity, Model};
use crate::{Error, Transaction};

impl Transaction {
    pub async fn receipts(&self, run: &str) -> Result<Vec<String>, Error> {
        let rows =
            Entity::find().filter(Column::RunId.eq(run)).order_by_asc(Column::Seq).all(&self.0).await?;
        Ok(rows.into_iter().map(|row| row.line).collect())
    }

    /// The run's last line, and its place from 0.
    pub async fn last_receipt(&self, run: &str) -> Result<Option<(u64, String)>, Error> {
        let row =
            Entity::find().filter(Column::RunId.eq(run)).order_by_desc(Column::Seq).one(&self.0).await?;
        Ok(row.map(|row| (row.seq.unsigned_abs(), row.line)))
    }

    /// Writes `lines` from place `first` on, over any that are there.
    pub async fn put_receipts(&self, run: &str, first: u64, lines: Vec<String>) -> Result<(), Error> {
        let row = |(line, seq)| Model { run_id: run.to_owned(), seq, line }.into_active_model();
        let replace =
            OnConflict::columns([Column::RunId, Column::Seq]).update_column(Column::Line).to_owned();
        let rows = lines.into_iter().zip(first.cast_signed()..).map(row);
        Entity::insert_many(rows).on_conflict(replace).exec_without_returning(&self.0).await?;
        Ok(())
    }

    /// The lines of any run that have `text` in them.
    pub async fn search_receipts(&self, text: &str) -> Result<Vec<String>, Error> {
        let rows = Entity::find().filter(Column::Line.contains(text)).all(&self.0).await?;
        Ok(rows.into_iter().map(|row| row.line).collect())
    }
}
