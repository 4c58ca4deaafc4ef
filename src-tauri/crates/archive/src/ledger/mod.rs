//! A second copy, in plain files, of every row that cannot be computed again. A lost database is rebuilt from it.
//!
//! Triggers note in the database which sheets a transaction has outdated, so no crash can hide a change from the ledger.
//! A sheet is small and is rewritten whole, so a signature costs the same in any archive, and deleted rows leave no trace.

mod recording;
mod recovery;
mod sheet;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use recording::{record_whole, watch_tables};
pub use recovery::Recovered;
pub(crate) use recovery::{disagreements, recover};
pub(crate) use sheet::damaged_sheets;

use crate::error::At;
use crate::folder::{self, LEDGER};
use crate::{Result, Store};

/// Tables whose rows go on the same sheets.
struct Book {
    name: &'static str,
    /// How many keys one sheet covers.
    keys: i64,
    /// Each table with the column that is its key, in an order in which the schema's triggers let them be filled.
    tables: &'static [(&'static str, &'static str)],
}

/// The key of a table that fits on one sheet.
const WHOLE: &str = "0";

const BOOKS: [Book; 9] = [
    Book {
        name: "site",
        keys: 1,
        tables: &[
            ("issuers", WHOLE),
            ("withdrawals", WHOLE),
            ("settings", WHOLE),
            ("templates", WHOLE),
            ("habits", WHOLE),
            ("accounts", WHOLE),
            ("pacs_servers", WHOLE),
            ("receiver", WHOLE),
            ("hl7_listener", WHOLE),
            ("hl7_destinations", WHOLE),
        ],
    },
    Book { name: "patients", keys: 128, tables: &[("patients", "id"), ("patient_updates", "patient")] },
    Book {
        name: "studies",
        keys: 32,
        tables: &[
            ("studies", "id"),
            ("images", "study"),
            // A signed report names the models whose drafts it took sentences from.
            ("drafts", "study"),
            ("reports", "study"),
            ("signed_reports", "study"),
            ("addenda", "study"),
            ("unsigned_addenda", "study"),
            ("loops", "study"),
            ("questioned_reports", "study"),
            ("changed_since_restore", "study"),
            ("confirmed_verdicts", "current"),
            ("corrections", "study"),
            ("received_reports", "study"),
            ("resent_images", "study"),
            ("outbox", "study"),
            ("delivered", "study"),
            ("prior_requests", "study"),
            ("fetched_priors", "study"),
            ("order_links", "study"),
            ("unordered_details", "study"),
            ("hl7_results", "study"),
        ],
    },
    Book {
        name: "drawings",
        keys: 128,
        tables: &[("annotations", "image"), ("landmarks", "current"), ("lesion_outlines", "image")],
    },
    Book { name: "documents", keys: 128, tables: &[("documents", "id"), ("presentations", "document")] },
    Book { name: "orders", keys: 64, tables: &[("orders", "id"), ("order_identifiers", "order_id")] },
    Book { name: "messages", keys: 256, tables: &[("hl7_messages", "id")] },
    Book { name: "watched", keys: 256, tables: &[("watched_files", "id")] },
    // `restores` comes after the studies, so that filling those in changes no report "since a restore".
    Book { name: "audit", keys: 256, tables: &[("audit", "id"), ("restores", "id")] },
];

/// Their rows never change, so where the database and a sound sheet differ, the sheet is right.
const SIGNED: [&str; 2] = ["signed_reports", "addenda"];

/// What the database was like when the ledger was last written.
#[derive(Clone, Copy)]
pub(crate) struct State {
    pub format: i64,
    pub generation: i64,
}

impl State {
    /// `None` when the ledger is missing or has to be written anew.
    pub fn read(data_folder: &Path) -> Option<State> {
        let text = fs::read_to_string(State::path(data_folder)).ok()?;
        let (format, generation) = text.strip_suffix('\n')?.split_once(' ')?;
        Some(State { format: format.parse().ok()?, generation: generation.parse().ok()? })
    }

    fn write(self, data_folder: &Path) -> Result<()> {
        let text = format!("{} {}\n", self.format, self.generation);
        Store::new(data_folder).write(text.as_bytes())?.persist(&State::path(data_folder))
    }

    pub fn remove(data_folder: &Path) -> Result<()> {
        folder::allow_missing(fs::remove_file(State::path(data_folder))).at(data_folder)
    }

    fn path(data_folder: &Path) -> PathBuf {
        data_folder.join(LEDGER).join("state")
    }
}

pub(crate) fn exists(data_folder: &Path) -> bool {
    fs::read_dir(data_folder.join(LEDGER)).is_ok_and(|mut files| files.next().is_some())
}
