//! A study's images, and which of them it is read on.

use chrono::{DateTime, Utc};
use sqlx::SqliteConnection;
use sqlx::types::Json;

use crate::{
    Action, Archive, Error, Image, ImageDetails, ImageId, Result, SeenView, StagedFile, StudyDetails, StudyId, audit,
    documents,
};

/// Orders a query of `images`. A reader is believed. Then comes whatever the guards would let a model read.
macro_rules! best_view_first {
    ($select:literal) => {
        concat!(
            $select,
            " ORDER BY drawback IS 'withdrawn', NOT chosen, other_kind, lateral, coalesce(seen_view, 'frontal') != 'frontal',
                       CASE drawback WHEN 'capture' THEN 1 WHEN 'unprocessed' THEN 2 ELSE 0 END, derivation,
                       coalesce(turn, 0) != 0,
                       CASE WHEN lateral OR view IN ('PA', 'AP') THEN 0 WHEN seen_view = 'frontal' THEN 1 ELSE 2 END,
                       series_number NULLS LAST, instance_number NULLS LAST, length(instance_uid), instance_uid, file"
        )
    };
}
pub(crate) use best_view_first;

/// What is now read from the file of an [outdated](Image::is_outdated) image.
pub struct Survey {
    pub image: Image,
    pub details: ImageDetails,
    /// Only its time zone is taken, and only if it is about the date and time that the study has.
    pub study: StudyDetails,
    /// The file to hang it from, where a presentation state turns it.
    pub turned: Option<StagedFile>,
    /// Takes a point of the picture as it hung to the picture as it hangs now.
    pub hang: Box<dyn Fn([f64; 2]) -> [f64; 2] + Send + Sync>,
}

impl Survey {
    pub fn turns_the_picture(&self) -> bool {
        self.details.turn != self.image.details.turn.or(Some(0))
    }
}

impl Archive {
    pub async fn image(&self, image: ImageId) -> Result<Image> {
        let query = sqlx::query_as("SELECT * FROM images WHERE id = ?");
        query.bind(image).fetch_optional(&self.pool).await?.ok_or(Error::NotFound("image"))
    }

    /// The best frontal view first.
    pub async fn images_of(&self, study: StudyId) -> Result<Vec<Image>> {
        let query = sqlx::query_as(best_view_first!("SELECT * FROM images WHERE study = ?"));
        Ok(query.bind(study).fetch_all(&self.pool).await?)
    }

    /// Marks the images with these SOP Instance UIDs as withdrawn, whether they are here yet or not. The ledger follows
    /// at the next [`Archive::record`]. Returns a study of each patient who has one of them.
    pub async fn withdraw(&self, images: &[String]) -> Result<Vec<StudyId>> {
        // Not `OR IGNORE`, which would overrule the trigger that sends the study's report again.
        let query = sqlx::query(
            "INSERT INTO withdrawals (instance_uid, at)
             SELECT DISTINCT value, ?2 FROM json_each(?1) WHERE value NOT IN (SELECT instance_uid FROM withdrawals)",
        );
        query.bind(Json(images)).bind(Utc::now()).execute(&self.pool).await?;
        let studies = sqlx::query_scalar(
            "SELECT study FROM json_each(?) CROSS JOIN images ON instance_uid = value
             CROSS JOIN studies ON studies.id = study GROUP BY patient",
        );
        Ok(studies.bind(Json(images)).fetch_all(&self.pool).await?)
    }

    /// When a frontal chest film of the study was last withdrawn.
    pub async fn withdrawn_at(&self, study: StudyId) -> Result<Option<DateTime<Utc>>> {
        let query = sqlx::query_scalar(
            "SELECT max(at) FROM images JOIN withdrawals USING (instance_uid)
             WHERE study = ? AND NOT lateral AND NOT other_kind",
        );
        Ok(query.bind(study).fetch_one(&self.pool).await?)
    }

