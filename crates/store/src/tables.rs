// The derives need their types to be `pub`.
#![allow(unreachable_pub)]

macro_rules! table {
    ($module:ident = $name:literal { $($columns:tt)* }) => {
        pub(crate) mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, DeriveEntityModel)]
            #[sea_orm(table_name = $name)]
            pub struct Model { $($columns)* }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    };
}

table!(runs = "runs" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub repo: String,
    pub source: String,
    pub owned: bool,
    pub created: i64,
    pub record: String,
});

table!(tasks = "tasks" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub position: i64,
    pub requested: bool,
    pub has_worktree: bool,
    pub landing: bool,
    pub repo: String,
    pub board_column: Option<String>,
    pub place: i64,
    pub updated: i64,
    pub record: String,
});

table!(events = "events" {
    #[sea_orm(primary_key)]
    pub cursor: i64,
    pub run_id: String,
    pub position: Option<i64>,
    pub record: String,
});

table!(operations = "operations" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub reply: String,
});

table!(receipts = "receipts" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub seq: i64,
    pub line: String,
});

table!(items = "items" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub repo: String,
    pub source: Option<String>,
    pub root: String,
    pub rank: i64,
    pub planned: bool,
    pub gist: String,
    pub words: String,
    pub record: String,
});

table!(drafts = "drafts" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub repo: String,
    pub source: Option<String>,
    pub updated: i64,
    pub record: String,
});

table!(examples = "examples" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub updated: i64,
    pub record: String,
});

table!(example_pages = "example_pages" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub example: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub version: i64,
    pub html: String,
});

table!(rooms = "rooms" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub record: String,
});

table!(messages = "messages" {
    #[sea_orm(primary_key, auto_increment = false)]
    pub room_id: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub seq: i64,
    pub record: String,
});
