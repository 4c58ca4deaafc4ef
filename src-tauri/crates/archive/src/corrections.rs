//! A study that comes again with another date, order or report. Nothing changes until someone takes the correction.

use chrono::Utc;
use sqlx::types::Json;
use sqlx::{QueryBuilder, SqliteConnection};

use crate::received::{CORRECTED_REPORT, take_addenda};
use crate::reports::{self, add_addendum};
use crate::{
    Action, Addendum, Archive, Correctable, Correction, Error, FileHash, PatientId, ReportText, Result, Study,
    StudyDetails, StudyId, audit, resent_images,
};

/// What a file says now of a study that the archive has. Whatever it leaves out corrects nothing.
#[derive(Clone, Debug)]
pub struct Resent {
    pub file: FileHash,
    pub details: StudyDetails,
    pub report: Option<ReportText>,
    /// Who an addendum is from.
    pub source: String,
}

/// Which of the waiting corrections are meant. What is `None` narrows nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Waiting<'a> {
    pub patient: Option<PatientId>,
    pub study: Option<StudyId>,
    /// The file that brought them.
    pub file: Option<&'a FileHash>,
}

#[derive(sqlx::FromRow)]
struct Row {
    study: StudyId,
    what: Correctable,
    resent: String,
    utc_offset: Option<i32>,
    source: String,
    file: FileHash,
}

