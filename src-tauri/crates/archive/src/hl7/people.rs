//! Whether the patient of a message is one of the archive's.

use chrono::NaiveDate;
use sqlx::SqliteConnection;

use crate::worklist::search_text;
use crate::{Identity, OrderId, Patient, PatientId, Result, could_be_same, is_placeholder};

/// One of a patient's IDs. What the sender leaves out is empty.
#[derive(Clone, Debug, Default, PartialEq, sqlx::FromRow)]
pub struct Identifier {
    pub identifier: String,
    pub issuer: String,
    pub universal_issuer: String,
    pub kind: String,
}

/// A patient as a message has them.
#[derive(Clone, Debug, Default, sqlx::FromRow)]
pub struct Person {
    #[sqlx(skip)]
    pub identifiers: Vec<Identifier>,
    /// In DICOM's form.
    pub name: Option<String>,
    pub birth_date: Option<NaiveDate>,
    pub sex: Option<String>,
}

/// How well an ID fits a patient's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    OtherId,
    OtherIssuer,
    /// One of the two names no issuer, so the ID may be any hospital's.
    Unqualified,
    Exact,
}

impl Identifier {
    /// The issuer as a DICOM file would name it.
    pub(super) fn authority(&self) -> &str {
        if self.issuer.is_empty() { &self.universal_issuer } else { &self.issuer }
    }

    pub(super) async fn fit(&self, database: &mut SqliteConnection, identity: &Identity) -> Result<Fit> {
        if identity.identifier.as_ref() != Some(&self.identifier) || is_placeholder(&self.identifier) {
            return Ok(Fit::OtherId);
        }
        if identity.issuer.is_empty() || self.authority().is_empty() {
            return Ok(Fit::Unqualified);
        }
        // Two hospitals may share a local name. The archive then tells them apart by their universal IDs.
        let query = sqlx::query_scalar("SELECT universal_id FROM issuers WHERE name = ?").bind(&identity.issuer);
        let is_same = match query.fetch_optional(database).await?.filter(|_: &String| !self.universal_issuer.is_empty())
        {
            Some(universal) => universal == self.universal_issuer,
            None => [&self.issuer, &self.universal_issuer].iter().any(|it| it.eq_ignore_ascii_case(&identity.issuer)),
        };
        Ok(if is_same { Fit::Exact } else { Fit::OtherIssuer })
    }

    /// Of two IDs in messages.
    pub(super) fn could_be(&self, other: &Identifier) -> bool {
        let agree = |one: &str, other: &str| one.is_empty() || other.is_empty() || one.eq_ignore_ascii_case(other);
        self.identifier == other.identifier
            && match (self.universal_issuer.as_str(), other.universal_issuer.as_str()) {
                ("", _) | (_, "") => agree(self.authority(), other.authority()),
                (one, other) => one == other,
            }
    }
}

impl Person {
    pub fn shares_an_id_with(&self, other: &Person) -> bool {
        self.identifiers.iter().any(|one| other.identifiers.iter().any(|other| one.could_be(other)))
    }

    pub(super) fn identity(&self, identifier: &str, issuer: &str) -> Identity {
        let Person { name, birth_date, sex, .. } = self.clone();
        Identity { identifier: Some(identifier.into()), issuer: issuer.into(), name, birth_date, sex, synthetic: false }
    }
}

/// In what two descriptions of a patient contradict each other. Devices drop accents, middle names and titles, so
/// those do not count, as they do between two files.
pub(super) fn contradiction(one: &Identity, other: &Identity) -> Option<&'static str> {
    let spellings = |identity: &Identity| -> Vec<Vec<String>> {
        let scripts = identity.name.iter().flat_map(|name| name.split('='));
        let plain = scripts.map(|script| search_text(&Vec::from_iter(script.split('^').take(2)).join(" ")));
        let words = plain.map(|name| Vec::from_iter(name.replace('\'', "").split([' ', '-']).map(str::to_owned)));
        let words = words.map(|words| Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())));
        words.filter(|words| !words.is_empty()).collect()
    };
    let (names, other_names) = (spellings(one), spellings(other));
    let fits = |name: &Vec<String>| other_names.iter().any(|other| name.starts_with(other) || other.starts_with(name));
    let sexed = |identity: &Identity| Identity { sex: identity.sex.clone(), ..Identity::default() };
    if one.birth_date.zip(other.birth_date).is_some_and(|(one, other)| one != other) {
        Some("date of birth")
    } else if !names.is_empty() && !other_names.is_empty() && !names.iter().any(fits) {
        Some("name")
    } else {
        (!could_be_same(&sexed(one), &sexed(other))).then_some("sex")
    }
}

