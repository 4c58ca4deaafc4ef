//! Makes a database from the ledger, and holds an existing one to it.

use std::path::{Path, PathBuf};

use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, SqliteConnection};

use super::sheet::{Sheet, SheetId, columns, number};
use super::{SIGNED, State, WHOLE};
use crate::error::At;
use crate::opening::{current_format, migrate};
use crate::{Error, MIGRATOR, Result, folder};

/// What a rebuild has brought back from the ledger.
#[derive(Clone, Debug, Default)]
pub struct Recovered {
    pub images: u32,
    /// Studies that have a signed report.
    pub reports: u32,
    /// The sheets that could not be read, where they were set aside.
    pub damaged: Vec<PathBuf>,
}

/// Writes a new `database` in the format of the ledger's rows, so that later migrations apply to them as to any others.
pub(crate) async fn recover(data_folder: &Path, database: &Path) -> Result<Recovered> {
    let ids = SheetId::all(data_folder);
    let format = ids.iter().filter_map(|id| Some(id.read(data_folder)?.format)).max().unwrap_or(current_format());
    if !MIGRATOR.version_exists(format) {
        return Err(Error::NewerFormat(data_folder.to_owned()));
    }
    folder::create_private_file(database)?;
    let options = SqliteConnectOptions::new().filename(files::for_library(database).at(database)?).foreign_keys(false);
    let pool = SqlitePoolOptions::new().max_connections(1).connect_with(options).await?;
    let filled = async {
        migrate(&pool, format, data_folder).await?;
        let (mut transaction, mut damaged) = (pool.begin().await?, Vec::new());
        for id in ids {
            match id.read(data_folder) {
                Some(sheet) => insert(&mut transaction, id, &sheet).await?,
                None => damaged.push(id.path(data_folder)),
            }
        }
        close_gaps(&mut transaction).await?;
        // Or an old copy of the database could pass for a later one.
        let generation = State::read(data_folder).map_or(0, |state| state.generation);
        sqlx::query("UPDATE ledger SET generation = ?").bind(generation).execute(&mut *transaction).await?;
        let counts =
            sqlx::query_as("SELECT (SELECT count(*) FROM images), (SELECT count(DISTINCT study) FROM signed_reports)");
        let (images, reports) = counts.fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Recovered { images, reports, damaged })
    };
    let recovered = filled.await;
    pool.close().await;
    recovered
}

async fn insert(database: &mut SqliteConnection, id: SheetId, sheet: &Sheet) -> Result<()> {
    for &(table, key) in id.book.tables {
        let Some(rows) = sheet.tables.get(table) else { continue };
        if key == WHOLE {
            // The migrations put in the templates that a new archive starts with.
            sqlx::query(AssertSqlSafe(format!("DELETE FROM {table}"))).execute(&mut *database).await?;
        }
        let mut rows = rows.clone();
        // The text that is shown is a second copy of the signed one, and may have been damaged in the database.
        for signed in sheet.rows("signed_reports").iter().filter(|row| table == "reports" && row["stage"] == "final") {
            let shown = rows.iter_mut().filter(|row| row["study"] == signed["study"]);
            shown.for_each(|row| row["content"] = signed["content"].clone());
        }
        let Some(first) = rows.first() else { continue };
        let mut columns = columns(database, table).await?;
        columns.retain(|column| first.contains_key(column));
        let values = Vec::from_iter(columns.iter().map(|column| format!("value ->> '{column}'"))).join(", ");
        let insert = format!("INSERT INTO {table} (\"{}\") SELECT {values} FROM json_each(?)", columns.join("\", \""));
        sqlx::query(AssertSqlSafe(insert)).bind(Json(&rows)).execute(&mut *database).await?;
    }
    Ok(())
}

/// Where a sheet is lost, its patients come back without name or ID, so that their reports stay and nobody joins them.
async fn close_gaps(database: &mut SqliteConnection) -> Result<()> {
    let nameless = sqlx::query(
        "INSERT INTO patients (id, issuer, synthetic, search_text)
         SELECT named, '', FALSE, '' FROM (
             SELECT patient AS named FROM studies UNION SELECT imported_as FROM studies UNION SELECT merged_into FROM patients)
         WHERE named IS NOT NULL AND named NOT IN (SELECT id FROM patients)",
    );
    nameless.execute(&mut *database).await?;
    loop {
        let orphans = sqlx::query_as("SELECT \"table\", rowid FROM pragma_foreign_key_check");
        let orphans: Vec<(String, i64)> = orphans.fetch_all(&mut *database).await?;
        if orphans.is_empty() {
            break;
        }
        for (table, row) in orphans {
            let delete = sqlx::query(AssertSqlSafe(format!("DELETE FROM {table} WHERE rowid = ?")));
            delete.bind(row).execute(&mut *database).await?;
        }
    }
    // Their files are not discarded, but imported again.
    sqlx::query("DELETE FROM discarded_files").execute(database).await?;
    Ok(())
}

/// Where the database has lost or changed signed text. SQLite's own checks do not look inside a value.
pub(crate) async fn disagreements(database: &mut SqliteConnection, data_folder: &Path) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for id in SheetId::all(data_folder).into_iter().filter(|id| id.book.name == "studies") {
        let Some(sheet) = id.read(data_folder).filter(|sheet| sheet.format == current_format()) else { continue };
        let studies = id.rows(database, "studies", "id").await?;
        for table in SIGNED {
            let rows = id.rows(database, table, "study").await?;
            // The sheet may have been written since `database` began to read.
            let last = sqlx::query_scalar("SELECT max(seq) FROM sqlite_sequence WHERE name = ?");
            let last: Option<i64> = last.bind(table).fetch_one(&mut *database).await?;
            let recorded = sheet.signed_rows(table, &studies);
            let differing = recorded.iter().filter(|row| number(row, "id") <= last && !rows.contains(row));
            faults.extend(differing.map(|row| format!("row {} of {table} is not what was signed", row["id"])));
        }
    }
    Ok(faults)
}
