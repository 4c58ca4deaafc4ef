//! What tells one data set from another whose folder has the same name.

use crate::{Archive, FileHash, Result};

impl Archive {
    /// Each Patient ID with each of its studies' names.
    pub async fn studies_issued_by(&self, issuer: &str) -> Result<Vec<(String, String)>> {
        let query = sqlx::query_as(
            "SELECT identifier, uid FROM patients JOIN studies ON imported_as = patients.id
             WHERE issuer = ? AND identifier IS NOT NULL",
        );
        Ok(query.bind(issuer).fetch_all(&self.pool).await?)
    }

    /// `folder` is the hash of a data set's path.
    pub async fn issuer_of(&self, folder: &FileHash) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT issuer FROM data_set_folders WHERE folder = ?");
        Ok(query.bind(folder).fetch_optional(&self.pool).await?)
    }

    pub async fn set_issuer_of(&self, folder: &FileHash, issuer: &str) -> Result<()> {
        sqlx::query("REPLACE INTO data_set_folders VALUES (?, ?)")
            .bind(folder)
            .bind(issuer)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
