//! The hub's database. No other crate opens it, and only plain records come out.
//!
//! A row has columns for what is looked up, and the record itself as JSON.

mod board;
mod examples;
mod migrations;
mod plans;
mod receipts;
mod rooms;
mod tables;
mod transaction;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use board::{Among, Page, TaskRow};
pub use plans::{DraftFilter, ItemFilter};
use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};
use sea_orm::{
    ConnectOptions, ConnectionTrait, Database, DatabaseConnection, DbErr, SqliteTransactionMode, Statement,
    TransactionOptions, TransactionTrait,
};
use sea_orm_migration::MigratorTrait;
pub use transaction::{RunFilter, TaskFilter, Transaction};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot open the database {}: {reason}", path.display())]
    Open { path: PathBuf, reason: String },
    #[error("The database failed: {0}")]
    Database(#[from] DbErr),
    #[error("A stored record cannot be read: {0}")]
    Record(#[from] serde_json::Error),
}

impl Error {
    pub fn is_disk_full(&self) -> bool {
        const SQLITE_FULL: &str = "(code: 13)";
        self.to_string().contains(SQLITE_FULL)
    }
}

#[derive(Clone, Debug)]
pub struct Store {
    connection: DatabaseConnection,
}

impl Store {
    /// Opens the SQLite file, creating or migrating it as needed.
    pub async fn open(path: &Path) -> Result<Self, Error> {
        let failed = |reason: &dyn std::fmt::Display| Error::Open {
            path: path.to_owned(),
            reason: reason.to_string(),
        };
        // SQLite does not wait its turn to switch a new file to WAL.
        let lock = fs_err::File::create(path.with_extension("lock")).map_err(|error| failed(&error))?;
        lock.lock().map_err(|error| failed(&error))?;
        Self::connect(path.to_owned()).await.map_err(|error| failed(&error))
    }

    async fn connect(path: PathBuf) -> Result<Self, DbErr> {
        let mut options = ConnectOptions::new("sqlite:");
        // One lasting connection, because `data_version` only compares within a connection.
        options.max_connections(1).acquire_timeout(Duration::from_secs(300)).test_before_acquire(false);
        options.map_sqlx_sqlite_pool_opts(|pool| pool.idle_timeout(None).max_lifetime(None));
        options.sqlx_logging(false).map_sqlx_sqlite_opts(move |sqlite| {
            sqlite
                .filename(&path)
                .create_if_missing(true)
                .journal_mode(SqliteJournalMode::Wal)
                .synchronous(SqliteSynchronous::Full)
                .busy_timeout(Duration::from_secs(60))
        });
        let connection = Database::connect(options).await?;
        let transaction = connection.begin_with_options(writing()).await?;
        migrations::Migrator::up(&transaction, None).await?;
        transaction.commit().await?;
        Ok(Self { connection })
    }

    pub async fn read(&self) -> Result<Transaction, Error> {
        Ok(Transaction(self.connection.begin().await?))
    }

    pub async fn write(&self) -> Result<Transaction, Error> {
        Ok(Transaction(self.connection.begin_with_options(writing()).await?))
    }

    /// Moves what it can from the write-ahead log into the file itself, which is what people back up.
    pub async fn checkpoint(&self) -> Result<(), Error> {
        Ok(self.connection.execute_unprepared("PRAGMA wal_checkpoint(PASSIVE)").await.map(drop)?)
    }

    /// A number that changes whenever another process commits.
    pub async fn data_version(&self) -> Result<i64, Error> {
        let statement = Statement::from_string(self.connection.get_database_backend(), "PRAGMA data_version");
        let row = self.connection.query_one_raw(statement).await?;
        Ok(row.map(|row| row.try_get_by_index(0)).transpose()?.unwrap_or_default())
    }
}

/// A writer takes the lock at once, since SQLite refuses to upgrade a reader instead of waiting.
fn writing() -> TransactionOptions {
    TransactionOptions {
        sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
        ..Default::default()
    }
}
