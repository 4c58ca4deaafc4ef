//! Decides which patient and study a new image belongs to.

use sqlx::SqliteConnection;

use crate::worklist::{refresh_search_text, search_text};
use crate::{
    Archive, FileHash, Identity, ImageDetails, Patient, PatientId, ReportText, Result, StagedFile, StudyDetails,
    StudyId, reports,
};

/// Says when two images are the same one.
#[derive(Clone, Debug)]
pub enum Origin {
    /// The file identifies itself, by its bytes and its SOP Instance UID.
    Dicom { instance_uid: Option<String> },
    /// Someone said whose it is, so the same file may serve several studies. Such a study has one image.
    /// `split` is the one that a data set gives the patient.
    Described { report: Option<ReportText>, split: Option<&'static str> },
}

#[derive(Debug)]
pub struct NewImage {
    pub identity: Identity,
    pub study: StudyDetails,
    pub image: ImageDetails,
    pub origin: Origin,
    pub file: StagedFile,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Filed {
    /// `conflict`: it made a new patient, because those with its ID have another name, birth date or sex.
    Added { study: StudyId, conflict: bool },
    /// The very file is there already.
    Duplicate,
    /// The described study has this picture already. What is said of it may differ.
    Redescribed(StudyId),
    /// Not added: another file has this SOP Instance UID.
    InstanceTaken { by: FileHash, study: StudyId, same_patient: bool },
    /// Not added: the described study has another picture.
    StudyTaken,
}

impl Archive {
    /// Nothing already in the archive is overwritten.
    pub async fn file_image(&self, new: NewImage) -> Result<Filed> {
        let mut transaction = self.write().await?;
        let filed = match find_instance(&mut transaction, &new).await? {
            Some(known) => known,
            None => add(&mut transaction, &new).await?,
        };
        if matches!(filed, Filed::Added { .. } | Filed::Duplicate | Filed::Redescribed(_)) {
            // Under the write lock, so that no deletion can take the file between this and the commit.
            self.store.keep(new.file)?;
            transaction.commit().await?;
        }
        Ok(filed)
    }
}

async fn find_instance(database: &mut SqliteConnection, new: &NewImage) -> Result<Option<Filed>> {
    let Origin::Dicom { instance_uid } = &new.origin else { return Ok(None) };
    let known: Option<(FileHash, PatientId, StudyId)> = sqlx::query_as(
        "SELECT file, imported_as, study FROM images JOIN studies ON studies.id = study
         WHERE file = ?1 OR instance_uid = ?2 ORDER BY file = ?1 DESC",
    )
    .bind(new.file.hash())
    .bind(instance_uid)
    .fetch_optional(&mut *database)
    .await?;
    let Some((file, patient, study)) = known else { return Ok(None) };
    if file == *new.file.hash() {
        return Ok(Some(Filed::Duplicate));
    }
    let owner: Identity =
        sqlx::query_as("SELECT * FROM patients WHERE id = ?").bind(patient).fetch_one(database).await?;
    let same_patient = owner.identifier == new.identity.identifier && could_be_same(&owner, &new.identity);
    Ok(Some(Filed::InstanceTaken { by: file, study, same_patient }))
}

async fn add(database: &mut SqliteConnection, new: &NewImage) -> Result<Filed> {
    let (patient, conflict) = match owner_but_for_issuer(database, new).await? {
        // Moved to the issuer's patient, the study would lose its priors.
        Some(owner) if new.identity.issuer.is_empty() || has_other_studies(database, owner.id).await? => {
            (owner.id, false)
        }
        Some(owner) => {
            let (patient, conflict) = find_or_add_patient(database, new).await?;
            let taker: Patient = sqlx::query_as("SELECT * FROM patient_records WHERE patient = ?")
                .bind(patient)
                .fetch_one(&mut *database)
                .await?;
            complete_patient(database, &taker, &owner.identity).await?;
            hand_over(database, &new.study.uid, owner.id, patient).await?;
            (patient, conflict)
        }
        None => find_or_add_patient(database, new).await?,
    };
    let study = find_or_add_study(database, patient, &new.study).await?;
    let files: Vec<FileHash> =
        sqlx::query_scalar("SELECT file FROM images WHERE study = ?").bind(study).fetch_all(&mut *database).await?;
    let is_new = !files.contains(new.file.hash());
    let instance_uid = match &new.origin {
        Origin::Dicom { instance_uid } => instance_uid.as_deref(),
        Origin::Described { .. } if is_new && !files.is_empty() => return Ok(Filed::StudyTaken),
        Origin::Described { report, .. } => {
            if let Some(text) = report {
                reports::import(database, study, text, &new.identity.issuer).await?;
            }
            None
        }
    };
    if !is_new {
        return Ok(Filed::Redescribed(study));
    }
    sqlx::query(
        "INSERT INTO images (study, file, instance_uid, width, height, view, lateral, modality, body_part, spacing,
                             pixel_aspect, drawback)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )
    .bind(study)
    .bind(new.file.hash())
    .bind(instance_uid)
    .bind(new.image.width)
    .bind(new.image.height)
    .bind(&new.image.view)
    .bind(new.image.lateral)
    .bind(&new.image.modality)
    .bind(&new.image.body_part)
    .bind(new.image.spacing.map(sqlx::types::Json))
    .bind(new.image.pixel_aspect)
    .bind(new.image.drawback)
    .execute(database)
    .await?;
    Ok(Filed::Added { study, conflict })
}

/// Devices differ in whether they name the issuer, even within one study. This is the patient who has the image's study
/// and its Patient ID already, where just one of the two names an issuer.
async fn owner_but_for_issuer(database: &mut SqliteConnection, new: &NewImage) -> Result<Option<Patient>> {
    let Origin::Dicom { .. } = new.origin else { return Ok(None) };
    let owners: Vec<Patient> = sqlx::query_as(
        "SELECT * FROM patient_records WHERE patient IN (SELECT imported_as FROM studies WHERE uid = ?) AND +identifier = ?",
    )
    .bind(&new.study.uid)
    .bind(&new.identity.identifier)
    .fetch_all(database)
    .await?;
    let [owner] = &owners[..] else { return Ok(None) };
    let one_is_silent = owner.identity.issuer.is_empty() != new.identity.issuer.is_empty();
    Ok((one_is_silent && could_be_same(&owner.identity, &new.identity)).then(|| owner.clone()))
}

async fn has_other_studies(database: &mut SqliteConnection, patient: PatientId) -> Result<bool> {
    let query = sqlx::query_scalar("SELECT count(*) > 1 FROM studies WHERE imported_as = ?1 OR patient = ?1");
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
async fn find_or_add_patient(database: &mut SqliteConnection, new: &NewImage) -> Result<(PatientId, bool)> {
    let (identity, study_uid) = (&new.identity, &new.study.uid);
    let owners: Vec<Patient> = sqlx::query_as(
        "SELECT * FROM patient_records
         WHERE patient IN (SELECT imported_as FROM studies WHERE uid = ?) AND +identifier IS ? AND issuer = ?",
    )
    .bind(study_uid)
    .bind(&identity.identifier)
    .bind(&identity.issuer)
    .fetch_all(&mut *database)
    .await?;
    let with_same_id: Vec<Patient> =
        sqlx::query_as("SELECT * FROM patient_records WHERE identifier = ? AND issuer = ?")
            .bind(&identity.identifier)
            .bind(&identity.issuer)
            .fetch_all(&mut *database)
            .await?;

    let Some(patient) = sole_match(&owners, identity).or_else(|| sole_match(&with_same_id, identity)) else {
        return Ok((add_patient(database, identity, &new.origin).await?, !with_same_id.is_empty()));
    };
    complete_patient(database, patient, identity).await?;
    Ok((patient.id, false))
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
        "INSERT INTO patients (issuer, identifier, name, birth_date, sex, synthetic, search_text, split)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    )
    .bind(&identity.issuer)
    .bind(&identity.identifier)
    .bind(&identity.name)
    .bind(identity.birth_date)
    .bind(&identity.sex)
    .bind(identity.synthetic)
    .bind(patient_search_text(identity))
    .bind(if let Origin::Described { split, .. } = origin { *split } else { None })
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
        sex: known.sex.clone().or_else(|| seen.sex.clone()),
        ..known.clone()
    };
    if completed == *known {
        return Ok(());
    }
    sqlx::query("UPDATE patients SET name = ?, birth_date = ?, sex = ?, search_text = ? WHERE id = ?")
        .bind(&completed.name)
        .bind(completed.birth_date)
        .bind(&completed.sex)
        .bind(patient_search_text(&completed))
        .bind(patient.id)
        .execute(&mut *database)
        .await?;
    refresh_search_text(database, patient.id).await
}

async fn find_or_add_study(
    database: &mut SqliteConnection,
    patient: PatientId,
    study: &StudyDetails,
) -> Result<StudyId> {
    let known = sqlx::query_scalar("SELECT id FROM studies WHERE imported_as = ? AND uid = ?")
        .bind(patient)
        .bind(&study.uid)
        .fetch_optional(&mut *database)
        .await?;
    if let Some(known) = known {
        return Ok(known);
    }
    // The study goes to whoever its patient has been merged into, through any number of merges.
    let added = sqlx::query(
        "WITH RECURSIVE merges AS (
             SELECT id, merged_into, search_text FROM patients WHERE id = ?1
             UNION ALL
             SELECT patients.id, patients.merged_into, patients.search_text
             FROM patients JOIN merges ON patients.id = merges.merged_into)
         INSERT INTO studies (patient, imported_as, uid, date, time, sequence, accession, description, indication,
                              urgent, accession_search, search_text, utc_offset)
         SELECT id, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, search_text || ' ' || ?10, ?11
         FROM merges WHERE merged_into IS NULL",
    )
    .bind(patient)
    .bind(&study.uid)
    .bind(study.date)
    .bind(study.time)
    .bind(study.sequence)
    .bind(&study.accession)
    .bind(&study.description)
    .bind(&study.indication)
    .bind(study.urgent)
    .bind(search_text(study.accession.as_deref().unwrap_or_default()))
    .bind(study.utc_offset)
    .execute(database)
    .await?;
    Ok(StudyId(added.last_insert_rowid()))
}
