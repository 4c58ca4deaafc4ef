//! Decides which patient a new image belongs to.

use sqlx::{AssertSqlSafe, QueryBuilder, Sqlite, SqliteConnection};

use crate::issuers::naming;
use crate::patients::is_unmerged;
use crate::placeholders::{is_placeholder, marks_missing};
use crate::worklist::{refresh_search_text, search_text};
use crate::{Archive, Identity, NewImage, Origin, Patient, PatientId, Result};

/// Ages are rounded, and anonymisers move dates. Years of birth that lie further apart than this are two people's.
const BIRTH_YEARS_APART: i32 = 10;
const FEW: u32 = 16;

/// What else is known of whose a DICOM image is.
#[derive(Clone, Debug, Default)]
pub struct Clues {
    pub universal_issuer: Option<String>,
    /// By Patient's Age and Study Date.
    pub birth_year: Option<i32>,
    /// It was found in the store with no record of its import, which may have named another issuer or patient.
    pub is_stray: bool,
}

/// The patient, and whether they were added beside others who have the same ID.
pub(crate) async fn patient_of(database: &mut SqliteConnection, new: &NewImage) -> Result<(PatientId, bool)> {
    let clues = if let Origin::Dicom { clues, .. } = &new.origin { clues } else { &Clues::default() };
    let owners = owners(database, new, clues).await?;
    let (Origin::Dicom { .. }, Some(_), [owner]) = (&new.origin, &new.identity.identifier, &owners[..]) else {
        return find_or_add_patient(database, new, clues, &owners).await;
    };
    // Devices differ in whether and how they name the issuer, even within one study.
    let (known, seen) =
        (naming(database, &owner.identity.issuer).await?, naming(database, &new.identity.issuer).await?);
    if known == seen || !could_be_same(&owner.identity, &new.identity) {
        return find_or_add_patient(database, new, clues, &owners).await;
    }
    // Moved to the issuer's patient, the study would lose its priors, or a merge its way back.
    if seen < known || has_other_studies(database, owner.id).await? || !is_unmerged(database, owner.id).await? {
        complete_patient(database, owner, &new.identity).await?;
        return Ok((owner.id, false));
    }
    let (patient, conflict) = find_or_add_patient(database, new, clues, &owners).await?;
    let taker = sqlx::query_as("SELECT * FROM patient_records WHERE patient = ?");
    let taker: Patient = taker.bind(patient).fetch_one(&mut *database).await?;
    // The new image may lack the name or birth date by which the study is not that patient's.
    if !could_be_same(&taker.identity, &owner.identity) {
        return Ok((owner.id, false));
    }
    complete_patient(database, &taker, &owner.identity).await?;
    hand_over(database, &new.study.uid, owner.id, patient).await?;
    Ok((patient, conflict))
}

/// Those who have the image's study and its Patient ID, under any issuer, unless their name or age rules them out.
async fn owners(database: &mut SqliteConnection, new: &NewImage, clues: &Clues) -> Result<Vec<Patient>> {
    // Anonymisers give thousands of people one study UID, or one ID and name. The search starts from the rarer.
    let sharers = sqlx::query_scalar("SELECT count(*) FROM (SELECT 1 FROM studies WHERE uid = ? LIMIT ?)");
    let sharers: u32 = sharers.bind(&new.study.uid).bind(FEW).fetch_one(&mut *database).await?;
    let name = name_key(&new.identity);
    let candidates = match (sharers, &name) {
        (0, _) => return Ok(Vec::new()),
        (1..FEW, _) => "SELECT imported_as FROM studies WHERE uid = ?1",
        (_, None) => "SELECT id FROM patients WHERE identifier IS ?2",
        (_, Some(_)) => {
            "SELECT id FROM patients WHERE identifier IS ?2 AND name_key = ?3
             UNION ALL SELECT id FROM patients WHERE identifier IS ?2 AND name_key IS NULL"
        }
    };
    let query = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT patient_records.* FROM patient_records JOIN patients ON id = patient
         WHERE patient IN ({candidates}) AND +patients.identifier IS ?2 AND coalesce(name_key = ?3, TRUE)
           AND EXISTS (SELECT 1 FROM studies WHERE imported_as = patients.id AND uid = ?1)
           AND coalesce(abs(birth_year - ?4) <= ?5, TRUE)"
    )));
    let query = query.bind(&new.study.uid).bind(&new.identity.identifier).bind(name).bind(clues.birth_year);
    Ok(query.bind(BIRTH_YEARS_APART).fetch_all(database).await?)
}

