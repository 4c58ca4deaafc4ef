//! Brings orders and studies together, whichever comes first, by accession number and patient.

use sqlx::SqliteConnection;

use super::people::{Fit, contradiction, family, person_of};
use crate::{Action, Archive, Error, OrderId, OrderLink, PatientId, Result, StudyId, audit};

/// Stands in the audit log for a match that no reader made.
const AUTOMATIC: &str = "import";

impl Archive {
    /// Unless `same_patient` vouches for them, the two patients must agree.
    pub async fn match_order(&self, order: OrderId, study: StudyId, same_patient: bool, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        if let Some(difference) = difference(&mut transaction, order, study).await?.filter(|_| !same_patient) {
            return Err(Error::OrderOfAnother(difference));
        }
        settle(&mut transaction, order, study, OrderLink::Matched, actor).await?;
        Ok(transaction.commit().await?)
    }

    /// The study gets back what it said without the order, and the order waits for other images.
    pub async fn part_order(&self, order: OrderId, study: StudyId, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        difference(&mut transaction, order, study).await?;
        settle(&mut transaction, order, study, OrderLink::Apart, actor).await?;
        Ok(transaction.commit().await?)
    }
}

async fn settle(
    database: &mut SqliteConnection,
    order: OrderId,
    study: StudyId,
    link: OrderLink,
    actor: &str,
) -> Result<()> {
    let settle = sqlx::query("REPLACE INTO order_links VALUES (?, ?, ?, NULL, TRUE)");
    settle.bind(order).bind(study).bind(link).execute(&mut *database).await?;
    let action = if link == OrderLink::Matched { Action::MatchedOrder } else { Action::PartedOrder };
    audit::about_order(database, actor, action, order, Some(study)).await?;
    apply(database, study).await
}

/// What keeps the order's patient from being the study's.
async fn difference(database: &mut SqliteConnection, order: OrderId, study: StudyId) -> Result<Option<&'static str>> {
    let person = person_of(database, order, true).await?;
    let patient = sqlx::query_scalar("SELECT patient FROM studies WHERE id = ?").bind(study);
    let patient = patient.fetch_optional(&mut *database).await?.ok_or(Error::NotFound("study"))?;
    let (mut nearest, mut contradicted) = (Fit::OtherId, None);
    for record in family(database, patient).await? {
        for identifier in &person.identifiers {
            let fit = identifier.fit(database, &record.identity).await?;
            nearest = nearest.max(fit);
            if fit >= Fit::Unqualified {
                match contradiction(&record.identity, &person.identity("", "")) {
                    None => return Ok(None),
                    found => contradicted = contradicted.or(found),
                }
            }
        }
    }
    Ok(contradicted.or(Some(if nearest == Fit::OtherIssuer { "issuer of the ID" } else { "ID" })))
}

/// After a header has added to a study or corrected it. What it says stays, where no order says otherwise.
pub(crate) async fn relink_study(database: &mut SqliteConnection, study: StudyId) -> Result<()> {
    let keep = sqlx::query(
        "UPDATE unordered_details AS own
         SET indication = iif(said.indications, own.indication, studies.indication),
             referrer = iif(said.referrers, own.referrer, studies.referrer), ward = iif(said.wards, own.ward, studies.ward)
         FROM studies, (SELECT count(indication) AS indications, count(referrer) AS referrers, count(ward) AS wards
                        FROM order_links JOIN orders ON id = order_id WHERE study = ?1 AND link = 'matched') AS said
         WHERE own.study = ?1 AND studies.id = ?1",
    );
    keep.bind(study).execute(&mut *database).await?;
    relink(database, study).await
}

