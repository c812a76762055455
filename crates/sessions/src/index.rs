//! The database of which keys are in which stretch of which transcript, and of what each has spent.
//!
//! It has a rollback journal and no write-ahead log. With that nothing is mapped into memory, so the file
//! can be removed or overwritten under a running process. One that is found damaged is removed.

use std::collections::HashMap;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ptln_engines::sessions::{Bookmark, Ledger, Transcript};
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Result, Row, TransactionBehavior, params,
};

use crate::Error;
use crate::cache::{self, EDITION};

const SCHEMA: &str = "
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS bookmarks (key INTEGER PRIMARY KEY, version, size, offset, fingerprint);
    CREATE TABLE IF NOT EXISTS stretches (id INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER, start, end);
    CREATE INDEX IF NOT EXISTS stretches_by_key ON stretches (key);
    CREATE VIRTUAL TABLE IF NOT EXISTS keys
        USING fts5 (text, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
    CREATE TABLE IF NOT EXISTS ledgers (key INTEGER PRIMARY KEY, ledger BLOB);
    PRAGMA user_version = 1;
    COMMIT;";

/// How long to wait for another process's write before doing without.
const READERS_PATIENCE: Duration = Duration::from_millis(250);

/// Stretches of bytes, by a transcript's key.
pub(crate) type Places = HashMap<u64, Vec<Range<u64>>>;

/// More of a transcript, read and ready to be stored.
pub(crate) struct Addition {
    pub(crate) key: u64,
    /// The bookmark that it was read from, if it is not from the start.
    pub(crate) follows: Option<Bookmark>,
    /// With their keys.
    pub(crate) stretches: Vec<(Range<u64>, String)>,
    pub(crate) bookmark: Bookmark,
}

pub(crate) struct Index(Connection);

impl Index {
    /// Asks of one state of the index, if there is one that can answer.
    pub(crate) fn read<T>(dir: &Path, ask: impl FnOnce(&Self) -> Result<T>) -> Option<T> {
        let index = Self::connect(dir, READERS_PATIENCE).ok()?;
        let answer = index.0.execute_batch("BEGIN").and_then(|()| ask(&index));
        answer.inspect_err(|error| remove_if_damaged(dir, error)).ok()
    }

    pub(crate) fn create(dir: &Path, patience: Duration) -> Result<Self, Error> {
        cache::create_dir(dir)?;
        // SQLite would let others read it. Closing a file that is there would drop this process's locks on it.
        std::fs::File::options().write(true).create_new(true).mode(0o600).open(path(dir)).ok();
        let index = Self::connect(dir, patience)?;
        if index.0.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == 0 {
            index.0.execute_batch(SCHEMA)?;
        }
        index.0.pragma_update(None, "secure_delete", true)?;
        // Spilling would shut readers out for the whole of a transaction.
        index.0.pragma_update(None, "cache_spill", false)?;
        Ok(index)
    }

    fn connect(dir: &Path, patience: Duration) -> Result<Self> {
        let database = Connection::open_with_flags(path(dir), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        database.busy_timeout(patience)?;
        Ok(Self(database))
    }

    /// Reads all of it, the full-text table's own structure included, and fails if it is damaged.
    pub(crate) fn check(&self) -> Result<()> {
        let verdict: String = self.0.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        let damage = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
        if verdict == "ok" { Ok(()) } else { Err(rusqlite::Error::SqliteFailure(damage, Some(verdict))) }
    }

    pub(crate) fn bookmarks(&self) -> Result<HashMap<u64, Bookmark>> {
        self.0
            .prepare("SELECT * FROM bookmarks")?
            .query_map([], |row| Ok((number(row, 0)?, bookmark(row)?)))?
            .collect()
    }

    pub(crate) fn bookmark(&self, key: u64) -> Result<Option<Bookmark>> {
        stored_bookmark(&self.0, key.cast_signed())
    }

    /// Of transcripts.
    pub(crate) fn count(&self) -> Result<usize> {
        self.0.query_one("SELECT count(*) FROM bookmarks", [], |row| Ok(number(row, 0)? as usize))
    }

    /// The stretches that have keys starting with each of `prefixes`, which are letters and digits.
    pub(crate) fn places(&self, prefixes: &[String]) -> Result<Places> {
        let query = prefixes.iter().map(|prefix| format!("\"{prefix}\"*")).collect::<Vec<_>>().join(" AND ");
        // Keys with no stretch give nulls, which fail as damage.
        let sql =
            "SELECT key, start, end FROM keys LEFT JOIN stretches ON id = keys.rowid WHERE keys MATCH ?";
        let (mut statement, mut places) = (self.0.prepare(sql)?, Places::new());
        let mut rows = statement.query([query])?;
        while let Some(row) = rows.next()? {
            places.entry(number(row, 0)?).or_default().push(number(row, 1)?..number(row, 2)?);
        }
        Ok(places)
    }

    pub(crate) fn ledger(&self, transcript: &Transcript) -> Result<Ledger> {
        let mut statement = self.0.prepare_cached("SELECT ledger FROM ledgers WHERE key = ?")?;
        let sealed: Option<Vec<u8>> =
            statement.query_one([transcript.key.cast_signed()], |row| row.get(0)).optional()?;
        Ok(sealed.and_then(|sealed| postcard::from_bytes(cache::unseal(&sealed)?).ok()).unwrap_or_default())
    }

    /// All or nothing. An addition to something that is no longer there is left out.
    pub(crate) fn store(&mut self, additions: &[Addition], ledgers: &[(u64, &Ledger)]) -> Result<()> {
        let batch = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for Addition { key, follows, stretches, bookmark: Bookmark { version, size, offset, fingerprint } } in
            additions
        {
            let key = key.cast_signed();
            let stored = stored_bookmark(&batch, key)?;
            match (follows, stored) {
                (None, Some(_)) => remove_text(&batch, key)?,
                _ if *follows != stored => continue,
                _ => {}
            }
            for (Range { start, end }, keys) in stretches {
                let stretch = [key, start.cast_signed(), end.cast_signed()];
                let id = batch
                    .prepare_cached("INSERT INTO stretches (key, start, end) VALUES (?, ?, ?)")?
                    .insert(stretch)?;
                batch
                    .prepare_cached("INSERT INTO keys (rowid, text) VALUES (?, ?)")?
                    .execute(params![id, keys])?;
            }
            let [version, size, offset, fingerprint] =
                [version, size, offset, fingerprint].map(|it| it.cast_signed());
            batch.prepare_cached("REPLACE INTO bookmarks VALUES (?, ?, ?, ?, ?)")?.execute([
                key,
                version,
                size,
                offset,
                fingerprint,
            ])?;
        }
        for (key, ledger) in ledgers {
            let sealed = cache::seal(postcard::to_stdvec(ledger).unwrap_or_default());
            batch
                .prepare_cached("REPLACE INTO ledgers VALUES (?, ?)")?
                .execute(params![key.cast_signed(), sealed])?;
        }
        batch.commit()
    }

    pub(crate) fn forget(&mut self, keys: &[u64]) -> Result<()> {
        let batch = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for key in keys.iter().map(|key| key.cast_signed()) {
            remove_text(&batch, key)?;
            batch.execute("DELETE FROM bookmarks WHERE key = ?", [key])?;
            batch.execute("DELETE FROM ledgers WHERE key = ?", [key])?;
        }
        if !keys.is_empty() {
            // Until then their words are only marked as deleted.
            batch.execute("INSERT INTO keys (keys) VALUES ('optimize')", [])?;
        }
        batch.commit()
    }
}

/// Any error but these is taken for damage: a missing table, say, or a value of the wrong type.
pub(crate) fn remove_if_damaged(dir: &Path, error: &rusqlite::Error) {
    use ErrorCode::{CannotOpen, DatabaseBusy, DatabaseLocked, DiskFull, OutOfMemory, ReadOnly};
    let is_sound = matches!(
        error.sqlite_error_code(),
        Some(CannotOpen | DatabaseBusy | DatabaseLocked | DiskFull | OutOfMemory | ReadOnly)
    );
    // An empty one is about to be set up.
    if !is_sound && path(dir).metadata().is_ok_and(|about| about.len() > 0) {
        std::fs::remove_file(path(dir)).ok();
    }
}

fn path(dir: &Path) -> PathBuf {
    dir.join(format!("index-{EDITION}.sqlite"))
}

fn remove_text(database: &Connection, key: i64) -> Result<()> {
    database
        .prepare_cached("DELETE FROM keys WHERE rowid IN (SELECT id FROM stretches WHERE key = ?)")?
        .execute([key])?;
    database.prepare_cached("DELETE FROM stretches WHERE key = ?")?.execute([key]).map(drop)
}

fn stored_bookmark(database: &Connection, key: i64) -> Result<Option<Bookmark>> {
    database.prepare_cached("SELECT * FROM bookmarks WHERE key = ?")?.query_one([key], bookmark).optional()
}

fn bookmark(row: &Row<'_>) -> Result<Bookmark> {
    Ok(Bookmark {
        version: number(row, 1)?,
        size: number(row, 2)?,
        offset: number(row, 3)?,
        fingerprint: number(row, 4)?,
    })
}

fn number(row: &Row<'_>, column: usize) -> Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}