async fn has_other_studies(database: &mut SqliteConnection, patient: PatientId) -> Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT count(*) > 1 FROM (SELECT 1 FROM studies WHERE imported_as = ?1 OR patient = ?1 LIMIT 2)",
    );
    Ok(query.bind(patient).fetch_one(database).await?)
}

/// Gives a study to the patient that its issuer names. A patient who is left with nothing goes.
async fn hand_over(database: &mut SqliteConnection, study_uid: &str, from: PatientId, to: PatientId) -> Result<()> {
    sqlx::query(
        "UPDATE studies SET imported_as = ?3, patient = (
             WITH RECURSIVE merges AS (
                 SELECT id, merged_into FROM patients WHERE id = ?3
                 UNION ALL
                 SELECT patients.id, patients.merged_into FROM patients JOIN merges ON patients.id = merges.merged_into)
             SELECT id FROM merges WHERE merged_into IS NULL)
         WHERE uid = ?1 AND imported_as = ?2",
    )
    .bind(study_uid)
    .bind(from)
    .bind(to)
    .execute(&mut *database)
    .await?;
    sqlx::query(
        "DELETE FROM patients WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM studies WHERE imported_as = ?1 OR patient = ?1)
                                            AND NOT EXISTS (SELECT 1 FROM patients WHERE merged_into = ?1)",
    )
    .bind(from)
    .execute(&mut *database)
    .await?;
    refresh_search_text(database, to).await
}

/// A patient is an ID within an issuer. With no ID, or a placeholder, only the images of one study share a patient.
async fn find_or_add_patient(
    database: &mut SqliteConnection,
    new: &NewImage,
    clues: &Clues,
    owners: &[Patient],
) -> Result<(PatientId, bool)> {
    let identity = &new.identity;
    let owners: Vec<_> = owners.iter().filter(|owner| owner.identity.issuer == identity.issuer).cloned().collect();
    let known = match (sole_match(database, &owners, identity).await?, &new.origin) {
        (Some(owner), _) => Some(owner),
        (None, Origin::Dicom { .. }) => sole_namesake(database, identity, clues).await?,
        _ if identity.identifier.as_deref().is_none_or(marks_missing) => None,
        _ => {
            let namesakes = namesakes(database, identity, None).await?;
            sole_match(database, &namesakes, identity).await?
        }
    };
    let (patient, is_taken) = match known {
        Some(patient) => complete_patient(database, &patient, identity).await.map(|()| (patient.id, false))?,
        None => {
            let is_taken =
                sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM patients WHERE identifier = ? AND issuer = ?)");
            let is_taken = is_taken.bind(&identity.identifier).bind(&identity.issuer).fetch_one(&mut *database).await?;
            (add_patient(database, identity, &new.origin).await?, is_taken)
        }
    };
    if let Some(year) = clues.birth_year {
        let note = sqlx::query("UPDATE patients SET birth_year = ? WHERE id = ? AND birth_year IS NULL");
        note.bind(year).bind(patient).execute(database).await?;
    }
    Ok((patient, is_taken))
}

