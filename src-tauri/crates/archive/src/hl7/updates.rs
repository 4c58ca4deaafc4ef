//! Updates and merges of patients. Either becomes a merge into a record that says what the sender says, so that files
//! with the old name or ID still find their patient, and a reader can undo it.

use chrono::{DateTime, Utc};
use sqlx::SqliteConnection;

use super::Effects;
use super::matching::relink_order;
use super::people::{self, Fit, Identifier, Person, contradiction, holder, orders_under, person_of};
use crate::identity::{add_patient, complete_patient};
use crate::{
    Action, Archive, Error, Identity, OrderId, Origin, Patient, PatientId, PatientUpdate, Result, UpdateId, audit,
    patients,
};

/// More people than this under one ID are an anonymiser's work, and no sender means one of them.
const FEW: u32 = 32;

/// A record that has an ID of the message.
struct Candidate {
    record: Patient,
    holder: PatientId,
    /// By the issuer, or because an order under this ID is matched with one of their studies.
    is_proven: bool,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: UpdateId,
    patient: PatientId,
    #[sqlx(flatten)]
    stated: Identity,
    sender: String,
    received_at: DateTime<Utc>,
}

impl Archive {
    pub async fn patient_updates(&self) -> Result<Vec<PatientUpdate>> {
        let rows = sqlx::query_as("SELECT *, FALSE AS synthetic FROM patient_updates ORDER BY id");
        let mut updates = Vec::new();
        for Row { id, patient, stated, sender, received_at } in rows.fetch_all(&self.pool).await? {
            updates.push(PatientUpdate { id, patient: self.patient(patient).await?, stated, sender, received_at });
        }
        Ok(updates)
    }

    /// Takes or dismisses it.
    pub async fn settle_patient_update(&self, update: UpdateId, take: bool, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let row = sqlx::query_as("DELETE FROM patient_updates WHERE id = ? RETURNING *, FALSE AS synthetic");
        let row: Row = row.bind(update).fetch_optional(&mut *transaction).await?.ok_or(Error::NotFound("update"))?;
        match take {
            true => drop(rename(&mut transaction, row.patient, &row.stated, actor).await?),
            false => audit::about_patient(&mut transaction, actor, Action::DismissedUpdate, row.patient).await?,
        }
        Ok(transaction.commit().await?)
    }
}

impl Candidate {
    fn agrees_with(&self, person: &Person) -> bool {
        contradiction(&self.record.identity, &person.identity("", "")).is_none()
    }

    /// Without an issuer or an order, the same name and date of birth will do.
    fn is_surely(&self, person: &Person) -> bool {
        let Identity { name, birth_date, .. } = &self.record.identity;
        let both_say = name.is_some() && person.name.is_some() && birth_date.and(person.birth_date).is_some();
        self.is_proven || both_say && self.agrees_with(person)
    }
}

async fn candidates(database: &mut SqliteConnection, id: &Identifier) -> Result<Vec<Candidate>> {
    let records = sqlx::query_as("SELECT * FROM patient_records WHERE identifier = ? LIMIT ?");
    let records: Vec<Patient> = records.bind(&id.identifier).bind(FEW).fetch_all(&mut *database).await?;
    let mut candidates = Vec::new();
    for record in records {
        let fit = id.fit(database, &record.identity).await?;
        if fit >= Fit::Unqualified {
            let holder = holder(database, record.id).await?;
            let matched = sqlx::query_scalar(
                "SELECT order_id FROM studies JOIN order_links ON study = id WHERE patient = ? AND link = 'matched'",
            );
            let matched: Vec<OrderId> = matched.bind(holder).fetch_all(&mut *database).await?;
            let ordered = orders_under(database, std::slice::from_ref(id), true).await?;
            let is_proven = fit == Fit::Exact || ordered.iter().any(|order| matched.contains(order));
            candidates.push(Candidate { record, holder, is_proven });
        }
    }
    Ok(candidates)
}

