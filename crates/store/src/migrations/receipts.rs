use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, string, text};

#[async_trait::async_trait]
impl MigrationTrait for super::Receipts {
    async fn up(&self, schema: &SchemaManager) -> Result<(), DbErr> {
        let mut receipts = Table::create();
        receipts.table("receipts").col(string("run_id")).col(big_integer("seq")).col(text("line"));
        schema.create_table(receipts.primary_key(Index::create().col("run_id").col("seq")).take()).await
    }
}
