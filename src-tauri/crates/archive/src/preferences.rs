use sqlx::types::Json;

use crate::{Archive, Habits, Result, Settings, Template};

impl Archive {
    pub async fn settings(&self) -> Result<Settings> {
        let query = sqlx::query_scalar::<_, Json<Settings>>("SELECT value FROM settings");
        Ok(query.fetch_optional(&self.pool).await?.unwrap_or_default().0)
    }

    pub async fn save_settings(&self, settings: &Settings) -> Result<()> {
        sqlx::query("REPLACE INTO settings (id, value) VALUES (1, ?)").bind(Json(settings)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn habits(&self, reader: &str) -> Result<Habits> {
        let query = sqlx::query_scalar::<_, Json<Habits>>("SELECT value FROM habits WHERE reader = ?");
        Ok(query.bind(reader).fetch_optional(&self.pool).await?.unwrap_or_default().0)
    }

    pub async fn save_habits(&self, reader: &str, habits: &Habits) -> Result<()> {
        let replace = sqlx::query("REPLACE INTO habits (reader, value) VALUES (?, ?)");
        replace.bind(reader).bind(Json(habits)).execute(&self.pool).await?;
        Ok(())
    }

    /// The default first, then by name.
    pub async fn templates(&self) -> Result<Vec<Template>> {
        let query = sqlx::query_as("SELECT * FROM templates ORDER BY is_default DESC, name COLLATE NOCASE");
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Replaces the template of the same name.
    pub async fn save_template(&self, template: &Template) -> Result<()> {
        let mut transaction = self.write().await?;
        if template.is_default {
            sqlx::query("UPDATE templates SET is_default = false").execute(&mut *transaction).await?;
        }
        sqlx::query("REPLACE INTO templates (name, findings, impression, is_default) VALUES (?, ?, ?, ?)")
            .bind(&template.name)
            .bind(&template.findings)
            .bind(&template.impression)
            .bind(template.is_default)
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn delete_template(&self, name: &str) -> Result<()> {
        sqlx::query("DELETE FROM templates WHERE name = ?").bind(name).execute(&self.pool).await?;
        Ok(())
    }
}