pub(super) async fn update(
    database: &mut SqliteConnection,
    sender: &str,
    person: &Person,
    effects: &mut Effects,
) -> Result<()> {
    for id in &person.identifiers {
        let mut current = candidates(database, id).await?;
        current.retain(|candidate| candidate.record.id == candidate.holder);
        // Others under the ID are shown as a conflict already.
        let is_known = current.iter().any(|candidate| candidate.agrees_with(person));
        let is_alone = current.len() == 1;
        for candidate in current {
            let Patient { id: patient, identity: known, .. } = &candidate.record;
            let stated = person.identity(&id.identifier, &known.issuer);
            let is_sure = is_alone && candidate.is_surely(person);
            if candidate.agrees_with(person) {
                let outdated = sqlx::query("DELETE FROM patient_updates WHERE patient = ? AND identifier = ?");
                let outdated = outdated.bind(patient).bind(&id.identifier).execute(&mut *database).await?;
                let completes = is_sure
                    && (known.name.is_none() && stated.name.is_some()
                        || known.birth_date.is_none() && stated.birth_date.is_some());
                if completes {
                    complete_patient(database, &candidate.record, &stated).await?;
                    audit::about_patient(database, sender, Action::UpdatedPatient, *patient).await?;
                }
                effects.patients += u32::from(completes || outdated.rows_affected() > 0);
            } else if !is_known {
                change(database, sender, *patient, &stated, is_sure, effects).await?;
            }
        }
    }
    for order in orders_under(database, &person.identifiers, false).await? {
        let known = person_of(database, order, false).await?;
        let is_news = |stated: Option<String>, known: Option<String>| stated.is_some() && stated != known;
        let born = |person: &Person| person.birth_date.map(|date| date.to_string());
        if is_news(born(person), born(&known))
            || is_news(person.name.clone(), known.name)
            || is_news(person.sex.clone(), known.sex)
        {
            let person = Person { identifiers: Vec::new(), ..person.clone() };
            redescribe(database, sender, order, &person, effects).await?;
        }
    }
    Ok(())
}

pub(super) async fn merge(
    database: &mut SqliteConnection,
    sender: &str,
    former: &[Identifier],
    into: &Person,
    effects: &mut Effects,
) -> Result<()> {
    update(database, sender, into, effects).await?;
    let is_retired = |old: &&Identifier| !into.identifiers.iter().any(|new| new.could_be(old));
    let retired = Vec::from_iter(former.iter().filter(is_retired).cloned());
    for old in &retired {
        let same_issuer = into.identifiers.iter().find(|new| new.authority().eq_ignore_ascii_case(old.authority()));
        let Some(new) = same_issuer.or(into.identifiers.first()) else { continue };
        if crate::is_placeholder(&new.identifier) {
            continue;
        }
        let survivors = candidates(database, new).await?;
        let mut merged = candidates(database, old).await?;
        merged.retain(|old| survivors.iter().all(|survivor| survivor.holder != old.holder));
        let is_one = |all: &[Candidate]| all.iter().all(|candidate| candidate.holder == all[0].holder);
        let is_survivor_sure = survivors.is_empty()
            || is_one(&survivors) && survivors.iter().any(|it| it.is_surely(into) && it.agrees_with(into));
        let is_alone = is_one(&merged);
        // The record that has the studies stands for those that were merged into it.
        merged.sort_by_key(|candidate| (candidate.holder, candidate.record.id != candidate.holder));
        merged.dedup_by_key(|candidate| candidate.holder);
        for candidate in merged {
            // Where the images name no issuer, those that are taken under the new ID will name none either.
            let issuer = match (survivors.first(), candidate.record.identity.issuer.as_str()) {
                (Some(survivor), _) => &survivor.record.identity.issuer,
                (None, known) if known.is_empty() || same_issuer.is_some() => known,
                (None, _) => new.authority(),
            };
            // A record that is merged already may have been put with somebody else.
            let is_sure =
                is_alone && is_survivor_sure && candidate.is_surely(into) && candidate.record.id == candidate.holder;
            change(database, sender, candidate.holder, &into.identity(&new.identifier, issuer), is_sure, effects)
                .await?;
        }
    }
    for order in orders_under(database, &retired, false).await? {
        let retire = sqlx::query("UPDATE order_identifiers SET former = TRUE WHERE order_id = ?");
        retire.bind(order).execute(&mut *database).await?;
        redescribe(database, sender, order, into, effects).await?;
    }
    Ok(())
}

