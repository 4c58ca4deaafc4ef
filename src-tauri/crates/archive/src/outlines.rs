//! The lesions that readers have outlined, or have said are not there.

use chrono::Utc;
use sqlx::types::Json;

use crate::{Archive, ImageId, Result};

/// A reader's whole answer on one finding of one image.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct ReadersOutlines {
    pub image: ImageId,
    pub finding: String,
    /// In fractions of the stored grid, so that they hold however the image hangs. None means that the finding is not there.
    #[sqlx(json)]
    pub polygons: Vec<Vec<[f32; 2]>>,
}

impl Archive {
    pub async fn outlines(&self, image: ImageId) -> Result<Vec<ReadersOutlines>> {
        Ok(sqlx::query_as("SELECT * FROM lesion_outlines WHERE image = ?").bind(image).fetch_all(&self.pool).await?)
    }

    pub async fn save_outlines(&self, outlines: &ReadersOutlines, author: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        sqlx::query(
            "INSERT OR REPLACE INTO lesion_outlines (image, finding, polygons, author, at) VALUES (?, ?, ?, ?, ?)",
        )
        .bind(outlines.image)
        .bind(&outlines.finding)
        .bind(Json(&outlines.polygons))
        .bind(author)
        .bind(Utc::now())
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn delete_outlines(&self, image: ImageId, finding: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let delete = sqlx::query("DELETE FROM lesion_outlines WHERE image = ? AND finding = ?");
        delete.bind(image).bind(finding).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
