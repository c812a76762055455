//! The schema, as steps. Add a step to change it; a released step is never edited.

mod board;
mod examples;
mod landings;
mod plans;
mod receipts;
mod rooms;
mod runs;

use sea_orm_migration::prelude::*;

macro_rules! steps {
    ($($step:ident = $name:literal,)+) => {
        $(struct $step;

        impl MigrationName for $step {
            fn name(&self) -> &str {
                $name
            }
        })+

        pub(crate) struct Migrator;

        impl MigratorTrait for Migrator {
            fn migrations() -> Vec<Box<dyn MigrationTrait>> {
                vec![$(Box::new($step)),+]
            }
        }
    };
}

steps! {
    Runs = "0001_runs",
    Receipts = "0002_receipts",
    Landings = "0003_landings",
    Plans = "0004_plans",
    Examples = "0005_examples",
    Rooms = "0006_rooms",
    Board = "0007_board",
}

async fn add_index(
    schema: &SchemaManager<'_>,
    name: &'static str,
    table: &'static str,
    columns: &[&'static str],
) -> Result<(), DbErr> {
    let mut index = Index::create();
    for &column in columns {
        index.col(column);
    }
    schema.create_index(index.name(name).table(table).take()).await
}
