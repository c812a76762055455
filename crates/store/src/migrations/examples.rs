use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, string, text};

#[async_trait::async_trait]
impl MigrationTrait for super::Examples {
    async fn up(&self, schema: &SchemaManager) -> Result<(), DbErr> {
        let examples = Table::create()
            .table("examples")
            .col(string("id").primary_key())
            .col(big_integer("updated"))
            .col(text("record"))
            .take();
        schema.create_table(examples).await?;
        let pages = Table::create()
            .table("example_pages")
            .col(string("example"))
            .col(big_integer("version"))
            .col(text("html"))
            .primary_key(Index::create().col("example").col("version"))
            .take();
        schema.create_table(pages).await
    }
}