/// Holds a study to the orders that have its accession number. What a reader has settled stays.
async fn relink(database: &mut SqliteConnection, study: StudyId) -> Result<()> {
    let pairs = sqlx::query_as(
        "SELECT orders.id, coalesce(orders.accession = studies.accession, FALSE), link, difference, coalesce(by_reader, FALSE)
         FROM studies CROSS JOIN orders LEFT JOIN order_links ON study = ?1 AND order_id = orders.id
         WHERE studies.id = ?1 AND orders.id IN (
             SELECT id FROM orders WHERE accession = (SELECT accession FROM studies WHERE id = ?1)
             UNION ALL SELECT order_id FROM order_links WHERE study = ?1)",
    );
    type Pair = (OrderId, bool, Option<OrderLink>, Option<String>, bool);
    let pairs: Vec<Pair> = pairs.bind(study).fetch_all(&mut *database).await?;
    if pairs.is_empty() {
        return Ok(());
    }
    for (order, shares_accession, was, differed, _) in pairs.into_iter().filter(|(.., by_reader)| !by_reader) {
        let difference = difference(database, order, study).await?;
        let link = if difference.is_none() { OrderLink::Matched } else { OrderLink::Mismatched };
        if !shares_accession {
            let forget = sqlx::query("DELETE FROM order_links WHERE order_id = ? AND study = ?");
            forget.bind(order).bind(study).execute(&mut *database).await?;
        } else if (was, differed.as_deref()) != (Some(link), difference) {
            let note = sqlx::query("REPLACE INTO order_links VALUES (?, ?, ?, ?, FALSE)");
            note.bind(order).bind(study).bind(link).bind(difference).execute(&mut *database).await?;
            if link == OrderLink::Matched {
                audit::about_order(database, AUTOMATIC, Action::MatchedOrder, order, Some(study)).await?;
            }
        }
    }
    apply(database, study).await
}

pub(super) async fn relink_order(database: &mut SqliteConnection, order: OrderId) -> Result<()> {
    let studies = sqlx::query_scalar(
        "SELECT id FROM studies WHERE accession COLLATE NOCASE = (SELECT accession FROM orders WHERE id = ?1)
                                  AND accession IS NOT NULL
         UNION SELECT study FROM order_links WHERE order_id = ?1",
    );
    for study in studies.bind(order).fetch_all(&mut *database).await? {
        relink(database, study).await?;
    }
    Ok(())
}

/// After a merge, or its undoing.
pub(crate) async fn relink_patient(database: &mut SqliteConnection, patient: PatientId) -> Result<()> {
    let studies =
        sqlx::query_scalar("SELECT DISTINCT id FROM studies JOIN order_links ON study = id WHERE patient = ?");
    for study in studies.bind(patient).fetch_all(&mut *database).await? {
        relink(database, study).await?;
    }
    Ok(())
}

/// Has the study say what its orders say, and otherwise what it said before. A result that a mismatch held is due again.
pub(super) async fn apply(database: &mut SqliteConnection, study: StudyId) -> Result<()> {
    let apply = sqlx::query(
        "INSERT OR IGNORE INTO unordered_details
         SELECT id, indication, referrer, ward, urgent, FALSE FROM studies
         WHERE id = ?1 AND EXISTS (SELECT 1 FROM order_links WHERE study = ?1 AND link = 'matched');
         UPDATE unordered_details SET urgent = (SELECT urgent FROM studies WHERE id = ?1)
         WHERE study = ?1 AND NOT urgent_orders;

         WITH matched AS (SELECT orders.* FROM order_links JOIN orders ON id = order_id WHERE study = ?1 AND link = 'matched'),
              ordered AS (SELECT EXISTS (SELECT 1 FROM matched WHERE urgent AND NOT cancelled) AS is_urgent)
         UPDATE studies SET
             indication = coalesce((SELECT group_concat(reason, '; ') FROM (
                 SELECT indication AS reason FROM matched WHERE cancelled = (SELECT min(cancelled) FROM matched)
                 GROUP BY indication ORDER BY min(id))), own.indication),
             referrer = coalesce(
                 (SELECT referrer FROM matched WHERE referrer NOTNULL ORDER BY cancelled, id DESC LIMIT 1), own.referrer),
             ward = coalesce((SELECT ward FROM matched WHERE ward NOTNULL ORDER BY cancelled, id DESC LIMIT 1), own.ward),
             urgent = iif(is_urgent = own.urgent_orders, studies.urgent, is_urgent OR own.urgent)
         FROM unordered_details AS own, ordered WHERE own.study = ?1 AND studies.id = ?1;

         UPDATE unordered_details SET urgent_orders = EXISTS (
             SELECT 1 FROM order_links JOIN orders ON id = order_id
             WHERE order_links.study = ?1 AND link = 'matched' AND orders.urgent AND NOT cancelled)
         WHERE study = ?1;
         DELETE FROM unordered_details
         WHERE study = ?1 AND NOT EXISTS (SELECT 1 FROM order_links WHERE study = ?1 AND link = 'matched');
         UPDATE hl7_results SET tried_at = NULL WHERE study = ?1 AND NOT sent",
    );
    apply.bind(study).execute(database).await?;
    Ok(())
}
