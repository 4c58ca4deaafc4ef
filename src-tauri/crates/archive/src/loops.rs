//! Calls that are still to be made, and follow-ups that fall due.

use chrono::{Local, NaiveDate, Utc};
use sqlx::types::Json;
use sqlx::{QueryBuilder, SqliteConnection};

use crate::{Action, Archive, Duty, Error, Loop, LoopId, PatientId, Result, StudyId, audit};

/// Which loops are meant. What is `None` narrows nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopQuery {
    pub study: Option<StudyId>,
    pub patient: Option<PatientId>,
    pub with_closed: bool,
}

impl Archive {
    /// Calls first, the oldest on top, and then follow-ups as they fall due.
    pub async fn loops(&self, LoopQuery { study, patient, with_closed }: LoopQuery) -> Result<Vec<Loop>> {
        let mut sql = QueryBuilder::new(
            "SELECT loops.*, uid AS study_uid, date AS study_date, identifier AS patient_id, name AS patient_name,
                    coalesce(closed_at IS NULL AND due < ",
        );
        sql.push_bind(Local::now().date_naive());
        sql.push(", FALSE) AS overdue FROM loops JOIN studies ON studies.id = study");
        sql.push(" JOIN patients ON patients.id = patient WHERE true");
        if !with_closed {
            sql.push(" AND closed_at IS NULL");
        }
        if let Some(study) = study {
            sql.push(" AND study = ").push_bind(study);
        }
        if let Some(patient) = patient {
            sql.push(" AND patient = ").push_bind(patient);
        }
        Ok(sql.push(" ORDER BY due, loops.id").build_query_as().fetch_all(&self.pool).await?)
    }

    pub async fn close_loop(&self, id: LoopId, outcome: &str, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let close = sqlx::query_as(
            "UPDATE loops SET closed_at = ?, closed_by = ?, outcome = ? WHERE id = ? AND closed_at IS NULL
             RETURNING study, due IS NULL",
        );
        let closed = close.bind(Utc::now()).bind(actor).bind(outcome).bind(id).fetch_optional(&mut *transaction);
        let (study, is_call) = closed.await?.ok_or(Error::NotFound("open call or follow-up"))?;
        let action = if is_call { Action::DismissedCall } else { Action::ClosedFollowUp };
        audit::about_study(&mut transaction, actor, action, study).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn move_follow_up(&self, id: LoopId, due: NaiveDate, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let update = sqlx::query_scalar(
            "UPDATE loops SET due = ? WHERE id = ? AND kind = 'follow_up' AND closed_at IS NULL RETURNING study",
        );
        let study = update.bind(due).bind(id).fetch_optional(&mut *transaction).await?;
        let study = study.ok_or(Error::NotFound("open follow-up"))?;
        audit::in_detail(&mut transaction, actor, Action::MovedFollowUp, study, &format!("to {due}")).await?;
        Ok(transaction.commit().await?)
    }
}

/// A duty that the study has already is not opened twice, unless it is a call that has been made since.
pub(crate) async fn open(database: &mut SqliteConnection, study: StudyId, duties: &[Duty], by: &str) -> Result<()> {
    for Duty { kind, words, due } in duties {
        let open = sqlx::query(
            "UPDATE loops SET due = ?4 WHERE (study, kind, words) = (?1, ?2, ?3) AND closed_at IS NULL;
             INSERT INTO loops (study, kind, words, due, opened_at, opened_by) SELECT ?1, ?2, ?3, ?4, ?5, ?6
             WHERE NOT EXISTS (SELECT 1 FROM loops WHERE (study, kind, words) = (?1, ?2, ?3)
                                                     AND (closed_at IS NULL OR kind = 'follow_up'))",
        );
        open.bind(study).bind(kind).bind(words).bind(due).bind(Utc::now()).bind(by).execute(&mut *database).await?;
    }
    Ok(())
}

/// A new version of the report takes the place of the last, and so do its recommendations.
pub(crate) async fn drop_other_follow_ups(
    database: &mut SqliteConnection,
    study: StudyId,
    kept: &[Duty],
) -> Result<()> {
    let delete = sqlx::query(
        "DELETE FROM loops WHERE study = ? AND kind = 'follow_up' AND closed_at IS NULL
           AND words NOT IN (SELECT value ->> 'words' FROM json_each(?) WHERE value ->> 'kind' = 'follow_up')",
    );
    delete.bind(study).bind(Json(kept)).execute(database).await?;
    Ok(())
}

/// One call tells all that the study has outstanding.
pub(crate) async fn close_calls(
    database: &mut SqliteConnection,
    study: StudyId,
    outcome: &str,
    by: &str,
) -> Result<()> {
    let close = sqlx::query(
        "UPDATE loops SET closed_at = ?, closed_by = ?, outcome = ?
         WHERE study = ? AND kind != 'follow_up' AND closed_at IS NULL",
    );
    close.bind(Utc::now()).bind(by).bind(outcome).bind(study).execute(database).await?;
    Ok(())
}
