//! Reading and exporting the audit log.

use std::path::Path;

use archive::Archive;
use chrono::{Local, SecondsFormat};

use crate::reader::Reader;
use crate::{AuditEntry, AuditFilter, Error, Replacement, Result};

const COLUMNS: [&str; 7] = ["at", "actor", "account", "action", "patient_id", "study", "detail"];

#[derive(Clone)]
pub struct AuditLog {
    archive: Archive,
    reader: Reader,
}

impl AuditLog {
    pub(crate) fn new(archive: &Archive, reader: &Reader) -> AuditLog {
        AuditLog { archive: archive.clone(), reader: reader.clone() }
    }

    /// Newest first.
    pub async fn entries(&self, filter: &AuditFilter, offset: u32, limit: u32) -> Result<Vec<AuditEntry>> {
        if filter.from.zip(filter.to).is_some_and(|(from, to)| from > to) {
            return Err(Error::Invalid("The first date is after the last. Swap them.".into()));
        }
        Ok(self.archive.audit_log(filter, offset, limit).await?)
    }

    /// Writes every entry that passes the filter as CSV, and returns their number. The export is itself an entry.
    pub async fn export(&self, filter: &AuditFilter, path: &Path) -> Result<u32> {
        let entries = self.entries(filter, 0, u32::MAX).await?;
        let count = entries.len() as u32;
        // Without the byte order mark, Excel misreads every name that is not ASCII.
        let mut table = csv::Writer::from_writer("\u{FEFF}".as_bytes().to_vec());
        let rows = entries.into_iter().map(|entry| {
            let AuditEntry { at, actor, account, action, patient_identifier, study_uid, detail } = entry;
            let at = at.with_timezone(&Local).to_rfc3339_opts(SecondsFormat::Secs, false);
            let action = serde_json::json!(action).as_str().map(str::to_owned);
            [Some(at), Some(actor), account, action, patient_identifier, study_uid, detail]
                .map(|cell| dataset::inert(cell.unwrap_or_default()))
        });
        for row in [COLUMNS.map(str::to_owned)].into_iter().chain(rows) {
            table.write_record(row).expect("memory takes any row");
        }
        let bytes = table.into_inner().expect("memory takes any row");
        let file = Replacement::write(path, &bytes).map_err(Error::at(path))?;
        self.archive.audit_log_export(&self.reader.name().await?).await?;
        file.finish().map_err(Error::at(path))?;
        Ok(count)
    }
}