async fn redescribe(
    database: &mut SqliteConnection,
    sender: &str,
    order: OrderId,
    person: &Person,
    effects: &mut Effects,
) -> Result<()> {
    people::describe(database, order, person).await?;
    audit::about_order(database, sender, Action::ChangedOrder, order, None).await?;
    effects.orders += 1;
    relink_order(database, order).await
}

/// Makes the change if it `is_sure`, and otherwise leaves it to a reader.
async fn change(
    database: &mut SqliteConnection,
    sender: &str,
    patient: PatientId,
    stated: &Identity,
    is_sure: bool,
    effects: &mut Effects,
) -> Result<()> {
    if is_sure {
        effects.patients += u32::from(rename(database, patient, stated, sender).await?);
        return Ok(());
    }
    let Identity { identifier, issuer, name, birth_date, sex, .. } = stated;
    let keep = sqlx::query("REPLACE INTO patient_updates VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)").bind(patient);
    let keep = keep.bind(identifier).bind(issuer).bind(name).bind(birth_date).bind(sex).bind(sender).bind(Utc::now());
    keep.execute(database).await?;
    effects.doubtful = true;
    Ok(())
}

/// Puts the patient's studies under the record that says `stated`, which is added if there is none. Says whether they moved.
async fn rename(database: &mut SqliteConnection, patient: PatientId, stated: &Identity, actor: &str) -> Result<bool> {
    let from = holder(database, patient).await?;
    let records = sqlx::query_as("SELECT * FROM patient_records WHERE identifier = ? AND issuer = ? LIMIT ?");
    let records = records.bind(&stated.identifier).bind(&stated.issuer).bind(FEW);
    let (mut own, mut others) = (Vec::new(), Vec::new());
    for Patient { id, identity, .. } in records.fetch_all(&mut *database).await? {
        match holder(database, id).await? {
            _ if contradiction(&identity, stated).is_some() => {}
            holder if holder == from => own.push(id),
            holder => others.push(holder),
        }
    }
    others.dedup();
    let into = match (&own[..], &others[..]) {
        _ if own.contains(&from) => return Ok(false),
        // They are given back a name or an ID that they had before.
        ([earlier, ..], _) => {
            let free = sqlx::query("UPDATE patients SET merged_into = NULL, merged_at = NULL WHERE id = ?");
            free.bind(earlier).execute(&mut *database).await?;
            *earlier
        }
        ([], [only]) => *only,
        ([], _) => {
            let known = sqlx::query_as("SELECT * FROM patients WHERE id = ?");
            let known: Identity = known.bind(from).fetch_one(&mut *database).await?;
            let identity = Identity {
                name: stated.name.clone().or(known.name),
                birth_date: stated.birth_date.or(known.birth_date),
                sex: stated.sex.clone().or(known.sex),
                synthetic: known.synthetic,
                ..stated.clone()
            };
            let added = add_patient(database, &identity, &Origin::Described { report: None, split: None }).await?;
            // A patient who is held out of training stays so.
            let keep =
                sqlx::query("UPDATE patients SET split = (SELECT split FROM patients WHERE id = ?) WHERE id = ?");
            keep.bind(from).bind(added).execute(&mut *database).await?;
            added
        }
    };
    sqlx::query("DELETE FROM patient_updates WHERE patient = ?").bind(from).execute(&mut *database).await?;
    patients::merge(database, from, into, actor).await?;
    audit::about_patient(database, actor, Action::UpdatedPatient, into).await?;
    Ok(true)
}