impl Archive {
    /// Keeps whatever `resent` says otherwise than the study, in place of an earlier correction of the same thing.
    pub async fn offer_corrections(&self, study: StudyId, resent: &Resent) -> Result<()> {
        let Resent { file, details, report, source } = resent;
        let said = [
            (Correctable::Date, details.date.map(|date| date.to_string())),
            (Correctable::Time, details.time.map(|time| time.to_string())),
            (Correctable::Order, details.sequence.map(|order| order.to_string())),
            (Correctable::Report, report.as_ref().map(ReportText::whole)),
        ];
        let of_study = Waiting { study: Some(study), ..Waiting::default() };
        let mut snapshot = self.pool.begin().await?;
        let (known, mut differing) = (study_of(&mut snapshot, study).await?, Vec::new());
        for (what, said) in said.into_iter().filter_map(|(what, said)| Some((what, said?))) {
            differing.extend(correction(&mut snapshot, &known, what, said).await?);
        }
        let offered_before = rows(&mut snapshot, of_study).await?;
        snapshot.commit().await?;
        if differing.is_empty() && offered_before.is_empty() {
            return Ok(());
        }

        let mut transaction = self.write().await?;
        let forget = sqlx::query("DELETE FROM corrections WHERE study = ? AND file = ?");
        forget.bind(study).bind(file).execute(&mut *transaction).await?;
        for Correction { what, resent, .. } in differing {
            let keep = sqlx::query("REPLACE INTO corrections VALUES (?, ?, ?, ?, ?, ?)");
            let keep = keep.bind(study).bind(what).bind(resent).bind(details.utc_offset).bind(source).bind(file);
            keep.execute(&mut *transaction).await?;
        }
        // A new image may have filled in what an earlier correction offered.
        let open: Vec<_> = waiting(&mut transaction, of_study).await?.iter().map(|(it, _)| it.what).collect();
        let settled =
            sqlx::query("DELETE FROM corrections WHERE study = ? AND what NOT IN (SELECT value FROM json_each(?))");
        settled.bind(study).bind(Json(open)).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn corrections(&self, which: Waiting<'_>) -> Result<Vec<Correction>> {
        let mut snapshot = self.pool.begin().await?;
        let headers = resent_images::waiting(&mut snapshot, which).await?;
        Ok(waiting(&mut snapshot, which).await?.into_iter().map(|(correction, _)| correction).chain(headers).collect())
    }

    /// How many studies have corrections waiting, and the first of them.
    pub async fn count_corrections(&self) -> Result<(u32, Option<StudyId>)> {
        let query = sqlx::query_as(
            "SELECT count(*), min(study) FROM (SELECT study FROM corrections UNION SELECT study FROM resent_images)",
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// Returns what was taken. A final report never changes, so an imported one gains the new text as an addendum.
    pub async fn take_corrections(&self, which: Waiting<'_>, actor: &str) -> Result<Vec<Correction>> {
        self.settle(which, Action::Corrected, actor).await
    }

    /// Returns what was dismissed.
    pub async fn dismiss_corrections(&self, which: Waiting<'_>, actor: &str) -> Result<Vec<Correction>> {
        self.settle(which, Action::DismissedCorrection, actor).await
    }

    async fn settle(&self, which: Waiting<'_>, action: Action, actor: &str) -> Result<Vec<Correction>> {
        let mut transaction = self.write().await?;
        let waiting = waiting(&mut transaction, which).await?;
        for (Correction { study, what, stored, resent, .. }, row) in &waiting {
            if action == Action::Corrected {
                apply(&mut transaction, row).await?;
            }
            // The log outlives a deleted patient, so it holds no report. The study keeps both.
            let detail = match (what, action) {
                (Correctable::Report, Action::Corrected) => "report, by an addendum".into(),
                (Correctable::Report, _) => "report".into(),
                _ => format!("{what} from {stored} to {resent}"),
            };
            audit::in_detail(&mut transaction, actor, action, *study, &detail).await?;
            let forget = sqlx::query("DELETE FROM corrections WHERE study = ? AND what = ?");
            forget.bind(study).bind(what).execute(&mut *transaction).await?;
        }
        let headers = resent_images::settle(&mut transaction, which, action, actor).await?;
        transaction.commit().await?;
        Ok(waiting.into_iter().map(|(correction, _)| correction).chain(headers).collect())
    }
}

impl std::fmt::Display for Correctable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl std::fmt::Display for Correction {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Correction { what, stored, resent, .. } = self;
        write!(formatter, "The archive has the {what} \"{stored}\", and this has \"{resent}\".")
    }
}

async fn apply(database: &mut SqliteConnection, row: &Row) -> Result<()> {
    let Row { study, what, resent, utc_offset, source, file } = row;
    let update = match what {
        Correctable::Date => "UPDATE studies SET date = ?1, utc_offset = coalesce(?3, utc_offset) WHERE id = ?2",
        Correctable::Time => "UPDATE studies SET time = ?1, utc_offset = coalesce(?3, utc_offset) WHERE id = ?2",
        Correctable::Order => "UPDATE studies SET sequence = ?1 WHERE id = ?2",
        // `resent_images` has a table of its own.
        Correctable::Header => return Ok(()),
        Correctable::Report => {
            let addendum = Addendum {
                text: format!("{CORRECTED_REPORT}{resent}"),
                author: source.clone(),
                account: None,
                at: Utc::now(),
            };
            add_addendum(database, *study, &addendum).await?;
            return take_addenda(database, *study, file, source).await;
        }
    };
    sqlx::query(update).bind(resent).bind(study).bind(utc_offset).execute(database).await?;
    Ok(())
}

async fn rows(database: &mut SqliteConnection, Waiting { patient, study, file }: Waiting<'_>) -> Result<Vec<Row>> {
    let mut sql = QueryBuilder::new("SELECT * FROM corrections WHERE true");
    if let Some(patient) = patient {
        sql.push(" AND study IN (SELECT id FROM studies WHERE patient = ").push_bind(patient).push(")");
    }
    if let Some(study) = study {
        sql.push(" AND study = ").push_bind(study);
    }
    if let Some(file) = file {
        sql.push(" AND file = ").push_bind(file);
    }
    Ok(sql.push(" ORDER BY study, rowid").build_query_as().fetch_all(database).await?)
}

/// Leaves out what the study has come to say in the meantime.
async fn waiting(database: &mut SqliteConnection, which: Waiting<'_>) -> Result<Vec<(Correction, Row)>> {
    let mut waiting = Vec::new();
    for row in rows(database, which).await? {
        let study = study_of(database, row.study).await?;
        waiting.extend(correction(database, &study, row.what, row.resent.clone()).await?.map(|it| (it, row)));
    }
    Ok(waiting)
}

async fn study_of(database: &mut SqliteConnection, study: StudyId) -> Result<Study> {
    let query = sqlx::query_as("SELECT * FROM studies WHERE id = ?");
    query.bind(study).fetch_optional(database).await?.ok_or(Error::NotFound("study"))
}

/// `None` where the study says the same. A report that was written here is never corrected.
async fn correction(
    database: &mut SqliteConnection,
    Study { id, details, .. }: &Study,
    what: Correctable,
    resent: String,
) -> Result<Option<Correction>> {
    fn or_unknown(value: Option<impl ToString>) -> Option<String> {
        Some(value.map_or("unknown".into(), |value| value.to_string()))
    }
    let stored = match what {
        Correctable::Date => or_unknown(details.date),
        Correctable::Time => or_unknown(details.time),
        Correctable::Order => or_unknown(details.sequence),
        Correctable::Report => {
            let report = reports::stored(database, *id).await?;
            let text = report.final_text().filter(|_| report.signed.last().is_some_and(|signed| signed.imported));
            text.filter(|text| !text.says(&ReportText::of_whole(&resent))).map(|text| text.whole())
        }
        Correctable::Header => None,
    };
    let stored = stored.filter(|stored| *stored != resent);
    Ok(stored.map(|stored| Correction { study: *id, study_uid: details.uid.clone(), what, stored, resent }))
}