    /// Whether an image was withdrawn after the study's report was begun, or has no film to take its place.
    pub async fn rests_on_withdrawn_image(&self, study: StudyId) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT EXISTS (SELECT 1 FROM images AS gone WHERE study = ?1 AND drawback = 'withdrawn' AND (withdrawn_late OR NOT EXISTS (
                 SELECT 1 FROM images WHERE study = ?1 AND coalesce(drawback, '') NOT IN ('withdrawn', 'capture')
                                        AND lateral <= gone.lateral AND other_kind <= gone.other_kind)))",
        );
        Ok(query.bind(study).fetch_one(&self.pool).await?)
    }

    /// Counts as a change to the archive only if the image had another seen view, or none.
    pub async fn set_seen_view(&self, image: ImageId, view: SeenView) -> Result<()> {
        let update = sqlx::query("UPDATE images SET seen_view = ? WHERE id = ?").bind(view).bind(image);
        match update.execute(&self.pool).await?.rows_affected() {
            0 => Err(Error::NotFound("image")),
            _ => Ok(()),
        }
    }

    /// Makes one of its images the one that `study` is read on. `None` leaves that to the rules again.
    pub async fn choose_image(&self, study: StudyId, image: Option<&Image>, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let choose = sqlx::query("UPDATE images SET chosen = id IS ?2 WHERE study = ?1 AND chosen != (id IS ?2)");
        if choose.bind(study).bind(image.map(|image| image.id)).execute(&mut *transaction).await?.rows_affected() > 0 {
            let name = |image: &Image| image.instance_uid.clone().unwrap_or_else(|| image.id.to_string());
            let detail = image.map_or("by the rules".into(), name);
            audit::in_detail(&mut transaction, actor, Action::ChoseImage, study, &detail).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Brings images up to date, each once, whichever process comes first.
    pub async fn resurvey(&self, surveys: Vec<Survey>) -> Result<()> {
        let mut transaction = self.write().await?;
        for mut survey in surveys {
            let turned = survey.turned.take();
            let Survey { image, details, study, .. } = &survey;
            let update = sqlx::query(
                "UPDATE images SET width = ?, height = ?, view = ?, lateral = ?, modality = ?, body_part = ?, spacing = ?,
                                   pixel_aspect = ?, turn = ?, series_number = ?, instance_number = ?, derivation = ?,
                                   other_kind = ?, filed_under = ?, drawback = iif(drawback IS 'withdrawn', drawback, ?),
                                   outdated = 0
                 WHERE id = ? AND file = ? AND turn IS ? AND outdated = ?",
            )
            .bind(details.width)
            .bind(details.height)
            .bind(&details.view)
            .bind(details.lateral)
            .bind(&details.modality)
            .bind(&details.body_part)
            .bind(details.spacing.map(Json))
            .bind(details.pixel_aspect)
            .bind(details.turn)
            .bind(details.series_number)
            .bind(details.instance_number)
            .bind(details.derivation)
            .bind(details.other_kind)
            .bind(details.filed_under.as_ref().map(Json))
            .bind(details.drawback)
            .bind(image.id)
            .bind(&image.file)
            .bind(image.details.turn)
            .bind(image.outdated);
            if update.execute(&mut *transaction).await?.rows_affected() == 0 {
                continue;
            }
            let zone = sqlx::query(
                "UPDATE studies SET utc_offset = ?1 WHERE id = ?2 AND date = ?3 AND time = ?4 AND ?1 NOTNULL AND utc_offset ISNULL",
            );
            let zone = zone.bind(study.utc_offset).bind(image.study).bind(study.date).bind(study.time);
            zone.execute(&mut *transaction).await?;
            if survey.turns_the_picture() {
                rehang(&mut transaction, &survey).await?;
                self.store.remove_cache(&image.file)?;
            }
            if let Some(file) = turned {
                documents::supersede(&mut transaction, image.id, file.hash()).await?;
                self.store.keep(file)?;
            }
        }
        Ok(transaction.commit().await?)
    }
}

/// Moves the measurements with their anatomy, and forgets what was said of the picture as it hung. That takes in the
/// patient's other pairs, whose history it may have been.
async fn rehang(database: &mut SqliteConnection, Survey { image, hang, .. }: &Survey) -> Result<()> {
    let drawn = sqlx::query_as("SELECT uid, points FROM annotations WHERE image = ?");
    let drawn: Vec<(String, Json<Vec<[f64; 2]>>)> = drawn.bind(image.id).fetch_all(&mut *database).await?;
    for (uid, Json(points)) in drawn {
        let update = sqlx::query("UPDATE annotations SET points = ? WHERE image = ? AND uid = ?");
        let points: Vec<_> = points.into_iter().map(hang).collect();
        update.bind(Json(points)).bind(image.id).bind(uid).execute(&mut *database).await?;
    }
    let forget = sqlx::query(
        "UPDATE images SET seen_view = NULL WHERE id = ?1;
         DELETE FROM landmarks WHERE prior = ?1 OR current = ?1;
         DELETE FROM results WHERE first_file = ?2 OR second_file = ?2;
         DELETE FROM results WHERE second_file IN (
             SELECT file FROM images JOIN studies ON studies.id = study
             WHERE patient = (SELECT patient FROM studies WHERE id = ?3))",
    );
    forget.bind(image.id).bind(&image.file).bind(image.study).execute(database).await?;
    Ok(())
}