/// The patient, and everyone who has been merged into them.
pub(super) async fn family(database: &mut SqliteConnection, patient: PatientId) -> Result<Vec<Patient>> {
    let query = sqlx::query_as(
        "WITH RECURSIVE merged (id) AS (
             SELECT ? UNION ALL SELECT patients.id FROM patients JOIN merged ON merged_into = merged.id)
         SELECT patient_records.* FROM merged CROSS JOIN patient_records ON patient = merged.id",
    );
    Ok(query.bind(patient).fetch_all(database).await?)
}

/// Whoever has the patient's studies, through any number of merges.
pub(super) async fn holder(database: &mut SqliteConnection, patient: PatientId) -> Result<PatientId> {
    let query = sqlx::query_scalar(
        "WITH RECURSIVE merges AS (
             SELECT id, merged_into FROM patients WHERE id = ?
             UNION ALL
             SELECT patients.id, patients.merged_into FROM patients JOIN merges ON patients.id = merges.merged_into)
         SELECT id FROM merges WHERE merged_into IS NULL",
    );
    Ok(query.bind(patient).fetch_one(database).await?)
}

/// The patient of an order, with or without the IDs that a merge has retired.
pub(super) async fn person_of(database: &mut SqliteConnection, order: OrderId, with_former: bool) -> Result<Person> {
    let person = sqlx::query_as("SELECT * FROM orders WHERE id = ?").bind(order).fetch_optional(&mut *database).await?;
    let person: Person = person.ok_or(crate::Error::NotFound("order"))?;
    let query =
        sqlx::query_as("SELECT * FROM order_identifiers WHERE order_id = ? AND former <= ? ORDER BY former, place");
    Ok(Person { identifiers: query.bind(order).bind(with_former).fetch_all(database).await?, ..person })
}

/// The orders whose patient has or had one of these IDs.
pub(super) async fn orders_under(
    database: &mut SqliteConnection,
    identifiers: &[Identifier],
    with_former: bool,
) -> Result<Vec<OrderId>> {
    #[derive(sqlx::FromRow)]
    struct Row {
        order_id: OrderId,
        #[sqlx(flatten)]
        identifier: Identifier,
    }
    let mut orders = std::collections::BTreeSet::new();
    for wanted in identifiers.iter().filter(|it| !is_placeholder(&it.identifier)) {
        let query = sqlx::query_as("SELECT * FROM order_identifiers WHERE identifier = ? AND former <= ?");
        let rows: Vec<Row> = query.bind(&wanted.identifier).bind(with_former).fetch_all(&mut *database).await?;
        orders.extend(rows.into_iter().filter(|row| row.identifier.could_be(wanted)).map(|row| row.order_id));
    }
    Ok(orders.into_iter().collect())
}

/// Gives an order's patient the IDs, name, birth date and sex that `person` has.
pub(super) async fn describe(database: &mut SqliteConnection, order: OrderId, person: &Person) -> Result<()> {
    let update = sqlx::query(
        "UPDATE orders SET name = coalesce(?, name), birth_date = coalesce(?, birth_date), sex = coalesce(?, sex)
         WHERE id = ?",
    );
    update.bind(&person.name).bind(person.birth_date).bind(&person.sex).bind(order).execute(&mut *database).await?;
    for (Identifier { identifier, issuer, universal_issuer, kind }, place) in person.identifiers.iter().zip(0..) {
        let keep = sqlx::query("REPLACE INTO order_identifiers VALUES (?, ?, ?, ?, ?, ?, FALSE)").bind(order);
        let keep = keep.bind(identifier).bind(issuer).bind(universal_issuer).bind(kind).bind(place);
        keep.execute(&mut *database).await?;
    }
    Ok(())
}
