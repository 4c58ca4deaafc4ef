//! One file of the ledger: a line of JSON, and a line with its SHA-256.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, SqliteConnection};

use super::{BOOKS, Book, WHOLE};
use crate::error::At;
use crate::folder::{self, LEDGER};
use crate::{FileHash, Result, Store};

pub(super) type Row = Map<String, Value>;

#[derive(Clone, Copy)]
pub(super) struct SheetId {
    pub book: &'static Book,
    pub number: i64,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Sheet {
    /// The last migration of the database that the rows came from.
    pub format: i64,
    pub tables: BTreeMap<String, Vec<Row>>,
}

impl SheetId {
    pub fn named(book: &str, number: i64) -> Option<SheetId> {
        BOOKS.iter().find(|known| known.name == book).map(|book| SheetId { book, number })
    }

    /// The sheets that have a file, book by book.
    pub fn all(data_folder: &Path) -> Vec<SheetId> {
        let files = fs::read_dir(data_folder.join(LEDGER)).into_iter().flatten().flatten();
        let parsed = files.filter_map(|file| {
            let name = file.file_name();
            let (book, number) = name.to_str()?.strip_suffix(".txt")?.split_once('-')?;
            SheetId::named(book, number.parse().ok()?)
        });
        let mut sheets: Vec<_> = parsed.collect();
        sheets.sort_by_key(|id| (BOOKS.iter().position(|book| book.name == id.book.name), id.number));
        sheets
    }

    pub fn path(self, data_folder: &Path) -> PathBuf {
        data_folder.join(LEDGER).join(format!("{}-{}.txt", self.book.name, self.number))
    }

    /// `None` for one that is missing or damaged.
    pub fn read(self, data_folder: &Path) -> Option<Sheet> {
        let text = fs::read_to_string(self.path(data_folder)).ok()?;
        let (json, hash) = text.trim_end().rsplit_once('\n')?;
        (FileHash::of(json.as_bytes()).to_string() == hash).then(|| serde_json::from_str(json).ok())?
    }

    /// The caller syncs the folder.
    pub fn write(self, sheet: &Sheet, data_folder: &Path) -> Result<()> {
        let path = self.path(data_folder);
        if sheet.tables.values().all(Vec::is_empty) && self.book.tables[0].1 != WHOLE {
            return folder::allow_missing(fs::remove_file(&path)).at(&path);
        }
        let json = serde_json::to_string(sheet).expect("rows are JSON already");
        let text = format!("{json}\n{}\n", FileHash::of(json.as_bytes()));
        Store::new(data_folder).write_durably(text.as_bytes())?.persist(&path)
    }

    /// The rows of one of its tables, as the database has them.
    pub async fn rows(self, database: &mut SqliteConnection, table: &str, key: &str) -> Result<Vec<Row>> {
        let columns = columns(database, table).await?;
        let pairs = Vec::from_iter(columns.iter().map(|column| format!("'{column}', \"{column}\""))).join(", ");
        // Drawings have no key of their own that says which came first.
        let order = if table == "annotations" { "ORDER BY rowid" } else { "" };
        let select = format!("SELECT json_object({pairs}) FROM {table} WHERE {key} BETWEEN ?1 AND ?1 + ?2 - 1 {order}");
        let select = sqlx::query_scalar::<_, Json<Row>>(AssertSqlSafe(select));
        let rows = select.bind(self.number * self.book.keys).bind(self.book.keys).fetch_all(database).await?;
        Ok(rows.into_iter().map(|row| row.0).collect())
    }
}

impl Sheet {
    pub fn rows(&self, table: &str) -> &[Row] {
        self.tables.get(table).map_or(&[], Vec::as_slice)
    }

    /// Its rows of a table of signed text, as far as their studies are still among `studies`.
    pub fn signed_rows(&self, table: &str, studies: &[Row]) -> Vec<Row> {
        let uids = |studies: &[Row]| -> HashMap<_, _> {
            studies.iter().map(|study| (number(study, "id"), study.get("uid").cloned())).collect()
        };
        let (then, now) = (uids(self.rows("studies")), uids(studies));
        let remains = |row: &&Row| now.get(&number(row, "study")) == then.get(&number(row, "study"));
        self.rows(table).iter().filter(remains).cloned().collect()
    }
}

pub(super) fn number(row: &Row, column: &str) -> Option<i64> {
    row.get(column)?.as_i64()
}

/// Those that are not generated.
pub(super) async fn columns(database: &mut SqliteConnection, table: &str) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar("SELECT name FROM pragma_table_info(?)").bind(table).fetch_all(database).await?)
}

pub(crate) fn damaged_sheets(data_folder: &Path) -> Vec<PathBuf> {
    let unreadable = SheetId::all(data_folder).into_iter().filter(|id| id.read(data_folder).is_none());
    // A deletion may have taken it meanwhile.
    unreadable.map(|id| id.path(data_folder)).filter(|path| path.exists()).collect()
}
