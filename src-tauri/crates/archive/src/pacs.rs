//! The PACS servers and the receiver's settings.

use sqlx::types::Json;

use crate::{Archive, Error, PacsServer, Receiver, Result};

impl Archive {
    pub async fn pacs_servers(&self) -> Result<Vec<PacsServer>> {
        Ok(sqlx::query_as("SELECT * FROM pacs_servers ORDER BY name").fetch_all(&self.pool).await?)
    }

    /// Replaces the server of the same name, which keeps its outbox.
    pub async fn save_pacs_server(&self, server: &PacsServer) -> Result<()> {
        let mut transaction = self.write().await?;
        // Another address may be another PACS, which has none of our reports.
        let forget = sqlx::query(
            "DELETE FROM delivered WHERE server IN (SELECT name FROM pacs_servers WHERE name = ? AND address != ?)",
        );
        forget.bind(&server.name).bind(&server.address).execute(&mut *transaction).await?;
        sqlx::query(
            "INSERT INTO pacs_servers (name, address, retrieval, authentication, certificate, timeout_seconds, send_reports,
                                       tls, own_certificate, own_key, fetch_priors)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
             ON CONFLICT DO UPDATE SET address = ?2, retrieval = ?3, authentication = ?4, certificate = ?5,
                                       timeout_seconds = ?6, send_reports = ?7, tls = ?8, own_certificate = ?9,
                                       own_key = ?10, fetch_priors = ?11",
        )
        .bind(&server.name)
        .bind(&server.address)
        .bind(server.retrieval)
        .bind(server.authentication)
        .bind(&server.tls.certificate)
        .bind(server.timeout_seconds)
        .bind(server.send_reports)
        .bind(server.tls.tls)
        .bind(&server.tls.own_certificate)
        .bind(&server.tls.own_key)
        .bind(server.fetch_priors)
        .execute(&mut *transaction)
        .await?;
        let give_up = sqlx::query("DELETE FROM prior_requests WHERE server = ? AND NOT done AND NOT ?");
        give_up.bind(&server.name).bind(server.fetch_priors).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn remove_pacs_server(&self, name: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let awaited = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM outbox WHERE server = ? AND NOT sent)");
        if awaited.bind(name).fetch_one(&mut *transaction).await? {
            return Err(Error::ReportsWaiting);
        }
        sqlx::query("DELETE FROM pacs_servers WHERE name = ?").bind(name).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn receiver(&self) -> Result<Receiver> {
        let query = sqlx::query_scalar::<_, Json<Receiver>>("SELECT value FROM receiver");
        Ok(query.fetch_optional(&self.pool).await?.unwrap_or_default().0)
    }

    pub async fn save_receiver(&self, receiver: &Receiver) -> Result<()> {
        sqlx::query("REPLACE INTO receiver (id, value) VALUES (1, ?)").bind(Json(receiver)).execute(&self.pool).await?;
        Ok(())
    }
}
