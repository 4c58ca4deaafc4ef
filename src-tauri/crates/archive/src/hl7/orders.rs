//! Keeping, listing and deleting orders.

use std::collections::BTreeMap;

use chrono::Utc;
use sqlx::types::Json;
use sqlx::{QueryBuilder, Sqlite, SqliteConnection};

use super::Effects;
use super::matching::{apply, relink_order};
use super::people::{self, Identifier, Person, family, orders_under, person_of};
use crate::{
    Action, Archive, Error, Order, OrderId, OrderLink, OrderQuery, OrderState, PatientId, Result, StudyId, audit,
};

/// The fields of an order that its result repeats, which only `exchange` reads.
type Echo = BTreeMap<String, Vec<Vec<String>>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OrderControl {
    New,
    Change,
    Cancel,
}

/// What is `None` stays as an earlier message had it. Empty text erases that.
#[derive(Clone, Debug)]
pub struct NewOrder {
    pub control: OrderControl,
    pub person: Person,
    pub placer: Option<String>,
    pub filler: Option<String>,
    pub accession: Option<String>,
    /// Stands in for the accession number of an order that never gives one.
    pub usual_accession: Option<String>,
    pub procedure: Option<String>,
    pub indication: Option<String>,
    pub urgent: Option<bool>,
    pub referrer: Option<String>,
    pub ward: Option<String>,
    pub echo: Echo,
}

/// An order that is linked with a study.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StudyOrder {
    pub id: OrderId,
    pub link: OrderLink,
    pub difference: Option<String>,
    pub cancelled: bool,
    pub accession: Option<String>,
    pub referrer: Option<String>,
    pub ward: Option<String>,
    #[sqlx(json)]
    pub echo: Echo,
    #[sqlx(skip)]
    pub person: Person,
}

impl Archive {
    /// Those that need a reader first, then the newest.
    pub async fn orders(&self, query: &OrderQuery, limit: u32) -> Result<Vec<Order>> {
        let mut sql = QueryBuilder::<Sqlite>::new(
            "SELECT * FROM (
                 SELECT orders.*, identifier, iif(issuer = '', universal_issuer, issuer) AS issuer, FALSE AS synthetic,
                        id IN doubtful_orders AS doubtful,
                        CASE WHEN cancelled THEN 'cancelled' ELSE coalesce(
                            (SELECT max(link) FROM order_links WHERE order_links.order_id = id AND link != 'apart'),
                            'waiting') END AS state
                 FROM orders JOIN order_identifiers ON order_identifiers.rowid = (
                     SELECT rowid FROM order_identifiers WHERE order_id = id ORDER BY former, place LIMIT 1))",
        );
        let search = query.search.trim();
        if !search.is_empty() {
            sql.push(" WHERE accession = ").push_bind(search);
            sql.push(" OR id IN (SELECT order_id FROM order_identifiers WHERE identifier = ")
                .push_bind(search)
                .push(")");
        } else if !query.all {
            sql.push(" WHERE doubtful OR state = 'waiting'");
        }
        sql.push(" ORDER BY doubtful DESC, id DESC LIMIT ").push_bind(limit);
        let mut snapshot = self.pool.begin().await?;
        let mut orders: Vec<Order> = sql.build_query_as().fetch_all(&mut *snapshot).await?;
        for order in &mut orders {
            let studies = sqlx::query_as(
                "SELECT patient_records.*, id AS study, uid AS study_uid, date, accession, link, difference
                 FROM (SELECT study AS linked, link, difference FROM order_links WHERE order_id = ?1
                       UNION ALL
                       SELECT * FROM (
                           SELECT DISTINCT studies.id, 'offered', NULL
                           FROM order_identifiers CROSS JOIN patients USING (identifier)
                                CROSS JOIN studies ON studies.patient = patients.id
                           WHERE ?2 AND order_id = ?1 AND status NOT IN ('final', 'addended') AND NOT EXISTS (
                               SELECT 1 FROM order_links
                               WHERE study = studies.id AND (link = 'matched' OR order_links.order_id = ?1))
                           ORDER BY date DESC, time DESC LIMIT 3))
                 CROSS JOIN studies ON id = linked CROSS JOIN patient_records USING (patient)",
            );
            let is_open = matches!(order.state, OrderState::Waiting | OrderState::Mismatched);
            order.studies = studies.bind(order.id).bind(is_open).fetch_all(&mut *snapshot).await?;
        }
        Ok(orders)
    }

    /// How many orders and updates wait for a reader.
    pub async fn count_hl7_doubts(&self) -> Result<u32> {
        let query = sqlx::query_scalar(
            "SELECT (SELECT count(*) FROM doubtful_orders) + (SELECT count(*) FROM patient_updates)",
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// Oldest first, and those that are cancelled last.
    pub async fn orders_of(&self, study: StudyId) -> Result<Vec<StudyOrder>> {
        let mut snapshot = self.pool.begin().await?;
        let query = sqlx::query_as(
            "SELECT * FROM order_links JOIN orders ON id = order_id WHERE study = ? ORDER BY cancelled, id",
        );
        let mut orders: Vec<StudyOrder> = query.bind(study).fetch_all(&mut *snapshot).await?;
        for order in &mut orders {
            order.person = person_of(&mut snapshot, order.id, false).await?;
        }
        Ok(orders)
    }

    /// Its studies get back what they said without it.
    pub async fn delete_order(&self, order: OrderId, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        person_of(&mut transaction, order, false).await?;
        audit::about_order(&mut transaction, actor, Action::DeletedOrder, order, None).await?;
        delete(&mut transaction, order).await?;
        Ok(transaction.commit().await?)
    }
}

async fn delete(database: &mut SqliteConnection, order: OrderId) -> Result<()> {
    let studies = sqlx::query_scalar("SELECT study FROM order_links WHERE order_id = ?");
    let studies: Vec<StudyId> = studies.bind(order).fetch_all(&mut *database).await?;
    sqlx::query("DELETE FROM orders WHERE id = ?").bind(order).execute(&mut *database).await?;
    for study in studies {
        apply(database, study).await?;
    }
    Ok(())
}

/// Those of the patient's studies, and those under any of their IDs that belong to nobody else's study.
pub(crate) async fn delete_orders_of(database: &mut SqliteConnection, patient: PatientId) -> Result<()> {
    let matched = sqlx::query_scalar(
        "SELECT order_id FROM studies JOIN order_links ON study = id WHERE patient = ? AND link = 'matched'",
    );
    let mut orders: Vec<OrderId> = matched.bind(patient).fetch_all(&mut *database).await?;
    for record in family(database, patient).await? {
        let Some(identifier) = record.identity.identifier.clone() else { continue };
        for order in orders_under(database, &[Identifier { identifier, ..Identifier::default() }], true).await? {
            let is_anothers = sqlx::query_scalar(
                "SELECT EXISTS (SELECT 1 FROM order_links JOIN studies ON id = study
                                WHERE order_id = ? AND link = 'matched' AND patient != ?)",
            );
            if is_anothers.bind(order).bind(patient).fetch_one(&mut *database).await? {
                continue;
            }
            for identifier in person_of(database, order, true).await?.identifiers {
                if identifier.fit(database, &record.identity).await? >= people::Fit::Unqualified {
                    orders.push(order);
                }
            }
        }
    }
    for order in orders {
        delete(database, order).await?;
    }
    Ok(())
}

