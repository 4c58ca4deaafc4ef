//! The operating system's accounts, with the name and the role of each.

use std::sync::LazyLock;

use crate::{Account, Action, Archive, Result, Role, audit};

/// The account that this process runs under. The system is asked, since anyone can set a variable such as `USER`.
pub fn account() -> &'static str {
    static ACCOUNT: LazyLock<String> = LazyLock::new(|| whoami::account().unwrap_or_else(|_| "unknown".into()));
    &ACCOUNT
}

impl Archive {
    pub async fn accounts(&self) -> Result<Vec<Account>> {
        let query = sqlx::query_as(
            "SELECT iif(account = '', ?, account) AS account, name, role FROM accounts ORDER BY name COLLATE NOCASE",
        );
        Ok(query.bind(account()).fetch_all(&self.pool).await?)
    }

    /// Replaces what is kept of that account. Its habits and unfinished reports follow it from the name that it `had`.
    pub async fn save_account(&self, new: &Account, had: &Account, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let save = sqlx::query(
            "REPLACE INTO accounts (account, name, role) VALUES (?1, ?2, ?3);
             INSERT OR IGNORE INTO habits (reader, value) SELECT ?2, value FROM habits WHERE reader = ?4;
             UPDATE reports SET writer = ?2
             WHERE ?2 != ?4 AND writer = ?4 AND study IN (SELECT id FROM studies WHERE status IN ('draft', 'preliminary'))",
        );
        save.bind(&new.account).bind(&new.name).bind(new.role).bind(&had.name).execute(&mut *transaction).await?;
        let [before, after] = [had, new].map(|Account { name, role, .. }| match role {
            Some(Role::Trainee) => format!("{name} (trainee)"),
            Some(Role::Attending) => format!("{name} (attending)"),
            None => format!("{name} (no role)"),
        });
        let detail = format!("{} from {before} to {after}", new.account);
        audit::about_site(&mut transaction, actor, Action::ChangedAccount, &detail).await?;
        Ok(transaction.commit().await?)
    }

    /// The name that an earlier release kept in the settings goes to whoever opens the archive first.
    pub(crate) async fn claim_unowned_name(&self) -> Result<()> {
        if sqlx::query("SELECT 1 FROM accounts WHERE account = ''").fetch_optional(&self.pool).await?.is_some() {
            let claim = sqlx::query("UPDATE accounts SET account = ? WHERE account = ''");
            claim.bind(account()).execute(&self.pool).await?;
        }
        Ok(())
    }
}
