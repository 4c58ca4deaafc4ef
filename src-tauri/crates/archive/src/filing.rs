//! Files a new image under its study, unless the archive has it already.

use sqlx::SqliteConnection;

use crate::identity::{Clues, could_be_same, patient_of};
use crate::worklist::search_text;
use crate::{
    Archive, Identity, ImageDetails, ImageId, PatientId, ReportText, Result, StagedFile, StudyDetails, StudyId,
    issuers, reports,
};

/// Says when two images are the same one.
#[derive(Clone, Debug)]
pub enum Origin {
    /// The file identifies itself, by its bytes and its SOP Instance UID.
    Dicom { instance_uid: Option<String>, clues: Clues },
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
    /// `conflict`: it made a new patient, because nothing shows that it is of one who has its ID.
    /// `is_first`: it made a new study.
    Added { study: StudyId, conflict: bool, is_first: bool },
    /// The very file is there already.
    Duplicate,
    /// The described study has this picture already. What is said of it may differ.
    Redescribed(StudyId),
    /// Not added: another file has this SOP Instance UID.
    InstanceTaken { by: ImageId, same_patient: bool, same_study: bool },
    /// Not added: the described study has another picture.
    StudyTaken,
    /// Not added: the same data set has given this study, with this picture, to another patient.
    StudyElsewhere,
}

impl Archive {
    /// Nothing already in the archive is overwritten. The ledger follows at the next [`Archive::record`].
    pub async fn file_image(&self, mut new: NewImage) -> Result<Filed> {
        let mut transaction = self.write().await?;
        let filed = match find_instance(&mut transaction, &new).await? {
            Some(known) => known,
            None => add(&mut transaction, &mut new).await?,
        };
        if matches!(filed, Filed::Added { .. } | Filed::Duplicate | Filed::Redescribed(_)) {
            // Under the write lock, so that no deletion can take the file between this and the commit.
            self.store.keep(new.file)?;
            transaction.commit_unrecorded().await?;
        }
        Ok(filed)
    }
}

async fn find_instance(database: &mut SqliteConnection, new: &NewImage) -> Result<Option<Filed>> {
    let Origin::Dicom { instance_uid, .. } = &new.origin else { return Ok(None) };
    let is_stored = sqlx::query_scalar(
        "SELECT EXISTS (SELECT 1 FROM images WHERE file = ?1) OR EXISTS (SELECT 1 FROM documents WHERE file = ?1 AND superseded)",
    );
    if is_stored.bind(new.file.hash()).fetch_one(&mut *database).await? {
        return Ok(Some(Filed::Duplicate));
    }
    let known = sqlx::query_as(
        "SELECT images.id, imported_as, uid = ? FROM images JOIN studies ON studies.id = study WHERE instance_uid = ?",
    );
    let known: Option<(ImageId, PatientId, bool)> =
        known.bind(&new.study.uid).bind(instance_uid).fetch_optional(&mut *database).await?;
    let Some((by, patient, same_study)) = known else { return Ok(None) };
    let owner: Identity =
        sqlx::query_as("SELECT * FROM patients WHERE id = ?").bind(patient).fetch_one(database).await?;
    let same_patient = owner.identifier == new.identity.identifier && could_be_same(&owner, &new.identity);
    Ok(Some(Filed::InstanceTaken { by, same_patient, same_study }))
}

async fn add(database: &mut SqliteConnection, new: &mut NewImage) -> Result<Filed> {
    if let Origin::Dicom { clues, .. } = &new.origin {
        new.identity.issuer =
            issuers::settle(database, &new.identity.issuer, clues.universal_issuer.as_deref()).await?;
    }
    let (patient, conflict) = patient_of(database, new).await?;
    let study = find_or_add_study(database, patient, &new.study).await?;
    let held = sqlx::query_as(
        "SELECT EXISTS (SELECT 1 FROM images WHERE study = ?1),
                NOT EXISTS (SELECT 1 FROM images WHERE study = ?1 AND file = ?2)",
    );
    let (has_images, is_new): (bool, bool) = held.bind(study).bind(new.file.hash()).fetch_one(&mut *database).await?;
    let instance_uid = match &new.origin {
        Origin::Dicom { instance_uid, .. } => instance_uid.as_deref(),
        Origin::Described { .. } if is_new && has_images => return Ok(Filed::StudyTaken),
        Origin::Described { .. } if is_new && is_listed_for_another(database, new).await? => {
            return Ok(Filed::StudyElsewhere);
        }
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
    if has_images {
        complete_study(database, study, &new.study).await?;
    }
    sqlx::query(
        "INSERT INTO images (study, file, instance_uid, width, height, view, lateral, modality, body_part, spacing,
                             pixel_aspect, drawback, turn, series_number, instance_number, derivation, other_kind,
                             filed_under)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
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
    .bind(new.image.turn)
    .bind(new.image.series_number)
    .bind(new.image.instance_number)
    .bind(new.image.derivation)
    .bind(new.image.other_kind)
    .bind(new.image.filed_under.as_ref().map(sqlx::types::Json))
    .execute(&mut *database)
    .await?;
    crate::hl7::relink_study(database, study).await?;
    Ok(Filed::Added { study, conflict, is_first: !has_images })
}

async fn is_listed_for_another(database: &mut SqliteConnection, new: &NewImage) -> Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT EXISTS (SELECT 1 FROM studies CROSS JOIN images ON study = studies.id CROSS JOIN patients ON patients.id = imported_as
                        WHERE uid = ? AND file = ? AND issuer = ? AND identifier != ?)",
    );
    let query = query.bind(&new.study.uid).bind(new.file.hash()).bind(&new.identity.issuer);
    Ok(query.bind(&new.identity.identifier).fetch_one(database).await?)
}

/// Fills in what the study's earlier images left out, so that it does not matter which came first.
async fn complete_study(database: &mut SqliteConnection, study: StudyId, seen: &StudyDetails) -> Result<()> {
    sqlx::query(
        "UPDATE studies SET date = coalesce(date, ?2), time = coalesce(time, iif(coalesce(date = ?2, TRUE), ?3, NULL)),
             utc_offset = coalesce(utc_offset, iif(coalesce(date = ?2, TRUE) AND coalesce(time = ?3, TRUE), ?4, NULL)),
             description = coalesce(description, ?5), indication = coalesce(indication, ?6), urgent = urgent OR ?7,
             accession = coalesce(accession, ?8), accession_search = iif(accession IS NULL, ?9, accession_search),
             search_text = search_text || iif(accession IS NULL, ?9, ''),
             ward = coalesce(ward, ?10), referrer = coalesce(referrer, ?11)
         WHERE id = ?1",
    )
    .bind(study)
    .bind(seen.date)
    .bind(seen.time)
    .bind(seen.utc_offset)
    .bind(&seen.description)
    .bind(&seen.indication)
    .bind(seen.urgent)
    .bind(&seen.accession)
    .bind(search_text(seen.accession.as_deref().unwrap_or_default()))
    .bind(&seen.ward)
    .bind(&seen.referrer)
    .execute(database)
    .await?;
    Ok(())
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
                              urgent, accession_search, search_text, utc_offset, ward, referrer)
         SELECT id, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, search_text || ' ' || ?10, ?11, ?12, ?13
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
    .bind(&study.ward)
    .bind(&study.referrer)
    .execute(database)
    .await?;
    Ok(StudyId(added.last_insert_rowid()))
}
