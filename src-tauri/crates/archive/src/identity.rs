//! Decides which patient a new image belongs to.

use sqlx::{QueryBuilder, Sqlite, SqliteConnection};

use crate::worklist::{refresh_search_text, search_text};
use crate::{Archive, Identity, NewImage, Origin, Patient, PatientId, Result};

/// The patient, and whether they were added beside others who have the same ID.
pub(crate) async fn patient_of(database: &mut SqliteConnection, new: &NewImage) -> Result<(PatientId, bool)> {
    let owners: Vec<Patient> = sqlx::query_as(
        "SELECT * FROM patient_records
         WHERE patient IN (SELECT imported_as FROM studies WHERE uid = ?) AND +identifier IS ?",
    )
    .bind(&new.study.uid)
    .bind(&new.identity.identifier)
    .fetch_all(&mut *database)
    .await?;
    Ok(match owner_but_for_issuer(&owners, new) {
        // Moved to the issuer's patient, the study would lose its priors.
        Some(owner) if new.identity.issuer.is_empty() || has_other_studies(database, owner.id).await? => {
            (owner.id, false)
        }
        Some(owner) => {
            let (patient, conflict) = find_or_add_patient(database, new, &owners).await?;
            let taker: Patient = sqlx::query_as("SELECT * FROM patient_records WHERE patient = ?")
                .bind(patient)
                .fetch_one(&mut *database)
                .await?;
            complete_patient(database, &taker, &owner.identity).await?;
            hand_over(database, &new.study.uid, owner.id, patient).await?;
            (patient, conflict)
        }
        None => find_or_add_patient(database, new, &owners).await?,
    })
}

/// Devices differ in whether they name the issuer, even within one study. This is the patient who has the image's study
/// and its Patient ID already, where just one of the two names an issuer.
fn owner_but_for_issuer<'a>(owners: &'a [Patient], new: &NewImage) -> Option<&'a Patient> {
    let (Origin::Dicom { .. }, Some(_), [owner]) = (&new.origin, &new.identity.identifier, owners) else { return None };
    let one_is_silent = owner.identity.issuer.is_empty() != new.identity.issuer.is_empty();
    (one_is_silent && could_be_same(&owner.identity, &new.identity)).then_some(owner)
}

async fn has_other_studies(database: &mut SqliteConnection, patient: PatientId) -> Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT count(*) > 1 FROM (SELECT 1 FROM studies WHERE imported_as = ?1 OR patient = ?1 LIMIT 2)",
    );
    Ok(query.bind(patient).fetch_one(database).await?)
}

/// Gives a study to the patient that its issuer names, unless a reader's merge has placed it. A patient who is left with
/// nothing goes.
async fn hand_over(database: &mut SqliteConnection, study_uid: &str, from: PatientId, to: PatientId) -> Result<()> {
    sqlx::query(
        "UPDATE studies SET imported_as = ?3, patient = CASE patient WHEN ?2 THEN (
             WITH RECURSIVE merges AS (
                 SELECT id, merged_into FROM patients WHERE id = ?3
                 UNION ALL
                 SELECT patients.id, patients.merged_into FROM patients JOIN merges ON patients.id = merges.merged_into)
             SELECT id FROM merges WHERE merged_into IS NULL) ELSE patient END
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

/// A patient is an ID within an issuer. With no ID, only the images of one study share a patient.
/// `owners` have the image's study and its Patient ID, under any issuer.
async fn find_or_add_patient(
    database: &mut SqliteConnection,
    new: &NewImage,
    owners: &[Patient],
) -> Result<(PatientId, bool)> {
    let identity = &new.identity;
    let owners: Vec<_> = owners.iter().filter(|owner| owner.identity.issuer == identity.issuer).cloned().collect();
    let namesakes = namesakes(database, identity).await?;
    let Some(patient) = sole_match(&owners, identity).or_else(|| sole_match(&namesakes, identity)) else {
        let is_taken = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM patients WHERE identifier = ? AND issuer = ?)");
        let is_taken = is_taken.bind(&identity.identifier).bind(&identity.issuer).fetch_one(&mut *database).await?;
        return Ok((add_patient(database, identity, &new.origin).await?, is_taken));
    };
    complete_patient(database, patient, identity).await?;
    Ok((patient.id, false))
}

/// Of those with the same ID and issuer whom nothing rules out, enough for [`sole_match`]: any who says just the same, and
/// two more. Each comes from an index, since thousands of people can share one ID.
async fn namesakes(database: &mut SqliteConnection, identity: &Identity) -> Result<Vec<Patient>> {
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
        sql.push_bind(sex(identity)).push(", TRUE) LIMIT 2)");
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
fn sole_match<'a>(patients: &'a [Patient], identity: &Identity) -> Option<&'a Patient> {
    let fitting: Vec<_> = patients.iter().filter(|patient| could_be_same(&patient.identity, identity)).collect();
    match fitting[..] {
        [only] => Some(only),
        _ => fitting.into_iter().find(|patient| {
            let known = &patient.identity;
            (name_words(known), known.birth_date, sex(known))
                == (name_words(identity), identity.birth_date, sex(identity))
        }),
    }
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

async fn add_patient(database: &mut SqliteConnection, identity: &Identity, origin: &Origin) -> Result<PatientId> {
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
async fn complete_patient(database: &mut SqliteConnection, patient: &Patient, seen: &Identity) -> Result<()> {
    let known = &patient.identity;
    let completed = Identity {
        name: known.name.clone().or_else(|| seen.name.clone()),
        birth_date: known.birth_date.or(seen.birth_date),
        sex: sex(known).or(sex(seen)).or(known.sex.as_deref()).or(seen.sex.as_deref()).map(str::to_owned),
        ..known.clone()
    };
    if completed == *known {
        return Ok(());
    }
    sqlx::query("UPDATE patients SET name = ?, birth_date = ?, sex = ?, search_text = ?, name_key = ? WHERE id = ?")
        .bind(&completed.name)
        .bind(completed.birth_date)
        .bind(&completed.sex)
        .bind(patient_search_text(&completed))
        .bind(name_key(&completed))
        .bind(patient.id)
        .execute(&mut *database)
        .await?;
    refresh_search_text(database, patient.id).await
}