/// The one patient whom a header's ID and issuer mean.
pub(crate) async fn sole_namesake(
    database: &mut SqliteConnection,
    identity: &Identity,
    clues: &Clues,
) -> Result<Option<Patient>> {
    let is_named =
        |it: &Identity| it.birth_date.is_some() && it.name.as_deref().is_some_and(|name| !is_placeholder(name));
    // Without its issuer, an ID may be any hospital's.
    let needs_name = clues.is_stray && identity.issuer.is_empty();
    if identity.identifier.as_deref().is_none_or(is_placeholder) || needs_name && !is_named(identity) {
        return Ok(None);
    }
    let mut namesakes = namesakes(database, identity, clues.birth_year).await?;
    namesakes.retain(|patient| !needs_name || is_named(&patient.identity));
    sole_match(database, &namesakes, identity).await
}

/// Of those with the same ID and issuer whom nothing rules out, enough for [`sole_match`]: two who say just the same, and
/// two more. Each comes from an index, since thousands of people can share one ID.
async fn namesakes(
    database: &mut SqliteConnection,
    identity: &Identity,
    birth_year: Option<i32>,
) -> Result<Vec<Patient>> {
    /// What a patient may have where the file has `value`: the same, or nothing. `None` is anything.
    fn fitting(value: Option<String>) -> Vec<Option<Option<String>>> {
        if value.is_some() { vec![Some(value), Some(None)] } else { vec![None] }
    }
    let (name, born) = (name_key(identity), identity.birth_date.map(|date| date.to_string()));
    let mut wanted = vec![(Some(name.clone()), Some(born.clone()), true)];
    for name in fitting(name) {
        wanted.extend(fitting(born.clone()).into_iter().map(|born| (name.clone(), born, false)));
    }
    let mut sql = QueryBuilder::<Sqlite>::new("SELECT * FROM patient_records WHERE patient IN (SELECT NULL");
    for (name, born, is_exact) in wanted {
        sql.push(" UNION ALL SELECT * FROM (SELECT id FROM patients INDEXED BY ");
        sql.push(if name.is_some() { "patients_by_name" } else { "patients_by_birth_date" });
        sql.push(" WHERE identifier = ").push_bind(&identity.identifier);
        sql.push(" AND issuer = ").push_bind(&identity.issuer);
        for (column, value) in [(" AND name_key IS ", name), (" AND birth_date IS ", born)] {
            if let Some(value) = value {
                sql.push(column).push_bind(value);
            }
        }
        sql.push(" AND coalesce(iif(sex IN ('F', 'M'), sex, NULL) ").push(if is_exact { "IS " } else { "= " });
        sql.push_bind(sex(identity)).push(", TRUE) AND coalesce(abs(birth_year - ").push_bind(birth_year);
        sql.push(") <= ").push_bind(BIRTH_YEARS_APART).push(", TRUE)");
        sql.push(if is_exact { " ORDER BY merged_into NOTNULL LIMIT 2)" } else { " LIMIT 2)" });
    }
    Ok(sql.push(") ORDER BY patient").build_query_as().fetch_all(database).await?)
}

impl Archive {
    /// For the patients of an earlier release. SQL cannot lower the case of every script.
    pub(crate) async fn make_name_keys(&self) -> Result<()> {
        let query = sqlx::query_as("SELECT id, name FROM patients WHERE name IS NOT NULL AND name_key IS NULL");
        let named: Vec<(PatientId, Option<String>)> = query.fetch_all(&self.pool).await?;
        if named.is_empty() {
            return Ok(());
        }
        let keys = named.into_iter().map(|(id, name)| (id, name_key(&Identity { name, ..Identity::default() })));
        let update =
            sqlx::query("UPDATE patients SET name_key = value ->> 1 FROM json_each(?) WHERE patients.id = value ->> 0");
        update.bind(sqlx::types::Json(keys.collect::<Vec<_>>())).execute(&self.pool).await?;
        Ok(())
    }
}

fn name_key(identity: &Identity) -> Option<String> {
    name_words(identity).map(|words| words.join(" "))
}

