//! The points by which readers have aligned pairs of images.

use sqlx::types::Json;

use crate::{Archive, ImageId, Result};

/// One place on the prior and on the current image, as `[x, y]` fractions of each.
pub type Landmark = [[f32; 2]; 2];

impl Archive {
    pub async fn landmarks(&self, [prior, current]: [ImageId; 2]) -> Result<Vec<Landmark>> {
        let query = sqlx::query_scalar::<_, Json<_>>("SELECT points FROM landmarks WHERE prior = ? AND current = ?");
        Ok(query.bind(prior).bind(current).fetch_optional(&self.pool).await?.map(|it| it.0).unwrap_or_default())
    }

    pub async fn save_landmarks(&self, [prior, current]: [ImageId; 2], landmarks: &[Landmark]) -> Result<()> {
        let query = sqlx::query("INSERT OR REPLACE INTO landmarks (prior, current, points) VALUES (?, ?, ?)");
        query.bind(prior).bind(current).bind(Json(landmarks)).execute(&self.pool).await?;
        Ok(())
    }
}
