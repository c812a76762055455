use ptln_vocabulary::{Column, Task};
use sea_orm::ConnectionTrait;
use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, string_null, text};

use super::add_index;
use crate::board::place;

#[async_trait::async_trait]
impl MigrationTrait for super::Board {
    async fn up(&self, schema: &SchemaManager) -> Result<(), DbErr> {
        for column in [
            text("repo").default("").take(),
            string_null("board_column"),
            big_integer("place").default(0).take(),
            big_integer("updated").default(0).take(),
        ] {
            schema.alter_table(Table::alter().table("tasks").add_column(column).take()).await?;
        }
        let database = schema.get_connection();
        for run in database.query_all(Query::select().columns(["id", "repo", "created"]).from("runs")).await?
        {
            let (id, repo, created): (String, String, i64) = run.try_get_many_by_index()?;
            let of_run = || Expr::col("run_id").eq(&id);
            let tasks =
                Query::select().columns(["position", "record"]).from("tasks").and_where(of_run()).take();
            for task in database.query_all(&tasks).await? {
                let (position, record): (i64, String) = task.try_get_many_by_index()?;
                // A damaged record is reported by whatever reads it, and must not keep the rest from opening.
                let column =
                    serde_json::from_str::<Task>(&record).map_or(Some(Column::Blocked), |task| task.column());
                let mut update = Query::update();
                update.table("tasks").and_where(of_run()).and_where(Expr::col("position").eq(position));
                update.value("repo", &repo).value("board_column", column.map(Column::word));
                update.value("place", place(column, created, created)).value("updated", created);
                database.execute(&update).await?;
            }
        }
        let by_column = ["repo", "board_column", "place", "run_id", "position"];
        add_index(schema, "tasks_by_column", "tasks", &by_column).await?;
        add_index(schema, "runs_by_owner", "runs", &["owned", "repo", "id"]).await
    }
}