/// A file that fits several patients, because it lacks what tells them apart, is given to none of them.
async fn sole_match(
    database: &mut SqliteConnection,
    patients: &[Patient],
    identity: &Identity,
) -> Result<Option<Patient>> {
    let mut fitting: Vec<_> = patients.iter().filter(|patient| could_be_same(&patient.identity, identity)).collect();
    if fitting.len() > 1 {
        let said = |it: &Identity| (name_words(it), it.birth_date, sex(it).map(str::to_owned));
        fitting.retain(|patient| said(&patient.identity) == said(identity));
    }
    // Of two who say the same, a reader may have merged one away.
    if let [one, other] = fitting[..] {
        match [is_unmerged(database, one.id).await?, is_unmerged(database, other.id).await?] {
            [true, false] => fitting = vec![one],
            [false, true] => fitting = vec![other],
            _ => {}
        }
    }
    Ok(if let [only] = fitting[..] { Some(only.clone()) } else { None })
}

/// By name, birth date and sex. What is missing contradicts nothing.
pub fn could_be_same(one: &Identity, other: &Identity) -> bool {
    fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
        one.zip(other).is_none_or(|(one, other)| one == other)
    }
    agree(name_words(one), name_words(other)) && agree(one.birth_date, other.birth_date) && agree(sex(one), sex(other))
}

/// Many devices write "other" where they were not told.
fn sex(identity: &Identity) -> Option<&str> {
    identity.sex.as_deref().filter(|sex| ["F", "M"].contains(sex))
}

/// `DOE^JANE^^` and `Doe, Jane` are one name.
fn name_words(identity: &Identity) -> Option<Vec<String>> {
    let words = identity.name.as_ref()?.split(['^', '=', ',', ' ']).filter(|word| !word.is_empty());
    Some(words.map(str::to_lowercase).collect())
}

fn patient_search_text(identity: &Identity) -> String {
    search_text(&[identity.name.as_deref(), identity.identifier.as_deref()].map(Option::unwrap_or_default).join(" "))
}

pub(crate) async fn add_patient(
    database: &mut SqliteConnection,
    identity: &Identity,
    origin: &Origin,
) -> Result<PatientId> {
    let added = sqlx::query(
        "INSERT INTO patients (issuer, identifier, name, birth_date, sex, synthetic, search_text, split, name_key)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )
    .bind(&identity.issuer)
    .bind(&identity.identifier)
    .bind(&identity.name)
    .bind(identity.birth_date)
    .bind(&identity.sex)
    .bind(identity.synthetic)
    .bind(patient_search_text(identity))
    .bind(if let Origin::Described { split, .. } = origin { *split } else { None })
    .bind(name_key(identity))
    .execute(database)
    .await?;
    Ok(PatientId(added.last_insert_rowid()))
}

/// Fills in what was unknown. Otherwise a patient with no name would go on matching every name.
pub(crate) async fn complete_patient(
    database: &mut SqliteConnection,
    patient: &Patient,
    seen: &Identity,
) -> Result<()> {
    let known = &patient.identity;
    let completed = Identity {
        name: known.name.clone().or_else(|| seen.name.clone()),
        birth_date: known.birth_date.or(seen.birth_date),
        sex: sex(known).or(sex(seen)).or(known.sex.as_deref()).or(seen.sex.as_deref()).map(str::to_owned),
        ..known.clone()
    };
    if completed == *known { Ok(()) } else { describe_patient(database, patient.id, &completed).await }
}

/// Sets the name, birth date and sex.
pub(crate) async fn describe_patient(
    database: &mut SqliteConnection,
    patient: PatientId,
    identity: &Identity,
) -> Result<()> {
    sqlx::query("UPDATE patients SET name = ?, birth_date = ?, sex = ?, search_text = ?, name_key = ? WHERE id = ?")
        .bind(&identity.name)
        .bind(identity.birth_date)
        .bind(&identity.sex)
        .bind(patient_search_text(identity))
        .bind(name_key(identity))
        .bind(patient)
        .execute(&mut *database)
        .await?;
    refresh_search_text(database, patient).await
}
