use sqlx::sqlite::SqliteRow;
use sqlx::types::Json;
use sqlx::{FromRow, Row, SqliteConnection};

use crate::{Annotation, Archive, Error, ImageId, Result};

impl Archive {
    /// In the order they were drawn.
    pub async fn annotations(&self, image: ImageId) -> Result<Vec<Annotation>> {
        let query = sqlx::query_as("SELECT * FROM annotations WHERE image = ? ORDER BY rowid");
        Ok(query.bind(image).fetch_all(&self.pool).await?)
    }

    /// Those on any of `images` that have a label, in the order they were drawn.
    pub async fn labelled_annotations(&self, images: &[ImageId]) -> Result<Vec<(ImageId, Annotation)>> {
        let query = sqlx::query(
            "SELECT * FROM annotations WHERE label != '' AND image IN (SELECT value FROM json_each(?)) ORDER BY rowid",
        );
        let with_image = |row: SqliteRow| Ok((row.try_get("image")?, Annotation::from_row(&row)?));
        Ok(query.bind(Json(images)).try_map(with_image).fetch_all(&self.pool).await?)
    }

    /// The `uid` of each that is part of a final report.
    pub async fn signed_annotations(&self, image: ImageId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT uid FROM annotations WHERE image = ? AND signed");
        Ok(query.bind(image).fetch_all(&self.pool).await?)
    }

    pub async fn save_annotation(&self, image: ImageId, annotation: &Annotation) -> Result<()> {
        let mut transaction = self.write().await?;
        require_unsigned(&mut transaction, image, &annotation.uid).await?;
        sqlx::query(
            "INSERT INTO annotations (image, uid, tool, points, label) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET tool = ?3, points = ?4, label = ?5",
        )
        .bind(image)
        .bind(&annotation.uid)
        .bind(annotation.tool)
        .bind(Json(&annotation.points))
        .bind(&annotation.label)
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn delete_annotation(&self, image: ImageId, uid: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        require_unsigned(&mut transaction, image, uid).await?;
        let delete = sqlx::query("DELETE FROM annotations WHERE image = ? AND uid = ?");
        delete.bind(image).bind(uid).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}

async fn require_unsigned(database: &mut SqliteConnection, image: ImageId, uid: &str) -> Result<()> {
    let query = sqlx::query_scalar("SELECT signed FROM annotations WHERE image = ? AND uid = ?");
    match query.bind(image).bind(uid).fetch_optional(database).await? {
        Some(true) => Err(Error::AlreadySigned),
        _ => Ok(()),
    }
}
