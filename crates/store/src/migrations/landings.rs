use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::boolean;

#[async_trait::async_trait]
impl MigrationTrait for super::Landings {
    async fn up(&self, schema: &SchemaManager) -> Result<(), DbErr> {
        schema
            .alter_table(Table::alter().table("tasks").add_column(boolean("landing").default(false)).take())
            .await?;
        super::add_index(schema, "tasks_by_landing", "tasks", &["landing", "run_id"]).await
    }
}
