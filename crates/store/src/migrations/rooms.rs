use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, string, text};

#[async_trait::async_trait]
impl MigrationTrait for super::Rooms {
    async fn up(&self, schema: &SchemaManager) -> Result<(), DbErr> {
        let rooms = Table::create().table("rooms").col(string("id").primary_key()).col(text("record")).take();
        schema.create_table(rooms).await?;
        let messages = Table::create()
            .table("messages")
            .col(string("room_id"))
            .col(big_integer("seq"))
            .col(text("record"))
            .primary_key(Index::create().col("room_id").col("seq"))
            .take();
        schema.create_table(messages).await
    }
}
