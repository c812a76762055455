use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, big_pk_auto, boolean, string, text};

#[async_trait::async_trait]
impl MigrationTrait for super::Runs {
    async fn up(&self, schema: &SchemaManager) -> Result<(), DbErr> {
        let table = |name: &'static str| Table::create().table(name).take();
        let tables = [
            table("runs")
                .col(string("id").primary_key())
                .col(text("repo"))
                .col(text("source"))
                .col(boolean("owned"))
                .col(big_integer("created"))
                .col(text("record"))
                .take(),
            table("tasks")
                .col(string("run_id"))
                .col(big_integer("position"))
                .col(boolean("requested"))
                .col(boolean("has_worktree"))
                .col(text("record"))
                .primary_key(Index::create().col("run_id").col("position"))
                .take(),
            table("events")
                .col(big_pk_auto("cursor"))
                .col(string("run_id"))
                .col(big_integer_null("position"))
                .col(text("record"))
                .take(),
            table("operations").col(string("id").primary_key()).col(text("reply")).take(),
        ];
        for table in tables {
            schema.create_table(table).await?;
        }
        for (name, table, columns) in [
            ("runs_by_repo", "runs", ["repo", "created"]),
            ("tasks_by_request", "tasks", ["run_id", "requested"]),
            ("tasks_by_worktree", "tasks", ["has_worktree", "run_id"]),
            ("events_by_run", "events", ["run_id", "cursor"]),
        ] {
            super::add_index(schema, name, table, &columns).await?;
        }
        Ok(())
    }
}