/// An order is known again by its sender, its numbers and its patient. Under another patient, it is another order.
pub(super) async fn receive(
    database: &mut SqliteConnection,
    sender: &str,
    new: &NewOrder,
    effects: &mut Effects,
) -> Result<()> {
    let numbered = sqlx::query_scalar(
        "SELECT id FROM orders WHERE sender = ?1 AND (placer = ?2 OR filler = ?3 OR accession = ?4)
           AND coalesce(placer = ?2, TRUE) AND coalesce(filler = ?3, TRUE)
           AND coalesce(accession = ?4 OR accession = filler OR accession = placer, TRUE)",
    );
    let numbered = numbered.bind(sender).bind(&new.placer).bind(&new.filler).bind(&new.accession);
    let numbered: Vec<OrderId> = numbered.fetch_all(&mut *database).await?;
    let (stated, mut orders) = (&new.person.identifiers, Vec::new());
    for &order in &numbered {
        if stated.is_empty() || person_of(database, order, true).await?.shares_an_id_with(&new.person) {
            orders.push(order);
        }
    }
    if orders.is_empty() {
        match new.control {
            OrderControl::Cancel if !numbered.is_empty() => return Err(Error::CancelsAnothersOrder),
            OrderControl::Cancel if stated.is_empty() => return Ok(()),
            _ if stated.is_empty() => return Err(Error::NotFound("order")),
            _ => {}
        }
        let add = sqlx::query("INSERT INTO orders (sender, received_at) VALUES (?, ?)").bind(sender).bind(Utc::now());
        orders.push(OrderId(add.execute(&mut *database).await?.last_insert_rowid()));
    }
    let (action, cancelled) = match new.control {
        OrderControl::New => (Action::Ordered, Some(false)),
        OrderControl::Change => (Action::ChangedOrder, None),
        OrderControl::Cancel => (Action::CancelledOrder, Some(true)),
    };
    for order in orders {
        // A filler's number that comes late takes the place of the placer's, which stood in for the accession number.
        sqlx::query(
            "UPDATE orders SET placer = coalesce(?2, placer), filler = coalesce(?3, filler),
                 accession = coalesce(?4, iif(filler IS NULL AND accession = placer, ?5, NULL), accession, ?5),
                 procedure = coalesce(?6, procedure), indication = nullif(coalesce(?7, indication), ''),
                 urgent = coalesce(?8, urgent), referrer = nullif(coalesce(?9, referrer), ''),
                 ward = nullif(coalesce(?10, ward), ''), echo = json_patch(echo, ?11), cancelled = coalesce(?12, cancelled)
             WHERE id = ?1",
        )
        .bind(order)
        .bind(&new.placer)
        .bind(&new.filler)
        .bind(&new.accession)
        .bind(&new.usual_accession)
        .bind(&new.procedure)
        .bind(&new.indication)
        .bind(new.urgent)
        .bind(&new.referrer)
        .bind(&new.ward)
        .bind(Json(&new.echo))
        .bind(cancelled)
        .execute(&mut *database)
        .await?;
        people::describe(database, order, &new.person).await?;
        audit::about_order(database, sender, action, order, None).await?;
        relink_order(database, order).await?;
        let is_doubtful = sqlx::query_scalar::<_, bool>("SELECT ? IN doubtful_orders");
        effects.doubtful |= is_doubtful.bind(order).fetch_one(&mut *database).await?;
        effects.orders += 1;
    }
    Ok(())
}
