//! A study that comes again with another date, order or report. Nothing changes until someone takes the correction.

use chrono::Utc;
use sqlx::SqliteConnection;

use crate::reports::{add_addendum, same_words};
use crate::{Action, Addendum, Archive, Error, ReportText, Result, SignedReport, Study, StudyDetails, StudyId, audit};

/// What a file says now of a study that the archive has. Whatever it leaves out corrects nothing.
#[derive(Clone, Debug)]
pub struct Resent {
    pub details: StudyDetails,
    pub report: Option<ReportText>,
    /// Who an addendum is from.
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub what: &'static str,
    pub stored: String,
    pub resent: String,
}

const REPORT: &str = "report";

impl Archive {
    /// How `resent` differs from the study. If there is someone who `takes` it, the study is corrected too. A final report
    /// never changes, so an imported one gains the new text as an addendum, and one that was signed here is left alone.
    pub async fn correct(&self, study: StudyId, resent: &Resent, takes: Option<&str>) -> Result<Vec<Difference>> {
        let mut transaction = if takes.is_some() { self.write().await? } else { self.pool.begin().await? };
        let stored: Option<Study> =
            sqlx::query_as("SELECT * FROM studies WHERE id = ?").bind(study).fetch_optional(&mut *transaction).await?;
        let (old, new) = (stored.ok_or(Error::NotFound("study"))?.details, &resent.details);
        let differences = [
            differing("date", old.date, new.date),
            differing("time", old.time, new.time),
            differing("order", old.sequence, new.sequence),
            report_difference(&mut transaction, study, resent.report.as_ref()).await?,
        ];
        let differences: Vec<_> = differences.into_iter().flatten().collect();
        let Some(actor) = takes.filter(|_| !differences.is_empty()) else { return Ok(differences) };

        sqlx::query(
            "UPDATE studies SET date = coalesce(?, date), time = coalesce(?, time), utc_offset = coalesce(?, utc_offset),
                                sequence = coalesce(?, sequence) WHERE id = ?",
        )
        .bind(new.date)
        .bind(new.time)
        .bind(new.utc_offset)
        .bind(new.sequence)
        .bind(study)
        .execute(&mut *transaction)
        .await?;
        for Difference { what, stored, resent: text } in &differences {
            // The log outlives a deleted patient, so it holds no report. The study keeps both.
            let mut detail = format!("{what} from {stored} to {text}");
            if *what == REPORT {
                let addendum = Addendum { text: as_addendum(text), author: resent.source.clone(), at: Utc::now() };
                add_addendum(&mut transaction, study, &addendum).await?;
                detail = "report, by an addendum".into();
            }
            audit::in_detail(&mut transaction, actor, Action::Corrected, study, &detail).await?;
        }
        transaction.commit().await?;
        Ok(differences)
    }
}

fn differing<T: PartialEq + ToString>(what: &'static str, stored: Option<T>, resent: Option<T>) -> Option<Difference> {
    let resent = resent.filter(|resent| stored.as_ref() != Some(resent))?.to_string();
    Some(Difference { what, stored: stored.map_or("unknown".into(), |it| it.to_string()), resent })
}

async fn report_difference(
    database: &mut SqliteConnection,
    study: StudyId,
    resent: Option<&ReportText>,
) -> Result<Option<Difference>> {
    let whole = |text: &ReportText| format!("{} {}", text.findings, text.impression).trim().to_owned();
    let Some(resent) = resent.map(whole) else { return Ok(None) };
    let signed = sqlx::query_as("SELECT * FROM signed_reports WHERE study = ? AND stage = 'final' AND imported");
    let Some(SignedReport { content, .. }) = signed.bind(study).fetch_optional(&mut *database).await? else {
        return Ok(None);
    };
    let addenda = sqlx::query_scalar("SELECT text FROM addenda WHERE study = ? ORDER BY id DESC");
    let addenda: Vec<String> = addenda.bind(study).fetch_all(database).await?;
    let stored = addenda.iter().find_map(|text| Some(text.strip_prefix(CORRECTED_REPORT)?.to_owned()));
    let stored = stored.unwrap_or_else(|| whole(&content.text));
    Ok((!same_words(&stored, &resent)).then_some(Difference { what: REPORT, stored, resent }))
}

/// How an addendum begins that stands in for the whole report.
pub const CORRECTED_REPORT: &str = "The report was corrected at its source, and now reads: ";

fn as_addendum(report: &str) -> String {
    format!("{CORRECTED_REPORT}{report}")
}
