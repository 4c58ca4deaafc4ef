//! Keeps the ledger up with the database.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use sqlx::types::Json;
use sqlx::{AssertSqlSafe, SqliteConnection, SqlitePool};

use super::sheet::{Sheet, SheetId, number};
use super::{BOOKS, Book, SIGNED, State, WHOLE};
use crate::error::At;
use crate::folder::{self, LEDGER};
use crate::opening::current_format;
use crate::{Archive, Error, Result};

/// Other writers get their turn between so many sheets.
const SHEETS_AT_ONCE: usize = 64;

/// Makes the triggers that are missing.
pub(crate) async fn watch_tables(pool: &SqlitePool) -> Result<()> {
    let mut triggers = "BEGIN IMMEDIATE;".to_owned();
    let known = sqlx::query_scalar("SELECT name FROM sqlite_schema WHERE type = 'trigger'");
    let known: Vec<String> = known.fetch_all(pool).await?;
    for Book { name, keys, tables } in &BOOKS {
        for (table, key) in *tables {
            for (event, row) in [("insert", "NEW"), ("update", "NEW"), ("delete", "OLD")] {
                let trigger = format!("record_{table}_{event}");
                let sheet = if *key == WHOLE { WHOLE.to_owned() } else { format!("{row}.{key} / {keys}") };
                if !known.contains(&trigger) {
                    // Not `OR IGNORE`: within a trigger, the outer statement's way with conflicts prevails.
                    let _ = write!(
                        triggers,
                        "CREATE TRIGGER {trigger} AFTER {event} ON {table}
                         WHEN NOT EXISTS (SELECT 1 FROM unrecorded WHERE book = '{name}' AND sheet = {sheet})
                         BEGIN INSERT INTO unrecorded VALUES ('{name}', {sheet}); END;"
                    );
                }
            }
        }
    }
    if triggers.contains("CREATE") {
        sqlx::raw_sql(AssertSqlSafe(triggers + "COMMIT")).execute(pool).await?;
    }
    Ok(())
}

impl Archive {
    /// Brings the ledger up to date. What cannot be written stays due.
    pub async fn record(&self) -> Result<()> {
        let due: Vec<(String, i64)> =
            sqlx::query_as("SELECT book, sheet FROM unrecorded").fetch_all(&self.pool).await?;
        let mut outcome = Ok(());
        for sheets in due.chunks(SHEETS_AT_ONCE) {
            outcome = outcome.and(self.record_sheets(sheets).await);
        }
        outcome
    }

    /// Makes every sheet due.
    pub(crate) async fn outdate_ledger(&self) -> Result<()> {
        let mut transaction = self.write().await?;
        let sheets = sheets_with_rows(&mut transaction).await?.into_iter().chain(SheetId::all(&self.folder));
        let sheets: Vec<_> = sheets.map(|id| (id.book.name, id.number)).collect();
        let note = sqlx::query("INSERT OR IGNORE INTO unrecorded SELECT value ->> 0, value ->> 1 FROM json_each(?)");
        note.bind(Json(sheets)).execute(&mut *transaction).await?;
        Ok(transaction.commit_unrecorded().await?)
    }

    /// Under the write lock, so that no process puts an older sheet over a newer one.
    async fn record_sheets(&self, sheets: &[(String, i64)]) -> Result<()> {
        let mut transaction = self.write().await?;
        let ids: Vec<_> = sheets.iter().filter_map(|(book, number)| SheetId::named(book, *number)).collect();
        copy_sheets(&mut transaction, &ids, &self.folder).await?;
        let done = sqlx::query(
            "DELETE FROM unrecorded WHERE (book, sheet) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?));
             UPDATE ledger SET generation = generation + 1",
        );
        done.bind(Json(sheets)).execute(&mut *transaction).await?;
        let state = state_of(&mut transaction).await?;
        transaction.commit_unrecorded().await?;
        // Only now, so that the ledger never claims to be ahead of a sound database.
        state.write(&self.folder)
    }
}

/// Gives a copy of the database a ledger of its own.
pub(crate) async fn record_whole(database: &mut SqliteConnection, data_folder: &Path) -> Result<()> {
    folder::allow_missing(fs::remove_dir_all(data_folder.join(LEDGER))).at(data_folder)?;
    let sheets = sheets_with_rows(database).await?;
    copy_sheets(database, &sheets, data_folder).await?;
    state_of(database).await?.write(data_folder)
}

async fn state_of(database: &mut SqliteConnection) -> Result<State> {
    let generation = sqlx::query_scalar("SELECT generation FROM ledger").fetch_one(database).await?;
    Ok(State { format: current_format(), generation })
}

/// Of a damaged database, it still copies the tables that can be read, and leaves the others as the ledger has them.
async fn copy_sheets(database: &mut SqliteConnection, ids: &[SheetId], data_folder: &Path) -> Result<()> {
    let ledger = data_folder.join(LEDGER);
    if !ledger.exists() {
        folder::create_private(&ledger)?;
        folder::sync(data_folder)?;
    }
    let mut outcome = Ok(());
    for &id in ids {
        let old = id.read(data_folder).unwrap_or_default();
        let mut new = Sheet { format: current_format(), tables: BTreeMap::new() };
        for &(table, key) in id.book.tables {
            let mut rows = match id.rows(database, table, key).await {
                Ok(rows) => rows,
                Err(Error::Damaged) => {
                    outcome = Err(Error::Damaged);
                    old.rows(table).to_vec()
                }
                Err(error) => return Err(error),
            };
            if SIGNED.contains(&table) {
                let recorded =
                    old.signed_rows(table, new.rows("studies")).into_iter().filter(|_| old.format == new.format);
                // In the order of their signing, in which alone the database takes them back.
                let by_id = BTreeMap::from_iter(rows.into_iter().chain(recorded).map(|row| (number(&row, "id"), row)));
                rows = by_id.into_values().collect();
            }
            new.tables.insert(table.to_owned(), rows);
        }
        id.write(&new, data_folder)?;
    }
    folder::sync(&ledger).and(outcome)
}

async fn sheets_with_rows(database: &mut SqliteConnection) -> Result<Vec<SheetId>> {
    let mut sheets = Vec::new();
    for book in &BOOKS {
        let mut last = None;
        for (table, key) in book.tables {
            let highest =
                sqlx::query_scalar::<_, Option<i64>>(AssertSqlSafe(format!("SELECT max({key}) FROM {table}")));
            last = match highest.fetch_one(&mut *database).await.map_err(Error::from) {
                Err(Error::Damaged) => last,
                highest => last.max(highest?),
            };
        }
        sheets.extend((0..=last.unwrap_or(0) / book.keys).map(|number| SheetId { book, number }));
    }
    Ok(sheets)
}
