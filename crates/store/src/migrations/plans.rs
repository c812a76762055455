use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, boolean, string, text, text_null};

use super::add_index;

#[async_trait::async_trait]
impl MigrationTrait for super::Plans {
    async fn up(&self, schema: &SchemaManager) -> Result<(), DbErr> {
        let table = |name: &'static str| {
            let mut table = Table::create();
            table.table(name).col(string("id").primary_key()).col(text("repo")).col(text_null("source"));
            table
        };
        let items = table("items")
            .col(string("root"))
            .col(big_integer("rank"))
            .col(boolean("planned"))
            .col(text("gist"))
            .col(text("words"))
            .col(text("record"))
            .take();
        schema.create_table(items).await?;
        schema.create_table(table("drafts").col(big_integer("updated")).col(text("record")).take()).await?;
        add_index(schema, "items_by_backlog", "items", &["repo", "planned", "rank"]).await?;
        add_index(schema, "items_by_rank", "items", &["rank"]).await?;
        add_index(schema, "items_by_root", "items", &["root", "rank"]).await?;
        add_index(schema, "items_by_source", "items", &["repo", "source"]).await?;
        add_index(schema, "drafts_by_repo", "drafts", &["repo", "updated"]).await?;
        add_index(schema, "drafts_by_source", "drafts", &["repo", "source"]).await
    }
}
